"""A replay's tracker events: each unit's life cycle, and each player's upgrades and statistics."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining import _engine
from mining.runtime.array_types import Codes, Mask

# The value of a numeric field that an event does not have.
NONE = -1
# Before this build, a position is in units of four cells.
_EXACT_POSITIONS_BUILD, _OLD_POSITION_SCALE = 27950, 4
# The smallest event that is kept has two integers and a struct with one field.
_MIN_EVENT_BYTES = 9


class Kind(IntEnum):
    """The event type ids of the replay protocol."""

    STATS = 0
    BORN = 1
    DIED = 2
    CHANGED = 4
    UPGRADE = 5
    STARTED = 6
    DONE = 7
    SETUP = 9


class Event(NamedTuple):
    kind: int
    loop: int
    player: int = NONE  # The unit's controller; in DIED, its killer.
    name: str = ""  # Of the unit's type, or of the upgrade.
    unit: int = NONE
    x: int = NONE
    y: int = NONE
    ability: str = ""  # In BORN, the ability that created the unit, if the replay records it.
    levels: int = NONE  # Gained by an UPGRADE.
    supply: float = NONE  # Used. This and the next two are in STATS.
    workers: int = NONE
    army: int = NONE  # Its cost in minerals and gas.
    user: int = NONE  # In SETUP.


TEXT_FIELDS = "name", "ability"
_EVENT_DTYPE = np.dtype([(name, "f8" if name == "supply" else "i8") for name in Event._fields])


@dataclass(frozen=True)
class Tracker:
    """Events in stream order. `columns` has `Event`'s fields, with text as indices into `names`."""

    columns: NDArray[np.void]
    names: list[str]

    @classmethod
    def from_events(cls, events: Iterable[Event]) -> Tracker:
        """Convert `events` to columns. This is the inverse of `to_events`."""
        codes = {"": 0}
        rows = [
            tuple(codes.setdefault(v, len(codes)) if isinstance(v, str) else v for v in event)
            for event in events
        ]
        return cls(np.array(rows, _EVENT_DTYPE), list(codes))

    def __len__(self) -> int:
        return len(self.columns)

    def filter_by_mask(self, mask: Mask) -> Tracker:
        """Return the events that `mask` selects."""
        return Tracker(self.columns.compress(mask), self.names)  # Faster than indexing.

    def filter_by_kind(self, *kinds: Kind) -> Tracker:
        """Return the events that have one of `kinds`."""
        return self.filter_by_mask(reduce(or_, (self._kinds == kind.value for kind in kinds)))

    @cached_property
    def _kinds(self) -> Codes:
        return self.columns["kind"].astype(np.int8)

    def filter_by_name(self, predicate: Callable[[str], object]) -> Tracker:
        """Return the events whose `name` satisfies `predicate`, which runs once for each name."""
        name_mask = np.fromiter(map(bool, map(predicate, self.names)), bool, len(self.names))
        return self.filter_by_mask(name_mask[self.columns["name"]])

    def to_events(self) -> list[Event]:
        """Return the events as tuples. Filter first: each takes about a microsecond."""
        names = np.array(self.names, object)
        fields = (
            names[self.columns[field]] if field in TEXT_FIELDS else self.columns[field]
            for field in Event._fields
        )
        return list(map(Event._make, zip(*(field.tolist() for field in fields), strict=True)))


def read_tracker(data: bytes, build: int) -> Tracker:
    """Decode the tracker stream `data` of a game `build`. Raises ValueError if it is damaged."""
    buffer = np.empty(len(data) // _MIN_EVENT_BYTES, _EVENT_DTYPE)
    event_count, names = _engine.read_tracker(data, secrets.randbits(64), buffer.view(np.int64))
    columns = buffer[:event_count]
    if build < _EXACT_POSITIONS_BUILD:
        for axis in columns["x"], columns["y"]:
            axis[axis != NONE] *= _OLD_POSITION_SCALE
    return Tracker(columns, names)
