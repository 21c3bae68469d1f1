"""Seats, draws and teams, in every analysis."""

import re
from dataclasses import replace

import numpy as np
import pytest

import mining
from mining.model.games.players import list_player_summaries
from mining.schema.serialization import to_json_value
from tests.card_game import generate_card_games, generate_card_log
from tests.reading import parse_upload

TEAMS = b"""game,team,player,result,time,action
1,N,Ada,win,40,Scout
1,N,Bo,win,95,Raid
1,S,Cy,loss,50,Wall
1,S,Di,loss,400,Flee
2,N,ada,loss,45,Scout
2,N,Ed,loss,100,Raid
2,S,Cy,win,55,Wall
2,S,Di,win,420,Raid
3,N,Ada,draw,45,Scout
3,N,Bo,draw,100,Wall
3,S,Cy,draw,55,Wall
3,S,Ed,draw,420,Raid
"""
NULL_SCENARIOS = {"seats": {"first_wins": 0.6}, "draws": {"draws": 0.5}, "teams": {"team": 3}}


def list_significant_steps(report):
    return [result["steps"] for result in report["patterns"] if result["significant"]]


@pytest.mark.parametrize("scenario", NULL_SCENARIOS)
def test_false_positives_are_rare_without_an_effect(scenario):
    reports = [
        mining.imbalances(generate_card_games(seed, 600, **NULL_SCENARIOS[scenario]))
        for seed in range(6)
    ]
    assert sum(bool(list_significant_steps(report)) for report in reports) <= 1


def test_a_seats_advantage_is_reported_and_not_credited_to_its_card():
    report = mining.imbalances(generate_card_games(0, 4000, first_wins=0.62))
    [seat] = report["baseline"]["sides"]
    assert (seat["side"], list_significant_steps(report)) == ("first", [])
    assert seat["expected"] == pytest.approx(0.61, abs=0.02)
    assert "adjusted for factions, sides and players' strength" in report["summary"]


@pytest.mark.parametrize("scenario", NULL_SCENARIOS)
def test_a_real_effect_is_found(scenario):
    report = mining.imbalances(
        generate_card_games(1, 3000, planted=1.2, **NULL_SCENARIOS[scenario])
    )
    assert list_significant_steps(report)[0] == [["Card0@1+"]]


def test_a_column_that_restates_the_result_changes_nothing():
    log = generate_card_log(2, 800, planted=2)
    header, *rows = log.split(b"\n")
    rows = [row + (b",3" if b",win," in row else b",0") for row in rows]
    with_points = parse_upload(b"\n".join([header + b",points", *rows]))
    assert mining.imbalances(with_points) == mining.imbalances(parse_upload(log))


def test_a_player_has_every_game_of_their_teams():
    games = parse_upload(TEAMS)
    ada = next(
        p for p in to_json_value(list_player_summaries(games, 0, 9)[0]) if p["player"] == "Ada"
    )
    report = mining.player(games, "ada")
    for record in (ada, report):
        assert [record[field] for field in ("games", "wins", "draws", "losses")] == [3, 1, 1, 1]
    [result] = mining.score(games, [[["Scout+"]]], by="player")["patterns"]
    assert (result["games"], result["draws"], result["win_rate"], result["players"]) == (
        3,
        1,
        0.5,
        3,
    )
    assert {name: (c["support"], c["draws"]) for name, c in result["by"].items()} == {
        "Ada": (1, 1),
        "Bo": (1, 1),
        "Ed": (0, 0),
    }
    assert result["examples"][0]["player"] == "Ada & Bo"
    assert (
        mining.score(games, [[["Raid+"]]], where={"player": "Bo", "opponent": "Ed"})["draws"] == 1
    )
    merged = replace(games, aliases={"player": {"Bo": ["Ed"]}})
    assert mining.player(merged, "Ed")["games"] == 3


def test_mining_says_how_many_draws_it_left_out(api, name):
    assert api.upload_dataset(name, TEAMS)["draws"] == 1
    result = api.mine_patterns(dataset=name)["result"]
    assert (result["sequences"], result["draws"]) == (2, 1)


def test_compare_and_predict_count_a_draw_as_half():
    games = generate_card_games(3, 2500, first_wins=0.9, draws=0.5)
    groups = {"faction": "Mage", "side": "first"}, {"faction": "Mage", "side": "second"}
    report = mining.compare(games, *groups, max_items=1)
    first = report["win_rates"][0]["a"]
    assert first["draws"] > 0
    half = (first["wins"] + first["draws"] / 2) / first["games"]
    assert first["win_rate"] == pytest.approx(half, abs=1e-4)
    [second] = mining.score(games, [[["Coin+"]]])["patterns"]
    events = [{"side": "+", "time": 1, "action": "Coin"}]
    win_probability = mining.predict(games, events=events)["win_probability"]
    assert win_probability == pytest.approx(second["win_rate"], abs=0.06)


def test_among_many_factions_a_shared_card_and_a_strong_class_are_found():
    rng, rows = np.random.default_rng(0), ["game,faction,result,action"]
    for game in range(3000):
        classes, booms = rng.integers(10, size=2), rng.random(2) < 0.4
        won = rng.logistic() < (0.6 * booms + 0.6 * (classes == 0)) @ [1, -1]
        for side in (0, 1):
            cards = [f"Card{n}" for n in rng.choice(12, 3, replace=False)]
            head = f"{game},Class{classes[side]},{int(won != side)}"
            rows += [f"{head},{card}" for card in cards + ["Boom"] * int(booms[side])]
    games = parse_upload("\n".join(rows).encode())
    result = mining.imbalances(games)
    assert [entry["steps"] for entry in result["patterns"]] == [[["Boom+"]]]
    assert [(entry["faction"], entry["against"]) for entry in result["effects"]] == [
        ("Class0", None)
    ]
    assert mining.actions(games)["rows"][0]["action"] == "Boom"
    assert len(mining.matchups(games, by="faction")["rows"]) == 10


def test_the_first_move_is_allowed_for_where_no_column_gives_it():
    log = "game,player,side,result,turn,action\n"
    rng = np.random.default_rng(0)
    for game in range(2000):
        won = rng.random() < 0.65
        for turn in range(12):
            head = f"{game},P{turn % 2}{game % 400},{['first', 'second'][turn % 2]}"
            log += f"{head},{int(won != turn % 2)},{turn + 1},{rng.choice([*'abc'])}\n"
    games = parse_upload(log.encode())
    win_probabilities = [
        mining.predict(games, events=[], side=side)["win_probability"]
        for side in ("first", "second")
    ]
    assert win_probabilities == pytest.approx([0.65, 0.35], abs=0.04)
    seatless = re.sub(r",(side|first|second),(.*),(.*),(.*)", r",\2,\3,\4", log)
    result = mining.imbalances(parse_upload(re.sub(r",(player|P\d+),", ",", seatless).encode()))
    assert not result["patterns"] and "the first move" in result["summary"]
