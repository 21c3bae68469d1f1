import os
import random
from collections import Counter
from itertools import product

import pytest

import mining
from mining import _engine
from mining.runtime.limits import Budget
from mining.schema.validation import load_record
from mining.search.run import Search, Tuning
from mining.search.spec import MiningSpec
from tests import brute_force
from tests.engine.random_cases import generate_case, list_pattern_counts
from tests.engine.shards import run_in_shards

SEED_COUNT = int(os.environ.get("STRATMINE_TEST_SEEDS", 400))
KERNELS = range(_engine.best_kernel() + 1)
# Without a kernel there is no matrix, so each algorithm uses only its base representation.
BASE_LAYOUTS = {"prefixspan": "projections", "gospade": "occurrence_lists"}
ENGINE_CONFIGS = [("prefixspan", Tuning(kernel)) for kernel in KERNELS] + [
    ("gospade", Tuning()),
    ("gospade", Tuning(kernel=0)),
    ("gospade", Tuning(kernel=0, merge_runs=False)),
]


def create_search(data, spec, tuning=None, threads=2):
    return Search(data, load_record(MiningSpec, spec).resolve(data), Budget(threads), tuning)


def mine_in_shards(data, spec, shards):
    return run_in_shards(create_search(data, spec), shards)


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_every_engine_config_agrees_with_brute_force(seed):
    sequences, views, data, spec = generate_case(seed)
    if seed % 3 == 0 and spec.get("max_steps") != 1:
        spec["min_confidence"] = random.Random(seed).choice([0, 0.3, 0.5, 0.6, 0.75, 1])
    expected = brute_force.mine(sequences, data.sided, spec, views)
    for config_index, (algorithm, tuning) in enumerate(ENGINE_CONFIGS):
        search = create_search(
            data, spec | {"algorithm": algorithm}, tuning, 1 + (seed + config_index) % 3
        )
        assert list_pattern_counts(search.find_patterns()) == expected, (algorithm, tuning, spec)
        if not tuning.kernel and any(sum(map(len, steps)) > 1 for steps, _ in expected):
            assert search.layouts == [BASE_LAYOUTS[algorithm]]
    assert list_pattern_counts(mine_in_shards(data, spec, 3)) == expected, spec


def test_the_random_cases_reach_every_layout():
    layout_counts = Counter()
    for seed, algorithm in product(range(200), BASE_LAYOUTS):
        _, _, data, spec = generate_case(seed)
        search = create_search(data, spec | {"algorithm": algorithm}, threads=1)
        search.find_patterns()
        layout_counts[algorithm, *search.layouts] += 1
    for algorithm, base_layout in BASE_LAYOUTS.items():
        assert (
            min(layout_counts[algorithm, base_layout], layout_counts[algorithm, "matrix"]) >= 20
        ), layout_counts


def generate_large_case(seed):
    """Return (database, spec), too large for brute force and large enough for compaction."""
    rng = random.Random(seed)
    signs = rng.choice([[""], ["+", "-"]])
    items = [f"i{number}{sign}" for number in range(rng.choice([6, 20, 200])) for sign in signs]
    weights = [1 / (rank // len(signs) + 2) for rank in range(len(items))]
    lengths = rng.choice([[3, 8, 12], [5, 10, 20, 70], [10] * 9 + [200]])
    widths = rng.choice([[1], [1, 2, 3]])
    data = mining.from_lists(
        [
            [rng.choices(items, weights, k=rng.choice(widths)) for _ in range(rng.choice(lengths))]
            for _ in range(rng.choice([150, 600]))
        ]
    )
    spec = rng.choice([{}, {}, {"max_gap": 3}, {"min_gap": 2}, {"contains": ["i3"]}])
    threshold = int(mining.mine(data, top=2000, **spec).support[-1])
    return data, spec | {
        "min_count": threshold + 1,
        "condense": rng.choice(["none", "closed", "maximal"]),
    }


@pytest.mark.parametrize("seed", range(SEED_COUNT // 20))
def test_engine_configs_agree_on_large_cases(seed):
    data, spec = generate_large_case(seed)
    expected = b"".join(mine_in_shards(data, spec, 5).export("csv"))
    assert expected.count(b"\n") > 10
    for algorithm, tuning in ENGINE_CONFIGS:
        search = create_search(data, spec | {"algorithm": algorithm}, tuning)
        assert b"".join(search.find_patterns().export("csv")) == expected, (algorithm, tuning, spec)
        assert tuning.kernel or search.layouts == [BASE_LAYOUTS[algorithm]]
