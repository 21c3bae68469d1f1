"""The limits on uploads, the queue, jobs and results, and the validation of settings."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.live import Client, Service, make_endless_spec, override_redis_config, wait_until
from tests.service.checks import assert_problem
from worker.errors import BadSetting
from worker.settings import Settings


@pytest.fixture(scope="module")
def service():
    """A service with low limits."""
    limits = {"max_upload_mb": 1, "max_queued": 3, "max_waiters": 1, "api_processes": 1}
    limits |= {"job_patterns": 300_000, "job_seconds": 3, "result_mb": 1, "result_seconds": 4}
    with Service(**limits) as service_instance:
        yield service_instance


def test_a_job_over_the_pattern_limit_fails_with_advice_and_the_worker_survives(api):
    job = api.submit_job(60, sequences=[list(range(40))], min_count=1)
    assert (job["status"], job["error"]["code"], job["result"]) == ("failed", "pattern_limit", None)
    assert "Raise min_support" in job["error"]["detail"]
    assert api.mine_patterns(sequences=[["a"]])["result"]["total"] == 1


def test_the_limits_on_job_time_queue_length_and_long_polls(service, api):
    jobs = [api.submit_job(**make_endless_spec()) for _ in range(3)]
    stored_input_count = service.redis.zcard("stratmine:retired")
    response = api.post("/v1/jobs", json=make_endless_spec())
    assert service.redis.zcard("stratmine:retired") == stored_input_count
    assert_problem(response, 429, "queue_full")
    assert response.headers["Retry-After"]
    with ThreadPoolExecutor(2) as pool:
        polls = [pool.submit(Client(service.url).get_job, jobs[0], 60) for _ in range(2)]
        wait(polls)
    error_codes = sorted((poll.result()["error"] or {}).get("code", "at once") for poll in polls)
    assert error_codes == ["at once", "time_limit"]
    for job in jobs:
        api.delete(f"/v1/jobs/{job['id']}")


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_past_the_limit_is_refused(api, name, chunked):
    body = b"1 -1 -2\n" * 2**17 + b"1 -1 -2\n"
    assert "1 MB" in assert_problem(
        api.put(f"/v1/datasets/{name}", data=iter([body]) if chunked else body), 413
    )


def test_results_expire_by_size_and_age_and_datasets_do_not(api, name):
    api.upload_dataset(name, b" -1 ".join(b"%d" % item for item in range(18)) + b" -2")
    first, second = (
        api.mine_patterns(dataset=name, min_count=1, min_items=size) for size in (1, 2)
    )
    assert_problem(api.get(f"/v1/jobs/{first['id']}"), 404)
    assert api.get_job(second)["status"] == "succeeded"
    wait_until(lambda: api.get_job(second)["status"] == 404)
    assert not api.mine_patterns(dataset=name, min_count=1)["cached"]


def test_a_full_redis_refuses_writes_and_keeps_what_it_has(service, api, name):
    api.upload_dataset(name, b"1 -1 -2")
    with override_redis_config(service.redis, "maxmemory", 1):
        assert_problem(
            api.put(f"/v1/datasets/{name}?replace=true", data=b"2 -1 -2"), 507, "storage_full"
        )
        assert_problem(api.post("/v1/jobs", json={"dataset": name}), 507)
        assert api.get(f"/v1/datasets/{name}").json()["sequences"] == 1
    assert api.mine_patterns(dataset=name)["result"]["patterns"] == [
        {"steps": [["1"]], "support": 1}
    ]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("THREADS", "0", "whole number above 0"),
        ("TREADS", "2", "Did you mean 'STRATMINE_THREADS"),
        ("REDIS_URL", "localhost", "must start with redis://"),
        ("WRITE_KEYS", "short", "at least 16"),
    ],
)
def test_settings_are_checked(name, value, message):
    with pytest.raises(BadSetting, match=message):
        Settings.from_environment({f"STRATMINE_{name}": value})
