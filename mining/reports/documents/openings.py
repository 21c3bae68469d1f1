"""The report of `openings`."""

from dataclasses import replace

from mining.reports import columns, formatting, opening_blocks
from mining.reports.model import Document, Section, Table
from mining.schema.records import Json

_MAX_BUILD_ACTIONS = 6
_MAX_MEETINGS = 15


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the most played and the most successful opening, then list all of them."""
    openings = result["openings"]
    if not openings:
        return Document("Openings", result["summary"])
    most_played = max(openings, key=lambda opening: opening["games"])
    sentences = [
        f"Most played: {_format_label(most_played)}, with a share of "
        f"{formatting.format_rate(most_played['share'])}. "
        f"It {formatting.format_record(most_played)}."
    ]
    best = max(openings, key=lambda opening: opening.get("estimate_low") or 0)
    if (best.get("estimate_low") or 0) > 0:
        sentences.append(f"Surest edge: {_format_label(best)}, {formatting.format_estimate(best)}.")
    chart = columns.build_estimate_chart(openings, _format_label)
    sections = [
        Section("Share and results", [*opening_blocks.build_opening_blocks(openings), chart]),
        Section("Opening against opening", [_build_meeting_table(result["matrix"])]),
        Section("Typical build orders", [_build_timing_table(openings)]),
    ]
    return Document("Openings", " ".join([*sentences, result["summary"]]), sections)


def _format_label(opening: Json) -> str:
    """Format the name of `opening` with who plays it, as in `Stargate first (PvZ)`."""
    side = opening_blocks.format_opening_side(opening)
    return opening["name"] + (f" ({side})" if side else "")


def _build_meeting_table(matrix: list[Json]) -> Table:
    """Return the most frequent cells of `matrix`, after those whose interval excludes 0."""
    # A pair of openings has a cell for each side. Keep that of the side which does better.
    cells_by_pair: dict[frozenset[tuple[str | None, str]], Json] = {}
    for cell in sorted(matrix, key=lambda cell: -(cell.get("estimate") or 0)):
        pair = (cell["faction"], cell["opening"]), (cell["against"], cell["opponent_opening"])
        cells_by_pair.setdefault(frozenset(pair), cell)
    cells = [cell for pair, cell in cells_by_pair.items() if len(pair) > 1]
    cells.sort(key=lambda cell: (not columns.excludes_zero(cell), -cell["games"]))
    table = columns.build_table(
        cells[:_MAX_MEETINGS],
        opening_blocks.define_side_column(cells),
        columns.define_text("Opening", "opening"),
        columns.define_text("Against", "opponent_opening"),
        *columns.define_outcome_columns(cells),
        columns.ESTIMATE[0],
        columns.define_number("95% interval", formatting.format_estimate_interval, is_detail=True),
        columns.define_text("Favours", opening_blocks.get_favoured_side),
    )
    return replace(table, omitted_count=len(cells) - len(table.rows))


def _format_build(opening: Json) -> str:
    """List the first actions that most games of `opening` have, with median times in seconds."""
    timings = [timing for timing in opening["build"] if timing.get("seconds", -1) >= 0]
    return ", ".join(f"{entry['name']} {entry['clock']}" for entry in timings[:_MAX_BUILD_ACTIONS])


def _build_timing_table(openings: list[Json]) -> Table:
    """Return the build orders of the timed `openings`. All its columns are details."""
    return columns.build_table(
        list(filter(_format_build, openings)),
        columns.define_text("Opening", _format_label, is_detail=True),
        columns.define_text("Median times", _format_build, is_detail=True),
    )
