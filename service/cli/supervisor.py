"""`stratmine serve`: runs a private Redis, a worker and the API, and restarts them on exit."""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from redis import Redis, RedisError

from mining.runtime.machine import get_available_memory
from worker.errors import CannotServe
from worker.keys import KEY_PREFIX
from worker.settings import Settings

POLL_SECONDS = 0.05
MIN_RESTART_INTERVAL_SECONDS = 1
STOP_TIMEOUT_SECONDS = 15
LOCK_ATTEMPTS = 40
PR_SET_PDEATHSIG = 1


@dataclass
class ChildProcess:
    """A supervised process. `environment` is added to the parent's."""

    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    inherited_fds: tuple[int, ...] = ()

    def start_process(self) -> ChildProcess:
        """Start the process, and return `self`."""
        # A new session keeps Ctrl-C from the child, so that the supervisor orders the shutdown.
        self.process = subprocess.Popen(
            self.command,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=self.inherited_fds,
            start_new_session=True,
            preexec_fn=_set_parent_death_signal,
        )
        self.started_at, self.is_stop_requested = time.monotonic(), False
        return self

    @property
    def has_exited(self) -> bool:
        return self.process.poll() is not None

    def request_stop(self) -> None:
        """Send SIGTERM, unless it was already sent."""
        if not self.is_stop_requested:
            self.process.terminate()
        self.is_stop_requested = True

    def stop_process(self) -> None:
        """Send SIGTERM, wait up to STOP_TIMEOUT_SECONDS, then kill the process group."""
        self.request_stop()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_TIMEOUT_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _set_parent_death_signal() -> None:
    """On Linux, have the kernel send SIGTERM to this process when its parent exits."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def find_redis() -> str:
    """Return the path of redis-server or valkey-server, or raise CannotServe."""
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    executable = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if not executable:
        raise CannotServe(
            "Neither redis-server nor valkey-server is on the PATH. "
            "Install one: apt install redis-server, or brew install redis."
        )
    return executable


def _build_redis_command(data_dir: Path, socket_path: Path) -> list[str]:
    """Return the command line of a Redis that persists in `data_dir` and uses `socket_path`."""
    options = {
        "port": 0,
        "unixsocket": socket_path,
        "dir": data_dir,
        "logfile": "redis.log",
        "appendonly": "yes",
        # Every acknowledged write is durable.
        "appendfsync": "always",
        "save": "",
        "repl-diskless-sync-delay": 0,
        # Reject writes before the kernel's OOM killer intervenes.
        "maxmemory": get_available_memory() // 2,
        "maxmemory-policy": "noeviction",
    }
    return [find_redis(), *(str(part) for k, v in options.items() for part in (f"--{k}", v))]


def _create_private_directory(data_dir: Path) -> None:
    """Create `data_dir`, and restrict it and all new files to the current user."""
    os.umask(0o077)
    data_dir.mkdir(parents=True, exist_ok=True)
    # A shared (sticky) directory such as /tmp, or another user's, keeps its permissions.
    if not data_dir.stat().st_mode & stat.S_ISVTX:
        with suppress(PermissionError):
            data_dir.chmod(0o700)


def _lock_data_directory(data_dir: Path) -> IO[str]:
    """Return an exclusively locked file in `data_dir`, or raise CannotServe on timeout.

    Redis inherits the lock, so that two servers never write to one directory.
    """
    lock = (data_dir / "lock").open("w")
    for _ in range(LOCK_ATTEMPTS):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        time.sleep(POLL_SECONDS)
    raise CannotServe(
        f"Another Stratmine is using {data_dir}. Stop it, or pass another --data-dir."
    )


def _check_port(settings: Settings) -> None:
    """Raise CannotServe unless the host and port of `settings` can be bound."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise CannotServe(
            f"Cannot listen on {settings.address}: {error.strerror}. Pass another --port."
        ) from None


def _is_ready(settings: Settings, redis_url: str, started_at: float) -> bool:
    """Return whether the API accepts connections and a worker has reported since `started_at`."""
    with suppress(RedisError, OSError), Redis.from_url(redis_url) as redis:
        socket.create_connection((settings.host, settings.port)).close()
        return bool(redis.zcount(f"{KEY_PREFIX}nodes", started_at, "+inf"))
    return False


def run_service(settings: Settings, data_dir: Path, on_ready: Callable[[str], None]) -> None:
    """Run Redis, a worker and the API until a signal arrives, restarting any that exits.

    `on_ready` is called in a thread with the API's URL, once all three have started.
    """
    stopping, started_at = threading.Event(), time.time()
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda *_: stopping.set())
    _create_private_directory(data_dir)
    with ExitStack() as stack:
        lock = stack.enter_context(_lock_data_directory(data_dir))
        _check_port(settings)
        # A socket's path has at most about 100 bytes, which a path in `data_dir` may exceed.
        temporary_directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="stratmine-"))
        socket_path, link = Path(temporary_directory, "redis.sock"), data_dir / "redis.sock"
        link.unlink(missing_ok=True)
        link.symlink_to(socket_path)
        redis_url = f"unix://{socket_path}"
        environment = {
            "STRATMINE_REDIS_URL": redis_url,
            "STRATMINE_STORAGE": settings.storage,
            "STRATMINE_HOST": settings.host,
            "STRATMINE_PORT": str(settings.port),
            "TMPDIR": temporary_directory,
        }
        stratmine = [sys.executable, "-P", "-m", "service.cli"]
        children = [
            ChildProcess(
                "Redis", _build_redis_command(data_dir, socket_path), inherited_fds=(lock.fileno(),)
            ),
            ChildProcess("The worker", [*stratmine, "worker"], environment),
            ChildProcess("The API", [*stratmine, "api"], environment),
        ]
        for child in children:
            stack.callback(child.start_process().stop_process)
        # The worker and the API stop concurrently, and Redis after them.
        for child in children[1:]:
            stack.callback(child.request_stop)
        while not _is_ready(settings, redis_url, started_at):
            if stopping.wait(POLL_SECONDS):
                return
            for child in children:
                if child.has_exited:
                    raise CannotServe(
                        f"{child.name} did not start. See above, and {data_dir}/redis.log."
                    )
        threading.Thread(target=on_ready, args=[f"http://{settings.address}"], daemon=True).start()
        while not stopping.wait(POLL_SECONDS):
            for child in children:
                if (
                    child.has_exited
                    and time.monotonic() - child.started_at > MIN_RESTART_INTERVAL_SECONDS
                ):
                    print(f"{child.name} died. Starting it again.", file=sys.stderr)
                    child.stop_process()
                    child.start_process()
