"""API keys, and the checks on origin and host that apply without them."""

import subprocess

import pytest

from tests.live import STRATMINE_COMMAND, Client, Service
from tests.service.checks import assert_problem

READ_KEY, WRITE_KEY = "r" * 20, "w" * 20


def test_a_read_key_allows_queries_and_only_a_write_key_allows_changes():
    with Service(read_keys=READ_KEY, write_keys=WRITE_KEY) as service:
        reader = Client(service.url, READ_KEY)
        service.api.upload_dataset("games", b"game,result,time,action\n1,win,1,a")
        for unauthorized_client in (Client(service.url), Client(service.url, "é" * 20)):
            for path in ("/v1/datasets", "/v1/jobs", "/metrics"):
                assert_problem(unauthorized_client.get(path), 401)
            assert unauthorized_client.get("/healthz").ok
        job = reader.mine_patterns(dataset="games")
        for method, path in [
            ("PUT", "datasets/games"),
            ("DELETE", "datasets/games"),
            ("POST", "datasets/games/games"),
            ("POST", "datasets/games/replays"),
            ("PUT", "datasets/games/aliases"),
            ("DELETE", f"jobs/{job['id']}"),
        ]:
            assert_problem(reader.request(method, f"/v1/{path}"), 403)
        log = service.log.read_text()
    assert job["id"] in log
    assert READ_KEY not in log
    assert WRITE_KEY not in log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"Host": "localhost.example.org:80"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_keys_other_origins_are_refused(api, headers):
    assert_problem(api.get("/v1/datasets", headers=headers), 403)
    assert_problem(api.post("/v1/jobs", json={"sequences": [["a"]]}, headers=headers), 403)


def test_the_services_own_origin_is_allowed(api):
    assert api.get("/v1/datasets", headers={"Origin": api.url, "Sec-Fetch-Site": "same-origin"}).ok


@pytest.mark.parametrize("command", ["serve", "api"])
def test_listening_beyond_loopback_needs_a_key(command):
    process = subprocess.run(
        [*STRATMINE_COMMAND, command, "--host=0.0.0.0"], capture_output=True, text=True, timeout=30
    )
    assert process.returncode == 1
    assert "needs an API key" in process.stderr
