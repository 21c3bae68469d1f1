"""`interactions` finds planted pairs and no others, and its records equal a plain count."""

import io
from collections import Counter
from functools import partial
from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import false_discovery_control, norm

import mining
from mining.analyses.interactions import table
from mining.analyses.interactions.report import Interactions
from mining.inference.matchup_samples import SampleLoader
from mining.inference.parts import pair_effects
from mining.inference.sample import AnalysisSample
from tests import drafts
from tests.shared_data import DATA_DIRECTORY, needs_data

SYNERGY, COUNTER = (
    list(map(drafts.format_hero, pair)) for pair in (drafts.SYNERGY, drafts.COUNTER)
)
RESULTS = ["win", "draw", "loss"]


@pytest.fixture(scope="module")
def games():
    return drafts.generate_drafts(12_000)


def read_log(header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    return mining.read(io.BytesIO("\n".join(lines).encode()))


def get_key(row):
    return row["kind"], row["action"], row["other_action"]


def list_significant_rows(result):
    return [row for row in result["rows"] if row["q_value"] <= 0.05]


def test_planted_pairs_are_first_and_strong_heroes_are_no_synergy(games):
    result = mining.find_interactions(games, top=1000)
    assert len(result["rows"]) == result["tested"] == 20 * 19
    counter, synergy = sorted(result["rows"][:2], key=get_key)
    assert get_key(counter) == ("counter", *COUNTER)
    assert (synergy["kind"], {synergy["action"], synergy["other_action"]}) == (
        "synergy",
        set(SYNERGY),
    )
    for row in counter, synergy:
        assert row["q_value"] < 0.001
        assert row["estimate"] == pytest.approx(0.22, abs=0.06)
    assert f"With Hero05 against Hero06, a side won {counter['wins']} of" in counter["text"]
    rows = mining.find_interactions(games, action="Hero00", kind="synergy")["rows"]
    [strong] = [row for row in rows if row["other_action"] == "Hero01"]
    assert strong["wins"] / strong["games"] > 0.65
    assert strong["estimate_low"] <= 0 <= strong["estimate_high"]
    assert abs(strong["estimate"]) < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_significant_without_planted_pairs(seed):
    result = mining.find_interactions(drafts.generate_drafts(4000, seed, pair_effect=0), top=1000)
    assert not list_significant_rows(result)
    assert "Of 380 pairs tested in 4,000 games, none has a q-value" in result["summary"]


def test_a_counter_is_listed_once_and_reversed_for_the_other_action(games):
    counters = mining.find_interactions(games, kind="counter", top=1000)["rows"]
    assert len({frozenset(get_key(row)) for row in counters}) == len(counters) == 190
    assert all(row["edge"] >= 0 for row in counters)
    rows = mining.find_interactions(games, action="hero06", top=3)["rows"]
    assert [row["action"] for row in rows] == ["Hero06"] * 3
    assert get_key(rows[-1]) == ("counter", "Hero06", "Hero05")
    best, worst = counters[0], rows[-1]
    assert (worst["wins"], worst["losses"]) == (best["losses"], best["wins"])
    assert (worst["edge"], worst["estimate_high"]) == (-best["edge"], -best["estimate_low"])
    assert worst["q_value"] == best["q_value"]


def test_q_values_are_over_all_pairs_and_agree_with_the_intervals():
    games = drafts.generate_drafts(6000, pair_effect=0.7)
    pairs = Interactions().resolve(games)._get_or_build_table(games, mining.Budget()).pairs
    expected = false_discovery_control(2 * norm.sf(abs(pairs["edge"] / pairs["standard_error"])))
    rows = mining.find_interactions(games, top=1000)["rows"]
    assert sorted(row["q_value"] for row in rows) == pytest.approx(sorted(expected), rel=0.01)
    assert rows[0]["q_value"] <= 0.05
    assert [row["estimate"] for row in rows] == sorted(pairs["estimate"], reverse=True)
    for row in rows:
        assert row["estimate_low"] <= row["estimate"] <= row["estimate_high"]
        assert (row["q_value"] > 0.05) == (row["estimate_low"] <= 0 <= row["estimate_high"])


@pytest.mark.parametrize("view", [None, {"side": "blue"}, {"team": "x"}])
@pytest.mark.parametrize("seed", range(2))
def test_records_equal_a_plain_count(seed, view):
    """The games have draws, bans, repeats, and actions on both sides."""
    rng, log, expected = np.random.default_rng(seed), [], Counter()
    for game in range(900):
        result_index, picks = rng.integers(3), rng.choice(list("ABCDEF"), (2, 3))
        for side, seat in enumerate(["blue", "red"]):
            result, group = RESULTS[2 - result_index if side else result_index], rng.choice([*"xy"])
            actions = [("pick", name) for name in picks[side]] + [("ban", rng.choice([*"ABG"]))]
            log += [(f"g{game}", seat, group, result, *action) for action in actions]
            if (view or {}).items() <= {"side": seat, "team": group}.items():
                own, opposing = set(picks[side]), set(picks[1 - side])
                expected.update(("synergy", *pair, result) for pair in permutations(own, 2))
                expected.update(("counter", *pair, result) for pair in product(own, opposing))
    games = read_log("game,side,team,result,kind,action", log)
    for action in None, "A", "F":
        rows = mining.find_interactions(games, view=view, action=action, top=1000)["rows"]
        assert len(set(map(get_key, rows))) == len(rows) == (10 if action else 45 if view else 30)
        for row in rows:
            counts = [expected[*get_key(row), result] for result in RESULTS]
            assert [row["wins"], row["draws"], row["losses"]] == counts
            assert row["games"] == sum(counts)
            assert row["action"] == (action or row["action"]) != row["other_action"]


def test_a_view_lists_its_harmful_counters(games):
    rows = mining.find_interactions(games, view={"side": "red"}, kind="counter", top=2)["rows"]
    assert [get_key(row)[1:] for row in rows] == [tuple(COUNTER), tuple(COUNTER[::-1])]
    assert rows[0]["estimate_low"] > 0 > rows[1]["estimate_high"]


def test_timed_games_are_paired_by_matchup_within_the_opening():
    rng, log = np.random.default_rng(0), []
    for game in range(1500):
        builds = rng.random((2, 3)) < 0.5
        has_won = rng.random() < 0.4 + 0.35 * (builds[0, 0] and builds[1, 0])
        for side, faction in enumerate(["Elf", "Orc"]):
            start = f"g{game}", faction, "win" if has_won != side else "loss"
            for index in np.flatnonzero(builds[side]):
                times = [20 + index, 30 + index][: rng.integers(1, 3)]
                log += [(*start, time, f"{faction}{index}") for time in times]
            log += [(*start, 900, "Late")] * (rng.random() < 0.5) + [(*start, 1000, "End")]
    games = read_log("game,faction,result,time,action", log)
    result = mining.find_interactions(games, top=1000)
    assert result["tested"] == 15
    assert {get_key(row) for row in list_significant_rows(result)} == {("counter", "Elf0", "Orc0")}
    assert result["rows"][0]["text"].startswith("EvO: with Elf0 against Orc0")
    assert mining.find_interactions(games, until=None)["tested"] > 15
    rows = mining.find_interactions(games, encoding={"occurrences": True}, top=1000)["rows"]
    assert any(row["action"].endswith("#2") for row in rows)
    assert all(row["action"][:4] != row["other_action"][:4] for row in rows)


@pytest.mark.parametrize("header", ["game,side,result,action", "game,player,result,action"])
def test_a_one_sided_log_has_no_counters_and_no_false_synergies(header):
    rng, log = np.random.default_rng(0), []
    for game in range(5000):
        result = "win" if rng.random() < 0.75 else "loss"
        cards = rng.choice(8, rng.integers(1, 7), replace=False)
        name = "blue" if "side" in header else f"user{game}"
        log += [(f"g{game}", name, result, f"Card{card}") for card in cards]
    result = mining.find_interactions(read_log(header, log), top=1000)
    assert [row["kind"] for row in result["rows"]] == ["synergy"] * 28
    assert not list_significant_rows(result)
    assert result["summary"].endswith(
        "No game has actions of both sides, so there are no counters."
    )


def test_identical_games_of_a_series_are_not_independent_evidence():
    header, *lines = drafts.generate_draft_log(1500, pair_effect=0).decode().splitlines()
    log = [(f"{number}{line}", line.partition(",")[0]) for number in range(5) for line in lines]
    assert list_significant_rows(mining.find_interactions(read_log(f"{header},note", log)))
    assert not list_significant_rows(mining.find_interactions(read_log(f"{header},series", log)))


@pytest.mark.parametrize(
    ("actions", "expected"),
    [(["", ""], "no actions"), (["A", "A"], "fewer than two"), (["A", "B"], "No pair can be")],
)
def test_the_summary_says_why_there_are_no_rows(actions, expected):
    log = [
        (f"g{game}", seat, RESULTS[2 * ((game + side) % 2)], actions[side])
        for game in range(40)
        for side, seat in enumerate(["blue", "red"])
    ]
    result = mining.find_interactions(read_log("game,side,result,action", log))
    assert (result["rows"], result["tested"], result["games"]) == ([], 0, 40)
    assert expected in result["summary"]


def test_the_summary_says_when_actions_were_not_paired(games, monkeypatch):
    assert "most frequent" not in mining.find_interactions(games)["summary"]
    monkeypatch.setattr(pair_effects, "MAX_PAIRED_ACTION_COUNT", 5)
    result = mining.find_interactions(drafts.generate_drafts(3000))
    assert result["tested"] == 20
    assert "most frequent actions were paired" in result["summary"]


def test_encoded_sequences_are_paired(games):
    sequences = mining.encode(games, encoding={"timed": False})
    rows = mining.find_interactions(sequences, action="Hero05", top=1)["rows"]
    assert list(map(get_key, rows)) == [("counter", *COUNTER)]


@pytest.mark.parametrize(
    ("action", "message"), [("Hero5", "No item or action"), ("Hero05-", "no window or side")]
)
def test_an_invalid_action_is_rejected(games, action, message):
    with pytest.raises(mining.StratmineError, match=message):
        mining.find_interactions(games, action=action)


def test_another_process_reuses_the_fit(monkeypatch):
    cache = {}

    def get_or_compute(key, compute):
        return cache.get(key) or cache.setdefault(key, compute())

    budget = mining.Budget(get_or_compute=get_or_compute)
    games, copy = (drafts.generate_drafts(2000) for _ in range(2))
    expected = mining.find_interactions(games, action="Hero01", budget=budget)
    mining.find_interactions(games, view={"side": "red"}, budget=budget)
    monkeypatch.delattr(table, "fit_pair_effects")
    assert mining.find_interactions(copy, action="Hero01", budget=budget) == expected
    assert mining.find_interactions(copy, action="Hero02", kind="counter", budget=budget)["rows"]
    assert len(cache) == 2


@needs_data
def test_the_top_pairs_hold_on_other_dota_games():
    games = mining.read(DATA_DIRECTORY / "corpus/dota_jsonl_2026/matches.jsonl.gz")
    spec = Interactions().resolve(games)

    def build_table(selection):
        load = partial(AnalysisSample.from_selection, games, spec, selection)
        loader = SampleLoader(None, len(selection.games), load)
        return table.build_pair_table([loader], mining.Budget())

    training, holdout = (
        build_table(spec.select_games(games)[rows])
        for rows in (slice(180_000), slice(180_000, None))
    )

    def get_pair_key(pair_table, pair):
        items = pair_table.samples[0].items
        return pair["kind"], items[pair["action"]], items[pair["other_action"]]

    holdout_pairs = np.concatenate([holdout.pairs, table.reverse_pairs(holdout.pairs)])
    holdout_edges = {get_pair_key(holdout, pair): pair["edge"] for pair in holdout_pairs}
    for kind, min_edge in (table.COUNTER, 0.025), (table.SYNERGY, 0):
        pairs = training.pairs[training.pairs["kind"] == kind]
        top = pairs[np.lexsort((pairs["q_value"], -pairs["estimate"]))[:20]]
        holdout_edge = np.mean([holdout_edges[get_pair_key(training, pair)] for pair in top])
        means = np.array([top["edge"].mean(), top["estimate"].mean(), holdout_edge])
        print(pair_effects.PAIR_KINDS[kind], "edge, estimate, holdout:", (100 * means).round(1))
        assert holdout_edge > min_edge
        assert top["estimate"].mean() == pytest.approx(holdout_edge, abs=0.015)
