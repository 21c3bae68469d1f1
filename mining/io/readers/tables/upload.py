"""From the tables of one upload to its games."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mining.io.readers.integers import read_dictionary
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.batches import BatchLoader, estimate_bytes, read_table
from mining.io.readers.tables.layout import ROW_KEY, is_export
from mining.io.readers.tables.mapping import parse_mapping
from mining.io.readers.tables.plausibility import (
    check_game_counts,
    check_seat_wins,
    count_seat_wins,
)
from mining.io.readers.tables.resolution import MappingResolver, read_joined_games
from mining.io.readers.tables.sources import (
    TableGroup,
    TableSource,
    find_group,
    group_sources,
    open_sources,
)
from mining.io.readers.tables.spill import Spill
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.table import Pieces
from mining.io.readers.text import convert_to_utf8
from mining.model.games.clock import TimeUnit, get_clock
from mining.model.games.table import Games, InMemoryGames
from mining.parsing.ordering import compute_natural_key
from mining.runtime.errors import InvalidData, add_filename_to_errors
from mining.runtime.limits import Budget
from mining.schema.records import Json

# The rest of the progress goes to the consumer of the batches.
READING_SHARE = 0.7
_UNLIMITED_BYTES = 2**62


def read_tables(
    tables: Iterable[tuple[str, Pieces, Budget]],
    options: ReaderOptions,
    stored_decisions: Mapping[str, Any],
    batch_bytes: int | None,
    budget: Budget,
    dictionary: bytes | None = None,
) -> Iterator[Games]:
    """Yield the games of `tables` in batches, or without `batch_bytes` in one.

    Tables that are not joined are read as if each were appended to those before it. Every fault is
    found before the first batch is yielded.
    """
    parse_mapping(options.columns or None)  # A malformed mapping is reported before any file fault.
    decisions = dict(stored_decisions)
    if dictionary is not None:
        entries = read_dictionary(convert_to_utf8(dictionary, options.charset))
        names_by_id = {str(id): name for id, name in entries.items()}
        decisions["dictionary"] = decisions.get("dictionary", {}) | names_by_id
    sources = open_sources(tables)
    groups = group_sources(sources)
    resolver = MappingResolver(groups, options, decisions)
    with Spill(batch_bytes or _UNLIMITED_BYTES) as spill:
        read = partial(
            _read_upload, sources, groups, options, decisions, batch_bytes, spill, budget
        )
        upload, mapping = resolver.read_with_best_mapping(read)
        upload.decisions["columns"] = mapping
        if options.dry_run:
            upload.decisions["alternatives"] = resolver.list_alternatives(mapping)
        yield from upload.iter_batches(batch_bytes or _UNLIMITED_BYTES, budget)


def _read_upload(
    sources: list[TableSource],
    groups: list[TableGroup],
    options: ReaderOptions,
    decisions: dict[str, Any],
    batch_bytes: int | None,
    spill: Spill,
    budget: Budget,
    document: Json,
) -> _Upload:
    """Read all tables with the mapping `document`."""
    mapping = parse_mapping(document)
    batches: list[tuple[str, BatchLoader]] = []
    skipped_row_count = 0
    if mapping.joins:
        survey = Survey(1, decisions)
        games = read_joined_games(groups, mapping, options, survey)
        batches, decisions = [("", spill.store(games, 0))], survey.collect_decisions()
        skipped_row_count = games.skipped_row_count
    else:
        if mapping.table_name is not None or ROW_KEY in sources[0].head.titles:
            sources = find_group(groups, mapping.table_name, mapping).sources
        # A game that two tables repeat is compared by its events.
        needs_events = options.needs_events or len(sources) > 1
        for source in sources:
            with add_filename_to_errors(source.name):
                loaders, decisions, table_skipped_count = read_table(
                    source, mapping, options, decisions, batch_bytes, spill, needs_events
                )
            batches += [(source.name, loader) for loader in loaders]
            skipped_row_count += table_skipped_count
    # A table with a row for each game may have no ids to group its rows by.
    may_repeat = len(batches) > 1 and (batches[0][0] != batches[-1][0] or bool(mapping.sides))
    upload = _Upload(
        may_repeat,
        dict(decisions),
        skipped_row_count,
        checks_counts=not mapping.joins,
        checks_seats=not is_export(sources[0].head.titles),
    )
    for name, loader in batches:
        upload.add_batch(name, loader)
        budget.report_progress(READING_SHARE)
    upload.check_totals()
    return upload


class _Upload:
    """The batches of an upload, and what they must agree on."""

    def __init__(
        self,
        may_repeat: bool,
        decisions: dict[str, Any],
        skipped_row_count: int,
        checks_counts: bool,
        checks_seats: bool,
    ) -> None:
        self.decisions, self._skipped_row_count = decisions, skipped_row_count
        self._may_repeat, self._checks_counts = may_repeat, checks_counts
        self._checks_seats = checks_seats
        self._batches: list[tuple[str, BatchLoader]] = []
        self._time_unit: TimeUnit = "seconds"
        self._left_out: dict[str, str] = {}
        self._game_count = self._merged_row_count = 0
        self._seat_wins: Counter[str] = Counter()
        self._sided: bool | None = None
        self._is_timed = False
        # By id: the index of the last batch that has the game, and its digest.
        self._last_seen: dict[str, tuple[int, int | None]] = {}

    def add_batch(self, name: str, loader: BatchLoader) -> None:
        if (games := loader()) is None:
            return
        if self._sided not in (None, games.sided) or (
            self._is_timed and games.median_length and games.clock != get_clock(self._time_unit)
        ):
            raise InvalidData(f"{name}: all tables must have one clock, and results or none.")
        if self._sided is None or (games.median_length and not self._is_timed):
            self._time_unit, self._is_timed = games.time_unit, bool(games.median_length)
        self._sided = games.sided
        self._batches.append((name, loader))
        self._left_out |= games.left_out
        self._game_count += len(games)
        self._seat_wins += count_seat_wins(games)
        self._merged_row_count += games.merged_row_count
        if self._may_repeat:
            self._check_repeated_games(name, games)

    def _check_repeated_games(self, name: str, games: Games) -> None:
        digests = dict(zip(games.ids, games.digests.tolist(), strict=True))
        for id, digest in (digests | dict.fromkeys(games.left_out)).items():
            if earlier := self._last_seen.get(id):
                earlier_name = self._batches[earlier[0]][0]
                if earlier[1] != digest:
                    raise InvalidData(
                        f"The game {id!r} has other rows in {earlier_name} than in {name}. "
                        "Keep a game's rows in one table, and give different games different ids."
                    )
                self._game_count -= digest is not None
                self._merged_row_count += digest is not None and earlier_name == name
            self._last_seen[id] = len(self._batches) - 1, digest

    def check_totals(self) -> None:
        if self._sided is None and self._skipped_row_count:
            raise InvalidData(
                f"The mapping's `skip` drops every row ({self._skipped_row_count:,} in total)."
            )
        if self._sided is None:
            raise InvalidData("The table has a header and no rows.")
        if self._checks_counts:
            check_game_counts(self._game_count, self._left_out)
        if self._checks_seats:
            check_seat_wins(self._seat_wins)

    def iter_batches(self, batch_bytes: int, budget: Budget) -> Iterator[Games]:
        """Yield the games, with small batches joined. Of games with one id, the last stands."""
        pending: list[Games] = []
        is_first, batch_count = True, len(self._batches)
        for index, (_, loader) in enumerate(self._batches):
            games = loader()
            assert games is not None
            if self._may_repeat:
                is_last = np.array([self._last_seen[id][0] == index for id in games.ids], bool)
                games = games if is_last.all() else games.take(np.flatnonzero(is_last))
            if not len(games):
                continue
            if pending and sum(map(estimate_bytes, [*pending, games])) > batch_bytes // 2:
                yield self._join_batches(pending, is_first)
                pending, is_first = [], False
                budget.report_progress(READING_SHARE + (1 - READING_SHARE) * index / batch_count)
            pending.append(games)
        joined = self._join_batches(pending, is_first)
        yield _sort_by_id(joined) if is_first and batch_count > 1 else joined
        budget.report_progress(1)

    def _join_batches(self, batches: list[Games], is_first: bool) -> Games:
        """Only the first output batch carries the totals of the upload."""
        return replace(
            InMemoryGames.concatenate(batches, {}),
            time_unit=self._time_unit,
            left_out=self._left_out if is_first else {},
            merged_row_count=self._merged_row_count if is_first else 0,
            skipped_row_count=self._skipped_row_count if is_first else 0,
            reading_decisions=self.decisions,
        )


def _sort_by_id(games: Games) -> Games:
    order = sorted(range(len(games)), key=lambda index: compute_natural_key(games.ids[index]))
    return games.take(np.array(order, np.int64))
