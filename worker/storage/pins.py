"""Expiring pins that keep a manifest's files from garbage collection while they are being read."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from redis import Redis, RedisError

from mining.schema.serialization import decode_json, encode_json
from worker.heartbeat import run_heartbeat
from worker.keys import KEY_PREFIX

PIN_TTL_SECONDS = 30.0
# A sorted set of JSON [dataset name, revision, token], scored by expiry time.
_PINS_KEY = f"{KEY_PREFIX}pins"
# At `maxmemory`, Redis rejects a script's ZADD only if it is the script's first write.
_RENEW_SCRIPT = """
local now = redis.call('TIME')[1]
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', '(' .. now)
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
"""


@contextmanager
def pin_manifest(
    redis: Redis, name: str, revision: int, ttl_seconds: float = PIN_TTL_SECONDS
) -> Iterator[None]:
    """Pins `revision` of dataset `name` until the context exits.

    A thread renews the pin, so it outlasts a blocked socket write and expires `ttl_seconds` after
    the process dies. Redis errors are ignored.
    """
    member = encode_json([name, revision, secrets.token_hex(8)])
    try:
        with run_heartbeat(
            lambda: redis.eval(_RENEW_SCRIPT, 1, _PINS_KEY, member, ttl_seconds), ttl_seconds
        ):
            yield
    finally:
        with suppress(RedisError):
            redis.zrem(_PINS_KEY, member)


def list_pinned_manifests(redis: Redis) -> set[tuple[str, int]]:
    """Returns the (dataset name, revision) of every unexpired pin."""
    client = cast(Any, redis)
    members = client.zrangebyscore(_PINS_KEY, client.time()[0], "+inf")
    return {(name, revision) for name, revision, _token in map(decode_json, members)}
