"""The subprocess that parses replays. Its argument is the file descriptor of its connection."""

import gc
import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from mining.starcraft.replays.files import Replay
from mining.starcraft.replays.replay import read_replay
from mining.starcraft.replays.teams import UnusableReplayError

# Limits for one replay. The longest real games need a few seconds and 100 MB.
TIMEOUT_SECONDS = 60
MAX_MEMORY_BYTES = 2**30
# A replay is many small objects that stay alive until it is parsed, so collections find little.
_GC_THRESHOLD = 100_000


def serve_requests(parent: Connection) -> None:
    """Reply to each file that `parent` sends with its `Replay`, or the reason to skip it."""
    files: SimpleQueue[bytes] = SimpleQueue()

    def receive_files() -> None:
        """Queue incoming files, and exit as soon as the parent ends, even during a parse."""
        with suppress(EOFError, OSError, MemoryError):
            while True:
                files.put(parent.recv_bytes())
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, _raise_timeout)
    threading.Thread(target=receive_files, daemon=True).start()
    with suppress(OSError, ValueError):  # Only Linux reports the size of the address space.
        mapped_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes + MAX_MEMORY_BYTES,) * 2)
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    with suppress(ConnectionError):
        while True:
            parent.send(_parse_with_timeout(files.get()))


def _raise_timeout(*_: object) -> None:
    raise UnusableReplayError(f"It took more than {TIMEOUT_SECONDS} seconds to read.")


def _parse_with_timeout(data: bytes) -> Replay | str:
    """Return the replay in `data`, or the reason why it cannot be imported."""
    signal.alarm(TIMEOUT_SECONDS)
    try:
        return read_replay(data)
    except UnusableReplayError as error:
        return str(error)
    except Exception as error:  # sc2reader raises many types for a damaged file.
        return f"The replay is damaged or cut short, or too new ({type(error).__name__})."
    finally:
        signal.alarm(0)


if __name__ == "__main__":
    serve_requests(Connection(int(sys.argv[1])))
