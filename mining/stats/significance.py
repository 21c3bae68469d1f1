"""Test statistics, multiple-testing corrections, and metrics of predicted probabilities."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from mining.runtime.array_types import AnyArray, FloatArray, Indices, IntArray, Mask

# A result with at most this q-value is significant.
SIGNIFICANT_Q_VALUE = 0.05
MIN_SCORE_VARIANCE = 1e-6
# The likelihood ratio is evaluated at these fractions of a Newton step, until it reaches
# MIN_CONFIRMED_SHARE of the squared score statistic.
STEP_FRACTIONS = (1, 0.7, 0.5, 0.3, 0.15)
MIN_CONFIRMED_SHARE = 0.98
_MAX_EXPONENT = 500
# The temporaries of a block of this many cells fit in the CPU cache.
_BLOCK_CELLS = 2**15
CORRELATION_SAMPLE_ROWS = 4000
MIN_CLUSTER_CORRELATION = 0.5
# The correlations of this many possible representatives take little longer than those of one.
_CORRELATION_BATCH_SIZE = 32
# The share of alpha for each family: single actions, actions in a time window, pairs, and each
# longer pattern size.
FAMILY_ALPHA_SHARES = (0.7, 0.1, 0.12, 0.04)
# This part of the single actions' share is divided equally, and the rest by score variance.
UNIFORM_WEIGHT_SHARE = 0.15


def compute_p_value(z: float, multiplier: float = 1) -> float:
    """Return the two-sided normal p-value of `z` times the Bonferroni `multiplier`.

    The result is at most 1, and is rounded to three significant digits.
    """
    return float(f"{min(1.0, multiplier * math.erfc(abs(z) / math.sqrt(2))):.3g}")


def compute_critical_z(alpha: float, multipliers: Any) -> Any:
    """Return the smallest |z| that is significant at the two-sided level `alpha / multipliers`.

    `multipliers` is a Bonferroni multiplier or an array of them, and the result has its shape.
    """
    return -ndtri(np.maximum(alpha / 2 / multipliers, 1e-300))


def compute_q_values(p_values: FloatArray) -> FloatArray:
    """Return the Benjamini-Hochberg adjusted p-values, in the order of `p_values`."""
    descending, q_values = np.argsort(-p_values), np.zeros(len(p_values))
    ranks = np.arange(len(p_values), 0, -1)
    q_values[descending] = np.minimum.accumulate(p_values[descending] * len(p_values) / ranks)
    return q_values


def compute_response_variances(probabilities: FloatArray, is_draw: Mask) -> FloatArray:
    """Return each game's expected squared residual, given whether it was drawn.

    That is p(1 - p) for a decided game and (p - 0.5)**2 for a draw, where p is the win probability.
    """
    return np.where(is_draw, (probabilities - 0.5) ** 2, probabilities * (1 - probabilities))


def compute_z_scores(
    columns: FloatArray, log_odds: FloatArray, is_draw: Mask, counts: FloatArray | None = None
) -> FloatArray:
    """Return a signed z statistic for adding each column to a logistic model.

    It is the score statistic, capped by the root of the likelihood-ratio statistic, because the
    score test overstates a few improbable wins. A short line search gives a lower bound of the
    likelihood ratio.

    Args:
        columns: The predictors to test separately, shape (game_count, column_count).
        log_odds: The null log-odds of each game's first side, which won unless `is_draw`.
        is_draw: Whether each game was drawn.
        counts: How many games each element of `columns` stands for. The default is 1.
    """
    block_size = max(1, _BLOCK_CELLS // max(1, columns.shape[1]))
    blocks = [slice(start, start + block_size) for start in range(0, len(columns), block_size)]
    loss_probabilities, draws = 1 / (1 + np.exp(log_odds)), np.flatnonzero(is_draw)
    draw_residuals, draw_columns = loss_probabilities[draws] - 0.5, columns[draws]
    weighted = draw_columns if counts is None else draw_columns * counts[draws]
    draw_scores = draw_residuals @ weighted
    draw_variances = draw_residuals**2 @ (weighted * draw_columns)
    loss_probabilities[draws] = 0  # The sums over `blocks` are then those of the decided games.
    scores, variances = draw_scores.copy(), draw_variances.copy()
    for rows in blocks:
        weighted = columns[rows] if counts is None else columns[rows] * counts[rows]
        residuals = loss_probabilities[rows]
        scores += residuals @ weighted
        variances += (residuals * (1 - residuals)) @ (weighted * columns[rows])
    is_informative = variances > MIN_SCORE_VARIANCE
    newton_steps = scores / np.maximum(variances, MIN_SCORE_VARIANCE) * is_informative
    chi_squares, log_ratios = newton_steps * scores, np.zeros(len(scores))

    # Draws enter the log-likelihood by its quadratic approximation.
    for fraction in STEP_FRACTIONS:
        pending = np.flatnonzero(2 * log_ratios < MIN_CONFIRMED_SHARE * chi_squares)
        if not len(pending):
            break
        steps, gains = fraction * newton_steps[pending], np.zeros(len(pending))
        selected = slice(None) if len(pending) == len(scores) else pending
        for rows in blocks:
            terms = -steps * columns[rows, selected]
            np.expm1(terms.clip(max=_MAX_EXPONENT) if terms.max() > _MAX_EXPONENT else terms, terms)
            terms *= loss_probabilities[rows, None]
            np.log1p(terms, terms)
            gains -= (terms if counts is None else terms * counts[rows, selected]).sum(0)
        gains += steps * draw_scores[pending] - steps**2 * draw_variances[pending] / 2
        log_ratios[pending] = np.maximum(log_ratios[pending], gains)
    return np.sign(scores) * np.sqrt(np.minimum(chi_squares, 2 * log_ratios))


def compute_two_proportion_z(
    first_counts: IntArray, first_total: int, second_counts: IntArray, second_total: int
) -> FloatArray:
    """Return z statistics for `first_counts / first_total - second_counts / second_total`.

    Each is the pooled two-proportion statistic, capped by the arcsine-transformed one, which is
    more conservative near 0 and 1. It is 0 if their signs differ.
    """
    first_angles = np.arcsin(np.sqrt((first_counts + 0.5) / (first_total + 1)))
    second_angles = np.arcsin(np.sqrt((second_counts + 0.5) / (second_total + 1)))
    pooled = (first_counts + second_counts + 0.5) / (first_total + second_total + 1)
    scale = math.sqrt(1 / first_total + 1 / second_total)
    arcsine_z = 2 * (first_angles - second_angles) / scale
    differences = first_counts / first_total - second_counts / second_total
    pooled_z = differences / np.sqrt(pooled * (1 - pooled)) / scale
    signs = np.sign(pooled_z)
    return signs * np.minimum(np.abs(pooled_z), (arcsine_z * signs).clip(0))


def iter_column_clusters(
    matrix: AnyArray, column_order: Indices, max_clusters: int
) -> Iterator[tuple[int, Indices]]:
    """Cluster the columns of `matrix` greedily, and yield (representative, other members).

    The representative is the first unassigned column in `column_order`. Its members are the
    unassigned columns whose absolute correlation with it, on a sample of rows, exceeds
    MIN_CLUSTER_CORRELATION. At most `max_clusters` are yielded.
    """
    row_stride = len(matrix) // CORRELATION_SAMPLE_ROWS + 1
    sample = matrix[::row_stride].take(column_order, 1).astype(np.float32)
    means = sample.mean(0)
    sample -= means
    sample /= np.sqrt((sample**2).sum(0)) + 1e-9
    is_unassigned = np.ones(len(column_order), bool)
    correlations: dict[int, FloatArray] = {}
    for cluster_index in range(max_clusters):
        if not is_unassigned.any():
            return
        first = int(is_unassigned.argmax())
        if first not in correlations:
            batch_size = min(_CORRELATION_BATCH_SIZE, max_clusters - cluster_index)
            batch = np.flatnonzero(is_unassigned)[:batch_size]
            correlations = dict(zip(batch.tolist(), sample.take(batch, 1).T @ sample, strict=True))
        is_unassigned[first] = False
        is_similar = np.abs(correlations[first]) > MIN_CLUSTER_CORRELATION
        # Columns of all ones are identical, but have no correlation.
        is_similar |= (means == means[first]) & (means == 1)
        yield int(column_order[first]), column_order[is_unassigned & is_similar]
        is_unassigned &= ~is_similar


def compute_log_loss(log_odds: FloatArray, responses: FloatArray | float = 1) -> float:
    """Return the mean cross-entropy, in nats, of predicted `log_odds` for `responses` in [0, 1]."""
    return float((np.logaddexp(0, -log_odds) + (1 - responses) * log_odds).mean())


def compute_calibration_error(
    log_odds: FloatArray, responses: FloatArray | float = 1, bin_count: int = 10
) -> float:
    """Return the expected calibration error of `log_odds`, over `bin_count` equal-count bins.

    The first side is always the winner, so each game is viewed from a random side.
    """
    is_first = np.random.default_rng(0).random(len(log_odds)) < 0.5
    observed = np.where(is_first, responses, 1 - responses)
    predicted = 0.5 + np.tanh(np.where(is_first, log_odds, -log_odds) / 2) / 2
    bins = np.array_split((observed - predicted)[np.argsort(predicted, kind="stable")], bin_count)
    return float(sum(abs(residuals.sum()) for residuals in bins) / len(observed))


class HypothesisCounts(NamedTuple):
    """The hypotheses of one search."""

    family_sizes: IntArray  # By family; see FAMILY_ALPHA_SHARES.
    action_variance: float = 0  # The sum of the score variances of family 0.


@dataclass(frozen=True)
class WeightedBonferroni:
    """A weighted Bonferroni correction that gives most of `alpha` to simple hypotheses."""

    family_sizes: IntArray
    action_variance: float
    alpha: float

    @classmethod
    def from_counts(cls, searches: Sequence[HypothesisCounts], alpha: float) -> WeightedBonferroni:
        """Return one correction at the family-wise level `alpha` for all of `searches`."""
        family_count = max((len(search.family_sizes) for search in searches), default=1)
        family_sizes = np.zeros(family_count, np.int64)
        for search in searches:
            family_sizes[: len(search.family_sizes)] += search.family_sizes
        return cls(family_sizes, sum(search.action_variance for search in searches), alpha)

    @property
    def hypothesis_count(self) -> int:
        return int(self.family_sizes.sum())

    def compute_multipliers(
        self, families: Indices, score_variances: FloatArray | None = None
    ) -> FloatArray:
        """Return the factor by which to multiply each hypothesis's p-value.

        `families` is each hypothesis's family. With `score_variances`, of the same shape, a
        hypothesis of family 0 with a larger variance gets a smaller factor.
        """
        last_family = len(FAMILY_ALPHA_SHARES) - 1
        shares = np.take(
            FAMILY_ALPHA_SHARES, np.arange(len(self.family_sizes)).clip(0, last_family)
        )
        shares /= max(shares[self.family_sizes > 0].sum(), 1e-9)
        multipliers = (self.family_sizes / shares)[families]
        if score_variances is None or not self.action_variance:
            return multipliers
        weights = (
            UNIFORM_WEIGHT_SHARE
            + (1 - UNIFORM_WEIGHT_SHARE)
            * score_variances
            * self.family_sizes[0]
            / self.action_variance
        )
        return np.maximum(1, np.where(families == 0, multipliers / weights, multipliers))
