"""Lazily computed statistics of a sample's columns, from which mappings are proposed."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.results import parse_result_word
from mining.io.readers.tables.table import Table
from mining.model.games.column import DictionaryColumn
from mining.parsing.cells import MISSING_VALUES, BadCell, parse_numbers
from mining.parsing.dates import normalize_date
from mining.runtime.array_types import FloatArray, Mask
from mining.schema.records import Json

# The number of distinct values on which an expensive predicate is evaluated.
_PROBE_COUNT = 24
_MAX_RESULT_VALUE_COUNT = 8
_MAX_MISSING_VALUE_LENGTH = max(map(len, MISSING_VALUES))
_MIN_ROW_INDEX_LENGTH = 3
_LIST_TEXT = re.compile(r"\[.*\]|\(.*\)|\{[^:]*\}", re.DOTALL)
_DATE_TEXT = re.compile(r"(19|20)\d{6}|[\d?]{4}\.[\d?.]+|.*\d[-/. ].*\d.*|.*[A-Za-z]{3}.*\d{4}.*")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_YEAR_OR_UNIX_TIME = re.compile(r"(19|20)\d\d|[12]\d{9}")


@dataclass(frozen=True)
class Candidate:
    """A proposed `columns` value.

    `score` is in [0, 1]. Below 0.5 the mapping is a guess, which is offered and never accepted.
    About 0.9 means that names and values both support it. `evidence` is shown to the user.
    """

    mapping: Json
    score: float
    evidence: list[str] = field(default_factory=list)


class ColumnProfile:
    """The column at `index` of `table`. Each statistic is computed on first use."""

    def __init__(self, table: Table, index: int, title: str) -> None:
        self.table, self.index, self.title = table, index, title

    def __repr__(self) -> str:
        return f"ColumnProfile({self.title!r})"

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The lower-case words and numbers of the title."""
        return hints.tokenize_title(self.title)

    def has_hint(self, words: frozenset[str]) -> bool:
        """Return whether the title has one of `words`."""
        return not words.isdisjoint(self.words)

    @cached_property
    def is_arrow_list(self) -> bool:
        """Whether the column has an Arrow list type."""
        return bool(pa.types.is_nested(self.table.cells.field(self.index).type))

    @cached_property
    def text(self) -> DictionaryColumn:
        """The cells, with code 0 for any missing value, such as NA. Blank for an Arrow list."""
        if self.is_arrow_list:
            return DictionaryColumn.create_blank(len(self.table))
        text = self.table.read_text(self.index)
        missing_values = {
            value
            for value in text.values[1:]
            if len(value) <= _MAX_MISSING_VALUE_LENGTH and value.lower() in MISSING_VALUES
        }
        if not missing_values:
            return text
        return text.map_values(lambda value: "" if value in missing_values else value)

    @cached_property
    def values(self) -> list[str]:
        """The distinct values that are not missing."""
        return self.text.values[1:]

    @cached_property
    def domain(self) -> frozenset[str]:
        """`values`, case-folded."""
        return frozenset(map(str.casefold, self.values))

    @cached_property
    def probe_values(self) -> list[str]:
        """A small, evenly spaced subset of `values`."""
        return self.values[:: len(self.values) // _PROBE_COUNT + 1]

    @property
    def distinct_count(self) -> int:
        """The number of `values`."""
        return len(self.values)

    @cached_property
    def is_filled(self) -> Mask:
        """Whether each row has a value."""
        return np.asarray(self.text.codes > 0)

    @cached_property
    def fill_rate(self) -> float:
        """The share of rows that have a value."""
        return np.count_nonzero(self.is_filled) / max(len(self.table), 1)

    @cached_property
    def numbers(self) -> FloatArray | None:
        """Each row's number, or NaN if it is missing. None if a value is not a number."""
        if not self.values:
            return None
        try:
            parse_numbers(self.values[:1], ".")
            return np.array(parse_numbers(self.text.values, "."))[self.text.codes]
        except BadCell:
            return None

    def remove_non_numbers(self) -> ColumnProfile:
        """Return a copy with non-numeric cells blank, or `self` unless most cells are numbers."""
        if self.numbers is not None:
            return self
        text = self.text.map_values(lambda cell: cell if _PLAIN_NUMBER.fullmatch(cell) else "")
        if 2 * np.count_nonzero(text.codes) <= np.count_nonzero(self.is_filled):
            return self
        profile = ColumnProfile(self.table, self.index, self.title)
        profile.text = text
        return profile

    @cached_property
    def is_integer(self) -> bool:
        """Whether all values are whole numbers."""
        return self.numbers is not None and not (self.numbers[self.is_filled] % 1).any()

    @cached_property
    def is_date(self) -> bool:
        """Whether the values parse as dates. A year or Unix time also needs a hint in the title."""
        has_hint = self.has_hint(hints.DATE | hints.TIME)
        if not self.values or not all(
            _DATE_TEXT.fullmatch(value[:60]) or (has_hint and _YEAR_OR_UNIX_TIME.fullmatch(value))
            for value in self.probe_values
        ):
            return False
        return any(_are_dates(self.probe_values, order) for order in ("dmy", "mdy"))

    @cached_property
    def is_list(self) -> bool:
        """Whether the cells are Arrow lists, or bracketed text such as a JSON array."""
        return self.is_arrow_list or (
            bool(self.values) and all(map(_LIST_TEXT.fullmatch, self.probe_values))
        )

    @cached_property
    def is_url(self) -> bool:
        """Whether the values are URLs."""
        return bool(self.values) and all(map(_URL.match, self.probe_values))

    @cached_property
    def is_result_like(self) -> bool:
        """Whether all values are results such as win, L or 0.5. Any boolean column qualifies."""
        return 0 < self.distinct_count <= _MAX_RESULT_VALUE_COUNT and all(
            parse_result_word(value) is not None or value in ("-1", "-1.0") for value in self.domain
        )

    @cached_property
    def is_unique(self) -> bool:
        """Whether every row has a value that no other row has."""
        return self.distinct_count == len(self.table)

    @cached_property
    def is_row_index(self) -> bool:
        """Whether the column only numbers the rows, so that another file would reuse its values."""
        if not self.is_unique or self.numbers is None or not self.is_integer:
            return False
        if self.words[:1] in ((), ("unnamed",)) or self.words in (("index",), ("row",)):
            return True
        return (
            len(self.table) >= _MIN_ROW_INDEX_LENGTH
            and self.numbers[0] in (0, 1)
            and bool((np.diff(self.numbers) == 1).all())
        )

    @cached_property
    def is_identifier(self) -> bool:
        """Whether the title suggests an id, and the values are neither fractions nor sparse."""
        return (
            self.has_hint(hints.ID)
            and self.fill_rate == 1
            and (self.numbers is None or self.is_integer)
        )


class TableProfile:
    """The sample `table` with the name `name`. It omits empty rows and repeated titles."""

    def __init__(self, name: str, table: Table) -> None:
        table = table.drop_rows(_mark_empty_rows(table))
        self.name, self.table, self.row_count = name, table, len(table)
        self.columns_by_title: dict[str, ColumnProfile] = {}
        for index, title in enumerate(table.titles):
            self.columns_by_title.setdefault(title, ColumnProfile(table, index, title))
        self.columns = list(self.columns_by_title.values())

    def find_columns(self, words: frozenset[str]) -> list[ColumnProfile]:
        """Return the columns whose title has one of `words`."""
        return [column for column in self.columns if column.has_hint(words)]


def _mark_empty_rows(table: Table) -> Mask:
    """Return which rows of `table` have no value in any column with a title."""
    is_empty = np.ones(len(table), bool)
    for index, title in enumerate(table.titles):
        if not is_empty.any():
            break
        column = table.cells.column(index)
        if pa.types.is_nested(column.type):
            is_empty &= np.array(column.is_null().to_pylist(), bool)
        elif title:
            is_empty &= table.read_text(index).codes == 0
    return is_empty


def compute_overlap(first: Collection[str], second: Collection[str]) -> float:
    """Return the share of the smaller of two sets of values that is also in the other."""
    return len(frozenset(first).intersection(second)) / max(min(len(first), len(second)), 1)


def _are_dates(cells: list[str], order: str) -> bool:
    try:
        for cell in cells:
            normalize_date(cell, order)
    except BadCell:
        return False
    return True
