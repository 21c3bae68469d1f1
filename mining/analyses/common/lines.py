"""Prefix search over games: the sides that began with a line of actions, and their next actions.

Simultaneous actions have no order, so a line may list them in any order. The entry point is
`LineExplorer.find_node`. A side is encoded as 2 * game + side.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from marshmallow.validate import Length

from mining import _engine
from mining.inference.matching import unpack_side_flags
from mining.model.filters.selection import sort_latest_first
from mining.model.games.events import LEVEL, Events
from mining.model.games.table import Games
from mining.runtime.array_types import AnyArray, Codes, FloatArray, Indices, IntArray, Mask, Offsets
from mining.runtime.arrays import (
    compute_offsets,
    compute_row_ids,
    factorize,
    iter_batches,
    take_ranges,
)
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import Name
from mining.schema.serialization import serialize
from mining.search.spec import DataSelection

Line = Annotated[list[Name], Length(max=200)]
LineSides = Literal["both", "own"]
LINE_DESCRIPTION = "The first actions in exact order, such as e4+ and then c5-."
SIDES_DESCRIPTION = "Whose actions the line has: `both` in turns, and `own` in seconds."

# The number of further actions that are read for each side. Few games follow a line for longer.
READ_DEPTH = 12
_BATCH_EVENTS = 2**22
# Requests usually extend the previous line by one action, so each dataset caches its latest nodes.
_CACHED_NODE_COUNT = 16
_node_caches: WeakKeyDictionary[Games, LRUCache[bytes, LineNode]] = WeakKeyDictionary()


def choose_default_sides(games: Games) -> LineSides:
    """Return whose actions a line has by default: "both" in turn-based games, otherwise "own"."""
    return "both" if games.clock == "turns" else "own"


def resolve_line(spec: DataSelection, games: Games, line: list[str], sides: LineSides) -> list[str]:
    """Return the canonical item names of `line`.

    Raise InvalidSpec for an item that is not a plain action with a side, or that is the opponent's
    when `sides` is "own".
    """
    line = [spec.resolve_pattern_item("line", name, games) for name in line]
    for name in line:
        if sides == "own" and name.endswith("-"):
            raise InvalidSpec.from_field(
                "line", f'{name!r} is the opponent\'s. Set sides to "both".'
            )
        if name[:-1] not in games.action_names:
            raise InvalidSpec.from_field("line", f"Give {name!r} as a plain action with its side.")
    return line


@dataclass(frozen=True, eq=False)
class _Prefixes:
    """Each side's first actions: row r has the entries `offsets[r]:offsets[r + 1]`, by time."""

    offsets: Offsets
    item_codes: Codes  # 2 * the index of the action's name, + 1 if it is the opponent's.
    occurrences: IntArray  # Of the item in its row, from 1.
    times: FloatArray

    @classmethod
    def from_entries(
        cls, offsets: Offsets, item_codes: Codes, times: FloatArray, item_count: int
    ) -> _Prefixes:
        occurrences = item_codes.copy()
        _engine.number_repeats(item_count, offsets, occurrences)
        return cls(offsets, item_codes, occurrences, times)

    @cached_property
    def itemsets(self) -> tuple[Offsets, Indices]:
        """The offsets of the groups of simultaneous entries, and each entry's group."""
        is_start = np.ones(len(self.times) + 1, bool)
        is_start[1:-1] = self.times[1:] != self.times[:-1]
        is_start[self.offsets] = True
        return np.flatnonzero(is_start), np.cumsum(is_start[:-1], dtype=np.int32) - 1


@dataclass(frozen=True, eq=False)
class LineNode:
    """A node of the prefix tree: the sides whose games begin with `line`."""

    item_names: list[str]
    line: tuple[int, ...]  # Indices into `item_names`.
    sides: Indices  # Latest first.
    prefixes: _Prefixes
    rows: Indices  # Each side's row in `prefixes`.

    @cached_property
    def continuations(self) -> tuple[Indices, Codes, FloatArray]:
        """Every possible next action, as parallel arrays: index into `sides`, item code, time."""
        prefixes, (itemset_offsets, itemset_ids) = self.prefixes, self.prefixes.itemsets
        next_entries = prefixes.offsets[self.rows] + len(self.line)
        continuing = np.flatnonzero(next_entries < prefixes.offsets[self.rows + 1])
        offsets, entries = take_ranges(itemset_offsets, itemset_ids[next_entries[continuing]])
        item_codes = prefixes.item_codes[entries]
        counts_in_line = np.bincount(self.line, minlength=len(self.item_names))
        is_next = prefixes.occurrences[entries] == counts_in_line[item_codes] + 1
        side_indices = continuing[compute_row_ids(offsets)[is_next]]
        return side_indices, item_codes[is_next], prefixes.times[entries[is_next]]

    def mark_sides_not_preceded(self) -> Mask:
        """Return whether each of `sides` has one of the next actions, or no action follows."""
        side_indices, item_codes, _ = self.continuations
        side_mask = np.ones(len(self.sides), bool)
        side_mask[side_indices] = False
        side_mask[side_indices[item_codes % 2 == 0]] = True
        return side_mask


@dataclass(frozen=True, eq=False)
class LineExplorer:
    """Walks the prefix tree of the sides in view that `spec` selects from `games`."""

    games: Games
    spec: DataSelection
    sides: LineSides
    budget: Budget

    @cached_property
    def _action_names(self) -> tuple[AnyArray, Indices]:
        """The sorted distinct action names, and each action code's index among them."""
        return np.unique([name for _, name in self.games.actions], return_inverse=True)

    def find_node(self, line: list[str]) -> LineNode:
        """Return the node of the sides that began with `line`, a result of `resolve_line`."""
        nodes = _node_caches.setdefault(self.games, LRUCache(_CACHED_NODE_COUNT))
        key = serialize([self.spec.where, self.spec.view, self.spec.encoding, self.sides, line])
        if key not in nodes:
            if line:
                nodes[key] = self._build_child(self.find_node(line[:-1]), line[-1])
            else:
                nodes[key] = self._build_root()
        return nodes[key]

    def _build_root(self) -> LineNode:
        selection = self.spec.select_games(self.games)
        game_indices = sort_latest_first(self.games, selection.games)
        sides = (2 * game_indices[:, None] + [0, 1]).ravel()
        if selection.views is not None:
            views = np.zeros(len(self.games), np.uint8)
            views[selection.games] = selection.views
            sides = sides[unpack_side_flags(views[game_indices]).ravel()]
        item_names = [name + side for name in self._action_names[0].tolist() for side in "+-"]
        return LineNode(item_names, (), sides, *self._read_prefixes(sides, READ_DEPTH))

    def _build_child(self, parent: LineNode, item_name: str) -> LineNode:
        item_code = parent.item_names.index(item_name)
        side_indices, item_codes, _ = parent.continuations
        kept, line = side_indices[item_codes == item_code], (*parent.line, item_code)
        sides, prefixes, rows = parent.sides[kept], parent.prefixes, parent.rows[kept]
        if len(line) % READ_DEPTH == 0:
            prefixes, rows = self._read_prefixes(sides, len(line) + READ_DEPTH)
        return LineNode(parent.item_names, line, sides, prefixes, rows)

    def _read_prefixes(self, sides: Indices, depth: int) -> tuple[_Prefixes, Indices]:
        """Read the first `depth` actions for each of `sides`. Return them and each side's row."""
        games, encoding, (names, name_by_code) = self.games, self.spec.encoding, self._action_names
        assert encoding
        is_playable = [kind != LEVEL for kind, _ in games.actions]
        action_mask = encoding.compute_action_mask(games) & is_playable
        game_indices, local_games = factorize(sides // 2)
        is_requested = np.zeros((len(game_indices), 2), bool)
        is_requested[local_games, sides % 2] = True
        row_by_side, row_count, chunks = np.zeros((len(game_indices), 2), np.int64), 0, []
        for batch in iter_batches(games.event_counts[game_indices] + 1, _BATCH_EVENTS):
            self.budget.report_progress(batch.start / max(1, len(game_indices)))
            events = games.read_events(game_indices[batch], action_mask, encoding.until)
            for side in (0, 1):
                requested = np.flatnonzero(is_requested[batch, side])
                row_by_side[batch.start + requested, side] = row_count + np.arange(len(requested))
                row_count += len(requested)
                line_events = _take_side_events(events, side) if self.sides == "own" else events
                prefix = _take_first_events(line_events, requested, depth)
                item_codes = 2 * name_by_code[prefix.action.codes] + (prefix.side != side)
                chunks.append((np.diff(prefix.offsets), item_codes.astype(np.int32), prefix.time))
        lengths, item_codes, times = map(np.concatenate, zip(*chunks, strict=True))
        prefixes = _Prefixes.from_entries(
            compute_offsets(lengths), item_codes, times, 2 * len(names)
        )
        return prefixes, row_by_side[local_games, sides % 2]


def _take_side_events(events: Events, side: int) -> Events:
    rows = np.flatnonzero(events.side == side)
    return events.take_rows(np.searchsorted(rows, events.offsets), rows)


def _take_first_events(events: Events, game_indices: Indices, count: int) -> Events:
    """Return each game's first `count` events, and any that are simultaneous with the last."""
    starts, ends = events.offsets[game_indices], events.offsets[game_indices + 1]
    stops = np.minimum(starts + count, ends)
    tied = np.flatnonzero(stops < ends)
    while len(tied := tied[events.time[stops[tied]] == events.time[stops[tied] - 1]]):
        stops[tied] += 1
        tied = tied[stops[tied] < ends[tied]]
    bounds = np.stack([starts, stops], 1).ravel()
    return events.take_rows(*take_ranges(bounds, 2 * np.arange(len(game_indices))))
