"""Checks at startup that Redis and the storage have the features that the service relies on."""

from contextlib import suppress

from redis import Redis
from redis.exceptions import (
    AskError,
    ClusterCrossSlotError,
    ClusterDownError,
    MasterDownError,
    ResponseError,
)

from worker.errors import BadSetting, StorageFull
from worker.keys import KEY_PREFIX
from worker.storage.backend import make_temporary_path
from worker.storage.files import ObjectStore
from worker.store import Store


def check_backends(store: Store) -> None:
    """Raises a StratmineError for an unusable backend, and RedisError while Redis is down."""
    if _is_cluster(store.redis):
        raise BadSetting(
            "STRATMINE_REDIS_URL points at a Redis Cluster, which cannot run the job queue's "
            "multi-key scripts. Use a Redis with cluster mode disabled."
        )
    # The service must start on a full disk, so that datasets can be deleted.
    with suppress(StorageFull):
        check_conditional_writes(store.files)


def _is_cluster(redis: Redis) -> bool:
    """Return whether `redis` is a cluster, by sending a command with keys in two hash slots.

    INFO is often denied by an ACL.
    """
    try:
        redis.exists(f"{KEY_PREFIX}slot:a", f"{KEY_PREFIX}slot:b")
    except MasterDownError:  # A subclass of ClusterDownError that any replica can raise.
        raise
    except AskError, ClusterCrossSlotError, ClusterDownError:
        return True
    except ResponseError as error:
        if "not allowed in cluster mode" in str(error):  # SELECT, for a database other than 0
            return True
        raise
    return False


def check_conditional_writes(files: ObjectStore) -> None:
    """Raises BadSetting unless `files.create_if_absent` refuses to overwrite a file."""
    path = make_temporary_path()
    is_created = files.create_if_absent(path, b"first", use_reserve=True)
    try:
        is_overwritten = files.create_if_absent(path, b"second", use_reserve=True)
    finally:
        files.delete_files([path])
    if is_overwritten or not is_created:
        raise BadSetting(
            f"STRATMINE_STORAGE ({files.address}) does not honour conditional writes "
            "(If-None-Match), so concurrent writers would overwrite each other's commits. "
            "Use a server that does, or a directory."
        )
