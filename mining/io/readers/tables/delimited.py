"""Reading CSV text as a table."""

import csv
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import pyarrow as pa

from mining.io.readers.reader import Source
from mining.io.readers.tables import quotes
from mining.io.readers.tables.csv_parser import CellCountError, parse_rows
from mining.io.readers.tables.header_detection import (
    DELIMITERS,
    LINE,
    SAMPLE_ROW_COUNT,
    UnmatchedCounter,
    check_column_count,
    detect_header,
    measure_regularity,
    split_sample_rows,
)
from mining.io.readers.tables.table import PIECE_ROW_COUNT, Piece, Table
from mining.io.readers.text import find_last_line_end
from mining.model.games.column_names import resolve_column_names
from mining.runtime import limits
from mining.runtime.errors import InvalidData

_SAMPLE_BYTES, _MAX_ROW_BYTES = 2**20, 2**24
# The text is parsed and discarded in blocks of this size.
_BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class _Dialect:
    """A file's `titles` and `delimiter`, and where the rows of a block of its text start."""

    titles: list[str]
    delimiter: str
    header_location: str
    # The byte offset of the first row in the block, and the file's line count before that row.
    body_offset: int
    preceding_line_count: int


class _BlockText(NamedTuple):
    """Complete rows whose quotes are valid. The file has `line_count` lines before `text`."""

    text: bytes
    dialect: _Dialect
    has_breaks: bool  # Whether a cell has a line break.
    line_count: int
    is_last: bool


class _Block(NamedTuple):
    """The rows of one block of text."""

    cells: pa.Table
    locate_row: Callable[[int], str]  # It references the text.
    is_last: bool


def read_csv(
    open_source: Callable[[], Source],
    count_unmatched: UnmatchedCounter,
    max_bytes: int,
    piece_bytes: int | None,
) -> Iterator[Piece]:
    """Yield a file's table, in pieces of about `piece_bytes` of text, or PIECE_ROW_COUNT rows.

    Each result of `open_source` must have its own file position.
    """
    source = open_source()
    dialect = _detect_dialect(source, count_unmatched, max_bytes)
    file_size, max_piece_bytes = max(1, source.size), limits.clamp_to_memory_limit(max_bytes)
    block_bytes = min(piece_bytes or _BLOCK_BYTES, _BLOCK_BYTES)
    iter_blocks = partial(_iter_blocks, dialect, max_bytes, block_bytes)

    def locate_row(first_block: _Block, row_offset: int, row_index: int) -> str:
        """Beyond the first block of a piece, the text has to be parsed again."""
        if row_index < len(first_block.cells):
            return first_block.locate_row(row_index)
        row_index += row_offset
        for block in iter_blocks(open_source()):
            if row_index < len(block.cells):
                break
            row_index -= len(block.cells)
        return block.locate_row(row_index)

    parts: list[pa.Table] = []
    row_offset = 0
    for block in iter_blocks(source):
        if not parts:
            locate_piece_row = partial(locate_row, block, row_offset)
        parts.append(block.cells)
        if piece_bytes:
            is_full = len(parts) * block_bytes >= piece_bytes
        else:
            is_full = sum(map(len, parts)) >= PIECE_ROW_COUNT
        if block.is_last or is_full:
            cells, parts = pa.concat_tables(parts), []
            table = Table(cells, max_piece_bytes, dialect.header_location, locate_piece_row)
            yield Piece(table, source.file.tell() / file_size)
            row_offset += len(cells)


def _iter_blocks(
    dialect: _Dialect, max_bytes: int, block_bytes: int, source: Source
) -> Iterator[_Block]:
    """Parse `source` in blocks of complete rows, of about `block_bytes`. There is at least one.

    A block is parsed while the calling thread reads and validates the next.
    """
    with ThreadPoolExecutor(1) as pool:
        texts = _iter_block_texts(dialect, max_bytes, block_bytes, source)
        yield from pool.map(_parse_block, texts, buffersize=1)


def _parse_block(block: _BlockText) -> _Block:
    text, dialect, has_breaks, line_count, is_last = block
    cells = _parse_rows(text, dialect, has_breaks)
    if has_breaks:
        _reject_swallowed_rows(cells, text, dialect, line_count)
    return _Block(cells, partial(_locate_row, text, dialect), is_last)


def _iter_block_texts(
    dialect: _Dialect, max_bytes: int, block_bytes: int, source: Source
) -> Iterator[_BlockText]:
    blocks = source.iter_text_blocks(max_bytes, block_bytes)
    pending, line_count = b"", 0
    for block, next_block in pairwise(chain([next(blocks, b"")], blocks, [None])):
        assert block is not None
        is_last = next_block is None
        length = len(block) if is_last else find_last_line_end(block)
        lines = b"".join([pending, memoryview(block)[:length]]) if length or is_last else b""
        text, has_breaks, end = quotes.normalize_quotes(
            lines, dialect.body_offset, dialect.delimiter, line_count, is_last
        )
        if end > dialect.body_offset or is_last:
            yield _BlockText(text, dialect, has_breaks, line_count, is_last)
            line_count += 0 if is_last else quotes.count_lines(lines, end)
            dialect = replace(dialect, body_offset=0, preceding_line_count=line_count)
            pending = lines[end:] + block[length:]
        elif len(pending := pending + block) > _MAX_ROW_BYTES:
            raise InvalidData.from_line(
                dialect.preceding_line_count + 1,
                f"the row is longer than {_MAX_ROW_BYTES >> 20} MB",
            )


def _detect_dialect(source: Source, count_unmatched: UnmatchedCounter, max_bytes: int) -> _Dialect:
    """Choose the delimiter that gives the needed columns, or else the most regular rows."""
    blocks = source.iter_text_blocks(max_bytes, _SAMPLE_BYTES)
    sample = next(blocks, b"")
    if next(blocks, None) is not None:
        sample = sample[: find_last_line_end(sample)] or sample
    if not sample or sample.isspace():
        raise InvalidData("The file is empty.")
    delimiters = [d for d in DELIMITERS if d.encode() in sample] or [DELIMITERS[0]]
    splits = {delimiter: split_sample_rows(sample, delimiter) for delimiter in delimiters}
    delimiters.sort(key=lambda delimiter: measure_regularity(splits[delimiter][0]), reverse=True)
    headers = ((d, detect_header(splits[d][0], count_unmatched)) for d in delimiters)
    first = next(headers)
    complete = (pair for pair in chain([first], headers) if not count_unmatched(pair[1].titles))
    delimiter, header = next(complete, first)
    if not header.titles:
        raise InvalidData(f"The file is empty in its first {SAMPLE_ROW_COUNT} rows.")
    offsets = splits[delimiter][1]
    body_offset = offsets[header.body_index]
    header_offset = offsets[header.header_index]
    location = f"Line {quotes.count_lines(sample, header_offset) + 1}"
    check_column_count(len(header.titles), location)
    quotes.normalize_quotes(sample[:body_offset], header_offset, delimiter, 0, is_last=True)
    line_count = quotes.count_lines(sample, body_offset)
    return _Dialect(header.titles, delimiter, location, body_offset, line_count)


def _parse_rows(text: bytes, dialect: _Dialect, has_breaks: bool) -> pa.Table:
    """Parse the rows of `text` as dictionary columns. `has_breaks`: a cell has a line break."""
    offset = min(dialect.body_offset, len(text))
    try:
        return parse_rows(text, offset, dialect.titles, dialect.delimiter, has_breaks)
    except CellCountError as error:
        line_count = quotes.count_lines(text[offset:], error.start - offset)
        is_multiline = re.search(rb"[\r\n]", text[error.start : error.end])
        raise InvalidData.from_line(
            dialect.preceding_line_count + line_count + 1,
            f"expected {len(dialect.titles)} cells, as in the header, but found {error.cell_count}"
            + (". A quote carries this row over several lines" if is_multiline else ""),
        ) from None


def _reject_swallowed_rows(
    cells: pa.Table, text: bytes, dialect: _Dialect, line_count: int
) -> None:
    """Raise InvalidData if two stray quotes made one valid cell of the rows between them."""
    names = resolve_column_names(dialect.titles)
    for chunk in chain.from_iterable(column.chunks for column in cells.columns):
        for cell in chunk.dictionary.to_pylist():
            if _contains_rows(cell, names, dialect.delimiter):
                offset = text.find(b'"%b"' % cell.replace('"', '""').encode())
                raise quotes.create_quote_error(
                    text, offset, line_count, "opens a cell that swallows the rows after it"
                )


def _contains_rows(cell: str, names: list[str], delimiter: str) -> bool:
    """Return whether a line of `cell` could be a row of a table whose columns are `names`."""
    if cell.count(delimiter) < len(names) - 1:
        return False
    first, *rows = (line.split(delimiter) for line in re.split(r"\r\n|\r|\n", cell))
    # With both quotes in one column, the last row's start and the first row's end make a row.
    return bool(rows) and any(
        len(row) == len(names)
        and ("game" not in names or row[names.index("game")].strip())
        and not ("time" in names and re.search(r"[^\W\dTZ]", row[names.index("time")]))
        for row in (*rows, rows[-1] + first[1:])
    )


def _locate_row(text: bytes, dialect: _Dialect, row_index: int) -> str:
    return f"Line {_find_line_number(text, dialect, row_index)}"


def _find_line_number(text: bytes, dialect: _Dialect, row_index: int) -> int:
    """Return the line on which a row starts, allowing for empty lines and breaks in cells."""
    lines = (line[0].decode() for line in LINE.finditer(text, dialect.body_offset))
    reader = csv.reader(lines, delimiter=dialect.delimiter)
    line_count = 0
    with suppress(csv.Error):
        for cells in reader:
            row_index -= len(cells) == len(dialect.titles)
            if row_index < 0:
                break
            line_count = reader.line_num
    return dialect.preceding_line_count + line_count + 1
