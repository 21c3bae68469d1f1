"""Logistic fits and the ridge solver, against SciPy's optimizer and least squares."""

from functools import partial

import numpy as np
import pytest
from scipy import linalg, optimize, sparse, special

from mining.stats import logistic
from tests.stats.reference import compute_negative_log_likelihood, fit_reference, simulate_games


def test_contrasts_are_the_first_sides_indicators_minus_the_seconds():
    matrix = logistic.build_contrast_matrix(np.array([[2, 7], [7, 0], [2, 2], [0, 0], [5, 2]]))
    expected = [[1, 0, -1], [0, 0, 1], [0, 0, 0], [0, 0, 0], [-1, 1, 0]]
    assert matrix.toarray().tolist() == expected


@pytest.mark.parametrize(
    ("convert", "column_count"),
    [
        (np.asarray, 12),
        (sparse.csr_array, 12),
        (sparse.csr_array, logistic.MAX_DIRECT_SOLVE_COLUMNS + 1),
    ],
    ids=["dense", "sparse", "iterative"],
)
def test_the_ridge_solver_equals_augmented_least_squares(convert, column_count):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(500, column_count)) * (rng.random((500, column_count)) < 0.1)
    weights, penalties = rng.uniform(0, 0.25, 500), rng.uniform(0.1, 2, column_count)
    targets, scales = rng.normal(size=(500, 3)), np.sqrt(weights)[:, None]
    expected = linalg.lstsq(
        np.vstack([design * scales, np.diag(np.sqrt(penalties))]),
        np.vstack([targets * scales, np.zeros((column_count, 3))]),
    )[0]
    solver = logistic.create_ridge_solver(convert(design), weights, penalties)
    assert solver(design.T @ (targets * weights[:, None])) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_minimizes_the_penalized_loss_of_the_included_rows(convert, seed):
    rng = np.random.default_rng(seed)
    design, offsets, responses = simulate_games(rng, 600, rng.normal(0, 0.7, 5), 0.15, 0.5)
    penalties, rows = np.array([0.01, 0.5, 3, 20, 200]), rng.random(600) < 0.8
    expected = fit_reference(design[rows], offsets[rows], responses[rows], penalties)
    actual = logistic.fit_logistic(convert(design), offsets, responses, rows, penalties)
    assert actual == pytest.approx(expected, abs=1e-5)


def test_the_penalty_bounds_a_column_that_always_wins():
    design, offsets, responses = np.ones((30, 1)), np.zeros(30), np.ones(30)
    penalties = np.array([0.01])
    actual = logistic.fit_logistic(design, offsets, responses, np.ones(30, bool), penalties)
    assert actual == pytest.approx(fit_reference(design, offsets, responses, penalties), abs=0.01)


@pytest.mark.parametrize("skill_deviation", [0.3, 1.0])
def test_the_estimated_penalty_approximately_maximizes_the_laplace_evidence(skill_deviation):
    rng = np.random.default_rng(0)
    skills = rng.normal(0, skill_deviation, 40)
    players = np.array([rng.choice(40, 2, replace=False) for _ in range(1500)])
    is_upset = rng.logistic(size=1500) > skills[players] @ [1, -1]
    design = logistic.build_contrast_matrix(
        1 + np.where(is_upset[:, None], players[:, ::-1], players)
    )
    offsets, responses = np.zeros(1500), np.ones(1500)
    fit = partial(logistic.fit_logistic, design, offsets, responses, np.ones(1500, bool))

    def compute_negative_log_evidence(penalty):
        coefficients = fit(np.full(40, penalty))
        log_odds = design @ coefficients
        weights = special.expit(log_odds) * special.expit(-log_odds)
        information = (design.T @ (design * weights[:, None])).toarray()
        log_determinant = np.log1p(linalg.eigvalsh(information) / penalty).sum()
        loss = compute_negative_log_likelihood(log_odds, responses)
        return loss + (penalty * coefficients @ coefficients + log_determinant) / 2

    best = optimize.minimize_scalar(compute_negative_log_evidence, bounds=(0.5, 200)).x
    expected, actual = fit(np.full(40, best)), fit(np.full(40, 3.0), random_effect_count=40)
    assert linalg.norm(actual - expected) < 0.02 * linalg.norm(expected)
    assert linalg.norm(fit(np.full(40, 3.0)) - expected) > 0.1 * linalg.norm(expected)


@pytest.mark.parametrize("coefficient_scale", [0.0, 0.15, 1.0])
def test_cross_validation_equals_separate_fits_with_the_best_variance(coefficient_scale):
    rng, variances = np.random.default_rng(0), (1e-4, 0.02, 1.0)
    design, offsets, responses = simulate_games(rng, 800, rng.normal(0, coefficient_scale, 12), 0.1)
    fold_ids, held_out = np.arange(800) // 200, {variance: np.zeros(800) for variance in variances}
    for variance, log_odds in held_out.items():
        for fold in range(4):
            rows = fold_ids != fold
            fitted = fit_reference(design[rows], offsets[rows], responses[rows], 1 / variance)
            log_odds[~rows] = design[~rows] @ fitted
    best = min(variances, key=lambda key: compute_negative_log_likelihood(held_out[key], responses))
    coefficients, log_odds = logistic.fit_cross_validated(
        design.astype(np.float32), responses, variances, 4
    )
    expected = fit_reference(design, offsets, responses, 1 / best)
    assert linalg.norm(coefficients - expected) < 0.03 * linalg.norm(expected)
    assert linalg.norm(log_odds - held_out[best]) < 0.03 * linalg.norm(held_out[best])


@pytest.mark.parametrize(
    ("row_count", "entries_per_row", "band_width"),
    [(300, 2, 320), (3000, 12, 320), (3000, 12, 16)],
    ids=["sparse product", "dense matrix", "dense product and sparse matrix"],
)
def test_a_wide_design_is_solved_at_any_density(row_count, entries_per_row, band_width):
    rng, column_count = np.random.default_rng(0), logistic.MAX_DIRECT_SOLVE_COLUMNS + 20
    shape = row_count, entries_per_row
    columns = rng.integers(column_count, size=(row_count, 1)) + rng.integers(band_width, size=shape)
    design = np.zeros((row_count, column_count))
    np.put_along_axis(design, columns % column_count, rng.normal(size=shape), 1)
    weights, penalties = rng.random(row_count), 1 + rng.random(column_count)
    targets = rng.normal(size=(column_count, 3))
    expected = np.linalg.solve(design.T * weights @ design + np.diag(penalties), targets)
    solver = logistic.create_ridge_solver(sparse.csr_array(design), weights, penalties)
    assert solver(targets) == pytest.approx(expected, abs=1e-5)


def test_fixed_lineups_are_solved_by_factoring(monkeypatch):
    rng, team_count, game_count = np.random.default_rng(0), 100, 3000
    teams = (rng.integers(team_count, size=(game_count, 1)) + np.array([0, 1])) % team_count
    lineups = 6 * teams[..., None] + np.arange(5)
    lineups[:, :, 4] += rng.random((game_count, 2)) < 0.1
    rows, signs = np.arange(game_count).repeat(10), np.tile(np.repeat([1.0, -1], 5), game_count)
    design = sparse.csr_array((signs, (rows, lineups.ravel())))
    penalties, targets = np.full(design.shape[1], 0.25), rng.normal(size=(design.shape[1], 3))
    monkeypatch.delattr(logistic, "_solve_iteratively")
    solutions = logistic.create_ridge_solver(design, np.ones(game_count), penalties)(targets)
    matrix = (design.T @ design).toarray() + np.diag(penalties)
    np.testing.assert_allclose(matrix @ solutions, targets, atol=1e-8)
