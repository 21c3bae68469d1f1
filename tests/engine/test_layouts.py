"""A search reports the representations that it used, and they agree in boundary cases."""

import random

import pytest

import mining
from mining.search.run import Tuning
from tests.engine.shards import run_in_shards
from tests.engine.test_properties import KERNELS, create_search

SHORT = mining.from_lists([list("abcabc")] * 100)
LONG = mining.from_lists([["a"] * 50 + ["b"] * 50] * 100)
# Sparse as a whole, and dense among the rows that share an item.
CLUSTERED = mining.from_lists([list(range(n * 6, n * 6 + 6)) for n in range(300)] * 20)


@pytest.mark.parametrize(
    ("data", "spec", "layouts"),
    [
        (SHORT, {"algorithm": "gospade"}, ["matrix"]),
        (LONG, {"algorithm": "gospade"}, ["occurrence_lists"]),
        (SHORT, {"algorithm": "prefixspan", "max_span": 3}, ["projections"]),
        (CLUSTERED, {"algorithm": "prefixspan"}, ["matrix", "projections"]),
        (SHORT, {"max_items": 1}, []),
    ],
)
def test_search_reports_the_layouts_used(data, spec, layouts):
    search = create_search(data, {"min_count": 20, "max_items": 4} | spec)
    search.find_patterns()
    assert search.layouts == layouts


def test_a_merge_keeps_the_layouts_of_earlier_runs():
    search = create_search(SHORT, {"min_count": 20})
    run_in_shards(search, 2)
    assert search.layouts == ["matrix"]


@pytest.mark.parametrize("signs", [[""], ["+", "-"]])
@pytest.mark.parametrize("condense", ["none", "closed"])
def test_compaction_keeps_rows_that_fill_their_words(signs, condense):
    rng = random.Random(0)
    rows = []
    for block in range(120):
        # With its guard bit, most of these rows have a width that divides 64.
        length = rng.choice([5, 7, 15, 31, 63])
        for _ in range(8):
            steps = [[rng.choice("abc") + rng.choice(signs)] for _ in range(length)]
            for step in steps[0], steps[-1]:
                step += [f"rare{block % 3}{sign}" for sign in signs]
            rows.append(steps)
    data, spec = mining.from_lists(rows), {"min_count": 40, "max_items": 4, "condense": condense}
    exports = {
        b"".join(create_search(data, spec, Tuning(kernel)).find_patterns().export("csv"))
        for kernel in KERNELS
    }
    assert len(exports) == 1


@pytest.mark.parametrize("signs", [[""], ["+", "-"]])
@pytest.mark.parametrize("max_step_size", [1, 3])
@pytest.mark.parametrize(
    "spec", [{}, {"condense": "closed"}, {"top": 500}, {"max_items": 3}, {"excludes": ["i7"]}]
)
def test_pair_bounds_keep_every_frequent_pair(signs, max_step_size, spec):
    """A few common items have hundreds of extensions in short rows, which enables the bounds."""
    rng = random.Random(0)
    item_count = 400 // len(signs)
    weights = [1 / rank for rank in range(1, item_count + 1)]
    rows = [
        [
            sorted({f"i{index}{rng.choice(signs)}" for index in step})
            for _ in range(rng.randint(1, 12 // max_step_size))
            for step in [rng.choices(range(item_count), weights, k=rng.randint(1, max_step_size))]
        ]
        for _ in range(1500)
    ]
    data, spec = mining.from_lists(rows), {"min_count": 3} | spec
    exports = {
        b"".join(create_search(data, spec, Tuning(kernel)).find_patterns().export("csv"))
        for kernel in KERNELS
    }
    exports.add(b"".join(run_in_shards(create_search(data, spec), 3).export("csv")))
    assert len(exports) == 1
