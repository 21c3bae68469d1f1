"""Runs an analysis's independent subtasks as partitions, which other workers can compute."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from mining.runtime.limits import Budget
from mining.runtime.partitions import Partitions
from mining.schema.lossless import deserialize_losslessly, serialize_losslessly


class Subtask[T](NamedTuple):
    """`compute` meets the contract of `Partitions`, and `serialize_losslessly` takes its output."""

    cost: float  # An estimate of its duration, in any unit that all subtasks share.
    compute: Callable[[Budget], T]


def run_subtasks[T](subtasks: Sequence[Subtask[T]], budget: Budget) -> list[T]:
    """Return the outputs in the order of `subtasks`. They start in descending order of cost."""
    order = sorted(range(len(subtasks)), key=lambda index: -subtasks[index].cost)
    bounds = list(accumulate((subtasks[index].cost for index in order), initial=0.0))
    total_cost = bounds[-1] or 1

    def compute_partition(rank: int) -> T:
        stage = budget.slice_progress(bounds[rank] / total_cost, bounds[rank + 1] / total_cost)
        stage.report_progress(0)
        return subtasks[order[rank]].compute(stage)

    outputs = budget.map_partitions(
        Partitions(len(order), compute_partition, serialize_losslessly, deserialize_losslessly)
    )
    outputs_by_index = dict(zip(order, outputs, strict=True))
    return [outputs_by_index[index] for index in range(len(subtasks))]
