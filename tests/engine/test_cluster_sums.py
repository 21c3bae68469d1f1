"""The sums of matches by cluster, against NumPy."""

import numpy as np
import pytest

from mining import _engine

GAME_COUNT, ROW_COUNT, CLUSTER_COUNT, STRATUM_COUNT = 40, 70, 6, 3


def create_arguments(column_count, shared_credit=0.5):
    rng = np.random.default_rng(column_count)
    return {
        "flags": rng.integers(4, size=(GAME_COUNT, column_count), dtype=np.uint8),
        "column_count": column_count,
        "sides": rng.integers(2 * GAME_COUNT, size=ROW_COUNT),
        "clusters": rng.integers(CLUSTER_COUNT, size=(ROW_COUNT, 2), dtype=np.int32),
        "strata": rng.integers(STRATUM_COUNT, size=ROW_COUNT, dtype=np.int32),
        "weights": rng.normal(size=ROW_COUNT),
        "shared_credit": shared_credit,
        "cluster_sums": np.zeros((CLUSTER_COUNT, column_count)),
        "stratum_sums": np.zeros((STRATUM_COUNT, column_count)),
    }


@pytest.mark.parametrize("shared_credit", [0, 0.5])
@pytest.mark.parametrize("column_count", [0, 1, 8, 63, 64, 141])
def test_sums_equal_dense_products(column_count, shared_credit):
    arguments = create_arguments(column_count, shared_credit)
    _engine.add_cluster_sums(*arguments.values())
    sides = arguments["sides"]
    flags = arguments["flags"][sides >> 1]
    credits = np.where(flags == 3, shared_credit, flags == 1 << (sides & 1)[:, None])
    memberships = np.eye(CLUSTER_COUNT)[arguments["clusters"]].sum(1).T
    expected = memberships * arguments["weights"] @ credits
    np.testing.assert_allclose(arguments["cluster_sums"], expected, atol=1e-12)
    expected = np.eye(STRATUM_COUNT)[arguments["strata"]].T @ credits
    np.testing.assert_array_equal(arguments["stratum_sums"], expected)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("sides", 2 * GAME_COUNT), ("clusters", CLUSTER_COUNT), ("strata", STRATUM_COUNT)],
)
def test_indices_out_of_range_and_short_arrays_are_rejected(name, limit):
    arguments = create_arguments(5)
    valid = arguments[name]
    for invalid in (np.full_like(valid, limit), np.full_like(valid, -1), valid[1:]):
        with pytest.raises(ValueError, match="malformed"):
            _engine.add_cluster_sums(*(arguments | {name: invalid}).values())
