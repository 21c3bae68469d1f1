"""Parsing of the columns that hold numbers or dates, and their canonical text."""

import re
from collections.abc import Iterable
from copy import copy
from functools import partial

import numpy as np

from mining.io.readers.tables.decimal_marks import resolve_decimal_marks
from mining.io.readers.tables.examples import read_text_with_examples
from mining.io.readers.tables.layout import Layout
from mining.io.readers.tables.table import Table
from mining.model.games.column import DictionaryColumn
from mining.parsing import cells
from mining.parsing.dates import detect_date_orders, normalize_dates
from mining.runtime.array_types import FloatArray

NUMERIC_ROLES = ("time", "value", "rating", "apm")
# Distinct words, such as "unrated", in a table appended to a dataset with numeric ratings.
_MAX_PLACEHOLDER_COUNT = 2
_SERIAL_DATE = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_NUMBER = re.compile(r"[-+\u2212]?[\d.,'\u2019\s]+([eE][-+]?\d+)?")


class ColumnParser:
    """Parses the mapped columns of `table`, with one decimal mark and date order for each."""

    def __init__(self, table: Table, layout: Layout, date_order: str | None) -> None:
        self.table, self._date_order = table, date_order or None
        parts = (layout.shared, *layout.sides.values())
        roles = {
            index: name for part in parts for name in NUMERIC_ROLES for index in part.get(name, ())
        }
        self._plain_numbers = {index: table.read_numbers(index) for index in roles}
        self._texts: dict[int, DictionaryColumn] = {}
        plain_indices = {i for i, numbers in self._plain_numbers.items() if numbers is not None}
        for index, numbers in self._plain_numbers.items():
            if table.survey.is_true_in_any_batch(("not plain", index), numbers is None):
                self._plain_numbers[index] = None
        self._decimal_marks = resolve_decimal_marks(table, roles, plain_indices)

    def bind_table(self, table: Table) -> ColumnParser:
        """Return a parser with the same decisions, for `read_attribute` on a subset of the rows."""
        parser = copy(self)
        parser.table, parser._texts = table, {}
        return parser

    def get_stored_mark(self, index: int) -> str | None:
        """Return the column's decimal mark if it is also the dataset's."""
        mark = self._decimal_marks[index]
        return mark if mark == self.table.survey.stored_decisions.get("decimal_mark") else None

    def resolve_date_order(self, name: str, text: DictionaryColumn) -> str | None:
        """Use the `dates` option, or else the column's evidence, or else the stored decision."""
        orders, separators = detect_date_orders(text.values)
        if not separators or len(orders) > 1:
            return self._date_order
        # Dates with points are day first by convention, whatever the order of other dates.
        key = f"{name}.dotted_date_order" if "." in separators else f"{name}.date_order"
        order: str | None = self.table.survey.resolve_decision(
            key, self._date_order or min(orders, default=None)
        )
        return order

    def parse_numbers(self, name: str, index: int, text: DictionaryColumn) -> list[float]:
        """Return the number for each distinct value of `text`, which is from column `index`."""
        parse = partial(cells.parse_numbers, default_mark=self.get_stored_mark(index))
        numbers: list[float] = self.table.parse_column(name, text, parse)
        return numbers

    def read_text(self, index: int) -> DictionaryColumn:
        """Return column `index` as text, with examples of the other batches in its dictionary."""
        if index not in self._texts:
            self._texts[index] = read_text_with_examples(
                self.table, index, index not in self._plain_numbers
            )
        return self._texts[index]

    def get_plain_numbers(self, index: int) -> FloatArray | None:
        """Return column `index` as numbers, or None if it needs locale-aware parsing."""
        return None if self._decimal_marks[index] == "," else self._plain_numbers[index]

    def read_numeric_text(self, index: int) -> DictionaryColumn:
        """Return the numeric column `index` as text, without points that group thousands."""
        is_plain = self.get_plain_numbers(index) is not None
        text = self.table.read_text(index) if is_plain else self.read_text(index)
        if self._decimal_marks[index] == ",":
            return DictionaryColumn.from_codes(
                cells.strip_thousands_points(text.values), text.codes
            )
        return text

    def read_numbers(self, name: str, index: int) -> FloatArray:
        """Return each row's number in column `index`, or NaN. `name` is for error messages."""
        if (plain := self.get_plain_numbers(index)) is not None:
            return plain
        text = self.read_numeric_text(index)
        numbers: FloatArray = np.array(self.parse_numbers(name, index, text))[text.codes]
        return numbers

    def read_attribute(self, name: str, index: int) -> DictionaryColumn:
        """Return column `index` as the attribute `name`, with canonical numbers and dates."""
        if name in NUMERIC_ROLES:
            text = self.read_numeric_text(index)
            if name == "rating":
                text = self._remove_rating_placeholders(text, index)
            canonical_values = _format_numbers(self.parse_numbers(name, index, text))
        elif name == "date":
            text = self.read_text(index)
            self.table.parse_column(name, text, _reject_serial_dates)
            order = self.resolve_date_order(name, text)
            canonical_values = self.table.parse_column(
                name, text, partial(normalize_dates, order=order)
            )
        else:
            return self.table.read_text(index)
        return (
            text
            if canonical_values == text.values
            else DictionaryColumn.from_codes(canonical_values, text.codes)
        )

    def _remove_rating_placeholders(
        self, ratings: DictionaryColumn, index: int
    ) -> DictionaryColumn:
        """Blank words such as "unrated" in `ratings`, unless they outnumber its numbers."""
        placeholders = {cell for cell in ratings.values[1:] if not _NUMBER.fullmatch(cell)}
        numbers = (cell for cell in ratings.values[1:] if cell not in placeholders)
        survey = self.table.survey
        if survey.is_first_set_larger(("placeholders", index), placeholders, numbers):
            is_numeric = survey.stored_decisions.get("has_numeric_ratings")
            if not is_numeric or len(placeholders) > _MAX_PLACEHOLDER_COUNT:
                return ratings
        elif len(placeholders) < len(ratings.values) - 1:
            survey.resolve_decision("has_numeric_ratings", True)
        if not placeholders:
            return ratings
        return ratings.map_values(lambda cell: "" if cell in placeholders else cell)


def is_serial_date(cell: str) -> bool:
    """Return whether `cell` is a spreadsheet's day number from 1954 to 2119."""
    return bool(_SERIAL_DATE.fullmatch(cell))


def _reject_serial_dates(dates: list[str]) -> None:
    """Raise BadCell for a serial number, whose epoch may be 1900 or 1904."""
    if serial := next(filter(is_serial_date, dates), None):
        raise cells.BadCell(
            serial,
            "is not a date, but looks like a spreadsheet's serial number. "
            "Format the column as dates, such as 2024-01-31",
        )


def _format_numbers(numbers: Iterable[float]) -> list[str]:
    return ["" if number != number else f"{number:.15g}" for number in numbers]
