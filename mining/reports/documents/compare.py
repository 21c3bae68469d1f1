"""The report of `compare`. It names the groups by their filters, never as a and b."""

import math
from typing import NamedTuple

from mining.reports import columns, formatting
from mining.reports.filters import format_condition, format_filter
from mining.reports.model import ChartPoint, Document, IntervalChart, Paragraph, Section
from mining.reports.pattern_blocks import format_pattern, format_pattern_label
from mining.schema.records import Json
from mining.text.sentences import format_count

# Attributes whose values are recognizable without the attribute's name.
_SELF_DESCRIBING_ATTRIBUTES = {"version", "date", "map", "player", "team", "league", "faction"}
_HEADINGS = {"use": "Changes in use", "timing": "Changes in timing", "balance": "Changes in edge"}
_MEASURES = {"use": "use", "timing": "median time", "balance": "estimated edge in points"}


class _GroupNames(NamedTuple):
    a: str
    b: str


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the significant changes, then show the win rates and each kind of change."""
    spec = spec | {"clock": result["clock"]}
    names = _name_groups(spec)
    title = f"Comparison: {names.a} vs {names.b}"
    if not result["matchups"]:
        finding = f"{names.a} and {names.b} share no match-up, so nothing can be compared."
        return Document(title, finding)
    sections = [
        _build_win_rate_section(result["win_rates"], names),
        *(_build_change_section(kind, result["patterns"], names, spec) for kind in _HEADINGS),
        _build_coverage_section(result, names),
    ]
    return Document(title, _format_finding(result, names, spec), sections)


def _name_groups(spec: Json) -> _GroupNames:
    """Name each group by the conditions in which it differs from the other, such as `4.10`."""
    a, b = (
        {name: value for name, value in own.items() if other.get(name) != value} or own
        for own, other in ((spec["a"], spec["b"]), (spec["b"], spec["a"]))
    )
    if len(a) == 1 and a.keys() == b.keys() <= _SELF_DESCRIBING_ATTRIBUTES:
        return _GroupNames(*map(format_condition, [*a.values(), *b.values()]))
    return _GroupNames(*(format_filter(group, spec["clock"]) or "all games" for group in (a, b)))


def _format_side(row: Json) -> str:
    """Name the side whose win rate `row` has, as in `Protoss vs Zerg`."""
    return " vs ".join(filter(None, [row["faction"] or "selected side", row["against"]]))


def _format_measure(change: Json, group: str, spec: Json) -> str:
    """Format the quantity that `change` is about, in the group "a" or "b"."""
    match change["change"]:
        case "use":
            return formatting.format_rate(change[group]["use"])
        case "timing":
            time = change[group]["median_time"]
            is_turns = spec["clock"] == "turns"
            return f"turn {time:g}" if is_turns else formatting.format_time(time, spec)
    return formatting.format_difference(change[group].get("estimate"))


def _format_finding(result: Json, names: _GroupNames, spec: Json) -> str:
    """State the first significant change in win rate and in play, or that there is none."""
    sentences = []
    for row in sorted(result["win_rates"], key=lambda row: row["p_value"])[:2]:
        if row["significant"]:
            a, b = (formatting.format_rate(formatting.compute_win_rate(row[key])) for key in "ab")
            sentences.append(
                f"{_format_side(row)}: the win rate went from {a} ({names.a}) to {b} ({names.b})."
            )
    if result["win_rates"] and not sentences:
        sentences.append("No win rate differs by more than chance.")
    if changes := result["patterns"]:
        a, b = (_format_measure(changes[0], key, spec) for key in "ab")
        sentences.append(
            f"{format_pattern_label(changes[0], spec)}: {_MEASURES[changes[0]['change']]} went "
            f"from {a} ({names.a}) to {b} ({names.b}). "
            f"The list has {format_count(len(changes), 'change')} in play beyond chance. "
            "A change of rosters or maps may be the cause."
        )
    elif any(matchup["detectable_use"] for matchup in result["matchups"]):
        tests = format_count(result["tested"], "test")
        sentences.append(f"Nothing in play changed by more than chance, in {tests}.")
    else:
        sentences.append("There are too few games, players or actions to show a change in play.")
        if result["tested"] and result["resampled_by"] == "player":
            sentences.append("If both groups have the same few players, set resample to game.")
    return " ".join([*sentences, *_list_exclusions(result, names)])


def _build_win_rate_section(rows: list[Json], names: _GroupNames) -> Section:
    """Return each match-up's win rate in both groups."""

    def define_group(key: str, name: str) -> columns.ColumnSpec:
        def format_cell(row: Json) -> str:
            rate = formatting.format_rate(formatting.compute_win_rate(row[key]))
            return f"{rate} of {row[key]['games']:,}"

        return columns.define_number(name, format_cell)

    def get_favoured_side(row: Json) -> str:
        if not row["significant"]:
            return ""
        better_group = names.b if row["win_rate_change"] > 0 else names.a
        return f"{row['faction'] or 'selected side'} ({better_group})"

    table = columns.build_table(
        rows,
        columns.define_text("Match-up", _format_side),
        *map(define_group, "ab", names, strict=True),
        columns.define_number(
            "Change in points", lambda row: formatting.format_difference(row["win_rate_change"])
        ),
        columns.P_VALUE,
        columns.define_text("Favours", get_favoured_side),
        importance=lambda row: row["p_value"],
    )
    points = [
        ChartPoint(
            f"{_format_side(row)}, {name}",
            row[key]["win_rate"],
            row[key]["win_rate_low"],
            row[key]["win_rate_high"],
            is_marked=row["significant"],
        )
        for row in rows[: columns.MAX_CHART_POINTS // 2]
        for key, name in zip("ab", names, strict=True)
    ]
    chart = IntervalChart("Win rate, with 95% intervals", points, reference=0.5)
    return Section("Win rate of the side named first", [table, chart])


def _build_change_section(
    kind: str, all_changes: list[Json], names: _GroupNames, spec: Json
) -> Section:
    """Return the table of the changes of `kind`."""

    def format_change(change: Json) -> str:
        if kind == "timing":
            return f"{change['time_change']:+.3g} {'turns' if spec['clock'] == 'turns' else 's'}"
        if kind == "use":
            return formatting.format_difference(change["use_change"])
        a, b = (change[key].get("estimate") for key in "ab")
        return "" if None in (a, b) else formatting.format_difference(b - a)

    table = columns.build_table(
        [change for change in all_changes if change["change"] == kind],
        columns.MATCHUP,
        columns.define_text("Pattern", lambda change: format_pattern(change, spec)),
        columns.define_number(names.a, lambda change: _format_measure(change, "a", spec)),
        columns.define_number(names.b, lambda change: _format_measure(change, "b", spec)),
        columns.define_number("Change" if kind == "timing" else "Change in points", format_change),
        columns.P_VALUE,
    )
    return Section(_HEADINGS[kind], [table])


def _build_coverage_section(result: Json, names: _GroupNames) -> Section:
    """Return the games that were compared, and the changes that could have shown."""

    def define_detectable(header: str, field: str) -> columns.ColumnSpec:
        return columns.define_number(
            header, lambda row: f"{math.ceil(100 * row[field])} points" if row[field] else "", True
        )

    table = columns.build_table(
        result["matchups"],
        columns.define_text("Match-up", "matchup", is_detail=True),
        columns.define_text("Side", "faction", is_detail=True),
        columns.define_count(names.a, "a", is_detail=True),
        columns.define_count(names.b, "b", is_detail=True),
        define_detectable("Detectable change in use", "detectable_use"),
        define_detectable("Detectable change in gap", "detectable_gap"),
    )
    sizes = [
        f"{name}: {format_count(result[key]['games'], 'game')}."
        for key, name in zip("ab", names, strict=True)
    ]
    return Section("Games compared", [Paragraph(" ".join(sizes)), table])


def _list_exclusions(result: Json, names: _GroupNames) -> list[str]:
    """Return a sentence for each reason that selected games were not compared."""
    counts_by_reason = {
        "that both groups have": result["overlap"]["games"],
        f"of match-ups that only {names.a} has": result["a"]["left_out"],
        f"of match-ups that only {names.b} has": result["b"]["left_out"],
    }
    return [
        f"Left out: {format_count(count, 'game')} {reason}."
        for reason, count in counts_by_reason.items()
        if count
    ]
