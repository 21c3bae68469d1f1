"""`maximal` on results that are large enough for parallel condensing and for trimming."""

import numpy as np
import pytest

import mining
from tests.engine.random_cases import list_pattern_counts
from tests.engine.shards import run_in_shards
from tests.engine.test_properties import create_search


def iter_immediate_subpatterns(pattern):
    for index, step in enumerate(pattern):
        for item in step:
            remaining_items = tuple(other for other in step if other != item)
            yield (
                *pattern[:index],
                *[remaining_items] * bool(remaining_items),
                *pattern[index + 1 :],
            )


@pytest.mark.parametrize(("items", "length", "min_count"), [(5, 10, 14), (300, 16, 2)])
def test_maximal_patterns_have_no_frequent_superpattern(items, length, min_count):
    rng = np.random.default_rng(items)
    rows = rng.integers(0, items, (60 if items < 10 else 250, length, 2)).tolist()
    # An item that is in every sequence gives other patterns a backward extension.
    data = mining.from_lists([[*row[:3], ["always"], *row[3:]] for row in rows])
    frequent_patterns = list_pattern_counts(mining.mine(data, min_count=min_count))
    non_maximal = {
        subpattern
        for pattern, _ in frequent_patterns
        for subpattern in iter_immediate_subpatterns(pattern)
    }
    expected = [entry for entry in frequent_patterns if entry[0] not in non_maximal]
    assert len(expected) > 4096
    search = create_search(data, {"min_count": min_count, "condense": "maximal"}, threads=3)
    assert list_pattern_counts(search.find_patterns()) == expected
    assert list_pattern_counts(run_in_shards(search, 2)) == expected
