"""Who starts and who won, in a table with one row for each game."""

import numpy as np

from mining.io.readers.tables import results
from mining.io.readers.tables.layout import Layout, create_mapping_error, get_winner_side
from mining.io.readers.tables.scores import compare_scores, read_numbers
from mining.io.readers.tables.table import Table
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn
from mining.runtime.array_types import Codes, Mask

# The columns of each role or attribute, as text.
type RoleColumns = dict[str, list[DictionaryColumn]]

# Up to this share of rows may name neither side. Those games are left out, and reported.
_MAX_UNNAMED_WINNER_SHARE = 0.02


def order_sides(table: Table, layout: Layout, is_chess: bool) -> list[str]:
    """Return the sides' names, starting with the one that moves first and opens a score."""
    names = list(layout.sides)
    first = layout.mapping.first_side or results.find_first_seat(names)
    ordered = sorted(names, key=lambda name: name != first)
    if first and not layout.mapping.first_side and first.lower() in ("white", "w") and not is_chess:
        white_start, other_start = (
            min(
                (layout.columns[i].sources[0] for own in layout.sides[name].values() for i in own),
                default=0,
            )
            for name in ordered
        )
        has_scores = "result" in layout.shared and results.is_score_column(
            table, table.read_text(layout.shared["result"][0])
        )
        if other_start < white_start and ("moves" in layout.shared or has_scores):
            error = create_mapping_error(
                table,
                f"{ordered[1]} is listed before {first}, so either may move first and have "
                "a score's first number. Name that side with `first`",
            )
            error.amendments = [{"first": name} for name in reversed(ordered)]
            raise error
    return ordered


def read_results(
    table: Table, layout: Layout, shared: RoleColumns, sides: dict[str, RoleColumns]
) -> tuple[Codes | None, Mask]:
    """Return the results, shape (2, row_count), and which rows name no side as their winner."""
    is_unreadable = np.zeros(len(table), bool)
    if "result" in shared:
        return _read_game_results(table, shared["result"][0], sides)
    if any("result" in roles for roles in sides.values()):
        return _read_side_results(table, sides), is_unreadable
    winner = get_winner_side(list(sides))
    if all("score" in roles for roles in sides.values()):
        first = compare_scores(
            *(read_numbers(table, layout.sides[name]["score"][0], "score") for name in sides)
        )
    elif winner:
        first = np.full(len(table), Result.UNKNOWN, np.int8)
    else:
        return None, is_unreadable
    if winner:
        # Scores only mark the draws: a winner by retirement may have the lower score, or none.
        first[first != Result.DRAW] = Result.WIN if next(iter(sides)) == winner else Result.LOSS
    return np.array([first, results.OPPOSITE[first]], np.int8), is_unreadable


def _read_side_results(table: Table, sides: dict[str, RoleColumns]) -> Codes:
    blank = [DictionaryColumn.create_blank(len(table))]
    columns = [roles.get("result", blank)[0] for roles in sides.values()]
    row_indices = np.tile(np.arange(len(table)), 2)
    words = results.resolve_result_words(table, DictionaryColumn.concatenate(columns), row_indices)
    given = np.array(
        [
            results.parse_result_column(table, column, words, name)
            for name, column in zip(sides, columns, strict=True)
        ]
    )
    return np.where(given == Result.UNKNOWN, results.OPPOSITE[given[::-1]], given)


def _read_game_results(
    table: Table, cells: DictionaryColumn, sides: dict[str, RoleColumns]
) -> tuple[Codes, Mask]:
    """Each of `cells` is a score, a draw, or the winner's side, seat, team or player."""
    if results.is_score_column(table, cells):
        first = results.parse_result_column(table, cells, results.RESULTS)
        return np.array([first, results.OPPOSITE[first]]), np.zeros(len(table), bool)
    is_named = np.zeros((2, len(table)), bool)
    for side, (name, roles) in enumerate(sides.items()):
        own_name = DictionaryColumn(["", name], np.ones(len(table), np.int32))
        labels = [label for role in ("player", "team") for label in roles.get(role, ())]
        for label in roles.get("side", [own_name]) + labels:
            is_named[side] |= results.match_winner_names(cells, label)
    for side, (name, roles) in enumerate(sides.items()):
        # These name the winner only where no seat, player or team does.
        own_name = DictionaryColumn(["", name], np.ones(len(table), np.int32))
        is_open = ~is_named[1 - side] if "side" in roles else ~is_named.any(0)
        for label in (own_name, *roles.get("account", ())):
            is_named[side] |= is_open & results.match_winner_names(cells, label)
    has_no_winner = cells.evaluate_predicate(results.parse_undecided_result) & ~is_named.any(0)
    is_unreadable = (is_named[0] == is_named[1]) & ~has_no_winner
    if is_unreadable.mean() > _MAX_UNNAMED_WINNER_SHARE:
        cell = cells.values[cells.codes[is_unreadable.argmax()]]
        table.reject_rows(
            is_unreadable,
            f"the result {cell[:60]!r} does not name one side. "
            f"Write {' or '.join(sides)}, the winner's name, 1-0, 0-1 or draw. "
            "If it is one side's result, name its column within `sides`",
        )
    by_name = results.resolve_named_results(cells, is_named)
    return np.where(is_named[::-1], np.int8(Result.LOSS), by_name), is_unreadable
