"""A table with one row for each game, or for each of its rounds."""

import re
from dataclasses import replace

import numpy as np

from mining.io.assemble import Rows
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.cell_lists import Elements, is_plain_column, read_elements
from mining.io.readers.tables.game_results import RoleColumns, order_sides, read_results
from mining.io.readers.tables.layout import ROW_KEY, Layout, RoleIndices, get_winner_side
from mining.io.readers.tables.mapping import ACTION_ROLES, MEMBER_ROLES
from mining.io.readers.tables.moves import MoveLists, parse_move_text
from mining.io.readers.tables.results import is_forfeit
from mining.io.readers.tables.row_blocks import concatenate_rows, create_action_rows
from mining.io.readers.tables.row_hashes import (
    collapse_spaces,
    derive_ids,
    has_report_rows,
    hash_reports,
    hash_rows,
    mark_identified_reports,
    mark_unique_rows,
)
from mining.io.readers.tables.table import Table, check_cell_count
from mining.io.readers.tables.values import ColumnParser
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.column_names import EXPORT_MARKER
from mining.model.games.events import BAN, UNTIMED
from mining.runtime.array_types import Codes, Hashes, Indices, Mask
from mining.runtime.arrays import compute_row_ids, take_ranges
from mining.runtime.errors import InvalidSpec

_WHOLE_FLOAT = re.compile(r"\d+\.0")
_NIL_SCORE = re.compile(r"0\s*\W\s*0")
_NON_ATTRIBUTE_ROLES = ("game", "moves", "result", "action", ROW_KEY)


def read_game_rows(
    table: Table, layout: Layout, options: ReaderOptions
) -> tuple[Rows, DictionaryColumn]:
    """Return the long-form rows of `table`, and the game id of each of its own rows."""
    values = ColumnParser(table, layout, options.dates)
    shared = _read_columns(table, layout, values, layout.shared)
    moves = None
    if "moves" in shared:
        moves = table.parse_column("moves", shared["moves"][0], parse_move_text)
    is_chess = table.survey.is_true_in_any_batch("chess", moves and moves.is_chess)
    sides = {
        name: _read_columns(table, layout, values, layout.sides[name])
        for name in order_sides(table, layout, is_chess)
    }
    results, is_unreadable = None, np.zeros(len(table), bool)
    if options.sides != "none":
        results, is_unreadable = read_results(table, layout, shared, sides)
    is_swapped = None
    if has_report_rows(layout):
        hashes, is_swapped = hash_reports(table, layout, shared, sides, results)
    else:
        hashes = hash_rows(table, layout, shared, sides, results, identity_only="game" in shared)
    is_forfeited = np.zeros(len(table), bool)
    if results is not None and moves and "result" in shared:
        has_no_moves = np.diff(moves.offsets)[shared["moves"][0].codes] == 0
        is_double_forfeit = has_no_moves & shared["result"][0].evaluate_predicate(
            _NIL_SCORE.fullmatch
        )
        results[:, is_double_forfeit] = Result.UNKNOWN
        is_forfeited = has_no_moves & shared["result"][0].evaluate_predicate(is_forfeit)
    if "game" in shared:
        game = shared["game"][0]
        table.reject_rows(game.codes == 0, "the game is empty. Every row needs its game's id")
    elif is_swapped is not None:
        game = derive_ids(table, hashes, mark_identified_reports(shared, sides, len(table)))
    else:
        game = derive_ids(table, hashes, mark_unique_rows(shared, sides, moves, len(table)))

    kept = np.sort(np.unique(_group_rows(game, hashes), return_index=True)[1])
    merged_row_count = len(table) - len(kept)
    is_conflicting = np.bincount(game.codes[kept], minlength=len(game.values)) > 1
    left_out = {
        game.values[code]: "a result that names no side" for code in game.codes[is_unreadable]
    }
    left_out |= {game.values[code]: "a forfeit without moves" for code in game.codes[is_forfeited]}
    left_out |= {
        game.values[code]: "several rows that differ" for code in np.flatnonzero(is_conflicting)
    }
    kept = kept[~is_conflicting[game.codes[kept]] & ~(is_unreadable | is_forfeited)[kept]]

    builder = _RowBuilder(table, layout, game, kept, is_swapped)
    side_rows = [
        builder.build_side_rows(side, name, shared, roles, results)
        for side, (name, roles) in enumerate(sides.items())
    ]
    # Most attributes cover only these two blocks.
    base = concatenate_rows(side_rows)
    blocks = [base]
    for rows, (name, roles) in zip(side_rows, sides.items(), strict=True):
        blocks += builder.build_member_rows(rows, name, roles)
    if moves:
        blocks.append(builder.build_move_rows(base, shared, moves))
    rows = concatenate_rows(blocks)
    rows.timing = lambda events: (events, "turns" if moves else "seconds")
    return replace(rows, left_out=left_out, merged_row_count=merged_row_count), game


def _read_columns(
    table: Table, layout: Layout, values: ColumnParser, roles: RoleIndices
) -> RoleColumns:
    """Return the text of each role's columns. A list of members becomes a column for each."""
    columns: RoleColumns = {}
    for role, indices in roles.items():
        is_listed = role in (*ACTION_ROLES, *MEMBER_ROLES, "role") and roles is not layout.shared
        if not is_listed or all(is_plain_column(table, layout, index) for index in indices):
            columns[role] = [
                _normalize_column(role, values.read_attribute(role, i)) for i in indices
            ]
        elif role not in ACTION_ROLES:
            members = read_elements(table, layout, indices)
            check_cell_count(len(table) * members.width, table.max_bytes)
            matrix = members.to_matrix(len(table))
            columns[role] = [matrix[:, position] for position in range(members.width)]
    return columns


def _normalize_column(role: str, column: DictionaryColumn) -> DictionaryColumn:
    """A file that another program saved again must give the same ids."""
    if role == "moves":  # A line break ends a comment.
        return column
    if role in ("version", "player", "action"):
        return column.map_values(collapse_spaces)
    return column.map_values(
        lambda cell: cell[:-2] if _WHOLE_FLOAT.fullmatch(cell) else collapse_spaces(cell)
    )


def _group_rows(game: DictionaryColumn, hashes: Hashes) -> Indices:
    return compute_group_ids(game.codes, np.unique(hashes, return_inverse=True)[1])[0]


class _RowBuilder:
    """Builds blocks of long-form rows from the table's rows at the indices `kept`.

    `is_swapped` is as from `hash_reports`, or None if the rows are not reports.
    """

    def __init__(
        self,
        table: Table,
        layout: Layout,
        game: DictionaryColumn,
        kept: Indices,
        is_swapped: Mask | None,
    ) -> None:
        self._is_swapped = is_swapped
        self.table, self.layout, self.game, self.kept = table, layout, game, kept
        self._kept_indices = np.full(len(table), -1)
        self._kept_indices[kept] = np.arange(len(kept))

    def _take_attribute(self, name: str, column: DictionaryColumn) -> DictionaryColumn:
        """A value on which a game's rounds differ is unknown. The date is the first round's."""
        if len(self.kept) == len(self.table) or name == "date" or self._is_swapped is not None:
            return column[self.kept]
        by_game = np.zeros(len(self.game.values), np.int32)
        by_game[self.game.codes[self.kept]] = column.codes[self.kept]
        by_game[self.game.codes[by_game[self.game.codes] != column.codes]] = 0
        return DictionaryColumn(column.values, by_game[self.game.codes[self.kept]])

    def build_side_rows(
        self, side: int, name: str, shared: RoleColumns, roles: RoleColumns, results: Codes | None
    ) -> Rows:
        """Return a row without an action for one side of each game."""
        count = len(self.kept)
        check_cell_count(count * (len(shared) + len(roles)), self.table.max_bytes)
        attributes = {
            role: self._take_attribute(role, columns[0])
            for role, columns in (shared | roles).items()
            if len(columns) == 1
            and role not in _NON_ATTRIBUTE_ROLES
            and not (role in ("ban", "role") and role in roles)
        }
        constant = np.zeros(count, np.int32)
        if self._is_swapped is not None:
            # Either report of a game must give the same order of sides, also in a draw.
            positions = (self._is_swapped[self.kept] ^ bool(side)).astype(np.int32)
            attributes[EXPORT_MARKER] = DictionaryColumn.from_codes(["1", "2"], positions)
        elif "side" in roles or get_winner_side(list(self.layout.sides)):
            attributes[EXPORT_MARKER] = DictionaryColumn.from_codes([name], constant)
        else:
            attributes["side"] = DictionaryColumn.from_codes([name], constant)
        blank = DictionaryColumn.create_blank(count)
        result = None if results is None else results[side, self.kept]
        times = np.full(count, UNTIMED)
        return Rows(self.game[self.kept], result, blank, blank, times, None, attributes)

    def build_member_rows(self, side_rows: Rows, name: str, roles: RoleColumns) -> list[Rows]:
        """Return rows for the members, actions and bans of the side `name`."""
        count, blocks = len(self.kept), []
        member_count = len(roles.get("player", ()))
        listed = {role: roles[role] for role in MEMBER_ROLES if len(roles.get(role, ())) > 1}
        for role in (role for role, columns in listed.items() if len(columns) != member_count):
            reason = "Name one column, or one for each player."
            raise InvalidSpec.from_field(f"columns.sides.{name}.{role}", reason)
        check_cell_count(count * member_count * 4, self.table.max_bytes)
        for position in range(member_count if listed else 0):
            blank = DictionaryColumn.create_blank(count)
            block = create_action_rows(side_rows, np.arange(count), blank, "")
            block.attributes |= {role: own[position][self.kept] for role, own in listed.items()}
            blocks.append(block)
        role_columns = roles.get("role") or [
            DictionaryColumn.from_codes([role_name], np.zeros(len(self.table), np.int32))
            for role_name in self.layout.mapping.role_names[name]
        ]
        for role, kind in (("action", ""), ("ban", BAN)):
            elements = self._read_kept_elements(name, role)
            check_cell_count(len(elements.rows) * 4, self.table.max_bytes)
            indices = self._kept_indices[elements.rows]
            block = create_action_rows(side_rows, indices, elements.values, kind)
            if role == "action" and listed and elements.width == member_count:
                block.attributes["player"] = _take_parallel(roles["player"], elements)
            if role == "action" and role_columns and elements.width == len(role_columns):
                block.role = _take_parallel(role_columns, elements)
            blocks.append(block)
        return blocks

    def _read_kept_elements(self, name: str, role: str) -> Elements:
        elements = read_elements(self.table, self.layout, self.layout.sides[name].get(role, []))
        is_kept = self._kept_indices[elements.rows] >= 0
        values = elements.values.map_values(collapse_spaces)[is_kept]
        return Elements(elements.rows[is_kept], elements.positions[is_kept], values, elements.width)

    def build_move_rows(self, base: Rows, shared: RoleColumns, moves: MoveLists) -> Rows:
        """Return a row for each move. `base` has all first sides, and then all second sides."""
        cells = shared["moves"][0].codes[self.kept]
        check_cell_count(int(np.diff(moves.offsets)[cells].sum()) * 4, self.table.max_bytes)
        starts_second = moves.starts_second[cells]
        if "fen" in shared:
            starts_second |= shared["fen"][0].evaluate_predicate(lambda fen: " b " in fen)[
                self.kept
            ]
        offsets, move_indices = take_ranges(moves.offsets, cells)
        games = compute_row_ids(offsets)
        plies = np.arange(len(games)) - offsets[games] + starts_second[games]
        block = create_action_rows(
            base, games + plies % 2 * len(cells), moves.moves[move_indices], ""
        )
        return replace(block, time=plies + 1.0)


def _take_parallel(columns: list[DictionaryColumn], elements: Elements) -> DictionaryColumn:
    """Return, for each of `elements`, its row's value in the one of `columns` at its position."""
    joined = DictionaryColumn.concatenate(columns)
    codes = joined.codes.reshape(len(columns), -1)[elements.positions, elements.rows]
    return DictionaryColumn(joined.values, codes * (elements.positions >= 0))
