"""Job listings, fair scheduling between datasets, and a Redis that is shared or full."""

import os
import sys

import pytest

from tests.live import Service, make_endless_spec, wait_until
from tests.service.checks import assert_problem
from worker.main import LONG_SLOTS
from worker.settings import Settings

# TIME_SLICE_SECONDS in scheduler.lua.
TIME_SLICE_SECONDS = 10
# A script, so that it is atomic with the worker's renewals of the same records.
BACKDATE_LEASES_SCRIPT = """
for _, task in ipairs(redis.call('HKEYS', KEYS[1])) do
  local lease = cjson.decode(redis.call('HGET', KEYS[1], task))
  lease.since = string.format('%.6f', lease.since - ARGV[1])
  redis.call('HSET', KEYS[1], task, cjson.encode(lease))
end
"""


def delete_all_jobs(api):
    while jobs := api.get("/v1/jobs").json()["jobs"]:
        for job in jobs:
            api.delete(f"/v1/jobs/{job['id']}")


@pytest.fixture
def empty_queue(service):
    """Leave the shared service without jobs, before and after the test."""
    delete_all_jobs(service.api)
    wait_until(lambda: not service.list_leases())
    yield
    delete_all_jobs(service.api)


@pytest.mark.usefixtures("empty_queue")
def test_jobs_are_listed_by_status_and_dataset_and_every_key_is_prefixed(service, api):
    def list_jobs(**query):
        """Return the job ids on the page for `query`, and the total."""
        page = api.get("/v1/jobs", params=query).json()
        return [job["id"] for job in page["jobs"]], page["total"]

    api.upload_dataset("a", b"1 -1 -2")
    api.upload_dataset("b", b"2 -1 -2")
    first_a_id, b_id, second_a_id = (
        api.mine_patterns(dataset=name, top=top)["id"] for top, name in enumerate("aba", 1)
    )
    endless_id = api.submit_job(**make_endless_spec())["id"]
    wait_until(lambda: list_jobs(status="running") == ([endless_id], 1))
    assert all(key.startswith(b"stratmine:") for key in service.redis.scan_iter())
    assert list_jobs(dataset="a") == ([second_a_id, first_a_id], 2)
    assert list_jobs(status="succeeded", offset=1, limit=1) == ([b_id], 3)
    assert "dataset=a" in api.get("/v1/jobs?dataset=a&limit=1").json()["next"]
    api.post(f"/v1/jobs/{endless_id}/cancel")
    api.delete(f"/v1/jobs/{second_a_id}")
    assert list_jobs(status="succeeded", dataset="a") == ([first_a_id], 1)
    assert list_jobs(status="canceled") == ([endless_id], 1)
    assert list_jobs(status="running") == list_jobs(dataset="c") == ([], 0)
    assert_problem(api.get("/v1/jobs?status=done"), 422)


def test_a_redis_that_starts_full_is_ready_and_recovers_once_memory_is_freed():
    with Service() as service:
        api = service.api
        api.upload_dataset("a", b"1 -1 -2")
        job = api.mine_patterns(dataset="a")
        service.redis.set("filler", os.urandom(2**23))
        service.stop()
        # Redis gets half of the available memory.
        script = "from service.cli import main, supervisor\n"
        script += "supervisor.get_available_memory = lambda: 2**23\nmain.main()"
        service.command[:3] = [sys.executable, "-c", script]
        service.start()
        assert api.get("/readyz").json() == {"status": "full"}
        assert_problem(api.post("/v1/jobs", json={"sequences": [["x"]]}), 507)
        assert api.delete(f"/v1/jobs/{job['id']}").ok
        assert api.delete("/v1/datasets/a").ok
        service.redis.delete("filler")
        assert api.submit_job(10, sequences=[["x"]])["status"] == "succeeded"


def upload_two_equal_sequences(api, dataset, item_count):
    """Store `dataset` with 2^`item_count` patterns of support 2."""
    sequence = b" -1 ".join(b"%d" % item for item in range(item_count)) + b" -2\n"
    api.upload_dataset(dataset, sequence * 2)


def start_endless_jobs(service, dataset, job_count):
    """Submit `job_count` endless jobs on a new `dataset`."""
    upload_two_equal_sequences(service.api, dataset, 60)
    for index in range(job_count):
        service.api.submit_job(dataset=dataset, min_count=2, min_items=61 + index)


def get_long_tokens(service, dataset):
    """Return the tokens of the tasks on `dataset` that are running in the long lane."""
    return {
        lease["token"]
        for lease in service.list_leases()
        if (lease["lane"], lease["group"]) == ("long", dataset)
    }


def wait_for_long_tasks(service, dataset):
    """Wait until a job on `dataset` runs in the long lane, and return its tasks' tokens."""
    return wait_until(lambda: get_long_tokens(service, dataset))


@pytest.mark.usefixtures("empty_queue")
def test_endless_jobs_on_one_dataset_neither_block_another_nor_lose_their_work(service, api, name):
    upload_two_equal_sequences(api, f"{name}-other", 24)
    start_endless_jobs(service, name, 20)
    tokens = wait_for_long_tasks(service, name)
    job = api.submit_job(120, dataset=f"{name}-other", min_count=2, min_items=25)
    assert job["status"] == "succeeded"
    # It was submitted last and finished first.
    listing = api.get("/v1/jobs", params={"dataset": name}).json()["jobs"]
    assert [
        (other["created_at"] < job["created_at"], other["finished_at"]) for other in listing
    ] == [(True, None)] * 20
    response = api.put(f"/v1/datasets/{name}-new?wait=120", data=b"1 -1 -2\n" * 10**6)
    assert response.status_code == 201
    assert tokens <= get_long_tokens(service, name)


@pytest.mark.usefixtures("empty_queue")
def test_an_analysis_starts_before_the_backlog_of_another_dataset(service, api, name, sample_log):
    api.upload_dataset(f"{name}-other", sample_log)
    upload_two_equal_sequences(api, name, 60)
    worker = service.find_child("worker")
    worker.suspend()
    try:
        backlog = [
            api.submit_job(dataset=name, min_count=2, min_items=61 + index) for index in range(20)
        ]
        job = api.post(f"/v1/datasets/{name}-other/imbalances?wait=0", json={}).json()
    finally:
        worker.resume()
    job = api.get_job(job, 120)
    assert job["status"] == "succeeded"
    backlog = [api.get_job(other) for other in backlog]
    assert not any(other["finished_at"] for other in backlog)
    # Only those that were admitted before it was submitted, and one for the first dataset's turn.
    assert sum((other["started_at"] or "never") < job["started_at"] for other in backlog) <= 10


@pytest.mark.usefixtures("empty_queue")
def test_an_endless_job_yields_the_spare_slot_after_its_time_slice(service, name):
    regular_tokens = {}
    for index in range(min(LONG_SLOTS, Settings.threads)):
        dataset = f"{name}-{index}"
        start_endless_jobs(service, dataset, 1)
        regular_tokens[dataset] = wait_for_long_tasks(service, dataset)
    start_endless_jobs(service, f"{name}-spare", 1)
    wait_for_long_tasks(service, f"{name}-spare")
    start_endless_jobs(service, f"{name}-waiting", 1)
    service.redis.eval(BACKDATE_LEASES_SCRIPT, 1, "stratmine:leases", TIME_SLICE_SECONDS)
    wait_for_long_tasks(service, f"{name}-waiting")
    for dataset, tokens in regular_tokens.items():
        assert get_long_tokens(service, dataset) == tokens
