"""The analysis `openings`: each faction's openings in each match-up, and their cross table."""

from collections import defaultdict
from functools import partial
from typing import Self

from mining.analyses.common.openings.baseline import BaselineFitter
from mining.analyses.common.openings.pairings import PairingKey, PairingLoader
from mining.analyses.common.openings.results import (
    Meeting,
    Opening,
    OpeningEvaluator,
    PendingRecords,
    finalize_meetings,
    finalize_openings,
)
from mining.analyses.common.request import TimeLimitedAnalysis, require_sides
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.inference.game_query import GameQuery
from mining.model.filters.game_selection import GameSelection
from mining.model.games.table import Dataset, Games, require_games
from mining.runtime.limits import Budget
from mining.schema.records import declare_field, record
from mining.text import sentences

_MAX_QUOTED_ROWS = 3


@record
class OpeningsResult:
    summary: str
    openings: list[Opening]
    matrix: list[Meeting] = declare_field(
        "Each opening against each of the opponent's that it met."
    )
    games: int
    until: float | None
    selection: GameSelection


@record
class Openings(TimeLimitedAnalysis):
    """List each faction's openings, and what beats what"""

    is_partitioned = True
    csv_list_names = ("openings", "matrix")
    defaults_to_opening = True

    def resolve(self, data: Dataset) -> Self:
        """Require games with sides, and fill in the defaults that depend on `data`."""
        require_sides(require_games(data))
        return super().resolve(data)

    def run(self, games: Games, budget: Budget) -> OpeningsResult:
        """Cluster the sides into openings, and evaluate each alone and against each other."""
        selection = self.select_games(games)
        query = GameQuery.from_spec(games, self)
        loader = PairingLoader(games, self, selection, with_opponents=True, query=query)
        keys_by_matchup = defaultdict(list)
        for key in loader.keys:
            keys_by_matchup[frozenset(key.factions)].append(key)
        fitter = BaselineFitter(games, self, selection)
        subtasks = [
            Subtask(
                sum(len(key.sides) for matchup in batch for key in matchup),
                partial(_measure_matchups, loader, fitter, batch),
            )
            for batch in fitter.split_into_batches(list(keys_by_matchup.values()))
        ]
        outputs = run_subtasks(subtasks, budget)
        openings = finalize_openings([pending for pending, _ in outputs])
        matrix = finalize_meetings([pending for _, pending in outputs])
        return OpeningsResult(
            summary=_format_summary(openings, matrix, len(selection.games)),
            openings=openings,
            matrix=matrix,
            games=len(selection.games),
            until=self.until,
            selection=query.create_selection(len(selection.games)),
        )


def _measure_matchups(
    loader: PairingLoader, fitter: BaselineFitter, batch: list[list[PairingKey]], budget: Budget
) -> tuple[PendingRecords[Opening], PendingRecords[Meeting]]:
    """Measure a `batch` of match-ups, each with a key for each faction, or one for a mirror."""
    pairings = iter(loader.load_pairings([key for keys in batch for key in keys]))
    matchups = [[next(pairings) for _ in keys] for keys in batch]
    evaluator = OpeningEvaluator(fitter.games, fitter.fit_baseline(matchups))
    openings_stage, matrix_stage = budget.split_progress(2)
    return (
        evaluator.measure_openings(openings_stage),
        evaluator.measure_meetings(matchups, matrix_stage),
    )


def _format_summary(openings: list[Opening], matrix: list[Meeting], game_count: int) -> str:
    """Count the `openings`, and quote the cells of `matrix` whose interval is furthest above 0."""

    def get_lower_bound(cell: Meeting) -> float:
        return cell.results.posterior.estimate_low or 0

    opening_count = sentences.format_count(len(openings), "opening")
    sentence = f"{opening_count} in {sentences.format_count(game_count, 'game')}."
    winning_cells = [cell for cell in matrix if get_lower_bound(cell) > 0]
    if not winning_cells:
        return f"{sentence} These games show none that surely beats another."
    winning_cells.sort(key=get_lower_bound, reverse=True)
    return " ".join([sentence, *(cell.text for cell in winning_cells[:_MAX_QUOTED_ROWS])])
