"""Sums over blocks of rows equal those over the whole matrix, at any thread count."""

import numpy as np
import pytest
from scipy import sparse

from mining.runtime import row_blocks
from mining.stats.sparse_rows import compute_gram_matrix, count_codes


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(row_blocks, "MIN_BLOCK_ENTRIES", 100)


def test_the_gram_matrix_is_identical_at_any_thread_count():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(1003, 5)) * (rng.random((1003, 5)) < 0.5), rng.random(1003)
    sequential = compute_gram_matrix(sparse.csr_array(design), weights)
    with row_blocks.kernel_thread_count.set(3):
        assert np.array_equal(compute_gram_matrix(sparse.csr_array(design), weights), sequential)
    assert sequential == pytest.approx(design.T * weights @ design)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("thread_count", [1, 3])
def test_codes_are_counted_in_all_blocks(convert, thread_count):
    rng = np.random.default_rng(0)
    flags, class_ids = rng.integers(4, size=(1003, 5), dtype=np.uint8), rng.integers(2, size=1003)
    expected = [
        [(flags[class_ids == class_id] == code).sum(0) for class_id in (0, 1)] for code in (1, 2, 3)
    ]
    with row_blocks.kernel_thread_count.set(thread_count):
        assert np.array_equal(count_codes(convert(flags), class_ids, 2), expected)
