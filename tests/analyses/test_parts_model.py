"""The parts model recovers planted effects, and its pair design equals a plain count."""

import numpy as np
import pytest

from mining.analyses.actions import Actions
from mining.inference.parts.pair_effects import fit_pair_effects
from mining.inference.sample import AnalysisSample
from mining.runtime.limits import Budget
from tests import drafts


@pytest.fixture(scope="module")
def effects():
    games = drafts.generate_drafts(12_000)
    return AnalysisSample.from_dataset(games, Actions().resolve(games)).action_effects


def get_hero_indices(effects):
    """Return the column of each hero in `effects`."""
    return np.argsort([item.action for item in effects.actions.items])


def test_action_effects_recover_the_planted_strengths(effects):
    coefficients = effects.coefficients[get_hero_indices(effects)]
    coefficients -= coefficients[7:].mean()
    assert coefficients[:3] == pytest.approx(list(drafts.STRENGTHS.values()), abs=0.12)
    assert np.abs(coefficients[7:]).max() < 0.12


def test_pair_effects_recover_only_the_planted_pairs(effects):
    indices = get_hero_indices(effects)
    matrices = fit_pair_effects(effects, Budget()).build_matrices()
    for matrix, pair in zip(matrices, (drafts.SYNERGY, drafts.COUNTER), strict=True):
        by_hero = np.triu(matrix[np.ix_(indices, indices)])
        assert by_hero[pair] == pytest.approx(drafts.PAIR_EFFECT, abs=0.3)
        by_hero[pair] = 0
        assert np.abs(by_hero).max() < 0.15
