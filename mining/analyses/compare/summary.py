"""The `summary` text of a comparison."""

import math

from mining.analyses.common.comparison_groups import GroupNames
from mining.analyses.compare.results import ComparedMatchup, CompareResult, WinRateChange
from mining.text import sentences

_MAX_LISTED_MATCHUPS = 6


def format_summary(result: CompareResult, change_count: int, names: GroupNames | None) -> str:
    """Summarize `result`. `change_count` includes the significant changes beyond `top`."""
    if not result.matchups:
        return "The groups share no match-up, so nothing can be compared. Change a or b."
    parts = [
        _format_win_rates(result, names),
        _format_pattern_changes(result, change_count),
        *_format_exclusions(result),
    ]
    return " ".join(filter(None, parts))


def _format_win_rates(result: CompareResult, names: GroupNames | None) -> str:
    """List the win rates in a and in b, the significant changes first. Return "" without any."""
    rows = sorted(result.win_rates, key=lambda row: not row.test.significant)[:_MAX_LISTED_MATCHUPS]
    if not rows:
        return ""
    owner = f" of {names.joint_label}" if names else ""
    caveat = "" if rows[0].test.significant else ", within chance"
    phrases = [_format_win_rate_change(row, is_named=bool(names)) for row in rows]
    return f"Win rates{owner} from a to b{caveat}: {', '.join(phrases)}."


def _format_win_rate_change(row: WinRateChange, is_named: bool) -> str:
    """Format `row` as `Zerg in TvZ 48% to 55%`, or as `as Zerg…` if the groups are named."""
    a, b = (sentences.format_percent(group.outcomes.win_rate) for group in (row.a, row.b))
    return (
        f"{'as ' if is_named and row.faction else ''}{row.faction or 'the chosen side'}"
        f"{f' in {row.matchup}' if row.matchup else ''} {a} to {b}"
        f"{' (beyond chance)' if row.test.significant else ''}"
    )


def _format_pattern_changes(result: CompareResult, change_count: int) -> str:
    """State how many patterns changed, or if none did, how large a change was detectable."""
    if not result.tested:
        advice = sentences.format_empty_search_advice(result.use_until)
        return f"Too few games or actions: no pattern is common. {advice}"
    tests = sentences.format_count(result.tested, "test")
    if change_count:
        listed_count = len(result.patterns)
        limit = f", and the first {listed_count} are listed" if change_count > listed_count else ""
        return (
            f"In {tests} of patterns, {sentences.format_count(change_count, 'change')} went beyond "
            f"chance{limit}. A change of rosters or maps may be the cause."
        )
    powered = [matchup for matchup in result.matchups if matchup.detectable_use]
    if powered:
        sizes = "; ".join(map(_format_detectable_change, powered[:_MAX_LISTED_MATCHUPS]))
        return (
            f"In {tests} of patterns, nothing changed beyond chance. A change in a common action "
            f"would have shown from about {sizes}."
        )
    sentence = f"Too few games or players to show a change in {tests} of patterns."
    if result.resampled_by == "player":
        sentence += " If both groups have the same few players, set resample to game."
    return sentence


def _format_detectable_change(matchup: ComparedMatchup) -> str:
    """Format the detectable changes as `8 points of use or 20 points of win rate in TvZ`."""
    sizes = {"use": matchup.detectable_use, "win rate": matchup.detectable_gap}
    phrases = [f"{math.ceil(100 * size)} points of {name}" for name, size in sizes.items() if size]
    return " or ".join(phrases) + (f" in {matchup.matchup}" if matchup.matchup else "")


def _format_exclusions(result: CompareResult) -> list[str]:
    """Return a sentence for each reason that selected games were not compared."""
    counts_by_reason = {
        "that both groups have": result.overlap.games,
        "of a, in match-ups that b lacks": result.a.left_out,
        "of b, in match-ups that a lacks": result.b.left_out,
    }
    return [
        f"Left out: {sentences.format_count(count, 'game')} {reason}."
        for reason, count in counts_by_reason.items()
        if count
    ]
