"""An attribute with one value for each member of a side, since a side can have several players."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from mining.model.games.column import MEMBER_SEPARATOR, DictionaryColumn
from mining.model.games.slices import find_consecutive_range
from mining.runtime.array_types import Indices, IntArray, Mask, Offsets
from mining.runtime.arrays import compute_offsets, compute_row_ids, take_ranges

__all__ = ["MEMBER_SEPARATOR", "Roster", "has_teams"]


@dataclass(frozen=True, eq=False)
class Roster:
    """Side s of game g has the members `offsets[2g + s]:offsets[2g + s + 1]`, at least one."""

    offsets: Offsets
    members: DictionaryColumn  # Shape (member_count,).

    @classmethod
    def from_column(cls, column: DictionaryColumn) -> Roster:
        """Split the values of `column`, shape (game_count, 2), at MEMBER_SEPARATOR."""
        if not has_teams(column):
            members = DictionaryColumn(column.dictionary, column.codes.ravel())
            return cls(_get_shared_range(column.codes.size + 1), members)
        lineups = [value.split(MEMBER_SEPARATOR) for value in column.values]
        lineup_offsets = compute_offsets(list(map(len, lineups)))
        offsets, codes = take_ranges(lineup_offsets, column.codes.ravel())
        return cls(offsets, DictionaryColumn.from_codes(chain.from_iterable(lineups), codes))

    @cached_property
    def side_indices(self) -> Indices:
        """The side of each member, as 2g + s, shape (member_count,)."""
        return compute_row_ids(self.offsets) if self.has_teams else self.offsets[:-1]

    @property
    def has_teams(self) -> bool:
        """Whether any side has several members."""
        return len(self.members.codes) >= len(self.offsets)

    def __getitem__(self, game_indices: Indices) -> Roster:
        if find_consecutive_range(game_indices) == slice(0, len(self.offsets) // 2):
            return self
        return self._take_sides((game_indices[:, None] * 2 + [0, 1]).ravel())

    def swap_sides(self) -> Roster:
        """Return the roster with the two sides of every game exchanged."""
        return self._take_sides(np.arange(len(self.offsets) - 1) ^ 1)

    def _take_sides(self, side_indices: Indices) -> Roster:
        """Return the roster of the sides at `side_indices`, each given as 2g + s."""
        if not self.has_teams:
            return Roster(_get_shared_range(len(side_indices) + 1), self.members[side_indices])
        offsets, member_indices = take_ranges(self.offsets, side_indices)
        return Roster(offsets, self.members[member_indices])

    def mark_sides(self, member_mask: Mask) -> Mask:
        """Return whether each side has a member in `member_mask`, shape (game_count, 2)."""
        if self.has_teams:
            return np.logical_or.reduceat(member_mask, self.offsets[:-1]).reshape(-1, 2)
        return member_mask.reshape(-1, 2)

    def count_members(self, side_mask: Mask) -> IntArray:
        """Count each value among the members of the sides in `side_mask`, shape (game_count, 2)."""
        return self.members[side_mask.ravel()[self.side_indices]].count_values()

    def align_values(self, other: Roster) -> DictionaryColumn:
        """Return, for each member, the value at the same position of the same side in `other`.

        It is unknown if that side of `other` has fewer members.
        """
        sides = self.side_indices
        indices = np.arange(len(sides)) - self.offsets[sides] + other.offsets[sides]
        is_known = indices < other.offsets[sides + 1]
        codes = other.members.codes[indices * is_known] * is_known
        return DictionaryColumn(other.members.values, codes)

    def get_members(self, game_index: int, side: int) -> list[str]:
        """Return the value of each member of `side` (0 or 1) in the game at `game_index`."""
        side_index = 2 * game_index + side
        codes = self.members.codes[self.offsets[side_index] : self.offsets[side_index + 1]]
        return [self.members.values[code] for code in codes.tolist()]


def _get_shared_range(size: int) -> IntArray:
    """Return `np.arange(size)` as a view of a cached array, which rosters share to save memory."""
    return _create_readonly_range(1 << size.bit_length())[:size]


@lru_cache(4)
def _create_readonly_range(size: int) -> IntArray:
    numbers = np.arange(size)
    numbers.flags.writeable = False
    return numbers


def has_teams(column: DictionaryColumn) -> bool:
    """Return whether any value of `column` lists several members."""
    return column.dictionary.has_teams
