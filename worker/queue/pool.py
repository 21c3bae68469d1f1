"""Celery's process pool, with a shared-memory record for each process that its parent can read."""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import billiard
from celery.concurrency import asynpool, prefork

from worker.settings import Settings
from worker.store import Store


class TaskMonitor(ctypes.Structure):
    """The state of a process's current task. It has no lock, which a killed process could keep."""

    _fields_ = (
        ("token", ctypes.c_char * 41),  # Empty while the process is idle.
        ("task", ctypes.c_char * 128),
        ("pid", ctypes.c_int),
        ("progress", ctypes.c_double),
        ("loaded_at", ctypes.c_double),
        ("max_resident_bytes", ctypes.c_int64),  # 0 means no limit.
        # The parent writes these.
        ("is_long", ctypes.c_bool),
        ("stopped_token", ctypes.c_char * 41),
    )


class MonitoredPool(prefork.TaskPool):
    """The prefork pool. `process.monitor` is each child's entry of `_pool.monitors`."""

    class Pool(asynpool.AsynPool):
        def __init__(self, processes: int, initializer: Callable[..., None], **options: Any):
            self.monitors = billiard.RawArray(TaskMonitor, processes)
            initializer = partial(_initialize_process, self.monitors, initializer)
            super().__init__(processes, initializer=initializer, **options)


def _initialize_process(monitors: Any, initializer: Callable[..., None], *arguments: Any) -> None:
    process = billiard.current_process()
    process.monitor = monitors[process.index]
    process.monitor.token = b""
    get_store.cache_clear()
    import_module("worker.tasks.registry")
    initializer(*arguments)
    get_store()


@cache
def get_store() -> Store:
    """Return this worker process's Store."""
    return Store(Settings.from_environment())


def read_resident_bytes(pid: int) -> int:
    """Return the resident memory of process `pid` on Linux, and 0 elsewhere."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
