"""Clients that stall, send slowly, or get a response before they have finished sending."""

import json
import resource
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import IncompleteRead

import pytest

from tests.live import Client, Service, make_endless_spec, wait_until
from tests.service import wire
from tests.service.checks import assert_problem

WRITE_KEY, READ_KEY = "w" * 16, "r" * 16
AUTHORIZATION_HEADER = f"Authorization: Bearer {WRITE_KEY}"
LINE = b"1 -1 -2\n"
STALLED_REQUESTS = {
    "upload": wire.build_request_head(
        "PUT /v1/datasets/stalled", AUTHORIZATION_HEADER, "Content-Length: 999999"
    )
    + LINE,
    "chunks": wire.build_request_head(
        "PUT /v1/datasets/stalled", AUTHORIZATION_HEADER, "Transfer-Encoding: chunked"
    )
    + b"9\r\n1",
    "json": wire.build_request_head("POST /v1/jobs", AUTHORIZATION_HEADER, "Content-Length: 99")
    + b"{",
    "refused": wire.build_request_head("PUT /v1/datasets/stalled", "Content-Length: 999999"),
    "headers": wire.build_request_head("GET /healthz")[:-5],
    "unclosed": wire.build_request_head("GET /healthz", "Connection: close"),
    "silent": b"",
}


@pytest.fixture(scope="module")
def service():
    """A service with API keys, one API process and a 16 MB upload limit."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    # The service starts with a common default for open files. The tests need more.
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    with Service(
        api_processes=1, max_upload_mb=16, write_keys=WRITE_KEY, read_keys=READ_KEY
    ) as service_instance:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, limits[1]))
        yield service_instance
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.fixture(scope="module")
def short_timeout_service():
    """A service that drops a connection after one idle second."""
    with Service(api_processes=1, stall_seconds=1) as service_instance:
        yield service_instance


def prepare_large_export(api):
    """Mine a job whose CSV exceeds the socket buffers. Return it and the export's request line."""
    job = api.mine_patterns(sequences=[[f"item{index}" for index in range(18)]], min_count=1)
    return job, f"GET /v1/jobs/{job['id']}/patterns?format=csv"


def wait_until_idle(service):
    """Waits until the API process uses no CPU: it has handled or is blocked on every connection.

    Opening or closing 700 connections costs it seconds of CPU time. On a loaded machine, that
    backlog alone would exceed the timeouts of `assert_responsive`.
    """
    [process] = wait_until(service.find_child("api").children)
    wait_until(lambda: process.cpu_percent(0.3) == 0 and process.status() == "sleeping", 120)


def assert_responsive(service):
    """Assert that `service` passes a health check and runs a new job."""
    with Client(service.url, WRITE_KEY) as api:
        assert api.get("/healthz", timeout=10).ok
        job = api.post("/v1/jobs?wait=10", json={"sequences": [[str(time.time())]]}, timeout=15)
        assert job.json()["status"] == "succeeded"


@pytest.mark.parametrize("kind", STALLED_REQUESTS)
def test_700_stalled_connections_block_no_other_client(service, kind):
    wait_until_idle(service)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(wire.open_connection(service, STALLED_REQUESTS[kind]))
            for _ in range(700)
        ]
        wait_until_idle(service)
        assert_responsive(service)
        if kind == "refused":
            assert {client.recv(12) for client in clients} == {b"HTTP/1.1 401"}


def test_unread_downloads_block_no_other_client(service, api):
    request = wire.build_request_head(prepare_large_export(api)[1], AUTHORIZATION_HEADER)
    with ExitStack() as stack:
        for _ in range(300):
            client = stack.enter_context(
                wire.open_connection(service, request, receive_buffer_bytes=4096)
            )
            assert client.recv(12) == b"HTTP/1.1 200"
        assert_responsive(service)


def test_stalled_requests_are_dropped_without_blocking_other_clients(short_timeout_service):
    with ExitStack() as stack:
        stalled = [
            (
                kind,
                stack.enter_context(
                    wire.open_connection(short_timeout_service, STALLED_REQUESTS[kind])
                ),
            )
            for kind in ("upload", "chunks", "json", "headers") * 20
        ]
        for kind, client in stalled:
            if kind != "headers":
                assert wire.read_json_response(client)[1]["code"] == "request_timeout"
            assert client.recv(1) == b""
        time.sleep(1.5)
        assert_responsive(short_timeout_service)
    assert_problem(short_timeout_service.api.get("/v1/datasets/stalled"), 404)
    assert "Traceback" not in short_timeout_service.log.read_text()


def test_an_unread_download_is_dropped(short_timeout_service):
    [api_process] = short_timeout_service.find_child("api").children()
    request = wire.build_request_head(prepare_large_export(short_timeout_service.api)[1])
    with (
        wire.open_connection(short_timeout_service, request, receive_buffer_bytes=4096) as client,
        wire.read_response(client) as response,
    ):
        address = client.getsockname()
        wait_until(
            lambda: (
                address not in [connection.raddr for connection in api_process.net_connections()]
            )
        )
        with pytest.raises(IncompleteRead):
            response.read()


def test_a_slow_upload_and_a_long_poll_outlast_the_stall_limit(short_timeout_service, name):
    head = wire.build_request_head(f"PUT /v1/datasets/{name}", f"Content-Length: {len(LINE) * 10}")
    with wire.open_connection(short_timeout_service, head) as client:
        for _ in range(10):
            time.sleep(0.25)
            client.sendall(LINE)
        assert wire.read_json_response(client)[1]["sequences"] == 10
    job = short_timeout_service.api.submit_job(2, **make_endless_spec())
    assert short_timeout_service.api.delete(f"/v1/jobs/{job['id']}").ok


def test_dozens_of_uploads_at_once_all_succeed(service, name):
    def upload_and_count(index):
        with Client(service.url, WRITE_KEY) as api:
            return (
                api.upload_dataset(f"{name}-{index}", LINE * (20_000 + index))["sequences"] - 20_000
            )

    with ThreadPoolExecutor(48) as pool:
        assert list(pool.map(upload_and_count, range(48))) == list(range(48))


@pytest.mark.parametrize("chunked", [False, True], ids=["length", "chunked"])
@pytest.mark.parametrize(
    ("status", "key", "target"),
    [
        (401, "wrong", "PUT /v1/datasets/early"),
        (403, READ_KEY, "PUT /v1/datasets/early"),
        (404, WRITE_KEY, "POST /v1/datasets/early/unknown"),
        (413, WRITE_KEY, "PUT /v1/datasets/early"),
        (414, WRITE_KEY, "PUT /v1/datasets/" + "a" * 9000),
        (422, WRITE_KEY, "PUT /v1/datasets/early?unknown=1"),
    ],
    ids=lambda value: str(value)[:4],
)
def test_urllib_reads_an_early_refusal(service, status, key, target, chunked):
    method, path = target.split()
    body, headers = LINE * 2**23, {"Authorization": f"Bearer {key}"}
    request = urllib.request.Request(
        service.url + path, iter([body]) if chunked else body, headers, method=method
    )
    with pytest.raises(urllib.error.HTTPError) as error_info:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=20)
    assert error_info.value.headers["Connection"] == "close"
    assert json.load(error_info.value)["status"] == status


def test_a_refused_upload_is_not_drained_for_ever(short_timeout_service):
    head = wire.build_request_head("PUT /v1/datasets/endless", f"Content-Length: {2**50}")
    with (
        wire.open_connection(short_timeout_service, head) as client,
        pytest.raises(ConnectionError),
    ):
        for _ in range(2000):
            client.sendall(LINE * 1000)
            time.sleep(0.01)


@pytest.mark.parametrize("chunked", [False, True], ids=["length", "chunked"])
def test_an_upload_of_exactly_the_limit_is_accepted(api, name, chunked):
    body = (b"1" + b" " * 1016 + b" -1 -2\n") * 2**14
    assert api.upload_dataset(name, iter([body]) if chunked else body)["sequences"] == 2**14


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (wire.build_request_head("GET /healthz", "Expect: more"), 417),
        (wire.build_request_head("GET /healthz", "Long: " + "a" * 9000), 431),
        (wire.build_request_head("PUT /healthz", "Transfer-Encoding: unknown"), 501),
    ],
    ids=lambda value: str(value)[:4],
)
def test_a_malformed_request_gets_a_problem_document(service, request_bytes, status):
    with wire.open_connection(service, request_bytes) as client:
        assert wire.read_json_response(client)[1]["status"] == status


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_truncated_export_is_detectable(service, api, version):
    job, target = prepare_large_export(api)
    request = wire.build_request_head(target, AUTHORIZATION_HEADER, version=version)
    with wire.open_connection(service, request) as client, wire.read_response(client) as response:
        assert response.read() == api.export_patterns(job, "csv")
    with (
        wire.open_connection(service, request, receive_buffer_bytes=4096) as client,
        wire.read_response(client) as response,
    ):
        api.delete(f"/v1/jobs/{job['id']}")
        with pytest.raises(IncompleteRead):
            response.read()
