"""Compare mining all frequent patterns over HTTP with cSPADE.

The environment variable BEFORE optionally names the `stratmine` command of another build, which is
timed in the same rounds.
"""

import os
from contextlib import ExitStack
from functools import partial
from statistics import geometric_mean, median

import mining
from benchmarks import peers
from benchmarks.generate import encode_spmf
from benchmarks.measure import (
    DATA_DIRECTORY,
    format_duration,
    print_row,
    print_table_header,
    read_data_file,
    time_call,
)
from tests.live import Service

GAMES = [("PP-30", 1860), ("TT-30", 900), ("TZ-30", 1650), ("PZ-15", 2500), ("ZZ-30", 60)]
SPARSE = [("sign", 40), ("leviathan", 40), ("bible", 182), ("kosarak25k", 33), ("quest", 40)]
WORKLOADS = {
    "Games": [(name, f"balancespan/sequences-{name}.txt", count) for name, count in GAMES],
    "Sparse sets": [
        *((name, f"spmf/{name}.txt", count) for name, count in SPARSE),
        ("bms2", "lines/bms2.txt", 30),
    ],
}
ROUND_COUNT = 9


def time_interleaved_jobs(services, content, min_count):
    """Mine the upload `content` at `min_count` on each of `services`, round-robin.

    Return (each service's median seconds for an uncached job, the pattern count).
    """
    durations, totals = [[] for _ in services], set()
    for service in services:
        service.api.upload_dataset("data", content)
    for _ in range(ROUND_COUNT):
        for service, service_durations in zip(services, durations, strict=True):
            seconds, job = time_call(
                partial(service.api.mine_patterns, dataset="data", min_count=min_count)
            )
            assert not job["cached"]
            service.api.delete(f"/v1/jobs/{job['id']}")
            service_durations.append(seconds)
            totals.add(job["result"]["total"])
    [total] = totals
    return list(map(median, durations)), total


def compare_with_cspade(services, title, workloads):
    """Print a table of speed-ups over cSPADE for `workloads` of (name, path, min_count).

    `services` holds the default service, a single-threaded one and optionally another build.
    """
    columns = ["Patterns", "Stratmine", "cSPADE", "Ratio", "On one core", "Against before"]
    print_table_header(title, "Data", "min_count", *columns[: 3 + len(services)])
    all_ratios = []
    for name, path, min_count in workloads:
        data = mining.read(DATA_DIRECTORY / path, **{"format": "lines"} if "lines/" in path else {})
        content = encode_spmf(data) if "lines/" in path else read_data_file(path)
        (seconds, single_thread_seconds, *previous_seconds), total = time_interleaved_jobs(
            services, content, min_count
        )
        peer = peers.run_cspade(data, min_count)
        assert peer.pattern_count == total, (peer, total)
        ratios = [
            peer.seconds / seconds,
            peer.seconds / single_thread_seconds,
            *(b / seconds for b in previous_seconds),
        ]
        all_ratios.append(ratios)
        print_row(
            name,
            min_count,
            total,
            format_duration(seconds),
            format_duration(peer.seconds),
            *map(format_ratio, ratios),
        )
    means = map(geometric_mean, zip(*all_ratios, strict=True))
    print_row("Geometric mean", *[""] * 4, *map(format_ratio, means))


def format_ratio(ratio):
    """Format `ratio` with two decimals, or with none from 10 upwards."""
    return f"{ratio:.{0 if ratio >= 10 else 2}f}"


def run_suite():
    """Print one comparison table for each group in `WORKLOADS`."""
    services = [Service(), Service(threads=1)]
    if command := os.environ.get("BEFORE"):
        services.append(Service(command=[command]))
        services[-1].storage = None
    with ExitStack() as stack:
        for service in services:
            stack.enter_context(service)
        for title, workloads in WORKLOADS.items():
            compare_with_cspade(services, title, workloads)
