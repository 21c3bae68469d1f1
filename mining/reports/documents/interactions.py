"""The report of `interactions`: synergies and counters."""

from mining.reports import columns, formatting
from mining.reports.model import Document, Paragraph, Section
from mining.schema.records import Json
from mining.text.sentences import format_count

_MAX_QUOTED_ROWS = 2
_HEADINGS = {"synergy": "Synergies", "counter": "Counters"}
_PREPOSITIONS = {"synergy": "with", "counter": "against"}


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the strongest significant pairs, then show a table for each kind."""
    title = "Synergies and counters" + (f" of {spec['action']}" if spec.get("action") else "")
    rows = result["rows"]
    if not rows:
        return Document(title, result["summary"])
    strongest = sorted(rows, key=_rank_row)[:_MAX_QUOTED_ROWS]
    if significant := list(filter(columns.excludes_zero, strongest)):
        finding = " ".join(map(_format_row, significant))
    else:
        finding = (
            f"No listed pair wins or loses more than chance explains in "
            f"{format_count(result['games'], 'game')}. The largest estimate is for "
            f"{_format_label(strongest[0])}: {formatting.format_estimate(strongest[0])}."
        )
    kinds = {row["kind"] for row in rows}
    sections = [_build_section(kind, rows) for kind in _HEADINGS if kind in kinds]
    last = sections.pop()
    note = Paragraph(result["summary"], is_note=True)
    return Document(title, finding, [*sections, Section(last.heading, [*last.blocks, note])])


def _rank_row(row: Json) -> tuple[bool, float]:
    """Return a sort key that puts significant rows first, then large estimates of either sign."""
    return not columns.excludes_zero(row), -abs(row["estimate"])


def _format_label(row: Json) -> str:
    """Format the pair of `row`, as in `Axe against Io`, with any match-up."""
    suffix = f" in {row['matchup']}" if row["matchup"] else ""
    return f"{row['action']} {_PREPOSITIONS[row['kind']]} {row['other_action']}{suffix}"


def _format_row(row: Json) -> str:
    """State the record and the estimate of `row`."""
    return (
        f"{_format_label(row)} {formatting.format_record(row)}: "
        f"{formatting.format_estimate(row)} beyond what both are worth alone."
    )


def _get_favoured_side(row: Json) -> str:
    """Name the side that a significant `row` favours. Return "" for any other row."""
    if not columns.excludes_zero(row):
        return ""
    if row["kind"] == "counter":
        return row["action" if row["estimate"] > 0 else "other_action"]
    return "the pair" if row["estimate"] > 0 else formatting.OPPONENT


def _build_section(kind: str, all_rows: list[Json]) -> Section:
    """Return the table and the chart of the rows of `kind`."""
    rows = [row for row in all_rows if row["kind"] == kind]
    table = columns.build_table(
        rows,
        columns.MATCHUP,
        columns.define_text("Action", "action"),
        columns.define_text(_PREPOSITIONS[kind].capitalize(), "other_action"),
        *columns.define_outcome_columns(rows, "Sides"),
        *columns.ESTIMATE,
        columns.Q_VALUE,
        columns.define_text("Favours", _get_favoured_side),
        importance=_rank_row,
    )
    note = columns.create_estimate_note("what both actions are worth alone", table)
    chart = columns.build_estimate_chart(rows, _format_label)
    return Section(_HEADINGS[kind], [table, note, chart])
