"""The API under gunicorn."""

import gc
import multiprocessing
import os
import resource
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from typing import Any, override

from gunicorn.app.base import BaseApplication

from mining.runtime.errors import StratmineError
from service.api.connections import Worker
from worker import logs
from worker.errors import BadSetting
from worker.maintenance import prepare_storage
from worker.settings import Settings
from worker.store import Store

# The highest limit that every macOS version allows.
MAX_OPEN_FILES = 10_240
# The client's socket, a Redis socket, a spooled upload, and one spare.
FILES_PER_CONNECTION = 4


def _raise_open_file_limit() -> int:
    """Raise the soft limit on open files, and return the usable count.

    The usual limits, 256 and 1,024, are too low for a process with many connections.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = min(MAX_OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed


def _try_prepare_storage(settings: Settings) -> str | None:
    """Run `prepare_storage`. Return its error message, or None on success."""
    logs.configure_logging()
    try:
        prepare_storage(Store(settings))
    except StratmineError as error:
        return error.detail
    return None


class Server(BaseApplication):
    """The gunicorn application. Construction prepares the storage, or raises BadSetting."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # In a child process: the storage's threads would not survive gunicorn's fork.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            if error_message := pool.submit(_try_prepare_storage, settings).result():
                raise BadSetting(error_message)
        super().__init__()

    @override
    def load_config(self) -> None:
        """Set gunicorn's options from the settings."""
        options = {
            "bind": self.settings.address,
            "workers": self.settings.api_processes,
            "worker_class": Worker,
            "worker_connections": _raise_open_file_limit() // FILES_PER_CONNECTION,
            "preload_app": True,
            "limit_request_line": 8190,
            "keepalive": 30,
            "timeout": 300,
            "graceful_timeout": 3,
            "loglevel": "warning",
            # gunicorn would share one control socket among all of a user's servers.
            "control_socket_disable": True,
            "on_exit": lambda arbiter: shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"]),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    @override
    def load(self) -> Any:
        """Create the Flask app in the master process, before the workers are forked."""
        # prometheus_client reads this when it is imported.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="stratmine-metrics-")
        # Imported before the fork, so that the first upload or job does not pay for it.
        import celery.app.amqp  # noqa: F401
        import kombu.transport.redis  # noqa: F401

        import mining.io.readers.tables.delimited
        import mining.io.readers.tables.upload  # noqa: F401
        from service.api.app import create_app

        logs.configure_logging()
        app = create_app(self.settings)
        gc.freeze()  # A collection would trigger copy-on-write of these pages in each process.
        return app
