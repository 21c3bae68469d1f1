"""Ridge (L2-penalized) logistic regression for paired comparisons.

A row of a design matrix is one game, and a column is the first side's value minus the second
side's, so there is no intercept. The first side is the winner: a response is 1, or 0.5 for a draw.

Entry points: `build_contrast_matrix`, `create_ridge_solver`, `fit_logistic` and
`fit_cross_validated`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.linalg import blas, lapack
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import cg, splu
lazy from scipy.special import expit

from mining.runtime.array_types import Codes, FloatArray, Mask
from mining.runtime.arrays import compute_offsets, factorize
from mining.stats.significance import compute_log_loss
from mining.stats.sparse_rows import build_csr, compute_gram_matrix

type DesignMatrix = Any  # A SciPy sparse array or a dense array, shape (row_count, column_count).
type CholeskyFactor = FloatArray  # In Fortran order. Only the lower triangle is valid.
type RidgeSolver = Callable[[FloatArray], FloatArray]

MAX_NEWTON_STEPS = 8
# Bounds on the change of a coefficient in one Newton step: the clip, and the convergence test.
MAX_STEP_SIZE, STEP_TOLERANCE = 2, 1e-3
# A dense Newton step with this many multiplications costs less than SciPy's call overhead.
_MAX_DENSE_STEP_COST = 2**15
# With more sparse columns, conjugate gradients are faster than inverting the normal matrix.
MAX_DIRECT_SOLVE_COLUMNS = 300
# Bounds on a normal matrix for conjugate gradients: its size if dense, and its density if sparse.
_MAX_DENSE_CELLS, _MAX_SPARSE_DENSITY = 2**22, 0.25
# A sparse normal matrix is factored if conjugate gradients need more than _PROBE_ITERATIONS, and
# its estimated multiplications for each entry are at most _MAX_FACTOR_COST.
_PROBE_ITERATIONS, _MAX_FACTOR_COST = 60, 10_000
SOLVER_TOLERANCE, _MAX_SOLVER_ITERATIONS_PER_ROW = 1e-6, 10
# Bounds on an estimated penalty, which is 1 / variance of the players' log-odds.
MIN_ESTIMATED_PENALTY, MAX_ESTIMATED_PENALTY = 0.5, 200.0
MAX_CG_ITERATIONS = 60
# Iteration stops when the predicted decrease in log-loss per row is below this.
CG_TOLERANCE_PER_ROW = 1e-5
# The curvature p(1 - p) of a row's log-loss: its value at p = 0.5, and a floor that prevents
# a step from overshooting.
MAX_ROW_CURVATURE, MIN_ROW_CURVATURE = 0.25, 0.02
_EPSILON = 1e-30


def build_contrast_matrix(codes: Codes) -> sparse.csr_array:
    """One-hot encode a side attribute as the first side's indicator minus the second side's.

    `codes` has shape (game_count, 2), and 0 means unknown. The result has a row for each game and
    a column for each distinct nonzero code, in ascending order.
    """
    game_indices, side_indices = np.nonzero(codes)
    values, columns = factorize(codes[game_indices, side_indices].astype(np.int64))
    offsets = compute_offsets(np.bincount(game_indices, minlength=len(codes)))
    matrix = build_csr(1.0 - 2 * side_indices, columns, offsets, len(values))
    matrix.sum_duplicates()
    return matrix


def scale_rows(design: sparse.csr_array, factors: FloatArray) -> sparse.csr_array:
    """Return `design` with each row multiplied by its element of `factors`."""
    design = design.tocsr()
    values = design.data * np.repeat(factors, np.diff(design.indptr))
    return sparse.csr_array((values, design.indices, design.indptr), design.shape)


def create_ridge_solver(
    design: DesignMatrix, weights: FloatArray, penalties: FloatArray, is_single_use: bool = False
) -> RidgeSolver:
    """Return a function that solves the normal equations (X'WX + diag(penalties)) x = b for x.

    X is `design`, and W is the diagonal matrix of the row `weights`. The function takes one
    right-hand side per column, shape (column_count, k), and returns that shape. A wide sparse
    `design` is solved by Jacobi-preconditioned conjugate gradients, and any other by inversion,
    or with `is_single_use` by elimination.
    """
    is_dense = isinstance(design, np.ndarray)
    if is_dense or len(penalties) <= MAX_DIRECT_SOLVE_COLUMNS:
        if is_dense:
            matrix = design.T @ (design * weights[:, None]) + np.diag(penalties)
        else:
            matrix = compute_gram_matrix(design, weights) + np.diag(penalties)
        return (
            partial(np.linalg.solve, matrix) if is_single_use else np.linalg.inv(matrix).__matmul__
        )
    normal_matrix = _build_normal_matrix(design.tocsr(), weights, penalties)
    if sparse.issparse(normal_matrix) and not is_single_use and _should_factor(normal_matrix):
        options = {"SymmetricMode": True}
        return splu(normal_matrix.tocsc(), "MMD_AT_PLUS_A", 0, options=options).solve
    return partial(_solve_iteratively, normal_matrix, 1 / normal_matrix.diagonal()[:, None])


def _should_factor(matrix: sparse.csr_array) -> bool:
    """Return whether `matrix` is ill-conditioned and has little fill-in, as with fixed line-ups."""
    size, preconditioner = matrix.shape[0], sparse.diags_array(1 / matrix.diagonal())
    probe = np.random.default_rng(0).normal(size=size)
    _, status = cg(
        matrix, probe, rtol=SOLVER_TOLERANCE, maxiter=_PROBE_ITERATIONS, M=preconditioner
    )
    # A dense row, such as the seat's, would hide the structure of the others.
    kept = np.flatnonzero(np.diff(matrix.indptr) < size / 4)
    if not status or not len(kept):
        return False
    graph = matrix[kept][:, kept]
    ranks = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    envelope_widths = ranks - np.minimum.reduceat(ranks[graph.indices], graph.indptr[:-1])
    cost = ((envelope_widths + float(size - len(kept))) ** 2).sum()
    # A dense factor takes size**3 / 3 multiplications.
    return bool(cost <= min(_MAX_FACTOR_COST * matrix.nnz, size**3 / 12))


def _build_normal_matrix(
    design: sparse.csr_array, weights: FloatArray, penalties: FloatArray
) -> DesignMatrix:
    """Return X'WX + diag(penalties), as a dense array if its density exceeds _MAX_SPARSE_DENSITY.

    It is accumulated in a dense array only if that has fewer cells than there are products to add.
    """
    product_count = int((np.diff(design.indptr).astype(np.int64) ** 2).sum())
    if len(penalties) ** 2 > min(product_count, _MAX_DENSE_CELLS):
        return (design.T @ scale_rows(design, weights)).tocsr() + sparse.diags_array(penalties)
    matrix = compute_gram_matrix(design, weights)
    matrix[np.diag_indices_from(matrix)] += penalties
    is_dense = np.count_nonzero(matrix) > _MAX_SPARSE_DENSITY * matrix.size
    return matrix if is_dense else sparse.csr_array(matrix)


def _solve_iteratively(
    matrix: DesignMatrix, inverse_diagonal: FloatArray, right_hand_sides: FloatArray
) -> FloatArray:
    """Solve `matrix` x = b for each column b, by Jacobi-preconditioned conjugate gradients.

    SciPy's `cg` takes one column, whereas here all columns share each pass over `matrix`.
    """
    residuals = np.array(right_hand_sides, float, order="C")
    solutions, directions, estimates = np.zeros((3, *residuals.shape))
    pending: Any = np.arange(residuals.shape[1])
    products: Any = np.ones(residuals.shape[1])
    tolerances = SOLVER_TOLERANCE**2 * (residuals**2).sum(0)
    for _ in range(_MAX_SOLVER_ITERATIONS_PER_ROW * len(residuals)):
        is_pending = np.einsum("ij,ij->j", residuals, residuals) > tolerances[pending]
        if not is_pending.all():
            solutions[:, pending] = estimates
            pending, products, residuals, directions, estimates = (
                array.compress(is_pending, -1)
                for array in (pending, products, residuals, directions, estimates)
            )
        if not len(pending):
            break
        preconditioned = residuals * inverse_diagonal
        previous_products, products = products, np.einsum("ij,ij->j", residuals, preconditioned)
        directions = preconditioned + products / previous_products * directions
        changes = matrix @ directions
        step_sizes = products / np.einsum("ij,ij->j", directions, changes)
        estimates += step_sizes * directions
        residuals -= step_sizes * changes
    solutions[:, pending] = estimates
    return solutions


def fit_logistic(
    design: DesignMatrix,
    offsets: FloatArray,
    responses: FloatArray,
    row_weights: Mask | FloatArray,
    penalties: FloatArray,
    random_effect_count: int = 0,
) -> FloatArray:
    """Fit a ridge logistic regression by Newton's method, and return its coefficients.

    Args:
        design: The predictors, shape (row_count, column_count).
        offsets: A fixed term of each row's log-odds.
        responses: Each row's response, from 0 to 1.
        row_weights: How many times each row enters the likelihood.
        penalties: Each coefficient's L2 penalty, which is 1 / its prior variance.
        random_effect_count: The number of trailing columns that share one penalty, which is
            re-estimated at each step by MacKay's evidence update.
    """
    coefficients, penalties = np.zeros(len(penalties)), penalties.copy()
    random_effects = slice(len(penalties) - random_effect_count, None)
    if sparse.issparse(design) and sum(design.shape) * len(penalties) ** 2 <= _MAX_DENSE_STEP_COST:
        design = design.toarray()
    squared_transpose = (design**2).T if random_effect_count else None
    for _ in range(MAX_NEWTON_STEPS if len(penalties) else 0):
        probabilities = expit(offsets + design @ coefficients)
        weights = row_weights * probabilities * (1 - probabilities)
        if squared_transpose is not None and coefficients[random_effects].any():
            information = (squared_transpose @ weights)[random_effects]
            degrees_of_freedom = (information / (information + penalties[-1])).sum()
            estimate = degrees_of_freedom / (coefficients[random_effects] ** 2).sum()
            penalties[random_effects] = estimate.clip(MIN_ESTIMATED_PENALTY, MAX_ESTIMATED_PENALTY)
        gradient = design.T @ (row_weights * (responses - probabilities)) - penalties * coefficients
        solver = create_ridge_solver(design, weights, penalties, is_single_use=True)
        step = solver(gradient[:, None])[:, 0]
        coefficients += step.clip(-MAX_STEP_SIZE, MAX_STEP_SIZE)
        if np.abs(step).max() < STEP_TOLERANCE:
            break
    return coefficients


def fit_cross_validated(
    design: FloatArray, responses: FloatArray, prior_variances: Sequence[float], fold_count: int
) -> tuple[FloatArray, FloatArray]:
    """Fit a ridge logistic regression with the prior variance that has the best held-out log-loss.

    A quadratic approximation of the loss at zero coefficients shortlists two variances. Its
    Cholesky factors then precondition the exact fits of all folds, which run together.

    Args:
        design: Shape (row_count, column_count). Folds are contiguous, so shuffle the rows first.
        responses: Each row's response, from 0 to 1.
        prior_variances: Candidates for the variance of a coefficient, in ascending order.
        fold_count: The number of cross-validation folds.

    Returns:
        The coefficients fitted to all rows, shape (column_count,), and each row's log-odds from
        the fit to the other folds, shape (row_count,).
    """
    boundaries = np.linspace(0, len(design), fold_count + 1, dtype=int)
    folds = [slice(*bounds) for bounds in pairwise(boundaries)]
    residuals = (responses - 0.5).astype(design.dtype)
    hessians = np.array([design[rows].T @ design[rows] / 4 for rows in folds], float)
    gradients = np.array([residuals[rows] @ design[rows] for rows in folds], float)
    total_hessian, training_gradients = hessians.sum(0), gradients.sum(0) - gradients
    training_hessians = total_hessian - hessians

    losses: list[float] = []
    shortlist: dict[float, list[CholeskyFactor]] = {}  # With the factor of each training Hessian.
    for variance in prior_variances:
        factors = [_factor_hessian(hessian, variance) for hessian in training_hessians]
        loss = 0.0
        for fold, factor in enumerate(factors):
            coefficients = _solve_factored(factor, training_gradients[fold])
            loss += coefficients @ (hessians[fold] @ coefficients / 2 - gradients[fold])
        if loss < min(losses, default=np.inf):
            shortlist.clear()
        # The approximation underestimates the variance where results are predictable, so the
        # shortlist has the best variance and the next larger one.
        if len(shortlist) < 2:
            shortlist[variance] = factors
        losses.append(loss)
        if len(losses) > 2 and losses[-1] > losses[-2]:
            break

    # Each variance has one fit per fold, and then one to all rows.
    row_weights = np.ones((fold_count + 1, len(design)), design.dtype)
    for fold, rows in enumerate(folds):
        row_weights[fold, rows] = 0
    preconditioners: list[CholeskyFactor] = []
    for variance, factors in shortlist.items():
        preconditioners += [*factors, _factor_hessian(total_hessian, variance)]
    penalties = 1 / np.repeat(list(shortlist), fold_count + 1)[:, None]
    coefficients, log_odds = _run_conjugate_gradients(
        design, responses, np.tile(row_weights, (len(shortlist), 1)), penalties, preconditioners
    )
    held_out_log_odds = [
        np.concatenate([by_fold[fold, rows] for fold, rows in enumerate(folds)]).astype(float)
        for by_fold in np.split(log_odds, len(shortlist))
    ]
    best_index = int(np.argmin([compute_log_loss(odds, responses) for odds in held_out_log_odds]))
    return np.split(coefficients, len(shortlist))[best_index][-1], held_out_log_odds[best_index]


def _factor_hessian(hessian: FloatArray, variance: float) -> CholeskyFactor:
    """Return the Cholesky factor of the symmetric `hessian` plus the identity over `variance`.

    `cho_factor` and `cho_solve` would copy and transpose the matrix, which costs more than LAPACK.
    """
    matrix = hessian.copy().T
    matrix[np.diag_indices_from(matrix)] += 1 / variance
    factor, status = lapack.dpotrf(matrix, lower=True, clean=False, overwrite_a=True)
    if status:
        raise np.linalg.LinAlgError(f"The Hessian is not positive definite at {variance=}.")
    return factor


def _solve_factored(factor: CholeskyFactor, vector: FloatArray) -> FloatArray:
    """Solve LL'x = `vector` for x, where L is `factor`."""
    return blas.dtrsv(factor, blas.dtrsv(factor, vector, lower=True), lower=True, trans=True)


def _run_conjugate_gradients(
    design: FloatArray,
    responses: FloatArray,
    row_weights: FloatArray,
    penalties: FloatArray,
    preconditioners: list[CholeskyFactor],
) -> tuple[FloatArray, FloatArray]:
    """Run several fits together by preconditioned nonlinear conjugate gradients (Fletcher-Reeves).

    `row_weights` has shape (fit_count, row_count), and `penalties` (fit_count, 1). Return the
    coefficients, shape (fit_count, column_count), and the log-odds, shape (fit_count, row_count).
    """
    coefficients = np.zeros((len(preconditioners), design.shape[1]))
    log_odds = np.zeros_like(row_weights)
    centered_responses = (responses - 0.5).astype(design.dtype)
    direction, decrement = 0.0, np.inf
    for _ in range(MAX_CG_ITERATIONS):
        centered_probabilities = np.tanh(log_odds / 2) / 2
        residuals = row_weights * (centered_responses - centered_probabilities)
        gradient = residuals @ design - penalties * coefficients
        preconditioned = np.array(
            list(map(_solve_factored, preconditioners, gradient, strict=True))
        )
        previous_decrement = decrement
        decrement = (gradient * preconditioned).sum(1, keepdims=True) + _EPSILON
        if decrement.max() < CG_TOLERANCE_PER_ROW * len(design):
            break
        direction = preconditioned + decrement / previous_decrement * direction
        log_odds_change = direction.astype(design.dtype) @ design.T
        row_curvatures = row_weights * np.maximum(
            MAX_ROW_CURVATURE - centered_probabilities**2, MIN_ROW_CURVATURE
        )
        loss_curvature = (row_curvatures * log_odds_change**2).sum(1)
        curvature = loss_curvature + (penalties * direction**2).sum(1) + _EPSILON
        step_size = ((gradient * direction).sum(1) / curvature)[:, None]
        coefficients += step_size * direction
        log_odds += step_size.astype(design.dtype) * log_odds_change
    return coefficients, log_odds
