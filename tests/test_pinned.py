"""Cached answers are keyed by ENGINE_VERSION, so any change to an answer must raise it.

After raising it, or adding a request, regenerate the snapshot: python -m tests.test_pinned
"""

import json
import sys
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import mining
from mining.analyses import ANALYSES, get_function_name
from mining.io import synthetic
from mining.search.spec import MiningSpec
from tests.drafts import generate_drafts
from tests.reading import parse_upload
from tests.teams import add_team_column

SNAPSHOT_PATH = Path(__file__).with_name("pinned_answers.json")
ADVICE = "Raise mining.ENGINE_VERSION, then run `python -m tests.test_pinned`."
# Answers are rounded. Another BLAS or SIMD kernel moves a value that lies on a rounding boundary,
# and its dual, by one unit in the last decimal. Only so many values of an answer may do that.
MAX_ROUNDING_FLIPS = 4
PLANTED = [["Watchtower+"], ["Foundry+"]]
AVB = {"matchup": "AvB"}
EVENTS = [{"action": "Watchtower", "side": "+", "time": 100}]
# By name: the function, a list or value of its answer that must not be empty, and its fields.
REQUESTS = {
    "support": ("mine", "patterns", {"min_count": 200, "max_items": 3, "top": 30}),
    "balance": (
        "mine",
        "patterns",
        {"min_count": 100, "rank": "balance", "view": {"faction": "Aurin"}, "top": 15},
    ),
    "edge": ("mine", "patterns", {"rank": "edge", "where": AVB, "max_items": 2, "top": 8}),
    "closed": ("mine", "patterns", {"condense": "closed", "min_items": 2, "top": 15}),
    "maximal": ("mine", "patterns", {"condense": "maximal", "min_count": 600, "top": 15}),
    "rules": ("mine", "patterns", {"min_confidence": 0.5, "min_count": 200, "top": 15}),
    "gaps": (
        "mine",
        "patterns",
        {
            "encoding": {"timed": False, "occurrences": True},
            "max_gap": 2,
            "min_items": 2,
            "top": 15,
        },
    ),
    "score": ("score", "patterns", {"patterns": [PLANTED], "by": "version"}),
    "imbalances": ("imbalances", "patterns", {"max_items": 2}),
    "matchups": ("matchups", "rows", {"by": "map"}),
    "actions": ("actions", "rows", {"where": AVB, "by": "version"}),
    "interactions": ("interactions", "rows", {"where": AVB, "top": 8}),
    "openings": ("openings", "openings", {"where": AVB}),
    "explore": ("explore", "next", {"line": [], "where": AVB}),
    "player": ("player", "strengths", {"player": "Kalo", "opponent": "Borak", "alpha": 0.5}),
    "team": ("team", "roster", {"team": "Team K", "opponent": "Team V", "top": 2}),
    "compare": (
        "compare",
        "patterns",
        {"a": {"version": "1.0"}, "b": {"version": "1.2"}, "where": AVB, "max_items": 1},
    ),
    "predict": ("predict", "patterns", {"events": EVENTS, "where": AVB, "until": 200}),
    "recommendations": (
        "recommendations",
        "picks",
        {"events": [{"action": "Hero03", "side": "+"}], "top": 3},
    ),
    "report": ("report", "conclusions", {"where": AVB, "top": 2, "min_games": 1000}),
}


@cache
def generate_games(has_teams=False):
    log = synthetic.generate_event_log(6000)
    return parse_upload(add_team_column(log) if has_teams else log)


@cache
def compute_answer(name):
    kind, required_key, fields = REQUESTS[name]
    games = generate_drafts(2000) if kind == "recommendations" else generate_games(kind == "team")
    result = getattr(mining, get_function_name(kind))(games, **fields)
    answer = json.loads(json.dumps({"patterns": list(result)} if kind == "mine" else result))
    assert answer.get(required_key), f"{name}: {required_key!r} is empty or not in {list(answer)}"
    return answer


def iter_leaf_pairs(expected, actual, path):
    """Yields (path, expected, actual) for each scalar, and for containers of different shapes."""
    if isinstance(expected, dict) and isinstance(actual, dict) and list(expected) == list(actual):
        for key in expected:
            yield from iter_leaf_pairs(expected[key], actual[key], f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from iter_leaf_pairs(*pair, f"{path}[{index}]")
    else:
        yield path, expected, actual


def is_rounding_flip(expected, actual):
    """Whether two floats differ by one unit in their last decimal, the third or a later one."""
    if not (isinstance(expected, float) and isinstance(actual, float)):
        return False
    first, second = Decimal(repr(expected)), Decimal(repr(actual))
    exponent = min(first.as_tuple().exponent, second.as_tuple().exponent, -3)
    return abs(first - second) <= Decimal(10) ** exponent


def find_differences(expected, actual, name):
    changed = [
        leaf for leaf in iter_leaf_pairs(expected, actual, name) if repr(leaf[1]) != repr(leaf[2])
    ]
    if len(changed) <= MAX_ROUNDING_FLIPS:
        changed = [(path, old, new) for path, old, new in changed if not is_rounding_flip(old, new)]
    return [f"{path}: expected {old!r:.200}, got {new!r:.200}" for path, old, new in changed]


def write_snapshot(path):
    """Refuses to record changed answers unless ENGINE_VERSION was raised."""
    answers, previous = (
        {name: compute_answer(name) for name in REQUESTS},
        json.loads(path.read_text()),
    )
    if previous["engine_version"] >= mining.ENGINE_VERSION:
        for name, expected in previous["answers"].items():
            for difference in find_differences(expected, answers.get(name), name):
                sys.exit(f"{difference}\n{ADVICE}")
    lines = ",\n".join(f'"{name}": {json.dumps(answer)}' for name, answer in answers.items())
    path.write_text(f'{{"engine_version": {mining.ENGINE_VERSION}, "answers": {{\n{lines}\n}}}}\n')


@pytest.mark.parametrize("name", REQUESTS)
def test_the_answer_matches_the_snapshot(name):
    expected = json.loads(SNAPSHOT_PATH.read_text())["answers"][name]
    differences = find_differences(expected, compute_answer(name), name)
    assert not differences, ADVICE


def test_the_snapshot_has_the_current_engine_version():
    version = json.loads(SNAPSHOT_PATH.read_text())["engine_version"]
    assert version == mining.ENGINE_VERSION, "Run `python -m tests.test_pinned`."


def test_every_analysis_and_ranking_is_pinned():
    assert {kind for kind, _, _ in REQUESTS.values()} == {"mine", *ANALYSES}
    ranks = {fields.get("rank", "support") for _, _, fields in REQUESTS.values()}
    assert ranks == set(get_args(get_type_hints(MiningSpec)["rank"]))


@pytest.mark.parametrize("name", ["imbalances", "edge", "compare"])
def test_the_planted_effect_is_found(name):
    steps = json.dumps([pattern["steps"] for pattern in compute_answer(name)["patterns"]])
    assert "Watchtower" in steps or "Foundry" in steps


def test_only_isolated_rounding_flips_are_tolerated():
    assert not find_differences([0.1055, 0.5], [0.1054, 0.5], "answer")
    assert find_differences([0.1055] * 5, [0.1054] * 5, "answer")
    for expected, actual in [(0.5, 0.6), (1e-9, 1e-8), (3, 4), (1, 1.0), ([1], []), ({}, {"a": 1})]:
        assert find_differences(expected, actual, "answer")


def test_regeneration_requires_a_new_engine_version(tmp_path, monkeypatch):
    path, answer = tmp_path / "snapshot.json", json.loads(json.dumps(compute_answer("score")))
    answer["patterns"][0]["win_rate"] += 2e-4
    snapshot = {"engine_version": mining.ENGINE_VERSION, "answers": {"score": answer}}
    path.write_text(json.dumps(snapshot))
    with pytest.raises(SystemExit, match="win_rate"):
        write_snapshot(path)
    monkeypatch.setattr(mining, "ENGINE_VERSION", mining.ENGINE_VERSION + 1)
    write_snapshot(path)
    assert json.loads(path.read_text())["answers"]["score"] == compute_answer("score")


if __name__ == "__main__":
    write_snapshot(SNAPSHOT_PATH)
