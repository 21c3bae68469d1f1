"""Long polling. One Redis subscription per API process wakes the requests that await a job."""

import threading
import time
from contextlib import suppress

from redis import RedisError

from worker.queue.jobs import ENDED_CHANNEL, Job
from worker.store import Store

# Notifications are lost while the subscription is down, so waiters also poll.
RECHECK_SECONDS = 1.0


class JobWaiters:
    """The requests of this process that are waiting for a job to end."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._job_ids_by_event: dict[threading.Event, str] = {}
        self._lock = threading.Lock()
        self._listener = threading.Thread(target=self._run_listener, daemon=True)

    def wait_for_job(self, job: Job, timeout: float) -> Job:
        """Return `job` when it ends or after `timeout` seconds; at once beyond `max_waiters`."""
        if job.has_ended or not timeout:
            return job
        deadline, ended = time.monotonic() + timeout, threading.Event()
        with self._lock:
            if len(self._job_ids_by_event) >= self.store.settings.max_waiters:
                return job
            self._job_ids_by_event[ended] = job.id
            if not self._listener.ident:
                self._listener.start()
        try:
            while True:
                ended.clear()
                job, remaining_seconds = (
                    self.store.jobs.get_job(job.id),
                    deadline - time.monotonic(),
                )
                if job.has_ended or remaining_seconds <= 0:
                    return job
                ended.wait(min(remaining_seconds, RECHECK_SECONDS))
        finally:
            with self._lock:
                del self._job_ids_by_event[ended]

    def _run_listener(self) -> None:
        """Forward job-ended messages to the waiters forever, resubscribing after errors."""
        while True:
            with suppress(RedisError), self.store.redis.pubsub() as subscription:
                subscription.subscribe(ENDED_CHANNEL)
                while True:
                    if message := subscription.get_message(timeout=5):
                        self._notify_waiters(
                            message["data"].decode() if message["type"] == "message" else None
                        )
            time.sleep(RECHECK_SECONDS)

    def _notify_waiters(self, job_id: str | None) -> None:
        """Wake the waiters of `job_id`. None wakes all: a new subscription may have missed any."""
        with self._lock:
            for ended, awaited_id in self._job_ids_by_event.items():
                if job_id in (None, awaited_id):
                    ended.set()
