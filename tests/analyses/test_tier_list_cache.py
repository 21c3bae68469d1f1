"""The cache of match-up models that `actions` keeps for each dataset."""

import gc
import weakref

import mining
from mining.analyses.actions import matchup_model
from tests.analyses.test_matchups import generate_log

REQUESTS = [
    {},
    {"min_games": 300},
    {"by": "map"},
    {"where": {"map": "Ice"}},
    {"view": {"faction": "Elf"}},
    {"adjust_for": ["map"]},
    {"encoding": {"ignore": ["Scout"]}},
]


def test_results_do_not_depend_on_earlier_requests():
    log = generate_log(game_count=600, ice_effect=1)
    expected = [mining.actions(mining.read(log), **fields) for fields in REQUESTS]
    games = mining.read(log)
    assert [mining.actions(games, **fields) for fields in REQUESTS * 2] == expected * 2


def test_a_model_is_fitted_once_and_does_not_keep_its_dataset(monkeypatch):
    games = mining.read(generate_log(game_count=300))
    mining.actions(games)
    monkeypatch.delattr(matchup_model.MatchupModel, "from_sample")
    assert mining.actions(games, min_games=20)["rows"]
    reference = weakref.ref(games)
    del games
    gc.collect()
    assert reference() is None
