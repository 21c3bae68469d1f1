"""Contrasts as sparse matrices, whose products take time in proportion to the matching games."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from mining import _engine
from mining.runtime.array_types import (
    AnyArray,
    Codes,
    Contrasts,
    FloatArray,
    IntArray,
    Offsets,
    SideFlags,
)
from mining.stats.sparse_rows import Matrix, build_csr


class SparseContrast(NamedTuple):
    """The games in which one pattern's contrast is not 0, and its values in them."""

    games: Codes  # int32
    signs: Contrasts

    def sum_by_row(self, row_ids: Codes, row_count: int) -> tuple[IntArray, IntArray]:
        """Sum the contrast, and its absolute value, by the int32 `row_ids` of the games."""
        tallies = np.zeros((row_count, 2), np.int32)
        _engine.tally_contrast(self, row_ids, tallies)
        return tallies[:, 0] - tallies[:, 1], tallies[:, 0] + tallies[:, 1]


def list_sparse_contrasts(contrasts: sparse.sparray) -> list[SparseContrast]:
    """Return each column of the int8 `contrasts`. They are views if the format is CSC."""
    matrix = contrasts.tocsc()
    games = matrix.indices.astype(np.int32, copy=False)
    return [
        SparseContrast(games[start:stop], matrix.data[start:stop])
        for start, stop in pairwise(matrix.indptr.tolist())
    ]


def compress_match_flags(match_flags: SideFlags) -> sparse.csr_array:
    """Return `compute_contrasts(match_flags)`, shape (game_count, pattern_count), in CSR form."""
    return _compress_matrix(match_flags, has_flags=True)


def compress_contrasts(contrasts: Matrix) -> sparse.csr_array:
    """Return the dense or sparse `contrasts` in CSR form."""
    if isinstance(contrasts, np.ndarray):
        return _compress_matrix(contrasts, has_flags=False)
    return contrasts.tocsr()


def _compress_matrix(matrix: Matrix, has_flags: bool) -> sparse.csr_array:
    """Return the int8 contrasts of the dense `matrix`, which has side flags or contrasts."""
    cells = np.ascontiguousarray(matrix, None if matrix.itemsize == 1 else np.int8).view(np.uint8)
    capacity, offsets = np.count_nonzero(cells), np.empty(len(cells) + 1, np.int64)
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.int8)
    _engine.compress_contrasts(cells, cells.shape[1], has_flags, offsets, columns, values)
    return build_csr(values[: offsets[-1]], columns[: offsets[-1]], offsets, cells.shape[1])


def compute_group_sums(
    contrasts: sparse.csr_array,
    design: sparse.csr_array,
    weights: FloatArray,
    game_values: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Return C'WX for `contrasts` C, `design` X and the games' `weights` W, and sums of values.

    `game_values` has shape (game_count, 6). The sums, shape (group_count, 6), weight its first
    three columns by the contrasts, and the others by their absolute values.
    """
    group_count = contrasts.shape[1]
    products, sums = np.zeros((group_count, design.shape[1])), np.zeros((group_count, 6))
    matrices = unpack_matrix(contrasts, np.int8), unpack_matrix(design, np.float64)
    _engine.add_group_sums(*matrices, weights, game_values, products, sums)
    return products, sums


def unpack_matrix(matrix: sparse.csr_array, dtype: type) -> tuple[int, Offsets, Codes, AnyArray]:
    """Return `matrix` as the engine takes it, with values of `dtype`."""
    return (
        matrix.shape[1],
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.data, dtype),
    )
