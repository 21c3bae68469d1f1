"""The base class of the Celery tasks: it takes the lease, runs the task and records the outcome."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, override

import billiard
from celery import Task
from celery.exceptions import Ignore
from redis import RedisError

from mining.model.items import Item
from mining.runtime.errors import StratmineError, TooLarge
from mining.schema.serialization import encode_json, serialize
from worker.errors import InternalError, StorageFull, Unavailable
from worker.logs import log_event
from worker.queue.context import Lease, Outcome, TaskContext, TaskStopped
from worker.queue.jobs import Job, serialize_error
from worker.queue.pool import get_store
from worker.redis_errors import translate_redis_error

# Half of Redis's limit for one value. Lists of patterns are stored in chunks, and may be larger.
MAX_RESULT_BYTES = 2**28
DEFER_SECONDS_PER_PREDECESSOR, MAX_DEFER_SECONDS = 0.05, 5.0


class JobTask(Task):
    """A task with the arguments `job_id` and, unless it is the job's root task, `index`.

    Its function takes a TaskContext instead of `job_id`, and returns an Outcome to end the job.
    """

    typing = False
    throws = (StratmineError,)

    def get_key(self, job_id: str, index: int | None = None) -> str:
        """Return the scheduler's key of this task with these arguments."""
        role = "root" if index is None else f"{self.name.rpartition('.')[2]}-{index}"
        return f"{job_id}/{role}"

    @override
    def apply_async(self, args: Sequence[Any], kwargs: Any = None, **options: Any) -> Any:
        """Hand a signature of a canvas to the scheduler, which sends it when a slot is free."""
        signature = {key: options.get(key) for key in ("chord", "group_id", "group_index")}
        payload = encode_json(signature | {"name": self.name, "args": args})
        get_store().jobs.run_action("enqueue", payload, id=args[0], task=self.get_key(*args))

    @override
    def __call__(self, job_id: str, *index: int) -> None:
        lease = Lease(get_store(), self.get_key(job_id, *index), self.request.id)
        monitor, start_time = billiard.current_process().monitor, time.monotonic()
        started = lease.run_action("start", node=self.request.hostname)
        if not started:
            raise self._ignore_message()
        job, status = Job.from_pairs(job_id, started[1]), "stopped"
        monitor.progress = monitor.loaded_at = monitor.max_resident_bytes = 0
        monitor.task, monitor.pid = lease.task.encode(), os.getpid()
        monitor.is_long, monitor.token = started[0] == b"long", lease.token.encode()
        try:
            context = TaskContext(lease, job, monitor)
            _defer_if_blocked(context)
            if outcome := self.run(context, *index):
                _commit_outcome(lease, outcome)
            status, self.request.has_lease = "succeeded", not outcome
        except TaskStopped:
            raise self._ignore_message() from None
        except Exception as cause:
            status, error = "failed", _translate_error(cause, job)
            should_retry = isinstance(error, Unavailable | _ResultRejected)
            with suppress(RedisError):  # Then the lease expires.
                lease.run_action("retry" if should_retry else "fail", error=serialize_error(error))
            raise error from None
        finally:
            monitor.token = b""
            role, seconds = lease.task.partition("/")[2], round(time.monotonic() - start_time, 4)
            log_event(f"task {status}", job_id=job_id, kind=job.kind, role=role, seconds=seconds)
            release_upload(lease, job)

    @override
    def on_success(self, retval: None, task_id: str, args: Sequence[Any], kwargs: Any) -> None:
        """Free the slot. Celery calls this after it has counted the task for its chord."""
        if self.request.has_lease:
            with suppress(RedisError):
                Lease(get_store(), self.get_key(*args), task_id).run_action("complete")

    def _ignore_message(self) -> Ignore:
        """Report the message as revoked to monitors, and return the exception that drops it."""
        with suppress(Exception):
            self.send_event("task-revoked", retry=False)
        return Ignore()


class _ResultRejected(StorageFull):
    """Redis closed the connection on a result, as it does for a value that is too large."""


def _defer_if_blocked(context: TaskContext) -> None:
    """Raise TaskStopped and retry later if the job is an import that follows another change."""
    job = context.job
    if job.fields["group"] == b"/uploads":
        dataset = job.fields["dataset"].decode()
        if predecessors := context.store.changes.enqueue_change(dataset, job.id):
            delay = min(DEFER_SECONDS_PER_PREDECESSOR * len(predecessors), MAX_DEFER_SECONDS)
            context.lease.run_action("defer", seconds=delay)
            raise TaskStopped


def _commit_outcome(lease: Lease, outcome: Outcome) -> None:
    """End the job with `outcome`, or raise TaskStopped if `lease` is not current."""
    items: dict[str, Item] = {}
    result, (blob, blob_bytes) = serialize(outcome.result, items), outcome.blob
    if len(result) > MAX_RESULT_BYTES:
        raise TooLarge(f"The answer is over {MAX_RESULT_BYTES >> 20} MB. Ask for less at once.")
    items_json = encode_json(list(items.values())).decode()
    arguments = {"blob": blob, "bytes": blob_bytes + len(items_json), "items": items_json}
    try:
        if lease.run_action("succeed", result, **arguments, output_names=outcome.output_names):
            return
    except RedisError:
        raise _ResultRejected("Redis would not take the answer. Ask for less at once.") from None
    lease.store.blobs.delete_blobs(blob)
    raise TaskStopped


def _translate_error(error: Exception, job: Job) -> StratmineError:
    """Return the error that users see for `error`. An unexpected one is logged."""
    if known_error := error if isinstance(error, StratmineError) else translate_redis_error(error):
        return known_error
    log_event("job error", logging.ERROR, job_id=job.id)
    return InternalError("The job met a fault in Stratmine. See the worker's log.")


def release_upload(lease: Lease, job: Job) -> None:
    """If `job` is an import that has ended, unblock its successor and delete its files."""
    store, upload = lease.store, job.decode_field("input").get("upload")
    with suppress(StratmineError, RedisError):  # The garbage collector deletes what remains.
        if upload and store.jobs.has_ended(job.id):
            store.changes.remove_if_ended(job.fields["dataset"].decode(), job.id)
            store.files.delete_files(store.files.list_ages(f"uploads/{upload}"))
