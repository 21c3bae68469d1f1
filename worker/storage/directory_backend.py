"""Storage in a directory. A file is written to a temporary path, synced, then renamed or linked."""

import errno
import math
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, override

from worker.errors import DataDeleted, StorageFull
from worker.storage.backend import (
    DISK_FULL,
    TEMPORARY_DIRECTORY,
    RawReader,
    make_temporary_path,
    report_unavailable,
)

# The path is missing, or is a symlink loop, or it or one of its parents has the wrong file type.
_MISSING_ERRNOS = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP)
_STRAY_ENTRY_ERRNOS = (*_MISSING_ERRNOS, errno.EACCES, errno.EPERM, errno.ENAMETOOLONG)
_NO_HARD_LINK_ERRNOS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EMLINK)
_NO_HARD_LINKS = (
    "The file system of STRATMINE_STORAGE does not support hard links, which atomic commits "
    "need. Use one that does, such as ext4, XFS, APFS or NFS, or an s3:// address."
)
_CROSS_DEVICE = "STRATMINE_STORAGE spans several file systems. Keep its subdirectories on one."
_SYNC_INTERVAL_BYTES = 2**25


@contextmanager
def _translate_errors(missing_errnos: tuple[int, ...] = ()) -> Iterator[None]:
    """Translate an OSError to DataDeleted for `missing_errnos`, else StorageFull or Unavailable."""
    try:
        yield
    except OSError as error:
        if error.errno in missing_errnos:
            raise DataDeleted from None
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageFull(DISK_FULL) from None
        if error.errno == errno.EXDEV:
            raise report_unavailable(error, _CROSS_DEVICE) from None
        raise report_unavailable(error) from None


@contextmanager
def _ignore_errors(errnos: tuple[int, ...]) -> Iterator[None]:
    """Suppress an OSError whose number is in `errnos`, and translate any other."""
    with suppress(DataDeleted), _translate_errors(errnos):
        yield


def _write_and_sync(file: IO[bytes], chunks: Iterable[bytes]) -> None:
    """Write `chunks` to `file` and fsync it.

    After _SYNC_INTERVAL_BYTES, producing a chunk, writing and syncing overlap on three threads.
    """
    remaining_chunks = iter(chunks)
    for chunk in remaining_chunks:
        file.write(chunk)
        if file.tell() >= _SYNC_INTERVAL_BYTES:
            break
    with ThreadPoolExecutor(2) as pool:
        writes: list[Future[int]] = []
        syncs: list[Future[None]] = []
        unsynced_bytes = _SYNC_INTERVAL_BYTES
        for chunk in remaining_chunks:
            if writes:
                unsynced_bytes += writes.pop().result()
            writes.append(pool.submit(file.write, chunk))
            if unsynced_bytes >= _SYNC_INTERVAL_BYTES and (not syncs or syncs[-1].done()):
                syncs.append(pool.submit(os.fsync, file.fileno()))
                unsynced_bytes = 0
        futures: list[Future[Any]] = [*writes, *syncs]
        for future in futures:
            future.result()  # The kernel reports a writeback error to only one fsync.
    file.flush()
    os.fsync(file.fileno())


class DirectoryBackend:
    """Implements Backend on the directory `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def get_free_bytes(self) -> float:
        """Returns the free space of the file system of `root`."""
        try:
            return shutil.disk_usage(self.root).free
        except OSError:  # The root is created by the first write.
            return math.inf

    @contextmanager
    def _stage_file(self, path: str, chunks: Iterable[bytes]) -> Iterator[Path]:
        """Yields a synced temporary file that holds `chunks`, once the parent of `path` exists."""
        temporary_file = self.root / make_temporary_path()
        with _translate_errors():
            (self.root / TEMPORARY_DIRECTORY).mkdir(parents=True, exist_ok=True)
            try:
                with temporary_file.open("xb") as file:
                    _write_and_sync(file, chunks)
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                yield temporary_file
            finally:
                temporary_file.unlink(missing_ok=True)

    def write_file(self, path: str, chunks: Iterable[bytes]) -> None:
        """Creates or replaces `path` by renaming a temporary file that holds `chunks`."""
        with self._stage_file(path, chunks) as temporary_file:
            temporary_file.replace(self.root / path)

    def create_file(self, path: str, data: bytes) -> bool:
        """Creates `path` by hard-linking a temporary file. Returns False if it exists."""
        target = self.root / path
        with self._stage_file(path, [data]) as temporary_file:
            try:
                os.link(temporary_file, target)
            except FileExistsError:
                # Listings omit such an entry, so a caller would retry the same path forever.
                if not target.is_file() and os.path.lexists(target):
                    raise
                return False
            except OSError as error:
                if error.errno in _NO_HARD_LINK_ERRNOS:
                    raise report_unavailable(error, _NO_HARD_LINKS) from None
                raise
        return True

    @_translate_errors()
    def sync_parents(self, paths: Iterable[str]) -> None:
        """Calls fsync on each ancestor directory of `paths`, up to `root`."""
        for directory in {parent for path in paths for parent in Path(path).parents}:
            descriptor = os.open(self.root / directory, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @_translate_errors(_MISSING_ERRNOS)
    def read_file(self, path: str) -> bytes:
        """Returns the whole content of `path`."""
        return (self.root / path).read_bytes()

    @_translate_errors(_MISSING_ERRNOS)
    def open_file(self, path: str) -> RawReader:
        """Opens `path` for random-access reads."""
        return _FileReader(self.root / path)

    def list_files(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yields the path and modification time of each regular file below `prefix`.

        Symlinks to directories are not followed, so a cycle cannot occur.
        """
        pending = [prefix]
        while pending:
            directory = pending.pop()
            with _ignore_errors(_MISSING_ERRNOS if directory == prefix else _STRAY_ENTRY_ERRNOS):
                for entry in list(os.scandir(self.root / directory)):
                    path = f"{directory}/{entry.name}" if directory else entry.name
                    with _ignore_errors(_STRAY_ENTRY_ERRNOS):
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(path)
                        elif stat.S_ISREG(entry.stat().st_mode):
                            yield path, entry.stat().st_mtime

    def list_directories(self, prefix: str) -> Iterator[str]:
        """Yields the name of each direct subdirectory of `prefix`."""
        with _ignore_errors(_MISSING_ERRNOS):
            for entry in list(os.scandir(self.root / prefix)):
                with _ignore_errors(_STRAY_ENTRY_ERRNOS):
                    if entry.is_dir():
                        yield entry.name

    def delete_file(self, path: str) -> None:
        """Deletes `path`, if it exists."""
        with _ignore_errors(_MISSING_ERRNOS):
            (self.root / path).unlink()


class _FileReader(RawReader):
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        super().__init__(os.fstat(self._file.fileno()).st_size)

    @_translate_errors()
    @override
    def read_range(self, offset: int, length: int) -> bytes:
        return os.pread(self._file.fileno(), length, offset)

    @override
    def close(self) -> None:
        if hasattr(self, "_file"):  # The finalizer also runs after a failed open.
            self._file.close()
        super().close()
