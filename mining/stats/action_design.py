"""The design matrix of the parts model, by engine/statistics/action_design.c."""

from collections.abc import Callable

import numpy as np
lazy from scipy import sparse

from mining import _engine
from mining.runtime.array_types import Codes, FloatArray, Mask
from mining.runtime.row_blocks import sum_row_blocks
from mining.stats.sparse_rows import build_csr, get_row_index, slice_rows


class ActionDesign:
    """Fixed columns, followed by the contrasts of side flags. Only `to_csr` materializes it.

    Its pair design has the contrast of each pair of actions: all synergies, then all counters, each
    in the order of `np.triu_indices`. It requires `flags` in canonical format.
    """

    def __init__(
        self, fixed: sparse.csr_array, flags: sparse.csr_array, fixed_rows: Codes | None = None
    ) -> None:
        """`flags` has a row for each game, and so has `fixed` unless `fixed_rows` indexes it."""
        self._fixed, self._flags = fixed.astype(float, copy=False), flags
        self._fixed_rows = (
            None if fixed_rows is None else np.ascontiguousarray(fixed_rows, np.int32)
        )
        self.column_count: int = fixed.shape[1] + flags.shape[1]

    def replace_flags(self, flags: sparse.csr_array) -> ActionDesign:
        """Return the design with the same fixed columns and other `flags`."""
        return ActionDesign(self._fixed, flags, self._fixed_rows)

    def _slice_rows(self, rows: slice) -> _engine.ActionDesign:
        """Return the consecutive `rows` as the engine takes them."""
        if self._fixed_rows is None:
            fixed_rows = np.arange(rows.stop - rows.start, dtype=np.int32)
            fixed = *slice_rows(self._fixed, rows), fixed_rows
        else:
            fixed = get_row_index(self._fixed), self._fixed.data, self._fixed_rows[rows]
        return *fixed, *slice_rows(self._flags, rows)

    def multiply_rows(self, rows: slice, coefficients: FloatArray) -> FloatArray:
        """Return the product of each of the consecutive `rows` with `coefficients`."""
        products = np.empty(rows.stop - rows.start)
        _engine.multiply_design(self._slice_rows(rows), coefficients, products)
        return products

    def sum_products(
        self, compute_weights_and_residuals: Callable[[slice], tuple[FloatArray, FloatArray]]
    ) -> tuple[FloatArray, FloatArray]:
        """Return X'WX and X'r for this design X. The argument gives W and r for a slice of rows."""

        def sum_block(rows: slice) -> FloatArray:
            sums = np.zeros((self.column_count + 1, self.column_count))
            row_values = compute_weights_and_residuals(rows)
            _engine.add_normal_equations(self._slice_rows(rows), *row_values, sums[:-1], sums[-1])
            return sums

        flags = self._flags
        sums = sum_row_blocks(sum_block, flags.shape[0], flags.nnz, self.column_count**2)
        return sums[:-1] + sums[:-1].T, sums[-1].copy()

    def add_pair_sums(
        self,
        rows: slice,
        game_values: tuple[FloatArray, FloatArray, Mask],
        products: FloatArray,
        sums: FloatArray,
    ) -> None:
        """Add up the consecutive `rows` of the pair design P and of this design X.

        `game_values` are all games' weights w, residuals r and inclusion mask m. `products` gains
        P' diag(w) X, and `sums`, shape (pair_column_count, 3), gains P'r, |P|'w and |P|'m.
        """
        weights, residuals, is_included = (values[rows] for values in game_values)
        design, mask_bytes = self._slice_rows(rows), is_included.astype(np.uint8)
        _engine.add_pair_sums(design, weights, residuals, mask_bytes, products, sums)

    def multiply_pair_rows(self, rows: slice, coefficients: FloatArray) -> FloatArray:
        """As `multiply_rows`, for the pair design."""
        products = np.empty(rows.stop - rows.start)
        _engine.multiply_pair_design(self._slice_rows(rows), coefficients, products)
        return products

    def to_csr(self) -> sparse.csr_array:
        """Return the matrix, without entries for zero contrasts."""
        row_count, fixed_lengths = self._flags.shape[0], np.diff(self._fixed.indptr)
        if self._fixed_rows is not None:
            fixed_lengths = fixed_lengths[self._fixed_rows]
        capacity = int(fixed_lengths.sum()) + self._flags.nnz
        offsets = np.empty(row_count + 1, np.int64)
        columns, values = np.empty(capacity, np.int32), np.empty(capacity)
        _engine.expand_design(self._slice_rows(slice(0, row_count)), offsets, columns, values)
        return build_csr(values[: offsets[-1]], columns[: offsets[-1]], offsets, self.column_count)
