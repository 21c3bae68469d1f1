"""The analysis `compare`: what changed between two groups of games, by Westfall-Young maxT."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal, Self, get_args

import numpy as np

from mining.analyses.common.comparison_groups import (
    ComparisonGroups,
    GroupName,
    GroupNames,
    Stratum,
    get_cluster_codes,
)
from mining.analyses.common.request import PatternSearch
from mining.analyses.common.stratified_model import split_into_batches
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.analyses.compare.evidence import MAX_CLUSTERS, MaxTDistribution
from mining.analyses.compare.listing import GroupLabels, SignificantChange, iter_significant_changes
from mining.analyses.compare.matchup import ChangeTests
from mining.analyses.compare.results import (
    ComparedMatchup,
    CompareResult,
    GroupSize,
    Overlap,
    Shared,
    WinRateChange,
)
from mining.analyses.compare.stratum_data import StratumData
from mining.analyses.compare.stratum_search import StratumOutput, StratumSearch, run_batch
from mining.analyses.compare.summary import format_summary
from mining.inference.findings import create_test_result
from mining.inference.game_query import GameQuery
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.played import normalize_action_names
from mining.model.filters.selection import Filter
from mining.model.games.table import Dataset, Games, require_games
from mining.runtime.array_types import Codes, FloatArray, Mask
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Count, declare_field, declare_read_only_field, record
from mining.search.encoding import Encoding

# Each family's fraction of alpha. The first three families are of single actions.
ALPHA_SHARES = {"use": 0.45, "timing": 0.15, "balance": 0.2, "longer": 0.1, "win_rates": 0.1}
# The share of the progress before the null distributions, which need every subtask's output.
_SUBTASK_PROGRESS = 0.9
# More strata than this share one fit of skill, and the small ones are fitted in batches.
MAX_SEPARATE_STRATA = 16

# By family.
type NullDistributions = dict[str, MaxTDistribution]


@record
class Compare(PatternSearch):
    """Find what changed between two groups of games"""

    is_partitioned = True

    a: Filter = declare_field('The first group, such as {"version": "4.10"}.')
    b: Filter = declare_field("The second group.")
    max_items: Count = declare_field("Most items in a pattern.", default=3)
    resample: Literal["player", "game"] = declare_field(
        "By player, unless each group is one player's. By game suits the same few players.",
        default=UNSET,
    )
    use_until: float | None = declare_read_only_field(
        "For use and timing: whole games, unless `until` is given.", default=UNSET
    )

    def resolve(self, data: Dataset) -> Self:
        """Validate the groups `a` and `b`, and fill in the encoding, `use_until` and `resample`."""
        games, requested_encoding = require_games(data), self.encoding or Encoding()
        spec = replace(self, encoding=_include_upgrades(requested_encoding, games))
        spec = super(Compare, spec).resolve(games)
        a, b = normalize_action_names(games, self.a), normalize_action_names(games, self.b)
        spec = replace(spec, a=a, b=b)
        groups = ComparisonGroups.from_filters(games, spec, a, b)
        if self.use_until is UNSET:
            has_until = self.until is not UNSET or requested_encoding.until is not UNSET
            spec = replace(spec, use_until=spec.until if has_until else None)
        resample = self.resample or ("game" if groups.get_names(games) else "player")
        return replace(spec, resample=resample if "player" in games.attributes else "game")

    def run(self, games: Games, budget: Budget) -> CompareResult:
        """Test win rates, and each candidate's use, timing and balance, in each shared match-up."""
        return self.run_with_labels(games, GroupLabels(), budget)[0]

    def run_with_labels(
        self, games: Games, labels: GroupLabels, budget: Budget
    ) -> tuple[CompareResult, list[str]]:
        """Return the result of `run`, and the texts of its `patterns` with `labels` for a and b."""
        groups = ComparisonGroups.from_filters(games, self, self.a, self.b)
        query = GameQuery.from_spec(games, self).add_request_fields(a=self.a, b=self.b)
        strata = list(groups.iter_strata(games, query))
        batches = self._plan_batches(games, groups, strata)
        subtasks = [
            Subtask(
                sum(len(search.data.stratum.in_b) for search in batch), partial(run_batch, batch)
            )
            for batch in batches
        ]
        batch_outputs = run_subtasks(subtasks, budget.slice_progress(0, _SUBTASK_PROGRESS))
        searches, outputs = list(chain(*batches)), list(chain(*batch_outputs))
        all_tests = [tests for output in outputs for tests in output.tests]
        distributions = _resample_null_distributions(all_tests)
        changes = self._list_changes(
            searches, outputs, distributions, budget.slice_progress(_SUBTASK_PROGRESS, 1)
        )
        side_masks = {name: groups.mark_group(name, strata) for name in get_args(GroupName)}
        selections = {
            name: query.add_parameters(group=name).create_selection(
                np.count_nonzero(mask[:, 0] | mask[:, 1])
            )
            for name, mask in side_masks.items()
        }
        compared_a, compared_b = side_masks["a"], side_masks["b"]
        names = groups.get_names(games)
        result = CompareResult(
            summary="",
            win_rates=self._test_win_rates(outputs, names),
            patterns=[change.create_record(names) for change in changes[: self.top]],
            a=_create_group_size(selections["a"], selections["a_left_out"]),
            b=_create_group_size(selections["b"], selections["b_left_out"]),
            until=self.until,
            use_until=self.use_until,
            clock=games.clock,
            tested=sum(len(tests.candidate_indices) for tests in all_tests),
            resampled_by=self.resample,
            overlap=Overlap(
                games=selections["both"].games,
                selection=selections["both"],
                players=_measure_overlap(games, "player", compared_a, compared_b),
                maps=_measure_overlap(games, "map", compared_a, compared_b),
            ),
            matchups=[
                self._describe_stratum(*entry, distributions)
                for entry in zip(strata, outputs, strict=True)
            ],
        )
        texts = [change.format_text(names, labels) for change in changes[: self.top]]
        return replace(result, summary=format_summary(result, len(changes), names)), texts

    def _plan_batches(
        self, games: Games, groups: ComparisonGroups, strata: list[Stratum]
    ) -> list[list[StratumSearch]]:
        """Return a search for each of `strata`, in consecutive batches of one subtask each."""
        is_batched = len(strata) > MAX_SEPARATE_STRATA
        population_indices = np.flatnonzero((groups.a | groups.b).any(1)) if is_batched else None
        shared_arguments = self._derive_use_spec(), self, self._assign_clusters(games)
        searches = [
            StratumSearch(StratumData(games, stratum, *shared_arguments, population_indices))
            for stratum in strata
        ]
        if not is_batched:
            return [[search] for search in searches]
        side_counts = [2 * len(stratum.in_b) for stratum in strata]
        batches = split_into_batches(games, self.adjust_for or (), side_counts)
        return [searches[batch] for batch in batches]

    def _derive_use_spec(self) -> Self:
        """Return the spec for use and timing: up to `use_until`, and without time windows.

        A small shift across a window's edge would look like a change of use.
        """
        assert self.encoding
        encoding = replace(self.encoding.to_untimed(self.gaps), until=self.use_until)
        return replace(self, encoding=encoding, until=self.use_until, any_time=False)

    def _assign_clusters(self, games: Games) -> Codes:
        """Return each side's resampling cluster, shape (game_count, 2): its player, or its game."""
        player_codes = get_cluster_codes(games) * (self.resample == "player")
        cluster_ids = np.where(player_codes, player_codes, np.arange(len(games))[:, None])
        return cluster_ids.astype(np.int32) % MAX_CLUSTERS

    def _list_changes(
        self,
        searches: list[StratumSearch],
        outputs: list[StratumOutput],
        distributions: NullDistributions,
        budget: Budget,
    ) -> list[SignificantChange]:
        """Return the significant changes of patterns in all `searches`, strongest first."""
        changes: list[SignificantChange] = []
        stages = budget.split_progress(len(searches))
        for search, output, stage in zip(searches, outputs, stages, strict=True):
            for tests in output.tests:
                p_values = _compute_p_values(tests, distributions)
                if (p_values <= self.alpha).any():
                    comparison = search.get_or_restore_comparison(output, stage)
                    changes += iter_significant_changes(self, comparison, tests, p_values)
        return sorted(changes, key=lambda change: change.sort_key)

    def _test_win_rates(
        self, outputs: list[StratumOutput], names: GroupNames | None
    ) -> list[WinRateChange]:
        """Test the change in win rate of every stratum, as one family."""
        pairs = [pair for output in outputs for pair in output.win_rate_pairs]
        resamples = (pair.scores.resample_max_t(np.ones(1, bool)) for pair in pairs)
        distribution = MaxTDistribution.from_resamples(resamples, ALPHA_SHARES["win_rates"])
        p_values = [distribution.compute_p_values(pair.scores.t_statistics)[0] for pair in pairs]
        return [
            pair.create_record(create_test_result(p_value, self.alpha), names)
            for pair, p_value in zip(pairs, p_values, strict=True)
        ]

    def _describe_stratum(
        self, stratum: Stratum, output: StratumOutput, distributions: NullDistributions
    ) -> ComparedMatchup:
        """Return a stratum's group sizes, and its minimum detectable changes of use and balance."""
        detectable_changes = {
            kind: sensitivity.compute_detectable_change(
                distributions[kind].get_critical_value(self.alpha)
            )
            for kind, sensitivity in output.sensitivities.items()
            if sensitivity
        }
        a, b = (int(mask.sum()) for mask in stratum.group_masks)
        query_a, query_b = stratum.group_queries
        return ComparedMatchup(
            matchup=stratum.matchup,
            faction=stratum.faction,
            a=a,
            b=b,
            detectable_use=detectable_changes.get("use"),
            detectable_gap=detectable_changes.get("balance"),
            a_selection=query_a.create_selection(a),
            b_selection=query_b.create_selection(b),
        )


def _include_upgrades(encoding: Encoding, games: Games) -> Encoding:
    """Add the kind `upgrade` to the default kinds, unless `encoding` names a preset or kinds."""
    if encoding.preset or encoding.kinds is not UNSET:
        return encoding
    upgrades = {kind for kind, _ in games.actions} & {"upgrade"}
    return replace(encoding, kinds=sorted({*encoding.resolve(games).kinds, *upgrades}))


def _resample_null_distributions(all_tests: list[ChangeTests]) -> NullDistributions:
    """Return the null distribution of the largest t statistic in each family of pattern tests."""
    resamples: dict[str, list[FloatArray]] = {"use": [], "timing": [], "balance": [], "longer": []}
    for tests in all_tests:
        resamples[tests.kind].append(tests.scores.resample_max_t(tests.is_action))
        resamples["longer"].append(tests.scores.resample_max_t(~tests.is_action))
    return {
        family: MaxTDistribution.from_resamples(maxima, ALPHA_SHARES[family])
        for family, maxima in resamples.items()
    }


def _compute_p_values(tests: ChangeTests, distributions: NullDistributions) -> FloatArray:
    """Return the corrected p-value of each of `tests`, from the distribution of its family."""
    of_actions = distributions[tests.kind].compute_p_values(tests.t_statistics)
    of_longer = distributions["longer"].compute_p_values(tests.t_statistics)
    return np.where(tests.is_action, of_actions, of_longer)


def _create_group_size(compared: GameSelection, left_out: GameSelection) -> GroupSize:
    """Return the record of a group's games that were `compared`, and of the rest."""
    return GroupSize(
        games=compared.games,
        left_out=left_out.games,
        selection=compared,
        left_out_selection=left_out,
    )


def _measure_overlap(games: Games, attribute: str, *side_masks: Mask) -> Shared | None:
    """Count the values of `attribute` in two groups, with the overlap of their distributions."""
    if attribute not in games.attributes:
        return None
    roster = games.attributes.get_roster(attribute)
    a, b = (roster.count_members(np.repeat(mask.any(1), 2))[1:] for mask in side_masks)
    return Shared(
        a=int(np.count_nonzero(a)),
        b=int(np.count_nonzero(b)),
        both=int(np.count_nonzero(np.minimum(a, b))),
        share=round_ratio(np.minimum(a / max(1, a.sum()), b / max(1, b.sum())).sum()),
    )
