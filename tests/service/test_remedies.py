"""An error's `cause` and `remedy`, in problem responses and in failed jobs."""

import gzip

import pytest

from mining.io import synthetic
from mining.runtime.errors import InvalidSpec, Remedy
from mining.schema.serialization import deserialize, to_json_value
from worker.failures import Failure


def assert_replace_remedy(error, name):
    assert error["cause"] == f"The dataset {name!r} exists with other content."
    assert error["detail"] == f"{error['cause']} Use another name, or add ?replace=true."
    assert error["remedy"] == {"code": "replace_dataset", "values": {}}


@pytest.mark.parametrize("encode", [bytes, gzip.compress], ids=["inline", "job"])
def test_a_problem_separates_cause_and_remedy(api, name, encode):
    api.put(f"/v1/datasets/{name}", data=synthetic.generate_event_log(4))
    response = api.put(f"/v1/datasets/{name}", data=encode(synthetic.generate_event_log(5)))
    assert response.status_code == 409
    assert_replace_remedy(response.json(), name)


def test_a_failed_job_separates_cause_and_remedy(api, name):
    api.put(f"/v1/datasets/{name}", data=synthetic.generate_event_log(4))
    api.put(f"/v1/datasets/{name}", data=gzip.compress(synthetic.generate_event_log(5)))
    [job] = api.get(f"/v1/jobs?dataset={name}&status=failed").json()["jobs"]
    assert_replace_remedy(job["error"], name)


def test_a_problem_without_a_remedy_has_its_detail_as_cause(api):
    document = api.get("/v1/nothing").json()
    assert document["cause"] == document["detail"]
    assert "remedy" not in document


def test_an_error_survives_a_round_trip_through_json():
    remedy = Remedy("keep_action", "Change its preset.", {"action": "Probe"})
    error = InvalidSpec.from_field("contains", "The encoding drops Probe.", remedy)
    restored = deserialize(Failure, to_json_value(Failure.from_error(error))).to_error()
    assert vars(restored) == vars(error) | {"code": error.code}
