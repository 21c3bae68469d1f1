"""Reading a dataset from a file's bytes: format selection and dispatch."""

import io
import math
from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import IO, Annotated, Any

from marshmallow.validate import OneOf

from mining.io.readers import nested
from mining.io.readers.reader import Reader, ReaderOptions, Source
from mining.io.readers.text import convert_to_utf8
from mining.io.readers.unsupported import reject_unsupported_format
from mining.model.games.table import Dataset, Games
from mining.runtime.errors import InvalidData, InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, declare_field, record
from mining.starcraft.replay_format import REPLAY_MAGIC
lazy from mining.io.readers.exported import find_sequence_reader
lazy from mining.io.readers.tables.formats import read_files
lazy from mining.io.readers.tables.table import wrap_table
lazy from mining.io.readers.tables.typed import read_frame
lazy from mining.io.readers.tables.upload import read_tables

# The import path of each format's reader. The first that recognizes a file reads it.
READERS = {
    "parquet": "tables.formats:PARQUET",
    "xlsx": "tables.formats:XLSX",
    "zip": "tables.formats:ZIP",
    "pgn": "tables.formats:PGN",
    "json": "tables.formats:JSON",
    "spmf": "integers:SPMF",
    "cspade": "integers:CSPADE",
    "lines": "integers:LINES",
    "csv": "tables.formats:CSV",
}
TABLE_FORMATS = [name for name, path in READERS.items() if path.startswith("tables.")]


def _load_reader(format: str) -> Reader:
    """Import the reader of `format` on demand, since some need large libraries."""
    return resolve_name(f"{__name__}.{READERS[format]}")


@record
class ReadOptions(ReaderOptions):
    format: Annotated[str, OneOf(list(READERS))] = declare_field(
        "Without it the content decides.", default=UNSET
    )


@record
class ReadOptionsWithoutEvents(ReadOptions):
    needs_events = False


def parse_dataset(
    data: bytes | IO[bytes],
    dictionary: bytes | None = None,
    options: ReadOptions | None = None,
    stored_decisions: Mapping[str, Any] | None = None,
) -> Dataset:
    """Parse `data`, a seekable file or its content, as games or encoded sequences.

    `dictionary` is a file that names item ids. `stored_decisions` are the `reading_decisions` of
    the dataset to which the file will be appended.
    """
    options = options or ReadOptions()
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    source = Source(file, dictionary, options, stored_decisions or {})
    return _read_dataset(_select_reader(source, options), source)


def read_batches(
    file: IO[bytes],
    dictionary: bytes | None,
    options: ReadOptions,
    stored_decisions: Mapping[str, Any] | None,
    budget: Budget,
) -> Iterator[Dataset]:
    """As `parse_dataset`, but stream a `file` of any size as batches of whole games.

    Encoded sequences are one batch.
    """
    source = Source(file, dictionary, options, stored_decisions or {})
    reader = _select_reader(source, options)
    if reader.read_batches:
        yield from reader.read_batches(source, budget)
    else:
        yield _read_dataset(reader, source)


def _select_reader(source: Source, options: ReadOptions) -> Reader:
    """Return the reader for the format of `source`, and check that it supports the `options`."""
    if source.magic.startswith(REPLAY_MAGIC):
        raise InvalidData("This is a replay. Send it to /v1/datasets/{name}/replays.")
    reject_unsupported_format(source.magic)
    # `columns` implies a table, whatever the first line looks like.
    formats = TABLE_FORMATS if options.columns else READERS
    format = options.format or next(name for name in formats if _load_reader(name).can_read(source))
    reader = _load_reader(format)
    if format in ("csv", "parquet"):
        reader = find_sequence_reader(format, source) or reader
    elif format == "json" and not options.columns and nested.JSON.can_read(source):
        reader = nested.JSON
    used_options = {
        "dictionary": source.dictionary is not None,
        **{name: getattr(options, name) for name in ("dates", "columns", "time_unit", "tag")},
        "sides": options.sides == "parity",
    }
    for option, is_used in used_options.items():
        if is_used and option not in reader.supported_options:
            raise InvalidSpec.from_field(
                option, f"It does not apply to this file, which is {format}."
            )
    return reader


def _read_dataset(reader: Reader, source: Source) -> Dataset:
    """Read all of `source`. For encoded sequences, also apply the `sides` option."""
    dataset = reader.read(source)
    if isinstance(dataset, Games):
        return dataset
    if not len(dataset):
        raise InvalidData("The file holds no sequences.")
    return dataset.apply_sides_option(source.options.sides)


def parse_files(
    files: Mapping[str, bytes], dictionary: bytes | None, options: ReadOptions
) -> Games:
    """Read the games of several tables, as of a zip. `files` has each one's content by its path."""
    if options.format and options.format not in TABLE_FORMATS:
        raise InvalidSpec.from_field("format", "Several files must be tables.")
    if options.sides == "parity":
        raise InvalidSpec.from_field("sides", "It does not apply to tables.")
    sources = {path: Source(io.BytesIO(data), dictionary, options) for path, data in files.items()}
    return read_files(sources, options.format or None)


def parse_frame(frame: object, options: ReadOptions, dictionary: bytes | None = None) -> Games:
    """Read games from `frame`, a pandas, Polars or Arrow table."""
    file_options = {
        "format": options.format,
        "charset": options.charset,
        "sides": options.sides == "parity",
    }
    for option in filter(file_options.get, file_options):
        raise InvalidSpec.from_field(option, "It does not apply to a table in memory.")
    budget = Budget(seconds=math.inf)
    tables = [(path, wrap_table(table), budget) for path, table in read_frame(frame).items()]
    dictionary = dictionary and convert_to_utf8(dictionary)
    (games,) = read_tables(tables, options, {}, None, budget, dictionary)
    return games
