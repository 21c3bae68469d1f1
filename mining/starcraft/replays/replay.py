"""Parsing of one StarCraft II replay into attributes and events."""

import json
from collections.abc import Iterable
from typing import Any

from sc2reader.decoders import BitPackedDecoder
from sc2reader.events.game import CommandEvent, ControlGroupEvent, SelectionEvent

from mining.schema import packing
from mining.starcraft import vocabulary
from mining.starcraft.durations import LOOP_MODULUS, OLD_CLOCK, REAL_TIME_CLOCK, GameClock
from mining.starcraft.replay_format import BUILD_NOTES, LEAGUE, MAP_ID, REPLAY_MAGIC
from mining.starcraft.replays import loading
from mining.starcraft.replays.build import extract_command_actions, extract_tracker_actions
from mining.starcraft.replays.files import BY_OTHERS, Replay
from mining.starcraft.replays.notes import join_notes
from mining.starcraft.replays.rows import build_event_rows
from mining.starcraft.replays.teams import (
    UnusableReplayError,
    find_winners_and_losers,
    merge_member_attributes,
)
from mining.starcraft.replays.tracker import Kind, Tracker, read_tracker

MIN_GAME_SECONDS = 30
# The header field that is set if the game's clock shows real time.
_SCALED_TIME_FIELD = 4
# Before this build, a command has a player id; from it on, a user id.
_COMMANDS_BY_USER_BUILD = 24247
_ID_DIGITS = 16


def read_replay(data: bytes) -> Replay:
    """Parse the replay file `data`. Raises UnusableReplayError unless two sides played it out."""
    if not data.startswith(REPLAY_MAGIC):
        raise UnusableReplayError("It is not a StarCraft II replay.")
    replay = loading.load_players(data)
    header = BitPackedDecoder(replay.archive.header["user_data_header"]["content"]).read_struct()
    clock = REAL_TIME_CLOCK if header.get(_SCALED_TIME_FIELD) else OLD_CLOCK
    seconds = clock.to_exact_seconds(replay.frames)
    if replay.computers:
        raise UnusableReplayError("It is a game with or against the computer.")
    tracker = read_tracker(replay.archive.read_file("replay.tracker.events") or b"", replay.build)
    lobby_players = _index_players(replay, tracker)
    starting_races = _find_starting_races(tracker)
    teams = find_winners_and_losers(lobby_players, starting_races)
    players = {id: lobby_players[id] for team in teams for id in team}
    if seconds < MIN_GAME_SECONDS:
        raise UnusableReplayError(f"A player left at once, after {seconds:.0f} seconds.")
    if starting_races.keys() - players.keys():
        raise UnusableReplayError("It has a player who is on neither side.")
    if not tracker:
        replay = loading.load_commands(data)

    game_attributes = {
        "map": replay.map_name,
        MAP_ID: replay.map_hash[:_ID_DIGITS],
        "version": ".".join(map(str, replay.versions[1:4])),
        "date": replay.date.strftime("%Y-%m-%dT%H:%M:%S"),
        "duration": str(round(seconds)),
        "source": "tracker" if tracker else "commands",
        "resumed": _describe_resumptions(loading.read_takeovers(replay), players.values(), clock),
    }
    metadata = json.loads(replay.archive.read_file("replay.gamemetadata.json") or "{}")
    player_metadata = {entry["PlayerID"]: entry for entry in metadata.get("Players", ())}
    commands = {id: _list_player_commands(replay, player) for id, player in players.items()}
    members = {
        id: _build_member_attributes(
            player, player_metadata.get(id, {}), starting_races.get(id), len(commands[id]), seconds
        )
        for id, player in players.items()
    }
    if tracker:
        races = {id: member["faction"] for id, member in members.items()}
        actions = extract_tracker_actions(tracker, races, teams, game_attributes["date"])
    else:
        actions = extract_command_actions(commands, replay.datapack.abilities)
    sides = [
        game_attributes
        | merge_member_attributes([members[id] for id in team])
        | {BUILD_NOTES: join_notes(actions, team)}
        for team in teams
    ]
    names = {id: member["player"] for id, member in members.items()}
    rows = build_event_rows(tracker, actions, teams, names, clock)
    return Replay(_compute_game_id(replay, sides), sides, rows)


def _index_players(replay: Any, tracker: Tracker) -> dict[int, Any]:
    """Return the lobby's players by the id that tracker events use."""
    ids_by_user = {e.user: e.player for e in tracker.filter_by_kind(Kind.SETUP).to_events()}
    # Players with a result come last, so that an observer listed as a player cannot take their id.
    players = sorted(replay.players, key=lambda player: player.result in ("Win", "Loss"))
    return {ids_by_user.get(player.uid, player.pid): player for player in players}


def _compute_game_id(replay: Any, sides: list[dict[str, str]]) -> str:
    """Return an id that is equal for each player's file, and for both parts of a resumed game."""
    lobby = replay.raw_data.get("replay.initData") or replay.raw_data["replay.initData.backup"]
    identity = [lobby["lobby_state"]["random_seed"], sorted(side["account"] for side in sides)]
    if not replay.map_hash:
        # An offline game has no accounts, and its host can fix the seed.
        players = sorted(side["player"] for side in sides)
        identity += [players, replay.map_name, lobby["game_description"]["random_value"]]
    return f"sc2-{packing.compute_digest(json.dumps(identity).encode())[:_ID_DIGITS]}"


def _describe_resumptions(takeovers: list[Any], players: Iterable[Any], clock: GameClock) -> str:
    """Return the attribute `resumed`: the seconds of `takeovers` by `players`, or BY_OTHERS."""
    accounts = {_format_account(player) for player in players}
    for event in takeovers:
        active_accounts = {user["toon_handle"] for user in event.user_infos if not user["observe"]}
        if all(accounts) and not accounts <= active_accounts:
            return BY_OTHERS
    times = (clock.to_exact_seconds(event.frame % LOOP_MODULUS) for event in takeovers)
    return " ".join(str(round(time)) for time in times)


def _format_account(player: Any) -> str:
    """Return the Battle.net handle of `player`, such as 1-S2-1-234, or "" if there is none."""
    bnet = player.detail_data["bnet"]
    return "{region}-S2-{subregion}-{uid}".format(**bnet) if player.toon_id else ""


def _find_starting_races(tracker: Tracker) -> dict[int, str]:
    """Return the race of each player who starts with a town hall, by player id."""
    initial_units = tracker.filter_by_mask(tracker.columns["loop"] == 0).filter_by_kind(Kind.BORN)
    halls = initial_units.filter_by_name(vocabulary.TOWN_HALLS.get).to_events()
    return {hall.player: vocabulary.TOWN_HALLS[hall.name] for hall in halls}


def _build_member_attributes(
    player: Any, metadata: dict[str, Any], race: str | None, command_count: int, seconds: float
) -> dict[str, str]:
    """Return one player's attributes, preferring the replay's JSON `metadata` where it has them."""
    apm = metadata.get("APM") or command_count * 60 / seconds
    rating = metadata.get("MMR") or player.init_data.get("scaled_rating") or 0
    assigned_race = vocabulary.RACES.get(metadata.get("AssignedRace", ""))
    return {
        "player": player.name.rpartition("<sp/>")[2],
        "account": _format_account(player),
        "faction": assigned_race or race or player.play_race,
        "apm": str(round(apm)) if apm else "",
        LEAGUE: vocabulary.LEAGUES.get(player.highest_league, ""),
        "rating": str(rating) if rating > 0 else "",
    }


def _list_player_commands(replay: Any, player: Any) -> list[Any]:
    """Return the game events of `player` that count toward APM. Empty unless they were loaded."""
    id = player.uid if replay.base_build >= _COMMANDS_BY_USER_BUILD else player.pid
    types = CommandEvent, SelectionEvent, ControlGroupEvent
    return [event for event in replay.game_events if event.pid == id and isinstance(event, types)]
