"""Joining tables by game: each joined row goes to the side that its label names."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from mining.io.assemble import Rows
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.event_log import LABEL_ROLES, read_log_rows
from mining.io.readers.tables.game_rows import read_game_rows
from mining.io.readers.tables.games import remove_filler_rows
from mining.io.readers.tables.layout import ROW_KEY, Layout, bind_mapping, create_mapping_error
from mining.io.readers.tables.mapping import ColumnMapping, ColumnSpec
from mining.io.readers.tables.row_blocks import concatenate_rows, pad_column, take_rows
from mining.io.readers.tables.side_tables import assign_tables_to_sides
from mining.io.readers.tables.table import Table
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import EXPORT_MARKER, infer_time_unit
from mining.runtime.array_types import Codes, Indices
from mining.runtime.errors import add_filename_to_errors

# Up to this share of a table's rows may name no side. Their games are left out, and reported.
_MAX_UNMATCHED_SHARE = 0.05
_MAIN_RESULT = "@result"


def read_joined_rows(
    main: Table, joined: dict[str, Table], mapping: ColumnMapping, options: ReaderOptions
) -> tuple[Rows, Layout, dict[str, str]]:
    """Return the rows of all tables, the layout of `main`, and the games that `main` lacks."""
    mapping = _infer_seats(main, joined, mapping)
    layout = bind_mapping(main, mapping, is_joined=True)
    projected = layout.project_table(main)
    skipped_row_count = len(main) - len(projected)
    main = remove_filler_rows(projected, layout)
    id_index = (layout.shared.get("game") or layout.shared.get(ROW_KEY) or [0])[0]
    has_sides = bool(mapping.sides) or any(role in mapping.shared for role in LABEL_ROLES)
    if mapping.sides:
        rows, main_ids = read_game_rows(main, layout, options)
    else:
        rows = read_log_rows(main, layout, options if has_sides else replace(options, sides="none"))
        main_ids = main.read_text(id_index)
    orphans: dict[str, str] = {}
    game_rows = None if has_sides else rows
    table_sides = _find_table_sides(joined, mapping)
    time_titles = [main.titles[index] for index in layout.shared.get("time", ())]
    # A table that gives the results also gives the sides, so it goes first.
    for name in sorted(joined, key=lambda name: not _has_result(mapping.joins[name])):
        with add_filename_to_errors(name):
            table, join = joined[name], mapping.joins[name]
            join = replace(join, attributes=join.attributes or [])
            key_role = "game" if join.shared.get("game") else ROW_KEY
            child_layout = bind_mapping(table, join, is_joined=True)
            if key_role not in child_layout.shared or key_role not in layout.shared:
                raise create_mapping_error(table, "a join needs `game` in both tables")
            projected = child_layout.project_table(table)
            skipped_row_count += len(table) - len(projected)
            table = remove_filler_rows(projected, child_layout)
            keys = table.read_text(child_layout.shared[key_role][0])
            main_rows = _find_rows(keys, main.read_text(layout.shared[key_role][0]))
            if len(table) and (main_rows < 0).all():
                raise create_mapping_error(table, "no `game` of this table is in the main table")
            for code in np.unique(keys.codes[main_rows < 0]) if key_role == "game" else ():
                orphans[keys.values[code]] = "no row in the main table"
            table, main_rows = table.drop_rows(main_rows < 0), main_rows[main_rows >= 0]
            if not len(table):
                continue
            if game_rows is rows and "result" in layout.shared and not _has_result(join):
                results = main.cells.column(layout.shared["result"][0]).take(main_rows)
                child_layout.shared["result"] = [table.cells.num_columns]
                table = replace(table, cells=table.cells.append_column(_MAIN_RESULT, results))
            child = _read_child_rows(table, child_layout, main_ids[main_rows], options)
            if name in table_sides and child.attributes.keys().isdisjoint({"side", "team"}):
                role = EXPORT_MARKER if EXPORT_MARKER in rows.attributes else "side"
                constant = np.zeros(len(child.time), np.int32)
                child.attributes[role] = DictionaryColumn.from_codes([table_sides[name]], constant)
            time_titles += [table.titles[index] for index in child_layout.shared.get("time", ())]
            if not options.time_unit:
                _check_time_units(table, time_titles)
            if game_rows is rows:
                rows = _add_game_attributes(child, game_rows)
            else:
                rows = _attach_to_sides(table, rows, child, "time" in child_layout.shared)
    return replace(rows, skipped_row_count=skipped_row_count), layout, orphans


def _find_table_sides(joined: dict[str, Table], mapping: ColumnMapping) -> dict[str, str]:
    """Return the side of each child table in `joined` whose path names one."""
    titles_by_side = {
        side: list(ColumnMapping(roles).iter_references()) for side, roles in mapping.sides.items()
    }
    child_names = [name for name, table in joined.items() if ROW_KEY in table.titles]
    return assign_tables_to_sides(child_names, titles_by_side)


def _check_time_units(table: Table, titles: list[str]) -> None:
    """Raise if the time columns `titles` differ in unit, since one conversion applies to all."""
    units = {infer_time_unit(title) or "seconds": title for title in titles}
    if len(units) > 1:
        listed = " and ".join(f"{title!r} in {unit}" for unit, title in units.items())
        reason = f"joined tables need one time unit, and these have {listed}"
        raise create_mapping_error(table, f"{reason}. Convert one, or set `time_unit`")


def _has_result(mapping: ColumnMapping) -> bool:
    return bool(mapping.shared.get("result") or mapping.shared.get("score"))


def _infer_seats(main: Table, joined: dict[str, Table], mapping: ColumnMapping) -> ColumnMapping:
    """Give `mapping` sides if its result names the seats of a joined table.

    A game then keeps its result even if the joined table has no row for it.
    """
    if mapping.sides or not mapping.shared.get("result") or mapping.shared.keys() & LABEL_ROLES:
        return mapping

    def list_values(table: Table, specs: list[ColumnSpec], source: ColumnMapping) -> list[str]:
        selection = ColumnMapping(
            {"game": specs}, skipped_values=source.skipped_values, attributes=[]
        )
        layout = bind_mapping(table, selection, is_joined=True)
        return layout.project_table(table).read_text(layout.shared["game"][0]).values[1:]

    winners = {cell.casefold() for cell in list_values(main, mapping.shared["result"], mapping)}
    for name, join in mapping.joins.items():
        seats = (
            sorted(list_values(joined[name], specs, join))
            if (specs := join.shared.get("side"))
            else []
        )
        if len(seats) == 2 and winners & {seat.casefold() for seat in seats}:
            return replace(
                mapping, sides={seat: {} for seat in seats}, role_names={seat: [] for seat in seats}
            )
    return mapping


def _read_child_rows(
    table: Table, layout: Layout, game_ids: DictionaryColumn, options: ReaderOptions
) -> Rows:
    """Read a joined table as a log whose ids are `game_ids`."""
    ids = pa.DictionaryArray.from_arrays(game_ids.codes, pa.array(game_ids.values, pa.string()))
    layout.shared["game"] = [table.cells.num_columns]
    layout.mapping.shared.setdefault("time", [])
    return read_log_rows(
        replace(table, cells=table.cells.append_column("game", ids)), layout, options
    )


def _translate_codes(column: DictionaryColumn, target: DictionaryColumn, casefold: bool) -> Codes:
    """Return the codes that `target` has for the values of `column`, or 0."""
    if casefold:
        codes = [target.casefolded_codes.get(value.casefold(), 0) for value in column.values]
    else:
        codes = [target.dictionary.codes.get(value, 0) for value in column.values]
    return np.array(codes, np.int64)[column.codes]


def _find_rows(keys: DictionaryColumn, target: DictionaryColumn) -> Indices:
    """Return a row of `target` with each of `keys`, or -1."""
    rows = np.full(len(target.values), -1)
    rows[target.codes[::-1]] = np.arange(len(target.codes))[::-1]
    rows[0] = -1
    return rows[_translate_codes(keys, target, casefold=False)]


def _add_game_attributes(rows: Rows, game_rows: Rows) -> Rows:
    """Give `rows` the attributes of `game_rows`, and add the games that have no row yet."""
    game_rows.attributes.pop("result", None)
    indices = _find_rows(rows.game, game_rows.game)
    rows.attributes = take_rows(game_rows, indices, True).attributes | rows.attributes
    absent = take_rows(game_rows, np.flatnonzero(_find_rows(game_rows.game, rows.game) < 0), True)
    if rows.result is not None:
        absent.result = np.full(len(absent.time), Result.UNKNOWN, np.int8)
    return concatenate_rows([rows, absent])


def _find_side_rows(rows: Rows, child: Rows, role: str, target_role: str) -> Indices:
    """Return, for each of `child`, a row of its game whose `target_role` is its `role`, or -1."""
    target = pad_column(rows.attributes[target_role], len(rows.time))
    width = len(target.values)
    target_keys = rows.game.codes * np.int64(width) + _translate_codes(target, target, True)
    labels = _translate_codes(child.attributes[role], target, casefold=True)
    keys = _translate_codes(child.game, rows.game, casefold=False) * width + labels
    distinct_keys, examples = np.unique(target_keys, return_index=True)
    positions = np.searchsorted(distinct_keys, keys).clip(max=len(distinct_keys) - 1)
    return np.where((distinct_keys[positions] == keys) & (labels > 0), examples[positions], -1)


def _attach_to_sides(table: Table, rows: Rows, child: Rows, is_timed: bool) -> Rows:
    """Append `child` to `rows`, each with the result and labels of the side that it names."""
    game_matches = _find_rows(child.game, rows.game)
    label_roles = [
        role
        for role in (EXPORT_MARKER, "side", "team", "account", "player")
        if role in child.attributes
    ]
    if rows.result is None and child.result is not None:
        raise create_mapping_error(table, "give the `result` in the main table, with its `sides`")
    if not label_roles and rows.result is not None and child.action.codes.any():
        raise create_mapping_error(table, "a joined table needs a `side`, `team` or `player`")
    matches = (
        np.full(len(child.time), -1) if label_roles and rows.result is not None else game_matches
    )
    label_role = None
    for role in label_roles:
        targets = (role,) if role != "side" else ("side", EXPORT_MARKER, "team", "player")
        for target_role in filter(rows.attributes.__contains__, targets):
            if (matches < 0).any():
                found = _find_side_rows(rows, child, role, target_role)
                matches = np.where(matches < 0, found, matches)
        label_role = label_role or role
    is_unmatched = (matches < 0) & (game_matches >= 0)
    if is_unmatched.mean() > _MAX_UNMATCHED_SHARE:
        label = child.attributes[str(label_role)]
        example = label.values[label.codes[is_unmatched.argmax()]]
        raise create_mapping_error(
            table,
            f"{is_unmatched.sum():,} of {len(matches):,} rows name no side of their game, "
            f"such as the {label_role} {example[:60]!r}",
        )
    unmatched_games = np.unique(child.game.codes[is_unmatched & (child.action.codes > 0)])
    kept = np.flatnonzero(matches >= 0)
    child, anchors = take_rows(child, kept, True), take_rows(rows, matches[kept])
    child.result = anchors.result
    child.attributes.pop("side", None)
    if "player" in child.attributes:
        for name in ("player", "account", "rating"):
            anchors.attributes.pop(name, None)
    child.attributes |= anchors.attributes
    joined = concatenate_rows([rows, child])
    left_out = {
        child.game.values[code]: "a joined row that names no side" for code in unmatched_games
    }
    if left_out:
        is_kept = ~joined.game.evaluate_predicate(left_out.__contains__)
        joined = take_rows(joined, np.flatnonzero(is_kept), True)
    timing = child.timing if is_timed else rows.timing
    return replace(joined, left_out=rows.left_out | left_out, timing=timing)
