"""The analysis `explore`: the record after a line of first actions, and the next actions."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np

from mining.analyses.common.lines import (
    LINE_DESCRIPTION,
    SIDES_DESCRIPTION,
    Line,
    LineExplorer,
    LineSides,
    choose_default_sides,
    resolve_line,
)
from mining.analyses.common.request import TimeLimitedAnalysis, require_sides
from mining.inference.findings import EXAMPLE_COUNT, Example, create_example
from mining.inference.game_query import GameQuery
from mining.inference.outcomes import OutcomeCounts
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.games.clock import Clock
from mining.model.games.events import clamp_early_times
from mining.model.games.table import Dataset, Games, require_games
from mining.runtime.array_types import IntArray
from mining.runtime.arrays import cast_to_smallest_int, compute_offsets
from mining.runtime.limits import Budget
from mining.schema.records import (
    UNSET,
    declare_field,
    declare_inline_field,
    declare_read_only_field,
    record,
)
from mining.search.encoding import get_action_formatter
from mining.search.spec import AttributeNames
from mining.text import sentences

# Outcome codes, in the order of the parameters of OutcomeCounts.from_counts.
_WIN, _DRAW, _LOSS, _OUTCOME_COUNT = range(4)


@record
class NextItem:
    item: str = declare_field("To add to the line.")
    action: str
    name: str = declare_field("As players say it.")
    side: str
    outcomes: OutcomeCounts = declare_inline_field()
    win_rate: float | None = declare_field("A draw counts as half.")
    typical_time: float | None = declare_field(
        "Its median, on the games' clock. Null if it is untimed."
    )
    text: str
    selection: GameSelection


@record
class ExploreResult:
    """Outcomes are the + side's. `games` counts sides, so twice a game with both in view."""

    outcomes: OutcomeCounts = declare_inline_field()
    win_rate: float | None = declare_field("A draw counts as half.")
    summary: str
    next: list[NextItem] = declare_field("The most played first.")
    examples: list[Example]
    selection: GameSelection


@record
class Explore(TimeLimitedAnalysis):
    """Follow a line of first actions, and see what came next"""

    csv_list_names = ("next",)

    line: Line = declare_field(LINE_DESCRIPTION, default_factory=list)
    sides: LineSides = declare_field(SIDES_DESCRIPTION, default=UNSET)
    adjust_for: AttributeNames = declare_read_only_field("Its counts are plain.", default=UNSET)

    def resolve(self, data: Dataset) -> Self:
        """Require games with sides, and resolve `sides` and the action names in `line`."""
        games = require_games(data)
        require_sides(games)
        spec = replace(super().resolve(games), sides=self.sides or choose_default_sides(games))
        return replace(spec, line=resolve_line(spec, games, spec.line, spec.sides))

    def run(self, games: Games, budget: Budget) -> ExploreResult:
        """Count the outcomes of the sides that played `line`, in all and by their next item."""
        node = LineExplorer(games, self, self.sides, budget).find_node(self.line)
        sides, (rows, item_codes, times) = node.sides, node.continuations
        outcome_codes = np.where(games.drawn[sides >> 1], _DRAW, np.where(sides & 1, _LOSS, _WIN))
        is_counted = np.ones(len(sides), bool)
        query = GameQuery.from_spec(games, self)
        if needs_first_side := not (self.line or self.view) and self.sides == "both":
            # Every game would count twice, so let + be the side that acts first.
            is_counted = node.mark_sides_not_preceded()
            is_kept = is_counted[rows]
            rows, item_codes, times = rows[is_kept], item_codes[is_kept], times[is_kept]
        cells = _OUTCOME_COUNT * item_codes + outcome_codes[rows]
        cell_counts = np.bincount(cells, minlength=_OUTCOME_COUNT * len(node.item_names))
        counts: IntArray = cell_counts.reshape(-1, _OUTCOME_COUNT)
        frequencies = counts.sum(1)
        offsets = compute_offsets(frequencies)
        order = np.argsort(cast_to_smallest_int(item_codes), kind="stable")
        times, next_sides = clamp_early_times(times[order]), sides[rows[order]]
        # The mean of two turns may be a turn of the opponent.
        method: Literal["lower", "linear"] = "lower" if games.clock == "turns" else "linear"
        format_action, next_items = get_action_formatter(games), []
        for code in np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]:
            item, outcomes = (
                node.item_names[code],
                OutcomeCounts.from_counts(*counts[code].tolist()),
            )
            entries = slice(offsets[code], offsets[code + 1])
            time = float(np.quantile(times[entries], 0.5, method=method))
            item_query = query.restrict_to_line([*self.line, item], self.sides)
            if needs_first_side and item.endswith("-"):
                item_query = item_query.add_parameters(acts_first=True)
            selection = item_query.create_side_selection(next_sides[entries])
            name = format_action(item[:-1])
            next_items.append(_create_next_item(item, name, outcomes, time, games.clock, selection))
        totals = np.bincount(outcome_codes[is_counted], minlength=_OUTCOME_COUNT)
        outcomes = OutcomeCounts.from_counts(*totals.tolist())
        latest_sides = sides[np.flatnonzero(is_counted)[:EXAMPLE_COUNT]].tolist()
        return ExploreResult(
            outcomes=outcomes,
            win_rate=outcomes.round_win_rate(),
            summary=self._format_summary(outcomes, games),
            next=next_items,
            examples=[create_example(games, *divmod(side, 2)) for side in latest_sides],
            selection=query.restrict_to_line(self.line, self.sides).create_side_selection(sides),
        )

    def _format_summary(self, outcomes: OutcomeCounts, games: Games) -> str:
        """State the + side's `outcomes` after the line."""
        if not outcomes.games:
            return "No game began like this."
        subject = sentences.get_view_label(self.view, games) or "the + side"
        start = f"After {' '.join(self.line)}" if self.line else "From the start"
        return f"{start}, {subject} {sentences.format_win_rate(outcomes)}."


def _create_next_item(
    item: str,
    display_name: str,
    outcomes: OutcomeCounts,
    median_time: float,
    clock: Clock,
    selection: GameSelection,
) -> NextItem:
    """Build the record of `item`, an action with its sign. A negative `median_time` is untimed."""
    is_timed = median_time >= 0
    time_phrase = f" at {sentences.format_time(median_time, clock)}" if is_timed else ""
    return NextItem(
        item=item,
        action=item[:-1],
        name=display_name,
        side=item[-1],
        outcomes=outcomes,
        win_rate=outcomes.round_win_rate(),
        typical_time=round_ratio(median_time) if is_timed else None,
        text=f"{item}{time_phrase}: + {sentences.format_win_rate(outcomes)}.",
        selection=selection,
    )
