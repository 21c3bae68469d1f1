"""Serialized rates, intervals, times and patterns as the text of a report. Null becomes ""."""

import re
from collections.abc import Sequence

from mining.schema.records import Json
from mining.text import sentences

OPPONENT = "opponent"
_WINDOW_SUFFIX = re.compile(r"(.+)@(\d{1,18})(#\d+)?", re.ASCII)


def format_rate(rate: float | None) -> str:
    """Format the fraction `rate` as `52.4%`."""
    return "" if rate is None else f"{rate:.1%}"


def format_difference(difference: float | None) -> str:
    """Format a `difference` of rates as signed percentage points, such as `+3.5`."""
    text = "" if difference is None else sentences.format_points(difference)
    return "0.0" if text == "+0.0" else text


def format_integer(count: int | None) -> str:
    """Format `count` with thousands separators."""
    return "" if count is None else f"{count:,}"


def format_probability(value: float | None) -> str:
    """Format a p-value or a q-value with three decimals."""
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def format_time(time: float | None, spec: Json) -> str:
    """Format `time` on the clock of `spec`, or return "" if that is unknown."""
    return sentences.format_time(time, spec["clock"]) if time is not None and spec["clock"] else ""


def compute_win_rate(entry: Json) -> float | None:
    """Return the unrounded win rate of `entry`'s counts, with a draw as half."""
    game_count = entry["wins"] + entry["draws"] + entry["losses"]
    return (entry["wins"] + entry["draws"] / 2) / game_count if game_count else None


def format_record(entry: Json) -> str:
    """Format the outcomes of `entry` as `won 44 and drew 2 of 62 (score 72.6%)`."""
    draws = f" and drew {entry['draws']:,}" if entry["draws"] else ""
    return (
        f"won {entry['wins']:,}{draws} of {entry['games']:,} "
        f"({'score ' if draws else ''}{format_rate(compute_win_rate(entry))})"
    )


def format_rate_interval(entry: Json, field: str) -> str:
    """Format the interval of the rate `field` of `entry` as `48-56%`."""
    low, high = entry.get(f"{field}_low"), entry.get(f"{field}_high")
    return "" if low is None else f"{100 * low:.0f}-{high:.0%}"


def format_estimate_interval(entry: Json) -> str:
    """Format the interval of `entry`'s estimate as `+1.0 to +6.2`."""
    low, high = entry.get("estimate_low"), entry.get("estimate_high")
    return "" if low is None else f"{format_difference(low)} to {format_difference(high)}"


def format_estimate(entry: Json) -> str:
    """Format `entry`'s estimate as `+3.5 points (+1.0 to +6.2)`."""
    return f"{format_difference(entry['estimate'])} points ({format_estimate_interval(entry)})"


def format_group(key: Json) -> str:
    """Format the values of a row's `by` as `Acropolis, 2019-10`."""
    return ", ".join(value or f"unknown {name}" for name, value in key.items())


def join_phrases(phrases: Sequence[str]) -> str:
    """Join `phrases` as `A, B and C`."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def format_action(stem: str, spec: Json) -> str:
    """Format an item without its side, such as `Bunker@6#2`, as `Bunker #2 at 2:30-3:00`."""
    encoding = spec.get("encoding") or {}
    match = _WINDOW_SUFFIX.fullmatch(stem)
    if not (match and spec["clock"] and encoding.get("timed")):
        return stem
    window = sentences.format_window(int(match[2]), encoding.get("window"), spec["clock"])
    return " ".join(filter(None, [match[1], match[3], "at", window]))


def format_steps(
    steps: list[list[str]], spec: Json, side_names: Json = None, is_sided: bool = True
) -> str:
    """Format a pattern as `Terran: Bunker, then Zerg: Lair`, or `Bunker, then opponent's Lair`.

    `side_names` has the names of + and -, which are used only if they differ.
    """
    plus, minus = get_side_names(side_names)
    last_side, phrases = None, []
    for step in steps:
        actions, first_side = [], last_side or "+"
        for item in sorted(step, key=lambda item: is_sided and item[-1] != first_side):
            stem, side = (item[:-1], item[-1]) if is_sided else (item, "+")
            if not plus:
                prefix = f"{OPPONENT}'s " if side == "-" else ""
            else:
                name = plus if side == "+" else minus or OPPONENT
                prefix = "" if side == last_side else f"{name}: "
            actions.append(prefix + format_action(stem, spec))
            last_side = side
        phrases.append(" and ".join(actions))
    return ", then ".join(phrases)


def get_side_names(side_names: Json) -> tuple[str | None, str | None]:
    """Return the names of + and - in `side_names`, or two Nones if they are equal or missing."""
    plus, minus = map((side_names or {}).get, "+-")
    return (None, None) if plus == minus else (plus, minus)
