"""From a projected table that holds whole games to those games."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from mining.io.assemble import Rows, assemble_games
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.event_log import read_participant_rows
from mining.io.readers.tables.game_rows import read_game_rows
from mining.io.readers.tables.layout import ROW_KEY, Layout, is_export
from mining.io.readers.tables.mapping import EVENT_ROLES
from mining.io.readers.tables.participants import (
    Participants,
    find_participants,
    require_all_rows,
    restore_columns,
)
from mining.io.readers.tables.plausibility import check_actions, check_rows
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.table import Table, is_list_type
from mining.io.sides import is_team_dataset
from mining.model.games.clock import compute_turn_statistics, is_turn_based
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import normalize_column_name, resolve_column_names
from mining.model.games.table import InMemoryGames
from mining.parsing.cells import INVISIBLE_CHARACTERS
from mining.runtime.array_types import Mask
from mining.runtime.errors import InvalidData, InvalidSpec

_TOTALS = re.compile(r"(?:totals?|grand total|sum):*", re.IGNORECASE)
_ROUNDED_INTEGER = re.compile(r"\d[.,]\d+[eE]\+\d\d")


def read_games(table: Table, layout: Layout, options: ReaderOptions) -> InMemoryGames | None:
    """Return the games of `table`, or None if all its rows are filler."""
    if layout.sides:
        table = remove_filler_rows(table, layout)
        rows = read_game_rows(table, layout, options)[0] if len(table) else None
    else:
        rows = read_log(table, find_participants(table, layout), layout, options)
    if rows is None:
        return None
    return build_games(rows, layout, options, table.survey, not is_export(table.titles))


def read_log(
    table: Table, participants: Participants, layout: Layout, options: ReaderOptions
) -> Rows | None:
    """Return the rows of the log `table`, or None if all are filler.

    The columns that only `participants` needs may be null in `table`.
    """
    table, participants = _remove_log_filler(table, participants, layout)
    return read_participant_rows(table, participants, layout, options) if len(table) else None


def _remove_log_filler(
    table: Table, participants: Participants, layout: Layout
) -> tuple[Table, Participants]:
    """Return the log `table` after `remove_filler_rows`, and its participants."""
    if len(table) and "game" in layout.shared:
        (index,) = layout.shared["game"]
        ids = participants.table.read_text(index)
        # A filler row shows in its id.
        if ids.codes.all() and table.titles[index] not in ids.values and not _has_totals(ids):
            _reject_rounded_ids(participants.table, layout)
            return table, participants
    require_all_rows(participants)
    table = remove_filler_rows(restore_columns(table, participants), layout)
    return table, find_participants(table, layout)


def _has_totals(ids: DictionaryColumn) -> bool:
    text = "\n".join(ids.values).casefold()
    return ("total" in text or "sum" in text) and any(map(_TOTALS.fullmatch, ids.values))


def build_games(
    rows: Rows, layout: Layout, options: ReaderOptions, survey: Survey, validates: bool = True
) -> InMemoryGames:
    """Assemble `rows`. If it `validates`, implausible games raise MappingError."""
    if options.tag:
        rows.attributes |= _parse_tag(options.tag, layout, len(rows.game.codes))
    # After ids are derived from the rows, since stored ids depend on these characters.
    rows.action = _remove_invisible_characters(rows.action)
    rows.attributes = {
        name: _remove_invisible_characters(column) for name, column in rows.attributes.items()
    }
    if names_by_id := survey.stored_decisions.get("dictionary"):
        rows.action = rows.action.map_values(lambda id: names_by_id.get(id, id))
        if faction := rows.attributes.get("faction"):
            rows.attributes["faction"] = faction.map_values(lambda id: names_by_id.get(id, id))
    if validates and (not layout.sides or layout.mapping.joins):
        check_rows(rows)
    rows.are_teams = partial(survey.decide_by_counts, "team_game_counts", rule=is_team_dataset)
    # Sorting each batch by id would make the order depend on where the batches are cut.
    games = assemble_games(rows, sorts_by_id=survey.batches == 1)
    if validates:
        check_actions(games)
    assumed_unit = survey.stored_decisions.get("assumed_time_unit")
    if assumed_unit and (
        games.clock == "turns"
        or survey.resolve_from_totals(
            "consecutive times", compute_turn_statistics(games.events), is_turn_based
        )
    ):
        games = replace(games, time_unit=assumed_unit)
    survey.resolve_decision("time_unit", games.time_unit if games.median_length else None)
    return games


def _remove_invisible_characters(column: DictionaryColumn) -> DictionaryColumn:
    if not INVISIBLE_CHARACTERS.search("".join(column.values)):
        return column
    return column.map_values(lambda cell: INVISIBLE_CHARACTERS.sub("", cell).strip(" "))


def _reject_rounded_ids(table: Table, layout: Layout) -> None:
    """Ids that passed through a float have lost digits, so distinct ones would be merged."""
    for roles in (layout.shared, *layout.sides.values()):
        for role in ("game", "player", "account"):
            for index in roles.get(role, ()):
                ids = table.read_text(index)
                if "+" not in "".join(ids.values):
                    continue
                if rounded := next(filter(_ROUNDED_INTEGER.fullmatch, ids.values), None):
                    table.reject_rows(
                        ids.evaluate_predicate(rounded.__eq__),
                        f"the {role} {rounded[:60]!r} is an id that was rounded to a float. "
                        f"Store the column {table.titles[index]!r} as text or as integers",
                    )


def remove_filler_rows(table: Table, layout: Layout) -> Table:
    """Drop empty rows, repeated headers and a spreadsheet's totals. Check the ids of the rest."""
    if not layout.columns:
        raise InvalidData("The table has no columns.")
    role_sets = (layout.shared, *layout.sides.values())
    types, titles = table.cells.schema.types, table.titles
    indices = sorted(range(len(layout.columns)), key=lambda i: layout.columns[i].sources[0])
    indices = [index for index in indices if not is_list_type(types[index])] or indices
    numeric = {*layout.shared.get("time", ()), *layout.shared.get("value", ())}
    numeric |= {
        i for i, column in enumerate(layout.columns) if column.spec and column.spec.is_flags
    }
    table.prefetch_text(index for index in indices if index not in numeric)
    key_index = (layout.shared.get("game") or layout.shared.get(ROW_KEY) or indices)[0]
    keys = table.read_text(key_index)

    def mark_empty_rows(column_indices: list[int]) -> Mask:
        is_empty = np.full(len(table), bool(column_indices))
        for index in column_indices:
            if is_empty.any():
                is_empty &= table.read_text(index).codes == 0
        return is_empty

    def mark_rows_without(*roles: str) -> Mask:
        """Return which rows have no value in any of `roles`. None does if no column has one."""
        role_indices = [i for own in role_sets for role in roles for i in own.get(role, ())]
        return mark_empty_rows(sorted(role_indices, key=lambda index: is_list_type(types[index])))

    is_dropped = mark_empty_rows([key_index, *indices])
    if titles[key_index] in keys.values:
        is_title = [table.read_text(i).evaluate_predicate(titles[i].__eq__) for i in indices]
        is_dropped |= np.sum(is_title, 0) > len(indices) // 2
    if layout.sides:
        is_dropped |= mark_rows_without("action", "moves", "player", "team", "result", "score")
        if (is_total := table.read_text(indices[0]).evaluate_predicate(_TOTALS.fullmatch)).any():
            is_dropped |= is_total & mark_rows_without("action", "moves")
    elif _has_totals(keys):
        is_dropped |= mark_rows_without("action") & keys.evaluate_predicate(_TOTALS.fullmatch)
    table = table.drop_rows(is_dropped)
    _reject_rounded_ids(table, layout)
    return table


def _parse_tag(tag: str, layout: Layout, row_count: int) -> dict[str, DictionaryColumn]:
    """Return the constant attribute that `tag`, written as name:value, describes."""
    title, _, value = map(str.strip, tag.partition(":"))
    (name,) = resolve_column_names([title], ("version", "map"))
    if not name or not value:
        raise InvalidSpec.from_field("tag", "Write a name and a value, such as event:TSL8.")
    reserved = {"game", "result", "side", "player", "rating", "date", *EVENT_ROLES}
    if name in reserved or any(name in roles for roles in (layout.shared, *layout.sides.values())):
        raise InvalidSpec.from_field(
            "tag", f"{normalize_column_name(title)!r} is a column's name. Choose another."
        )
    return {name: DictionaryColumn(["", value], np.ones(row_count, np.int32))}
