"""From the files of an upload, in any format that holds tables, to its named tables."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa

from mining.io.readers import format_detection, text
from mining.io.readers.reader import Source
from mining.io.readers.tables import archive, delimited, pgn, typed, workbook
from mining.io.readers.tables.collector import TableCollector
from mining.io.readers.tables.flatten import ROOT_PATH
from mining.io.readers.tables.header_detection import make_titles_unique
from mining.io.readers.tables.json_tables import JsonReader
from mining.io.readers.tables.mapping import count_unmatched_columns
from mining.io.readers.tables.spill import Spill
from mining.io.readers.tables.table import Piece, Pieces, wrap_table
from mining.io.readers.unsupported import reject_unsupported_format
from mining.runtime import limits
from mining.runtime.errors import InvalidData, add_filename_to_errors
from mining.runtime.limits import Budget

# A table's name, its reader, and its share of the progress.
NamedTable = tuple[str, Pieces, Budget]
_SPOOLED_BYTES = 2**26


class TableSet(ExitStack):
    """The tables of one upload. Each can be read any number of times until the context exits.

    `piece_bytes` is the size of a piece of a table. None is for tables that are read into memory.
    """

    def __init__(self, piece_bytes: int | None, budget: Budget) -> None:
        super().__init__()
        self._piece_bytes, self._budget = piece_bytes, budget
        self._tables: list[NamedTable] = []
        # One file for all unpacked members, since a zip may have thousands.
        self._unpacked = self.enter_context(SpooledTemporaryFile(_SPOOLED_BYTES))  # noqa: SIM115
        spill = self.enter_context(Spill(2 * piece_bytes if piece_bytes else 2**62))
        self._json = JsonReader(spill, piece_bytes)
        self._pgn = TableCollector(spill, limits.MAX_IN_MEMORY_BYTES)
        # `@row` is unique in the upload.
        self._next_row_number = 1

    def add_file(
        self, source: Source, budget: Budget, name: str = "", format: str | None = None
    ) -> None:
        """Add the tables of `source`, the file at the path `name`. A None `format` is detected."""
        max_bytes = source.max_unpacked_bytes
        if not self._piece_bytes:
            max_bytes = limits.clamp_to_memory_limit(max_bytes)
        with add_filename_to_errors(name):
            is_zip = source.magic.startswith(archive.MAGIC)
            format = format or _detect_format(source)
            # These formats are read from their end.
            if (is_zip or format in ("parquet", "xlsx")) and text.is_gzip(source.file):
                blocks = text.iter_decompressed_blocks(source.file, max_bytes)
                source = self._unpack(source, blocks, max_bytes)
            if is_zip and not archive.is_workbook(source.file):
                self._add_zip(source, max_bytes, budget)
            else:
                format = "xlsx" if format == "zip" else format
                self._add_tables(source, format, name, max_bytes, budget)

    def list_tables(self) -> list[NamedTable]:
        """Return the tables of all files. A root table precedes its children."""
        tables = list(self._tables)
        for group in self._json.groups:
            group.flush()
        collectors = [(group.collector, "*.json") for group in self._json.groups]
        for collector, pattern in [*collectors, (self._pgn, "*.pgn")]:
            by_path = collector.list_tables(self._next_row_number, self._piece_bytes)
            self._next_row_number += collector.row_count
            root_name = collector.filenames[0] if len(collector.filenames) == 1 else pattern
            names = [name for name, _, _ in tables] + [path or root_name for path in by_path]
            for name, pieces in zip(
                make_titles_unique(names)[len(tables) :], by_path.values(), strict=True
            ):
                # The first table has all of the progress, unless other files have taken it.
                tables.append((name, pieces, self._budget.slice_progress(bool(tables), 1)))
        if not tables:
            raise InvalidData("The file has no games: its JSON has no object with fields.")
        return tables

    def _add_zip(self, source: Source, max_bytes: int, budget: Budget) -> None:
        if source.is_archive_member:
            raise InvalidData("A zip inside a zip is not read. Put all tables in one zip.")
        start = 0.0
        for path, blocks, share in archive.iter_members(source.file, max_bytes):
            member_budget, start = budget.slice_progress(start, start + share), start + share
            member = self._unpack(source, blocks, int(max_bytes * share))
            self.add_file(replace(member, is_archive_member=True), member_budget, path)

    def _unpack(self, source: Source, blocks: Iterable[bytes], max_bytes: int) -> Source:
        """Return `source` with the content `blocks`, which may unpack further to `max_bytes`."""
        start = end = self._unpacked.seek(0, 2)
        for block in blocks:
            self._unpacked.seek(end)  # `blocks` may read from the same file.
            end += self._unpacked.write(block)
            self._budget.report_progress(0)
        file = cast(IO[bytes], archive.FileSlice(self._unpacked, start, end - start))
        return replace(source, file=file, archive_max_bytes=max_bytes)

    def _add_tables(
        self, source: Source, format: str, name: str, max_bytes: int, budget: Budget
    ) -> None:
        """Add the tables of `source`, which is not a zip of files."""
        constants = archive.parse_partition_values(name)
        columns = source.options.columns or source.stored_decisions.get("columns")
        count_unmatched = partial(count_unmatched_columns, columns=columns)
        tables: dict[str, Pieces] = {}
        if format == "json":
            self._json.add_file(name, source, max_bytes, constants, self._budget)
        elif format == "pgn":
            cells = _append_constants(pgn.read_pgn(source.text), constants)
            self._pgn.start_file(name)
            self._pgn.add_batch({ROOT_PATH: cells}, len(cells))
            self._budget.report_progress(0)
        elif format == "parquet":
            by_path, row_count = typed.list_parquet_tables(
                lambda: _reopen(source).file, max_bytes, self._piece_bytes, self._next_row_number
            )
            self._next_row_number += row_count
            tables = {path or name: pieces for path, pieces in by_path.items()}
        elif format == "xlsx":
            max_bytes = limits.clamp_to_memory_limit(max_bytes)
            has_joins = bool(columns and (columns.get("join") or columns.get("table")))
            sheets = workbook.read_workbook(source.file, count_unmatched, has_joins, max_bytes)
            for sheet, table in sheets.items():
                tables[f"{name} {sheet}".strip() if len(sheets) > 1 else name] = wrap_table(table)
        else:
            tables[name] = lambda: delimited.read_csv(
                partial(_reopen, source), count_unmatched, max_bytes, self._piece_bytes
            )
        budgets = budget.split_progress(len(tables))
        for (table_name, pieces), table_budget in zip(tables.items(), budgets, strict=True):
            if constants:
                pieces = partial(_iter_partition_pieces, pieces, constants)
            self._tables.append((table_name, pieces, table_budget))


def _detect_format(source: Source) -> str:
    """Return the format of `source`, which is known to hold tables. A workbook is "zip"."""
    if source.magic.startswith(archive.MAGIC):
        return "zip"
    if format_detection.is_parquet(source):
        return "parquet"
    reject_unsupported_format(source.magic)
    if pgn.is_pgn(source.head):
        return "pgn"
    return "json" if format_detection.is_json(source) else "csv"


def _reopen(source: Source) -> Source:
    """Return `source` with its own file position, so that several readers can alternate."""
    return replace(source, file=cast(IO[bytes], archive.FileSlice(source.file, 0, source.size)))


def _iter_partition_pieces(pieces: Pieces, constants: dict[str, str]) -> Iterator[Piece]:
    for table, progress in pieces():
        yield Piece(replace(table, cells=_append_constants(table.cells, constants)), progress)


def _append_constants(cells: pa.Table, constants: dict[str, Any]) -> pa.Table:
    """Append a column for each of `constants`, unless `cells` has one of that name."""
    for name, value in constants.items():
        if name not in cells.column_names:
            codes = np.zeros(len(cells), np.int32)
            cells = cells.append_column(name, pa.DictionaryArray.from_arrays(codes, [value]))
    return cells
