"""The report of `matchups`."""

from itertools import groupby

from mining.reports import columns, formatting, matchup_blocks
from mining.reports.model import Block, ChartPoint, Document, LineChart, Paragraph, Section
from mining.schema.records import Json
from mining.text.sentences import format_count

_MAX_QUOTED_ROWS = 3
_MAX_TREND_CHARTS = 6
_PERIOD_ATTRIBUTES = "month", "year", "version", "date"


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the rows that chance does not explain, then show every row."""
    rows = result["rows"]
    by = list(rows[0]["by"]) if rows else []
    title = f"Match-ups by {formatting.join_phrases(by)}" if by else "Match-ups"
    if not rows:
        return Document(title, result["summary"])
    reference = "the match-up as a whole" if by else "an even game between equal players"
    charts: list[Block] = [
        columns.build_estimate_chart(
            rows,
            lambda row: matchup_blocks.format_row_label(row, spec),
            lambda row: row["significant"],
        )
    ]
    if len(by) == 1 and by[0] in _PERIOD_ATTRIBUTES:
        charts = _build_trend_charts(rows, spec) or charts
    setting = reference if by else "an even game, given their strength"
    table = matchup_blocks.build_matchup_table(rows, spec)
    blocks = [
        *charts,
        table,
        Paragraph(f"Expected: what these players would win in {setting}.", is_note=True),
        columns.create_estimate_note(reference, table),
    ]
    return Document(
        title,
        _format_finding(result, spec, reference),
        [Section("Win rate of the side named first", blocks)],
    )


def _format_finding(result: Json, spec: Json, reference: str) -> str:
    """Quote the significant rows, or else state that none differs from `reference`."""
    rows = sorted(result["rows"], key=lambda row: (row["p_value"], -abs(row["estimate"] or 0)))
    games = format_count(result["games"], "game")
    significant = [row for row in rows if row["significant"]]
    if not significant:
        return (
            f"In {games}, no win rate differs from {reference} by more than chance. "
            f"The strongest evidence is for {matchup_blocks.format_row_label(rows[0], spec)}: "
            f"{matchup_blocks.format_row_record(rows[0], spec)}."
        )
    sentences = [matchup_blocks.format_row_finding(r, spec) for r in significant[:_MAX_QUOTED_ROWS]]
    if len(rows) > 1:
        sentences.append(
            f"Chance does not explain {len(significant):,} of {len(rows):,} rows from {games}."
        )
    return " ".join(sentences)


def _build_trend_charts(rows: list[Json], spec: Json) -> list[Block]:
    """Return a chart of each match-up's win rate by period, or none if there are too many."""
    charts: list[Block] = []
    for pairing, group in groupby(rows, lambda row: matchup_blocks.format_pairing(row, spec)):
        points = [
            ChartPoint(
                formatting.format_group(row["by"]),
                row["win_rate"],
                row["win_rate_low"],
                row["win_rate_high"],
                row["significant"],
            )
            for row in group
            if all(row["by"].values())
        ]
        charts.append(LineChart(f"{pairing}: win rate, with 95% intervals", points))
    return charts if len(charts) <= _MAX_TREND_CHARTS else []
