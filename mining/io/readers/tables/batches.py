"""From one table, of any size, to batches of its games."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.games import read_games
from mining.io.readers.tables.grouping import EVENT_BYTES, Batch, estimate_row_bytes, group_batches
from mining.io.readers.tables.layout import bind_mapping
from mining.io.readers.tables.mapping import ColumnMapping
from mining.io.readers.tables.pieces import read_pieces
from mining.io.readers.tables.sources import TableSource
from mining.io.readers.tables.spill import Spill
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.table import Piece, Pieces, Table
from mining.model.games.table import Games, InMemoryGames
from mining.parsing.cells import BadCell
from mining.runtime.errors import InvalidData
from mining.runtime.limits import Budget

# Returns None where all rows are filler.
BatchLoader = Callable[[], InMemoryGames | None]
_EVENTS_PER_GAME_OVERHEAD = 10
# A short Python string, with a game's fixed-size fields.
_OBJECT_BYTES = 96


def estimate_bytes(games: Games) -> int:
    """Return about the memory that `games` take while they are read."""
    return EVENT_BYTES * (int(games.event_counts.sum()) + _EVENTS_PER_GAME_OVERHEAD * len(games))


def _estimate_assembled_bytes(games: InMemoryGames) -> int:
    """Return about the memory that `games` take once they are assembled."""
    events = games.events
    columns = [events.action, *events.labels.values(), *games.columns.values()]
    arrays = [events.side, events.time, events.value, *(column.codes for column in columns)]
    object_count = len(games) + sum(len(column.values) for column in columns)
    return sum(array.nbytes for array in arrays) + _OBJECT_BYTES * object_count


def read_table(
    source: TableSource,
    mapping: ColumnMapping,
    options: ReaderOptions,
    stored_decisions: Mapping[str, Any],
    batch_bytes: int | None,
    spill: Spill,
    needs_events: bool,
) -> tuple[list[BatchLoader], dict[str, Any], int]:
    """Return the batches, the extended `stored_decisions`, and the number of skipped rows."""
    layout = bind_mapping(source.head, mapping)
    skipped_counts: dict[int, int] = {}  # By piece index, since a piece may be read again.

    def iter_projected_pieces() -> Iterator[Piece]:
        for index, (table, progress) in enumerate(source.iter_pieces()):
            # The pieces of JSON Lines may differ in their columns.
            is_alike = table.titles == source.head.titles
            projected = (layout if is_alike else bind_mapping(table, mapping)).project_table(table)
            skipped_counts[index] = len(table) - len(projected)
            yield Piece(projected, progress)

    def store_games(games: InMemoryGames | None) -> BatchLoader:
        return spill.store(games, 0 if games is None else _estimate_assembled_bytes(games))

    pieces = iter_projected_pieces()
    leading = list(islice(pieces, 2))
    first = leading[0].table
    if len(leading) == 1 and (
        not batch_bytes or estimate_row_bytes(first, layout).sum() <= batch_bytes
    ):
        survey = Survey(1, stored_decisions)
        loader = store_games(read_games(replace(first, survey=survey), layout, options))
        return [loader], survey.collect_decisions(), skipped_counts[0]
    if not batch_bytes:
        locate_row = partial(_locate_row, iter_projected_pieces, source.budget)
        games, survey = read_pieces(
            chain(leading, pieces),
            iter_projected_pieces,
            replace(first, locate_row=locate_row, survey=Survey(1, stored_decisions)),
            layout,
            options,
            needs_events,
        )
        return [store_games(games)], survey.collect_decisions(), sum(skipped_counts.values())
    grouping_budget, reading_budget = source.budget.split_progress(2)
    with Spill(batch_bytes) as row_spill:
        batches = group_batches(
            chain(leading, pieces), layout, batch_bytes, row_spill, grouping_budget
        )
        survey = Survey(len(batches), stored_decisions)

        def read_batch(index: int, locate_row: Callable[[int], str] = str) -> BatchLoader:
            survey.begin_batch(index)
            table = _load_batch(batches[index], first, survey, locate_row)
            return store_games(read_games(table, layout, options))

        loaders = _read_until_stable(read_batch, survey, reading_budget)
        # Finding a row's line takes another pass, so only the fault that is reported gets it.
        for index in (index for index, result in enumerate(loaders) if result is None):
            try:
                read_batch(index, partial(_locate_row, iter_projected_pieces, reading_budget))
            except BadCell as error:  # The cell is an example from a batch that knows its row.
                bad_cell = error
        if None in loaders:
            raise InvalidData(f"The cell {bad_cell.cell[:60]!r} {bad_cell.reason}.")
    return list(filter(None, loaders)), survey.collect_decisions(), sum(skipped_counts.values())


def _read_until_stable(
    read_batch: Callable[[int], BatchLoader], survey: Survey, budget: Budget
) -> list[BatchLoader | None]:
    """Read batches until no later one changes a decision. A batch with a fault gives None."""
    loaders: list[BatchLoader | None] = [None] * survey.batches
    pending, read_count = list(range(survey.batches)), 0
    while pending:
        for index in pending:
            try:
                loaders[index] = read_batch(index)
            except InvalidData, BadCell:
                loaders[index] = None
            read_count += 1
            budget.report_progress(min(1, read_count / survey.batches))
        pending = survey.list_stale_batches()
    return loaders


def _load_batch(
    batch: Batch, template: Table, survey: Survey, locate_row: Callable[[int], str]
) -> Table:
    return replace(
        template,
        cells=batch.load_cells(),
        locate_row=lambda row: locate_row(batch.find_table_row(row)),
        survey=survey,
        _texts={},
    )


def _locate_row(pieces: Pieces, budget: Budget, row: int) -> str:
    for table, _ in pieces():
        if row < len(table):
            break
        row -= len(table)
        budget.report_progress(1)
    return table.locate_row(row)
