"""The fit of ratings and player skill. The entry point is `compute_skill_offsets`."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
lazy from scipy import sparse

from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices, IntArray
from mining.stats.design_columns import (
    build_matchup_columns,
    build_penalties,
    build_rating_column,
    build_seat_columns,
    build_skill_columns,
    get_attribute_codes,
    group_covariates,
    has_skill_terms,
    read_seat_codes,
)
from mining.stats.logistic import fit_logistic
from mining.stats.sparse_rows import stack_columns

INITIAL_PLAYER_PENALTY = 3.0
# In a dataset above MAX_SKILL_FIT_GAMES, skill for a smaller selection is fitted on that selection
# and the RECENT_GAME_COUNT games stored last.
MAX_SKILL_FIT_GAMES, RECENT_GAME_COUNT = 100_000, 10_000

# Each dataset's latest skill fit: the indices of the fitted games, and their offsets.
_skill_offset_cache: WeakKeyDictionary[Games, tuple[Indices, FloatArray]] = WeakKeyDictionary()


def compute_skill_offsets(
    games: Games, game_indices: Indices, population_indices: Indices | None = None
) -> FloatArray:
    """Return the log-odds that rating and skill give the first side of each of `game_indices`.

    Skill is fitted on the whole dataset, subject to MAX_SKILL_FIT_GAMES. `population_indices` is
    the analysis's whole selection, a superset of `game_indices`, so that its match-ups share a fit.
    """
    if not has_skill_terms(games):
        return np.zeros(len(game_indices))
    fit_indices = game_indices if population_indices is None else population_indices
    if len(games) > MAX_SKILL_FIT_GAMES > len(fit_indices):
        fit_indices = np.union1d(fit_indices, np.arange(len(games) - RECENT_GAME_COUNT, len(games)))
    else:
        fit_indices = np.arange(len(games))
    cached = _skill_offset_cache.get(games)
    if not cached or not np.array_equal(cached[0], fit_indices):
        cached = _skill_offset_cache[games] = fit_indices, _fit_skill_offsets(games, fit_indices)
    return cached[1][np.searchsorted(fit_indices, game_indices)]


class SkillFit(NamedTuple):
    """A fitted skill model. The columns of `design` are match-ups, seats, rating and skill."""

    design: "sparse.csr_array"  # noqa: UP037 (quoted, since a NamedTuple would import SciPy)
    skill_columns: "sparse.csr_array"  # noqa: UP037
    responses: FloatArray
    initial_penalties: FloatArray
    coefficients: FloatArray


def fit_skill_model(
    games: Games,
    game_indices: Indices,
    rating_column: sparse.csr_array,
    game_counts: IntArray | None = None,
) -> SkillFit:
    """Fit match-ups, seats, `rating_column` and skill jointly to the games `game_indices`.

    `game_counts` is the number of games that each of them stands for, by default 1.
    """
    fixed_blocks = [
        build_matchup_columns(get_attribute_codes(games, "faction", game_indices), game_counts),
        build_seat_columns(read_seat_codes(games, game_indices)),
    ]
    skill_columns = stack_columns(build_skill_columns(games, game_indices).values())
    design = stack_columns([*fixed_blocks, rating_column, skill_columns])
    responses = 1 - games.drawn[game_indices] / 2
    penalties = build_penalties(design, skill_columns, INITIAL_PLAYER_PENALTY)
    coefficients = fit_logistic(
        design,
        offsets=np.zeros(len(game_indices)),
        responses=responses,
        row_weights=games.finished[game_indices] * (1 if game_counts is None else game_counts),
        penalties=penalties,
        random_effect_count=skill_columns.shape[1],
    )
    return SkillFit(design, skill_columns, responses, penalties, coefficients)


def _fit_skill_offsets(games: Games, game_indices: Indices) -> FloatArray:
    """Fit the skill model, and return the log-odds of its rating and skill terms."""
    classes = group_covariates(
        games,
        game_indices,
        get_attribute_codes(games, "faction", game_indices),
        read_seat_codes(games, game_indices),
        games.drawn[game_indices],
        games.finished[game_indices],
    )
    examples = game_indices[classes.examples]
    rating_column = build_rating_column(games, examples, classes.sizes)
    design, skill_columns, *_, coefficients = fit_skill_model(
        games, examples, rating_column, classes.sizes
    )
    coefficients[: design.shape[1] - rating_column.shape[1] - skill_columns.shape[1]] = 0
    return classes.expand_rows(design @ coefficients)
