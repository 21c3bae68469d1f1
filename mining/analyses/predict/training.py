"""Trains and cross-validates the stage models of `predict`. The entry point is `TrainingSet`."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
lazy from scipy import sparse

from mining.analyses.predict.baseline import compute_sample_seat_contrasts, select_matchups
from mining.analyses.predict.model import (
    COUNT_SCALE,
    StageModel,
    count_actions,
    truncate_sequences,
)
from mining.analyses.predict.quality import FOLD_COUNT, list_folds, measure_quality
from mining.analyses.predict.skill import SkillDesign
from mining.inference.candidates import mine_frequent_patterns
from mining.inference.sample import AnalysisSample
from mining.model.items import Item
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, FloatArray, IntArray, Mask
from mining.runtime.arrays import compute_row_ids
from mining.runtime.limits import Budget
from mining.runtime.native import UNBOUNDED
from mining.runtime.threads import run_in_threads
from mining.search.spec import PatternConstraints
from mining.stats.logistic import fit_cross_validated

MIN_TRAINING_GAMES, MAX_TRAINING_GAMES = 30, 40_000
MAX_ACTIONS, MAX_PATTERNS, MAX_STAGES = 150, 400, 8
# Each stage takes about 200 MB while it is fitted.
MAX_CONCURRENT_STAGES = 4
# Features are selected on this many games, from the start of the shuffled training set.
FEATURE_SAMPLE_SIZE = 5000
# Candidates for a weight's prior variance. The smallest leaves only the match-up with any effect.
PRIOR_VARIANCES = (3e-5, 3e-4, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
_SEED = 0


@dataclass(frozen=True)
class _GameColumns:
    """The training data other than the actions, with one row for each game."""

    faction_codes: Codes
    seat_contrasts: FloatArray
    responses: FloatArray
    skill_design: SkillDesign


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The shuffled training games. A stage's model does not depend on which others are trained."""

    sequences: Sequences
    columns: _GameColumns
    last_steps: IntArray  # Of each game.
    horizons: list[int]  # The last step of each stage but the final one, in ascending order.

    @classmethod
    def from_sample(cls, sample: AnalysisSample, skill_design: SkillDesign) -> TrainingSet:
        """Return the last MAX_TRAINING_GAMES included games of `sample`."""
        included_games = np.flatnonzero(sample.is_included)[-MAX_TRAINING_GAMES:]
        indices = np.random.default_rng(_SEED).permutation(included_games)
        sequences = _filter_frequent_actions(sample.sequences.take(indices))
        columns = _GameColumns(
            sample.faction_codes[indices],
            compute_sample_seat_contrasts(sample)[indices],
            1 - sample.drawn[indices] / 2,
            skill_design.take_games(indices),
        )
        last_steps = np.zeros(len(sequences), np.int64)
        np.maximum.at(last_steps, compute_row_ids(sequences.offsets), sequences.last.astype(int))
        return cls(sequences, columns, last_steps, _choose_horizons(last_steps))

    def train_stages(self, stage_indices: list[int], budget: Budget) -> dict[int, StageModel]:
        """Return the model of each of `stage_indices`, which are at most len(horizons)."""
        import scipy.linalg  # noqa: F401  threadpool_limits affects only libraries that are loaded.

        tasks = [partial(self._train_stage, index) for index in stage_indices]
        budget = replace(budget, threads=min(budget.threads, MAX_CONCURRENT_STAGES))
        # On fits this small, BLAS threads would spin and take eight times as long.
        with threadpool_limits(1):
            return dict(zip(stage_indices, run_in_threads(tasks, budget), strict=True))

    def _train_stage(self, index: int, budget: Budget) -> StageModel:
        start, horizon = [0, *self.horizons][index], [*self.horizons, None][index]
        last_steps, rng = self.last_steps, np.random.default_rng(_SEED).spawn(index + 1)[index]
        # Half of the games are truncated at the horizon, and the rest at a random stage step.
        upper_bounds = np.maximum(start + 1, horizon or last_steps)
        random_steps = rng.integers(start, upper_bounds, len(last_steps)) + 1
        is_at_horizon = rng.random(len(last_steps)) < 0.5
        end_steps = np.where(is_at_horizon, horizon or UNBOUNDED, random_steps).clip(max=last_steps)
        is_running = last_steps > start if start else last_steps >= 0
        truncated = truncate_sequences(self.sequences, end_steps)
        budget = budget.slice_progress(0, 0)
        return _fit_stage(truncated, self.columns, is_running, start + 1, horizon, budget)


def _filter_frequent_actions(sequences: Sequences) -> Sequences:
    """Return `sequences` with only their MAX_ACTIONS most frequent actions, without windows."""
    action_counts: Counter[Item] = Counter()
    item_counts = np.bincount(sequences.item, minlength=len(sequences.names)).tolist()
    for item, count in zip(sequences.alphabet.items, item_counts, strict=True):
        action_counts[item.remove_window().replace_side("+")] += count
    return sequences.project_onto_items(item for item, _ in action_counts.most_common(MAX_ACTIONS))


def _choose_horizons(last_steps: IntArray) -> list[int]:
    """Return the largest steps of 1, 2, 3, 4, 6, 8, 12, ... that a fifth of the games exceed."""
    candidates = sorted({1, *(base << shift for base in (2, 3) for shift in range(58))})
    min_games = max(MIN_TRAINING_GAMES, len(last_steps) // 5)
    return [step for step in candidates if (last_steps > step).sum() >= min_games][1 - MAX_STAGES :]


def _fit_stage(
    sequences: Sequences,
    columns: _GameColumns,
    is_running: Mask,
    first_step: int,
    horizon: int | None,
    budget: Budget,
) -> StageModel:
    """Fit one stage to all `sequences`, and measure its quality on those that `is_running`."""
    stage = _select_features(sequences, columns.faction_codes, budget)
    features = stage.build_features(sequences, columns.seat_contrasts, budget)
    baseline_features = features[:, : 1 + len(stage.matchups)].copy()
    baseline_weights, baseline_log_odds = fit_cross_validated(
        baseline_features, columns.responses, PRIOR_VARIANCES[-1:], FOLD_COUNT
    )
    weights, log_odds = fit_cross_validated(
        features, columns.responses, PRIOR_VARIANCES, FOLD_COUNT
    )
    if columns.skill_design.names:
        scale, skill_weights, log_odds = _fit_skills(columns, log_odds)
        weights = scale * weights
        stage = replace(stage, skills=columns.skill_design.to_skills(skill_weights))
    quality = measure_quality(
        log_odds[is_running],
        baseline_log_odds[is_running],
        columns.responses[is_running],
        first_step,
        horizon,
    )
    return replace(
        stage,
        horizon=horizon,
        weights=weights.tolist(),
        baseline_weights=baseline_weights.tolist(),
        quality=quality,
    )


def _fit_skills(
    columns: _GameColumns, log_odds: FloatArray
) -> tuple[float, FloatArray, FloatArray]:
    """Fit skill jointly with a factor on a stage's held-out `log_odds`.

    Return the factor, the skill coefficients, and the cross-validated log-odds of both together.
    """
    design, covariates = columns.skill_design, sparse.csr_array(log_odds[:, None])

    def fit_without(fold: slice) -> tuple[float, FloatArray]:
        is_included = np.ones(len(log_odds), bool)
        is_included[fold] = False
        slopes, weights = design.fit_coefficients(
            covariates, np.ones(1), log_odds, columns.responses, is_included
        )
        return 1 + float(slopes[0]), weights

    held_out_log_odds = np.zeros(len(log_odds))
    for fold in list_folds(len(log_odds)):
        scale, weights = fit_without(fold)
        held_out_log_odds[fold] = scale * log_odds[fold] + design.matrix[fold] @ weights
    return *fit_without(slice(0)), held_out_log_odds


def _select_features(sequences: Sequences, faction_codes: Codes, budget: Budget) -> StageModel:
    """Return an unfitted model. Results are not used, so cross-validation stays unbiased."""
    sample = sequences.take(np.arange(min(FEATURE_SAMPLE_SIZE, len(sequences))))
    faction_codes = faction_codes[:FEATURE_SAMPLE_SIZE]
    actions = [item for item in sequences.alphabet.items if item.side == "+"]
    counts = count_actions(sample, actions)
    side_counts = np.count_nonzero(counts, axis=(0, 1))
    mean_counts = counts.sum((0, 1)) / np.maximum(side_counts, 1)

    action_factions, matchups = select_matchups(
        [counts[:, 0], counts[:, 1]], faction_codes, len(sequences)
    )

    constraints, min_games = (
        PatternConstraints(min_items=2, max_items=2),
        max(10, len(sample) // 100),
    )
    patterns = mine_frequent_patterns(sample, constraints, min_games, budget)
    most_discordant = np.argsort(patterns.both - patterns.games, kind="stable")[:MAX_PATTERNS]
    return StageModel(
        horizon=None,
        actions=actions,
        count_scales=(COUNT_SCALE / np.maximum(1, mean_counts / 2)).tolist(),
        faction_of=action_factions,
        matchups=matchups,
        patterns=[patterns.get_steps(index) for index in most_discordant],
        weights=[],
        baseline_weights=[],
        quality=None,
        skills={},
    )
