"""Variance inflation from confounding with player skill.

If players keep to one faction, its effect is only as certain as the mean of their skills.
"""

from collections.abc import Callable

import numpy as np

from mining.model.games.table import Games
from mining.runtime.array_types import Contrasts, Indices
from mining.stats.design_columns import build_rating_column, build_skill_columns
from mining.stats.logistic import create_ridge_solver
from mining.stats.null_model import NullModel
from mining.stats.skill_fit import compute_skill_offsets
from mining.stats.sparse_rows import stack_columns

MIN_SKILL_VARIANCE = 1e-4


def create_information_fraction_function(
    games: Games, game_indices: Indices, null_model: NullModel
) -> Callable[[Contrasts], float]:
    """Return a function that gives the fraction of a contrast's information not explained by skill.

    Skill is a random effect of each player or team. `null_model` was fitted to `game_indices`.
    The function takes a contrast of shape (game_count, 1).
    """
    classes, game_weights = null_model.classes, null_model.by_class.weights
    examples, weights = game_indices[classes.examples], game_weights * classes.sizes
    skill_columns = stack_columns(build_skill_columns(games, examples).values())
    if not skill_columns.count_nonzero():
        return lambda contrast: 1.0
    # With these factors, sums of squares over classes are those over games.
    scales = np.sqrt(classes.sizes)
    offsets = scales * compute_skill_offsets(games, examples, game_indices)
    ratings = scales[:, None] * build_rating_column(games, examples).toarray()
    offsets = offsets - ratings @ np.linalg.lstsq(ratings, offsets)[0]
    player_information = skill_columns.power(2).T @ weights
    typical_information = np.average(player_information, weights=player_information)
    # Fitted skills are shrunken: their variance is v**2 / (v + 1 / information). Solve for v.
    fitted_variance = offsets @ offsets / len(game_indices) / 2
    discriminant = fitted_variance**2 + 4 * fitted_variance / typical_information
    skill_variance = (fitted_variance + np.sqrt(discriminant)) / 2
    penalties = np.full(skill_columns.shape[1], 1 / max(skill_variance, MIN_SKILL_VARIANCE))
    solver = create_ridge_solver(skill_columns, weights, penalties)

    def compute_information_fraction(contrast: Contrasts) -> float:
        sums, absolute_sums = classes.sum_contrasts(contrast)
        cross_products = skill_columns.T @ (sums * game_weights[:, None])
        explained = (cross_products.T @ solver(cross_products)).item()
        return 1 - explained / (game_weights @ absolute_sums).item()

    return compute_information_fraction
