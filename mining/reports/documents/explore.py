"""The report of `explore`."""

from mining.reports import columns, formatting
from mining.reports.filters import get_view_name
from mining.reports.model import ChartPoint, Document, IntervalChart, Paragraph, Section
from mining.schema.records import Json


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the record after the line, then list the actions that followed."""
    line, rows = spec["line"], result["next"]
    title = f"After {', '.join(item[:-1] for item in line)}" if line else "First actions"
    if not result["games"]:
        return Document(title, result["summary"])
    subject = _get_subject(spec)
    finding = f"{subject} {formatting.format_record(result)}."
    if rows:
        phrase = "by the opponent, against" if rows[0]["side"] == "-" else "with"
        finding += (
            f" The most played {'next' if line else 'first'} action is {rows[0]['name']}, "
            f"{phrase} which the side {formatting.format_record(rows[0])}."
        )
    has_opponent = any(row["side"] == "-" for row in rows)
    table = columns.build_table(
        rows,
        columns.define_text("Action", "name"),
        columns.define_text(
            "By",
            lambda row: {"+": "own side" * has_opponent, "-": formatting.OPPONENT}[row["side"]],
        ),
        columns.define_number(
            "Share", lambda row: formatting.format_rate(row["games"] / result["games"])
        ),
        *columns.define_outcome_columns(rows, "Sides"),
        columns.define_number(
            "Median time", lambda row: formatting.format_time(row["typical_time"], spec)
        ),
    )
    note = Paragraph(
        "Records are of the own side, also after an opponent's action." * has_opponent, True
    )
    points = [ChartPoint(row["name"], row["win_rate"]) for row in rows[: columns.MAX_CHART_POINTS]]
    chart = IntervalChart("Win rate after the most played actions", points, reference=0.5)
    return Document(title, finding, [Section("What came next", [table, note, chart])])


def _get_subject(spec: Json) -> str:
    """Name the + side: by the view, or else by its first action in the line."""
    if view_name := get_view_name(spec):
        return view_name
    if spec.get("view"):
        return "The selected side"
    for side, phrase in (("+", "played"), ("-", "faced")):
        for item in spec["line"]:
            if item[-1] == side:
                return f"The side that {phrase} {item[:-1]}"
    return "The side that acts first" if spec["sides"] == "both" else "All sides together"
