"""JOB_MEMORY_MB also limits allocations outside the engine."""

import sys

import pytest

from tests.live import Service


@pytest.mark.skipif(sys.platform != "linux", reason="The worker reads /proc.")
def test_an_analysis_over_the_memory_limit_fails_with_advice():
    rows = (
        f"g,{('a,win', 'b,loss')[turn % 2]},{turn},A{turn % 199}\n" for turn in range(1, 600_000)
    )
    content = ("game,player,result,turn,action\n" + "".join(rows)).encode()
    with Service(job_memory_mb=150) as service:
        service.api.upload_dataset("long", content)
        body = {"patterns": [[["A1+"], ["A2+"]]]}
        job = service.api.post("/v1/datasets/long/score?wait=120", json=body).json()
        assert job["status"] == "failed" and job["error"]["code"] == "memory_limit"
        assert "150 MB. Ask about fewer games" in job["error"]["detail"]
        assert service.api.mine_patterns(sequences=[["a"]])["result"]["total"] == 1
