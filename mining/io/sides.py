"""Assignment of a game's participants to its two sides."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mining.io.distinct_rows import find_distinct_pairs
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.runtime.array_types import Codes, Indices, IntArray, Mask

# An occasional tie for the win must not make a free-for-all dataset look like team games.
_MAX_UNEVEN_PER_TEAM_GAME = 10

# Has the signature of `is_team_dataset`.
TeamRule = Callable[[IntArray], bool]


class Result(IntEnum):
    WIN = 0
    UNKNOWN = 1
    DRAW = 2
    LOSS = 3


@dataclass
class Members:
    """The (game, result, player, seat, team) tuples of a log, shape (member_count,).

    A tuple may repeat. Names are given as from `compute_name_ranks`, with 0 for unknown.
    """

    game_count: int
    game: Indices
    result: Codes
    player: Codes
    seat: Codes
    team: Codes

    def count_distinct(self, labels: IntArray, mask: Mask | slice = slice(None)) -> IntArray:
        """Count the distinct `labels` among the members in `mask`, for each game."""
        games = find_distinct_pairs(self.game[mask], labels[mask])[0]
        return np.bincount(games, minlength=self.game_count)

    def mark_games(self, mask: Mask) -> Mask:
        """Return whether each game has a member in `mask`, shape (game_count,)."""
        return np.bincount(self.game[mask], minlength=self.game_count) > 0

    def propagate_values(self, values: Codes, unknown: int, *keys: Codes) -> Codes:
        """Fill in the `values` that equal `unknown` from members with the same game and `keys`.

        A group is filled only if it has exactly one distinct known value.
        """
        if (values == unknown).all() or (values != unknown).all():
            return values
        groups, examples = compute_group_ids(self.game, *keys)
        known = compute_group_ids(groups, values)[1]
        known = known[values[known] != unknown]
        group_values = np.full(len(examples), unknown, values.dtype)
        group_values[groups[known]] = values[known]
        is_unanimous = np.bincount(groups[known], minlength=len(examples)) == 1
        return np.where(is_unanimous[groups], group_values[groups], values)


@dataclass
class Sides:
    side: IntArray  # 0 or 1, for each member.
    decided: Mask  # This and `drawn` have shape (game_count,).
    drawn: Mask
    rejection_reasons: dict[int, str]  # By the index of each game that cannot be used.


def compute_name_ranks(names: DictionaryColumn) -> Codes:
    """Return each cell's rank in the case-insensitive order of `names`. Unknown has rank 0."""
    keys = [name.casefold() for name in names.values]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return np.argsort(order).astype(np.int32)[names.codes]


def pair_with_result(labels: IntArray, results: IntArray) -> IntArray:
    """Return `labels * len(Result) + results`: one number for each distinct pair."""
    return labels * np.int64(len(Result)) + results


def is_team_dataset(counts: IntArray) -> bool:
    """Return whether a log has team games, rather than free-for-alls.

    `counts` has the number of games with several players on both sides, then on only one.
    """
    even_count, uneven_count = counts
    return bool(even_count > 0 and uneven_count <= even_count * _MAX_UNEVEN_PER_TEAM_GAME)


def find_sides(members: Members, team_rule: TeamRule) -> Sides:
    """Assign each of `members` to a side, and find each game's result or reason for rejection.

    In a decided game the result determines the side, since two players of one club can be
    opponents. `team_rule` decides whether one player against several is a team game.
    """
    game, is_named = members.game, members.player > 0
    seat, team = (
        np.where(is_named, members.propagate_values(label, 0, members.player), label)
        for label in (members.seat, members.team)
    )
    player_counts = members.count_distinct(members.player, mask=is_named)
    seat_counts, team_counts = members.count_distinct(seat), members.count_distinct(team)

    # A game's `label` is the first that divides it in two: the player, the seat or the team.
    is_pair = (player_counts == 2) & ~members.mark_games(~is_named)
    uses_seat = (seat_counts == 2) & ~is_pair
    uses_team = (team_counts == 2) & ~is_pair & ~uses_seat
    label = np.select([uses_seat[game], uses_team[game]], [seat, team], members.player)
    result = members.propagate_values(members.result, Result.UNKNOWN, members.player, label)
    result = members.propagate_values(result, Result.UNKNOWN, label)

    has_win, has_loss, drawn = (
        members.mark_games(result == value) for value in (Result.WIN, Result.LOSS, Result.DRAW)
    )
    result_counts, label_counts = members.count_distinct(result), members.count_distinct(label)
    is_first = np.where(has_win[game], result == Result.WIN, result != Result.LOSS)
    winner_counts, loser_counts = (
        members.count_distinct(members.player, mask=is_named & is_on_side)
        for is_on_side in (is_first, ~is_first)
    )
    max_side_sizes = np.maximum(winner_counts, loser_counts)
    has_group = (has_win | has_loss) & (max_side_sizes > 1)
    is_labeled = (result_counts == 2) & (
        (seat_counts == 2) & (members.count_distinct(pair_with_result(seat, result)) == 2)
        | (team_counts == 2) & (members.count_distinct(pair_with_result(team, result)) == 2)
    )
    # Two games under one id have the same players on both sides.
    can_be_teams = (player_counts > max_side_sizes) & (
        (team_counts < 3) | (members.count_distinct(team, mask=is_first) > 1)
    )
    is_even = (np.minimum(winner_counts, loser_counts) > 1) & (is_labeled | can_be_teams)
    is_uneven = has_group & (result_counts == 2) & ~is_even & ~is_labeled
    has_teams = team_rule(np.array([is_even.sum(), is_uneven.sum()]))

    is_one_team = has_teams & (seat_counts == 1) & (team_counts == 1)
    has_opponents = (player_counts > 1) | (player_counts == 0) & (label_counts > 1)
    is_result_shared = (result_counts == 1) & ~is_one_team & has_opponents
    decided = (has_win | has_loss) & ~is_result_shared
    masks_by_reason = {
        "one side drew and the other did not": drawn & (has_win | has_loss),
        "two winners": has_win & is_result_shared,
        "more than two sides": np.where(
            decided, (result_counts > 2) | is_uneven & ~(has_teams & can_be_teams), label_counts > 2
        ),
    }
    rejection_reasons = {
        game_index: reason
        for reason, mask in masks_by_reason.items()
        for game_index in np.flatnonzero(mask).tolist()
    }
    side = ~is_first
    if (is_undecided := ~decided[game]).any():
        columns = game, label, result, members.player
        side[is_undecided] = _assign_sides_by_name(*(column[is_undecided] for column in columns))
    return Sides(side.astype(np.uint8), decided, drawn, rejection_reasons)


def _assign_sides_by_name(game: Indices, label: Codes, result: Codes, player: Codes) -> Mask:
    """Return whether each member of a game without a winner is on side 1.

    Members with one `label` form a group. Side 0 is the first group by result, then player name.
    """
    groups, examples = compute_group_ids(game, label)
    no_player = player.max() + 1
    first_players = np.full(len(examples), no_player)
    np.minimum.at(first_players, groups, np.where(player > 0, player, no_player))
    first_players[first_players == no_player] = 0
    order = np.lexsort((label[examples], first_players, result[examples], game[examples]))
    is_second = np.zeros(len(order), bool)
    is_second[order] = np.diff(game[examples][order], prepend=-1) == 0
    return is_second[groups]
