"""Export of encoded sequences as a table, and the reader of such a table.

A row is an item at a time. A row without an item is an empty sequence, and one without a sequence
is a name that only a dictionary gave. The last column's name distinguishes it from an unsided log.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from mining.io.export.arrow import build_dictionary_array
from mining.io.export.spreadsheets import unescape_formula
from mining.io.export.tables import BLOCK_ROWS
from mining.io.readers.reader import Reader, Source
from mining.io.readers.tables.table import concatenate_cells
from mining.io.readers.tables.typed import read_parquet
from mining.model.games.column_names import EXPORT_MARKER, SEQUENCE_MARKERS
from mining.model.items import has_side_suffix
from mining.model.sequences import Sequences
from mining.runtime import limits
from mining.runtime.array_types import Codes, IntArray
from mining.runtime.arrays import compute_offsets, compute_row_ids, factorize, iter_batches
from mining.runtime.errors import InvalidData
from mining.runtime.native import UNBOUNDED

_COLUMN_TYPES = {
    "sequence": pa.int64(),
    "time": pa.int64(),
    "item": pa.dictionary(pa.int32(), pa.string()),
}
_HEADER = re.compile(rf"[^\r\n]*,\"?'{EXPORT_MARKER} (sided )?sequences\"?[\r\n]".encode())
_NO_SEQUENCE, _NO_ITEM = 0, -1


def export_sequences(outline: Sequences, runs: Iterable[list[IntArray]]) -> Iterator[pa.Table]:
    """Yield tables with one row for each item and time. `outline` gives the item names.

    Each block of `runs` is four arrays: the sequence number (ascending, from 1), the item code,
    and the first and last time of a run.
    """
    is_item_used, is_nonempty = np.zeros(len(outline.names), bool), np.zeros(len(outline), bool)
    for sequence, item, first, last in runs:
        is_item_used[item] = is_nonempty[sequence - 1] = True
        lengths = last - first + 1
        for block in iter_batches(lengths, BLOCK_ROWS):
            offsets = compute_offsets(lengths[block])
            row_runs = compute_row_ids(offsets)
            time = first[block][row_runs] + np.arange(len(row_runs)) - offsets[row_runs]
            order = np.lexsort((time, sequence[block][row_runs]))
            row_runs = row_runs[order]
            yield _build_table(
                outline, sequence[block][row_runs], time[order], item[block][row_runs]
            )
    empty, unused = np.flatnonzero(~is_nonempty), np.flatnonzero(~is_item_used)
    yield _build_table(outline, empty + 1, np.zeros_like(empty), np.full(len(empty), _NO_ITEM))
    yield _build_table(outline, np.full(len(unused), _NO_SEQUENCE), np.zeros_like(unused), unused)


def _build_table(outline: Sequences, sequence: IntArray, time: IntArray, item: Codes) -> pa.Table:
    """Return exported rows. _NO_SEQUENCE and _NO_ITEM become null, as does their `time`."""
    numbers, codes = factorize(item + 1)
    names = [outline.names[number - 1] if number else "" for number in numbers.tolist()]
    lacks_sequence, lacks_item = sequence == _NO_SEQUENCE, item == _NO_ITEM
    columns = {
        "sequence": pa.array(sequence, pa.int64(), mask=lacks_sequence),
        "time": pa.array(time, pa.int64(), mask=lacks_item | lacks_sequence),
        "item": build_dictionary_array(names, np.where(lacks_item, -1, codes)),
        SEQUENCE_MARKERS[outline.sided]: pa.nulls(len(item), pa.int8()),
    }
    return pa.table(columns)


def find_sequence_reader(format: str, source: Source) -> Reader | None:
    """Return a reader if the table `source` holds exported sequences, or None for any other."""
    if format == "csv" and (header := _HEADER.match(source.head)):
        return Reader(bool, partial(_read_sequences, _read_csv_table, bool(header[1])))
    if (
        format == "parquet"
        and (name := _read_last_column_name(source)) in SEQUENCE_MARKERS.values()
    ):
        is_sided = name == SEQUENCE_MARKERS[True]
        return Reader(bool, partial(_read_sequences, _read_parquet_table, is_sided))
    return None


def _read_last_column_name(source: Source) -> str | None:
    """Return the last name in a Parquet file's schema, or None if the schema is unreadable."""
    # The table reader reports such an error.
    with suppress(pa.ArrowException, OSError, ValueError, IndexError):
        return str(parquet.read_schema(source.file).names[-1])
    return None


def _read_csv_table(source: Source) -> pa.Table:
    """Read the columns `sequence`, `time` and `item` from CSV."""
    options = csv.ConvertOptions(
        column_types=_COLUMN_TYPES, include_columns=list(_COLUMN_TYPES), null_values=[""]
    )
    return csv.read_csv(pa.BufferReader(source.text), convert_options=options)


def _read_parquet_table(source: Source) -> pa.Table:
    """Read the columns `sequence`, `time` and `item` from Parquet."""
    max_bytes = limits.clamp_to_memory_limit(source.max_unpacked_bytes)
    pieces = read_parquet(source.file, max_bytes, None)
    cells = concatenate_cells([piece.table.cells for piece in pieces])
    return cells.select(list(_COLUMN_TYPES)).cast(pa.schema(_COLUMN_TYPES))


def _read_sequences(
    read_table: Callable[[Source], pa.Table], sided: bool, source: Source
) -> Sequences:
    """Read exported sequences with `read_table`, reporting Arrow's errors as InvalidData."""
    try:
        return _build_sequences(read_table(source), sided, is_escaped=read_table is _read_csv_table)
    except (pa.ArrowException, KeyError) as error:
        raise InvalidData(f"The exported sequences are damaged: {str(error)[:200]}") from None


def _build_sequences(table: pa.Table, sided: bool, is_escaped: bool) -> Sequences:
    """Validate and convert an exported `table`. If `is_escaped`, names have formula escapes."""
    items = table["item"].unify_dictionaries().combine_chunks()
    texts = items.dictionary.to_pylist()
    if is_escaped:
        texts = list(map(unescape_formula, texts))
    is_name = np.array([*map(bool, texts), False])  # The last entry is for null, as code -1.
    names, codes = list(filter(None, texts)), items.indices.fill_null(-1).to_numpy()
    has_sequence = table["sequence"].is_valid().to_numpy()
    is_event = has_sequence & is_name[codes]
    numbers, sequence = factorize(table["sequence"].drop_null().to_numpy())
    time = table["time"].fill_null(UNBOUNDED).to_numpy()[is_event]
    if ((time <= -UNBOUNDED) | (time >= UNBOUNDED)).any():
        raise InvalidData("Each item of a sequence needs a time, a whole number below 2^61.")
    if sided and not all(map(has_side_suffix, names)):
        raise InvalidData("The header says that these are sided, so each item must end in + or -.")
    item = (np.cumsum(is_name) - 1)[codes[is_event]]
    return Sequences.from_events(
        len(numbers), names, sequence[is_event[has_sequence]], item, time, sided=sided
    )
