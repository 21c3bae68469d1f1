"""The strength of each player and team under the skill model, with a credible interval.

A strength is that of the sides that the player or team was on. Players who always share a side
cannot be told apart by results, but their sum can be estimated.
"""

from weakref import WeakKeyDictionary

import numpy as np
lazy from scipy import sparse
lazy from scipy.special import expit

from mining.model.filters.selection import sort_latest_first
from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices
from mining.stats.design_columns import parse_ratings
from mining.stats.logistic import (
    MAX_ESTIMATED_PENALTY,
    MIN_ESTIMATED_PENALTY,
    create_ridge_solver,
)
from mining.stats.skill_fit import MAX_SKILL_FIT_GAMES, fit_skill_model

# Posterior draws give all standard errors at once, each within about 9%. An exact one would take
# a linear solve for each name.
_DRAW_COUNT = 64
_INTERVAL_Z_SCORES = 0, -1.96, 1.96

_strength_cache: WeakKeyDictionary[Games, dict[str, FloatArray]] = WeakKeyDictionary()


def estimate_strengths(games: Games) -> dict[str, FloatArray]:
    """Return the expected scores against an average side, for "player" and "team" if present.

    Each array has a row for each roster code, with the estimate and its 95% bounds. A row is NaN
    without a game among the latest MAX_SKILL_FIT_GAMES finished ones. The result is cached.
    """
    if games not in _strength_cache:
        _strength_cache[games] = _compute_strengths(games)
    return _strength_cache[games]


def _compute_strengths(games: Games) -> dict[str, FloatArray]:
    """Compute the result of `estimate_strengths`."""
    names = [name for name in ("player", "team") if name in games.attributes]
    rosters = {name: games.attributes.get_roster(name) for name in names}
    strengths = {name: np.full((len(rosters[name].members.values), 3), np.nan) for name in names}
    finished = np.flatnonzero(games.finished)
    if not games.sided or not len(finished):
        return strengths
    game_indices = np.sort(sort_latest_first(games, finished, MAX_SKILL_FIT_GAMES))
    side_design, coefficients = _fit_skill_posterior(games, game_indices)
    average_side = side_design.mean(0) @ coefficients
    for name in names:
        roster = rosters[name][game_indices]
        codes, side_counts = roster.members.codes, roster.members.count_values()
        shape = len(side_counts), side_design.shape[0]
        averaging = sparse.csr_array((1 / side_counts[codes], (codes, roster.side_indices)), shape)
        is_fitted = side_counts > 0
        log_odds = (averaging @ side_design)[is_fitted] @ coefficients - average_side
        errors = np.sqrt(np.mean(log_odds[:, 1:] ** 2, 1, keepdims=True))
        strengths[name][is_fitted] = expit(log_odds[:, :1] + errors * _INTERVAL_Z_SCORES)
    return strengths


def _fit_skill_posterior(
    games: Games, game_indices: Indices
) -> tuple[sparse.csr_array, FloatArray]:
    """Fit match-ups, seats, rating and skill, and return the terms of the last two.

    Returns their design with a row for each side, 2 * game + side, and their coefficients. Column
    0 of those is the posterior mode, and each other is a seeded draw of the deviation from it.
    """
    ratings = _standardize_ratings(games, game_indices)
    design, skill_columns, responses, penalties, mode = fit_skill_model(
        games, game_indices, sparse.csr_array(ratings[:, :1] - ratings[:, 1:])
    )
    fixed_count = design.shape[1] - skill_columns.shape[1]
    probabilities, skills = expit(design @ mode), mode[fixed_count:]
    if skills.any():  # At the mode, the likelihood's gradient is the fitted penalty times `skills`.
        penalty = (responses - probabilities) @ (skill_columns @ skills) / (skills @ skills)
        penalties[fixed_count:] = np.clip(penalty, MIN_ESTIMATED_PENALTY, MAX_ESTIMATED_PENALTY)
    # With noise whose covariance is the Hessian H, the solution has the covariance inverse(H).
    weights, rng = probabilities * (1 - probabilities), np.random.default_rng(0)
    noise = np.sqrt(penalties)[:, None] * rng.standard_normal((len(penalties), _DRAW_COUNT))
    for column in noise.T:
        column += design.T @ (np.sqrt(weights) * rng.standard_normal(len(weights)))
    deviations = create_ridge_solver(design, weights, penalties)(noise)
    by_side = sparse.vstack([skill_columns.maximum(0), (-skill_columns).maximum(0)], "csr")
    side_rows = np.arange(by_side.shape[0]).reshape(2, -1).T.ravel()
    rating_column = sparse.csr_array(ratings.reshape(-1, 1))
    side_design = sparse.hstack([rating_column, by_side[side_rows]], "csr")
    return side_design, np.column_stack([mode, deviations])[fixed_count - 1 :]


def _standardize_ratings(games: Games, game_indices: Indices) -> FloatArray:
    """Return each side's rating as a z-score, shape (game_count, 2). It is 0 if it is invalid."""
    scores = np.zeros((len(game_indices), 2))
    ratings = parse_ratings(games, game_indices)
    is_valid = ~np.isnan(ratings)
    valid_ratings = ratings[is_valid]
    if len(valid_ratings) and (scale := valid_ratings.std()):
        scores[is_valid] = (valid_ratings - valid_ratings.mean()) / scale
    return scores
