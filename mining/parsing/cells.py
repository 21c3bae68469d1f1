"""Locale-tolerant parsing of numbers. `cells` are the distinct strings of a column."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

from mining.runtime.errors import Remedy


class BadCell(ValueError):
    """`cell` cannot be parsed. `remedy` names the read option that would resolve it, if any.

    `cause` is a predicate such as "is not a date", and `reason` is `cause` followed by the remedy's
    text. Neither has a final period.
    """

    def __init__(self, cell: str, cause: str, remedy: Remedy | None = None) -> None:
        self.cell, self.cause, self.remedy = cell, cause, remedy
        self.reason = f"{cause}. {remedy.text.removesuffix('.')}" if remedy else cause


# In lower case. \N is the null of SQL dumps.
_MISSING_WORDS = r"- ? * na <na> n/a #n/a nan null \n none unknown"
MISSING_VALUES = {"", *_MISSING_WORDS.split()}
# The hyphens, dashes and minus signs that editors substitute for "-".
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63\uff0d"

# A space or an apostrophe as a thousands separator.
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3})")
# By separator, an integer with its digits in groups of three.
_GROUPED_INTEGER = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}

# Soft hyphen, zero-width space, direction marks, word joiner and BOM. ZWJ and ZWNJ affect spelling.
INVISIBLE_CHARACTERS = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_UNICODE_SPACES = re.compile(r"[^\S\x00-\x1f]+")


def normalize_text(cell: str) -> str:
    """Strip `cell`, convert it to NFC, and replace Unicode spaces with U+0020."""
    if cell.isascii():
        return cell.strip()
    spaced = _UNICODE_SPACES.sub(lambda run: run[0] if run[0].isascii() else " ", cell.strip())
    return unicodedata.normalize("NFC", spaced)


def parse_numbers(cells: list[str], default_mark: str | None = None) -> list[float]:
    """Parse `cells` as finite floats, with NaN for a missing value, or raise BadCell.

    `default_mark` is the decimal separator to assume if no cell determines it.
    """
    with suppress(ValueError):
        numbers = [float(cell or "nan") for cell in cells]
        if not any(map(math.isinf, numbers)):
            return numbers
    parse_number = _create_number_parser(_infer_decimal_mark(cells, default_mark))
    return [parse_number(cell) for cell in cells]


def strip_thousands_points(cells: list[str]) -> list[str]:
    """Remove the points from `cells`, provided that every point can be a thousands separator."""
    integer_parts = (cell.partition(",")[0] for cell in cells if "." in cell)
    if all(map(_GROUPED_INTEGER["."].fullmatch, integer_parts)):
        return [cell.replace(".", "") for cell in cells]
    return cells


def _infer_decimal_mark(cells: list[str], default_mark: str | None) -> str:
    """Return the decimal separator, "." or ",", that the unambiguous `cells` use.

    Raise BadCell if a cell such as 1,234 stays ambiguous.
    """
    decimal_marks, ambiguous_cell = set(), None
    for cell in cells:
        mark_index = max(cell.rfind("."), cell.rfind(","))
        if mark_index < 0 or ":" in cell:
            continue
        last_mark = cell[mark_index]
        if not _GROUPED_INTEGER[last_mark].fullmatch(cell):
            decimal_marks.add(last_mark)
        elif cell.count(last_mark) > 1:
            decimal_marks.add("," if last_mark == "." else ".")
        elif last_mark == ",":
            ambiguous_cell = cell
    if default_mark and not decimal_marks:
        decimal_marks.add(default_mark)
    if ambiguous_cell and len(decimal_marks) != 1:
        raise BadCell(
            ambiguous_cell,
            "could have a decimal comma or a thousands comma. Use a point, or no mark",
        )
    return "," if decimal_marks == {","} else "."


def _create_number_parser(decimal_mark: str) -> Callable[[str], float]:
    """Return a function that parses one cell with `decimal_mark` and any thousands separators."""
    grouping_mark = "." if decimal_mark == "," else ","

    def parse_number(cell: str) -> float:
        if cell.lower() in MISSING_VALUES:
            return math.nan
        text = _GROUPING_SPACE.sub("", cell.replace("\u2212", "-"))
        integer, _, fraction = text.partition(decimal_mark)
        if _GROUPED_INTEGER[grouping_mark].fullmatch(integer):
            integer = integer.replace(grouping_mark, "")
        with suppress(ValueError):
            if math.isfinite(number := float(f"{integer}.{fraction}" if fraction else integer)):
                return number
        raise BadCell(cell, "is not a number, or has another decimal mark than its column")

    return parse_number
