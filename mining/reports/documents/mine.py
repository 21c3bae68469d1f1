"""The report of a mining job. Its result has `total`, and the `patterns` from any `offset`."""

from dataclasses import replace

from mining.reports import columns, formatting
from mining.reports.filters import get_view_name
from mining.reports.model import (
    Block,
    ChartPoint,
    Document,
    IntervalChart,
    Paragraph,
    Section,
    Table,
)
from mining.reports.pattern_blocks import build_edge_blocks, format_pattern
from mining.schema.records import Json
from mining.text.sentences import format_count

_TITLES = {
    "support": "Frequent patterns",
    "balance": "Patterns by balance",
    "edge": "Patterns by edge",
}
_BALANCE_NOTE = (
    "Won and Lost count the games of a side with the pattern, and Balance is the share "
    "won. It does not allow for luck, factions or players: rank by edge for that."
)


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the first pattern, then list the patterns in rank order."""
    patterns, total, offset = result["patterns"], result["total"], result.get("offset", 0)
    title = "Rules" if spec["min_confidence"] is not None else _TITLES[spec["rank"]]
    count = format_count(total, "pattern")
    if not patterns:
        advice = "Lower offset." if total else "Lower the threshold, or loosen the constraints."
        return Document(title, f"Found {count}. {advice}")
    if spec["rank"] == "edge":
        finding, blocks = patterns[0]["text"], build_edge_blocks(patterns, spec)
    else:
        finding, blocks = _format_pattern_finding(patterns[0], spec), _build_blocks(patterns, spec)
    blocks = [
        replace(block, omitted_count=total - offset - len(patterns))
        if isinstance(block, Table)
        else block
        for block in blocks
    ]
    rank = f"It is number {offset + 1:,} of {count}, by {spec['rank']}."
    return Document(title, f"{finding} {rank}", [Section("Patterns", blocks)])


def _format_label(pattern: Json, spec: Json) -> str:
    """Format the steps of `pattern`. In a rule, `=>` precedes the last step."""
    steps = pattern["steps"]
    parts = [steps[:-1], steps[-1:]] if "confidence" in pattern else [steps]
    return " => ".join(
        format_pattern({"steps": part}, spec)
        if "dual_support" in pattern
        else formatting.format_steps(part, spec, is_sided=False)
        for part in parts
    )


def _format_pattern_finding(pattern: Json, spec: Json) -> str:
    """State the counts of `pattern`."""
    sentence = f"{_format_label(pattern, spec)}, in {format_count(pattern['support'], 'sequence')}."
    if "dual_support" in pattern:
        sentence = (
            f"With {_format_label(pattern, spec)}, {get_view_name(spec) or 'a side'} "
            f"won {pattern['support']:,} "
            f"and lost {pattern['dual_support']:,} ({formatting.format_rate(pattern['balance'])})."
        )
    if "confidence" in pattern:
        sentence += f" The last step follows in {formatting.format_rate(pattern['confidence'])}."
    return sentence


def _build_blocks(patterns: list[Json], spec: Json) -> list[Block]:
    """Return the table of the counts of `patterns`, and with sides a chart of their balance."""
    is_sided = "dual_support" in patterns[0]
    table = columns.build_table(
        patterns,
        columns.define_text("Pattern", lambda pattern: _format_label(pattern, spec)),
        columns.define_count("Won" if is_sided else "Support", "support"),
        *columns.BALANCE,
        columns.define_rate("Confidence", "confidence"),
        columns.define_number("Lift", lambda row: f"{row['lift']:.2f}" if "lift" in row else ""),
    )
    if not is_sided:
        return [table]
    points = [
        ChartPoint(
            _format_label(row, spec), row["balance"], row["balance_low"], row["balance_high"]
        )
        for row in patterns[: columns.MAX_CHART_POINTS]
    ]
    chart = IntervalChart("Balance of the first patterns, with 95% intervals", points, 0.5)
    return [chart, table, Paragraph(_BALANCE_NOTE, is_note=True)]
