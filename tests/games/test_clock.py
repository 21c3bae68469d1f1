import random
import re

import pytest

import mining
from mining.io import synthetic
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data

PLIES = b"""game,player,result,ply,move
1,x,win,1,d4
1,y,loss,2,d5
1,x,win,3,c4
2,x,win,1,c4
2,y,loss,2,d5
2,x,win,3,d4
"""


def encode_first_game(games, **encoding):
    return mining.encode(games, encoding=encoding).get_steps(0)


def get_outcome_counts(pattern):
    return pattern["support"], pattern["draws"], pattern["dual_support"]


def test_each_turn_is_a_step_unless_a_window_is_given():
    games = parse_upload(PLIES)
    assert encode_first_game(games) == [(1, ["d4@1+"]), (2, ["d5@2-"]), (3, ["c4@3+"])]
    assert encode_first_game(games, until=3, timed=False) == [(1, ["d4+"]), (2, ["d5-"])]
    assert encode_first_game(games, window=2) == [(1, ["d4@1+"]), (2, ["c4@2+", "d5@2-"])]
    [pattern] = mining.score(games, [[["d4+"], ["d5-"], ["c4+"]]])["patterns"]
    assert (pattern["support"], pattern["examples"][0]["turns"]) == (1, [1, 2, 3])


def test_an_unsided_log_is_plain_sequences():
    games = parse_upload(b"sequence,time,item\n1,7,a\n1,7,c\n1,9.5,b\n1,400,a")
    assert encode_first_game(games) == [(1, ["a", "c"]), (2, ["b"]), (3, ["a"])]


def test_a_pattern_without_windows_is_in_exact_order():
    games = parse_upload(b"game,result,time,action\n1,win,31,a\n1,win,32.5,b\n1,loss,900,c")
    assert encode_first_game(games, timed=False) == [(1, ["a+"]), (2, ["b+"]), (3, ["c-"])]
    assert encode_first_game(games, timed=False, window=30) == [(2, ["a+", "b+"]), (31, ["c-"])]
    ordered, together = mining.score(games, [[["a+"], ["b+"]], [["a+", "b+"]]])["patterns"]
    assert (ordered["support"], together["support"]) == (1, 0)
    assert ordered["examples"][0]["seconds"] == [31, 32.5]


def test_a_pick_comes_first_and_is_not_its_namesake():
    games = parse_upload(
        b"game,result,time,action\n1,win,,Elf\n1,loss,,Orc\n1,win,0,Elf\n1,win,900,Raid"
    )
    assert encode_first_game(games) == [
        (0, ["Elf@0+", "Orc-"]),
        (1, ["Elf@1+"]),
        (31, ["Raid@31+"]),
    ]


@pytest.mark.parametrize("scale", [1 / 3600, 1 / 60, 1 / 7, 1, 3, 20, 1000])
def test_the_defaults_suit_the_length_of_the_games(scale):
    rng = random.Random(0)
    rows = [f"{g},{n % 2},{rng.uniform(0, 1000) * scale},a" for g in range(20) for n in range(20)]
    games = parse_upload("\n".join(["game,result,time,action", *rows]).encode())
    assert 10 <= encode_first_game(games)[-1][0] <= 100
    assert 150 <= mining.imbalances(games, max_items=1)["until"] / scale <= 340


def test_starcraft_keeps_its_defaults_in_short_games():
    games = parse_upload(b"game,result,time,action\n1,win,17,SpawningPool\n1,loss,95,Pylon")
    assert (encode_first_game(games)[-1][0], mining.summary(games)["opening"]) == (4, 300)


@pytest.mark.parametrize(
    "encoding", [{}, {"window": 60}, {"timed": False}, {"timed": False, "window": 20}]
)
@pytest.mark.parametrize("gaps", [{}, {"max_gap": 3}])
def test_a_listed_pattern_has_the_same_counts_when_scored(encoding, gaps):
    log = synthetic.generate_event_log(500, seed=3)
    games = parse_upload(re.sub(rb"(\ng\d*[05],\w+,\w+,)\w+", rb"\1draw", log))
    fields = {"where": {"matchup": "AvB"}, "encoding": encoding | {"until": 200}, **gaps}
    patterns = list(mining.mine(games, top=200, **fields))
    patterns += mining.mine(games, rank="edge", top=20, **fields)
    for pattern in mining.imbalances(games, alpha=0.5, **fields)["patterns"]:
        patterns += [pattern, *pattern["variants"]]
    patterns += mining.score(games, patterns[-1:], **fields)["patterns"][0]["next"]
    for pattern, scored in zip(
        patterns, mining.score(games, patterns, **fields)["patterns"], strict=True
    ):
        for count in pattern.keys() & {"support", "dual_support", "both", "draws", "estimate"}:
            assert pattern[count] == scored[count], pattern["steps"]


@needs_data
def test_chess_is_in_moves_and_with_draws():
    games = mining.read(DATA_DIRECTORY / "logs/chess-openings.csv")
    [pattern] = mining.score(games, [[["e4@1+"], ["c5@2-"]]])["patterns"]
    assert (get_outcome_counts(pattern), pattern["win_rate"]) == ((90, 125, 37), 0.6052)
    report = mining.player(games, "Petrosian, Tigran V")
    assert report["games"] == report["wins"] + report["draws"] + report["losses"] == 166
    assert report["openings"][0]["text"].startswith("As black: 1... Nf6 (")
    assert "Nf6 turn 2" in report["openings"][0]["text"]


@needs_data
def test_the_season_in_exact_order():
    games = mining.read(DATA_DIRECTORY / "logs/sc2-season.csv")
    fields = {"where": {"matchup": "TvZ"}, "encoding": {"timed": False, "until": 300}}
    [pattern] = mining.score(games, [[["Extractor+"], ["SpawningPool+"]]], **fields)["patterns"]
    assert get_outcome_counts(pattern) == (222, 0, 217)
