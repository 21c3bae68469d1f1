"""The request type of `report`."""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Annotated, Any, Self

from mining.analyses.actions import Actions
from mining.analyses.common.request import Analysis, Top, require_sides
from mining.analyses.report.conclusions import format_summary, list_conclusions
from mining.analyses.report.results import ReportResult, ReportSections, SkippedSection
from mining.analyses.report.sections import SectionBuilder, SectionRunner
from mining.inference.game_query import GameQuery
from mining.model.games.table import Dataset, Games
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Count, declare_field, record, require_positive
from mining.search.spec import DataSelection


@record
class Report(Analysis):
    """Write the balance memo: match-ups, tier list, findings and the last patch"""

    csv_list_names = ("conclusions",)

    until: Annotated[float, require_positive(1e16)] | None = declare_field(
        "Short for encoding.until. By default, each section has that of its analysis.",
        default=UNSET,
    )
    alpha: Annotated[float, require_positive(0.5)] = declare_field(
        "The chance of any false finding, in each section that has p-values.", default=0.05
    )
    top: Top = declare_field("Most interactions, findings and changes.", default=10)
    min_games: Count = declare_field("Least games of an action in the tier list.", default=20)
    min_version_games: Count = declare_field(
        "Least games of each of the two versions that are compared.", default=100
    )

    def resolve(self, data: Dataset) -> Self:
        """Validate the fields. Each section resolves `until` and `encoding` for itself."""
        require_sides(data)
        validated = Actions(where=self.where, encoding=self.encoding, until=self.until).resolve(
            data
        )
        return replace(self, where=validated.where)

    def run(self, data: Dataset, budget: Budget) -> ReportResult:
        """Compute each section that `data` supports, all within the one timeout of `budget`."""
        tasks = SectionBuilder(
            data=data,
            where=self.where,
            encoding=self.encoding,
            until=self.until,
            alpha=self.alpha,
            top=self.top,
            min_games=self.min_games,
            min_version_games=self.min_version_games,
        ).list_tasks()
        bounds = list(accumulate((task.cost for task in tasks), initial=0.0))
        results: dict[str, Any] = {}
        specs: dict[str, Any] = {}
        skipped: list[SkippedSection] = []
        change_texts: list[str] = []
        for task, (start, end) in zip(tasks, pairwise(bounds), strict=True):
            stage = budget.slice_progress(start / bounds[-1], end / bounds[-1])
            stage.report_progress(0)
            runner = SectionRunner(data, stage)
            try:
                results[task.name] = task.compute(runner)
                specs[task.name] = runner.spec
                change_texts += runner.change_texts
            except InvalidSpec as error:
                skipped.append(SkippedSection(section=task.name, reason=error.cause))
        sections = ReportSections(**results)
        conclusions = list_conclusions(sections, change_texts)
        game_count = len(self.select_games(data).games if isinstance(data, Games) else data)
        return ReportResult(
            summary=format_summary(conclusions, game_count),
            conclusions=conclusions,
            games=game_count,
            sections=sections,
            skipped=skipped,
            specs=specs,
            selection=GameQuery.from_spec(data, DataSelection(where=self.where)).create_selection(
                game_count
            ),
        )
