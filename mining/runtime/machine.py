"""The CPU and memory limits of this process, which in a container differ from the host's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def count_available_cores(root: Path = ROOT) -> int:
    """Return the usable core count, by CPU affinity and by the cgroup quotas under `root`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_iter_cgroup_limits(root, "", "cpu.max")]
    quotas += _iter_cgroup_limits(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cores or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def get_available_memory(root: Path = ROOT) -> int:
    """Return the minimum of physical memory and the cgroup limits under `root`, in bytes."""
    quotas = [*_iter_cgroup_limits(root, "", "memory.max")]
    quotas += _iter_cgroup_limits(root, "memory", "memory.limit_in_bytes")
    physical_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical_bytes, *(quota for (quota,) in quotas)])


def _iter_cgroup_limits(root: Path, controller: str, *filenames: str) -> Iterator[list[int]]:
    """Yield the integers in `filenames` for this process's cgroup and each ancestor with a limit.

    `controller` is empty for cgroups v2.
    """
    cgroups = {Path()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                process_cgroup = Path(path.lstrip("/"))
                cgroups |= {process_cgroup, *process_cgroup.parents}
    for cgroup in cgroups:
        directory = root / "sys/fs/cgroup" / controller / cgroup
        with suppress(OSError):
            tokens = " ".join((directory / name).read_text() for name in filenames).split()
            if tokens and all(map(str.isdigit, tokens)):  # "max" and -1 mean no limit.
                yield list(map(int, tokens))
