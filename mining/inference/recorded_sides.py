"""Detection of one-sided logs, which record the actions of only one side of each game."""

import numpy as np

from mining.model.games.events import Events
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices, IntArray, Mask
from mining.search.encoding import Encoding

# In a one-sided log, at most this share of the games with actions has them on both sides.
MAX_TWO_SIDED_SHARE = 0.01
# A two-sided log of one rare action also has few games with two active sides. So a one-sided log
# must have actions in this share of its games, or this many for the median recorded side.
MIN_RECORDED_GAME_SHARE, MIN_MEDIAN_ACTION_COUNT = 0.9, 2
# This share of the games identifies a two-sided log if over half of them have two active sides.
_PROBE_GAME_SHARE = 2 * MAX_TWO_SIDED_SHARE


def count_side_events(events: Events) -> IntArray:
    """Return the number of `events` of each side, shape (game_count, 2)."""
    lengths = np.diff(events.offsets)
    counts = np.zeros((len(lengths), 2), np.int64)
    nonempty = np.flatnonzero(lengths)
    counts[nonempty, 1] = np.add.reduceat(events.side, events.offsets[nonempty], dtype=np.int32)
    counts[:, 0] = lengths - counts[:, 1]
    return counts


def _has_two_sided_games(counts: IntArray, game_count: int) -> bool:
    """Return whether over MAX_TWO_SIDED_SHARE of `game_count` games have two nonzero `counts`."""
    return bool(np.count_nonzero(counts.min(1)) > MAX_TWO_SIDED_SHARE * game_count)


def find_recorded_sides(
    games: Games,
    game_indices: Indices,
    encoding: Encoding | None,
    kept_events: Events | None = None,
) -> Mask | None:
    """Return which sides have actions, shape (game_count, 2), or None unless the log is one-sided.

    A prefix of the games identifies most two-sided logs. `kept_events`, the events of
    `game_indices` under `encoding`, save reading it.
    Bans count only if `encoding` keeps them.
    """
    action_mask = ~games.ban_mask
    if encoding:
        action_mask |= encoding.compute_action_mask(games)
    probe = np.arange(min(int(_PROBE_GAME_SHARE * len(game_indices)) + 1, len(game_indices)))
    if kept_events is None:
        probe_events = games.read_events(game_indices[probe], action_mask)
    else:
        probe_events = kept_events.take(probe)
    if _has_two_sided_games(count_side_events(probe_events), len(game_indices)):
        return None
    counts = count_side_events(games.read_events(game_indices, action_mask))
    recorded_game_count = int(np.count_nonzero(counts.max(1)))
    if not recorded_game_count or _has_two_sided_games(counts, recorded_game_count):
        return None
    is_dense = recorded_game_count >= MIN_RECORDED_GAME_SHARE * len(game_indices)
    if is_dense or np.median(counts[counts > 0]) >= MIN_MEDIAN_ACTION_COUNT:
        return counts > 0
    return None


def compute_view_codes(
    in_view: Mask, recorded_side_mask: Mask | None, strata: Codes | int = 0
) -> Codes:
    """Return the `view_codes` of a NullModel, which like both masks have shape (game_count, 2).

    A side that is alone `in_view` adds 1 to its code, and a recorded side adds 2 * (stratum + 1).
    `strata` has shape (game_count,), or is one stratum for all games.
    """
    is_exclusive = in_view & ~in_view[:, ::-1] if in_view.any() else in_view
    if recorded_side_mask is None:
        return is_exclusive
    return is_exclusive + 2 * recorded_side_mask * (np.reshape(strata, (-1, 1)) + 1)
