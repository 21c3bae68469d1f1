"""Changes to one dataset apply in the order in which they were accepted."""

import gzip
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.live import Client, Service, override_redis_config, wait_until
from tests.service.checks import assert_problem
from tests.service.payloads import make_log, make_zip


@pytest.fixture(scope="module")
def service():
    with Service(lease_seconds=3, threads=1, api_processes=2) as service_instance:
        yield service_instance


@contextmanager
def suspend_worker(service):
    """Suspend the worker's process, so that jobs stay queued, and resume it on exit."""
    worker = service.find_child("worker")
    worker.suspend()
    try:
        yield worker
    finally:
        worker.resume()


def submit_change(api, method, path, data):
    """Send a change to the dataset at `path`, assert that it is queued, and return the job."""
    response = api.request(method, f"/v1/datasets/{path}", params={"wait": 0}, data=data)
    assert response.status_code == 202, response.text
    return response.json()


def submit_replacement(api, name, *games):
    """Queue a job that replaces `name` with `games`. A gzip body is always read by a worker."""
    return submit_change(api, "PUT", f"{name}?replace=true", gzip.compress(make_log(*games)))


def list_game_ids(api, name):
    return sorted(game["game"] for game in api.get(f"/v1/datasets/{name}/games").json()["games"])


def test_a_small_replacement_applies_after_an_earlier_large_one(service, api, name):
    with suspend_worker(service):
        older = submit_replacement(api, name, "old")
        newer = api.put(f"/v1/datasets/{name}?replace=true&wait=0", data=make_log("new"))
    assert api.get_job(older, 60)["status"] == "succeeded"
    if newer.status_code == 202:
        assert api.get_job(newer.json(), 60)["status"] == "succeeded"
    assert list_game_ids(api, name) == ["new"]


def test_order_holds_across_a_kill_a_cancel_and_a_failure(service, api, name):
    appended_ids = [f"g{index:02}" for index in range(12)]  # More than the worker has slots.
    with suspend_worker(service) as worker:
        submit_replacement(api, name, "first")
        canceled = submit_replacement(api, name, "canceled")
        failed = submit_change(api, "PUT", f"{name}?replace=true", gzip.compress(b"a,b\n"))
        jobs = [
            submit_change(api, "POST", f"{name}/games", make_log(game_id))
            for game_id in appended_ids
        ]
        api.post(f"/v1/jobs/{canceled['id']}/cancel")
    wait_until(lambda: api.get_job(jobs[0])["status"] != "queued")
    worker.kill()
    results = [api.get_job(job, 60)["result"] for job in jobs]
    assert [result["summary"]["sequences"] for result in results] == list(range(2, 14))
    assert api.get_job(failed)["status"] == "failed"
    assert list_game_ids(api, name) == ["first", *appended_ids]


@pytest.mark.parametrize(
    ("method", "path", "body", "expected_ids"),
    [
        ("DELETE", "/games/a", {}, ["b"]),
        ("POST", "/games", {"data": make_log("c")}, ["a", "b", "c"]),
        ("PUT", "?replace=true", {"data": make_log("c")}, ["c"]),
        ("PUT", "/aliases", {"json": {"player": {"A": ["B"]}}}, ["a", "b"]),
        ("PATCH", "/aliases", {"json": {"player": {"A": ["B"]}}}, ["a", "b"]),
        ("POST", "/replays?wait=60", {"data": make_zip(b"MPQ\x1b" * 200)}, ["a", "b"]),
    ],
    ids=["delete game", "append", "replace", "put aliases", "patch aliases", "replays"],
)
def test_a_request_waits_for_the_creating_put(service, api, name, method, path, body, expected_ids):
    with ThreadPoolExecutor(1) as pool, Client(service.url) as client:
        with suspend_worker(service):
            job = submit_replacement(api, name, "a", "b")
            future = pool.submit(client.request, method, f"/v1/datasets/{name}{path}", **body)
            time.sleep(0.3)
        assert future.result().ok, future.result().text
    assert api.get_job(job)["status"] == "succeeded"
    assert list_game_ids(api, name) == expected_ids


@pytest.mark.parametrize("is_stored", [False, True])
def test_deletion_cancels_earlier_imports_with_no_worker_and_a_full_redis(
    service, api, name, is_stored
):
    if is_stored:
        api.upload_dataset(name, make_log("a"))
    with suspend_worker(service):
        job = submit_replacement(api, name, "b")
        with override_redis_config(service.redis, "maxmemory", 1):
            assert api.delete(f"/v1/datasets/{name}").status_code == 204
    assert api.get_job(job, 60)["status"] == "canceled"
    assert_problem(api.get(f"/v1/datasets/{name}"), 404)


def test_the_change_of_a_killed_api_process_blocks_only_until_its_lease_expires(service, api, name):
    service.redis.zadd(f"stratmine:changes:{name}", {"killed": 1})
    service.redis.set("stratmine:change-lease:killed", "", px=500)
    api.upload_dataset(name, make_log("a"))
    assert not service.redis.exists("stratmine:change-lease:killed", f"stratmine:changes:{name}")
