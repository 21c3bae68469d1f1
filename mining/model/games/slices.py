"""Selection of rows by slices, which needs no index for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining import _engine
from mining.runtime.array_types import AnyArray, FloatArray, Indices, Offsets
from mining.runtime.arrays import compute_offsets


def find_consecutive_range(indices: Indices) -> slice | None:
    """Return the slice that equals `indices`, or None if they are empty or not consecutive."""
    if not len(indices) or indices[0] < 0 or indices[-1] - indices[0] != len(indices) - 1:
        return None
    is_ascending = (indices[1:] > indices[:-1]).all()
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_ascending else None


@dataclass(frozen=True, eq=False)
class RowSlices:
    """The rows `starts[i]:stops[i]`, for each i in order. Both arrays are contiguous int64."""

    starts: Offsets
    stops: Offsets

    @classmethod
    def from_offsets(cls, offsets: Offsets, indices: Indices | None) -> RowSlices:
        """Select the ranges at `indices` (None for all) of a ragged array with `offsets`."""
        offsets = np.ascontiguousarray(offsets, np.int64)
        starts, stops = offsets[:-1], offsets[1:]
        return cls(starts, stops) if indices is None else cls(starts[indices], stops[indices])

    @cached_property
    def offsets(self) -> Offsets:
        """The offset of each slice in the result of `take`, shape (len(starts) + 1,)."""
        return compute_offsets(self.stops - self.starts)

    def truncate(self, times: FloatArray, until: float) -> RowSlices:
        """Return the slices' rows before `until`. `times` must ascend within each slice."""
        stops = self.stops.copy()
        _engine.truncate_slices(self.starts, stops, np.ascontiguousarray(times, np.float64), until)
        return RowSlices(self.starts, stops)

    def take(self, array: AnyArray) -> AnyArray:
        """Return the concatenated slices of the one-dimensional `array`."""
        source, target = np.ascontiguousarray(array), np.empty(self.offsets[-1], array.dtype)
        _engine.copy_slices(
            self.starts, self.stops, source.view(np.uint8), array.itemsize, target.view(np.uint8)
        )
        return target
