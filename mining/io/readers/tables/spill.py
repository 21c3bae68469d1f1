"""Values that wait in a temporary file once there are too many for memory."""

import io
import pickle
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from typing import IO

import pyarrow as pa

from mining.runtime.machine import count_available_cores

_compress = partial(pa.compress, codec="lz4_raw")
_decompress = partial(pa.decompress, codec="lz4_raw")


class Spill(ExitStack):
    """The file has no name, so it is gone even if the process is killed."""

    def __init__(self, memory_bytes: int) -> None:
        super().__init__()
        self._free = memory_bytes

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return self.enter_context(ThreadPoolExecutor(count_available_cores()))

    def store[T](self, value: T, size: int) -> Callable[[], T]:
        """Return a function that loads `value`, which takes `size` bytes of memory."""
        self._free -= size
        if self._free >= 0:
            return lambda: value
        # The buffers of arrays are compressed where they are, without a copy into the pickle.
        buffers: list[pickle.PickleBuffer] = []
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL, buffer_callback=buffers.append)
        views = [memoryview(data), *(buffer.raw() for buffer in buffers)]
        start, raw_sizes = self._file.seek(0, io.SEEK_END), list(map(len, views))
        compressed_sizes = list(map(self._file.write, self._pool.map(_compress, views)))

        def load_value() -> T:
            self._file.seek(start)
            blocks = map(self._file.read, compressed_sizes)
            pickled, *loaded_buffers = self._pool.map(_decompress, blocks, raw_sizes)
            found: T = pickle.loads(pickled, buffers=loaded_buffers)
            return found

        return load_value
