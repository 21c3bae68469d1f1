"""Which sides played each action, and when they first did. A side index is 2 * game + side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from mining.inference.action_index import ActionIndex
from mining.inference.matching import BOTH_SIDES, unpack_side_flags
from mining.inference.sample import EncodedDatabase
from mining.model.counts import round_ratio
from mining.model.games.table import Games
from mining.model.items import Item
from mining.runtime.array_types import FloatArray, Indices, IntArray, SideFlags
from mining.runtime.arrays import (
    cast_to_smallest_int,
    compute_offsets,
    compute_row_ids,
    take_ranges,
)
from mining.search.timeline import Timeline
from mining.stats.sparse_rows import build_csr, count_codes


def has_clock(database: EncodedDatabase, games: Games | None) -> bool:
    """Return whether the steps of `database`, an encoding of `games`, correspond to times."""
    return bool(database.timeline and games is not None and games.median_length)


@dataclass(frozen=True, eq=False)
class FirstTimes:
    """Which sides played each untimed item, and the start of the step in which they first did."""

    items: list[Item]  # Of each action, for the + side, the most frequent first.
    # Side flags, shape (game_count, action_count), with sorted indices. An entry may be 0.
    flags: sparse.csr_array
    # By entry of `flags` and side, valid where the flag is set. None if the data has no clock.
    times: FloatArray | None

    @classmethod
    def from_index(cls, index: ActionIndex, timeline: Timeline | None) -> FirstTimes:
        """Convert the first steps of `index`, if it has any, to times on `timeline`."""
        times = None
        if timeline and index.first_steps is not None:
            game_indices = compute_row_ids(index.flags.indptr)[:, None]
            times = timeline.compute_start_times(game_indices, index.first_steps)
        return cls(index.list_items(), index.flags, times)

    @cached_property
    def name_order(self) -> Indices:
        """The action indices in the order of their items' names."""
        return np.array(sorted(range(len(self.items)), key=self.items.__getitem__), np.int64)

    def select_sides(self, game_indices: Indices, side_flags: SideFlags) -> FirstTimes:
        """Return a row for each of the ascending `game_indices`, with only its `side_flags`."""
        flags = self.flags
        if len(side_flags) == flags.shape[0] and (side_flags == BOTH_SIDES).all():
            return self
        offsets, entries = take_ranges(flags.indptr, game_indices)
        values = flags.data[entries] & np.repeat(side_flags, np.diff(offsets))
        flags = build_csr(values, flags.indices[entries], offsets, len(self.items))
        return FirstTimes(self.items, flags, None if self.times is None else self.times[entries])

    def count_games(self) -> IntArray:
        """Count the games in which some side played each action."""
        return count_codes(self.flags, np.zeros(self.flags.shape[0], np.int32), 1).sum((0, 1))

    def compute_median_times(self, action_indices: Indices) -> list[float | None]:
        """Return the median first time of each of `action_indices`, which some side played."""
        if self.times is None:
            return [None] * len(action_indices)
        cells = np.flatnonzero(unpack_side_flags(self.flags.data))
        actions = cast_to_smallest_int(self.flags.indices)[cells >> 1]
        times = self.times.ravel()[cells[np.argsort(actions, kind="stable")]]
        offsets = compute_offsets(np.bincount(actions, minlength=len(self.items)))
        return [
            round_ratio(np.median(times[offsets[index] : offsets[index + 1]]))
            for index in action_indices.tolist()
        ]
