"""Interleavings of writers, retries and garbage collection that must not lose or misserve data."""

import os
import time
from dataclasses import replace

import pytest

from mining.model.games.table import ReplayFile
from mining.runtime.errors import Conflict
from mining.runtime.limits import Budget
from tests.service.test_damage import list_files, open_datasets, read_dataset, read_log
from worker.keys import KEY_PREFIX
from worker.maintenance import collect_garbage
from worker.settings import Settings
from worker.storage.garbage_collection import (
    References,
    collect_dataset_garbage,
    collect_upload_garbage,
)
from worker.storage.verification import verify_dataset
from worker.storage.writer import DatasetWriter
from worker.store import Store


@pytest.fixture
def store(service, tmp_path):
    """A Store on the shared Redis, with a storage of its own."""
    return Store(Settings(redis_url=service.redis_url, storage=str(tmp_path)))


def append_with_replays(writer, games):
    """Append those of `games` that are new, each with a replay file."""

    def store_new_games(stored, batch):
        new_games = batch if stored is None else batch.take(stored.find_new_games(batch))
        directory = writer.store_replays(dict.fromkeys(new_games.ids, lambda: b"replay"), Budget())
        replay_files = [ReplayFile(directory, "game.SC2Replay")] * len(new_games)
        return new_games.attach_replays(replay_files), None

    return writer.append_games(lambda: [games], store_new_games)[0]


def test_an_append_that_starts_over_lists_no_replays_of_its_first_attempt(tmp_path):
    datasets, games = open_datasets(tmp_path), read_log(3)

    def commit_same_games_first():
        if not datasets.find_manifest("games"):
            append_with_replays(DatasetWriter(datasets, "games"), games)

    writer = DatasetWriter(datasets, "games", before_commit=commit_same_games_first)
    manifest = append_with_replays(writer, replace(games, left_out={"broken": "unreadable"}))
    assert (manifest.revision, len(manifest.replay_directories)) == (2, 1)
    assert verify_dataset(datasets, "games").errors == []


def test_an_upload_without_replace_does_not_drop_intact_replays(tmp_path):
    datasets, games = open_datasets(tmp_path), read_log(3)
    append_with_replays(DatasetWriter(datasets, "games"), games)
    next(tmp_path.rglob("*.SC2Replay")).write_bytes(b"corrupt")
    with pytest.raises(Conflict, match="replays"):
        DatasetWriter(datasets, "games").put_dataset([games], overwrite=False)
    assert datasets.get_manifest("games").replay_directories


def test_a_writer_that_starts_during_a_listing_keeps_its_files(tmp_path, monkeypatch):
    datasets, games = open_datasets(tmp_path), read_log(3)
    DatasetWriter(datasets, "games").put_dataset([games], overwrite=False)
    expected = read_dataset(tmp_path, "games")
    DatasetWriter(datasets, "games").delete_dataset()
    (tmp_path / "datasets/games/manifests/0000000001.json").write_bytes(b"corrupt")
    collector = open_datasets(tmp_path)
    list_ages = collector.files.list_ages

    def list_ages_before_marker(prefix):
        """Model a listing that passed `pending/` before the writer started."""
        monkeypatch.setattr(collector.files, "list_ages", list_ages)
        return {path: age for path, age in list_ages(prefix).items() if "/pending/" not in path}

    def collect_before_commit():
        monkeypatch.setattr(collector.files, "list_ages", list_ages_before_marker)
        collect_dataset_garbage(collector, "games", References())

    writer = DatasetWriter(datasets, "games", before_commit=collect_before_commit)
    writer.put_dataset([games], overwrite=False)
    assert read_dataset(tmp_path, "games") == expected


def test_an_upload_is_kept_while_its_later_files_arrive(tmp_path):
    files, old_time = open_datasets(tmp_path).files, time.time() - 1000
    active_paths = {f"uploads/{'a' * 16}/0", f"uploads/{'a' * 16}/1"}
    abandoned_path = f"uploads/{'b' * 16}/0"
    for path in (*active_paths, abandoned_path):
        files.write_file(path, b"replay")
    for path in (min(active_paths), abandoned_path):
        os.utime(tmp_path / path, (old_time, old_time))
    collect_upload_garbage(files, References())
    assert list_files(tmp_path) == active_paths


def test_a_retried_import_does_not_publish_its_superseded_revision(store, name):
    DatasetWriter(store.datasets, name, "upload").put_dataset([read_log(3)], overwrite=False)
    DatasetWriter(store.datasets, name).delete_dataset()
    store.redis.delete(f"{KEY_PREFIX}latest:{name}")  # As when its TTL expires.
    assert DatasetWriter(store.datasets, name, "upload").find_committed_result(60)
    assert store.datasets.find_manifest(name) is None


def test_the_fallback_revision_is_kept_after_the_missing_files_arrive(store, name):
    for game_count in (3, 4):
        DatasetWriter(store.datasets, name).put_dataset([read_log(game_count)], overwrite=True)
    store.heads.set_fallback(name, latest_revision=2, served_revision=1)
    collect_garbage(store, name, grace_seconds=0)
    served = store.datasets.load_games(store.datasets.get_manifest(name))
    assert served.to_arrow() == read_log(3).to_arrow()
