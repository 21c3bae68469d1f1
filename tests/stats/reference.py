"""Simulated games, and a ridge logistic regression by SciPy's general-purpose optimizer."""

import numpy as np
from scipy import optimize, special


def simulate_games(rng, game_count, coefficients, draw_rate=0.0, offset_scale=0.0):
    """Return (design, offsets, responses), with each game's winner as its first side."""
    design = rng.integers(-1, 2, (game_count, len(coefficients))).astype(float)
    offsets = rng.normal(0, offset_scale, game_count)
    signs = np.where(rng.logistic(size=game_count) < offsets + design @ coefficients, 1, -1)
    responses = np.where(rng.random(game_count) < draw_rate, 0.5, 1.0)
    return design * signs[:, None], offsets * signs, responses


def compute_negative_log_likelihood(log_odds, responses):
    log_win, log_loss = special.log_expit(log_odds), special.log_expit(-log_odds)
    return -(responses * log_win + (1 - responses) * log_loss).sum()


def fit_reference(design, offsets, responses, penalties):
    """Minimize the penalized loss with numerical gradients, so that no derivative is shared."""

    def compute_loss(coefficients):
        loss = compute_negative_log_likelihood(offsets + design @ coefficients, responses)
        return loss + (penalties * coefficients**2).sum() / 2

    return optimize.minimize(compute_loss, np.zeros(design.shape[1]), jac="3-point").x
