"""A FIFO queue of changes for each dataset. A change applies once it has no predecessor.

    changes:NAME        sorted set   change ids, scored by sequence number
    change-lease:ID     string       exists while an API request holds the change

A change is pending while it has a lease or an unfinished job with the same id. Successors remove
any other entry, so a killed, canceled or failed change needs no cleanup of its own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError

from worker.heartbeat import run_heartbeat
from worker.keys import KEY_PREFIX

# Both scripts start with a DEL: at `maxmemory`, Redis rejects only a script's first write.
_LEASE_SCRIPT = """
redis.call('DEL', KEYS[1])
redis.call('SET', KEYS[1], '', 'PX', ARGV[1])
"""
_ENQUEUE_SCRIPT = """
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then
  redis.call('DEL', KEYS[1] .. ':nothing')
  local last = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or 0
  redis.call('ZADD', KEYS[1], last + 1, ARGV[1])
end
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '(' .. redis.call('ZSCORE', KEYS[1], ARGV[1]))
"""


class ChangeQueue:
    """Orders the changes to each dataset by the time at which they were accepted."""

    def __init__(
        self, redis: Redis, has_job_ended: Callable[[str], bool], lease_seconds: float
    ) -> None:
        """`has_job_ended` must return True for an id that has no job."""
        self._redis: Any = redis
        self._has_job_ended, self._lease_seconds = has_job_ended, lease_seconds
        self._lease_script = redis.register_script(_LEASE_SCRIPT)
        self._enqueue_script: Any = redis.register_script(_ENQUEUE_SCRIPT)

    @contextmanager
    def hold_lease(self, name: str, change_id: str) -> Iterator[None]:
        """Keeps `change_id` pending until exit. A job submitted with that id keeps its position."""
        key, milliseconds = _get_lease_key(change_id), int(self._lease_seconds * 1000)
        try:
            with run_heartbeat(
                lambda: self._lease_script([key], [milliseconds]), self._lease_seconds
            ):
                yield
        finally:
            with suppress(RedisError):
                self._redis.delete(key)
                self.remove_if_ended(name, change_id)

    def enqueue_change(self, name: str, change_id: str) -> list[str]:
        """Appends `change_id` unless it is queued, and returns its predecessors, oldest first.

        The first of them is pending. Call it again to poll.
        """
        return self._remove_ended_prefix(
            name, self._enqueue_script([_get_queue_key(name)], [change_id])
        )

    def has_pending_changes(self, name: str) -> bool:
        """Return whether dataset `name` has a queued or running change."""
        change_ids = self._redis.zrange(_get_queue_key(name), 0, -1)
        return bool(self._remove_ended_prefix(name, change_ids))

    def remove_if_ended(self, name: str, change_id: str) -> bool:
        """Dequeue `change_id` and return True, unless it has a lease or an unfinished job."""
        # The lease is checked first, because a request releases it only after submitting its job.
        if self._redis.exists(_get_lease_key(change_id)) or not self._has_job_ended(change_id):
            return False
        self._redis.zrem(_get_queue_key(name), change_id)
        return True

    def _remove_ended_prefix(self, name: str, members: list[bytes]) -> list[str]:
        """Dequeue the leading change ids of `members` that have ended, and return the rest."""
        change_ids = [member.decode() for member in members]
        for index, change_id in enumerate(change_ids):
            if not self.remove_if_ended(name, change_id):
                return change_ids[index:]
        return []


def _get_queue_key(name: str) -> str:
    return f"{KEY_PREFIX}changes:{name}"


def _get_lease_key(change_id: str) -> str:
    return f"{KEY_PREFIX}change-lease:{change_id}"
