"""Single passes over matrices with a row for each game, by engine/statistics/sparse_rows.c."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from scipy import sparse

from mining import _engine
from mining.runtime.array_types import AnyArray, Codes, FloatArray, IntArray, Offsets
from mining.runtime.row_blocks import map_row_blocks, sum_row_blocks

type Matrix = Any  # A SciPy sparse array or a dense array, shape (row_count, column_count).

_CODE_COUNT = 4


def build_csr(
    values: IntArray | FloatArray, columns: Codes, offsets: Offsets, column_count: int
) -> sparse.csr_array:
    """Return a CSR matrix that shares `values` and the int32 `columns`."""
    # With int64 offsets, SciPy would copy `columns` to int64.
    offsets = offsets.astype(np.int32, copy=False) if len(columns) < 2**31 else offsets
    return sparse.csr_array((values, columns, offsets), (len(offsets) - 1, column_count))


def stack_columns(blocks: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """Concatenate one or more `blocks` horizontally. A sole block with columns is not copied."""
    blocks = list(blocks)
    nonempty = [block for block in blocks if block.shape[1]] or blocks[:1]
    return nonempty[0] if len(nonempty) == 1 else sparse.hstack(nonempty, "csr")


def get_row_index(matrix: sparse.csr_array) -> tuple[int, Offsets, Codes]:
    """Return the column count, offsets and columns of `matrix`, in the engine's types."""
    offsets = np.ascontiguousarray(matrix.indptr, np.int64)
    return matrix.shape[1], offsets, np.ascontiguousarray(matrix.indices, np.int32)


def slice_rows(
    matrix: sparse.csr_array, rows: slice
) -> tuple[tuple[int, Offsets, Codes], AnyArray]:
    """Return `get_row_index` of the consecutive `rows` of `matrix`, and a view of their values."""
    offsets = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    offsets = np.subtract(offsets, offsets[0], dtype=np.int64)
    columns = np.ascontiguousarray(matrix.indices[entries], np.int32)
    return (matrix.shape[1], offsets, columns), matrix.data[entries]


def compute_gram_matrix(design: sparse.csr_array, weights: FloatArray) -> FloatArray:
    """Return X'WX as a dense matrix, for the sparse `design` X and the row `weights` W."""
    design = design.tocsr()
    row_count, column_count = design.shape

    def sum_products(rows: slice) -> FloatArray:
        row_index, values = slice_rows(design, rows)
        values = np.ascontiguousarray(values, float)
        row_weights = np.ascontiguousarray(weights[rows], float)
        products = np.zeros((column_count, column_count))
        _engine.add_half_gram_matrix(*row_index, values, row_weights, products)
        return products

    products = sum_row_blocks(sum_products, row_count, design.nnz, column_count**2)
    return products + products.T


def count_codes(matrix: Matrix, class_ids: Codes, class_count: int) -> IntArray:
    """Count the entries of `matrix` by code, class of their row, and column.

    `matrix` has side flags or contrasts, and an entry's code is its two low bits, so -1 has the
    code 3. The result is for the codes 1 to 3, with shape (3, class_count, column_count).
    """
    is_dense = isinstance(matrix, np.ndarray)
    matrix = matrix if is_dense else matrix.tocsr()
    shape = class_count, _CODE_COUNT, matrix.shape[1]

    def count_block(rows: slice) -> IntArray:
        (column_count, offsets, columns), values = (
            ((matrix.shape[1], None, None), matrix[rows]) if is_dense else slice_rows(matrix, rows)
        )
        codes = np.ascontiguousarray(values, None if values.itemsize == 1 else np.int8)
        classes, counts = np.ascontiguousarray(class_ids[rows], np.int32), np.zeros(shape, np.int32)
        _engine.count_codes(
            column_count, offsets, columns, codes.view(np.uint8), classes, class_count, counts
        )
        return counts

    counts = sum_row_blocks(count_block, matrix.shape[0], matrix.size, math.prod(shape))
    return counts.swapaxes(0, 1)[1:]


def extract_column(matrix: sparse.csr_array, column: int) -> AnyArray:
    """Return the dense `column` of the canonical `matrix`, shape (row_count,)."""
    values = np.zeros(matrix.shape[0], matrix.dtype)

    def extract_block(rows: slice) -> None:
        offsets = matrix.indptr[rows.start : rows.stop + 1]
        entries = np.flatnonzero(matrix.indices[offsets[0] : offsets[-1]] == column)
        entries = entries.astype(offsets.dtype) + offsets[0]
        values[rows][offsets.searchsorted(entries, "right") - 1] = matrix.data[entries]

    map_row_blocks(extract_block, matrix.shape[0], matrix.nnz)
    return values
