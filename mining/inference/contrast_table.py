"""Contrasts of some patterns, with one row for all games in which they are equal.

Games of one covariate class with equal contrasts are interchangeable in a model of those patterns,
so its fits and tests need only each row's game count. Without players, a pair and its subpatterns
have a few dozen rows, whatever the number of games.
"""

from collections.abc import Sequence

import numpy as np

from mining import _engine
from mining.inference.column_test import ColumnTest
from mining.inference.sparse_contrasts import SparseContrast
from mining.inference.term_regression import RegressedContrast, TermRegression
from mining.runtime.array_types import AnyArray, Contrasts, FloatArray


class ContrastTable:
    """A partition of the games into rows, which starts as the null model's covariate classes.

    Its columns are the contrasts of `patterns`, and then those of `append_column`.
    """

    def __init__(
        self, regression: TermRegression, patterns: Sequence[RegressedContrast] = ()
    ) -> None:
        self._regression, classes = regression, regression.model.classes
        self.row_ids, self.row_count = regression.class_ids.copy(), len(classes)  # IDs by game.
        # There is at most one row for each game. Unused capacity takes no physical memory.
        self._sizes, self._class_ids = np.empty((2, len(self.row_ids)), np.int32)
        self._sizes[: len(classes)] = classes.sizes
        self._class_ids[: len(classes)] = np.arange(len(classes))
        self._transpose = np.empty((len(patterns), len(self.row_ids)), np.int8)
        self._patterns: list[RegressedContrast] = []
        for pattern in patterns:
            self.append_column(pattern)

    @property
    def columns(self) -> Contrasts:
        """The contrasts, shape (column_count, row_count)."""
        return self._transpose[: len(self._patterns), : self.row_count]

    def split_rows(self, contrast: SparseContrast) -> Contrasts:
        """Split the rows until `contrast` is constant in each, and return it by row."""
        old_count, game_count = self.row_count, len(self.row_ids)
        values, parents = np.empty(game_count, np.int8), np.empty(game_count, np.int32)
        self.row_count = _engine.split_rows(
            contrast, self.row_ids, old_count, self._sizes, values, parents
        )
        if self.row_count > old_count:
            added, columns = slice(old_count, self.row_count), self.columns
            self._class_ids[added] = self._class_ids.take(parents[added])
            columns[:, added] = self._transpose[: len(columns)].take(parents[added], 1)
        return values[: self.row_count]

    def append_column(self, pattern: RegressedContrast) -> None:
        """Add the contrast of `pattern` as the last column."""
        values, column_count = self.split_rows(pattern.contrast), len(self._patterns)
        if column_count == len(self._transpose):
            columns = self.columns
            self._transpose = np.empty((2 * column_count + 1, len(self.row_ids)), np.int8)
            self.columns[:] = columns
        self._transpose[column_count, : self.row_count] = values
        self._patterns.append(pattern)

    def expand_classes(self, values: AnyArray) -> AnyArray:
        """Return `values`, which are by class, for each row. The result may be `values` itself."""
        if self.row_count == len(values):
            return values
        return values.take(self._class_ids[: self.row_count])

    def residualize_columns(self) -> FloatArray:
        """Return `columns` less their regressions on the null model's terms."""
        residuals = self.columns.astype(float)
        for pattern, column in zip(self._patterns, residuals, strict=True):
            column -= self.expand_classes(self._regression.get_fitted(pattern))
        return residuals

    def multiply_columns(self, contrast: SparseContrast, start: int) -> FloatArray:
        """Return the inner products of `contrast` with `columns[start:]`, over all games.

        The result has a row for each of `TermRegression.weights`.
        """
        if len(contrast.games) < self.row_count:
            rows, sums = self.row_ids.take(contrast.games), contrast.signs
        else:
            rows = np.arange(self.row_count, dtype=np.int32)
            sums, _ = contrast.sum_by_row(self.row_ids, self.row_count)
        weights = self._regression.weights.take(self._class_ids.take(rows), 1)
        columns = self._transpose[start : len(self._patterns)]
        return (weights * sums) @ columns.take(rows, 1).T

    def create_null_test(self) -> ColumnTest:
        """Return the test against the null model, for the current rows."""
        model = self._regression.model
        fitted, counts = model.by_class, self._sizes[: self.row_count].astype(float)
        counts *= self.expand_classes(fitted.is_included)
        return ColumnTest(
            model, counts, *map(self.expand_classes, (fitted.is_draw, fitted.log_odds))
        )
