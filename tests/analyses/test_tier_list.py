"""The tier list: bans, roles, one-sided logs, and the agreement of intervals with q-values."""

import io
import random
from collections import Counter, defaultdict

import pytest

import mining
from mining.runtime.errors import InvalidSpec
from tests.drafts import generate_draft_log, generate_drafts

ROLES = ["top", "mid", "bot"]
HEROES = [f"Hero{index}" for index in range(10)]
MIN_GAMES = 6
OUTCOME_FIELDS = {"win": "wins", "draw": "draws", "loss": "losses"}


def read_lines(lines, **options):
    return mining.read(io.BytesIO("\n".join(lines).encode()), **options)


def generate_sides(seed):
    """Return a record for each side of random drafts. Some games have no actions."""
    rng, sides = random.Random(seed), []
    for game in range(90):
        results = rng.choice([("win", "loss"), ("loss", "win")] * 4 + [("draw", "draw")])
        shared = {"game": f"g{game}", "map": rng.choice("AB"), "version": rng.choice("12")}
        has_actions = rng.random() < 0.9
        for seat, result in zip(("blue", "red"), results, strict=True):
            picks = dict(zip(ROLES, rng.sample(HEROES, len(ROLES)), strict=True))
            if rng.random() < 0.02:
                picks["mid"] = "RarePick"
            bans = rng.sample([*HEROES[:3], "RarePick", "NeverPicked"], 2)
            actions = {"picks": picks, "bans": bans} if has_actions else {"picks": {}, "bans": []}
            sides.append(shared | actions | {"side": seat, "result": result})
    return sides


def read_sides(sides):
    lines = ["game,map,version,side,result,role,kind,action"]
    for side in sides:
        prefix = ",".join(side[name] for name in ("game", "map", "version", "side", "result"))
        cells = [f"{role},pick,{hero}" for role, hero in side["picks"].items()]
        cells += [f",ban,{hero}" for hero in side["bans"]]
        lines += [f"{prefix},{cell}" for cell in cells or [",,"]]
    names = ["game", "side", "result", "role", "kind", "action"]
    return read_lines(lines, columns=dict(zip(names, names, strict=True)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("by", [[], ["map"], ["role"], ["role", "map"], ["side", "role"]])
def test_rows_equal_plain_counts(seed, by):
    sides, where = generate_sides(seed), {"version": "1"} if seed else None
    rows = mining.actions(read_sides(sides), by=by, where=where, min_games=MIN_GAMES)["rows"]
    attribute_names, groups = [name for name in by if name != "role"], defaultdict(list)
    for side in sides:
        if side["picks"] and (not where or side["version"] == "1"):
            groups[tuple(side[name] for name in attribute_names)].append(side)

    listed_keys = set()
    for row in rows:
        assert list(row["by"]) == by
        key, role = tuple(row["by"][name] for name in attribute_names), row["by"].get("role")
        group, action = groups[key], row["action"]
        listed_keys.add((key, role, action))
        playing = [
            side
            for side in group
            if action in ([side["picks"][role]] if role else side["picks"].values())
        ]
        outcomes = Counter(side["result"] for side in playing)
        assert row["games"] == len(playing)
        assert all(row[field] == outcomes[result] for result, field in OUTCOME_FIELDS.items())
        assert row["use"] == pytest.approx(len(playing) / len(group), abs=1e-4)
        game_count = len({side["game"] for side in group})
        banned = {side["game"] for side in group if action in side["bans"]}
        present = banned | {side["game"] for side in playing}
        assert row["ban_count"] == len(banned)
        assert row["ban_rate"] == pytest.approx(len(banned) / game_count, abs=1e-4)
        assert row["presence_rate"] == pytest.approx(len(present) / game_count, abs=1e-4)
        assert max(len(playing), len(banned)) >= MIN_GAMES

    assert len(listed_keys) == len(rows)
    for key, group in groups.items():
        pick_counts = Counter(
            (key, role if "role" in by else None, hero)
            for side in group
            for role, hero in side["picks"].items()
        )
        assert {pick for pick, count in pick_counts.items() if count >= MIN_GAMES} <= listed_keys
        for action in ("RarePick", "NeverPicked"):
            ban_count = len({side["game"] for side in group if action in side["bans"]})
            row_count = sum(entry[::2] == (key, action) for entry in listed_keys)
            assert row_count == (ban_count >= MIN_GAMES)


def test_an_action_that_was_only_banned_is_listed_last():
    row = mining.actions(read_sides(generate_sides(0)))["rows"][-1]
    assert (row["action"], row["games"], row["win_rate"]) == ("NeverPicked", 0, None)
    assert row["text"].startswith(f"NeverPicked was banned in {row['ban_count']} games")


def test_games_without_bans_or_roles():
    games = generate_drafts(100)
    rows = mining.actions(games)["rows"]
    assert {(row["ban_count"], row["ban_rate"], row["presence_rate"]) for row in rows} == {
        (None, None, None)
    }
    with pytest.raises(InvalidSpec, match="no 'role'"):
        mining.actions(games, by="role")


@pytest.mark.parametrize(
    ("time_title", "pick_kind", "ban_kind"),
    [("time", "hero", "ban"), ("turn", "hero", "Ban"), ("turn", "pick", "emote")],
)
def test_default_until_keeps_a_timed_draft_whole(time_title, pick_kind, ban_kind):
    lines = [f"game,result,kind,action,{time_title}"]
    for game in range(12):
        for turn in range(1, 25):
            kind = pick_kind if turn > 4 else ban_kind
            lines.append(f"g{game},{['win', 'loss'][turn % 2]},{kind},Hero{turn},{turn}")
    result = mining.actions(read_lines(lines))
    assert result["until"] is None
    game_counts = {row["action"]: row["games"] for row in result["rows"]}
    assert (game_counts["Hero1"], game_counts["Hero24"]) == (12 * (ban_kind == "emote"), 12)


@pytest.mark.parametrize("seed", range(3))
def test_interval_excludes_zero_exactly_where_q_value_is_small(seed):
    rows = mining.actions(generate_drafts(700, seed))["rows"]
    verdicts = [row["q_value"] <= 0.05 for row in rows]
    assert set(verdicts) == {True, False}
    assert verdicts == [row["estimate_low"] > 0 or row["estimate_high"] < 0 for row in rows]
    assert all(f"({100 * row['estimate_low']:+z.1f} to" in row["text"] for row in rows)


def generate_one_sided_games(has_seats, win_rates):
    """Return games with the recorded side's 3 of 10 heroes. `win_rates` are that side's, by map."""
    rng, lines = random.Random(0), ["game,map,result,action" + ",side" * has_seats]
    for game in range(1500):
        map_name = rng.choice(list(win_rates))
        results = ["win", "loss"][:: 1 if rng.random() < win_rates[map_name] else -1]
        lines += [
            f"g{game},{map_name},{results[0]},{hero}" + ",radiant" * has_seats
            for hero in rng.sample(HEROES, 3)
        ]
        lines.append(f"g{game},{map_name},{results[1]}," + ",dire" * has_seats)
    return read_lines(lines)


@pytest.mark.parametrize("has_seats", [False, True])
def test_one_sided_log_is_compared_with_the_recorded_side(has_seats):
    games = generate_one_sided_games(has_seats, {"A": 0.65})
    rows = mining.actions(games)["rows"]
    assert sum(row["use"] for row in rows) == pytest.approx(3, abs=1e-3)
    baseline = sum(row["wins"] for row in rows) / (3 * len(games))
    for row in rows:
        assert row["edge"] == pytest.approx(row["win_rate"] - baseline, abs=1e-3)
        assert row["without"] == pytest.approx(baseline, abs=0.03)
        assert row["q_value"] > 0.05
    imbalances = mining.imbalances(games)
    assert imbalances["patterns"] == []
    assert "the recorded side" in imbalances["summary"]


@pytest.mark.parametrize("has_seats", [False, True])
def test_one_sided_log_has_a_baseline_for_each_group(has_seats):
    games = generate_one_sided_games(has_seats, {"A": 0.75, "B": 0.35})
    rows = mining.actions(games, by="map")["rows"]
    assert len(rows) == 2 * len(HEROES)
    assert max(abs(row["edge"]) for row in rows) < 0.1


def test_one_sided_log_retains_planted_strengths():
    header, *lines = generate_draft_log(3000).decode().splitlines()
    lines = [line if ",blue," in line else line.rpartition(",")[0] + "," for line in lines]
    rows = mining.actions(read_lines([header, *dict.fromkeys(lines)]))["rows"]
    assert {row["action"] for row in rows[:2]} == {"Hero00", "Hero01"}
    assert rows[0]["q_value"] < 0.05


def test_a_log_of_one_rare_action_is_not_one_sided():
    lines = ["game,result,action"]
    for game in range(100):
        lines += [f"g{game},win,{'Rush' * (game < 30)}", f"g{game},loss,{'Rush' * (game >= 95)}"]
    [row] = mining.actions(read_lines(lines))["rows"]
    assert row["edge"] == pytest.approx(30 / 35 - 0.5, abs=1e-3)
