import itertools

import pytest

import mining
from mining.runtime.errors import MemoryLimit, PatternLimit, TimeLimit
from mining.search.run import Tuning
from tests.engine.test_properties import generate_large_case

EXPONENTIAL_SEQUENCES = [list(range(60))] * 2
HIGH_LIMITS = {"patterns": 10**12, "memory_bytes": 2**33}


@pytest.mark.parametrize(
    ("budget", "error"),
    [
        ({"patterns": 5000}, PatternLimit),
        (HIGH_LIMITS | {"memory_bytes": 2**24}, MemoryLimit),
        (HIGH_LIMITS | {"seconds": 0.05}, TimeLimit),
    ],
)
def test_exceeded_budget_raises_error_with_remedy(budget, error):
    with pytest.raises(error, match="Raise min_support"):
        mining.mine(EXPONENTIAL_SEQUENCES, min_count=2, budget=mining.Budget(**budget))


def test_the_pattern_limit_is_exact():
    assert len(mining.mine([["a", "b"]], min_count=1, budget=mining.Budget(patterns=3))) == 3
    with pytest.raises(PatternLimit):
        mining.mine([["a", "b"]], min_count=1, budget=mining.Budget(patterns=2))


def test_a_progress_callback_stops_the_job():
    calls = itertools.count()

    def on_progress(fraction):
        if next(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mining.mine(
            EXPONENTIAL_SEQUENCES,
            min_count=2,
            budget=mining.Budget(on_progress=on_progress, **HIGH_LIMITS),
        )


@pytest.mark.parametrize("algorithm", ["prefixspan", "gospade"])
@pytest.mark.parametrize("seed", range(4))
def test_each_allocation_failure_raises_memory_limit(algorithm, seed):
    data, spec = generate_large_case(seed)
    spec |= {"algorithm": algorithm, "top": 50 if seed % 2 else None}
    expected = list(mining.mine(data, **spec))
    for allocation_number in itertools.count(1):
        try:
            patterns = mining.mine(
                data, tuning=Tuning(failing_allocation=allocation_number), **spec
            )
        except MemoryLimit:
            continue
        assert allocation_number > 3
        assert list(patterns) == expected
        return
