"""The sample of an analysis: the selected games, encoded, with their null model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from mining.inference.action_index import ActionIndex
from mining.inference.deduplication import mark_first_occurrences
from mining.inference.evaluation import GroupEvaluation, evaluate_groups
from mining.inference.factions import MIN_FACTION_PURITY, infer_factions, infer_factions_from_flags
from mining.inference.findings import AboutBaseline, Expectation, SeatExpectation, Tally
from mining.inference.game_query import NO_QUERY, GameQuery
from mining.inference.hypothesis_tests import GroupTest
from mining.inference.matching import count_side_flags, match_patterns, unpack_side_flags
from mining.inference.parts.action_effects import ActionEffects, fit_action_effects
from mining.inference.parts.side_actions import SideActions
from mining.inference.priors import PatternPrior, PriorCache
from mining.inference.recorded_sides import compute_view_codes, find_recorded_sides
from mining.inference.side_groups import FlaggedGroups
from mining.model.counts import build_counts, round_ratio
from mining.model.filters.selection import Selection, sort_latest_first
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import LEVEL, Events
from mining.model.games.roster import Roster
from mining.model.games.table import Dataset, Games
from mining.model.items import Steps
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, Indices, Mask, SideFlags
from mining.runtime.arrays import factorize
from mining.runtime.limits import Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import UNSET
from mining.search.encode import encode_events, read_kept_events
from mining.search.encoding import Encoding
from mining.search.spec import DataSelection
from mining.search.timeline import Timeline
from mining.stats.design_columns import get_attribute_codes
from mining.stats.null_model import NullModel


class EncodedDatabase:
    """Games under one encoding. Data that was uploaded as sequences has no timeline."""

    # The dataset of the timeline's events, if each item is an action without a qualifier.
    unqualified_games: Games | None = None

    def __init__(self, sequences: Sequences, timeline: Timeline | None = None) -> None:
        self._encode: Callable[[], Sequences] = lambda: sequences
        self.timeline, self.views = timeline, sequences.views

    @classmethod
    def from_events(
        cls, games: Games, events: Events, encoding: Encoding, views: SideFlags | None
    ) -> EncodedDatabase:
        """Encode `events` on first use. `views`, shape (game_count,), flags who may be +."""
        database = cls.__new__(cls)
        database._encode = lambda: replace(encode_events(games, events, encoding), views=views)
        database.timeline, database.views = Timeline(events, encoding.window, games.clock), views
        if games.sided and not (encoding.timed or encoding.occurrences or LEVEL in encoding.kinds):
            database.unqualified_games = games
        return database

    @cached_property
    def sequences(self) -> Sequences:
        return self._encode()

    def build_action_index(self, with_steps: bool) -> ActionIndex:
        """Index the sided items, and `with_steps` their first steps. It encodes only qualifiers."""
        if self.unqualified_games is None or not self.timeline:
            return ActionIndex.from_sequences(self.sequences, with_steps)
        steps = self.timeline.compute_steps() if with_steps else None
        return ActionIndex.from_events(self.unqualified_games, self.timeline.events, steps)


@dataclass(frozen=True, eq=False)
class AnalysisSample:
    """In its sequences, + is each game's first side: the winner, or either side of a draw."""

    spec: DataSelection
    encoded: EncodedDatabase
    games: Games | None
    game_indices: Indices  # Of each sequence, in the dataset.
    matchup: str | None = None
    # The analysis's games in all match-ups, to which the players' skill is fitted.
    population_indices: Indices | None = None
    # It lists the sample's games, with the same sides in view.
    query: GameQuery = field(default=NO_QUERY, kw_only=True)

    @classmethod
    def from_dataset(cls, data: Dataset, spec: DataSelection) -> AnalysisSample:
        """Return one sample of all the games of `data` that `spec` selects."""
        if isinstance(data, Sequences):
            return cls(spec, EncodedDatabase(data), None, np.arange(len(data)))
        query = GameQuery.from_spec(data, spec)
        return cls.from_selection(data, spec, spec.select_games(data), query=query)

    @classmethod
    def from_selection(
        cls,
        games: Games,
        spec: DataSelection,
        selection: Selection,
        matchup: str | None = None,
        query: GameQuery = NO_QUERY,
    ) -> AnalysisSample:
        """Return the sample of the games in `selection`, encoded by `spec.encoding`."""
        assert spec.encoding
        events = read_kept_events(games, selection.games, spec.encoding)
        encoded = EncodedDatabase.from_events(games, events, spec.encoding, selection.views)
        return cls(spec, encoded, games, selection.games, matchup, query=query)

    def __len__(self) -> int:
        return len(self.game_indices)

    @property
    def sequences(self) -> Sequences:
        return self.encoded.sequences

    @property
    def encoding(self) -> Encoding:
        assert self.spec.encoding
        return self.spec.encoding

    @cached_property
    def untimed(self) -> EncodedDatabase:
        """The same games, encoded with items that name no time window."""
        if self.games is None or not self.encoded.timeline or not self.encoding.timed:
            return self.encoded
        events, encoding = self.encoded.timeline.events, self.encoding.to_untimed(self.spec.gaps)
        return EncodedDatabase.from_events(self.games, events, encoding, self.encoded.views)

    def get_database_for(self, steps: Steps) -> EncodedDatabase:
        """Return the timed database if an item of `steps` names a window, else the untimed one."""
        has_window = any(item.window is not None for item in chain(*steps))
        return self.encoded if has_window else self.untimed

    @cached_property
    def searched_sequences(self) -> list[Sequences]:
        """The sequences as encoded, and with `any_time` also those without windows."""
        if self.spec.any_time and self.untimed.sequences.names != self.sequences.names:
            return [self.sequences, self.untimed.sequences]
        return [self.sequences]

    @cached_property
    def drawn(self) -> Mask:
        """Whether each game is a draw."""
        if self.games is None:
            return np.zeros(len(self), bool)
        return self.games.drawn[self.game_indices]

    def get_attribute_codes(self, attribute: str) -> Codes:
        """Return the codes of `attribute`, shape (game_count, 2), with 0 for unknown."""
        return get_attribute_codes(self.games, attribute, self.game_indices)

    @cached_property
    def is_included(self) -> Mask:
        """Whether each game counts in tests. Data without ids may contain duplicate games."""
        if self.games is None:
            return mark_first_occurrences(self.sequences)
        return np.ones(len(self), bool)

    def count_duplicates(self) -> int:
        """Count the games that repeat another, and so are not included in tests."""
        return int((~self.is_included).sum())

    @cached_property
    def faction_column(self) -> DictionaryColumn:
        """The factions by game and side: from the attribute, or else inferred from the items."""
        if self.games is not None and "faction" in self.games.attributes:
            return self.games.attributes["faction"][self.game_indices]
        if self.untimed.unqualified_games is None:
            inferred = infer_factions(self._get_any_sequences())
        else:
            index = self.action_index
            actions = [item.action for item in index.list_items()]
            inferred = infer_factions_from_flags(index.flags, index.side_counts, actions)
        seat_codes = self.get_attribute_codes("side")
        # White's moves differ from black's, but white and black are seats, and not factions.
        if not inferred or (seat_codes.any() and _is_confounded(inferred.codes, seat_codes)):
            return DictionaryColumn.create_blank(len(self), 2)
        return inferred

    def _get_any_sequences(self) -> Sequences:
        """Return sequences that the analysis encodes anyway, for a use that ignores windows."""
        return self.sequences

    @property
    def faction_codes(self) -> Codes:
        return self.faction_column.codes

    @cached_property
    def seat_column(self) -> DictionaryColumn | None:
        """The attribute `side` by game and side, if the games have it."""
        column = self.games.attributes.get("side") if self.games is not None else None
        return column[self.game_indices] if column else None

    @cached_property
    def player_roster(self) -> Roster | None:
        """The players of each side, if the games name them."""
        if self.games is None or "player" not in self.games.attributes:
            return None
        return self.games.attributes.get_roster("player")[self.game_indices]

    @cached_property
    def latest_first_order(self) -> Indices:
        """The sample's game indices, from the latest game to the earliest."""
        if self.games is None:
            return self.game_indices
        return np.searchsorted(self.game_indices, sort_latest_first(self.games, self.game_indices))

    def iter_latest_sides(self, side_mask: Mask, max_count: int) -> Iterator[tuple[int, int]]:
        """Yield (game, side) for the latest `max_count` games with a side set in `side_mask`."""
        order = self.latest_first_order
        is_match = side_mask[:, 0] | side_mask[:, 1]
        for game in order[is_match[order]][:max_count].tolist():
            yield game, int(side_mask[game].argmax())

    @property
    def exclusive_view_mask(self) -> Mask:
        """Whether a side is in view and its opponent is not, shape (game_count, 2)."""
        views = self.encoded.views
        if views is None:
            return np.zeros((len(self), 2), bool)
        return unpack_side_flags(views * (views != FIRST_SIDE | SECOND_SIDE))

    @cached_property
    def recorded_side_mask(self) -> Mask | None:
        """In a one-sided log, whether each side has actions, shape (game_count, 2). Else None."""
        if self.games is None or not self.encoded.timeline:
            return None
        events = self.encoded.timeline.events
        return find_recorded_sides(self.games, self.game_indices, self.encoding, events)

    @cached_property
    def null_model(self) -> NullModel:
        """The logistic model of who wins from factions, seats, skill and `adjust_for`."""
        return self._fit_null_model(self.faction_codes, self.spec.adjust_for or ())

    def _fit_null_model(
        self, faction_codes: Codes, adjust_for: Sequence[str], strata: Codes | int = 0
    ) -> NullModel:
        """Fit a null model with `faction_codes`, shape (game_count, 2), and more attributes."""
        return NullModel(
            self.games,
            self.game_indices,
            faction_codes,
            compute_view_codes(self.exclusive_view_mask, self.recorded_side_mask, strata),
            self.is_included,
            adjust_for,
            None,
            self.population_indices,
        )

    @cached_property
    def action_index(self) -> ActionIndex:
        """The sides that have each untimed item."""
        return self.untimed.build_action_index(with_steps=False)

    @cached_property
    def side_actions(self) -> SideActions:
        """The untimed actions of each side."""
        return SideActions.from_index(self.action_index, self.encoded.views)

    @cached_property
    def action_effects(self) -> ActionEffects:
        """Level 1 of the parts model: the log-odds of each untimed action, beyond `null_model`."""
        return fit_action_effects(self.null_model, self.side_actions)

    def describe_null_model(self) -> AboutBaseline:
        """Return the model's terms, and the expected win rate of each pair of factions or seats."""
        seat_rates = self._iter_expected_win_rates(self.seat_column) if self.seat_column else ()
        term_names = self.null_model.term_names
        if self.recorded_side_mask is not None:  # It shares the term "view".
            has_view = self.exclusive_view_mask.any()
            term_names = [name for name in term_names if name != "view" or has_view]
            term_names.append("the recorded side")
        return AboutBaseline(
            uses=term_names,
            factions=[
                Expectation(faction=name, against=opponent, expected=rate)
                for name, opponent, rate in self._iter_expected_win_rates(self.faction_column)
            ],
            sides=[
                SeatExpectation(side=name, against=opponent, expected=rate)
                for name, opponent, rate in seat_rates
            ],
        )

    def _iter_expected_win_rates(
        self, column: DictionaryColumn
    ) -> Iterator[tuple[str, str, float]]:
        """Yield each pair of distinct values of `column`, and the first's mean win probability."""
        low_codes, high_codes = np.sort(column.codes).T.astype(np.int64)
        pair_keys, pair_indices = factorize(low_codes * len(column.values) + high_codes)
        probabilities = self.null_model.win_probabilities
        probabilities = np.where(column.codes[:, 0] == low_codes, probabilities, 1 - probabilities)
        means = np.bincount(pair_indices, probabilities) / np.bincount(pair_indices)
        for key, mean in zip(pair_keys.tolist(), means, strict=True):
            first, second = divmod(key, len(column.values))
            if 0 < first < second:
                yield column.values[first], column.values[second], round_ratio(mean)

    def match_pattern(self, steps: Steps) -> SideFlags:
        """Return the sides that play `steps`, shape (game_count,). Its items must be encoded."""
        sequences = self.get_database_for(steps).sequences
        patterns = Patterns.from_steps([steps], sequences.alphabet)
        return match_patterns(sequences, patterns, self.spec.gaps, Budget(1))[:, 0]

    def count_support(
        self,
        steps: Steps,
        match_flags: SideFlags,
        subset: Indices | slice = slice(None),
        query: GameQuery | None = None,
    ) -> Tally:
        """Count the support and the draws of `steps`. `match_flags` covers the games in `subset`.

        `query` replaces the sample's own, for matches that meet further conditions.
        """
        query = (query or self.query).restrict_to_pattern(steps)
        is_draw, is_sided = self.drawn[subset], self.sequences.sided
        has_draws = is_sided and self.games is not None
        return Tally(
            counts=build_counts(count_side_flags(match_flags * ~is_draw), is_sided),
            draws=int(np.count_nonzero(match_flags[is_draw])) if has_draws else UNSET,
            selection=query.create_selection(np.count_nonzero(match_flags)),
        )

    @cached_property
    def prior_cache(self) -> PriorCache:
        return PriorCache(self.action_effects, self.spec.gaps)

    def fit_single_action_prior(self) -> PatternPrior | None:
        """Return the prior of single untimed items, or None if no side has one."""
        if not self.action_index.flags.nnz:
            return None
        games = self.untimed.unqualified_games
        is_untimed = games is not None and not games.timed_actions
        prior = self.prior_cache.fit_untimed_prior(self.action_index) if is_untimed else None
        return prior or self.prior_cache.get_prior(self.untimed.sequences, 1)

    def evaluate_patterns(
        self, match_flags: SideFlags, prototype: Steps, test: GroupTest | None = None
    ) -> list[GroupEvaluation]:
        """Evaluate the columns of `match_flags`, shape (game_count, pattern_count).

        The patterns have the size and the encoding of `prototype`, which select their prior.
        """
        sequences = self.get_database_for(prototype).sequences
        prior = self.prior_cache.get_prior(sequences, sum(map(len, prototype)))
        groups = FlaggedGroups(self.null_model, match_flags)
        return evaluate_groups([groups], Budget(1), prior=prior, test=test)

    def evaluate_pattern(
        self, match_flags: SideFlags, steps: Steps, test: GroupTest | None = None
    ) -> GroupEvaluation:
        """Evaluate the pattern `steps` from its `match_flags`, shape (game_count,)."""
        return self.evaluate_patterns(match_flags[:, None], steps, test)[0]


def _is_confounded(faction_codes: Codes, seat_codes: Codes) -> bool:
    """Return whether the seat nearly determines the faction. Both have shape (game_count, 2)."""
    factions, seats = (np.sign(codes[:, 0] - codes[:, 1]) for codes in (faction_codes, seat_codes))
    return bool(abs(factions @ seats) >= MIN_FACTION_PURITY * np.abs(factions * seats).sum())
