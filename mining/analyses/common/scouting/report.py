"""The report on one player or team, the subject. + is the subject's side, - the opponent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Any, ClassVar, Self, cast

import numpy as np

from mining.analyses.common.openings.baseline import BaselineFitter
from mining.analyses.common.openings.pairings import Pairing, PairingLoader
from mining.analyses.common.openings.results import Opening, OpeningEvaluator, finalize_openings
from mining.analyses.common.request import SignificanceAnalysis, Top, merge_filters
from mining.analyses.common.scouting.forecast import Forecast, predict_next_opening
from mining.analyses.common.scouting.picks import Pick, count_picks
from mining.analyses.common.scouting.reference import (
    Reference,
    ReferenceSides,
    select_reference_sides,
)
from mining.analyses.common.scouting.signature import (
    MIN_HABIT_GAMES,
    Habit,
    generate_habit_candidates,
    iter_habits,
)
from mining.inference.findings import Finding, create_test_result
from mining.inference.game_query import GameQuery
from mining.inference.outcomes import OutcomeCounts
from mining.inference.sample import AnalysisSample
from mining.inference.selection import ForwardSelector, SignificantPattern
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import (
    Filter,
    Selection,
    resolve_opponent_filter,
    select_comparable_games,
)
from mining.model.games.table import Dataset, Games, require_games
from mining.runtime.array_types import Codes, Indices, Mask, SideFlags
from mining.runtime.errors import NotFound, format_suggestions
from mining.runtime.limits import Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import UNSET, Count, Name, declare_field, declare_inline_field, record
from mining.search.encoding import choose_default_until
from mining.search.spec import PatternConstraints
from mining.stats.design_columns import get_attribute_codes
from mining.stats.significance import HypothesisCounts, WeightedBonferroni
from mining.text import sentences
from mining.text.patterns import create_edge_finding

_DEFAULT_TOP = 3
# A strength or weakness has at most so many items, and is in this share and this count of games.
_MAX_EDGE_ITEMS, _MIN_EDGE_SHARE, _MIN_EDGE_GAMES = 2, 0.05, 5
_BOTH_SIDES = FIRST_SIDE | SECOND_SIDE
DATE_LENGTH = len("2020-01-31")


@record
class PlayerRecord:
    """`games` includes those against the same name, which are no win, draw or loss."""

    outcomes: OutcomeCounts = declare_inline_field()
    against_same_name: int = declare_field("Games in which both sides have the name.")
    selection: GameSelection


@record
class MatchupRecord:
    totals: PlayerRecord = declare_inline_field()
    matchup: str | None
    ruled_out: float | None = declare_field("A gap that no common action of either side reaches.")
    reference: Reference | None = declare_field("What its `signature` is compared with.")


@record
class ScoutingResult:
    totals: PlayerRecord = declare_inline_field()
    summary: str
    first_date: str | None = declare_field("Of the games that it covers.")
    last_date: str | None
    until: float | None
    tested: int
    matchups: list[MatchupRecord]
    openings: list[Opening]
    next_opening: list[Forecast]
    signature: list[Habit]
    strengths: list[Finding]
    weaknesses: list[Finding]
    picks: list[Pick] = declare_field("Its own, most played first.")
    reference: Reference | None = declare_field("What `reference_use` is counted in.")


@dataclass(frozen=True, eq=False)
class ScoutedSides:
    """The subject's selected games, and the sides of others that they can be compared with."""

    selection: Selection
    against_others: Selection  # Without the games in which both sides have the subject's name.
    candidate_mask: Mask  # Others' sides under the same game filters, shape (game_count, 2).
    reference: ReferenceSides | None  # For picks and bans.
    query: GameQuery  # It lists `selection`.

    @property
    def own_query(self) -> GameQuery:
        """The query that lists `against_others`."""
        if len(self.against_others.games) == len(self.selection.games):
            return self.query
        return self.query.restrict(opponent_in_view=False)

    @property
    def own_indices(self) -> Indices:
        """The subject's side in each game of `against_others`, as 2 * game + side."""
        return _list_sides_in_view(self.against_others)

    @property
    def reference_indices(self) -> Indices:
        """The sides of `reference`, each as 2 * game + side."""
        return self.reference.side_indices if self.reference else np.zeros(0, np.int64)


@record
class Scouting(SignificanceAnalysis):
    """The base of `player` and `team`. A subclass adds a field that is named as `attribute`."""

    attribute: ClassVar[str]
    csv_list_names: ClassVar[tuple[str, ...]] = (
        "openings",
        "signature",
        "strengths",
        "weaknesses",
        "picks",
    )

    view: Filter | None = declare_field("More that its side must meet.", default=None)
    matchup: Name = declare_field("Such as ZvT.", default=UNSET)
    opponent: Name = declare_field("A player, a team or a faction.", default=UNSET)
    map: Name = declare_field("Its name, or a part that only it has.", default=UNSET)
    date_from: Name = declare_field("Such as 2020-01-31.", default=UNSET)
    date_to: Name = UNSET
    last: Count = declare_field("Only the latest games.", default=UNSET)
    top: Top | None = declare_field(
        "Most entries of a list for each match-up: 3, and all openings, picks and bans.",
        default=None,
    )

    @property
    def subject(self) -> str:
        """The name of the player or team."""
        return getattr(self, self.attribute)

    def resolve(self, data: Dataset) -> Self:
        """Look `subject` up by name or alias, put it in `view`, and the shorthands in `where`."""
        games, requested_name = require_games(data), self.subject.strip()
        column = games.attributes.require_roster(self.attribute, "dataset").members
        aliases = games.attributes.get_alias_map(self.attribute)
        name = aliases.get(requested_name.casefold(), requested_name)
        if not (code := column.casefolded_codes.get(name.casefold())):
            suggestions = format_suggestions(requested_name, column.values[1:])
            raise NotFound(
                f"There is no {self.attribute} called {requested_name[:100]!r}. {suggestions}"
            )
        shorthands = ("matchup", "opponent", "map", "last", "date_from", "date_to")
        fields: dict[str, Any] = dict.fromkeys(shorthands, UNSET)
        fields[self.attribute] = column.values[code]
        spec = replace(
            self,
            view=(self.view or {}) | {self.attribute: column.values[code]},
            where=self._expand_shorthands(games) or None,
            **fields,
        )
        return super(Scouting, spec).resolve(games)

    def _expand_shorthands(self, games: Games) -> Filter:
        """Return `where` with conditions for `matchup`, `opponent`, `map`, `last` and the dates."""
        where = dict(self.where or {})
        date_bounds = {"min": self.date_from, "max": self.date_to}
        conditions: Filter = {
            "matchup": self.matchup,
            "opponent": self.opponent,
            "map": self.map,
            "last": self.last,
            "date": {bound: date for bound, date in date_bounds.items() if date},
        }
        opponent = resolve_opponent_filter(games, self.opponent or "", self.attribute)
        if self.opponent and isinstance(where.get("opponent"), dict):
            where_opponent = cast(Filter, where.pop("opponent"))
            conditions["opponent"] = merge_filters(where_opponent, opponent, "query")
        elif self.opponent and self.attribute in opponent.keys() - {"player"}:
            conditions["opponent"] = opponent  # A plain name would denote a player first.
        conditions = {name: value for name, value in conditions.items() if value}
        return merge_filters(where, conditions, "query")

    def select_sides(self, games: Games) -> ScoutedSides:
        """Select the subject's games, and as their reference others with the same factions."""
        selection = self.select_games(games)
        against_others = selection[np.asarray(selection.views) != _BOTH_SIDES]
        roster = games.attributes.get_roster(self.attribute)
        is_other = ~roster.mark_sides(roster.members.codes == self._get_subject_code(games))
        is_comparable = np.zeros((len(games), 1), bool)
        is_comparable[select_comparable_games(games, self.where)] = True
        candidate_mask, own_sides = is_other & is_comparable, _list_sides_in_view(against_others)
        factions = get_attribute_codes(games, "faction", np.arange(len(games)))
        has_own_faction = np.isin(factions, factions.ravel()[own_sides])
        reference = select_reference_sides(games, own_sides, candidate_mask & has_own_faction)
        return ScoutedSides(
            selection, against_others, candidate_mask, reference, GameQuery.from_spec(games, self)
        )

    def _get_subject_code(self, games: Games) -> int:
        """Return the code of `subject` in the roster of `attribute`."""
        members = games.attributes.get_roster(self.attribute).members
        return members.casefolded_codes[self.subject.casefold()]

    def _format_side(self, games: Games) -> str:
        """Return the name of the subject's side, such as `Faker's team` or `T1`."""
        is_player = self.attribute == "player"
        return sentences.format_player_side(self.subject, games) if is_player else self.subject

    def build_report(self, games: Games, sides: ScoutedSides, budget: Budget) -> ScoutingResult:
        """Compute all picks, and by match-up the openings, habits, strengths and weaknesses.

        The `summary` states only the record.
        """
        assert self.encoding
        selection, against_others = sides.selection, sides.against_others
        subsets = list(_iter_matchups(games, against_others))
        queries = [_restrict_to_matchup(games, sides.own_query, subset) for _, subset in subsets]
        # A match-up with fewer games than a candidate needs is not encoded, fitted or searched.
        samples = [
            replace(
                AnalysisSample.from_selection(games, self, subset, matchup, query),
                population_indices=selection.games,
            )
            for (matchup, subset), query in zip(subsets, queries, strict=True)
            if len(subset.games) >= min(MIN_HABIT_GAMES, _MIN_EDGE_GAMES)
        ]
        stages = dict(zip(samples, budget.split_progress(len(samples)), strict=True))
        selectors = [
            _create_selector(sample, stage)
            for sample, stage in stages.items()
            if len(sample) >= _MIN_EDGE_GAMES
        ]
        hypothesis_counts = [selector.statistics.count_hypotheses() for selector in selectors]
        correction = WeightedBonferroni.from_counts(hypothesis_counts, self.alpha)
        openings, forecasts = self._describe_openings(
            games, against_others, sides.own_query, budget
        )
        factions = _get_faction_pairs(games, np.arange(len(games)))
        references = [
            _select_matchup_reference(games, subset, sides.candidate_mask, factions)
            for _, subset in subsets
        ]
        # `subsets` is in descending order of size, so `samples` and `selectors` are of prefixes.
        signature = self._find_habits(games, stages, references[: len(samples)])
        upper_bounds = [selector.statistics.compute_effect_upper_bound() for selector in selectors]
        upper_bounds += [None] * (len(subsets) - len(selectors))
        top = self.top or _DEFAULT_TOP
        strengths: list[Finding] = []
        weaknesses: list[Finding] = []
        for selector in selectors:
            patterns = selector.select_patterns(correction, 2 * top, stages[selector.sample])
            winning = [pattern for pattern in patterns if pattern.z > 0]
            losing = [pattern for pattern in patterns if pattern.z <= 0]
            strengths += [self._create_finding(pattern, selector) for pattern in winning[:top]]
            weaknesses += [self._create_finding(pattern, selector) for pattern in losing[:top]]
        first_date, last_date = get_date_range(games, selection.games)
        player_code = self._get_subject_code(games) if self.attribute == "player" else None
        picks = count_picks(
            games,
            self.encoding,
            sides.own_indices,
            sides.reference_indices,
            self.subject,
            player_code,
            sides.own_query,
        )
        pick_reference = sides.reference if picks or games.ban_mask.any() else None
        result = ScoutingResult(
            totals=_count_record(selection.views, games.drawn[selection.games], sides.query),
            summary="",
            first_date=first_date,
            last_date=last_date,
            until=self.until,
            tested=correction.hypothesis_count,
            matchups=[
                MatchupRecord(
                    totals=_count_record(subset.views, games.drawn[subset.games], query),
                    matchup=matchup,
                    ruled_out=upper_bound,
                    reference=reference.describe() if reference else None,
                )
                for (matchup, subset), upper_bound, reference, query in zip(
                    subsets, upper_bounds, references, queries, strict=True
                )
            ],
            openings=openings,
            next_opening=forecasts,
            signature=signature,
            strengths=strengths,
            weaknesses=weaknesses,
            picks=picks,
            reference=pick_reference.describe() if pick_reference else None,
        )
        return replace(result, summary=_format_record(result, self._format_side(games)))

    def _describe_openings(
        self, games: Games, selection: Selection, query: GameQuery, budget: Budget
    ) -> tuple[list[Opening], list[Forecast]]:
        """Return the subject's `top` openings in each match-up, and their forecasts."""
        budget = replace(budget, on_progress=lambda fraction: None)
        loader = PairingLoader(games, self, selection, with_opponents=False, query=query)
        fitter, pending = BaselineFitter(games, self, selection), []
        pairings: list[Pairing] = []
        batches = fitter.split_into_batches([[key] for key in loader.keys])
        for batch, stage in zip(batches, budget.split_progress(len(batches)), strict=True):
            loaded = loader.load_pairings([key for [key] in batch])
            baseline = fitter.fit_baseline([[pairing] for pairing in loaded])
            pairings += baseline.model_sides
            pending.append(OpeningEvaluator(games, baseline).measure_openings(stage))
        openings = finalize_openings(pending)
        by_pairing = groupby(openings, lambda entry: (entry.label.faction, entry.label.against))
        top_openings = [opening for _, group in by_pairing for opening in islice(group, self.top)]
        if (side_name := self._format_side(games)) != self.subject:
            top_openings = [
                replace(opening, text=f"{side_name}: {opening.text}") for opening in top_openings
            ]
        predictable = [pairing for pairing in pairings if self._is_own_opening(games, pairing)]
        return top_openings, list(filter(None, map(predict_next_opening, predictable)))

    def _is_own_opening(self, games: Games, pairing: Pairing) -> bool:
        """Return whether the openings of `pairing` are the subject's own choice.

        They are not if they include a player's teammates, or depend on a draft's bans and turns.
        """
        if choose_default_until(games) is None and games.ban_mask.any():
            return False
        if self.attribute != "player":
            return True
        offsets = games.attributes.get_roster("player").offsets
        return bool((offsets[pairing.sides + 1] - offsets[pairing.sides] == 1).all())

    def _find_habits(
        self,
        games: Games,
        stages: dict[AnalysisSample, Budget],
        references: list[ReferenceSides | None],
    ) -> list[Habit]:
        """Return the signature in the samples of `stages`, corrected over all of them."""
        candidate_sets = [generate_habit_candidates(*entry) for entry in stages.items()]
        counts = [HypothesisCounts(candidates.family_sizes) for candidates in candidate_sets]
        correction = WeightedBonferroni.from_counts(counts, self.alpha)
        side_name, top = self._format_side(games), self.top or _DEFAULT_TOP
        habits: list[Habit] = []
        for sample, candidates, reference in zip(stages, candidate_sets, references, strict=True):
            if reference:
                habits += iter_habits(
                    side_name, sample, reference, candidates, correction, top, stages[sample]
                )
        return habits

    def _create_finding(self, pattern: SignificantPattern, selector: ForwardSelector) -> Finding:
        """Build the result record of a strength or a weakness."""
        steps, match_flags = selector.candidates.get_oriented(pattern.index, as_dual=False)
        test = create_test_result(pattern.p_value, self.alpha)
        return create_edge_finding(selector.sample, steps, match_flags, test)


def _list_sides_in_view(selection: Selection) -> Indices:
    """Return 2 * game + side for each game of `selection`, which has one side in view."""
    return 2 * selection.games + (np.asarray(selection.views) == SECOND_SIDE)


def _select_matchup_reference(
    games: Games, selection: Selection, candidate_mask: Mask, factions: Codes
) -> ReferenceSides | None:
    """Return the reference among the sides in `candidate_mask` with the match-up of `selection`.

    `factions` is `_get_faction_pairs` of all games.
    """
    own_sides = _list_sides_in_view(selection)
    faction, opposing_faction = factions.ravel()[[own_sides[0], own_sides[0] ^ 1]]
    is_same_matchup = (factions == faction) & (factions[:, ::-1] == opposing_faction)
    return select_reference_sides(games, own_sides, candidate_mask & is_same_matchup)


def _restrict_to_matchup(games: Games, query: GameQuery, selection: Selection) -> GameQuery:
    """Narrow `query` to the factions of `selection`, which is one entry of `_iter_matchups`."""
    if not (column := games.attributes.get("faction")):
        return query
    [codes] = _get_factions_in_view(games, selection[:1]).tolist()
    return query.restrict_to_pair("faction", *(column.values[code] or None for code in codes))


def _count_record(views: SideFlags | None, is_draw: Mask, query: GameQuery) -> PlayerRecord:
    """Count the subject's outcomes. `views` flags the subject's side in each game of `query`."""
    assert views is not None
    games = np.flatnonzero(views != _BOTH_SIDES)
    outcomes = OutcomeCounts.from_sides(2 * games + (views[games] == SECOND_SIDE), is_draw)
    return PlayerRecord(
        outcomes=replace(outcomes, games=len(views)),
        against_same_name=len(views) - len(games),
        selection=query.create_selection(len(views)),
    )


def _create_selector(sample: AnalysisSample, budget: Budget) -> ForwardSelector:
    """Mine the candidates for strengths and weaknesses in one match-up, and score them."""
    min_games = max(_MIN_EDGE_GAMES, round(_MIN_EDGE_SHARE * len(sample)))
    constraints = PatternConstraints(max_items=_MAX_EDGE_ITEMS)
    return ForwardSelector.from_search(sample, constraints, min_games, budget)


def _get_faction_pairs(games: Games, game_indices: Indices) -> Codes:
    """Return faction codes, shape (game_count, 2). Both are 0 where either is unknown."""
    factions = get_attribute_codes(games, "faction", game_indices)
    return factions * factions.all(1, keepdims=True)


def _get_factions_in_view(games: Games, selection: Selection) -> Codes:
    """Return the subject's faction code and the opponent's, shape (game_count, 2)."""
    factions = _get_faction_pairs(games, selection.games)
    is_second_side = np.asarray(selection.views)[:, None] == SECOND_SIDE
    return np.where(is_second_side, factions[:, ::-1], factions)


def _iter_matchups(games: Games, selection: Selection) -> Iterator[tuple[str | None, Selection]]:
    """Split `selection` by match-up, with the subject's faction first. The largest comes first."""
    pairs, pair_indices, counts = np.unique(
        _get_factions_in_view(games, selection), axis=0, return_inverse=True, return_counts=True
    )
    for index in np.argsort(-counts, kind="stable"):
        matchup = games.attributes.format_matchup(*pairs[index]) if pairs[index].all() else None
        yield matchup, selection[pair_indices == index]


def get_date_range(games: Games, game_indices: Indices) -> tuple[str | None, str | None]:
    """Return the earliest and the latest date of some games, or Nones if none has a date."""
    column = games.attributes.get("date")
    dates = column[game_indices, 0].remove_unused_values().values[1:] if column else []
    return min(dates, default=None), max(dates, default=None)


def _format_record(result: ScoutingResult, subject: str) -> str:
    """State the record of `subject`, and the dates that it covers."""
    outcomes = result.totals.outcomes
    draws = f", drew {outcomes.draws:,}" if outcomes.draws else ""
    summary = f"{subject} won {outcomes.wins:,}{draws} and lost {outcomes.losses:,}"
    if result.first_date and result.last_date:
        summary += f", from {result.first_date[:DATE_LENGTH]} to {result.last_date[:DATE_LENGTH]}"
    if same_name_count := result.totals.against_same_name:
        summary += f", beside {sentences.format_count(same_name_count, 'game')} against that name"
    return f"{summary}."


def format_missing_findings(result: ScoutingResult) -> str:
    """State which effects are excluded, or return "" if `result` has a strength or weakness."""
    if result.strengths or result.weaknesses:
        return ""
    bounds = [(matchup.matchup, matchup.ruled_out) for matchup in result.matchups]
    return f"No strength or weakness stands out. {sentences.format_upper_bounds(bounds)}".rstrip()
