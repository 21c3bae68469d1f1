"""The significant changes of patterns, counted in both groups and described in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mining.analyses.common.comparison_groups import GroupNames
from mining.analyses.common.request import PatternSearch
from mining.analyses.compare.matchup import ChangeTests, StratumComparison
from mining.analyses.compare.results import Change, Difference, InGroup
from mining.inference.description import infer_side_names
from mining.inference.findings import PatternRates, create_test_result
from mining.inference.game_query import GameQuery
from mining.inference.matching import compute_contrasts
from mining.inference.outcomes import OutcomeCounts
from mining.inference.sample import AnalysisSample
from mining.model.counts import round_ratio
from mining.model.items import Steps
from mining.runtime.array_types import FloatArray, SideFlags
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import UNSET
from mining.stats.significance import iter_column_clusters
from mining.text import sentences
from mining.text.patterns import (
    GENERIC_SIDE_NOUN,
    SideLabels,
    choose_side_labels,
    describe_by_distinct_action,
    finish_sentence,
    format_discordant_record,
    format_pattern,
)

MAX_VARIANTS = 5


class GroupLabels(NamedTuple):
    """How a sentence refers to the games of each group."""

    a: str = "a"
    b: str = "b"

    def format_values(self, value_a: str, value_b: str) -> str:
        """Return a phrase such as `48% in a, and 55% in b`."""
        return f"{value_a} in {self.a}, and {value_b} in {self.b}"


@dataclass(frozen=True)
class SignificantChange:
    """One significant test and the tests that are correlated with it, as indices into `tests`."""

    spec: PatternSearch
    comparison: StratumComparison
    tests: ChangeTests
    p_values: FloatArray
    index: int
    variant_indices: list[int]

    @property
    def sort_key(self) -> tuple[bool, float]:
        """Single actions come first, and then larger t statistics."""
        return not self.tests.is_action[self.index], -self.tests.t_statistics[:, self.index].min()

    @property
    def _sample(self) -> AnalysisSample:
        return self.comparison.get_sample(self.tests.kind)

    @cached_property
    def _pattern(self) -> tuple[Steps, SideFlags]:
        return self._get_oriented_pattern(self.index)

    @cached_property
    def _difference(self) -> Difference:
        return self._create_difference(self.index, *self._pattern)

    def create_record(self, names: GroupNames | None) -> Change:
        """Build the result record. `names` are the groups' players or teams, if they have one."""
        return Change(
            difference=self._difference,
            text=self.format_text(names, GroupLabels()),
            variants=[
                self._create_difference(index, *self._get_oriented_pattern(index))
                for index in self.variant_indices[:MAX_VARIANTS]
            ],
        )

    def format_text(self, names: GroupNames | None, groups: GroupLabels) -> str:
        """Describe the change, with `groups` for the games of a and of b."""
        difference, sample = self._difference, self._sample
        if names:
            labels = SideLabels(names.joint_label)
        else:
            labels = choose_side_labels(sample, difference.side_names)
        if difference.change == "use":
            sentence = self._format_use(difference, labels, groups)
        elif difference.change == "timing":
            sentence = self._format_timing(difference, labels, groups)
        else:
            sentence = self._format_balance(difference, labels, groups)
        if not names or difference.change == "balance":  # A leading player name keeps its case.
            sentence = sentences.to_sentence_case(sentence)
        return finish_sentence(sentence, sample)

    def _format_use(self, difference: Difference, labels: SideLabels, groups: GroupLabels) -> str:
        """State the share of each group's games that contain the pattern."""
        results = difference.a, difference.b
        a, b = (
            sentences.format_percent(np.count_nonzero(self._pattern[1] * mask) / result.games)
            for mask, result in zip(self.comparison.stratum.group_masks, results, strict=True)
        )
        subject = f"at least {labels.plus}" if labels.shared_noun else None
        pattern = format_pattern(difference.steps, self._sample, labels, subject)
        return f"{pattern} in {groups.format_values(f'{a} of games', b)}"

    def _format_timing(
        self, difference: Difference, labels: SideLabels, groups: GroupLabels
    ) -> str:
        """State the median first time of the action in each group."""
        a, b = _format_median_times(self.comparison, self.index)
        direction = "later" if difference.time_change > 0 else "earlier"
        # The medians are of both sides of a mirror, so the subject is `Zerg`, and not `one Zerg`.
        subject = None if labels.shared_noun == GENERIC_SIDE_NOUN else labels.shared_noun
        pattern = format_pattern(difference.steps, self._sample, labels, subject)
        return f"{pattern} {direction}: at a median of {groups.format_values(a, b)}"

    def _format_balance(
        self, difference: Difference, labels: SideLabels, groups: GroupLabels
    ) -> str:
        """State the pattern's record and its estimate in each group."""
        steps, sample, results = difference.steps, self._sample, (difference.a, difference.b)
        subject = describe_by_distinct_action(steps, sample, labels) or labels.plus_reference
        records = (format_discordant_record(result.tally, result.rates) for result in results)
        estimates = (sentences.format_estimate(result.rates.posterior) for result in results)
        return (
            f"when {format_pattern(steps, sample, labels)}, {subject} won "
            f"{groups.format_values(*records)}. "
            f"In new games expect {groups.format_values(*estimates)}"
        )

    def _get_oriented_pattern(self, index: int) -> tuple[Steps, SideFlags]:
        """Return a test's steps and match flags with + acting first, unless a filter fixes +."""
        candidates = self.comparison.get_candidates(self.tests.kind)
        candidate_index = self.tests.candidate_indices[index]
        has_view = self.comparison.stratum.selection.views is not None
        is_symmetric = not (has_view or self.spec.contains or self.spec.excludes)
        starts_with_minus = candidates.get_steps(candidate_index)[0][0].side == "-"
        steps, flags = candidates.get_oriented(candidate_index, is_symmetric and starts_with_minus)
        return steps, np.ascontiguousarray(flags)

    def _create_difference(self, index: int, steps: Steps, match_flags: SideFlags) -> Difference:
        """Count the pattern of the test at `index` in both groups, and take the differences."""
        comparison, kind = self.comparison, self.tests.kind
        a, b = (
            _count_in_group(
                sample,
                steps,
                match_flags[mask],
                query.replace_encoding(self._sample.encoding),
                with_rates=kind == "balance",
            )
            for sample, mask, query in zip(
                comparison.group_samples,
                comparison.stratum.group_masks,
                comparison.stratum.group_queries,
                strict=True,
            )
        )
        time_change = edge_change = UNSET
        if kind == "timing":
            median_a, median_b = _compute_median_times(comparison, index)
            a = replace(a, median_time=round_ratio(median_a))
            b = replace(b, median_time=round_ratio(median_b))
            time_change = round_ratio(median_b - median_a)
        elif kind == "balance":
            edge_change = round_ratio((b.rates.edge or 0) - (a.rates.edge or 0))
        balance_a, balance_b = a.tally.counts.balance, b.tally.counts.balance
        return Difference(
            test=create_test_result(self.p_values[index], self.spec.alpha),
            steps=steps,
            matchup=comparison.stratum.matchup,
            change=kind,
            a=a,
            b=b,
            use_change=round_ratio(b.use - a.use),
            balance_change=(
                None
                if balance_a is None or balance_b is None
                else round_ratio(balance_b - balance_a)
            ),
            edge_change=edge_change,
            time_change=time_change,
            side_names=infer_side_names(self._sample, match_flags),
        )


def _count_in_group(
    sample: AnalysisSample, steps: Steps, match_flags: SideFlags, query: GameQuery, with_rates: bool
) -> InGroup:
    """Count `steps` in one group's `sample`, and if `with_rates`, also evaluate it there."""
    is_discordant_side = np.stack([match_flags == FIRST_SIDE, match_flags == SECOND_SIDE], 1)
    outcomes = OutcomeCounts.from_sides(np.flatnonzero(is_discordant_side), sample.drawn)
    return InGroup(
        tally=sample.count_support(steps, match_flags, query=query),
        rates=sample.evaluate_pattern(match_flags, steps).to_rates()
        if with_rates
        else PatternRates(),
        win_rate=outcomes.round_win_rate(),
        games=len(match_flags),
        use=round_ratio(np.count_nonzero(match_flags) / len(match_flags)),
    )


def iter_significant_changes(
    spec: PatternSearch, comparison: StratumComparison, tests: ChangeTests, p_values: FloatArray
) -> Iterator[SignificantChange]:
    """Yield the significant `tests`, single actions first, with correlated patterns as variants."""
    candidates = comparison.get_candidates(tests.kind)
    sizes = candidates.sizes[tests.candidate_indices]
    order = np.lexsort((-tests.t_statistics.min(0), sizes, ~tests.is_action))
    order = order[p_values[order] <= spec.alpha]
    if tests.kind == "timing":
        for index in order.tolist():
            if _has_visible_shift(comparison, tests, index):
                yield SignificantChange(spec, comparison, tests, p_values, index, [])
        return
    # Two actions are two findings, even if they are correlated.
    actions, longer = order[tests.is_action[order]], order[~tests.is_action[order]]
    for index in actions.tolist():
        yield SignificantChange(spec, comparison, tests, p_values, index, [])
    match_flags = candidates.match_flags[:, longer]
    matrix = match_flags > 0 if tests.kind == "use" else compute_contrasts(match_flags)
    for leader, members in iter_column_clusters(matrix, np.arange(len(longer)), spec.top):
        variants = longer[members].tolist()
        yield SignificantChange(spec, comparison, tests, p_values, longer[leader], variants)


def _compute_median_times(comparison: StratumComparison, index: int) -> list[float]:
    """Return the median first time in a and in b of the action of the timing test at `index`."""
    action = comparison.action_times[index]
    in_b = comparison.rows.in_b[action.row_indices]
    return [float(np.median(action.times[mask])) for mask in (~in_b, in_b)]


def _format_median_times(comparison: StratumComparison, index: int) -> list[str]:
    """Format the two medians of the timing test at `index`. A median turn may be a fraction."""
    clock = comparison.games.clock
    return [
        f"turn {time:g}" if clock == "turns" else sentences.format_time(time, clock)
        for time in _compute_median_times(comparison, index)
    ]


def _has_visible_shift(comparison: StratumComparison, tests: ChangeTests, index: int) -> bool:
    """Return whether the formatted medians differ, in the direction that the rank test found."""
    median_a, median_b = _compute_median_times(comparison, index)
    text_a, text_b = _format_median_times(comparison, index)
    return text_a != text_b and (median_b - median_a) * tests.scores.observed_differences[index] > 0
