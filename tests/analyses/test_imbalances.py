"""`imbalances`, on planted effects and on confounders."""

import numpy as np
import pytest

import mining
from mining.io import synthetic
from tests import planting
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data


def generate_random_sequences(game_count, seed=0, sides=("abcdef", "abcdef"), length=8):
    rng = np.random.default_rng(seed)
    return [
        [
            [
                f"{rng.choice(list(actions))}{sign}"
                for actions, sign in zip(sides, "+-", strict=True)
            ]
            for _ in range(length)
        ]
        for _ in range(game_count)
    ]


def get_significant_patterns(report):
    return [finding for finding in report["patterns"] if finding["significant"]]


@pytest.fixture(scope="module")
def games():
    return parse_upload(synthetic.generate_event_log())


def test_three_planted_orders_give_three_findings():
    base = mining.from_lists(generate_random_sequences(4000, length=4))
    report = mining.imbalances(
        planting.plant_ordered_pairs(base, np.random.default_rng(0), 3), max_items=3
    )
    assert sorted(entry["steps"] for entry in get_significant_patterns(report)) == [
        [[f"X{n}+"], [f"Y{n}+"]] for n in range(3)
    ]
    for finding in get_significant_patterns(report):
        assert (finding["decisive"], finding["win_rate"], finding["expected"]) == (400, 0.7, 0.5)
        assert finding["variants"] and finding["kind"] == "order"


def test_the_planted_opening_is_found_in_its_matchup(games):
    [finding] = get_significant_patterns(
        mining.imbalances(games, where={"version": {"max": "1.1"}})
    )
    assert finding["matchup"] == "AvB"
    assert finding["steps"][0][0].startswith(("Watchtower", "Foundry"))
    assert finding["edge"] > 0.08 and finding["typical_end"] <= 180
    [scored] = mining.score(
        games, [finding["steps"]], until=300, where={"version": {"max": "1.1"}, "matchup": "AvB"}
    )["patterns"]
    assert all(scored[field] == finding[field] for field in ("support", "dual_support", "expected"))


def test_a_stronger_faction_is_recognised_and_is_no_finding():
    data = mining.from_lists(generate_random_sequences(2000, sides=("abc", "xyz"), length=3))
    report = mining.imbalances(planting.swap_winners(data, np.arange(2000) % 5 < 2))
    [faction] = report["baseline"]["factions"]
    assert sorted([faction["expected"], 1 - faction["expected"]]) == pytest.approx(
        [0.4, 0.6], abs=0.002
    )
    assert not get_significant_patterns(report)


def test_an_action_confounded_with_skill_is_not_significant(games):
    confounded_games = planting.plant_decoy_action(games, np.random.default_rng(0))
    assert mining.score(confounded_games, [[["Decoy+"]]])["patterns"][0]["balance_low"] > 0.55
    assert not get_significant_patterns(mining.imbalances(confounded_games, max_items=2))


def test_duplicate_games_count_once_in_tests():
    report = mining.imbalances(generate_random_sequences(150) * 8, max_items=3)
    assert (report["games"], report["duplicates"]) == (1200, 1050)
    assert report["patterns"] == [] and "a gap is ruled out above" in report["summary"]
    assert 0.1 < report["detectable_edge"] < 0.3


def test_the_summary_explains_an_empty_candidate_set():
    report = mining.imbalances(generate_random_sequences(3))
    assert (report["patterns"], report["tested"], report["detectable_edge"]) == ([], 0, None)
    assert "lower min_games" in report["summary"]


@needs_data
def test_real_findings_are_distinct_and_measured_against_their_faction():
    directory = DATA_DIRECTORY / "balancespan"
    findings = get_significant_patterns(
        mining.imbalances(
            mining.read(directory / "sequences-TZ-30.txt", directory / "dico-TZ-30.txt")
        )
    )
    assert all(
        abs(entry["expected"] - 0.5) == pytest.approx(0.025, abs=0.005) for entry in findings
    )
    assert 0 < sum("CreepTumor" in str(entry["steps"]) for entry in findings) <= len(findings) / 2


def test_moving_first_is_part_of_the_baseline():
    rng, rows = np.random.default_rng(0), ["game,colour,result,time,action"]
    for game, won in enumerate(rng.random(2000) < 0.62):
        rows += [f"{game},white,{int(won)},1,{rng.choice(['e4', 'd4'])}"]
        rows += [f"{game},white,{int(won)},9,Castle", f"{game},black,{int(not won)},9,Castle"]
    report = mining.imbalances(parse_upload("\n".join(rows).encode()))
    [white] = report["baseline"]["sides"]
    assert (white["side"], round(white["expected"], 1), get_significant_patterns(report)) == (
        "white",
        0.6,
        [],
    )


def test_many_players_take_the_iterative_solver():
    games = parse_upload(synthetic.generate_event_log(9000, players=900))
    [finding] = get_significant_patterns(
        mining.imbalances(games, where={"matchup": "AvB", "patch": ["1.0", "1.1"]})
    )
    assert finding["steps"][0][0].startswith(("Watchtower", "Foundry"))
