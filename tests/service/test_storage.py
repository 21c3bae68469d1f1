"""Durability, concurrent writers, garbage collection and a full disk."""

import gzip
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

import mining
from mining.io import synthetic
from tests.live import (
    STRATMINE_COMMAND,
    Client,
    Service,
    find_free_port,
    make_endless_spec,
    wait_until,
)
from tests.reading import parse_upload
from tests.s3 import run_s3_server
from tests.service import chaos
from tests.service.checks import assert_problem
from worker.errors import StorageFull
from worker.storage import parts, segment_queue, stored, transaction, writer
from worker.storage.datasets import DatasetCatalog
from worker.storage.files import RESERVE_BYTES, ObjectStore
from worker.storage.garbage_collection import References, collect_dataset_garbage

LOG = synthetic.generate_event_log(400)


@pytest.fixture(scope="module", params=["directory", "s3"])
def storage(request, tmp_path_factory):
    """The address of an empty storage: a directory, or a bucket on a real S3 server."""
    directory = tmp_path_factory.mktemp(request.param)
    if request.param == "directory":
        yield str(directory)
    else:
        with run_s3_server(directory) as bucket:
            yield bucket


def test_datasets_outlive_redis_and_concurrent_appends_are_all_stored(storage):
    def append_game(index):
        game = synthetic.generate_event_log(1, seed=index, first_game=1000 + index)
        return Client(service.url).post("/v1/datasets/log/games", data=game).json()["added"]

    with Service(storage=f"{storage}/kept") as service, ThreadPoolExecutor(6) as pool:
        api = service.api
        api.upload_dataset("log", gzip.compress(LOG))
        api.upload_dataset("Log", b"1 -1 2 -1 -2\n-2")
        assert sum(pool.map(append_game, range(12))) == 12
        expected = api.get("/v1/datasets").json(), api.mine_patterns(dataset="log")["result"]
        service.stop()
        shutil.rmtree(service.data_dir)
        service.start()
        assert (
            api.get("/v1/datasets").json(),
            api.mine_patterns(dataset="log")["result"],
        ) == expected
        assert [summary["sequences"] for summary in expected[0]["datasets"]] == [2, 412]
        for name in ("log", "Log"):
            api.delete(f"/v1/datasets/{name}")
        wait_until(
            lambda: (
                not any(
                    "parquet" in path or "uploads" in path
                    for path in ObjectStore(service.storage).list_ages("")
                )
            )
        )


def test_only_one_concurrent_writer_creates_a_manifest(storage):
    files = ObjectStore(f"{storage}/race")
    with ThreadPoolExecutor(8) as pool:
        for round_index in range(2):
            assert (
                sum(
                    pool.map(
                        files.create_if_absent,
                        [f"m/{round_index}"] * 8,
                        [b"%d" % index for index in range(8)],
                    )
                )
                == 1
            )


def test_a_short_fault_run_loses_nothing(storage):
    kill_counts, _ = chaos.run_workload(40, 1, lease_seconds=2, storage=f"{storage}/chaos")
    assert kill_counts.total() >= 2


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    """Datasets with parts and row groups so small that a few hundred games make many."""
    for module in (stored, segment_queue):
        monkeypatch.setattr(module, "MAX_SEGMENT_EVENTS", 4000)
    monkeypatch.setattr(parts, "ROW_GROUP_EVENTS", 100)
    monkeypatch.setattr(stored, "_MAX_PARTIAL_READ_SHARE", 0.2)
    return DatasetCatalog(ObjectStore(str(tmp_path)))


def test_games_in_many_parts_answer_as_in_memory(datasets, name):
    games = parse_upload(LOG)
    writer.DatasetWriter(datasets, name).put_dataset(
        [games.take(games.find_indices(games.ids[:300]))], False
    )
    for start in range(300, 400, 10):
        batch = games.take(games.find_indices(games.ids[start : start + 10]))
        writer.DatasetWriter(datasets, name).append_games(
            lambda batch=batch: [batch], lambda _, new: (new, None)
        )
    manifest = datasets.get_manifest(name)
    assert (manifest.version, len(manifest.segments) > 8) == (games.version, True)
    stored_games = datasets.load_dataset(manifest)
    assert mining.player(stored_games, "Kaka") == mining.player(games, "Kaka")
    assert list(mining.mine(stored_games, min_count=20)) == list(mining.mine(games, min_count=20))
    assert mining.summary(stored_games) == mining.summary(games)


def test_filtered_reads_equal_those_in_memory_across_versions(datasets, name):
    games = parse_upload(LOG)
    dataset_writer = writer.DatasetWriter(datasets, name)
    dataset_writer.put_dataset([games], False)

    def list_events(data, step, until, omitted_letters):
        mask = np.array([action[:1] not in omitted_letters for _, action in data.actions])
        events = data.read_events(np.arange(len(data))[::step], mask, until)
        actions = [data.action_values[code] for code in events.action.codes]
        return events.offsets.tolist(), events.side.tolist(), events.time.tolist(), actions

    for _ in range(2):
        stored_games = datasets.load_dataset(datasets.get_manifest(name))
        for arguments in product((50, 3, 1, -3), (None, 100), ([], list("ABCDEFGHIJKLM"))):
            assert list_events(stored_games, *arguments) == list_events(games, *arguments)
        dataset_writer.delete_game(games.ids[-1])
        games = games.take(np.arange(len(games) - 1))


def test_a_failed_segment_write_leaves_no_file(datasets, name, tmp_path, monkeypatch):
    call_indices, write_games = count(), transaction.write_games

    def fail_third_write(*arguments):
        if next(call_indices) == 2:
            raise StorageFull("The disk is full.")
        return write_games(*arguments)

    monkeypatch.setattr(transaction, "write_games", fail_third_write)
    with pytest.raises(StorageFull):
        writer.DatasetWriter(datasets, name).put_dataset([parse_upload(LOG)], False)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_other_programs_can_open_the_parts(datasets, name, tmp_path):
    writer.DatasetWriter(datasets, name).put_dataset([parse_upload(LOG)], False)
    sides, events = (
        pq.read_table(tmp_path / f"datasets/{name}/{table}") for table in ("games", "events")
    )
    assert (len(sides), len(events)) == (800, LOG.count(b"\n") - 1)
    for directory, table in (("games", sides), ("events", events)):
        query = f"FROM '{tmp_path}/datasets/{name}/{directory}/*.parquet'"
        assert Counter(duckdb.sql(query).fetchall()) == Counter(
            tuple(row.values()) for row in table.to_pylist()
        )
    winner = next(row for row in sides.to_pylist() if row["game"] == "g1")
    assert f"g1,{winner['player']},{winner['faction']},win,".encode() in LOG


def test_garbage_collection_keeps_what_a_job_or_an_import_needs(datasets, name):
    def list_part_ids():
        return {Path(path).stem for path in datasets.files.list_ages(f"datasets/{name}/events")}

    first, second = (
        writer.DatasetWriter(datasets, name).put_dataset([mining.from_lists([[item]])], True)[0]
        for item in "ab"
    )
    datasets.files.write_file(f"datasets/{name}/events/unlisted-1.parquet", b"1")
    assert collect_dataset_garbage(datasets, name, References({(name, first.revision)}), 0)
    assert len(list_part_ids()) == 3
    collect_dataset_garbage(datasets, name, References(), 0)
    assert list_part_ids() == {second.segments[0].id, "unlisted-1"}


def test_a_writer_that_loses_a_race_leaves_no_file_behind(datasets, name):
    def append_game(index, before_commit=lambda: None):
        game = parse_upload(synthetic.generate_event_log(1, first_game=index))
        dataset_writer = writer.DatasetWriter(datasets, name, before_commit=before_commit)
        return dataset_writer.append_games(lambda: [game], lambda _, new: (new, None))[0]

    competing_games = [2]
    manifest = append_game(1, lambda: competing_games and append_game(competing_games.pop()))
    collect_dataset_garbage(datasets, name, References(), 0)
    part_ids = {Path(path).stem for path in datasets.files.list_ages(f"datasets/{name}/events")}
    assert (manifest.game_count, part_ids) == (2, {part.id for part in manifest.segments})


def test_an_unrelated_job_does_not_keep_a_deleted_dataset(service, api, name):
    job = api.submit_job(**make_endless_spec())
    api.upload_dataset(name, LOG)
    api.delete(f"/v1/datasets/{name}")
    assert not list(Path(service.storage, "datasets", name).rglob("*.parquet"))
    api.delete(f"/v1/jobs/{job['id']}")


def test_a_compressed_upload_is_a_job_with_the_same_answers(api, name):
    path, compressed = f"/v1/datasets/{name}", gzip.compress(LOG)
    job = api.put(f"{path}?wait=0", data=compressed).json()
    assert api.get_job(job, 60)["result"]["added"] == 400
    assert api.put(path, data=compressed).status_code == 200
    assert api.post(f"{path}/games", data=compressed).json()["skipped"] == 400
    assert_problem(api.put(path, data=gzip.compress(b"1 -1 -2")), 409, "conflict")
    response = api.put(path, data=gzip.compress(b"1 -1 -2\n1 x -1 -1"))
    assert (response.status_code, list(response.json()["errors"])) == (422, ["line 2"])


@pytest.mark.parametrize("role", [["api", f"--port={find_free_port()}"], ["worker"]])
def test_a_process_needs_the_storage_of_its_peers(service, tmp_path, role):
    environment = service.environment | {"STRATMINE_REDIS_URL": service.redis_url}
    for storage, expected_text in (
        ("", "Set STRATMINE_STORAGE"),
        (str(tmp_path), "is not the storage"),
    ):
        process = subprocess.run(
            [*STRATMINE_COMMAND, *role],
            env=environment | {"STRATMINE_STORAGE": storage},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (process.returncode, expected_text in process.stderr) == (1, True), process.stderr


def test_a_full_disk_is_named_and_deleting_gives_the_space_back(tmp_path):
    size = f"size={RESERVE_BYTES + 2**23}"
    if subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", tmp_path]).returncode:
        pytest.skip("needs the right to mount a small disk")
    service = Service(f"--data-dir={tmp_path}", storage=str(tmp_path / "storage"))
    try:
        with service:
            api = service.api
            api.upload_dataset("old", LOG)
            (tmp_path / "filler").write_bytes(bytes(2**23))
            for body in (LOG, gzip.compress(LOG)):
                assert "disk" in assert_problem(
                    api.put("/v1/datasets/new", data=body), 507, "storage_full"
                )
            assert api.mine_patterns(dataset="old")["result"]["total"] == 100
            with pytest.raises(OSError, match="No space"):
                (tmp_path / "more").write_bytes(bytes(RESERVE_BYTES))
            for index in range(1000):  # until Redis cannot write either
                if not (response := api.post("/v1/jobs", json={"sequences": [[index]]})).ok:
                    break
            assert "disk" in assert_problem(response, 507)
            assert api.delete("/v1/datasets/old").status_code == 204
            assert not list(tmp_path.rglob("*.parquet"))
            for filler in ("filler", "more"):
                (tmp_path / filler).unlink()
            wait_until(lambda: api.put("/v1/datasets/new", data=LOG).ok)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
