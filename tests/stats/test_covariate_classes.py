"""A null model on covariate classes gives the results of one with a row for each game."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy import sparse

from mining.inference.score_statistics import ScoreStatistics
from mining.stats import covariate_classes
from mining.stats.null_model import NullModel

GAME_COUNT = 900


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_statistics_do_not_depend_on_the_classes(monkeypatch, convert):
    rng = np.random.default_rng(0)
    factions, view_codes = rng.integers(4, size=(GAME_COUNT, 2)), rng.random((GAME_COUNT, 2)) < 0.3
    arguments = None, np.arange(GAME_COUNT), factions, view_codes, rng.random(GAME_COUNT) < 0.9
    contrasts = rng.choice(np.int8([-1, 0, 1]), (GAME_COUNT, 4), p=[0.15, 0.6, 0.25])
    grouped = NullModel(*arguments)
    monkeypatch.setattr(covariate_classes, "_MIN_MEAN_CLASS_SIZE", GAME_COUNT)
    ungrouped = NullModel(*arguments)
    assert ungrouped.classes.is_trivial
    assert not grouped.classes.is_trivial
    results = [
        [
            model.log_odds,
            model.residualize(contrasts),
            model.compute_score_z(convert(contrasts)),
            astuple(ScoreStatistics.from_contrasts(convert(contrasts), model)),
        ]
        for model in (grouped, ungrouped)
    ]
    for actual, expected in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-8)
