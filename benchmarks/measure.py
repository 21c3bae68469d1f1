"""Timing, memory measurement and Markdown output for the benchmark suites."""

import ctypes
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from tests.shared_data import DATA_DIRECTORY

REPEAT_COUNT = 5


def time_call(function):
    """Call `function` and return (wall-clock seconds, its result)."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def measure_median_time(function, repeat_count=REPEAT_COUNT):
    """Call `function` `repeat_count` times and return (median seconds, last result)."""
    runs = [time_call(function) for _ in range(repeat_count)]
    return statistics.median(seconds for seconds, _ in runs), runs[-1][1]


def time_uncached_job(api, run_job, repeat_count=REPEAT_COUNT):
    """Return (median seconds from submission to `succeeded`, last job).

    `run_job` submits a job and waits for it. The job is deleted through `api` between the
    `repeat_count` runs, so that no run is a cache hit.
    """
    durations = []
    for repeat_index in range(repeat_count):
        seconds, job = time_call(run_job)
        assert job["status"] == "succeeded" and not job["cached"], job
        durations.append(seconds)
        if repeat_index < repeat_count - 1:
            api.delete(f"/v1/jobs/{job['id']}")
    return statistics.median(durations), job


def reset_peak_memory(process):
    """Reset the peak resident set size (VmHWM) of `process` and its descendants. Linux only."""
    for member in [process, *process.children(recursive=True)]:
        Path(f"/proc/{member.pid}/clear_refs").write_text("5")


def get_peak_memory_mb(process):
    """Return the largest peak resident set size, in MiB, among `process` and its descendants."""
    members = [process, *process.children(recursive=True)]
    statuses = [Path(f"/proc/{member.pid}/status").read_text() for member in members]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) // 1024


def run_in_fork(function):
    """Return the result of calling `function` in a forked child process.

    Memory that the child frees cannot be reused by, and so distort, a later measurement.
    """
    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    child.start()
    child.join()
    assert child.exitcode == 0
    return receiver.recv()


def create_process_pool():
    """Return a pool with one process per core, each limited to one BLAS thread."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor()


def measure_time_and_memory(function):
    """Run `function` 3 to `REPEAT_COUNT` times in a child process.

    Return (median seconds, growth of resident memory in MiB during the first run).
    """

    def measure_in_child():
        ctypes.CDLL(None).malloc_trim(0)
        process = psutil.Process()
        reset_peak_memory(process)
        initial_mb, durations = process.memory_info().rss >> 20, [time_call(function)[0]]
        growth_mb = max(0, get_peak_memory_mb(process) - initial_mb)
        # Always repeat: the first run includes page faults.
        while len(durations) < (REPEAT_COUNT if sum(durations) < 1 else 3):
            durations.append(time_call(function)[0])
        return statistics.median(durations), growth_mb

    return run_in_fork(measure_in_child)


def read_data_file(path):
    """Return the bytes of the file at `path`, relative to the third-party data directory."""
    return (DATA_DIRECTORY / path).read_bytes()


def format_duration(seconds):
    """Format `seconds` as "1.2 s", or in milliseconds if below one second."""
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def print_table_header(title, *columns):
    """Print `title` as a Markdown heading, and `columns` as the header of a table."""
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    """Print `cells` as a Markdown table row, with thousands separators in integers."""
    formatted_cells = [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells]
    print("|", " | ".join(formatted_cells), "|", flush=True)
