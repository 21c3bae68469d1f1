"""Committing a change to a dataset, by optimistic concurrency control on create-only manifests."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from threading import Lock
from typing import cast

from mining.model.games.table import Dataset
from mining.model.sequences import Sequences
from mining.runtime.errors import StratmineError
from worker.errors import DamagedDataset
from worker.storage.checksums import FileChecksum
from worker.storage.datasets import DatasetCatalog
from worker.storage.manifest_edits import update_version
from worker.storage.manifests import STORAGE_FORMAT, Manifest
from worker.storage.migrations.format_2 import add_checksums
from worker.storage.parts import (
    Segment,
    get_segment_paths,
    list_segment_files,
    write_games,
    write_sequences,
)
from worker.storage.replay_files import get_index_path, get_replay_path, write_replays


class Transaction:
    """Stages files for dataset `name`, and commits the manifest that lists them.

    `before_commit` is called before each attempt to create the manifest, and may raise to abort.
    With `is_dry_run`, manifests are built but not committed, so cleanup deletes every staged file.
    """

    def __init__(
        self,
        datasets: DatasetCatalog,
        name: str,
        before_commit: Callable[[], None],
        is_dry_run: bool = False,
    ) -> None:
        self.is_dry_run = is_dry_run
        self.datasets, self.name, self.before_commit = datasets, name, before_commit
        self.files = datasets.get_files(name)
        self.writer_id = secrets.token_hex(8)  # In the path of every staged file.
        self.replay_indexes: dict[str, FileChecksum] = {}
        self._staged_paths: list[str] = []
        self._marker_path = f"pending/{self.writer_id}"
        self._has_marker = False
        self._staging_lock = Lock()

    def enable_reserve(self) -> None:
        """Let later writes use the disk's reserved space."""
        self.files = replace(self.files, use_reserve=True)

    def write_segment(self, data: Dataset) -> Segment:
        """Stage `data`, games or sequences, as a new segment. This is thread-safe."""
        segment_id = f"{self.writer_id}-{secrets.token_hex(4)}"
        self._register_paths(*get_segment_paths(segment_id))
        if isinstance(data, Sequences):
            return write_sequences(self.files, segment_id, data)
        return write_games(self.files, segment_id, data)

    def write_replays(
        self, sources: dict[str, Callable[[], bytes]], on_progress: Callable[[], None]
    ) -> None:
        """Stage the replays `sources`, keyed by game id, in the replay directory `writer_id`."""
        directory = self.writer_id
        replay_paths = [get_replay_path(directory, game_id) for game_id in sources]
        self._register_paths(*replay_paths, get_index_path(directory))
        checksum = write_replays(self.files, directory, sources, on_progress)
        self.replay_indexes = {directory: checksum}

    def _register_paths(self, *paths: str) -> None:
        """Record `paths` as staged, after writing the marker that lets them be collected."""
        with self._staging_lock:
            if not self._has_marker:
                self.files.write_file(self._marker_path, b"")
                self._has_marker = True
            self._staged_paths += paths

    @contextmanager
    def clean_up_on_exit(self) -> Iterator[None]:
        """On exit, delete the staged files that were not committed, and the marker."""
        try:
            yield
        finally:
            garbage = self._staged_paths + ([self._marker_path] if self._has_marker else [])
            self._staged_paths, self._has_marker, self.replay_indexes = [], False, {}
            with suppress(StratmineError):  # The marker is last, and leaves the rest collectable.
                self.files.delete_files(garbage)

    def commit_manifest[Result: Manifest | None](
        self,
        build_manifest: Callable[[Manifest | None], Result],
        ignore_damage: bool = False,
        commit_migration: bool = False,
    ) -> Result:
        """Commit `build_manifest(current)`, retrying if another writer commits first. Return it.

        `current` is None for no dataset, and with `ignore_damage` for an unreadable manifest. If
        it is returned, nothing is committed, unless it was just migrated and `commit_migration`.
        """
        if self.is_dry_run:
            served_revision = self.datasets.get_head(self.name)[1]
            return build_manifest(self._read_current(served_revision, ignore_damage)[1])
        bypass_cache, heads = False, self.datasets.heads
        with heads.acquire_write_lock(self.name) if heads else nullcontext():
            while True:
                latest_revision, served_revision = self.datasets.get_head(self.name, bypass_cache)
                stored, current = self._read_current(served_revision, ignore_damage)
                new = build_manifest(current)
                if new is current and (current is stored or not commit_migration):
                    return cast(Result, stored)
                assert isinstance(new, Manifest)
                manifest = _assign_revision(new, latest_revision + 1, served_revision)
                if self._try_commit(manifest):
                    return cast(Result, manifest)
                bypass_cache = True

    def _read_current(
        self, revision: int, ignore_damage: bool
    ) -> tuple[Manifest | None, Manifest | None]:
        """Return the manifest `revision` as it is stored, and migrated to the current format."""
        stored = current = None
        with suppress(DamagedDataset) if ignore_damage else nullcontext():
            stored = current = self.datasets.manifests.read_cached_manifest(self.name, revision)
            if stored and stored.format != STORAGE_FORMAT:
                current = update_version(add_checksums(self.datasets, self.files, stored))
        return stored, current

    def _try_commit(self, manifest: Manifest) -> bool:
        """Create and publish `manifest`. Return False if another writer has taken its revision."""
        self.before_commit()
        # If the write raises, it may still have succeeded. Then cleanup must delete nothing.
        staged_paths, self._staged_paths = self._staged_paths, []
        had_marker, self._has_marker = self._has_marker, False
        is_created = self.datasets.manifests.create_manifest(
            self.name, manifest.revision, manifest, self.files.use_reserve
        )
        self._staged_paths, self._has_marker = staged_paths, had_marker
        if is_created:
            # What remains are the segments of failed attempts, and those merged into others.
            committed_paths = list_segment_files(manifest.segments, manifest.kind)
            self._staged_paths = [
                path
                for path in staged_paths
                if path not in committed_paths and not path.startswith("replays/")
            ]
            self.publish_change(manifest.revision)
        return is_created

    def publish_change(self, revision: int) -> None:
        """Tell other processes that `revision` is the dataset's latest."""
        if self.datasets.heads:
            self.datasets.heads.publish_change(self.name, revision)


def _assign_revision(manifest: Manifest, revision: int, served_revision: int) -> Manifest:
    """Return `manifest` numbered `revision`.

    If it derives from `served_revision`, it records the incomplete revisions in between.
    Otherwise it is a replacement, which starts a new history.
    """
    if not manifest.revision:
        return replace(manifest, revision=revision, first_revision=revision)
    skipped_revisions = [*manifest.skipped_revisions, *range(served_revision + 1, revision)]
    return replace(manifest, revision=revision, skipped_revisions=skipped_revisions)
