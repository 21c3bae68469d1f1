"""`compare`, on simulated patches with known changes."""

import re

import numpy as np
import pytest

import mining
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data

OLD, NEW = {"version": "1"}, {"version": "2"}


def generate_season(
    get_pick_rate, get_win_rate=lambda is_new, played: 0.5, get_roster=lambda is_new: range(40)
):
    """Red plays Tower with probability `get_pick_rate(is_new, player)`, in 1,600 games."""
    rng, rows = np.random.default_rng(0), ["game,player,faction,result,time,action,version"]
    for game in range(1600):
        is_new = game % 2
        player, opponent = rng.choice(get_roster(is_new), 2)
        played = rng.random() < get_pick_rate(is_new, player)
        won = rng.random() < get_win_rate(is_new, played)
        for action in ["Farm", *["Tower"] * played]:
            rows.append(f"{game},R{player},Red,{int(won)},40,{action},{1 + is_new}")
        rows.append(f"{game},R{player},Red,{int(won)},900,End,{1 + is_new}")
        rows.append(
            f"{game},B{opponent},Blue,{int(not won)},70,{rng.choice(['Den', 'Pit'])},{1 + is_new}"
        )
    return parse_upload("\n".join(rows).encode())


@pytest.fixture(scope="module")
def new_tower_games():
    """Tower is played only in the new version."""
    return generate_season(lambda is_new, player: 0.3 * is_new)


def get_significant_patterns(report):
    return [finding for finding in report["patterns"] if finding["significant"]]


def test_a_pattern_that_one_group_lacks_is_counted_in_both(new_tower_games):
    games = new_tower_games
    [finding] = get_significant_patterns(mining.compare(games, OLD, NEW))
    [scored] = mining.score(games, [finding["steps"]], where=NEW)["patterns"]
    assert (finding["change"], finding["a"]["use"], finding["a"]["balance"]) == ("use", 0, None)
    assert "Tower" in finding["text"] and len(finding["steps"]) == 1
    assert all(finding["b"][field] == scored[field] for field in ("support", "dual_support"))


def test_a_change_of_balance():
    games = generate_season(
        lambda is_new, player: 0.4, lambda is_new, played: 0.8 if played and not is_new else 0.5
    )
    finding = get_significant_patterns(mining.compare(games, OLD, NEW))[0]
    assert finding["change"] == "balance" and "Tower" in finding["text"]
    assert finding["balance_change"] == pytest.approx(-0.3, abs=0.08)
    [scored] = mining.score(games, [finding["steps"]], where=OLD, until=300)["patterns"]
    assert finding["a"]["edge"] == scored["edge"] and finding["a"]["estimate"] > 0.1


def test_a_change_of_roster_is_no_change_of_the_game():
    games = generate_season(
        lambda is_new, player: player in (0, 1, 2, 10),
        get_roster=lambda is_new: range(10 * is_new, 10 * is_new + 10),
    )
    report = mining.compare(games, OLD, NEW)
    assert not get_significant_patterns(report) and report["overlap"]["players"]["share"] == 0
    assert get_significant_patterns(mining.compare(games, OLD, NEW, resample="game"))


def test_the_groups_must_differ(new_tower_games):
    with pytest.raises(mining.StratmineError, match="same games"):
        mining.compare(new_tower_games, OLD, OLD)


def generate_mirror_games(generate_events):
    """`generate_events(is_new, rng)` returns one side's (time, action) pairs."""
    rng, rows = np.random.default_rng(0), ["game,player,faction,result,time,action,version"]
    for game in range(1200):
        for won, player in enumerate(rng.choice(40, 2, replace=False)):
            for time, action in [(5, "Farm"), *generate_events(game % 2, rng), (900, "End")]:
                rows.append(f"{game},P{player},Red,{won},{time},{action},{1 + game % 2}")
    return parse_upload("\n".join(rows).encode())


def test_a_shift_of_the_match_up_is_no_change_of_its_actions():
    games = generate_season(
        lambda is_new, player: 0.7, lambda is_new, played: 0.7 if is_new else 0.5
    )
    report = mining.compare(games, OLD, NEW)
    [rates] = report["win_rates"]
    assert rates["significant"] and rates["faction"] == "Blue" and not report["patterns"]
    assert rates["win_rate_change"] == pytest.approx(-0.2, abs=0.06)
    assert report["summary"].startswith("Win rates")


def test_without_changes_the_minimum_detectable_effect_is_reported():
    report = mining.compare(generate_season(lambda is_new, player: 0.4), OLD, NEW)
    assert not report["patterns"] and "would have shown" in report["summary"]
    size = report["matchups"][0]["detectable_use"]
    assert 0.05 < size < 0.2
    assert get_significant_patterns(
        mining.compare(generate_season(lambda is_new, player: 0.4 + size * is_new), OLD, NEW)
    )


def test_a_shift_across_a_window_boundary_is_a_timing_change():
    games = generate_mirror_games(lambda is_new, rng: [(rng.normal(86 + 7 * is_new, 4), "Tower")])
    [finding] = mining.compare(games, OLD, NEW)["patterns"]
    assert finding["change"] == "timing" and "1:26 in a, and 1:33 in b" in finding["text"]
    assert finding["time_change"] == pytest.approx(7, abs=1)


def test_use_covers_whole_games_unless_until_is_given():
    games = generate_mirror_games(
        lambda is_new, rng: [(700, "Tower")] * (rng.random() < 0.2 + 0.3 * is_new)
    )
    assert [
        finding["steps"] for finding in get_significant_patterns(mining.compare(games, OLD, NEW))
    ] == [[["Tower+"]]]
    assert not mining.compare(games, OLD, NEW, until=300)["patterns"]


def test_a_pair_is_listed_only_if_its_items_do_not_explain_it():
    pair = [(50, "Den"), (80, "Pit")]

    def generate_independent_events(is_new, rng):
        return [event for event in pair if rng.random() < 0.2 + 0.4 * is_new]

    def generate_correlated_events(is_new, rng):
        return (
            pair * (rng.random() < 0.4)
            if is_new
            else [event for event in pair if rng.random() < 0.4]
        )

    findings = get_significant_patterns(
        mining.compare(generate_mirror_games(generate_independent_events), OLD, NEW)
    )
    assert sorted(entry["steps"] for entry in findings) == [[["Den+"]], [["Pit+"]]]
    findings = get_significant_patterns(
        mining.compare(generate_mirror_games(generate_correlated_events), OLD, NEW)
    )
    assert findings[0]["steps"] == [["Den+"], ["Pit+"]]


def test_in_a_mirror_the_share_of_games_is_tested():
    """One side has it in every game of a, and both have it in every game of b."""
    calls = iter(range(10**6))
    games = generate_mirror_games(lambda is_new, rng: [(50, "Den")] * (next(calls) % 2 or is_new))
    findings = mining.compare(games, OLD, NEW, max_items=1)["patterns"]
    assert not [entry for entry in findings if entry["change"] == "use"]


def test_by_player_the_counts_are_that_sides_own():
    rows = ["game,player,faction,result,time,action"]
    for game in range(80):
        player, action, won = ("Ann", "Den", 0) if game % 2 else ("Bob", "Pit", 1)
        rows += [f"{game},{player},Red,{won},9,{action}", f"{game},X{game},Red,{1 - won},9,Den"]
    rows += ["both,Ann,Red,1,9,Den", "both,Bob,Red,0,9,Pit"]
    rows += ["other,Ann,Red,1,9,Den", "other,Cy,Blue,0,9,Pit"]
    report = mining.compare(
        parse_upload("\n".join(rows).encode()), {"player": "Ann"}, {"player": "Bob"}
    )
    [den] = [finding for finding in report["patterns"] if finding["steps"] == [["Den+"]]]
    assert (den["a"]["support"], den["a"]["dual_support"], den["b"]["use"]) == (0, 40, 0)
    assert "Ann won 0 of 40" in report["win_rates"][0]["text"]
    assert (report["a"]["games"], report["a"]["left_out"], report["overlap"]["games"]) == (40, 1, 1)
    assert report["summary"].count("Left out: 1 game") == 2


def test_a_view_chooses_whose_side_plus_is(new_tower_games):
    report = mining.compare(new_tower_games, OLD, NEW, view={"faction": "Blue"})
    [finding] = report["patterns"]
    assert finding["steps"] == [["Tower-"]] and "Red plays Tower" in finding["text"]


def test_a_group_that_is_a_subset_of_the_other_is_rejected(new_tower_games):
    with pytest.raises(mining.StratmineError, match="all the games of a"):
        mining.compare(new_tower_games, OLD, {})


@needs_data
def test_a_real_patch():
    games = mining.read(DATA_DIRECTORY / "logs/sc2-season.csv")
    report = mining.compare(games, {"version": {"max": "4.10"}}, {"version": {"min": "4.11"}})
    texts = "\n".join(finding["text"] for finding in report["patterns"])
    assert re.search("PvP: .* Blink", texts) and re.search("TvZ: Zerg plays Nydus", texts)
