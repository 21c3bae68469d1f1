"""Partition refinement by sparse contrasts, against NumPy."""

import numpy as np
import pytest

from mining import _engine
from mining.inference.sparse_contrasts import SparseContrast


def create_contrast(games, signs):
    return SparseContrast(np.array(games, np.int32), np.array(signs, np.int8))


def split_rows(contrast, row_ids, row_count, sizes):
    """Return the new row count, and the contrast and the parent of each row."""
    values, parents = np.empty(len(row_ids), np.int8), np.arange(len(row_ids), dtype=np.int32)
    row_count = _engine.split_rows(contrast, row_ids, row_count, sizes, values, parents)
    return row_count, values, parents


@pytest.mark.parametrize("game_count", [1, 7, 300])
@pytest.mark.parametrize("density", [0, 0.1, 1])
def test_games_share_a_row_exactly_if_their_contrasts_are_equal(game_count, density):
    rng, shape = np.random.default_rng(0), (8, game_count)
    columns = rng.choice([-1, 1], shape) * (rng.random(shape) < density)
    (row_ids, sizes), row_count = np.zeros((2, game_count), np.int32), 1
    sizes[0] = game_count
    for index, column in enumerate(columns):
        contrast, old_ids = (
            create_contrast(column.nonzero()[0], column[column != 0]),
            row_ids.copy(),
        )
        expected = [np.bincount(row_ids, values) for values in (column, abs(column))]
        assert np.array_equal(contrast.sum_by_row(row_ids, row_count), expected)
        row_count, values, parents = split_rows(contrast, row_ids, row_count, sizes)
        assert row_count == np.unique(columns[: index + 1], axis=1).shape[1]
        assert np.array_equal(values[row_ids], column)
        assert np.array_equal(parents[row_ids], old_ids)
        assert np.array_equal(sizes[:row_count], np.bincount(row_ids))


@pytest.mark.parametrize(
    ("games", "signs", "row_ids", "sizes"),
    [
        ([2], [1], [0, 1], [1, 1]),
        ([-1], [1], [0, 1], [1, 1]),
        ([0], [1, 1], [0, 1], [1, 1]),
        ([1], [1], [0, 2], [1, 1]),
        ([0], [1], [0, 1], [5, 1]),
        ([0], [1], [0, 1], [1]),
    ],
)
def test_inconsistent_partitions_are_rejected(games, signs, row_ids, sizes):
    row_ids, sizes = np.array(row_ids, np.int32), np.array(sizes, np.int32)
    with pytest.raises(ValueError, match="malformed"):
        split_rows(create_contrast(games, signs), row_ids, 2, sizes)
