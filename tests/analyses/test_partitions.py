"""A partitioned analysis's answer does not depend on which process computes which partition."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mining
from mining.analyses import ANALYSES, load_analysis
from mining.analyses.actions import tier_list
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.inference.findings import PatternRates
from mining.io import synthetic
from mining.model.items import Item
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.lossless import deserialize_losslessly, serialize_losslessly
from mining.schema.records import UNSET
from mining.schema.serialization import serialize
from tests.drafts import generate_drafts
from tests.reading import parse_upload

VERSION_GROUPS = {"a": {"version": "1.0"}, "b": {"version": "1.2"}}
VIEW = {"view": {"faction": "Aurin"}}
# The analysis, its dataset, a list of its result that must not be empty, and its fields.
REQUESTS = [
    ("imbalances", "games", "patterns", {"max_items": 2}),
    ("imbalances", "games", "patterns", {"max_items": 1, "min_games": 150, **VIEW}),
    ("imbalances", "drafts", "patterns", {"max_items": 2}),
    ("imbalances", "sequences", "patterns", {"max_items": 1}),
    ("compare", "games", "patterns", {"max_items": 2, "alpha": 0.5, **VERSION_GROUPS}),
    ("openings", "games", "matrix", {"until": 120, **VIEW}),
    ("actions", "games", "rows", {"by": ["version"], **VIEW}),
    ("interactions", "games", "rows", VIEW),
]


class PartitionComputed(Exception):
    """Ends a run after it has computed one partition. The argument is the serialized output."""


@cache
def generate_dataset(name):
    if name == "drafts":
        return generate_drafts(2000)
    if name == "sequences":
        return mining.encode(generate_dataset("games"), where={"matchup": "AvB"})
    return parse_upload(synthetic.generate_event_log(3000))


def run_analysis(spec, dataset_name, budget):
    """Runs on a copy of the dataset, so that no cache of an earlier run applies."""
    return spec.run(replace(generate_dataset(dataset_name)), budget)


def create_remote_budget(spec, dataset_name, partition_counts):
    """Its `map_partitions` computes each index, in reverse order, in a separate run of `spec`."""

    def compute_in_separate_run(index):
        def compute_one_partition(partitions):
            raise PartitionComputed(partitions.serialize(partitions.compute(index)))

        with pytest.raises(PartitionComputed) as computed:
            run_analysis(spec, dataset_name, Budget(1, map_partitions=compute_one_partition))
        return computed.value.args[0]

    def map_partitions(partitions):
        partition_counts.append(partitions.count)
        outputs = map(compute_in_separate_run, reversed(range(partitions.count)))
        return list(map(partitions.deserialize, outputs))[::-1]

    return Budget(1, map_partitions=map_partitions)


def serialize_with_items(result):
    items = {}
    return serialize(result, items), list(items.items())


@pytest.mark.parametrize(("kind", "dataset_name", "list_name", "fields"), REQUESTS)
def test_partitions_from_separate_runs_give_the_same_answer(kind, dataset_name, list_name, fields):
    spec = load_analysis(kind)(**fields).resolve(generate_dataset(dataset_name))
    fractions, partition_counts = [], []
    expected = run_analysis(spec, dataset_name, Budget(1, on_progress=fractions.append))
    budget = create_remote_budget(spec, dataset_name, partition_counts)
    actual = run_analysis(spec, dataset_name, budget)
    assert getattr(expected, list_name)
    assert serialize_with_items(actual) == serialize_with_items(expected)
    assert len(partition_counts) == 1
    assert partition_counts[0] > 1
    assert 0 == min(fractions) < 0.5 < max(fractions) <= 1


def test_every_partitioned_analysis_has_a_request():
    expected = {kind for kind in ANALYSES if load_analysis(kind).is_partitioned}
    assert {kind for kind, *_ in REQUESTS} == expected


def test_the_row_limit_of_actions_applies_to_the_sum_of_partitions(monkeypatch):
    spec = tier_list.Actions(**VIEW).resolve(generate_dataset("games"))
    row_count = len(run_analysis(spec, "games", Budget(1)).rows)
    monkeypatch.setattr(tier_list, "MAX_ROWS", row_count - 1)
    for budget in (Budget(1), create_remote_budget(spec, "games", [])):
        with pytest.raises(InvalidSpec, match="more than"):
            run_analysis(spec, "games", budget)


def test_subtasks_start_in_descending_order_of_cost():
    fractions = []
    subtasks = [Subtask(cost, lambda budget: len(fractions)) for cost in (1, 5, 2)]
    assert run_subtasks(subtasks, Budget(1, on_progress=fractions.append)) == [3, 1, 2]
    assert fractions == [0, 5 / 8, 7 / 8]


@pytest.mark.parametrize(
    "value",
    [
        [float("nan"), -0.0, float("inf"), 0.1 + 0.2, 1, 1.0, True, None, UNSET, "unset", b"\0"],
        {(1, 2): ("list", []), None: {}},
        [[Item.from_parts("e8=Q", level=2, window=3, side="+")]],
        [np.float32(0.1), np.float64(0.1), np.int64(3), np.True_],
        np.arange(6, dtype=np.uint32).reshape(2, 3).T,
        np.zeros((0, 3)),
        np.ones(2, [("count", "<i4"), ("is_tested", "?")]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_lossless_serialization_preserves_types_and_values(value):
    assert repr(deserialize_losslessly(serialize_losslessly(value))) == repr(value)


def test_lossless_serialization_preserves_unset_fields():
    rates = deserialize_losslessly(serialize_losslessly(PatternRates(edge=None)))
    assert (rates.edge, rates.gap, rates.posterior.estimate) == (None, UNSET, UNSET)


@pytest.mark.parametrize("value", [{1}, np.array([None]), InvalidSpec])
def test_lossless_serialization_rejects_other_types(value):
    with pytest.raises(TypeError, match="not a dataclass"):
        serialize_losslessly(value)
