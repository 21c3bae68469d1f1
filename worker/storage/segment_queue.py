"""Writes segments on background threads, while the caller parses the next batch."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import numpy as np

from mining.model.games.table import Games
from worker.storage.parts import MAX_SEGMENT_EVENTS, Segment
from worker.storage.transaction import Transaction

# Bounds the memory of an import: each thread holds one segment's uncompressed columns.
_THREAD_COUNT = 2
# How many events a game's attributes count for, toward MAX_SEGMENT_EVENTS.
_GAME_OVERHEAD_EVENTS = 20


class SegmentQueue:
    """Stages games in `transaction`. On exit no write is running, so cleanup finds every file."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._pool = ThreadPoolExecutor(_THREAD_COUNT)
        self._futures: list[Future[Segment]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def submit_games(self, games: Games) -> None:
        """Queue `games` as segments of about MAX_SEGMENT_EVENTS events at most.

        It blocks while the queue is full, and raises the error of a failed write.
        """
        for segment_games in _split_games(games):
            if len(self._futures) > _THREAD_COUNT:
                self._futures[-_THREAD_COUNT - 1].result()
            self._futures.append(self._pool.submit(self._transaction.write_segment, segment_games))

    def wait_for_segments(self) -> list[Segment]:
        """Return the segments of all submitted games, in order, once they are written."""
        return [future.result() for future in self._futures]


def _split_games(games: Games) -> Iterator[Games]:
    """Yield `games` in consecutive groups of about MAX_SEGMENT_EVENTS events."""
    cumulative_sizes = games.events.offsets[1:] + _GAME_OVERHEAD_EVENTS * np.arange(len(games))
    boundaries = np.flatnonzero(np.diff(cumulative_sizes // MAX_SEGMENT_EVENTS)) + 1
    if len(boundaries):
        yield from map(games.take, np.split(np.arange(len(games)), boundaries))
    else:
        yield games
