"""Fits and cross-validates the model of drafts. The entry point is `train_draft_model`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from mining.analyses.predict.baseline import (
    build_baseline_features,
    compute_sample_seat_contrasts,
    select_matchups,
)
from mining.analyses.predict.draft_model import DraftModel, DraftRules
from mining.analyses.predict.quality import list_folds, measure_quality
from mining.analyses.predict.roles import Roles
from mining.analyses.predict.skill import SkillDesign
from mining.inference.parts.action_effects import fit_action_effects
from mining.inference.parts.pair_effects import fit_pair_effects
from mining.inference.parts.side_actions import SideActions
from mining.inference.sample import AnalysisSample
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.limits import Budget
from mining.runtime.threads import run_in_threads
from mining.stats.design_columns import WEAK_L2_PENALTY
from mining.stats.logistic import fit_logistic
from mining.stats.significance import compute_log_loss

# Cross-validation stops after the fold that brings the held-out games to this number.
MIN_HELD_OUT_GAMES = 10_000
# The quantiles of the picks per side that bound a complete draft.
PICK_COUNT_QUANTILES = 0.05, 0.95
# Picks are exclusive if both sides share an action at most this often, relative to chance.
MAX_EXCLUSIVE_OVERLAP = 0.1
# Candidates for the factor on all pair terms, which overfit where the same sets of actions recur.
PAIR_SCALES = 0, 0.25, 0.5, 0.75, 1
# Each fit has its own copy of the games' actions.
MAX_CONCURRENT_FITS = 2
_EVALUATION_BLOCK_SIZE = 5000


@dataclass(eq=False)
class _Baseline:
    """A `BaselineModel` with only the terms that a position determines."""

    is_included: Mask
    is_draw: Mask
    responses: FloatArray
    log_odds: FloatArray
    design: sparse.csr_array

    def select_fixed_columns(self, max_count: int) -> tuple[sparse.csr_array, FloatArray]:
        """Return all columns, which `select_matchups` has limited, and their penalties."""
        return self.design, np.full(self.design.shape[1], WEAK_L2_PENALTY)


class _DraftFit(NamedTuple):
    model: DraftModel  # With unscaled pair terms.
    # Of the fixed terms and the actions: the coefficients without pairs, and what pairs add.
    unpaired_weights: FloatArray
    corrections: FloatArray
    skill_weights: FloatArray

    def scale_pairs(self, scale: float) -> DraftModel:
        """Return `model` with its pair terms multiplied by `scale`."""
        weights = (self.unpaired_weights + scale * self.corrections).tolist()
        fixed_count = len(self.model.fixed_weights)
        return replace(
            self.model,
            fixed_weights=weights[:fixed_count],
            action_weights=weights[fixed_count:],
            pair_weights=(scale * self.model.pair_matrices).tolist(),
        )


def train_draft_model(
    sample: AnalysisSample, skill_design: SkillDesign, budget: Budget
) -> DraftModel:
    """Fit the parts model to all games of `sample`, and measure its quality by refitting."""
    actions = SideActions.from_sequences(sample.untimed.sequences)
    side_counts, seat_contrasts = (
        [actions.first, actions.second],
        compute_sample_seat_contrasts(sample),
    )
    faction_of, matchups = select_matchups(side_counts, sample.faction_codes, len(sample))
    features = build_baseline_features(side_counts, seat_contrasts, faction_of, matchups)
    rules, responses = _estimate_rules(actions), 1 - sample.drawn / 2

    def fit_model(rows: Indices, budget: Budget) -> _DraftFit:
        design, is_included = (
            sparse.csr_array(features[rows], dtype=float),
            np.ones(len(rows), bool),
        )
        fixed_count, training_actions = design.shape[1], actions.take_games(rows)
        zeros, penalties = np.zeros(len(rows)), np.full(fixed_count, WEAK_L2_PENALTY)
        baseline_weights = fit_logistic(design, zeros, responses[rows], is_included, penalties)
        baseline = _Baseline(is_included, sample.drawn[rows], responses[rows], zeros, design)
        effects, skill_weights = fit_action_effects(baseline, training_actions), np.zeros(0)
        if skill_design.names:
            skills = skill_design.take_games(rows)
            _, skill_weights = skills.fit_coefficients(
                effects.design, effects.penalties, zeros, responses[rows], is_included
            )
            baseline = replace(baseline, log_odds=skills.matrix @ skill_weights)
            effects = fit_action_effects(baseline, training_actions)
        pairs = fit_pair_effects(effects, budget)
        weights = effects.all_coefficients + pairs.main_effect_corrections
        model = DraftModel(
            actions=actions.items,
            faction_of=faction_of,
            matchups=matchups,
            fixed_weights=weights[:fixed_count].tolist(),
            baseline_weights=baseline_weights.tolist(),
            action_weights=weights[fixed_count:].tolist(),
            pair_weights=[matrix.tolist() for matrix in pairs.build_matrices()],
            rules=rules,
            skills=skill_design.to_skills(skill_weights),
            roles=Roles({}, False),
            quality=None,
        )
        return _DraftFit(
            model, effects.all_coefficients, pairs.main_effect_corrections, skill_weights
        )

    order = np.random.default_rng(0).permutation(len(sample))
    folds = [fold for fold in list_folds(len(order)) if fold.start < MIN_HELD_OUT_GAMES]
    paired_log_odds, unpaired_log_odds, baseline_log_odds = np.zeros((3, len(sample)))
    training_rows = [np.sort(np.delete(order, fold)) for fold in folds]
    full_fit, *fold_fits = run_in_threads(
        [partial(fit_model, rows) for rows in (np.arange(len(sample)), *training_rows)],
        replace(budget, threads=min(budget.threads, MAX_CONCURRENT_FITS)),
    )
    for fold, (model, unpaired_weights, _, skill_weights) in zip(folds, fold_fits, strict=True):
        for rows in np.array_split(order[fold], len(order[fold]) // _EVALUATION_BLOCK_SIZE + 1):
            picks = np.stack([counts[rows].astype(bool).toarray() for counts in side_counts])
            offsets = skill_design.matrix[rows] @ skill_weights
            design = sparse.hstack([sparse.csr_array(features[rows]), actions.contrasts[rows]])
            unpaired_log_odds[rows] = design @ unpaired_weights + offsets
            paired_log_odds[rows] = model.compute_log_odds(
                picks, np.zeros_like(picks[0]), seat_contrasts[rows], offsets
            )
            baseline_log_odds[rows] = features[rows] @ np.array(model.baseline_weights)
    held_out = order[: folds[-1].stop]
    log_odds_by_scale = {
        scale: ((1 - scale) * unpaired_log_odds + scale * paired_log_odds)[held_out]
        for scale in PAIR_SCALES
    }
    pair_scale = min(
        PAIR_SCALES,
        key=lambda scale: compute_log_loss(log_odds_by_scale[scale], responses[held_out]),
    )
    model = full_fit.scale_pairs(pair_scale)
    quality = measure_quality(
        log_odds_by_scale[pair_scale], baseline_log_odds[held_out], responses[held_out]
    )
    return replace(model, roles=Roles.from_sample(sample), quality=quality)


def _estimate_rules(actions: SideActions) -> DraftRules:
    """Return the pick frequencies, the picks per side and the exclusivity that `actions` show."""
    pick_counts = np.stack([np.diff(actions.first.indptr), np.diff(actions.second.indptr)])
    sizes = pick_counts[pick_counts > 0] if pick_counts.any() else np.zeros(1)
    min_count, max_count = np.quantile(sizes, PICK_COUNT_QUANTILES, method="nearest")
    side_totals = (actions.first + actions.second).astype(float).sum(0)
    frequencies = side_totals / len(sizes)
    two_sided_count = int(pick_counts.all(0).sum())
    chance_overlap = two_sided_count * frequencies @ frequencies
    overlap = (actions.first * actions.second).count_nonzero()
    return DraftRules(
        pick_frequencies=frequencies.tolist(),
        min_pick_count=int(min_count),
        max_pick_count=int(max_count),
        is_exclusive=bool(overlap <= MAX_EXCLUSIVE_OVERLAP * chance_overlap),
        is_one_sided=bool(2 * two_sided_count < pick_counts.any(0).sum()),
    )
