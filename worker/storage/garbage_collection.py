"""Deleting the files that are provably garbage.

A dataset's file is deleted only while its latest manifest is intact, and only on one of two proofs:
a superseded manifest lists it, or it carries the id of a writer whose `pending/` marker is old.
"""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from worker.errors import DamagedDataset, DataDeleted
from worker.logs import log_event
from worker.storage.datasets import DatasetCatalog
from worker.storage.files import ObjectStore
from worker.storage.manifests import Manifest, parse_entry
from worker.storage.parts import list_segment_files

# A request may have read a manifest just before it was superseded.
GRACE_SECONDS = 30
# A slow writer may be about to commit its files, or may count on an old revision.
ABANDONED_SECONDS = 3600
_UPLOAD_GRACE_SECONDS = 300

_OWNER = "(?P<owner>[0-9a-f]{16})"
_SEGMENT_PATH = re.compile(rf"(games|events)/(?P<group>{_OWNER}-[0-9a-f]{{8}})\.parquet")
_REPLAY_PATH = re.compile(
    rf"replays/(?P<group>{_OWNER})/(sc2-[0-9a-f]{{16}}\.SC2Replay|checksums\.json)"
)
_MARKER_PATH = re.compile(rf"pending/{_OWNER}")
_UPLOAD_PATH = re.compile(rf"uploads/{_OWNER}/[0-9]+")


@dataclass(frozen=True)
class References:
    """The (dataset, revision) pairs and the uploads that are in use, and must be kept."""

    manifests: set[tuple[str, int]] = field(default_factory=set)
    upload_ids: set[str] = field(default_factory=set)


def collect_dataset_garbage(
    datasets: DatasetCatalog,
    name: str,
    references: References,
    grace_seconds: float = GRACE_SECONDS,
) -> bool:
    """Delete the garbage of dataset `name`. Return whether a later pass may find more."""
    files = datasets.get_files(name)
    # A listing is not atomic. In this order, the writer of each file either still has its marker,
    # or has committed its manifest.
    file_ages = files.list_ages()
    marker_ages = files.list_ages("pending")
    manifest_ages = datasets.manifests.list_revision_ages(name)
    manifests = _read_manifests(datasets, name, manifest_ages)
    latest_revision = max(manifest_ages, default=0)
    latest = manifests.get(latest_revision)
    if (latest_revision and latest_revision not in manifests) or (
        latest
        and not list_segment_files(latest.segments, latest.kind).keys() <= files.list_ages().keys()
    ):
        log_event("garbage collection skips a damaged dataset", logging.WARNING, dataset=name)
        return False

    seconds_superseded = {old: manifest_ages[new] for old, new in pairwise(manifest_ages)}
    permanent = {latest_revision, *(latest.skipped_revisions if latest else ())}
    temporary = {
        revision
        for revision, seconds in seconds_superseded.items()
        if seconds < grace_seconds or (name, revision) in references.manifests
    }
    needed_groups = _list_file_groups(manifests.get(revision) for revision in permanent | temporary)
    retired_groups = _list_file_groups(manifests.values()) - needed_groups
    writer_ages = {
        match["owner"]: age
        for path, age in marker_ages.items()
        if (match := _MARKER_PATH.fullmatch(path))
    }
    dead_writers = {
        owner
        for owner, age in writer_ages.items()
        if age > ABANDONED_SECONDS and not references.upload_ids
    }
    # The user has deleted the dataset, and a damaged manifest cannot list its files.
    is_deleted_unread = bool(latest_revision) and not latest and len(manifests) < len(manifest_ages)

    garbage = [
        path
        for path in file_ages
        if (match := _SEGMENT_PATH.fullmatch(path) or _REPLAY_PATH.fullmatch(path))
        and match["group"] not in needed_groups
        and (
            match["group"] in retired_groups
            or match["owner"] in dead_writers
            or (is_deleted_unread and match["owner"] not in writer_ages)
        )
    ]
    garbage += [f"pending/{owner}" for owner in dead_writers]
    if not references.upload_ids:
        expired = {
            revision
            for revision, seconds in seconds_superseded.items()
            if seconds > ABANDONED_SECONDS
        }
        expired &= manifests.keys() - permanent - temporary
        entries = {path: parse_entry(path.removeprefix("manifests/")) for path in file_ages}
        # A marker goes before its manifest, which would otherwise look lost.
        garbage += sorted(
            path
            for path, entry in entries.items()
            if path.startswith("manifests/") and entry and entry[0] in expired
        )
    _delete_files(datasets.files, [f"{files.directory}/{path}" for path in garbage])
    return bool(temporary)


def collect_upload_garbage(files: ObjectStore, references: References) -> None:
    """Delete the uploads of canceled and killed imports. Others delete their own."""
    uploads = [
        (match["owner"], path, age)
        for path, age in files.list_ages("uploads").items()
        if (match := _UPLOAD_PATH.fullmatch(path))
    ]
    # An upload has no job until its last file is stored.
    recent_ids = {upload_id for upload_id, _, age in uploads if age <= _UPLOAD_GRACE_SECONDS}
    live_ids = references.upload_ids | recent_ids
    garbage = [path for upload_id, path, _ in uploads if upload_id not in live_ids]
    _delete_files(files, garbage)


def _read_manifests(
    datasets: DatasetCatalog, name: str, revisions: Iterable[int]
) -> dict[int, Manifest | None]:
    """Return the readable manifests of dataset `name` by revision; None for a deletion.

    The last of `revisions` bypasses the cache, which would hide new damage.
    """
    manifests, revisions = {}, list(revisions)
    for revision in revisions:
        read = (
            datasets.manifests.read_manifest
            if revision == revisions[-1]
            else datasets.manifests.read_cached_manifest
        )
        with suppress(DamagedDataset, DataDeleted):
            manifests[revision] = read(name, revision)
    return manifests


def _list_file_groups(manifests: Iterable[Manifest | None]) -> set[str]:
    """Return the segment ids and replay directories that `manifests` list."""
    return {
        group
        for manifest in filter(None, manifests)
        for group in (*(segment.id for segment in manifest.segments), *manifest.replay_directories)
    }


def _delete_files(files: ObjectStore, paths: list[str]) -> None:
    """Log and delete `paths`."""
    if paths:
        log_event("deleting garbage", paths=paths)
        files.delete_files(paths)
