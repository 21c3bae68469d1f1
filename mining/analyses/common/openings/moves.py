"""Classifies games of alternating moves, such as chess. The entry point is `MoveTree`.

An opening is a side's own first move, because the filter `played` describes one side. Its variants
are a prefix tree of both sides' moves. A ply is one side's move, indexed from 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mining.analyses.common.openings.builds import Builds
from mining.analyses.common.openings.tree import MAX_OPENINGS
from mining.analyses.common.openings.variants import VariantRows
from mining.runtime.array_types import Codes, Indices, Mask
from mining.schema.records import Json

MAX_LINE_PLIES, MAX_LINES = 10, 15
# A line has at least this many sides, and this share of its opening's.
MIN_LINE_ROWS, MIN_LINE_SHARE = 2, 0.02
# A move with this share of the sample, such as Othello's first, is subdivided by the next move.
MIN_FORCED_SHARE, MAX_OPENING_MOVES = 0.95, 3
_NO_MOVE = -1


class Ply(NamedTuple):
    ply_index: int
    code: int  # 2 * the index of the action, + 1 if it is the opponent's.


class MovePath(NamedTuple):
    """A side's first `moves`. A leaf with `excluded` has the sides that played none of those."""

    moves: tuple[Ply, ...]
    excluded: tuple[Ply, ...] = ()


@dataclass(frozen=True, eq=False)
class MoveTree:
    """The openings and lines of sides whose first plies are the rows of `codes`."""

    actions: list[str]
    first_turn: int  # The time of ply 0.
    codes: Codes  # Shape (row_count, MAX_LINE_PLIES), as in `Ply.code`, or _NO_MOVE.
    is_sampled: Mask  # By row: whether it is used to choose the openings.

    @classmethod
    def from_builds(cls, own: Builds, opposing: Builds, sample_rows: Indices) -> MoveTree | None:
        """Return the tree, or None unless the sides alternate with one action in each turn.

        Row r of `opposing` is the opponent of row r of `own`.
        """
        times = np.append(own.times, opposing.times)
        if not (times >= 0).any() or (times % 1).any():
            return None
        first_turn = int(min(1, times[times >= 0].min()))
        actions = sorted({move.action for move in own.moves + opposing.moves})
        action_indices = {action: index for index, action in enumerate(actions)}
        codes = np.full((own.row_count, MAX_LINE_PLIES), _NO_MOVE, np.int32)
        event_count = 0
        for side, builds in enumerate((own, opposing)):
            move_codes = np.array([2 * action_indices[move.action] for move in builds.moves], int)
            kept = np.flatnonzero(
                (builds.times >= 0) & (builds.times < first_turn + MAX_LINE_PLIES)
            )
            plies = builds.times[kept].astype(int) - first_turn
            codes[builds.row_indices[kept], plies] = move_codes[builds.move_indices[kept]] + side
            event_count += len(kept)
        is_own = (codes[:, : 2 * MAX_OPENING_MOVES] % 2 == 0).reshape(own.row_count, -1, 2)
        has_simultaneous_actions = event_count > np.count_nonzero(codes != _NO_MOVE)
        if has_simultaneous_actions or is_own.all(2).any() or not is_own[sample_rows, 0].any():
            return None
        return cls(actions, first_turn, codes, np.isin(np.arange(own.row_count), sample_rows))

    @cached_property
    def _leaves(self) -> dict[MovePath, Indices]:
        """The rows of each opening. They partition all rows."""
        return dict(self._iter_leaves((), np.arange(len(self.codes)), MAX_OPENINGS))

    @cached_property
    def leaf_paths(self) -> list[MovePath]:
        return list(self._leaves)

    @cached_property
    def leaf_indices(self) -> Indices:
        """The opening of each row."""
        leaf_indices = np.zeros(len(self.codes), np.int32)
        for leaf_index, rows in enumerate(self._leaves.values()):
            leaf_indices[rows] = leaf_index
        return leaf_indices

    def _iter_leaves(
        self, moves: tuple[Ply, ...], rows: Indices, max_count: int
    ) -> Iterator[tuple[MovePath, Indices]]:
        """Split the `rows` that began with `moves` by their next move, into `max_count` at most."""
        sample = rows[self.is_sampled[rows]]
        counts = {
            ply: len(ply_rows)
            for ply_index in (2 * len(moves), 2 * len(moves) + 1)
            for ply, ply_rows in self._group_by_ply(sample, ply_index, 1)
            if ply.code % 2 == 0
        }
        children = sorted(counts, key=lambda ply: -counts[ply])[: max_count - 1]
        remainder = rows
        for ply in children:
            is_match = self.codes[remainder, ply.ply_index] == ply.code
            line, line_rows, remainder = (*moves, ply), remainder[is_match], remainder[~is_match]
            is_forced = counts[ply] >= MIN_FORCED_SHARE * np.count_nonzero(self.is_sampled)
            if is_forced and len(line) < MAX_OPENING_MOVES:
                yield from self._iter_leaves(line, line_rows, max_count - len(children))
            else:
                yield MovePath(line), line_rows
        if len(remainder):
            yield MovePath(moves, tuple(children)), remainder

    def _group_by_ply(
        self, rows: Indices, ply_index: int, min_count: float
    ) -> Iterator[tuple[Ply, Indices]]:
        """Yield each move that `min_count` of `rows` have at `ply_index`, the commonest first."""
        column = self.codes[rows, ply_index]
        counts = np.bincount(column[column != _NO_MOVE])
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        for code in order.tolist():
            yield Ply(ply_index, code), rows[column == code]

    def format_name(self, leaf_index: int) -> str:
        """Return a leaf's name, such as "1. e4" or "1... c5"."""
        moves, excluded = self.leaf_paths[leaf_index]
        name = self._format_plies(moves)
        if not excluded:
            return name
        return f"{name}, then another move or none" if moves else "Another first move, or none"

    def format_rule(self, leaf_index: int) -> str:
        """Return the `played` filter of a leaf as text."""
        moves, excluded = self.leaf_paths[leaf_index]
        phrases = [f"not {self._format_plies([ply])}" for ply in excluded]
        return ", ".join(filter(None, [self._format_plies(moves), *phrases]))

    def _format_plies(self, plies: Sequence[Ply]) -> str:
        """Number `plies` as moves: "1. e4 c5 2. Nf3", or for one side "1... c5 2... d6"."""
        words: list[str] = []
        previous_index: int | None = None
        for ply_index, code in plies:
            if ply_index % 2 == 0:
                words.append(f"{ply_index // 2 + 1}.")
            elif previous_index != ply_index - 1:
                words.append(f"{ply_index // 2 + 1}...")
            words.append(self.actions[code // 2])
            previous_index = ply_index
        return " ".join(words)

    def build_played_filter(self, leaf_index: int) -> list[Json]:
        moves, excluded = self.leaf_paths[leaf_index]
        exclusions = [self._build_entry(ply) | {"count": 0} for ply in excluded]
        return [*map(self._build_entry, moves), *exclusions]

    def _build_entry(self, ply: Ply) -> Json:
        turn = self.first_turn + ply.ply_index
        return {"action": self.actions[ply.code // 2], "after": turn, "before": turn + 1}

    def find_variants(self, leaf_index: int, rows: Indices) -> list[VariantRows]:
        """Return the MAX_LINES commonest lines in `rows`, which are of one leaf, in preorder."""
        moves, excluded = self.leaf_paths[leaf_index]
        # A shorter line may also occur in other leaves, so its count in `rows` is not its total.
        min_length = max(2, *(ply.ply_index + 1 for ply in moves + excluded))
        min_count = max(MIN_LINE_ROWS, MIN_LINE_SHARE * len(rows))
        lines = list(self._iter_lines((), rows, 1, min_length, min_count))
        # A line has more rows than its descendants, so its ancestors are kept with it.
        order = sorted(range(len(lines)), key=lambda index: -len(lines[index].rows))
        return [lines[index] for index in sorted(order[:MAX_LINES])]

    def _iter_lines(
        self, line: tuple[Ply, ...], rows: Indices, depth: int, min_length: int, min_count: float
    ) -> Iterator[VariantRows]:
        """Yield `line` and its extensions. A line whose `rows` all continue alike is skipped."""
        children: list[tuple[Ply, Indices]] = []
        if len(line) < MAX_LINE_PLIES:
            children = list(self._group_by_ply(rows, len(line), min_count))
        if len(line) >= min_length and not (children and len(children[0][1]) == len(rows)):
            played, opponent_played = (
                [self._build_entry(ply) for ply in line if ply.code % 2 == side] for side in (0, 1)
            )
            yield VariantRows(self._format_plies(line), depth, rows, played, opponent_played)
            depth += 1
        for ply, child_rows in children:
            yield from self._iter_lines((*line, ply), child_rows, depth, min_length, min_count)
