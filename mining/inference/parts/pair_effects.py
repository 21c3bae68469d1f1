"""Level 2 of the parts model: synergies within a side, and counters across the sides.

A pair's effect is a score statistic of the level 1 residuals, adjusted for all single actions, and
shrunk by a mixture prior for its kind. Its coefficient, for prediction, is also shrunk toward a
low-rank approximation of all pairs. The entry point is `fit_pair_effects`.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import expit

from mining.inference.parts.action_effects import ActionEffects, BaselineModel
from mining.inference.parts.side_actions import SideActions
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.arrays import iter_batches
from mining.runtime.limits import Budget
from mining.stats.design_columns import WEAK_L2_PENALTY
from mining.stats.shrinkage import MixturePrior
from mining.stats.significance import compute_response_variances

# Only the most frequent actions have pair terms: time and memory grow with the cube of this.
MAX_PAIRED_ACTION_COUNT = 256
# The axis of length 2 in the arrays of `PairEffects`.
PAIR_KINDS = ("synergy", "counter")
# A pair with less Fisher information than 20 even games is not tested, and has no effect.
_MIN_INFORMATION = 5
# The games of a block fit in the CPU cache, but update each pair's sums several times.
_MIN_BLOCK_PAIRS, _BLOCK_PAIRS_PER_COLUMN = 2**17, 8
# Without this bound, one strong pair would be a singular vector, and be shrunk as one.
_MAX_LOW_RANK_Z_SCORE = 3


@dataclass(frozen=True, eq=False)
class PairEffects:
    """The arrays have shape (2, pair_count): a row for each of PAIR_KINDS.

    Pair p is of the actions `list_pairs(len(actions.items))[:, p]`. A counter's effect is for the
    side with the first of them. Edges are in win rate, and coefficients in log-odds.
    """

    actions: SideActions
    is_tested: Mask
    edges: FloatArray
    standard_errors: FloatArray
    priors: list[MixturePrior]  # For each of PAIR_KINDS.
    coefficients: FloatArray
    # To add to level 1's `all_coefficients`, which absorbed the pairs' main effects.
    main_effect_corrections: FloatArray

    def build_matrices(self) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients by action and action: symmetric synergies, and counters.

        With indicator vectors a and b of the sides' actions, the pairs add to a's log-odds
        (a'Sa - b'Sb) / 2 + a'Cb.
        """
        action_count = len(self.actions.items)
        synergies, counters = matrices = np.zeros((2, action_count, action_count))
        matrices[:, *list_pairs(action_count)] = self.coefficients
        return synergies + synergies.T, counters - counters.T


def list_pairs(action_count: int) -> Indices:
    """Return the lower and the higher action index of each pair, shape (2, pair_count)."""
    return np.array(np.triu_indices(action_count, 1))


def fit_pair_effects[Model: BaselineModel](
    effects: ActionEffects[Model], budget: Budget
) -> PairEffects:
    """Estimate all pairs of the frequent actions of `effects`, in two passes over the games."""
    actions = effects.actions.take_frequent_actions(MAX_PAIRED_ACTION_COUNT)
    null_model, probabilities = effects.null_model, expit(effects.log_odds)
    weights = null_model.is_included * probabilities * (1 - probabilities)
    residuals = null_model.is_included * (null_model.responses - probabilities)
    variances = null_model.is_included * compute_response_variances(
        probabilities, null_model.is_draw
    )
    main_columns = slice(effects.fixed_column_count + len(actions.items))
    design = effects.implicit_design.replace_flags(actions.flags)
    main_information = effects.information[main_columns, main_columns]
    # Without level 1's penalty, so that what it shrinks away is not attributed to pairs.
    covariance = np.linalg.inv(main_information + WEAK_L2_PENALTY * np.eye(len(main_information)))

    column_count = len(actions.items) * (len(actions.items) - 1)
    sums, cross_products = np.zeros((column_count, 3)), np.zeros((column_count, len(covariance)))
    entry_counts = np.diff(actions.flags.indptr).astype(np.int64)
    block_size = max(_MIN_BLOCK_PAIRS, _BLOCK_PAIRS_PER_COLUMN * column_count)
    blocks = list(iter_batches(entry_counts**2 // 2 + 1, block_size))
    scoring, scaling = budget.slice_progress(0, 0.8), budget.slice_progress(0.8, 1)
    for index, rows in enumerate(blocks):
        scoring.report_progress(index / len(blocks))
        design.add_pair_sums(
            rows, (weights, residuals, null_model.is_included), cross_products, sums
        )
    scores, raw_information, game_counts = sums.T
    _, main_scores = design.sum_products(lambda rows: (weights[rows], residuals[rows]))
    projections = cross_products @ covariance
    scores -= projections @ main_scores
    information = raw_information - np.einsum("ij,ij->i", projections, cross_products)
    is_tested = information >= _MIN_INFORMATION
    information = information.clip(_MIN_INFORMATION)

    # A game's weight is the slope of its win probability, which converts log-odds to win rate.
    slopes = np.where(is_tested, raw_information / game_counts.clip(1), 1)
    dispersion = variances.sum() / weights.sum() if variances.any() else 1  # Below 1 with draws.
    edges = (is_tested * slopes * scores / information).reshape(2, -1)
    errors = (slopes * np.sqrt(dispersion / information)).reshape(2, -1)
    is_tested = is_tested.reshape(2, -1)
    priors, estimates = [], np.zeros_like(edges)
    for kind, tested in enumerate(is_tested):
        observations = edges[kind, tested], errors[kind, tested]
        priors.append(MixturePrior.from_observations(*observations))
        estimates[kind, tested] = priors[kind].compute_posterior_means(*observations)
        z_scores = _denoise_z_scores(edges[kind] / errors[kind], len(actions.items), kind)
        if len(low_rank := (z_scores * errors[kind])[tested]) and low_rank.any():
            remainders = observations[0] - low_rank, observations[1]
            low_rank += MixturePrior.from_observations(*remainders).compute_posterior_means(
                *remainders
            )
            # The low-rank part contains some of each pair's own noise, so both get equal weight.
            estimates[kind, tested] = (estimates[kind, tested] + low_rank) / 2

    coefficients = estimates.ravel() / slopes
    corrections = np.zeros(len(effects.all_coefficients))
    corrections[main_columns] = -coefficients @ projections
    joint_log_odds = design.multiply_rows(slice(0, len(actions)), corrections[main_columns])
    for index, rows in enumerate(blocks):
        scaling.report_progress(index / len(blocks))
        joint_log_odds[rows] += design.multiply_pair_rows(rows, coefficients)
    scale = _compute_joint_scale(coefficients, scores, information, weights @ joint_log_odds**2)
    coefficients = scale * coefficients.reshape(2, -1)
    return PairEffects(actions, is_tested, edges, errors, priors, coefficients, scale * corrections)


def _denoise_z_scores(z_scores: FloatArray, action_count: int, kind: int) -> FloatArray:
    """Return the low-rank part of the pairs' `z_scores`, through which similar actions share data.

    `kind` is an index of PAIR_KINDS. Singular values are shrunk by Gavish and Donoho's rule for
    unit noise, which sets those below 2 * sqrt(action_count) to 0.
    """
    matrix = np.zeros((action_count, action_count))
    matrix[*list_pairs(action_count)] = z_scores.clip(-_MAX_LOW_RANK_Z_SCORE, _MAX_LOW_RANK_Z_SCORE)
    left, values, right = np.linalg.svd(matrix + (1 - 2 * kind) * matrix.T)
    shrunken_values = np.sqrt((values**2 - 4 * action_count).clip(0))
    return ((left * shrunken_values) @ right)[*list_pairs(action_count)]


def _compute_joint_scale(
    coefficients: FloatArray, scores: FloatArray, information: FloatArray, joint_information: float
) -> float:
    """Return the factor, at most 1, that maximizes the joint posterior along `coefficients`.

    Each was estimated alone, so correlated pairs would count their common effect several times.
    `joint_information` is the Fisher information of their weighted sum.
    """
    slope = coefficients @ scores
    if slope <= 0:
        return 1
    excess_information = joint_information - information @ coefficients**2
    return float(slope / (slope + max(excess_information, 0)))
