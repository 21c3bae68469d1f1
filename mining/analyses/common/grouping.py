"""Groups the indices of an array by its values, with one sort instead of a scan for each value."""

import numpy as np

from mining.runtime.array_types import Indices, IntArray
from mining.runtime.arrays import cast_to_smallest_int, factorize


def group_indices(codes: IntArray) -> dict[int, Indices]:
    """Return the ascending indices of each distinct value of `codes`, in ascending order."""
    distinct_codes, inverse = factorize(codes)
    order = np.argsort(cast_to_smallest_int(inverse), kind="stable")
    groups = np.split(order, np.bincount(inverse).cumsum())[:-1]
    return dict(zip(distinct_codes.tolist(), groups, strict=True))
