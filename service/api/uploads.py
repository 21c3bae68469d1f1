"""Receiving uploads: from the request to the storage, and on to the import job."""

import io
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat
from typing import IO, Literal

from flask import request
from werkzeug.exceptions import HTTPException

from mining.io.readers import ReadOptions
from mining.runtime.errors import Conflict, InvalidSpec, StratmineError
from mining.schema.records import get_base_fields
from mining.schema.serialization import deserialize
from service.api.bundling import bundle_tables
from service.api.changes import wait_for_predecessors
from service.api.http import store
from service.api.submitting import get_job_result, start_job, wait_for_job, wait_until_finished
from worker.keys import KEY_PREFIX
from worker.queue.jobs import Job, compute_job_id
from worker.storage.conflicts import ConflictPolicy
from worker.storage.manifests import DATASET_NAME_PATTERN
from worker.storage.writer import DatasetWriter
from worker.tasks.imports import TableImportResult, TableUpload, get_upload_path, store_table

# The API imports uncompressed text below this size itself, which is faster than a job.
MAX_INLINE_IMPORT_BYTES = 2**20
_COMPRESSED_SIGNATURES = (b"\x1f\x8b", b"PK", b"PAR1")
UPLOAD_ID_PATTERN, UPLOAD_ID_TTL_SECONDS = r"[A-Za-z0-9_-]{1,64}", 3600

UploadedFiles = list[tuple[str, IO[bytes]]]


def check_dataset_name(name: str) -> None:
    """Raise InvalidSpec unless `name` is a valid dataset name."""
    if not re.fullmatch(DATASET_NAME_PATTERN, name):
        raise InvalidSpec.from_field(
            "name", "Use up to 100 letters, digits, _, . and -, and do not start with . or -."
        )


def get_uploaded_files(*allowed_fields: str) -> dict[str, UploadedFiles]:
    """Return the request's (filename, stream) pairs by form field. A raw body is `file`.

    Raises if Redis rejects writes, `file` is missing, or a field is not in `allowed_fields`.
    """
    store.check_writable()
    if request.mimetype != "multipart/form-data":
        return {"file": [("body", request.stream)]}
    for field in (*request.form, *request.files):
        if field not in allowed_fields or field in request.form:
            raise InvalidSpec.from_field(
                field, f"Send only files, as {' and '.join(allowed_fields)}: -F file=@PATH"
            )
    if "file" not in request.files:
        raise InvalidSpec.from_field("file", "Missing. Send it with -F file=@PATH.")
    return {
        field: [(file.filename or field, file.stream) for file in request.files.getlist(field)]
        for field in allowed_fields
        if field in request.files
    }


@contextmanager
def store_upload_files(
    upload_id: str, sources: list[IO[bytes]], prefixes: Sequence[bytes] = ()
) -> Iterator[list[str]]:
    """Store `sources` under `upload_id`, yield their paths, and delete them on failure.

    `prefixes` are the bytes that were already read from each source.
    """
    paths = [get_upload_path(upload_id, index) for index in range(len(sources))]
    try:
        for path, source, prefix in zip(paths, sources, chain(prefixes, repeat(b"")), strict=False):
            store.files.write_stream(path, source, prefix)
        yield paths
    except StratmineError, HTTPException:
        store.files.delete_files(paths)
        raise


def decide_upload(upload_id: str, decision: Literal["accepted", "canceled"]) -> bool:
    """Returns whether `decision` holds. The first decision about `upload_id` is final."""
    if not re.fullmatch(UPLOAD_ID_PATTERN, upload_id):
        raise InvalidSpec.from_field("X-Upload-ID", "Use 1 to 64 letters, digits, _ and -.")
    key = f"{KEY_PREFIX}upload:{upload_id}"
    store.redis.set(key, decision, nx=True, ex=UPLOAD_ID_TTL_SECONDS)
    return store.redis.get(key) == decision.encode()


@contextmanager
def accept_upload(name: str, change_id: str) -> Iterator[None]:
    """Enqueues a fully received upload as a change to dataset `name`, unless it was canceled."""
    upload_id = request.headers.get("X-Upload-ID")
    if upload_id and not decide_upload(upload_id, "accepted"):
        raise Conflict("The upload was canceled. Nothing was changed.")
    with store.changes.hold_lease(name, change_id):
        store.changes.enqueue_change(name, change_id)
        yield


def import_table(
    name: str,
    options: ReadOptions,
    wait: float | None,
    is_append: bool,
    replace: bool = False,
    on_conflict: ConflictPolicy = "error",
) -> TableImportResult | Job:
    """Import the request's table into dataset `name`: inline if it is small, else as a job.

    Returns the result, or the unfinished job after `wait` seconds. None waits without a timeout.
    """
    uploaded_files = get_uploaded_files("file", "dictionary")
    if len(uploaded_files.get("dictionary", ())) > 1:
        raise InvalidSpec.from_field("dictionary", "Send one file at a time.")
    spec = TableUpload(
        dataset=name,
        upload=secrets.token_hex(8),
        files=len(uploaded_files),
        appends=is_append,
        replace=replace,
        on_conflict=on_conflict,
        options=ReadOptions(**get_base_fields(options, ReadOptions)),
    )
    change_id = compute_job_id("import", "", spec)
    with ExitStack() as stack:
        sources = [
            stack.enter_context(bundle_tables(field_files))
            for field_files in uploaded_files.values()
        ]
        prefixes = [source.read(MAX_INLINE_IMPORT_BYTES) for source in sources]
        is_inline = all(
            len(prefix) < MAX_INLINE_IMPORT_BYTES and not prefix.startswith(_COMPRESSED_SIGNATURES)
            for prefix in prefixes
        )
        if is_inline:
            stack.enter_context(accept_upload(name, change_id))
            if wait_for_predecessors(name, change_id, wait):
                writer, budget = (
                    DatasetWriter(store.datasets, name, is_dry_run=options.dry_run),
                    store.settings.create_budget(),
                )
                dictionary = next(iter(prefixes[1:]), None)
                return store_table(writer, spec, io.BytesIO(prefixes[0]), dictionary, budget)
            wait = 0  # It has timed out, and a job takes over its position.
        stack.enter_context(store_upload_files(spec.upload, sources, prefixes))
        if not is_inline:
            stack.enter_context(accept_upload(name, change_id))
        job = start_job("import", "", spec, lambda: {"upload": spec.upload})[0]
    job = wait_until_finished(job) if wait is None else wait_for_job(job, wait)
    if not job.has_ended:
        return job
    return deserialize(TableImportResult, get_job_result(job))
