"""Several uploaded tables as one zip, which is read and committed as a whole."""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from mining.io.readers.tables import archive
from mining.runtime.errors import InvalidData, add_filename_to_errors

MAX_FILENAME_LENGTH = 500


@contextmanager
def bundle_tables(files: list[tuple[str, IO[bytes]]]) -> Iterator[IO[bytes]]:
    """Yield the only stream in `files`, or a temporary zip of all of them under their filenames."""
    if len(files) == 1:
        yield files[0][1]
        return
    member_names = _get_member_names([filename for filename, _ in files])
    with tempfile.TemporaryFile() as bundle:
        with zipfile.ZipFile(bundle, "w") as writer:
            for member_name, (filename, stream) in zip(member_names, files, strict=True):
                with add_filename_to_errors(filename):
                    _reject_nested_zip(stream)
                with writer.open(member_name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(stream, member)
        bundle.seek(0)
        yield bundle


def _reject_nested_zip(stream: IO[bytes]) -> None:
    """Raise InvalidData if `stream` is a zip other than a workbook. Otherwise rewind it."""
    if stream.read(len(archive.MAGIC)) == archive.MAGIC and not archive.is_workbook(stream):
        raise InvalidData("A zip must be the only `file`. Put all tables in one zip.")
    stream.seek(0)


def _get_member_names(filenames: list[str]) -> list[str]:
    """Return a distinct zip member name for each of `filenames`: the filename where possible.

    The zip reader skips hidden files and unknown suffixes, and detects formats by content. So a
    filename that it would skip, or that is repeated, becomes "NUMBER: BASENAME (part).csv".
    """
    names = [filename.replace("\0", "")[-MAX_FILENAME_LENGTH:] for filename in filenames]
    if sorted(set(names)) == sorted(names) == archive.select_table_paths(names):
        return names
    counts, width = Counter(names), len(str(len(names)))
    return [
        name
        # Beside a CSV file, only a name with a table's suffix is selected.
        if counts[name] == 1 and name in archive.select_table_paths([name, "table.csv"])
        else f"{number:0{width}}: {name.rpartition('/')[2]} (part).csv"
        for number, name in enumerate(names, 1)
    ]
