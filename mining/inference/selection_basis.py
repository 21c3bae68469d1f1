"""The span of the patterns that forward selection has chosen, and tests adjusted for it.

For residualized contrasts x = c - Xb and y = d - Xe (see `term_regression`), and weights W,

    x'Wy = c'Wd - (X'Wc)'e - b'(X'Wy),

so an inner product takes time in proportion to the matching games and the terms. Inner products
have a first axis for `TermRegression.weights`.
"""

from dataclasses import dataclass

import numpy as np

from mining.inference.contrast_table import ContrastTable
from mining.inference.term_regression import RegressedContrast, TermRegression
from mining.runtime.array_types import FloatArray
from mining.stats.significance import MIN_SCORE_VARIANCE

# Makes a bound on |z| hold in spite of rounding errors.
_BOUND_MARGIN = 1 + 1e-6


@dataclass(eq=False)
class ProjectedCandidate:
    """The sums over games that a `SelectionBasis` needs of a candidate's residualized contrast."""

    pattern: RegressedContrast
    raw_score: float  # Of the contrast before residualizing.
    score: float
    squared_norms: FloatArray  # Shape (weight_count,).
    # With the first selected patterns, shape (weight_count, pattern_count).
    basis_products: FloatArray
    marginal_z: float | None = None  # Set by its first test.


class SelectionBasis:
    """The selected patterns, with the Gram matrices of their residualized contrasts."""

    def __init__(self, regression: TermRegression) -> None:
        self._regression, self.table = regression, ContrastTable(regression)
        self._weights, term_count = regression.weights, regression.design.shape[1]
        # The model's residuals by game, less what a linear regression on the span explains.
        self.residuals = regression.model.residuals.copy()
        self._gram_matrices = np.zeros((len(self._weights), 0, 0))
        self._inverse_gram_matrix = np.zeros((0, 0))  # Under the Fisher weights.
        # Of each selected pattern: its score, and e and X'Wy of the formula above.
        self._scores = np.zeros(0)
        self._coefficients = np.zeros((0, term_count))
        self._term_products = np.zeros((len(self._weights), 0, term_count))
        self._latest_remainder: tuple[ProjectedCandidate, FloatArray] | None = None

    def __len__(self) -> int:
        return len(self._scores)

    def create_candidate(self, pattern: RegressedContrast) -> ProjectedCandidate:
        """Return the candidate for `pattern`."""
        regression, model = self._regression, self._regression.model
        sums, absolute_sums = pattern.contrast.sum_by_row(regression.class_ids, len(model.classes))
        fitted = regression.get_fitted(pattern)
        residual_sums = sums - model.classes.sizes * fitted
        return ProjectedCandidate(
            pattern,
            raw_score=float(model.by_class.residuals @ sums),
            score=float(model.by_class.residuals @ residual_sums),
            squared_norms=self._weights @ (absolute_sums - fitted * (sums + residual_sums)),
            basis_products=np.zeros((len(self._weights), 0)),
        )

    def compute_z_bound(self, candidate: ProjectedCandidate, min_fraction: float) -> float:
        """Return an upper bound on the absolute value of `compute_adjusted_z`, in less time.

        It is 0 unless more than `min_fraction` of the candidate's variance is outside the span.
        """
        slopes, norms = self._compute_slopes(candidate), candidate.squared_norms
        explained = (2 * candidate.basis_products - self._gram_matrices @ slopes) @ slopes
        if len(self) and norms[0] - explained[0] <= min_fraction * norms[0]:
            return 0
        adjusted_score = candidate.score - slopes @ self._scores
        adjusted_bound = _compute_score_z(adjusted_score, norms[-1] - explained[-1])
        marginal_bound = candidate.marginal_z
        if marginal_bound is None:
            marginal_bound = _compute_score_z(candidate.score, norms[-1])
        return _BOUND_MARGIN * min(abs(marginal_bound), abs(adjusted_bound))

    def compute_adjusted_z(self, candidate: ProjectedCandidate) -> float:
        """Return the candidate's z, alone or adjusted for the span, whichever is nearer to 0."""
        if candidate.marginal_z is None:
            table = ContrastTable(self._regression, [candidate.pattern])
            candidate.marginal_z = _test_column(table, table.residualize_columns()[0], candidate)
        if not len(self):
            return candidate.marginal_z
        adjusted_z = _test_column(self.table, self._compute_remainder(candidate), candidate)
        return min(candidate.marginal_z, adjusted_z, key=abs)

    def add_candidate(self, candidate: ProjectedCandidate) -> None:
        """Extend the span by `candidate`."""
        regression, pattern, table = self._regression, candidate.pattern, self.table
        remainder, self._latest_remainder = self._compute_remainder(candidate), None
        slopes, products = self._compute_slopes(candidate), candidate.basis_products
        score = candidate.score - slopes @ self._scores
        information = candidate.squared_norms[0] - slopes @ products[0]
        remainder *= table.expand_classes(score / information * self._weights[0])
        self.residuals -= remainder.take(table.row_ids)

        table.append_column(pattern)
        matrices = np.empty((len(self._weights), len(self) + 1, len(self) + 1))
        matrices[:, :-1, :-1] = self._gram_matrices
        matrices[:, -1] = matrices[:, :, -1] = np.column_stack([products, candidate.squared_norms])
        self._gram_matrices, self._inverse_gram_matrix = matrices, np.linalg.inv(matrices[0])
        fitted_sums = regression.model.classes.sizes * regression.get_fitted(pattern)
        term_products = pattern.term_products - regression.multiply_terms(fitted_sums)
        self._term_products = np.hstack([self._term_products, term_products[:, None]])
        self._coefficients = np.vstack([self._coefficients, pattern.coefficients])
        self._scores = np.append(self._scores, candidate.score)

    def _compute_slopes(self, candidate: ProjectedCandidate) -> FloatArray:
        """Return the candidate's regression on the selected patterns. Update its products first."""
        if (start := candidate.basis_products.shape[1]) < len(self):
            pattern = candidate.pattern
            products = self.table.multiply_columns(pattern.contrast, start)
            products -= pattern.term_products @ self._coefficients[start:].T
            products -= self._term_products[:, start:] @ pattern.coefficients
            candidate.basis_products = np.concatenate([candidate.basis_products, products], 1)
        return self._inverse_gram_matrix @ candidate.basis_products[0]

    def _compute_remainder(self, candidate: ProjectedCandidate) -> FloatArray:
        """Return the candidate less its projection, by table row. The latest result is cached."""
        if not self._latest_remainder or self._latest_remainder[0] is not candidate:
            slopes = self._compute_slopes(candidate)
            coefficients = candidate.pattern.coefficients - slopes @ self._coefficients
            contrasts = self.table.split_rows(candidate.pattern.contrast)
            remainder = self.table.expand_classes(self._regression.design @ -coefficients)
            remainder += contrasts
            remainder -= np.einsum("i,ij->j", slopes, self.table.columns)
            self._latest_remainder = candidate, remainder
        return self._latest_remainder[1]


def _compute_score_z(score: float, variance: float) -> float:
    """Return a score statistic, without the discounts that `_test_column` applies."""
    return float(score / max(variance, MIN_SCORE_VARIANCE) ** 0.5)


def _test_column(table: ContrastTable, column: FloatArray, candidate: ProjectedCandidate) -> float:
    """Return the exact z of `column`, or 0 if its sign is not that of the candidate's raw score."""
    z = table.create_null_test().compute_z(column)
    return z if z * candidate.raw_score > 0 else 0.0
