"""Proposals for several tables that share a game's key, and for the tables of nested data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.attributes import choose_attributes
from mining.io.readers.tables.inference.game_rows import propose_game_row_mappings
from mining.io.readers.tables.inference.join_events import SidedReading, join_event_tables
from mining.io.readers.tables.inference.join_keys import (
    ROW_KEY,
    Link,
    create_join_key,
    create_key_reference,
    find_link,
    list_own_columns,
    select_columns,
)
from mining.io.readers.tables.inference.log_keys import Reading, is_game_id
from mining.io.readers.tables.inference.log_labels import find_labels, is_named
from mining.io.readers.tables.inference.log_results import (
    GUESS_SCORE,
    find_result_columns,
    interpret_result,
)
from mining.io.readers.tables.inference.logs import (
    describe_rows,
    list_mapped_titles,
    propose_log_mappings,
    remove_summary_rows,
)
from mining.io.readers.tables.inference.profile import (
    Candidate,
    ColumnProfile,
    TableProfile,
)
from mining.io.readers.tables.inference.row_groups import TOLERANCE, RowGroups
from mining.io.readers.tables.table import Table
from mining.schema.records import Json

_MAX_CANDIDATE_COUNT = 3
_MAX_MAIN_TABLE_COUNT = 3
_MAX_LINKED_TABLE_COUNT = 12
_MAX_SAMPLE_ROW_COUNT = 20_000
_MAX_SAMPLE_CELL_COUNT = 200_000


def propose_join_mappings(profiles: dict[str, TableProfile]) -> list[Candidate]:
    """Return mappings with a `table` and its `join` for `profiles`, by table name, best first."""
    tables = [profile for profile in profiles.values() if profile.row_count]
    samples = {table.name: _truncate_table(table) for table in tables}
    candidates: list[Candidate] = []
    for main, links in _rank_main_tables(tables, samples)[:_MAX_MAIN_TABLE_COUNT]:
        linked_names = {main.name, *(link.table.name for link in links)}
        # An unlinked table that has results may have other games, which would be lost.
        is_complete = not any(
            name not in linked_names
            and _has_game_id(sample)
            and find_result_columns(sample.columns)
            for name, sample in samples.items()
        )
        links = [
            replace(link, table=_truncate_table(link.table, link.key[0]))
            for link in links[:_MAX_LINKED_TABLE_COUNT]
        ]
        bases = list(_propose_from_main_table(main, samples[main.name], links))
        if all(base.candidate.score <= GUESS_SCORE for base in bases):
            bases += _propose_from_linked_tables(samples[main.name], links)
        bases.sort(key=lambda base: -base.candidate.score)
        for base in bases[:_MAX_CANDIDATE_COUNT]:
            candidate = join_event_tables(base, links)
            score = candidate.score if is_complete else min(candidate.score, GUESS_SCORE)
            candidates.append(replace(candidate, score=score))
        if any(candidate.score > GUESS_SCORE for candidate in candidates):
            break
    return sorted(candidates, key=lambda candidate: -candidate.score)[:_MAX_CANDIDATE_COUNT]


def list_foreign_keys(table: TableProfile, tables: list[TableProfile]) -> list[Json]:
    """Return each key by which `table` refers to one of `tables` with a row for each game."""
    links = (find_link(main, table) for main in tables if main is not table and main.row_count)
    return [
        create_key_reference(link.key)
        for link in links
        if link and not link.is_nested and _is_unique(link.main_key)
    ]


def _has_game_id(table: TableProfile) -> bool:
    """Return whether `table` may list games, unlike a table of standings or of names."""
    return any(
        is_game_id(column) or column.has_hint(hints.DATE | hints.OPPONENT | {"winner", "result"})
        for column in table.columns
    )


def _rank_main_tables(
    tables: list[TableProfile], samples: dict[str, TableProfile]
) -> list[tuple[TableProfile, list[Link]]]:
    """Return each table with the links to it. One with a row for each game comes first."""
    if all(ROW_KEY in table.columns_by_title for table in tables):
        tables_to_rank = tables[:1]  # The root of nested data.
    else:
        tables_to_rank = tables[:_MAX_LINKED_TABLE_COUNT]
    ranked = [
        (main, [link for table in tables if table is not main and (link := find_link(main, table))])
        for main in tables_to_rank
    ]

    def rank_table(entry: tuple[TableProfile, list[Link]]) -> tuple[bool, int, bool, int]:
        main, links = entry
        has_game_rows = bool(links) and _is_unique(links[0].main_key)
        has_result = bool(find_result_columns(samples[main.name].columns))
        return not has_game_rows, -len(links), not has_result, main.row_count

    return sorted(ranked, key=rank_table)


def _is_unique(key: tuple[ColumnProfile, ...]) -> bool:
    return RowGroups(*(column.text.codes for column in key)).mean_size <= 1 + TOLERANCE


def _truncate_table(profile: TableProfile, key: ColumnProfile | None = None) -> TableProfile:
    """Return a bounded sample of `profile`, since the tables of a join are passed whole.

    With `key` it has all rows of the first games, because a table may be sorted by side.
    """
    max_count = min(_MAX_SAMPLE_ROW_COUNT, _MAX_SAMPLE_CELL_COUNT // len(profile.columns))
    if profile.row_count <= max_count:
        return profile
    rows = np.argsort(key.text.codes, kind="stable") if key else np.arange(profile.row_count)
    is_dropped = np.ones(profile.row_count, bool)
    is_dropped[rows[:max_count]] = False
    return TableProfile(profile.name, profile.table.drop_rows(is_dropped))


def _propose_from_main_table(
    main: TableProfile, sample: TableProfile, links: list[Link]
) -> Iterator[SidedReading]:
    """Yield the readings of `sample` in which `main` alone has the sides and the result."""
    candidates = propose_game_row_mappings(sample)
    if not links or not _is_unique(links[0].main_key):
        candidates = propose_log_mappings(sample) + candidates
    for candidate in candidates:
        mapping = {"table": main.name, **candidate.mapping}
        if (
            links
            and not links[0].is_nested
            and "sides" in mapping
            and _is_unique(links[0].main_key)
        ):
            mapping["game"] = create_key_reference(links[0].main_key)
        yield SidedReading(replace(candidate, mapping=mapping), main, mapping)


def _broadcast_columns(
    columns: list[ColumnProfile], link: Link, table: TableProfile
) -> list[ColumnProfile]:
    """Return the main table's `columns` with a cell for each row of the linked `table`."""
    main = link.main_key[0].table
    main_row_count = len(main)
    keys = [
        own.text.concatenate([own.text, table.columns_by_title[column.title].text]).codes
        for own, column in zip(link.main_key, link.key, strict=True)
    ]
    groups = RowGroups(*keys)
    main_rows = np.full(groups.count, -1)
    main_rows[groups.ids[:main_row_count]] = np.arange(main_row_count)
    rows = main_rows[groups.ids[main_row_count:]]
    indices = pa.array(rows, mask=rows < 0)
    arrays = {column.title: main.cells.column(column.index).take(indices) for column in columns}
    return TableProfile("", Table(pa.table(arrays), table.table.max_bytes)).columns


def _propose_from_linked_tables(main: TableProfile, links: list[Link]) -> Iterator[SidedReading]:
    """Yield the readings in which a linked table has the sides, and either has the result."""
    main_results = find_result_columns(main.columns)
    found: list[tuple[tuple[float, bool, bool], SidedReading]] = []
    for link in links:
        if not _is_unique(link.main_key):
            continue
        table, skip = remove_summary_rows(link.table)
        columns = list_own_columns(link, table)
        key = select_columns(table, link.key)
        games, labels = RowGroups(*(column.text.codes for column in key)), find_labels(columns)
        shared_results = _broadcast_columns(main_results, link, table)
        for result in find_result_columns(columns) + shared_results:
            for outcome in interpret_result(result, games, labels):
                reading = Reading(key, games, outcome, outcome.score)
                join = create_join_key(link) | describe_rows(columns, labels, reading, table.name)
                if outcome.side_codes is None and "action" not in join:
                    continue
                mapping = {"table": main.name, **_find_game_id(main, link)}
                (mapping if result in shared_results else join)[outcome.role] = outcome.reference
                mapping |= choose_attributes(main, {ROW_KEY, *list_mapped_titles(mapping)})
                mapping["join"] = {table.name: join | ({"skip": skip} if skip else {})}
                evidence = [f"{table.name!r} has the sides", outcome.description]
                # Among several tables, another may have the rows of the second side.
                may_lack_side = outcome.side_codes is None and len(links) > 1
                score = min(outcome.score, GUESS_SCORE) if may_lack_side else outcome.score
                rank = (score, "action" in join, "player" in join)
                found.append((rank, SidedReading(Candidate(mapping, score, evidence), table, join)))
    if found:
        # Tables that repeat the result are no alternatives, so one of them gives the sides.
        best_table = max(found, key=lambda entry: entry[0])[1].side_table
        yield from (base for _, base in found if base.side_table is best_table)


def _find_game_id(main: TableProfile, link: Link) -> dict[str, Json]:
    """Return the main table's `game`. Of nested data, an id is preferred to the row's number."""
    if not link.is_nested:
        return {"game": create_key_reference(link.main_key)}
    ids = [
        column
        for column in main.columns
        if (is_game_id(column) or is_named(column, hints.ID))
        and column.fill_rate == 1
        and _is_unique((column,))
    ]
    return {"game": min(ids, key=lambda column: not is_game_id(column)).title} if ids else {}
