"""The recorded-side term of `openings` and `matchups`, in one-sided logs without seats."""

import io
import random

import pytest

import mining


def generate_games(attribute=None):
    """Return games whose recorded side wins 70%, whatever its actions and its `attribute`.

    The recorded side has the value A of `attribute` in 80% of the games, and its opponent B.
    """
    rng, lines = random.Random(0), ["game,result,time,action" + f",{attribute}" * bool(attribute)]
    for game in range(1500):
        results = ["win", "loss"][:: 1 if rng.random() < 0.7 else -1]
        values = [",A", ",B"][:: 1 if rng.random() < 0.8 else -1] if attribute else ["", ""]
        build = rng.choice([("Owl", "Ant", "Elk"), ("Fox", "Bee", "Yak")])
        lines += [
            f"g{game},{results[0]},{20 * index + rng.randrange(10, 20)},{action}{values[0]}"
            for index, action in enumerate(build)
        ]
        lines.append(f"g{game},{results[1]},,{values[1]}")
    return mining.read(io.BytesIO("\n".join(lines).encode()))


def test_openings_are_compared_with_the_recorded_side():
    result = mining.openings(generate_games(), encoding={"until": 60})
    rows = [row for row in result["openings"] if row["games"] > 500]
    assert max(row["win_rate"] for row in rows) > 0.65
    assert all(abs(row["edge"]) < 0.05 for row in rows)


@pytest.mark.parametrize(("attribute", "by"), [("faction", []), ("deck", ["deck"])])
def test_matchups_do_not_attribute_the_recorded_sides_wins_to_its_values(attribute, by):
    rows = mining.matchups(generate_games(attribute), by=by)["rows"]
    assert max(row["win_rate"] for row in rows) > 0.58
    assert all(abs(row["edge"]) < 0.04 and not row["significant"] for row in rows)
