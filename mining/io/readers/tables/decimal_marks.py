"""Detection of the decimal mark of a table's numeric columns."""

import re
from collections.abc import Container

import pyarrow as pa
import pyarrow.compute as pc

from mining.io.readers.tables.table import Table

_SIGN = "^[-+\u2212]?"
_GROUPED_RATING = re.compile(r"[1-9]\.\d{3}")
# Below 1,000 a rating has no separator. 0 and words are unknown ratings.
_UNGROUPED_RATING = re.compile(r"[1-9]\d\d|0|\D*")


def resolve_decimal_marks(
    table: Table, roles: dict[int, str], plain_indices: Container[int]
) -> dict[int, str | None]:
    """Return the decimal mark for each column index in `roles`, or None without evidence.

    A column's own cells take precedence over the other columns, and those over stored decisions.
    The columns at `plain_indices` are known to parse as floats, so they have no decimal comma.
    """
    survey = table.survey
    observed = {
        index: [
            mark
            for mark in ",."
            if survey.is_true_in_any_batch(
                (mark, index),
                (mark == "." or index not in plain_indices) and _has_mark(table, index, mark),
            )
        ]
        for index in roles
        if not _is_typed_number(table, index)
    }
    # "," sorts first: where one column has 41,5, another's 4.200 is in the thousands.
    table_mark = min((mark for marks in observed.values() for mark in marks), default=None)
    if table.has_formatted_floats:
        table_mark = table_mark or "."
    else:
        table_mark = survey.resolve_decision("decimal_mark", table_mark)
    is_consistent = table_mark == survey.stored_decisions.get("decimal_mark")
    ratings = [index for index in observed if roles[index] == "rating"]
    has_grouped_ratings = _has_thousands_points(table, ratings)
    resolved: dict[int, str | None] = dict.fromkeys(roles, ".")
    for index, marks in observed.items():
        column_mark = min(marks, default=None)
        if not table.has_formatted_floats and (column_mark or is_consistent):
            column_mark = survey.resolve_decision(f"{roles[index]}.decimal_mark", column_mark)
        resolved[index] = column_mark or table_mark
        if not resolved[index] and has_grouped_ratings and index in ratings:
            resolved[index] = ","
    return resolved


def _has_thousands_points(table: Table, indices: list[int]) -> bool:
    """Return whether the ratings in the columns at `indices` are all like 1.683 or 950."""
    cells = [
        cell
        for index in indices
        for cell in table.read_text(index).values
        if not _UNGROUPED_RATING.fullmatch(cell)
    ]
    has_points = table.survey.is_true_in_any_batch("has grouped ratings", bool(cells))
    has_others = table.survey.is_true_in_any_batch(
        "has other ratings", not all(map(_GROUPED_RATING.fullmatch, cells))
    )
    return bool(has_points and not has_others)


def _is_typed_number(table: Table, index: int) -> bool:
    data_type = table.cells.column(index).type
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
    return any(check(data_type) for check in checks)


def _has_mark(table: Table, index: int, mark: str) -> bool:
    """Whether some cell is a number only if `mark` is the decimal mark."""
    column, other_mark = table.cells.column(index), "." if mark == "," else ","
    if pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type):
        arrays = [chunk.dictionary for chunk in column.chunks]
    else:
        arrays = [pa.array(table.read_text(index).values, pa.large_string())]
    fraction = rf"{_SIGN}[\d{other_mark}:'\x{{2019}}\pZ]*[{mark}]\d+([eE][-+]?\d+)?$"
    millions = rf"{_SIGN}[1-9]\d{{0,2}}([{other_mark}]\d{{3}}){{2,}}$"
    ambiguous = rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
    for array in arrays:
        cells = pc.utf8_trim_whitespace(array)
        matches = cells.filter(pc.match_substring_regex(cells, f"{fraction}|{millions}"))
        if pc.match_substring_regex(matches, ambiguous).false_count:
            return True
    return False
