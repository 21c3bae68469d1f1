"""Builds as players write them."""

import io
from types import SimpleNamespace

import mining
from mining.model.games.detail import describe_whole_game
from mining.starcraft.replays.build import extract_command_actions, extract_tracker_actions
from mining.starcraft.replays.build_order import describe_build_orders
from mining.starcraft.replays.migration import migrate_replay_games
from mining.starcraft.replays.tracker import Event, Kind, Tracker
from tests.shared_data import DATA_DIRECTORY, needs_data


def extract_actions(*events):
    halls = [Event(Kind.BORN, 0, id, "CommandCenter", id, 100 * id, 0) for id in (1, 2)]
    supply = [Event(Kind.STATS, loop, 1, supply=loop / 100 - 0.5) for loop in (1000, 2000)]
    tracker = Tracker.from_events(sorted([*halls, *supply, *events], key=lambda event: event.loop))
    actions = extract_tracker_actions(tracker, {1: "Terran", 2: "Terran"}, [[1], [2]], "2020-01-01")
    return [(action.loop, action.name, action.note) for action in actions]


def test_a_morph_is_at_its_start_and_a_landing_is_none():
    orbital = [Event(Kind.CHANGED, loop, name="OrbitalCommand", unit=1) for loop in (2400, 5000)]
    assert extract_actions(*orbital) == [(1840, "OrbitalCommand", "10")]


def test_far_and_canceled_buildings_are_marked():
    positions = [("Barracks", 160), ("CommandCenter", 140), ("Factory", 160), ("Hatchery", 190)]
    started = [Event(Kind.STARTED, 2100, 1, n, 10 + i, x, 0) for i, (n, x) in enumerate(positions)]
    canceled, killed = Event(Kind.DIED, 2200, 1, unit=11), Event(Kind.DIED, 2200, 2, unit=12)
    assert [note for *_, note in extract_actions(*started, canceled, killed)] == [
        "20p",
        "20c",
        "20",
        "20p",
    ]


def test_a_unit_counts_once_it_is_there_and_real():
    assert extract_actions(
        Event(Kind.STARTED, 100, 1, "Zealot", 10),
        Event(Kind.STARTED, 100, 1, "Stalker", 11),
        Event(Kind.DONE, 181, unit=10),
        Event(Kind.BORN, 200, 1, "Phoenix", 12, ability="HallucinationPhoenix"),
        Event(Kind.BORN, 300, 1, "Phoenix", 13, ability="StargateTrain"),
    ) == [(181, "Zealot", ""), (300, "Phoenix", "")]


def test_an_older_replay_loses_the_units_that_had_no_building():
    actual = extract_actions(
        Event(Kind.STARTED, 100, 1, "CyberneticsCore", 10),
        Event(Kind.BORN, 200, 1, "Phoenix", 11),
        Event(Kind.STARTED, 300, 1, "Stargate", 12),
        Event(Kind.BORN, 2000, 1, "Phoenix", 13),
    )
    assert [loop for loop, name, _ in actual if name == "Phoenix"] == [2000]


def test_repeated_clicks_count_once():
    orbital, center = "UpgradeToOrbitalCommand", "BuildCommandCenter"
    abilities = {
        orbital: SimpleNamespace(name=orbital, build_unit=SimpleNamespace(name="OrbitalCommand")),
        center: SimpleNamespace(name=center, build_unit=None),
    }
    clicks = [
        (90, center),
        (150, center),
        *((loop, orbital) for loop in (900, 905, 1200, 1800, 4000)),
    ]
    at_one_spot = {"has_ability": True, "location": (), "x": 5, "y": 5}
    events = [SimpleNamespace(frame=loop, ability_id=id, **at_one_spot) for loop, id in clicks]
    assert [action.loop for action in extract_command_actions({1: events}, abilities)] == [
        150,
        900,
        1800,
    ]


@needs_data
def test_a_build_reads_as_a_player_writes_it():
    games = mining.read(DATA_DIRECTORY / "replays/edge/patch-5.0.16.SC2Replay")
    build = describe_build_orders(games, games.ids[0]).sides[0].build
    details = [(int(step.time), step.details) for step in build[3:6]]
    assert [(d.supply, time, d.name, d.proxy, d.canceled) for time, d in details] == [
        (16, 87, "Engineering Bay", True, True),
        (16, 102, "Orbital Command", False, False),
        (18, 138, "Command Center", False, False),
    ]
    [shield] = [step for step in build if step.action == "ShieldWall"]
    assert (shield.details.name, round(shield.details.finished - shield.time)) == (
        "Combat Shield",
        79,
    )
    assert mining.read(games.to_arrow()).version == games.version


def read_log(header, *rows):
    return mining.read(io.BytesIO("\n".join([f"game,result,action,{header}", *rows]).encode()))


def test_a_logs_morphs_keep_their_times():
    games = read_log("kind,time,source", "g1,win,Lair,morph,300,tracker", "g1,loss,Hive,morph,400,")
    assert migrate_replay_games(games).version == games.version


def test_a_maps_names_are_linked_through_its_editions():
    maps = [
        ("a", "Ridge"),
        ("a", "산등성이"),
        ("b", "산등성이"),
        ("b", "山脊"),
        ("", "山脊"),
        ("c", "Bay"),
    ]
    games = read_log("map_id,map", *(f"{n},win,x,{id},{name}" for n, (id, name) in enumerate(maps)))
    assert mining.summary(games)["attributes"]["map"]["commonest"] == {"Ridge": 5, "Bay": 1}


def test_a_league_is_shown_where_the_dataset_has_it():
    shared = ["1,win,x,LCK", "1,loss,y,LCK"]
    assert describe_whole_game(read_log("league", *shared), "1").attributes == {"league": "LCK"}
    ranked = read_log("league", *shared, "2,win,x,gold", "2,loss,y,silver")
    assert describe_whole_game(ranked, "1").sides[0].attributes == {"league": "LCK"}
