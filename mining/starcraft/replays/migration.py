"""Migration of games that version 0.1.0 imported from replays to the current conventions."""

import re
from dataclasses import replace

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.events import Events
from mining.model.games.table import Games, InMemoryGames
from mining.starcraft import vocabulary
from mining.starcraft.durations import GameClock, compute_morph_start
from mining.starcraft.names import normalize_upgrade_name
from mining.starcraft.replays.actions import (
    PlayerAction,
    drop_hallucinated_units,
    drop_repeated_commands,
)

# Such an id and a `source` distinguish a replay from a log, whose times may mean anything.
_REPLAY_ID = re.compile(r"sc2-[0-9a-f]{16}")
_FILTERS_BY_SOURCE = {"tracker": drop_hallucinated_units, "commands": drop_repeated_commands}


def migrate_replay_games(games: Games) -> Games:
    """Return `games` with `_migrate_events` applied to those that came from replays."""
    column = games.columns.get("source") or DictionaryColumn.create_blank(len(games), 2)
    sources = [
        column.values[code] if _REPLAY_ID.fullmatch(id) else ""
        for id, code in zip(games.ids, column.codes[:, 0].tolist(), strict=True)
    ]
    if _FILTERS_BY_SOURCE.keys().isdisjoint(sources):
        return games
    events_by_game = []
    for index, source in enumerate(sources):
        events = games.events.take(np.array([index]))
        is_replay = source in _FILTERS_BY_SOURCE
        events_by_game.append(_migrate_events(events, games, source) if is_replay else events)
    events = Events.concatenate(events_by_game)
    migrated = InMemoryGames.from_events(
        games.sided,
        games.ids,
        games.decided,
        games.drawn,
        dict(games.columns),
        replace(events, action=events.action.remove_unused_values()),
        games.time_unit,
    )
    return replace(migrated, left_out=games.left_out, aliases=games.aliases)


def _migrate_events(events: Events, games: Games, source: str) -> Events:
    """Correct the `events` of one of `games`, whose `source` is "tracker" or "commands".

    Upgrades get their canonical names, tracker morphs move to their start, and hallucinations or
    repeated commands are dropped.
    """
    times = events.time.tolist()
    values = events.value.tolist() or [np.nan] * len(times)
    clock = GameClock.from_times(times)
    actions = []
    for time, side, code, value in zip(
        times, events.side.tolist(), events.action.codes.tolist(), values, strict=True
    ):
        loop, (kind, name) = clock.to_loop(time), games.actions[code]
        if kind == "upgrade":
            name = normalize_upgrade_name(name)
        elif source == "tracker" and name in vocabulary.MORPHS and kind == "morph":
            loop = compute_morph_start(name, loop)
        actions.append(PlayerAction(loop, side, kind, name, value))
    actions.sort(key=lambda action: action.loop)
    actions = list(_FILTERS_BY_SOURCE[source](actions))
    return Events(
        np.array([0, len(actions)]),
        np.array([action.player for action in actions], np.uint8),
        DictionaryColumn.from_values([f"{action.kind}\t{action.name}" for action in actions]),
        np.array([clock.to_seconds(action.loop) for action in actions]),
        np.array([action.value for action in actions] if len(events.value) else [], np.float64),
    )
