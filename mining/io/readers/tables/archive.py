"""The files of a zip or a directory that hold tables, and temporary storage for them."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, override
from urllib.parse import unquote

from mining.io.readers.text import BLOCK_BYTES
from mining.io.readers.unsupported import UNSUPPORTED_SUFFIXES
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge
from mining.runtime.streams import RandomAccessReader

MAGIC = b"PK\x03\x04"
_FLAT_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".xlsx", ".xlsm")
TABLE_SUFFIXES = (*_FLAT_SUFFIXES, ".json", ".jsonl", ".ndjson", ".pgn")
# Data portals and Spark add such descriptions to their tables.
_METADATA_NAME = re.compile(
    r"(^_|metadata|datapackage|manifest|schema|croissant|dataset_info)[^/]*\.json$", re.IGNORECASE
)
# Hidden files and directories, such as .ipynb_checkpoints, Excel's locks, and Delta Lake's log.
_HIDDEN_PATH = re.compile(r"(^|/)(\.(?!\.?/)|~\$|_delta_log/)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def _translate_zip_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile raises whatever a damaged file leads it to.
        raise InvalidData(
            f"{name} is damaged, cut short or encrypted: {str(error)[:100]}."
        ) from None


def open_zip(file: IO[bytes], max_bytes: int = limits.MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """Read the directory of the zip `file`. zipfile holds each member to its stated size."""
    with _translate_zip_errors("The zip"):
        archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise TooLarge(limits.UNPACKED_LIMIT_MESSAGE)
    return archive


def is_workbook(file: IO[bytes]) -> bool:
    return "xl/workbook.xml" in open_zip(file).namelist()


def contains_tables(data: bytes) -> bool:
    """Return whether the zip `data` is a workbook, or has tables and no replays."""
    file = io.BytesIO(data)
    try:
        return is_workbook(file) or bool(select_table_paths(open_zip(file).namelist()))
    except InvalidData:
        return False


def has_replays(paths: Iterable[str]) -> bool:
    return any(path.lower().removesuffix(".gz").endswith(".sc2replay") for path in paths)


def select_table_paths(paths: Iterable[str]) -> list[str]:
    """Return the sorted `paths` whose suffixes are those of tables.

    There are none beside replays, which a table may list. Beside tables, a .txt file is a note.
    Failing all those, files of unsupported formats are selected, so that an error names the format.
    """
    paths = [
        path
        for path in sorted(paths)
        if not _HIDDEN_PATH.search(path) and not _METADATA_NAME.search(path.rpartition("/")[2])
    ]

    def select(*suffixes: str) -> list[str]:
        return [path for path in paths if path.lower().removesuffix(".gz").endswith(suffixes)]

    if has_replays(paths):
        return []
    return select(*TABLE_SUFFIXES) or select(".txt") or select(*UNSUPPORTED_SUFFIXES)


def parse_partition_values(path: str) -> dict[str, str]:
    """Return the Hive partition columns in the directories of `path`, such as `patch=14.1/`."""
    pairs = (directory.partition("=") for directory in path.split("/")[:-1])
    return {
        unquote(name): "" if value == _HIVE_NULL else unquote(value)
        for name, separator, value in pairs
        if name and separator
    }


def iter_members(file: IO[bytes], max_bytes: int) -> Iterator[tuple[str, Iterator[bytes], float]]:
    """Yield the path, content and share of the total size of each table in the zip `file`."""
    archive = open_zip(file, max_bytes)
    if "mimetype" in archive.namelist():
        raise InvalidData(
            "This is an OpenDocument file, which is not read. Save it as xlsx or CSV."
        )
    paths = set(select_table_paths(archive.namelist()))
    if not (members := [member for member in archive.infolist() if member.filename in paths]):
        raise InvalidData(
            "The zip holds replays, or no CSV, Parquet, xlsx, JSON or PGN file. "
            "Send replays to /v1/datasets/{name}/replays."
        )
    total_size = max(1, sum(member.file_size for member in members))
    for member in sorted(members, key=lambda member: member.filename):
        yield member.filename, _iter_blocks(archive, member), member.file_size / total_size


def _iter_blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    with _translate_zip_errors(member.filename), archive.open(member) as content:
        while block := content.read(BLOCK_BYTES):
            yield block


class FileSlice(RandomAccessReader):
    """A read-only file over `size` bytes of `file` from `start`, with its own position."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        super().__init__(size)
        self._file, self._start = file, start

    @override
    def read_range(self, offset: int, length: int) -> bytes:
        self._file.seek(self._start + offset)
        return self._file.read(length)
