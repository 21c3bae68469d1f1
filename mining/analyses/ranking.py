"""Mining with `rank: "edge"`: distinct patterns, by the posterior mean of their excess win rate."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from mining.inference.candidates import CandidateSet, compute_default_min_games, is_side_symmetric
from mining.inference.description import infer_side_names
from mining.inference.findings import PatternRates, SideNames, Tally
from mining.inference.matching import compute_contrasts
from mining.inference.matchup_samples import list_sample_loaders
from mining.inference.sample import AnalysisSample
from mining.inference.score_statistics import ScoreStatistics
from mining.inference.screening import generate_screened_candidates
from mining.model.alphabet import Alphabet
from mining.model.games.table import Dataset
from mining.model.items import Steps
from mining.model.patterns import Patterns
from mining.runtime.array_types import SideFlags
from mining.runtime.limits import Budget
from mining.runtime.threads import limit_threads, run_in_threads
from mining.schema.records import UNSET, declare_inline_field, record
from mining.schema.serialization import to_json_value
from mining.search.spec import MiningSpec, compute_min_count
from mining.stats.null_model import NullModel
from mining.stats.significance import iter_column_clusters
from mining.text.patterns import format_edge


@record
class RankedDetails:
    """The fields that a ranked pattern has in addition to its steps."""

    tally: Tally = declare_inline_field()
    rates: PatternRates = declare_inline_field()
    games: int
    matchup: str = UNSET
    text: str
    side_names: SideNames


class _RankedPattern(NamedTuple):
    posterior_mean: float
    sample: AnalysisSample
    steps: Steps
    match_flags: SideFlags


def rank_by_edge(data: Dataset, spec: MiningSpec, budget: Budget) -> tuple[Patterns, int]:
    """Return the `spec.top` patterns with the largest estimates, and the searched game count."""
    samples = [loader.load() for loader in list_sample_loaders(data, spec)]
    game_count, tasks = sum(map(len, samples)), []
    mining, estimation = budget.split_progress(2)
    for sample, stage in zip(samples, mining.split_progress(len(samples)), strict=True):
        min_games = spec.min_count or compute_default_min_games(len(sample))
        if spec.min_support:
            min_games = compute_min_count(spec.min_support, len(sample))
        if len(sample) >= min_games:
            candidates = generate_screened_candidates(sample, spec, min_games, stage)
            # Null models share the dataset's skill fit, so they are fitted on this thread.
            tasks.append(partial(_list_best_patterns, sample, sample.null_model, candidates, spec))
    ranked = list(chain(*run_in_threads(tasks, limit_threads(estimation, game_count))))
    ranked = sorted(ranked, key=lambda pattern: -pattern.posterior_mean)[: spec.top]
    items = {item for pattern in ranked for item in chain(*pattern.steps)}
    alphabet = Alphabet.from_items(items, True, samples[0].sequences.alphabet.actions)
    patterns = Patterns.from_steps([pattern.steps for pattern in ranked], alphabet)
    details = list(map(_create_details, ranked))
    for row, detail in zip(patterns.arrays.counts, details, strict=True):
        counts = detail.tally.counts
        row[:] = counts.support, counts.dual_support, counts.both
    return replace(patterns, details=to_json_value(details)), game_count


def _list_best_patterns(
    sample: AnalysisSample,
    null_model: NullModel,
    candidates: CandidateSet,
    spec: MiningSpec,
    budget: Budget,
) -> list[_RankedPattern]:
    """Return the `candidates` with the largest posterior means, without correlated repeats."""
    contrasts = compute_contrasts(candidates.match_flags)
    statistics = ScoreStatistics.from_contrasts(contrasts, null_model)
    edges = sample.prior_cache.decomposer.decompose_edges(contrasts, statistics.standard_errors)
    means = np.zeros(contrasts.shape[1])
    for sequences, size, is_member in candidates.iter_prior_groups(sample):
        budget.report_progress(0)
        prior = sample.prior_cache.get_prior(sequences, size).remainder_prior
        means[is_member] = edges.select_groups(is_member).compute_posterior_means(prior)
    gains = np.abs(means) if is_side_symmetric(spec.view, spec) else means
    order = np.lexsort((candidates.sizes, -gains.round(6)))
    order = order[(gains[order] > 0) & (statistics.effective_sample_sizes[order] >= 1)]
    return [
        _RankedPattern(
            gains[index], sample, *candidates.get_oriented(index, bool(means[index] < 0))
        )
        for index, _ in iter_column_clusters(contrasts, order, spec.top or len(order))
    ]


def _create_details(pattern: _RankedPattern) -> RankedDetails:
    """Count and evaluate `pattern`, and write its sentence."""
    _, sample, steps, match_flags = pattern
    tally, side_names = (
        sample.count_support(steps, match_flags),
        infer_side_names(sample, match_flags),
    )
    rates = sample.evaluate_pattern(match_flags, steps).to_rates()
    text = format_edge(steps, tally, rates, sample, side_names)
    if (rates.posterior.estimate_low or 0) <= 0 <= (rates.posterior.estimate_high or 0):
        text += " It may be no edge at all."
    return RankedDetails(
        tally=tally,
        rates=rates,
        games=int(np.count_nonzero(match_flags)),
        matchup=sample.matchup or UNSET,
        text=text,
        side_names=side_names,
    )
