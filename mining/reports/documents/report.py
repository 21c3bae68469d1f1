"""The report of `report`: the balance memo, with the tables and charts of its analyses' reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from mining.reports import columns, formatting, matchup_blocks
from mining.reports.documents import actions, compare, interactions, matchups
from mining.reports.model import (
    Block,
    BulletList,
    ChartPoint,
    Document,
    IntervalChart,
    Paragraph,
    Section,
    Table,
)
from mining.reports.pattern_blocks import build_edge_blocks
from mining.reports.truncation import limit_entries
from mining.schema.records import Json
from mining.text.sentences import format_count, to_sentence_case

MAX_TABLE_ROWS = 30
MAX_BAN_ROWS = 10
# The win rate of a smaller map, version or period is mostly noise, and would dominate a chart.
MIN_GROUP_GAMES = 20
# The tier list shows about this many of the best rows, and as many of the worst, over all groups.
_TIER_LIST_END_ROWS = 20
_MIN_GROUP_END_ROWS, _MAX_GROUP_END_ROWS = 1, 10
_MAX_TIER_LIST_ROWS = 60
# Of the pairs that are not significant, those among this many best are shown.
_MIN_INTERACTION_ROWS = 4
_SECTION_LABELS = {
    "matchups": "match-ups",
    "patch": "the last patch",
    "by_map": "match-ups by map",
    "by_version": "match-ups by version",
    "by_period": "match-ups by period",
    "tier_list": "the tier list",
    "interactions": "interactions",
    "findings": "findings",
}
_METHOD = (
    "A draw counts as half a win. Edges are adjusted for factions, seats and players' strength, "
    "where the games have them. Each section is corrected for its own tests. An edge is an "
    "association, and need not be a cause."
)

type SectionsBuilder = Callable[[Json, Json], Iterator[Section]]


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the conclusions and what is not covered, then show each section's evidence."""
    sections = [
        Section("Conclusions", [BulletList([entry["text"] for entry in result["conclusions"]])]),
        Section("Not covered", [BulletList(_format_skipped_sections(result["skipped"]))]),
    ]
    builders: dict[str, SectionsBuilder] = {
        "matchups": _iter_matchup_sections,
        "patch": _iter_patch_sections,
        "by_map": _iter_split_sections,
        "by_version": _iter_split_sections,
        "by_period": _iter_split_sections,
        "tier_list": _iter_tier_list_sections,
        "interactions": _iter_interaction_sections,
        "findings": _iter_finding_sections,
    }
    for name, iter_sections in builders.items():
        if result[name]:
            section_spec = result["specs"][name] | {"clock": spec["clock"]}
            sections += iter_sections(result[name], section_spec)
    sections.append(Section("Method", [Paragraph(_METHOD)]))
    sections = list(_remove_repeated_notes(sections))
    return Document("Balance memo", result["summary"], sections, max_markdown_length=None)


def _format_skipped_sections(skipped: list[Json]) -> list[str]:
    """Return a sentence for each distinct reason in `skipped`, after the sections that have it."""
    labels_by_reason: dict[str, list[str]] = {}
    for entry in skipped:
        labels_by_reason.setdefault(entry["reason"], []).append(_SECTION_LABELS[entry["section"]])
    return [
        f"{to_sentence_case(formatting.join_phrases(labels))}. {reason}"
        for reason, labels in labels_by_reason.items()
    ]


def _remove_repeated_notes(sections: list[Section]) -> Iterator[Section]:
    """Yield `sections` with only the first occurrence of each note that follows a table's rows."""
    seen_notes: list[Block] = []
    for section in sections:
        blocks = [block for block in section.blocks if block not in seen_notes]
        if any(isinstance(block, Table) and block.rows for block in blocks):
            seen_notes += [
                entry for entry in blocks if isinstance(entry, Paragraph) and entry.is_note
            ]
        yield Section(section.heading, blocks)


def _limit_tables(blocks: Sequence[Block]) -> list[Block]:
    """Return `blocks` with the MAX_TABLE_ROWS most important rows of each table."""
    return [limit_entries(block, MAX_TABLE_ROWS) for block in blocks]


def _iter_matchup_sections(result: Json, spec: Json) -> Iterator[Section]:
    """Yield the overall win rates, as a table and as a chart around 50%."""
    rows = sorted(result["rows"], key=lambda row: (not row["significant"], -row["games"]))
    points = [
        ChartPoint(
            matchup_blocks.format_pairing(row, spec),
            row["win_rate"],
            row["win_rate_low"],
            row["win_rate_high"],
            row["significant"],
        )
        for row in rows[: columns.MAX_CHART_POINTS]
    ]
    table = matchup_blocks.build_matchup_table(rows, spec)
    # Without the expected rate, a losing record with a positive edge would look like an error.
    all_columns = [
        replace(column, is_detail=False) if column.header == "Expected" else column
        for column in table.columns
    ]
    blocks: list[Block] = [
        replace(table, columns=all_columns),
        Paragraph("Expected: what these players would win if the game were even.", is_note=True),
        columns.create_estimate_note("an even game between equal players", table),
        IntervalChart("Win rate of the side named first, with 95% intervals", points, 0.5),
    ]
    yield Section("Match-ups", _limit_tables(blocks))


def _iter_split_sections(result: Json, spec: Json) -> Iterator[Section]:
    """Yield the win rates by map, version or period, without the groups that have few games."""
    all_rows = result["rows"]
    rows = [row for row in all_rows if row["games"] >= MIN_GROUP_GAMES or row["significant"]]
    rows = rows or all_rows
    document = matchups.build_document(result | {"rows": rows}, spec)
    blocks = _limit_tables([block for section in document.sections for block in section.blocks])
    if omitted_count := len(all_rows) - len(rows):
        omitted = format_count(omitted_count, "row")
        blocks.append(Paragraph(f"Not shown: {omitted} with fewer than {MIN_GROUP_GAMES} games."))
    yield Section(document.title, blocks)


def _iter_patch_sections(patch: Json, spec: Json) -> Iterator[Section]:
    """Yield the comparison of the two versions, with their names in every heading."""
    before, after, comparison = patch["before"], patch["after"], patch["comparison"]
    document = compare.build_document(
        comparison, spec | {"a": {"version": before}, "b": {"version": after}}
    )
    introduction = f"{before} and {after} are the last two versions with enough games."
    if omitted := patch["omitted_versions"]:
        introduction += f" Too few were played on {formatting.join_phrases(omitted)}."
    yield Section(f"The last patch: {before} to {after}", [Paragraph(introduction)])
    for section in document.sections:
        yield Section(f"{before} to {after}: {section.heading}", _limit_tables(section.blocks))


def _iter_tier_list_sections(result: Json, spec: Json) -> Iterator[Section]:
    """Yield the best and the worst actions of each match-up and role, and the most banned ones."""
    rows = result["rows"]
    end_count, shown_rows = _select_tier_list_rows(rows)
    document = actions.build_document(result, spec)
    [section] = document.sections
    [shown_section] = actions.build_document(result | {"rows": shown_rows}, spec).sections
    [table] = (block for block in shown_section.blocks if isinstance(block, Table))
    table = replace(table, omitted_count=len(rows) - len(shown_rows))
    blocks: list[Block] = [
        limit_entries(table, _MAX_TIER_LIST_ROWS) if isinstance(block, Table) else block
        for block in section.blocks
    ]
    groups = ["match-up"] * any(row["matchup"] for row in rows) + list(rows[0]["by"])
    scope = f" of each {formatting.join_phrases(groups)}" if groups else ""
    until = formatting.format_time(result["until"], spec)
    introduction = (
        f"The {end_count} best and the {end_count} worst actions{scope} by estimated edge, and the "
        "largest significant edges." + (f" Only actions before {until} count." if until else "")
    )
    yield Section(document.title, [Paragraph(introduction), *blocks])
    yield _build_ban_section(rows)


def _select_tier_list_rows(rows: list[Json]) -> tuple[int, list[Json]]:
    """Return how many rows to show from each end of each group, and those rows.

    They are of the tested rows, unless no row was tested, and include the largest significant ones.
    """
    tested = [row for row in rows if row["q_value"] is not None] or rows
    groups = [list(group) for _, group in groupby(tested, lambda row: (row["matchup"], row["by"]))]
    count = min(max(_TIER_LIST_END_ROWS // len(groups), _MIN_GROUP_END_ROWS), _MAX_GROUP_END_ROWS)
    shown_ids = {id(row) for group in groups for row in group[:count] + group[-count:]}
    significant = sorted(filter(columns.excludes_zero, tested), key=lambda row: row["estimate"])
    shown_ids |= set(
        map(id, significant[:_MAX_GROUP_END_ROWS] + significant[-_MAX_GROUP_END_ROWS:])
    )
    return count, [row for row in tested if id(row) in shown_ids]


def _build_ban_section(rows: list[Json]) -> Section:
    """Return the table of the most banned actions. An action has the same bans in each role."""
    banned = {(row["matchup"], row["action"]): row for row in rows if row["ban_count"]}
    table = columns.build_table(
        sorted(banned.values(), key=lambda row: -row["ban_count"]),
        columns.MATCHUP,
        columns.define_text("Action", "action"),
        columns.define_count("Games with its ban", "ban_count"),
        columns.define_rate("Banned", "ban_rate"),
    )
    return Section("Most banned", [limit_entries(table, MAX_BAN_ROWS)])


def _iter_interaction_sections(result: Json, spec: Json) -> Iterator[Section]:
    """Yield the summary, then the tables of the significant or else the best few pairs."""
    rows = [
        row
        for index, row in enumerate(result["rows"])
        if index < _MIN_INTERACTION_ROWS or columns.excludes_zero(row)
    ]
    yield Section("Interactions", [Paragraph(result["summary"])])
    sections = interactions.build_document(result | {"rows": rows}, spec).sections
    yield from (section for section in sections if section.heading)


def _iter_finding_sections(result: Json, spec: Json) -> Iterator[Section]:
    """Yield the significant patterns, or else the effects that the games rule out."""
    blocks = build_edge_blocks(result["patterns"], spec) if result["patterns"] else []
    yield Section("Findings", [Paragraph(result["summary"]), *blocks])
