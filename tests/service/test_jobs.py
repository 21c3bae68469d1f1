"""Submitting, paginating, exporting, canceling and deleting mining jobs."""

import json

import pytest

import mining
from tests.live import make_endless_spec, wait_until
from tests.service.checks import assert_problem
from tests.shared_data import DATA_DIRECTORY, needs_data

FIFTEEN_ITEM_SEQUENCES = [list(range(15))] * 2


@needs_data
def test_real_games_are_mined_and_then_cached(api, name):
    files = [
        (DATA_DIRECTORY / f"balancespan/{part}-TZ-30.txt").read_bytes()
        for part in ("sequences", "dico")
    ]
    assert api.upload_dataset(name, *files)["sided"]
    first, resubmitted = (api.mine_patterns(dataset=name, min_support=0.1) for _ in range(2))
    assert (first["result"]["total"], first["spec"]["min_count"]) == (21114, 2446)
    assert (first["cached"], resubmitted["cached"], resubmitted["id"]) == (False, True, first["id"])


def test_pages_and_streams_give_the_librarys_list(api):
    expected = list(mining.mine(FIFTEEN_ITEM_SEQUENCES, min_count=2))
    job = api.mine_patterns(sequences=FIFTEEN_ITEM_SEQUENCES, min_count=2)
    assert job["result"]["patterns"] == expected[:20]
    paged, path = [], f"/v1/jobs/{job['id']}/patterns?limit=7000"
    while path:
        page = api.get(path).json()
        paged, path = paged + page["patterns"], page["next"]
    assert paged == expected == [json.loads(line) for line in api.export_patterns(job).splitlines()]
    assert api.export_patterns(job, "csv").count(b"\n") == len(expected) + 1
    assert api.get(f"/v1/jobs/{job['id']}/patterns?offset=99999").json()["patterns"] == []


def test_an_empty_result_is_a_result(api):
    job = api.mine_patterns(sequences=[["a"]], min_count=2)
    assert api.get(f"/v1/jobs/{job['id']}/patterns").json() == {
        "patterns": [],
        "total": 0,
        "next": None,
    }


def test_a_job_can_be_canceled_resubmitted_and_deleted(service, api):
    spec = make_endless_spec()
    response = api.post("/v1/jobs?wait=0.1", json=spec)
    job, path = response.json(), response.headers["Location"]
    assert response.status_code == 202
    wait_until(lambda: api.get_job(job)["status"] == "running")
    assert_problem(api.get(f"{path}/patterns"), 409)
    assert api.post(f"{path}/cancel").json()["status"] == "canceled"
    wait_until(lambda: service.list_logged_roles(job, "stopped"))
    resubmitted = api.submit_job(**spec)
    assert (resubmitted["id"], resubmitted["finished_at"]) == (job["id"], None)
    assert api.get("/v1/jobs?limit=1").json()["jobs"][0]["id"] == job["id"]
    assert api.delete(path).status_code == 204
    assert_problem(api.get(path), 404)


def test_small_jobs_do_not_wait_for_long_ones(api, name):
    long_jobs = [api.submit_job(**make_endless_spec()) for _ in range(6)]
    assert api.submit_job(20, sequences=[[name]])["status"] == "succeeded"
    for job in long_jobs:
        api.delete(f"/v1/jobs/{job['id']}")


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"min_suport": 0.1}, "min_suport"),
        ({"min_support": 0}, "min_support"),
        ({"min_support": 0.1, "min_count": 2}, "min_support"),
        ({"min_count": 1.5}, "min_count"),
        ({"min_count": True}, "min_count"),
        ({"rank": "balance", "min_count": 1}, "rank"),
        ({"condense": "maximal"}, "condense"),
        ({"min_gap": 3, "max_gap": 2}, "min_gap"),
        ({"contains": ["b"]}, "contains"),
        ({"contains": ["a"] * 61}, "contains"),
        ({"where": {"map": "x"}}, "where"),
        ({"encoding": {"window": -1}}, "encoding.window"),
        ({"dataset": "too"}, "dataset"),
    ],
)
def test_a_bad_spec_names_its_field(api, spec, field):
    response = api.post("/v1/jobs", json={"sequences": [["a"]]} | spec)
    assert_problem(response, 422, "invalid_spec")
    assert list(response.json()["errors"]) == [field]


def test_other_invalid_requests_get_problem_documents(api):
    assert_problem(api.post("/v1/jobs", data="{"), 400)
    assert_problem(api.post("/v1/jobs", data="[" * 5000 + "]" * 5000), 400)
    assert "too large" in assert_problem(api.get(f"/v1/jobs/{'a' * 9000}"), 414)
    assert "64 MB" in assert_problem(api.post("/v1/jobs", data=bytes(2**26 + 1)), 413)
    assert_problem(api.post("/v1/jobs", data="[]"), 422)
    assert_problem(api.post("/v1/jobs", data="{}", headers={"Content-Type": "text/xml"}), 415)
    assert_problem(api.post("/v1/jobs", json={"dataset": "none"}), 404)
    assert_problem(api.get("/v1/jobs?limit=10001"), 422)
    assert_problem(api.get("/v1/jobs/x?wait=3601"), 422)
    assert_problem(api.patch("/v1/jobs"), 405)
