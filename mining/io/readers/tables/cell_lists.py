"""Columns that hold several values for each row: lists, parallel columns, and flags."""

import json
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.io.readers.tables.layout import Layout
from mining.io.readers.tables.table import Table, check_cell_count, convert_to_text, is_list_type
from mining.model.games.column import DictionaryColumn
from mining.parsing.cells import MISSING_VALUES, normalize_text
from mining.runtime.array_types import Indices, IntArray, Offsets
from mining.runtime.arrays import compute_offsets, compute_row_ids, take_ranges

_UNIT_SEPARATOR = "\x1f"
# Brackets around nothing, a number, a quoted text or a comma. "(pass)" is an ordinary name.
_LIST_CELL = r"""^(c?\(|\[|\{)\s*(-?\d*|u?['"].*['"],?|.*,.*|\d+(\s+\d+)+)\s*[)\]}]$"""
_BRACKETS = r"^(c?\(|\[|\{)\s*|,?\s*[)\]}]$"
_TRUE_WORDS = {"true", "t", "yes", "y", "x"}
_FALSE_WORDS = {"false", "f", "no", "n", *MISSING_VALUES}


@dataclass(frozen=True)
class Elements:
    """The values of some columns, each of shape (element_count,), without empty ones."""

    rows: Indices
    positions: IntArray  # Among the columns and list elements of its row. -1 for a flag.
    values: DictionaryColumn
    width: int  # The number of positions.

    def to_matrix(self, row_count: int) -> DictionaryColumn:
        """Return the values by row and position, shape (row_count, width)."""
        codes = np.zeros((row_count, self.width), np.int32)
        codes[self.rows, self.positions] = self.values.codes
        return DictionaryColumn(self.values.values, codes)


def read_elements(table: Table, layout: Layout, indices: list[int]) -> Elements:
    """Return the values of the columns at `indices`, column after column."""
    rows, positions, values, width, element_count = [], [], [], 0, 0
    for index in indices:
        column = layout.columns[index]
        if column.spec and column.spec.is_flags:
            counts = _count_flags(table, index, column.spec.flag_value)
            rows.append(np.flatnonzero(counts))
            positions.append(np.full(len(rows[-1]), -1))
            values.append(
                DictionaryColumn(["", column.flag_name], np.ones(len(rows[-1]), np.int32))
            )
        else:
            separator = column.spec.separator if column.spec else None
            offsets, cells = split_cells(table, index, separator)
            owners, is_filled = compute_row_ids(offsets), cells.codes > 0
            rows.append(owners[is_filled])
            positions.append((np.arange(width, width + len(owners)) - offsets[owners])[is_filled])
            values.append(cells[is_filled])
            width += int(np.diff(offsets).max(initial=1))
        check_cell_count(element_count := element_count + len(rows[-1]), table.max_bytes)
    if not indices:
        return Elements(np.zeros(0, int), np.zeros(0, int), DictionaryColumn.create_blank(0), 0)
    return Elements(
        np.concatenate(rows), np.concatenate(positions), DictionaryColumn.concatenate(values), width
    )


def is_plain_column(table: Table, layout: Layout, index: int) -> bool:
    """Whether each cell of the column at `index` is one value."""
    spec = layout.columns[index].spec
    if is_list_type(table.cells.schema.types[index]) or (
        spec and (spec.is_flags or spec.separator)
    ):
        return False
    bracketed = [cell for cell in table.read_text(index).values if cell.endswith((")", "]", "}"))]
    return not (bracketed and pc.match_substring_regex(pa.array(bracketed), _LIST_CELL).true_count)


def split_cells(
    table: Table, index: int, separator: str | None
) -> tuple[Offsets, DictionaryColumn]:
    """Split a column's cells into elements. Row r has `offsets[r]:offsets[r + 1]` of them."""
    column = table.cells.column(index)
    if is_list_type(column.type):
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        return compute_offsets(lengths), convert_to_text(pc.list_flatten(column))
    text = table.read_text(index)
    cells = pa.array(text.values, pa.large_string())
    is_list = pc.match_substring_regex(cells, _LIST_CELL)
    if not separator and not is_list.true_count:
        return np.arange(len(table) + 1), text
    plain = pc.replace_substring(cells, separator, _UNIT_SEPARATOR) if separator else cells
    lists = pc.split_pattern(pc.if_else(is_list, _delimit_lists(cells), plain), _UNIT_SEPARATOR)
    words = lists.flatten().dictionary_encode()
    offsets, positions = take_ranges(lists.offsets.to_numpy().astype(np.int64), text.codes)
    check_cell_count(len(positions), table.max_bytes)
    names = map(_unescape_element, words.dictionary.to_pylist())
    return offsets, DictionaryColumn.from_codes(names, words.indices.to_numpy()[positions])


def _delimit_lists(cells: pa.Array) -> pa.Array:
    """Rewrite list literals as their elements with _UNIT_SEPARATOR between them."""
    inner = pc.replace_substring_regex(cells, _BRACKETS, "")
    is_quoted = pc.match_substring_regex(inner, r"""(?s)^u?['"].*['"]$""")
    quoted = pc.replace_substring_regex(inner, r"""^u?['"]|['"]$""", "")
    between_quotes = r"""['"](\s*,\s*((None|null|nan)\s*,\s*)*|\s+)u?['"]"""
    quoted = pc.replace_substring_regex(quoted, between_quotes, _UNIT_SEPARATOR)
    is_spaced = pc.match_substring_regex(inner, r"^[\d\s]+$")
    bare = pc.if_else(is_spaced, pc.replace_substring_regex(inner, r"\s+", ","), inner)
    bare = pc.replace_substring_regex(bare, r"""['"]?\s*,\s*['"]?""", _UNIT_SEPARATOR)
    bare = pc.replace_substring_regex(bare, r"""^['"]|['"]$""", "")
    return pc.if_else(is_quoted, quoted, bare)


def _unescape_element(element: str) -> str:
    if element in ("None", "null", "nan", "NA", "NULL"):
        return ""
    if "\\" in element:
        with suppress(ValueError):
            element = json.loads('"{}"'.format(element.replace("\\'", "'")))
    return normalize_text(element.encode(errors="replace").decode())


def _count_flags(table: Table, index: int, flag_value: float | None) -> IntArray:
    """Return 1 for each row whose cell equals `flag_value`, or without one is above 0."""
    if (numbers := table.read_numbers(index)) is None:
        text = table.read_text(index)
        by_value = np.array(list(map(_parse_flag, text.values)))
        numbers = by_value[text.codes]
        table.reject_rows(np.isinf(numbers), f"the flag {table.titles[index]!r} is not a number")
    return numbers > 0 if flag_value is None else numbers == flag_value


def _parse_flag(cell: str) -> float:
    """Return infinity for a cell that is not a flag."""
    if cell.lower() in _TRUE_WORDS or cell.lower() in _FALSE_WORDS:
        return float(cell.lower() in _TRUE_WORDS)
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.inf
