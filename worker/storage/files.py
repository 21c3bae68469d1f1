"""The directory or S3 bucket that holds the datasets. Every write is atomic and durable."""

import io
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, cast

from worker.errors import DataDeleted, StorageFull
from worker.logs import log_event
from worker.storage.backend import (
    DISK_FULL,
    TEMPORARY_DIRECTORY,
    TEMPORARY_PATH,
    Backend,
    RawReader,
)
from worker.storage.directory_backend import DirectoryBackend
lazy from worker.storage.s3_backend import S3Backend

WRITE_THREAD_COUNT = 8
# Kept free for Redis, which may share the disk and stops when it cannot write.
RESERVE_BYTES = 2**26
# Control characters, undecodable bytes, and an empty, `.` or `..` segment. An S3 folder marker
# ends in an empty segment.
_INVALID_PATH = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|(\A|/)\.{0,2}(/|\Z)")


class _SourceError(Exception):
    """Wraps an error of the stream being received, so that it is not taken for a storage error."""


def _check_path(path: str) -> str:
    """Return `path`, or raise ValueError if it is not a normalized relative path."""
    if _INVALID_PATH.search(path):
        raise ValueError(f"{path!r} is not a valid storage path")
    return path


def _check_prefix(prefix: str) -> str:
    """Return the validated `prefix` without a trailing slash. It may be empty."""
    return prefix and _check_path(prefix.removesuffix("/"))


def _is_listed(path: str) -> bool:
    """Return whether listings include `path`: it is valid, and not a temporary file."""
    return not _INVALID_PATH.search(path) and path.partition("/")[0] != TEMPORARY_DIRECTORY


class ObjectStore:
    """The files under `address`, a directory or an s3:// URL.

    A missing file raises DataDeleted. Any other failure raises StorageFull or Unavailable.
    """

    def __init__(self, address: str) -> None:
        self.address = address
        self._backend: Backend = (
            S3Backend(address) if "://" in address else DirectoryBackend(Path(address))
        )

    def is_full(self) -> bool:
        """Returns whether less than RESERVE_BYTES is free."""
        return self._backend.get_free_bytes() < RESERVE_BYTES

    def _check_free_space(self, data: bytes, use_reserve: bool = False) -> None:
        """Raises StorageFull if the disk is full, unless `data` is empty or `use_reserve`."""
        if len(data) and not use_reserve and self.is_full():
            raise StorageFull(DISK_FULL)

    def write_file(self, path: str, data: bytes, use_reserve: bool = False) -> None:
        """Creates or replaces `path`. `use_reserve` allows a deletion's writes on a full disk."""
        self._write_unsynced(path, data, use_reserve)
        self._backend.sync_parents([path])

    def write_files(
        self, sources: dict[str, Callable[[], bytes]], on_progress: Callable[[], None]
    ) -> None:
        """Writes what each function in `sources` returns to its path, concurrently.

        `on_progress` is called after each file. Each directory is synced only once.
        """
        with ThreadPoolExecutor(WRITE_THREAD_COUNT) as pool:
            for _ in pool.map(lambda path: self._write_unsynced(path, sources[path]()), sources):
                on_progress()
        self._backend.sync_parents(sources)

    def _write_unsynced(self, path: str, data: bytes, use_reserve: bool = False) -> None:
        """Writes `data` to `path` atomically, without syncing its directory."""
        self._check_free_space(data, use_reserve)
        self._backend.write_file(_check_path(path), [data])

    def create_if_absent(self, path: str, data: bytes, use_reserve: bool = False) -> bool:
        """Writes `path` only if it is absent. Of several concurrent callers, one gets True."""
        self._check_free_space(data, use_reserve)
        if self._backend.create_file(_check_path(path), data):
            self._backend.sync_parents([path])
            return True
        try:
            # A request whose response was lost is retried, and then finds its own file.
            return bool(data) and self.read_file(path) == data
        except DataDeleted:
            return False

    def write_stream(self, path: str, source: IO[bytes], prefix: bytes = b"") -> None:
        """Stores `prefix` followed by the rest of `source`, which may have any length."""

        def read_chunks() -> Iterator[bytes]:
            yield prefix
            try:
                while chunk := source.read(2**20):
                    self._check_free_space(chunk)
                    yield chunk
            except Exception as error:
                raise _SourceError(error) from None

        try:
            self._backend.write_file(_check_path(path), read_chunks())
        except _SourceError as wrapper:
            raise wrapper.args[0] from None
        self._backend.sync_parents([path])

    def read_file(self, path: str) -> bytes:
        """Returns the whole content of `path`."""
        return self._backend.read_file(_check_path(path))

    def open_file(self, path: str) -> IO[bytes]:
        """Opens `path` for reading. A `with` block re-raises a storage error that was caught."""
        return _CheckedReader(self._backend.open_file(_check_path(path)), 2**16)

    def list_ages(self, prefix: str) -> dict[str, float]:
        """Returns the age in seconds of each file below the directory `prefix`, by path."""
        entries, now = list(self._backend.list_files(_check_prefix(prefix))), time.time()
        return {path: now - modified for path, modified in entries if _is_listed(path)}

    def list_directories(self, prefix: str) -> list[str]:
        """Returns the sorted names of the direct subdirectories of `prefix`."""
        return sorted(filter(_is_listed, self._backend.list_directories(_check_prefix(prefix))))

    def delete_files(self, paths: Iterable[str]) -> None:
        """Deletes `paths` in order, ignoring missing ones."""
        for path in paths:
            self._backend.delete_file(_check_path(path))

    def delete_temporary_files(self, prefix: str, older_than: float) -> None:
        """Deletes the temporary files that killed processes left over `older_than` seconds ago.

        They are all in TEMPORARY_DIRECTORY, so only that directory or "" as `prefix` matches any.
        """
        for path, modified in list(self._backend.list_files(TEMPORARY_DIRECTORY)):
            is_expired = time.time() - modified > older_than
            if is_expired and path.startswith(prefix) and TEMPORARY_PATH.fullmatch(path):
                self._backend.delete_file(path)
                log_event("deleted an abandoned temporary file", path=path)


class _CheckedReader(io.BufferedReader):
    """Parsers report any failed read as corrupt input. On exit, the storage error replaces that."""

    def __exit__(self, *exception_info: object) -> None:
        failure = cast(RawReader, self.raw).failure
        self.close()
        if failure:
            raise failure
