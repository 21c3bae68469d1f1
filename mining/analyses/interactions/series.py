"""The correction of the pairs' standard errors for games of one series."""

from dataclasses import replace

import numpy as np

from mining.inference.parts.pair_effects import PAIR_KINDS, PairEffects, list_pairs
from mining.inference.sample import AnalysisSample
from mining.runtime.limits import Budget
from mining.stats.series import compute_series_ids
from mining.stats.shrinkage import MixturePrior


def adjust_for_series(effects: PairEffects, sample: AnalysisSample, budget: Budget) -> PairEffects:
    """Return `effects` with cluster-robust `standard_errors`, and `priors` refitted to them."""
    if not (compute_series_ids(sample.games, sample.game_indices) >= 0).any():
        return effects
    first, second = effects.actions.first.tocsc(), effects.actions.second.tocsc()
    lower, higher = list_pairs(len(effects.actions.items))
    errors = effects.standard_errors.copy()
    for kind, tested in enumerate(effects.is_tested):
        partners = (first, second) if PAIR_KINDS[kind] == "synergy" else (second, first)
        # One batch for each action bounds the memory.
        for action in np.unique(lower[tested]).tolist():
            budget.report_progress((kind + action / first.shape[1]) / len(PAIR_KINDS))
            pairs = np.flatnonzero(tested & (lower == action))
            first_columns, second_columns = (
                partner[:, higher[pairs]] * own[:, [action]].toarray()
                for own, partner in zip((first, second), partners, strict=True)
            )
            contrasts = first_columns.tocsr() - second_columns.tocsr()
            errors[kind, pairs] *= np.sqrt(sample.null_model.compute_design_effects(contrasts))
    priors = [
        MixturePrior.from_observations(effects.edges[kind, tested], errors[kind, tested])
        for kind, tested in enumerate(effects.is_tested)
    ]
    return replace(effects, standard_errors=errors, priors=priors)
