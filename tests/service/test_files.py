"""`Files` on a directory, on a real S3 server, and on a mock S3 server that injects faults."""

import errno
import io
import logging
import os
import random
import zipfile
from contextlib import suppress

import pyarrow.parquet as pq
import pytest

from mining.runtime.limits import Budget
from mining.starcraft.replays.batch import read_replays
from mining.starcraft.replays.files import expand_uploads
from tests.s3 import run_s3_server
from tests.s3_mock import run_mock_s3
from worker.errors import DataDeleted, StorageFull, Unavailable
from worker.storage import directory_backend, s3_backend
from worker.storage import files as files_module
from worker.storage.files import ObjectStore

SLOW_DOWN = (503, "SlowDown")


@pytest.fixture
def mock_s3():
    with run_mock_s3() as server:
        yield server


@pytest.fixture
def bucket(mock_s3):
    """`Files` on the mock server's bucket."""
    return ObjectStore("s3://games")


class FakeClock:
    """Replaces the `time` module. `sleep` advances `seconds` and returns at once."""

    seconds = 0

    def monotonic(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += seconds


class InterruptedStream(io.BytesIO):
    """Raises ConnectionResetError instead of reporting the end of the stream."""

    def read(self, size=-1):
        if chunk := super().read(size):
            return chunk
        raise ConnectionResetError


def check_round_trip(files):
    """Assert that `files` writes, lists, reads and deletes files of several sizes."""
    data = random.Random(0).randbytes(17 * 2**20)
    files.write_file("a+b/large", data)
    files.write_stream("a+b/stream", io.BytesIO(data[3:]), data[:3])
    files.write_files({"a+b/c/empty": bytes}, lambda: None)
    with pytest.raises(ConnectionResetError):
        files.write_stream("a+b/interrupted", InterruptedStream(data))
    assert [files.create_if_absent("a+b/once", value) for value in (b"1", b"2")] == [True, False]
    expected = {"a+b/large": data, "a+b/stream": data, "a+b/c/empty": b"", "a+b/once": b"1"}
    assert (set(files.list_ages("")), files.list_directories("a+b")) == (set(expected), ["c"])
    for path, content in expected.items():
        with files.open_file(path) as file:
            assert (files.read_file(path), file.read()) == (content, content)
            file.seek(len(content) // 2)
            assert file.read(9) == content[len(content) // 2 :][:9]
    files.delete_files([*expected, "missing"])
    for read in (files.read_file, files.open_file):
        with pytest.raises(DataDeleted):
            read("a+b/large")
        with pytest.raises(ValueError, match="not a valid storage path"):
            read("a+b/../large")


def test_round_trip_in_a_directory(tmp_path):
    check_round_trip(ObjectStore(str(tmp_path)))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_round_trip_on_a_real_s3_server(tmp_path):
    with run_s3_server(tmp_path) as address:
        check_round_trip(ObjectStore(f"{address}/prefix/"))


def test_directory_listings_tolerate_stray_entries(tmp_path):
    files, parent = ObjectStore(str(tmp_path)), tmp_path / "datasets"
    expected = {f"datasets/{name}" for name in ("a/1.json", ".DS_Store", "#recycle/._1.json")}
    for path in expected:
        files.write_file(path, b"1")
    for name in (os.fsdecode(b"caf\xe9"), "Icon\r", "line\nbreak"):
        (parent / name).mkdir()
        (parent / name / "file").touch()
        (parent / "a" / name).touch()
    for name, target in {"broken": "missing", "loop": "loop", "a/cycle": ".."}.items():
        (parent / name).symlink_to(target)
    os.mkfifo(parent / "fifo")
    assert set(files.list_ages("")) == set(files.list_ages("datasets")) == expected
    assert (files.list_directories(""), files.list_directories("datasets")) == (
        ["datasets"],
        ["#recycle", "a"],
    )
    for path in ("datasets/.DS_Store", "datasets/broken", "datasets/loop"):
        assert (
            files.list_ages(path),
            files.list_ages(f"{path}/x"),
            files.list_directories(path),
        ) == ({}, {}, [])
        files.delete_files([f"{path}/x"])
        with pytest.raises(DataDeleted):
            files.read_file(f"{path}/x")
    with pytest.raises(Unavailable):
        files.create_if_absent("datasets/broken", b"1")


def test_bucket_listings_tolerate_stray_keys(mock_s3, bucket):
    expected = {f"datasets/{name}" for name in ("a/1.json", ".DS_Store", "#recycle/._1.json")}
    stray_keys = ["", "a/", "a/manifests/", "/b", "../c", "Icon\r", "bell\a/file"]
    mock_s3.objects = dict.fromkeys([*expected, *(f"datasets/{key}" for key in stray_keys)], b"")
    assert set(bucket.list_ages("datasets")) == expected
    assert bucket.list_directories("datasets") == ["#recycle", "a"]


def test_only_own_expired_temporary_files_are_deleted(tmp_path, caplog):
    abandoned, recent = (f".stratmine-tmp/{digit * 32}.tmp" for digit in "ab")
    foreign = ["notes/Game #3.SC2Replay", "notes/take#1", ".stratmine-tmp/notes.tmp"]
    for path in (abandoned, recent, *foreign):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).touch()
        if path != recent:
            os.utime(tmp_path / path, (0, 0))
    with caplog.at_level(logging.INFO, "stratmine"):
        ObjectStore(str(tmp_path)).delete_temporary_files("", 3600)
    remaining = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*")}
    assert remaining == {recent, *foreign}
    assert [record.fields["path"] for record in caplog.records] == [abandoned]


def test_a_partial_write_is_only_in_the_temporary_directory(tmp_path):
    directories = set()

    class ObservingStream(io.BytesIO):
        def read(self, size=-1):
            directories.update(path.parent.name for path in tmp_path.rglob("*") if path.is_file())
            return super().read(size)

    ObjectStore(str(tmp_path)).write_stream("uploads/1", ObservingStream(b"data"))
    assert directories == {".stratmine-tmp"}


def test_a_large_stream_is_stored_only_if_every_fsync_succeeds(tmp_path, monkeypatch):
    monkeypatch.setattr(directory_backend, "_SYNC_INTERVAL_BYTES", 2**20)
    files, content = ObjectStore(str(tmp_path)), random.Random(0).randbytes(5 * 2**20 + 1)
    files.write_stream("uploads/0", io.BytesIO(content))
    assert files.read_file("uploads/0") == content
    errors = [OSError(errno.ENOSPC, "No space left on device")]

    def fail_first_fsync(descriptor):
        if errors:
            raise errors.pop()

    monkeypatch.setattr(os, "fsync", fail_first_fsync)
    with pytest.raises(StorageFull):
        files.write_stream("uploads/1", io.BytesIO(content))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["0"]


def test_use_reserve_writes_to_a_full_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "RESERVE_BYTES", 2**62)
    files = ObjectStore(str(tmp_path))
    for write in (files.write_file, files.create_if_absent):
        with pytest.raises(StorageFull):
            write(write.__name__, b"1")
        write(write.__name__, b"2", use_reserve=True)
        assert files.read_file(write.__name__) == b"2"


def test_a_disk_read_error_is_not_reported_as_a_corrupt_zip(tmp_path, monkeypatch):
    def fail_read(*arguments):
        raise OSError(errno.EIO, "Input/output error")

    with zipfile.ZipFile(tmp_path / "file", "w") as archive:
        archive.writestr("member", b"1")
    monkeypatch.setattr(os, "pread", fail_read)
    with pytest.raises(Unavailable), ObjectStore(str(tmp_path)).open_file("file") as file:
        zipfile.ZipFile(file)


def test_delete_needs_no_bulk_call(mock_s3, bucket):
    mock_s3.objects = {"a": b"1", "b": b"2", "c": b"3"}
    bucket.delete_files(["a", "missing", "b"])
    assert mock_s3.objects == {"c": b"3"}


@pytest.mark.parametrize("stored", [{}, {"manifest": b"other"}])
def test_a_conditional_write_is_retried_after_a_409(mock_s3, bucket, stored):
    faults = iter([(409, "ConditionalRequestConflict")] * 2)
    mock_s3.objects, mock_s3.inject_fault = dict(stored), lambda request: next(faults, None)
    assert bucket.create_if_absent("manifest", b"own") == (not stored)
    assert mock_s3.objects == (stored or {"manifest": b"own"})


def test_a_create_whose_response_was_lost_succeeds(mock_s3, bucket):
    def store_then_fail(request):
        if not mock_s3.objects:
            mock_s3.objects["manifest"] = request.body
            return 500, "InternalError"
        return None

    mock_s3.inject_fault = store_then_fail
    assert bucket.create_if_absent("manifest", b"own")


def test_retries_outlast_several_seconds_of_slow_down(mock_s3, bucket, monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(s3_backend, "time", clock)
    mock_s3.inject_fault = lambda request: SLOW_DOWN if clock.seconds < 5 else None
    bucket.write_file("file", b"1")
    assert mock_s3.objects == {"file": b"1"}


def test_a_transfer_that_makes_progress_outlasts_every_timeout(mock_s3, bucket, monkeypatch):
    for name in ("SOCKET_TIMEOUT_SECONDS", "RETRY_TIMEOUT_SECONDS"):
        monkeypatch.setattr(s3_backend, name, 1.5)
    mock_s3.objects["file"], mock_s3.seconds_per_byte = bytes(32), 0.06
    assert bucket.read_file("file") == bytes(32)
    assert len(mock_s3.request_headers) == 1


@pytest.mark.parametrize("parse", [zipfile.ZipFile, pq.read_table])
def test_a_503_during_a_read_is_raised_even_if_the_parser_catches_it(
    mock_s3, bucket, monkeypatch, parse
):
    monkeypatch.setattr("worker.storage.s3_backend.RETRY_TIMEOUT_SECONDS", 0.1)
    mock_s3.objects["file"] = bytes(100)
    mock_s3.inject_fault = lambda request: SLOW_DOWN if request.command == "GET" else None
    with pytest.raises(Unavailable), bucket.open_file("file") as file, suppress(Exception):
        parse(file)


@pytest.mark.parametrize("failing_range", ["central directory", "member"])
def test_a_503_fails_a_replay_import_instead_of_skipping_the_file(
    mock_s3, bucket, monkeypatch, failing_range
):
    monkeypatch.setattr("worker.storage.s3_backend.RETRY_TIMEOUT_SECONDS", 0)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("game.SC2Replay", bytes(2**18))
    mock_s3.objects["file"], faults = buffer.getvalue(), iter([SLOW_DOWN])

    def fail_once(request):
        offset = int(request.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        is_in_range = 0 < offset < 2**18 if failing_range == "member" else offset > 2**18
        return next(faults, None) if is_in_range else None

    mock_s3.inject_fault = fail_once
    with pytest.raises(Unavailable):
        read_replays(expand_uploads([("games.zip", lambda: bucket.open_file("file"))]), Budget(1))


def test_a_mistyped_bucket_is_named_by_every_operation(mock_s3):
    files = ObjectStore("s3://gmaes/data")
    for operation in (
        files.read_file,
        files.open_file,
        files.list_ages,
        files.list_directories,
        lambda path: files.write_file(path, b"1"),
        lambda path: files.create_if_absent(path, b"1"),
        lambda path: files.delete_files([path]),
    ):
        with pytest.raises(Unavailable, match="bucket 'gmaes' does not exist"):
            operation("file")


@pytest.mark.parametrize(
    ("fault", "expected_type", "expected_text"),
    [
        ((403, "InvalidAccessKeyId"), Unavailable, "InvalidAccessKeyId.*credentials"),
        ((403, "QuotaExceeded"), StorageFull, "quota"),
        ((507, "XMinioStorageFull"), StorageFull, "full"),
        ((501, "NotImplemented"), Unavailable, "If-None-Match"),
        ((400, "BadRequest"), Unavailable, "log"),
    ],
)
def test_errors_are_classified_by_status_and_code(
    mock_s3, bucket, fault, expected_type, expected_text
):
    mock_s3.inject_fault = lambda request: fault
    with pytest.raises(expected_type, match=expected_text):
        bucket.create_if_absent("datasets/quota/manifest", b"1")


def test_aws_profile_supplies_credentials_and_region(mock_s3, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        "[profile studio]\nregion = eu-north-1\naws_access_key_id = profile-key\n"
        "aws_secret_access_key = profile-secret\naws_session_token = profile-token\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "studio")
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION"):
        monkeypatch.delenv(f"AWS_{name}")
    ObjectStore("s3://games").write_file("file", b"1")
    (headers,) = mock_s3.request_headers
    assert "Credential=profile-key/" in headers["Authorization"]
    assert "/eu-north-1/" in headers["Authorization"]
    assert headers["X-Amz-Security-Token"] == "profile-token"
    monkeypatch.setenv("AWS_PROFILE", "stduio")
    with pytest.raises(Unavailable, match=r"stduio.*AWS_PROFILE"):
        ObjectStore("s3://games").read_file("file")
