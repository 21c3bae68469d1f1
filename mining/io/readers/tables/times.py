"""Conversion of a log's time column to seconds or turns since the start of each game."""

from dataclasses import replace
from functools import partial

import numpy as np

from mining.io.assemble import Timing
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.values import ColumnParser
from mining.model.games.clock import (
    EARLIEST_UNIX_TIME,
    TimeUnit,
    compute_turn_statistics,
    is_turn_based,
    shift_to_game_start,
)
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import UNTIMED, Events
from mining.parsing import dates
from mining.parsing.durations import has_match_minutes, parse_durations
from mining.runtime.array_types import FloatArray, IntArray, Mask
from mining.runtime.errors import InvalidData, Remedy

_UNIT_SECONDS = {"seconds": 1, "milliseconds": 0.001, "minutes": 60, "turns": 1}
_MAX_TIME = 2**63
_TURN_SAMPLE_GAMES = 100
# A spreadsheet counts days since 1900. These are in 1954 and 2119.
_MIN_SERIAL_DAY, _MAX_SERIAL_DAY = 20_000, 80_000
_SET_TIME_UNIT = Remedy(
    "set_option", "Format them as dates with seconds, or set `time_unit`.", {"option": "time_unit"}
)


def read_times(
    parser: ColumnParser, index: int, unit: TimeUnit | None
) -> tuple[FloatArray, Timing]:
    """Return the times in column `index`, and the function that converts the assembled events.

    `unit` is that of the option or the title, if any. An empty cell becomes UNTIMED.
    """
    table, times = parser.table, parser.get_plain_numbers(index)
    if times is None:
        text = parser.read_numeric_text(index)
        if dates.has_timestamps(text.values):
            return _fill_untimed(_parse_timestamps(parser, index)), _convert_timestamps
        times, unit = _parse_elapsed_times(parser, index, text, unit)
    table.reject_rows(
        (times > _MAX_TIME) | (times < -_MAX_TIME),
        "the time is too large. Count from the game's start",
    )
    max_time = np.fmax.reduce(times, initial=0)
    if table.survey.is_true_in_any_batch(
        ("has Unix times", index), max_time * _UNIT_SECONDS[unit or "seconds"] > 1e9
    ):
        table.reject_rows(
            times < 0, "the time is negative among Unix times. Leave it empty if unknown"
        )
    return _fill_untimed(times), partial(_convert_times, declared_unit=unit, survey=table.survey)


def mark_elapsed_times(times: FloatArray) -> Mask:
    """Return which `times`, as that of one event, rule out both turns and serial days for a log."""
    is_serial_day = (times > _MIN_SERIAL_DAY) & (times < _MAX_SERIAL_DAY)
    return (times > np.floor(times)) & ~is_serial_day


def _parse_timestamps(parser: ColumnParser, index: int) -> FloatArray:
    """Return the calendar times in column `index` as Unix times, with NaN for a missing one."""
    text = parser.read_text(index)
    parse = partial(dates.parse_unix_times, order=parser.resolve_date_order("time", text))
    times: FloatArray = np.array(parser.table.parse_column("time", text, parse))[text.codes]
    return times


def _parse_elapsed_times(
    parser: ColumnParser, index: int, text: DictionaryColumn, unit: TimeUnit | None
) -> tuple[FloatArray, TimeUnit | None]:
    """Parse a mix of numbers and durations. Return the times, and their unit if it is known."""
    durations = np.array(parser.table.parse_column("time", text, parse_durations), float)
    is_duration = ~np.isnan(durations)
    number_cells = [
        "" if is_parsed else cell for cell, is_parsed in zip(text.values, is_duration, strict=True)
    ]
    number_text = DictionaryColumn.from_codes(number_cells, text.codes)
    numbers = np.array(parser.parse_numbers("time", index, number_text))[number_text.codes]
    if not is_duration.any():
        return numbers, unit
    # 1:30 is 90 seconds whatever the title says, so `unit` applies only to the numbers.
    unit = unit or ("minutes" if has_match_minutes(text.values) else "seconds")
    if (scale := _UNIT_SECONDS[unit]) != 1:
        numbers = (numbers.clip(-2.0 * _MAX_TIME, 2.0 * _MAX_TIME) * scale).round(6)
    times = np.where(is_duration[text.codes], durations[text.codes], numbers)
    return times, "turns" if unit == "turns" else "seconds"


def _fill_untimed(times: FloatArray) -> FloatArray:
    """Replace NaN with UNTIMED, and -0.0, which would hash differently, with 0.0."""
    if times.view(np.int64).min(initial=0) >= 0 and not np.isnan(times.max(initial=0)):
        return times  # No time has a sign bit.
    filled = times + 0.0
    filled[np.isnan(filled)] = UNTIMED
    return filled


def _convert_timestamps(events: Events) -> tuple[Events, TimeUnit]:
    return shift_to_game_start(events), "seconds"


def _has_serial_days(events: Events, min_time: float, survey: Survey) -> bool:
    """Return whether the times are a spreadsheet's serial dates, with each game within a day."""
    if survey.is_true_in_any_batch("has small times", min_time <= _MIN_SERIAL_DAY):
        return False
    max_duration = shift_to_game_start(events).time.max(initial=0)
    is_out_of_range = max_duration >= 1 or events.time.max(initial=0) >= _MAX_SERIAL_DAY
    return not survey.is_true_in_any_batch(
        "exceeds serial days", is_out_of_range
    ) and survey.is_true_in_any_batch("has duration", max_duration > 0)


def _infer_unix_exponent(min_times: list[float]) -> int | None:
    """Return n if the batches' `min_times` are Unix times in units of 1000**-n seconds."""
    if EARLIEST_UNIX_TIME <= (min_time := min(min_times)) < np.inf:
        return int(np.log10(min_time / EARLIEST_UNIX_TIME) // 3)
    return None


def _count_turn_evidence(events: Events) -> IntArray:
    """Return `compute_turn_statistics`, of only the first games if those have a fractional time.

    One such time decides `is_turn_based`.
    """
    game_count = len(events.offsets) - 1
    if game_count > _TURN_SAMPLE_GAMES:
        counts = compute_turn_statistics(events.take(np.arange(_TURN_SAMPLE_GAMES)))
        if counts[0]:
            return counts
    return compute_turn_statistics(events)


def _convert_times(
    events: Events, declared_unit: TimeUnit | None, survey: Survey
) -> tuple[Events, TimeUnit]:
    """Convert the numeric times of `events` to seconds or turns. Also return their source unit."""
    is_timed = events.time != UNTIMED
    min_time = events.time.min(where=is_timed, initial=np.inf)
    stored_unit: TimeUnit | None = survey.stored_decisions.get("time_unit")
    if stored_unit == "turns" and survey.is_true_in_any_batch(
        "fractions", (events.time[is_timed] % 1).any()
    ):
        stored_unit = None
    unit = declared_unit or stored_unit or "seconds"
    scale = _UNIT_SECONDS[unit]
    min_seconds = min_time * _UNIT_SECONDS[declared_unit or "seconds"]
    exponent = survey.resolve_from_evidence("unix", min_seconds, _infer_unix_exponent)
    if declared_unit != "turns" and exponent is not None:
        events = shift_to_game_start(events)
        if not declared_unit:
            scale = 1000.0**-exponent
        # The resolution of a Unix time is no evidence for the unit of a later relative time.
        unit = "seconds"
    elif not declared_unit and _has_serial_days(events, min_time, survey):
        raise InvalidData(
            f"The times, such as {min_time:g}, look like a spreadsheet's day numbers.",
            remedy=_SET_TIME_UNIT,
        )
    elif not (declared_unit or stored_unit) and survey.resolve_from_totals(
        "turns", _count_turn_evidence(events), is_turn_based
    ):
        unit = "turns"
    if scale != 1:
        events = replace(events, time=np.where(is_timed, (events.time * scale).round(6), UNTIMED))
    return events, unit
