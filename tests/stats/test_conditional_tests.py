"""The incremental tests of pattern selection, against direct computations."""

from dataclasses import replace

import numpy as np
import pytest

from mining.inference.conditional_tests import (
    eliminate_backward,
    iter_conditional_z,
    select_conservative_z,
)
from mining.inference.contrast_table import ContrastTable
from mining.inference.search_statistics import UNCORRECTED_CRITICAL_Z
from mining.inference.selection_basis import SelectionBasis
from mining.inference.sparse_contrasts import compress_contrasts, list_sparse_contrasts
from mining.inference.term_regression import TermRegression
from mining.runtime.limits import Budget
from mining.stats.design_columns import WEAK_L2_PENALTY
from mining.stats.logistic import fit_logistic
from mining.stats.null_model import NullModel
from mining.stats.significance import compute_z_scores
from tests import drafts

GAME_COUNT, PATTERN_COUNT = 1500, 12


@pytest.fixture(params=range(6))
def simulation(request):
    """A null model, and contrasts of correlated patterns with effects of several sizes."""
    rng = np.random.default_rng(request.param)
    shared = rng.normal(size=(GAME_COUNT, 1))
    contrasts = (shared + rng.normal(size=(GAME_COUNT, PATTERN_COUNT))).round().clip(-1, 1)
    log_odds = contrasts @ rng.choice([0, 0.15, 0.3, 1], PATTERN_COUNT)
    has_won = rng.logistic(size=GAME_COUNT) < log_odds
    contrasts = np.where(has_won[:, None], contrasts, -contrasts).astype(np.int8)
    # With 30 factions, each game is a covariate class of its own.
    factions = rng.integers(1, 4 if request.param < 4 else 31, (GAME_COUNT, 2))
    is_drawn = rng.random(GAME_COUNT) < 0.2 * (request.param % 2)
    games = replace(drafts.generate_drafts(GAME_COUNT, 0), drawn=is_drawn)
    is_included = rng.random(GAME_COUNT) < 0.95
    return NullModel(games, np.arange(GAME_COUNT), factions, 0 * factions, is_included), contrasts


def regress_contrasts(model, contrasts):
    regression = TermRegression(model)
    sparse_contrasts = list_sparse_contrasts(compress_contrasts(contrasts))
    return regression, regression.regress_contrasts(sparse_contrasts)


def compute_direct_z_scores(model, target, covariates):
    """Return the statistics of `iter_conditional_z`, from columns with a row for each game."""
    penalties = np.full(covariates.shape[1], WEAK_L2_PENALTY)
    fit = fit_logistic(covariates, model.log_odds, model.responses, model.is_included, penalties)
    z_scores = []
    for log_odds in (model.log_odds, model.log_odds + covariates @ fit):
        weighted = covariates.T * model.is_included / (2 + 2 * np.cosh(log_odds))
        slopes = np.linalg.solve(weighted @ covariates + np.diag(penalties), weighted @ target)
        remainder = target - covariates @ slopes
        z_scores += compute_z_scores(remainder[:, None], log_odds, model.is_draw).tolist()
    return z_scores


def test_a_table_has_one_row_for_each_distinct_class_and_contrasts(simulation):
    model, contrasts = simulation
    table = ContrastTable(*regress_contrasts(model, contrasts[:, :3]))
    keys = np.column_stack([model.classes.ids, contrasts[:, :3]])
    assert table.row_count == len(np.unique(keys, axis=0))
    columns = table.residualize_columns()[:, table.row_ids] * model.is_included
    assert np.allclose(columns.T, model.residualize(contrasts[:, :3]))


def test_conditional_tests_on_a_table_equal_those_on_all_games(simulation):
    model, contrasts = simulation
    columns = model.residualize(contrasts[:, :4])
    actual = list(iter_conditional_z(ContrastTable(*regress_contrasts(model, contrasts[:, :4]))))
    assert actual == pytest.approx(compute_direct_z_scores(model, columns[:, 0], columns[:, 1:]))


def test_the_adjusted_z_is_that_of_a_regression_remainder_and_within_its_bound(simulation):
    model, contrasts = simulation
    regression, patterns = regress_contrasts(model, contrasts)
    columns, basis = model.residualize(contrasts), SelectionBasis(regression)
    scales = np.sqrt(model.weights)[:, None]
    for index, candidate in enumerate(list(map(basis.create_candidate, patterns))):
        column, selected = columns[:, [index]], columns[:, :index]
        remainder = column - selected @ np.linalg.lstsq(selected * scales, column * scales)[0]
        z_scores = model.compute_unadjusted_z(np.hstack([column, remainder]))
        z_scores *= z_scores * (model.residuals @ contrasts[:, index]) > 0
        bound = basis.compute_z_bound(candidate, 0.05)
        assert basis.compute_adjusted_z(candidate) == pytest.approx(min(z_scores, key=abs))
        assert np.abs(z_scores).min() <= bound
        basis.add_candidate(candidate)
        assert basis.compute_z_bound(candidate, 0.05) == 0
    assert np.allclose(basis.residuals @ columns, 0)


def test_backward_elimination_equals_one_conditional_test_for_each_pattern(simulation):
    model, contrasts = simulation
    columns, expected = model.residualize(contrasts), np.ones(PATTERN_COUNT, bool)
    for index, column in enumerate(columns.T):
        expected[index] = False
        z = select_conservative_z(compute_direct_z_scores(model, column, columns[:, expected]))
        expected[index] = abs(z) >= UNCORRECTED_CRITICAL_Z
    assert 0 < expected.sum() < PATTERN_COUNT
    table = ContrastTable(*regress_contrasts(model, contrasts))
    assert eliminate_backward(table, Budget(1)).tolist() == expected.tolist()
