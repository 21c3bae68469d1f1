"""The result records of the selected patterns and of their variants."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mining.inference.description import infer_side_names
from mining.inference.evaluation import GroupEvaluation
from mining.inference.findings import (
    SIDE_NAMES_DESCRIPTION,
    Finding,
    PatternRates,
    SideNames,
    Tally,
    TestResult,
    create_test_result,
    reconcile_rates,
)
from mining.inference.forward_pass import SignificantPattern
from mining.inference.matching import compute_contrasts, swap_side_flags
from mining.inference.sample import AnalysisSample, EncodedDatabase
from mining.inference.selection import ForwardSelector, PatternKind
from mining.model.items import Steps, compute_dual_steps
from mining.runtime.array_types import SideFlags
from mining.runtime.limits import Budget
from mining.schema.records import declare_field, declare_inline_field, record
from mining.stats.significance import WeightedBonferroni, compute_p_value
from mining.text.patterns import create_edge_finding


@record
class Variant:
    tally: Tally = declare_inline_field()
    steps: Steps
    rates: PatternRates = declare_inline_field()
    test: TestResult = declare_inline_field()
    side_names: SideNames = declare_field(SIDE_NAMES_DESCRIPTION)


@record
class Imbalance:
    finding: Finding = declare_inline_field()
    kind: PatternKind = declare_field("A plain action, or how a longer pattern beats its parts.")
    variants: list[Variant] = declare_field("Patterns that are strongly correlated with it.")


class _OrientedPattern(NamedTuple):
    """The arguments of `create_edge_finding`, as the result shows the pattern."""

    steps: Steps
    match_flags: SideFlags
    test: TestResult


class PatternBatch:
    """The selected patterns of one match-up and their variants, which are evaluated together."""

    def __init__(
        self,
        selector: ForwardSelector,
        selected: Sequence[SignificantPattern],
        correction: WeightedBonferroni,
        allows_duals: bool,
        budget: Budget,
    ) -> None:
        """Test each variant alone. With `allows_duals`, + becomes the side that gains."""
        self._selector, candidates = selector, selector.candidates
        variant_indices = [index for pattern in selected for index in pattern.variant_indices]
        indices = [pattern.index for pattern in selected] + variant_indices
        flags = candidates.match_flags.take(indices, 1)
        variant_z = selector.null_model.compute_score_z(
            compute_contrasts(flags[:, len(selected) :])
        )
        multipliers = selector.statistics.compute_multipliers(correction)
        variants = [
            SignificantPattern(index, z, compute_p_value(z, multipliers[index]))
            for index, z in zip(variant_indices, variant_z.tolist(), strict=True)
        ]
        self._patterns: dict[int, _OrientedPattern] = {}  # By candidate index.
        for pattern, column in zip([*selected, *variants], flags.T.copy(), strict=True):
            steps, as_dual = candidates.get_steps(pattern.index), allows_duals and pattern.z < 0
            if pattern.z:
                self._patterns[pattern.index] = _OrientedPattern(
                    compute_dual_steps(steps) if as_dual else steps,
                    swap_side_flags(column) if as_dual else column,
                    create_test_result(pattern.p_value, correction.alpha),
                )
        self._evaluations = _evaluate_patterns(selector.sample, self._patterns, budget)

    def create_imbalance(self, pattern: SignificantPattern, budget: Budget) -> Imbalance:
        """Build the record of the selected `pattern`, without the variants whose z is 0."""
        sample, oriented = self._selector.sample, self._patterns[pattern.index]
        return Imbalance(
            finding=create_edge_finding(sample, *oriented, self._evaluations[pattern.index]),
            kind=self._selector.classify_pattern(pattern, budget),
            variants=[
                self._create_variant(index)
                for index in pattern.variant_indices
                if index in self._patterns
            ],
        )

    def _create_variant(self, index: int) -> Variant:
        """Build the short record of the candidate `index`."""
        sample, (steps, match_flags, test) = self._selector.sample, self._patterns[index]
        return Variant(
            tally=sample.count_support(steps, match_flags),
            steps=steps,
            rates=reconcile_rates(self._evaluations[index].to_rates(), test),
            test=test,
            side_names=infer_side_names(sample, match_flags),
        )


def _evaluate_patterns(
    sample: AnalysisSample, patterns: dict[int, _OrientedPattern], budget: Budget
) -> dict[int, GroupEvaluation]:
    """Evaluate `patterns`, with one pass over the games for all that share a prior."""
    keys_by_prior: dict[tuple[EncodedDatabase, int], list[int]] = defaultdict(list)
    for key, (steps, *_) in patterns.items():
        keys_by_prior[sample.get_database_for(steps), sum(map(len, steps))].append(key)
    evaluations: dict[int, GroupEvaluation] = {}
    for keys in keys_by_prior.values():
        budget.report_progress(len(evaluations) / len(patterns))
        flags = np.array([patterns[key].match_flags for key in keys]).T.copy()
        group = sample.evaluate_patterns(flags, patterns[keys[0]].steps)
        evaluations.update(zip(keys, group, strict=True))
    return evaluations
