"""The sums over a group's games that `EdgeDecomposer` needs, under level 1 of the parts model.

Those of the model's own actions follow from its normal equations, without a pass over the games.
"""

import numpy as np
lazy from scipy import sparse

from mining.inference.parts.action_effects import (
    ActionEffects,
    compute_normal_equations,
    compute_probabilities,
)
from mining.inference.sparse_contrasts import compute_group_sums
from mining.runtime.array_types import FloatArray, Indices
from mining.runtime.row_blocks import sum_row_blocks


class ActionSums:
    """Both `sum_*` methods return a group's weighted products with the design, and six sums.

    The fitted edge, its nonlinear part and the residual edge are summed with the group's contrasts.
    The game count, the null model's weight and the fitted weight are summed over discordant games.
    `model_weight` scales the fitted edges.
    """

    def __init__(self, effects: ActionEffects) -> None:
        self._effects, null_model = effects, effects.null_model
        self.information, self._scores = compute_normal_equations(
            effects.implicit_design, null_model, effects.log_odds
        )

        def sum_block(rows: slice) -> FloatArray:
            weights, _, nonlinear_edges = self._compute_fitted_values(rows)
            return np.array([weights.sum(), np.square(nonlinear_edges).sum()])

        game_count = len(effects.log_odds)
        totals = sum_row_blocks(sum_block, game_count, effects.actions.flags.nnz, 2).tolist()
        self.total_weight: float = totals[0]
        self.nonlinear_variance: float = totals[1] / max(1, game_count)
        self._game_values: dict[float, tuple[FloatArray, FloatArray]] = {}  # By model weight.

    def _compute_fitted_values(self, rows: slice) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the weights and edges of the games `rows`, and the edges' nonlinear parts."""
        null_model, log_odds = self._effects.null_model, self._effects.log_odds[rows]
        probabilities, is_included = compute_probabilities(log_odds), null_model.is_included[rows]
        null_probabilities = null_model.by_class.win_probabilities.take(
            null_model.classes.ids[rows]
        )
        weights = is_included * probabilities * (1 - probabilities)
        edges = is_included * (probabilities - null_probabilities)
        # What the edges have beyond their linear approximation in the log-odds.
        return weights, edges, edges - weights * (log_odds - null_model.log_odds[rows])

    def sum_groups(
        self, contrasts: sparse.csr_array, model_weight: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the sums of each column of `contrasts`, which has a row for each game."""
        if model_weight not in self._game_values:
            null_model = self._effects.null_model
            weights, *edges = self._compute_fitted_values(slice(None))
            fitted, nonlinear = (model_weight * values for values in edges)
            columns = fitted, nonlinear, null_model.residuals - fitted
            game_values = np.column_stack(
                [*columns, null_model.is_included, null_model.weights, weights]
            )
            self._game_values[model_weight] = weights, game_values
        return compute_group_sums(contrasts, self._effects.design, *self._game_values[model_weight])

    def sum_actions(
        self, action_indices: Indices, discordant_counts: FloatArray, model_weight: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the sums of the model's actions at `action_indices`, given their game counts."""
        effects = self._effects
        columns = effects.fixed_column_count + action_indices
        products, null_scores = self.information[columns], effects.null_scores[columns]
        fitted = model_weight * (null_scores - self._scores[columns])
        nonlinear = fitted - model_weight * (products @ effects.all_coefficients)
        weights = effects.null_information[columns], self.information[columns, columns]
        edges = fitted, nonlinear, null_scores - fitted
        return products, np.column_stack([*edges, discordant_counts, *weights])
