"""The events of games: which side did which action, and when."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.slices import RowSlices, find_consecutive_range
from mining.runtime.array_types import AnyArray, FloatArray, Indices, IntArray, Mask, Offsets
from mining.runtime.arrays import ArrayBuilder

# The kind of an event that samples a quantity, such as a worker count.
LEVEL = "level"
# The kind of an event that removes an option from a draft. It never counts as a pick.
BAN = "ban"
# The time of a pick, a ban or a deck's card, which precedes every timed event.
UNTIMED = -np.inf
# Reports that average times use this for every event before 0:00, and for untimed ones.
BEFORE_START = -1.0
# The optional columns of `Events`.
LABEL_NAMES = ("player", "role", "order")
# Stored files and digests have -1 for UNTIMED, so a real time of -1 becomes the adjacent float.
_STORED_UNTIMED, _STORED_MINUS_ONE = -1.0, np.nextafter(-1.0, 0)


def create_untimed_times(event_count: int) -> FloatArray:
    """Return UNTIMED `event_count` times, as a read-only array with stride 0."""
    return np.broadcast_to(UNTIMED, event_count)


def encode_stored_times(times: FloatArray) -> FloatArray:
    """Return `times` as they are stored and hashed."""
    if times.min(initial=0) >= 0:
        return times
    if times.max() == UNTIMED:
        return np.full(len(times), _STORED_UNTIMED)
    encoded = np.where(times == UNTIMED, _STORED_UNTIMED, times)
    encoded[times == -1] = _STORED_MINUS_ONE
    return encoded


def decode_stored_times(times: FloatArray) -> FloatArray:
    """Invert `encode_stored_times`."""
    if times.min(initial=0) >= 0:
        return times
    decoded = np.where(times == _STORED_UNTIMED, UNTIMED, times)
    decoded[times == _STORED_MINUS_ONE] = -1
    return decoded


def clamp_early_times(times: FloatArray) -> FloatArray:
    """Return `times` with BEFORE_START for each that is negative or UNTIMED."""
    return np.where(times < 0, BEFORE_START, times)


@dataclass(frozen=True, eq=False)
class Events:
    """Columns of shape (event_count,). Game g has `offsets[g]:offsets[g + 1]`, in order of time."""

    offsets: Offsets
    side: IntArray  # 0 or 1, as uint8.
    action: DictionaryColumn  # "kind<TAB>name"
    time: FloatArray  # It may be from `create_untimed_times`, and so not contiguous.
    value: FloatArray  # NaN except for levels. Empty if there are no levels.
    # The labels. Each is None if no event has one, and no digest depends on them.
    player: DictionaryColumn | None = None  # Only on a side of several players. Before aliases.
    role: DictionaryColumn | None = None
    order: DictionaryColumn | None = None  # An untimed event's rank in its game's draft, from "1".

    @property
    def labels(self) -> dict[str, DictionaryColumn]:
        """The columns of LABEL_NAMES that are present, by name."""
        return {name: column for name in LABEL_NAMES if (column := getattr(self, name))}

    @property
    def has_time_column(self) -> bool:
        """False if `time` is from `create_untimed_times`. Otherwise it may still be all UNTIMED."""
        return not (self.time.strides == (0,) and len(self.time) and self.time[0] == UNTIMED)

    def get_label(self, name: str) -> DictionaryColumn:
        """Return the label `name`, which is blank if it is absent."""
        return self.labels.get(name) or DictionaryColumn.create_blank(len(self.time))

    def replace_labels(self, labels: Mapping[str, DictionaryColumn]) -> Events:
        """Return the same events with only `labels`, whose keys are among LABEL_NAMES."""
        return Events(self.offsets, self.side, self.action, self.time, self.value, **labels)

    def remove_unused_values(self) -> Events:
        """Return equal events without unused dictionary values, and without blank labels."""
        labels = {
            name: column.remove_unused_values()
            for name, column in self.labels.items()
            if column.codes.any()
        }
        return replace(self, action=self.action.remove_unused_values()).replace_labels(labels)

    @classmethod
    def create_empty(cls, game_count: int) -> Events:
        """Create `game_count` games that have no events."""
        offsets, side = np.zeros(game_count + 1, np.int64), np.zeros(0, np.uint8)
        return cls(offsets, side, DictionaryColumn.create_blank(0), np.zeros(0), np.zeros(0))

    def take(self, game_indices: Indices) -> Events:
        """Return the events of the games at `game_indices`, in that order.

        For consecutive indices, the result's columns are views.
        """
        if games := find_consecutive_range(game_indices):
            if games.stop >= len(self.offsets):
                raise IndexError(f"The game index {games.stop - 1} is out of range.")
            offsets = self.offsets[games.start : games.stop + 1]
            rows = slice(offsets[0], offsets[-1])
            return self.take_rows(offsets - rows.start if rows.start else offsets, rows)
        slices = RowSlices.from_offsets(self.offsets, game_indices)
        return self.map_columns(slices.offsets, slices.take)

    def filter_events(
        self, action_mask: Mask | None, until: float | None, game_indices: Indices | None = None
    ) -> Events:
        """Return the events before `until` whose action code `action_mask` selects.

        The result has the games at `game_indices`. For each parameter, None selects everything.
        It may share memory with these events.
        """
        if until and self.has_time_column:
            slices = RowSlices.from_offsets(self.offsets, game_indices).truncate(self.time, until)
            is_whole = game_indices is None and slices.offsets[-1] == len(self.time)
            events = self if is_whole else self.map_columns(slices.offsets, slices.take)
        else:
            events = self if game_indices is None else self.take(game_indices)
        if action_mask is None or action_mask[1:].all():  # No event has code 0.
            return events
        kept_rows = np.flatnonzero(action_mask[events.action.codes])
        return events.take_rows(np.searchsorted(kept_rows, events.offsets), kept_rows)

    def compute_end_times(self) -> FloatArray:
        """Return each game's last event time, or 0 if all times are equal, shape (game_count,)."""
        if self.time.max(initial=0) <= 0:
            return np.zeros(len(self.offsets) - 1)
        ends, nonempty = np.zeros(len(self.offsets) - 1), np.flatnonzero(np.diff(self.offsets))
        first, last = self.time[self.offsets[nonempty]], self.time[self.offsets[nonempty + 1] - 1]
        ends[nonempty] = np.where(last > first, last.clip(0), 0)
        return ends

    def take_rows(self, offsets: Offsets, rows: Indices | slice) -> Events:
        """Return the events at the indices `rows`, divided into games by `offsets`."""
        return self.map_columns(offsets, lambda array: array[rows])

    def map_columns(self, offsets: Offsets, function: Callable[[AnyArray], AnyArray]) -> Events:
        """Return the result of `function` on each column, divided into games by `offsets`."""
        value = function(self.value) if len(self.value) else self.value
        action = DictionaryColumn(self.action.values, function(self.action.codes))
        labels = {
            name: DictionaryColumn(column.values, function(column.codes))
            for name, column in self.labels.items()
        }
        time = (
            function(self.time) if self.has_time_column else create_untimed_times(len(action.codes))
        )
        return Events(offsets, function(self.side), action, time, value, **labels)

    @classmethod
    def concatenate(cls, batches: Iterable[Events]) -> Events:
        """Join the games of one or more `batches`, in order. An iterator saves memory."""
        batches = iter(batches)
        leading = list(islice(batches, 2))
        if len(leading) == 1:
            return leading[0]
        action = leading[0].action[:0]
        offsets, side, codes, time, value = map(ArrayBuilder, ("i8", "u1", "i4", "f8", "f8"))
        offsets.extend(np.zeros(1, np.int64))
        labels_by_batch: list[tuple[dict[str, DictionaryColumn], int]] = []
        for batch in chain(leading, batches):
            offsets.extend(batch.offsets[1:] + side.length)
            # Fill in the preceding batches that have no such column.
            if batch.has_time_column and len(batch.time):
                time.extend(create_untimed_times(side.length - time.length))
                time.extend(batch.time)
            if len(batch.value):
                value.extend(np.full(side.length - value.length, np.nan))
                value.extend(batch.value)
            side.extend(batch.side)
            if batch.action.values is action.values:
                action = batch.action
            else:
                action = DictionaryColumn.concatenate([action[:0], batch.action])
            codes.extend(action.codes)
            labels_by_batch.append((batch.labels, len(batch.side)))
        for column, default in ((time, UNTIMED), (value, np.nan)):
            if column.length:
                column.extend(np.broadcast_to(default, side.length - column.length))
        labels = {
            name: DictionaryColumn.concatenate(
                [
                    columns.get(name) or DictionaryColumn.create_blank(count)
                    for columns, count in labels_by_batch
                ]
            )
            for name in LABEL_NAMES
            if any(name in columns for columns, _ in labels_by_batch)
        }
        return cls(
            offsets.finish(),
            side.finish(),
            DictionaryColumn(action.values, codes.finish()),
            time.finish() if time.length else create_untimed_times(side.length),
            value.finish(),
            **labels,
        )
