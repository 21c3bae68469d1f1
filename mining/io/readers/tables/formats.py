"""The readers of the formats that hold tables."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from mining.io.readers import format_detection
from mining.io.readers.reader import Reader, Source
from mining.io.readers.tables import archive
from mining.io.readers.text import convert_to_utf8
from mining.model.games.table import Games
from mining.runtime import limits
from mining.runtime.limits import Budget
lazy from mining.io.readers.tables import pgn
lazy from mining.io.readers.tables.containers import TableSet
lazy from mining.io.readers.tables.upload import READING_SHARE, read_tables

# Arrow is slow to import, and encoded sequences do without it.

SUPPORTED_OPTIONS = ("dates", "columns", "tag", "time_unit", "dictionary")
_PIECES_PER_BATCH = 8


def read_files(sources: dict[str, Source], format: str | None = None) -> Games:
    """Read all games of one upload, whose files are `sources` by path. None detects `format`."""
    (games,) = _iter_batches(sources, format, None, Budget(seconds=math.inf))
    return games


def _iter_batches(
    sources: dict[str, Source], format: str | None, batch_bytes: int | None, budget: Budget
) -> Iterator[Games]:
    """Yield the games of `sources`, which share their options, in batches of `batch_bytes`."""
    first, reading_budget = next(iter(sources.values())), budget.slice_progress(0, READING_SHARE)
    dictionary = first.dictionary and convert_to_utf8(first.dictionary, first.options.charset)
    with TableSet(batch_bytes and batch_bytes // _PIECES_PER_BATCH, reading_budget) as table_set:
        budgets = reading_budget.split_progress(len(sources))
        for (name, source), file_budget in zip(sources.items(), budgets, strict=True):
            table_set.add_file(source, file_budget, name, format)
        tables = table_set.list_tables()
        yield from read_tables(
            tables, first.options, first.stored_decisions, batch_bytes, budget, dictionary
        )


def _stream_file(format: str | None, source: Source, budget: Budget) -> Iterator[Games]:
    return _iter_batches({"": source}, format, limits.BATCH_BYTES, budget)


def _create_reader(format: str | None, can_read: Callable[[Source], bool]) -> Reader:
    return Reader(
        can_read,
        lambda source: read_files({"": source}, format),
        SUPPORTED_OPTIONS,
        partial(_stream_file, format),
    )


PARQUET = _create_reader("parquet", format_detection.is_parquet)
# A workbook is a zip, and is recognized when that is opened.
XLSX = _create_reader("xlsx", lambda source: False)
ZIP = _create_reader(None, lambda source: source.magic.startswith(archive.MAGIC))
PGN = _create_reader("pgn", lambda source: b'"' in source.head and pgn.is_pgn(source.head))
JSON = _create_reader("json", format_detection.is_json)
CSV = _create_reader("csv", lambda source: True)
