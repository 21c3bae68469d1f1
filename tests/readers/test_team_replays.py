"""Team games, tested on mocks of sc2reader's objects because no team replay is available."""

from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest

import mining
from mining.starcraft.replays import replay
from mining.starcraft.replays.batch import _assemble_replays
from mining.starcraft.replays.teams import UnusableReplayError, find_winners_and_losers
from mining.starcraft.replays.tracker import Event, Kind, Tracker

HALLS = {"Zerg": "Hatchery", "Terran": "CommandCenter", "Protoss": "Nexus"}


def create_player(id, name, team, result, race="Terran", rating=0):
    return SimpleNamespace(
        pid=id,
        uid=id - 1,
        name=name,
        team_id=team,
        result=result,
        play_race=race,
        toon_id=id,
        detail_data={"bnet": {"region": 1, "subregion": 1, "uid": id}},
        init_data={"scaled_rating": rating},
        highest_league=0,
    )


def create_unit_event(kind, loop, id, name):
    return Event(kind, loop, id, name, unit=loop + id)


def create_stats_event(loop, id, count):
    return Event(Kind.STATS, loop, id, supply=count, workers=count, army=50)


def read_mock_replay(monkeypatch, players, events=()):
    halls = [create_unit_event(Kind.BORN, 0, p.pid, HALLS[p.play_race]) for p in players]
    archive = SimpleNamespace(
        header={"user_data_header": {"content": b"\x05\x00"}}, read_file=lambda name: b""
    )
    loaded = SimpleNamespace(
        archive=archive,
        players=players,
        computers=[],
        game_events=[],
        frames=9600,
        build=80000,
        base_build=80000,
        map_name="Ridge",
        map_hash="0" * 16,
        versions=[1, 5, 0, 1],
        date=datetime(2024, 1, 1),
        raw_data={"replay.initData": {"lobby_state": {"random_seed": 7}}},
    )
    monkeypatch.setattr(replay.loading, "load_players", lambda _: loaded)
    monkeypatch.setattr(replay.loading, "read_takeovers", lambda _: [])
    monkeypatch.setattr(replay, "read_tracker", lambda *_: Tracker.from_events([*halls, *events]))
    return replay.read_replay(b"MPQ\x1b")


def test_two_teams_are_two_sides(monkeypatch):
    players = [
        create_player(1, "Cy", 1, "Loss"),
        create_player(2, "Bob", 2, "Win", "Protoss", 3000),
        create_player(3, "Di", 1, "Loss"),
        create_player(4, "ann", 2, "Win", "Zerg", 4000),
    ]
    events = [create_stats_event(160, id, 10 + id) for id in (1, 2, 3, 4)]
    events += [
        create_unit_event(Kind.STARTED, 320, 4, "SpawningPool"),
        create_stats_event(320, 2, 20),
    ]
    game = read_mock_replay(monkeypatch, players, events)
    assert [game.sides[0][name] for name in ("player", "account", "faction", "rating")] == [
        "ann\x1fBob",
        "1-S2-1-4\x1f1-S2-1-2",
        "Protoss+Zerg",
        "3500",
    ]
    rows = np.column_stack([game.events.side, game.events.time, game.events.value])
    pools, levels = (
        rows[game.events.action.evaluate_predicate(action.__eq__)]
        for action in ("building\tSpawningPool", "level\tWorkers")
    )
    assert pools[:, :2].tolist() == [[0, 20]]
    assert sorted(levels.tolist()) == [[0, 10, 26], [0, 20, 34], [1, 10, 24]]
    assert read_mock_replay(monkeypatch, players[::-1], events).id == game.id

    duel = read_mock_replay(
        monkeypatch, [create_player(1, "Cy", 1, "Win"), create_player(2, "Bob", 2, "Loss", "Zerg")]
    )
    games = _assemble_replays([game, duel])
    assert mining.summary(games)["matchups"] == {"PZvTT": 1, "TvZ": 1}
    assert mining.summary(games)["players"] == 4
    members = games.events.player[
        games.events.action.evaluate_predicate("building\tSpawningPool".__eq__)
    ]
    assert [members.values[code] for code in members.codes] == ["ann"]


def find_teams(*entries, ids_with_base=range(1, 9)):
    players = {id: create_player(id, "", *entry) for id, entry in enumerate(entries, 1)}
    return find_winners_and_losers(players, ids_with_base)


@pytest.mark.parametrize("ids_with_base", [range(1, 5), ()])
@pytest.mark.parametrize("leaver", ["Loss", None])
def test_a_team_wins_with_a_player_who_left(leaver, ids_with_base):
    actual = find_teams(
        (1, "Loss"), (1, "Loss"), (2, leaver), (2, "Win"), ids_with_base=ids_with_base
    )
    assert actual == [[3, 4], [1, 2]]


@pytest.mark.parametrize("ids_with_base", [range(1, 5), ()])
def test_a_team_that_has_all_left_has_lost(ids_with_base):
    actual = find_teams(
        (1, "Loss"), (1, "Loss"), (2, "Loss"), (2, None), ids_with_base=ids_with_base
    )
    assert actual == [[3, 4], [1, 2]]


def test_an_observer_joins_no_team():
    assert find_teams((1, "Win"), (2, "Loss"), (1, None), ids_with_base=(1, 2)) == [[1], [2]]


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([(1, "Win"), (2, "Loss"), (3, "Loss")], "free-for-all"),
        ([(1, None), (2, "Loss"), (3, None)], "free-for-all"),
        ([(1, None), (1, "Loss"), (2, None), (2, None)], "before either team had won"),
        ([(1, "Win"), (1, "Loss"), (2, "Win"), (2, "Loss")], "Both"),
    ],
)
def test_other_games_are_skipped_with_their_reason(entries, reason):
    with pytest.raises(UnusableReplayError, match=reason):
        find_teams(*entries)
