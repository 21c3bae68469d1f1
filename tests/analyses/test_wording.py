"""Answers on a table of team games, with a row for each game."""

import numpy as np
import pandas as pd
import pytest

import mining

SIDES = {
    seat: {"player": [f"{seat} top", f"{seat} mid"], "action": f"{seat} pick"}
    for seat in ("blue", "red")
}


@pytest.fixture(scope="module")
def games():
    """Syndra beats Lulu. Ten games are drawn, and five have no result."""
    rng, size = np.random.default_rng(0), 800
    blue, red = rng.choice(["Syndra", "Lulu", "Ahri", "Zed"], (2, size))
    log_odds = 1.0 * ((blue == "Syndra") & (red == "Lulu")) - ((red == "Syndra") & (blue == "Lulu"))
    result = np.where(rng.logistic(size=size) < 3 * log_odds, "blue", "red")
    result[:10], result[10:15] = "draw", ""
    table = {
        "game": np.arange(size),
        "result": result,
        "League": rng.choice(["LCK", "LCS"], size),
        "date": rng.choice(["1976", "1977-03-01"], size),
        "blue pick": blue,
        "red pick": red,
    }
    for column_name in (column_name for side in SIDES.values() for column_name in side["player"]):
        table[column_name] = [f"{column_name}{number}" for number in rng.integers(3, size=size)]
    return mining.read(pd.DataFrame(table), columns={"game": "game", "sides": SIDES})


def test_a_teams_picks_are_not_one_players(games):
    report, view = mining.player(games, "blue top0"), {"player": "blue top0"}
    entries = [
        *report["signature"],
        *mining.actions(games, view=view)["rows"],
        *mining.matchups(games, view=view)["rows"],
        *mining.mine(games, view=view, rank="edge", top=3),
    ]
    for text in [report["summary"], *(entry["text"] for entry in entries)]:
        assert "blue top0's team" in text.lower()
    assert all(opening["text"].endswith(").") for opening in report["openings"])


def test_a_mirror_names_the_winner_by_its_pick_and_a_weak_edge_says_so(games):
    entries = list(mining.mine(games, rank="edge", top=20))
    assert "the side with Syndra won" in entries[0]["text"]
    is_weak = [entry["estimate_low"] <= 0 for entry in entries]
    assert ["no edge at all" in entry["text"] for entry in entries] == is_weak
    assert len(set(is_weak)) == 2


def test_a_league_that_both_sides_are_in_is_the_games(games):
    assert mining.summary(games)["attributes"]["league"]["of"] == "game"
    assert len(mining.matchups(games, by="league")["rows"]) == 2


def test_a_draw_is_not_undecided(games):
    summary = mining.summary(games)
    assert (summary["draws"], summary["undecided"]) == (10, 5)


def test_a_year_is_no_month(games):
    rows = mining.matchups(games, by="month")["rows"]
    assert [row["by"]["month"] for row in rows] == ["1977-03", None]
    years = mining.matchups(games, by="year")["rows"]
    assert sum(row["games"] for row in years if row["by"]["year"]) == sum(
        row["games"] for row in rows
    )


def test_a_rejected_header_explains_how_to_send_columns():
    with pytest.raises(mining.StratmineError, match=r"… Say .*columns@FILE.*--columns.*columns="):
        mining.read(pd.DataFrame({f"title {number}": [1] for number in range(50)}))
