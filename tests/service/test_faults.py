"""Killed processes, a restored storage, and one job on two workers."""

import shutil
import signal

import psutil
import pytest

import mining
from mining.io import synthetic
from tests.live import Service, make_endless_spec, wait_until
from tests.reading import parse_upload
from tests.service.checks import assert_problem


@pytest.fixture
def service():
    """A new service for each test, with short leases."""
    with Service(lease_seconds=2, threads=1) as service_instance:
        yield service_instance


def wait_for_new_attempt(service, seen_ids):
    """Wait until an attempt whose id is not in `seen_ids` is running, and add that id."""
    seen_ids |= wait_until(
        lambda: {attempt["token"] for attempt in service.list_leases()} - seen_ids
    )


def wait_for_busy_process(service):
    """Return a pool process once it uses over 30% of a core."""

    def list_busy_processes():
        return [
            process for process in service.list_pool_processes() if process.cpu_percent(0.05) > 30
        ]

    return wait_until(list_busy_processes)[0]


def test_only_a_jobs_own_crashes_count_against_it(service):
    job, attempt_ids = service.api.submit_job(**make_endless_spec()), set()
    for signal_number in (signal.SIGTERM, signal.SIGQUIT, signal.SIGKILL, signal.SIGKILL):
        wait_for_new_attempt(service, attempt_ids)
        service.find_child("worker").send_signal(signal_number)
    for _ in range(3):
        wait_for_new_attempt(service, attempt_ids)
        assert service.api.get_job(job)["status"] == "running"
        wait_for_busy_process(service).kill()
    assert service.api.get_job(job, 30)["error"]["code"] == "crashed"


def test_a_stopped_redis_is_a_503(service):
    service.process.send_signal(signal.SIGSTOP)  # so that it is not restarted
    try:
        service.find_child("redis").kill()
        assert "Redis" in assert_problem(service.api.get("/v1/jobs"), 503)
        assert service.api.get("/healthz").ok
    finally:
        service.process.send_signal(signal.SIGCONT)
    wait_until(lambda: service.api.get("/v1/jobs").ok)


def test_a_queued_job_survives_killing_every_process_and_keeps_its_version(service):
    api = service.api
    api.upload_dataset("games", b"1 -1 -2")
    service.find_child("worker").suspend()
    job = api.submit_job(dataset="games")
    api.upload_dataset("games", b"2 -1 -2")
    for process in [service.process, *psutil.Process(service.process.pid).children(recursive=True)]:
        process.kill()
    service.process.wait()
    service.start()
    assert api.get_job(job, 30)["result"]["patterns"] == [{"steps": [["1"]], "support": 1}]


def test_a_copy_of_the_storage_restores_elsewhere(service, sample_log):
    summary, restored = service.api.upload_dataset("season", sample_log), Service()
    shutil.copytree(service.storage, restored.storage)
    with restored:
        assert restored.api.get("/v1/datasets/season").json() == summary
        assert restored.api.mine_patterns(dataset="season", top=5)["result"]["total"] == 5


@pytest.mark.parametrize(
    "spec",
    [
        {"min_items": 5},
        {"condense": "closed", "max_steps": 4},
        {"condense": "maximal"},
        {"rank": "balance", "top": 500},
    ],
)
def test_two_workers_share_a_job_and_give_the_same_bytes(two_worker_setup, spec):
    service, games, min_count = two_worker_setup
    spec = spec | {"min_count": min_count, "encoding": {"timed": False}}
    job = service.api.mine_patterns(dataset="games", **spec)
    assert "merge-0" in service.list_logged_roles(job)
    assert service.api.export_patterns(job) == b"".join(mining.mine(games, **spec).export("ndjson"))


@pytest.fixture(scope="module")
def two_worker_setup():
    """A service whose two workers split every job, its dataset's games, and a min_count."""
    log = synthetic.generate_event_log(4000)
    with Service(threads=1, quick_milliseconds=1) as service:
        service.add_worker()
        service.api.upload_dataset("games", log)
        yield service, parse_upload(log), 300
