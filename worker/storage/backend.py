"""The interface that the directory and the S3 backend implement, and the errors that they share."""

import logging
import re
import secrets
from collections.abc import Iterable, Iterator
from typing import Protocol, override

from mining.runtime.streams import RandomAccessReader
from worker.errors import Unavailable
from worker.logs import log_event

TEMPORARY_DIRECTORY = ".stratmine-tmp"
TEMPORARY_PATH = re.compile(rf"{re.escape(TEMPORARY_DIRECTORY)}/[0-9a-f]{{32}}\.tmp")
DISK_FULL = "The disk of STRATMINE_STORAGE is full. Delete datasets, or give it more space."
UNREACHABLE = "STRATMINE_STORAGE cannot be reached. The log has the cause."


def make_temporary_path() -> str:
    """Return a new random path in TEMPORARY_DIRECTORY."""
    return f"{TEMPORARY_DIRECTORY}/{secrets.token_hex(16)}.tmp"


def report_unavailable(cause: Exception, detail: str = UNREACHABLE) -> Unavailable:
    """Logs `cause`, which may name paths and endpoints, and returns the error for the client."""
    log_event("storage error", logging.WARNING, error=cause)
    return Unavailable(detail)


class Backend(Protocol):
    """Paths are relative to the root. Errors are DataDeleted, StorageFull or Unavailable."""

    def get_free_bytes(self) -> float:
        """Returns the free space in bytes, or infinity if it is unknown."""

    def write_file(self, path: str, chunks: Iterable[bytes]) -> None:
        """Creates or replaces `path` atomically. If `chunks` raises, nothing is stored."""

    def create_file(self, path: str, data: bytes) -> bool:
        """Creates `path` atomically. Returns False if it exists."""

    def sync_parents(self, paths: Iterable[str]) -> None:
        """Makes the directory entries of `paths` durable."""

    def read_file(self, path: str) -> bytes:
        """Returns the whole content of `path`."""

    def open_file(self, path: str) -> RawReader:
        """Opens `path` for random-access reads."""

    def list_files(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yields the path and modification time of each regular file below `prefix`."""

    def list_directories(self, prefix: str) -> Iterator[str]:
        """Yields the name of each direct subdirectory of `prefix`."""

    def delete_file(self, path: str) -> None:
        """Deletes `path`, if it exists."""


class RawReader(RandomAccessReader):
    """A stored file, which records a storage error of `read_range` in `failure`."""

    failure: Exception | None = None

    @override
    def read(self, size: int = -1) -> bytes:
        if self.failure:  # Otherwise a parser that tries again would repeat the retry timeout.
            raise self.failure
        try:
            return super().read(size)
        except Exception as error:
            self.failure = error
            raise
