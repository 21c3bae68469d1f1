"""Covariate classes: sets of games that have the same row in a model, and the same response.

A model is fitted and tested on one weighted row for each class, whose counts are sufficient.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from mining.model.games.column import compute_group_ids
from mining.runtime.array_types import Codes, FloatArray, Indices, IntArray
from mining.stats.sparse_rows import Matrix, count_codes

# A test has three rows for each class, one for each contrast, so smaller classes save nothing.
_MIN_MEAN_CLASS_SIZE = 3
# A sparse matrix is counted in a dense table of at most this many cells plus one for each entry.
_BASE_TABLE_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class CovariateClasses:
    """A partition of games. If it is trivial, class i is game i."""

    ids: Codes  # Of each game's class.
    examples: Indices  # One game of each class.
    sizes: IntArray  # The game count of each class.

    @classmethod
    def create_trivial(cls, game_count: int) -> CovariateClasses:
        """Return the partition that has a class for each game."""
        indices = np.arange(game_count)
        return cls(indices, indices, np.ones(game_count, np.int64))

    @classmethod
    def from_codes(cls, *code_arrays: Codes) -> CovariateClasses:
        """Group games by the non-negative `code_arrays`, each with a row for each game.

        The result is trivial if the classes would be small.
        """
        game_count = len(code_arrays[0])
        columns = [
            column for codes in code_arrays if codes.any() for column in np.atleast_2d(codes.T)
        ]
        ids, examples = compute_group_ids(*(columns or [np.zeros(game_count, np.int32)]))
        if _MIN_MEAN_CLASS_SIZE * len(examples) >= game_count:
            return cls.create_trivial(game_count)
        return cls(ids, examples, np.bincount(ids))

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def is_trivial(self) -> bool:
        return len(self.examples) == len(self.ids)

    def expand_rows(self, values: Matrix) -> Matrix:
        """Repeat the row of each class in `values` for each of its games."""
        if self.is_trivial:
            return values
        return values.take(self.ids, 0) if isinstance(values, np.ndarray) else values[self.ids]

    @cached_property
    def _indicators(self) -> sparse.csc_array:
        game_count = len(self.ids)
        entries = np.ones(game_count, np.float32), self.ids, np.arange(game_count + 1)
        return sparse.csc_array(entries, (len(self), game_count))

    def can_tabulate(self, matrix: Matrix) -> bool:
        """Return whether a dense table by class and column is small relative to `matrix`."""
        return (
            not self.is_trivial and len(self) * matrix.shape[1] <= _BASE_TABLE_CELLS + matrix.size
        )

    def sum_contrasts(self, contrasts: Matrix) -> tuple[Matrix, Matrix]:
        """Sum `contrasts`, which have a row for each game, and their absolute values by class.

        The sums may be sparse only if `contrasts` is.
        """
        if self.is_trivial:
            return contrasts, abs(contrasts)
        if self.can_tabulate(contrasts):
            positive_counts, _, negative_counts = count_codes(contrasts, self.ids, len(self))
            return positive_counts - negative_counts, positive_counts + negative_counts
        return self._indicators @ contrasts, self._indicators @ abs(contrasts)

    def tabulate_contrasts(self, sums: IntArray, absolute_sums: IntArray) -> FloatArray:
        """Convert the dense result of `sum_contrasts` to the counts of the contrasts -1, 0 and 1.

        The shape is (3, class_count, column_count).
        """
        zero_counts = self.sizes[:, None] - absolute_sums
        return np.stack([(absolute_sums - sums) / 2, zero_counts, (absolute_sums + sums) / 2])
