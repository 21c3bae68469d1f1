"""`stratmine backup`, while datasets change."""

import io
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from click.testing import CliRunner

import mining
from mining.io import synthetic
from service.cli.main import main
from tests.shared_data import DATA_DIRECTORY, needs_data
from worker.storage.datasets import DatasetCatalog
from worker.storage.files import ObjectStore
from worker.storage.garbage_collection import References, collect_dataset_garbage
from worker.storage.identity import ensure_storage_id
from worker.storage.writer import DatasetWriter


def run_command(*arguments):
    """Invoke the `stratmine` command in this process, and return click's result."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def create_storage(directory, games):
    """Create a storage with `games` as the dataset 'log'. Return its Datasets and manifest."""
    datasets = DatasetCatalog(ObjectStore(str(directory)))
    ensure_storage_id(datasets.files, None)
    return datasets, DatasetWriter(datasets, "log").put_dataset([games], False)[0]


def test_fifty_backups_under_continuous_changes_all_restore_whole(tmp_path):
    games = mining.read(io.BytesIO(synthetic.generate_event_log(40)))
    batches = [
        games.take(games.find_indices(games.ids[start : start + 4])) for start in range(0, 40, 4)
    ]
    datasets, _ = create_storage(tmp_path / "storage", batches[0])
    stopping, restored_sizes = threading.Event(), set()

    def write_continuously():
        """Append and replace until `stopping`. Garbage is deleted at once, during backups."""
        for index in itertools.cycle([*range(1, 10), 0]):
            if stopping.is_set():
                return
            writer, batch = DatasetWriter(datasets, "log"), batches[index]
            if index:
                writer.append_games(lambda batch=batch: [batch], lambda _, new: (new, None))
            else:
                writer.put_dataset([batch], True)
            collect_dataset_garbage(datasets, "log", References(), 0)

    with ThreadPoolExecutor() as pool:
        writer_future = pool.submit(write_continuously)
        try:
            for index in range(50):
                destination = tmp_path / f"backup{index % 10}"
                result = run_command("backup", destination, "--storage", tmp_path / "storage")
                assert result.exit_code == 0, result.output
                assert run_command("verify", "--storage", destination).exit_code == 0
                restored = DatasetCatalog(ObjectStore(str(destination)))
                copy = restored.load_dataset(restored.get_manifest("log"))
                expected = games.take(games.find_indices(games.ids[: len(copy)]))
                assert copy.to_arrow().to_pylist() == expected.to_arrow().to_pylist()
                restored_sizes.add(len(copy))
        finally:
            stopping.set()
        writer_future.result()
    assert len(restored_sizes) > 3


def test_a_second_backup_copies_only_what_is_new(tmp_path):
    games, new_games = (
        mining.read(io.BytesIO(synthetic.generate_event_log(game_count, first_game=first_game)))
        for game_count, first_game in ((20, 1), (2, 100))
    )
    datasets, _ = create_storage(tmp_path / "storage", games)
    command = "backup", tmp_path / "backup", "--storage", tmp_path / "storage"
    assert "New files: 2 " in run_command(*command).output
    assert "New files: 0 " in run_command(*command).output
    DatasetWriter(datasets, "log").append_games(lambda: [new_games], lambda _, new: (new, None))
    assert "New files: 2 " in run_command(*command).output

    DatasetWriter(datasets, "log").put_dataset([new_games], True)
    for path in (tmp_path / "storage").rglob("*.parquet"):
        path.write_bytes(path.read_bytes()[::-1])
    result = run_command(*command)
    assert result.exit_code == 1 and "'log' is damaged" in result.output
    assert (
        DatasetCatalog(ObjectStore(str(tmp_path / "backup"))).get_manifest("log").game_count == 22
    )

    DatasetWriter(datasets, "log").delete_dataset()
    assert run_command(*command).exit_code == 0
    assert DatasetCatalog(ObjectStore(str(tmp_path / "backup"))).list_datasets() == ([], {})

    create_storage(tmp_path / "other", games)
    result = run_command("backup", tmp_path / "other", "--storage", tmp_path / "storage")
    assert result.exit_code == 1 and "another storage" in result.output


@needs_data
def test_replays_are_copied_and_verified(service, api, name, tmp_path):
    replay = (DATA_DIRECTORY / "replays/edge/patch-5.0.16.SC2Replay").read_bytes()
    assert api.post(f"/v1/datasets/{name}/replays?wait=60", data=replay).json()["result"]["added"]
    run_command("backup", tmp_path, "--storage", service.storage)
    [path] = tmp_path.glob(f"datasets/{name}/replays/*/*.SC2Replay")
    assert path.read_bytes() == replay
    path.write_bytes(replay[::-1])
    assert f"{name}: damaged: replays/" in run_command("verify", "--storage", tmp_path).output
