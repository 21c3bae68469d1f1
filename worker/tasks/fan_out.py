"""Shares the partitions of an analysis or an import between its root task and other workers."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from celery import group, signature
from redis import RedisError

from mining.runtime.limits import Budget
from mining.runtime.partitions import Partitions, compute_sequentially
from worker.queue.context import TaskContext
from worker.queue.ranges import SharedRanges


class _PartitionsExhausted(Exception):
    """Ends an assisting task, whose part of the job is over."""


@contextmanager
def share_partitions(context: TaskContext) -> Iterator[Budget]:
    """Yield the root task's budget, and send every other worker a task if the job is not quick."""
    assistant_count = len(context.store.jobs.list_nodes()) - 1
    if assistant_count < 1 and "has_ranges" not in context.job.fields:
        yield context.budget
        return

    def send_assistants() -> None:
        name, job_id = f"stratmine.{context.job.kind}.assist", context.job.id
        with suppress(RedisError):  # The root task computes what no assistant does.
            group(signature(name, (job_id, index)) for index in range(assistant_count)).delay()

    mappers: list[Any] = [partial(_gather_outputs, context)]
    timer = threading.Timer(context.store.settings.quick_milliseconds / 1000, send_assistants)
    timer.start()
    try:
        yield replace(
            context.budget,
            map_partitions=lambda work: (mappers.pop() if mappers else compute_sequentially)(work),
        )
    finally:
        timer.cancel()


def _iter_indices(ranges: SharedRanges, should_wait: bool) -> Iterator[int]:
    """Yield the partition indices that this task takes from `ranges`."""
    while indices := range(*ranges.take(should_wait)):
        yield from indices


def _gather_outputs(context: TaskContext, partitions: Partitions[Any]) -> list[Any]:
    """Compute the partitions that no assistant takes, and return the outputs of all."""
    ranges = SharedRanges(context, partitions.count, partitions.count or 1)
    outputs = {index: partitions.compute(index) for index in _iter_indices(ranges, True)}
    for name, output in context.read_outputs().items():
        outputs[int(name)] = partitions.deserialize(context.store.blobs.read_blob(output.blob))
    context.budget.report_progress(0)
    return [outputs[index] for index in range(partitions.count)]


def assist_job(context: TaskContext, run_job: Callable[[Budget], object]) -> None:
    """Call `run_job` up to its partitions, then compute and store those that remain."""

    def store_outputs(partitions: Partitions[Any]) -> list[Any]:
        ranges = SharedRanges(context, partitions.count, partitions.count or 1)
        for index in _iter_indices(ranges, False):
            data = partitions.serialize(partitions.compute(index))
            context.store_output(
                str(index), None, (context.store.blobs.write_blob(data), len(data))
            )
            ranges.taken_count = 0
        raise _PartitionsExhausted

    with suppress(_PartitionsExhausted):
        run_job(replace(context.budget, map_partitions=store_outputs))
