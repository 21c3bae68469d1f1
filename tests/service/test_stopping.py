"""Cancellation, the time limit and the quick lane apply whatever a job is doing."""

import signal
import sys
import uuid
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.live import Service, make_endless_spec, override_redis_config, wait_until
from tests.service.checks import assert_problem
from tests.service.unresponsive_worker import LOADING, WORKING

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["fork", "spawn"])
def unresponsive_service(request):
    """A service whose only active worker is tests.service.unresponsive_worker."""
    with Service(job_seconds=4, threads=2, lease_seconds=2) as service:
        worker = service.find_child("worker")
        worker.suspend()
        wait_until(lambda: service.api.get("/readyz").status_code == 503)
        service.environment["PYTHONPATH"] = str(ROOT)
        service.add_worker(
            [sys.executable, "-m", "tests.service.unresponsive_worker", request.param]
        )
        yield service
        worker.resume()


def start_hanging_job(service, phase):
    """Submit a job that hangs in `phase`, and return it once it is running."""
    job = service.api.submit_job(sequences=[[uuid.uuid4().hex]], top=phase)
    wait_until(lambda: service.api.get_job(job)["status"] == "running")
    return job


def list_busy_processes(service):
    """Return the descendants of the unresponsive worker that are using the CPU."""
    processes = psutil.Process(service.extra_workers[0].pid).children(recursive=True)
    return [process for process in processes if process.status() == psutil.STATUS_RUNNING]


@pytest.mark.parametrize("phase", [LOADING, WORKING])
def test_cancel_stops_a_job_that_ignores_stop_requests(unresponsive_service, phase):
    job = start_hanging_job(unresponsive_service, phase)
    unresponsive_service.api.post(f"/v1/jobs/{job['id']}/cancel")
    wait_until(lambda: unresponsive_service.list_logged_roles(job, "stopped"))
    assert unresponsive_service.api.get_job(job)["status"] == "canceled"
    wait_until(lambda: not list_busy_processes(unresponsive_service))


def test_unresponsive_jobs_leave_the_quick_lane_and_reach_the_time_limit(
    unresponsive_service, name
):
    api = unresponsive_service.api
    jobs = [api.submit_job(sequences=[[name + str(index)]], top=WORKING) for index in range(4)]
    api.mine_patterns(sequences=[[name]])
    assert not any(api.get_job(job)["finished_at"] for job in jobs)
    wait_until(
        lambda: any((api.get_job(job)["error"] or {}).get("code") == "time_limit" for job in jobs)
    )
    for job in jobs:
        api.delete(f"/v1/jobs/{job['id']}")


def test_imbalances_of_many_factions_ends(api, name):
    factions = np.random.default_rng(0).integers(300, size=(20_000, 2))
    rows = (f"{game},f{a},win,1,x\n{game},f{b},loss,2,y\n" for game, (a, b) in enumerate(factions))
    api.upload_dataset(name, "game,faction,result,time,action\n" + "".join(rows))
    assert [
        matchup["games"] for matchup in api.run_analysis(name, "imbalances")["result"]["matchups"]
    ] == [20_000]


def test_a_rerun_has_only_the_time_that_is_left():
    with Service(job_seconds=3, lease_seconds=1) as service:
        job = service.api.submit_job(**make_endless_spec())

        def has_run_two_seconds():
            attempts = service.list_leases()
            return any(
                float(attempt["renewed"]) - float(attempt["since"]) > 2 for attempt in attempts
            )

        wait_until(has_run_two_seconds)
        service.find_child("worker").send_signal(signal.SIGKILL)
        assert service.api.get_job(job, 30)["error"]["code"] == "time_limit"
        assert float(service.redis.hget(f"stratmine:job:{job['id']}", "spent")) > 2


def test_a_result_that_redis_rejects_fails_the_job(service, api, name, sample_log):
    api.upload_dataset(name, sample_log)
    with override_redis_config(service.redis, "proto-max-bulk-len", "1mb"):
        body = {"patterns": [[["Mine+"]]] * 30, "examples": 1000, "next": 0}
        job = api.post(f"/v1/datasets/{name}/score", json=body).json()
        assert (job["status"], job["error"]["code"]) == ("failed", "storage_full")


def test_the_values_of_by_count_towards_the_limit_of_score(api, name, sample_log):
    api.upload_dataset(name, sample_log)
    body = {"patterns": [[["Mine+"]]] * 2000, "examples": 0, "next": 0, "by": "date"}
    assert "270" in assert_problem(api.post(f"/v1/datasets/{name}/score", json=body), 422)
