"""`compare` on many small match-ups, against separate fits and against `matchups`."""

import numpy as np
import pytest

import mining
from mining.analyses.common import stratified_model
from mining.analyses.compare import comparison
from mining.analyses.compare.matchup import StratumComparison
from tests.reading import parse_upload

PERIODS = {"a": {"period": "early"}, "b": {"period": "late"}}
PLAYERS = {"a": {"player": ["P0", "P1", "P2"]}, "b": {"player": ["P3", "P4", "P5"]}}


def generate_games(has_seats):
    """Return 300 games of 9 factions, of which Civ0 is in most games."""
    rng, rows = np.random.default_rng(0), []
    for game in range(300):
        players, seats = rng.permutation(8)[:2], rng.permutation(["red", "blue"])
        for player, seat, result in zip(players, seats, ("win", "loss"), strict=True):
            faction, period = int(9 * rng.random() ** 2), ("early", "late")[game % 2]
            row = f"{game},P{player},Civ{faction},{period},{result},10,x{rng.integers(2)}"
            rows.append(row + f",{seat}" * has_seats)
    header = "game,player,faction,period,result,time,action" + ",side" * has_seats
    return parse_upload("\n".join([header, *rows]).encode())


@pytest.mark.parametrize("groups", [PERIODS, PLAYERS])
@pytest.mark.parametrize("has_seats", [False, True])
def test_batched_strata_have_the_result_of_separate_ones(groups, has_seats, monkeypatch):
    games, models, create_model = generate_games(has_seats), [], stratified_model.NullModel

    def record_model(*arguments):
        models.append(create_model(*arguments))
        return models[-1]

    monkeypatch.setattr(stratified_model, "NullModel", record_model)
    batched = mining.compare(games, **groups)
    assert len(batched["win_rates"]) > comparison.MAX_SEPARATE_STRATA
    assert len(models) == 3
    monkeypatch.setattr(comparison, "MAX_SEPARATE_STRATA", 1000)
    assert mining.compare(games, **groups) == batched
    assert len(models) > 3 * len(batched["win_rates"])


def test_strata_below_min_games_are_not_mined(monkeypatch):
    mined_sizes, create_comparison = [], StratumComparison.from_data

    def record_size(data, candidates):
        mined_sizes.append(len(data.stratum.in_b))
        return create_comparison(data, candidates)

    monkeypatch.setattr(StratumComparison, "from_data", record_size)
    result = mining.compare(generate_games(has_seats=False), min_games=15, **PERIODS)
    sizes = [row["a"] + row["b"] for row in result["matchups"]]
    assert min(sizes) < 15 <= max(sizes)
    assert sorted(mined_sizes) == sorted(size for size in sizes if size >= 15)


@pytest.mark.parametrize("has_seats", [False, True])
def test_a_group_has_the_results_of_matchups(has_seats):
    games = generate_games(has_seats)
    rows = mining.compare(games, **PERIODS)["win_rates"]
    assert len(rows) > 10
    for row in rows[:10]:
        where = PERIODS["b"] | {"matchup": row["matchup"]}
        [expected] = mining.matchups(games, where=where)["rows"]
        assert (row["faction"], row["against"]) == (expected["faction"], expected["against"])
        for name in row["b"].keys() - {"selection"}:
            assert row["b"][name] == expected[name]
