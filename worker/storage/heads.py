"""A Redis cache of each dataset's latest revision. The storage is the source of truth.

latest:NAME        string   the latest revision, for a few seconds
fallback:NAME      string   "LATEST SERVED", while the latest revision lacks files
changed-datasets   zset     the datasets that may have garbage
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError

from worker.keys import KEY_PREFIX

CACHE_SECONDS = 5
LOCK_SECONDS = 5
_LOCK_POLL_SECONDS = 0.002
_CHANGED_KEY = f"{KEY_PREFIX}changed-datasets"
# Never lowers the revision. A full Redis rejects SET only as a script's first write.
_PUBLISH_SCRIPT = """
redis.call('DEL', KEYS[1] .. ':nothing')
if tonumber(redis.call('GET', KEYS[1]) or -1) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
end
"""


class HeadCache:
    """Caches revisions, and tracks the datasets that have changed."""

    def __init__(self, redis: Redis) -> None:
        self.redis: Any = redis
        self._publish = redis.register_script(_PUBLISH_SCRIPT)

    def get_head(
        self, name: str, find_latest: Callable[[], int], bypass_cache: bool
    ) -> tuple[int, int]:
        """Return the latest revision of dataset `name`, and the one to serve.

        `find_latest` lists the storage. It is called on a cache miss, or with `bypass_cache`.
        """
        cached, fallback = self.redis.mget(
            f"{KEY_PREFIX}latest:{name}", f"{KEY_PREFIX}fallback:{name}"
        )
        if cached and not bypass_cache:
            latest_revision = int(cached)
        elif latest_revision := find_latest():
            with suppress(RedisError):
                self.publish_revision(name, latest_revision)
        incomplete_revision, complete_revision = map(int, (fallback or b"-1 -1").split())
        is_incomplete = latest_revision == incomplete_revision
        return latest_revision, complete_revision if is_incomplete else latest_revision

    def publish_revision(self, name: str, revision: int) -> None:
        """Cache `revision` as the latest of dataset `name`, unless a later one is cached."""
        self._publish([f"{KEY_PREFIX}latest:{name}"], [revision, CACHE_SECONDS])

    def publish_change(self, name: str, revision: int) -> None:
        """Cache the new `revision` of dataset `name`, and schedule its garbage collection."""
        self.publish_revision(name, revision)
        with suppress(RedisError):  # The garbage collector also visits every dataset in turn.
            self.redis.zadd(_CHANGED_KEY, {name: 0})

    def pop_changed_name(self, timeout: float) -> str | None:
        """Remove and return the name of a changed dataset, blocking up to `timeout` seconds."""
        entry = self.redis.bzpopmin(_CHANGED_KEY, timeout)
        return entry and entry[1].decode()

    def set_fallback(self, name: str, latest_revision: int, served_revision: int) -> None:
        """Serve `served_revision` while `latest_revision` is the latest. Equal ones clear it."""
        key = f"{KEY_PREFIX}fallback:{name}"
        if served_revision != latest_revision:
            self.redis.set(key, f"{latest_revision} {served_revision}")
        elif self.redis.exists(key):
            self.redis.delete(key)

    @contextmanager
    def acquire_write_lock(self, name: str) -> Iterator[None]:
        """Hold an advisory lock on dataset `name`, or proceed without it after LOCK_SECONDS.

        It only reduces commit retries. Correctness comes from create-only manifests.
        """
        lock = self.redis.lock(f"{KEY_PREFIX}writing:{name}", LOCK_SECONDS, _LOCK_POLL_SECONDS)
        with suppress(RedisError):
            lock.acquire(blocking_timeout=LOCK_SECONDS)
        try:
            yield
        finally:
            with suppress(RedisError):
                lock.release()
