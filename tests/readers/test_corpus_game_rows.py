"""Published tables with a row for each game, read without options and checked against facts."""

import json

import numpy as np
import pytest

import mining
from tests.readers.generated_games import count_action_sides
from tests.shared_data import DATA_DIRECTORY, needs_data

pytestmark = [needs_data, pytest.mark.filterwarnings("ignore")]

CORPUS_NAMES = [
    "epl_2017_18",
    "clash_p1p2",
    "overwatch_league_2021",
    "17lands_blb",
    "mlbb_tournaments",
    "dota_jsonl_2026",
    "dota_matrix",
    "atp_2023",
    "ufc",
    "othello_pgn",
]


def load_facts(name):
    lines = (DATA_DIRECTORY / "corpus/facts.jsonl").read_text().splitlines()
    return next(facts for facts in map(json.loads, lines) if facts["name"] == name)


def count_sides(games, attribute, value):
    """Return how many sides of finished games have `value`, and how many of them won."""
    is_match = games.columns[attribute].evaluate_predicate(value.__eq__)
    return np.count_nonzero(is_match[games.finished]), np.count_nonzero(is_match[games.decided, 0])


@pytest.mark.parametrize("name", CORPUS_NAMES)
def test_corpus_set_reproduces_its_facts(name):
    facts = load_facts(name)
    games = mining.read(DATA_DIRECTORY / "corpus" / name / facts["files"][0])
    actual = {"game_count": len(games), "draw_count": games.drawn.sum()}
    if "action" in facts:
        actual["action_sides"], actual["action_wins"] = count_action_sides(games, facts["action"])
    if "faction" in facts:
        # The facts count only the recorded side's faction.
        is_own = games.columns["side"].evaluate_predicate("own".__eq__)
        is_match = is_own & games.columns["faction"].evaluate_predicate(facts["faction"].__eq__)
        actual["faction_sides"], actual["faction_wins"] = is_match.sum(), is_match[:, 0].sum()
    if "player" in facts:
        actual["player_wins"] = count_sides(games, "player", facts["player"])[1]
    assert actual == {key: facts[key] for key in actual}


@pytest.mark.parametrize(
    ("path", "game_count", "attribute", "value", "win_count"),
    [
        ("corpus/epl_2017_18/season-1718_csv.csv", 380, "side", "home", 173),
        ("corpus/othello_pgn/WTH_2004.pgn.gz", 9113, "side", "black", 3222),
        ("faults/black-starts.csv", 2, "player", "Ann", 2),
        ("faults/equal-rows.csv", 10, "player", "Ann", 9),
        ("faults/black-first.csv", 2, "side", "black", 1),
    ],
)
def test_winners_are_on_the_right_side(path, game_count, attribute, value, win_count):
    games = mining.read(DATA_DIRECTORY / path)
    assert (len(games), count_sides(games, attribute, value)[1]) == (game_count, win_count)


def test_annotated_pgn_keeps_its_undated_repeats():
    games = mining.read(DATA_DIRECTORY / "corpus/annotated_pgn/scca.pgn")
    assert (len(games), games.drawn.sum()) == (71, load_facts("annotated_pgn")["draw_count"])


def test_winner_and_loser_are_not_seats():
    games = mining.read(DATA_DIRECTORY / "faults/winner-and-loser.csv")
    assert "side" not in games.attributes
    assert count_action_sides(games, "Owl") == (3, 3)


@pytest.mark.parametrize("name", ["chess-anand.csv", "lol-matches.csv"])
def test_inferred_sides_have_players_and_actions(name):
    games = mining.read(DATA_DIRECTORY / "tables" / name)
    assert games.finished.mean() > 0.99
    assert (games.columns["player"].codes > 0).mean() > 0.99
    assert np.median(games.event_counts) >= 10
