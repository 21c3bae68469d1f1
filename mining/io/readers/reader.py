"""The interface of a format's reader: its options, its input and its callbacks."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, ClassVar, Literal

from mining.io.readers.text import (
    BLOCK_BYTES,
    GZIP_MAGIC,
    find_last_line_end,
    iter_decompressed_blocks,
    join_blocks,
    transcode_blocks,
)
from mining.model.games.clock import TimeUnit
from mining.model.games.table import Dataset
from mining.runtime import limits
from mining.runtime.errors import InvalidData
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Name, declare_field, declare_read_only_field, record

_HEAD_BYTES, _MAGIC_BYTES = 2**20, 512
_ZIP_MAGIC = b"PK\x03\x04"
# A line that is neither blank nor a comment. Group 1 omits leading separators.
DATA_LINE = re.compile(rb"(?:^|(?<=[\r\n]))[ \t,;]*([^\s,;#%@][^\r\n]*)")


@record
class ReaderOptions:
    # If false, the reader may omit the events of games that are not in turns.
    needs_events: ClassVar[bool] = True

    sides: Literal["auto", "none", "parity"] = declare_field(
        "`none` ignores signs. `parity` reads even ids as + and the next odd id as the dual.",
        default="auto",
    )
    charset: Name = declare_field(
        "The text encoding, where it is not UTF-8 or UTF-16.", default=UNSET
    )
    dates: Literal["dmy", "mdy"] = declare_field(
        "The order of a log's dates, such as 01/02/2024.", default=UNSET
    )
    columns: dict[str, Any] = declare_field(
        'Which column is what: {"game": "Address"}. With `sides`, each row is a game.',
        default=UNSET,
    )
    time_unit: TimeUnit = declare_field(
        "Of a log's times. Without it the header and the times decide.", default=UNSET
    )
    tag: Name = declare_field("An attribute for each game, such as event:TSL8.", default=UNSET)
    dry_run: bool = declare_read_only_field(
        "Whether the reader also reports the alternative mappings.", default=False
    )


@dataclass(frozen=True)
class Source:
    """A seekable `file` to read, possibly gzipped, with the request's other inputs."""

    file: IO[bytes]
    dictionary: bytes | None
    options: ReaderOptions
    # The `reading_decisions` of the dataset that the file is appended to.
    stored_decisions: Mapping[str, Any] = field(default_factory=dict)
    # For a member of a zip: its share of the zip's `max_unpacked_bytes`.
    archive_max_bytes: int | None = None
    is_archive_member: bool = False

    @cached_property
    def size(self) -> int:
        """The file's size in bytes, before decompression."""
        return self.file.seek(0, io.SEEK_END)

    @cached_property
    def max_unpacked_bytes(self) -> int:
        """The limit on the file's decompressed size."""
        if self.archive_max_bytes is None:
            return limits.compute_unpacked_limit(self.size)
        return self.archive_max_bytes

    @cached_property
    def magic(self) -> bytes:
        """The first bytes of the decompressed file."""
        return next(iter_decompressed_blocks(self.file, self.max_unpacked_bytes, _MAGIC_BYTES), b"")

    def iter_text_blocks(self, max_bytes: int, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Return the content as blocks of UTF-8. Gzip may expand to at most `max_bytes`."""
        if self.magic.startswith((_ZIP_MAGIC, GZIP_MAGIC)):
            raise InvalidData("Expected text, but this is a workbook, a zip, or packed twice.")
        blocks = iter_decompressed_blocks(self.file, max_bytes, block_bytes)
        return transcode_blocks(blocks, self.options.charset)

    @cached_property
    def text(self) -> bytes:
        """The whole content, as UTF-8."""
        max_bytes = limits.clamp_to_memory_limit(self.max_unpacked_bytes)
        return join_blocks(self.iter_text_blocks(max_bytes))

    @cached_property
    def head(self) -> bytes:
        """Enough complete lines from the start of `text` to detect the format."""
        blocks = self.iter_text_blocks(self.max_unpacked_bytes, _HEAD_BYTES)
        head = next(blocks, b"")
        if next(blocks, None) is None:
            return head
        head = head[: find_last_line_end(head)]
        return head if DATA_LINE.search(head) else self.text

    @cached_property
    def first_line(self) -> bytes:
        """The first line that is neither blank nor a comment."""
        if not (match := DATA_LINE.search(self.head)):
            raise InvalidData("The file is empty.")
        return match[1]


@dataclass(frozen=True)
class Reader:
    """The callbacks that detect and read one format."""

    can_read: Callable[[Source], object]
    read: Callable[[Source], Dataset]
    # Among `dictionary` and the options that apply only to some formats.
    supported_options: tuple[str, ...] = ()
    # For a format that can be streamed.
    read_batches: Callable[[Source, Budget], Iterator[Dataset]] | None = None
