"""Empirical Bayes shrinkage of observed excess win rates.

The prior is a mixture of zero-mean normals, fitted to many observed effects (Stephens, False
discovery rates: a new deal, 2017). If those are chosen independently of the results, selecting
the best of any number of candidates does not bias its posterior mean.

Entry points: `MixturePrior.from_observations` and `reconcile_posterior`.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray
from mining.schema.records import UNSET, declare_field, record

# The standard deviations of the mixture's components. The first stands for no effect.
COMPONENT_SCALES = np.array([0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32])
_IS_NULL = COMPONENT_SCALES[0] == COMPONENT_SCALES
_IS_PENALIZED = COMPONENT_SCALES >= 0.04
_IS_TAIL = COMPONENT_SCALES >= 0.08
# Added to the null component's count. A few observations would often suggest effects by chance.
NULL_PSEUDOCOUNT = 2.0
# Subtracted from each wide component's count if the observations are only a sample of all
# hypotheses: that many may be large by chance.
TAIL_PENALTY = 0.5
# The prior probability that one of all hypotheses has a large effect, even if no observation has.
MIN_TAIL_WEIGHT = 0.05
# Fewer hypotheses than this cannot determine a prior: their fit collapses onto the null component.
# It is mixed with a weakly informative prior, whose share falls linearly to 0 at this count.
MIN_HYPOTHESES_FOR_FIT = 20
# That prior's weights: most effects are within 5 points, and few exceed 15.
DEFAULT_WEIGHTS = np.array([0.1, 0.1, 0.15, 0.25, 0.25, 0.12, 0.025, 0.005])
MIN_COMPONENT_WEIGHT = 1e-12
MAX_PRIOR_VARIANCE_ERROR = 0.05**2
EM_ITERATIONS = 150
INTERVAL_QUANTILES = np.array([[0.025], [0.975]])
BISECTION_STEPS = 16
# Texts show tenths of a point, so a bound nearer to 0 than this would read as 0.
MIN_NONZERO_BOUND = 0.001


@record
class PosteriorSummary:
    estimate: float | None = declare_field(
        "The edge to expect in new games, allowing for luck and the search.", default=UNSET
    )
    estimate_low: float | None = declare_field("Of its 95% interval.", default=UNSET)
    estimate_high: float | None = UNSET


def reconcile_posterior(
    posterior: PosteriorSummary,
    *,
    effect: float,
    is_significant: bool | None,
    expected_win_rate: float,
) -> PosteriorSummary:
    """Return `posterior`, consistent with a test of the observed `effect` and with its range.

    A test that rejects 0 determines the sign of the effect, so an interval that contains 0 or the
    other sign is conditioned on that sign. A test that does not reject 0 leaves it in the
    confidence set, so the interval is extended to 0, which cannot lower its coverage. The estimate
    changes only if it would be outside the interval. `is_significant` is None without a test.

    All values are then clipped to [-expected_win_rate, 1 - expected_win_rate]. A `posterior`
    without values is returned unchanged.
    """
    estimate, low, high = posterior.estimate, posterior.estimate_low, posterior.estimate_high
    if not (isinstance(estimate, float) and isinstance(low, float) and isinstance(high, float)):
        return posterior
    if is_significant and effect > 0:
        estimate, low, high = _condition_on_positive(estimate, low, high)
    elif is_significant:
        estimate, high, low = (-value for value in _condition_on_positive(-estimate, -high, -low))
    elif is_significant is not None:
        low, high = min(low, 0.0), max(high, 0.0)
    minimum = -round_ratio(expected_win_rate)
    estimate, low, high = (
        round_ratio(min(max(value, minimum), 1 + minimum)) for value in (estimate, low, high)
    )
    return PosteriorSummary(estimate=estimate, estimate_low=low, estimate_high=high)


def _condition_on_positive(estimate: float, low: float, high: float) -> tuple[float, float, float]:
    """Return (estimate, low, high) of a posterior, given that the effect is positive.

    The posterior is approximated by two half-normals that meet at `estimate` and have the 95%
    interval [low, high], and is truncated at 0. If `estimate` is below the new interval, the
    truncated distribution's median replaces it.
    """
    if low >= MIN_NONZERO_BOUND:
        return estimate, low, high
    half_widths = np.maximum([estimate - low, high - estimate], MIN_NONZERO_BOUND)
    lower_scale, upper_scale = half_widths / ndtri(0.975)
    log_positive_mass = log_ndtr(estimate / (lower_scale if estimate > 0 else upper_scale))
    z_scores = -ndtri_exp(log_positive_mass + np.log([0.975, 0.5, 0.025]))
    quantiles = estimate + z_scores * np.where(z_scores < 0, lower_scale, upper_scale)
    low, median, high = np.maximum(quantiles, MIN_NONZERO_BOUND).tolist()
    return (estimate if estimate >= low else median), low, high


def _compute_likelihoods(
    effects: FloatArray, standard_errors: FloatArray, component_variances: FloatArray
) -> FloatArray:
    """Return marginal likelihoods, shape (effect_count, component_count), with row maxima of 1."""
    variances = standard_errors[:, None] ** 2 + component_variances
    log_likelihoods = -(effects[:, None] ** 2 / variances + np.log(variances)) / 2
    return np.exp(log_likelihoods - log_likelihoods.max(1, keepdims=True, initial=-np.inf))


@dataclass(frozen=True)
class MixturePrior:
    """A prior on true effects: zero-mean normals with the standard deviations COMPONENT_SCALES.

    In every method, `effects` and `standard_errors` have shape (effect_count,).
    """

    weights: FloatArray  # Of each component. They sum to 1.
    # The standard error of the prior's variance: the observations cannot tell this much from 0.
    prior_variance_error: float

    @classmethod
    def from_observations(
        cls,
        effects: FloatArray,
        standard_errors: FloatArray,
        independent_count: float = math.inf,
        hypothesis_count: float = 0,
    ) -> MixturePrior:
        """Fit the mixture weights to observed `effects` by penalized expectation-maximization.

        `independent_count` caps the effective number of observations, for correlated effects.
        `hypothesis_count` is the size of the population that the observations were sampled from.
        A population below MIN_HYPOTHESES_FOR_FIT relies partly on DEFAULT_WEIGHTS.
        """
        observed_count = len(effects)
        effective_count = min(observed_count, independent_count)
        likelihoods = _compute_likelihoods(effects, standard_errors, COMPONENT_SCALES**2)
        weights = np.full(len(COMPONENT_SCALES), 1 / len(COMPONENT_SCALES))
        pseudocounts = NULL_PSEUDOCOUNT * _IS_NULL
        if hypothesis_count > observed_count:
            pseudocounts -= TAIL_PENALTY * _IS_PENALIZED * (1 - observed_count / hypothesis_count)
        for _ in range(EM_ITERATIONS):
            component_counts = weights * (1 / (likelihoods @ weights) @ likelihoods)
            shares = component_counts / max(1, observed_count)
            previous_bytes = weights.tobytes()
            weights = np.maximum(effective_count * shares + pseudocounts, MIN_COMPONENT_WEIGHT)
            weights /= weights.sum()
            if weights.tobytes() == previous_bytes:  # An exact fixed point.
                break
        population_size = max(hypothesis_count, observed_count, 2)
        default_share = max(0, 1 - population_size / MIN_HYPOTHESES_FOR_FIT)
        weights += default_share * (DEFAULT_WEIGHTS - weights)
        weights += _IS_TAIL / _IS_TAIL.sum() * MIN_TAIL_WEIGHT / population_size
        precision = np.sum(standard_errors**-4.0) * effective_count / max(1, observed_count)
        variance_error = min(math.sqrt(2 / max(precision, 1)), MAX_PRIOR_VARIANCE_ERROR)
        return cls(weights / weights.sum(), variance_error)

    def _compute_posterior(
        self, effects: FloatArray, standard_errors: FloatArray, extra_variance: float
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the posterior mixtures' weights, means and standard deviations.

        Each has shape (effect_count, component_count). `extra_variance` widens every component.
        """
        variances = COMPONENT_SCALES**2 + extra_variance
        weights = _compute_likelihoods(effects, standard_errors, variances) * self.weights
        reliabilities = variances / (variances + standard_errors[:, None] ** 2)
        deviations = np.sqrt(reliabilities) * standard_errors[:, None]
        return weights / weights.sum(1, keepdims=True), reliabilities * effects[:, None], deviations

    def compute_posterior_means(
        self, effects: FloatArray, standard_errors: FloatArray
    ) -> FloatArray:
        """Return the posterior mean of each true effect: its observed value, shrunk toward 0."""
        weights, means, _ = self._compute_posterior(effects, standard_errors, 0)
        return (weights * means).sum(1)

    def summarize_posteriors(
        self, effects: FloatArray, standard_errors: FloatArray
    ) -> list[PosteriorSummary]:
        """Return each effect's posterior mean and equal-tailed 95% credible interval, rounded.

        The interval uses a prior widened by twice `prior_variance_error`, and includes the mean.
        """
        weights, means, deviations = self._compute_posterior(
            effects, standard_errors, 2 * self.prior_variance_error
        )
        bounds, step = np.zeros((2, len(effects))), 0.5
        for _ in range(BISECTION_STEPS):
            cdf = (weights * ndtr((bounds[:, :, None] - means) / deviations)).sum(2)
            bounds += np.where(cdf < INTERVAL_QUANTILES, step, -step)
            step /= 2
        posterior_means = self.compute_posterior_means(effects, standard_errors)
        return [
            PosteriorSummary(
                estimate=round_ratio(mean),
                estimate_low=round_ratio(min(low, mean)),
                estimate_high=round_ratio(max(high, mean)),
            )
            for mean, low, high in zip(posterior_means, *bounds, strict=True)
        ]
