"""The analysis `matchups`: each match-up's win rate, overall or by map, patch or month."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from mining.analyses.common.matchup_rows import (
    MAX_ROWS,
    MatchupRow,
    compute_matchup_rows,
    describe_reference,
)
from mining.analyses.common.request import Analysis, require_sides
from mining.inference.game_query import GameQuery
from mining.inference.groups import BY_DESCRIPTION, GroupByAttributes, resolve_by
from mining.inference.matching import BOTH_SIDES
from mining.inference.score_statistics import MIN_EFFECTIVE_GAMES
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import Filter, Selection
from mining.model.games.table import Dataset, Games
from mining.runtime.limits import Budget
from mining.runtime.native import SECOND_SIDE
from mining.schema.records import (
    UNSET,
    Json,
    declare_field,
    declare_read_only_field,
    record,
    require_positive,
)
from mining.schema.validation import OneOrMore
from mining.search.encoding import Encoding
from mining.search.spec import ADJUST_FOR_DESCRIPTION, AttributeNames
from mining.stats.design_columns import MAX_MATCHUP_TERMS
from mining.text import sentences

_MAX_QUOTED_ROWS = 3


def _has_too_many_pairs(games: Games, selection: Selection) -> bool:
    """Return whether the pairs of factions exceed MAX_ROWS, or are many and too rare to test."""
    factions = games.attributes.get("faction")
    if not factions or len(factions.values) ** 2 <= MAX_MATCHUP_TERMS:
        return False
    codes = factions.codes[selection.games].astype(np.int64)
    views = BOTH_SIDES if selection.views is None else selection.views
    is_reversed = np.where(views == BOTH_SIDES, codes[:, 0] > codes[:, 1], views == SECOND_SIDE)
    pairs = np.where(is_reversed[:, None], codes[:, ::-1], codes)
    pair_count = len(np.unique(pairs @ [codes.max(initial=0) + 1, 1]))
    return pair_count > min(MAX_ROWS, max(MAX_MATCHUP_TERMS, len(codes) / MIN_EFFECTIVE_GAMES))


def _has_played_condition(conditions: Json) -> bool:
    """Return whether `played` is a key of the filter `conditions`, or of one nested in it."""
    return isinstance(conditions, Mapping) and (
        "played" in conditions or any(map(_has_played_condition, conditions.values()))
    )


@record
class MatchupsResult:
    summary: str
    rows: list[MatchupRow]
    games: int = declare_field(
        "Mirrors included, which have no row unless their sides are told apart."
    )
    selection: GameSelection = UNSET


@record
class Matchups(Analysis):
    """Count who wins each match-up, in all or by map, patch or month"""

    csv_list_names = ("rows",)

    by: GroupByAttributes = declare_field(BY_DESCRIPTION, default_factory=lambda: OneOrMore([]))
    view: Filter | None = declare_field(
        'Whose record to show, such as {"player": "Serral"}.', default=None
    )
    adjust_for: AttributeNames = declare_field(ADJUST_FOR_DESCRIPTION, default=UNSET)
    alpha: Annotated[float, require_positive(0.5)] = declare_field(
        "The chance of any false finding.", default=0.05
    )
    encoding: Encoding | None = declare_read_only_field("It encodes no events.", default=UNSET)

    @classmethod
    def needs_events(cls, fields: Json) -> bool:
        """Return whether a filter in `fields` may have a `played` condition."""
        return any(_has_played_condition(fields.get(name)) for name in ("where", "view"))

    def resolve(self, data: Dataset) -> Self:
        """Require `data` to have sides, validate the filters, and resolve the names in `by`.

        With too many pairs of factions, `by` defaults to `faction`.
        """
        require_sides(data)
        # Unlike the default preset, this one is valid whichever actions the games have.
        encoding = Encoding(preset="all") if isinstance(data, Games) else UNSET
        spec = super(Matchups, replace(self, encoding=encoding)).resolve(data)
        by = resolve_by(data, self.by, spec.adjust_for)
        if isinstance(data, Games):
            selection = spec.select_games(data)
            if not by and _has_too_many_pairs(data, selection):
                by = OneOrMore(["faction"])
        return replace(spec, encoding=UNSET, by=by)

    def run(self, data: Dataset, budget: Budget) -> MatchupsResult:
        """Compute a tested win rate for each match-up and each group of `by`."""
        selection = self.select_games(data) if isinstance(data, Games) else None
        query = GameQuery.from_spec(data, self)
        rows = compute_matchup_rows(
            data,
            selection,
            by=self.by,
            adjust_for=self.adjust_for or (),
            alpha=self.alpha,
            view_label=sentences.get_view_label(self.view, data),
            budget=budget,
            query=query,
        )
        game_count = len(selection.games if selection else data)
        summary = self._format_summary(rows, game_count)
        return MatchupsResult(
            summary=summary,
            rows=rows,
            games=game_count,
            selection=query.create_selection(game_count),
        )

    def _format_summary(self, rows: list[MatchupRow], game_count: int) -> str:
        """State how many `rows` are significant, and quote the strongest if the list is long."""
        games = sentences.format_count(game_count, "game")
        if not rows:
            return (
                f"No faction or seat tells the two sides apart in {games}. "
                "Give a view, or split by player."
            )
        significant = [row for row in rows if row.test.significant]
        significant.sort(key=lambda row: row.test.p_value)
        count, reference = len(significant), describe_reference(bool(set(self.by) - {"faction"}))
        sentence = (
            f"Of {sentences.format_count(len(rows), 'row')} from {games}, {count or 'none'} "
            f"{'differ' if count > 1 else 'differs'} from {reference} by more than chance."
        )
        if "faction" in self.by:
            sentence += " Each row is one faction against all others."
        if len(rows) <= _MAX_QUOTED_ROWS:
            return sentence
        return " ".join([sentence, *(row.text for row in significant[:_MAX_QUOTED_ROWS])])
