"""One job on several workers."""

import io
import itertools
import time
import zipfile

import numpy as np
import pytest

import mining
from mining.runtime.errors import PatternLimit
from tests.engine.shards import run_in_shards
from tests.engine.test_properties import create_search
from tests.live import Service, make_endless_spec, wait_until
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data

ROWS = np.random.default_rng(0).integers(0, 6, (60, 30)).tolist()
PATTERN_LIMIT = 30_000


@pytest.fixture(scope="module")
def service():
    """A service whose two single-threaded workers split every job."""
    limits = {"job_patterns": PATTERN_LIMIT, "job_seconds": 8, "lease_seconds": 2}
    with Service(threads=1, quick_milliseconds=1, **limits) as service_instance:
        service_instance.add_worker()
        yield service_instance


def test_the_pattern_limit_is_on_the_condensed_list():
    search = create_search(mining.from_lists(ROWS), {"min_count": 20, "condense": "maximal"})
    total = len(search.find_patterns())
    search.budget = mining.Budget(patterns=total)
    assert len(run_in_shards(search, 8)) == total
    search.budget = mining.Budget(patterns=total - 1)
    with pytest.raises(PatternLimit):
        run_in_shards(search, 8)


@pytest.mark.parametrize(
    "spec", [{}, {"condense": "closed"}, {"condense": "maximal"}, {"min_confidence": 0.5}]
)
@pytest.mark.parametrize("min_count", [16, 22])
def test_a_split_job_passes_or_fails_as_a_whole_one(service, api, spec, min_count):
    spec = spec | {"min_count": min_count, "max_span": 25}
    expected, job = mining.mine(ROWS, **spec), api.submit_job(60, sequences=ROWS, **spec)
    wait_until(lambda: "root" in service.list_logged_roles(job), 5)
    assert service.redis.hexists(f"stratmine:job:{job['id']}", "has_ranges")
    if len(expected) > PATTERN_LIMIT:
        assert job["error"]["code"] == "pattern_limit"
        return
    assert api.export_patterns(job) == b"".join(expected.export("ndjson"))
    assert job["result"]["patterns"] == list(expected[:20])
    start = len(expected) // 5
    page = api.get(f"/v1/jobs/{job['id']}/patterns?offset={start}&limit=5000").json()
    assert page["patterns"] == list(expected[start : start + 5000])


def test_shards_share_the_time_limit_and_their_output_counts_as_result_bytes(service, api):
    def get_result_bytes():
        return int(service.redis.get("stratmine:result_bytes") or 0)

    initial_bytes, job = get_result_bytes(), api.submit_job(**make_endless_spec())
    wait_until(lambda: service.redis.scard(f"stratmine:busy:{job['id']}") == 2)
    start_time = time.monotonic()
    assert get_result_bytes() > initial_bytes
    assert api.get_job(job, 30)["error"]["code"] == "time_limit"
    assert 4 < time.monotonic() - start_time < 12
    api.delete(f"/v1/jobs/{job['id']}")
    assert get_result_bytes() == initial_bytes
    assert not service.redis.keys(f"*{job['id']}*")


def test_the_ranges_of_a_lost_shard_are_mined_again():
    rows = np.random.default_rng(0).integers(0, 6, (3000, 40)).tolist()
    spec = {"min_count": 1000, "max_span": 30, "max_items": 6}
    with Service(threads=1, quick_milliseconds=1, lease_seconds=2) as service:
        worker, job = service.add_worker(), service.api.submit_job(sequences=rows, **spec)
        wait_until(lambda: service.redis.scard(f"stratmine:busy:{job['id']}") == 2)
        attempts = service.list_leases()
        assert len({attempt["node"] for attempt in attempts}) == 2
        worker.kill()
        assert service.api.get_job(job, 120)["status"] == "succeeded"
        assert service.api.export_patterns(job) == b"".join(
            mining.mine(rows, **spec).export("ndjson")
        )


def run_assisted_job(service, submit_job):
    """Call `submit_job(attempt_index)` until an assistant has computed a partition of its job."""
    attempt_indices = itertools.count()

    def try_job():
        job = submit_job(next(attempt_indices))
        assert job["status"] == "succeeded", job
        is_assisted = service.redis.hexists(f"stratmine:job:{job['id']}", "has_outputs")
        service.api.delete(f"/v1/jobs/{job['id']}")
        return is_assisted and job

    return wait_until(try_job, 120)


@pytest.mark.parametrize(("kind", "body"), [("imbalances", {"max_items": 2}), ("openings", {})])
def test_assisted_analyses_equal_the_librarys(service, api, name, sample_log, kind, body):
    api.upload_dataset(name, sample_log)
    job = run_assisted_job(service, lambda attempt_index: api.run_analysis(name, kind, **body))
    assert job["result"] == getattr(mining, kind)(parse_upload(sample_log), **body)


@needs_data
def test_assisted_replay_imports_equal_the_librarys(service, api, name, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in sorted((DATA_DIRECTORY / "replays/tournament").rglob("*.SC2Replay"))[:24]:
            archive.write(path, path.relative_to(DATA_DIRECTORY))
    (tmp_path / "pack.zip").write_bytes(buffer.getvalue())

    def import_replays(attempt_index):
        api.delete(f"/v1/datasets/{name}")
        return api.post(f"/v1/datasets/{name}/replays?wait=60", data=buffer.getvalue()).json()

    assert run_assisted_job(service, import_replays)["result"]["added"] == 24
    version = api.get(f"/v1/datasets/{name}").json()["version"]
    assert version == mining.read(tmp_path / "pack.zip").version
