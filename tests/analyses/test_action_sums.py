"""The shortcuts for groups that are single actions give the results of the general code."""

import numpy as np
import pytest

import mining
from mining.analyses.actions import Actions
from mining.inference import hypothesis_tests
from mining.inference.action_index import ActionIndex
from mining.inference.action_sums import ActionSums
from mining.inference.parts.side_actions import SideActions
from mining.inference.sample import AnalysisSample
from mining.schema.validation import load_record
from tests import drafts


def create_sample(**fields):
    games = drafts.generate_drafts(3000, 0)
    return AnalysisSample.from_dataset(games, load_record(Actions, fields).resolve(games))


@pytest.mark.parametrize("fields", [{}, {"view": {"side": "blue"}}])
def test_sums_of_actions_equal_those_of_their_contrasts(fields):
    effects, indices = create_sample(**fields).action_effects, np.array([5, 7, 0])
    contrasts, sums = effects.actions.contrasts[:, indices], ActionSums(effects)
    actual = sums.sum_actions(indices, abs(contrasts).sum(0), model_weight=0.7)
    for actual_array, expected in zip(actual, sums.sum_groups(contrasts, 0.7), strict=True):
        assert actual_array == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("fields", [{}, {"view": {"side": "blue"}}])
def test_flags_of_single_actions_equal_their_matches(fields):
    sample = create_sample(**fields)
    actions = sample.side_actions
    columns = [index for index, item in enumerate(actions.items) if item.side == "+"]
    expected = np.column_stack([sample.match_pattern([[actions.items[i]]]) for i in columns])
    assert np.array_equal(actions.flags.toarray()[:, columns], expected)


def test_the_index_of_events_equals_that_of_their_sequences():
    sample = create_sample()
    actual, expected = sample.action_index, ActionIndex.from_sequences(sample.untimed.sequences)
    assert actual.list_items() == expected.list_items()
    assert np.array_equal(actual.flags.toarray(), expected.flags.toarray())


def test_tier_list_is_equal_if_the_prior_is_fitted_to_matched_patterns(monkeypatch):
    expected = mining.actions(drafts.generate_drafts(3000, 0))
    monkeypatch.setattr(SideActions, "find_indices", lambda self, items: None)
    assert mining.actions(drafts.generate_drafts(3000, 0)) == expected


def test_tier_list_is_equal_without_class_sums(monkeypatch):
    games = drafts.generate_drafts(3000, 0)
    expected = mining.actions(games)
    monkeypatch.setattr(hypothesis_tests, "_MAX_CLASS_CELLS", 0)
    assert mining.actions(games) == expected
