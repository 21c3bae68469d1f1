"""Large values in Redis, stored as lists of chunks.

A blob is written with a TTL, which the script that commits it removes, so an uncommitted blob
expires. A job's input is marked as retired at once, and deleted when every job that could be
reading it has ended.
"""

import secrets
from collections.abc import Iterable
from typing import Any

from redis import Redis

from worker.errors import DataDeleted
from worker.keys import KEY_PREFIX

# Redis blocks all other clients while it copies a chunk.
CHUNK_BYTES = 4 * 2**20
UNCOMMITTED_TTL_SECONDS = 3600
# A job's input is written just before the job.
GRACE_SECONDS = 30
_RETIRED_KEY = f"{KEY_PREFIX}retired"


def _generate_key() -> str:
    """Return a new random Redis key for a blob."""
    return f"{KEY_PREFIX}blob:{secrets.token_hex(12)}"


class BlobStore:
    """Reads and writes blobs. Reading a missing one raises DataDeleted."""

    def __init__(self, redis: Redis) -> None:
        self.redis: Any = redis

    def write_blob(self, data: bytes) -> str:
        """Store `data` as a new, uncommitted blob, and return its key."""
        view = memoryview(data)
        starts = range(0, len(data) or 1, CHUNK_BYTES)
        return self.write_chunks(view[start : start + CHUNK_BYTES] for start in starts)[0]

    def write_chunks(self, chunks: Iterable[bytes | memoryview]) -> tuple[str, int]:
        """Store `chunks` as a new, uncommitted blob. Return its key and size in bytes."""
        key, byte_count, flushed_count = _generate_key(), 0, 0
        pipeline = self.redis.pipeline()
        try:
            for chunk in chunks:
                if byte_count - flushed_count >= CHUNK_BYTES:
                    pipeline.expire(key, UNCOMMITTED_TTL_SECONDS).execute()
                    flushed_count = byte_count
                pipeline.rpush(key, chunk)
                byte_count += len(chunk)
            pipeline.expire(key, UNCOMMITTED_TTL_SECONDS).execute()
        except BaseException:
            self.delete_blobs(key)
            raise
        return key, byte_count

    def read_chunk(self, key: str, index: int) -> bytes:
        """Return chunk `index` of the blob `key`."""
        chunk = self.redis.lindex(key, index)
        if chunk is None:
            raise DataDeleted
        return chunk

    def iter_chunks(self, key: str) -> Iterable[bytes]:
        """Yield the chunks of the blob `key`, fetching one at a time."""
        return (self.read_chunk(key, index) for index in range(self.redis.llen(key) or 1))

    def read_blob(self, key: str) -> bytes:
        """Return the whole content of the blob `key`."""
        return b"".join(self.iter_chunks(key))

    def delete_blobs(self, *keys: str) -> None:
        """Delete the blobs `keys`."""
        self.redis.unlink(*keys)

    def write_job_input(self, data: bytes) -> str:
        """Store `data`, the input of a job that is about to be submitted, and return its key."""
        pipeline = self.redis.pipeline()
        if len(data) > CHUNK_BYTES:
            pipeline.persist(key := self.write_blob(data))
        else:  # In one transaction, since each transaction waits for an fsync.
            pipeline.rpush(key := _generate_key(), data)
        pipeline.zadd(_RETIRED_KEY, {key: self.redis.time()[0]}).execute()
        return key

    def delete_retired(self, unused_since: float) -> None:
        """Delete job inputs older than `unused_since`, the oldest unfinished job's Unix time."""
        keys = self.redis.zrangebyscore(_RETIRED_KEY, 0, unused_since - GRACE_SECONDS, 0, 1000)
        if keys:
            self.redis.unlink(*keys)
            self.redis.zrem(_RETIRED_KEY, *keys)
