"""The null model's fit and tests, against nested logistic regressions by SciPy's optimizer."""

import numpy as np
import pytest
from scipy import special

from mining.inference.conditional_tests import compute_conditional_z
from mining.inference.evaluation import compute_expected_win_rate
from mining.stats.design_columns import WEAK_L2_PENALTY
from mining.stats.null_model import NullModel
from tests.stats.reference import compute_negative_log_likelihood, fit_reference

GAME_COUNT = 3000


@pytest.fixture(scope="module")
def simulation():
    """Faction 1 is stronger and favors pattern 0, which has an effect. Pattern 1 only follows 0."""
    rng = np.random.default_rng(0)
    factions = rng.integers(1, 4, (GAME_COUNT, 2))
    has_cause = rng.random(factions.shape) < np.where(factions == 1, 0.6, 0.3)
    has_proxy = rng.random(factions.shape) < np.where(has_cause, 0.85, 0.1)
    is_upset = rng.logistic(size=GAME_COUNT) > (0.5 * (factions == 1) + 0.4 * has_cause) @ [1, -1]
    factions, has_cause, has_proxy = (
        np.where(is_upset[:, None], column[:, ::-1], column)
        for column in (factions, has_cause, has_proxy)
    )
    design = np.column_stack(
        [
            1.0 * (factions == pair).all(1) - (factions[:, ::-1] == pair).all(1)
            for pair in ([1, 2], [1, 3], [2, 3])
        ]
    )
    view_codes, is_included = np.zeros(factions.shape, bool), np.ones(GAME_COUNT, bool)
    model = NullModel(None, np.arange(GAME_COUNT), factions, view_codes, is_included)
    return model, design, np.column_stack([has_cause @ [1, -1], has_proxy @ [1, -1]])


def fit_log_odds(design):
    return design @ fit_reference(design, 0, 1, WEAK_L2_PENALTY)


def compute_likelihood_ratio_z(design, column):
    """Return the root of the deviance that adding `column` to `design` removes."""
    reduced, full = fit_log_odds(design), fit_log_odds(np.column_stack([design, column]))
    gain = compute_negative_log_likelihood(reduced, 1) - compute_negative_log_likelihood(full, 1)
    return np.sqrt(2 * gain)


def test_win_probabilities_are_the_matchup_regressions(simulation):
    model, design, contrasts = simulation
    expected, contrast = special.expit(fit_log_odds(design)), contrasts[:, 0]
    assert model.term_names == ["faction"]
    assert model.win_probabilities == pytest.approx(expected, abs=1e-5)
    matching_sides = np.r_[expected[contrast > 0], 1 - expected[contrast < 0]]
    side_indices = np.r_[2 * np.flatnonzero(contrast > 0), 2 * np.flatnonzero(contrast < 0) + 1]
    win_rate = compute_expected_win_rate(model, side_indices)
    assert win_rate == pytest.approx(matching_sides.mean(), 1e-4)


def test_the_score_z_approximates_the_likelihood_ratio_of_nested_models(simulation):
    model, design, contrasts = simulation
    expected = [compute_likelihood_ratio_z(design, column) for column in contrasts.T]
    assert model.compute_score_z(contrasts) == pytest.approx(expected, rel=0.01)


def test_the_conditional_z_approximates_the_likelihood_ratio_given_a_covariate(simulation):
    model, design, contrasts = simulation
    cause, proxy = contrasts.T
    cause_z = compute_conditional_z(model, contrasts)
    proxy_z = compute_conditional_z(model, contrasts[:, ::-1])
    expected = [
        compute_likelihood_ratio_z(np.column_stack([design, covariate]), column)
        for column, covariate in ((cause, proxy), (proxy, cause))
    ]
    assert [cause_z, abs(proxy_z)] == pytest.approx(expected, abs=0.1)
    assert abs(proxy_z) < model.compute_score_z(contrasts)[1] - 1
