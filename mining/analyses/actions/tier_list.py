"""The request type of `actions`."""

from dataclasses import replace
from functools import partial
from typing import Self

from mining.analyses.actions.matchup_model import MAX_ROWS, get_model
from mining.analyses.actions.results import ActionRow, ActionsResult
from mining.analyses.actions.rows import PendingRow, iter_row_groups
from mining.analyses.actions.verdicts import finalize_rows
from mining.analyses.common.request import TimeLimitedAnalysis, require_sides
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.inference.draft_actions import ROLE
from mining.inference.game_query import GameQuery
from mining.inference.groups import (
    BY_DESCRIPTION,
    GroupByAttributes,
    resolve_by,
)
from mining.inference.matchup_samples import SampleLoader, list_sample_loaders
from mining.model.games.table import Dataset, Games
from mining.runtime.errors import InvalidSpec, Remedy
from mining.runtime.limits import Budget
from mining.schema.records import Count, declare_field, record
from mining.schema.serialization import to_json_value
from mining.schema.validation import OneOrMore
from mining.stats.significance import SIGNIFICANT_Q_VALUE
from mining.text import sentences

_RAISE_MIN_GAMES = Remedy(
    "raise_min_games", "Raise min_games, split by less, or choose fewer games with `where`."
)


@record
class Actions(TimeLimitedAnalysis):
    """List the opening's actions by what they win, as a tier list"""

    is_partitioned = True
    csv_list_names = ("rows",)
    defaults_to_opening = True

    by: GroupByAttributes = declare_field(
        f"{BY_DESCRIPTION} `role` splits the picks by the role of the member who made them.",
        default_factory=lambda: OneOrMore([]),
    )
    min_games: Count = declare_field("Least games with a pick, or with a ban.", default=10)

    def resolve(self, data: Dataset) -> Self:
        """Require `data` to have sides, and resolve the attribute names in `by`."""
        require_sides(data)
        spec = super().resolve(data)
        return replace(spec, by=resolve_by(data, self.by, spec.adjust_for, labels=[ROLE]))

    def run(self, data: Dataset, budget: Budget) -> ActionsResult:
        """Evaluate each frequent action in each match-up and group, and sort by its estimate."""
        loaders, local_row_count = list_sample_loaders(data, self), 0
        spec_key = repr(to_json_value(replace(self, min_games=1)))

        def evaluate_matchup(
            loader: SampleLoader, stage: Budget
        ) -> tuple[list[list[PendingRow]], bool]:
            """Return the row groups of a match-up, and whether only one side is recorded."""
            nonlocal local_row_count
            groups: list[list[PendingRow]] = []
            model = get_model(data, spec_key, loader, self.by)
            for group in iter_row_groups(model, self.by, self.min_games, loader.query, stage):
                groups.append(group)
                # This process's count is a lower bound of the total, so the job can fail early.
                local_row_count += len(group)
                _check_row_count(local_row_count)
            return groups, model.recorded_side_mask is not None

        outputs = run_subtasks(
            [Subtask(loader.game_count, partial(evaluate_matchup, loader)) for loader in loaders],
            budget,
        )
        groups = [group for matchup_groups, _ in outputs for group in matchup_groups]
        _check_row_count(sum(map(len, groups)))
        rows = finalize_rows(groups, sentences.get_view_label(self.view, data))
        game_count = sum(loader.game_count for loader in loaders)
        summary = self._format_summary(rows, game_count)
        if isinstance(data, Games) and not data.action_names:
            summary = "The games have results and no actions, so there is nothing to list."
        elif rows and all(is_one_sided for _, is_one_sided in outputs):
            summary += " Only one side's actions are recorded, so rates and edges are of that side."
        return ActionsResult(
            summary=summary,
            rows=rows,
            games=game_count,
            until=self.until,
            selection=GameQuery.from_spec(data, self).create_selection(game_count),
        )

    def _format_summary(self, rows: list[ActionRow], game_count: int) -> str:
        """State how many `rows` have a small q-value, or what to change if there are no rows."""
        games = sentences.format_count(game_count, "game")
        if not rows:
            advice = sentences.format_empty_search_advice(self.until)
            return f"No action is common in {games}. {advice}"
        count = sum(row.q_value is not None and row.q_value <= SIGNIFICANT_Q_VALUE for row in rows)
        return (
            f"Of {sentences.format_count(len(rows), 'row')} from {games}, {count or 'none'} "
            f"{'have' if count > 1 else 'has'} a q-value of {SIGNIFICANT_Q_VALUE} or less. The "
            "order is by the edge to expect in new games, and actions that these games cannot "
            "judge come last. An edge is an association, and need not be a cause."
        )


def _check_row_count(row_count: int) -> None:
    """Raise InvalidSpec if `row_count` exceeds MAX_ROWS."""
    if row_count > MAX_ROWS:
        cause = f"The list has more than {MAX_ROWS:,} rows."
        raise InvalidSpec.from_field("min_games", cause, _RAISE_MIN_GAMES)
