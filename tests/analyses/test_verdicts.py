"""Intervals agree with tests, series are not independent games, and many factions are usable."""

import numpy as np
import pandas as pd
import pytest

import mining
from mining.stats.null_model import NullModel
from mining.stats.series import SeriesVariance, compute_series_ids
from mining.text import sentences
from tests.analyses.test_matchups import generate_log


def assert_consistent(row):
    low, estimate, high = row["estimate_low"], row["estimate"], row["estimate_high"]
    assert -row["expected"] <= low <= estimate <= high <= round(1 - row["expected"], 4)
    assert row["significant"] == (row["p_value"] <= 0.05) == (not low <= 0 <= high)
    assert not row["significant"] or estimate * row["edge"] > 0
    if "text" in row:
        assert f"({sentences.format_points(low)} to {sentences.format_points(high)})" in row["text"]


def build_log(first_won, actions, **attributes):
    """Return a log with one action per side. Each array broadcasts to (game_count, 2)."""
    results = np.where(np.stack([first_won, ~first_won], 1), "win", "loss")
    columns = {"game": np.arange(len(results))[:, None], "result": results, "action": actions}
    return pd.DataFrame(
        {
            name: np.broadcast_to(values, results.shape).ravel()
            for name, values in (columns | attributes).items()
        }
    )


def read_log(log):
    return mining.read(log, columns={name: name for name in log.columns})


def generate_series(seed, series_count=200, pick_effect=0.0):
    """Return series of five games that share a random advantage, the seats and the picks."""
    rng = np.random.default_rng(seed)
    picks = np.repeat(rng.integers(20, size=(series_count, 2)), 5, 0)
    log_odds = np.repeat(rng.normal(0, 2, series_count), 5) + pick_effect * (picks == 0) @ [1, -1]
    return build_log(
        rng.logistic(size=len(picks)) < log_odds,
        np.char.add("Hero", picks.astype(str)),
        side=["blue", "red"],
        series=np.repeat(np.arange(series_count), 5)[:, None],
    )


def test_intervals_and_tests_agree_within_and_between_answers():
    rng, verdicts = np.random.default_rng(0), set()
    for seed in range(12):
        effects = rng.uniform(0, [1.5, 0.4, 0.8])
        games = mining.read(generate_log(seed, int(rng.choice([60, 400, 1500])), *effects))
        report = mining.imbalances(games, max_items=2)
        for kind, by in (("faction", []), ("map", ["map"])):
            rows = mining.matchups(games, by=by)["rows"]
            expected = [row | {"kind": kind} for row in rows if row["significant"]]
            assert [effect for effect in report["effects"] if effect["kind"] == kind] == expected
            verdicts |= {(kind, row["significant"]) for row in rows}
            for row in rows:
                assert_consistent(row)
        variants = [variant for pattern in report["patterns"] for variant in pattern["variants"]]
        other_rows = mining.matchups(games, by="player")["rows"]
        for row in report["effects"] + report["patterns"] + variants + other_rows:
            assert_consistent(row)
    assert len(verdicts) == 4


def test_the_interval_of_a_side_that_never_wins_is_in_range():
    log = build_log(np.zeros(135, bool), "Move", faction=["Elf", "Orc"])
    [row] = mining.matchups(read_log(log))["rows"]
    assert_consistent(row)
    assert (row["significant"], row["estimate_low"]) == (True, -0.5)


def test_series_do_not_raise_the_false_alarm_rate():
    logs = [generate_series(seed) for seed in range(40)]

    def count_false_alarms(logs):
        reports = [mining.imbalances(read_log(log), max_items=1) for log in logs]
        return [sum(bool(report[name]) for report in reports) for name in ("patterns", "effects")]

    assert max(count_false_alarms(logs)) <= 4
    assert count_false_alarms(log.drop(columns="series") for log in logs[:10])[0] >= 5


def test_series_widen_intervals_and_keep_a_real_effect():
    log = generate_series(0, 800, pick_effect=2)
    games = read_log(log)
    [pattern] = mining.imbalances(games, max_items=1)["patterns"]
    assert pattern["steps"] == [["Hero0+"]]
    assert_consistent(pattern)
    [clustered], [independent] = (
        mining.matchups(data)["rows"] for data in (games, read_log(log.drop(columns="series")))
    )
    for name in ("win_rate", "estimate"):
        widths = [row[f"{name}_high"] - row[f"{name}_low"] for row in (clustered, independent)]
        assert widths[0] > 1.3 * widths[1]


def test_design_effects_equal_a_sum_over_pairs_of_games():
    rng = np.random.default_rng(0)
    series_ids, residuals = rng.integers(-1, 30, 90), rng.choice([-0.5, 0.5], 90)
    columns = rng.integers(-1, 2, (90, 40), np.int8)
    is_pair = (series_ids[:, None] == series_ids) & (series_ids >= 0) & ~np.eye(90, dtype=bool)
    scores = columns * residuals[:, None]
    ratios = 1 + np.einsum("ik,ij,jk->k", scores, is_pair, scores) / (scores**2).sum(0)
    actual = SeriesVariance(series_ids, residuals, residuals**2).compute_design_effects(columns)
    assert ratios.min() < 1 < ratios.max()
    assert actual == pytest.approx(ratios.clip(1))


def test_a_series_needs_the_same_players_and_few_games():
    players = np.array([["a", "b"], ["b", "a"], ["c", "d"], ["c", "d"]] + [["a", "b"]] * 32)
    series = np.array(["1"] * 4 + [""] * 2 + ["Masters"] * 30)[:, None]
    games = read_log(build_log(np.arange(36) % 3 > 0, "Move", player=players, series=series))
    series_ids = compute_series_ids(games, np.arange(36))
    assert 0 <= series_ids[0] == series_ids[1] != series_ids[2] == series_ids[3] >= 0
    assert (series_ids[4:] == -1).all()


def generate_many_factions(game_count):
    """Return games of 784 factions, of which the first is strong, with an advantage of a seat."""
    rng = np.random.default_rng(0)
    factions = rng.integers(784, size=(game_count, 2))
    factions[:200, 0] = 0
    first_won = rng.logistic(size=game_count) < 0.4 + 2 * (factions == 0) @ [1, -1]
    names = np.char.add("Deck", factions.astype(str))
    return read_log(build_log(first_won, "Move", faction=names, side=["first", "second"]))


@pytest.mark.parametrize("game_count", [4000, 12_000])
def test_many_factions_default_to_one_row_each(game_count):
    result = mining.matchups(generate_many_factions(game_count))
    assert 780 <= len(result["rows"]) <= 784
    assert [(row["faction"], row["against"]) for row in result["rows"] if row["significant"]] == [
        ("Deck0", None)
    ]
    assert "one faction against all others" in result["summary"]


def test_rare_pairs_of_factions_do_not_absorb_the_seat():
    games = generate_many_factions(12_000)
    indices, codes = np.arange(len(games)), games.attributes["faction"].codes
    in_view, is_included = np.zeros(codes.shape, bool), np.ones(len(games), bool)
    model = NullModel(games, indices, codes, in_view, is_included, omitted_term="faction")
    assert np.abs(model.log_odds) == pytest.approx(0.4, abs=0.1)


def test_uninformative_bounds_are_not_quoted():
    assert sentences.format_upper_bounds([("TvZ", 0.12), ("PvZ", 0.98)]).endswith(
        "12 points in TvZ."
    )
    assert "points" not in sentences.format_upper_bounds([("PvZ", 0.98)])
