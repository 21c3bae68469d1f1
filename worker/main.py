"""`stratmine worker`: starts a Celery worker with its supervisor."""

import os
import secrets
import socket
import sys
import warnings
from contextlib import suppress
from importlib import import_module

from celery import signals
from celery.exceptions import SecurityWarning
from redis import RedisError

from worker import logs
from worker.app import app
from worker.maintenance import prepare_storage
from worker.queue.jobs import EXTRA_PROCESSES
from worker.queue.pool import MonitoredPool, get_store
from worker.queue.supervisor import Supervisor
from worker.settings import Settings
from worker.store import Store

# Two, so that one very long job does not block all that are merely long.
LONG_SLOTS = 2
START_METHOD = "spawn" if sys.platform == "darwin" else "fork"


def run_worker() -> None:
    """Run a worker with the environment's settings until it receives a signal."""
    store, name = get_store(), f"{secrets.token_hex(6)}@{socket.gethostname()}"
    prepare_storage(store)
    # Celery and spawned processes would import from the current directory first.
    import_module("worker.tasks.registry")
    os.environ["PYTHONSAFEPATH"] = "1"
    app.steps["worker"].add(Supervisor)
    signals.setup_logging.connect(lambda **details: logs.configure_logging(), weak=False)
    # The warning is about unpickling messages as root, and these are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(
        hostname=name,
        queues=["quick", f"long.{name}"],
        pool_cls=MonitoredPool,
        pool_start_method=START_METHOD,
        concurrency=min(LONG_SLOTS, store.settings.threads) + EXTRA_PROCESSES,
        optimization="fair",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
    ).start()


def has_local_worker(settings: Settings) -> bool:
    """Return whether a worker on this host has a current heartbeat."""
    with suppress(RedisError):
        names = Store(settings).jobs.list_nodes()
        return any(name.endswith(f"@{socket.gethostname()}") for name in names)
    return False
