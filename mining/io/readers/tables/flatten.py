"""Conversion of a table with nested columns to a root table and its child tables."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.io.readers.tables.header_detection import check_column_count, make_titles_unique
from mining.io.readers.tables.table import check_cell_count
from mining.runtime import limits
from mining.runtime.array_types import IntArray
from mining.runtime.arrays import compute_offsets, compute_row_ids
from mining.runtime.errors import InvalidData

# The column that links a row of a child table to its row of the root table.
ROW_KEY = "@row"
ROOT_PATH = ""

_Columns = list[tuple[str, pa.Array]]


def flatten_table(cells: pa.Table, max_bytes: int) -> dict[str, pa.Table]:
    """Return the root table and the child tables of `cells` by path, in at most `max_bytes`.

    A struct becomes dotted columns, and a list of scalars stays a list column. A list of structs,
    or a map, becomes a child table. That has the scalar columns of its ancestors below the root,
    and ROW_KEY: the index of its row in `cells`.
    """
    flattener = _Flattener(max_bytes)
    flattener.add_table(ROOT_PATH, list(zip(cells.column_names, cells.columns, strict=True)), [], 0)
    return flattener.tables


def assign_row_numbers(
    cells: pa.Table, path: str, first_number: int, root_row_count: int
) -> pa.Table:
    """Make ROW_KEY of the flattened table at `path` count from `first_number`, also in the root."""
    if path == ROOT_PATH:
        numbers = np.arange(first_number, first_number + root_row_count)
        titles = make_titles_unique([ROW_KEY, *cells.column_names])
        return pa.table([numbers, *cells.columns], titles)
    return cells.set_column(0, ROW_KEY, pc.add(cells.column(0), first_number))


def check_depth(depth: int) -> None:
    """Raise InvalidData if `depth` exceeds MAX_ROW_DEPTH."""
    if depth > limits.MAX_ROW_DEPTH:
        raise InvalidData(f"The data is nested deeper than {limits.MAX_ROW_DEPTH} levels.")


def check_table_count(table_count: int) -> None:
    """Raise InvalidData if a root and its child tables, `table_count` in all, are too many."""
    if table_count > limits.MAX_CHILD_TABLES + 1:
        raise InvalidData(f"The data has more than {limits.MAX_CHILD_TABLES} lists of objects.")


class _Flattener:
    """The state of one `flatten_table` call."""

    def __init__(self, max_bytes: int) -> None:
        self.tables: dict[str, pa.Table] = {}
        self._max_bytes, self._copied_cell_count = max_bytes, 0

    def add_table(self, path: str, columns: _Columns, inherited: _Columns, depth: int) -> None:
        """Add the table at `path` and its descendants. `inherited` starts with ROW_KEY, if any."""
        own, children = [], []
        for name, column, column_depth in _expand_structs(columns, depth):
            if not _is_list(column.type):
                own.append((name, column))
                continue
            values, offsets = _split_lists(column := _combine_chunks(column))
            if pa.types.is_nested(values.type):
                children.append((_join_path(path, name), values, offsets, column_depth + 1))
            else:
                lists = pa.ListArray.from_arrays(offsets, values, mask=column.is_null())
                own.append((name, lists))
        check_column_count(len(inherited) + len(own), path or "Columns")
        if path in self.tables:
            raise InvalidData(f"Two lists of objects are called {path!r}.")
        arrays = [column for _, column in inherited + own]
        self.tables[path] = pa.table(arrays, make_titles_unique(n for n, _ in inherited + own))
        check_table_count(len(self.tables))
        if children and path != ROOT_PATH:
            scalars = [(f"{path}.{name}", c) for name, c in own if not _is_list(c.type)]
            inherited = inherited + [(name, _encode_strings(c)) for name, c in scalars]
        for child in children:
            self._add_child(*child, inherited)

    def _add_child(
        self, path: str, values: pa.Array, offsets: IntArray, depth: int, inherited: _Columns
    ) -> None:
        """Add the table of the list elements `values`. `offsets` delimits each parent row's."""
        self._copied_cell_count += len(values) * (len(inherited) + 1)
        check_cell_count(self._copied_cell_count, self._max_bytes)
        parents = compute_row_ids(offsets).astype(np.int64)
        repeated = [(name, column.take(parents)) for name, column in inherited]
        if pa.types.is_struct(values.type):
            columns = list(zip(values.type.names, values.flatten(), strict=True))
        else:  # A list of lists, such as the picks of each team.
            indices = np.arange(len(values)) - offsets[parents]
            columns = [("index", pa.array(indices)), ("value", values)]
        self.add_table(path, columns, repeated or [(ROW_KEY, pa.array(parents))], depth)


def _expand_structs(columns: _Columns, depth: int) -> Iterator[tuple[str, pa.Array, int]]:
    """Yield the dotted name, the values and the depth of each field that is not a struct."""
    check_depth(depth)
    for name, column in columns:
        if pa.types.is_nested(getattr(column.type, "storage_type", pa.null())):
            column = _combine_chunks(column).storage
        if pa.types.is_struct(column.type):
            names = [_join_path(name, field) for field in column.type.names]
            yield from _expand_structs(list(zip(names, column.flatten(), strict=True)), depth + 1)
        elif not pa.types.is_union(column.type):
            yield name, column, depth


def _join_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name or "_"


def _is_list(data_type: pa.DataType) -> bool:
    """Return whether `data_type` is a list of any layout, or a map."""
    return bool(pa.types.is_nested(data_type)) and not pa.types.is_struct(data_type)


def _combine_chunks(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _split_lists(column: pa.Array) -> tuple[pa.Array, IntArray]:
    """Return the elements of the lists in `column`, and the offset of each list."""
    if pa.types.is_map(column.type):
        column = column.cast(pa.list_(pa.struct([column.type.key_field, column.type.item_field])))
    values = column.flatten()
    if pa.types.is_string_view(values.type):  # Few kernels take this type.
        values = values.cast(pa.string())
    return values, compute_offsets(pc.list_value_length(column).fill_null(0).to_numpy())


def _encode_strings(column: pa.Array) -> pa.Array:
    """Dictionary-encode text, so that repeating it in child rows does not copy it."""
    is_text = column.type in (pa.string(), pa.large_string(), pa.string_view())
    return column.cast(pa.string()).dictionary_encode() if is_text else column
