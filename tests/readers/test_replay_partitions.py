import os
import signal
from dataclasses import replace
from functools import partial
from time import monotonic, sleep

import billiard
import numpy as np
import psutil
import pytest

import mining
from mining.schema.serialization import to_json_value
from mining.starcraft.replays import pool
from mining.starcraft.replays.batch import read_replays
from mining.starcraft.replays.files import File, list_directory_files, select_new_games
from tests.readers.test_replays import REPLAYS, is_running
from tests.shared_data import needs_data

pytestmark = needs_data


def list_files():
    """Return three partitions of files, with a duplicate and a bad file in different ones."""
    files = list_directory_files(REPLAYS / "edge")
    original = next(file for file in files if file.name == "random-race.SC2Replay")
    return [replace(original, name="copy"), File("notes", 4, lambda: b"text"), *files]


def describe_batch(batch):
    games, events = batch.games, batch.games.events
    columns = {**games.columns, **events.labels, "action": events.action}
    arrays = [games.digests, events.offsets, events.side, events.time, events.value]
    arrays += [column.codes for column in columns.values()]
    return {
        "ids": games.ids,
        "arrays": [(array.dtype, np.ascontiguousarray(array).tobytes()) for array in arrays],
        "values": {name: column.values for name, column in columns.items()},
        "files": [(id, file.name) for id, file in batch.files.items()],
        "report": to_json_value(select_new_games(None, batch)[1]),
    }


@pytest.fixture
def started_readers(monkeypatch):
    """The reader processes that the test starts."""
    readers, create_reader = [], pool._ReaderProcess

    def record_reader():
        readers.append(create_reader())
        return readers[-1]

    monkeypatch.setattr(pool, "_idle_readers", [])
    monkeypatch.setattr(pool, "_ReaderProcess", record_reader)
    yield readers
    for reader in readers:
        reader.stop_process()


@pytest.mark.parametrize("threads", [1, 2])
def test_result_is_independent_of_partition_order_and_serialization(threads):
    def compute_in_reverse(partitions):
        assert partitions.count > 2
        indices = reversed(range(partitions.count))
        blobs = [partitions.serialize(partitions.compute(index)) for index in indices]
        return [partitions.deserialize(blob) for blob in reversed(blobs)]

    expected = read_replays(list_files(), mining.Budget())
    budget = mining.Budget(threads=threads, map_partitions=compute_in_reverse)
    assert describe_batch(read_replays(list_files(), budget)) == describe_batch(expected)
    reasons = {entry.file: entry.reason for entry in expected.skipped}
    assert reasons["notes"] == "It is not a StarCraft II replay."
    assert reasons["random-race.SC2Replay"] == "It is the same game as copy."


def test_assistant_reads_only_its_partitions_and_reuses_its_reader(started_readers):
    read_indices = []

    def read_file(index):
        read_indices.append(index)
        return b"text"

    def compute_and_exit(indices, partitions):
        for index in indices:
            partitions.compute(index)
        raise InterruptedError

    files = [File(str(index), 4, partial(read_file, index)) for index in range(40)]
    for indices, reader_count in ([], 0), ([1], 1), ([2, 4], 1):
        budget = mining.Budget(threads=1, map_partitions=partial(compute_and_exit, indices))
        with pytest.raises(InterruptedError):
            read_replays(files, budget)
        assert len(started_readers) == reader_count
    assert read_indices == [*range(8, 24), *range(32, 40)]


def read_and_block(sender):
    batch = read_replays(list_directory_files(REPLAYS / "2012")[:2], mining.Budget(threads=2))
    sender.send(len(batch.games))
    signal.pause()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_readers_start_in_a_daemonic_process_and_exit_when_it_is_killed():
    receiver, sender = billiard.Pipe(duplex=False)
    context = billiard.get_context("fork")
    parent = context.Process(target=read_and_block, args=[sender], daemon=True)
    parent.start()
    try:
        assert receiver.poll(60)
        assert receiver.recv() == 2
        children = psutil.Process(parent.pid).children()
    finally:
        os.kill(parent.pid, signal.SIGKILL)
        parent.join()
    deadline = monotonic() + 10
    while any(map(is_running, children)) and monotonic() < deadline:
        sleep(0.02)
    assert len(children) == 2
    assert not any(map(is_running, children))
