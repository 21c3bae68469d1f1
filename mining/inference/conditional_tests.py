"""Tests of a pattern given other patterns.

`columns` is always a result of `ContrastTable.residualize_columns`, with shape (pattern_count,
row_count). The entry points are `iter_conditional_z`, `compute_conditional_z` and
`eliminate_backward`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mining.inference.column_test import ColumnTest
from mining.inference.contrast_table import ContrastTable
from mining.inference.search_statistics import UNCORRECTED_CRITICAL_Z
from mining.inference.sparse_contrasts import compress_contrasts, list_sparse_contrasts
from mining.inference.term_regression import TermRegression
from mining.runtime.array_types import Contrasts, FloatArray, Mask
from mining.runtime.limits import Budget
from mining.runtime.row_blocks import sum_row_blocks
from mining.stats.design_columns import WEAK_L2_PENALTY
from mining.stats.logistic import MAX_NEWTON_STEPS, MAX_STEP_SIZE, STEP_TOLERANCE
from mining.stats.null_model import NullModel

# A pattern with at most this Fisher information beyond its covariates has a z of 0.
_MIN_INFORMATION = 1
# The cells in one block of weighted columns, which then fits in the CPU cache.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 2**16, 512


class _Fit(NamedTuple):
    """The coefficients of some patterns, and their penalized Fisher information matrix."""

    coefficients: FloatArray
    precision: FloatArray

    def remove_first_term(self) -> _Fit:
        """Return the quadratic approximation of the fit without the first pattern."""
        precision = self.precision[1:, 1:]
        slopes = np.linalg.solve(precision, self.precision[1:, 0])
        return _Fit(self.coefficients[1:] + slopes * self.coefficients[0], precision)


def iter_conditional_z(table: ContrastTable) -> Iterator[float]:
    """Yield two signed z statistics of the first column of `table`, adjusted for the others.

    The others' effects are additive in probability for the first statistic, and in log-odds for
    the second, which takes several times as long.
    """
    null_test, columns = table.create_null_test(), table.residualize_columns()
    precision = _compute_precision(columns, null_test.weights)
    yield _test_first_column(null_test, columns, precision)
    initial = _Fit(np.zeros(len(columns) - 1), precision[1:, 1:])
    yield _test_at_fit(null_test, columns, _fit_covariates(null_test, columns[1:], initial))


def compute_conditional_z(model: NullModel, contrasts: Contrasts) -> float:
    """Return the more conservative z of the first column of `contrasts`, given the others.

    `contrasts` has shape (game_count, pattern_count).
    """
    regression = TermRegression(model)
    patterns = regression.regress_contrasts(list_sparse_contrasts(compress_contrasts(contrasts)))
    return select_conservative_z(iter_conditional_z(ContrastTable(regression, patterns)))


def select_conservative_z(z_scores: Iterable[float]) -> float:
    """Return the one of `z_scores` that is nearest to 0, or 0 if their signs differ."""
    values = list(z_scores)
    return min(values, key=abs) if min(values) > 0 or max(values) < 0 else 0.0


def eliminate_backward(table: ContrastTable, budget: Budget) -> Mask:
    """Remove, in order, each column of `table` that is not significant given all that remain.

    The test is `select_conservative_z` of `iter_conditional_z`, without correction. Return which
    columns are kept. `table` is not modified.
    """
    null_test, columns = table.create_null_test(), table.residualize_columns()
    is_kept = np.ones(len(columns), bool)
    null_precision = _compute_precision(columns, null_test.weights)
    fit = _fit_covariates(null_test, columns, _Fit(np.zeros(len(columns)), null_precision))
    # `columns` is permuted in place so that the target is first. `fit` and `null_precision` have
    # the same order. `indices` has the index in `table` of each column that remains.
    indices = np.arange(len(columns))
    for index in range(len(is_kept)):
        budget.report_progress(index / len(is_kept))
        order, position = np.arange(len(indices)), int((indices == index).argmax())
        order[[0, position]] = position, 0
        columns[[0, position]] = columns[[position, 0]]
        indices, null_precision = indices[order], null_precision[np.ix_(order, order)]
        fit = _Fit(fit.coefficients[order], fit.precision[np.ix_(order, order)])
        others, reduced_fit = columns[1:], fit.remove_first_term()
        z = _test_first_column(null_test, columns, null_precision)
        if abs(z) >= UNCORRECTED_CRITICAL_Z:
            reduced_fit = _fit_covariates(null_test, others, reduced_fit)
            z = select_conservative_z([z, _test_at_fit(null_test, columns, reduced_fit)])
        if abs(z) < UNCORRECTED_CRITICAL_Z:
            is_kept[index], fit = False, reduced_fit
            columns, indices, null_precision = others, indices[1:], null_precision[1:, 1:]
    return is_kept


def _compute_precision(columns: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the Gram matrix of `columns` under the rows' `weights`, plus the ridge penalty."""
    column_count, scales = len(columns), np.sqrt(weights)
    block_size = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // max(1, column_count))

    def sum_products(rows: slice) -> FloatArray:
        products = np.zeros((column_count, column_count))
        for start in range(rows.start, rows.stop, block_size):
            block_rows = slice(start, min(start + block_size, rows.stop))
            block = columns[:, block_rows] * scales[block_rows]
            products += block @ block.T
        return products

    products = sum_row_blocks(sum_products, len(weights), columns.size, column_count**2)
    return products + WEAK_L2_PENALTY * np.eye(column_count)


def _fit_covariates(null_test: ColumnTest, covariates: FloatArray, initial: _Fit) -> _Fit:
    """Add `covariates` to the model of `null_test` by Newton's method, starting at `initial`.

    The first step uses `initial.precision`. The result has the precision of the last step.
    """
    coefficients, precision = initial
    for step_index in range(MAX_NEWTON_STEPS):
        test = null_test.add_log_odds(coefficients @ covariates)
        if step_index:
            precision = _compute_precision(covariates, test.weights)
        gradient = covariates @ test.residuals - WEAK_L2_PENALTY * coefficients
        step = np.linalg.solve(precision, gradient)
        coefficients = coefficients + step.clip(-MAX_STEP_SIZE, MAX_STEP_SIZE)
        if np.abs(step).max(initial=0) < STEP_TOLERANCE:
            break
    return _Fit(coefficients, precision)


def _test_at_fit(null_test: ColumnTest, columns: FloatArray, fit: _Fit) -> float:
    """Return the z of adding the first of `columns` to the `fit` of the others."""
    test = null_test.add_log_odds(fit.coefficients @ columns[1:])
    return _test_first_column(test, columns, _compute_precision(columns, test.weights))


def _test_first_column(test: ColumnTest, columns: FloatArray, precision: FloatArray) -> float:
    """Return the z of the first of `columns` after a regression on the others.

    `precision` is `_compute_precision` of all `columns`, under the weights of `test`.
    """
    slopes = np.linalg.solve(precision[1:, 1:], precision[1:, 0])
    remainder = np.append(1, -slopes) @ columns
    return test.compute_z(remainder) if test.weights @ remainder**2 > _MIN_INFORMATION else 0.0
