"""The API and a worker against an external Redis, and in containers."""

import os
import subprocess
import tomllib
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from redis import Redis, RedisError, ResponseError

from mining.runtime.machine import count_available_cores, get_available_memory
from service.cli.supervisor import find_redis
from tests.live import STRATMINE_COMMAND, Client, Service, find_free_port, run_process, wait_until
from tests.service.checks import assert_problem
from worker import redis_errors
from worker.queue.broker import create_celery_app
from worker.settings import Settings

PASSWORD, URL_ENCODED_PASSWORD = "p@ss/w;rd", "p%40ss%2Fw%3Brd"


@pytest.fixture(scope="module")
def external_redis(tmp_path_factory):
    """A Redis with a password on TCP, TLS and a Unix socket. Yields the fields of its URLs."""
    directory, port, tls_port = tmp_path_factory.mktemp("redis"), find_free_port(), find_free_port()
    certificate_command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    )
    subprocess.run(certificate_command.split(), cwd=directory, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port {port} --unixsocket sock --requirepass {PASSWORD}"
    options += f" --tls-port {tls_port} --tls-cert-file cert --tls-key-file key"
    with run_process(find_redis(), *options.split(), "--tls-auth-clients", "no", cwd=directory):
        wait_until((directory / "sock").exists)
        yield {
            "directory": directory,
            "port": port,
            "tls_port": tls_port,
            "password": URL_ENCODED_PASSWORD,
        }


@pytest.mark.parametrize(
    "url",
    [
        "redis://127.0.0.1:{port}?db=2&password={password}&socket_keepalive=true",
        "redis://default:{password}@127.0.0.1:{port}/2",
        "unix://{directory}/sock?db=2&password={password}",
        "rediss://:{password}@localhost:{tls_port}/2?ssl_ca_certs={directory}/cert",
    ],
)
def test_celery_reads_the_url_as_the_store_does(external_redis, url, name, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    app = create_celery_app(Settings(url.format(**external_redis)))
    app.send_task("any", queue=name, retry=False)
    assert app.backend.client.llen(f"stratmine:{name}") == 1
    assert Redis.from_url(url.format(**external_redis)).llen(f"stratmine:{name}") == 1


def test_celery_checks_the_certificate(external_redis):
    app = create_celery_app(
        Settings("rediss://:{password}@localhost:{tls_port}".format(**external_redis))
    )
    with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
        app.connection_for_write().ensure_connection(max_retries=0)


def test_the_roles_run_separately_and_report_why_redis_rejects_writes(external_redis):
    url, port = (
        "redis://127.0.0.1:{port}?db=3&password={password}".format(**external_redis),
        find_free_port(),
    )
    environment = os.environ | {"STRATMINE_REDIS_URL": url, "STRATMINE_PORT": "tcp://localhost:80"}
    environment["STRATMINE_STORAGE"] = str(external_redis["directory"] / "storage")
    api, redis = Client(f"http://127.0.0.1:{port}"), Redis.from_url(url)

    def send_writes():
        """Yield the responses to an upload and to a job submission."""
        yield api.put("/v1/datasets/other", data=b"2 -1 -2")
        yield api.post("/v1/jobs", json={"dataset": "kept", "top": 7})

    def assert_unavailable(expected_text):
        """Assert that writes and /readyz give a 503 with `expected_text`, and reads succeed."""
        for response in [*send_writes(), api.get("/readyz")]:
            assert expected_text in assert_problem(response, 503, "unavailable")
        assert api.get("/v1/datasets/kept").ok

    with ExitStack() as stack:
        for role in (["api", f"--port={port}"], ["worker"]):
            stack.enter_context(run_process(*STRATMINE_COMMAND, *role, env=environment))
        wait_until(lambda: api.get("/readyz").ok)
        api.upload_dataset("kept", b"1 -1 -2")
        assert api.mine_patterns(dataset="kept")["result"]["total"] == 1

        redis.replicaof("127.0.0.1", find_free_port())
        assert_unavailable("replica")
        redis.replicaof("NO", "ONE")

        redis.config_set("maxmemory", 1)
        for response in send_writes():
            assert_problem(response, 507, "storage_full")
        assert api.get("/readyz").json() == {"status": "full"}
        redis.config_set("maxmemory", 0)

        (external_redis["directory"] / "dump.rdb").unlink(missing_ok=True)
        (external_redis["directory"] / "dump.rdb").mkdir()
        redis.bgsave()
        wait_until(lambda: redis.info()["rdb_last_bgsave_status"] == "err")
        assert_unavailable("disk")
        redis.config_set("save", "")
        wait_until(lambda: api.get("/readyz").ok)


def test_a_full_redis_6_is_recognized_inside_a_script():
    wrapped = "Error running script (call to f_1): @user_script:1: -OOM command not allowed when"
    error = ResponseError(f"{wrapped} used memory > 'maxmemory'.")
    assert redis_errors.translate_redis_error(error).code == "storage_full"
    assert redis_errors.translate_redis_error(RedisError("attempt to index a nil value")) is None


def test_variables_that_kubernetes_injects_are_ignored():
    injected = {
        "SERVICE_HOST": "localhost",
        "SERVICE_PORT_HTTP": "80",
        "PORT": "tcp://localhost:80",
        "PORT_80_TCP_ADDR": "localhost",
        "REDIS_PORT": "tcp://localhost:6379",
        "API_SERVICE_PORT": "80",
    }
    settings = Settings.from_environment(
        {f"STRATMINE_{name}": value for name, value in injected.items()}
    )
    assert settings == Settings()


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"cpu.max": "50000 100000", "memory.max": "1048576"}),
        (
            "0::/pod/own",
            {"pod/cpu.max": "1 1", "pod/own/cpu.max": "max 1", "pod/own/memory.max": "1048576"},
        ),
        (
            "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1",
            {
                "cpu/cpu.cfs_quota_us": "100000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "1048576",
            },
        ),
    ],
)
def test_a_containers_quotas_count(tmp_path, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (count_available_cores(tmp_path), get_available_memory(tmp_path)) == (1, 2**20)


def test_compose_passes_every_setting_on_and_shows_its_key():
    text = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"]
    names = {f"STRATMINE_{field.name.upper()}" for field in fields(Settings)}
    for service in ("api", "worker"):
        variables = services[service]["environment"]
        services[service]["environment"] = [name for name in variables if name.startswith("STRAT")]
    names -= {"STRATMINE_HOST", "STRATMINE_PORT"}
    assert set(services["api"]["environment"]) == names
    assert set(services["worker"]["environment"]) == {name for name in names if "KEYS" not in name}
    assert "| tee -a .env" in text


def test_an_existing_data_directory_is_made_private():
    service = Service()
    service.data_dir.mkdir()
    service.data_dir.chmod(0o755)
    with service:
        for path in [service.data_dir, *service.data_dir.rglob("*.aof")]:
            assert not path.stat().st_mode & 0o077


def test_compose_passes_temporary_aws_credentials_and_both_region_variables():
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    expected = {"AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL_S3"}
    for service in ("api", "worker"):
        assert expected <= set(compose["services"][service]["environment"])


def test_dependencies_whose_private_methods_are_overridden_have_upper_bounds():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    bounded = {entry.partition(">")[0] for entry in project["dependencies"] if "<" in entry}
    assert {"gunicorn", "sc2reader"} <= bounded
