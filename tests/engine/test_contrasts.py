"""Sparse contrasts and their sums, against NumPy."""

import numpy as np
import pytest
from scipy import sparse

from mining import _engine
from mining.inference.matching import compute_contrasts
from mining.inference.sparse_contrasts import (
    compress_contrasts,
    compress_match_flags,
    compute_group_sums,
    unpack_matrix,
)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (200, 1), (33, 7), (5, 64), (9, 130)])
@pytest.mark.parametrize("density", [0, 0.03, 1])
def test_sparse_contrasts_and_group_sums_equal_dense_ones(shape, density):
    rng = np.random.default_rng(0)
    flags = rng.integers(4, size=shape, dtype=np.uint8) * (rng.random(shape) < density)
    expected = compute_contrasts(flags)
    design = rng.normal(size=(len(flags), 11)) * (rng.random((len(flags), 11)) < 0.4)
    weights, game_values = rng.random(len(flags)), rng.normal(size=(len(flags), 6))
    for contrasts in (compress_match_flags(flags), compress_contrasts(np.asfortranarray(expected))):
        assert np.array_equal(contrasts.toarray(), expected)
        assert contrasts.nnz == np.count_nonzero(expected)
        products, sums = compute_group_sums(
            contrasts, sparse.csr_array(design), weights, game_values
        )
        assert np.allclose(products, expected.T @ (design * weights[:, None]))
        assert np.allclose(sums[:, :3], expected.T @ game_values[:, :3])
        assert np.allclose(sums[:, 3:], np.abs(expected).T @ game_values[:, 3:])


@pytest.mark.parametrize(("row_count", "capacity"), [(2, 5), (3, 6)])
def test_compression_rejects_buffers_of_another_size(row_count, capacity):
    offsets = np.zeros(row_count + 1, np.int64)
    entries = np.zeros(capacity, np.int32), np.zeros(capacity, np.int8)
    with pytest.raises(ValueError, match="malformed"):
        _engine.compress_contrasts(np.ones(6, np.uint8), 3, True, offsets, *entries)


def test_group_sums_reject_a_design_with_another_row_count():
    contrasts = compress_match_flags(np.ones((4, 2), np.uint8))
    with pytest.raises(ValueError, match="malformed matrix"):
        compute_group_sums(contrasts, sparse.csr_array((3, 2)), np.ones(4), np.ones((4, 6)))


def test_weighted_rows_equal_a_dense_product():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(50, 7)) * (rng.random((50, 7)) < 0.3)
    factors, sums = rng.integers(-1, 2, 50) * rng.random(50), np.zeros(7)
    _engine.add_weighted_rows(unpack_matrix(sparse.csr_array(matrix), float), factors, sums)
    assert np.allclose(sums, factors @ matrix)


@pytest.mark.parametrize(("offsets", "column"), [([0, 2], 0), ([-1, 1], 0), ([0, 1], 1), ([0], 0)])
def test_weighted_rows_reject_entries_out_of_range(offsets, column):
    matrix = 1, np.array(offsets), np.array([column], np.int32), np.ones(1)
    with pytest.raises(ValueError, match="malformed"):
        _engine.add_weighted_rows(matrix, np.ones(1), np.zeros(1))


def test_products_of_chosen_rows_equal_dense_ones():
    rng = np.random.default_rng(0)
    matrix = rng.integers(-1, 2, (6, 41), np.int8) * (np.arange(6) > 0)[:, None]
    rows, vector, products = np.array([5, 0, 2]), rng.random(41), np.empty(3)
    arrays = unpack_matrix(sparse.csr_array(matrix), np.int8)
    _engine.multiply_contrasts(arrays, rows, vector, products)
    assert np.allclose(products, matrix[rows] @ vector)


@pytest.mark.parametrize(("stop", "column", "row"), [(2, 0, 0), (1, 1, 0), (1, 0, 1), (1, 0, -1)])
def test_products_reject_rows_and_entries_out_of_range(stop, column, row):
    matrix = 1, np.array([0, stop]), np.array([column], np.int32), np.ones(1, np.int8)
    with pytest.raises(ValueError, match="malformed"):
        _engine.multiply_contrasts(matrix, np.array([row]), np.ones(1), np.zeros(1))
