"""Pattern matching, and conversions between side flags, masks and contrasts.

Entry points: `match_patterns` for many patterns, and `find_earliest_matches` for one with times.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from mining import _engine
from mining.model.items import Steps
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import (
    AnyArray,
    Contrasts,
    FloatArray,
    Indices,
    IntArray,
    Mask,
    SideFlags,
)
from mining.runtime.limits import Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE, Gaps

BOTH_SIDES = FIRST_SIDE | SECOND_SIDE
# Sequences times patterns in one thread task, which then takes tens of milliseconds.
CELLS_PER_TASK = 2**21
# A block of this many matrix cells fits in the CPU cache.
CELLS_PER_BLOCK = 2**18


def match_patterns(
    sequences: Sequences, patterns: Patterns, gaps: Gaps, budget: Budget
) -> SideFlags:
    """Return which sides of each sequence contain each pattern, under the constraints `gaps`.

    The shape is (sequence_count, pattern_count). FIRST_SIDE is set if the sequence contains the
    pattern, and SECOND_SIDE if it contains the dual. `budget` gives the threads and the time limit.
    """
    match_flags = np.zeros((len(sequences), len(patterns)), np.uint8)
    batch_size = max(1, CELLS_PER_TASK // max(1, len(patterns)))

    def match_batch(start: int) -> int:
        rows = slice(start, start + batch_size)
        offsets = sequences.offsets[start : start + batch_size + 1]
        runs = slice(offsets[0], offsets[-1])
        columns = (column[runs] for column in (sequences.item, sequences.first, sequences.last))
        batch = Sequences(sequences.alphabet, offsets - offsets[0], *columns)
        batch = replace(batch, views=None if sequences.views is None else sequences.views[rows])
        _engine.match(batch.native, patterns.arrays, gaps, match_flags[rows], None)
        return start

    if batch_size >= len(sequences):
        _engine.match(sequences.native, patterns.arrays, gaps, match_flags, None)
    else:
        with ThreadPoolExecutor(budget.threads) as executor:
            for start in executor.map(match_batch, range(0, len(sequences), batch_size)):
                budget.report_progress(start / len(sequences))
    budget.report_progress(1)
    return match_flags


def find_earliest_matches(
    sequences: Sequences, steps: Steps, gaps: Gaps
) -> tuple[SideFlags, IntArray]:
    """Match the one pattern `steps`, and return its side flags and its earliest occurrences.

    The flags have shape (sequence_count,). The times have shape (sequence_count, 2, len(steps)),
    by side and pattern step, and are valid only where that side's flag is set.
    """
    arrays = Patterns.from_steps([steps], sequences.alphabet).arrays
    match_flags = np.zeros(len(sequences), np.uint8)
    times = np.zeros((len(sequences), 2, len(arrays.tokens)), np.int64)
    _engine.match(sequences.native, arrays, gaps, match_flags, times)
    return match_flags, times[:, :, : len(steps)]


def unpack_side_flags(flags: SideFlags) -> Mask:
    """Convert `flags`, shape (game_count,), to a mask by game and side, shape (game_count, 2)."""
    # The product copies the bit SECOND_SIDE to the low bit of the high byte.
    pairs = np.multiply(flags, 0x81, dtype=np.uint16, casting="unsafe") & 0x0101
    return pairs.astype("<u2", copy=False).view(bool).reshape(-1, 2)


def swap_side_flags(flags: SideFlags) -> SideFlags:
    """Exchange FIRST_SIDE and SECOND_SIDE in `flags`, which gives the dual pattern's matches."""
    return (flags & FIRST_SIDE) * SECOND_SIDE + (flags >= SECOND_SIDE)


def compute_contrasts(flags: SideFlags) -> Contrasts:
    """Map `flags` elementwise: 1 for only the first side, -1 for only the second, otherwise 0."""
    contrasts = (flags == FIRST_SIDE).view(np.int8)
    # A second full-size temporary would cost more than the arithmetic.
    block_size = max(1, CELLS_PER_BLOCK // max(1, flags[:1].size))
    for start in range(0, len(flags), block_size):
        rows = slice(start, start + block_size)
        contrasts[rows] -= (flags[rows] == SECOND_SIDE).view(np.int8)
    return contrasts


def compute_side_contrast(sides: Indices, game_count: int) -> Contrasts:
    """Return the contrast of membership in `sides`, each 2 * game + side, shape (game_count,)."""
    is_member = np.zeros(2 * game_count, np.int8)
    is_member[sides] = 1
    return is_member[::2] - is_member[1::2]


def count_side_flags(flags: SideFlags) -> IntArray:
    """Count the games whose `flags` have the first side, the second side, and both.

    These are support, dual support and `both`. The first axis of `flags` is summed, and the last
    axis of the result has the three counts.
    """
    axis = 0 if flags.ndim > 1 else None  # Counting without an axis is many times faster.
    first_only, second_only, both = (
        np.count_nonzero(flags == value, axis) for value in (FIRST_SIDE, SECOND_SIDE, BOTH_SIDES)
    )
    return np.stack([first_only + both, second_only + both, both], -1)


def iter_float_blocks(
    matrix: AnyArray, max_cells: int = CELLS_PER_BLOCK
) -> Iterator[tuple[slice, FloatArray]]:
    """Yield (row slice, those rows of `matrix` as float32), in blocks of about `max_cells`."""
    block_size = max(1, max_cells // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), block_size):
        rows = slice(start, start + block_size)
        yield rows, matrix[rows].astype(np.float32)


def compute_weighted_sums(weights: FloatArray, matrix: AnyArray) -> FloatArray:
    """Return `weights @ matrix`, converting the one-byte `matrix` to float32 a block at a time."""
    weights = weights.astype(np.float32)
    sums = np.zeros((*weights.shape[:-1], matrix.shape[1]))
    for rows, block in iter_float_blocks(matrix):
        sums += weights[..., rows] @ block
    return sums
