"""Reading the sheets of an xlsx workbook as tables."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import chain, islice, zip_longest
from typing import IO, Any, NamedTuple

import pyarrow as pa
lazy import openpyxl

from mining.io.readers.tables import archive
from mining.io.readers.tables.header_detection import (
    SAMPLE_ROW_COUNT,
    DetectedHeader,
    UnmatchedCounter,
    check_column_count,
    detect_header,
)
from mining.io.readers.tables.table import Table, check_cell_count, format_duration, format_number
from mining.runtime.errors import InvalidData, StratmineError

# Excel's own limit. The gap before a row is filled in, whatever number the row claims.
_MAX_ROWS = 2**20
_BATCH_ROWS = 2**12

_Rows = Iterator[tuple[Any, ...]]


class _Sheet(NamedTuple):
    name: str
    header: DetectedHeader
    body: _Rows


def read_workbook(
    file: IO[bytes], count_unmatched: UnmatchedCounter, has_joins: bool, max_bytes: int
) -> dict[str, Table]:
    """Return the tables of the visible sheets, by name.

    If some sheets have all the needed columns, the others are omitted, unless `has_joins`.
    """
    archive.open_zip(file, max_bytes)
    try:
        # It warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = [_open_sheet(sheet, count_unmatched) for sheet in visible]
            sheets = [sheet for sheet in sheets if sheet.header.titles]
            complete = [sheet for sheet in sheets if not count_unmatched(sheet.header.titles)]
            # A sheet with one column holds notes.
            tabular = [sheet for sheet in sheets if sum(map(bool, sheet.header.titles)) > 1]
            return _read_sheets((not has_joins and complete) or tabular or sheets, max_bytes)
    except StratmineError, MemoryError:
        raise
    except Exception as error:  # openpyxl raises whatever a damaged file leads it to.
        raise InvalidData(f"The workbook is damaged or cut short: {str(error)[:200]}") from None


def _open_sheet(sheet: Any, count_unmatched: UnmatchedCounter) -> _Sheet:
    """Detect the header of the openpyxl `sheet`, and leave its other rows unread."""
    sheet.reset_dimensions()  # Some programs state a wrong size.
    rows = sheet.iter_rows(values_only=True)
    first_rows = list(islice(rows, SAMPLE_ROW_COUNT))
    sample = list(map(_format_row, first_rows))
    width = max(map(len, sample), default=0)
    header = detect_header([row + [""] * (width - len(row)) for row in sample], count_unmatched)
    while header.titles and not header.titles[-1]:
        header.titles.pop()
    body = chain(first_rows[header.body_index :], islice(rows, _MAX_ROWS))
    return _Sheet(sheet.title, header, body)


def _read_sheets(sheets: list[_Sheet], max_bytes: int) -> dict[str, Table]:
    if not sheets:
        raise InvalidData("The workbook has no visible sheet with cells.")
    tables, remaining_bytes = {}, max_bytes
    for name, header, body in sheets:
        location = f"Row {header.header_index + 1}"
        check_column_count(len(header.titles), location)
        cells = _read_cells(body, header.titles, remaining_bytes)
        remaining_bytes -= 4 * cells.num_rows * cells.num_columns
        locate_row = partial(_locate_row, header.body_index)
        tables[name] = Table(cells, max_bytes, location, locate_row, has_formatted_floats=True)
    return tables


def _locate_row(body_index: int, row_index: int) -> str:
    return f"Row {body_index + row_index + 1}"


def _read_cells(rows: _Rows, titles: list[str], max_bytes: int) -> pa.Table:
    """Convert the cells of `rows` that are under `titles` to dictionary columns of text."""
    schema = pa.schema([(title, pa.dictionary(pa.int32(), pa.string())) for title in titles])
    batches, cell_count, trimmed_rows = [], 0, (row[: len(titles)] for row in rows)
    while batch := list(islice(trimmed_rows, _BATCH_ROWS)):
        cell_count += len(batch) * len(titles)
        check_cell_count(cell_count, max_bytes)
        cells = [list(map(_format_cell, column[1:])) for column in zip_longest(titles, *batch)]
        batches.append(pa.record_batch(cells, schema=schema))
    return pa.Table.from_batches(batches, schema)


def _format_row(row: tuple[Any, ...]) -> list[str]:
    """Return the cells of `row` as stripped text, without the empty ones at its end."""
    cells = [_format_cell(cell).strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _format_cell(cell: Any) -> str:
    if isinstance(cell, float):
        return format_number(cell)
    if isinstance(cell, timedelta):
        return format_duration(cell.total_seconds())
    return "" if cell is None else str(cell)
