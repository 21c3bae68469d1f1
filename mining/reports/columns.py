"""Tables and charts from a result's entries, and the columns that several documents share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mining.reports import formatting
from mining.reports.model import ChartPoint, Column, IntervalChart, Paragraph, Table
from mining.schema.records import Json
from mining.text.sentences import to_sentence_case

MAX_CHART_POINTS = 20
BASELINE = "what those sides would have won anyway"

type CellFormatter = Callable[[Json], str | None]
type SortKey = Callable[[Json], Any]


class ColumnSpec(NamedTuple):
    """A column, and the function that formats an entry's cell in it."""

    column: Column
    format_cell: CellFormatter


def define_text(header: str, source: str | CellFormatter, is_detail: bool = False) -> ColumnSpec:
    """Define a left-aligned column of the field named `source`, or of `source(entry)`."""
    column = Column(header, is_numeric=False, is_detail=is_detail)
    return ColumnSpec(column, source if callable(source) else lambda entry: entry.get(source))


def define_number(header: str, format_cell: CellFormatter, is_detail: bool = False) -> ColumnSpec:
    """Define a right-aligned column of `format_cell(entry)`."""
    return ColumnSpec(Column(header, is_detail=is_detail), format_cell)


def define_count(header: str, field: str, is_detail: bool = False) -> ColumnSpec:
    """Define a column of the integer `field`."""
    return define_number(header, lambda row: formatting.format_integer(row.get(field)), is_detail)


def define_rate(header: str, field: str, is_detail: bool = False) -> ColumnSpec:
    """Define a column of the fraction `field`, in percent."""
    return define_number(header, lambda row: formatting.format_rate(row.get(field)), is_detail)


def define_group_columns(entries: Sequence[Json]) -> list[ColumnSpec]:
    """Define a column for each attribute in the `by` of `entries`."""

    def define_attribute(name: str) -> ColumnSpec:
        return define_text(to_sentence_case(name), lambda row: row["by"][name] or "unknown")

    return list(map(define_attribute, entries[0]["by"] if entries else ()))


def define_outcome_columns(entries: Sequence[Json], header: str = "Games") -> list[ColumnSpec]:
    """Define the count under `header`, the record and the win rate. Draws show only if any."""
    has_draws = any(entry["draws"] for entry in entries)
    fields = ("wins", "draws", "losses") if has_draws else ("wins", "losses")
    return [
        define_count(header, "games"),
        define_number(
            "W-D-L" if has_draws else "W-L",
            lambda row: "-".join(f"{row[field]:,}" for field in fields),
            is_detail=True,
        ),
        define_number(
            "Win rate", lambda row: formatting.format_rate(formatting.compute_win_rate(row))
        ),
    ]


MATCHUP = define_text("Match-up", "matchup")
ESTIMATE = (
    define_number("Est. edge", lambda row: formatting.format_difference(row.get("estimate"))),
    define_number("95% interval", formatting.format_estimate_interval),
)
BALANCE = (
    define_count("Lost", "dual_support"),
    define_rate("Balance", "balance"),
    define_number("95% interval", lambda row: formatting.format_rate_interval(row, "balance")),
)
P_VALUE = define_number("p", lambda row: formatting.format_probability(row.get("p_value")), True)
Q_VALUE = define_number("q", lambda row: formatting.format_probability(row.get("q_value")), True)


def create_estimate_note(reference: str, table: Table | None = None) -> Paragraph:
    """Explain estimates as relative to `reference`, and Favours, unless it is empty in `table`."""
    text = f"Est. edge: the points of win rate to expect in new games, relative to {reference}."
    if table is None or any(row[-1] for row in table.rows):
        text += " Favours is filled in only where chance does not explain the edge."
    return Paragraph(text, is_note=True)


def build_table(
    entries: Sequence[Json], *specs: ColumnSpec, importance: SortKey | None = None
) -> Table:
    """Return a table with a row per entry. The sort key `importance` is least for the top row."""
    ranks: list[float] | None = None
    if importance:
        ranks = [0] * len(entries)
        keys = list(map(importance, entries))
        for rank, index in enumerate(sorted(range(len(entries)), key=keys.__getitem__)):
            ranks[index] = rank
    rows = [[spec.format_cell(entry) or "" for spec in specs] for entry in entries]
    return Table([spec.column for spec in specs], rows, ranks)


def excludes_zero(entry: Json) -> bool:
    """Return whether the interval of `entry`'s estimate lies on one side of 0."""
    return (entry.get("estimate_low") or 0) > 0 or (entry.get("estimate_high") or 0) < 0


def build_estimate_chart(
    entries: Sequence[Json],
    format_label: Callable[[Json], str],
    is_marked: Callable[[Json], bool] = excludes_zero,
) -> IntervalChart:
    """Plot the estimates of `entries`. Of too many, it has the marked and then the largest ones."""
    estimated = [entry for entry in entries if entry.get("estimate") is not None]
    estimated.sort(key=lambda entry: (not is_marked(entry), -abs(entry["estimate"])))
    points = [
        ChartPoint(
            format_label(entry),
            entry["estimate"],
            entry["estimate_low"],
            entry["estimate_high"],
            is_marked(entry),
        )
        for entry in sorted(estimated[:MAX_CHART_POINTS], key=lambda entry: -entry["estimate"])
    ]
    title = "Estimated edge in points, with 95% intervals"
    if len(estimated) > len(points):
        title += f": the {len(points)} strongest of {len(estimated):,}"
    if any(point.is_marked for point in points):
        title += ". Chance does not explain a filled point"
    return IntervalChart(title, points)
