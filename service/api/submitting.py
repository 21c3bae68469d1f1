"""Starting a job for a request, and waiting for it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from flask import Response, current_app, g, request

from mining.runtime.errors import Conflict
from mining.schema.records import UNSET, Json
from mining.schema.serialization import (
    RawJson,
    convert_to_builtins,
    decode_json,
    deserialize,
    encode_json,
    serialize,
)
from mining.search.spec import DataSelection
from service.api.http import create_json_response, store
from worker.errors import NO_WORKER, Unavailable
from worker.failures import Failure
from worker.queue.jobs import Job, compute_job_id
from worker.storage.manifests import Manifest, compute_cache_key

MAX_MEMOIZED_SPEC_BYTES = 4096


def start_job(
    kind: str, version: str, spec: object, store_input: Callable[[], Json], cache_key: str = ""
) -> tuple[Job, bool]:
    """Submit a job, or reuse an identical one. Return it, and whether its result was cached.

    Jobs are identical if `kind`, `spec` and `cache_key` (by default `version`) are. `store_input`
    is called only for a new job, and returns the location of its input.
    """
    document = convert_to_builtins(spec)  # Only once: it is most of the time of `serialize`.
    sorted_json = RawJson(encode_json(document, sort_keys=True))
    id = g.job_id = compute_job_id(kind, cache_key or version, sorted_json)
    if job := store.jobs.find_reusable_job(id):
        return job, job.has_ended
    return store.jobs.submit_job(id, kind, version, document, store_input), False


def start_dataset_job(kind: str, manifest: Manifest, spec: object) -> tuple[Job, bool]:
    """Like `start_job`, for a job that reads the dataset revision of `manifest`."""
    cache_key = compute_cache_key(manifest)
    job_input = {"dataset": manifest.name, "number": manifest.revision, "cache_key": cache_key}
    g.dataset_warning = manifest.warning
    return start_job(kind, manifest.version, spec, lambda: job_input, cache_key)


@lru_cache(1024)
def _resolve_serialized_spec(manifest: Manifest, spec_type: Any, spec_json: bytes) -> DataSelection:
    """Deserialize `spec_json` as a `spec_type`, and resolve it against `manifest`'s dataset."""
    return deserialize(spec_type, decode_json(spec_json)).resolve(
        store.datasets.load_metadata(manifest)
    )


def resolve_spec(spec: DataSelection, manifest: Manifest) -> DataSelection:
    """Return `spec` validated against `manifest`'s dataset, with its defaults filled in.

    Memoized, because on millions of games it takes far longer than fetching a cached result.
    """
    # The size of the body identifies most large specs without serializing them.
    if (request.content_length or 0) < MAX_MEMOIZED_SPEC_BYTES:
        spec_json = serialize(spec)
        if len(spec_json) < MAX_MEMOIZED_SPEC_BYTES:
            return _resolve_serialized_spec(manifest, cast(Any, type(spec)), spec_json)
    return spec.resolve(store.datasets.load_metadata(manifest))


def wait_for_job(job: Job, timeout: float) -> Job:
    """Return the state of `job` when it ends, or after `timeout` seconds."""
    return current_app.extensions["waiters"].wait_for_job(job, timeout)


def wait_until_finished(job: Job) -> Job:
    """Block until `job` ends, and return it. Cancel it and raise if no worker is running."""
    while not (job := wait_for_job(job, 1)).has_ended:
        if not store.jobs.list_nodes():
            store.jobs.cancel_job(job.id)
            raise Unavailable(NO_WORKER)
        time.sleep(0.05)  # Beyond `max_waiters`, `wait_for_job` returns immediately.
        job = store.jobs.get_job(job.id)
    return job


def get_job_result(job: Job) -> Json:
    """Return the result of the ended `job`, or raise the error with which it failed."""
    if job.status == "canceled":
        raise Conflict("The job was canceled. Nothing was changed.")
    if job.status == "failed":
        raise deserialize(Failure, job.decode_field("error")).to_error()
    return job.decode_field("result")


def create_job_response(job: Job, cached: bool, timeout: float = 0) -> Response:
    """Wait up to `timeout` seconds, then return `job`'s state: 200 if it ended, else 202."""
    job = wait_for_job(job, timeout)
    location = f"{request.script_root}/v1/jobs/{job.id}"
    state = replace(job.build_state(cached), warning=g.get("dataset_warning") or UNSET)
    return create_json_response(state, 200 if job.has_ended else 202, Location=location)
