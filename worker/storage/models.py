"""Trained models, shared by all workers so that each is trained once.

models        zset   their keys, by when they were trained
model:ID      string the model
training:ID   string a lock, while one process trains it
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError
from redis.exceptions import LockError

from mining import ENGINE_VERSION
from mining.runtime.limits import Budget
from mining.schema.packing import compute_digest
from worker.keys import KEY_PREFIX
from worker.logs import log_event
from worker.settings import Settings

# A model takes a few hundred kB.
MAX_CACHED_MODELS = 64
# Short, because a killed process cannot release its lock.
LOCK_SECONDS = 2
_MODELS_KEY = f"{KEY_PREFIX}models"


class ModelCache:
    """A Redis cache of serialized models, with a lock so that each is trained once."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self.redis: Any = redis
        self.settings = settings

    def get_or_train(
        self, data_key: bytes, budget: Budget, model_key: bytes, train: Callable[[], bytes]
    ) -> bytes:
        """Return the model cached under `data_key` and `model_key`, or `train` and cache it.

        While another process trains it, this waits within the time limit of `budget`.
        """
        redis, model_id = (
            self.redis,
            compute_digest(b"%d %b %b" % (ENGINE_VERSION, data_key, model_key)),
        )
        lock = redis.lock(f"{KEY_PREFIX}training:{model_id}", LOCK_SECONDS, thread_local=False)
        while not (model := redis.get(f"{KEY_PREFIX}model:{model_id}")):
            budget.report_progress(0)
            if lock.acquire(blocking_timeout=0.1):
                with self._hold_lock(lock):
                    return redis.get(f"{KEY_PREFIX}model:{model_id}") or self._store_model(
                        f"{KEY_PREFIX}model:{model_id}", train()
                    )
        return model

    @contextmanager
    def _hold_lock(self, lock: Any) -> Iterator[None]:
        """Keep renewing the acquired `lock` from a thread, and release it on exit."""
        done = threading.Event()

        def renew_lock() -> None:
            while not done.wait(LOCK_SECONDS / 4):
                with suppress(RedisError):
                    lock.reacquire()

        threading.Thread(target=renew_lock, daemon=True).start()
        try:
            yield
        finally:
            done.set()
            with suppress(LockError):
                lock.release()

    def _store_model(self, key: str, model: bytes) -> bytes:
        """Cache `model` under `key`, evict the oldest beyond MAX_CACHED_MODELS, and return it."""
        log_event("model trained", model=key)
        pipeline = self.redis.pipeline().set(key, model, ex=self.settings.result_seconds)
        pipeline.zadd(_MODELS_KEY, {key: time.time()}).execute()
        for evicted_key in self.redis.zrange(_MODELS_KEY, 0, -MAX_CACHED_MODELS - 1):
            self.redis.pipeline().delete(evicted_key).zrem(_MODELS_KEY, evicted_key).execute()
        return model
