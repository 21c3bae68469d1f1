"""An upload is stored whole or not at all: several files, a cancel, a full TMPDIR."""

import gzip
import tempfile
from pathlib import Path

import pytest
from urllib3 import encode_multipart_formdata

from service.api.app import create_app
from tests.service.checks import assert_problem
from tests.service.payloads import make_log, make_zip
from worker.settings import Settings


def put_files(api, name, files):
    """Replace the dataset `name` with `files`, a dict of file names to contents, in one request."""
    parts = [("file", part) for part in files.items()]
    return api.put(f"/v1/datasets/{name}?replace=true", files=parts)


def test_several_files_are_one_dataset_whatever_their_names(api, name):
    files = {
        "a.csv": make_log("a"),
        ".b": make_log("b"),
        "c.txt": make_log("c"),
        "d.gz": gzip.compress(make_log("d")),
    }
    assert put_files(api, name, files).json()["sequences"] == 4


@pytest.mark.parametrize(
    "content", [make_log("c") + b"c,A,Aurin,win,soon,X\n", make_zip(b"x")], ids=["row", "zip"]
)
def test_one_invalid_file_rejects_all(api, name, content):
    summary = api.upload_dataset(name, make_log("a"))
    response = put_files(api, name, {"valid.csv": make_log("b"), "invalid.csv": content})
    assert "invalid.csv" in assert_problem(response, 422)
    assert api.get(f"/v1/datasets/{name}").json() == summary


@pytest.mark.parametrize(
    "data", [make_log("a"), gzip.compress(make_log("a"))], ids=["request", "job"]
)
def test_an_upload_is_either_canceled_or_accepted(api, name, data):
    path = f"/v1/datasets/{name}"
    assert api.post(f"/v1/uploads/{name}-1/cancel").status_code == 204
    assert_problem(api.put(path, data=data, headers={"X-Upload-ID": f"{name}-1"}), 409)
    assert_problem(api.get(path), 404)
    assert api.put(path, data=data, headers={"X-Upload-ID": f"{name}-2"}).status_code == 201
    assert_problem(api.post(f"/v1/uploads/{name}-2/cancel"), 409)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("file_sizes", [[2**20], [10, 10]], ids=["spooling", "bundling"])
def test_a_full_tmpdir_is_a_507(service, name, monkeypatch, file_sizes):
    app = create_app(Settings(redis_url=service.redis_url, storage=service.storage))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
    files = [("file", ("games.csv", b"x" * size)) for size in file_sizes]
    body, content_type = encode_multipart_formdata(files)
    response = app.test_client().put(f"/v1/datasets/{name}", data=body, content_type=content_type)
    assert response.status_code == 507
    assert "TMPDIR" in response.json["detail"]
