"""A real S3 server on loopback: SeaweedFS."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.live import find_free_port, wait_until

ACCESS_KEY, SECRET_KEY = "stratmine", "only-for-tests"


def set_aws_environment(monkeypatch, endpoint):
    """Replace every AWS variable, so that requests can go only to `endpoint`."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {
        "ACCESS_KEY_ID": ACCESS_KEY,
        "SECRET_ACCESS_KEY": SECRET_KEY,
        "ENDPOINT_URL": endpoint,
    }
    variables |= {"REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}
    variables |= {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")


@contextmanager
def run_s3_server(directory):
    """Run SeaweedFS in `directory`, point the AWS variables at it, and yield a bucket's URL."""
    executable = shutil.which("weed", path=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    if not (executable := executable or shutil.which("weed")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs SeaweedFS: see scripts/ensure"
        )
    user = {"name": ACCESS_KEY, "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]}
    anonymous_user = {"name": "anonymous", "actions": ["Admin"]}
    identities = [user | {"actions": ["Admin", "Read", "Write", "List"]}, anonymous_user]
    (directory / "s3.json").write_text(json.dumps({"identities": identities}))
    roles = ("master", "volume", "filer", "s3")
    ports = {f"{role}.port{kind}": find_free_port() for role in roles for kind in ("", ".grpc")}
    command = [
        executable,
        "server",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={directory}",
        "-s3",
    ]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.electionTimeout=1s"]
    command += ["-master.raftHashicorp", "-master.peers=none"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint, session = f"http://127.0.0.1:{ports['s3.port']}", requests.Session()
    session.trust_env = False

    def is_writable():
        with suppress(requests.Timeout):
            session.put(f"{endpoint}/games", timeout=5)
            return session.put(f"{endpoint}/games/ready", data=b"1", timeout=5).ok

    with (
        subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        try:
            wait_until(is_writable, 90)
            set_aws_environment(monkeypatch, endpoint)
            yield "s3://games"
        finally:
            server.kill()
