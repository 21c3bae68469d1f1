"""Conversion between the times of events and the integer steps of sequences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.model.games.clock import Clock
from mining.model.games.column import iter_row_blocks
from mining.model.games.events import UNTIMED, Events, clamp_early_times
from mining.runtime.array_types import FloatArray, Indices, IntArray, Mask
from mining.runtime.arrays import compute_offsets
from mining.runtime.errors import InvalidSpec

# Above this, a float64 quotient no longer distinguishes consecutive steps.
_MAX_STEP = 2**52
# Rounding removes binary floating-point error: 0.3 / 0.1 is just below 3.
_ROUNDING_DECIMALS = 9


def convert_times_to_steps(times: FloatArray, window: float | None) -> IntArray:
    """Return the 1-based window of each of `times`. If `window` is None, times are turn numbers.

    An untimed event, or one before 0:00, gets a step before the first.
    """
    if window is not None and times.max(initial=0) >= window * _MAX_STEP:
        raise InvalidSpec.from_field("encoding.window", "It is too small for these times.")
    steps = np.empty(len(times), np.int64)
    for block in iter_row_blocks(len(times)):
        if window is None:
            steps[block] = clamp_early_times(times[block])
            continue
        quotients = times[block] / window
        quotients = quotients.round(_ROUNDING_DECIMALS) if window % 1 else quotients
        quotients[times[block] < 0] = -1
        steps[block] = quotients
        steps[block] += 1
    return steps


@dataclass(frozen=True, eq=False)
class Timeline:
    """A step is a window. Without a `window` it is a turn, or each distinct time of a game."""

    events: Events
    window: float | None
    clock: Clock

    @property
    def _has_step_per_time(self) -> bool:
        return self.window is None and self.clock == "seconds"

    @cached_property
    def _step_boundaries(self) -> tuple[Mask, IntArray]:
        """Which events start a step, and for each game the number of steps in earlier games."""
        times, game_starts = self.events.time, self.events.offsets[:-1]
        is_step_start = np.ones(len(times), bool)
        is_step_start[1:] = times[1:] != times[:-1]
        is_step_start[game_starts[game_starts < len(times)]] = True
        games, step_counts = (
            np.flatnonzero(np.diff(self.events.offsets)),
            np.zeros(len(game_starts), np.int64),
        )
        step_counts[games] = np.add.reduceat(is_step_start, game_starts[games], dtype=np.int32)
        return is_step_start, compute_offsets(step_counts)[:-1]

    def compute_steps(self) -> IntArray:
        """Return each event's step within its game, shape (event_count,)."""
        if not self._has_step_per_time:
            return convert_times_to_steps(self.events.time, self.window)
        if self.events.time.max(initial=UNTIMED) == UNTIMED:
            return np.ones(len(self.events.time), np.int64)
        is_step_start, step_offsets = self._step_boundaries
        # At the start of a game, subtract the steps of the previous game that has events.
        games = np.flatnonzero(np.diff(self.events.offsets))
        increments = is_step_start.astype(np.int64)
        increments[self.events.offsets[games[1:]]] -= np.diff(step_offsets[games])
        return np.cumsum(increments, out=increments)

    @cached_property
    def _distinct_times(self) -> FloatArray:
        is_step_start, _ = self._step_boundaries
        return self.events.time[is_step_start]

    def compute_start_times(self, game_indices: Indices | int, steps: IntArray) -> FloatArray:
        """Return the time at which each of `steps` starts in its game, and 0 for an untimed one."""
        if self._has_step_per_time:
            _, step_offsets = self._step_boundaries
            times = self._distinct_times[step_offsets[game_indices] + steps - 1]
            return np.where(times == UNTIMED, 0, times)
        if self.window is None:
            return steps.clip(0)
        return np.round((steps - 1) * self.window, _ROUNDING_DECIMALS).clip(0)

    def compute_end_times(self, game_indices: Indices, steps: IntArray) -> FloatArray:
        """Return the time at which each of `steps` ends. Without a window, that is its start."""
        if self.window is None:
            return self.compute_start_times(game_indices, steps)
        return steps * self.window
