from fractions import Fraction

import numpy as np
import pytest

import mining


def is_sorted(patterns, rank):
    def get_sort_key(index):
        counts, offsets, tokens = patterns.arrays
        support, dual = counts[index, :2].tolist()
        pattern_tokens = tokens[offsets[index] : offsets[index + 1]].tolist()
        balance = Fraction(dual, support + dual) if rank == "balance" else 0
        return balance, -support, len(pattern_tokens), pattern_tokens

    return sorted(range(len(patterns)), key=get_sort_key) == list(range(len(patterns)))


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("rank", ["support", "balance"])
@pytest.mark.parametrize("prefix_length", [3, 58])
def test_patterns_with_long_common_prefix_are_sorted(prefix_length, rank, threads):
    rng, items = (
        np.random.default_rng(prefix_length),
        [side + end for side in "bcd" for end in "+-"],
    )
    sequences = [["a+"] * prefix_length + rng.choice(items, 8).tolist() for _ in range(40)]
    data = mining.from_lists(sequences)
    patterns = mining.mine(data, min_count=1, rank=rank, budget=mining.Budget(threads))
    assert (len(patterns) > 5000, patterns.item_counts.max()) == (True, prefix_length + 8)
    assert is_sorted(patterns, rank)
