"""The step of a Celery worker that keeps its leases and enforces what Celery cannot."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import TimeLimitExceeded, WorkerLostError
from celery.worker import state
from redis import RedisError

from mining.runtime.errors import StratmineError
from mining.runtime.limits import Budget
from worker.errors import Crashed
from worker.logs import log_event
from worker.maintenance import run_garbage_collector
from worker.queue.context import Lease, create_job_budget
from worker.queue.jobs import EXTRA_PROCESSES, serialize_error
from worker.queue.pool import TaskMonitor, get_store, read_resident_bytes
from worker.queue.task import release_upload

TICK_SECONDS, RENEW_SECONDS, HEARTBEATS_PER_LEASE = 0.05, 0.2, 3
# A killed process loses the datasets that it has loaded, so a task is first asked to stop.
GRACE_SECONDS = 0.3


class Supervisor(bootsteps.StartStopStep):
    """Sends heartbeats, and while tasks run, renews their leases and stops those that lost them.

    It starts before the consumer, which cannot declare its queues while Redis is full.
    """

    requires = ("celery.worker.components:Pool",)

    def start(self, worker: Any) -> None:
        self.store, self.pool, self.node = get_store(), worker.pool, worker.hostname
        self.slots = worker.concurrency - EXTRA_PROCESSES
        self.has_work, self.stopping = threading.Event(), threading.Event()
        self.renewal_times: dict[bytes, float] = {}
        signals.task_received.connect(self.on_task_received)
        signals.task_failure.connect(_on_task_failure)
        signals.task_revoked.connect(_on_task_revoked)
        signal.signal(signal.SIGQUIT, signal.getsignal(signal.SIGTERM))
        self.thread = threading.Thread(target=self.run_loop, daemon=True)
        self.thread.start()
        arguments = [self.store, self.stopping]
        threading.Thread(target=run_garbage_collector, args=arguments, daemon=True).start()

    def on_task_received(self, request: Any, **details: Any) -> None:
        """Set Celery's time limit to what the job has left, and start watching."""
        remaining_seconds = self.store.settings.job_seconds - request.request_dict["spent_seconds"]
        request.time_limits = [max(remaining_seconds, 0) + GRACE_SECONDS, None]
        self.has_work.set()

    def stop(self, worker: Any) -> None:
        """Return this node's tasks to the queue, and kill them."""
        self.stopping.set()
        self.has_work.set()
        self.thread.join(1)
        with suppress(RedisError):
            self.store.jobs.run_action("remove_node", node=self.node)
        for process in self.pool._pool._pool:
            self.pool.terminate_job(process.pid, signal.SIGKILL)

    def run_loop(self) -> None:
        settings, next_heartbeat, has_deferred = self.store.settings, 0.0, False
        heartbeat_seconds = settings.lease_seconds / HEARTBEATS_PER_LEASE
        while not self.stopping.is_set():
            monitors = [TaskMonitor.from_buffer_copy(entry) for entry in self.pool._pool.monitors]
            was_busy = self.has_work.is_set() or bool(state.reserved_requests)
            self.has_work.clear()
            tokens = {monitor.token for monitor in monitors if monitor.token}
            self.renewal_times = {key: self.renewal_times.get(key, 0) for key in tokens}
            for index, monitor in enumerate(monitors):
                with suppress(RedisError):  # The work continues while Redis restarts.
                    if monitor.token:
                        self.supervise_task(monitor, self.pool._pool.monitors[index])
            with suppress(RedisError):
                if is_heartbeat_due := time.monotonic() > next_heartbeat:
                    self.send_heartbeat()
                    next_heartbeat = time.monotonic() + heartbeat_seconds
                if is_heartbeat_due or was_busy or has_deferred:
                    has_deferred = self.store.jobs.run_action("resume_deferred_tasks")
            if not (was_busy or tokens or has_deferred):
                self.has_work.wait(next_heartbeat - time.monotonic())
            self.stopping.wait(min(TICK_SECONDS, settings.quick_milliseconds / 1000))

    def send_heartbeat(self) -> None:
        """Register this node and expire old state."""
        jobs, error = self.store.jobs, serialize_error(Crashed())
        jobs.run_action("expire_results", result_seconds=self.store.settings.result_seconds)
        self.store.blobs.delete_retired(jobs.get_oldest_creation_time())
        jobs.run_action("record_heartbeat", node=self.node, slots=self.slots, error=error)

    def supervise_task(self, task: TaskMonitor, shared: TaskMonitor) -> None:
        """Enforce the limits of the snapshot `task`, and write decisions to its `shared` record."""
        now, lease = time.monotonic(), Lease(self.store, task.task.decode(), task.token.decode())
        seconds_since_renewal = now - self.renewal_times[task.token]
        if task.stopped_token == task.token:
            if seconds_since_renewal > GRACE_SECONDS:
                self.pool.terminate_job(task.pid, signal.SIGKILL)
            return
        if 0 < task.max_resident_bytes < read_resident_bytes(task.pid):
            _end_task(lease, "fail", Budget.create_memory_error)
        is_long = 0 < task.loaded_at < now - self.store.settings.quick_milliseconds / 1000
        if seconds_since_renewal > RENEW_SECONDS or is_long > task.is_long:
            lane = lease.run_action("renew", is_long=is_long, progress=min(task.progress, 0.99))
            self.renewal_times[task.token] = now
            if not lane:
                shared.stopped_token = task.token
            elif shared.token == task.token:
                shared.is_long = lane == b"long"


def _end_task(
    lease: Lease, action: str, create_error: Callable[[Budget], StratmineError] | None = None
) -> None:
    """Run the Lua `action` for a task that cannot report its own end."""
    with suppress(RedisError):  # Then the lease expires.
        if job := lease.store.jobs.find_job(lease.job_id):
            budget = create_job_budget(lease.store, job)
            lease.run_action(action, error=create_error and serialize_error(create_error(budget)))
            release_upload(lease, job)


def _on_task_failure(sender: Any, task_id: str, args: Any, exception: Any, **details: Any) -> None:
    """Fail the job of a task that reached Celery's time limit, and retry one that crashed."""
    lease = Lease(get_store(), sender.get_key(*args), task_id)
    if isinstance(exception, TimeLimitExceeded):
        _end_task(lease, "fail", Budget.create_time_error)
    elif isinstance(exception, WorkerLostError):
        _end_task(lease, "retry", lambda budget: Crashed())


def _on_task_revoked(sender: Any, request: Any, **details: Any) -> None:
    """Cancel the job if its task still had a lease, which means that an operator revoked it."""
    lease = Lease(get_store(), sender.get_key(*request.args), request.id)
    log_event("task stopped", job_id=lease.job_id)
    _end_task(lease, "cancel")
