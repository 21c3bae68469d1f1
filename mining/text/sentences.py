"""Formatting of numbers, times and records, and the sentences that summaries share."""

import math

from mining.inference.findings import AboutBaseline
from mining.inference.outcomes import OutcomeCounts
from mining.model.filters.selection import Filter
from mining.model.games.clock import Clock
from mining.model.games.events import UNTIMED
from mining.model.games.table import Dataset, Games
from mining.stats.shrinkage import PosteriorSummary

# For the null model's built-in terms, in the order of mention.
_TERM_PHRASES = {
    "faction": "factions",
    "side": "sides",
    "first move": "the first move",
    "rating": "ratings",
    "player": "players' strength",
    "team": "teams' strength",
}
_MAX_LISTED_BOUNDS = 6
# Hardly any common action has a larger gap, so a higher bound is uninformative.
_MAX_INFORMATIVE_BOUND = 0.3


def format_time(time: float, clock: Clock) -> str:
    """Format `time` as `3:05` or `turn 12`. A negative time is `the start`."""
    if time < 0:
        return "the start"
    return f"turn {time:.0f}" if clock == "turns" else "{}:{:02}".format(*divmod(round(time), 60))


def format_window(number: int, length: float | None, clock: Clock) -> str:
    """Format the window `number` of `length` as `1:00-1:30`. Without a length it is a time."""
    if not number or not length:
        return format_time(number or UNTIMED, clock)
    start, end = (number - 1) * length, number * length
    if clock == "turns":
        first, last = math.ceil(start), math.ceil(end) - 1
        return format_time(last, clock) if last <= first else f"turns {first}-{last}"
    if length < 1:
        return f"{start:g}-{end:g} s"
    return f"{format_time(start, clock)}-{format_time(end, clock)}"


def format_duration(length: float, clock: Clock) -> str:
    """Format `length` as `30 s` or `4 turns`."""
    return f"{length:g} {'turns' if clock == 'turns' else 's'}"


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun` in the singular or the plural, as in `1,200 games`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_percent(ratio: float | None) -> str:
    """Format `ratio` as a whole percentage. Pass it unrounded, since rounding twice can err."""
    return f"{ratio:.0%}"


def format_points(difference: float | None) -> str:
    """Format a `difference` of rates as signed percentage points, such as `+3.5`."""
    return f"{round(100 * (difference or 0), 1) + 0.0:+.1f}"


def format_estimate(posterior: PosteriorSummary) -> str:
    """Format a posterior mean with its interval, as in `+3.5 points (+1.0 to +6.2)`."""
    bounds = f"{format_points(posterior.estimate_low)} to {format_points(posterior.estimate_high)}"
    return f"{format_points(posterior.estimate)} points ({bounds})"


def format_outcomes(outcomes: OutcomeCounts, verb: str = "won ") -> str:
    """Format `outcomes` as `won 44 and drew 2 of 62`. An empty `verb` omits the first word."""
    draws = f" and drew {outcomes.draws:,}" if outcomes.draws else ""
    return f"{verb}{outcomes.wins:,}{draws} of {outcomes.games:,}"


def format_win_rate(outcomes: OutcomeCounts, comparison: str = "") -> str:
    """Format `outcomes` as `won 44 of 62 (71%)`, with any `comparison` after the percentage."""
    suffix = f", {comparison}" if comparison else ""
    return f"{format_outcomes(outcomes)} ({format_percent(outcomes.win_rate)}{suffix})"


def to_sentence_case(text: str) -> str:
    """Put the first character of `text` in upper case, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def format_player_side(player: str, data: Dataset | None) -> str:
    """Return the name of `player`'s side: `X's team` if `data` has teams, else the player's."""
    return f"{player}'s team" if isinstance(data, Games) and data.attributes.has_teams else player


def get_view_label(view: Filter | None, data: Dataset | None) -> str | None:
    """Return the name of the side in `view`, if that selects exactly one player or team."""
    player, team = map((view or {}).get, ("player", "team"))
    if isinstance(player, str):
        return format_player_side(player, data)
    return team if isinstance(team, str) and not player else None


def format_empty_search_advice(until: float | None) -> str:
    """Return advice for a search, limited to `until`, that found no frequent pattern."""
    if until:
        return f"Raise until from {until:g}, lower min_games, or add games."
    return "Add games, or lower min_games."


def format_adjustments(baseline: AboutBaseline) -> str:
    """List the null model's terms, and where there are two seats, the advantage of one."""
    phrases = [phrase for term, phrase in _TERM_PHRASES.items() if term in baseline.uses]
    phrases += [term for term in baseline.uses if term not in (*_TERM_PHRASES, "view")]
    if not phrases:
        return "Nothing was known to adjust for."
    enumeration = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    sentence = f"Results are adjusted for {enumeration}."
    if len(baseline.sides) == 1:
        [seats] = baseline.sides
        stronger, weaker, rate = seats.side, seats.against, seats.expected
        if rate < 0.5:
            stronger, weaker, rate = weaker, stronger, 1 - rate
        sentence += f" The side {stronger} scores {rate:.0%} against {weaker}."
    return sentence


def format_upper_bounds(bounds: list[tuple[str | None, float | None]]) -> str:
    """State the effects that the games exclude. `bounds` has (match-up, upper bound) pairs."""
    phrases = [
        f"{math.ceil(100 * bound)} points" + (f" in {matchup}" if matchup else "")
        for matchup, bound in bounds[:_MAX_LISTED_BOUNDS]
        if bound and bound <= _MAX_INFORMATIVE_BOUND
    ]
    if not phrases:
        return "These games are too few to rule out even a large effect."
    enumeration = ", ".join(phrases)
    return f"With a common action against without it, a gap is ruled out above {enumeration}."
