"""An unsupervised decision tree that clusters builds into openings.

A build is a point with one coordinate per move: its earliness, on a logarithmic scale, so 0:17 is
about as far from 0:50 as 2:30 is from 5:00. Each split asks whether a move was made before a time.
A node takes the earliest split whose two children are far enough apart, and a smaller child must
be further away. A split with a very small child defines a variant within an opening, unless it is
a rush. Entry points: `OpeningTree`, `match_paths` and `build_played_filter`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mining.analyses.common.openings.builds import Builds
from mining.model.games.clock import Clock
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.schema.records import Json

MAX_OPENINGS, MAX_VARIANTS, MAX_MOVES = 24, 8, 120
# A smaller child is only a variant, unless it is a rush: an early split of a large node.
MIN_OPENING_SHARE, MIN_OPENING_ROWS = 0.02, 2
# A child is common if it has this share of all rows, and at least this many.
MIN_COMMON_SHARE, MIN_COMMON_ROWS = 0.07, 3
# The minimum difference between the children in the earliness of the split's move.
MIN_EARLINESS_SHIFT = 0.3
# The minimum distance between the children's centroids, if both are common or if one is rare.
MIN_COMMON_DISTANCE, MIN_RARE_DISTANCE = 0.65, 1.2
# Multiplies MIN_COMMON_DISTANCE for an early split, or in a node with LARGE_NODE_SHARE of all rows.
RELAXED_DISTANCE_FACTOR, LARGE_NODE_SHARE = 0.65, 0.6
# The weight of the split's own action in a distance. An action that changes no other, such as a
# defensive building, should rarely define an opening.
SAME_ACTION_WEIGHT = 0.3
# A rare child's sibling has at least this many times its rows.
MIN_RARE_SIZE_RATIO = 4
# The minimum of a rare child's squared distance times the root of its size, over the sibling's
# variance.
MIN_RARE_SEPARATION = 5
# A split is early above this earliness, about the opening's first quarter. Then any clear gap
# defines an opening, and MIN_COMMON_SHARE is divided by EARLY_SHARE_DIVISOR.
EARLY_THRESHOLD, EARLY_SHARE_DIVISOR = 1.65, 3
# An earlier split is preferred unless its gain is below this fraction of the best gain.
MIN_RELATIVE_GAIN = 0.3
_ROUNDING_SECONDS = (60, 30, 10, 5, 1)


class Split(NamedTuple):
    """One branch of a split: whether the move was made before the time `before`."""

    move_index: int
    before: float
    is_met: bool


LeafPath = tuple[Split, ...]
_Node = tuple[LeafPath, Indices]


@dataclass(frozen=True, eq=False)
class OpeningTree:
    """Each leaf is an opening. Every build satisfies exactly one of `leaf_paths`."""

    leaf_paths: list[LeafPath]
    variant_paths: list[list[LeafPath]]  # For each leaf, disjoint subsets of it.

    @classmethod
    def from_builds(cls, builds: Builds, clock: Clock) -> OpeningTree:
        """Grow a tree on `builds`, largest node first, to at most MAX_OPENINGS leaves."""
        if builds.row_count < 2:
            return cls([()], [[]])
        # The fourth power ranks a rare early move above a common late one.
        importances = np.bincount(
            builds.move_indices, builds.compute_earliness(builds.times) ** 4, len(builds.moves)
        )
        move_count = min(MAX_MOVES, np.count_nonzero(importances))
        move_indices = np.argsort(-importances, kind="stable")[:move_count]
        times = builds.build_time_matrix(move_indices)
        points = builds.compute_earliness(times).astype(np.float32)
        moves = [builds.moves[index] for index in move_indices]
        actions = np.array([move.action for move in moves])
        # Row i weights the coordinates for a split on move i. Later occurrences count less.
        distance_weights = np.where(actions[:, None] == actions, SAME_ACTION_WEIGHT, 1)
        distance_weights = distance_weights / [move.occurrence for move in moves]

        # An opening is evaluated again, with a lower `min_rows`, as the root of its variants.
        candidates_by_path: dict[LeafPath, _SplitCandidates | None] = {}

        def find_split(node: _Node, min_rows: float) -> tuple[int, float, float] | None:
            path, rows = node
            if path not in candidates_by_path:
                candidates_by_path[path] = _evaluate_splits(
                    points[rows], times[rows], distance_weights, builds.row_count
                )
            candidates = candidates_by_path[path]
            return candidates.choose_split(min_rows) if candidates else None

        def grow_subtree(root: _Node, max_leaves: int, min_rows: float) -> list[_Node]:
            pending, leaves = [root], list[_Node]()
            while pending:
                path, rows = pending.pop(max(range(len(pending)), key=lambda i: len(pending[i][1])))
                best = None
                if len(rows) > 1 and len(leaves) + len(pending) + 2 <= max_leaves:
                    best = find_split((path, rows), min_rows)
                if best is None:
                    leaves.append((path, rows))
                    continue
                column, last_early_time, first_late_time = best
                before = _choose_threshold(last_early_time, first_late_time, builds.until, clock)
                is_early = times[rows, column] < before
                for is_met in (True, False):
                    split = Split(int(move_indices[column]), before, is_met)
                    pending.append((_extend_path(path, split), rows[is_early == is_met]))
            return leaves

        min_rows = max(MIN_OPENING_ROWS, MIN_OPENING_SHARE * builds.row_count)
        openings = grow_subtree(((), np.arange(builds.row_count)), MAX_OPENINGS, min_rows)
        variant_paths = []
        for opening in openings:
            parts = sorted(
                grow_subtree(opening, MAX_VARIANTS + 1, 1), key=lambda node: -len(node[1])
            )
            # The largest part is the opening's main line, which its name already describes.
            variant_paths.append([path for path, _ in parts[1:]])
        return cls([path for path, _ in openings], variant_paths)


def match_paths(paths: Sequence[LeafPath], builds: Builds) -> Iterator[Indices]:
    """Yield, for each of `paths`, the rows of `builds` that satisfy it."""
    move_indices = sorted({split.move_index for path in paths for split in path})
    columns = builds.build_time_matrix(np.array(move_indices)).T if move_indices else ()
    times_by_move = dict(zip(move_indices, columns, strict=True))
    for path in paths:
        rows = np.arange(builds.row_count)
        for move_index, before, is_met in path:
            rows = rows[(times_by_move[move_index][rows] < before) == is_met]
        yield rows


def build_played_filter(path: LeafPath, builds: Builds) -> list[Json]:
    """Return the entries of a `played` filter that selects the sides in the leaf `path`."""
    entries = []
    for move_index, before, is_met in path:
        action, occurrence = builds.moves[move_index]
        entry: Json = {"action": action} | ({"before": before} if before < math.inf else {})
        if builds.kinds:
            entry["kind"] = builds.kinds
        if occurrence > 1:
            entry["count"] = {"min": occurrence} if is_met else {"max": occurrence - 1}
        elif not is_met:
            entry["count"] = 0
        entries.append(entry)
    return entries


def _extend_path(path: LeafPath, split: Split) -> LeafPath:
    """Append `split` to `path`, and drop an earlier split that it implies."""
    key = split.move_index, split.is_met
    return (*(old for old in path if (old.move_index, old.is_met) != key), split)


@dataclass(frozen=True)
class _SplitCandidates:
    """The candidate splits of one node. Each array has an element for each."""

    columns: Indices
    gains: FloatArray
    is_common: Mask
    is_separated: Mask
    child_sizes: FloatArray  # Of the smaller child. Infinite if the split separates a rush.
    median_times: FloatArray  # Of the early child.
    last_early_times: FloatArray
    first_late_times: FloatArray

    def choose_split(self, min_rows: float) -> tuple[int, float, float] | None:
        """Return the split as (column, last early time, first late time), or None for a leaf.

        A separated child has at least `min_rows`, unless it is a rush.
        """
        is_separated = self.is_separated & (self.child_sizes >= min_rows)
        gains = self.gains * (self.is_common | is_separated)
        if not gains.any():
            return None
        # A separated child is always eligible, because later splits would fragment it.
        is_eligible = is_separated | (gains >= MIN_RELATIVE_GAIN * gains.max())
        median_times = np.where(is_eligible, self.median_times, np.inf)
        best = (gains * (median_times == median_times.min())).argmax()
        return (
            int(self.columns[best]),
            float(self.last_early_times[best]),
            float(self.first_late_times[best]),
        )


def _evaluate_splits(
    points: FloatArray, times: FloatArray, distance_weights: FloatArray, total_row_count: int
) -> _SplitCandidates | None:
    """Return a node's candidate splits, or None if no move varies enough.

    `points` (earliness) and `times` have shape (row_count, move_count), for the node's rows.
    """
    row_count = len(points)
    varying = (points.max(0) - points.min(0) >= MIN_EARLINESS_SHIFT).nonzero()[0]
    if not len(varying):
        return None
    points, times = points[:, varying], times[:, varying]
    sorted_points, sorted_times = -np.sort(-points, 0), np.sort(times, 0)

    # The arrays below have one element, or one row, for each candidate split.
    last_rows, columns = _propose_splits(sorted_points)
    weights = distance_weights.take(varying[columns], 0).take(varying, 1)
    early_counts, late_counts = last_rows + 1, row_count - last_rows - 1
    effective_sizes = early_counts * late_counts / row_count
    last_early_times = sorted_times[last_rows, columns]
    in_early_child = (times[:, columns] <= last_early_times).astype(np.float32).T
    centered = points - points.mean(0)
    centroid_differences = in_early_child @ centered / effective_sizes[:, None]
    squared_distances = (centroid_differences**2 * weights).sum(1)
    late_moments = ((1 - in_early_child) @ centered**2 * weights).sum(1) / late_counts
    late_variances = late_moments - squared_distances * (early_counts / row_count) ** 2

    early_ends, late_starts = (
        sorted_points[last_rows, columns],
        sorted_points[early_counts, columns],
    )
    is_early_split = (early_ends >= EARLY_THRESHOLD) & (last_early_times >= 0)
    divisors = np.where(is_early_split, EARLY_SHARE_DIVISOR, 1)
    min_common_rows = np.maximum(MIN_COMMON_ROWS, MIN_COMMON_SHARE * total_row_count / divisors)
    is_large_node = row_count > LARGE_NODE_SHARE * total_row_count
    is_relaxed = is_early_split | is_large_node
    min_distances = MIN_COMMON_DISTANCE * np.where(is_relaxed, RELAXED_DISTANCE_FACTOR, 1)
    child_sizes = np.minimum(early_counts, late_counts)
    is_common = child_sizes >= min_common_rows
    is_common &= squared_distances >= min_distances**2
    # Only the early child can be a rare opening: a game that lacks moves may just have been short.
    is_rare = (MIN_RARE_SIZE_RATIO * early_counts <= late_counts) & (row_count >= min_common_rows)
    is_rare &= squared_distances >= MIN_RARE_DISTANCE**2
    is_rare &= squared_distances * np.sqrt(early_counts) >= MIN_RARE_SEPARATION * late_variances
    # Both the median and the end of the early child must be separated from the late child.
    has_gap = sorted_points[last_rows // 2, columns] - late_starts >= MIN_EARLINESS_SHIFT
    has_gap &= (early_ends - late_starts) * early_counts >= MIN_EARLINESS_SHIFT
    return _SplitCandidates(
        columns=varying[columns],
        gains=squared_distances * np.sqrt(effective_sizes),
        is_common=is_common,
        is_separated=has_gap & (is_rare | is_early_split),
        child_sizes=np.where(is_early_split & is_large_node, np.inf, child_sizes),
        median_times=sorted_times[last_rows // 2, columns],
        last_early_times=last_early_times,
        first_late_times=sorted_times[early_counts, columns],
    )


def _propose_splits(sorted_points: FloatArray) -> tuple[Indices, Indices]:
    """Return up to four candidate splits per column: the early child's last rows, and the columns.

    Each column of `sorted_points` is in descending order.
    """
    row_count, column_count = sorted_points.shape
    # The arrays below have an element for each nonzero gap, by column and then by row.
    columns, rows = np.nonzero((sorted_points[:-1] > sorted_points[1:]).T)
    effective_sizes = (rows + 1) * (row_count - rows - 1) / row_count
    shifts = (sorted_points - sorted_points.mean(0)).cumsum(0)[rows, columns] / effective_sizes
    is_kept = shifts >= MIN_EARLINESS_SHIFT
    columns, rows, effective_sizes, shifts = (
        array[is_kept] for array in (columns, rows, effective_sizes, shifts)
    )
    late_starts = sorted_points[rows + 1, columns]
    gaps = sorted_points[rows, columns] - late_starts
    criteria = np.array(
        [
            shifts**2 * effective_sizes,  # The variance explained.
            shifts**2 * effective_sizes**0.5 * gaps**0.25,  # The same, favoring a small child.
            gaps,
            gaps * np.sqrt(rows + 1) * (late_starts >= EARLY_THRESHOLD / 2),
        ]
    )
    counts = np.bincount(columns)
    counts = counts[counts > 0]
    is_best = criteria == np.maximum.reduceat(criteria, counts.cumsum() - counts, 1).repeat(
        counts, 1
    )
    # A tie goes to the first row, and a criterion that is 0 throughout a column to row 0.
    criterion_indices, best = (is_best & ((criteria > 0) | (rows == 0))).nonzero()
    keys, is_first = criterion_indices * column_count + columns[best], np.ones(len(best), bool)
    is_first[1:] = keys[1:] > keys[:-1]
    is_proposed = np.zeros(sorted_points.shape, bool)
    is_proposed[rows[best[is_first]], columns[best[is_first]]] = True
    last_rows, proposed_columns = is_proposed.nonzero()
    return last_rows, proposed_columns


def _choose_threshold(low: float, high: float, until: float | None, clock: Clock) -> float:
    """Return a round time t with `low` < t <= `high`. If `high` is infinite, that is `until`."""
    if high == math.inf:
        return until or math.inf
    if clock == "turns" or low < 0:
        return min(math.floor(low) + 1, high)
    midpoint, gap = (low + high) / 2, high - low
    for unit in _ROUNDING_SECONDS:
        if low < (time := round(midpoint / unit) * unit) <= high and unit <= max(gap, 1):
            return time
    return high
