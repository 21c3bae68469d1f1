"""Published logs and joined tables, read without a mapping, against independently counted facts."""

import json
from collections import Counter

import numpy as np
import pytest

import mining
from mining.model.games.column import MEMBER_SEPARATOR
from tests.readers.generated_games import count_action_sides
from tests.shared_data import DATA_DIRECTORY, needs_data

pytestmark = [needs_data, pytest.mark.filterwarnings("ignore::mining.LeftOut")]
CORPUS_DIRECTORY = DATA_DIRECTORY / "corpus"


def count_label_sides(games, attribute, value):
    """Return how many sides have `value` in `attribute`, and how many of them won."""
    column = games.columns[attribute]
    mask = column.evaluate_predicate(lambda cell: value in cell.split(MEMBER_SEPARATOR))
    return mask.sum(), mask[games.decided, 0].sum()


def read_corpus_set(name):
    lines = (CORPUS_DIRECTORY / "facts.jsonl").read_text().splitlines()
    facts = next(facts for facts in map(json.loads, lines) if facts["name"] == name)
    paths = [CORPUS_DIRECTORY / name / filename for filename in facts["files"]]
    options = {"charset": "latin-1"} if "NOT valid UTF-8" in facts["notes"] else {}
    games = mining.read(paths if len(paths) > 1 else paths[0], **options)
    assert len(games) + len(games.left_out) == facts["game_count"]
    assert games.drawn.sum() == facts["draw_count"]
    return games, facts


@pytest.mark.parametrize(
    "name",
    [
        "cod_cwl_2019",
        "dota_joined",
        "worldcup_bookings",
        "hearthstone_collectobot",
        "riot_seed_matches",
    ],
)
def test_counts_match_facts(name):
    games, facts = read_corpus_set(name)
    expected = facts["action_sides"], facts["action_wins"]
    assert count_action_sides(games, facts["action"]) == expected
    if "faction" in facts:
        expected = facts["faction_sides"], facts["faction_wins"]
        assert count_label_sides(games, "faction", facts["faction"]) == expected


def test_player_rows_keep_player_and_role():
    games, facts = read_corpus_set("oracles_elixir_2024")
    assert count_action_sides(games, "Azir") == (facts["action_sides"], facts["action_wins"])
    assert count_label_sides(games, "player", "Faker")[1] == facts["player_wins"]
    events = games.events
    is_faker = events.player.evaluate_predicate("Faker".__eq__)
    picks = Counter(games.actions[code][1] for code in events.action.codes[is_faker])
    assert dict(picks.most_common(3)) == {"Azir": 31, "Corki": 31, "Taliyah": 24}
    assert events.role[is_faker].remove_unused_values().values == ["", "mid"]


def test_moves_without_results_are_unsided_and_ordered_by_ply():
    games, _ = read_corpus_set("lichess_moves")
    assert not games.sided
    assert games.time_unit == "turns"
    first_moves = games.events.action.codes[games.events.offsets[:-1]]
    assert np.isin(first_moves, games.codes_by_action["e4"]).sum() == 862


@pytest.mark.parametrize("filename", ["best-of-three.csv", "best-of-three-match-id.csv"])
def test_series_are_split_into_games(filename):
    games = mining.read(DATA_DIRECTORY / "faults" / filename)
    assert games.decided.sum() == len(games) == 94
    assert len(games.columns["series"].values[1:]) == 40
