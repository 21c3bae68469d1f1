"""An Arrow table from any format, and its columns as text or numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.io.arrow_arrays import wrap_numbers
from mining.io.export.spreadsheets import escape_formula, unescape_formula
from mining.io.readers.tables.survey import Survey
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import EXPORT_MARKER
from mining.parsing.cells import BadCell, normalize_text
from mining.runtime import limits
from mining.runtime.array_types import Codes, FloatArray, Indices, Mask
from mining.runtime.arrays import is_sorted
from mining.runtime.errors import InvalidData, Remedy, TooLarge, create_data_error
from mining.runtime.machine import count_available_cores

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Below this, starting threads costs more than it saves.
_MIN_PARALLEL_ROWS = 2**15
# The rows in a piece of a file that is read into memory. The first piece holds the whole sample.
PIECE_ROW_COUNT = 2**18


def is_list_type(data_type: pa.DataType) -> bool:
    checks = pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list
    return any(check(data_type) for check in checks)


def check_cell_count(cell_count: int, max_bytes: int) -> None:
    """Raise TooLarge if `cell_count` codes of four bytes each exceed `max_bytes`."""
    if cell_count * 4 > max_bytes:
        raise TooLarge(limits.UNPACKED_LIMIT_MESSAGE)


@dataclass(frozen=True)
class Table:
    cells: pa.Table
    max_bytes: int  # The limit on its decompressed size.
    # The locations of the header and of a row, for error messages.
    header: str = "Columns"
    locate_row: Callable[[int], str] = lambda row: f"Row {row + 1}"
    survey: Survey = field(default_factory=Survey)
    # A workbook's numeric cells were formatted with a decimal point, whatever its locale.
    has_formatted_floats: bool = False
    _texts: dict[int, DictionaryColumn] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.cells.num_rows)

    @property
    def titles(self) -> list[str]:
        titles = [title.strip() for title in self.cells.column_names]
        return list(map(unescape_formula, titles)) if self._is_escaped else titles

    @cached_property
    def _is_escaped(self) -> bool:
        return escape_formula(EXPORT_MARKER) in self.cells.column_names

    def read_text(self, index: int) -> DictionaryColumn:
        """Return the column at `index` as CSV text, so that all formats give the same values."""
        if index not in self._texts:
            try:
                text = convert_to_text(self.cells.column(index))
                self._texts[index] = text.map_values(unescape_formula) if self._is_escaped else text
            except (pa.ArrowException, ValueError, OverflowError) as error:
                reason = f"the column {self.titles[index]!r} cannot be read: {str(error)[:200]}"
                raise create_data_error(self.header, reason) from None
        return self._texts[index]

    def prefetch_text(self, indices: Iterable[int]) -> None:
        """Cache the text of the columns at `indices`, in parallel: Arrow releases the GIL."""
        if len(self) < _MIN_PARALLEL_ROWS:
            list(map(self.read_text, indices))
            return
        with ThreadPoolExecutor(count_available_cores()) as pool:
            list(pool.map(self.read_text, indices))

    def read_numbers(self, index: int) -> FloatArray | None:
        """Return the column at `index` with NaN for empty cells, or None if it is not numeric."""
        column = self.cells.column(index)
        if pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type):
            with suppress(pa.ArrowInvalid):
                return _concatenate_if_finite(map(_parse_numbers, column.chunks), len(column))
        elif pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
            return _concatenate_if_finite(map(_cast_to_floats, column.chunks), len(column))
        return None

    def drop_rows(self, is_dropped: Mask) -> Table:
        if not is_dropped.any():
            return self
        kept = np.flatnonzero(~is_dropped)
        return replace(
            self,
            cells=self.cells.filter(wrap_numbers((~is_dropped).view(np.uint8)).cast(pa.bool_())),
            locate_row=lambda row: self.locate_row(int(kept[row])),
            _texts={},
        )

    def reject_rows(self, is_bad: Mask, reason: str, remedy: Remedy | None = None) -> None:
        if is_bad.any():
            error = create_data_error(self.locate_row(int(is_bad.argmax())), reason)
            raise InvalidData(error.cause, error.errors, remedy)

    def parse_column(
        self, name: str, column: DictionaryColumn, read: Callable[[list[str]], Any]
    ) -> Any:
        """Apply `read` to the distinct cells of `column`. Report a BadCell with its row."""
        try:
            return read(column.values)
        except BadCell as bad:
            self.reject_rows(
                column.evaluate_predicate(bad.cell.__eq__),
                f"the {name} {bad.cell[:60]!r} {bad.cause}",
                bad.remedy,
            )
            raise


class Piece(NamedTuple):
    """Some of a table's rows, and the share of the table that has been read with them."""

    table: Table
    progress: float


# Reads a table from its start. There is always a first piece.
Pieces = Callable[[], Iterator[Piece]]


def wrap_table(table: Table) -> Pieces:
    return lambda: iter([Piece(table, 1)])


def widen_codes(cells: pa.Table) -> pa.Table:
    """Cast narrower dictionary indices to int32, which `take` needs to merge a column's chunks."""

    def widen_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not pa.types.is_dictionary(column.type) or column.type.index_type.bit_width >= 32:
            return column
        return column.cast(pa.dictionary(pa.int32(), column.type.value_type, column.type.ordered))

    return _map_columns(cells, widen_column)


def narrow_codes(cells: pa.Table) -> pa.Table:
    """Cast dictionary indices to int16 where each chunk's fit. `widen_codes` reverts it."""

    def narrow_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not pa.types.is_dictionary(column.type) or column.type.index_type.bit_width <= 16:
            return column
        if any(len(chunk.dictionary) >= 2**15 for chunk in column.chunks):
            return column
        data_type = pa.dictionary(pa.int16(), column.type.value_type, column.type.ordered)
        return column.cast(data_type, safe=False)

    return _map_columns(cells, narrow_column)


def concatenate_cells(parts: Sequence[pa.Table]) -> pa.Table:
    """Concatenate `parts` of one table. Each column gets the widest of its parts' index types."""
    columns = []
    for own_parts in zip(*(part.columns for part in parts), strict=True):
        data_type = own_parts[0].type
        if pa.types.is_dictionary(data_type):
            data_type = max((part.type for part in own_parts), key=lambda t: t.index_type.bit_width)
        chunks = (chunk for part in own_parts for chunk in part.chunks)
        cast_chunks = [c if c.type == data_type else c.cast(data_type) for c in chunks]
        columns.append(pa.chunked_array(cast_chunks, data_type))
    return pa.table(columns, parts[0].column_names)


def _map_columns(
    cells: pa.Table, convert: Callable[[pa.ChunkedArray], pa.ChunkedArray]
) -> pa.Table:
    return (
        pa.table(list(map(convert, cells.columns)), cells.column_names) if cells.columns else cells
    )


def _fill_nulls(numbers: pa.Array, value: np.generic) -> pa.Array:
    """Replace nulls with `value`, of the same type. A Python scalar would import pandas."""
    return numbers.fill_null(wrap_numbers(np.array([value]))[0])


def _cast_to_floats(numbers: pa.Array) -> FloatArray:
    floats = numbers.cast(pa.float64(), safe=False)
    return np.from_dlpack(_fill_nulls(floats, np.float64("nan")) if floats.null_count else floats)


def _parse_numbers(chunk: pa.DictionaryArray) -> FloatArray:
    texts = chunk.dictionary
    is_filled = pc.binary_length(texts).cast(pa.bool_())
    numbers = np.full(len(texts) + 1, np.nan)
    filled: Indices = np.from_dlpack(pc.indices_nonzero(is_filled))
    numbers[filled] = _cast_to_floats(texts.filter(is_filled))
    return numbers.take(get_codes(chunk))


def _concatenate_if_finite(parts: Iterable[FloatArray], length: int) -> FloatArray | None:
    """Return `parts` as a new array of `length`, or None if one has an infinity."""
    numbers, start = np.empty(length), 0
    for part in parts:
        if np.isinf(part).any():
            return None
        numbers[start : start + len(part)] = part
        start += len(part)
    return numbers


def get_codes(chunk: pa.DictionaryArray) -> Codes:
    """Return the dictionary indices, with the size of the dictionary for a null."""
    codes = chunk.indices
    if codes.null_count:
        codes = _fill_nulls(codes.cast(pa.int32()), np.int32(len(chunk.dictionary)))
    return np.from_dlpack(codes)


def convert_to_text(column: pa.ChunkedArray) -> DictionaryColumn:
    if column.null_count == len(column):
        return DictionaryColumn.create_blank(len(column))
    if is_list_type(column.type):
        lists = column.cast(pa.large_list(pa.large_string()))
        separator, *brackets = (pa.scalar(mark, pa.large_string()) for mark in (", ", "[", "]"))
        elements = pc.binary_join(lists, separator)
        empty = pa.scalar("", pa.large_string())
        column = pc.binary_join_element_wise(brackets[0], elements, brackets[1], empty)
        column = pc.if_else(pc.equal(pc.list_value_length(lists), 0), empty, column)
    if not pa.types.is_dictionary(column.type):
        values, codes = encode_values(column)
        return _format_dictionary(values, codes)
    values, value_codes = _encode_dictionaries(column)
    text = _format_dictionary(values, value_codes)
    codes, start, value_start = np.empty(len(column), np.int32), 0, 0
    for chunk in column.chunks:
        value_end = value_start + len(chunk.dictionary)
        new_codes = np.append(text.codes[value_start:value_end], np.int32(0))
        new_codes.take(get_codes(chunk), out=codes[start : start + len(chunk)], mode="clip")
        start, value_start = start + len(chunk), value_end
    # A category that no row has must not be refused.
    return DictionaryColumn(text.values, codes).remove_unused_values()


def _encode_dictionaries(column: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    """Apply `encode_values` to the concatenated dictionaries of the chunks of `column`."""
    dictionaries = [chunk.dictionary for chunk in column.chunks]
    return encode_values(pa.chunked_array(dictionaries, column.type.value_type))


def encode_values(column: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    """Return the distinct values in order of first occurrence, and the `get_codes` of each cell."""
    if pa.types.is_integer(column.type) and len(column) and not column.null_count:
        numbers = np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])
        if is_sorted(numbers):  # As ids often are. They need no hash table.
            is_first = np.append(True, numbers[1:] != numbers[:-1])
            return wrap_numbers(numbers[is_first]), np.cumsum(is_first, dtype=np.int32) - 1
    if not (chunks := column.dictionary_encode().chunks):
        return pa.nulls(0, column.type), np.zeros(0, np.int32)
    return chunks[0].dictionary, np.concatenate(list(map(get_codes, chunks)))


def _format_dictionary(values: pa.Array, codes: Codes) -> DictionaryColumn:
    """Return `codes` into the distinct `values` as text. The code `len(values)` is a null."""
    if pa.types.is_integer(values.type):  # Their texts are distinct, and need no normalization.
        texts = values.cast(pa.large_string()).to_pylist()
    elif not (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        return DictionaryColumn.from_codes([*_format_values(values), ""], codes)
    elif not _is_normalized_ascii(texts := values.to_pylist()):
        return DictionaryColumn.from_codes([*(normalize_text(t or "") for t in texts), ""], codes)
    codes = codes + np.int32(1)
    codes[codes > len(values)] = 0
    return DictionaryColumn(["", *texts], codes)


def _is_normalized_ascii(texts: list[str]) -> bool:
    """Return whether all `texts` are nonempty, ASCII and stripped, as ids mostly are."""
    return all(texts) and "".join(texts).isascii() and list(map(str.strip, texts)) == texts


def _format_values(values: pa.Array) -> list[str]:
    kind = values.type
    if pa.types.is_timestamp(kind):
        # Without its zone it is in UTC.
        values = values.cast(pa.timestamp(kind.unit)).cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_duration(kind):
        ticks = _cast_to_floats(values.cast(pa.int64()))
        return list(map(format_duration, (ticks / _TICKS_PER_SECOND[kind.unit]).tolist()))
    cells = [normalize_text(cell or "") for cell in values.cast(pa.large_string()).to_pylist()]
    if pa.types.is_decimal(kind):
        return [cell and _format_decimal(Decimal(cell)) for cell in cells]
    if pa.types.is_floating(kind):
        return [format_number(float(cell or "nan")) for cell in cells]
    return cells


def _format_decimal(number: Decimal) -> str:
    """Keep every digit. A fraction that a float can hold is formatted like that float."""
    if number == int(number):
        return str(int(number))
    text = repr(float(number))
    return text if Decimal(text) == number else f"{number:f}".rstrip("0")


def format_duration(seconds: float) -> str:
    """Format `seconds` as minutes:seconds, to which no `time_unit` applies."""
    if seconds != seconds:
        return ""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    return f"{'-' * (seconds < 0)}{minutes:.0f}:{rest:09.6f}"


def format_number(number: float) -> str:
    """Format `number` without ".0", since writers store integer columns with nulls as floats."""
    if 2**53 <= abs(number) < 1e16:  # Possibly rounded, which `repr` would hide.
        return f"{number:.15e}"
    return "" if number != number else repr(number).removesuffix(".0")
