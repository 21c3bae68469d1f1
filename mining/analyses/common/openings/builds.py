"""Build orders: the time of each side's first, second, ... occurrence of each action."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mining import _engine
from mining.model.games.events import BAN, LEVEL, clamp_early_times
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, FloatArray, Indices, Mask
from mining.runtime.arrays import (
    cast_to_smallest_int,
    compute_offsets,
    compute_row_ids,
    factorize,
    is_sorted,
)
from mining.search.encoding import Encoding

# As fractions of the opening's duration: the offset added to a time before taking its logarithm,
# and the time imputed to a move that was not made.
LOG_TIME_OFFSET, IMPUTED_TIME = 0.05, 1.5


class Move(NamedTuple):
    action: str
    occurrence: int  # From 1.


class MajorityMove(NamedTuple):
    """A move that more than half of the rows of a `Builds` have."""

    time: float  # The lower median.
    move: Move
    share: float
    times: FloatArray  # By row. Infinite where the move was not made.


def _select_entries(indices: Indices, selected: Indices, bound: int) -> tuple[Indices, Indices]:
    """Return which of `indices`, all below `bound`, are in `selected`, and their ranks there."""
    is_selected, ranks = np.zeros(bound, bool), np.empty(bound, np.intp)
    is_selected[selected], ranks[selected] = True, np.arange(len(selected))
    [kept] = is_selected.take(indices).nonzero()
    return kept, ranks[indices[kept]]


@dataclass(frozen=True, eq=False)
class Builds:
    """A sparse (COO) matrix of times, with a row for each side and a column for each of `moves`."""

    row_count: int
    until: float | None  # The opening's duration.
    moves: list[Move]
    row_indices: Indices
    move_indices: Indices
    times: FloatArray
    kinds: list[str] | None = None  # If they include `ban`, which a `played` filter must ask for.

    def take_rows(self, rows: Indices) -> Builds:
        """Return only the distinct `rows`, renumbered in that order. `moves` is unchanged."""
        if len(rows) == self.row_count and is_sorted(rows):
            return self
        kept, row_indices = _select_entries(self.row_indices, rows, self.row_count)
        entries = row_indices, self.move_indices[kept], self.times[kept]
        return Builds(len(rows), self.until, self.moves, *entries, self.kinds)

    def build_time_matrix(self, move_indices: Indices) -> FloatArray:
        """Return dense times, shape (row_count, len(move_indices)), infinite for absent moves."""
        kept, columns = _select_entries(self.move_indices, move_indices, len(self.moves))
        matrix = np.full((self.row_count, len(move_indices)), np.inf)
        matrix[self.row_indices[kept], columns] = self.times[kept]
        return matrix

    def compute_earliness(self, times: FloatArray) -> FloatArray:
        """Map `times` to a decreasing logarithmic scale, on which an absent move is 0."""
        fractions = (times / (self.until or self.times.max(initial=0) + 1)).clip(0, IMPUTED_TIME)
        return np.log((IMPUTED_TIME + LOG_TIME_OFFSET) / (fractions + LOG_TIME_OFFSET))

    @cached_property
    def majority_moves(self) -> list[MajorityMove]:
        """The moves that more than half of the rows have, sorted by median time."""
        all_counts = np.bincount(self.move_indices, minlength=len(self.moves))
        move_indices = (all_counts > self.row_count // 2).nonzero()[0]
        times, counts = self.build_time_matrix(move_indices), all_counts[move_indices]
        # The lower median, since the mean of two turn numbers may be a turn of the opponent.
        medians = np.sort(times, 0)[(counts - 1) // 2, np.arange(len(move_indices))]
        majority_moves = [
            MajorityMove(median, self.moves[index], count / self.row_count, column)
            for index, median, count, column in zip(
                move_indices.tolist(), medians.tolist(), counts.tolist(), times.T, strict=True
            )
        ]
        return sorted(majority_moves, key=attrgetter("time", "move"))


@dataclass(frozen=True, eq=False)
class BuildReader:
    """Reads the `Builds` of sides of `games`."""

    games: Games
    until: float | None
    kinds: list[str] | None
    action_mask: Mask
    names: list[str]  # The distinct action names, sorted.
    name_by_code: Codes  # The index in `names` of each action code.

    @classmethod
    def from_games(cls, games: Games, encoding: Encoding) -> BuildReader:
        """Return a reader of the moves that `encoding` keeps.

        As in the filter `played`, all kinds of an action count as one, except levels and bans.
        """
        names, name_by_code = np.unique([name for _, name in games.actions], return_inverse=True)
        is_playable = np.array([kind != LEVEL for kind, _ in games.actions])
        action_mask = encoding.compute_action_mask(games) & is_playable
        kinds = encoding.kinds if BAN in encoding.kinds else None
        if not kinds:
            is_kept_name = np.isin(name_by_code, name_by_code[action_mask])
            action_mask = is_playable & ~games.ban_mask & is_kept_name
        return cls(
            games, encoding.until, kinds, action_mask, names.tolist(), name_by_code.astype(np.int32)
        )

    def read_builds(self, side_groups: Sequence[Indices]) -> list[Builds]:
        """Return the builds of each of the disjoint `side_groups`, from one read of the events.

        A side is 2 * game + side, and has a row in the `Builds` of its group.
        """
        sides, row_offsets = np.concatenate(side_groups), compute_offsets([*map(len, side_groups)])
        names, (game_indices, local_games) = self.names, factorize(sides // 2)
        events = self.games.read_events(game_indices, self.action_mask, self.until)
        name_indices = self.name_by_code[events.action.codes]
        # The engine overwrites each (action, side) code with its occurrence number in the game.
        occurrences = name_indices * 2 + events.side
        _engine.number_repeats(2 * len(names), events.offsets, occurrences)
        row_by_side = np.full(2 * len(game_indices), -1, np.int32)
        row_by_side[2 * local_games + sides % 2] = np.arange(len(sides))
        event_rows = row_by_side[2 * compute_row_ids(events.offsets) + events.side]
        kept = np.flatnonzero(event_rows >= 0)
        group_ids = cast_to_smallest_int(compute_row_ids(row_offsets))[event_rows[kept]]
        kept = kept[np.argsort(group_ids, kind="stable")]
        event_offsets = compute_offsets(np.bincount(group_ids, minlength=len(side_groups)))
        keys, move_indices = factorize(
            occurrences[kept] * np.int64(len(names)) + name_indices[kept]
        )
        moves = [Move(names[key % len(names)], key // len(names)) for key in keys.tolist()]
        rows, times = event_rows[kept], clamp_early_times(events.time[kept])
        all_builds = []
        for (first_row, end_row), (start, end) in zip(
            pairwise(row_offsets.tolist()), pairwise(event_offsets.tolist()), strict=True
        ):
            used_moves, columns = factorize(move_indices[start:end])
            builds = Builds(
                row_count=end_row - first_row,
                until=self.until,
                moves=[moves[index] for index in used_moves.tolist()],
                row_indices=rows[start:end] - first_row,
                move_indices=columns,
                times=times[start:end],
                kinds=self.kinds,
            )
            all_builds.append(builds)
        return all_builds
