"""Distinct rows of integer columns, for a log in which a game's rows are mostly adjacent."""

import numpy as np

from mining import _engine
from mining.runtime.array_types import Codes, Indices, IntArray


def group_nearby_rows(columns: list[IntArray], groups: Codes) -> Indices:
    """Write each row's group to the int32 `groups`, and return the first row of each group.

    The rows of a group are equal in `columns`. Equal rows may be in different groups.
    """
    first_rows = np.empty(len(groups), np.int32)
    keys = tuple(np.require(column, requirements=["C", "A"]).view(np.uint8) for column in columns)
    return first_rows[: _engine.group_equal_rows(keys, groups, first_rows)].copy()


def find_distinct_pairs(first: IntArray, second: IntArray) -> tuple[IntArray, IntArray]:
    """Return the distinct pairs of the nonnegative `first` and `second`, in lexicographic order.

    The bit lengths of their maxima must sum to at most 63.
    """
    shift = int(second.max(initial=0)).bit_length()
    is_narrow = int(first.max(initial=0)).bit_length() + shift < 32
    keys: IntArray = first.astype(np.int32 if is_narrow else np.int64)
    keys <<= shift
    keys |= second
    keys = _drop_repeats(keys)
    keys.sort()
    keys = _drop_repeats(keys)
    return keys >> shift, keys & ((1 << shift) - 1)


def _drop_repeats(keys: IntArray) -> IntArray:
    """Return the first of each run of equal `keys`. The result may be `keys` itself."""
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return keys if is_first.all() else keys.compress(is_first)
