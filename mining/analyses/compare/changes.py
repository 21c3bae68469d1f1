"""Cluster scores for differences, group b minus group a, in pick rate and results.

In every function, `match_flags` has shape (game_count, pattern_count), and `in_b` says whether
each game is in group b.
"""

import numpy as np
lazy from scipy.special import expit

from mining.analyses.compare.evidence import ClusterScores, SideRows
from mining.inference.matching import compute_contrasts
from mining.inference.score_statistics import MIN_EFFECTIVE_GAMES, ScoreStatistics
from mining.runtime.array_types import Contrasts, FloatArray, Mask, SideFlags
from mining.stats.logistic import fit_logistic
from mining.stats.null_model import NullModel

_L2_PENALTY = 0.1


def compute_contrast_weights(in_b: Mask) -> FloatArray:
    """Return weights for which `weights @ values` is the mean in b minus the mean in a."""
    return np.where(in_b, 1 / in_b.sum(), -1 / (~in_b).sum())


def compute_propensity_residuals(in_b: Mask, covariates: FloatArray) -> FloatArray:
    """Return `in_b` minus its logistic fit on `covariates`, shape (game_count, covariate_count).

    Used as contrast weights, they cancel the groups' differences in the covariates.
    """
    design = np.column_stack([np.ones(len(in_b)), covariates])
    return in_b - expit(_fit_log_odds(design, np.zeros(len(in_b)), in_b))


def _fit_log_odds(design: FloatArray, offsets: FloatArray, responses: FloatArray) -> FloatArray:
    penalties, is_included = np.full(design.shape[1], _L2_PENALTY), np.ones(len(responses))
    return offsets + design @ fit_logistic(design, offsets, responses, is_included, penalties)


def score_pick_rate_change(
    rows: SideRows, match_flags: SideFlags, game_weights: FloatArray
) -> ClusterScores:
    """Score the change in the share of games that contain each pattern.

    `game_weights` are contrast weights or propensity residuals. If both sides of a game match,
    each is credited with half of it.
    """
    sums = rows.sum_matches(match_flags, game_weights[rows.game_indices], shared_credit=0.5)
    pick_rates = sums.totals / len(game_weights)
    return ClusterScores(
        sums.centered_by_cluster,
        min_variances=pick_rates * (1 - pick_rates) * (game_weights @ game_weights),
        observed_differences=sums.weighted_totals,
    )


def score_balance_change(
    rows: SideRows,
    match_flags: SideFlags,
    in_b: Mask,
    null_models: list[NullModel],
    covariate_flags: SideFlags | None = None,
) -> ClusterScores:
    """Score the change in each pattern's risk difference, against each group's own null model.

    `null_models` are those of a and b. `covariate_flags` are other patterns' matches to adjust for.
    """

    def score_group(is_b: bool) -> tuple[FloatArray, FloatArray, ScoreStatistics]:
        in_group, group_rows, model = in_b == is_b, rows[rows.in_b == is_b], null_models[is_b]
        statistics = ScoreStatistics.from_contrasts(compute_contrasts(match_flags[in_group]), model)
        log_odds = model.log_odds
        if covariate_flags is not None:
            covariates = compute_contrasts(covariate_flags[in_group]).astype(float)
            log_odds = _fit_log_odds(covariates, log_odds, model.responses)
        residuals = np.zeros(len(in_b))
        residuals[in_group] = model.responses - expit(log_odds)
        sample_sizes = statistics.effective_sample_sizes
        scales = (sample_sizes >= MIN_EFFECTIVE_GAMES) / np.maximum(sample_sizes, 1)
        weights = residuals[group_rows.game_indices] * (1 - 2.0 * group_rows.side_indices)
        cluster_sums, _, _ = group_rows.sum_matches(match_flags, weights, shared_credit=0)
        return cluster_sums * scales, statistics.score_variances * scales**2, statistics

    sums_a, variances_a, statistics_a = score_group(is_b=False)
    sums_b, variances_b, statistics_b = score_group(is_b=True)
    # The excess win rate also changes with the pick rate, and the risk difference does not. Both
    # are reported, so their changes must have the same sign.
    risk_changes = statistics_b.risk_differences - statistics_a.risk_differences
    excess_changes = statistics_b.excess_win_rates - statistics_a.excess_win_rates
    return ClusterScores(
        sums_b - sums_a,
        min_variances=(variances_a + variances_b) * (variances_a * variances_b > 0),
        observed_differences=risk_changes * (risk_changes * excess_changes > 0),
    )


def score_win_rate_change(
    rows: SideRows, contrast: Contrasts, in_b: Mask, null_model: NullModel, model_rows: slice
) -> ClusterScores:
    """Score the change in one side's win rate beyond `null_model`, as a single column.

    `contrast` selects each game's side: 1 for the first, -1 for the second, and 0 to skip the game.
    The games are the `model_rows` of `null_model`.
    """
    is_included = contrast != 0
    game_weights = np.zeros(len(in_b))
    game_weights[is_included] = compute_contrast_weights(in_b[is_included])
    game_weights *= contrast
    is_selected_side = contrast[rows.game_indices] == 1 - 2.0 * rows.side_indices
    terms = (game_weights * null_model.residuals[model_rows])[rows.game_indices] * is_selected_side
    return ClusterScores(
        rows.sum_by_cluster(terms)[..., None],
        min_variances=np.array([game_weights**2 @ null_model.variances[model_rows]]),
        observed_differences=np.array([game_weights @ (null_model.responses[model_rows] - 0.5)]),
    )
