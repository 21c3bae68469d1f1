"""`predict` and `recommendations` on drafts with planted effects, and batches of positions."""

import itertools

import numpy as np
import pytest
from scipy.special import expit

import mining
from mining.analyses.predict.recommendations import Recommendations
from mining.analyses.predict.roles import Roles
from tests.drafts import (
    COUNTER,
    HERO_COUNT,
    SEAT_ADVANTAGE,
    SYNERGY,
    format_hero,
    generate_drafts,
)
from tests.reading import parse_upload


@pytest.fixture(scope="module")
def drafts():
    return generate_drafts(12_000)


def build_draft(own=(), opposing=(), banned=()):
    events = [{"side": "+", "action": format_hero(hero)} for hero in own]
    events += [{"side": "-", "action": format_hero(hero)} for hero in opposing]
    return events + [{"side": "+", "action": format_hero(hero), "kind": "ban"} for hero in banned]


def predict_probability(games, **position):
    return mining.predict(games, **position)["win_probability"]


def predict_batch(games, positions):
    predictions = mining.predict(games, positions=positions)["predictions"]
    return [prediction["win_probability"] for prediction in predictions]


@pytest.mark.parametrize(
    ("own", "opposing", "log_odds"),
    [
        ([10, 11, 12], [13, 14, 15], 0),
        ([0, 1, 12], [13, 14, 15], 1),
        ([*SYNERGY, 12], [13, 14, 15], 1),
        ([COUNTER[1], 11, 12], [COUNTER[0], 14, 15], -1),
    ],
)
def test_a_complete_draft_has_the_planted_probability(drafts, own, opposing, log_odds):
    result = mining.predict(drafts, events=build_draft(own, opposing), side="blue")
    assert result["win_probability"] == pytest.approx(expit(log_odds + SEAT_ADVANTAGE), abs=0.06)
    assert result["baseline_probability"] == pytest.approx(expit(SEAT_ADVANTAGE), abs=0.02)
    assert result["quality"]["log_loss"] < result["quality"]["baseline_log_loss"] - 0.01
    swapped = predict_probability(drafts, events=build_draft(opposing, own), side="red")
    assert swapped + result["win_probability"] == pytest.approx(1)


def test_a_counter_is_the_largest_contribution(drafts):
    first = mining.predict(drafts, events=build_draft([6, 11, 12], [5, 14, 15]))["patterns"][0]
    assert first["steps"] == [["Hero05-", "Hero06+"]]
    assert first["log_odds"] == pytest.approx(-1, abs=0.3)


def test_a_partial_draft_is_the_mean_of_its_completions(drafts):
    own, opposing, banned = [0, 3], [6, 12], [1, 2]
    available = set(range(HERO_COUNT)) - {*own, *opposing, *banned}
    completions = [
        {"events": build_draft([*own, first], [*opposing, second])}
        for first, second in itertools.permutations(available, 2)
    ]
    partial = predict_probability(drafts, events=build_draft(own, opposing, banned))
    assert partial == pytest.approx(np.mean(predict_batch(drafts, completions)), abs=0.005)


def test_recommendations_agree_with_predict(drafts):
    draft = [SYNERGY[0]], [COUNTER[1], 12], [0]
    events = build_draft(*draft)
    result = mining.recommend_actions(drafts, events=events, side="red", top=100)
    assert {pick["action"] for pick in result["picks"][:2]} == {"Hero04", "Hero05"}
    available = set(range(HERO_COUNT)) - set(itertools.chain(*draft))
    for name in ("picks", "bans"):
        entries = result[name]
        assert {entry["action"] for entry in entries} == set(map(format_hero, available))
        side = "+" if name == "picks" else "-"
        positions = [
            {"events": [*events, {"side": side, "action": entry["action"]}], "side": "red"}
            for entry in entries
        ]
        expected = predict_batch(drafts, positions)
        if name == "bans":
            assert expected == sorted(expected)
            expected = [expected[1]] + [expected[0]] * (len(entries) - 1)
        assert [entry["win_probability"] for entry in entries] == expected
        assert expected == sorted(expected, reverse=True)
        totals = [sum(reason["probability"] for reason in entry["reasons"]) for entry in entries]
        assert totals == pytest.approx(expected)
    synergy = next(pick for pick in result["picks"] if pick["action"] == "Hero04")
    assert (synergy["reasons"][2]["kind"], synergy["reasons"][2]["action"]) == ("synergy", "Hero03")


def test_bans_deny_the_strongest_actions(drafts):
    result = mining.recommend_actions(drafts, events=build_draft([], [12]), top=2)
    assert {ban["action"] for ban in result["bans"]} == {"Hero00", "Hero01"}


def test_an_untimed_draft_has_step_zero(drafts):
    for events in ([], build_draft([0]), build_draft([0, 1, 2], [3, 4, 5])):
        assert mining.predict(drafts, events=events)["step"] == 0


@pytest.mark.parametrize(
    ("picked", "expected"),
    [
        (["flex"], "top mid flex support"),
        (["flex", "top"], "support"),
        (["support"], "top mid flex"),
    ],
)
def test_a_flex_pick_fills_the_role_that_other_picks_leave(picked, expected):
    shares = {
        "top": {"top": 1, "flex": 0.7},
        "mid": {"mid": 1, "flex": 0.3},
        "support": {"support": 1},
    }
    names, is_picked = ["top", "mid", "flex", "support"], np.zeros(4, bool)
    is_picked[[names.index(name) for name in picked]] = True
    mask = Roles(shares, is_unique=True).mark_open_role_actions(names, is_picked)
    assert list(itertools.compress(names, mask)) == expected.split()
    assert Roles(shares, is_unique=False).mark_open_role_actions(names, is_picked).all()


def test_a_complete_side_gets_only_bans(drafts):
    result = mining.recommend_actions(drafts, events=build_draft([0, 1, 12], [3, 13]), top=1)
    assert (result["picks"], [ban["action"] for ban in result["bans"]]) == ([], ["Hero04"])


@pytest.fixture(scope="module", params=["untimed", "timed"])
def team_games(request):
    """Team 0 wins 80%. Each role has three heroes, which both sides may pick."""
    rng, rows = np.random.default_rng(0), ["game,team,player,role,result,time,action"]
    for game in range(2000):
        teams = rng.permutation(4)[:2]
        has_won = rng.random() < 0.5 + 0.3 * (teams == 0) @ [1, -1]
        for team, result in zip(teams, (has_won, not has_won), strict=True):
            for index, role in enumerate(["top", "mid"]):
                time = 20 + 100 * index if request.param == "timed" else ""
                player, action = f"{role}laner{team}", f"{role}{rng.integers(3)}"
                rows.append(f"{game},Team{team},{player},{role},{int(result)},{time},{action}")
    return parse_upload("\n".join(rows).encode())


def test_players_and_teams_change_the_probability(team_games):
    players = {"+": ["TOPLANER0", "midlaner0"], "-": ["toplaner1", "midlaner1"]}
    teams = {"+": "team0", "-": "Team1"}
    lineups = [{}, {"players": players}, {"teams": teams}, {"players": players, "teams": teams}]
    positions = [{"events": [], **lineup} for lineup in lineups]
    probabilities = predict_batch(team_games, positions)
    assert probabilities == pytest.approx([0.5, 0.8, 0.8, 0.8], abs=0.07)
    assert probabilities == [predict_probability(team_games, **fields) for fields in positions]
    with pytest.raises(mining.StratmineError, match=r"players.*Did you mean 'toplaner"):
        mining.predict(team_games, events=[], players={"+": "toplanr0"})


def test_a_name_on_both_sides_is_rejected(team_games):
    for field, name in (("players", "toplaner0"), ("teams", "Team0")):
        with pytest.raises(mining.StratmineError, match=f"{field}.*'{name}' is on both sides"):
            mining.predict(team_games, events=[], **{field: {"+": name, "-": name.upper()}})


def test_a_role_limits_recommendations_and_timed_games_have_none(team_games):
    request = {"events": [{"side": "-", "action": "mid0"}], "role": "Mid"}
    if team_games.timed_actions:
        with pytest.raises(mining.StratmineError, match="Needs drafts"):
            mining.recommend_actions(team_games, **request)
        return
    result = mining.recommend_actions(team_games, **request)
    assert {pick["action"] for pick in result["picks"]} == {"mid0", "mid1", "mid2"}
    assert {ban["action"] for ban in result["bans"]} == {"mid1", "mid2"}
    with pytest.raises(mining.StratmineError, match="Did you mean 'mid"):
        Recommendations(events=[], role="midd").resolve(team_games)
    events = [{"side": "+", "action": "top0"}, {"side": "-", "action": "mid0"}]
    result = mining.recommend_actions(team_games, events=events)
    assert {pick["action"] for pick in result["picks"]} == {"mid0", "mid1", "mid2"}
    assert {ban["action"] for ban in result["bans"]} == {"top1", "top2"}


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"events": [{"side": "+", "action": "Hero0"}]}, r"^positions.1.events: No game has"),
        ({"events": [{"side": "+", "action": "Hero01", "kind": "x"}]}, "has no kind 'x'"),
        ({"events": [], "side": "green"}, r"^positions.1.side: "),
        ({"events": [], "untill": 3}, r"^positions.1: .*unknown field `untill`"),
        ({"events": [], "teams": {"+": "T1"}}, r"^positions.1.teams: The games have no 'team'"),
        (3, r"^positions.1: Expected `object`"),
    ],
)
def test_an_invalid_position_is_named_by_its_index(drafts, position, message):
    with pytest.raises(mining.StratmineError, match=message):
        mining.predict(drafts, positions=[{"events": []}, position])
