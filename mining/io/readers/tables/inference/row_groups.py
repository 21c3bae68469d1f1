"""Partitions of a sample's rows, such as into games or sides, and statistics by group."""

from functools import cached_property

import numpy as np

from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.model.games.column import compute_group_ids
from mining.runtime.array_types import Codes, FloatArray, IntArray, Mask

# The share of groups that may violate an invariant, since published data has errors.
TOLERANCE = 0.05
# The share of games in which both sides must have rows.
MIN_TWO_SIDED_SHARE = 0.5
_MIN_SLOT_GROUP_COUNT = 4


class RowGroups:
    """Rows grouped by their codes in all of `code_arrays`. `ids` has each row's group."""

    def __init__(self, *code_arrays: Codes) -> None:
        self.ids, self.example_rows = compute_group_ids(*code_arrays)
        self.count = len(self.example_rows)
        self._value_counts: dict[ColumnProfile, IntArray] = {}

    @property
    def mean_size(self) -> float:
        """The mean number of rows in a group."""
        return len(self.ids) / self.count

    @cached_property
    def sizes(self) -> IntArray:
        """The number of rows in each group."""
        return np.bincount(self.ids, minlength=self.count)

    @cached_property
    def _sorted_rows(self) -> IntArray:
        return np.argsort(self.ids, kind="stable")

    def subdivide(self, codes: Codes) -> RowGroups:
        """Split each group by the rows' `codes`."""
        return RowGroups(self.ids, codes)

    def mark_groups(self, mask: Mask) -> Mask:
        """Return whether each group has a row in `mask`."""
        return np.bincount(self.ids[mask], minlength=self.count) > 0

    def count_codes(self, codes: Codes) -> IntArray:
        """Return each group's number of distinct non-zero `codes`, capped at 3."""
        ids, codes = self.ids[codes > 0], codes[codes > 0]
        counts = np.zeros(self.count, np.int64)
        examples = np.zeros(self.count, codes.dtype)
        for _ in range(3):
            counts += np.bincount(ids, minlength=self.count) > 0
            examples[ids] = codes
            is_uncounted = examples[ids] != codes
            ids, codes = ids[is_uncounted], codes[is_uncounted]
        return counts

    def count_values(self, column: ColumnProfile) -> IntArray:
        """Return each group's number of distinct values in `column`, capped at 3."""
        if column not in self._value_counts:
            self._value_counts[column] = self.count_codes(column.text.codes)
        return self._value_counts[column]

    def is_constant(self, column: ColumnProfile) -> bool:
        """Return whether nearly all groups that have a value in `column` have only one."""
        counts = self.count_values(column)
        return bool((counts > 1).sum() <= TOLERANCE * np.count_nonzero(counts))

    def is_bisected(self, column: ColumnProfile) -> bool:
        """Return whether most groups have two values in `column`, and nearly none has more."""
        counts = self.count_values(column)
        return bool(
            (counts == 2).mean() >= MIN_TWO_SIDED_SHARE and (counts > 2).mean() <= TOLERANCE
        )

    def is_slot(self, column: ColumnProfile) -> bool:
        """Return whether `column` numbers the members of each group, always in the same way."""
        if self.count < _MIN_SLOT_GROUP_COUNT or not column.is_integer:
            return False
        mean_value_count = self.subdivide(column.text.codes).count / self.count
        return mean_value_count >= 0.8 * column.distinct_count

    def measure_trend(self, numbers: FloatArray) -> tuple[float, float]:
        """Return the shares of groups whose `numbers` only rise, and only fall, in row order.

        Groups in which `numbers` is constant are not counted.
        """
        rows = self._sorted_rows[~np.isnan(numbers[self._sorted_rows])]
        ids = self.ids[rows]
        steps = np.diff(numbers[rows]) * (np.diff(ids) == 0)
        has_rise, has_fall = (
            np.bincount(ids[1:][mask], minlength=self.count) > 0 for mask in (steps > 0, steps < 0)
        )
        varying_count = max(int(np.count_nonzero(has_rise | has_fall)), 1)
        return (
            int(np.count_nonzero(has_rise & ~has_fall)) / varying_count,
            int(np.count_nonzero(has_fall & ~has_rise)) / varying_count,
        )
