"""The tests that `evaluate_groups` can apply. The null hypothesis is no excess win rate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mining.inference.score_statistics import ScoreStatistics
from mining.inference.side_groups import SideGroups
from mining.runtime.array_types import Contrasts, FloatArray, Indices
from mining.runtime.limits import Budget
from mining.stats.significance import WeightedBonferroni, compute_p_value

# The exact test is slow with many players. A smaller approximate |z| is no finding, and skips it.
_MIN_Z_FOR_EXACT_TEST = 2.0
# In a family of up to this many groups, all get the exact test.
_MAX_UNSCREENED_GROUPS = 20
# The exact z exceeds the approximate z by less than this factor.
_MAX_EXACT_Z_RATIO = 1.25
# The most covariate classes x groups to test in one block.
_MAX_CLASS_CELLS = 2**22


class GroupTestResults(NamedTuple):
    """By group. A p-value is None where the group has too little information to be tested."""

    p_values: list[float | None]
    standard_errors: FloatArray


type GroupTest = Callable[[SideGroups, ScoreStatistics, Budget], GroupTestResults]


def run_exact_tests(
    groups: SideGroups, statistics: ScoreStatistics, budget: Budget
) -> GroupTestResults:
    """Return every group's uncorrected p-value from the residualized score test."""
    z_scores = _compute_exact_z(groups, np.arange(len(statistics.scores)))
    return GroupTestResults([compute_p_value(z) for z in z_scores], statistics.standard_errors)


def run_screened_tests(
    groups: SideGroups, statistics: ScoreStatistics, budget: Budget
) -> GroupTestResults:
    """Return uncorrected p-values: approximate for weak effects, and exact for the others."""
    z_scores, is_testable = statistics.approximate_z, statistics.is_testable
    strong = np.flatnonzero(is_testable & (np.abs(z_scores) > _MIN_Z_FOR_EXACT_TEST))
    if len(strong):
        z_scores[strong] = _compute_exact_z(groups, strong)
    p_values = [
        compute_p_value(z) if is_tested else None
        for z, is_tested in zip(z_scores, is_testable, strict=True)
    ]
    return GroupTestResults(p_values, statistics.standard_errors)


def _compute_exact_z(groups: SideGroups, group_indices: Indices) -> FloatArray:
    """Return `compute_score_z` of some `groups`, from their class sums if those are small."""
    null_model = groups.null_model
    class_count = len(null_model.classes)
    if not null_model.classes.is_trivial and class_count * len(group_indices) <= _MAX_CLASS_CELLS:
        sums, absolute_sums = groups.class_sums
        if isinstance(sums, np.ndarray):
            blocks = sums[:, group_indices], absolute_sums[:, group_indices]
            return null_model.compute_block_z(*blocks)
    return null_model.compute_score_z(groups.select_contrasts(group_indices))


@dataclass(frozen=True)
class FamilywiseTest:
    """Score tests with a weighted Bonferroni correction over all groups, at level `alpha`."""

    alpha: float
    # For a group that is confounded with skill, such as a faction: maps its contrast to the
    # fraction of its information that is left once skill is estimated.
    compute_information_fraction: Callable[[Contrasts], float] | None = None
    # The fraction of `alpha` for these groups, if other families of tests have the rest.
    alpha_share: float = 1

    def __call__(
        self, groups: SideGroups, statistics: ScoreStatistics, budget: Budget
    ) -> GroupTestResults:
        """Return corrected p-values, and standard errors that allow for the estimated skill."""
        null_model, is_testable = groups.null_model, statistics.is_testable
        variances, group_count = statistics.score_variances, len(is_testable)
        correction = WeightedBonferroni(
            is_testable.sum(keepdims=True), variances[is_testable].sum(), self.alpha
        )
        multipliers = correction.compute_multipliers(np.zeros(group_count, int), variances)
        multipliers /= self.alpha_share
        max_z, errors = _MAX_EXACT_Z_RATIO * statistics.approximate_z, statistics.standard_errors
        p_values: list[float | None] = [1.0 if is_tested else None for is_tested in is_testable]
        for index in np.flatnonzero(is_testable).tolist():
            budget.report_progress(index / group_count)
            is_screened = group_count > _MAX_UNSCREENED_GROUPS
            if is_screened and compute_p_value(max_z[index], multipliers[index]) == 1:
                continue
            contrast = groups.select_contrasts(np.array([index]))
            if self.compute_information_fraction:
                scale = np.sqrt(self.compute_information_fraction(contrast))
                z_scores = scale * null_model.compute_unadjusted_z(contrast.astype(float))
                errors[index] /= scale
            else:
                z_scores = null_model.compute_score_z(contrast)
            p_values[index] = compute_p_value(z_scores[0], multipliers[index])
        return GroupTestResults(p_values, errors)
