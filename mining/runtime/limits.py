"""Input limits, each well above real use, and the resource budget of one job."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from mining.runtime.errors import MemoryLimit, Remedy, TimeLimit
from mining.runtime.machine import count_available_cores
from mining.runtime.partitions import Partitions, compute_sequentially
from mining.runtime.progress import open_progress_bar

# A log of two million games is about 16 GB.
MAX_UNPACKED_BYTES = 64 * 2**30
# For input that is not streamed: encoded sequences, a workbook, or a file given to the library.
MAX_IN_MEMORY_BYTES = 8 * 2**30
# A larger table is read in batches of this size. Parsing one needs about three times as much.
BATCH_BYTES = 2**28
# Logs compress about 20:1, long runs of one item a few hundred to 1, and a zip bomb 1,000:1.
MAX_COMPRESSION_RATIO = 500
# Up to this decompressed size, any ratio is accepted.
MIN_UNPACKED_LIMIT_BYTES = 2**28
# One day sampled at 100 Hz is under 9 million steps.
MAX_SEQUENCE_STEPS = 10_000_000
# A game is never split between batches.
MAX_GAME_ROWS = MAX_SEQUENCE_STEPS
MAX_NAME_LENGTH = 1000
# A table with a column for each card has about 1,500.
MAX_COLUMNS = 5000
# Of objects and lists in one row of a table. Games from web APIs have fewer than 10 levels.
MAX_ROW_DEPTH = 32
# The lists of objects in one nested table, each of which becomes a child table.
MAX_CHILD_TABLES = 500
# One JSON document is decoded whole, in about ten times its size. JSON Lines are streamed.
MAX_JSON_DOCUMENT_BYTES = 2**29
# The replay of a one-hour game is about 1 MB.
MAX_REPLAY_BYTES = 32 * 2**20
# Each entry of `contains` takes one bit of a 64-bit mask in the engine, and `both_sides` takes two.
MAX_CONTAINS = 60
# Per call to `score`.
MAX_SCORED_PATTERNS, MAX_SCORED_ITEMS, MAX_SCORE_ENTRIES = 50_000, 200, 500_000

SHRINK_JOB_ADVICE = "Raise min_support or min_count, or set top, max_items or condense."
SHRINK_JOB = Remedy("shrink_job", SHRINK_JOB_ADVICE)
UNPACKED_LIMIT_MESSAGE = (
    f"The archive unpacks to more than {MAX_COMPRESSION_RATIO} times its size, or to more than "
    f"{MAX_UNPACKED_BYTES >> 30} GB ({MAX_IN_MEMORY_BYTES >> 30} GB where it is read whole). "
    "Send it in parts, or unpacked."
)


def compute_unpacked_limit(compressed_bytes: int) -> int:
    """Return the maximum decompressed size, in bytes, of an archive of `compressed_bytes`."""
    ratio_limit = MAX_COMPRESSION_RATIO * compressed_bytes
    return min(MAX_UNPACKED_BYTES, max(MIN_UNPACKED_LIMIT_BYTES, ratio_limit))


def clamp_to_memory_limit(max_bytes: int) -> int:
    """Cap the size limit `max_bytes` for input that is read into memory whole."""
    return min(max_bytes, MAX_IN_MEMORY_BYTES)


def _discard_progress(fraction: float) -> None:
    """The default `Budget.on_progress`, which does nothing."""


@dataclass(frozen=True)
class Budget:
    """The resource limits of one job. The timeout `seconds` counts from construction.

    `on_progress` is called with the completed fraction many times a second, and may raise to cancel
    the job. `patterns` is the maximum result size. `advice` ends the message of a limit error.
    """

    threads: int = field(default_factory=count_available_cores)
    seconds: float = 3600
    memory_bytes: int = 4 * 2**30
    patterns: int = 20_000_000
    on_progress: Callable[[float], None] = _discard_progress
    # A cache, shared between jobs, for expensive values such as models. The default stores nothing.
    get_or_compute: Callable[[bytes, Callable[[], bytes]], bytes] = lambda key, compute: compute()
    # Returns the outputs in index order. A worker shares a job's first call with other workers.
    map_partitions: Callable[[Partitions[Any]], list[Any]] = compute_sequentially
    advice: str = SHRINK_JOB_ADVICE
    started: float = field(default_factory=time.monotonic)

    @property
    def remedy(self) -> Remedy:
        """`advice` as a remedy: `shrink_job` for mining, and `reduce_input` for any other job."""
        if self.advice == SHRINK_JOB_ADVICE:
            return SHRINK_JOB
        return Remedy("reduce_input", self.advice)

    def create_time_error(self) -> TimeLimit:
        """Return the error of a job that has exceeded `seconds`."""
        return TimeLimit(f"The job ran past its limit of {self.seconds:g} s.", remedy=self.remedy)

    def create_memory_error(self) -> MemoryLimit:
        """Return the error of a job that has exceeded `memory_bytes`."""
        cause = f"The job needs more than {self.memory_bytes >> 20:,} MB."
        return MemoryLimit(cause, remedy=self.remedy)

    def report_progress(self, fraction: float) -> None:
        """Pass `fraction` to `on_progress`, or raise TimeLimit if the timeout has expired."""
        if time.monotonic() - self.started > self.seconds:
            raise self.create_time_error()
        self.on_progress(fraction)

    def slice_progress(self, start: float, end: float) -> Budget:
        """Return a budget for a subtask, whose progress 0 to 1 is reported as `start` to `end`."""
        return replace(
            self, on_progress=lambda fraction: self.on_progress(start + fraction * (end - start))
        )

    def split_progress(self, count: int) -> list[Budget]:
        """Return budgets for `count` stages, with one deadline and equal shares of the progress."""
        return [self.slice_progress(index / count, (index + 1) / count) for index in range(count)]


@contextmanager
def attach_progress_bar(label: str, budget: Budget | None) -> Iterator[Budget]:
    """Yield `budget`, or a default one. Unless it has `on_progress`, it reports to a new bar."""
    budget = budget or Budget()
    with open_progress_bar(label) as update_bar:
        has_callback = budget.on_progress is not _discard_progress
        yield budget if has_callback else replace(budget, on_progress=update_bar)
