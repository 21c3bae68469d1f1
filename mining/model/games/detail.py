"""The response records that describe one game."""

from typing import Any, Literal

import numpy as np

from mining.model.games.attributes import SIDE_ATTRIBUTES
from mining.model.games.clock import Clock
from mining.model.games.events import BAN, LEVEL, UNTIMED
from mining.model.games.side_events import resolve_event_players
from mining.model.games.table import Games
from mining.runtime.array_types import Indices
from mining.runtime.errors import NotFound
from mining.schema.records import (
    UNSET,
    declare_field,
    declare_inline_field,
    get_base_fields,
    record,
)
from mining.starcraft.build_details import BuildDetails
from mining.starcraft.replay_format import UNIT_KIND

_KINDS_OMITTED_FROM_BUILDS = LEVEL, UNIT_KIND, BAN


@record
class Action:
    time: float | None = declare_field("On the game's clock. Null for an untimed action.")
    action: str
    kind: str
    player: str = declare_field("The member who did it, on a side of several.", default=UNSET)
    role: str = declare_field("That member's role.", default=UNSET)
    order: int = declare_field(
        "Of an untimed action: its rank in the draft, from 1.", default=UNSET
    )


@record
class BuildStep(Action):
    details: BuildDetails = declare_inline_field(default_factory=BuildDetails)


@record
class GameEvent(Action):
    side: int = declare_field("An index into `sides`.")
    value: float = declare_field("Of a level.", default=UNSET)


@record
class GameSide:
    result: Literal["win", "loss", "draw"] | None
    players: list[str]
    attributes: dict[str, str]
    in_view: bool = declare_field("Only with `view`.", default=UNSET)
    played_pattern: bool = declare_field(
        "Only with `pattern`: whether it was its + side.", default=UNSET
    )
    build: list[BuildStep] = declare_field(
        "Only for one game. Without levels, units and bans.", default=UNSET
    )
    bans: list[str] = declare_field("Only for one game: what the side banned.", default=UNSET)


@record
class Game:
    game: str = declare_field("Its id.")
    result: Literal["win", "draw"] | None = declare_field("Of the first side.")
    sides: list[GameSide] = declare_field("The winner's comes first. An unsided game has one.")
    attributes: dict[str, str] = declare_field("Those on which the sides do not differ.")
    file: str = declare_field("A replay's name.", default=UNSET)


@record
class WholeGame(Game):
    clock: Clock
    events: list[GameEvent]


def find_game_index(games: Games, id: str) -> Indices:
    """Return the index of the game `id`, shape (1,), or raise NotFound."""
    if (indices := games.find_indices([id]))[0] < 0:
        raise NotFound(f"The dataset has no game {id[:200]!r}.")
    return indices


def describe_game(games: Games, game_index: int, dataset: Games, **side_fields: list[Any]) -> Game:
    """Return the result, players and attributes of the game at `game_index` of `games`.

    `games` is a subset of `dataset`, which determines the attributes that belong to a side. Each
    of `side_fields` is a field of `GameSide`, with one value for each side.
    """
    attributes, side_count = games.attributes, 1 + games.sided
    shared_attributes: dict[str, str] = {}
    side_attributes: list[dict[str, str]] = [{}, {}]
    for name, column in attributes.items():
        values = [column.values[code] for code in column.codes[game_index, :side_count].tolist()]
        is_shared = len(set(values) - {""}) == 1 and not (
            name in SIDE_ATTRIBUTES and dataset.attributes.is_side_attribute(name)
        )
        for side, value in enumerate(values):
            if value and name != "player":
                (shared_attributes if is_shared else side_attributes[side])[name] = value
    roster = attributes.get_roster("player") if "player" in attributes else None
    results: list[Any] = ["draw" if games.drawn[game_index] else None] * 2
    if games.sided and games.decided[game_index]:
        results = ["win", "loss"]
    sides = [
        GameSide(
            result=results[side],
            players=list(filter(None, roster.get_members(game_index, side))) if roster else [],
            attributes=side_attributes[side],
            **{field: by_side[side] for field, by_side in side_fields.items()},
        )
        for side in range(side_count)
    ]
    replay = games.get_replay_file(game_index)
    return Game(
        game=games.ids[game_index],
        result=results[0],
        sides=sides,
        attributes=shared_attributes,
        file=replay.name if replay else UNSET,
    )


def describe_whole_game(games: Games, id: str) -> WholeGame:
    """Return the game `id` as `describe_game` does, with its events and each side's build."""
    game = games.take(find_game_index(games, id))
    events = _list_events(game)
    builds: list[list[BuildStep]] = [[], []]
    for event in events:
        if event.kind not in _KINDS_OMITTED_FROM_BUILDS:
            builds[event.side].append(BuildStep(**get_base_fields(event, Action)))
    bans = [
        [event.action for event in events if event.kind == BAN and event.side == side] or UNSET
        for side in (0, 1)
    ]
    description = describe_game(game, 0, games, build=builds, bans=bans)
    return WholeGame(**get_base_fields(description, Game), clock=games.clock, events=events)


def _list_events(game: Games) -> list[GameEvent]:
    """Convert every event of `game`, a dataset of one game, to a record."""
    events = game.events
    values = events.value if len(events.value) else np.full(len(events.time), np.nan)
    columns = events.time, events.action.codes, events.side, values
    labels = {name: _list_label_values(game, name) for name in events.labels}
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [
        GameEvent(
            time=None if time == UNTIMED else time,
            action=action,
            kind=kind,
            side=side,
            value=value if kind == LEVEL else UNSET,
            **{name: cells[index] for name, cells in labels.items()},
        )
        for index, (time, code, side, value) in enumerate(rows)
        for kind, action in [game.actions[code]]
    ]


def _list_label_values(game: Games, name: str) -> list[Any]:
    """Return the label `name` of each event of `game` with aliases applied, or UNSET if blank."""
    column = game.events.labels[name]
    aliases = game.attributes.get_alias_map(name)
    if name == "player":
        column, aliases = resolve_event_players(game, np.arange(1), game.events), {}
    convert = int if name == "order" else lambda value: aliases.get(value.casefold(), value)
    values = [UNSET, *map(convert, column.values[1:])]
    return [values[code] for code in column.codes.tolist()]
