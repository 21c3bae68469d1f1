"""Accumulation of nested batches, whose fields may differ, into tables with fixed columns."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mining.io.readers.tables.flatten import ROOT_PATH, assign_row_numbers, check_table_count
from mining.io.readers.tables.header_detection import check_column_count
from mining.io.readers.tables.spill import Spill
from mining.io.readers.tables.table import Piece, Pieces, Table, check_cell_count
from mining.runtime.arrays import compute_offsets


class _Batch(NamedTuple):
    load: Callable[[], pa.Table]
    row_count: int
    byte_count: int
    # The index in the root table of the batch's first game.
    root_offset: int


class TableCollector:
    """The games of one or more JSON or PGN files, as a root table and its child tables."""

    def __init__(self, spill: Spill, max_bytes: int) -> None:
        self.row_count = 0
        self.filenames: list[str] = []
        self._spill, self._max_bytes = spill, max_bytes
        self._file_offsets: list[int] = []
        self._batches: dict[str, list[_Batch]] = {}
        self._types: dict[str, dict[str, pa.DataType]] = {}

    def start_file(self, filename: str, pending_row_count: int = 0) -> None:
        """Record that rows come from `filename`, after the next `pending_row_count`."""
        self.filenames.append(filename)
        self._file_offsets.append(self.row_count + pending_row_count)

    def add_batch(self, tables: dict[str, pa.Table], row_count: int) -> None:
        """Append `tables`, the result of `flatten_table` for `row_count` games."""
        for path, cells in tables.items():
            types = self._types.setdefault(path, {})
            for field in cells.schema:
                types[field.name] = _unify_types(types.get(field.name, pa.null()), field.type)
            check_column_count(len(types), path or "Columns")
            size = cells.nbytes
            length = row_count if path == ROOT_PATH else len(cells)
            batch = _Batch(
                self._spill.store(cells, size),
                length,
                size,
                self.row_count,
            )
            self._batches.setdefault(path, []).append(batch)
        check_table_count(len(self._types))
        self.row_count += row_count

    def list_tables(self, first_number: int, piece_bytes: int | None) -> dict[str, Pieces]:
        """Return each table by path. With child tables, `@row` counts from `first_number`."""
        return {
            path: partial(self._iter_pieces, path, first_number, piece_bytes)
            for path in self._types
        }

    def _iter_pieces(
        self, path: str, first_number: int, piece_bytes: int | None
    ) -> Iterator[Piece]:
        schema, batches = self._build_schema(path), self._batches[path]
        parts, root_indices, byte_count, cell_count = [], [], 0, 0
        for batch_number, batch in enumerate(batches, 1):
            check_cell_count(
                cell_count := cell_count + batch.row_count * len(schema), self._max_bytes
            )
            cells = _conform_to_schema(batch.load(), batch.row_count, schema)
            indices = (
                np.arange(batch.row_count) if path == ROOT_PATH else cells.column(0).to_numpy()
            )
            root_indices.append(batch.root_offset + indices)
            if len(self._types) > 1:
                cells = assign_row_numbers(
                    cells, path, first_number + batch.root_offset, batch.row_count
                )
            parts.append(cells)
            byte_count += max(batch.byte_count, 4 * batch.row_count * len(schema))
            if batch_number == len(batches) or (piece_bytes and byte_count >= piece_bytes):
                locate_row = partial(self._locate_row, np.concatenate(root_indices))
                cells = pa.concat_tables(parts)
                table = Table(
                    cells, self._max_bytes, "Columns", locate_row, has_formatted_floats=True
                )
                yield Piece(table, batch_number / len(batches))
                parts, root_indices, byte_count, cell_count = [], [], 0, 0

    def _build_schema(self, path: str) -> pa.Schema:
        """Return the columns at `path`, except empty ones that are nested in other batches."""
        types, prefix = self._types[path], f"{path}." if path else ""
        nested_paths = self._types.keys() | {prefix + name.rpartition(".")[0] for name in types}
        return pa.schema(
            (name, data_type)
            for name, data_type in types.items()
            if data_type not in (pa.null(), pa.list_(pa.null()))
            or prefix + name not in nested_paths
        )

    def _locate_row(self, root_indices: np.ndarray, row_index: int) -> str:
        root_index = int(root_indices[row_index])
        file_index = bisect_right(self._file_offsets, root_index) - 1
        location = f"Record {root_index - self._file_offsets[file_index] + 1}"
        return f"{location} of {self.filenames[file_index]}" if self.filenames[1:] else location


def _unify_types(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """Return a type that holds the values of both types exactly."""
    if first == second or pa.types.is_null(second):
        return first
    if pa.types.is_null(first):
        return second
    if pa.types.is_list(first) or pa.types.is_list(second):
        first, second = (t.value_type if pa.types.is_list(t) else t for t in (first, second))
        return pa.list_(_unify_types(first, second))
    return pa.string()


def _conform_to_schema(cells: pa.Table, row_count: int, schema: pa.Schema) -> pa.Table:
    """Cast the columns of `cells` to `schema`, and fill those that it lacks with nulls."""
    if cells.schema == schema:
        return cells
    columns, present = [], dict(zip(cells.column_names, cells.columns, strict=True))
    for field in schema:
        column = present.get(field.name)
        if column is None or pa.types.is_null(column.type):
            column = pa.nulls(row_count, field.type)
        elif pa.types.is_list(field.type) and not pa.types.is_list(column.type):
            offsets = compute_offsets(column.is_valid().to_numpy().astype(np.int64))
            column = pa.ListArray.from_arrays(offsets, column.drop_null().combine_chunks())
        columns.append(column.cast(field.type))
    return pa.table(columns, schema=schema)
