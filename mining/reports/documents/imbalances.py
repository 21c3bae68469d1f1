"""The report of `imbalances`."""

import math

from mining.reports import columns, matchup_blocks
from mining.reports.model import Document, Paragraph, Section
from mining.reports.pattern_blocks import build_edge_blocks
from mining.schema.records import Json

_EFFECT_HEADINGS = {"faction": "Factions", "side": "Seats", "map": "Maps"}


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the strongest pattern and the strongest effect, then show all and the search."""
    patterns, effects = result["patterns"], result["effects"]
    strongest_effects = sorted(effects, key=lambda row: row["p_value"])[:1]
    sentences = [
        *(pattern["text"] for pattern in patterns[:1]),
        *(matchup_blocks.format_row_finding(row, spec) for row in strongest_effects),
        result["summary"],
    ]
    sections = [Section("Patterns", build_edge_blocks(patterns, spec))]
    for kind, heading in _EFFECT_HEADINGS.items():
        rows = [row for row in effects if row["kind"] == kind]
        sections.append(Section(heading, [matchup_blocks.build_matchup_table(rows, spec)]))
    searched = columns.build_table(
        [matchup for matchup in result["matchups"] if matchup["ruled_out"] is not None],
        columns.MATCHUP,
        columns.define_count("Games", "games"),
        columns.define_count("Fewest games of a pattern", "min_games", is_detail=True),
        columns.define_number("Gap ruled out above", _format_bound),
    )
    note = "A gap is the difference in win rate with a common action and without it."
    sections.append(Section("What was searched", [searched, Paragraph(note, is_note=True)]))
    return Document("Imbalances", " ".join(sentences), sections)


def _format_bound(matchup: Json) -> str:
    """Format the upper bound `ruled_out` of `matchup` in whole points, rounded up."""
    return f"{math.ceil(100 * matchup['ruled_out'])} points"
