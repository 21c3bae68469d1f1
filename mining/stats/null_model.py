"""The null model: each game's win probability from factions, seats, ratings and player skill.

`NullModel` fits it, and tests whether a pattern predicts results beyond it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.special import expit

from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Contrasts, FloatArray, Indices, IntArray, Mask
from mining.stats.covariate_classes import CovariateClasses
from mining.stats.design_columns import (
    WEAK_L2_PENALTY,
    build_attribute_columns,
    build_matchup_columns,
    build_penalties,
    build_rating_column,
    build_seat_columns,
    build_skill_columns,
    count_column_games,
    get_attribute_codes,
    group_covariates,
    has_implicit_seats,
    read_seat_codes,
)
from mining.stats.logistic import (
    DesignMatrix,
    RidgeSolver,
    build_contrast_matrix,
    create_ridge_solver,
    fit_logistic,
    scale_rows,
)
from mining.stats.series import SeriesVariance, compute_series_ids
from mining.stats.significance import compute_response_variances, compute_z_scores
from mining.stats.skill_fit import compute_skill_offsets
from mining.stats.sparse_rows import stack_columns

# A game's weight is about 1/4, so a test removes half of what a player with one game could
# explain, and nearly all for a frequent player. With shrunken skill offsets alone, a strong
# player's wins would be attributed to that player's patterns.
PLAYER_PENALTY_IN_TESTS = 0.25
# For the attributes in `adjust_for`, where a value may have very few games.
ADJUSTMENT_PENALTY = 0.5
# With fewer fixed columns than this, a dense product is faster than a sparse one.
_MIN_SPARSE_COLUMNS = 16
# Covariate classes x patterns in one block of a score test.
_TEST_BLOCK_CELLS = 2**22
_CONTRAST_VALUES = np.array([-1.0, 0, 1])


def _to_dense(matrix: DesignMatrix) -> FloatArray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class FittedValues(NamedTuple):
    """The attributes of `NullModel` with these names, for one game of each covariate class."""

    is_included: Mask
    is_draw: Mask
    log_odds: FloatArray
    win_probabilities: FloatArray
    residuals: FloatArray
    weights: FloatArray
    variances: FloatArray


class NullModel:
    """A logistic model of the results that uses no pattern, with score tests against it.

    A pattern is passed as a column of contrasts; see `matching.compute_contrasts`. The fixed terms
    are match-ups, seats, the view and `adjust_for`. Every array has one element per game,
    but the model is fitted and tested on one row for each covariate class.

    Attributes:
        by_class: The values of one game of each of `classes`.
        classes: The covariate classes. They are trivial if some games form a series.
        design: The columns of all terms, with a row for each of `classes`.
        solver: Solves the penalized normal equations of `design`.
        responses: The first side's result: 1, or 0.5 for a draw.
        log_odds, win_probabilities: The fitted values for the first side.
        residuals: `responses - win_probabilities`.
        weights: The Fisher weights p(1 - p).
        variances: The variance of each response, given whether the game was drawn.
        term_names: The names of the terms that have at least one column.

    Residuals, weights and variances are 0 where `is_included` is false.
    """

    def __init__(
        self,
        games: Games | None,
        game_indices: Indices,
        faction_codes: Codes,
        view_codes: Codes,
        is_included: Mask,
        adjust_for: Sequence[str] = (),
        omitted_term: str | None = None,
        peers: Indices | None = None,
        seat_codes: Codes | None = None,
    ) -> None:
        """Fit the model.

        Args:
            games: The dataset, or None for encoded sequences, which have no attributes.
            game_indices: The games to model.
            faction_codes: Each side's faction, shape (game_count, 2).
            view_codes: Each side's code in the term "view", shape (game_count, 2). Each nonzero
                code has a coefficient: for the side in view, or a one-sided log's recorded side.
            is_included: Whether each game enters the likelihood.
            adjust_for: Further attributes to include as fixed terms.
            omitted_term: "faction" or "side", to fit that term and then set it to 0, so that its
                own effect can be tested.
            peers: The `population_indices` of `compute_skill_offsets`.
            seat_codes: Each side's code in the term "side". By default, `read_seat_codes`.
        """
        game_count = len(game_indices)
        self.is_included = is_included
        self.is_draw = np.zeros(game_count, bool) if games is None else games.drawn[game_indices]
        self._series_ids = compute_series_ids(games, game_indices)
        if seat_codes is None:
            seat_codes = read_seat_codes(games, game_indices)
        self._has_series = bool(self._series_ids.max(initial=-1) >= 0)
        if self._has_series:
            classes = CovariateClasses.create_trivial(game_count)
        else:
            codes = [faction_codes, seat_codes, view_codes, is_included, self.is_draw]
            codes += [get_attribute_codes(games, name, game_indices) for name in adjust_for]
            classes = group_covariates(games, game_indices, *codes)
        self.classes, examples = classes, classes.examples
        example_games = game_indices[examples]

        terms = {
            "faction": build_matchup_columns(faction_codes[examples], classes.sizes),
            "side": build_seat_columns(seat_codes[examples]),
            "view": build_contrast_matrix(view_codes[examples]),
        }
        base_column_count = sum(block.shape[1] for block in terms.values())
        for attribute in adjust_for:
            assert games is not None
            terms[attribute] = build_attribute_columns(
                games, attribute, example_games, terms["faction"], terms["side"]
            )
        fixed_design = stack_columns(terms.values())
        fixed_penalties = np.full(fixed_design.shape[1], ADJUSTMENT_PENALTY)
        fixed_penalties[:base_column_count] = WEAK_L2_PENALTY

        offsets = np.zeros(len(classes))
        if games is not None:
            population_indices = game_indices if peers is None else peers
            offsets = compute_skill_offsets(games, example_games, population_indices)
        is_included, is_draw = is_included[examples], self.is_draw[examples]
        responses = 1 - is_draw / 2
        coefficients = fit_logistic(
            fixed_design, offsets, responses, is_included * classes.sizes, fixed_penalties
        )
        if omitted_term:
            is_kept = [name != omitted_term for name in terms]
            coefficients *= np.repeat(is_kept, [block.shape[1] for block in terms.values()])
        log_odds = offsets + fixed_design @ coefficients
        probabilities = expit(log_odds)
        self.by_class = FittedValues(
            is_included,
            is_draw,
            log_odds,
            probabilities,
            residuals=is_included * (responses - probabilities),
            weights=is_included * probabilities * (1 - probabilities),
            variances=is_included * compute_response_variances(probabilities, is_draw),
        )

        if omitted_term:  # Its interactions, such as with the map, would absorb it in a test.
            fixed_design, fixed_penalties = fixed_design[:, :0], fixed_penalties[:0]
        self._fixed_design, self._fixed_penalties = fixed_design, fixed_penalties
        if games is None:
            ratings = fixed_design[:, :0]
        else:
            ratings = build_rating_column(games, example_games, classes.sizes)
        skill_terms = build_skill_columns(games, example_games)
        skill_columns = stack_columns(skill_terms.values())
        self.design = stack_columns([fixed_design, ratings, skill_columns])
        self._penalties = build_penalties(self.design, skill_columns, PLAYER_PENALTY_IN_TESTS)
        self.term_names = [
            "first move" if name == "side" and has_implicit_seats(games) else name
            for name, block in ({"rating": ratings} | terms | skill_terms).items()
            if block.shape[1]
        ]

    @cached_property
    def responses(self) -> FloatArray:
        return 1 - self.is_draw / 2

    @cached_property
    def log_odds(self) -> FloatArray:
        return self.classes.expand_rows(self.by_class.log_odds)

    @cached_property
    def win_probabilities(self) -> FloatArray:
        return self.classes.expand_rows(self.by_class.win_probabilities)

    @cached_property
    def residuals(self) -> FloatArray:
        return self.classes.expand_rows(self.by_class.residuals)

    @cached_property
    def weights(self) -> FloatArray:
        return self.classes.expand_rows(self.by_class.weights)

    @cached_property
    def variances(self) -> FloatArray:
        return self.classes.expand_rows(self.by_class.variances)

    @cached_property
    def _series_variance(self) -> SeriesVariance:
        return SeriesVariance(self._series_ids, self.residuals, self.variances)

    def compute_design_effects(self, columns: DesignMatrix) -> FloatArray:
        """Return the factor, at least 1, by which series inflate each column's score variance.

        `columns` is dense or sparse, with shape (game_count, pattern_count).
        """
        if not self._has_series:
            return np.ones(columns.shape[1])
        return self._series_variance.compute_design_effects(columns)

    def compute_unadjusted_z(self, columns: FloatArray) -> FloatArray:
        """Return the z statistic of each of `columns` as given, allowing for series."""
        rows = self.is_included & columns.any(1)
        z = compute_z_scores(columns[rows], self.log_odds[rows], self.is_draw[rows])
        return z / np.sqrt(self.compute_design_effects(columns))

    @cached_property
    def _class_weights(self) -> FloatArray:
        return self.by_class.weights * self.classes.sizes

    @cached_property
    def solver(self) -> RidgeSolver:
        return create_ridge_solver(self.design, self._class_weights, self._penalties)

    @cached_property
    def _fixed_solver(self) -> RidgeSolver:
        return create_ridge_solver(self._fixed_design, self._class_weights, self._fixed_penalties)

    @cached_property
    def _weighted_transpose(self) -> sparse.csc_array:
        return scale_rows(self.design, self.by_class.weights).T

    @cached_property
    def _weighted_fixed_transpose(self) -> DesignMatrix:
        transpose = scale_rows(self._fixed_design, self.by_class.weights).T
        return transpose.toarray() if transpose.shape[0] < _MIN_SPARSE_COLUMNS else transpose

    def select_fixed_columns(self, max_count: int) -> tuple[sparse.csr_array, FloatArray]:
        """Return the `max_count` fixed columns with the most games, and their penalties.

        The columns have a row for each covariate class.
        """
        game_counts = count_column_games(self._fixed_design, self.classes.sizes)
        columns = np.sort(np.argsort(-game_counts, kind="stable")[:max_count])
        return self._fixed_design[:, columns], self._fixed_penalties[columns]

    def _regress_on_terms(self, sums: IntArray) -> FloatArray:
        """Return each class's fitted contrasts, from the dense `sums` of contrasts by class."""
        if not len(self._penalties):
            return np.zeros(sums.shape)
        return self.design @ self.solver(self._weighted_transpose @ sums)

    def residualize(self, contrasts: Contrasts) -> FloatArray:
        """Return the residuals of a weighted ridge regression of each column on all model terms.

        `contrasts` and the result have shape (game_count, pattern_count).
        """
        sums, _ = self.classes.sum_contrasts(contrasts)
        columns = self.classes.expand_rows(self._regress_on_terms(sums))
        np.subtract(contrasts, columns, out=columns)
        columns[~self.is_included] = 0
        return columns

    def compute_score_z(self, contrasts: DesignMatrix) -> FloatArray:
        """Return each pattern's signed z statistic for an effect beyond the null model.

        `contrasts` is dense or sparse, with shape (game_count, pattern_count). A statistic is 0 if
        residualizing reverses the effect's sign.
        """
        sums, absolute_sums = self.classes.sum_contrasts(contrasts)
        block_size = max(1, _TEST_BLOCK_CELLS // max(1, len(self.classes)))
        z = np.zeros(contrasts.shape[1])
        for start in range(0, len(z), block_size):
            columns = slice(start, start + block_size)
            blocks = (_to_dense(matrix[:, columns]) for matrix in (sums, absolute_sums))
            z[columns] = self.compute_block_z(*blocks)
        return z

    def compute_block_z(self, sums: IntArray, absolute_sums: IntArray) -> FloatArray:
        """Implement `compute_score_z` for the dense result of `classes.sum_contrasts`."""
        classes, fitted = self.classes, self.by_class
        if classes.is_trivial:
            z = self.compute_unadjusted_z(self.residualize(sums))
        else:
            columns = _CONTRAST_VALUES[:, None, None] - self._regress_on_terms(sums)
            counts = classes.tabulate_contrasts(sums, absolute_sums) * fitted.is_included[:, None]
            z = compute_z_scores(
                np.concatenate(columns),
                np.tile(fitted.log_odds, len(_CONTRAST_VALUES)),
                np.tile(fitted.is_draw, len(_CONTRAST_VALUES)),
                np.concatenate(counts),
            )
        return z * (z * (fitted.residuals @ sums) > 0)

    def compute_fixed_cross_products(self, rows: slice, sums: DesignMatrix) -> FloatArray:
        """Return X'WC over the classes `rows`, shape (fixed_column_count, pattern_count).

        X is the fixed terms' design, W the weights, and C the contrasts. `sums` has their sums in
        each class of `rows`, and is dense or sparse.
        """
        return _to_dense(self._weighted_fixed_transpose[:, rows] @ sums)

    def compute_explained_information(self, cross_products: FloatArray) -> FloatArray:
        """Return the part of each pattern's Fisher information that the fixed terms explain.

        `cross_products` is `compute_fixed_cross_products`, summed over all classes.
        """
        return (cross_products * self._fixed_solver(cross_products)).sum(0)
