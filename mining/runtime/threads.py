"""Runs independent stages of a job, which mostly release the GIL, on the threads of its budget."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from threading import Event

lazy from threadpoolctl import threadpool_limits

from mining.runtime.limits import Budget
from mining.runtime.row_blocks import kernel_thread_count

_PROGRESS_INTERVAL_SECONDS = 0.025
# With fewer games, array operations are too short for threads to gain from releasing the GIL.
_MIN_THREADED_GAMES = 15_000


def limit_threads(budget: Budget, game_count: int) -> Budget:
    """Return `budget`, with one thread if tasks on `game_count` games in all are too small."""
    return budget if game_count >= _MIN_THREADED_GAMES else replace(budget, threads=1)


def run_in_threads[T](tasks: Sequence[Callable[[Budget], T]], budget: Budget) -> list[T]:
    """Return the outputs of `tasks`, which start in order and must share no mutable state.

    Only the calling thread calls `budget.on_progress`. If that or a task raises an exception, each
    other task stops at its next progress report, and the exception propagates.
    """
    thread_count = min(budget.threads, len(tasks))
    if thread_count <= 1:
        stages = budget.split_progress(len(tasks))
        return [task(stage) for task, stage in zip(tasks, stages, strict=True)]
    fractions, is_cancelled = [0.0] * len(tasks), Event()

    def record_progress(index: int, fraction: float) -> None:
        if is_cancelled.is_set():
            raise CancelledError
        fractions[index] = fraction

    def run_task(index: int) -> T:
        threads, on_progress = budget.threads // thread_count, partial(record_progress, index)
        on_progress(0)
        with kernel_thread_count.set(threads):
            output = tasks[index](replace(budget, threads=threads, on_progress=on_progress))
        on_progress(1)
        return output

    # The threads of BLAS would compete with the tasks for the same cores.
    with threadpool_limits(1), ThreadPoolExecutor(thread_count) as executor:
        try:
            futures = [executor.submit(run_task, index) for index in range(len(tasks))]
            pending = set(futures)
            while pending:
                done, pending = wait(pending, _PROGRESS_INTERVAL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                budget.report_progress(sum(fractions) / len(tasks))
        finally:
            is_cancelled.set()
    return [future.result() for future in futures]
