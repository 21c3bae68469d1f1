"""Level 1 of the parts model: a ridge logistic regression on all single actions together.

The entry point is `fit_action_effects`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
lazy from scipy import sparse

from mining.inference.parts.side_actions import SideActions
from mining.runtime.array_types import FloatArray, Mask
from mining.runtime.row_blocks import map_row_blocks
from mining.stats.action_design import ActionDesign
from mining.stats.logistic import MAX_NEWTON_STEPS
from mining.stats.null_model import NullModel

# Candidates for the prior variance of an action's log-odds.
_PRIOR_VARIANCES = np.geomspace(0.01, 1, 41) ** 2
_MAX_FIXED_COLUMN_COUNT = 200
# Newton's method stops when no game's log-odds changes by more than this.
_LOG_ODDS_TOLERANCE = 0.05


class BaselineModel(Protocol):
    """The members of `NullModel` that the parts model is fitted with."""

    @property
    def is_included(self) -> Mask: ...
    @property
    def is_draw(self) -> Mask: ...
    @property
    def responses(self) -> FloatArray: ...
    @property
    def log_odds(self) -> FloatArray: ...

    def select_fixed_columns(self, max_count: int) -> tuple[sparse.csr_array, FloatArray]:
        """Return at most about `max_count` columns to refit, and their penalties.

        The columns have a row for each game, or in a `NullModel` for each covariate class.
        """


@dataclass(frozen=True, eq=False)
class ActionEffects[Model: BaselineModel = NullModel]:
    """The posterior of each action's log-odds, adjusted for all others and for the null model.

    `design` has the null model's fixed terms, which are refitted, and then the actions' contrasts.
    """

    actions: SideActions
    null_model: Model
    implicit_design: ActionDesign
    all_coefficients: FloatArray  # For each column of `design`.
    information: FloatArray  # The Fisher information matrix of `all_coefficients`.
    penalties: FloatArray  # For each column of `design`.
    log_odds: FloatArray  # Fitted, of each game's first side.
    # The score and the Fisher information of each column of `design` under the null model.
    null_scores: FloatArray
    null_information: FloatArray

    @cached_property
    def design(self) -> sparse.csr_array:
        return self.implicit_design.to_csr()

    @property
    def fixed_column_count(self) -> int:
        return len(self.all_coefficients) - len(self.actions.items)

    @property
    def coefficients(self) -> FloatArray:
        """The posterior mean of each action's log-odds."""
        return self.all_coefficients[self.fixed_column_count :]


def fit_action_effects[Model: BaselineModel](
    null_model: Model, actions: SideActions
) -> ActionEffects[Model]:
    """Fit the actions' log-odds by Newton's method, with a normal prior by empirical Bayes."""
    fixed_design, fixed_penalties = null_model.select_fixed_columns(_MAX_FIXED_COLUMN_COUNT)
    fixed_rows = None
    if isinstance(null_model, NullModel) and not null_model.classes.is_trivial:
        fixed_rows = null_model.classes.ids
    design = ActionDesign(fixed_design, actions.flags, fixed_rows)
    coefficients, offsets = np.zeros(design.column_count), null_model.log_odds
    log_odds = offsets.astype(float)

    def update_log_odds(rows: slice) -> float:
        """Set `log_odds[rows]` from `coefficients`, and return the largest change."""
        updated = offsets[rows] + design.multiply_rows(rows, coefficients)
        max_change = float(np.abs(updated - log_odds[rows]).max(initial=0))
        log_odds[rows] = updated
        return max_change

    for step in range(MAX_NEWTON_STEPS):
        information, scores = compute_normal_equations(design, null_model, log_odds)
        if not step:
            null_sums = scores, information.diagonal().copy()
        targets = scores + information @ coefficients
        variance = _estimate_prior_variance(information, targets, fixed_penalties)
        penalties = np.r_[fixed_penalties, np.full(len(actions.items), 1 / variance)]
        coefficients = np.linalg.solve(information + np.diag(penalties), targets)
        changes = map_row_blocks(update_log_odds, len(actions), actions.flags.nnz)
        if max(changes) < _LOG_ODDS_TOLERANCE:
            break
    return ActionEffects(
        actions, null_model, design, coefficients, information, penalties, log_odds, *null_sums
    )


def compute_normal_equations(
    design: ActionDesign, null_model: BaselineModel, log_odds: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the Fisher information matrix and the scores of `design` at the games' `log_odds`."""
    is_included, is_draw = null_model.is_included, null_model.is_draw

    def compute_weights_and_residuals(rows: slice) -> tuple[FloatArray, FloatArray]:
        probabilities = compute_probabilities(log_odds[rows])
        complements = is_included[rows] * (1 - probabilities)
        return probabilities * complements, complements - (is_included[rows] & is_draw[rows]) / 2

    return design.sum_products(compute_weights_and_residuals)


def compute_probabilities(log_odds: FloatArray) -> FloatArray:
    """Return the logistic function of `log_odds`. Unlike SciPy's `expit`, `exp` is vectorized."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def _estimate_prior_variance(
    information: FloatArray, targets: FloatArray, fixed_penalties: FloatArray
) -> float:
    """Return the one of _PRIOR_VARIANCES that maximizes the Laplace marginal likelihood.

    `information` and `targets` are the two sides of the unpenalized normal equations. The leading
    columns, which have `fixed_penalties`, are integrated out.
    """
    fixed, random = slice(len(fixed_penalties)), slice(len(fixed_penalties), None)
    projection = np.linalg.solve(
        information[fixed, fixed] + np.diag(fixed_penalties), information[fixed, random]
    ).T
    eigenvalues, eigenvectors = np.linalg.eigh(
        information[random, random] - projection @ information[fixed, random]
    )
    rotated_targets = (targets[random] - projection @ targets[fixed]) @ eigenvectors
    variances = _PRIOR_VARIANCES[:, None]
    inflations = 1 + variances * eigenvalues.clip(0)
    log_likelihoods = (variances * rotated_targets**2 / inflations - np.log(inflations)).sum(1)
    return float(_PRIOR_VARIANCES[log_likelihoods.argmax()])
