"""Reduction of a log to one row for each combination of its game's and its sides' cells.

Those cells repeat on every action of a player, so they are parsed and checked on far fewer rows.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mining.io.arrow_arrays import wrap_numbers
from mining.io.distinct_rows import group_nearby_rows
from mining.io.readers.tables.layout import Layout
from mining.io.readers.tables.mapping import EVENT_ROLES
from mining.io.readers.tables.table import Table, get_codes
from mining.runtime.array_types import Codes, Indices, IntArray
from mining.runtime.arrays import compute_offsets


class Participants(NamedTuple):
    """The first row of each participant, in the log's order. One may be listed several times."""

    table: Table  # Its event columns are null.
    row_indices: Indices  # The index in `table` for each row of the log.
    first_rows: Indices  # The index in the log for each row of `table`.
    # Only if the log is a sample of its rows: each participant's number of rows in the whole log.
    row_counts: IntArray | None = None


class InsufficientSampleError(Exception):
    """A sample of a log's rows does not determine how the log is read."""


def require_all_rows(participants: Participants) -> None:
    """Raise InsufficientSampleError if the log of `participants` is a sample."""
    if participants.row_counts is not None:
        raise InsufficientSampleError


def list_event_columns(layout: Layout) -> set[int]:
    """Return the indices of the columns that describe a row's event, and not its participant."""
    roles = [*EVENT_ROLES, *filter(layout.is_explicit, ("ban", "order"))]
    return {index for role in roles for index in layout.shared.get(role, ())}


def find_participants(table: Table, layout: Layout) -> Participants:
    """Group the rows of the projected log `table` by all columns but those of the event."""
    event_indices, cells = list_event_columns(layout), table.cells
    indices = [index for index in range(cells.num_columns) if index not in event_indices]
    batches, first_rows = [], [np.zeros(0, np.int64)]
    row_indices, row_offset, group_offset = np.empty(len(table), np.int32), 0, 0
    selected = cells.select(indices)
    for batch in selected.to_batches():
        groups = row_indices[row_offset : row_offset + len(batch)]
        batch_first_rows = group_equal_rows(batch.columns, groups)
        groups += group_offset
        is_reduced = len(batch_first_rows) < len(batch)
        batches.append(batch.take(wrap_numbers(batch_first_rows)) if is_reduced else batch)
        first_rows.append(batch_first_rows + np.int64(row_offset))
        row_offset, group_offset = row_offset + len(batch), group_offset + len(batch_first_rows)
    reduced = dict(
        zip(indices, pa.Table.from_batches(batches, selected.schema).columns, strict=True)
    )
    columns = [reduced.get(index, pa.nulls(group_offset)) for index in range(cells.num_columns)]
    rows = np.concatenate(first_rows)
    return Participants(
        replace(
            table,
            cells=pa.table(columns, cells.column_names),
            locate_row=lambda row: table.locate_row(int(rows[row])),
            _texts={},
        ),
        row_indices,
        rows,
    )


def restore_columns(log: Table, participants: Participants) -> Table:
    """Return `log` with the cells of `participants` in each of its columns of the null type."""
    row_indices, columns = participants.row_indices, log.cells.columns
    for index, reduced in enumerate(participants.table.cells.columns):
        if pa.types.is_null(columns[index].type) and not pa.types.is_null(reduced.type):
            # The participants of a chunk are those of consecutive rows.
            offsets = compute_offsets(np.array([len(chunk) for chunk in reduced.chunks], np.int64))
            ranges = pairwise(np.searchsorted(row_indices, offsets.astype(np.int32)))
            chunks = [
                chunk.take(wrap_numbers(row_indices[start:end] - int(offset)))
                for chunk, offset, (start, end) in zip(
                    reduced.chunks, offsets, ranges, strict=False
                )
            ]
            columns[index] = pa.chunked_array(chunks, reduced.type)
    return replace(log, cells=pa.table(columns, log.cells.column_names), _texts={})


def group_equal_rows(columns: list[pa.Array], groups: Codes) -> Indices:
    """As `group_nearby_rows`, for Arrow `columns` of any type."""
    return group_nearby_rows(list(map(_compute_keys, columns)), groups)


def _compute_keys(cells: pa.Array) -> IntArray:
    """Return a number for each of `cells`, which is equal only for equal cells."""
    if pa.types.is_temporal(cells.type) and cells.type.bit_width in (32, 64):
        cells = cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    if pa.types.is_dictionary(cells.type):
        keys = get_codes(cells)
    elif (
        pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    ) and not cells.null_count:
        keys = np.from_dlpack(cells)
    elif pa.types.is_null(cells.type):
        keys = np.zeros(len(cells), np.uint8)
    else:
        try:
            keys = get_codes(cells.dictionary_encode())
        except pa.ArrowNotImplementedError:  # Arrow cannot hash lists.
            keys = np.arange(len(cells))
    return keys
