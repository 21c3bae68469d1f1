"""The sentences, tables and charts of match-up rows, which `matchups` and `imbalances` share."""

from collections.abc import Sequence

from mining.reports import columns, formatting
from mining.reports.filters import get_view_name
from mining.reports.model import Table
from mining.schema.records import Json


def get_subject(row: Json, spec: Json) -> str:
    """Name the side whose record `row` is, such as `Zerg` or `Serral as Zerg`."""
    names = dict.fromkeys(filter(None, [get_view_name(spec), row["faction"]]))
    return " as ".join(names) or "selected side"


def format_pairing(row: Json, spec: Json) -> str:
    """Format both sides of `row`, as in `Protoss vs Zerg`."""
    return " vs ".join(filter(None, [get_subject(row, spec), row["against"]]))


def format_row_label(row: Json, spec: Json) -> str:
    """Format the sides and the group of `row`, as in `Protoss vs Zerg, Acropolis`."""
    return ", ".join(filter(None, [format_pairing(row, spec), formatting.format_group(row["by"])]))


def get_favoured_side(row: Json, spec: Json) -> str:
    """Name the side that a significant `row` favours. Return "" for any other row."""
    if not row["significant"]:
        return ""
    if row["edge"] > 0:
        return row["by"].get("player") or row["by"].get("team") or get_subject(row, spec)
    is_distinct = row["against"] and row["against"] != row["faction"]
    return row["against"] if is_distinct else f"the {formatting.OPPONENT}"


def format_row_record(row: Json, spec: Json) -> str:
    """State the record of `row`, and the win rate that its players were expected to have."""
    return (
        f"{get_subject(row, spec)} {formatting.format_record(row)}, where "
        f"{formatting.format_rate(row['expected'])} was expected"
    )


def format_row_finding(row: Json, spec: Json) -> str:
    """State whom the significant `row` favours, with its record."""
    label, favoured_side = format_row_label(row, spec), get_favoured_side(row, spec)
    return f"{label} favours {favoured_side}: {format_row_record(row, spec)}."


def build_matchup_table(rows: Sequence[Json], spec: Json) -> Table:
    """Return the table of `rows`. Small p-values matter most, then many games."""
    return columns.build_table(
        rows,
        columns.define_text("Match-up", lambda row: format_pairing(row, spec)),
        *columns.define_group_columns(rows),
        *columns.define_outcome_columns(rows),
        columns.define_rate("Expected", "expected"),
        *columns.ESTIMATE,
        columns.define_text("Favours", lambda row: get_favoured_side(row, spec)),
        importance=lambda row: (row["p_value"], -row["games"]),
    )
