"""The analysis `imbalances`: distinct patterns with a significant excess win rate."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np

from mining.analyses.common.matchup_rows import list_effect_kinds
from mining.analyses.common.request import PatternSearch
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.analyses.imbalances.effects import Effect, find_effects, format_effects
from mining.analyses.imbalances.matchup_search import MatchupSearch, SearchOutput
from mining.analyses.imbalances.patterns import Imbalance, PatternBatch
from mining.inference.candidates import is_side_symmetric
from mining.inference.findings import (
    AboutBaseline,
    SeatExpectation,
)
from mining.inference.forward_pass import SignificantPattern
from mining.inference.game_query import GameQuery
from mining.inference.matchup_samples import SampleLoader, list_sample_loaders
from mining.inference.selection import ForwardSelector
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import group_matchups_for_search
from mining.model.games.table import Dataset, Games
from mining.runtime.limits import Budget
from mining.runtime.threads import limit_threads, run_in_threads
from mining.schema.records import UNSET, Count, declare_field, record
from mining.stats.significance import WeightedBonferroni
from mining.text import sentences

# The duration of one kind of effect's tests, relative to a search of the same games.
_RELATIVE_EFFECT_COST = 0.15
# The progress at the start and the end of selection, which needs the output of every subtask.
_SELECTION_PROGRESS = 0.6, 0.9


@record
class SearchedMatchup:
    matchup: str | None
    games: int
    min_games: int
    ruled_out: float | None = declare_field(
        "An upper bound on the gap of any action that is often, but not always, played."
    )
    selection: GameSelection = UNSET


@record
class ImbalancesResult:
    summary: str
    effects: list[Effect] = declare_field("Factions, seats and maps that chance does not explain.")
    patterns: list[Imbalance]
    games: int
    draws: int
    duplicates: int = declare_field("Games that repeat another, and count once as evidence.")
    until: float | None
    tested: int
    detectable_edge: float | None
    ruled_out: float | None = declare_field("That of the match-up with most games.")
    baseline: AboutBaseline
    matchups: list[SearchedMatchup]
    selection: GameSelection = UNSET


@record
class Imbalances(PatternSearch):
    """Find distinct patterns that win more than expected"""

    is_partitioned = True
    csv_list_names = ("patterns", "effects")

    max_items: Count = declare_field("Most items in a pattern.", default=4)

    def resolve(self, data: Dataset) -> Self:
        """Fill in the defaults. `min_games` stays None if its default differs among match-ups."""
        spec, game_counts = super().resolve(data), [len(data)]
        if isinstance(data, Games):
            subsets = group_matchups_for_search(data, spec.select_games(data))
            game_counts = [len(subset.games) for _, subset in subsets]
        thresholds = {self.get_min_games(count) for count in game_counts}
        return replace(spec, min_games=thresholds.pop()) if len(thresholds) == 1 else spec

    def run(self, data: Dataset, budget: Budget) -> ImbalancesResult:
        """Select patterns in each match-up, under one Bonferroni correction for all match-ups."""
        loaders = list_sample_loaders(data, self)
        searches = [
            MatchupSearch(loader, self)
            for loader in loaders
            if loader.game_count >= self.get_min_games(loader.game_count)
        ]
        game_count = sum(loader.game_count for loader in loaders)
        outputs, effects = self._run_subtasks(
            data, searches, game_count, budget.slice_progress(0, _SELECTION_PROGRESS[0])
        )
        hypothesis_counts = [output.statistics.count_hypotheses() for output in outputs.values()]
        correction = WeightedBonferroni.from_counts(hypothesis_counts, self.alpha)
        budget = limit_threads(budget, game_count)
        selected = self._select_patterns(
            searches, outputs, correction, budget.slice_progress(*_SELECTION_PROGRESS)
        )[: self.top]
        patterns = self._describe_patterns(
            selected, correction, budget.slice_progress(_SELECTION_PROGRESS[1], 1)
        )
        matchups = [self._describe_matchup(loader, outputs.get(loader)) for loader in loaders]
        baselines = [(output.baseline, loader.game_count) for loader, output in outputs.items()]
        result = ImbalancesResult(
            summary="",
            effects=effects,
            patterns=patterns,
            games=game_count,
            draws=self.count_draws(data),
            duplicates=sum(
                outputs[loader].duplicate_count
                if loader in outputs
                else loader.load().count_duplicates()
                for loader in loaders
            ),
            until=self.until,
            tested=correction.hypothesis_count,
            detectable_edge=_compute_min_detectable_edge(outputs.values(), correction),
            baseline=_merge_baselines(
                baselines or [(loaders[0].load().describe_null_model(), loaders[0].game_count)]
            ),
            ruled_out=matchups[0].ruled_out,
            matchups=matchups,
            selection=GameQuery.from_spec(data, self).create_selection(game_count),
        )
        adjustments = sentences.format_adjustments(result.baseline)
        summary_parts = _format_summary(result), adjustments, format_effects(effects)
        return replace(result, summary=" ".join(filter(None, summary_parts)))

    def _run_subtasks(
        self, data: Dataset, searches: list[MatchupSearch], game_count: int, budget: Budget
    ) -> tuple[dict[SampleLoader, SearchOutput], list[Effect]]:
        """Return the output of each of `searches`, and the significant effects of every kind."""
        loaders = [search.loader for search in searches]
        subtasks: list[Subtask[Any]] = [
            Subtask(search.loader.game_count, search.score_candidates) for search in searches
        ]
        effect_cost = _RELATIVE_EFFECT_COST * game_count
        subtasks += [
            Subtask(effect_cost, partial(find_effects, data, self, self.alpha, kind))
            for kind in list_effect_kinds(data)
        ]
        outputs = run_subtasks(subtasks, budget)
        return dict(zip(loaders, outputs, strict=False)), list(chain(*outputs[len(loaders) :]))

    def _select_patterns(
        self,
        searches: list[MatchupSearch],
        outputs: dict[SampleLoader, SearchOutput],
        correction: WeightedBonferroni,
        budget: Budget,
    ) -> list[tuple[SignificantPattern, ForwardSelector]]:
        """Return the significant patterns of all `searches` with their selectors, best first."""
        eligible = [
            search
            for search in searches
            if outputs[search.loader].statistics.mark_eligible(correction).any()
        ]
        restoring, testing = budget.slice_progress(0, 0.2), budget.slice_progress(0.2, 1)
        selectors = [
            search.get_or_restore_selector(outputs[search.loader], stage)
            for search, stage in zip(eligible, restoring.split_progress(len(eligible)), strict=True)
        ]
        tasks = [partial(selector.select_patterns, correction, self.top) for selector in selectors]
        selected = [
            (pattern, selector)
            for selector, patterns in zip(selectors, run_in_threads(tasks, testing), strict=True)
            for pattern in patterns
        ]
        return sorted(selected, key=lambda entry: (entry[0].p_value, -abs(entry[0].z)))

    def _describe_matchup(
        self, loader: SampleLoader, output: SearchOutput | None
    ) -> SearchedMatchup:
        """Return a match-up's size and effect bound. One without `output` was too small."""
        return SearchedMatchup(
            matchup=loader.matchup,
            games=loader.game_count,
            min_games=self.get_min_games(loader.game_count),
            ruled_out=output.statistics.compute_effect_upper_bound() if output else None,
            selection=loader.query.create_selection(loader.game_count),
        )

    def _describe_patterns(
        self,
        selected: list[tuple[SignificantPattern, ForwardSelector]],
        correction: WeightedBonferroni,
        budget: Budget,
    ) -> list[Imbalance]:
        """Evaluate the `selected` patterns with a task per match-up, and build their records."""
        patterns_by_selector: dict[ForwardSelector, list[SignificantPattern]] = defaultdict(list)
        for pattern, selector in selected:
            patterns_by_selector[selector].append(pattern)
        evaluating, describing = budget.split_progress(2)
        allows_duals = is_side_symmetric(self.view, self)
        batch_tasks = [
            partial(PatternBatch, selector, patterns, correction, allows_duals)
            for selector, patterns in patterns_by_selector.items()
        ]
        batches = dict(
            zip(patterns_by_selector, run_in_threads(batch_tasks, evaluating), strict=True)
        )
        tasks = [
            partial(batches[selector].create_imbalance, pattern) for pattern, selector in selected
        ]
        return run_in_threads(tasks, describing)


def _merge_baselines(entries: list[tuple[AboutBaseline, int]]) -> AboutBaseline:
    """Merge `entries` of (baseline, game count). Seats' rates are weighted by the game counts."""
    baselines = [baseline for baseline, _ in entries]
    rates, game_counts = defaultdict(list), defaultdict(list)
    for baseline, game_count in entries:
        for seats in baseline.sides:
            rates[seats.side, seats.against].append(seats.expected)
            game_counts[seats.side, seats.against].append(game_count)
    means = {pair: np.average(rates[pair], weights=game_counts[pair]) for pair in rates}
    return AboutBaseline(
        uses=sorted({term for baseline in baselines for term in baseline.uses}),
        factions=[expectation for baseline in baselines for expectation in baseline.factions],
        sides=[
            SeatExpectation(side=side, against=against, expected=round_ratio(mean))
            for (side, against), mean in means.items()
        ],
    )


def _compute_min_detectable_edge(
    outputs: Iterable[SearchOutput], correction: WeightedBonferroni
) -> float | None:
    """Return the smallest edge that any candidate could show as significant, if one is testable."""
    bounds = (output.statistics.compute_min_detectable_edge(correction) for output in outputs)
    edges = [edge for edge in bounds if edge is not None]
    return round_ratio(min(*edges, 0.5)) if edges else None


def _format_summary(result: ImbalancesResult) -> str:
    """State how many patterns are significant, or else which effects the games exclude."""
    games = sentences.format_count(result.games, "game")
    tested = sentences.format_count(result.tested, "pattern")
    if result.detectable_edge is None:
        advice = sentences.format_empty_search_advice(result.until)
        return f"Too few games or actions: no pattern is common in {games}. {advice}"
    if count := len(result.patterns):
        return (
            f"Of {tested} in {games}, {count} {'has' if count == 1 else 'have'} an edge that "
            "chance does not explain. An edge is an association, and need not be a cause."
        )
    bounds = [(matchup.matchup, matchup.ruled_out) for matchup in result.matchups]
    return (
        f"None of {tested} of play in {games} stands out. {sentences.format_upper_bounds(bounds)}"
    )
