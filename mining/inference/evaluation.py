"""The one evaluation of groups of games: counts, expectation, shrunken estimate and test.

A group is a set of sides: those that played a pattern, an action or an opening, or that had a
faction. Every analysis gets the figures that it shows for a group from `evaluate_groups`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mining.inference.decomposition import EdgeDecomposition
from mining.inference.findings import PatternRates
from mining.inference.hypothesis_tests import GroupTest, GroupTestResults
from mining.inference.outcomes import OutcomeCounts
from mining.inference.priors import PatternPrior
from mining.inference.score_statistics import ScoreStatistics
from mining.inference.side_groups import SideGroups
from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray, Indices
from mining.runtime.limits import Budget
from mining.stats.null_model import NullModel
from mining.stats.shrinkage import MixturePrior, PosteriorSummary, reconcile_posterior

_UNKNOWN_POSTERIOR = PosteriorSummary(estimate=None, estimate_low=None, estimate_high=None)


@dataclass(frozen=True)
class GroupEvaluation:
    """The figures of one group. Those that may be None are so without discordant games."""

    # Of all its sides, so a game counts twice if both sides are in the group.
    outcomes: OutcomeCounts
    # Of the games in which exactly one side is in the group. The rest refers to these.
    discordant_outcomes: OutcomeCounts
    expected_win_rate: float | None
    # Of the games that the null model includes, so without duplicates.
    excess_win_rate: float | None
    # Also None if the effective sample size is below 1.
    risk_difference: float | None
    posterior: PosteriorSummary
    # Also None without a test, or with too little information for it.
    p_value: float | None

    def to_rates(self) -> PatternRates:
        """Return the figures rounded, as results show them."""
        outcomes, expected = self.discordant_outcomes, self.expected_win_rate
        return PatternRates(
            posterior=self.posterior,
            decisive=outcomes.games,
            win_rate=outcomes.round_win_rate(),
            expected=None if expected is None else round_ratio(expected),
            edge=None if expected is None else round_ratio(outcomes.win_rate - expected),
            gap=None if self.risk_difference is None else round_ratio(self.risk_difference),
        )


@dataclass(frozen=True)
class MeasuredGroups:
    """One batch before shrinkage, so its `evaluations` have unknown posteriors."""

    evaluations: list[GroupEvaluation]
    statistics: ScoreStatistics
    standard_errors: FloatArray  # Of the excess win rates, by the batch's test.


def evaluate_groups(
    batches: Sequence[SideGroups],
    budget: Budget,
    *,
    prior: PatternPrior | None = None,
    test: GroupTest | None = None,
) -> list[GroupEvaluation]:
    """Evaluate the groups of all `batches`, in order, each against its batch's null model.

    Excess win rates are shrunk by empirical Bayes towards the sum of their parts under `prior`,
    which requires a single batch. Without it they are shrunk towards 0, by a prior that is fitted
    to the groups themselves, which must then be selected regardless of who won. `test` gives the
    p-values within each batch.
    """
    stages = budget.split_progress(len(batches))
    measured = [measure_groups(*entry, test) for entry in zip(batches, stages, strict=True)]
    if prior is None or not batches:
        return shrink_towards_zero(measured)
    [batch], errors = batches, measured[0].standard_errors
    edges = batch.decompose_edges(prior.decomposer, errors)
    return _add_posteriors(measured, edges.summarize_posteriors(prior.remainder_prior))


def measure_groups(
    batch: SideGroups, budget: Budget, test: GroupTest | None = None
) -> MeasuredGroups:
    """Count and test the groups of `batch`: the part of `evaluate_groups` for one batch."""
    scoring, testing = budget.split_progress(2)
    statistics = batch.compute_statistics(scoring)
    results = (test or _skip_tests)(batch, statistics, testing)
    excess_win_rates, advantages = statistics.excess_win_rates, batch.sum_expected_advantages()
    risk_differences, evaluations = statistics.risk_differences.clip(-1, 1), []
    for index, (decided_counts, draw_counts) in enumerate(batch.count_games().T.tolist()):
        wins, losses, concordant_count = decided_counts
        discordant = OutcomeCounts.from_counts(wins, draw_counts[0] + draw_counts[1], losses)
        is_informative = discordant.games > 0
        has_risk_difference = statistics.effective_sample_sizes[index] >= 1
        evaluation = GroupEvaluation(
            outcomes=OutcomeCounts.from_counts(
                wins + concordant_count,
                discordant.draws + 2 * draw_counts[2],
                losses + concordant_count,
            ),
            discordant_outcomes=discordant,
            expected_win_rate=(
                0.5 + float(advantages[index]) / discordant.games if is_informative else None
            ),
            excess_win_rate=float(excess_win_rates[index]) if is_informative else None,
            risk_difference=float(risk_differences[index]) if has_risk_difference else None,
            posterior=_UNKNOWN_POSTERIOR,
            p_value=results.p_values[index] if is_informative else None,
        )
        evaluations.append(evaluation)
    return MeasuredGroups(evaluations, statistics, results.standard_errors)


def shrink_towards_zero(batches: Sequence[MeasuredGroups]) -> list[GroupEvaluation]:
    """Return the evaluations of `batches`, with posteriors under a prior fitted to all of them."""
    if not batches:
        return []
    statistics = ScoreStatistics.concatenate_blocks([batch.statistics for batch in batches])
    errors = np.concatenate([batch.standard_errors for batch in batches])
    excess_win_rates, is_testable = statistics.excess_win_rates, statistics.is_testable
    edges = EdgeDecomposition.from_edges(excess_win_rates, errors)
    mixture = MixturePrior.from_observations(excess_win_rates[is_testable], errors[is_testable])
    return _add_posteriors(batches, edges.summarize_posteriors(mixture))


def _add_posteriors(
    batches: Sequence[MeasuredGroups], posteriors: Sequence[PosteriorSummary]
) -> list[GroupEvaluation]:
    """Return the evaluations of `batches`, with `posteriors` for those with discordant games."""
    evaluations = [evaluation for batch in batches for evaluation in batch.evaluations]
    for index, evaluation in enumerate(evaluations):
        if evaluation.expected_win_rate is not None and evaluation.excess_win_rate is not None:
            # Only clips to the possible range: significance depends on the caller's correction.
            posterior = reconcile_posterior(
                posteriors[index],
                effect=evaluation.excess_win_rate,
                is_significant=None,
                expected_win_rate=evaluation.expected_win_rate,
            )
            evaluations[index] = replace(evaluation, posterior=posterior)
    return evaluations


def compute_expected_win_rate(null_model: NullModel, side_indices: Indices) -> float:
    """Return the mean win probability under `null_model` of some sides, each 2 * game + side."""
    first_side_probabilities = null_model.win_probabilities[side_indices >> 1]
    # This is p for side 0, and 1 - p for side 1.
    return float(np.abs((side_indices & 1) - first_side_probabilities).mean())


def _skip_tests(
    groups: SideGroups, statistics: ScoreStatistics, budget: Budget
) -> GroupTestResults:
    """Return no p-values, and the standard errors of `statistics` unchanged."""
    return GroupTestResults([None] * len(statistics.scores), statistics.standard_errors)
