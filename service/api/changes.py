"""How a request waits for the earlier changes to its dataset. See worker/ordering.py."""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError

from mining.runtime.errors import NotFound
from service.api.http import store
from worker.errors import NO_WORKER, Unavailable

REQUEST_POLL_SECONDS, JOB_POLL_SECONDS = 0.003, 0.05


def wait_for_predecessors(name: str, change_id: str, timeout: float | None = None) -> bool:
    """Enqueues `change_id`. Returns False if it still has a predecessor after `timeout` seconds."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while predecessors := store.changes.enqueue_change(name, change_id):
        if time.monotonic() >= deadline:
            return False
        if store.jobs.has_ended(predecessors[0]):  # A request holds it.
            time.sleep(min(REQUEST_POLL_SECONDS * len(predecessors), JOB_POLL_SECONDS))
        elif timeout is None and not store.jobs.list_nodes():
            raise Unavailable(f"An earlier import into {name!r} is unfinished. {NO_WORKER}")
        else:
            time.sleep(JOB_POLL_SECONDS)
    return True


@contextmanager
def serialize_change(name: str) -> Iterator[None]:
    """Runs the body after every earlier change to dataset `name`, and before every later one."""
    change_id = secrets.token_hex(16)
    with store.changes.hold_lease(name, change_id):
        wait_for_predecessors(name, change_id)
        yield


@contextmanager
def serialize_deletion(name: str) -> Iterator[bool]:
    """Like serialize_change, but cancels earlier imports, so it needs no worker.

    Yields whether it canceled any. The body also runs if Redis is unavailable.
    """
    change_id, has_canceled = secrets.token_hex(16), False
    # A job that is committing cannot be canceled. After this deadline its worker is presumed dead.
    deadline = time.monotonic() + store.settings.lease_seconds
    with store.changes.hold_lease(name, change_id):
        with suppress(RedisError):
            while predecessors := store.changes.enqueue_change(name, change_id):
                for job_id in reversed(predecessors):
                    with suppress(NotFound):  # A request holds it, and it has no job.
                        job = store.jobs.cancel_job(job_id)
                        has_canceled = True
                        if not job.has_ended and time.monotonic() > deadline:
                            store.jobs.delete_job(job_id)
                time.sleep(JOB_POLL_SECONDS)
        yield has_canceled
