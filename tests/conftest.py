"""Fixtures that all tests share, and the selection of the fault tests."""

import os
import uuid

import pytest

# Tests run side by side, and NumPy's idle threads would spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ALL = ["test_"]
# The tests that `make test-faults` runs and `make test` omits: name prefixes, by file in
# tests/service. They inject faults, or need a service of their own, S3 or a released version.
FAULT_TESTS = {
    "test_backup.py": ["test_fifty_backups"],
    "test_celery.py": ["test_an_idle_worker", "test_flower"],
    "test_cli.py": ["test_serve_"],
    "test_clients.py": [
        "test_a_generated_client_gets_typed_results[released]",
        "test_a_generated_client_decodes_every_analysis_and_errors[released]",
    ],
    "test_connections.py": ALL,
    "test_damage.py": ["test_a_copy_that_lacks_a_part"],
    "test_deployment.py": ["test_the_roles_run_separately", "test_an_existing_data_directory"],
    "test_faults.py": ALL,
    "test_files.py": ["test_round_trip_on_a_real_s3_server"],
    "test_job_memory.py": ALL,
    "test_openapi.py": ["test_generated_requests"],
    "test_ordering.py": ALL,
    "test_queue.py": ["test_a_redis_that_starts_full"],
    "test_sharing.py": [
        "test_a_split_job",
        "test_shards_",
        "test_assist",
        "test_the_ranges_of_a_lost_shard",
    ],
    "test_startup_checks.py": ["test_redis_cluster"],
    "test_stopping.py": ["test_cancel_", "test_unresponsive_jobs", "test_a_rerun"],
    "test_storage.py": [
        "test_datasets_outlive_redis",
        "test_only_one_concurrent_writer_creates_a_manifest[s3]",
        "test_a_short_fault_run",
        "test_a_process_needs_the_storage",
        "test_a_full_disk",
    ],
    "test_upgrade.py": ALL,
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the FAULT_TESTS as `faults`, before pytest applies `-m`."""
    for item in items:
        prefixes = FAULT_TESTS.get(item.path.name, []) if item.path.parent.name == "service" else []
        if item.name.startswith(tuple(prefixes)):
            item.add_marker("faults")


@pytest.fixture(scope="session")
def service():
    """One service with default settings for each pytest process."""
    from tests.live import Service

    with Service() as service_instance:
        yield service_instance


@pytest.fixture
def api(service):
    """The HTTP client of `service`."""
    return service.api


@pytest.fixture
def name():
    """A unique dataset name."""
    return f"d{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="session")
def sample_log():
    """A synthetic CSV event log of 3,000 games."""
    from mining.io import synthetic

    return synthetic.generate_event_log(3000)
