"""Evaluation of `where` and `view`: which games an analysis uses, and from whose side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mining.model.filters.conditions import (
    match_attribute,
    match_game_ids,
    match_matchups,
    strip_negation,
)
from mining.model.filters.played import PlayedCondition
from mining.model.games.column_names import resolve_column_names
from mining.model.games.table import Games
from mining.runtime.array_types import Indices, Mask, SideFlags
from mining.runtime.arrays import cast_to_smallest_int
from mining.runtime.errors import InvalidSpec
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE

# The number of match-ups among four factions.
MAX_SEPARATE_MATCHUPS = 10
_MIN_LARGE_MATCHUP_GAMES = 2000

Value = str | int | float
# By attribute: a value, a list, a range or `not` one of these. Under `opponent`, a filter.
Filter = dict[str, Value | Sequence[Value | Mapping[str, object]] | Mapping[str, object]]


@dataclass(frozen=True)
class Selection:
    """The indices of the selected `games`, and for each the sides that meet `view`, if any."""

    games: Indices
    views: SideFlags | None

    def __getitem__(self, index: Indices | Mask | slice) -> Selection:
        return Selection(self.games[index], None if self.views is None else self.views[index])


def select_finished_games(
    games: Games, where: Filter | None, view: Filter | None = None, field: str = "where"
) -> Selection:
    """As `select_games`, among decided and drawn games. Raises InvalidSpec if none is selected."""
    selection = select_games(games, games.finished, where, view, field)
    if not games.finished.any():
        raise InvalidSpec.from_field(
            "dataset", "No game has a result. Check the log's result column."
        )
    if not len(selection.games):
        raise InvalidSpec.from_field(
            field,
            f"No game with a result meets all conditions at once, of {len(games):,}. Drop one.",
        )
    return selection


def select_games(
    games: Games,
    game_mask: Mask | bool,
    where: Filter | None,
    view: Filter | None = None,
    field: str = "where",
) -> Selection:
    """Return the games in `game_mask` in which a side meets `where` and a side meets `view`.

    The selection may be empty. `field` is the name of `where` in error messages. The `played`
    conditions are evaluated last, because they read events.
    """
    where = dict(where or {})
    last_count = where.pop("last", None)
    if last_count is not None and (type(last_count) is not int or last_count < 1):
        raise InvalidSpec.from_field(f"{field}.last", "Must be a whole number above 0.")
    where_sides, where_played = _match_conditions(games, where, field)
    is_selected = _mark_either_side(where_sides) & game_mask
    if view:
        view_sides, view_played = _match_conditions(games, view, "view")
        # If `where` names no side of its own, its `opponent` is that of the side in view.
        is_same_side = not any(_is_side_condition(games, *entry) for entry in where.items())
        if is_same_side:
            view_sides &= where_sides
        is_selected &= _mark_either_side(view_sides)
    if where_played:
        where_sides = _apply_played_conditions(
            games, where_sides & is_selected[:, None], where_played
        )
        is_selected = _mark_either_side(where_sides)
    if view:
        if where_played and is_same_side:
            view_sides &= where_sides
        if view_played:
            view_sides = _apply_played_conditions(
                games, view_sides & is_selected[:, None], view_played
            )
        is_selected &= _mark_either_side(view_sides)
    game_indices = np.flatnonzero(is_selected)
    if last_count:
        limit = min(last_count, len(game_indices))
        game_indices = np.sort(sort_latest_first(games, game_indices, limit))
    if not view:
        return Selection(game_indices, None)
    views = view_sides[game_indices] @ [FIRST_SIDE, SECOND_SIDE]
    return Selection(game_indices, views.astype(np.uint8))


def split_by_matchup(games: Games, selection: Selection) -> Iterator[tuple[str | None, Selection]]:
    """Yield each match-up's label (None if unknown) and share of `selection`, largest first."""
    if "faction" not in games.attributes:
        yield None, selection
        return
    matchups = games.attributes.matchups[selection.games]
    counts = matchups.count_values()
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        yield matchups.values[code] or None, selection[matchups.codes == code]


def group_matchups_for_search(
    games: Games, selection: Selection
) -> list[tuple[str | None, Selection]]:
    """As `split_by_matchup`, but if there are many match-ups, pool the small ones under None.

    Each small match-up alone would have too little statistical power.
    """
    groups = list(split_by_matchup(games, selection))
    small = [group.games for _, group in groups if len(group.games) < _MIN_LARGE_MATCHUP_GAMES]
    if len(groups) <= MAX_SEPARATE_MATCHUPS or len(small) < 2:
        return groups
    pooled = selection[np.isin(selection.games, np.concatenate(small))]
    return sorted([*groups[: -len(small)], (None, pooled)], key=lambda entry: -len(entry[1].games))


def sort_latest_first(games: Games, game_indices: Indices, limit: int | None = None) -> Indices:
    """Sort the ascending `game_indices` by descending date, then index, up to `limit`."""
    if "date" not in games.attributes:
        return game_indices[::-1][:limit]
    dates = games.attributes["date"][:, 0][game_indices].remove_unused_values()
    # NumPy uses radix sort for small integer types.
    ranks = cast_to_smallest_int(np.argsort(np.argsort(dates.values)))[dates.codes]
    if limit and limit < len(game_indices):
        candidates = np.flatnonzero(ranks >= np.partition(ranks, -limit)[-limit])
        game_indices, ranks = game_indices[candidates], ranks[candidates]
    return game_indices[np.argsort(ranks, kind="stable")[::-1][:limit]]


def select_reference_games(games: Games, where: Filter | None, limit: int) -> Indices:
    """Return the latest `limit` games of `select_comparable_games`, latest first."""
    return sort_latest_first(games, select_comparable_games(games, where), limit)


def select_comparable_games(games: Games, where: Filter | None) -> Indices:
    """Return the finished games that meet the game-level conditions of `where`.

    Conditions on a side are dropped, which leaves all players' games on the same maps, dates and
    patches.
    """
    attributes = games.attributes
    game_conditions = {
        name: condition
        for name, condition in (where or {}).items()
        if (attribute := resolve_attribute_name(games, name)) in attributes
        and not attributes.is_side_attribute(attribute)
    }
    return select_finished_games(games, game_conditions).games


def match_view(games: Games, view: Filter) -> Mask:
    """Return whether each side meets `view`, whatever the result, shape (game_count, 2)."""
    return _apply_played_conditions(games, *_match_conditions(games, view, "view"))


def _match_conditions(
    games: Games, conditions: Filter, field: str, is_for_opponent: bool = False
) -> tuple[Mask, list[PlayedCondition]]:
    """Evaluate the `conditions` that need no events, and parse the others.

    Returns whether each side meets the former, shape (game_count, 2), and the latter.
    """
    side_mask, played_conditions = np.ones((len(games), 2), bool), []
    if not games.sided:  # The absent second side would meet every `not`.
        side_mask[:, 1] = False
    for name, value in conditions.items():
        path, (condition, is_negated) = f"{field}.{name}", strip_negation(value)
        if name == "opponent" and games.sided and not is_for_opponent:
            is_filter = isinstance(value, dict) and "not" not in value
            opponent_filter = condition if is_filter else resolve_opponent_filter(games, value)
            opponent_mask, opponent_played = _match_conditions(
                games, opponent_filter, path, is_for_opponent=True
            )
            side_mask &= opponent_mask[:, ::-1]
            played_conditions += opponent_played
        elif _is_played_condition(games, name, condition):
            played_conditions.append(
                PlayedCondition.from_filter(games, value, path, is_for_opponent)
            )
        elif name == "matchup":
            side_mask &= match_matchups(games, condition, path)[:, None] ^ is_negated
        elif (attribute := resolve_attribute_name(games, name)) == "game":
            side_mask &= match_game_ids(games, condition, path)[:, None] ^ is_negated
        else:
            side_mask &= match_attribute(games, attribute, condition, path) ^ is_negated
    return side_mask, played_conditions


def resolve_opponent_filter(games: Games, value: Any, preferred: str = "player") -> Filter:
    """Expand the shorthand `opponent: value` to a filter on `player`, `faction` or `team`.

    The first that has the name is used, starting with the attribute `preferred`.
    """
    attributes, (names, is_negated) = games.attributes, strip_negation(value)
    keys = {str(name).strip().casefold() for name in (names if type(names) is list else [names])}
    for attribute in dict.fromkeys((preferred, "player", "faction", "team")):
        if attribute not in attributes:
            continue
        if attribute == "faction":
            labels = zip(attributes["faction"].values, attributes.faction_labels, strict=True)
            for faction, label in labels:
                if faction and type(names) is str and keys & {faction.casefold(), label.casefold()}:
                    return {"faction": {"not": faction} if is_negated else faction}
        else:
            codes = attributes.get_roster(attribute).members.casefolded_codes
            aliases = attributes.get_alias_map(attribute)
            if all(key in aliases or key in codes for key in keys):
                return {attribute: value}
    return {"team" if "player" not in attributes and "team" in attributes else preferred: value}


def _apply_played_conditions(
    games: Games, side_mask: Mask, conditions: list[PlayedCondition]
) -> Mask:
    """Clear, in place, the sides in `side_mask` that fail `conditions`, and return the mask.

    It reads events only for the games that still have a side in the mask.
    """
    for condition in conditions:
        game_indices = np.flatnonzero(_mark_either_side(side_mask))
        side_mask[game_indices] &= condition.match_sides(games, game_indices)
    return side_mask


def _mark_either_side(side_mask: Mask) -> Mask:
    """Return `side_mask.any(axis=1)`, computed faster by viewing each pair as one integer."""
    return np.ascontiguousarray(side_mask).view(np.uint16)[:, 0] != 0


def _is_played_condition(games: Games, name: str, condition: object) -> bool:
    """Return whether a filter's entry is `played`, and not on a log's column of that name."""
    has_objects = isinstance(condition, list) and dict in map(type, condition)
    return name == "played" and (has_objects or name not in games.attributes)


def _is_side_condition(games: Games, name: str, condition: object) -> bool:
    """Return whether a filter's entry constrains a side itself, not its game or its opponent."""
    if _is_played_condition(games, name, strip_negation(condition)[0]):
        return True
    attribute = resolve_attribute_name(games, name)
    return attribute in games.attributes and games.attributes.is_side_attribute(attribute)


def resolve_attribute_name(games: Games, name: str) -> str:
    """Return the attribute that `name` denotes. It may be a synonym: `Patch` for `version`."""
    return name.lower() if name.lower() in games.attributes else resolve_column_names([name])[0]
