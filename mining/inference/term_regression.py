"""`NullModel.residualize` without a row for each game.

A residualized contrast is c - Xb: the sparse contrast c, less the null model's design X times the
coefficients b of a weighted ridge regression. It is stored as c and b.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mining import _engine
from mining.inference.sparse_contrasts import SparseContrast, unpack_matrix
from mining.runtime.array_types import FloatArray
from mining.stats.null_model import NullModel

# The cache of fitted contrasts holds this many cells, or else this many patterns.
_CACHE_CELLS, _MIN_CACHED_PATTERNS = 2**21, 48


@dataclass(frozen=True, eq=False)
class RegressedContrast:
    contrast: SparseContrast
    coefficients: FloatArray  # Shape (term_count,).
    term_products: FloatArray  # X'Wc, shape (weight_count, term_count).


class TermRegression:
    """Regresses contrasts on all terms of `model`, whose design has a row per covariate class.

    Attributes:
        weights: Shape (weight_count, class_count). The Fisher weights, and if they differ because
            of draws, the variances of the responses.
        get_fitted: Returns Xb of a `RegressedContrast`, shape (class_count,), from a cache.
    """

    def __init__(self, model: NullModel) -> None:
        self.model, self.class_ids = model, model.classes.ids.astype(np.int32, copy=False)
        fitted, design = model.by_class, model.design
        self.weights = np.array([fitted.weights, fitted.variances][: 1 + fitted.is_draw.any()])
        self.design, self._design_arrays = design, unpack_matrix(design, np.float64)
        # The cached function does not refer to `self`, so that no reference cycle retains it.
        cache_size = max(_MIN_CACHED_PATTERNS, _CACHE_CELLS // max(1, len(model.classes)))
        self.get_fitted = lru_cache(cache_size)(lambda pattern: design @ pattern.coefficients)

    def multiply_terms(self, class_sums: FloatArray) -> FloatArray:
        """Return X'W times `class_sums`, shape (weight_count, term_count). Zeros take no time."""
        products = np.zeros((len(self.weights), self.design.shape[1]))
        for weights, row in zip(self.weights, products, strict=True):
            _engine.add_weighted_rows(self._design_arrays, weights * class_sums, row)
        return products

    def regress_contrasts(self, contrasts: Sequence[SparseContrast]) -> list[RegressedContrast]:
        """Return `contrasts` with their coefficients. One call solves the equations of all."""
        if not contrasts:
            return []
        products = [
            self.multiply_terms(contrast.sum_by_row(self.class_ids, len(self.model.classes))[0])
            for contrast in contrasts
        ]
        coefficients = self.model.solver(np.array(products)[:, 0].T).T
        return list(map(RegressedContrast, contrasts, coefficients, products, strict=True))
