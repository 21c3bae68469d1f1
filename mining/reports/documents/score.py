"""The report of `score`."""

from mining.reports import columns, formatting
from mining.reports.model import Block, Document, Section
from mining.reports.pattern_blocks import build_edge_blocks, format_pattern
from mining.schema.records import Json
from mining.text.sentences import format_count

_MAX_DETAILED_PATTERNS = 5
_TALLY_COLUMNS = (
    columns.define_count("Won", "support"),
    columns.define_number("Drawn", lambda row: formatting.format_integer(row.get("draws") or None)),
    *columns.BALANCE,
)
_SUPPORT_COLUMNS = (columns.define_count("Sequences", "support"),)


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the first pattern's record, then show all, and the splits of the first few."""
    patterns = result["patterns"]
    is_sided = "dual_support" in patterns[0]
    count_columns = _TALLY_COLUMNS if is_sided else _SUPPORT_COLUMNS

    def format_label(pattern: Json) -> str:
        if is_sided:
            return format_pattern(pattern, spec)
        return formatting.format_steps(pattern["steps"], spec, is_sided=False)

    def format_next_item(entry: Json) -> str:
        return formatting.format_steps([[entry["item"]]], spec, is_sided=is_sided)

    blocks: list[Block] = (
        build_edge_blocks(patterns, spec)
        if is_sided
        else [
            columns.build_table(
                patterns, columns.define_text("Pattern", format_label), *count_columns
            )
        ]
    )
    sections = [Section("Patterns", blocks)]
    for pattern in patterns[:_MAX_DETAILED_PATTERNS]:
        suffix = f": {format_label(pattern)}" if len(patterns) > 1 else ""
        if by := spec.get("by"):
            groups = [tally | {"name": name or "unknown"} for name, tally in pattern["by"].items()]
            table = columns.build_table(
                groups, columns.define_text(by.capitalize(), "name"), *count_columns
            )
            sections.append(Section(f"By {by}{suffix}", [table]))
        table = columns.build_table(
            pattern["next"], columns.define_text("Action", format_next_item), *count_columns
        )
        sections.append(Section(f"What comes later{suffix}", [table]))
    finding = f"{format_label(patterns[0])} {_format_occurrences(patterns[0], result)}"
    return Document("Pattern scores", finding, sections)


def _format_occurrences(pattern: Json, result: Json) -> str:
    """State how often `pattern` occurs, and with sides what it won."""
    if "dual_support" not in pattern:
        return (
            f"occurs in {pattern['support']:,} of {format_count(result['sequences'], 'sequence')}."
        )
    sentence = f"occurs in {format_count(pattern['games'], 'game')}."
    if pattern.get("win_rate") is None:
        return sentence
    sentence += (
        f" In the {pattern['decisive']:,} where only one side played it, that side's win rate was "
        f"{formatting.format_rate(pattern['win_rate'])}, against "
        f"{formatting.format_rate(pattern['expected'])} expected."
    )
    if pattern.get("estimate") is None:
        return sentence
    return f"{sentence} In new games expect {formatting.format_estimate(pattern)}."
