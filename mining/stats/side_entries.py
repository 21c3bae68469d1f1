"""Merges each game's events into side flags by column, by engine/statistics/side_entries.c."""

from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from mining import _engine
from mining.runtime.array_types import Codes, Indices, IntArray, Offsets
from mining.runtime.row_blocks import map_row_blocks, sum_row_blocks
from mining.stats.sparse_rows import build_csr


class MergedEntries(NamedTuple):
    """The columns that some row has, by descending side count, and then in their original order."""

    flags: "sparse.csr_array"  # noqa: UP037 (quoted, since a NamedTuple would import SciPy)
    columns: Indices  # The original index of each column of `flags`.
    side_counts: IntArray  # The number of sides that have each column of `flags`.
    # By entry of `flags` and side: the first index into the codes. A side without the column has
    # its opponent's.
    first_indices: IntArray | None


def merge_side_entries(
    offsets: Offsets,
    codes: Codes,
    targets: Codes,
    column_count: int,
    sides: IntArray | None = None,
    with_indices: bool = False,
) -> MergedEntries:
    """Return which sides of each row of the ragged `codes` have each column, as side flags.

    `targets[code]` is 2 * column + side, or negative to drop the code. `sides` has an element for
    each of `codes`, and flips the side where it is 1. `with_indices` requests `first_indices`.
    """
    row_count, new_offsets = len(offsets) - 1, np.zeros(len(offsets), np.int64)

    def slice_entries(rows: slice, code_targets: Codes) -> _engine.SideEntries:
        entries = slice(offsets[rows.start], offsets[rows.stop])
        return (
            np.subtract(offsets[rows.start : rows.stop + 1], entries.start, dtype=np.int64),
            np.ascontiguousarray(codes[entries], np.int32),
            None if sides is None else np.ascontiguousarray(sides[entries], np.uint8),
            np.ascontiguousarray(code_targets, np.int32),
            column_count,
        )

    def count_block(rows: slice) -> IntArray:
        counts = np.zeros(column_count, np.int64)
        _engine.count_side_entries(slice_entries(rows, targets), new_offsets[1:][rows], counts)
        return counts

    side_counts = sum_row_blocks(count_block, row_count, len(codes), len(targets))
    np.cumsum(new_offsets, out=new_offsets)
    order = np.argsort(-side_counts, kind="stable")
    ranks = np.append(np.argsort(order), -1)  # The last is for the negative targets.
    ranked_targets = 2 * ranks[np.maximum(targets >> 1, -1)] + (targets & 1)
    columns, flags = np.empty(new_offsets[-1], np.int32), np.empty(new_offsets[-1], np.uint8)
    first_indices = np.empty((len(columns), 2), np.int64) if with_indices else None

    def merge_block(rows: slice) -> None:
        outputs = slice(new_offsets[rows.start], new_offsets[rows.stop])
        indices = None if first_indices is None else first_indices[outputs]
        entries = slice_entries(rows, ranked_targets)
        _engine.merge_side_entries(entries, columns[outputs], flags[outputs], indices)
        if indices is not None:
            indices += offsets[rows.start]

    map_row_blocks(merge_block, row_count, len(codes), len(targets))
    used_columns = order[: np.count_nonzero(side_counts)]
    matrix = build_csr(flags, columns, new_offsets, len(used_columns))
    matrix.has_canonical_format = True
    return MergedEntries(matrix, used_columns, side_counts[used_columns], first_indices)
