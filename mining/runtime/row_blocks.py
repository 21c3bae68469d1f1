"""Runs a kernel that releases the GIL over blocks of a matrix's rows, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import reduce
from operator import iadd

from mining.runtime.array_types import AnyArray

# Below this many entries, a thread costs more than it saves.
MIN_BLOCK_ENTRIES = 2**20
_MAX_BLOCK_COUNT = 16
# A block has at least this many entries for each cell of its output, which bounds the memory.
_MIN_ENTRIES_PER_OUTPUT_CELL = 8

# The threads that `map_row_blocks` may use. Set it with `with kernel_thread_count.set(count)`.
kernel_thread_count = ContextVar("kernel_thread_count", default=1)


def map_row_blocks[T](
    kernel: Callable[[slice], T], row_count: int, entry_count: int, output_size: int = 0
) -> list[T]:
    """Return `kernel(rows)`, which allocates `output_size` cells, for consecutive blocks of rows.

    The blocks do not depend on the thread count.
    """
    min_entries = max(MIN_BLOCK_ENTRIES, _MIN_ENTRIES_PER_OUTPUT_CELL * output_size)
    block_count = min(max(1, entry_count // min_entries), _MAX_BLOCK_COUNT)
    blocks = [
        slice(row_count * index // block_count, row_count * (index + 1) // block_count)
        for index in range(block_count)
    ]
    thread_count = min(kernel_thread_count.get(), block_count)
    if thread_count <= 1:
        return list(map(kernel, blocks))
    with ThreadPoolExecutor(thread_count) as executor:
        return list(executor.map(kernel, blocks))


def sum_row_blocks(
    kernel: Callable[[slice], AnyArray], row_count: int, entry_count: int, output_size: int
) -> AnyArray:
    """Return the sum of the new arrays of `map_row_blocks`, in the order of the blocks."""
    return reduce(iadd, map_row_blocks(kernel, row_count, entry_count, output_size))
