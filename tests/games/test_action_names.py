"""Wherever a request names an action, a variant of its name gives the same result."""

import json
import random

import pytest

import mining
from mining.analyses.explore import Explore
from mining.analyses.listing import Listing
from mining.io.readers import parse_dataset
from mining.model.games.action_names import ActionNameResolver
from mining.schema.serialization import to_json_value
from mining.schema.validation import load_record

ACTIONS = ["SpawningPool", "Bunker", "ShieldWall", "ProtossGroundWeaponsLevel1"]


@pytest.fixture(scope="module")
def games():
    rng = random.Random(0)
    rows = [
        f"g{game},{player},{result},{rng.randrange(1, 90)},{action}"
        for game in range(120)
        for player, result in (("Ann", "win"), ("Bob", "loss"))
        for action in rng.sample(ACTIONS, 2)
    ]
    return parse_dataset("\n".join(["game,player,result,time,action", *rows]).encode())


def list_game_indices(games, **fields):
    return load_record(Listing, fields).list_games(games).game_indices.tolist()


def mine_top_patterns(games, **fields):
    return list(mining.mine(games, top=5, **fields))


def resolve_spec(games, **fields):
    return to_json_value(load_record(Explore, fields).resolve(games))


PLAYED = {"played": [{"action": {"not": ["X"]}}, {"action": "X"}]}
REQUESTS = [
    (mine_top_patterns, {"contains": ["X@1+"]}),
    (mine_top_patterns, {"excludes": ["X"]}),
    (mine_top_patterns, {"encoding": {"ignore": ["X"]}}),
    (mining.score, {"patterns": [[["X+"], ["X-"]]]}),
    (mining.explore, {"line": ["X+"]}),
    (mining.predict, {"events": [{"side": "+", "time": 20, "action": "X"}]}),
    (mining.predict, {"steps": [{"time": 1, "items": ["X@1+"]}]}),
    (list_game_indices, {"pattern": [["X+"]]}),
    (list_game_indices, {"line": ["X+"]}),
    (list_game_indices, {"where": PLAYED}),
    (resolve_spec, {"line": ["X+"], "where": {"opponent": PLAYED}, "view": PLAYED}),
]


@pytest.mark.parametrize(("run_request", "fields"), REQUESTS)
def test_a_name_variant_gives_the_same_answer(games, run_request, fields):
    def run_with_name(name):
        return run_request(games, **json.loads(json.dumps(fields).replace("X", name)))

    assert (
        run_with_name("ShieldWall")
        == run_with_name("combat shield")
        == run_with_name("CombatShield")
    )
    with pytest.raises(mining.StratmineError, match="Combat Sword"):
        run_with_name("Combat Sword")


def test_encoded_sequences_take_name_variants():
    games = mining.from_lists([["SpawningPool@1+", "Bunker@2-"], ["Bunker@2+"]])
    assert mine_top_patterns(games, contains=["spawning pool"]) == mine_top_patterns(
        games, contains=["SpawningPool"]
    )


@pytest.mark.parametrize(
    ("requested", "actions", "expected"),
    [
        ("bunker", ACTIONS, "Bunker"),
        ("Spawning Pool", ACTIONS, "SpawningPool"),
        ("GroundWeapons1", ACTIONS, "ProtossGroundWeaponsLevel1"),
        ("hydraliskspeed", ["EvolveGroovedSpines"], "EvolveGroovedSpines"),
        ("HydraliskSpeedUpgrade", ["EvolveMuscularAugments"], "EvolveMuscularAugments"),
        ("CombatShield", ["CombatShield", "ShieldWall"], "CombatShield"),
        ("Warp Gate", ["WarpGate", "WarpGateResearch"], "Warp Gate"),
        ("bxc4", ["bxc4", "Bxc4"], "bxc4"),
        ("bxd5", ["bxc4", "Bxc4", "Bxd5"], "bxd5"),
    ],
)
def test_a_name_changes_only_where_one_action_fits(requested, actions, expected):
    assert ActionNameResolver(frozenset(actions)).resolve_action(requested) == expected


def test_an_action_that_looks_decorated_keeps_its_marks():
    item = ActionNameResolver(frozenset(["e8=Q", "e8"])).resolve_item(
        "E8=q#2+", sided=True, is_whole=True
    )
    assert (item.name, item.action, item.level) == ("e8=Q#2+", "e8=Q", None)
