"""From the pieces of a table that is read into memory to its games.

Each piece of a log is reduced while the next is decoded, so the whole log is never in memory.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mining.io.arrow_arrays import wrap_numbers
from mining.io.assemble import count_participant_rows
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.event_sample import can_sample_events, select_sample_rows
from mining.io.readers.tables.games import build_games, read_games, read_log
from mining.io.readers.tables.layout import Layout, is_export
from mining.io.readers.tables.participants import (
    InsufficientSampleError,
    Participants,
    find_participants,
    list_event_columns,
)
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.table import Piece, Pieces, Table, concatenate_cells
from mining.io.readers.tables.values import NUMERIC_ROLES
from mining.model.games.events import Events
from mining.model.games.table import InMemoryGames
from mining.parsing.cells import BadCell
from mining.runtime.array_types import Indices, IntArray
from mining.runtime.errors import InvalidData
from mining.runtime.machine import count_available_cores


class _ReducedPiece(NamedTuple):
    """The `cells` of a log's piece, and the fields of its `Participants`."""

    cells: pa.Table  # The columns that only the participants need are null.
    participant_cells: pa.Table
    row_indices: Indices
    first_rows: Indices
    row_counts: IntArray | None


def read_pieces(
    pieces: Iterable[Piece],
    reread: Pieces,
    first: Table,
    layout: Layout,
    options: ReaderOptions,
    needs_events: bool,
) -> tuple[InMemoryGames | None, Survey]:
    """Return the games of the projected `pieces`, and the survey that has their decisions.

    `first` is the first piece, with an unused survey and a `locate_row` for the whole table.
    `reread` yields the pieces again. Unless it `needs_events`, the games may have none.
    """
    if layout.sides:
        cells = concatenate_cells([piece.table.cells for piece in pieces])
        return read_games(replace(first, cells=cells, _texts={}), layout, options), first.survey
    if not needs_events and can_sample_events(first, layout, options):
        template = replace(first, survey=Survey(1, first.survey.stored_decisions))
        # An error is raised again below, with the row and the counts of the whole log.
        with suppress(InsufficientSampleError, InvalidData, BadCell):
            games = _read_log_pieces(pieces, template, layout, options, is_sampled=True)
            return None if games is None else _remove_events(games), template.survey
        pieces = reread()
    return _read_log_pieces(pieces, first, layout, options, is_sampled=False), first.survey


def _read_log_pieces(
    pieces: Iterable[Piece], first: Table, layout: Layout, options: ReaderOptions, is_sampled: bool
) -> InMemoryGames | None:
    rows = read_log(*_reduce_log(pieces, first, layout, is_sampled), layout, options)
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow's allocator retains.
    if rows is None:
        return None
    return build_games(rows, layout, options, first.survey, not is_export(first.titles))


def _remove_events(games: InMemoryGames) -> InMemoryGames:
    """Return `games` without the events of a sample. Their `digests` are not the log's."""
    return replace(games, events=Events.create_empty(len(games)), ends=np.zeros(len(games)))


def _reduce_log(
    pieces: Iterable[Piece], template: Table, layout: Layout, is_sampled: bool
) -> tuple[Table, Participants]:
    """Return the log of `pieces`, with only a sample of its rows if `is_sampled`."""
    kept_indices = list_event_columns(layout)
    kept_indices |= {index for role in NUMERIC_ROLES for index in layout.shared.get(role, ())}

    def reduce_piece(piece_index: int, piece: Piece) -> _ReducedPiece:
        table, participants = piece.table, find_participants(piece.table, layout)
        _, row_indices, first_rows, row_counts = participants
        columns = {index: table.cells.column(index) for index in kept_indices}
        if is_sampled:
            row_counts = count_participant_rows(row_indices, len(participants.table))
        if is_sampled and piece_index:
            rows = select_sample_rows(table, participants, layout)
            row_indices, first_rows = row_indices[rows], np.searchsorted(rows, first_rows)
            columns = {index: _take_cells(column, rows) for index, column in columns.items()}
        names, nulls = table.cells.column_names, pa.nulls(len(row_indices))
        cells = pa.table([columns.get(index, nulls) for index in range(len(names))], names)
        return _ReducedPiece(cells, participants.table.cells, row_indices, first_rows, row_counts)

    with ThreadPoolExecutor(thread_count := count_available_cores()) as pool:
        parts = list(pool.map(reduce_piece, count(), pieces, buffersize=thread_count))
    participant_offset = row_offset = 0
    for part in parts:
        np.add(part.row_indices, participant_offset, out=part.row_indices)
        np.add(part.first_rows, row_offset, out=part.first_rows)
        participant_offset += len(part.participant_cells)
        row_offset += len(part.cells)
    cell_parts, participant_parts, index_parts, first_parts, count_parts = zip(*parts, strict=True)
    row_indices, first_rows = np.concatenate(index_parts), np.concatenate(first_parts)
    log = replace(template, cells=concatenate_cells(cell_parts), _texts={})
    if is_sampled:  # No error is reported for a sample, so its rows need no location.
        log = replace(log, locate_row=str)
    participant_table = replace(
        log,
        cells=concatenate_cells(participant_parts),
        locate_row=lambda index: log.locate_row(int(first_rows[index])),
        _texts={},
    )
    row_counts = np.concatenate(count_parts) if is_sampled else None
    return log, Participants(participant_table, row_indices, first_rows, row_counts)


def _take_cells(column: pa.ChunkedArray, rows: Indices) -> pa.ChunkedArray:
    """Return the cells at the ascending `rows`. Each chunk keeps its whole dictionary."""
    chunks, start = [], 0
    for chunk in column.chunks:
        first, last = np.searchsorted(rows, [start, start + len(chunk)])
        chunks.append(chunk.take(wrap_numbers(rows[first:last] - start)))
        start += len(chunk)
    return pa.chunked_array(chunks, column.type)
