from dataclasses import replace

import pytest

import mining
from mining.model.filters.selection import select_finished_games
from mining.runtime.errors import InvalidSpec
from tests.reading import parse_upload

SEASON = b"""game,player,faction,result,time,action,kind,map,version,date,apm,account
g1,Ann,Terran,win,10,SupplyDepot,building,Dunes,4.9.3,2019-07-01,250,1
g1,Ann,Terran,win,40,Bunker,building,Dunes,4.9.3,2019-07-01,250,1
g1,Ann,Terran,win,70,Bunker,building,Dunes,4.9.3,2019-07-01,250,1
g1,Bo,Zerg,loss,60,Speed,upgrade,Dunes,4.9.3,2019-07-01,90,2
g2,GOBo,Zerg,win,20,Pool,building,Ice,4.10.2,2019-09-01T18:00,300,2
g2,ann,Terran,loss,40,Bunker,building,Ice,4.10.2,2019-09-01T18:00,100,1
g10,Cy,Zerg,win,20,Pool,building,Ice,4.11,2019-08-01,100,3
g10,Bo,Zerg,loss,20,Pool,building,Ice,4.11,2019-08-01,100,2
"""
GAMES = parse_upload(SEASON)


def select_game_ids(where, games=GAMES):
    return [games.ids[game] for game in select_finished_games(games, where).games]


def encode_first_game(**encoding):
    return [
        item for _, step in mining.encode(GAMES, encoding=encoding).get_steps(0) for item in step
    ]


def test_example_2_of_bosc():
    winner = {
        35: "Pylon",
        70: "Gateway",
        95: "Assimilator",
        110: "Pylon",
        130: "CyberneticsCore",
        149.9: "Assimilator",
    }
    rows = [f"1,HuK,win,{time},{action}" for time, action in winner.items()]
    rows += ["1,other,loss,60,Spawning", "1,other,loss,120,Hatchery"]
    games = parse_upload("\n".join(["game,player,result,time,action", *rows]).encode())
    assert mining.encode(games).get_steps(0) == [
        (2, ["Pylon@2+"]),
        (3, ["Gateway@3+", "Spawning@3-"]),
        (4, ["Assimilator@4+", "Pylon@4+"]),
        (5, ["Assimilator@5+", "CyberneticsCore@5+", "Hatchery@5-"]),
    ]


@pytest.mark.parametrize(
    ("encoding", "expected_items"),
    [
        ({}, ["Bunker@2+", "Bunker@3+"]),
        ({"preset": "all"}, ["SupplyDepot@1+", "Bunker@2+", "Bunker@3+", "Speed@3-"]),
        ({"preset": "build+upgrade+occurrence"}, ["Bunker@2#1+", "Bunker@3#2+", "Speed@3#1-"]),
        ({"ignore": [], "until": 70, "timed": False}, ["SupplyDepot+", "Bunker+"]),
        ({"kinds": ["upgrade"], "window": 0.1}, ["Speed@601-"]),
    ],
)
def test_encodings(encoding, expected_items):
    assert encode_first_game(**encoding) == expected_items


@pytest.mark.parametrize(
    ("where", "expected_ids"),
    [
        ({"matchup": "ZvT"}, ["g1", "g2"]),
        ({"matchup": ["zerg vs zerg"]}, ["g10"]),
        ({"version": "4.10"}, ["g2"]),
        ({"version": {"min": "4.10"}}, ["g2", "g10"]),
        ({"version": {"max": "4.10"}}, ["g1", "g2"]),
        ({"date": {"min": "2019-08", "max": "2019-09-01"}}, ["g2", "g10"]),
        ({"player": "ANN", "apm": {"min": 200}}, ["g1"]),
        ({"faction": "Zerg", "opponent": {"apm": {"min": 200}}}, ["g1"]),
        ({"player": "Bo", "opponent": "Cy"}, ["g10"]),
        ({"map": ["Ice", "Dunes"], "last": 1}, ["g2"]),
    ],
)
def test_where(where, expected_ids):
    assert select_game_ids(where) == expected_ids


@pytest.mark.parametrize("aliases", [{"Bo": ["gobo"]}, {"Bo": ["2"]}])
def test_aliases_join_names_or_accounts(aliases):
    assert select_game_ids({"player": "Bo"}, replace(GAMES, aliases={"player": aliases})) == [
        "g1",
        "g2",
        "g10",
    ]


def test_a_view_reads_wins_and_losses_from_one_side():
    patterns = mining.mine(GAMES, view={"player": "Ann"}, min_support=1)
    assert [(p["steps"], p["support"], p["dual_support"]) for p in patterns] == [
        ([["Bunker@2+"]], 1, 1)
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"where": {"player": "Anne"}}, "where.player: .*Did you mean 'Ann"),
        ({"where": {"mpa": "Ice"}}, "Did you mean 'map"),
        ({"where": {"matchup": "TvT"}}, "No game is 'TvT'"),
        ({"where": {"version": "4.1"}}, "Did you mean '4.11"),
        ({"where": {"version": 4.10}}, "as text"),
        ({"where": {"apm": {"min": 900}}}, "from 90 to 300"),
        ({"where": {"map": "Dunes", "player": "Cy"}}, "all conditions at once"),
        ({"where": {"map": {"above": 1}}}, "A range has"),
        ({"contains": ["Bunkr"]}, "Did you mean 'Bunker"),
        ({"contains": ["SupplyDepot"]}, "The encoding drops"),
        ({"contains": ["Bunker#1"]}, "does not write"),
        ({"encoding": {"kinds": ["buildings"]}}, "Did you mean 'building"),
        ({"encoding": {"bins": 3}}, "kind level"),
        ({"view": {"player": "Ann"}, "duals": "merge"}, "With a view"),
    ],
)
def test_inapplicable_spec_is_rejected(spec, message):
    with pytest.raises(InvalidSpec, match=message):
        mining.mine(GAMES, **spec)


def test_a_filter_may_name_part_of_an_item():
    patterns = mining.mine(
        GAMES, contains=["Bunker@2"], excludes=["Pool"], duals="keep", max_items=1
    )
    assert [p["steps"] for p in patterns] == [[["Bunker@2+"]], [["Bunker@2-"]]]


def test_an_action_name_may_resemble_suffixes():
    moves = ["Nf3", "Nf3+", "e8", "e8=Q"]
    games = parse_upload(
        "\n".join(["game,result,time,move", *(f"1,win,1,{m}" for m in moves)]).encode()
    )
    for move in moves:
        [pattern] = mining.mine(games, contains=[move], max_items=1)
        assert pattern["steps"] == [[f"{move}@1+"]]


def test_dropped_action_has_a_remedy():
    with pytest.raises(InvalidSpec) as caught:
        mining.mine(GAMES, contains=["SupplyDepot"])
    error = caught.value
    assert error.cause == "The encoding drops 'SupplyDepot'."
    assert error.detail == f"contains: {error.cause} Change its preset, kinds or ignore."
    assert (error.remedy.code, error.remedy.values) == ("keep_action", {"action": "SupplyDepot"})
