"""Speed-up of one job on several workers, and job completion under injected faults."""

import heapq
import tempfile
import time
from functools import partial
from itertools import pairwise

import mining
from benchmarks.measure import (
    format_duration,
    print_row,
    print_table_header,
    read_data_file,
    time_call,
)
from benchmarks.replays import create_replay_archive
from benchmarks.scale import write_log
from mining.runtime.native import UNBOUNDED
from mining.schema.validation import load_record
from mining.search import bands
from mining.search.run import Search
from mining.search.spec import MiningSpec
from tests.engine.shards import LocalRangePool
from tests.live import Service
from tests.reading import parse_upload
from tests.service import chaos
from worker.storage.results import PatternStore
from worker.tasks.mine import BANDS_PER_NODE

SEQUENCES_PATH, DICTIONARY_PATH = (
    f"balancespan/{kind}-TZ-30.txt" for kind in ("sequences", "dico")
)
LARGE_GAME_COUNT = 1_000_000
# Title -> (copies of the games in the dataset, mining spec).
JOBS = {
    "Top 1,000 by balance": (1, {"min_count": 35, "rank": "balance", "top": 1000}),
    "Closed, of 30 times the games": (30, {"min_count": 16_000, "condense": "closed"}),
    "Closed, millions of patterns": (1, {"min_count": 150, "condense": "closed"}),
}


def time_mining_job(api, copy_count, spec):
    """Return the seconds of mining `copy_count` copies of TZ-30, and a hash of the patterns."""
    sequences = read_data_file(SEQUENCES_PATH) * copy_count
    api.upload_dataset("tz", sequences, read_data_file(DICTIONARY_PATH))
    seconds, job = time_call(partial(api.mine_patterns, dataset="tz", **spec))
    output_hash = hash(api.export_patterns(job, "spmf"))
    api.delete(f"/v1/jobs/{job['id']}")
    return seconds, output_hash


def time_imbalances(api):
    """Return the seconds of `imbalances` on the dataset `large`, and its result as text."""
    seconds, job = time_call(partial(api.run_analysis, "large", "imbalances"))
    api.delete(f"/v1/jobs/{job['id']}")
    return seconds, str(job["result"])


def time_replay_import(api, archive):
    """Return the seconds of importing the zip `archive`, after its upload, and the version."""
    job = api.post("/v1/datasets/pack/replays?wait=0", data=archive).json()
    seconds, job = time_call(partial(api.get_job, job, 600))
    assert job["status"] == "succeeded", job
    version = api.get("/v1/datasets/pack").json()["version"]
    api.delete("/v1/datasets/pack")
    return seconds, version


def measure_two_workers(log_file, archive):
    """Print the time of each job with one and two workers, and check that the outputs are equal.

    `log_file` has the games for `imbalances`, and `archive` the replays. Workers start cold.
    """
    jobs = {
        name: partial(time_mining_job, copy_count=copy_count, spec=spec)
        for name, (copy_count, spec) in JOBS.items()
    }
    jobs["`imbalances`"] = time_imbalances
    jobs["Importing replays"] = partial(time_replay_import, archive=archive)
    print_table_header("Workers of one thread", "Job", "One", "Two", "Speed-up")
    with Service(threads=1) as service:
        service.api.upload_dataset("large", log_file)
        rounds = []
        for worker_count in (1, 2):
            service.stop()
            service.start()
            if worker_count == 2:
                service.add_worker()
            rounds.append([time_job(service.api) for time_job in jobs.values()])
    for name, (one_seconds, expected), (two_seconds, output) in zip(jobs, *rounds, strict=True):
        assert output == expected
        durations = map(format_duration, (one_seconds, two_seconds))
        print_row(name, *durations, f"{one_seconds / two_seconds:.2f}")


class SimulatedWorkPool:
    """A work pool on which one process simulates `worker_count` workers sequentially.

    Each worker has its own clock, in CPU seconds. After a search, `ranges_by_worker` holds the
    search ranges that each worker processed, and `idle_seconds` the time it waited for them.
    """

    def __init__(self, worker_count):
        boundaries = (UNBOUNDED * n // worker_count for n in range(worker_count + 1))
        # Min-heaps of (enqueue time, search range) and (available time, worker).
        self.pending_ranges = [(0, search_range) for search_range in pairwise(boundaries)]
        self.available_workers = [(0, worker) for worker in range(worker_count)]
        self.ranges_by_worker = [[] for _ in range(worker_count)]
        self.idle_seconds = [0] * worker_count
        self.worker = None

    def get_simulated_time(self):
        return time.process_time() - self.clock_origin

    def take(self):
        if self.worker is not None:
            heapq.heappush(self.available_workers, (self.get_simulated_time(), self.worker))
        if not self.pending_ranges:
            return 0, 0
        available_time, self.worker = heapq.heappop(self.available_workers)
        enqueue_time, search_range = heapq.heappop(self.pending_ranges)
        self.idle_seconds[self.worker] += max(enqueue_time - available_time, 0)
        self.range_start_time = max(enqueue_time, available_time)
        self.clock_origin = time.process_time() - self.range_start_time
        self.ranges_by_worker[self.worker].append(search_range)
        return search_range

    def is_empty(self):
        # Other workers' concurrent requests are not simulated yet, so always split a long range.
        idle_count = sum(
            available_time <= self.get_simulated_time()
            for available_time, _ in self.available_workers
        )
        return (
            len(self.pending_ranges) <= idle_count
            or self.get_simulated_time() - self.range_start_time > 0.1
        )

    def give(self, start, stop):
        worker_ranges = self.ranges_by_worker[self.worker]
        worker_ranges[-1] = (worker_ranges[-1][0], start)
        heapq.heappush(self.pending_ranges, (self.get_simulated_time(), (start, stop)))


class RecordedWorkPool(LocalRangePool):
    """A work pool that serves a fixed list of search ranges and never requests a split."""

    def is_empty(self):
        return False


class InMemoryBlobStore(dict):
    """A blob store that maps each key to a list of chunks, so that timings exclude I/O."""

    def write_chunks(self, chunks):
        key = str(len(self))
        self[key] = list(chunks)
        return key, sum(map(len, self[key]))

    def read_chunk(self, key, index):
        return self[key][index]


def measure_cpu_time(function, *arguments):
    """Call `function` with `arguments` and return (CPU seconds, its result)."""
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def measure_task_times(data, spec, worker_count):
    """Measure the tasks of mining `data` with `spec` on `worker_count` simulated workers.

    Return CPU seconds: (the unsharded job, each shard including its idle time, each merge).
    """

    def create_search(data=data, **changes):
        return Search(data, load_record(MiningSpec, spec | changes).resolve(data), mining.Budget(1))

    def run_shard(search_ranges):
        patterns = create_search().run_shard(RecordedWorkPool(search_ranges))
        key, _ = write(patterns)
        return bands.sample_supports(patterns), key

    def merge_band(band_index):
        shard_samples = [samples for samples, _ in shard_outputs]
        band = bands.compute_support_band(shard_samples, band_index, band_count)
        chunks = []
        for samples, key in shard_outputs:
            chunks += bands.iter_band_chunks(band, samples, partial(results.iter_chunks, key))
        write(create_search(data.to_outline()).merge_shards(chunks))

    results, pool = PatternStore(InMemoryBlobStore()), SimulatedWorkPool(worker_count)
    write = partial(results.write_patterns, on_progress=lambda: None)
    unsharded_seconds, _ = measure_cpu_time(lambda: write(create_search().find_patterns()))
    # A high min_items suppresses output, which the shard would condense for all workers at once.
    create_search(min_items=1000 if "condense" in spec else 1).run_shard(pool)
    shard_seconds, shard_outputs = zip(
        *(measure_cpu_time(run_shard, search_ranges) for search_ranges in pool.ranges_by_worker),
        strict=True,
    )
    band_count = (
        worker_count * BANDS_PER_NODE
        if bands.can_merge_in_bands(load_record(MiningSpec, spec))
        else 1
    )
    merge_seconds = [
        measure_cpu_time(merge_band, band_index)[0] for band_index in range(band_count)
    ]
    return (
        unsharded_seconds,
        list(map(sum, zip(shard_seconds, pool.idle_seconds, strict=True))),
        merge_seconds,
    )


def estimate_speedups(worker_count=16):
    """Print each job's estimated speed-up on `worker_count` workers.

    Each task is timed in isolation. Merges are then assigned to the least loaded worker.
    """
    columns = "One", "All shards", "Slowest", "All merges", "Merging", "Estimated speed-up"
    print_table_header(f"{worker_count} workers, estimated", "Job", *columns)
    for name, (copy_count, spec) in JOBS.items():
        unsharded_seconds, shard_seconds, merge_seconds = measure_task_times(
            parse_upload(
                read_data_file(SEQUENCES_PATH) * copy_count, read_data_file(DICTIONARY_PATH)
            ),
            spec,
            worker_count,
        )
        worker_loads = [0] * worker_count
        for seconds in merge_seconds:
            heapq.heapreplace(worker_loads, worker_loads[0] + seconds)
        durations = map(
            format_duration,
            (
                unsharded_seconds,
                sum(shard_seconds),
                max(shard_seconds),
                sum(merge_seconds),
                max(worker_loads),
            ),
        )
        print_row(
            name, *durations, f"{unsharded_seconds / (max(shard_seconds) + max(worker_loads)):.1f}"
        )


def measure_fault_tolerance():
    """Run 500 jobs and appends while killing processes. A lost or wrong result raises."""
    print_table_header(
        "500 jobs and appends under faults", "Killed", "Lost or wrong", "Slowest job"
    )
    kill_counts, max_job_seconds = chaos.run_workload(500, 2)
    print_row(
        ", ".join(f"{role} {kill_count}" for role, kill_count in sorted(kill_counts.items())),
        "none",
        format_duration(max_job_seconds),
    )


def run_suite():
    """Print the measured speed-up, the estimated speed-up and the fault injection results."""
    with tempfile.TemporaryFile() as log_file:
        write_log(log_file, LARGE_GAME_COUNT)
        log_file.seek(0)
        measure_two_workers(log_file, create_replay_archive())
    estimate_speedups()
    measure_fault_tolerance()
