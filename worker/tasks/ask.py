"""The tasks that run an analysis."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from mining.analyses import load_analysis
from mining.runtime.limits import Budget
from mining.runtime.row_blocks import kernel_thread_count
from mining.schema.serialization import deserialize
from worker.queue.context import Outcome, TaskContext
from worker.tasks.fan_out import assist_job, share_partitions


def run_analysis_job(context: TaskContext) -> Outcome:
    """Run the analysis of the job of `context`, with other workers if it has partitions."""
    job = context.job
    is_partitioned = load_analysis(job.kind).is_partitioned
    cache_key = job.decode_field("input")["cache_key"].encode()
    get_or_train = partial(context.store.models.get_or_train, cache_key, context.budget)
    with share_partitions(context) if is_partitioned else nullcontext(context.budget) as budget:
        return Outcome(_run_analysis(context, replace(budget, get_or_compute=get_or_train)))


def assist_analysis_job(context: TaskContext, index: int) -> None:
    """Compute partitions of another worker's analysis. That worker may hold the cache's lock."""
    assist_job(context, partial(_run_analysis, context))


def _run_analysis(context: TaskContext, budget: Budget) -> object:
    """Return the result of the job's analysis on its dataset."""
    job, data = context.job, context.load_dataset()
    spec = deserialize(load_analysis(job.kind), job.decode_field("spec"))
    context.mark_loaded()
    with kernel_thread_count.set(budget.threads):
        return spec.run(data, budget)
