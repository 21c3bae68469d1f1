"""A process refuses to start on a Redis or a storage that lacks a feature that it relies on."""

import errno
import os
import subprocess
from contextlib import contextmanager, suppress

import pytest
from redis import Redis, RedisError

from service.cli.supervisor import find_redis
from tests.live import STRATMINE_COMMAND, find_free_port, run_process, wait_until
from tests.s3_mock import run_mock_s3
from worker.errors import BadSetting, Unavailable
from worker.maintenance import prepare_storage
from worker.settings import Settings
from worker.store import Store


@contextmanager
def run_redis(directory, *options):
    """Run a Redis in `directory` with the command-line `options`, and yield its URL."""
    port = find_free_port()
    url = f"redis://127.0.0.1:{port}"

    def is_listening():
        with suppress(RedisError):
            return Redis.from_url(url).ping()

    with run_process(
        find_redis(), "--bind", "127.0.0.1", "--port", str(port), *options, cwd=directory
    ):
        wait_until(is_listening)
        yield url


@pytest.fixture
def redis_url(tmp_path):
    with run_redis(tmp_path) as url:
        yield url


def test_redis_cluster_is_refused(tmp_path):
    options = ["--cluster-enabled", "yes", "--cluster-port", str(find_free_port())]
    with run_redis(tmp_path, *options) as url:

        def check_refusal(database):
            """Assert that a worker on the Redis `database` exits and names Redis Cluster."""
            settings = {"STRATMINE_REDIS_URL": f"{url}/{database}", "STRATMINE_STORAGE": tmp_path}
            process = subprocess.run(
                [*STRATMINE_COMMAND, "worker"],
                env=os.environ | settings,
                capture_output=True,
                timeout=60,
            )
            assert (process.returncode, b"Redis Cluster" in process.stderr) == (1, True)

        check_refusal(0)  # No slot is assigned yet.
        redis = Redis.from_url(url)
        redis.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
        wait_until(lambda: b"cluster_state:ok" in redis.execute_command("CLUSTER", "INFO"))
        check_refusal(0)
        check_refusal(2)


def test_a_redis_user_without_admin_commands_is_accepted(redis_url, tmp_path):
    Redis.from_url(redis_url).execute_command("ACL", "SETUSER", "default", "-info", "-cluster")
    store = Store(Settings(redis_url, str(tmp_path / "storage")))
    prepare_storage(store)
    assert store.redis.get("stratmine:storage") == store.files.read_file("stratmine.id")


def test_a_bucket_must_honour_if_none_match(redis_url):
    with run_mock_s3() as server:
        store = Store(Settings(redis_url, "s3://games"))
        server.honours_if_none_match = False
        with pytest.raises(BadSetting, match="If-None-Match"):
            prepare_storage(store)
        assert server.objects == {}
        server.honours_if_none_match = True
        prepare_storage(store)
        assert list(server.objects) == ["stratmine.id", "stratmine.id.copy"]


def test_a_mistyped_bucket_is_refused(redis_url):
    with run_mock_s3(), pytest.raises(Unavailable, match="bucket 'gmaes' does not exist"):
        prepare_storage(Store(Settings(redis_url, "s3://gmaes")))


def test_a_directory_without_hard_links_is_refused(redis_url, tmp_path, monkeypatch):
    def fail_link(*arguments):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", fail_link)
    with pytest.raises(Unavailable, match="hard links"):
        prepare_storage(Store(Settings(redis_url, str(tmp_path / "storage"))))
