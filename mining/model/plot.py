"""A scatter plot of balance against support, downsampled for a list of any length."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from mining.model.patterns import Pattern, Patterns, concatenate_chunks, wrap_arrays
from mining.runtime.array_types import Indices, IntArray
from mining.runtime.native import PatternArrays
from mining.schema.records import declare_field, record

# Longer lists are binned into grid cells about as large as a plotted dot.
MAX_UNBINNED_PATTERNS = 3000
CELLS_PER_DOUBLING, BALANCE_CELLS = 24, 200
# Support is a uint32, so log2(support + 1) is at most 32. A balance of 1 has a row of its own.
_GRID_COLUMN_COUNT, _GRID_ROW_COUNT = 33 * CELLS_PER_DOUBLING, BALANCE_CELLS + 1


@record
class Point(Pattern):
    """The best-ranked pattern of a grid cell."""

    rank: int = declare_field("From 1.")
    count: int = declare_field("Patterns in its cell, of which it ranks first.")


@record
class Plot:
    """The points that represent a list of `total` patterns."""

    total: int
    method: Literal["all", "binned"] = declare_field("A point is a pattern, or a cell of a grid.")
    points: list[Point]


def _compute_grid_cells(patterns: Patterns) -> Indices:
    """Return each pattern's flat index in the grid of log support by balance."""
    support = patterns.support
    columns = (np.log2(support + 1) * CELLS_PER_DOUBLING).astype(np.int64)
    rows = support * BALANCE_CELLS // (support + patterns.dual_support)
    return columns * _GRID_ROW_COUNT + rows


def select_plot_points(
    chunks: Iterable[PatternArrays], total: int
) -> tuple[PatternArrays, IntArray, IntArray]:
    """Return each occupied cell's best-ranked pattern, its 1-based rank, and the cell's size.

    `chunks` has `total` patterns in rank order. Up to MAX_UNBINNED_PATTERNS, each is its own cell.
    """
    is_binned = total > MAX_UNBINNED_PATTERNS
    cell_sizes = np.zeros(_GRID_COLUMN_COUNT * _GRID_ROW_COUNT, np.int64)
    point_chunks, ranks, point_cells = [], [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    start = 0
    for chunk in map(wrap_arrays, chunks):
        cells = _compute_grid_cells(chunk) if is_binned else start + np.arange(len(chunk))
        candidates = np.flatnonzero(cell_sizes[cells] == 0)
        first_indices = np.sort(candidates[np.unique(cells[candidates], return_index=True)[1]])
        np.add.at(cell_sizes, cells, 1)
        point_chunks.append(chunk[first_indices].arrays)
        ranks.append(start + first_indices + 1)
        point_cells.append(cells[first_indices])
        start += len(chunk)
    point_sizes = cell_sizes[np.concatenate(point_cells)]
    return concatenate_chunks(point_chunks), np.concatenate(ranks), point_sizes
