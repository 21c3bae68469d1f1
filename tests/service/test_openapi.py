"""openapi.yaml against the code and against generated requests, and the monitoring endpoints."""

import subprocess
import sys
from pathlib import Path

from tests.live import Service

ROOT = Path(__file__).parents[2]


def test_the_committed_description_is_current():
    generated = subprocess.check_output([sys.executable, "-m", "service.api.app"], text=True)
    assert generated == (ROOT / "openapi.yaml").read_text(), "run `make openapi`"


def test_docs_health_and_metrics_are_served(api):
    api.mine_patterns(sequences=[["metrics"]])
    assert "/v1/jobs" in api.get("/openapi.json").json()["paths"]
    assert "swagger" in api.get("/docs").text
    assert (
        api.get("/readyz", headers={"X-Request-ID": "mine-1"}).headers["X-Request-ID"] == "mine-1"
    )
    metrics = api.get("/metrics").text
    assert 'stratmine_jobs_total{kind="mine",status="succeeded"}' in metrics
    assert 'stratmine_request_seconds_count{endpoint="jobs.submit_job",status="200"}' in metrics


def test_generated_requests_cause_no_server_error_or_schema_mismatch(tmp_path, sample_log):
    (tmp_path / "schemathesis.toml").write_text(
        '[parameters]\n"path.name" = "sample"\n"query.wait" = 5\n"body.dataset" = "sample"\n'
    )
    checks = "not_a_server_error,status_code_conformance"
    checks += ",content_type_conformance,response_schema_conformance"
    with Service(job_seconds=2) as service:
        service.api.upload_dataset("sample", sample_log[: sample_log.index(b"\ng200,")])
        command = [Path(sys.executable).with_name("schemathesis"), "run", ROOT / "openapi.yaml"]
        command += [f"--url={service.url}", f"--checks={checks}", "--seed=1", "--max-examples=15"]
        command += [
            "--phases=examples,fuzzing",
            "--exclude-name=DELETE /v1/datasets/{name}",
            "--suppress-health-check=all",
        ]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr
        assert "traceback" not in service.log.read_text()
