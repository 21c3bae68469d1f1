"""Real Stratmine processes on loopback, and an HTTP client for them, for tests and benchmarks."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests
from redis import Redis

STRATMINE_COMMAND = [sys.executable, "-m", "service.cli"]
POLL_SECONDS = 0.02
# A start takes seconds of CPU time, which a loaded machine stretches many times over.
START_TIMEOUT_SECONDS = 120


def find_free_port():
    """Return a TCP port that is unused on 127.0.0.1."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def make_endless_spec():
    """Return a mining spec that visits 2^60 patterns and reports none. Each has its own job id."""
    sequences = [[*range(60), uuid.uuid4().hex], list(range(60))]
    return {"sequences": sequences, "min_count": 2, "min_items": 61}


def wait_until(condition, timeout_seconds=30):
    """Poll `condition` and return its first truthy value. A connection error counts as false."""
    deadline = time.monotonic() + timeout_seconds
    while True:
        with suppress(requests.ConnectionError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"condition is still false after {timeout_seconds} s"
        time.sleep(POLL_SECONDS)


@contextmanager
def run_process(*command, **popen_options):
    """Run `command` in the background with its stdout discarded, and terminate it on exit."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **popen_options) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def override_redis_config(redis, parameter, value):
    """Set the configuration `parameter` of a running Redis to `value`, and restore it on exit."""
    previous_value = redis.config_get(parameter)[parameter]
    redis.config_set(parameter, value)
    try:
        yield
    finally:
        redis.config_set(parameter, previous_value)


class Client(requests.Session):
    """An HTTP session whose paths are relative to `url`, with `key` as its bearer token."""

    def __init__(self, url, key=None):
        super().__init__()
        self.url, self.trust_env = url, False
        if key:
            self.headers["Authorization"] = f"Bearer {key}"

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **{"timeout": 900} | options)

    def upload_dataset(self, name, data, dictionary=None, **query):
        """Create or replace the dataset `name` from the file content `data`. Return its summary."""
        body = {"files": {"file": data, "dictionary": dictionary}} if dictionary else {"data": data}
        response = self.put(f"/v1/datasets/{name}", params={"replace": "true"} | query, **body)
        assert response.ok, response.text
        return response.json()

    def submit_job(self, wait=0, **spec):
        """Submit the mining `spec`, and return the job as it is after at most `wait` seconds."""
        response = self.post("/v1/jobs", params={"wait": wait}, json=spec)
        assert response.ok, response.text
        return response.json()

    def mine_patterns(self, **spec):
        """Submit the mining `spec`, assert that the job succeeds, and return the job."""
        job = self.submit_job(600, **spec)
        assert job["status"] == "succeeded", job
        return job

    def run_analysis(self, dataset, kind, **body):
        """Run the analysis `kind` on `dataset`, assert that it succeeds, and return the job."""
        path = f"/v1/datasets/{dataset}"
        if kind in ("player", "team"):
            response = self.get(f"{path}/{kind}s/{body[kind]}/patterns?wait=600")
        else:
            response = self.post(f"{path}/{kind}?wait=600", json=body)
        assert response.ok and response.json()["status"] == "succeeded", response.text
        return response.json()

    def get_job(self, job, wait=0):
        """Return the current state of `job`, waiting at most `wait` seconds for it to finish."""
        return self.get(f"/v1/jobs/{job['id']}", params={"wait": wait}).json()

    def export_patterns(self, job, format="ndjson"):
        """Return the whole result of `job` as bytes in `format`."""
        return self.get(f"/v1/jobs/{job['id']}/patterns", params={"format": format}).content


class Service:
    """`stratmine serve` in a temporary directory. As a context manager, it starts and stops.

    `arguments` are further command-line arguments, `command` replaces the executable, and each
    of `settings` becomes a STRATMINE_* variable. `log` is the path of all processes' output.
    """

    def __init__(self, *arguments, command=STRATMINE_COMMAND, storage=None, **settings):
        self.directory = tempfile.TemporaryDirectory(prefix="stratmine-test-")
        self.data_dir = Path(self.directory.name, "data")
        self.log = Path(self.directory.name, "log")
        self.storage = storage or str(self.data_dir / "storage")
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.redis_url = f"unix://{self.data_dir}/redis.sock"
        self.command = [*command, "serve", f"--port={self.port}", f"--data-dir={self.data_dir}"]
        self.command += arguments
        if storage:
            self.command.append(f"--storage={storage}")
        self.environment = os.environ | {
            f"STRATMINE_{name.upper()}": str(value) for name, value in settings.items()
        }
        self.extra_workers = []
        self.api = Client(self.url, settings.get("write_keys"))
        self.redis = Redis.from_url(self.redis_url)

    def _spawn_process(self, command):
        """Start `command` with this service's Redis, storage and settings, writing to `log`."""
        environment = self.environment | {"STRATMINE_REDIS_URL": self.redis_url}
        if self.storage:
            environment["STRATMINE_STORAGE"] = self.storage
        with self.log.open("a") as log:
            return subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, cwd=self.directory.name
            )

    def start(self):
        """Start the service with an empty log, wait until it is ready, and return it."""
        self.log.write_text("")
        self.process = self._spawn_process(self.command)
        wait_until(
            lambda: self.process.poll() is not None or "is ready" in self.log.read_text(),
            START_TIMEOUT_SECONDS,
        )
        assert self.process.poll() is None, self.log.read_text()
        return self

    def add_worker(self, command=(*STRATMINE_COMMAND, "worker")):
        """Start another worker with `command`, wait until it registers, and return its process."""
        known_nodes = set(self.redis.zrange("stratmine:nodes", 0, -1))
        self.extra_workers.append(self._spawn_process(command))
        wait_until(
            lambda: set(self.redis.zrange("stratmine:nodes", 0, -1)) - known_nodes,
            START_TIMEOUT_SECONDS,
        )
        return self.extra_workers[-1]

    def find_child(self, role):
        """Return the process with `role` ("redis", "worker" or "api"), or None as it restarts."""
        for process in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if role in process.name() or process.cmdline()[-1:] == [role]:
                    return process
        return None

    def list_pool_processes(self):
        """Return the processes that run the tasks of the service's own worker."""
        return self.find_child("worker").children()

    def list_leases(self):
        """Return the lease of each running task: its token, node, lane and group."""
        leases = map(json.loads, self.redis.hvals("stratmine:leases"))
        return [lease for lease in leases if "renewed" in lease]

    def list_logged_roles(self, job, status="succeeded"):
        """Return the roles, such as `root` or `shard-0`, of the tasks of `job` with `status`."""
        lines = self.log.read_text().split("\n")[:-1]
        marker = f'"task {status}","job_id":"{job["id"]}"'
        return [json.loads(line).get("role", "") for line in lines if marker in line]

    def stop(self):
        """Interrupt the extra workers and then the service, and wait for each to exit."""
        self.api.close()  # gunicorn would wait for the open connection.
        for process in [*self.extra_workers, self.process]:
            process.send_signal(signal.SIGINT)
            process.wait(60)
        self.extra_workers = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception_info):
        self.stop()
        for line in self.log.read_text().splitlines():
            if '"traceback":' in line:  # pytest shows captured output beside a failure.
                print(json.loads(line)["traceback"][-1500:])
        self.directory.cleanup()
