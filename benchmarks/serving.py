"""Service overhead: latency, large results, throughput and memory."""

import itertools
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from benchmarks.measure import (
    format_duration,
    get_peak_memory_mb,
    measure_median_time,
    print_row,
    print_table_header,
    read_data_file,
    reset_peak_memory,
    time_call,
)
from tests.live import STRATMINE_COMMAND, Client, Service, make_endless_spec, wait_until

SEQUENCES_PATH = "balancespan/sequences-TZ-30.txt"
_unique_items = itertools.count()


def run_tiny_job(api):
    """Run a two-sequence job that is never a cache hit, and return it."""
    return api.mine_patterns(sequences=[["a", "b"], ["a", next(_unique_items)]], min_count=1)


def measure_first_requests(api):
    """Print the times of the first upload, the first job, a cache hit and a tiny job."""
    dictionary = read_data_file(SEQUENCES_PATH.replace("sequences", "dico"))
    print_row(
        "Upload TZ-30 with its dictionary",
        format_duration(
            time_call(lambda: api.upload_dataset("tz", read_data_file(SEQUENCES_PATH), dictionary))[
                0
            ]
        ),
    )
    mine = partial(api.mine_patterns, dataset="tz", min_support=0.1)
    print_row("Mine it at 10%, first job of the service", format_duration(time_call(mine)[0]))
    print_row("Ask again", format_duration(measure_median_time(mine, 50)[0]))
    print_row(
        "A tiny job, submit to `succeeded`",
        format_duration(measure_median_time(lambda: run_tiny_job(api), 200)[0]),
    )


def measure_large_result(service):
    """Print the time and memory of mining a large result, and the speed of reading it."""
    api, worker = service.api, service.find_child("worker")
    api.upload_dataset("large", read_data_file(SEQUENCES_PATH))
    reset_peak_memory(worker)
    seconds, job = time_call(lambda: api.mine_patterns(dataset="large", min_count=245))
    total, path = job["result"]["total"], f"/v1/jobs/{job['id']}/patterns"
    print_row(
        f"TZ-30 at 245: {total:,} patterns",
        f"{format_duration(seconds)}, worker at {get_peak_memory_mb(worker)} MB",
    )
    page_seconds = [
        time_call(partial(api.get, f"{path}?offset={offset}"))[0]
        for offset in range(0, total, total // 200)
    ]
    print_row(
        "A page of it: median, slowest of 200",
        f"{format_duration(sorted(page_seconds)[100])}, {format_duration(max(page_seconds))}",
    )
    curl = ["curl", "-sf", "-o", "/dev/null", f"{service.url}{path}?format=ndjson"]
    seconds = time_call(lambda: subprocess.run(curl, check=True))[0]
    print_row("Streaming it as NDJSON", f"{total / seconds / 1e6:.1f} million patterns a second")
    api.delete(f"/v1/jobs/{job['id']}")


def measure_cached_throughput(service):
    """Print the cache hits per second that `wrk` measures with 16 connections."""
    with tempfile.NamedTemporaryFile("w") as script:
        script.write('wrk.method = "POST"; wrk.body = \'{"dataset": "tz", "min_support": 0.1}\'')
        script.flush()
        command = ["wrk", "-t1", "-c16", "-d5s", "-s", script.name, f"{service.url}/v1/jobs"]
        report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report
    rate = re.search(r"Requests/sec:\s*(\d+)", report)[1]
    print_row("Cached answers, with `wrk` on the same cores", f"{int(rate):,} a second")


def measure_latency_under_load(service):
    """Print the worst latencies while 200 clients wait for jobs, and the cancellation latency."""
    api = service.api
    jobs = [api.submit_job(**make_endless_spec()) for _ in range(200)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for job in jobs:
            pool.submit(Client(service.url).get_job, job, 60)
        time.sleep(3)
        health_seconds = max(time_call(lambda: api.get("/healthz"))[0] for _ in range(50))
        tiny_job_seconds = max(time_call(lambda: run_tiny_job(api))[0] for _ in range(10))
        print_row(
            "With 200 clients waiting for 200 endless jobs: slowest `/healthz`",
            format_duration(health_seconds),
        )
        print_row("The same: slowest small job", format_duration(tiny_job_seconds))
        for job in jobs:
            api.post(f"/v1/jobs/{job['id']}/cancel")
    job = api.submit_job(**make_endless_spec())
    time.sleep(1)
    api.post(f"/v1/jobs/{job['id']}/cancel")
    log_entry = f'"task stopped","job_id":"{job["id"]}"'
    print_row(
        "From cancel to the engine's stop",
        format_duration(
            time_call(lambda: wait_until(lambda: log_entry in service.log.read_text()[-5000:]))[0]
        ),
    )


def measure_memory_growth():
    """Print the service's total resident memory after 2,000, 6,000 and 10,000 jobs."""
    with Service(result_mb=2) as service:
        processes, resident_mb = psutil.Process(service.process.pid).children(recursive=True), []
        for job_count in range(1, 10_001):
            run_tiny_job(service.api)
            if job_count in (2000, 6000, 10_000):
                resident_mb.append(sum(process.memory_info().rss for process in processes) >> 20)
    print_row(
        "All processes after 2,000, 6,000 and 10,000 jobs", f"{', '.join(map(str, resident_mb))} MB"
    )


def run_suite():
    """Print start-up times and all service measurements as one table."""
    print_table_header("The service", "What", "Measured")
    with tempfile.NamedTemporaryFile() as tiny_file:
        tiny_file.write(b"1 -1 2 -1 -2\n")
        tiny_file.flush()
        mine = partial(
            subprocess.run,
            [*STRATMINE_COMMAND, "mine", tiny_file.name],
            capture_output=True,
            check=True,
        )
        print_row("`stratmine mine` on a tiny file", format_duration(measure_median_time(mine)[0]))
    started = time.perf_counter()
    with Service() as service:
        print_row("`stratmine serve` until ready", format_duration(time.perf_counter() - started))
        measure_first_requests(service.api)
        measure_large_result(service)
        measure_cached_throughput(service)
        measure_latency_under_load(service)
    measure_memory_growth()
