"""The search for the columns by which another table refers to the games of a main table."""

from collections.abc import Iterable
from dataclasses import dataclass

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.log_keys import is_game_id
from mining.io.readers.tables.inference.log_labels import extract_terms, is_named, is_numeric
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile, compute_overlap
from mining.io.readers.tables.inference.row_groups import RowGroups
from mining.schema.records import Json

ROW_KEY = "@row"
_MIN_OVERLAP = 0.5
# Integers from this size on do not coincide between tables by chance.
_MIN_DISTINCTIVE_DIGIT_COUNT = 6


@dataclass(frozen=True)
class Link:
    """The columns `key` of `table` have the values of `main_key` in the main table."""

    table: TableProfile
    key: tuple[ColumnProfile, ...]
    main_key: tuple[ColumnProfile, ...]
    game_share: float  # Of the main table's games, those that have rows in `table`.

    @property
    def is_nested(self) -> bool:
        """Whether `table` was made from a list in the main table's objects."""
        return self.key[0].title == ROW_KEY


def create_key_reference(key: tuple[ColumnProfile, ...]) -> Json:
    """Return the value of a mapping's `game` for `key`."""
    return [column.title for column in key] if len(key) > 1 else key[0].title


def find_link(main: TableProfile, table: TableProfile) -> Link | None:
    """Return how `table` refers to the games of `main`, or None if it has no such key."""
    if ROW_KEY in main.columns_by_title and ROW_KEY in table.columns_by_title:
        main_column = main.columns_by_title[ROW_KEY]
        link = _create_link(table, (table.columns_by_title[ROW_KEY],), (main_column,))
        return link if main_column.is_unique else None
    pairs = [
        (main_column, column)
        for main_column in main.columns
        if _has_key_title(main_column) or main_column.title in table.columns_by_title
        for column in table.columns
        if (_has_key_title(column) or column.title == main_column.title)
        and _can_identify_games(main_column)
        and _is_reference(column, main_column)
    ]
    pairs.sort(key=lambda pair: (not is_game_id(pair[1]), -pair[0].distinct_count))
    if not pairs:
        return None
    # A series' id needs the game's number too.
    selected, group_count = pairs[:1], pairs[0][0].distinct_count
    for pair in pairs[1:]:
        if group_count < main.row_count and is_game_id(pair[0]) and pair[0].title == pair[1].title:
            refined_count = RowGroups(*(own.text.codes for own, _ in (*selected, pair))).count
            if refined_count > group_count:
                selected, group_count = [*selected, pair], refined_count
    main_key, key = zip(*selected, strict=True)
    return _create_link(table, key, main_key)


def _create_link(
    table: TableProfile, key: tuple[ColumnProfile, ...], main_key: tuple[ColumnProfile, ...]
) -> Link:
    return Link(table, key, main_key, key[0].distinct_count / main_key[0].distinct_count)


def _has_key_title(column: ColumnProfile) -> bool:
    return is_game_id(column) or is_named(column, hints.ID | hints.SERIES, hints.NUMBER)


def _can_identify_games(column: ColumnProfile) -> bool:
    if _has_key_title(column):
        return bool(column.values)
    is_entity = not extract_terms(column.title).isdisjoint(hints.PLAYER | hints.TEAM | hints.ACTION)
    return column.is_unique and not is_entity and _is_distinctive(column) and not column.is_date


def _is_distinctive(column: ColumnProfile) -> bool:
    return not is_numeric(column) or (
        min(map(len, column.probe_values)) >= _MIN_DISTINCTIVE_DIGIT_COUNT and column.is_integer
    )


def _is_reference(column: ColumnProfile, main_column: ColumnProfile) -> bool:
    """Return whether `column` has values of `main_column`, other than as a row number."""
    if is_game_id(column) and extract_terms(column.title) == extract_terms(main_column.title):
        return not column.domain.isdisjoint(main_column.domain)
    if not is_game_id(column) and not _is_distinctive(main_column):
        return False
    if is_game_id(main_column) and not _is_distinctive(main_column):
        # Of two small numbers with different titles, one may count the games of a series.
        return main_column.is_unique and column.domain == main_column.domain
    return compute_overlap(column.domain, main_column.domain) >= _MIN_OVERLAP


def select_columns(
    table: TableProfile, columns: Iterable[ColumnProfile]
) -> tuple[ColumnProfile, ...]:
    """Return the columns of `table` with the titles of `columns`."""
    return tuple(table.columns_by_title[column.title] for column in columns)


def list_own_columns(link: Link, table: TableProfile) -> list[ColumnProfile]:
    """Return the columns of `table` other than its key, and than those of its ancestors."""
    segments = table.name.split(".")
    prefixes = tuple(f"{'.'.join(segments[:count])}." for count in range(1, len(segments)))
    key_titles = {column.title for column in link.key}
    return [
        column
        for column in table.columns
        if column.title not in key_titles
        and not (link.is_nested and column.title.startswith(prefixes))
    ]


def create_join_key(link: Link) -> dict[str, Json]:
    return {} if link.is_nested else {"game": create_key_reference(link.key)}
