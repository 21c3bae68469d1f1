"""Independent partitions of a job, which one process or several workers compute."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Partitions[T]:
    """`count` independent computations, started in index order, so the largest should be first.

    Each worker that assists a job runs it from the start up to `Budget.map_partitions`. So the code
    before that call must be deterministic and free of side effects, and `compute(index)` must not
    depend on which other indices the process has computed. `serialize` and `deserialize` are called
    only for an output that passes between workers, and must preserve it exactly.
    """

    count: int
    compute: Callable[[int], T]
    serialize: Callable[[T], bytes]
    deserialize: Callable[[bytes], T]


def compute_sequentially(partitions: Partitions[Any]) -> list[Any]:
    """Return the output of each of `partitions`, computed in this process."""
    return [partitions.compute(index) for index in range(partitions.count)]
