"""Which rows of a table with side columns belong to one game, and the ids that say so."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import ColumnPair, encode_pair
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.model.games.column import compute_group_ids
from mining.runtime.array_types import Codes, FloatArray, Indices

_ID_WORDS = hints.ID | hints.parse_word_set("site href code pk")
_GAME_WORDS = hints.GAME | hints.parse_word_set("g")
_PART_WORDS = hints.parse_word_set("game map set leg gamenumber")
# An id with one of these words, such as `game_mode_id`, identifies a category of games.
_CATEGORY_WORDS = hints.parse_word_set("mode type format queue variant version")
_MIN_CONSTANT_RATE = 0.97
_MAX_SERIES_LENGTH = 9
_MAX_KEY_COLUMN_COUNT = 6
# With more rows than this, a column is not unique by chance.
_MIN_UNIQUE_ROW_COUNT = 50
_MIN_REPEATED_GROUP_COUNT = 10
_MIN_ROWS_PER_REPEATED_GAME = 1.5
_MIN_RISING_RATE = 0.9
_MAX_RUN_START_RATE = 0.25


@dataclass(frozen=True)
class GameKey:
    """The columns of the game's id, or none for a hash of the row.

    `group_ids` has each row's game where a game has several rows. `ambiguity` says why rows may
    not be the games that this key makes of them.
    """

    columns: list[ColumnProfile] = field(default_factory=list)
    series: ColumnProfile | None = None
    group_ids: Indices | None = None
    ambiguity: str = ""


def group_rows(columns: Sequence[ColumnProfile]) -> Indices:
    """Return each row's group among the rows that agree in all `columns`."""
    return compute_group_ids(*(column.text.codes for column in columns))[0]


def compute_constant_rate(group_ids: Indices, codes: Codes) -> float:
    """Return the share of the groups of several rows in which `codes` has one value."""
    sizes = np.bincount(group_ids)
    value_counts = np.bincount(group_ids[compute_group_ids(group_ids, codes)[1]])
    return float((value_counts[sizes > 1] == 1).mean()) if (sizes > 1).any() else 1.0


def encode_signs(signs: FloatArray) -> Codes:
    """Return a non-negative code for each of `signs`, with 3 for NaN."""
    return np.nan_to_num(signs + 1, nan=3).astype(np.int32)


def list_game_id_columns(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return the `columns` that may identify a game or a series, the likeliest first."""
    general_words = _ID_WORDS | _GAME_WORDS | hints.SERIES

    def is_candidate(column: ColumnProfile) -> bool:
        is_named_after_game = column.has_hint(_GAME_WORDS | hints.SERIES)
        is_general = bool(column.words) and set(column.words) <= general_words
        if not (is_general or column.has_hint(_ID_WORDS)) or column.fill_rate < 1:
            return False
        if column.has_hint(_CATEGORY_WORDS):
            return False
        if column.is_list or (column.numbers is not None and not column.is_integer):
            return False
        if is_named_after_game and (is_general or column.has_hint(hints.ID)):
            return column.has_hint(hints.ID) or not column.is_row_index
        if column.is_row_index:
            return False
        if column.words == ("site",):
            return column.is_unique and column.values[0].startswith("http")
        return is_general or (column.is_unique and len(column.table) >= _MIN_UNIQUE_ROW_COUNT)

    return sorted(
        filter(is_candidate, columns),
        key=lambda column: (
            not column.has_hint(hints.ID),
            not column.has_hint(_GAME_WORDS),
            not set(column.words) <= general_words,
        ),
    )


def find_game_key(
    columns: list[ColumnProfile], entities: list[ColumnPair], signs: FloatArray, is_score: bool
) -> GameKey:
    """Choose the id among `columns`, given who plays in each row and the `signs` of who won."""
    row_count = len(signs)
    matchups = np.zeros(row_count, np.int32)
    if entities:
        matchups = compute_group_ids(*np.sort(encode_pair(entities[0]), axis=0))[0]
    id_columns = list_game_id_columns(columns)
    # An id of something longer than a series, such as a tournament, has many matchups.
    repeated = [
        column
        for column in id_columns
        if not column.is_unique
        and (entities or column.has_hint(hints.ID))
        and compute_constant_rate(column.text.codes, matchups) >= _MIN_CONSTANT_RATE
    ]
    repeated.sort(key=lambda column: -column.distinct_count)
    unique = next((column for column in id_columns if column.is_unique), None)
    if unique and (not repeated or unique.has_hint(_GAME_WORDS)):
        return GameKey([unique], repeated[0] if repeated else None)
    if repeated:
        key = _split_series(repeated, columns, _encode_winners(entities, signs), is_score)
        if not entities and (not key.columns or key.group_ids is not None):
            ambiguity = f"rows with one {repeated[0].title!r} may be a game's sides"
            # Without entities, nothing shows that so many rows have the same two sides.
            if key.columns and row_count > _MAX_SERIES_LENGTH * repeated[0].distinct_count:
                return GameKey(ambiguity=ambiguity)
            return replace(key, ambiguity=ambiguity)
        return key
    if composite := _find_composite_key(columns):
        return GameKey(composite)
    if not entities:
        return GameKey()
    key = _detect_repeated_rows(columns, entities[0], matchups, signs, is_score)
    if key.columns or key.ambiguity:
        return key
    return GameKey(
        ambiguity=_describe_duplicates(columns, matchups, _encode_winners(entities, signs))
    )


def _describe_duplicates(columns: list[ColumnProfile], matchups: Indices, winners: Codes) -> str:
    """Return why some rows may be duplicates, as in overlapping API responses, or an empty text."""
    for column in columns:
        if column.has_hint(hints.TIME) and column.is_date and column.fill_rate == 1:
            group_ids = compute_group_ids(matchups, column.text.codes)[0]
            if (
                np.count_nonzero(np.bincount(group_ids) > 1) >= _MIN_REPEATED_GROUP_COUNT
                and compute_constant_rate(group_ids, winners) >= _MIN_CONSTANT_RATE
            ):
                return f"rows with equal sides, result and {column.title!r} may be duplicates"
    return ""


def _encode_winners(entities: list[ColumnPair], signs: FloatArray) -> Codes:
    """Return a code of each row's winner that does not depend on the order of the sides."""
    if not entities:
        return encode_signs(signs)
    first, second = encode_pair(entities[0])
    return encode_signs(np.where(first <= second, signs, -signs))


def _split_series(
    repeated: list[ColumnProfile], columns: list[ColumnProfile], winners: Codes, is_score: bool
) -> GameKey:
    """Decide whether rows that share the first of `repeated` are one game or those of a series."""
    identifier, group_ids = repeated[0], repeated[0].text.codes
    sizes = np.bincount(group_ids)
    has_one_result = compute_constant_rate(group_ids, winners) >= _MIN_CONSTANT_RATE
    is_proven = np.count_nonzero(sizes > 1) >= _MIN_REPEATED_GROUP_COUNT
    part_columns = [
        column
        for column in columns
        if column.has_hint(_PART_WORDS)
        and set(column.words) <= _PART_WORDS | hints.NUMBER | {"id", "name", "in", "series"}
        and column is not identifier
        and column.fill_rate == 1
    ]
    part_columns.sort(key=lambda column: column.numbers is None)
    for column in part_columns if not (has_one_result and is_proven) else ():
        game_ids = group_rows([identifier, column])
        game_count = game_ids.max() + 1
        if game_count > identifier.distinct_count and compute_constant_rate(game_ids, winners) == 1:
            is_unique = game_count == len(game_ids)
            return GameKey([identifier, column], identifier, None if is_unique else game_ids)
    if has_one_result and (is_proven or not identifier.has_hint(hints.SERIES - hints.GAME)):
        is_coarser = repeated[-1].distinct_count < identifier.distinct_count
        return GameKey([identifier], repeated[-1] if is_coarser else None, group_ids)
    is_series = sizes.max() <= _MAX_SERIES_LENGTH and identifier.has_hint(hints.SERIES)
    ambiguity = f"rows with one {identifier.title!r} differ in result, so may be parts of a game"
    return GameKey(
        [], identifier, ambiguity="" if is_series and (not is_score or is_proven) else ambiguity
    )


def _find_composite_key(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return an id and one or two game numbers that are unique together, or an empty list."""
    numbers = [
        column
        for column in columns
        if column.has_hint(hints.GAME) and column.has_hint(hints.NUMBER) and column.fill_rate == 1
    ][:_MAX_KEY_COLUMN_COUNT]
    scopes = [
        column
        for column in columns
        if column.has_hint(hints.ID)
        and not column.has_hint(hints.NUMBER | hints.PLAYER | hints.TEAM)
        and column.is_identifier
        and not column.is_row_index
    ][:_MAX_KEY_COLUMN_COUNT]
    # The sample may be unique without a number that the whole table needs, so use all that fit.
    for own_numbers in combinations(numbers, min(len(numbers), 2)) if numbers else ():
        for scope in scopes:
            key = [scope, *own_numbers]
            if group_rows(key).max() + 1 == len(scope.table):
                return key
    return []


def _detect_repeated_rows(
    columns: list[ColumnProfile],
    entity: ColumnPair,
    matchups: Indices,
    signs: FloatArray,
    is_score: bool,
) -> GameKey:
    """Without an id, detect that each game has several rows: its plays, rounds or players."""
    date = next((c for c in columns if c.has_hint(hints.DATE) and c.is_date), None)
    run_ids = np.cumsum(np.diff(matchups, prepend=-1) != 0) - 1
    group_ids = compute_group_ids(matchups, date.text.codes)[0] if date else run_ids
    sizes = np.bincount(group_ids)
    ambiguity = "consecutive rows have the same sides, and may be parts of one game"
    if np.count_nonzero(sizes > 1) < _MIN_REPEATED_GROUP_COUNT:
        is_long = len(sizes) > 1 and sizes.mean() > _MAX_SERIES_LENGTH
        is_constant = compute_constant_rate(group_ids, encode_signs(signs)) == 1
        return GameKey(ambiguity=ambiguity if is_long and (is_constant or is_score) else "")
    if sizes.mean() < _MIN_ROWS_PER_REPEATED_GAME:
        return GameKey()
    if compute_constant_rate(group_ids, _encode_winners([entity], signs)) >= _MIN_CONSTANT_RATE:
        if date and date.fill_rate == 1:
            key = [date, *entity.columns]
            return GameKey(key, group_ids=group_rows(key), ambiguity=ambiguity)
        return GameKey(ambiguity=ambiguity)
    # A running score mostly keeps its leader from one row to the next.
    is_same_game = np.diff(run_ids) == 0
    is_steady = is_score and is_same_game.mean() >= 1 - _MAX_RUN_START_RATE
    has_no_reversal = is_steady and (
        (np.abs(np.diff(signs))[is_same_game] <= 1).mean() >= _MIN_RISING_RATE
    )
    return GameKey(ambiguity=ambiguity if has_no_reversal else "")
