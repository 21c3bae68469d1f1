"""Moves the datasets that version 0.1.0 kept in Redis to the storage.

    datasets        zset   their names
    dataset:NAME    hash   `manifest`, which lists parts
    blob:ID         list   a part, in chunks (see mining/schema/packing.py)

A dataset leaves Redis only once it is stored, so this may be killed and run again.
"""

import re
from contextlib import suppress
from typing import Any

from redis import Redis, ResponseError

from mining.model.games.table import Dataset, InMemoryGames
from mining.model.sequences import Sequences
from mining.runtime.errors import Conflict
from mining.schema.records import Json
from mining.schema.serialization import decode_json
from mining.starcraft.replays.migration import migrate_replay_games
from worker.logs import log_event
from worker.storage.datasets import DatasetCatalog
from worker.storage.migrations.format_1_games import decode_format_1_games, upgrade_games
from worker.storage.writer import DatasetWriter

# The keys of that version's jobs, results and models, which can all be recomputed.
_CACHE_KEY_PATTERN = re.compile(rb"blob:[0-9a-f]{24}|(job|model|receipt):[0-9a-f]{32}")
_INDEX_KEYS = "jobs active finished finished_bytes ready:quick ready:long running counters"
_INDEX_KEYS += " retired models nodes"


def migrate_from_redis(redis: Redis, datasets: DatasetCatalog) -> None:
    """Move every format 1 dataset from `redis` to `datasets`, then delete the old cache keys."""
    client: Any = redis
    with suppress(ResponseError):  # The keys belong to another program.
        for name in map(bytes.decode, client.zrange("datasets", 0, -1)):
            if manifest_json := client.hget(f"dataset:{name}", "manifest"):
                _migrate_dataset(client, datasets, name, decode_json(manifest_json))
        if client.exists("finished_bytes") and not client.exists("datasets"):
            keys = [
                key for key in client.scan_iter("*:*", 1000) if _CACHE_KEY_PATTERN.fullmatch(key)
            ]
            client.unlink(*keys, *_INDEX_KEYS.split())


def _migrate_dataset(redis: Any, datasets: DatasetCatalog, name: str, manifest: Json) -> None:
    """Store the format 1 dataset `name`, then delete it from `redis`.

    If `name` already has other content, the dataset is stored as NAME-VERSION.
    """
    blobs = [b"".join(redis.lrange(part["whole"], 0, -1)) for part in manifest["parts"]]
    if not redis.exists(f"dataset:{name}"):
        return  # Another process has moved it meanwhile.
    data: Dataset
    if manifest["kind"] == "games":
        games = InMemoryGames.concatenate(
            list(map(decode_format_1_games, blobs)), manifest["aliases"]
        )
        data = migrate_replay_games(upgrade_games(games))
    else:
        data = Sequences.from_bytes(blobs[0])
    try:
        DatasetWriter(datasets, name).put_dataset([data], overwrite=False)
    except Conflict:  # An old backup was restored beside newer data.
        DatasetWriter(datasets, f"{name[:80]}-{manifest['version'][:8]}").put_dataset(
            [data], overwrite=False
        )
    keys = [part[kind] for part in manifest["parts"] for kind in ("outline", "whole")]
    # Not in a transaction, which a full Redis would refuse.
    redis.unlink(f"dataset:{name}", *keys)
    redis.zrem("datasets", name)
    log_event("dataset moved to the storage", dataset=name)
