"""The base class of read-only files that are backed by random-access reads."""

import errno
import io
from collections.abc import Buffer
from typing import override


class RandomAccessReader(io.RawIOBase):
    """A read-only, seekable file of `size` bytes. A subclass implements `read_range`."""

    def __init__(self, size: int) -> None:
        self.size, self._position = size, 0

    def read_range(self, offset: int, length: int) -> bytes:
        """Return up to `length` bytes from `offset`. The range is nonempty and within `size`."""
        raise NotImplementedError

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := (0, self._position, self.size)[whence] + offset) < 0:
            raise OSError(errno.EINVAL, f"The file position {position} is negative.")
        self._position = position
        return position

    @override
    def read(self, size: int = -1) -> bytes:
        remaining = max(0, self.size - self._position)
        length = remaining if size < 0 else min(size, remaining)
        data = self.read_range(self._position, length) if length else b""
        self._position += len(data)
        return data

    @override
    def readall(self) -> bytes:
        return b"".join(iter(self.read, b""))

    @override
    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)
