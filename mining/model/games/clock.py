"""The time axis of games: seconds or turns, and the defaults that depend on game length."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from mining.model.games.events import UNTIMED, Events
from mining.runtime.array_types import IntArray
from mining.runtime.arrays import compute_row_ids

Clock = Literal["seconds", "turns"]
# The unit of a file's times, which are converted to seconds or turns.
TimeUnit = Literal["seconds", "milliseconds", "minutes", "turns"]

# Below 1, because real logs skip some turns.
_MIN_UNIT_STRIDE_SHARE = 0.75
_MAX_MEDIAN_FIRST_TURN = 2
# First times 0 to 4, and 5 or more. Clipping at 5 cannot change whether the median is above 2.
_FIRST_TIME_BIN_COUNT = 6
# 1973 as a Unix time, and three years as a game's length.
EARLIEST_UNIX_TIME = 1e8
DEFAULT_WINDOW_SECONDS, DEFAULT_OPENING_SECONDS = 30, 300
# The ranges of game length, in seconds, for which those defaults apply.
_MIN_DEFAULT_WINDOW_LENGTH, _MIN_DEFAULT_OPENING_LENGTH, _MAX_DEFAULT_LENGTH = 300, 600, 1800
_WINDOWS_PER_GAME, _OPENINGS_PER_GAME = 30, 3
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600)
_ROUNDING_TOLERANCE = 1.001


def get_clock(unit: TimeUnit) -> Clock:
    """Return the clock to which times in `unit` are converted."""
    return "turns" if unit == "turns" else "seconds"


def has_turn_times(events: Events) -> bool:
    """Return whether the times of `events` run 1, 2, 3… within games, and so are turn numbers."""
    return is_turn_based(compute_turn_statistics(events))


def compute_turn_statistics(events: Events) -> IntArray:
    """Return the counts that `is_turn_based` needs. Those of several batches can be summed.

    They are the fractional times, the nonzero strides between a game's consecutive times, the
    strides of 1, and then a histogram of the games' first times.
    """
    is_timed = events.time != UNTIMED
    times = events.time[is_timed]
    if fraction_count := np.count_nonzero(times != np.floor(times)):
        return np.array([fraction_count, 0, 0, *[0] * _FIRST_TIME_BIN_COUNT])
    is_first = np.diff(compute_row_ids(events.offsets)[is_timed], prepend=-1) > 0
    strides = np.diff(times)[~is_first[1:]]
    first_times = times[is_first].clip(0, _FIRST_TIME_BIN_COUNT - 1).astype(int)
    histogram = np.bincount(first_times, minlength=_FIRST_TIME_BIN_COUNT)
    return np.array([0, np.count_nonzero(strides), np.count_nonzero(strides == 1), *histogram])


def is_turn_based(counts: IntArray) -> bool:
    """Return whether the `counts` of `compute_turn_statistics` indicate turn numbers."""
    fraction_count, stride_count, unit_stride_count, *histogram = counts
    if fraction_count or not stride_count:
        return False
    if unit_stride_count < _MIN_UNIT_STRIDE_SHARE * stride_count:
        return False
    first_times = np.arange(_FIRST_TIME_BIN_COUNT).repeat(histogram)
    return bool(np.median(first_times) <= _MAX_MEDIAN_FIRST_TURN)


def shift_to_game_start(events: Events) -> Events:
    """Convert the absolute times of `events` to times since each game's first timed event."""
    is_timed, event_games = events.time != UNTIMED, compute_row_ids(events.offsets)
    starts = np.full(len(events.offsets) - 1, np.inf)
    np.minimum.at(starts, event_games[is_timed], events.time[is_timed])
    return replace(events, time=(events.time - starts[event_games]).round(6))


def compute_default_window(length: float) -> float:
    """Return a window, in seconds, that divides a game of `length` into 10 to 100 steps."""
    if _MIN_DEFAULT_WINDOW_LENGTH <= length <= _MAX_DEFAULT_LENGTH:
        return DEFAULT_WINDOW_SECONDS
    return _round_duration_down(length / _WINDOWS_PER_GAME)


def compute_default_opening(length: float, clock: Clock) -> float:
    """Return the default `until`: about the first third of a game of `length` on `clock`.

    Later actions are confounded, because winners do more once they are ahead.
    """
    if clock == "turns":
        turn_count = max(1, int(length / _OPENINGS_PER_GAME))
        return (turn_count if turn_count < 10 else turn_count // 10 * 10) + 1  # It is exclusive.
    if _MIN_DEFAULT_OPENING_LENGTH <= length <= _MAX_DEFAULT_LENGTH:
        return DEFAULT_OPENING_SECONDS
    return _round_duration_down(length / _OPENINGS_PER_GAME)


def _round_duration_down(seconds: float) -> float:
    """Round `seconds` down to a customary duration, or to 1, 2 or 5 times a power of ten."""
    if 1 <= seconds < 2 * _ROUND_SECONDS[-1]:
        return max(duration for duration in _ROUND_SECONDS if duration <= seconds)
    power = 10.0 ** math.floor(math.log10(seconds))
    digit = max(digit for digit in (1, 2, 5) if digit * power <= seconds * _ROUNDING_TOLERANCE)
    return float(f"{digit * power:.1g}")
