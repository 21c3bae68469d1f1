"""The analysis `score`: exact counts, rates and continuations of patterns that the user gives."""

from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Annotated, Self

import numpy as np
from marshmallow.validate import Length, Range

from mining import _engine
from mining.analyses.common.request import TimeLimitedAnalysis
from mining.inference.description import describe_pattern, infer_side_names
from mining.inference.findings import (
    SIDE_NAMES_DESCRIPTION,
    AboutBaseline,
    PatternDescription,
    SideNames,
    Tally,
)
from mining.inference.game_query import GameQuery
from mining.inference.hypothesis_tests import run_exact_tests
from mining.inference.matching import find_earliest_matches, match_patterns, unpack_side_flags
from mining.inference.sample import AnalysisSample, EncodedDatabase
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import resolve_attribute_name
from mining.model.games.column import DictionaryColumn
from mining.model.games.roster import Roster
from mining.model.games.table import NEEDS_GAMES, Dataset, Games, require_games
from mining.model.items import Item, Steps
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Indices, IntArray, SideFlags
from mining.runtime.arrays import factorize
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import MAX_SCORE_ENTRIES, MAX_SCORED_ITEMS, MAX_SCORED_PATTERNS, Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE, UNBOUNDED
from mining.schema.records import UNSET, Json, Name, declare_field, declare_inline_field, record
from mining.search.spec import GapConstraints

_Step = Annotated[list[Name], Length(1, MAX_SCORED_ITEMS)]
_Pattern = Annotated[list[_Step], Length(1, MAX_SCORED_ITEMS)]
_EntryCount = Annotated[int, Range(0, 1000)]
# The values of `by` that are not attributes, each with the attribute that it is derived from.
_SOURCE_ATTRIBUTES = {"matchup": "faction", "opponent": "player"}


@record
class Continuation:
    tally: Tally = declare_inline_field()
    steps: Steps
    item: Item


@record
class Scored:
    pattern: PatternDescription = declare_inline_field()
    p_value: float | None = declare_field("Not corrected for any search.", default=UNSET)
    next: list[Continuation]
    by: dict[str, Tally] = UNSET
    side_names: SideNames = declare_field(SIDE_NAMES_DESCRIPTION)


@record
class ScoreResult:
    patterns: list[Scored]
    sequences: int
    draws: int = UNSET
    duplicates: int = UNSET
    baseline: AboutBaseline = UNSET
    selection: GameSelection = UNSET


@record
class Score(TimeLimitedAnalysis, GapConstraints):
    """Count given patterns, and see what follows them"""

    patterns: Annotated[list[_Pattern], Length(1, MAX_SCORED_PATTERNS)] = declare_field(
        'Lists of steps, such as [[["Barracks+"], ["Hatchery-"]]].'
    )
    by: Name | None = declare_field(
        "An attribute to split by, or matchup or opponent.", default=None
    )
    examples: _EntryCount = declare_field("Games to show for each pattern.", default=5)
    next: _EntryCount = declare_field("Continuations to show for each pattern.", default=10)

    @classmethod
    def convert_keywords(cls, fields: Json) -> Json:
        """Replace each mined pattern in `fields["patterns"]` by its steps."""
        patterns = [
            pattern["steps"] if isinstance(pattern, dict) else pattern
            for pattern in fields.get("patterns", ())
        ]
        return fields | {"patterns": patterns}

    def check(self) -> None:
        """Raise InvalidSpec if a pattern has more than MAX_SCORED_ITEMS items."""
        super().check()
        if max(sum(map(len, steps)) for steps in self.patterns) > MAX_SCORED_ITEMS:
            raise InvalidSpec.from_field(
                "patterns", f"A pattern has at most {MAX_SCORED_ITEMS} items."
            )

    @property
    def item_names(self) -> list[str]:
        """The distinct item names of all patterns, sorted."""
        return sorted({name for steps in self.patterns for step in steps for name in step})

    def resolve(self, data: Dataset) -> Self:
        """Resolve the item names and `by` against `data`, and limit the size of the result."""
        spec, by, entry_count = super().resolve(data), self.by, self.examples + self.next
        resolved_names = {
            name: spec.resolve_pattern_item("patterns", name, data) for name in self.item_names
        }
        if by:
            if not isinstance(data, Games):
                raise InvalidSpec.from_field("by", NEEDS_GAMES)
            by = by if by in _SOURCE_ATTRIBUTES else resolve_attribute_name(data, by)
            data.attributes.require_roster(_SOURCE_ATTRIBUTES.get(by, by), "by")
            roster = _build_roster(data, spec.select_games(data).games, by)
            entry_count += int(np.count_nonzero(roster.members.count_values()))
        if len(self.patterns) * entry_count > MAX_SCORE_ENTRIES:
            raise InvalidSpec.from_field(
                "patterns",
                f"With {entry_count:,} examples, continuations and values of `by` for each, that "
                f"is over {MAX_SCORE_ENTRIES:,} entries. "
                "Send fewer, or lower `examples` or `next`.",
            )
        patterns = [
            [sorted({resolved_names[name] for name in step}) for step in steps]
            for steps in self.patterns
        ]
        return replace(spec, by=by, patterns=patterns)

    def run(self, data: Dataset, budget: Budget) -> ScoreResult:
        """Match each pattern in every selected game, and evaluate it if `data` has sides."""
        sample = AnalysisSample.from_dataset(data, self)
        items = {name: sample.sequences.alphabet.parse_item(name) for name in self.item_names}
        is_sided = sample.sequences.sided
        roster = None
        if self.by:
            roster = _build_roster(require_games(data), sample.game_indices, self.by)

        @cache
        def project_database(database: EncodedDatabase) -> Sequences:
            return database.sequences.project_onto_items(items.values())

        scored, stages = [], budget.split_progress(len(self.patterns))
        for named_steps, stage in zip(self.patterns, stages, strict=True):
            stage.report_progress(0)
            steps = [[items[name] for name in step] for step in named_steps]
            database = sample.get_database_for(steps)
            sequences = project_database(database)
            patterns = Patterns.from_steps([steps], sequences.alphabet)
            flags = match_patterns(sequences, patterns, self.gaps, stage)[:, 0]
            evaluation = (
                sample.evaluate_pattern(flags, steps, run_exact_tests) if is_sided else None
            )
            continuations = []
            if self.next:  # A continuation names a window, so it needs the sample's own encoding.
                projection = project_database(sample.encoded)
                continuations = _find_continuations(sample, projection, steps, self.next, stage)
            entry = Scored(
                pattern=describe_pattern(
                    sample, sequences, steps, flags, evaluation, self.examples
                ),
                p_value=evaluation.p_value if evaluation else UNSET,
                next=continuations,
                by=_count_by_value(sample, self.by, roster, steps, flags)
                if self.by and roster
                else UNSET,
                side_names=infer_side_names(sample, flags),
            )
            scored.append(entry)
        return ScoreResult(
            patterns=scored,
            sequences=len(sample),
            draws=self.count_draws(data) if is_sided else UNSET,
            duplicates=int((~sample.is_included).sum()) if is_sided else UNSET,
            baseline=sample.describe_null_model() if is_sided else UNSET,
            selection=sample.query.create_selection(len(sample)),
        )


def _find_continuations(
    sample: AnalysisSample, projection: Sequences, steps: Steps, max_count: int, budget: Budget
) -> list[Continuation]:
    """Return the `max_count` items that most often follow `steps`, counted as longer patterns.

    `projection` is `sample.sequences`, projected onto at least the items of `steps`.
    """
    gaps = sample.spec.gaps
    match_flags, match_times = find_earliest_matches(projection, steps, gaps)
    game_indices = np.flatnonzero(match_flags != 0)
    sequences = sample.sequences.take(game_indices)
    end_times = match_times[game_indices, :, -1]
    side_mask = unpack_side_flags(match_flags[game_indices])
    bounds = _count_later_items(sequences, np.where(side_mask, end_times + gaps.min_gap, UNBOUNDED))
    item_codes = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds)].tolist()
    continuations: list[Continuation] = []
    totals: list[int] = []
    # A bound equals the longer pattern's count, unless there is a `max_gap` or a `max_span`.
    for start in range(0, len(item_codes), max_count):
        if len(totals) >= max_count and sorted(totals)[-max_count] >= bounds[item_codes[start]]:
            break
        items = list(map(sequences.alphabet.get_item, item_codes[start : start + max_count]))
        projected = sequences.project_onto_items(chain(items, *steps))
        patterns = Patterns.from_steps([[*steps, [item]] for item in items], projected.alphabet)
        flags = match_patterns(projected, patterns, gaps, budget).T.copy()
        for item, column in zip(items, flags, strict=True):
            extended = [*steps, [item]]
            tally = sample.count_support(extended, column, game_indices)
            totals.append(int(np.bitwise_count(column).sum()))
            continuations.append(Continuation(tally=tally, steps=extended, item=item))
    order = sorted(range(len(totals)), key=lambda index: -totals[index])
    return [continuations[index] for index in order[:max_count] if totals[index]]


def _count_later_items(sequences: Sequences, min_times: IntArray) -> IntArray:
    """Count, for each item, the sides whose game has it at or after their element of `min_times`.

    `min_times` has shape (sequence_count, 2). The second side sees each item as its dual.
    """
    alphabet, offsets = sequences.alphabet, sequences.offsets
    # Only an item's last run in a game decides, and that is its first one in reverse order.
    occurrences = sequences.item[::-1].copy()
    _engine.number_repeats(len(alphabet), offsets[-1] - offsets[::-1], occurrences)
    is_last_run, counts = (occurrences == 1)[::-1], np.zeros(len(alphabet), np.int64)
    for side in range(1 + sequences.sided):
        is_later = sequences.last >= np.repeat(min_times[:, side], np.diff(offsets))
        side_counts = np.bincount(sequences.item[is_later & is_last_run], minlength=len(counts))
        counts += side_counts[alphabet.dual_codes] if side else side_counts
    return counts


def _build_roster(games: Games, game_indices: Indices, by: str) -> Roster:
    """Return each side's values of `by`: an attribute, the match-up, or the opposing player."""
    if by == "matchup":
        matchups = games.attributes.matchups[game_indices]
        codes = np.repeat(matchups.codes[:, None], 2, 1)
        return Roster.from_column(DictionaryColumn(matchups.values, codes))
    roster = games.attributes.get_roster(_SOURCE_ATTRIBUTES.get(by, by))[game_indices]
    return roster.swap_sides() if by == "opponent" else roster


def _restrict_to_value(query: GameQuery, by: str, value: str | None) -> GameQuery:
    """Narrow `query` to the sides that have `value` in the roster of `_build_roster` for `by`."""
    if by == "matchup":
        return query.restrict(matchup=value)
    if by == "opponent":
        return query.restrict(opponent_by={_SOURCE_ATTRIBUTES[by]: value})
    return query.restrict(by={by: value})


def _count_by_value(
    sample: AnalysisSample, by: str, roster: Roster, steps: Steps, match_flags: SideFlags
) -> dict[str, Tally]:
    """Count a pattern's support for each value that + has in `roster`, the most frequent first."""
    values, game_count = roster.members.values, len(match_flags)
    members = np.flatnonzero(unpack_side_flags(match_flags).ravel()[roster.side_indices])
    games, sides = np.divmod(roster.side_indices[members], 2)
    # A game counts once for a value, even if both of its sides have the value.
    pair_keys, pair_indices = factorize(
        roster.members.codes[members] * np.int64(game_count) + games
    )
    flags = np.zeros(len(pair_keys), np.uint8)
    np.bitwise_or.at(flags, pair_indices, np.where(sides, SECOND_SIDE, FIRST_SIDE).astype(np.uint8))
    codes, games = np.divmod(pair_keys, game_count)
    offsets = np.searchsorted(codes, np.arange(len(values) + 1))
    totals = np.bincount(codes, np.bitwise_count(flags), len(values))
    tallies = {}
    for code in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
        pairs = slice(offsets[code], offsets[code + 1])
        query = _restrict_to_value(sample.query, by, values[code] or None)
        tallies[values[code]] = sample.count_support(steps, flags[pairs], games[pairs], query)
    return tallies
