"""The document of a scouting report, which `player` and `team` share."""

from collections.abc import Sequence

from mining.reports import columns
from mining.reports.model import Block, BulletList, ChartPoint, IntervalChart, Paragraph, Section
from mining.reports.opening_blocks import build_opening_blocks
from mining.reports.pattern_blocks import build_edge_blocks
from mining.reports.truncation import limit_entries
from mining.schema.records import Json

# Picks or bans in a table, unless the request has `top`.
_DEFAULT_ROW_COUNT = 25


def build_use_blocks(
    entries: Sequence[Json], header: str, reference: Json, spec: Json
) -> list[Block]:
    """Return the table of the picks or bans `entries`, with their use by others in `reference`."""
    table = columns.build_table(
        entries,
        columns.define_text(header, "action"),
        columns.define_text("Role", "role"),
        *columns.define_outcome_columns(entries),
        columns.define_rate("Use", "use"),
        columns.define_rate("Others' use", "reference_use"),
        columns.define_rate("Next game", "chance"),
    )
    return [
        limit_entries(table, spec["top"] or _DEFAULT_ROW_COUNT),
        Paragraph(reference["text"] if reference else "", is_note=True),
    ]


def build_scouting_sections(
    result: Json, spec: Json, extra_sections: Sequence[Section] = ()
) -> list[Section]:
    """Return the sections of the scouting `result`, with `extra_sections` after its picks."""
    matchups = [entry for entry in result["matchups"] if entry["matchup"]]
    record = columns.build_table(
        matchups, columns.MATCHUP, *columns.define_outcome_columns(matchups)
    )
    pick_chart = IntervalChart(
        "Use of the most played picks",
        [
            ChartPoint(pick["action"] + (f" ({pick['role']})" if pick["role"] else ""), pick["use"])
            for pick in result["picks"][: columns.MAX_CHART_POINTS]
        ],
        reference=None,
    )
    opening_chart = columns.build_estimate_chart(
        result["openings"],
        lambda entry: ": ".join(
            filter(None, [entry["matchup"] or entry["faction"], entry["name"]])
        ),
    )
    return [
        Section("Record", [record]),
        Section("Weaknesses", build_edge_blocks(result["weaknesses"], spec)),
        Section("Strengths", build_edge_blocks(result["strengths"], spec)),
        Section(
            "Picks",
            [pick_chart, *build_use_blocks(result["picks"], "Pick", result["reference"], spec)],
        ),
        *extra_sections,
        Section("Next opening", [BulletList([entry["text"] for entry in result["next_opening"]])]),
        Section("Openings", [*build_opening_blocks(result["openings"]), opening_chart]),
        Section("Habits", [BulletList(_list_habits(result["signature"]))]),
    ]


def _list_habits(habits: Sequence[Json]) -> list[str]:
    """Return the sentences of `habits`, the significant ones first."""
    return [habit["text"] for habit in sorted(habits, key=lambda habit: not habit["significant"])]
