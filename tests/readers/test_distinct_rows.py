"""`find_distinct_pairs` against a set of tuples."""

import numpy as np
import pytest

from mining.io.distinct_rows import find_distinct_pairs


@pytest.mark.parametrize("row_count", [0, 1, 500])
@pytest.mark.parametrize("max_second", [0, 3, 2**15, 2**31 - 1])
@pytest.mark.parametrize("max_first", [3, 2**15, 2**31 - 1])
def test_pairs_are_distinct_and_sorted(max_first, max_second, row_count):
    rng = np.random.default_rng(row_count)
    first, second = (
        rng.choice([0, limit // 2, limit], row_count).astype(np.int32)
        for limit in (max_first, max_second)
    )
    expected = sorted(set(zip(first, second, strict=True)))
    assert list(zip(*find_distinct_pairs(first, second), strict=True)) == expected
