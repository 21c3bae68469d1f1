"""Finding and opening stored datasets. writer.py changes them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import cast

from mining.analyses.summary.report import Summary, summarize_left_out_games
from mining.model.games.clock import get_clock
from mining.model.games.table import Dataset, require_games
from mining.runtime.array_types import IntArray
from mining.runtime.errors import NotFound, format_suggestions
from mining.runtime.machine import get_available_memory
from mining.schema.records import UNSET, Json
from mining.schema.serialization import to_json_value
from worker.errors import DamagedDataset, DataDeleted
from worker.storage.dataset_files import DatasetFiles
from worker.storage.files import ObjectStore
from worker.storage.heads import HeadCache
from worker.storage.manifests import (
    DATASET_NAME_PATTERN,
    Manifest,
    ManifestStore,
    get_dataset_directory,
)
from worker.storage.parts import iter_segment_runs, list_segment_files, read_sequences
from worker.storage.replay_files import get_replay_path, iter_replays, read_index
from worker.storage.stored import ColumnCache, StoredGames

# The size of each process's LRU cache of decoded columns and events.
COLUMN_CACHE_BYTES = min(2**30, get_available_memory() // 16)


class DatasetCatalog:
    """Looks up and opens the datasets in `files`.

    Without `heads`, every look-up lists the storage, and there is no fallback revision.
    """

    def __init__(self, files: ObjectStore, heads: HeadCache | None = None) -> None:
        self.files, self.manifests, self.heads = files, ManifestStore(files), heads
        self.column_cache = ColumnCache(COLUMN_CACHE_BYTES)
        # Keyed by identity: `read_cached_manifest` returns the same object each time.
        self.load_dataset = lru_cache(3)(partial(self._open_dataset, is_metadata_only=False))
        self._load_sequence_metadata = lru_cache(8)(
            partial(self._open_dataset, is_metadata_only=True)
        )
        self._add_warning = lru_cache(16)(_add_warning)

    def get_head(self, name: str, bypass_cache: bool = False) -> tuple[int, int]:
        """Return the latest revision of dataset `name` and the one to serve; 0 for no dataset.

        Without `bypass_cache`, the commit of a writer that was just killed may be missed.
        """
        if not re.fullmatch(DATASET_NAME_PATTERN, name):
            return 0, 0
        find_latest = partial(self.manifests.find_latest_revision, name)
        if self.heads:
            return self.heads.get_head(name, find_latest, bypass_cache)
        return (revision := find_latest()), revision

    def find_manifest(self, name: str) -> Manifest | None:
        """Return the manifest to serve for dataset `name`, or None if it does not exist."""
        latest_revision, served_revision = self.get_head(name)
        manifest = self.manifests.read_cached_manifest(name, served_revision)
        if manifest and served_revision != latest_revision:
            return self._add_warning(manifest, latest_revision)
        return manifest

    def get_manifest(self, name: str) -> Manifest:
        """Return the manifest to serve for dataset `name`, or raise NotFound."""
        if manifest := self.find_manifest(name):
            return manifest
        intact, damaged = self.list_datasets()
        suggestions = format_suggestions(name, [*(manifest.name for manifest in intact), *damaged])
        raise NotFound(f"There is no dataset called {name[:100]!r}. {suggestions}")

    def list_datasets(self) -> tuple[list[Manifest], dict[str, str]]:
        """Return the readable manifests, and by name the error of each other dataset."""
        manifests, errors = [], {}
        for name in self.manifests.list_names():
            try:
                if manifest := self.find_manifest(name):
                    manifests.append(manifest)
            except (DamagedDataset, DataDeleted) as error:
                errors[name] = error.detail
        return manifests, errors

    def get_files(self, name: str) -> DatasetFiles:
        """Return verified access to the files of dataset `name`."""
        return DatasetFiles(
            self.files, name, get_dataset_directory(name), partial(self._is_current, name)
        )

    def _is_current(self, name: str, path: str) -> bool:
        """Return whether the served revision of dataset `name` needs the file `path`."""
        with suppress(DamagedDataset):
            if not (
                manifest := self.manifests.read_cached_manifest(name, self.get_head(name, True)[1])
            ):
                return False
            if path.endswith(".SC2Replay"):
                replays = iter_replays(self.load_games(manifest))
                return any(get_replay_path(*replay) == path for replay in replays)
            if path.startswith("replays/"):
                return path.split("/")[1] in manifest.replay_directories
            return path in list_segment_files(manifest.segments, manifest.kind)
        return True

    def _open_dataset(self, manifest: Manifest, is_metadata_only: bool) -> Dataset:
        """Open `manifest`'s games lazily, or read its sequences, optionally without runs."""
        files = self.get_files(manifest.name)
        if manifest.kind == "games":
            return StoredGames(manifest, files, self.column_cache)
        return read_sequences(files, manifest.segments[0], manifest.sided, is_metadata_only)

    def load_metadata(self, manifest: Manifest) -> Dataset:
        """Open as much of `manifest`'s dataset as is needed to validate a spec."""
        return (
            self.load_dataset(manifest)
            if manifest.kind == "games"
            else self._load_sequence_metadata(manifest)
        )

    def load_games(self, manifest: Manifest) -> StoredGames:
        """Open the games of `manifest` lazily. Raise if the dataset holds sequences."""
        return cast(StoredGames, require_games(self.load_metadata(manifest)))

    def iter_runs(self, manifest: Manifest) -> Iterator[list[IntArray]]:
        """Stream the runs of a dataset of sequences. See `iter_segment_runs`."""
        return iter_segment_runs(self.get_files(manifest.name), manifest.segments[0])

    def read_replay(self, manifest: Manifest, directory: str, game_id: str) -> bytes:
        """Return the verified replay file of `game_id`, from the replay `directory`."""
        files = self.get_files(manifest.name)
        checksum = read_index(files, manifest, directory).get(game_id)
        return files.read_file(get_replay_path(directory, game_id), checksum)


def _add_warning(manifest: Manifest, latest_revision: int) -> Manifest:
    """Return `manifest` with a warning that it is served instead of `latest_revision`."""
    warning = (
        f"The dataset {manifest.name!r} lacks files of its latest change, "
        f"number {latest_revision}, so it is served as it was after change {manifest.revision}. "
        "Send the later changes again."
    )
    return replace(manifest, warning=warning)


def build_summary(manifest: Manifest, computed: Json = None) -> Json:
    """Return `manifest`'s summary: the stored one, else `computed`, else only its counts."""
    identity = Summary(
        name=manifest.name,
        version=manifest.version,
        kind=manifest.kind,
        warning=manifest.warning or UNSET,
        sided=manifest.sided,
        sequences=manifest.game_count,
        merged_rows=manifest.merged_row_count or UNSET,
        skipped_rows=manifest.skipped_row_count or UNSET,
        columns=manifest.reading_decisions.get("columns") or UNSET,
    )
    if summary := manifest.summary or computed:
        # A cached summary may come from equal games that were read from another file.
        file_keys = "merged_rows", "skipped_rows", "columns"
        statistics = {key: summary[key] for key in summary if key not in file_keys}
        return statistics | to_json_value(identity)
    counts = replace(
        identity,
        clock=get_clock(manifest.time_unit),
        draws=sum(segment.draw_count for segment in manifest.segments),
        undecided=manifest.game_count
        - sum(segment.decided_count + segment.draw_count for segment in manifest.segments),
        aliases=manifest.aliases,
        left_out=summarize_left_out_games(manifest.left_out, manifest.unlisted_left_out_count),
    )
    return to_json_value(counts)
