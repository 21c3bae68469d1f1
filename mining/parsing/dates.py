"""Locale-tolerant parsing of dates and timestamps. `order` is "dmy", "mdy", or None to infer it."""

import math
import re
from datetime import UTC, date, datetime, timedelta

from dateutil import parser as date_parser

from mining.parsing.cells import MISSING_VALUES, BadCell
from mining.parsing.durations import parse_duration
from mining.runtime.errors import Remedy

# Three numbers that are not part of a clock time, anywhere in a cell.
_NUMERIC_DATE = re.compile(
    r"(?<!\d)(?<!\d[:.])(?P<first>\d{4}|\d\d?)\s?(?P<mark>[/.\s-])\s?(?P<second>\d\d?)\s?"
    r"(?:(?P=mark)|[/.,\s-](?=\s?\d{4}))\s?(?P<third>\d{4}|\d\d?)(?![\d:])"
)
_COMPACT_DATE = re.compile(r"(?<![\d.])\d{8}")
_UTC_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)\s*(?=[+-]\d)", re.IGNORECASE)
# By hours east of UTC. Ambiguous abbreviations, such as CST, IST, BST and PST, are omitted.
_ZONE_NAMES = {
    -7: "PDT",
    -6: "MDT",
    -5: "EST",
    -4: "EDT",
    0: "WET",
    1: "CET WEST",
    2: "CEST EET",
    3: "EEST MSK",
    8: "AWST HKT SGT",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONE_OFFSET_SECONDS = {
    name: hours * 3600 for hours, names in _ZONE_NAMES.items() for name in names.split()
}
# A numeric date, or a month name or compact date with a time of day.
_TIMESTAMP = re.compile(
    r"(?<![\d.:])\d{1,4}([-/]|\. ?)\d\d?\1\d{1,4}(?![\d.])|(\b[A-Za-z]{3}|\d{8}T).*\d:\d\d|^\d{8}T"
)
# A date whose day, or month and day, are absent, zero or question marks.
_PARTIAL_DATES = (
    re.compile(r"(?P<year>\d{4})(?:\.0|[./-](?:\?\??|00)(?:[./-][\d?]{1,2})?|0000)?"),
    re.compile(r"(?P<year>\d{4})[./-](?P<month>\d\d|\d(?=[./-]))(?:[./-](?:\?\??|00))?"),
    re.compile(r"(?P<year>\d{4})(?P<month>0[1-9]|1[0-2])00"),
    re.compile(r"\?\?[./-](?:\?\?|(?P<month>0[1-9]|1[0-2]))[./-](?P<year>\d{4})"),
)
# Text that stands for no date: only zeros and punctuation, an unknown year, or a conventional word.
_PLACEHOLDER = re.compile(
    r"(?:0+(?:[\W_T]+0+)*+Z?|[\W_]+|-1(?:\.0)?|\d{0,3}\?{1,4}(?:[./-][\d?]{1,2}){0,2}"
    r"|tb[acd]|nat|n\.?d\.?|undated|undefined|invalid date|#value!|#ref!|yyyy\Wmm\Wdd)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?P<digits>[0-9]{8,19})(?P<fraction>\.[0-9]+)?")
# yyyymmdd, yyyymmddhhmm and yyyymmddhhmmss.
_COMPACT_TIMESTAMP = re.compile(r"\d{8}|(?:19|20)\d{10}|\d{14}")
_EPOCH = datetime(1970, 1, 1)
_PARSER_INFO = date_parser.parserinfo()
_MAX_MONTH, _YEAR_DIGITS = 12, 4
# From 1973 to 2286. Smaller units add three digits each.
_MIN_UNIX_DIGITS, _MAX_UNIX_DIGITS = 9, 10
_SET_DATE_ORDER = Remedy("set_option", "Set `dates` to dmy or mdy.", {"option": "dates"})
_CHECK_DATE_ORDER = Remedy("set_option", "Check `dates`.", {"option": "dates"})


def normalize_dates(cells: list[str], order: str | None) -> list[str]:
    """Apply `normalize_date` to a column, with one `order` for all its `cells`.

    A placeholder, such as 0000-00-00 or TBD, becomes "".
    """
    cells = ["" if _is_placeholder(cell) else cell for cell in cells]
    order = order or _infer_date_order(cells)
    return [normalize_date(cell, order) for cell in cells]


def _is_placeholder(cell: str) -> bool:
    return cell.lower() in MISSING_VALUES or bool(_PLACEHOLDER.fullmatch(cell))


def _match_year_last_dates(cells: list[str]) -> list[re.Match[str]]:
    """Return the matches of the numeric dates in `cells` that do not start with the year."""
    matches = (_NUMERIC_DATE.search(cell) for cell in cells if not cell[:_YEAR_DIGITS].isdigit())
    return [match for match in matches if match and len(match["first"]) < _YEAR_DIGITS]


def detect_date_orders(cells: list[str]) -> tuple[set[str], set[str]]:
    """Return the orders that a number above 12 proves, and the separators of year-last dates."""
    matches = _match_year_last_dates(cells)
    orders = {"dmy" for match in matches if int(match["first"]) > _MAX_MONTH}
    orders |= {"mdy" for match in matches if int(match["second"]) > _MAX_MONTH}
    return orders, {match["mark"] for match in matches}


def _infer_date_order(cells: list[str]) -> str | None:
    """Return the day and month order of `cells`. Raise BadCell if it matters and is ambiguous."""
    orders, separators = detect_date_orders(cells)
    if "." in separators:
        orders.add("dmy")
    ambiguous_cells = [
        match.string
        for match in _match_year_last_dates(cells)
        if int(match["first"]) != int(match["second"])
    ]
    if ambiguous_cells and len(orders) != 1:
        raise BadCell(ambiguous_cells[0], "could be day first or month first", _SET_DATE_ORDER)
    return min(orders, default=None)


def normalize_date(cell: str, order: str | None = None) -> str:
    """Return `cell` in ISO 8601 and UTC, or "" if it is missing.

    A year, or a year and month, stays partial. A time of midnight is omitted.
    """
    if cell.lower() in MISSING_VALUES or cell.startswith("????"):
        return ""
    for pattern in _PARTIAL_DATES:
        if match := pattern.fullmatch(cell):
            month = match.groupdict().get("month")
            return f"{match['year']}-{month:0>2}" if month else match["year"]
    return _parse_timestamp(cell, order).isoformat(timespec="seconds").removesuffix("T00:00:00")


def _parse_timestamp(cell: str, order: str | None) -> datetime:
    """Parse `cell` as a naive datetime in UTC, or raise BadCell."""
    try:
        # fromisoformat would take the ninth digit of a Unix time for the separator.
        if number := _NUMBER.fullmatch(cell):
            return _parse_numeric_timestamp(number["digits"], float(number["fraction"] or 0))
        try:
            timestamp = datetime.fromisoformat(cell)
        except ValueError:
            timestamp = _parse_non_iso_timestamp(cell, order)
        if timestamp.tzinfo:
            timestamp = timestamp.astimezone(UTC).replace(tzinfo=None)
    except BadCell:
        raise
    except ValueError, OverflowError:
        raise BadCell(cell, "is not a date. Write it as 2024-01-31") from None
    return timestamp


def _parse_numeric_timestamp(digits: str, fraction: float) -> datetime:
    """Parse a compact date or a Unix time in seconds to nanoseconds, or raise ValueError."""
    if _COMPACT_TIMESTAMP.fullmatch(digits) and not fraction:
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    exponent, extra_digit_count = divmod(len(digits) - _MIN_UNIX_DIGITS, 3)
    if exponent < 0 or _MIN_UNIX_DIGITS + extra_digit_count > _MAX_UNIX_DIGITS:
        raise ValueError
    return _EPOCH + timedelta(seconds=(int(digits) + fraction) / 1000**exponent)


def _parse_non_iso_timestamp(cell: str, order: str | None) -> datetime:
    """Parse a free-form date. Raise ValueError if dateutil would have to guess."""

    def resolve_zone(name: str | None, offset: int | None) -> int | None:
        """Return the UTC offset in seconds. By default dateutil knows only the local zone name."""
        if name and offset is None and name in _ZONE_OFFSET_SECONDS:
            return _ZONE_OFFSET_SECONDS[name]
        if name and (offset is None or f"{name}+" in text or f"{name}-" in text):
            raise BadCell(
                cell, f"has the unknown or ambiguous zone {name}. Write an offset, such as +02:00"
            )
        return offset

    # dateutil parses UTC+2 as POSIX does, as two hours west.
    text = _UTC_BEFORE_OFFSET.sub("", cell.replace("\u2212", "-"))
    if match := _NUMERIC_DATE.search(text):
        iso_date = _parse_numeric_date(cell, match, order)
        text = f"{text[: match.start()]} {iso_date} {text[match.end() :]}"
    # dateutil guesses missing components and the order. A parse with other defaults detects that.
    has_order = bool(match or _COMPACT_DATE.search(text))
    timestamp = date_parser.parse(text, default=datetime(2000, 1, 1), tzinfos=resolve_zone)
    alternative = date_parser.parse(
        text, default=datetime(2001, 2, 2), tzinfos=resolve_zone, dayfirst=not has_order
    )
    if timestamp != alternative or cell.isdigit():
        raise ValueError
    return timestamp


def _parse_numeric_date(cell: str, match: re.Match[str], order: str | None) -> date:
    """Convert a `match` of _NUMERIC_DATE to a date. `cell` is for error messages."""
    first, second, third = map(int, match.group("first", "second", "third"))
    if len(match["first"]) == _YEAR_DIGITS:
        return date(first, second, third)
    order = order or _infer_date_order([match[0]])
    day, month = (first, second) if order == "dmy" else (second, first)
    if month > _MAX_MONTH >= day:
        raise BadCell(cell, f"is not a date in the order {order}", _CHECK_DATE_ORDER)
    return date(_PARSER_INFO.convertyear(third), month, day)


def has_timestamps(cells: list[str]) -> bool:
    """Return whether a time column has calendar timestamps, judged by its first value."""
    first_value = next((cell for cell in cells if not _is_placeholder(cell)), "")
    return bool(_TIMESTAMP.search(first_value)) and parse_duration(first_value) is None


def parse_unix_times(cells: list[str], order: str | None) -> list[float]:
    """Convert calendar timestamps to seconds since the Unix epoch, with NaN for a missing value."""
    order = order or _infer_date_order(cells)
    return [
        math.nan
        if _is_placeholder(cell)
        else (_parse_timestamp(cell, order) - _EPOCH).total_seconds()
        for cell in cells
    ]
