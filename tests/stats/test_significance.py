"""Test statistics, intervals, corrections and metrics, against SciPy."""

import numpy as np
import pytest
from scipy import differentiate, optimize, special, stats

from mining.model.counts import compute_wilson_interval
from mining.stats import significance
from mining.stats.significance import HypothesisCounts, WeightedBonferroni, compute_z_scores
from tests.stats.reference import compute_negative_log_likelihood, simulate_games


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (1, 1), (0, 40), (7, 20), (9990, 10_000)])
def test_wilson_intervals_equal_scipys(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(0.95, "wilson")
    actual = compute_wilson_interval(np.array(wins), np.array(games))
    assert actual == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("multiplier", [1, 7.5, 10**6])
@pytest.mark.parametrize("z", [0, -1.2, 1.96, 5.5, -30])
def test_p_values_are_two_sided_and_multiplied(z, multiplier):
    expected = min(1, multiplier * 2 * stats.norm.sf(abs(z)))
    assert significance.compute_p_value(z, multiplier) == pytest.approx(expected, rel=5e-3, abs=0)


def test_critical_values_are_normal_quantiles():
    multipliers = np.array([1, 3.5, 1e4, 1e12])
    expected = stats.norm.isf(0.05 / 2 / multipliers)
    assert significance.compute_critical_z(0.05, multipliers) == pytest.approx(expected)


@pytest.mark.parametrize("count", [1, 2, 300])
def test_q_values_equal_scipys_benjamini_hochberg(count):
    p_values = (np.random.default_rng(count).random(count) ** 3).round(2)  # With ties and zeros.
    expected = stats.false_discovery_control(p_values, method="bh")
    assert significance.compute_q_values(p_values) == pytest.approx(expected)


def compute_reference_z(column, offsets):
    """Return the signed score and likelihood-ratio statistics, by numerical methods."""

    @np.vectorize
    def compute_loss(coefficient):
        return compute_negative_log_likelihood(offsets + coefficient * column, 1)

    score = -differentiate.derivative(compute_loss, 0.0).df
    information = stats.bernoulli.var(special.expit(offsets)) @ column**2
    min_loss = optimize.minimize_scalar(compute_loss, bounds=(-30, 30)).fun
    return score / np.sqrt(information), np.sign(score) * np.sqrt(2 * (compute_loss(0) - min_loss))


@pytest.mark.parametrize("seed", range(4))
def test_z_is_the_smaller_of_the_score_and_likelihood_ratio_statistics(seed):
    rng = np.random.default_rng(seed)
    design, offsets, _ = simulate_games(rng, 300, np.array([0, 0.3, -0.6, 1.2]), offset_scale=1)
    actual = compute_z_scores(design, offsets, np.zeros(300, bool))
    for z, column in zip(actual, design.T, strict=True):
        expected = min(compute_reference_z(column, offsets), key=abs)
        assert z == pytest.approx(expected, rel=0.01) and abs(z) <= abs(expected) + 1e-6


def test_the_likelihood_ratio_caps_a_few_improbable_wins():
    column, offsets = np.repeat([1.0, -1.0], [3, 17]), np.repeat([-4.0, 4.0], [3, 17])
    score_z, likelihood_ratio_z = compute_reference_z(column, offsets)
    [z] = compute_z_scores(column[:, None], offsets, np.zeros(20, bool))
    assert 0.97 * likelihood_ratio_z < z <= likelihood_ratio_z < 0.7 * score_z


def test_between_equal_sides_z_is_the_sign_test_and_ignores_draws():
    column, is_draw = np.repeat([1.0, -1.0, 0.0, 1.0], [70, 45, 30, 25]), np.arange(170) >= 145
    z = compute_z_scores(np.column_stack([column, 0 * column]), np.zeros(170), is_draw)
    assert z == pytest.approx([np.sqrt(stats.chisquare([70, 45]).statistic), 0])


def test_z_is_standard_normal_under_the_null_with_draws():
    rng = np.random.default_rng(0)
    design, offsets, responses = simulate_games(rng, 500, np.zeros(1500), 0.3, offset_scale=1)
    z = compute_z_scores(design, offsets, responses < 1)
    assert stats.kstest(z, "norm").pvalue > 0.01 and z.std() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize(
    ("first", "second", "tolerance"), [(200, 330, 0.01), (150, 440, 0.01), (8, 2, 0.25)]
)
def test_the_two_proportion_z_is_at_most_the_chi_square_tests(first, second, tolerance):
    table = [[first, 400 - first], [second, 900 - second]]
    magnitude = np.sqrt(stats.chi2_contingency(table, correction=False).statistic)
    [z] = significance.compute_two_proportion_z(np.array([first]), 400, np.array([second]), 900)
    ratio = z / (np.sign(first / 400 - second / 900) * magnitude)
    assert 1 - tolerance < ratio < 1.001


@pytest.mark.parametrize("family_sizes", [[30], [30, 200, 900], [0, 0, 50], [5, 0, 40, 70, 90, 9]])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_bonferroni_levels_sum_to_alpha(family_sizes, is_weighted):
    families = np.repeat(np.arange(len(family_sizes)), family_sizes)
    variances = np.random.default_rng(0).exponential(50, len(families))
    counts = HypothesisCounts(np.array(family_sizes), variances[families == 0].sum())
    correction = WeightedBonferroni.from_counts([counts], 0.05)
    multipliers = correction.compute_multipliers(families, variances if is_weighted else None)
    levels = 2 * stats.norm.sf(significance.compute_critical_z(0.05, multipliers))
    assert levels.sum() == pytest.approx(0.05)


def test_bonferroni_pools_searches_and_weights_actions_by_variance():
    searches = [HypothesisCounts(np.array([1]), 10), HypothesisCounts(np.array([1, 4, 6]), 30)]
    correction = WeightedBonferroni.from_counts(searches, 0.05)
    multipliers = correction.compute_multipliers(np.array([0, 0, 1, 2]), np.array([10, 30, 5, 5]))
    action_shares = 0.7 * (0.15 / 2 + 0.85 * np.array([0.25, 0.75]))
    assert correction.hypothesis_count == 12
    assert 1 / multipliers == pytest.approx(np.r_[action_shares, 0.1 / 4, 0.12 / 6] / 0.92)


def test_log_loss_is_the_mean_cross_entropy():
    rng = np.random.default_rng(0)
    log_odds, wins = rng.normal(0, 3, 200), rng.integers(2, size=200)
    probabilities = special.expit(log_odds)
    expected = -stats.bernoulli.logpmf(wins, probabilities).mean()
    assert significance.compute_log_loss(log_odds, wins) == pytest.approx(expected)
    expected_for_draws = -stats.bernoulli.logpmf([[0], [1]], probabilities).mean()
    assert significance.compute_log_loss(log_odds, 0.5) == pytest.approx(expected_for_draws)
    assert significance.compute_log_loss(np.array([-1000.0, 1000.0])) == 500


@pytest.mark.parametrize("predicted", [0.7, 0.9])
def test_the_calibration_error_is_the_distance_from_the_observed_rate(predicted):
    signs = np.where(np.random.default_rng(1).random(40_000) < 0.7, 1, -1)
    error = significance.compute_calibration_error(signs * special.logit(predicted))
    assert error == pytest.approx(predicted - 0.7, abs=0.01)


def test_columns_are_clustered_by_absolute_correlation():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 2000))
    matrix = np.column_stack([first, second, noise - first, first + 3 * noise, second])
    correlations = np.abs(stats.pearsonr(matrix, first[:, None], axis=0).statistic)
    assert correlations[2] > 0.5 > correlations[3]
    clusters = significance.iter_column_clusters(matrix, np.array([4, 0, 1, 2, 3]), 9)
    assert [(index, rest.tolist()) for index, rest in clusters] == [(4, [1]), (0, [2]), (3, [])]
