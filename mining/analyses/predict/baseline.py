"""The seat and match-up features that every model of `predict` has.

A position names no factions, so they are inferred from actions that only one faction plays.
`side_counts` is a pair of matrices, one for each side, with shape (game_count, action_count).
"""

from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse

from mining.inference.factions import MIN_FACTION_PURITY
from mining.inference.sample import AnalysisSample
from mining.model.games.table import Dataset, Games
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, FloatArray, IntArray
from mining.runtime.arrays import compute_row_ids
from mining.runtime.native import UNBOUNDED
from mining.stats.logistic import DesignMatrix, build_contrast_matrix

MIN_MATCHUP_GAMES, MAX_MATCHUP_COUNT = 100, 200


def select_matchups(
    side_counts: Sequence[DesignMatrix], faction_codes: Codes, game_count: int
) -> tuple[list[int], list[list[int]]]:
    """Return the faction code that each action indicates, or 0, and the frequent match-ups.

    `side_counts` and `faction_codes` are of a random sample of the `game_count` training games.
    """
    factions = np.unique(faction_codes)
    memberships = build_contrast_matrix(faction_codes.T.reshape(-1, 1) + 1)
    played = sparse.vstack([sparse.csr_array(counts > 0) for counts in side_counts])
    counts_by_faction = (memberships.T @ played).toarray()
    is_specific = counts_by_faction.max(0) >= MIN_FACTION_PURITY * counts_by_faction.sum(0)
    action_factions = (factions[counts_by_faction.argmax(0)] * is_specific).tolist()
    codes, code_count = _infer_factions(side_counts, action_factions).T, int(factions[-1]) + 1
    keys = np.minimum(*codes) * np.int64(code_count) + np.maximum(*codes)
    pair_keys, pair_counts = np.unique(keys, return_counts=True)
    pairs = np.column_stack(np.divmod(pair_keys, code_count))
    pair_counts[pairs[:, 0] == pairs[:, 1]] = 0
    pair_counts[np.argsort(-pair_counts, kind="stable")[MAX_MATCHUP_COUNT:]] = 0
    is_frequent = pair_counts * game_count >= MIN_MATCHUP_GAMES * len(faction_codes)
    return action_factions, pairs[is_frequent].tolist()


def build_baseline_features(
    side_counts: Sequence[DesignMatrix],
    seat_contrasts: FloatArray,
    action_factions: list[int],
    matchups: list[list[int]],
) -> FloatArray:
    """Return the contrasts of the seat and of each of `matchups`, with a row for each game."""
    factions = _infer_factions(side_counts, action_factions)[:, None]
    pairs = np.array(matchups, np.int64).reshape(1, -1, 2)
    is_matchup, is_reversed = (factions == pairs).all(2), (factions[..., ::-1] == pairs).all(2)
    columns = [seat_contrasts[:, None], is_matchup.astype(np.float32) - is_reversed]
    return np.hstack(columns, dtype=np.float32)


def _infer_factions(side_counts: Sequence[DesignMatrix], action_factions: list[int]) -> Codes:
    """Return each side's faction by a plurality vote of its actions, or 0: (game_count, 2)."""
    factions = np.unique([0, *action_factions])
    ballots = ((np.array(action_factions)[:, None] == factions) & (factions > 0)).astype(np.float32)
    return np.stack([factions[(counts @ ballots).argmax(1)] for counts in side_counts], 1)


def compute_sample_seat_contrasts(sample: AnalysisSample) -> FloatArray:
    """Return the seat feature of each game of `sample`. In turns, it is who moved first."""
    games = sample.games
    if games is not None and is_seat_move_order(games):
        return compute_first_move_contrasts(sample.sequences)
    seat_codes = sample.get_attribute_codes("side")[:, 0]
    return compute_seat_contrasts(sample.sequences if games is None else games, seat_codes)


def is_seat_move_order(data: Dataset) -> bool:
    """Return whether the seat feature of `data` is who moved first, and not its `side`."""
    return isinstance(data, Games) and data.clock == "turns" and bool(data.timed_actions)


def compute_seat_contrasts(data: Dataset, seat_codes: Codes) -> FloatArray:
    """Map `seat_codes` of the + side to 1 for the first seat, -1 for the second, 0 for unknown.

    All are 0 unless the `side` attribute of `data` has exactly two values.
    """
    contrasts_by_code = np.array([0.0, 1.0, -1.0])
    column = data.attributes.get("side") if isinstance(data, Games) else None
    if not column or len(column.values) != len(contrasts_by_code):
        return np.zeros(len(seat_codes))
    return contrasts_by_code[seat_codes]


def compute_first_move_contrasts(sequences: Sequences) -> IntArray:
    """Return, for each sequence, 1 if + moved first, -1 if - did, and 0 if neither did."""
    first_steps = np.full((len(sequences), 2), UNBOUNDED)
    timed_runs = np.flatnonzero(sequences.first >= 0)
    row_ids = compute_row_ids(sequences.offsets)[timed_runs]
    side_indices = sequences.alphabet.mark_side("-").astype(np.int8)[sequences.item[timed_runs]]
    np.minimum.at(first_steps, (row_ids, side_indices), sequences.first[timed_runs])
    return np.sign(first_steps[:, 1] - first_steps[:, 0])
