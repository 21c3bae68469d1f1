"""`matchups`, `actions`, and the `effects` of `imbalances`."""

import numpy as np
import pandas as pd
import pytest

import mining
from mining.analyses.common import matchup_rows


def generate_log(
    seed=0,
    game_count=1200,
    ice_effect=0.0,
    first_seat_effect=0.0,
    elf_effect=0.0,
    draw_rate=0.0,
    dropped_columns=(),
):
    """Players keep to a faction. Elves ride, mostly on Ice, and anyone may scout."""
    rng = np.random.default_rng(seed)
    player = rng.integers(80, size=(game_count, 2))
    player[:, 1] = (player[:, 0] + rng.integers(1, 80, game_count)) % 80
    is_elf, map_names = player % 2 == 0, rng.choice(["Ice", "Sand", "Moor", "Bay"], game_count)
    is_ice = (map_names == "Ice")[:, None]
    strength = (
        rng.normal(0, 0.5, 80)[player]
        + is_elf * (elf_effect + ice_effect * is_ice)
        + [first_seat_effect, 0]
    )
    won = rng.logistic(size=game_count) < strength @ [1, -1]
    result = np.where(np.stack([won, ~won], 1), "win", "loss")
    result[rng.random(game_count) < draw_rate] = "draw"
    sides = pd.DataFrame(
        {
            "game": np.repeat(np.arange(game_count), 2),
            "side": np.tile(["first", "second"], game_count),
            "player": [f"p{number}" for number in player.ravel()],
            "faction": np.where(is_elf, "Elf", "Orc").ravel(),
            "result": result.ravel(),
            "map": np.repeat(map_names, 2),
        }
    )
    rides = is_elf & (rng.random(player.shape) < np.where(is_ice, 0.8, 0.2))
    played = [sides, sides[rides.ravel()], sides[rng.random(2 * game_count) < 0.4]]
    rows = [
        part.assign(action=name)
        for part, name in zip(played, ["Camp", "Ride", "Scout"], strict=True)
    ]
    return pd.concat(rows).drop(columns=list(dropped_columns))


@pytest.fixture(scope="module")
def balanced_games():
    return mining.read(generate_log())


def test_a_map_is_measured_against_its_matchup():
    games = mining.read(generate_log(ice_effect=1.2, draw_rate=0.1))
    [whole], rows = (mining.matchups(games, by=by)["rows"] for by in ([], "map"))
    for count in ("games", "wins", "draws", "losses"):
        assert sum(row[count] for row in rows) == whole[count] > 0
    best = min(rows, key=lambda row: row["p_value"])
    assert (best["by"], best["significant"]) == ({"map": "Ice"}, True)
    assert 0 < best["estimate_low"] < best["estimate"] < best["edge"]
    assert best["text"].startswith(f"Map Ice: Elf won {best['wins']} and drew")


def test_a_view_sets_the_side_of_each_row_and_of_its_text():
    games = mining.read(generate_log(elf_effect=-1))
    [elf], [orc] = (
        mining.matchups(games, view=view)["rows"] for view in (None, {"faction": "Orc"})
    )
    assert (elf["faction"], orc["faction"], elf["wins"]) == ("Elf", "Orc", orc["losses"])
    assert elf["significant"]
    for row in (elf, orc):
        assert row["text"].startswith(f"{row['faction']} won {row['wins']} of")
        assert f"expect {100 * row['estimate']:+.1f} points" in row["text"]
        assert "relative to an even game between equal players" in row["text"]


def test_seats_replace_missing_factions():
    [row] = mining.matchups(
        mining.read(generate_log(first_seat_effect=0.5, dropped_columns=["faction"]))
    )["rows"]
    assert (row["faction"], row["games"], row["significant"]) == ("first", 1200, True)


def test_games_without_factions_or_seats_have_no_rows():
    games = mining.read(generate_log(dropped_columns=["faction", "side"]))
    assert mining.matchups(games)["rows"] == []
    assert len(mining.matchups(games, by="player")["rows"]) == 80


def test_too_many_rows_are_rejected():
    games = mining.read(
        generate_log(game_count=matchup_rows.MAX_ROWS).assign(round_name=lambda rows: rows.game)
    )
    with pytest.raises(mining.StratmineError, match="the limit is 5,000"):
        mining.matchups(games, by=["player", "round_name"])


def test_effects_are_found_and_named():
    report = mining.imbalances(
        mining.read(
            generate_log(game_count=3000, ice_effect=1.2, first_seat_effect=0.4, elf_effect=1)
        )
    )
    assert {effect["kind"] for effect in report["effects"]} == {"faction", "side", "map"}
    assert "Elf against Orc on Ice" in report["summary"]


def test_effects_are_rare_where_only_players_differ():
    runs = (
        mining.imbalances(mining.read(generate_log(seed, 600)), max_items=1) for seed in range(40)
    )
    assert sum(bool(run["effects"]) for run in runs) <= 3


def test_splitting_by_map_removes_its_confounding_of_actions():
    games = mining.read(generate_log(game_count=4000, ice_effect=1.5))
    overall, by_map = (mining.actions(games, by=by)["rows"] for by in ([], "map"))
    assert (overall[0]["action"], overall[0]["faction"]) == ("Ride", "Elf")
    assert overall[0]["q_value"] < 0.001
    assert min(row["q_value"] or 1 for row in by_map) > 0.05


def test_an_action_has_the_edge_that_score_gives(balanced_games):
    games, where = balanced_games, {"matchup": "EvO"}
    [row] = [row for row in mining.actions(games, where=where)["rows"] if row["action"] == "Scout"]
    [scored] = mining.score(games, [[["Scout+"]]], where=where)["patterns"]
    assert row["faction"] is None
    assert row["wins"] == scored["support"]
    assert (row["edge"], row["estimate"]) == (scored["edge"], scored["estimate"])


def test_untestable_actions_come_last(balanced_games):
    rows = mining.actions(balanced_games, where={"matchup": "EvO"})["rows"]
    is_untested = [row["q_value"] is None for row in rows]
    assert is_untested == sorted(is_untested) and len(set(is_untested)) == 2
