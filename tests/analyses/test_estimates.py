"""Shrunken estimates and the selection of patterns, on simulated effects."""

import csv
import io
import re
from itertools import combinations

import numpy as np
import pytest

import mining
from mining.io import synthetic
from mining.stats.shrinkage import MixturePrior
from tests import drafts, planting
from tests.reading import parse_upload

NULL_EFFECTS = np.zeros(12)


def list_sorted_steps(report):
    return sorted(result["steps"] for result in report["patterns"])


def test_the_best_of_many_is_estimated_without_bias():
    rng, errors = np.random.default_rng(0), np.full(3000, 0.03)
    for effect_scale in (0, 0.02, 0.06):
        true_effects = rng.normal(0, effect_scale, 3000)
        observed_effects = true_effects + rng.normal(0, errors)
        best = np.argsort(-observed_effects)[:100]
        result = MixturePrior.from_observations(observed_effects, errors).summarize_posteriors(
            observed_effects[best], errors[best]
        )
        assert np.mean([summary.estimate for summary in result]) == pytest.approx(
            true_effects[best].mean(), abs=0.01
        )
        covered = [
            summary.estimate_low <= effect <= summary.estimate_high
            for summary, effect in zip(result, true_effects[best], strict=True)
        ]
        assert np.mean(covered) >= 0.9


def test_null_effects_are_shrunk_and_false_positives_are_rare():
    samples = [
        planting.generate_sequences_with_effects(np.random.default_rng(seed), 1000, NULL_EFFECTS)
        for seed in range(20)
    ]
    assert sum(bool(mining.imbalances(data)["patterns"]) for data in samples) <= 2
    top_patterns = [
        pattern for data in samples[:8] for pattern in mining.mine(data, rank="edge", top=10)
    ]
    assert (
        np.mean([pattern["estimate"] for pattern in top_patterns])
        < 0.02
        < np.mean([pattern["edge"] for pattern in top_patterns])
    )


def score_patterns(games, patterns):
    return mining.score(games, patterns, next=0, examples=0)["patterns"]


def test_a_rare_pattern_is_shrunk_toward_the_sum_of_its_parts():
    pattern = [["Hero00+", "Hero01+", "Hero02-"]]
    [reference] = score_patterns(drafts.generate_drafts(40_000, 99, pair_effect=0), [pattern])
    results = [
        score_patterns(drafts.generate_drafts(3000, seed, pair_effect=0), [pattern])[0]
        for seed in range(4)
    ]
    assert reference["edge"] > 0.25
    for result in results:
        assert result["decisive"] < 30
        assert result["estimate"] == pytest.approx(reference["edge"], abs=0.08)
        # The parts are uncertain, even though no pattern has a remainder.
        assert 0.04 < result["estimate_high"] - result["estimate_low"] < 0.3


def test_a_synergy_is_estimated_beyond_its_parts():
    pattern = [[drafts.format_hero(hero) + "+" for hero in drafts.SYNERGY]]
    [result] = score_patterns(drafts.generate_drafts(20_000), [pattern])
    assert result["estimate"] == pytest.approx(result["edge"], abs=0.02)
    assert result["estimate_low"] > 0.15


def test_the_chance_composition_of_a_pattern_is_not_its_edge():
    effects = np.r_[np.zeros(12), np.tile([1.0, -1.0], 12)]
    data = planting.generate_sequences_with_effects(np.random.default_rng(0), 6000, effects)
    rare_actions = [2, 4, 5, 8, 10, 11]
    patterns = [[[f"A{first}+", f"A{second}+"]] for first, second in combinations(rare_actions, 2)]
    results = score_patterns(data, patterns)
    edges, estimates = (
        np.array([result[field] for result in results]) for field in ("edge", "estimate")
    )
    assert np.abs(estimates).mean() < 0.025 < 0.05 < np.abs(edges).mean()


def test_a_pair_is_found_as_a_pair():
    report = mining.imbalances(
        planting.generate_sequences_with_effects(np.random.default_rng(0), 6000, NULL_EFFECTS, 1)
    )
    assert list_sorted_steps(report) == [[["A0+"], ["A1+"]]]
    assert report["patterns"][0]["kind"] == "synergy"


@pytest.mark.parametrize("seed", range(3))
def test_two_strong_actions_are_no_pair(seed):
    data = planting.generate_sequences_with_effects(
        np.random.default_rng(seed), 20_000, np.r_[1.2, 1.2, NULL_EFFECTS]
    )
    assert list_sorted_steps(mining.imbalances(data)) == [[["A0+"]], [["A1+"]]]


def test_adjusting_for_the_map_removes_a_confounded_action():
    rng, rows = np.random.default_rng(0), ["game,faction,result,map,action"]
    for game in range(2000):
        won, has_dock = rng.random(2) < ((0.7, 0.8) if game % 2 else (0.3, 0.2))
        map_name = "Isle" if game % 2 else "Peak"
        rows += [f"{game},Red,{int(won)},{map_name},{'Dock' if has_dock else 'Fort'}"]
        rows += [f"{game},Blue,{int(not won)},{map_name},Den"]
    games = parse_upload("\n".join(rows).encode())
    adjusted = mining.imbalances(games, adjust_for=["Map"])
    assert mining.imbalances(games)["patterns"] and not adjusted["patterns"]
    assert "map" in adjusted["baseline"]["uses"]


def test_the_rank_edge_through_every_interface(api, name):
    log = synthetic.generate_event_log(3000)
    games, spec = parse_upload(log), {"rank": "edge", "top": 25}
    patterns = mining.mine(games, **spec)
    first = patterns[0]
    assert first["matchup"] == "AvB"
    assert re.search(r"(Watchtower|Foundry)(@\d+)?\+", str(first["steps"]))
    assert "Aurin plays" in first["text"] and first["estimate_low"] > 0.02
    estimates = [pattern["estimate"] for pattern in patterns]
    assert estimates == sorted(estimates, reverse=True)
    scored = mining.score(games, patterns, until=300, next=0)["patterns"]
    assert patterns.transform(games).sum(0).tolist() == [result["games"] for result in scored]

    api.upload_dataset(name, log)
    job = api.mine_patterns(dataset=name, **spec)
    assert job["spec"]["encoding"]["until"] == 300
    page = api.get(f"/v1/jobs/{job['id']}/patterns?offset=20").json()["patterns"]
    assert job["result"]["patterns"] + page == list(patterns)
    rows = csv.DictReader(io.StringIO(api.export_patterns(job, "csv").decode()))
    assert [float(row["estimate"]) for row in rows] == estimates
