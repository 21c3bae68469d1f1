"""Helpers for integer arrays, and for ragged arrays in compressed sparse row (CSR) form."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mining.runtime.array_types import AnyArray, Codes, Indices, IntArray, Offsets

# `factorize` uses a lookup table while it has at most this many slots per value, plus the base.
_TABLE_SLOTS_PER_VALUE, _BASE_TABLE_SLOTS = 4, 2**16
_INTEGER_DTYPES = ("u1", "i2", "u2", "i4", "i8")


def compute_offsets(lengths: IntArray | Sequence[int]) -> Offsets:
    """Return 0 followed by the cumulative sums of `lengths`, shape (len(lengths) + 1,)."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def take_ranges(offsets: Offsets, row_indices: Indices) -> tuple[Offsets, Indices]:
    """Select rows of a ragged array. Return their new offsets, and their elements' old indices."""
    starts = offsets[row_indices]
    lengths = offsets[row_indices + 1] - starts
    new_offsets = compute_offsets(lengths)
    element_indices = np.repeat(starts - new_offsets[:-1], lengths)
    element_indices += np.arange(len(element_indices))
    return new_offsets, element_indices


def compute_row_ids(offsets: Offsets) -> Indices:
    """Return the row index of each element of a ragged array, shape (offsets[-1],)."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def iter_batches(weights: IntArray, max_weight: int) -> Iterator[slice]:
    """Partition `weights` into one or more consecutive slices.

    Without its first element, each slice sums to less than `max_weight`.
    """
    batch_ids = np.cumsum(weights) // max_weight
    bounds = (np.flatnonzero(np.diff(batch_ids)) + 1).tolist()
    return map(slice, [0, *bounds], [*bounds, len(weights)], strict=True)


def factorize(values: IntArray) -> tuple[IntArray, Codes]:
    """Return the sorted distinct `values`, and the index of each value among them.

    Small non-negative values use a lookup table instead of a sort.
    """
    max_table_size = _TABLE_SLOTS_PER_VALUE * len(values) + _BASE_TABLE_SLOTS
    if not len(values) or values.min() < 0 or values.max() > max_table_size:
        distinct_values, codes = np.unique(values, return_inverse=True)
        return distinct_values, codes.astype(np.int32)
    is_present = np.zeros(int(values.max()) + 1, bool)
    is_present[values] = True
    return np.flatnonzero(is_present), (np.cumsum(is_present, dtype=np.int32) - 1)[values]


def is_sorted(values: AnyArray) -> bool:
    """Return whether `values` is in non-decreasing order."""
    return bool((values[1:] >= values[:-1]).all())


def cast_to_smallest_int(values: IntArray) -> IntArray:
    """Return `values` in the smallest integer dtype that represents all of them."""
    min_value, max_value = (int(values.min()), int(values.max())) if values.size else (0, 0)
    for dtype in _INTEGER_DTYPES:
        if np.iinfo(dtype).min <= min_value and max_value <= np.iinfo(dtype).max:
            break
    return values.astype(dtype, copy=False)


class ArrayBuilder:
    """Concatenates one-dimensional arrays as they arrive, so that each can be freed at once."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._array, self.length = np.empty(0, dtype), 0

    def extend(self, values: AnyArray) -> None:
        """Append a copy of `values`."""
        start, self.length = self.length, self.length + len(values)
        if self.length > len(self._array):
            # `resize` initializes the added elements, so the spare capacity is kept small.
            self._array.resize(max(self.length, start + start // 16), refcheck=False)
        self._array[start : self.length] = values

    def finish(self) -> AnyArray:
        """Return all elements. The builder must not be used afterwards."""
        self._array.resize(self.length, refcheck=False)
        return self._array
