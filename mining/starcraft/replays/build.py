"""Extraction of players' actions from a replay's tracker events, or else from its commands."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import dist
from operator import itemgetter
from typing import Any

import numpy as np

from mining.starcraft import vocabulary
from mining.starcraft.durations import LOOP_MODULUS, compute_morph_start, compute_research_start
from mining.starcraft.replays.actions import (
    PlayerAction,
    drop_hallucinated_units,
    drop_repeated_commands,
)
from mining.starcraft.replays.notes import format_note
from mining.starcraft.replays.tracker import NONE, TEXT_FIELDS, Kind, Tracker

# In cells. A wall at the natural expansion is nearer than this to the main base.
_PROXY_DISTANCE = 50
# Six minutes. Later, bases are all over the map, and some have flown there unrecorded.
_PROXY_LOOPS = 8064
# A second order to build at one position within this time means that the first one failed.
_REORDER_LOOPS = 480

_cache_by_name = lru_cache(1024)
_classify_birth = _cache_by_name(vocabulary.classify_birth)
_classify_construction = _cache_by_name(vocabulary.classify_construction)
_classify_type_change = _cache_by_name(vocabulary.classify_type_change)
_classify_upgrade = _cache_by_name(vocabulary.classify_upgrade)
_get_loop = itemgetter(0)
_Position = tuple[int, int]


def extract_tracker_actions(
    tracker: Tracker, races: dict[int, str], teams: list[list[int]], date: str
) -> list[PlayerAction]:
    """Return the units, buildings, morphs and upgrades in `tracker`, in order of time.

    `races` and `teams` use player ids. The game's ISO `date` selects the patch's research times.
    """
    supply = _SupplyHistory(tracker)
    actions = _sort_actions(
        [
            *_iter_trained_units(tracker),
            *_iter_constructions(tracker, teams, supply),
            *_iter_morphs(tracker, races, supply),
            *_iter_upgrades(tracker, date, supply),
        ]
    )
    has_abilities = tracker.columns["ability"].any()
    return actions if has_abilities else list(drop_hallucinated_units(actions))


def _sort_actions(actions: Iterable[PlayerAction]) -> list[PlayerAction]:
    """Sort `actions` by loop, without those at loop 0, which are the game's initial state."""
    return sorted(filter(_get_loop, actions), key=_get_loop)


def _iter_fields(tracker: Tracker, *fields: str) -> Iterator[Any]:
    """Return a tuple of `fields` for each event. This is far faster than `Tracker.to_events`."""
    columns = {field: tracker.columns[field].tolist() for field in fields}
    for field in columns.keys() & TEXT_FIELDS:
        columns[field] = map(tracker.names.__getitem__, columns[field])
    return zip(*columns.values(), strict=True)


class _SupplyHistory:
    """Each player's samples of used supply."""

    def __init__(self, tracker: Tracker) -> None:
        self._samples: dict[int, list[tuple[int, float]]] = {}
        stats = tracker.filter_by_kind(Kind.STATS)
        for player, loop, supply in _iter_fields(stats, "player", "loop", "supply"):
            self._samples.setdefault(player, []).append((loop, supply))

    def get_supply_before(self, player: int, loop: int) -> float | None:
        """Return the last sample of `player` strictly before `loop`, or None."""
        samples = self._samples.get(player, [])
        earlier_count = bisect_left(samples, (loop,))
        return samples[earlier_count - 1][1] if earlier_count else None


def _iter_trained_units(tracker: Tracker) -> Iterator[PlayerAction]:
    """Yield army units at their birth, except those that are marked as hallucinations."""
    births = tracker.filter_by_kind(Kind.BORN).filter_by_name(_classify_birth)
    for loop, player, name, ability in _iter_fields(births, "loop", "player", "name", "ability"):
        if not vocabulary.is_hallucination(ability):
            yield PlayerAction(loop, player, "unit", name)


def _iter_constructions(
    tracker: Tracker, teams: list[list[int]], supply: _SupplyHistory
) -> Iterator[PlayerAction]:
    """Yield buildings and add-ons at their start, and warped-in units at their completion."""
    completion_loops = dict(_iter_fields(tracker.filter_by_kind(Kind.DONE), "unit", "loop"))
    killers = dict(_iter_fields(tracker.filter_by_kind(Kind.DIED), "unit", "player"))
    bases = _Bases(tracker, teams)
    starts = tracker.filter_by_kind(Kind.STARTED).filter_by_name(_classify_construction)
    for loop, player, unit_type, unit, x, y in _iter_fields(
        starts, "loop", "player", "name", "unit", "x", "y"
    ):
        kind, name = _classify_construction(unit_type) or ("", "")
        if kind != "unit":
            note = format_note(
                supply.get_supply_before(player, loop),
                proxy=loop < _PROXY_LOOPS and bases.is_proxy(player, name, (x, y)),
                canceled=unit not in completion_loops and killers.get(unit) in (player, NONE),
            )
            yield PlayerAction(loop, player, kind, name, None, note)
        elif unit in completion_loops:
            yield PlayerAction(completion_loops[unit], player, kind, name)


class _Bases:
    """The positions of each side's town halls, updated as they are built."""

    def __init__(self, tracker: Tracker, teams: list[list[int]]) -> None:
        self._sides = {player: side for side, team in enumerate(teams) for player in team}
        self._starts: list[list[_Position]] = [[], []]
        initial_units = tracker.filter_by_mask(tracker.columns["loop"] == 0)
        initial_halls = initial_units.filter_by_name(vocabulary.TOWN_HALLS.get)
        for player, x, y in _iter_fields(initial_halls, "player", "x", "y"):
            if player in self._sides:
                self._starts[self._sides[player]].append((x, y))
        self._halls = [list(starts) for starts in self._starts]

    def is_proxy(self, player: int, building: str, position: _Position) -> bool:
        """Return whether `building` at `position` is far from the bases of `player`'s side.

        A town hall is a proxy if it is nearer to an enemy's start. Otherwise it is added as a base.
        """
        side = self._sides.get(player)
        if side is None or not all(self._starts) or building == vocabulary.NYDUS_WORM:
            return False
        base_distance = min(dist(position, hall) for hall in self._halls[side])
        if building not in vocabulary.TOWN_HALLS:
            return base_distance > _PROXY_DISTANCE
        if min(dist(position, start) for start in self._starts[1 - side]) < base_distance:
            return True
        self._halls[side].append(position)
        return False


def _iter_morphs(
    tracker: Tracker, races: dict[int, str], supply: _SupplyHistory
) -> Iterator[PlayerAction]:
    """Yield morphed buildings at their start, and morphed units at their completion."""
    changes = tracker.filter_by_kind(Kind.CHANGED).filter_by_name(_classify_type_change)
    creations = tracker.filter_by_kind(Kind.BORN, Kind.STARTED)
    creations = creations.filter_by_mask(
        np.isin(creations.columns["unit"], changes.columns["unit"])
    )
    owners = dict(_iter_fields(creations, "unit", "player"))
    seen_types = set(_iter_fields(creations, "unit", "name"))
    for loop, unit, name in _iter_fields(changes, "loop", "unit", "name"):
        # A return to an earlier type is a landing.
        if (unit, name) in seen_types:
            continue
        seen_types.add((unit, name))
        # A resumed game has units without a creation event, whose owner the race may identify.
        candidates = [id for id, race in races.items() if race == vocabulary.MORPHS.get(name)]
        owner = owners.get(unit, candidates[0] if len(candidates) == 1 else NONE)
        if name not in vocabulary.MORPHS:
            yield PlayerAction(loop, owner, "unit", name)
        elif loop:
            start = compute_morph_start(name, loop)
            note = format_note(supply.get_supply_before(owner, start))
            yield PlayerAction(start, owner, "morph", name, None, note)


def _iter_upgrades(tracker: Tracker, date: str, supply: _SupplyHistory) -> Iterator[PlayerAction]:
    """Yield upgrades at their completion, each with the supply at its start."""
    upgrades = tracker.filter_by_kind(Kind.UPGRADE)
    for loop, player, name, levels in _iter_fields(upgrades, "loop", "player", "name", "levels"):
        if levels > 0 and (action := _classify_upgrade(name)):
            start = compute_research_start(action[1], loop, date) or loop
            note = format_note(supply.get_supply_before(player, start))
            yield PlayerAction(loop, player, *action, None, note)


def extract_command_actions(
    commands: dict[int, list[Any]], abilities: dict[int, Any]
) -> list[PlayerAction]:
    """Return the actions in sc2reader's `commands`, given by player id, in order of time."""
    actions = (
        action
        for player, events in commands.items()
        for action in _parse_commands(player, events, abilities)
    )
    return list(drop_repeated_commands(_sort_actions(actions)))


def _parse_commands(
    player: int, commands: Iterable[Any], abilities: dict[int, Any]
) -> Iterable[PlayerAction]:
    """Return the actions in one player's `commands`. A reissued build order replaces the first."""
    actions: dict[int, PlayerAction] = {}
    last_orders: dict[tuple[str, int, int], int] = {}
    for index, event in enumerate(commands):
        ability = getattr(event, "has_ability", False) and abilities.get(event.ability_id)
        kind_and_name = ability and vocabulary.classify_command(
            ability.name, ability.build_unit and ability.build_unit.name
        )
        if not kind_and_name:
            continue
        actions[index] = action = PlayerAction(event.frame % LOOP_MODULUS, player, *kind_and_name)
        if action.kind == "building" and hasattr(event, "location"):
            key = action.name, round(event.x), round(event.y)
            previous, last_orders[key] = last_orders.get(key), index
            if previous is not None and action.loop - actions[previous].loop <= _REORDER_LOOPS:
                del actions[previous]
    return actions.values()
