"""Pairs of columns that hold the same field for the two sides of a game."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import combinations, product

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile, compute_overlap
from mining.model.games.column import DictionaryColumn
from mining.runtime.array_types import Codes, Mask

type Words = tuple[str, ...]
# The words of a title before and after its side marker.
type Stem = tuple[Words, Words]

_MIN_OVERLAP = 0.3
# With fewer rows, two columns over one domain may have no value in common.
_MIN_OVERLAP_ROW_COUNT = 30
_MAX_ABBREVIATION_LENGTH = 4
_MAX_UNNAMED_COLUMN_COUNT = 40
_MAX_UNLISTED_PAIRING_COUNT = 8
_MAX_SAME_ENTITY_RATE = 0.02
_BINARY_COUNT = 2


class PairingKind(Enum):
    """What distinguishes the two sides."""

    SEATS = auto()  # Such as home and away.
    NUMBERED = auto()  # Such as player 1 and player 2, which may be an arbitrary order.
    OUTCOME = auto()  # Winner and loser.
    PERSPECTIVE = auto()  # The recorded side and its opponent.
    UNLISTED = auto()  # Any other two columns over one domain.


@dataclass(frozen=True)
class SideMarkers:
    """The words that mark each side in titles and cells. The first of each is its default name."""

    kind: PairingKind
    words: tuple[Words, Words]


def _create_markers(kind: PairingKind, first: str, second: str) -> SideMarkers:
    return SideMarkers(kind, (tuple(first.split()), tuple(second.split())))


HOME_AWAY = _create_markers(
    PairingKind.SEATS,
    "home host local heim mandante casa domicile h",
    "away visitor visitors visiting vis road guest visitante gast exterieur a v",
)
WHITE_BLACK = _create_markers(PairingKind.SEATS, "white w", "black b")
ZERO_ONE = _create_markers(PairingKind.NUMBERED, "0", "1")
PERSPECTIVE = SideMarkers(
    PairingKind.PERSPECTIVE,
    (
        ("own", "", "my", "our", "user", "player", "team", "tm", "self", "ally", "for", "main"),
        ("opponent", *sorted(hints.OPPONENT - {"opponent"})),
    ),
)
# In order of precedence.
_KNOWN_MARKERS = (
    HOME_AWAY,
    WHITE_BLACK,
    _create_markers(PairingKind.SEATS, "blue b", "red r"),
    _create_markers(PairingKind.SEATS, "blue", "orange"),
    _create_markers(PairingKind.SEATS, "radiant r", "dire d"),
    _create_markers(
        PairingKind.OUTCOME, "winner winners winning win victor w", "loser losers losing lose l"
    ),
    _create_markers(PairingKind.NUMBERED, "a alpha", "b bravo beta"),
    _create_markers(PairingKind.NUMBERED, "1 one first", "2 two second"),
    ZERO_ONE,
    _create_markers(PairingKind.NUMBERED, "left", "right"),
    _create_markers(PairingKind.NUMBERED, "x", "y"),
    PERSPECTIVE,
)
SEAT_NAMES = frozenset(
    words[0]
    for markers in _KNOWN_MARKERS
    if markers.kind is PairingKind.SEATS
    for words in markers.words
)
_GLUED_MARKERS = frozenset(
    word
    for markers in _KNOWN_MARKERS
    for words in markers.words
    for word in words
    if word.isalpha()
)
_SIDE_NOUNS = hints.parse_word_set("team t player p side")


@dataclass(frozen=True, eq=False)
class ColumnPair:
    """The first and the second side's column of the field that `words` name."""

    first: ColumnProfile
    second: ColumnProfile
    words: Words

    @property
    def columns(self) -> tuple[ColumnProfile, ColumnProfile]:
        """Both columns, by side."""
        return self.first, self.second

    def has_hint(self, words: frozenset[str]) -> bool:
        """Return whether the field's name has one of `words`."""
        return not words.isdisjoint(self.words)

    @property
    def is_numeric(self) -> bool:
        """Whether both columns hold numbers."""
        return self.first.numbers is not None and self.second.numbers is not None

    @cached_property
    def domain(self) -> frozenset[str]:
        """The case-folded values of both columns."""
        return self.first.domain | self.second.domain

    @cached_property
    def has_shared_domain(self) -> bool:
        """Whether the columns have many values in common, or too few rows to tell."""
        return len(self.first.table) < _MIN_OVERLAP_ROW_COUNT or (
            compute_overlap(self.first.domain, self.second.domain) >= _MIN_OVERLAP
        )

    @cached_property
    def is_label(self) -> bool:
        """Whether both columns hold names or integer codes, and not measurements or lists."""
        return all(
            column.values
            and not column.is_list
            and not column.is_result_like
            and (column.is_integer or (column.numbers is None and not column.is_date))
            for column in self.columns
        )

    @cached_property
    def is_entity(self) -> bool:
        """Whether the values can identify who plays: labels that differ between the sides."""
        return self.is_label and bool(
            np.count_nonzero(compare_columns(self.first, self.second))
            <= _MAX_SAME_ENTITY_RATE * len(self.first.table)
        )


@dataclass(frozen=True, eq=False)
class Pairing:
    """One way to divide columns between two sides with the `names`."""

    markers: SideMarkers
    names: tuple[str, str]
    pairs: list[ColumnPair]

    @property
    def kind(self) -> PairingKind:
        """What distinguishes the two sides."""
        return self.markers.kind

    @cached_property
    def sides_by_column(self) -> dict[ColumnProfile, int]:
        """The side, 0 or 1, of each paired column."""
        return {column: side for pair in self.pairs for side, column in enumerate(pair.columns)}


def compare_columns(first: ColumnProfile, second: ColumnProfile) -> Mask:
    """Return whether each row has the same value in both columns, ignoring case."""
    codes = second.text.casefolded_codes
    translated = np.array([-1, *(codes.get(value.casefold(), -1) for value in first.values)])
    canonical = np.array([codes[value.casefold()] for value in second.text.values])
    return np.asarray(translated[first.text.codes] == canonical[second.text.codes])


def encode_pair(pair: ColumnPair) -> Codes:
    """Return the codes of both columns in one dictionary, shape (2, row_count)."""
    cells = DictionaryColumn.concatenate([column.text for column in pair.columns])
    return cells.codes.reshape(2, -1)


def find_pairings(profile: TableProfile) -> list[Pairing]:
    """Return the pairings of the table's columns, in order of precedence."""
    columns_by_stem: dict[Stem, dict[str, ColumnProfile]] = defaultdict(dict)
    for column in profile.columns:
        for marker, stem in split_markers(column):
            columns_by_stem[stem].setdefault(marker, column)
    groups = {stem: group for stem, group in columns_by_stem.items() if len(group) > 1}
    pairings = [_match_markers(profile, markers, groups) for markers in _KNOWN_MARKERS]
    pairings = [pairing for pairing in pairings if pairing.pairs]
    pairings += _find_unlisted_pairings(profile, groups, pairings)
    return pairings


def split_markers(column: ColumnProfile) -> Iterator[tuple[str, Stem]]:
    """Yield each part of the title that may mark a side, with the remaining words."""
    words = column.words
    yield "", ((), words)
    yield "", (words, ())
    for index, word in enumerate(words):
        before, after = words[:index], words[index + 1 :]
        yield word, (before, after)
        if word.isdigit() and len(word) == _BINARY_COUNT:  # A side's number beside a slot's.
            yield word[0], (before, (word[1], *after))
            yield word[1], ((*before, word[0]), after)
        if not word.isalpha():
            continue
        for offset in range(1, len(word)):
            head, tail = word[:offset], word[offset:]
            if head in _GLUED_MARKERS:
                yield head, (before, (tail, *after))
            if tail in _GLUED_MARKERS:
                yield tail, ((*before, head), after)
            elif len(word) <= _MAX_ABBREVIATION_LENGTH and tail[0] in _GLUED_MARKERS:
                yield tail[0], ((*before, head), (tail[1:], *after))


def _match_markers(
    profile: TableProfile, markers: SideMarkers, groups: dict[Stem, dict[str, ColumnProfile]]
) -> Pairing:
    """Pair the columns of `groups` whose titles differ only in `markers`."""
    matches = []
    # After "deck_cards_2_name", the 0 and 1 of a sparse "deck_cards_0_icon" are indices too.
    array_prefixes = {
        before
        for (before, _), group in groups.items()
        if len(before) > 1 and _has_third_side(markers, group)
    }
    for stem, group in groups.items():
        if stem[0] in array_prefixes:
            continue
        first_markers, second_markers = ([w for w in own if w in group] for own in markers.words)
        if not first_markers or not second_markers or _has_third_side(markers, group):
            continue
        used = first_markers[0], second_markers[0]
        pair = ColumnPair(group[used[0]], group[used[1]], stem[0] + stem[1])
        if pair.first is not pair.second:
            matches.append((stem, used, pair))
    # In "player1_team2" the number after "team" marks the side, and otherwise the first number.
    matches.sort(key=lambda match: (match[0][0][-1:] != ("team",), len(match[0][0])))
    pairs: list[ColumnPair] = []
    paired: set[ColumnProfile] = set()
    for _, _, pair in matches:
        if paired.isdisjoint(pair.columns):
            paired.update(pair.columns)
            pairs.append(pair)
    if markers.kind is not PairingKind.NUMBERED:
        pairs = _rename_single_member(pairs)
    if markers is PERSPECTIVE:
        pairs += _pair_opponent_by_domain(profile, paired)
    names = markers.words[0][0], markers.words[1][0]
    if markers.kind is PairingKind.NUMBERED and len(names[0]) == 1:
        nouns = (stem[0][-1] for stem, _, _ in matches if stem[0] and stem[0][-1] in _SIDE_NOUNS)
        noun = next(nouns, "side") + "_" * names[0].isalpha()
        names = noun + names[0], noun + names[1]
    return Pairing(markers, names, sorted(pairs, key=lambda pair: pair.first.index))


def _rename_single_member(pairs: list[ColumnPair]) -> list[ColumnPair]:
    """Replace the index of a flattened one-element array, as in `team_0_name`, with "player"."""
    indexed = [pair for pair in pairs if len(pair.words) > 1 and pair.words[0].isdigit()]
    if {pair.words[0] for pair in indexed} != {"0"}:
        return pairs
    return [
        replace(pair, words=("player", *pair.words[1:])) if pair in indexed else pair
        for pair in pairs
    ]


def _has_third_side(markers: SideMarkers, group: dict[str, ColumnProfile]) -> bool:
    """Return whether the numbers or letters in `group` count more than two things."""
    first, second = markers.words[0][0], markers.words[1][0]
    if markers.kind is not PairingKind.NUMBERED or len(first) > 1:
        return False
    return chr(ord(second) + 1) in group or chr(ord(first) - 1) in group or "third" in group


def _pair_opponent_by_domain(profile: TableProfile, paired: set[ColumnProfile]) -> list[ColumnPair]:
    """Pair a column titled only "opponent" with the column that has the most similar domain."""
    for opponent in profile.find_columns(hints.OPPONENT):
        if opponent in paired or not set(opponent.words) <= hints.OPPONENT | {"name"}:
            continue
        pairs = [
            ColumnPair(column, opponent, column.words)
            for column in profile.columns
            if column not in paired
            and column is not opponent
            and not column.has_hint(hints.RESULT | hints.LOSS)
            and compute_overlap(column.domain, opponent.domain) >= _MIN_OVERLAP
        ]
        return sorted(pairs, key=lambda pair: -len(pair.first.domain & opponent.domain))[:1]
    return []


def _find_unlisted_pairings(
    profile: TableProfile, groups: dict[Stem, dict[str, ColumnProfile]], known: list[Pairing]
) -> list[Pairing]:
    """Pair columns of names over one domain that the `known` pairings do not cover."""
    paired = {column for pairing in known for column in pairing.sides_by_column}
    name_columns = [
        column
        for column in profile.columns
        if column not in paired
        and column.numbers is None
        and column.distinct_count > 1
        and not column.has_hint(hints.RESULT | hints.LOSS | hints.PARTIAL | hints.BAN)
    ][:_MAX_UNNAMED_COLUMN_COUNT]
    pairs = [
        pair
        for first, second in combinations(name_columns, 2)
        if len(first.domain & second.domain)
        >= _MIN_OVERLAP * max(first.distinct_count, second.distinct_count)
        and (pair := ColumnPair(first, second, ())).is_entity
        and (len(pair.domain) > _BINARY_COUNT or profile.row_count < _MIN_OVERLAP_ROW_COUNT)
    ]
    # Three columns that are pairwise different are slots, or the players of a larger game.
    members = [column for pair in pairs for column in pair.columns]
    pairs = [pair for pair in pairs if all(members.count(column) == 1 for column in pair.columns)]
    return [_extend_pair(pair, groups) for pair in pairs[:_MAX_UNLISTED_PAIRING_COUNT]]


def _extend_pair(pair: ColumnPair, groups: dict[Stem, dict[str, ColumnProfile]]) -> Pairing:
    """Return `pair` with the pairs whose titles differ in the same word as its own."""
    for (first, stem), (second, other_stem) in product(*map(split_markers, pair.columns)):
        if stem == other_stem and first and second and first != second:
            pairs = [
                ColumnPair(group[first], group[second], before + after)
                for (before, after), group in groups.items()
                if first in group and second in group
            ]
            markers = SideMarkers(PairingKind.UNLISTED, ((first,), (second,)))
            is_numbered = re.fullmatch(r"\d+|.", first)
            return Pairing(markers, ("first", "second") if is_numbered else (first, second), pairs)
    markers = SideMarkers(PairingKind.UNLISTED, ((), ()))
    return Pairing(markers, ("first", "second"), [pair])
