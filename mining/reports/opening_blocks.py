"""The table of openings, which `openings` and the scouting reports share."""

from collections import Counter
from collections.abc import Sequence

from mining.reports import columns, formatting
from mining.reports.model import Block
from mining.schema.records import Json


def format_opening_side(entry: Json) -> str:
    """Name who plays `entry`: the match-up with that faction first, or else the seat."""
    return entry["matchup"] or entry["faction"] or ""


def get_favoured_side(entry: Json) -> str:
    """Name the side that `entry` favours if its interval excludes 0, and otherwise return ""."""
    if not columns.excludes_zero(entry):
        return ""
    own, other = formatting.get_side_names({"+": entry["faction"], "-": entry["against"]})
    return (own or "own side") if entry["estimate"] > 0 else (other or formatting.OPPONENT)


def define_side_column(entries: Sequence[Json]) -> columns.ColumnSpec:
    """Define the column of `format_opening_side` for `entries`."""
    has_matchups = any(entry["matchup"] for entry in entries)
    return columns.define_text("Match-up" if has_matchups else "Side", format_opening_side)


def build_opening_blocks(openings: Sequence[Json]) -> list[Block]:
    """Return the table of `openings`. The most played ones of each match-up matter most."""
    counts: Counter[str] = Counter()
    entries = []
    for opening in openings:
        entries.append(opening | {"index": counts[format_opening_side(opening)]})
        counts[format_opening_side(opening)] += 1
    table = columns.build_table(
        entries,
        define_side_column(entries),
        columns.define_text("Opening", "name"),
        columns.define_rate("Share", "share"),
        *columns.define_outcome_columns(entries, "Sides"),
        *columns.ESTIMATE,
        columns.define_text("Favours", get_favoured_side),
        importance=lambda row: (not columns.excludes_zero(row), row["index"], -row["games"]),
    )
    return [table, columns.create_estimate_note(columns.BASELINE, table)]
