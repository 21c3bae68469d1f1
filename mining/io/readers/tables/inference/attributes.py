"""The choice of a game's date, version, map and other attributes among unmapped columns."""

from collections.abc import Collection

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import Pairing
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.io.readers.tables.mapping import EXPLICIT_ROLES, parse_mapping
from mining.io.readers.tables.values import is_serial_date
from mining.model.games.column_names import SYNONYMS, normalize_column_name, resolve_column_names
from mining.runtime.errors import InvalidSpec
from mining.schema.records import Json

# With at most this many unmapped columns, all are kept.
_MAX_UNFILTERED_COUNT = 12
_MAX_ATTRIBUTE_COUNT = 24
_MAX_SIDE_ATTRIBUTE_COUNT = 4
_MAX_CATEGORY_COUNT = 500
_MAX_CATEGORY_LENGTH = 80
_MIN_FILL_RATE = 0.5
_PARSED_ROLES = ("date", "rating", "result")
_DATE_WORDS = hints.DATE - {"played", "timestamp"}
_CATEGORY_HINTS = hints.parse_word_set(
    "year season split week mode type tier rank league division stage queue region format event"
)


def choose_attributes(profile: TableProfile, mapped_titles: Collection[str]) -> dict[str, Json]:
    """Return the mapping's `date`, `version`, `map` and `attributes`, where they apply.

    `mapped_titles` are the columns that the rest of the mapping uses, or that must be dropped.
    """
    excluded_titles = set(mapped_titles)
    unmapped = [column for column in profile.columns if column.title not in excluded_titles]
    roles = _find_roles(unmapped)
    unmapped = [column for column in unmapped if column not in roles.values()]
    is_filtered = len(unmapped) > _MAX_UNFILTERED_COUNT
    usable_titles = [
        column.title
        for column in unmapped
        if column.title
        and not column.is_arrow_list
        and (not is_filtered or _is_category(column))
        and not column.is_row_index
        and not _has_reserved_name(column)
    ]
    # Titles such as "Length (s)" and "Length (mm:ss)" give one attribute name. Keep the first.
    titles_by_name: dict[str, str] = {}
    for title in usable_titles:
        titles_by_name.setdefault(normalize_column_name(title), title)
    kept_titles = list(titles_by_name.values())
    mapping: dict[str, Json] = {role: column.title for role, column in roles.items()}
    return mapping | {"attributes": kept_titles[:_MAX_ATTRIBUTE_COUNT]}


def choose_side_attributes(
    profile: TableProfile, pairing: Pairing, mapped: list[ColumnProfile]
) -> tuple[dict[str, Json], dict[str, Json]]:
    """Return each side's categories, such as a stance, among the pairs that are not `mapped`."""
    first: dict[str, Json] = {}
    second: dict[str, Json] = {}
    taken_names = {normalize_column_name(column.title) for column in profile.columns}
    for pair in pairing.pairs:
        name = "_".join(word for word in pair.words if word not in ("p", "t"))
        if (
            len(first) < _MAX_SIDE_ATTRIBUTE_COUNT
            and not pair.is_numeric
            and pair.first not in mapped
            and not pair.has_hint(hints.ID | {"code", "name"})
            and not (pair.has_hint(hints.ACTION) and any(map(str.isdigit, pair.words)))
            and not pair.first.is_url
            and all(map(_is_category, pair.columns))
            and name not in taken_names
            and _is_attribute_name(name)
        ):
            first[name], second[name] = pair.first.title, pair.second.title
    return first, second


def _is_attribute_name(name: str) -> bool:
    """Return whether the mapping grammar takes the key `name` as a plain attribute."""
    if name in (*SYNONYMS, *EXPLICIT_ROLES, "team", "account", "roles"):
        return False
    try:
        return list(parse_mapping({name: "title"}).shared) == [name]
    except InvalidSpec:
        return False


def _find_roles(columns: list[ColumnProfile]) -> dict[str, ColumnProfile]:
    """Return the best of `columns` for each of date, version and map that has one."""
    date_hints = hints.DATE | hints.TIME
    birth_hints = hints.parse_word_set("birth born dob updated modified")
    candidates = {
        "date": sorted(
            (
                column
                for column in columns
                if column.has_hint(date_hints)
                and not column.has_hint(birth_hints)
                and column.is_date
            ),
            key=lambda column: (not column.has_hint(hints.DATE), not column.has_hint(hints.GAME)),
        )
        # Serial numbers are mapped so that the reader reports them.
        or [
            column
            for column in _find_labels(columns, _DATE_WORDS, {*hints.GAME, *date_hints})
            if any(map(is_serial_date, column.probe_values))
        ],
        "version": _find_labels(columns, hints.VERSION, {"game", "client"}),
        "map": [
            column
            for column in _find_labels(columns, hints.MAP, {"name", "game"})
            if column.numbers is None
        ],
    }
    return {role: found[0] for role, found in candidates.items() if found}


def _find_labels(
    columns: list[ColumnProfile], words: frozenset[str], qualifiers: set[str]
) -> list[ColumnProfile]:
    """Return the `columns` whose title has one of `words`, and otherwise only `qualifiers`."""
    return [
        column
        for column in columns
        if column.has_hint(words) and set(column.words) <= words | qualifiers and column.values
    ]


def _has_reserved_name(column: ColumnProfile) -> bool:
    """Return whether an attribute with this title would be parsed as a date, rating or result."""
    name = resolve_column_names([column.title], _PARSED_ROLES)[0]
    return name in _PARSED_ROLES


def _has_category_title(column: ColumnProfile) -> bool:
    return column.has_hint(_CATEGORY_HINTS) and len(set(column.words) - _CATEGORY_HINTS) <= 1


def _is_category(column: ColumnProfile) -> bool:
    """Return whether the column has few enough values to filter games by."""
    return (
        column.distinct_count <= _MAX_CATEGORY_COUNT
        and column.fill_rate >= _MIN_FILL_RATE
        and not column.is_unique
        and (column.numbers is None or (_has_category_title(column) and column.is_integer))
        and not column.is_list
        and max(map(len, column.probe_values)) <= _MAX_CATEGORY_LENGTH
    )
