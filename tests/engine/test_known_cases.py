"""Cases that other miners get wrong, for every algorithm."""

from functools import partial

import pytest

import mining
from mining.search.run import Tuning
from mining.search.spec import compute_min_count
from service.cli.terminal import format_steps


@pytest.fixture(params=["prefixspan", "prefixspan-no-matrix", "gospade", "gospade-no-matrix"])
def mine(request):
    algorithm, _, no_matrix = request.param.partition("-")
    return partial(mining.mine, algorithm=algorithm, tuning=Tuning(0) if no_matrix else None)


def parse_sequences(*lines):
    return [[list(step) for step in line.split()] for line in lines]


def get_supports(patterns):
    return {format_steps(pattern["steps"]): pattern["support"] for pattern in patterns}


def test_example_1_of_bosc(mine):
    data = parse_sequences("a abc ac d cf", "ad c bc ae", "ef ab df c b", "e g af c b c")
    result = get_supports(mine(data, min_count=2))
    assert (len(result), result["a c c"]) == (53, 3)


def test_a_pattern_whose_dual_is_infrequent_is_listed(mine):
    [pattern] = mine([["a+"]] * 9 + [["a-"]], min_count=5)
    assert (pattern["steps"], pattern["balance"]) == ([["a+"]], 0.9)


def test_a_pattern_that_is_its_own_dual_is_listed_once(mine):
    [pattern] = mine([[["a+", "a-"]]], min_count=1, min_items=2, duals="keep")
    assert pattern == {
        "steps": [["a+", "a-"]],
        "support": 1,
        "dual_support": 1,
        "both": 1,
        "balance": 0.5,
        "balance_low": 0.5,
        "balance_high": 0.5,
    }


def test_dual_support_respects_order(mine):
    result = {format_steps(p["steps"]): p for p in mine([["a+", "b+"], ["b-", "a-"]], min_count=1)}
    assert result["a+ b+"]["dual_support"] == 0


def test_item_sets_and_single_items_are_listed(mine):
    result = get_supports(mine([[[1, 2], 3]] * 3, min_count=3))
    assert list(result) == ["1", "2", "3", "1 3", "(1 2)", "2 3", "(1 2) 3"]


@pytest.mark.parametrize(
    ("fraction", "total", "count"), [(0.07, 100, 7), (0.28, 25, 7), (0.0001, 10, 1), (0.5, 3, 2)]
)
def test_min_support_rounds_up_in_decimal(fraction, total, count):
    assert compute_min_count(fraction, total) == count


def test_max_gap_tries_every_match(mine):
    assert "a b" in get_supports(mine(parse_sequences("a a a b"), min_count=1, max_gap=1))


def test_max_gap_finds_pattern_with_infrequent_subpattern(mine):
    result = get_supports(mine(parse_sequences("a x b", "a x b"), min_count=2, max_gap=1))
    assert result["a x b"] == 2
    assert "a b" not in result


def test_span_is_unbounded_by_default(mine):
    assert "a b" in get_supports(mine([["a", *range(200), "b"], ["a", "b"]], min_count=2))


def test_a_very_long_pattern_needs_no_deep_stack(mine):
    result = mine([["a"] * 5000] * 2, min_count=2)
    assert (len(result), len(result[-1]["steps"])) == (5000, 5000)


def test_support_can_exceed_16_bits(mine):
    assert get_supports(mine([["a", "b"]] * 70_000, min_count=70_000))["a b"] == 70_000


@pytest.mark.parametrize("condense", ["closed", "maximal"])
def test_condensing_does_not_list_the_frequent_patterns_first(mine, condense):
    budget = mining.Budget(seconds=20)
    [pattern] = mine([list(range(40))] * 1000, min_count=1000, condense=condense, budget=budget)
    assert len(pattern["steps"]) == 40


def test_top_terminates_with_exponentially_many_ties(mine):
    result = mine([list(range(40))] * 50, top=100, budget=mining.Budget(seconds=20))
    assert [len(pattern["steps"]) for pattern in result] == [1] * 40 + [2] * 60


def test_times_may_be_nanoseconds(mine):
    steps = [{"time": time * 10**17, "items": [item]} for time, item in enumerate("abc", 15)]
    assert len(mine([steps] * 500, min_count=500)) == 7


def test_the_wilson_bounds_of_the_documented_example():
    data = [["a+"]] * 11984 + [["a-"]] * 10936
    pattern = mining.mine(data, top=1)[0]
    bounds = [pattern[key] for key in ("balance", "balance_low", "balance_high")]
    assert bounds == [0.5229, 0.5164, 0.5293]
