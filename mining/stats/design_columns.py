"""Blocks of the design matrices of the null model and the skill model.

The `build_*` functions return one row for each of `game_indices`.
"""

from typing import TypeGuard

import numpy as np
lazy from scipy import sparse

from mining.model.filters.conditions import parse_float_or_nan
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, FloatArray, Indices, IntArray
from mining.runtime.arrays import factorize
from mining.stats.covariate_classes import CovariateClasses
from mining.stats.logistic import build_contrast_matrix
from mining.stats.sparse_rows import build_csr, stack_columns

# Only keeps a coefficient finite when one side wins every game.
WEAK_L2_PENALTY = 0.01
MAX_VALID_RATING = 1e9
# With more pairs of factions than this, only a pair with MIN_MATCHUP_TERM_GAMES has its own term.
MAX_MATCHUP_TERMS, MIN_MATCHUP_TERM_GAMES = 1000, 20
_SKILL_ATTRIBUTES = "rating", "player", "team"


def build_matchup_columns(
    faction_codes: Codes, game_counts: IntArray | None = None
) -> sparse.csr_array:
    """Return a contrast column for each pair of different, known factions.

    `faction_codes` has shape (game_count, 2). An entry is 1 if the first side has the lower code,
    and -1 if the second side has. Above MAX_MATCHUP_TERMS pairs, each faction has a column instead
    of the rare pairs, whose terms would fit their games exactly and bias the other terms.
    `game_counts` is the number of games that each row stands for, by default 1.
    """
    low, high = np.minimum(*faction_codes.T).astype(np.int64), np.maximum(*faction_codes.T)
    pair_codes = (low * (faction_codes.max(initial=0) + 1) + high) * (low > 0)
    columns = build_contrast_matrix(pair_codes[:, None] * (faction_codes < faction_codes[:, ::-1]))
    if columns.shape[1] <= MAX_MATCHUP_TERMS:
        return columns
    is_frequent = count_column_games(columns, game_counts) >= MIN_MATCHUP_TERM_GAMES
    in_rare_pair = np.diff(columns[:, ~is_frequent].indptr) > 0
    faction_columns = build_contrast_matrix(faction_codes * in_rare_pair[:, None])
    return stack_columns([columns[:, is_frequent], faction_columns])


def count_column_games(design: sparse.csr_array, game_counts: IntArray | None) -> IntArray:
    """Count the games with an entry in each column of `design`, whose rows have `game_counts`."""
    weights = None if game_counts is None else np.repeat(game_counts, np.diff(design.indptr))
    return np.bincount(design.indices, weights, design.shape[1])


def parse_ratings(games: Games, game_indices: Indices) -> FloatArray:
    """Return each side's rating, shape (game_count, 2). It is NaN if it is absent or invalid."""
    if not (column := games.attributes.get("rating")):
        return np.full((len(game_indices), 2), np.nan)
    ratings_by_code = np.array([parse_float_or_nan(value) for value in column.values])
    is_valid = (ratings_by_code > 0) & (ratings_by_code < MAX_VALID_RATING)
    return np.where(is_valid, ratings_by_code, np.nan)[column.codes[game_indices]]


def build_rating_column(
    games: Games, game_indices: Indices, game_counts: IntArray | None = None
) -> sparse.csr_array:
    """Return the first side's rating minus the second's, scaled to a root mean square of 1.

    A game without two valid ratings has 0. If no ratings differ, the result has no column.
    `game_counts` is the number of games that each row stands for, by default 1.
    """
    ratings = parse_ratings(games, game_indices)
    is_valid = ~np.isnan(ratings).any(1)
    differences = np.where(is_valid[:, None], ratings, 0) @ [1, -1]
    if differences.any():
        weights = is_valid if game_counts is None else is_valid * game_counts
        scale = np.sqrt(np.average(differences**2, weights=weights))
        return sparse.csr_array((differences / scale)[:, None])
    return sparse.csr_array((len(game_indices), 0))


def get_attribute_codes(games: Games | None, attribute: str, game_indices: Indices) -> Codes:
    """Return the codes of `attribute`, shape (len(game_indices), 2), or zeros if it is absent."""
    column = games.attributes.get(attribute) if games is not None else None
    if not column:
        return np.zeros((len(game_indices), 2), np.int32)
    return column.codes.take(game_indices, 0)


def has_implicit_seats(games: Games | None) -> TypeGuard[Games]:
    """Return whether `games` are turn-based and have no `side` attribute."""
    return games is not None and games.clock == "turns" and "side" not in games.attributes


def read_seat_codes(games: Games | None, game_indices: Indices) -> Codes:
    """Return each side's seat, shape (game_count, 2): its `side`, or else the move order."""
    if has_implicit_seats(games):
        return games.compute_move_order(game_indices)
    return get_attribute_codes(games, "side", game_indices)


def build_seat_columns(seat_codes: Codes) -> sparse.csr_array:
    """Return a contrast column for each seat in `seat_codes`, shape (game_count, 2)."""
    return build_contrast_matrix(seat_codes * (seat_codes != seat_codes[:, ::-1]))


def has_skill_terms(games: Games) -> bool:
    """Return whether `games` have ratings, players or teams."""
    return any(name in games.attributes for name in _SKILL_ATTRIBUTES)


def group_covariates(
    games: Games | None, game_indices: Indices, *code_arrays: Codes
) -> CovariateClasses:
    """Group `game_indices` by rating, player, team, and `code_arrays`, with a row for each game."""
    if games is None:
        return CovariateClasses.from_codes(*code_arrays)
    if games.attributes.has_teams:  # Line-ups have no codes, and seldom meet again.
        return CovariateClasses.create_trivial(len(game_indices))
    names = [name for name in _SKILL_ATTRIBUTES if name in games.attributes]
    skill_codes = (get_attribute_codes(games, name, game_indices) for name in names)
    return CovariateClasses.from_codes(*code_arrays, *skill_codes)


def build_skill_columns(games: Games | None, game_indices: Indices) -> dict[str, sparse.csr_array]:
    """Return contrast columns for each player and each team, under "player" and "team".

    Teams are omitted if every side is a single player.
    """
    columns = {}
    if games is not None and "player" in games.attributes:
        roster = games.attributes.get_roster("player")[game_indices]
        # The variance of a side's skill is then independent of its number of players.
        sizes = np.diff(roster.offsets)
        entries = np.repeat(np.tile([1, -1], len(game_indices)) / np.sqrt(sizes), sizes)
        codes, offsets = roster.members.codes, roster.offsets[::2]
        if not codes.all():
            known_members = np.flatnonzero(codes)
            entries, codes = entries[known_members], codes[known_members]
            offsets = known_members.searchsorted(offsets)
        player_codes, column_indices = factorize(codes)
        columns["player"] = build_csr(entries, column_indices, offsets.copy(), len(player_codes))
        columns["player"].sum_duplicates()
    if games is None or not columns or games.attributes.has_teams:
        columns["team"] = build_contrast_matrix(get_attribute_codes(games, "team", game_indices))
    return columns


def build_attribute_columns(
    games: Games, attribute: str, game_indices: Indices, *interacting_blocks: sparse.csr_array
) -> sparse.csr_array:
    """Return the columns that adjust for `attribute`.

    A side attribute has a contrast for each value. A game attribute, such as the map, is equal
    for both sides, so it enters as its interactions with the columns of `interacting_blocks`.
    """
    codes = games.attributes[attribute].codes[game_indices]
    if games.attributes.is_side_attribute(attribute):
        return build_contrast_matrix(codes)
    entries = sparse.hstack(interacting_blocks, "coo")
    keys, column_indices = factorize(
        entries.col * np.int64(codes.max() + 1) + codes[entries.row, 0]
    )
    shape = len(game_indices), len(keys)
    return sparse.csr_array((entries.data, (entries.row, column_indices)), shape)


def build_penalties(
    design: sparse.csr_array, skill_columns: sparse.csr_array, skill_penalty: float
) -> FloatArray:
    """Return a penalty for each column of `design`, whose last columns are `skill_columns`."""
    skill_count = skill_columns.shape[1]
    return np.repeat([WEAK_L2_PENALTY, skill_penalty], [design.shape[1] - skill_count, skill_count])
