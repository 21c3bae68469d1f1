"""Parsing of CSV rows, whose quoting is valid, into dictionary-encoded Arrow columns."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from mining import _engine
from mining.io.arrow_arrays import wrap_numbers
from mining.runtime.machine import count_available_cores

# Codes fit in int16. Unlike a power of two, this stride spreads the columns over the cache's sets.
_MAX_BATCH_ROWS = 32_032
# Chunk sizes decide where a file is cut into batches, so they must not depend on the core count.
_RANGE_BYTES = 2**21


class CellCountError(ValueError):
    """The row at `start:end` of the text has `cell_count` cells, unlike the header."""

    def __init__(self, start: int, end: int, cell_count: int) -> None:
        self.start, self.end, self.cell_count = start, end, cell_count


def parse_rows(
    text: bytes, offset: int, titles: list[str], delimiter: str, has_breaks: bool
) -> pa.Table:
    """Parse `text` from `offset`. `has_breaks`: a cell has a line break, so no thread can help."""
    length = len(text) - offset
    range_count = 1 if has_breaks else round(length / _RANGE_BYTES)
    parse_range = partial(_parse_range, text, titles, delimiter)
    if range_count <= 1:
        return pa.Table.from_batches(parse_range(offset, len(text)))
    targets = (offset + length * index // range_count for index in range(1, range_count))
    bounds = [text.find(b"\n", target) + 1 or len(text) for target in targets]
    with ThreadPoolExecutor(count_available_cores()) as pool:
        batches = pool.map(parse_range, [offset, *bounds], [*bounds, len(text)])
        return pa.Table.from_batches(chain.from_iterable(batches))


def _parse_range(
    text: bytes, titles: list[str], delimiter: str, start: int, end: int
) -> list[pa.RecordBatch]:
    """Return the rows of `text[start:end]` as one or more batches."""
    max_row_count = min(_MAX_BATCH_ROWS, (end - start) // len(titles) + 1)
    codes = np.empty((len(titles), max_row_count), np.int16)
    value_counts = np.empty(len(titles), np.int32)
    value_offsets = np.empty((len(titles), max_row_count + 1), np.int32)
    values = np.empty(end - start, np.uint8)
    outputs = codes, value_counts, value_offsets, values
    batches: list[pa.RecordBatch] = []
    while start < end or not batches:
        row_count, length, bad_cell_count, bad_row_offset = _engine.parse_csv(
            memoryview(text)[start:end], delimiter.encode(), secrets.randbits(64), *outputs
        )
        if bad_cell_count:
            raise CellCountError(start + bad_row_offset, start + length, bad_cell_count)
        columns, value_start = [], 0
        for index, value_count in enumerate(value_counts.tolist()):
            offsets = value_offsets[index, : value_count + 1]
            value_end = value_start + int(offsets[-1])
            buffers = (pa.py_buffer(a.copy()) for a in (offsets, values[value_start:value_end]))
            dictionary = pa.Array.from_buffers(pa.string(), value_count, [None, *buffers])
            indices = wrap_numbers(codes[index, :row_count].copy())
            columns.append(pa.DictionaryArray.from_arrays(indices, dictionary, safe=False))
            value_start = value_end
        batches.append(pa.RecordBatch.from_arrays(columns, titles))
        start += length
    return batches
