"""Verified access to the files of one dataset."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from worker.errors import DamagedDataset, DataDeleted
from worker.storage.checksums import FileChecksum, VerifyingReader, compute_checksum
from worker.storage.files import ObjectStore


@dataclass(frozen=True)
class DatasetFiles:
    """The files of dataset `name`. Paths are relative to `directory`."""

    files: ObjectStore
    name: str
    directory: str
    # Whether the served revision needs a path. If so, its absence is damage, not a deletion.
    is_current: Callable[[str], bool]
    use_reserve: bool = False

    @contextmanager
    def open_file(self, path: str, checksum: FileChecksum | None) -> Iterator[IO[bytes]]:
        """Open `path` so that reads raise DamagedDataset unless they match `checksum`.

        `checksum` is None for a file of format 2, whose damage shows only when decoding fails.
        """
        create_error = partial(DamagedDataset, self.name, path)
        try:
            with self.files.open_file(f"{self.directory}/{path}") as source:
                reader: Any = (
                    VerifyingReader(source, checksum, create_error) if checksum else source
                )
                yield reader
        except DataDeleted:
            if self.is_current(path):
                raise create_error("is missing", is_missing=True) from None
            raise
        except (ValueError, LookupError, OSError) as error:
            if checksum:
                raise
            raise create_error(f"cannot be read ({error})") from None

    def read_file(self, path: str, checksum: FileChecksum | None) -> bytes:
        """Return the content of `path`, verified against `checksum`."""
        with self.open_file(path, checksum) as source:
            return source.read()

    def write_file(self, path: str, data: bytes) -> FileChecksum:
        """Store `data` at `path`, and return its checksum."""
        self.files.write_file(f"{self.directory}/{path}", data, use_reserve=self.use_reserve)
        return compute_checksum(data)

    def list_ages(self, subdirectory: str = "") -> dict[str, float]:
        """Return the age in seconds of each file under `subdirectory`."""
        ages = self.files.list_ages(f"{self.directory}/{subdirectory}".rstrip("/"))
        return {path.removeprefix(f"{self.directory}/"): age for path, age in ages.items()}

    def delete_files(self, paths: list[str]) -> None:
        """Delete `paths` in order, ignoring missing ones."""
        self.files.delete_files(f"{self.directory}/{path}" for path in paths)
