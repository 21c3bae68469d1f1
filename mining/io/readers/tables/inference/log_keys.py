"""The search for a log's game id: the columns whose groups have two sides and one result."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.log_labels import (
    NAME_WORDS,
    SEAT_WORDS,
    Labels,
    has_term,
    is_boolean,
    is_named,
    is_numeric,
)
from mining.io.readers.tables.inference.log_results import GUESS_SCORE, Outcome, interpret_result
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.io.readers.tables.inference.row_groups import TOLERANCE, RowGroups

# Ranks of a column as a part of the key, by its title.
_UNHINTED, _CONTEXT, _IDENTIFIER, _GAME_ID = range(4)
_GAME_HINTS = hints.GAME | hints.parse_word_set("session sequence demo log episode contest")
_ID_QUALIFIERS = hints.ID | hints.NUMBER | hints.parse_word_set("file filename path in of pk api")
_SUBGAME_HINTS = hints.parse_word_set("game map leg board")
_CONTEXT_HINTS = hints.SERIES | hints.parse_word_set(
    "season year week tournament tourney event stage league table board round set matchday day"
)
_WITHIN_GAME_HINTS = hints.parse_word_set(
    "turn ply move step tick frame period quarter half inning minute second order point rally play"
)
_MAX_PART_COUNT = 8
_MAX_TRIPLE_PART_COUNT = 6
_MIN_MEAN_GAME_SIZE = 1.5
# If this many series of several games all have one result, the result is the series'.
_MIN_UNANIMOUS_SERIES_COUNT = 8

Key = tuple[ColumnProfile, ...]


@dataclass(frozen=True)
class Reading:
    """A log's `games`, which are grouped by `key`, and their `outcome` unless it is unsided."""

    key: Key
    games: RowGroups
    outcome: Outcome | None
    score: float


def is_game_id(column: ColumnProfile) -> bool:
    """Return whether the title of `column` is that of a game's id or number."""
    return is_named(column, _GAME_HINTS, _ID_QUALIFIERS | hints.SERIES)


def _rank_part(column: ColumnProfile) -> int:
    if is_game_id(column):
        is_map_name = has_term(column, hints.MAP) and not has_term(column, hints.ID)
        return _CONTEXT if is_map_name else _GAME_ID
    if is_named(column, hints.ID | hints.SERIES | {"file", "filename"}, _ID_QUALIFIERS):
        return _IDENTIFIER
    is_seat_name = has_term(column, SEAT_WORDS) and not is_numeric(column)
    if is_named(column, _CONTEXT_HINTS, _ID_QUALIFIERS) or is_seat_name or column.is_date:
        return _CONTEXT
    return _UNHINTED


def _is_contiguous(column: ColumnProfile) -> bool:
    """Return whether the rows with one value are nearly always adjacent."""
    run_count = np.count_nonzero(np.diff(column.text.codes)) + 1
    return bool(run_count <= column.distinct_count * (1 + TOLERANCE))


class KeySearch:
    """The candidates for the game id among `columns`, which all have `row_count` rows."""

    def __init__(self, columns: list[ColumnProfile], labels: Labels, row_count: int) -> None:
        self._labels = labels
        self._ranks = {
            column: _rank_part(column)
            for column in columns
            if column not in labels.hinted
            and not has_term(column, hints.RESULT | hints.LOSS | hints.OPPONENT | hints.SCORE)
            and not has_term(column, _WITHIN_GAME_HINTS)
            and not is_named(column, hints.ROLE, hints.PLAYER | hints.TEAM)
            and column.fill_rate >= 1 - TOLERANCE
            and column.distinct_count * _MIN_MEAN_GAME_SIZE <= row_count
        }
        parts = [
            column
            for column, rank in self._ranks.items()
            if (column.distinct_count > 1 or rank == _GAME_ID)
            and not (is_boolean(column) and not _is_contiguous(column))
            and (
                rank > _UNHINTED
                or (not is_boolean(column) and _is_contiguous(column))
                or (not is_numeric(column) and not has_term(column, hints.ACTION | hints.BAN))
                or has_term(column, hints.ID)
            )
        ]
        parts.sort(key=lambda column: (-self._ranks[column], -column.distinct_count))
        self._parts = parts[:_MAX_PART_COUNT]
        self._positions = {column: index for index, column in enumerate(columns)}
        self._groups: dict[Key, RowGroups] = {}

    def _group_rows(self, key: Key) -> RowGroups:
        if key not in self._groups:
            self._groups[key] = RowGroups(*(column.text.codes for column in key))
        return self._groups[key]

    def _create_key(self, parts: Key) -> Key:
        return tuple(sorted(parts, key=self._positions.__getitem__))

    def _interpret(self, key: Key, result: ColumnProfile) -> list[Reading]:
        games = self._group_rows(key)
        if games.mean_size < _MIN_MEAN_GAME_SIZE:
            return []
        ranks = [self._ranks[column] for column in key]
        has_id = max(ranks) >= _IDENTIFIER
        # Without an id, only two labels in each group show that it is one game.
        labels = self._labels.teams + self._labels.players or self._labels.unhinted
        is_supported = has_id or any(map(games.is_bisected, labels + self._labels.seats))
        if len(key) > 1 and min(ranks) == _UNHINTED:
            is_supported = False
        if not is_supported and max(ranks) == _UNHINTED and not all(map(_is_contiguous, key)):
            return []
        return [
            Reading(key, games, outcome, min(outcome.score, 1 if is_supported else GUESS_SCORE))
            for outcome in interpret_result(result, games, self._labels)
            if outcome.side_codes is not None or (max(ranks) == _GAME_ID and games.count > 1)
        ]

    def find_readings(self, result: ColumnProfile) -> list[Reading]:
        """Return the readings of `result` with the best of the shortest keys that fit it."""
        best: list[Reading] = []
        for length, part_count in enumerate((None, None, _MAX_TRIPLE_PART_COUNT), 1):
            for parts in combinations(self._parts[:part_count], length):
                readings = self._interpret(self._create_key(parts), result)
                if readings and (not best or self._is_better(readings[0], best[0])):
                    best = readings
                if best and self._is_conclusive(best[0]):
                    return self._split_series(best, result)
            if best and best[0].score > GUESS_SCORE and _get_conflict_rate(best[0]) == 0:
                break
        return best and self._split_series(best, result)

    def _is_conclusive(self, reading: Reading) -> bool:
        ranks = [self._ranks[column] for column in reading.key]
        return min(ranks) == _GAME_ID and _get_conflict_rate(reading) <= TOLERANCE / 5

    def _is_better(self, reading: Reading, best: Reading) -> bool:
        """Return whether `reading` beats `best`, whose key is no longer and came earlier."""
        if reading.score != best.score:
            return reading.score > best.score
        return _get_conflict_rate(reading) < _get_conflict_rate(best) - TOLERANCE / 5

    def _list_game_numbers(self, key: Key) -> list[Key]:
        """Return each extension of `key` by a game's number or map that splits its groups."""
        extensions = (
            self._create_key((*key, column))
            for column in self._parts
            if column not in key and is_game_id(column) and has_term(column, _SUBGAME_HINTS)
        )
        count = self._group_rows(key).count
        return [extended for extended in extensions if self._group_rows(extended).count > count]

    def _split_series(self, readings: list[Reading], result: ColumnProfile) -> list[Reading]:
        """Extend the key of `readings`, if it fits only because its series were swept."""
        reading = readings[0]
        for key in self._list_game_numbers(reading.key):
            if not (refined := self._interpret(key, result)):
                # The rows may be the games of a series, as one of its sides recorded them.
                readings = [replace(own, score=min(own.score, GUESS_SCORE)) for own in readings]
                continue
            series_count = (reading.games.count_codes(refined[0].games.ids + 1) > 1).sum()
            has_labels = bool(self._labels.hinted or self._labels.unhinted)
            is_unanimous = has_labels and _get_conflict_rate(reading) == 0
            if not is_unanimous or series_count < _MIN_UNANIMOUS_SERIES_COUNT:
                return refined
            # A result of each game, if the log has one, ranks higher.
            return [replace(reading, score=reading.score * 0.7) for reading in readings]
        return readings

    def find_unsided_reading(self) -> Reading | None:
        """Return a reading without a result, if a title identifies the game id."""
        if not self._parts or self._ranks[self._parts[0]] < _IDENTIFIER:
            return None
        key: Key = (self._parts[0],)
        key = next(iter(self._list_game_numbers(key)), key)
        games = self._group_rows(key)
        # A number that recurs throughout the table counts the games of each event.
        is_counter = len(key) == 1 and is_numeric(key[0]) and not _is_contiguous(key[0])
        return Reading(key, games, None, GUESS_SCORE if is_counter else 0.7)

    def find_series(self, reading: Reading) -> ColumnProfile | None:
        """Return the column that groups the games of `reading` into series of the same sides."""
        labels = [*self._labels.teams, *self._labels.players, *self._labels.unhinted]
        labels = [label for label in labels if reading.games.is_bisected(label)]
        for column in self._parts:
            if (
                is_named(column, hints.SERIES - {"matchup"}, _ID_QUALIFIERS)
                and (has_term(column, frozenset({"series"})) or not has_term(column, NAME_WORDS))
                and 1 < column.distinct_count < reading.games.count
                and reading.games.is_constant(column)
                and any(map(self._group_rows((column,)).is_bisected, labels))
            ):
                return column
        return None


def _get_conflict_rate(reading: Reading) -> float:
    return reading.outcome.conflict_rate if reading.outcome else 0
