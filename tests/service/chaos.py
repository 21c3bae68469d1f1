"""A workload of mining jobs and appends, run while the service's processes are killed at random."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

import psutil
import requests

import mining
from mining.io import synthetic
from tests.live import Client, Service
from tests.reading import parse_upload

KILL_TARGETS = ["pool", "worker", "api", "redis"]
SPECS = [
    {},
    {"condense": "closed"},
    {"rank": "balance", "top": 50},
    {"encoding": {"timed": False}, "max_items": 3},
]
# Every fifth operation appends a game. The others are mining jobs.
APPEND_INTERVAL = 5
TIMEOUT_SECONDS = 120


def retry_request(send_request):
    """Call `send_request` again after each connection error or 503. Return its 2xx response."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(requests.RequestException):
            response = send_request()
            if response.status_code != 503:
                assert response.ok, response.text
                return response
        time.sleep(0.1)
    raise AssertionError(f"the service was unavailable for {TIMEOUT_SECONDS} s")


def kill_process(service, target, rng):
    """Kill a random pool process, or the role `target` and its children. Return if it existed."""
    with suppress(psutil.Error, AttributeError, IndexError):
        if target == "pool":
            rng.choice(service.list_pool_processes()).kill()
        else:
            process = service.find_child(target)
            for member in [*process.children(), process]:
                member.kill()
        return True
    return False


def run_workload(operation_count, seconds_between_kills, seed=0, **settings):
    """Run operations on a new service under random kills, and assert that none is lost.

    Returns the number of kills of each target, and the duration of the slowest job in seconds.
    """
    log = synthetic.generate_event_log(1000)
    games, rng, kill_counts = parse_upload(log), random.Random(seed), Counter()
    workload_finished, operation_finished = threading.Event(), threading.Event()

    def run_operation(index):
        """Append a game and return 0, or mine, verify the result and return the job's seconds."""
        api = Client(service.url)
        time.sleep(0.2)
        if index % APPEND_INTERVAL == 0:
            game = synthetic.generate_event_log(1, seed=index, first_game=index + 2)
            retry_request(lambda: api.post("/v1/datasets/growing/games", data=game))
            return 0
        spec = SPECS[index % len(SPECS)] | {
            "min_count": 12 + index // 20,
            "min_items": 2 if index % 20 >= 16 else 1,
            "max_steps": 20 + index,  # Unique, so that no job comes from the cache.
        }
        job = retry_request(lambda: api.post("/v1/jobs", json={"dataset": "fixed", **spec})).json()
        start_time, path = time.monotonic(), f"/v1/jobs/{job['id']}"
        while job["status"] in ("queued", "running"):
            assert time.monotonic() - start_time < TIMEOUT_SECONDS, job
            job = retry_request(lambda: api.get(f"{path}?wait=5")).json()
        seconds = time.monotonic() - start_time
        assert job["status"] == "succeeded", job
        exported = retry_request(lambda: api.get(f"{path}/patterns?format=csv")).content
        assert exported == b"".join(mining.mine(games, **spec).export("csv"))
        return seconds

    def inject_faults():
        """Kill the targets in random order until the workload has finished."""
        while True:
            for target in rng.sample(KILL_TARGETS, len(KILL_TARGETS)):
                if workload_finished.wait(rng.uniform(0.5, 1.5) * seconds_between_kills):
                    return
                kill_counts[target] += kill_process(service, target, rng)
                # Otherwise a slow machine would never recover before the next kill.
                operation_finished.clear()
                while not (operation_finished.wait(0.1) or workload_finished.is_set()):
                    pass

    with Service(**settings) as service, ThreadPoolExecutor(5) as pool:
        service.api.upload_dataset("fixed", log)
        service.api.upload_dataset("growing", synthetic.generate_event_log(1))
        pool.submit(inject_faults)
        try:
            max_job_seconds = 0
            futures = [pool.submit(run_operation, index) for index in range(operation_count)]
            for future in as_completed(futures):
                max_job_seconds = max(max_job_seconds, future.result())
                operation_finished.set()
        finally:
            workload_finished.set()
        append_count = len(range(0, operation_count, APPEND_INTERVAL))
        summary = retry_request(lambda: service.api.get("/v1/datasets/growing")).json()
        assert summary["sequences"] == append_count + 1
        status_counts = service.redis.hgetall("stratmine:counters")
        assert int(status_counts.pop(b"mine succeeded")) == operation_count - append_count
        assert set(status_counts) <= {b"import succeeded"}
    return kill_counts, max_job_seconds
