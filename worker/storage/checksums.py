"""CRC-32 checksums of a stored file's blocks, so that a partial read is verified too."""

import io
import zlib
from collections.abc import Callable
from typing import IO, override

from mining.runtime.streams import RandomAccessReader
from mining.schema.records import record

BLOCK_BYTES = 2**18
_DIGITS_PER_BLOCK = 8


@record
class FileChecksum:
    """A file's size in bytes, and the checksums of its blocks."""

    size: int
    blocks: str  # The CRC-32 of each block, as eight hexadecimal digits.


def compute_checksum(data: bytes) -> FileChecksum:
    """Return the size of `data` and the CRC-32 of each block of BLOCK_BYTES."""
    view = memoryview(data)
    starts = range(0, len(data), BLOCK_BYTES)
    blocks = "".join(f"{zlib.crc32(view[start : start + BLOCK_BYTES]):08x}" for start in starts)
    return FileChecksum(size=len(data), blocks=blocks)


class VerifyingReader(RandomAccessReader):
    """Reads `source` in whole blocks, and raises `create_error(reason)` on a mismatch."""

    def __init__(
        self, source: IO[bytes], checksum: FileChecksum, create_error: Callable[[str], Exception]
    ) -> None:
        super().__init__(checksum.size)
        self._source, self._checksum, self._create_error = source, checksum, create_error
        # The last verified block and its index. Adjacent column chunks often share a block.
        self._cached_block, self._cached_index = memoryview(b""), -1
        if (size := source.seek(0, io.SEEK_END)) != checksum.size:
            raise create_error(f"has {size:,} bytes instead of {checksum.size:,}")

    @override
    def read_range(self, offset: int, length: int) -> bytes:
        first_block, end_block = offset // BLOCK_BYTES, -(-(offset + length) // BLOCK_BYTES)
        is_cached = first_block == self._cached_index
        head = self._cached_block if is_cached else memoryview(b"")
        tail = self._read_blocks(first_block + is_cached, end_block)
        start = offset - first_block * BLOCK_BYTES
        if not is_cached:
            return bytes(tail[start : start + length])
        head = head[start : start + length]
        return b"".join([head, tail[: length - len(head)]])

    def _read_blocks(self, first_block: int, end_block: int) -> memoryview:
        """Read and verify the blocks in [`first_block`, `end_block`), and cache the last."""
        if first_block == end_block:
            return memoryview(b"")
        self._source.seek(first_block * BLOCK_BYTES)
        data = self._source.read((end_block - first_block) * BLOCK_BYTES)
        digits = slice(first_block * _DIGITS_PER_BLOCK, end_block * _DIGITS_PER_BLOCK)
        if compute_checksum(data).blocks != self._checksum.blocks[digits]:
            raise self._create_error("does not match its checksum")
        view = memoryview(data)
        self._cached_block = view[(end_block - first_block - 1) * BLOCK_BYTES :]
        self._cached_index = end_block - 1
        return view
