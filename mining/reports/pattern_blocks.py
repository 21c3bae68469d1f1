"""The table and the chart of patterns with an edge, which several documents share."""

from collections.abc import Sequence

from mining.reports import columns, formatting
from mining.reports.filters import get_view_name
from mining.reports.model import Block
from mining.schema.records import Json


def get_pattern_sides(pattern: Json, spec: Json) -> Json:
    """Return the `side_names` of `pattern`, with the side in view as + if there is one."""
    if view_name := get_view_name(spec):
        return {"+": view_name, "-": None}
    return pattern.get("side_names")


def format_pattern(pattern: Json, spec: Json) -> str:
    """Format the steps of the sided `pattern`, with the names of its sides."""
    return formatting.format_steps(pattern["steps"], spec, get_pattern_sides(pattern, spec))


def format_pattern_label(pattern: Json, spec: Json) -> str:
    """Format `pattern` with its match-up, as in `Terran: Bunker (TvZ)`."""
    suffix = f" ({pattern['matchup']})" if pattern.get("matchup") else ""
    return format_pattern(pattern, spec) + suffix


def build_edge_blocks(patterns: Sequence[Json], spec: Json) -> list[Block]:
    """Return a table and a chart of the win rates and the estimates of `patterns`."""

    def get_favoured_side(pattern: Json) -> str:
        if not pattern.get("significant"):
            return ""
        plus, minus = formatting.get_side_names(get_pattern_sides(pattern, spec))
        return (plus or "own side") if pattern["edge"] > 0 else (minus or formatting.OPPONENT)

    table = columns.build_table(
        patterns,
        *([] if isinstance((spec["where"] or {}).get("matchup"), str) else [columns.MATCHUP]),
        columns.define_text("Pattern", lambda pattern: format_pattern(pattern, spec)),
        columns.define_count("Games", "decisive"),
        columns.define_rate("Win rate", "win_rate"),
        columns.define_rate("Expected", "expected", is_detail=True),
        *columns.ESTIMATE,
        columns.P_VALUE,
        columns.define_text("Favours", get_favoured_side),
    )
    return [
        table,
        columns.create_estimate_note(
            f"{columns.BASELINE}. Games are those in which only one side played the pattern",
            table,
        ),
        columns.build_estimate_chart(patterns, lambda pattern: format_pattern_label(pattern, spec)),
    ]
