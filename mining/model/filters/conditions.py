"""One condition of a filter: a value, a list or a range, or `not` one of these.

`field` is always the condition's path in the request, for error messages.
"""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mining.model.games.table import Games
from mining.parsing.cells import BadCell
from mining.parsing.dates import normalize_date
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import Mask
from mining.runtime.errors import InvalidSpec, format_suggestions

ValuePredicate = Callable[[str], bool]

_MATCHUP_SEPARATOR = re.compile(r"\s*vs?\.?\s*|v|\s*-\s*")
_MAX_MATCHUP_LENGTH = 200
# Version components are padded to this width, so that they compare as text.
_VERSION_COMPONENT_WIDTH = 24


def strip_negation(condition: Any) -> tuple[Any, bool]:
    """Return `condition` without its `{"not": …}` wrappers, and whether they negate it."""
    is_negated = False
    while isinstance(condition, dict) and condition.keys() == {"not"}:
        condition, is_negated = condition["not"], not is_negated
    return condition, is_negated


def match_game_ids(games: Games, condition: Any, field: str) -> Mask:
    """Return whether `condition`, an id or a list of ids, names each game, shape (game_count,)."""
    if isinstance(condition, dict):
        raise InvalidSpec.from_field(field, "Give an id or a list of ids.")
    ids = list(map(str, parse_value_list(condition, field)))
    game_indices = games.find_indices(ids)
    if game_indices.min() < 0:
        unknown_id = ids[game_indices.argmin()]
        raise InvalidSpec.from_field(field, f"No game has the id {unknown_id[:200]!r}.")
    is_match = np.zeros(len(games), bool)
    is_match[game_indices] = True
    return is_match


def parse_value_list(condition: Any, field: str) -> list[Any]:
    """Return `condition`, a scalar or a nonempty list of them, as a list, or raise InvalidSpec."""
    values = condition if isinstance(condition, list) else [condition]
    if not values or not all(isinstance(value, str | int | float) for value in values):
        raise InvalidSpec.from_field(
            field, 'Give a value, a list of values, or {"min": …, "max": …}.'
        )
    return values


def match_matchups(games: Games, condition: Any, field: str) -> Mask:
    """Return whether each game has a match-up that `condition` names, shape (game_count,).

    A match-up is two factions or their initials, in either order: "TvZ" or "Zerg vs Terran".
    """
    attributes = games.attributes
    factions = attributes.require_roster("faction", field).members.values
    codes = {
        name.casefold(): code
        for names in (attributes.faction_labels, factions)
        for code, name in enumerate(names)
        if code
    }
    matchups, selected_labels = attributes.matchups, set()
    for text in map(str, parse_value_list(condition, field)):
        key, labels = text.casefold()[:_MAX_MATCHUP_LENGTH], set()
        # A faction's name may contain a separator, so every split is tried.
        for separator in _MATCHUP_SEPARATOR.finditer(key):
            first, second = key[: separator.start()], key[separator.end() :]
            if first in codes and second in codes:
                pair = sorted((codes[first], codes[second]), key=factions.__getitem__)
                labels.add(attributes.format_matchup(*pair))
        if labels.isdisjoint(matchups.values):
            suggestions = format_suggestions(text, matchups.values[1:])
            raise InvalidSpec.from_field(field, f"No game is {text[:100]!r}. {suggestions}")
        selected_labels |= labels
    return matchups.evaluate_predicate(selected_labels.__contains__)


def match_attribute(games: Games, name: str, condition: Any, field: str) -> Mask:
    """Return whether the attribute `name` of each side meets `condition`, shape (game_count, 2).

    A team meets it if any member does. Raises InvalidSpec for a value that no game has.
    """
    roster = games.attributes.require_roster(name, field)
    members = roster.members
    if isinstance(condition, dict):
        is_in_range = _build_range_predicate(name, condition, field)
        member_mask = members.evaluate_predicate(lambda value: value and is_in_range(value))
        if not member_mask.any():
            values = sorted(members.values[1:], key=compute_natural_key) or [""]
            raise InvalidSpec.from_field(
                field, f"No game is in this range. They go from {values[0]} to {values[-1]}."
            )
        return roster.mark_sides(member_mask)
    alias_map, is_selected = (
        games.attributes.get_alias_map(name),
        np.zeros(len(members.values), bool),
    )
    for requested in parse_value_list(condition, field):
        text, codes = str(requested).strip(), []
        if name in ("date", "version") or type(requested) in (int, float):
            is_equal = _build_range_predicate(name, {"min": requested, "max": requested}, field)
            codes = [code for code, value in enumerate(members.values) if value and is_equal(value)]
        key = alias_map.get(text.casefold(), text).casefold()
        if key and key in members.casefolded_codes:
            codes.append(members.casefolded_codes[key])
        if not codes and key and name == "map":
            codes = _find_by_substring(members.values, key, field)
        if not codes:
            suggestions = format_suggestions(text, members.values[1:])
            raise InvalidSpec.from_field(field, f"No game has {text[:100]!r}. {suggestions}")
        is_selected[codes] = True
    selected_codes = np.flatnonzero(is_selected).tolist()
    if len(selected_codes) == 1:  # A comparison is ten times as fast as a table lookup.
        return roster.mark_sides(members.codes == selected_codes[0])
    return roster.mark_sides(is_selected[members.codes])


def _find_by_substring(names: list[str], substring: str, field: str) -> list[int]:
    """Return the index of the name that contains `substring`, if any. Several are an error."""
    indices = [index for index, name in enumerate(names) if substring in name.casefold()]
    if len(indices) > 1:
        examples = ", ".join(repr(names[index]) for index in indices[:5])
        raise InvalidSpec.from_field(
            field, f"{len(indices):,} names have {substring[:100]!r}, such as {examples}."
        )
    return indices


def parse_float_or_nan(value: Any) -> float:
    """Return `value` as a float, or NaN if it is not a number."""
    try:
        return float(value)
    except ValueError, OverflowError:
        return math.nan


def _compute_version_key(value: Any) -> tuple[Any, ...]:
    """Return a sort key that compares `value` by component, so that 4.10 follows 4.9."""
    components = re.findall(r"\d+|[a-z]+", str(value).lower().lstrip("v"))
    return tuple(component.rjust(_VERSION_COMPONENT_WIDTH, "0") for component in components)


def _build_range_predicate(name: str, bounds: Mapping[str, object], field: str) -> ValuePredicate:
    """Return a test of whether a value of the attribute `name` is within `bounds`.

    `min` and `max` are inclusive, and match as prefixes: 4.10 includes 4.10.2.
    """
    if (
        not bounds
        or bounds.keys() - {"min", "max"}
        or not all(type(bound) in (str, int, float) for bound in bounds.values())
    ):
        raise InvalidSpec.from_field(field, "A range has a min, a max or both, as numbers or text.")
    compute_key: Callable[[Any], Any]
    bound_keys: dict[str, Any]
    if name == "date":
        compute_key = str
        try:
            bound_keys = {end: normalize_date(str(bound)) for end, bound in bounds.items()}
        except BadCell as error:
            raise InvalidSpec.from_field(field, f"{error.cell[:60]!r} {error.reason}.") from None
        if not all(re.match(r"\d{4}", str(bound)) for bound in bounds.values()):
            raise InvalidSpec.from_field(field, "Write a date year first, as 2024-01-31.")
    else:
        if name == "version" and float in map(type, bounds.values()):
            raise InvalidSpec.from_field(
                field, 'Write a version as text: as a number, "4.10" is 4.1.'
            )
        is_numeric = name != "version" and not any(
            math.isnan(parse_float_or_nan(bound)) for bound in bounds.values()
        )
        compute_key = (
            (lambda value: (parse_float_or_nan(value),)) if is_numeric else _compute_version_key
        )
        bound_keys = {end: compute_key(bound) for end, bound in bounds.items()}
    low, high = bound_keys.get("min"), bound_keys.get("max")

    def is_in_range(value: str) -> bool:
        key = compute_key(value)
        return (low is None or key >= low) and (high is None or key[: len(high)] <= high)

    return is_in_range
