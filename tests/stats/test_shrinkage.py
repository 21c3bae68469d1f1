"""The mixture prior, against numerical integration and SciPy's constrained optimizer."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from mining.stats import shrinkage
from mining.stats.shrinkage import (
    COMPONENT_SCALES,
    NULL_PSEUDOCOUNT,
    MixturePrior,
    PosteriorSummary,
    reconcile_posterior,
)

WEIGHTS = np.array([0.4, 0.05, 0.1, 0.2, 0.1, 0.1, 0.04, 0.01])
GRID = np.linspace(-2, 2, 80_001)


def compute_reference_posterior(effect, standard_error, extra_variance=0.0):
    """Return the posterior's mean and its 2.5% and 97.5% quantiles, by the trapezoidal rule."""
    prior = stats.norm.pdf(GRID[:, None], scale=np.sqrt(COMPONENT_SCALES**2 + extra_variance))
    density = prior @ WEIGHTS * stats.norm.pdf(effect, GRID, standard_error)
    cdf = integrate.cumulative_trapezoid(density, GRID, initial=0)
    mean = integrate.trapezoid(GRID * density, GRID) / cdf[-1]
    return mean, *np.interp([0.025, 0.975], cdf / cdf[-1], GRID)


@pytest.mark.parametrize("variance_error", [0.0, 0.02**2])
@pytest.mark.parametrize(
    ("effect", "standard_error"), [(0, 0.05), (0.03, 0.01), (-0.08, 0.04), (0.3, 0.02), (0.4, 0.25)]
)
def test_means_and_intervals_equal_numerical_integration(effect, standard_error, variance_error):
    prior = MixturePrior(WEIGHTS, variance_error)
    arguments = np.array([effect], float), np.array([standard_error])
    mean, _, _ = compute_reference_posterior(effect, standard_error)
    _, low, high = compute_reference_posterior(effect, standard_error, 2 * variance_error)
    assert prior.compute_posterior_means(*arguments) == pytest.approx([mean], abs=1e-8)
    [summary] = prior.summarize_posteriors(*arguments)
    actual = summary.estimate, summary.estimate_low, summary.estimate_high
    assert actual == pytest.approx((mean, low, high), abs=1e-4)


@pytest.mark.parametrize("effect_scales", [[0.0], [0.05], [0.0, 0.0, 0.15]])
def test_the_fitted_weights_maximize_the_penalized_marginal_likelihood(effect_scales, monkeypatch):
    rng = np.random.default_rng(0)
    standard_errors = rng.uniform(0.01, 0.04, 400)
    effects = rng.normal(0, rng.choice(effect_scales, 400)) + rng.normal(0, standard_errors)
    scales = np.hypot(standard_errors[:, None], COMPONENT_SCALES)
    likelihoods = stats.norm.pdf(effects[:, None], scale=scales)

    def compute_loss(weights):
        return -np.log(likelihoods @ weights).sum() - NULL_PSEUDOCOUNT * np.log(weights[0])

    optimum = optimize.minimize(
        compute_loss,
        np.full(8, 1 / 8),
        method="SLSQP",
        bounds=[(1e-9, 1)] * 8,
        constraints=optimize.LinearConstraint(np.ones(8), 1, 1),
    )
    weights = MixturePrior.from_observations(effects, standard_errors).weights
    assert optimum.success and weights.sum() == pytest.approx(1)
    # The default iteration limit stops short of the optimum, by a negligible log-likelihood.
    assert compute_loss(weights) == pytest.approx(optimum.fun, abs=1)
    monkeypatch.setattr(shrinkage, "EM_ITERATIONS", 5000)
    monkeypatch.setattr(shrinkage, "MIN_TAIL_WEIGHT", 0)
    converged = MixturePrior.from_observations(effects, standard_errors).weights
    assert compute_loss(converged) == pytest.approx(optimum.fun, abs=0.01)


def test_without_observations_only_strong_evidence_escapes_shrinkage():
    prior = MixturePrior.from_observations(np.zeros(0), np.zeros(0))
    weak, strong = prior.compute_posterior_means(np.array([0.2, 0.2]), np.array([0.2, 0.01]))
    assert 0 < weak < 0.02 and strong == pytest.approx(0.2, abs=0.003)


def test_the_prior_of_three_hypotheses_does_not_collapse():
    effects, standard_errors = np.array([0.03, 0.004, -0.008]), np.full(3, 0.5 / np.sqrt(1717))
    prior = MixturePrior.from_observations(effects, standard_errors)
    assert 0.015 < prior.compute_posterior_means(effects, standard_errors)[0] < 0.03


@pytest.mark.parametrize("effect_scale", [0.01, 0.03, 0.08])
def test_estimates_of_three_hypotheses_have_less_error_than_the_observations(effect_scale):
    rng, standard_errors = np.random.default_rng(0), np.full(3, 0.03)
    true_effects = rng.normal(0, effect_scale, (150, 3))
    observed = true_effects + rng.normal(0, 0.03, true_effects.shape)
    estimates = [
        MixturePrior.from_observations(row, standard_errors).compute_posterior_means(
            row, standard_errors
        )
        for row in observed
    ]
    # Large effects gain nothing from shrinkage, and may lose a little.
    max_ratio = 1.2 if effect_scale > 0.05 else 0.85
    assert np.std(estimates - true_effects) < max_ratio * np.std(observed - true_effects)


def reconcile_values(low, estimate, high, **arguments):
    posterior = PosteriorSummary(estimate=estimate, estimate_low=low, estimate_high=high)
    result = reconcile_posterior(posterior, **arguments)
    return result.estimate_low, result.estimate, result.estimate_high


@pytest.mark.parametrize("is_significant", [True, False, None])
def test_a_reconciled_posterior_agrees_with_the_test_and_the_range(is_significant):
    rng = np.random.default_rng(0)
    for _ in range(500):
        values = np.sort(rng.normal(0, rng.choice([1e-4, 0.02, 0.5]), 3)).round(4).tolist()
        effect, expected = rng.normal(), round(rng.uniform(0.01, 0.99), 4)
        low, estimate, high = reconcile_values(
            *values, effect=effect, is_significant=is_significant, expected_win_rate=expected
        )
        assert -expected <= low <= estimate <= high <= round(1 - expected, 4)
        if is_significant:
            assert low * effect > 0 and high * effect > 0
        elif is_significant is None:
            assert (low, estimate, high) == pytest.approx(np.clip(values, -expected, 1 - expected))
        else:
            assert low <= 0 <= high


@pytest.mark.parametrize("mean", [-0.01, 0.02])
def test_a_significant_effect_gets_the_interval_of_the_truncated_posterior(mean):
    values = stats.norm.ppf([0.025, 0.5, 0.975], mean, 0.05).tolist()
    low, median, high = stats.truncnorm.ppf([0.025, 0.5, 0.975], -mean / 0.05, np.inf, mean, 0.05)
    actual = reconcile_values(*values, effect=0.1, is_significant=True, expected_win_rate=0.5)
    assert actual == pytest.approx((low, mean if mean > 0 else median, high), abs=1e-4)


@pytest.mark.parametrize(
    ("values", "is_significant"),
    [((-0.05, -0.03, -0.01), True), ((-0.05, -0.02, 0.01), False), ((None, None, None), True)],
)
def test_a_consistent_or_unknown_posterior_is_unchanged(values, is_significant):
    arguments = {"effect": -0.1, "is_significant": is_significant, "expected_win_rate": 0.5}
    assert reconcile_values(*values, **arguments) == values
