"""`player`, on planted habits and on a real season."""

import numpy as np
import pytest

import mining
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data


@pytest.fixture(scope="module")
def games():
    """Ann opens with a Stable or a Dock, alone builds a Tower, and loses to a Raid."""
    rng, rows = np.random.default_rng(0), ["game,player,result,time,action"]
    for game in range(400):
        player, is_raid = "Ann" if game < 200 else f"P{game % 7}", rng.random() < 0.3
        won = rng.random() < (0.1 if is_raid and player == "Ann" else 0.7)
        player_events = [(20, "Farm"), (100, "Stable") if game % 4 else (130, "Dock")]
        player_events += [(200, "Tower")] * (player == "Ann")
        rows += [f"{game},{player},{int(won)},{time},{action}" for time, action in player_events]
        opponent_events = [(20, "Farm"), (900, "End"), *[(150, "Raid")] * is_raid]
        rows += [
            f"{game},Q{game % 9},{int(not won)},{time},{action}" for time, action in opponent_events
        ]
    return parse_upload("\n".join(rows).encode())


def test_a_report_has_the_planted_habits_and_weakness(games):
    report = mining.player(games, "aNN")
    assert (report["player"], report["games"], report["wins"] + report["losses"]) == (
        "Ann",
        200,
        200,
    )
    assert [
        (opening["share"], [(timing["action"], timing["clock"]) for timing in opening["timings"]])
        for opening in report["openings"]
    ] == [
        (0.75, [("Farm", "0:20"), ("Stable", "1:40"), ("Tower", "3:20")]),
        (0.25, [("Farm", "0:20"), ("Dock", "2:10"), ("Tower", "3:20")]),
    ]
    habit, weakness = report["signature"][0], report["weaknesses"][0]
    assert "Tower" in habit["text"] and (habit["share"], habit["others_share"]) == (1, 0)
    assert weakness["significant"] and "When the opponent plays Raid" in weakness["text"]
    assert not any(entry["significant"] for entry in report["strengths"])


def test_a_few_games_list_no_noise(games):
    report = mining.player(games, "Ann", last=12)
    assert (report["games"], report["strengths"], report["weaknesses"]) == (12, [], [])
    assert "No strength or weakness stands out" in report["summary"]
    assert mining.player(games, "Ann", last=1)["openings"][0]["games"] == 1


def test_the_next_opening_weights_recent_games_and_the_reference_population():
    rows = ["game,player,result,time,action"]
    for game in range(300):
        player = "Ann" if game < 80 else "New" if game == 299 else f"P{game % 7}"
        first = "Dock" if 50 <= game < 80 or game == 299 else "Farm"
        rows += [f"{game},{player},{game % 2},20,{first}", f"{game},{player},{game % 2},900,End"]
        rows += [f"{game},Q,{1 - game % 2},20,Farm"]
    games = parse_upload("\n".join(rows).encode())
    for player, likeliest in ("Ann", "Dock"), ("New", "Farm"):
        report = mining.player(games, player)
        [chances] = [entry["chances"] for entry in report["next_opening"]]
        assert chances[0]["name"].startswith(likeliest)
        assert not report["openings"][0]["name"].startswith(likeliest)
        assert sum(entry["chance"] for entry in chances) == pytest.approx(1, abs=0.001)
    assert "Farm" not in report["next_opening"][0]["text"]  # New has played only a Dock.


def test_a_single_opening_has_no_forecast():
    rows = [f"{side // 2},P{side % 4},{side % 2},20,Farm" for side in range(40)]
    games = parse_upload("\n".join(["game,player,result,time,action", *rows]).encode())
    report = mining.player(games, "P0")
    assert (len(report["openings"]), report["next_opening"]) == (1, [])


def test_a_report_gives_its_dates_and_later_games_under_another_name():
    log = """game,player,faction,result,time,action,map,date
        1,Reynor,Zerg,1,5,Pool,Thunderbird LE,2019-01-02
        1,Maru,Terran,0,5,Bunker,Thunderbird LE,2019-01-02
        2,Reynor,Zerg,0,5,Pool,Triton LE,2019-03-04
        2,Zest,Protoss,1,5,Forge,Triton LE,2019-03-04
        3,GOReynor,Zerg,1,5,Pool,Triton LE,2021-05-06
        3,Maru,Terran,0,5,Bunker,Triton LE,2021-05-06"""
    games = parse_upload(log.replace(" " * 8, "").encode())
    report = mining.player(games, "Reynor")
    assert (report["first_date"], report["last_date"]) == ("2019-01-02", "2019-03-04")
    assert report["likely_aliases"] == ["GOReynor"]
    assert "1 more game, until 2021-05-06" in report["summary"]
    for fields in {"opponent": "terran"}, {"opponent": "T"}, {"map": "thunder"}:
        assert mining.player(games, "Reynor", **fields)["last_date"] == "2019-01-02"
    with pytest.raises(mining.StratmineError, match="2 names have 'le'"):
        mining.player(games, "Reynor", map="LE")


@needs_data
def test_serrals_roach_and_baneling_openings_are_apart():
    report = mining.player(mining.read(DATA_DIRECTORY / "logs/sc2-season.csv"), "serral")
    against_terran = [opening for opening in report["openings"] if opening["matchup"] == "ZvT"]
    tech = {
        frozenset(timing["action"] for timing in opening["timings"])
        & {"RoachWarren", "BanelingNest"}
        for opening in against_terran
    }
    [pools] = [
        opening
        for opening in report["openings"]
        if opening["text"].startswith("ZvP: Spawning Pool first")
    ]
    assert (pools["name"][-4:], pools["games"], pools["wins"]) == ("0:17", 4, 4)
    assert report["games"] == 155 and sum(opening["games"] for opening in against_terran) == 49
    assert {frozenset(["RoachWarren"]), frozenset(["BanelingNest"])} <= tech


@needs_data
def test_six_wins_rule_nothing_out():
    report = mining.player(mining.read(DATA_DIRECTORY / "logs/sc2-season.csv"), "Serral", last=12)
    assert all((entry["ruled_out"] or 1) > 0.5 for entry in report["matchups"])
