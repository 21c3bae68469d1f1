"""Storage maintenance: checks and migrations at startup, and a worker's garbage collection."""

import itertools
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from redis import RedisError, ResponseError

from mining.runtime.errors import StratmineError
from worker.errors import BadSetting
from worker.keys import KEY_PREFIX
from worker.logs import log_event
from worker.startup_checks import check_backends
from worker.storage.garbage_collection import (
    ABANDONED_SECONDS,
    GRACE_SECONDS,
    References,
    collect_dataset_garbage,
    collect_upload_garbage,
)
from worker.storage.identity import ensure_storage_id
from worker.storage.migrations.format_1 import migrate_from_redis
from worker.storage.pins import list_pinned_manifests
from worker.storage.verification import find_complete_revision
from worker.storage.writer import DatasetWriter
from worker.store import Store

FULL_PASS_SECONDS = 600
# Below the Redis client's socket timeout.
MAX_BLOCK_SECONDS = 25
RETRY_SECONDS = 2
_STORAGE_ID_KEY = f"{KEY_PREFIX}storage"


def prepare_storage(store: Store) -> None:
    """Wait for Redis, check that its other users see this storage, and migrate old data."""
    for attempt in itertools.count():
        try:
            check_backends(store)
            _check_same_storage(store)
            migrate_from_redis(store.redis, store.datasets)
            for name in store.datasets.manifests.list_names():
                _prepare_dataset(store, name)
            with suppress(ResponseError):  # It is read-only, or cannot write to its disk.
                store.jobs.run_action("enqueue_missing_tasks")
            return
        except RedisError as error:
            if attempt % 100 == 50:
                log_event("waiting for Redis", logging.WARNING, error=error)
            time.sleep(0.1)


def _check_same_storage(store: Store) -> None:
    """Raise BadSetting if Redis records another storage id. Record this one if it has none."""
    files, redis = store.files, cast(Any, store.redis)
    if storage_id := ensure_storage_id(files, redis.get(_STORAGE_ID_KEY)):
        with suppress(ResponseError):  # It is full, or read-only.
            redis.set(_STORAGE_ID_KEY, storage_id, nx=True)
    if redis.get(_STORAGE_ID_KEY) not in (storage_id, None):
        raise BadSetting(
            f"STRATMINE_STORAGE ({files.address}) is not the storage that this Redis is used with. "
            "Give every API and worker the same directory or bucket. If you have moved to empty "
            f"storage on purpose, stop them all and run: redis-cli DEL {_STORAGE_ID_KEY}"
        )


def _prepare_dataset(store: Store, name: str) -> None:
    """Set the fallback revision of dataset `name` if it lacks files, or migrate its format."""
    with _log_errors("opening a dataset failed", dataset=name):
        latest_revision, complete_revision = find_complete_revision(store.datasets, name)
        store.heads.set_fallback(name, latest_revision, complete_revision)
        if (manifest := store.datasets.find_manifest(name)) and manifest.warning:
            log_event(manifest.warning, logging.WARNING, dataset=name)
        elif manifest and manifest.format == 2:
            DatasetWriter(store.datasets, name).migrate_format()
            log_event("dataset migrated", dataset=name)


@contextmanager
def _log_errors(message: str, **fields: object) -> Iterator[None]:
    """Log and suppress any exception, so that one dataset's failure does not stop the others."""
    try:
        yield
    except (RedisError, StratmineError) as error:
        log_event(message, logging.WARNING, error=error, **fields)
    except Exception:
        log_event(message, logging.ERROR, **fields)


def find_references(store: Store) -> References:
    """Return the revisions and uploads that unfinished jobs and running exports use."""
    inputs = store.jobs.list_unfinished_inputs()
    job_manifests = {
        (job_input["dataset"], job_input["number"]) for job_input in inputs if "number" in job_input
    }
    return References(
        manifests=job_manifests | list_pinned_manifests(store.redis),
        upload_ids={job_input["upload"] for job_input in inputs if "upload" in job_input},
    )


def _find_dataset_references(store: Store, name: str) -> References:
    """Like `find_references`, but also with the fallback revision of dataset `name`.

    That revision is served until the next start, even if the latest one's files have arrived.
    """
    references = find_references(store)
    latest_revision, served_revision = store.datasets.get_head(name)
    if served_revision != latest_revision:
        references.manifests.add((name, served_revision))
    return references


def collect_garbage(store: Store, name: str, grace_seconds: float = GRACE_SECONDS) -> None:
    """Free a dataset's garbage now, also without Redis, which a full disk may have stopped."""
    references = References()
    with suppress(RedisError):
        references = _find_dataset_references(store, name)
    collect_dataset_garbage(store.datasets, name, references, grace_seconds)


def run_garbage_collector(store: Store, stopping: threading.Event) -> None:
    """Collect garbage until `stopping` is set: soon after each change, and in periodic passes."""
    next_full_pass = time.monotonic() + GRACE_SECONDS
    due_times: dict[str, float] = {}
    while not stopping.is_set():
        timeout = min([next_full_pass, *due_times.values()]) - time.monotonic()
        try:
            if name := store.heads.pop_changed_name(min(max(timeout, 0.01), MAX_BLOCK_SECONDS)):
                due_times.setdefault(name, time.monotonic() + GRACE_SECONDS)
        except RedisError:
            stopping.wait(RETRY_SECONDS)
        now = time.monotonic()
        with _log_errors("garbage collection failed"):
            if now > next_full_pass:
                next_full_pass = now + FULL_PASS_SECONDS
                due_times |= dict.fromkeys(store.datasets.manifests.list_names(), now)
                collect_upload_garbage(store.files, find_references(store))
                store.files.delete_temporary_files("", ABANDONED_SECONDS)
        for name in [name for name, due_time in due_times.items() if due_time <= now]:
            del due_times[name]
            with _log_errors("garbage collection failed", dataset=name):
                if collect_dataset_garbage(
                    store.datasets, name, _find_dataset_references(store, name)
                ):
                    due_times[name] = now + GRACE_SECONDS
