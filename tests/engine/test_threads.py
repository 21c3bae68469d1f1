"""Searches that keep several threads busy. `make sanitize` runs them under ThreadSanitizer."""

import itertools
import random

import numpy as np
import pytest

import mining
from mining.runtime.errors import MemoryLimit, PatternLimit, TimeLimit
from mining.runtime.native import UNBOUNDED
from mining.search.run import Tuning
from tests.engine.shards import LocalRangePool, run_in_shards
from tests.engine.test_budgets import EXPONENTIAL_SEQUENCES, HIGH_LIMITS
from tests.engine.test_properties import create_search, generate_large_case

THREADS = 4
LAYOUT_CONFIGS = {
    "matrix": ("prefixspan", Tuning()),
    "projections": ("prefixspan", Tuning(kernel=0)),
    "occurrence_lists": ("gospade", Tuning(kernel=0)),
}


def has_equal_arrays(a, b):
    return all(map(np.array_equal, a.arrays, b.arrays, strict=True))


@pytest.mark.parametrize("layout", LAYOUT_CONFIGS)
@pytest.mark.parametrize("seed", range(3))
def test_thread_count_does_not_change_the_result(layout, seed):
    algorithm, tuning = LAYOUT_CONFIGS[layout]
    data, spec = generate_large_case(seed)
    variants = [{"condense": form} for form in ("none", "closed", "maximal")]
    variants.append({"condense": "none", "top": 200})
    if data.sided:
        variants.append({"condense": "none", "top": 200, "rank": "balance"})
    for variant in variants:
        variant_spec = spec | variant | {"algorithm": algorithm}
        single_threaded, multi_threaded = (
            create_search(data, variant_spec, tuning, threads).find_patterns()
            for threads in (1, THREADS)
        )
        assert has_equal_arrays(single_threaded, multi_threaded), variant_spec


@pytest.mark.parametrize("condense", ["none", "closed"])
def test_threads_share_the_merging_condensing_and_export_of_a_large_result(condense):
    data = mining.from_lists(np.random.default_rng(0).integers(0, 6, (60, 30)).tolist())
    spec = {"min_count": 12, "max_items": 6, "condense": condense}
    search = create_search(data, spec, threads=THREADS)
    merged = run_in_shards(search, 3)
    assert len(merged) > 2**15
    assert has_equal_arrays(merged, create_search(data, spec, threads=1).find_patterns())


@pytest.mark.parametrize("layout", LAYOUT_CONFIGS)
@pytest.mark.parametrize(
    ("limit", "error"),
    [
        ({"patterns": 50_000}, PatternLimit),
        ({"memory_bytes": 2**23}, MemoryLimit),
        ({"seconds": 0.1}, TimeLimit),
    ],
)
def test_all_threads_stop_at_a_limit(layout, limit, error):
    algorithm, tuning = LAYOUT_CONFIGS[layout]
    budget = mining.Budget(THREADS, **HIGH_LIMITS | limit)
    with pytest.raises(error):
        mining.mine(
            EXPONENTIAL_SEQUENCES, min_count=2, algorithm=algorithm, tuning=tuning, budget=budget
        )


def test_allocation_failure_in_any_thread_raises_memory_limit():
    data, spec = generate_large_case(0)
    for allocation_number in itertools.count(1):
        try:
            patterns = create_search(
                data, spec, Tuning(failing_allocation=allocation_number), THREADS
            ).find_patterns()
        except MemoryLimit:
            continue
        break
    single_threaded = create_search(data, spec, threads=1).find_patterns()
    assert len(single_threaded) and has_equal_arrays(patterns, single_threaded)
    # Each earlier run raised MemoryLimit, and each thread allocates at least once.
    assert allocation_number > THREADS, (
        f"failing_allocation={allocation_number} did not raise MemoryLimit"
    )


def test_shard_donates_ranges_while_its_threads_run():
    data = mining.from_lists(np.random.default_rng(0).integers(0, 6, (3000, 40)).tolist())
    search = create_search(
        data, {"min_count": 1000, "max_span": 30, "max_items": 4}, threads=THREADS
    )
    pool = LocalRangePool([(0, UNBOUNDED)])
    assert has_equal_arrays(
        search.merge_shards([search.run_shard(pool).arrays]), search.find_patterns()
    )
    assert pool.donation_count


@pytest.mark.parametrize(
    ("signs", "step_width", "constraints"),
    [
        ([""], 1, {}),
        ([""], 2, {"max_gap": 3}),
        (["+", "-"], 1, {"min_gap": 2}),
        (["+", "-"], 2, {}),
    ],
)
def test_counts_of_a_repeated_database_are_multiples(signs, step_width, constraints):
    """The repeated database spans several parts of the parallel scans, and several slices."""
    rng = random.Random(step_width)
    items = [f"i{number}{sign}" for number in range(60) for sign in signs]
    weights = [1 / (rank // len(signs) + 2) for rank in range(len(items))]
    lengths = [1, 4, 12] * 30 + ([] if constraints else [70])
    sequences = [
        [rng.choices(items, weights, k=step_width) for _ in range(length)] for length in lengths
    ]
    repeat_count, min_count = 100, 2 if constraints else 6
    spec = constraints | {"max_items": 4}
    expected = create_search(
        mining.from_lists(sequences), spec | {"min_count": min_count}, Tuning(kernel=0), threads=1
    ).find_patterns()
    assert max(expected.item_counts) >= 3
    data = mining.from_lists(sequences * repeat_count)
    for kernel in range(Tuning().kernel + 1):
        counts, offsets, tokens = (
            create_search(
                data, spec | {"min_count": min_count * repeat_count}, Tuning(kernel), THREADS
            )
            .find_patterns()
            .arrays
        )
        assert np.array_equal(counts, expected.arrays.counts * repeat_count), kernel
        assert np.array_equal(offsets, expected.arrays.offsets), kernel
        assert np.array_equal(tokens, expected.arrays.tokens), kernel
