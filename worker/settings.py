"""Every setting, with its default and reason. `redis_url` is read from STRATMINE_REDIS_URL."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from ipaddress import ip_address
from urllib.parse import urlsplit

from mining.runtime.errors import format_suggestions
from mining.runtime.limits import Budget
from mining.runtime.machine import count_available_cores, get_available_memory
from worker.errors import BadSetting

ENVIRONMENT_PREFIX = "STRATMINE_"
KEY_VARIABLE = ENVIRONMENT_PREFIX + "KEY"
MIN_KEY_LENGTH = 16
# A client's API key, the tests' variables, and those that Kubernetes injects for a service.
_NOT_SETTINGS = re.compile(
    rf"{ENVIRONMENT_PREFIX}(KEY=|TEST_|(\w+_)?(SERVICE_(HOST|PORT)|PORT_\d+_|PORT=(tcp|udp|sctp)://))"
)


@dataclass(frozen=True)
class Settings:
    """The service's configuration. Invalid values raise BadSetting."""

    redis_url: str = field(default="redis://127.0.0.1:6379/0", repr=False)
    # The directory or s3:// address of the datasets. `serve` sets its own.
    storage: str = ""
    host: str = "127.0.0.1"
    port: int = 8000
    # Separated by commas. A read key may run analyses; a write key may also change datasets.
    read_keys: tuple[str, ...] = field(default=(), repr=False)
    write_keys: tuple[str, ...] = field(default=(), repr=False)

    api_processes: int = min(count_available_cores(), 8)
    # Concurrent long polls per API process. Further ones return at once, to keep threads free.
    max_waiters: int = 256
    # A log of two million games is about 15 GB.
    max_upload_mb: int = 32_768
    # A connection's idle timeout. Proxies commonly use the same.
    stall_seconds: int = 60
    # Unfinished jobs. A batch of a few thousand fits; a runaway script does not.
    max_queued: int = 5000

    threads: int = count_available_cores()
    job_seconds: int = int(Budget.seconds)
    job_memory_mb: int = min(Budget.memory_bytes, get_available_memory() // 2) >> 20
    job_patterns: int = Budget.patterns
    # A job that runs longer is demoted, to free the processes reserved for short jobs.
    quick_milliseconds: int = 400
    # A job is retried when its worker has not renewed the lease for this long.
    lease_seconds: int = 10

    # Results are a cache: the least recently used are evicted first.
    result_seconds: int = 7 * 24 * 3600
    result_mb: int = 1024

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Settings:
        """Parse the STRATMINE_* variables of `environment`. An unknown one raises BadSetting."""
        defaults = {ENVIRONMENT_PREFIX + field.name.upper(): field.default for field in fields(cls)}
        values = {}
        for name, text in environment.items():
            if not name.startswith(ENVIRONMENT_PREFIX) or _NOT_SETTINGS.match(f"{name}={text}"):
                continue
            if name not in defaults:
                raise BadSetting(f"{name} is not a setting. {format_suggestions(name, defaults)}")
            if text:
                values[name.removeprefix(ENVIRONMENT_PREFIX).lower()] = _parse_setting(
                    name, text, defaults[name]
                )
        return cls(**values)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        if urlsplit(self.redis_url).scheme not in ("redis", "rediss", "unix"):
            raise BadSetting(
                f"{ENVIRONMENT_PREFIX}REDIS_URL must start with redis://, rediss:// or unix://."
            )
        if self.port > 65535:
            raise BadSetting(f"{ENVIRONMENT_PREFIX}PORT must be at most 65535.")
        if any(len(key) < MIN_KEY_LENGTH for key in self.read_keys + self.write_keys):
            raise BadSetting(
                f"An API key needs at least {MIN_KEY_LENGTH} characters. "
                "Make one with: openssl rand -hex 24"
            )

    @property
    def has_keys(self) -> bool:
        return bool(self.read_keys or self.write_keys)

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def check_exposure(self) -> None:
        """Raise BadSetting if `host` is reachable from other machines and no API key is set."""
        if not self.has_keys and not is_loopback(self.host):
            raise BadSetting(
                f"Listening on {self.host} lets other machines in, so it needs an API key. "
                f"Set {ENVIRONMENT_PREFIX}WRITE_KEYS, or listen on 127.0.0.1."
            )

    def check_storage(self) -> None:
        """Raise BadSetting unless `storage` is a directory path or an s3:// address."""
        if not self.storage or ("://" in self.storage and not self.storage.startswith("s3://")):
            raise BadSetting(
                f"Set {ENVIRONMENT_PREFIX}STORAGE to the folder or s3:// address where datasets "
                "should live, the same for every API and worker. "
                "Those in Redis move there at the start."
            )

    def create_budget(self, on_progress: Callable[[float], None] = Budget.on_progress) -> Budget:
        """Return a Budget with the configured job limits, which reports to `on_progress`."""
        memory_bytes = self.job_memory_mb << 20
        return Budget(self.threads, self.job_seconds, memory_bytes, self.job_patterns, on_progress)


def is_loopback(host: str) -> bool:
    """Return whether `host` is `localhost` or a loopback IP address."""
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _parse_setting(name: str, text: str, default: object) -> object:
    """Parse `text`, the value of the environment variable `name`, as the type of `default`."""
    if isinstance(default, tuple):
        return tuple(part.strip() for part in text.split(",") if part.strip())
    if isinstance(default, int):
        if not (text.isascii() and text.isdigit() and int(text) > 0):
            raise BadSetting(f"{name} must be a whole number above 0, not {text!r}.")
        return int(text)
    return text
