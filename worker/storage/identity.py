"""A storage's random id, by which processes and backups tell one storage from another."""

import re
import secrets
from contextlib import suppress

from worker.errors import DataDeleted, StorageFull
from worker.storage.files import ObjectStore

# Two copies, so that one damaged file does not stop the service from starting.
ID_PATHS = ("stratmine.id", "stratmine.id.copy")


def read_storage_ids(files: ObjectStore) -> dict[str, bytes]:
    """Return the well-formed ids, by path."""
    ids = {}
    for path in ID_PATHS:
        with suppress(DataDeleted):
            if re.fullmatch(rb"[0-9a-f]{32}", stored := files.read_file(path)):
                ids[path] = stored
    return ids


def ensure_storage_id(files: ObjectStore, expected_id: bytes | None) -> bytes | None:
    """Return the storage's id after repairing its copies, or None if it is not `expected_id`.

    A storage without an id is given one, unless an id is expected.
    """
    with suppress(StorageFull):
        if not expected_id and not read_storage_ids(files):
            new_id = secrets.token_hex(16).encode()
            if not files.create_if_absent(ID_PATHS[0], new_id) and not read_storage_ids(files):
                files.write_file(ID_PATHS[0], new_id)
    ids = read_storage_ids(files)
    storage_id = expected_id or next(iter(ids.values()), None)
    if not storage_id or storage_id not in ids.values():
        return None
    with suppress(StorageFull):
        write_storage_id(files, storage_id)
    return storage_id


def write_storage_id(files: ObjectStore, storage_id: bytes) -> None:
    """Write `storage_id` to each of ID_PATHS that does not already hold it."""
    ids = read_storage_ids(files)
    for path in ID_PATHS:
        if ids.get(path) != storage_id:
            files.write_file(path, storage_id)
