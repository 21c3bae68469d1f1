"""The report of `actions`: a tier list."""

from itertools import groupby

from mining.reports import columns, formatting
from mining.reports.filters import get_view_name
from mining.reports.model import Block, Document, Paragraph, Section
from mining.schema.records import Json
from mining.text.sentences import format_count

_MAX_QUOTED_ROWS = 2


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the best and the worst actions, then list every group in the result's order."""
    groups = groupby(result["rows"], lambda row: (row["matchup"], row["by"]))
    rows = [row | {"index": index} for _, group in groups for index, row in enumerate(group)]
    by = list(rows[0]["by"]) if rows else []
    title = f"Tier list by {formatting.join_phrases(by)}" if by else "Tier list"
    if not rows:
        return Document(title, result["summary"])

    def get_favoured_side(row: Json) -> str:
        if not _is_significant(row):
            return ""
        own_side = get_view_name(spec) or row["faction"] or "side with it"
        return own_side if row["estimate"] > 0 else formatting.OPPONENT

    table = columns.build_table(
        rows,
        columns.MATCHUP,
        *columns.define_group_columns(rows),
        columns.define_text("Action", "action"),
        columns.define_text("Side", "faction", is_detail=True),
        *columns.define_outcome_columns(rows, "Sides"),
        columns.define_rate("Use", "use", is_detail=True),
        columns.define_rate("Banned", "ban_rate"),
        *columns.ESTIMATE,
        columns.Q_VALUE,
        columns.define_text("Favours", get_favoured_side),
        importance=lambda row: (
            (0, -abs(row["estimate"])) if _is_significant(row) else (1, row["index"])
        ),
    )
    blocks: list[Block] = [
        columns.build_estimate_chart(
            [row for row in rows if row["q_value"] is not None], _format_label, _is_significant
        ),
        table,
        columns.create_estimate_note(columns.BASELINE, table),
        Paragraph(result["summary"], is_note=True),
    ]
    return Document(title, _format_finding(rows, result["games"]), [Section("Actions", blocks)])


def _is_significant(row: Json) -> bool:
    """Return whether `row` was tested, and its interval, which agrees with the test, excludes 0."""
    return row["q_value"] is not None and columns.excludes_zero(row)


def _format_label(row: Json) -> str:
    """Format the action of `row` with its match-up and group, as in `Stargate in PvZ`."""
    group = ", ".join(filter(None, [row["matchup"], formatting.format_group(row["by"])]))
    return f"{row['action']} in {group}" if group else row["action"]


def _format_finding(rows: list[Json], game_count: int) -> str:
    """Quote the significant rows with the largest estimates, or else the best tested row."""

    def format_rows(quoted_rows: list[Json]) -> str:
        return "; ".join(
            f"{_format_label(row)}, {formatting.format_estimate(row)}"
            for row in quoted_rows[:_MAX_QUOTED_ROWS]
        )

    games = format_count(game_count, "game")
    tested = [row for row in rows if row["q_value"] is not None]
    tested.sort(key=lambda row: -row["estimate"])
    if not tested:
        return f"These {games} cannot judge any action: nearly all sides, or too few, play each."
    significant = list(filter(_is_significant, tested))
    if not significant:
        return (
            f"No action wins or loses more than chance explains in {games}. "
            f"The best estimate is for {format_rows(tested[:1])}."
        )
    best = [row for row in significant if row["estimate"] > 0]
    worst = [row for row in reversed(significant) if row["estimate"] < 0]
    sentences = [
        f"{label}: {format_rows(group)}."
        for label, group in (("Best", best), ("Worst", worst))
        if group
    ]
    count = f"{len(significant):,} of {format_count(len(tested), 'tested row')}"
    return " ".join([*sentences, f"Chance does not explain {count} in {games}."])
