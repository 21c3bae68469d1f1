"""Computes each section of the memo with the analysis that it is the result of.

A method raises InvalidSpec, with the reason as its `cause`, if the data cannot support its section.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mining.analyses.actions import Actions
from mining.analyses.actions.results import ActionsResult
from mining.analyses.common.request import Analysis
from mining.analyses.compare.comparison import Compare
from mining.analyses.compare.listing import GroupLabels
from mining.analyses.imbalances.report import Imbalances, ImbalancesResult
from mining.analyses.interactions.report import Interactions, InteractionsResult
from mining.analyses.matchups import Matchups, MatchupsResult
from mining.analyses.report import versions
from mining.analyses.report.results import PatchChange, SectionName
from mining.inference.draft_actions import ROLE
from mining.inference.groups import build_rosters
from mining.model.filters.selection import Filter
from mining.model.games.table import Dataset, Games
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.validation import OneOrMore
from mining.search.encoding import Encoding
from mining.search.selection_cache import get_selection
from mining.text import sentences

# Games of more months than this are split by year.
MAX_MONTH_COUNT = 24


@dataclass
class SectionRunner:
    """Runs the analysis of one section within `budget`, and keeps its effective `spec`."""

    data: Dataset
    budget: Budget
    spec: Analysis | None = None
    # For the patch: the text of each changed pattern, with the versions' names.
    change_texts: list[str] = field(default_factory=list)

    def run_analysis(self, request: Analysis) -> Any:
        """Resolve `request`, and return its result."""
        self.spec = request.resolve(self.data)
        return self.spec.run(self.data, self.budget)


class SectionTask(NamedTuple):
    name: SectionName
    cost: float  # An estimate of its duration, relative to the other sections.
    compute: Callable[[SectionRunner], object]


def _create_skip_error(reason: str) -> InvalidSpec:
    """Return the error that skips a section for `reason`."""
    return InvalidSpec.from_field("dataset", reason)


@dataclass(frozen=True)
class SectionBuilder:
    """`until` and `encoding` are unresolved, so that each analysis applies its own defaults."""

    data: Dataset
    where: Filter | None
    encoding: Encoding | None
    until: float | None
    alpha: float
    top: int
    min_games: int
    min_version_games: int

    def list_tasks(self) -> list[SectionTask]:
        """Return a task for each section, in the order of the memo."""
        return [
            SectionTask("matchups", 1, self._count_matchups),
            SectionTask("by_map", 1, lambda runner: self._split_matchups("map", runner)),
            SectionTask("by_version", 1, lambda runner: self._split_matchups("version", runner)),
            SectionTask("by_period", 1, self._split_matchups_by_period),
            SectionTask("tier_list", 3, self._rank_actions),
            SectionTask("interactions", 5, self._find_interactions),
            SectionTask("findings", 10, self._find_imbalances),
            SectionTask("patch", 6, self._compare_versions),
        ]

    @property
    def _event_fields(self) -> dict[str, Any]:
        """The request fields of every analysis that reads events."""
        return {"where": self.where, "encoding": self.encoding, "until": self.until}

    def _require_games(self, attribute: str) -> Games:
        """Return the dataset, unless it lacks `attribute`."""
        if not isinstance(self.data, Games) or attribute not in self.data.attributes:
            raise _create_skip_error(f"The games have no {attribute}s.")
        return self.data

    def _require_actions(self) -> None:
        """Skip the section if the dataset has only results."""
        if isinstance(self.data, Games) and not self.data.action_names:
            raise _create_skip_error("The games have results and no actions.")

    def _list_values(self, games: Games, attribute: str) -> list[str]:
        """Return the known values of `attribute`, which may be a period, in the selected games."""
        game_indices = get_selection(games, self.where, None).games
        members = build_rosters(games, game_indices, [attribute])[attribute].members
        return members.remove_unused_values().values[1:]

    def _count_matchups(self, runner: SectionRunner, *by: str) -> MatchupsResult:
        """Run `matchups`, split by the attributes `by`."""
        # With very many factions, the default is `faction`.
        default_by = Matchups(where=self.where).resolve(self.data).by
        spec = Matchups(where=self.where, alpha=self.alpha, by=OneOrMore([*default_by, *by]))
        result: MatchupsResult = runner.run_analysis(spec)
        if not result.rows:
            raise _create_skip_error("No faction or seat distinguishes the two sides.")
        return result

    def _split_matchups(
        self, attribute: str, runner: SectionRunner, source: str = ""
    ) -> MatchupsResult:
        """Run `matchups` by `attribute`, which is stored or is derived from `source`."""
        values = self._list_values(self._require_games(source or attribute), attribute)
        if not values:
            raise _create_skip_error(f"No selected game has a {attribute}.")
        if len(values) == 1:
            raise _create_skip_error(f"The only known {attribute} is {values[0]}.")
        return self._count_matchups(runner, attribute)

    def _split_matchups_by_period(self, runner: SectionRunner) -> MatchupsResult:
        """Run `matchups` by month, or by year if the months are unknown or too many."""
        data = self.data
        if isinstance(data, Games) and "date" not in data.attributes:
            for period in ("year", "month"):
                if period in data.attributes:
                    return self._split_matchups(period, runner)
        month_count = len(self._list_values(self._require_games("date"), "month"))
        period = "month" if 0 < month_count <= MAX_MONTH_COUNT else "year"
        return self._split_matchups(period, runner, source="date")

    def _rank_actions(self, runner: SectionRunner) -> ActionsResult:
        """Run `actions`, by role if the actions have roles."""
        self._require_actions()
        has_roles = isinstance(self.data, Games) and ROLE in self.data.label_names
        by = OneOrMore([ROLE] if has_roles else [])
        spec = Actions(**self._event_fields, by=by, min_games=self.min_games)
        result: ActionsResult = runner.run_analysis(spec)
        if not result.rows:
            raise _create_skip_error(result.summary)
        return result

    def _find_interactions(self, runner: SectionRunner) -> InteractionsResult:
        """Run `interactions`."""
        self._require_actions()
        spec = Interactions(**self._event_fields, top=self.top)
        result: InteractionsResult = runner.run_analysis(spec)
        if not result.tested:
            raise _create_skip_error(result.summary)
        return result

    def _find_imbalances(self, runner: SectionRunner) -> ImbalancesResult:
        """Run `imbalances`."""
        self._require_actions()
        spec = Imbalances(**self._event_fields, alpha=self.alpha, top=self.top)
        result: ImbalancesResult = runner.run_analysis(spec)
        if result.detectable_edge is None:
            games = sentences.format_count(result.games, "game")
            raise _create_skip_error(f"No pattern is frequent enough to test in {games}.")
        return result

    def _compare_versions(self, runner: SectionRunner) -> PatchChange:
        """Run `compare` on the last two versions that have `min_version_games` games."""
        games = self._require_games("version")
        all_versions = versions.list_versions(games, get_selection(games, self.where, None).games)
        eligible = [
            version
            for version in all_versions
            if len(version.game_indices) >= self.min_version_games
        ]
        if len(eligible) < 2:
            found = f"only {eligible[0].name} has" if eligible else "none has"
            raise _create_skip_error(
                f"A comparison needs two versions with {self.min_version_games:,} games or more "
                f"(min_version_games), and {found} that many."
            )
        after = versions.find_latest_version(eligible)
        before = versions.find_latest_version([entry for entry in eligible if entry is not after])
        a, b = (
            versions.build_version_filter(games, self.where, entry) for entry in (before, after)
        )
        fields: dict[str, Any] = self._event_fields | {
            "where": versions.remove_version_conditions(games, self.where) or None
        }
        spec = Compare(**fields, a=a, b=b, alpha=self.alpha, top=self.top).resolve(games)
        runner.spec, labels = spec, GroupLabels(f"version {before.name}", after.name)
        comparison, runner.change_texts = spec.run_with_labels(games, labels, runner.budget)
        if not comparison.matchups:
            raise _create_skip_error(f"{before.name} and {after.name} share no match-up.")
        return PatchChange(
            before=before.name,
            after=after.name,
            omitted_versions=[
                version.name
                for version in all_versions
                if len(version.game_indices) < self.min_version_games
                and versions.is_later(version, before)
            ],
            comparison=comparison,
        )
