"""`evaluate_groups` against plain counting, and the `side_names` of a pattern."""

import numpy as np
import pandas as pd
import pytest

import mining
from mining.inference.evaluation import evaluate_groups
from mining.inference.hypothesis_tests import run_exact_tests
from mining.inference.matching import unpack_side_flags
from mining.inference.side_groups import FlaggedGroups, IndexedGroups
from mining.runtime.limits import Budget
from mining.schema.serialization import to_json_value
from mining.stats.null_model import NullModel

GAME_COUNT = 200


def create_games(**attributes):
    """Return games in which Ann plays Rush and Bob plays Wall. `attributes` are their values."""
    rows = [
        {"game": game, "player": player, "time": 10, "action": action}
        | {"result": "win" if (game % 3 == 0) == side else "loss"}
        | {name: values[side] for name, values in attributes.items()}
        for game in range(30)
        for side, (player, action) in enumerate([("Ann", "Rush"), ("Bob", "Wall")])
    ]
    return mining.read(pd.DataFrame(rows))


def test_both_representations_give_the_plain_counts():
    rng = np.random.default_rng(0)
    flags = rng.integers(4, size=(GAME_COUNT, 3)).astype(np.uint8)
    flags[:, 2] = 3  # No game is discordant.
    factions = rng.integers(1, 3, size=(GAME_COUNT, 2))
    in_view, is_included = np.zeros((GAME_COUNT, 2), bool), np.ones(GAME_COUNT, bool)
    null_model = NullModel(None, np.arange(GAME_COUNT), factions, in_view, is_included)
    sides = [np.flatnonzero(unpack_side_flags(column)) for column in flags.T]
    dense, sparse = (
        evaluate_groups([groups], Budget(1), test=run_exact_tests)
        for groups in (FlaggedGroups(null_model, flags), IndexedGroups(null_model, sides))
    )
    assert to_json_value(dense) == to_json_value(sparse)
    for column, evaluation in zip(flags.T[:2], dense, strict=False):
        _, wins, losses, both = np.bincount(column)
        assert (evaluation.outcomes.wins, evaluation.outcomes.losses) == (
            wins + both,
            losses + both,
        )
        assert evaluation.discordant_outcomes.games == wins + losses
        edge = wins / (wins + losses) - evaluation.expected_win_rate
        assert evaluation.excess_win_rate == pytest.approx(edge, abs=1e-5)
    assert dense[2].p_value is dense[2].expected_win_rate is dense[2].posterior.estimate is None


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"faction": ["Zerg", "Terran"]}, {"+": "Zerg", "-": "Terran"}),
        ({"faction": ["Zerg", "Zerg"]}, {"+": "Zerg", "-": "Zerg"}),
        ({"side": ["white", "black"]}, {"+": "white", "-": "black"}),
    ],
)
def test_a_pattern_names_its_sides(attributes, expected):
    patterns = [[["Rush+"]], [["Rush-"]], [["Rush+", "Wall+"]]]
    result = mining.score(create_games(**attributes), patterns=patterns)
    pattern, dual, unmatched = (scored["side_names"] for scored in result["patterns"])
    assert pattern == expected
    assert dual == {"+": expected["-"], "-": expected["+"]}
    assert unmatched == {"+": None, "-": None}
