"""Parsing of elapsed times. `cells` are the distinct strings of a column."""

import re

from mining.parsing.cells import DASHES, BadCell

_SIGN = rf"(?P<sign>[-{DASHES}])?"
_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
_CLOCK = r"(?:(?P<hours>\d{1,9}):(?=\d\d?:))?(?P<minutes>\d{1,9}):(?P<seconds>[0-5]\d(?:[.,]\d+)?)"
_CLOCK_TIME = re.compile(rf"{_SIGN}\+?{_CLOCK}")
# A minute of a football match: 30', 45+2' or 45'+2'.
_MATCH_MINUTE = re.compile(
    r"(?P<minutes>\d{1,3})(?:['\u2019\u2032]|(?=\s?\+))(?:\s?\+\s?(?P<added>\d\d?)['\u2019\u2032]?)?"
)
_DURATIONS = (
    _CLOCK_TIME,
    _MATCH_MINUTE,
    # pandas and datetime.timedelta, in which only the days have a sign.
    re.compile(rf"(?P<days>-?\d{{1,9}}) days?(?:,? \+?{_CLOCK})?"),
    # ISO 8601, without years and months, which have no fixed length.
    re.compile(
        rf"{_SIGN}P(?=T?-?\d)(?:(?P<days>-?{_NUMBER})D)?(?:T(?:(?P<hours>{_NUMBER})H)?"
        rf"(?:(?P<minutes>{_NUMBER})M)?(?:(?P<seconds>{_NUMBER})S)?)?"
    ),
    re.compile(
        rf"{_SIGN}(?=\d)(?:(?P<hours>{_NUMBER}) ?h ?)?(?:(?P<minutes>{_NUMBER}) ?m(?:in)? ?)?"
        rf"(?:(?P<seconds>{_NUMBER}) ?s(?:ec)?)?"
    ),
)
_UNIT_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "added": 60, "seconds": 1}
_TIME_DECIMALS = 9
# With fewer distinct clock times, all of them may end in :00 by chance.
_MIN_MISREAD_TIME_COUNT = 3


def parse_duration(cell: str) -> float | None:
    """Return `cell` in seconds, or None if it is not a duration that states its own unit."""
    for pattern in _DURATIONS:
        if match := pattern.fullmatch(cell):
            fields = match.groupdict()
            seconds = sum(
                float(text.replace(",", ".")) * scale
                for unit, scale in _UNIT_SECONDS.items()
                if (text := fields.get(unit))
            )
            return round(-seconds if fields.get("sign") else seconds, _TIME_DECIMALS)
    return None


def parse_durations(cells: list[str]) -> list[float | None]:
    """Apply `parse_duration` to `cells`. Raise BadCell for a malformed or misread clock time."""
    durations = list(map(parse_duration, cells))
    for cell, duration in zip(cells, durations, strict=True):
        if duration is None and ":" in cell:
            raise BadCell(cell, "is not a time. Write seconds into the game, or m:ss")
    _reject_misread_times([match for cell in cells if (match := _CLOCK_TIME.fullmatch(cell))])
    return durations


def has_match_minutes(cells: list[str]) -> bool:
    """Return whether a cell such as 45+2 shows that the plain numbers in `cells` are minutes."""
    return any(map(_MATCH_MINUTE.fullmatch, cells))


def _reject_misread_times(matches: list[re.Match[str]]) -> None:
    """Raise BadCell if all clock times are h:mm:00, which a spreadsheet makes of m:ss."""
    if (
        len(matches) >= _MIN_MISREAD_TIME_COUNT
        and all(match["hours"] and match["seconds"] == "00" for match in matches)
        and any(int(match["hours"]) for match in matches)
    ):
        raise BadCell(
            matches[0][0],
            "and all other times end in :00, as when a spreadsheet reads m:ss as hours and "
            "minutes. Write the times as seconds",
        )
