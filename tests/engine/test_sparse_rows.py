"""The passes over sparse matrices, against NumPy."""

import numpy as np
import pytest
from scipy import sparse

from mining import _engine
from mining.runtime import row_blocks
from mining.runtime.arrays import compute_offsets
from mining.stats.action_design import ActionDesign
from mining.stats.side_entries import merge_side_entries
from mining.stats.sparse_rows import compute_gram_matrix, count_codes, extract_column

SHAPES = [(0, 3), (5, 0), (1, 1), (9, 2), (200, 37)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gram_matrix_equals_the_dense_product(shape):
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=shape) * (rng.random(shape) < 0.3), rng.random(shape[0])
    actual = compute_gram_matrix(sparse.csr_array(design), weights)
    np.testing.assert_allclose(actual, design.T @ (design * weights[:, None]), atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_codes_are_counted_by_class(shape, convert):
    rng = np.random.default_rng(0)
    matrix, class_ids = rng.integers(-1, 3, shape, np.int8), rng.integers(4, size=shape[0])
    expected = [
        [(matrix[class_ids == class_id] == value).sum(0).tolist() for class_id in range(4)]
        for value in (1, 2, -1)
    ]
    assert count_codes(convert(matrix), class_ids, 4).tolist() == expected


@pytest.fixture(params=[1, 2**20], ids=["many blocks", "one block"])
def block_size(request, monkeypatch):
    monkeypatch.setattr(row_blocks, "MIN_BLOCK_ENTRIES", request.param)
    monkeypatch.setattr(row_blocks, "_MIN_ENTRIES_PER_OUTPUT_CELL", 0)


def test_a_column_is_extracted(block_size):
    matrix = np.random.default_rng(0).integers(4, size=(200, 3), dtype="u1")
    for column in range(3):
        assert np.array_equal(extract_column(sparse.csr_array(matrix), column), matrix[:, column])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_action_design_equals_the_dense_design(shape, block_size):
    rng = np.random.default_rng(0)
    fixed, fixed_rows = rng.integers(-2, 3, (6, 4)) / 2, rng.integers(6, size=shape[0])
    flags = rng.integers(4, size=shape, dtype="u1")
    design = ActionDesign(sparse.csr_array(fixed), sparse.csr_array(flags), fixed_rows)
    expected = np.c_[fixed[fixed_rows], np.array([0, 1, -1, 0])[flags]]
    assert design.to_csr().toarray().tolist() == expected.tolist()
    assert design.to_csr().data.all()
    coefficients, rows = rng.normal(size=design.column_count), slice(shape[0] // 2, shape[0])
    assert design.multiply_rows(rows, coefficients) == pytest.approx(expected[rows] @ coefficients)
    weights, residuals = rng.random((2, shape[0]))
    products, scores = design.sum_products(lambda rows: (weights[rows], residuals[rows]))
    assert products == pytest.approx(expected.T @ (expected * weights[:, None]))
    assert scores == pytest.approx(residuals @ expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_pair_sums_equal_those_of_the_dense_pair_design(shape):
    rng = np.random.default_rng(0)
    fixed, flags = rng.integers(-1, 2, (shape[0], 2)) / 2, rng.integers(4, size=shape, dtype="u1")
    first, second = (flags & 1).astype(float), (flags >> 1).astype(float)
    lower, higher = np.triu_indices(shape[1], 1)
    synergies = first[:, lower] * first[:, higher] - second[:, lower] * second[:, higher]
    counters = first[:, lower] * second[:, higher] - second[:, lower] * first[:, higher]
    pairs, main = np.c_[synergies, counters], np.c_[fixed, first - second]
    design, rows = (
        ActionDesign(sparse.csr_array(fixed), sparse.csr_array(flags)),
        slice(0, shape[0]),
    )
    (weights, residuals), mask = rng.random((2, shape[0])), rng.random(shape[0]) < 0.5
    products, sums = np.zeros((pairs.shape[1], main.shape[1])), np.zeros((pairs.shape[1], 3))
    design.add_pair_sums(rows, (weights, residuals, mask), products, sums)
    np.testing.assert_allclose(products, pairs.T @ (main * weights[:, None]), atol=1e-12)
    expected = np.c_[residuals @ pairs, weights @ abs(pairs), mask @ abs(pairs)]
    np.testing.assert_allclose(sums, expected, atol=1e-12)
    coefficients = rng.normal(size=pairs.shape[1])
    assert design.multiply_pair_rows(rows, coefficients) == pytest.approx(pairs @ coefficients)


def test_a_pair_design_with_unsorted_columns_is_rejected():
    flags = sparse.csr_array((np.ones(2, np.uint8), [1, 0], [0, 2]), (1, 2))
    with pytest.raises(ValueError, match="malformed matrix"):
        ActionDesign(sparse.csr_array((1, 0)), flags).multiply_pair_rows(slice(0, 1), np.ones(2))


@pytest.mark.parametrize("column_count", [5, 130, 9000])
@pytest.mark.parametrize("has_sides", [False, True])
def test_merged_entries_have_the_flags_and_first_indices_of_each_side(
    column_count, has_sides, block_size
):
    rng = np.random.default_rng(0)
    offsets = compute_offsets(rng.integers(30, size=50))
    codes, sides = rng.integers(40, size=offsets[-1]), rng.integers(1 + has_sides, size=offsets[-1])
    targets = np.r_[-1, -2, -7, rng.integers(2 * column_count, size=37)]
    expected = np.full((50, column_count, 2), -1)
    for row in range(50):
        for index in reversed(range(offsets[row], offsets[row + 1])):
            if (target := targets[codes[index]]) >= 0:
                expected[row, *divmod(target ^ sides[index], 2)] = index
    counts = (expected >= 0).sum((0, 2))
    columns = sorted(np.flatnonzero(counts), key=lambda column: -counts[column])
    merged = merge_side_entries(
        offsets, codes, targets, column_count, sides if has_sides else None, with_indices=True
    )
    assert merged.columns.tolist() == columns
    assert merged.side_counts.tolist() == counts[columns].tolist()
    expected_flags = sparse.csr_array((expected[:, columns] >= 0) @ [1, 2])
    for name in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(merged.flags, name), getattr(expected_flags, name))
    indices = expected[:, columns][expected_flags.nonzero()]
    assert np.array_equal(merged.first_indices, np.where(indices < 0, indices[:, ::-1], indices))


def test_too_small_output_buffers_are_rejected():
    offsets, codes, flags = np.array([0, 2]), np.array([0, 1], np.int32), np.ones(2, np.uint8)
    with pytest.raises(ValueError, match="malformed output buffers"):
        _engine.merge_side_entries(
            (offsets, codes, None, 2 * codes, 2), codes[:1].copy(), flags[:1], None
        )
    design = (2, offsets, codes), np.ones(2), codes[:1], (2, offsets, codes), flags
    with pytest.raises(ValueError, match="malformed output buffers"):
        _engine.expand_design(design, offsets.copy(), np.zeros(3, np.int32), np.zeros(3))


def test_out_of_range_indices_are_rejected():
    offsets, columns, ones = np.array([0, 1]), np.array([2], np.int32), np.ones(1)
    with pytest.raises(ValueError, match="malformed matrix"):
        _engine.add_half_gram_matrix(2, offsets, columns, ones, ones, np.zeros((2, 2)))
    with pytest.raises(ValueError, match="malformed matrix"):
        count_codes(np.ones((1, 1), np.int8), np.array([2]), 2)
    for targets in ([0, 0], [0, 0, 4]):
        with pytest.raises(ValueError, match="malformed matrix"):
            merge_side_entries(offsets, columns, np.array(targets), 2)
    empty = sparse.csr_array((1, 1), dtype=np.uint8)
    for fixed_row in (-1, 1):
        with pytest.raises(ValueError, match="malformed matrix"):
            ActionDesign(empty, empty, np.array([fixed_row])).multiply_rows(slice(0, 1), np.ones(2))
