"""The columns of a log that may identify a row's seat, team or player."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.profile import ColumnProfile

TRUE_VALUES = hints.parse_word_set("1 1.0 true t yes y")
FALSE_VALUES = hints.parse_word_set("0 0.0 false f no n")
# The conventionally first seat of each pair comes first.
SEAT_PAIRS = (
    ("home", "away"),
    ("home", "visitor"),
    ("home", "road"),
    ("white", "black"),
    ("blue", "red"),
    ("blue", "orange"),
    ("radiant", "dire"),
    ("left", "right"),
    ("first", "second"),
    ("me", "opponent"),
)
SEAT_WORDS = frozenset(word for pair in SEAT_PAIRS for word in pair)
NAME_WORDS = hints.parse_word_set("name names nickname display full long short common slug")
CODE_WORDS = hints.parse_word_set("id uuid guid puuid key code abbr abbrev abbreviation tag")
_SEAT_HINTS = hints.SEAT | hints.parse_word_set("venue location homeaway hoa")
_PLAYER_HINTS = (hints.PLAYER - {"agent"}) | hints.parse_word_set("account profile person trainer")
_INDEX_WORDS = hints.NUMBER | {"slot"}
_MAX_LABEL_COUNT = 5
_COMPOUND_WORD = re.compile(r"(.{4,}?)(id|name|number|num)")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?%?", re.IGNORECASE)


@lru_cache(maxsize=4096)
def extract_terms(title: str) -> frozenset[str]:
    """Return the words of `title`, with compounds such as "teamid" split.

    Of a dotted path, only the last segment counts, and its parent if it is just "name" or "id".
    """
    terms: set[str] = set()
    for segment in reversed(title.split(".")):
        for word in hints.tokenize_title(segment):
            compound = _COMPOUND_WORD.fullmatch(word)
            terms.update(compound.groups() if compound and word not in NAME_WORDS else [word])
        if not terms <= NAME_WORDS | CODE_WORDS | hints.NUMBER:
            break
    return frozenset(terms)


def has_term(column: ColumnProfile, words: frozenset[str]) -> bool:
    """Return whether the title of `column` has one of `words`."""
    return not words.isdisjoint(extract_terms(column.title))


def is_named(
    column: ColumnProfile, words: frozenset[str], qualifiers: frozenset[str] = frozenset()
) -> bool:
    """Return whether the title is one of `words` with only `qualifiers`, "name", "id" or such."""
    terms = extract_terms(column.title)
    return has_term(column, words) and terms <= words | qualifiers | NAME_WORDS | CODE_WORDS


def is_numeric(column: ColumnProfile) -> bool:
    """Return whether the probe values are numbers, which is cheaper than `column.numbers`."""
    return bool(column.values) and all(map(_NUMBER.fullmatch, column.probe_values))


def is_boolean(column: ColumnProfile) -> bool:
    """Return whether all values of `column` are true or false."""
    return 0 < column.distinct_count <= 4 and column.domain <= TRUE_VALUES | FALSE_VALUES


def is_categorical(column: ColumnProfile) -> bool:
    """Return whether `column` has text values other than results, lists and dates."""
    return bool(column.values) and not (
        is_numeric(column) or column.is_result_like or column.is_list or column.is_date
    )


def name_seats(column: ColumnProfile) -> dict[str, str]:
    """Return the seat's name for each value of a flag such as `is_home`. Else return {}."""
    terms = extract_terms(column.title) - {"is", "was", "at", "team", "side", "game", "flag"}
    if len(terms) == 1 and is_boolean(column):
        for pair in SEAT_PAIRS:
            for seat, opposite in (pair, pair[::-1]):
                if seat in terms and seat not in ("first", "second"):
                    return {
                        value: seat if value.casefold() in TRUE_VALUES else opposite
                        for value in column.values
                    }
    return {}


@dataclass(frozen=True)
class Labels:
    """Candidate columns for each role, best first. `unhinted` has other categorical columns."""

    seats: list[ColumnProfile]
    teams: list[ColumnProfile]
    players: list[ColumnProfile]
    unhinted: list[ColumnProfile]

    @property
    def hinted(self) -> list[ColumnProfile]:
        """The candidates for the seat, the team and the player."""
        return self.seats + self.teams + self.players


def find_labels(columns: list[ColumnProfile]) -> Labels:
    """Classify `columns` by their titles and domains, whatever the game id is."""
    columns = [
        column
        for column in columns
        if not has_term(column, hints.RESULT | hints.LOSS | hints.OPPONENT | hints.BAN)
        and column.distinct_count > 1
    ]
    seats = sorted(filter(_is_seat, columns), key=is_numeric)
    columns = [column for column in columns if column not in seats]
    teams = _find_entities(columns, hints.TEAM)
    columns = [column for column in columns if column not in teams]
    players = _find_entities(columns, _PLAYER_HINTS)
    unhinted = [
        column
        for column in columns
        if column not in players
        and column.distinct_count > 2
        and not has_term(column, hints.ACTION | hints.FACTION | hints.GAME | hints.ROLE)
        and is_categorical(column)
    ]
    unhinted.sort(key=lambda column: not has_term(column, NAME_WORDS))
    return Labels(*(found[:_MAX_LABEL_COUNT] for found in (seats, teams, players, unhinted)))


def _is_seat(column: ColumnProfile) -> bool:
    if column.distinct_count > 3:
        return False
    if column.domain in map(frozenset, SEAT_PAIRS) or name_seats(column):
        return True
    if is_named(column, _SEAT_HINTS, hints.TEAM | _PLAYER_HINTS | _INDEX_WORDS):
        return not column.domain & hints.WIN
    is_home_or_away = {"home", "away"} <= set(column.words) or {"h", "a"} <= column.domain
    return column.distinct_count == 2 and (
        is_home_or_away
        or (
            is_named(column, hints.TEAM, _INDEX_WORDS)
            and (is_numeric(column) or max(map(len, column.values)) == 1)
        )
        or (is_named(column, _PLAYER_HINTS, _INDEX_WORDS) and is_numeric(column))
    )


def _find_entities(columns: list[ColumnProfile], words: frozenset[str]) -> list[ColumnProfile]:
    """Return the `columns` with the names or ids of the entity that `words` denote, names first."""
    other_roles = (hints.ACTION | hints.FACTION | hints.ROLE | hints.SEAT | SEAT_WORDS) - words
    found = [
        column
        for column in columns
        if is_named(column, words)
        or (
            has_term(column, words) and not has_term(column, other_roles) and is_categorical(column)
        )
    ]
    return sorted(
        found,
        key=lambda column: (
            not is_named(column, words),
            has_term(column, CODE_WORDS) or is_numeric(column),
            -round(column.fill_rate, 1),
        ),
    )
