"""The condition `played`: how often a side did an action within a time interval.

`field` is always the parsed value's path in the request, for error messages.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mining.model.filters.conditions import strip_negation
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import LEVEL, Events
from mining.model.games.side_events import resolve_event_members, resolve_event_roles
from mining.model.games.table import Games
from mining.runtime.array_types import Indices, Mask
from mining.runtime.arrays import compute_row_ids
from mining.runtime.errors import InvalidSpec, format_suggestions

MAX_PLAYED_ENTRIES = 100
_MAX_TIME, _MAX_COUNT = 1e16, 2**53 - 1
_FIELDS = ("action", "after", "before", "count", "kind", "player", "role")
_EXAMPLE = '{"action": "SpawningPool", "before": 25}'


@dataclass(frozen=True, eq=False)
class _PlayedEntry:
    """Bounds on the number of a side's events that have certain actions, in [after, before)."""

    action_mask: Mask  # By action code.
    after: float
    before: float
    min_count: float
    max_count: float
    is_count_negated: bool
    # By label, "player" or "role": the case-folded value that an event must have. "" is unknown.
    labels: dict[str, str]

    def match_sides(
        self, events: Events, event_sides: Indices, labels: dict[str, DictionaryColumn]
    ) -> Mask:
        """Return whether each side meets the bounds, shape (2 * game_count,).

        `event_sides` has each event's side, as 2g + s, and `labels` its resolved labels. An untimed
        event precedes every bound.
        """
        is_counted = self.action_mask[events.action.codes]
        is_counted &= (self.after <= events.time) & (events.time < self.before)
        for name, value in self.labels.items():
            code = labels[name].casefolded_codes.get(value, -1) if value else 0
            is_counted &= labels[name].codes == code
        counts = np.bincount(event_sides[is_counted], minlength=2 * (len(events.offsets) - 1))
        return ((self.min_count <= counts) & (counts <= self.max_count)) ^ self.is_count_negated


@dataclass(frozen=True, eq=False)
class PlayedCondition:
    """The conjunction of `entries`, for a side or for its opponent."""

    entries: list[_PlayedEntry]
    is_negated: bool
    is_for_opponent: bool

    @classmethod
    def from_filter(
        cls, games: Games, value: Any, field: str, is_for_opponent: bool
    ) -> PlayedCondition:
        """Parse the JSON `value` of a filter's `played` key, or raise InvalidSpec."""
        raw_entries, is_negated = strip_negation(value)
        if not isinstance(raw_entries, list) or len(raw_entries) > MAX_PLAYED_ENTRIES:
            raise InvalidSpec.from_field(
                field, f"Give a list of up to {MAX_PLAYED_ENTRIES}, as in [{_EXAMPLE}]."
            )
        entries = [
            _parse_entry(games, entry, f"{field}.{index}")
            for index, entry in enumerate(raw_entries)
        ]
        return cls(entries, is_negated, is_for_opponent)

    def match_sides(self, games: Games, game_indices: Indices) -> Mask:
        """Return whether each side meets the condition, shape (len(game_indices), 2)."""
        if not self.entries:
            return np.full((len(game_indices), 2), not self.is_negated)
        action_mask = np.any([entry.action_mask for entry in self.entries], 0)
        until = max(entry.before for entry in self.entries)
        label_names = {name for entry in self.entries for name in entry.labels}
        events = games.read_events(game_indices, action_mask, until, bool(label_names))
        labels = {name: _resolve_label(games, game_indices, events, name) for name in label_names}
        event_sides = compute_row_ids(events.offsets) * np.int64(2) + events.side
        is_match = np.ones(2 * len(game_indices), bool)
        for entry in self.entries:
            is_match &= entry.match_sides(events, event_sides, labels)
        side_mask = is_match.reshape(-1, 2)
        return (side_mask[:, ::-1] if self.is_for_opponent else side_mask) ^ self.is_negated


def _resolve_label(
    games: Games, game_indices: Indices, events: Events, name: str
) -> DictionaryColumn:
    """Return the "player" or "role" of each of `events`, which are those of `game_indices`."""
    if name == "role":
        return resolve_event_roles(games, events)
    player_codes, _ = resolve_event_members(games, game_indices, events)
    return DictionaryColumn(games.attributes.get_roster(name).members.dictionary, player_codes)


def normalize_action_names(games: Games, value: Any, path: tuple[str, ...] = ()) -> Any:
    """Return the filter `value` with each `played` action resolved to its name in `games`.

    `path` has the keys above `value`, in recursive calls.
    """
    if isinstance(value, dict):
        return {key: normalize_action_names(games, value[key], (*path, key)) for key in value}
    if isinstance(value, list):
        return [normalize_action_names(games, element, path) for element in value]
    is_action = isinstance(value, str) and "played" in path and "action" in path
    return games.name_resolver.resolve_action(value) if is_action else value


def _parse_entry(games: Games, entry: Any, field: str) -> _PlayedEntry:
    """Validate and parse one JSON object of a `played` list."""
    if not isinstance(entry, dict) or "action" not in entry:
        raise InvalidSpec.from_field(field, f"Name an action, as in {_EXAMPLE}.")
    for key in entry.keys() - _FIELDS:
        raise InvalidSpec.from_field(f"{field}.{key}", f"Unknown field. Use {', '.join(_FIELDS)}.")
    after = _parse_time_bound(entry.get("after"), -math.inf, f"{field}.after")
    before = _parse_time_bound(entry.get("before"), math.inf, f"{field}.before")
    if after >= before:
        raise InvalidSpec.from_field(f"{field}.after", "Must be below `before`.")
    action_mask = _parse_action_mask(games, entry["action"], f"{field}.action")
    action_mask &= _parse_kind_mask(games, entry.get("kind"), f"{field}.kind")
    count, is_count_negated = strip_negation(entry.get("count", {"min": 1}))
    min_count, max_count = _parse_count_range(count, f"{field}.count")
    labels = {
        name: _parse_label(games, name, entry[name], f"{field}.{name}")
        for name in ("player", "role")
        if name in entry
    }
    return _PlayedEntry(action_mask, after, before, min_count, max_count, is_count_negated, labels)


def _parse_label(games: Games, name: str, value: Any, field: str) -> str:
    """Return `value`, a "player" or a "role", as its case-folded canonical name. None gives ""."""
    if value is not None and not isinstance(value, str):
        raise InvalidSpec.from_field(field, f"Give one {name}'s name, or null for unknown.")
    text = (value or "").strip()
    key = games.attributes.get_alias_map(name).get(text.casefold(), text).casefold()
    if name == "player":
        players = games.attributes.require_roster(name, field).members
        if key and key not in players.casefolded_codes:
            suggestions = format_suggestions(text, players.values[1:])
            raise InvalidSpec.from_field(field, f"No game has {text[:100]!r}. {suggestions}")
    elif key and name not in games.label_names:
        raise InvalidSpec.from_field(field, "The games' actions have no roles.")
    return key


def _parse_time_bound(value: Any, default: float, field: str) -> float:
    """Return `value` as a nonnegative time, or `default` if it is None."""
    if value is None:
        return default
    if type(value) not in (int, float) or not 0 <= value <= _MAX_TIME:
        raise InvalidSpec.from_field(field, "Give seconds or turns, as a number from 0.")
    return float(value)


def _parse_count_range(count: Any, field: str) -> tuple[float, float]:
    """Return the inclusive bounds of `count`, an integer or an object with `min` or `max`."""
    bounds = count if isinstance(count, dict) else {"min": count, "max": count}
    is_valid = all(type(bound) is int and 0 <= bound <= _MAX_COUNT for bound in bounds.values())
    if not bounds or bounds.keys() - {"min", "max"} or not is_valid:
        raise InvalidSpec.from_field(field, 'Give a whole number from 0, or {"min": …, "max": …}.')
    min_count, max_count = bounds.get("min", 0), bounds.get("max", math.inf)
    if min_count > max_count:
        raise InvalidSpec.from_field(field, "Its min is above its max.")
    return min_count, max_count


def _parse_kind_mask(games: Games, value: Any, field: str) -> Mask:
    """Return the action codes of the kind `value`, or of a list of kinds. None omits only bans."""
    if value is None:
        return ~games.ban_mask
    known_kinds = sorted({kind for kind, _ in games.actions[1:]})
    kinds = value if isinstance(value, list) else [value]
    if not kinds or any(kind not in known_kinds for kind in kinds):
        raise InvalidSpec.from_field(
            field, f"Give one of the games' kinds, or a list: {', '.join(known_kinds)[:200]}."
        )
    return np.array([kind in kinds for kind, _ in games.actions])


def _parse_action_mask(games: Games, value: Any, field: str) -> Mask:
    """Return the action codes that `value` selects: a name, a list, or `not` one of these."""
    names, is_negated = strip_negation(value)
    names = names if isinstance(names, list) else [names]
    if not names or not all(isinstance(name, str) for name in names):
        raise InvalidSpec.from_field(field, "Give an action's name, or a list of names.")
    is_playable = np.array([kind not in ("", LEVEL) for kind, _ in games.actions])
    is_named = np.zeros(len(is_playable), bool)
    for name in map(games.name_resolver.resolve_action, names):
        if not (codes := games.codes_by_action.get(name)):
            suggestions = format_suggestions(name, sorted(games.action_names))
            raise InvalidSpec.from_field(field, f"No game has {name[:100]!r}. {suggestions}")
        if not is_playable[codes].any():
            raise InvalidSpec.from_field(field, f"{name!r} is a level, which nobody plays.")
        is_named[codes] = True
    return is_playable & (is_named ^ is_negated)
