"""Renewal of an expiring Redis entry from a background thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis import RedisError

RENEWALS_PER_TTL = 10


@contextmanager
def run_heartbeat(renew: Callable[[], object], ttl_seconds: float) -> Iterator[None]:
    """Calls `renew` on entry and RENEWALS_PER_TTL times per `ttl_seconds`, never after exit.

    Redis errors are ignored: the next renewal restores the entry.
    """
    stopped = threading.Event()

    def try_renew() -> None:
        with suppress(RedisError):
            renew()

    def renew_until_stopped() -> None:
        while not stopped.wait(ttl_seconds / RENEWALS_PER_TTL):
            try_renew()

    try_renew()
    thread = threading.Thread(target=renew_until_stopped, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
