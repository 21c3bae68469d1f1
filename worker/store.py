"""The state that the API and the workers share: Redis and the storage."""

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from worker.keys import KEY_PREFIX
from worker.ordering import ChangeQueue
from worker.queue.broker import create_celery_app
from worker.queue.jobs import JobStore
from worker.settings import Settings
from worker.storage.blobs import BlobStore
from worker.storage.datasets import DatasetCatalog
from worker.storage.files import ObjectStore
from worker.storage.heads import HeadCache
from worker.storage.models import ModelCache
from worker.storage.results import PatternStore


class Store:
    """One process's clients of Redis, the storage and the Celery broker."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # No retries: a write whose reply was lost may have been applied.
        self.redis = Redis.from_url(
            settings.redis_url,
            socket_connect_timeout=2,
            socket_timeout=30,
            max_connections=2**16,
            retry=Retry(NoBackoff(), 0),
        )
        self.files = ObjectStore(settings.storage)
        self.blobs = BlobStore(self.redis)
        self.heads = HeadCache(self.redis)
        self.datasets = DatasetCatalog(self.files, self.heads)
        self.jobs = JobStore(self.redis, create_celery_app(settings), settings)
        self.changes = ChangeQueue(self.redis, self.jobs.has_ended, settings.lease_seconds)
        self.results = PatternStore(self.blobs)
        self.models = ModelCache(self.redis, settings)

    def check_writable(self) -> None:
        """Raise the RedisError that a write would raise, without writing anything."""
        self.redis.set(f"{KEY_PREFIX}nothing", "", xx=True)
