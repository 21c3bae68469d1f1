"""Damaged, missing and foreign files in the storage."""

import io
import os
import random
import shutil
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import mining
from mining.io import synthetic
from service.cli.main import main
from tests.live import Service
from tests.service.checks import assert_problem
from worker.errors import DamagedDataset
from worker.storage import checksums
from worker.storage.datasets import DatasetCatalog
from worker.storage.files import ObjectStore
from worker.storage.garbage_collection import (
    ABANDONED_SECONDS,
    References,
    collect_dataset_garbage,
    collect_upload_garbage,
)
from worker.storage.writer import DatasetWriter

FOREIGN_PATHS = [
    *("datasets/.DS_Store", "datasets/#recycle/old.csv", "datasets/games/.DS_Store"),
    *("datasets/games/manifests/._0000000001.json", "datasets/games/manifests/notes.json"),
    *("datasets/games/raw/2019.csv", "datasets/games/events/mine.parquet", "datasets/games/x"),
    *("datasets/games/events/0123456789abcdef-01234567.parquet", "datasets/chess/raw/2019.csv"),
    *("uploads/season.csv", "uploads/2019/1", "notes/Game #3.SC2Replay"),
]


def read_log(game_count, first_game=1):
    """Return `game_count` synthetic games, numbered from `first_game`."""
    return mining.read(io.BytesIO(synthetic.generate_event_log(game_count, first_game=first_game)))


def open_datasets(directory):
    return DatasetCatalog(ObjectStore(str(directory)))


def read_dataset(directory, name):
    """Load the dataset `name` from the storage in `directory`, as comparable values."""
    datasets = open_datasets(directory)
    data = datasets.load_dataset(datasets.get_manifest(name))
    return data.to_bytes() if name == "sequences" else data.to_arrow().to_pylist()


def list_files(directory):
    """Return the relative paths of all files under `directory`."""
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def collect_all_garbage(directory):
    """Backdate every file in the storage past the grace periods, and collect garbage."""
    old_time = time.time() - 2 * ABANDONED_SECONDS
    for path in list_files(directory):
        os.utime(directory / path, (old_time, old_time))
    datasets = open_datasets(directory)
    for name in datasets.manifests.list_names():
        collect_dataset_garbage(datasets, name, References())
    collect_upload_garbage(datasets.files, References())
    datasets.files.delete_temporary_files("", ABANDONED_SECONDS)


def run_verify(directory):
    """Invoke `stratmine verify` on `directory`, and return click's result."""
    return CliRunner().invoke(main, ["verify", f"--storage={directory}"], catch_exceptions=False)


@pytest.fixture(scope="module")
def contents():
    return {"games": read_log(12), "sequences": mining.from_lists([["a", "b"], ["b"]])}


@pytest.fixture(scope="module")
def template(tmp_path_factory, contents):
    """A storage with a dataset of two parts and two manifests, and a dataset of sequences."""
    directory = tmp_path_factory.mktemp("template")
    datasets, games = open_datasets(directory), contents["games"]
    first_batch, second_batch = (
        games.take(games.find_indices(ids)) for ids in (games.ids[:9], games.ids[9:])
    )
    DatasetWriter(datasets, "games").put_dataset([first_batch], False)
    DatasetWriter(datasets, "games").append_games(
        lambda: [second_batch], lambda _, batch: (batch, None)
    )
    DatasetWriter(datasets, "sequences").put_dataset([contents["sequences"]], False)
    return directory


def inject_damage(path, kind, rng):
    """Flip a bit of, truncate, empty or remove the file at `path`, according to `kind`."""
    data = bytearray(path.read_bytes())
    if kind == "remove":
        return path.unlink()
    if kind == "flip":
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return path.write_bytes({"cut": data[: len(data) // 2], "empty": b""}.get(kind, data))


@pytest.mark.parametrize("kind", ["flip", "cut", "empty", "remove"])
def test_damage_to_any_file_is_named_and_a_replacement_repairs_it(
    template, contents, tmp_path, kind
):
    expected = {name: read_dataset(template, name) for name in contents}
    paths = sorted(path for path in list_files(template) if not path.endswith(".committed"))
    assert len(paths) == 8
    for index, path in enumerate(paths):
        directory, damaged_name = (
            shutil.copytree(template, tmp_path / str(index)),
            path.split("/")[1],
        )
        inject_damage(directory / path, kind, random.Random(index))
        for name in contents:
            try:
                assert read_dataset(directory, name) == expected[name], path
            except DamagedDataset as error:
                assert name == damaged_name and repr(name) in error.detail
        verification = run_verify(directory)
        assert verification.exit_code == 1, path
        assert f"{damaged_name}: damaged: {path.split('/', 2)[2]}" in verification.output
        assert "1 intact, 1 damaged" in verification.output
        parts = {path for path in list_files(directory) if path.endswith(".parquet")}
        collect_all_garbage(directory)
        assert parts <= list_files(directory), path
        DatasetWriter(open_datasets(directory), damaged_name).put_dataset(
            [contents[damaged_name]], True
        )
        assert {name: read_dataset(directory, name) for name in contents} == expected
        assert run_verify(directory).exit_code == 0, path


def test_no_flipped_bit_reads_back_as_other_games(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "BLOCK_BYTES", 512)
    DatasetWriter(open_datasets(tmp_path), "games").put_dataset([read_log(40)], False)
    expected, rng, error_count = read_dataset(tmp_path, "games"), random.Random(0), 0
    for _ in range(200):
        path = rng.choice(sorted(tmp_path.rglob("*.parquet")))
        original = path.read_bytes()
        inject_damage(path, "flip", rng)
        try:
            assert read_dataset(tmp_path, "games") == expected
        except DamagedDataset:
            error_count += 1
        path.write_bytes(original)
    assert error_count > 100


def test_foreign_files_are_ignored_and_never_deleted(template, tmp_path):
    directory = shutil.copytree(template, tmp_path / "storage")
    for path in FOREIGN_PATHS:
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text("mine")
    manifests, damaged = open_datasets(directory).list_datasets()
    assert ([manifest.name for manifest in manifests], damaged) == (["games", "sequences"], {})
    verification = run_verify(directory)
    assert verification.exit_code == 0 and "games: note: raw/2019.csv" in verification.output
    DatasetWriter(open_datasets(directory), "games").delete_dataset()
    collect_all_garbage(directory)
    remaining = list_files(directory)
    assert set(FOREIGN_PATHS) <= remaining
    assert (
        not {path for path in list_files(template) if path.startswith("datasets/games/")}
        & remaining
    )


def test_parts_without_manifests_are_kept_and_reported(template, tmp_path):
    directory = shutil.copytree(template, tmp_path / "storage")
    shutil.rmtree(directory / "datasets/games/manifests")
    initial_files = list_files(directory)
    collect_all_garbage(directory)
    assert list_files(directory) == initial_files
    assert "games: damaged: has parts, but no manifest" in run_verify(directory).output


def test_the_files_of_a_killed_writer_are_deleted_and_logged(template, tmp_path, caplog):
    directory = shutil.copytree(template, tmp_path / "storage")

    def copy_before_commit():
        shutil.copytree(directory, tmp_path / "killed")

    DatasetWriter(open_datasets(directory), "games", None, copy_before_commit).put_dataset(
        [read_log(3)], True
    )
    garbage = list_files(tmp_path / "killed") - list_files(template)
    with caplog.at_level("INFO", "stratmine"):
        collect_all_garbage(tmp_path / "killed")
    assert len(garbage) == 3 and not garbage & list_files(tmp_path / "killed")
    assert garbage <= {path for entry in caplog.records for path in entry.fields["paths"]}
    assert read_dataset(tmp_path / "killed", "games") == read_dataset(template, "games")


def test_the_service_names_a_damaged_dataset_and_serves_the_others(service, api, name):
    for game_count, suffix in enumerate(("part", "manifest", "intact"), 31):
        api.upload_dataset(f"{name}-{suffix}", synthetic.generate_event_log(game_count))
    root = Path(service.storage, "datasets")
    inject_damage(next(root.glob(f"{name}-part/events/*")), "flip", random.Random(0))
    (root / f"{name}-manifest/manifests/0000000002.json").write_text("{")
    service.redis.delete(f"stratmine:latest:{name}-manifest")
    job = api.submit_job(60, dataset=f"{name}-part")
    assert job["error"]["code"] == "damaged_data" and f"'{name}-part'" in job["error"]["detail"]
    response = api.get(f"/v1/datasets/{name}-manifest")
    assert f"'{name}-manifest'" in assert_problem(response, 500, "damaged_data")
    assert list(api.get("/v1/datasets").json()["damaged"]) == [f"{name}-manifest"]
    assert api.mine_patterns(dataset=f"{name}-intact")
    assert api.put(f"/v1/datasets/{name}-part", data=synthetic.generate_event_log(31)).ok
    assert api.mine_patterns(dataset=f"{name}-part")["result"]["sequences"] == 31
    assert api.delete(f"/v1/datasets/{name}-manifest").status_code == 204
    assert not list(root.glob(f"{name}-manifest/*/*.parquet"))


def test_a_copy_that_lacks_a_part_opens_at_its_last_complete_version(template, tmp_path):
    directory = shutil.copytree(template, tmp_path / "storage")
    last_part = open_datasets(directory).get_manifest("games").segments[-1]
    (directory / f"datasets/games/events/{last_part.id}.parquet").unlink()
    (directory / "stratmine.id").write_text("damaged")
    with Service(storage=str(directory)) as service:
        api = service.api
        summary = api.get("/v1/datasets/games").json()
        assert summary["sequences"] == 9 and "after change 1" in summary["warning"]
        assert api.run_analysis("games", "matchups")["warning"] == summary["warning"]
        assert summary["warning"] in service.log.read_text()
        appended = api.post(
            "/v1/datasets/games/games", data=synthetic.generate_event_log(12)
        ).json()
        assert (appended["added"], "warning" in appended) == (3, False)
    collect_all_garbage(directory)
    assert (directory / f"datasets/games/games/{last_part.id}.parquet").exists()
