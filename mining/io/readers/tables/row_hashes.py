"""Hashes of the rows of a table of games, and the ids that are derived from them."""

import numpy as np

from mining.io.readers.tables.cell_lists import read_elements
from mining.io.readers.tables.game_results import RoleColumns
from mining.io.readers.tables.layout import ROW_KEY, Layout
from mining.io.readers.tables.mapping import ACTION_ROLES
from mining.io.readers.tables.moves import MoveLists
from mining.io.readers.tables.table import Table
from mining.model.games.column import DictionaryColumn
from mining.model.games.digests import mix_bits
from mining.runtime.array_types import Codes, Hashes, Mask

# Two players do not repeat a game of this many moves on one date by chance.
_MIN_UNIQUE_MOVE_COUNT = 20
# The rounds of one game agree on these.
_IDENTITY_ROLES = ("moves", "player", "team", "faction", "result", *ACTION_ROLES)
# With these side names, a row is one side's report of a game that the other may also report.
REPORT_SIDE_NAMES = ("reporter", "opponent")


def collapse_spaces(cell: str) -> str:
    return " ".join(cell.split())


def hash_rows(
    table: Table,
    layout: Layout,
    shared: RoleColumns,
    sides: dict[str, RoleColumns],
    results: Codes | None,
    identity_only: bool,
) -> Hashes:
    """Hash each row, whatever the order of the columns or the way results are written.

    Stored ids depend on this hash. With `identity_only`, it covers only _IDENTITY_ROLES.
    """
    hashes = np.zeros(len(table), np.uint64)
    if identity_only and len(shared["game"][0].values) > len(table):
        return hashes  # All ids are distinct.
    for side, roles in enumerate((shared, *sides.values())):
        hashed_roles = {
            role: columns
            for role, columns in roles.items()
            if (role in _IDENTITY_ROLES or not identity_only)
            and (role != "result" or results is None)
        }
        hashes += _hash_roles(hashed_roles, side, len(table))
    for side, (name, roles) in enumerate(sides.items(), 1):
        hashes += _hash_action_lists(table, layout, name, roles, side)
    if results is not None:
        hashes += mix_bits((results[0] * 4 + results[1]).astype(np.uint64))
    return hashes


def _hash_roles(roles: RoleColumns, salt: int, row_count: int) -> Hashes:
    hashes = np.zeros(row_count, np.uint64)
    for role, columns in roles.items():
        for position, column in enumerate(columns if role != ROW_KEY else ()):
            # In moves, B is a bishop and b a pawn.
            column = column.map_values(collapse_spaces if role == "moves" else str.casefold)
            hashes += column.compute_hashes(f"{salt} {role} {position}")
    return hashes


def _hash_action_lists(
    table: Table, layout: Layout, name: str, roles: RoleColumns, salt: int
) -> Hashes:
    """Hash the actions and bans of the side `name` that are not among its plain `roles`."""
    hashes = np.zeros(len(table), np.uint64)
    for role in ACTION_ROLES:
        if role in layout.sides[name] and role not in roles:
            elements = read_elements(table, layout, layout.sides[name][role])
            np.add.at(hashes, elements.rows, elements.values.compute_hashes(f"{salt} {role}"))
    return hashes


def has_report_rows(layout: Layout) -> bool:
    """Return whether the two rows of a game, one from each side, must be matched by content."""
    return (
        {name.casefold() for name in layout.sides} == set(REPORT_SIDE_NAMES)
        and {"game", "moves"}.isdisjoint(layout.shared)
        and not layout.mapping.joins
    )


def hash_reports(
    table: Table,
    layout: Layout,
    shared: RoleColumns,
    sides: dict[str, RoleColumns],
    results: Codes | None,
) -> tuple[Hashes, Mask]:
    """Return a hash of each row that is independent of the order of its sides.

    Also return the rows whose sides are in the reverse of a canonical order.
    """
    hashes, first, second = (
        _hash_roles({role: roles[role] for role in roles if role != "result"}, 0, len(table))
        for roles in (shared, *sides.values())
    )
    for side, (name, side_hashes) in enumerate(zip(sides, (first, second), strict=True)):
        side_hashes += _hash_action_lists(table, layout, name, sides[name], 0)
        if results is not None:
            side_hashes += results[side].astype(np.uint64)
    is_swapped = first > second
    return hashes + mix_bits(first) + mix_bits(second), is_swapped


def mark_identified_reports(
    shared: RoleColumns, sides: dict[str, RoleColumns], row_count: int
) -> Mask:
    """Return which rows have a date, and a player or a team on both sides."""
    blank = [DictionaryColumn.create_blank(row_count)]
    is_identified: Mask = shared.get("date", blank)[0].codes > 0
    for roles in sides.values():
        is_identified &= np.any(
            [roles.get(role, blank)[0].codes > 0 for role in ("player", "team")], 0
        )
    return is_identified


def mark_unique_rows(
    shared: RoleColumns, sides: dict[str, RoleColumns], moves: MoveLists | None, row_count: int
) -> Mask:
    """Return which rows could not equal another game's row by chance."""
    if not (moves and "date" in shared and all("player" in roles for roles in sides.values())):
        return np.zeros(row_count, bool)
    is_unique = np.diff(moves.offsets)[shared["moves"][0].codes] >= _MIN_UNIQUE_MOVE_COUNT
    has_players = np.all([roles["player"][0].codes > 0 for roles in sides.values()], 0)
    return is_unique & has_players & (shared["date"][0].codes > 0)


def derive_ids(table: Table, row_hashes: Hashes, is_unique: Mask) -> DictionaryColumn:
    """Equal rows get the ids HASH, HASH-2, HASH-3…, or all HASH where `is_unique` is set."""
    occurrences = np.ones(len(table), np.int64)
    occurrences[~is_unique] = table.survey.count_occurrences(row_hashes[~is_unique])
    return DictionaryColumn.from_values(
        [
            f"{row_hash:016x}-{occurrence}" if occurrence > 1 else f"{row_hash:016x}"
            for row_hash, occurrence in zip(row_hashes.tolist(), occurrences.tolist(), strict=True)
        ]
    )
