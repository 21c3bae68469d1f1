"""Decomposes the excess win rate of a group into the sum of its parts, and a remainder.

The parts are the action effects of level 1 of the parts model. The remainder, such as a synergy
or a timing, is the coefficient that the group's contrast would get as one more term of that model.
The entry point is `EdgeDecomposer.decompose_edges`.
"""

from dataclasses import dataclass, fields

import numpy as np
lazy from scipy.special import expit

from mining.inference.action_sums import ActionSums
from mining.inference.parts.action_effects import ActionEffects
from mining.inference.sparse_contrasts import compress_contrasts
from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.stats.shrinkage import MixturePrior, PosteriorSummary
from mining.stats.sparse_rows import Matrix

# An action's association with a group has a probability of 1/2 of being systematic at this |z|.
_SYSTEMATIC_Z = 5.0
# Multiplies the James-Stein constant, because correlated actions have fewer degrees of freedom.
# Up to this factor the estimator stays minimax.
_JAMES_STEIN_FACTOR = 2
# The mean of the exponential prior on the standard deviation of the actions' log-odds.
_MEAN_PRIOR_DEVIATION = 0.05
_INTERVAL_Z = 1.96
# Actions x groups in one block, which has many temporaries of that shape.
_BLOCK_PRODUCTS = 2**16
_MIN_BLOCK_GROUPS = 16
# Lower bounds for a group that is collinear with the model's terms.
_MIN_INFORMATION, _MIN_RESIDUAL_FRACTION = 1e-3, 1e-4


@dataclass(frozen=True)
class EdgeDecomposition:
    """A group's true edge is `parts + remainder_loadings * remainder`.

    Each array has shape (group_count,). All but `remainder_loadings` are in win rate.
    """

    # The posterior mean and standard deviation of the edge if the true remainder is 0.
    parts: FloatArray
    parts_errors: FloatArray
    # The observed remainder, and its standard error.
    remainders: FloatArray
    remainder_errors: FloatArray
    # The fraction of a true remainder that the action effects have not absorbed into `parts`.
    remainder_loadings: FloatArray

    @classmethod
    def from_edges(cls, edges: FloatArray, standard_errors: FloatArray) -> EdgeDecomposition:
        """Return the decomposition of groups without parts: the remainder is the whole edge."""
        zeros = np.zeros(len(edges))
        return cls(zeros, zeros, edges, standard_errors, zeros + 1)

    def select_groups(self, is_selected: Mask) -> EdgeDecomposition:
        """Return the decomposition of the groups that `is_selected` marks."""
        return EdgeDecomposition(
            *(getattr(self, field.name)[is_selected] for field in fields(self))
        )

    def compute_posterior_means(self, prior: MixturePrior) -> FloatArray:
        """Return the posterior mean of each edge, under `prior` on the remainders."""
        remainders = prior.compute_posterior_means(self.remainders, self.remainder_errors)
        return self.parts + self.remainder_loadings * remainders

    def summarize_posteriors(self, prior: MixturePrior) -> list[PosteriorSummary]:
        """Return each edge's posterior mean and 95% interval, under `prior` on the remainders.

        On each side, the margins of the remainder and of the parts are added in quadrature.
        """
        summaries = prior.summarize_posteriors(self.remainders, self.remainder_errors)
        rows = [(row.estimate_low, row.estimate, row.estimate_high) for row in summaries]
        remainder_margins = np.diff(np.array(rows, float).reshape(-1, 3)).T
        lower_margins, upper_margins = np.hypot(
            self.remainder_loadings * remainder_margins, _INTERVAL_Z * self.parts_errors
        )
        means = self.compute_posterior_means(prior)
        return [
            PosteriorSummary(
                estimate=round_ratio(mean),
                estimate_low=round_ratio(mean - lower_margin),
                estimate_high=round_ratio(mean + upper_margin),
            )
            for mean, lower_margin, upper_margin in zip(
                means, lower_margins, upper_margins, strict=True
            )
        ]


class EdgeDecomposer:
    """Holds the matrices of `effects` that all groups of one sample share."""

    def __init__(self, effects: ActionEffects) -> None:
        self._sums = ActionSums(effects)
        self._total_weight = max(self._sums.total_weight, _MIN_INFORMATION)
        self._fixed_count = effects.fixed_column_count

        # The fixed terms are integrated out, so the actions' matrices are Schur complements.
        fixed, actions = slice(self._fixed_count), slice(self._fixed_count, None)
        information = self._sums.information
        precision = information + np.diag(effects.penalties)
        self._fixed_covariance = np.linalg.inv(precision[fixed, fixed])
        fixed_projection = precision[actions, fixed] @ self._fixed_covariance
        explained = fixed_projection @ precision[fixed, actions]
        self._fixed_projection = fixed_projection.astype(np.float32)
        action_precision = precision[actions, actions] - explained
        self._covariance = np.linalg.inv(action_precision).astype(np.float32)
        action_information = np.diag(information[actions, actions] - explained).astype(np.float32)
        self._action_information = action_information.clip(_MIN_INFORMATION)[:, None]

        # Bayesian model averaging with the model in which no action has an effect.
        self._model_weight = _compute_model_probability(effects, action_precision)
        self._coefficients = (self._model_weight * effects.coefficients).astype(np.float32)
        self._nonlinear_variance = self._model_weight**2 * self._sums.nonlinear_variance

    def decompose_edges(self, contrasts: Matrix, standard_errors: FloatArray) -> EdgeDecomposition:
        """Decompose the excess win rate of each column of `contrasts`, which has a row per game.

        `contrasts` is dense or sparse. `standard_errors` are those of the excess win rates under
        the null model.
        """
        sums = self._sums.sum_groups(compress_contrasts(contrasts), self._model_weight)
        return self._decompose_sums(*sums, standard_errors)

    def decompose_actions(
        self, action_indices: Indices, discordant_counts: FloatArray, standard_errors: FloatArray
    ) -> EdgeDecomposition:
        """As `decompose_edges`, for the model's own actions, without a pass over the games."""
        sums = self._sums.sum_actions(action_indices, discordant_counts, self._model_weight)
        return self._decompose_sums(*sums, standard_errors)

    def _decompose_sums(
        self, products: FloatArray, sums: FloatArray, standard_errors: FloatArray
    ) -> EdgeDecomposition:
        """Decompose edges from a result of `ActionSums`, in blocks of groups."""
        block_size = max(_MIN_BLOCK_GROUPS, _BLOCK_PRODUCTS // max(1, products.shape[1]))
        starts = range(0, max(1, len(standard_errors)), block_size)
        blocks = [
            self._decompose_block(
                products[groups].T.astype(np.float32, order="C"),
                sums[groups].T,
                standard_errors[groups],
            )
            for groups in (slice(start, start + block_size) for start in starts)
        ]
        names = [field.name for field in fields(EdgeDecomposition)]
        return EdgeDecomposition(
            *(np.concatenate([getattr(block, name) for block in blocks]) for name in names)
        )

    def _decompose_block(
        self,
        cross_products: FloatArray,
        sums: FloatArray,
        standard_errors: FloatArray,
    ) -> EdgeDecomposition:
        """Implement `decompose_edges` from sums over games. Each array has a column per group."""
        edge_sums, (counts, null_information, raw_information) = np.split(sums, 2)
        counts = counts.clip(1)
        fitted_edges, nonlinear_edges, residual_edges = edge_sums / counts
        fixed_products, products = np.split(cross_products, [self._fixed_count])
        products = products - self._fixed_projection @ fixed_products
        explained = (fixed_products * (self._fixed_covariance @ fixed_products)).sum(0)
        information = (raw_information - explained).clip(_MIN_INFORMATION).astype(np.float32)

        mean_weights = (raw_information.clip(_MIN_INFORMATION) / counts).astype(np.float32)
        chance_variances = self._action_information * (
            information * mean_weights / self._total_weight
        )
        systematic_products, product_variances = _shrink_cross_products(products, chance_variances)
        chance_edges = self._coefficients @ (products - systematic_products) / counts
        nonlinear_bounds = _INTERVAL_Z**2 * self._nonlinear_variance / counts
        # A non-negative garrote: all of a nonlinear edge is chance, unless it is significant.
        chance_fractions = (nonlinear_bounds / (nonlinear_edges**2).clip(1e-12)).clip(max=1)
        chance_edges += chance_fractions * nonlinear_edges
        composition_variances = self._coefficients**2 @ product_variances / counts**2

        regression = self._model_weight * (self._covariance @ products) / information
        residual_fractions = (1 - (products * regression).sum(0)).clip(_MIN_RESIDUAL_FRACTION)
        parts_variances = (systematic_products * (self._covariance @ systematic_products)).sum(0)
        # The action effects explain some of the responses' variance under the null model.
        variances = standard_errors**2 * (
            raw_information.clip(_MIN_INFORMATION) / null_information.clip(_MIN_INFORMATION)
        )
        return EdgeDecomposition(
            parts=fitted_edges - chance_edges,
            parts_errors=np.sqrt(variances * parts_variances / information + composition_variances),
            remainders=residual_edges / residual_fractions,
            remainder_errors=np.sqrt(variances / residual_fractions),
            remainder_loadings=(1 - (systematic_products * regression).sum(0)).clip(0, 1),
        )


def _compute_model_probability(effects: ActionEffects, action_precision: FloatArray) -> float:
    """Return the posterior probability that the actions have effects, rather than none.

    `action_precision` is the posterior precision matrix of `effects.coefficients`. Their prior
    deviation was fitted, and a few hundred games often suggest a large one by chance. So the
    Laplace approximation of the Bayes factor is discounted by an exponential prior on it.
    """
    coefficients, penalties = effects.coefficients, effects.penalties[effects.fixed_column_count :]
    log_determinant = np.linalg.slogdet(action_precision)[1] - np.log(penalties).sum()
    log_bayes_factor = (coefficients @ action_precision @ coefficients - log_determinant) / 2
    prior_deviation = (penalties**-0.5).max(initial=0)
    return float(expit(log_bayes_factor - prior_deviation / _MEAN_PRIOR_DEVIATION))


def _shrink_cross_products(
    products: FloatArray, chance_variances: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and variance of the part of `products` that recurs in new games.

    `products` are the weighted cross products of the actions' and the groups' contrasts, shape
    (action_count, group_count). `chance_variances` are their variances under independence.

    Strong associations, which include a pattern's own actions, are kept. The others get a
    James-Stein estimate, whose target is proportional to each action's frequency: in a draft, a
    pattern's own picks displace all other picks alike.
    """
    # The logistic function of the squared z-score's distance below the threshold.
    is_weak = (1 + np.tanh((_SYSTEMATIC_Z**2 - products**2 / chance_variances) / 4)) / 2
    slopes = (is_weak * products).sum(0) / (is_weak * chance_variances).sum(0).clip(1e-12)
    deviations = products - slopes * chance_variances
    chi_squares = (is_weak * deviations**2 / chance_variances).sum(0)
    shrinkage = _JAMES_STEIN_FACTOR * is_weak.sum(0) / chi_squares.clip(1e-12)
    chance_fractions = np.multiply(is_weak, shrinkage.clip(max=1), out=is_weak)
    deviations *= chance_fractions
    return np.subtract(products, deviations, out=deviations), (
        1 - chance_fractions
    ) * chance_variances
