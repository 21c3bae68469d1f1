"""Readable names for openings, from their distinctive moves. The entry point is `OpeningNamer`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mining.analyses.common.openings.builds import Builds, MajorityMove, Move
from mining.analyses.common.openings.tree import LeafPath, Split
from mining.model.games.clock import Clock
from mining.runtime.array_types import FloatArray
from mining.text.sentences import format_time

# The share of an opening's rows that must have a move to name it: with "mostly", and without.
MIN_QUALIFIED_SHARE, MIN_UNQUALIFIED_SHARE = 0.7, 0.95
# A move, or an order of two moves, is standard if this share of the rows has it.
MIN_STANDARD_SHARE = 0.8
# A name is marked as a remainder if its opening has a smaller share of the rows that it describes.
MIN_COVERAGE = 0.8
# A smaller difference in earliness is not worth naming.
MIN_EARLINESS_DIFFERENCE = 0.2
_ONLY_OPENING = "Usual opening"
_ORDINALS = dict(enumerate(("second", "third", "fourth", "fifth", "sixth"), 2))


class _Name(NamedTuple):
    """A name before formatting: "`head` at `time`, `qualifiers`"."""

    head: str
    time: float | None = None
    qualifiers: tuple[str, ...] = ()
    moves: tuple[MajorityMove, ...] = ()
    is_first_move: bool = False  # Whether `head` says that no timed move precedes `moves[0]`.


@dataclass(frozen=True, eq=False)
class OpeningNamer:
    """Names openings by how they differ from `reference_builds`, which has all the openings."""

    reference_builds: Builds
    clock: Clock
    format_action: Callable[[str], str]

    def generate_names(
        self, paths: Sequence[LeafPath], builds: Sequence[Builds], opening_count: int
    ) -> list[str]:
        """Return a distinct name for each leaf in `paths`, whose rows are in `builds`.

        In descending order of size, each leaf takes its shortest name that is not yet in use.
        The first `opening_count` of `paths` choose before the others, which are variants.
        """
        row_counts = [leaf_builds.row_count for leaf_builds in builds]
        names: dict[int, _Name] = {}
        for leaf in sorted(
            range(len(paths)), key=lambda leaf: (leaf >= opening_count, -row_counts[leaf])
        ):
            for name in self._iter_candidate_names(paths[leaf], builds[leaf]):
                if not any(self._is_equivalent(name, other) for other in names.values()):
                    break
            names[leaf] = name
        return [self._format_name(names[leaf], count) for leaf, count in enumerate(row_counts)]

    def format_rule(self, path: LeafPath) -> str:
        """Return every condition of `path` as text: "Azir, without Rell or Leona"."""
        required, excluded = (
            [self._format_split(split) for split in path if split.is_met == is_met]
            for is_met in (True, False)
        )
        if excluded:
            alternatives = " or ".join(filter(None, [", ".join(excluded[:-1]), excluded[-1]]))
            required.append(f"without {alternatives}")
        return _capitalize_keyword(", ".join(required)) or _ONLY_OPENING

    def _is_equivalent(self, name: _Name, other: _Name) -> bool:
        """Return whether two names have the same words and nearly the same time."""
        if (name.head, name.qualifiers) != (other.head, other.qualifiers):
            return False
        times = np.array([name.time or 0, other.time or 0])
        difference = np.ptp(self.reference_builds.compute_earliness(times))
        return bool(difference < MIN_EARLINESS_DIFFERENCE)

    def _format_name(self, name: _Name, row_count: int) -> str:
        """Return `name` as text, for an opening with `row_count` rows."""
        time_phrase = "" if name.time is None else f" at {format_time(name.time, self.clock)}"
        text = ", ".join([name.head + time_phrase, *name.qualifiers])
        is_subset = row_count < self.reference_builds.row_count
        if is_subset and name.moves and row_count < MIN_COVERAGE * self._count_matching_rows(name):
            text += " (other lines)"
        return _capitalize_keyword(text)

    def _count_matching_rows(self, name: _Name) -> int:
        """Count the reference rows that have all of `name.moves`, the first near its median."""
        reference = self.reference_builds
        move_indices = np.array([reference.moves.index(entry.move) for entry in name.moves])
        times = reference.build_time_matrix(move_indices)
        # The last element is of the median.
        earliness = reference.compute_earliness(np.concatenate([times[:, 0], [name.moves[0].time]]))
        is_match = abs(earliness[:-1] - earliness[-1]) < MIN_EARLINESS_DIFFERENCE
        is_match &= times.max(1) < np.inf
        if name.is_first_move:
            is_match &= times[:, 0] <= self._first_times
        return int(np.count_nonzero(is_match))

    @cached_property
    def _first_times(self) -> FloatArray:
        """The time of the first move from 0:00 in each reference row, or infinity."""
        reference = self.reference_builds
        first_times, is_timed = np.full(reference.row_count, np.inf), reference.times >= 0
        np.minimum.at(first_times, reference.row_indices[is_timed], reference.times[is_timed])
        return first_times

    @cached_property
    def _standard_times(self) -> dict[Move, float]:
        """The median time of each standard move, in ascending order."""
        return {
            entry.move: entry.time
            for entry in self.reference_builds.majority_moves
            if entry.share >= MIN_STANDARD_SHARE
        }

    @cached_property
    def _mean_earliness(self) -> dict[Move, float]:
        reference = self.reference_builds
        earliness = reference.compute_earliness(reference.times)
        sums = np.bincount(reference.move_indices, earliness, len(reference.moves))
        return dict(zip(reference.moves, sums / reference.row_count, strict=True))

    def _compute_excess_earliness(self, move: Move, times: FloatArray) -> float:
        """Return the mean earliness of `times` minus that of `move` in the reference builds."""
        earliness = self.reference_builds.compute_earliness(times)
        return float(earliness.sum() / len(times) - self._mean_earliness[move])

    def _iter_candidate_names(self, path: LeafPath, builds: Builds) -> Iterator[_Name]:
        """Yield names of increasing length. The last lists all of `path`, so it is unique."""
        majority_moves = builds.majority_moves
        required_moves = {builds.moves[split.move_index] for split in path if split.is_met}
        ranked_moves, min_count = self._rank_by_distinctiveness(builds, required_moves)
        name = _Name("Other" if path else _ONLY_OPENING)
        for count in range(max(min_count, 1), min(len(ranked_moves), min_count + 2) + 1):
            first, *others = (
                entry for entry in majority_moves if entry.move in ranked_moves[:count]
            )
            name = self._describe_first_move(first, majority_moves)._replace(
                qualifiers=tuple(map(self._format_majority_move, others)), moves=(first, *others)
            )
            yield name
        yield name
        phrases = [("" if split.is_met else "no ") + self._format_split(split) for split in path]
        for split, phrase in zip(path[::-1], phrases[::-1], strict=True):
            if not split.is_met:
                name = name._replace(qualifiers=(*name.qualifiers, phrase), moves=())
                yield name
        yield _Name(phrases[0], qualifiers=tuple(phrases[1:]))

    def _rank_by_distinctiveness(
        self, builds: Builds, required_moves: set[Move]
    ) -> tuple[list[Move], int]:
        """Return the moves to name, most unusually early first, and how many to name at least.

        A move in `required_moves` counts double. The opening's first move precedes the others if
        it is not the standard first move.
        """
        majority_moves = [
            entry for entry in builds.majority_moves if entry.share >= MIN_QUALIFIED_SHARE
        ]
        # The excess earliness of all reference rows together is 0.
        is_subset = builds.row_count < self.reference_builds.row_count
        scores = {}
        for _, move, _, times in majority_moves if is_subset else ():
            if (excess := self._compute_excess_earliness(move, times)) >= MIN_EARLINESS_DIFFERENCE:
                scores[move] = excess * (1 + (move in required_moves)) / move.occurrence**0.5
        ranked = sorted(scores, key=lambda move: -scores[move])
        min_count = 2 if len(ranked) > 1 and scores[ranked[1]] >= scores[ranked[0]] / 2 else 1
        first = [entry.move for entry in majority_moves[:1] if entry.time >= 0]
        if first and (not ranked or first != list(self._standard_times)[:1]):
            return list(dict.fromkeys(first + ranked)), min_count if first != ranked[:1] else 1
        return ranked, min_count

    def _format_move(self, move: Move) -> str:
        name, occurrence = self.format_action(move.action), move.occurrence
        if occurrence in _ORDINALS:
            return f"{_ORDINALS[occurrence]} {name}"
        return name if occurrence == 1 else f"{name} #{occurrence}"

    def _format_majority_move(self, entry: MajorityMove) -> str:
        prefix = "mostly " if entry.share < MIN_UNQUALIFIED_SHARE else ""
        return prefix + self._format_move(entry.move)

    def _describe_first_move(
        self, entry: MajorityMove, majority_moves: list[MajorityMove]
    ) -> _Name:
        """Return the start of a name: "X", "X first", "X before Y", or X with its time."""
        head = self._format_majority_move(entry)
        if entry.time < 0:
            return _Name(head)
        if entry is majority_moves[0]:
            return _Name(f"{head} first", entry.time, is_first_move=True)
        # Find the standard move that normally precedes this one, and that is delayed the most.
        times_by_move = {other.move: other.times for other in majority_moves}
        max_time = min(2 * entry.time, self._standard_times.get(entry.move, np.inf))
        delays = {}
        for move, standard_time in self._standard_times.items():
            if standard_time < max_time and move.occurrence == 1:
                times = times_by_move.get(move, np.full_like(entry.times, np.inf))
                if np.mean(times > entry.times) >= MIN_STANDARD_SHARE:
                    delays[move] = -self._compute_excess_earliness(move, times)
        if delays and max(delays.values()) >= MIN_EARLINESS_DIFFERENCE:
            return _Name(f"{head} before {self._format_move(max(delays, key=delays.__getitem__))}")
        return _Name(head, entry.time)

    def _format_split(self, split: Split) -> str:
        """Return the move and the time limit of `split`, whether or not it is met."""
        phrase = self._format_move(self.reference_builds.moves[split.move_index])
        has_time = 0 < split.before < (self.reference_builds.until or np.inf)
        return f"{phrase} before {format_time(split.before, self.clock)}" if has_time else phrase


def _capitalize_keyword(text: str) -> str:
    """Capitalize `text` unless it starts with an action's name, whose case matters (b4, B4)."""
    starts_with_keyword = text.split(" ")[0] in ("no", "without", "mostly", *_ORDINALS.values())
    return text[0].upper() + text[1:] if starts_with_keyword else text
