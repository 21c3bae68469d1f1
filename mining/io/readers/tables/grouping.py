"""From a table's pieces, with rows in any order, to batches that hold all rows of their games."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mining.io.assemble import ROW_ATTRIBUTES
from mining.io.readers.tables.layout import Layout
from mining.io.readers.tables.spill import Spill
from mining.io.readers.tables.table import Piece, Table, widen_codes
from mining.model.games.column import DictionaryColumn
from mining.runtime import limits
from mining.runtime.array_types import FloatArray, Indices, IntArray, Offsets
from mining.runtime.arrays import is_sorted
from mining.runtime.errors import TooLarge
from mining.runtime.limits import Budget

# What an event takes beside its cells, on its way into a game.
EVENT_BYTES = 32
# A longer list of a column's values is not copied whole into each batch.
_MAX_SHARED_VALUE_COUNT = 1000
# A piece whose rows are in order, and in at most this many batches, is loaded by each of them.
_MAX_PIECE_LOAD_COUNT = 2

# Cells, and the index of each of their rows in the table.
type RowSlice = tuple[pa.Table, Indices | range]


@dataclass
class Batch:
    slices: list[Callable[[], RowSlice]] = field(default_factory=list)

    def load_cells(self) -> pa.Table:
        return pa.concat_tables([load()[0] for load in self.slices], promote_options="permissive")

    def find_table_row(self, row_index: int) -> int:
        """Return the index in the table of the batch's row `row_index`."""
        return int(np.concatenate([load()[1] for load in self.slices])[row_index])


def estimate_row_bytes(table: Table, layout: Layout) -> FloatArray:
    """By row, about the bytes that reading it takes."""
    parts = (layout.shared, *layout.sides.values())
    specs = [layout.columns[index].spec for part in parts for index in part.get("action", ())]
    # Most flags are 0, and a flag's own bytes are counted below.
    events = max(1, sum(not (spec and spec.is_flags) for spec in specs) + 2 * len(layout.sides))
    # Reading widens dictionary indices to four bytes.
    types = filter(pa.types.is_dictionary, table.cells.schema.types)
    added_bytes = sum(max(0, 4 - data_type.index_type.byte_width) for data_type in types)
    event_bytes = table.cells.nbytes / max(1, len(table)) + added_bytes + EVENT_BYTES
    if "moves" not in layout.shared:
        return np.broadcast_to(events * event_bytes, len(table))
    moves = table.read_text(layout.shared["moves"][0])
    counts = np.array([cell.count(" ") for cell in moves.values])[moves.codes]
    return np.asarray(events * event_bytes + counts * (4 * len(ROW_ATTRIBUTES) + EVENT_BYTES))


def group_batches(
    pieces: Iterable[Piece], layout: Layout, batch_bytes: int, spill: Spill, budget: Budget
) -> list[Batch]:
    """Games are in the order in which they first appear."""
    games, loaders, first_row = _GameNumbering(), [], 0
    for table, done in pieces:
        if len(table):
            offsets, numbers = games.number_runs(table, layout)
            load_cells = spill.store(table.cells, table.cells.nbytes)
            load_runs = spill.store((offsets, numbers), offsets.nbytes + numbers.nbytes)
            loaders.append((load_cells, load_runs))
        budget.report_progress(0.6 * done)
    before = np.cumsum(games.weights) - games.weights
    is_batch_start = np.diff(np.floor(before / batch_bytes), prepend=-1) > 0
    batch_of = np.cumsum(is_batch_start, dtype=np.int32) - 1
    batches = [Batch() for _ in range(np.count_nonzero(is_batch_start))]
    for index, (load_cells, load_runs) in enumerate(loaders, 1):
        offsets, numbers = load_runs()
        for batch, load in _split_piece(load_cells, first_row, offsets, batch_of[numbers], spill):
            batches[batch].slices.append(load)
        first_row += int(offsets[-1])
        budget.report_progress(0.6 + 0.4 * index / len(loaders))
    return batches


def _split_piece(
    load_cells: Callable[[], pa.Table],
    first_row: int,
    offsets: Offsets,
    run_batches: Indices,
    spill: Spill,
) -> Iterator[tuple[int, Callable[[], RowSlice]]]:
    """Yield each batch index in `run_batches`, with a loader of the rows of its runs."""

    def load_range(start: int, end: int) -> RowSlice:
        return load_cells()[start:end], range(first_row + start, first_row + end)

    if is_sorted(run_batches) and run_batches[-1] - run_batches[0] < _MAX_PIECE_LOAD_COUNT:
        for start, end in pairwise(_find_run_offsets(run_batches)):
            yield int(run_batches[start]), partial(load_range, offsets[start], offsets[end])
        return
    cells, row_batches = load_cells(), run_batches.repeat(np.diff(offsets))
    order = np.argsort(row_batches, kind="stable")
    cells = widen_codes(cells)
    if not is_sorted(run_batches):
        cells, row_batches = cells.take(order), row_batches[order]
    for start, end in pairwise(_find_run_offsets(row_batches).tolist()):
        row_slice, rows = _copy_table(cells[start:end]), order[start:end] + first_row
        yield int(row_batches[start]), spill.store((row_slice, rows), row_slice.nbytes)


def _find_run_offsets(values: IntArray) -> Offsets:
    """Return the start of each run of equal `values`, and then their length."""
    is_boundary = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_boundary[1:-1])
    return np.flatnonzero(is_boundary)


class _GameNumbering:
    """Numbers a table's games as they appear, and estimates their `weights` in bytes."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        # Each game's id, while all are integers in ascending order. They need no hash table.
        self._ascending_ids: IntArray | None = np.zeros(0, np.int64)
        self._row_counts, self.weights = np.zeros(0, np.int64), np.zeros(0)

    def number_runs(self, table: Table, layout: Layout) -> tuple[Offsets, Indices]:
        """Return the offsets of the runs of one game's rows in `table`, and each run's number."""
        if "game" in layout.shared:
            index = layout.shared["game"][0]
            runs = self._number_ascending_ids(table.cells.column(index))
            offsets, numbers = runs or self._number_text_ids(table.read_text(index))
        else:
            offsets = np.arange(len(table) + 1)
            numbers = offsets[:-1] + len(self.weights)
        padding = (0, max(0, int(numbers.max()) + 1 - len(self.weights)))
        self._row_counts, self.weights = (
            np.pad(self._row_counts, padding),
            np.pad(self.weights, padding),
        )
        np.add.at(self._row_counts, numbers, np.diff(offsets))
        run_weights = np.add.reduceat(estimate_row_bytes(table, layout), offsets[:-1])
        np.add.at(self.weights, numbers, run_weights)
        if self._row_counts.max() > limits.MAX_GAME_ROWS:
            largest = self._row_counts.argmax()
            id = next(id for id, number in self._build_numbers().items() if number == largest)
            raise TooLarge(
                f"The game {id[:60]!r} has more than {limits.MAX_GAME_ROWS:,} rows. "
                "Check that each game has its own id."
            )
        return offsets, numbers

    def _number_ascending_ids(self, column: pa.ChunkedArray) -> tuple[Offsets, Indices] | None:
        """As `number_runs`. Return None unless `column` continues `_ascending_ids`."""
        known = self._ascending_ids
        if known is None or not pa.types.is_signed_integer(column.type) or column.null_count:
            return None
        cells = np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])
        ids = cells[(offsets := _find_run_offsets(cells))[:-1]]
        if not is_sorted(ids) or (known[-1:] > ids[0]).any():
            return None
        first_number = len(known) - int((known[-1:] == ids[0]).any())
        self._ascending_ids = np.concatenate([known[:first_number], ids])
        return offsets, np.arange(first_number, first_number + len(ids))

    def _build_numbers(self) -> dict[str, int]:
        """Return the number of each id, after moving `_ascending_ids` into that dict."""
        if self._ascending_ids is not None:
            ids, self._ascending_ids = self._ascending_ids.tolist(), None
            self._numbers = {str(id): number for number, id in enumerate(ids)}
        return self._numbers

    def _number_text_ids(self, ids: DictionaryColumn) -> tuple[Offsets, Indices]:
        known, game_count = self._build_numbers(), len(self.weights)
        known.pop("", None)  # Empty rows need not stay together.
        runs = ids[(offsets := _find_run_offsets(ids.codes))[:-1]]
        numbers_by_code = np.zeros(len(ids.values), np.int32)
        for code in runs.list_used_codes():
            numbers_by_code[code] = number = known.setdefault(ids.values[code], game_count)
            game_count += number == game_count
        return offsets, numbers_by_code[runs.codes]


def _copy_table(cells: pa.Table) -> pa.Table:
    """A slice would take all the rows and values of its table to the disk."""

    def copy_chunk(chunk: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(chunk.type) and len(chunk.dictionary) > _MAX_SHARED_VALUE_COUNT:
            used = chunk.indices.dictionary_encode()
            indices = used.indices.cast(chunk.type.index_type)
            values = chunk.dictionary.take(used.dictionary)
            return pa.DictionaryArray.from_arrays(indices, values, ordered=chunk.type.ordered)
        return pa.concat_arrays([chunk])

    columns = [
        pa.chunked_array(map(copy_chunk, column.chunks), column.type) for column in cells.columns
    ]
    return pa.Table.from_arrays(columns, schema=cells.schema)
