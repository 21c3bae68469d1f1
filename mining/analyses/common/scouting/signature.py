"""The patterns that a player or a team plays more often than others in the same match-up."""

from collections.abc import Iterator

import numpy as np

from mining.analyses.common.scouting.reference import ReferenceSides
from mining.inference.candidates import CandidateSet, generate_candidates, select_most_frequent
from mining.inference.description import infer_side_names, match_and_describe
from mining.inference.findings import Finding, create_test_result
from mining.inference.sample import AnalysisSample
from mining.inference.search_statistics import UNCORRECTED_CRITICAL_Z
from mining.model.counts import compute_wilson_interval, round_ratio
from mining.runtime.limits import Budget
from mining.schema.records import declare_inline_field, record
from mining.search.spec import PatternConstraints
from mining.stats.significance import (
    WeightedBonferroni,
    compute_p_value,
    compute_two_proportion_z,
    iter_column_clusters,
)
from mining.text.patterns import SideLabels, finish_sentence, format_pattern

# A candidate has at most so many items, and is in this share and this count of the player's games.
_MAX_ITEMS, _MIN_SHARE, MIN_HABIT_GAMES = 2, 0.15, 3


@record
class Habit:
    finding: Finding = declare_inline_field()
    share: float
    share_low: float
    share_high: float
    others_share: float
    others_games: int


def generate_habit_candidates(sample: AnalysisSample, budget: Budget) -> CandidateSet:
    """Mine the short patterns of the player's own actions that are frequent in `sample`."""
    min_games = max(MIN_HABIT_GAMES, round(_MIN_SHARE * len(sample)))
    constraints = PatternConstraints(max_items=_MAX_ITEMS)
    return generate_candidates(
        sample, constraints, min_games, select_most_frequent, budget, own_side_only=True
    )


def iter_habits(
    side_name: str,
    sample: AnalysisSample,
    reference: ReferenceSides,
    candidates: CandidateSet,
    correction: WeightedBonferroni,
    max_count: int,
    budget: Budget,
) -> Iterator[Habit]:
    """Yield up to `max_count` distinct `candidates` that are commoner in `sample` than `reference`.

    The test is a two-proportion z-test. A habit that fails `correction` is yielded with a caveat.
    """
    is_match = candidates.match_flags > 0
    counts = is_match.sum(0)
    assert sample.games is not None
    reference_sample = AnalysisSample.from_selection(sample.games, sample.spec, reference.selection)
    # A reference game counts twice if both of its sides are in view.
    reference_size = int(reference.side_mask.sum())
    reference_flags = candidates.match_in_sample(reference_sample, budget)
    reference_counts = np.bitwise_count(reference_flags).sum(0)
    z = compute_two_proportion_z(counts, len(sample), reference_counts, reference_size)
    labels = SideLabels(side_name)
    multipliers = correction.compute_multipliers(candidates.families)
    order = np.argsort(np.log(multipliers) - z**2 / 2, kind="stable")
    order = order[z[order] > UNCORRECTED_CRITICAL_Z]
    for index, _ in iter_column_clusters(is_match, order, max_count):
        steps = candidates.get_steps(index)
        share, reference_share = (
            counts[index] / len(sample),
            reference_counts[index] / reference_size,
        )
        low, high = compute_wilson_interval(counts[index], np.array(len(sample)))
        test = create_test_result(compute_p_value(z[index], multipliers[index]), correction.alpha)
        sentence = (
            f"{format_pattern(steps, sample, labels)} in {share:.0%} of games; "
            f"{reference.format_scope()} do in {reference_share:.0%}"
        )
        yield Habit(
            finding=Finding(
                pattern=match_and_describe(sample, steps),
                test=test,
                text=finish_sentence(sentence, sample, test.significant),
                side_names=infer_side_names(sample, candidates.match_flags[:, index]),
            ),
            share=round_ratio(share),
            share_low=round_ratio(low),
            share_high=round_ratio(high),
            others_share=round_ratio(reference_share),
            others_games=reference_size,
        )
