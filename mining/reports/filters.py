"""Filters in words: a report's scope, and the names of sides and groups."""

from dataclasses import replace

from mining.reports.model import Document
from mining.schema.records import Json
from mining.text import sentences

_MAX_LISTED_VALUES = 5
_ATTRIBUTE_LABELS = {"matchup": "match-up", "date_from": "from", "date_to": "up to"}
# Fields of a player's or a team's spec that act as filters.
_SHORTHAND_FIELDS = "matchup", "opponent", "map", "date_from", "date_to", "last"


def format_condition(condition: Json) -> str:
    """Format a value, a list, a range or a negation, as in `4.10`, `A or B` and `up to 4.10`."""
    if isinstance(condition, list):
        extra_count = len(condition) - _MAX_LISTED_VALUES
        suffix = f" or {extra_count:,} more" if extra_count > 0 else ""
        return " or ".join(map(format_condition, condition[:_MAX_LISTED_VALUES])) + suffix
    if not isinstance(condition, dict):
        return str(condition)
    if "not" in condition:
        return f"not {format_condition(condition['not'])}"
    low, high = condition.get("min"), condition.get("max")
    if low is None:
        return "any" if high is None else f"up to {high}"
    return f"from {low}" if high is None else f"{low} to {high}"


def format_filter(conditions: Json, clock: str | None) -> str:
    """Format the filter `conditions`, as in `match-up TvZ, version from 4.11, against Serral`."""
    phrases = []
    for name, condition in conditions.items():
        if name == "played":
            phrases.append(_format_played(condition, clock))
        elif name == "last":
            phrases.append(f"last {condition} games")
        elif name == "opponent":
            is_filter = isinstance(condition, dict) and condition.keys() - {"not", "min", "max"}
            text = format_filter(condition, clock) if is_filter else format_condition(condition)
            phrases.append(f"against {text}")
        else:
            phrases.append(f"{_ATTRIBUTE_LABELS.get(name, name)} {format_condition(condition)}")
    return ", ".join(phrases)


def _format_played(condition: Json, clock: str | None) -> str:
    """Format a `played` condition, as in `with Lair before 3:00 and without Spire`."""
    if isinstance(condition, list):
        return " and ".join(_format_played(entry, clock) for entry in condition)
    if "not" in condition:
        return f"not ({_format_played(condition['not'], clock)})"
    count = condition.get("count")
    phrase = f"{'without' if count == 0 else 'with'} {format_condition(condition['action'])}"
    if "kind" in condition:
        phrase += f" ({format_condition(condition['kind'])})"
    if count == 1:
        phrase += " once"
    elif count:
        phrase += f" {format_condition(count)} times"
    for field, word in (("after", "from"), ("before", "before")):
        if condition.get(field) is not None:
            phrase += f" {word} {_format_bound(condition[field], clock)}"
    return phrase


def _format_bound(time: float, clock: str | None) -> str:
    """Format `time` on `clock`, or as a bare number if `clock` is None."""
    if clock is None:
        return f"time {time:g}"
    return sentences.format_time(time, "turns" if clock == "turns" else "seconds")


def get_view_name(spec: Json) -> str | None:
    """Return the one player, team, faction or seat that `spec` has in view, if there is one."""
    view = spec.get("view") or {}
    values = [spec.get("player"), spec.get("team")]
    values += map(view.get, ("player", "team", "faction", "side"))
    return next((value for value in values if isinstance(value, str)), None)


def add_scope(document: Document, spec: Json) -> Document:
    """Return `document` with the dataset, filters and time limit of `spec`, if it has no scope."""
    clock = spec["clock"]
    until: Json = spec.get("until") or (spec.get("encoding") or {}).get("until")
    shorthands = {name: spec[name] for name in _SHORTHAND_FIELDS if spec.get(name)}
    # A scouting report's subject is in its view, and already in its title.
    conditions = (spec.get("view") or {}).items()
    view = format_filter({key: value for key, value in conditions if not spec.get(key)}, clock)
    # `compare` applies its default `until` only to win rates, and `predict` has its own meaning.
    has_time_limit = until and spec.get("use_until", until) and "events" not in spec
    parts: list[Json] = [
        spec.get("dataset") and f"Dataset {spec['dataset']}",
        format_filter(spec.get("where") or {}, clock),
        format_filter(shorthands, clock),
        view if view.startswith("against ") else view and f"seen from {view}",
        has_time_limit and f"actions before {_format_bound(until, clock)}",
    ]
    scope = sentences.to_sentence_case(" · ".join(filter(None, parts)))
    return replace(document, scope=document.scope or scope)
