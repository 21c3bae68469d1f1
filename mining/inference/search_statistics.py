"""What the multiple-testing correction needs of one sample's search. It holds no games."""

from dataclasses import dataclass

import numpy as np

from mining.inference.score_statistics import ScoreStatistics
from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray, IntArray, Mask
from mining.stats.significance import HypothesisCounts, WeightedBonferroni, compute_critical_z

# The exact z rarely exceeds the approximate z by much, so a candidate is not tested if its
# approximate z is below this fraction of the critical value.
MIN_APPROXIMATE_Z_FRACTION = 0.8
# The two-sided 5% critical value for a single hypothesis.
UNCORRECTED_CRITICAL_Z = 1.96


@dataclass(frozen=True)
class SearchStatistics:
    """The score statistics, families and testability of a sample's candidates."""

    scores: ScoreStatistics
    families: IntArray
    is_testable: Mask
    family_sizes: IntArray  # Before screening.

    def count_hypotheses(self) -> HypothesisCounts:
        """Return the size of each family before screening, for the multiple-testing correction."""
        is_action = (self.families == 0) & self.is_testable
        action_variance = float(self.scores.score_variances[is_action].sum())
        return HypothesisCounts(self.family_sizes, action_variance)

    def compute_multipliers(self, correction: WeightedBonferroni) -> FloatArray:
        """Return each candidate's Bonferroni multiplier under `correction`."""
        return correction.compute_multipliers(self.families, self.scores.score_variances)

    def mark_eligible(self, correction: WeightedBonferroni) -> Mask:
        """Mark the candidates whose approximate z warrants an exact test under `correction`."""
        critical_z = compute_critical_z(correction.alpha, self.compute_multipliers(correction))
        min_z = MIN_APPROXIMATE_Z_FRACTION * critical_z
        return (np.abs(self.scores.approximate_z) > min_z) & self.is_testable

    def compute_min_detectable_edge(self, correction: WeightedBonferroni) -> float | None:
        """Return the smallest edge that would be significant, or None if nothing is testable."""
        if not self.is_testable.any():
            return None
        critical_z = compute_critical_z(correction.alpha, self.compute_multipliers(correction))
        return (critical_z * self.scores.standard_errors)[self.is_testable].min()

    def compute_effect_upper_bound(self) -> float | None:
        """Return the largest 95% upper bound on a single action's absolute risk difference.

        Only actions with at least half of the largest effective sample size count. Return None if
        no action is testable.
        """
        statistics, sample_sizes = self.scores, self.scores.effective_sample_sizes
        is_action = (self.families == 0) & self.is_testable
        if not is_action.any():
            return None
        is_informative = is_action & (sample_sizes >= sample_sizes[is_action].max() / 2)
        margins = UNCORRECTED_CRITICAL_Z * statistics.risk_difference_errors
        upper_bounds = np.abs(statistics.risk_differences) + margins
        return round_ratio(min(1, upper_bounds[is_informative].max()))
