"""Score tests of one predictor at a time, on rows that each stand for several games."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.runtime.array_types import FloatArray, Mask
from mining.stats.null_model import NullModel
from mining.stats.significance import compute_z_scores


@dataclass(frozen=True, eq=False)
class ColumnTest:
    """Tests predictors against `log_odds`. They and all arrays have shape (row_count,)."""

    model: NullModel
    game_counts: FloatArray  # 0 for games that `model` excludes.
    is_draw: Mask
    log_odds: FloatArray

    def add_log_odds(self, terms: FloatArray) -> ColumnTest:
        """Return the test against `log_odds + terms`."""
        return ColumnTest(self.model, self.game_counts, self.is_draw, self.log_odds + terms)

    @cached_property
    def _advantages(self) -> FloatArray:
        """The win probabilities minus 0.5. NumPy's tanh is vectorized, and expit is not."""
        return 0.5 * np.tanh(0.5 * self.log_odds)

    @cached_property
    def weights(self) -> FloatArray:
        """The sum of the Fisher weights in each row."""
        return self.game_counts * (0.25 - self._advantages**2)

    @cached_property
    def residuals(self) -> FloatArray:
        """The sum of the residuals in each row."""
        return self.game_counts * (0.5 * ~self.is_draw - self._advantages)

    def compute_z(self, column: FloatArray) -> float:
        """Return the signed z of `column`, allowing for series."""
        columns, counts = column[:, None], self.game_counts[:, None]
        z_scores = compute_z_scores(columns, self.log_odds, self.is_draw, counts)
        if self.model.classes.is_trivial:  # Otherwise there are no series.
            z_scores /= np.sqrt(self.model.compute_design_effects(columns))
        return float(z_scores[0])
