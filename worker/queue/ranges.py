"""A task's client of its job's pool of ranges. See ranges.lua."""

import time
from contextlib import suppress
from itertools import pairwise
from typing import Any

import redis

from worker.keys import KEY_PREFIX
from worker.queue.context import TaskContext, TaskStopped

WAIT_SECONDS = 0.005
_CONNECTION_ERRORS = (redis.ConnectionError, redis.TimeoutError)


class SharedRanges:
    """The engine's RangePool, over 0 to `size` in `count` ranges. It outlasts a Redis restart."""

    def __init__(self, context: TaskContext, size: int, count: int) -> None:
        self.context, self.size, self.taken_count = context, size, 0
        bounds = [size * index // count for index in range(count + 1)]
        self.initial_ranges = [f"{start} {stop}" for start, stop in pairwise(bounds)]

    def take(self, should_wait: bool = True) -> tuple[int, int]:
        """Return the next range, or an empty one when no task can return any to the pool."""
        arguments = {"ranges": self.initial_ranges, "size": self.size}
        arguments["taken_count"] = self.taken_count
        while (reply := self._run_action("take_range", **arguments)) == b"wait":
            if not should_wait:
                return 0, 0
            time.sleep(WAIT_SECONDS)
        self.taken_count += 1
        start, stop = map(int, reply.split())
        return start, stop

    def is_empty(self) -> bool:
        with suppress(*_CONNECTION_ERRORS):
            return not self.context.store.redis.exists(f"{KEY_PREFIX}ranges:{self.context.job.id}")
        return False

    def give(self, start: int, stop: int) -> None:
        self._run_action("split_range", start=str(start))  # It exceeds Lua's integers.

    def _run_action(self, action: str, **arguments: Any) -> Any:
        while True:
            self.context.budget.report_progress(0)
            with suppress(*_CONNECTION_ERRORS):
                if (reply := self.context.lease.run_action(action, **arguments)) is None:
                    raise TaskStopped
                return reply
            time.sleep(WAIT_SECONDS)
