"""Reading Parquet files and DataFrames, whose columns have types, as tables."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any
from uuid import UUID

import pyarrow as pa
lazy from pyarrow import parquet

from mining.io.readers.tables.flatten import ROOT_PATH, assign_row_numbers, flatten_table
from mining.io.readers.tables.table import (
    PIECE_ROW_COUNT,
    Piece,
    Pieces,
    Table,
    check_cell_count,
    concatenate_cells,
    format_duration,
    get_codes,
    narrow_codes,
)
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge

# Arrow cannot decode these directly into a dictionary.
_DELTA_ENCODINGS = {"DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"}


def list_parquet_tables(
    open_file: Callable[[], IO[bytes]], max_bytes: int, piece_bytes: int | None, first_number: int
) -> tuple[dict[str, Pieces], int]:
    """Return the root and child tables of a Parquet file by path, and the root's row count.

    Where there are child tables, `@row` counts from `first_number`.
    """
    with _translate_parquet_errors():
        file = parquet.ParquetFile(open_file())
        paths = flatten_table(pa.Table.from_batches([], file.schema_arrow), max_bytes)

    def read_path(path: str) -> Iterator[Piece]:
        return read_parquet(open_file(), max_bytes, piece_bytes, first_number, path)

    return {path: partial(read_path, path) for path in paths}, max(0, file.metadata.num_rows)


def read_parquet(
    source: IO[bytes],
    max_bytes: int,
    piece_bytes: int | None,
    first_number: int = 1,
    path: str = ROOT_PATH,
) -> Iterator[Piece]:
    """Yield the table at `path` of a Parquet file, in pieces of about `piece_bytes`.

    With None, a piece has PIECE_ROW_COUNT rows, and a file with nested columns is one piece.
    """
    with _translate_parquet_errors():
        file = parquet.ParquetFile(source, pre_buffer=False, buffer_size=2**16)
        metadata, row_count = file.metadata, file.metadata.num_rows
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        # A code may stand for a value of any fixed width.
        widths = [max(1, column.length // 4) for column in file.schema]
        check_cell_count(
            cell_count := sum(group.num_rows for group in groups) * sum(widths), max_bytes
        )
        if (byte_count := sum(group.total_byte_size for group in groups)) > max_bytes:
            raise TooLarge(limits.UNPACKED_LIMIT_MESSAGE)
        # `group.column` aborts the process on damaged metadata, whereas reading a row raises.
        for index in range(len(groups)):
            next(file.iter_batches(1, [index], use_threads=False), None)
        chunks = [(g.column(i), width) for g in groups for i, width in enumerate(widths)]
        cell_count = max(cell_count, sum(chunk.num_values * width for chunk, width in chunks))
        check_cell_count(cell_count, max_bytes)
        delta_names = {c.path_in_schema for c, _ in chunks if _DELTA_ENCODINGS & set(c.encodings)}
        interval_names = {c.path for c in file.schema if c.converted_type == "INTERVAL"}
        flat_names = [f.name for f in file.schema_arrow if not pa.types.is_nested(f.type)]
        # As dictionaries, texts are neither copied for each row nor hashed again.
        file = parquet.ParquetFile(
            source,
            metadata=metadata,
            read_dictionary=[name for name in flat_names if name not in delta_names],
            pre_buffer=False,
            buffer_size=2**20,
        )
        byte_count, row_offset = max(byte_count, 4 * cell_count), 0
        if piece_bytes and byte_count > piece_bytes and row_count > 0:
            pieces = _iter_batches(file, max(1, row_count * piece_bytes // byte_count))
        elif not piece_bytes and len(flat_names) == len(file.schema_arrow):
            pieces = _iter_batches(file, PIECE_ROW_COUNT)
        else:
            pieces = iter([concatenate_cells(list(_iter_batches(file, PIECE_ROW_COUNT)))])
        for cells in pieces:
            tables = _build_tables(cells, max_bytes, first_number, row_offset, interval_names)
            row_offset += len(cells)
            yield Piece(tables[path], row_offset / max(1, row_count))


def _iter_batches(file: parquet.ParquetFile, row_count: int) -> Iterator[pa.Table]:
    """Yield the validated rows of `file`, at most `row_count` at a time, with narrow codes.

    A file without rows gives one empty table.
    """
    batch = None
    for batch in file.iter_batches(row_count):
        batch.validate()
        for column in batch.columns:
            _validate_column(column)
        yield narrow_codes(pa.Table.from_batches([batch]))
    if batch is None:
        yield file.read()


def _validate_column(column: pa.Array) -> None:
    """As `column.validate(full=True)`, whose check of dictionary indices is not vectorized."""
    if pa.types.is_dictionary(column.type) and len(column) and not column.null_count:
        codes = get_codes(column)
        if codes.min() >= 0 and codes.max() < len(column.dictionary):
            column = column.dictionary
    column.validate(full=True)


@contextmanager
def _translate_parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InvalidData(f"The Parquet file is damaged or cut short: {str(error)[:200]}") from None


def read_frame(frame: Any) -> dict[str, Table]:
    """Return the root and child tables of `frame`, any object with an Arrow stream, by path."""
    try:
        return _build_tables(pa.table(frame), limits.MAX_IN_MEMORY_BYTES, 1, 0, set())
    except OverflowError:
        raise InvalidData(
            "The table has an integer of more than 64 bits. Convert its column to text."
        ) from None
    except (pa.ArrowException, ValueError, TypeError) as error:
        reasons = "; ".join(map(str, error.args))[:300]
        raise InvalidData(
            f"The table cannot be read: {reasons}. Give each column one type and its own name."
        ) from None


def _build_tables(
    cells: pa.Table, max_bytes: int, first_number: int, row_offset: int, interval_names: set[str]
) -> dict[str, Table]:
    """Flatten `cells`, the rows of a file from `row_offset`, without pandas' unnamed index."""
    names, max_bytes = cells.column_names, limits.clamp_to_memory_limit(max_bytes)
    cells = cells.select([i for i, n in enumerate(names) if not n.startswith("__index_level_")])
    flattened, tables = flatten_table(cells, max_bytes), {}
    for path, flat in flattened.items():
        locate_row = partial(_locate_row, row_offset, None if path == ROOT_PATH else flat.column(0))
        if len(flattened) > 1:
            flat = assign_row_numbers(flat, path, first_number + row_offset, len(cells))
        tables[path] = Table(
            _convert_columns(flat, interval_names), max_bytes, "Columns", locate_row
        )
    return tables


def _locate_row(row_offset: int, root_indices: pa.ChunkedArray | None, row_index: int) -> str:
    """Return a row's location. That of a child table's row is its root's, by `root_indices`."""
    root_index = row_index if root_indices is None else root_indices[row_index].as_py()
    return f"Row {row_offset + root_index + 1}"


def _convert_columns(cells: pa.Table, interval_names: set[str]) -> pa.Table:
    """Convert to text the columns that Arrow cannot cast to it."""
    columns = []
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        data_type = column.type
        if isinstance(data_type, pa.BaseExtensionType):
            column = pa.chunked_array([c.storage for c in column.chunks], data_type.storage_type)
        value_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if isinstance(data_type, pa.UuidType):
            column = _format_values(column, lambda value: str(UUID(bytes=value)))
        elif name in interval_names:
            column = _format_values(column, _format_parquet_interval)
        elif pa.types.is_interval(value_type):
            column = _format_values(column, lambda value: _format_interval(*value))
        elif "binary" in str(value_type) and not pa.types.is_list(value_type):
            column = _format_values(column, _format_binary)
        elif pa.types.is_string_view(column.type):  # Arrow cannot select rows of this type.
            column = column.cast(pa.large_string())
        columns.append(column)
    return pa.table(columns, cells.column_names)


def _format_values(column: pa.ChunkedArray, format_value: Callable[[Any], str]) -> pa.ChunkedArray:
    chunks = []
    for chunk in column.chunks:
        encoded = chunk.dictionary_encode()
        values = encoded.dictionary.to_pylist()
        texts = pa.array(["" if v is None else format_value(v) for v in values], pa.string())
        chunks.append(pa.DictionaryArray.from_arrays(encoded.indices.cast(pa.int32()), texts))
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), pa.string()))


def _format_binary(value: bytes) -> str:
    """Some writers store text without its annotation. Any other value becomes hexadecimal."""
    text = value.decode(errors="surrogateescape")
    return (
        text if text.isprintable() or " ".join(text.split()).isprintable() else f"0x{value.hex()}"
    )


def _format_parquet_interval(value: bytes) -> str:
    months, days, milliseconds = struct.unpack("<3I", value)
    return _format_interval(months, days, milliseconds * 10**6)


def _format_interval(months: int, days: int, nanoseconds: int) -> str:
    """A month has no fixed length, so an interval with months is not a valid time."""
    duration = format_duration(days * 86_400 + nanoseconds / 1e9)
    return f"{months} months {duration}" if months else duration
