"""The count of the rows that a mapping's `skip` drops."""

import io
import zipfile

import pytest

import mining
from mining.analyses.summary.report import summarize_dataset
from mining.io.readers import ReadOptions, read_batches
from mining.runtime import limits
from mining.runtime.errors import InvalidData
from mining.runtime.limits import Budget

COLUMNS = {"game": "game", "action": "action", "result": "result", "skip": {"status": ["live"]}}


def build_log(game_indices):
    """Return a log with two rows for each game. Every third game has the status `live`."""
    lines = [
        f"g{index},{result},{action},{'final' if index % 3 else 'live'}\n"
        for index in game_indices
        for result, action in (("win", "Owl"), ("loss", "Fox"))
    ]
    return "".join(["game,result,action,status\n", *lines]).encode()


def build_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for filename, data in files.items():
            archive.writestr(filename, data)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("batch_bytes", [2000, 2**26])
def test_skipped_rows_are_counted_once_across_batches(monkeypatch, batch_bytes):
    monkeypatch.setattr(limits, "BATCH_BYTES", batch_bytes)
    file = io.BytesIO(build_log(range(300)))
    batches = list(read_batches(file, None, ReadOptions(columns=COLUMNS), None, Budget()))
    assert (len(batches) > 1) == (batch_bytes == 2000)
    assert sum(map(len, batches)) == 200
    assert sum(batch.skipped_row_count for batch in batches) == 200


def test_summary_counts_the_skipped_rows_of_all_tables():
    files = {"a.csv": build_log(range(9)), "b.csv": build_log([9])}
    assert summarize_dataset(mining.read(build_zip(files), columns=COLUMNS)).skipped_rows == 8


def test_skipped_rows_of_joined_tables_are_counted():
    files = {"games.csv": b"game,map\ng1,A\ng2,B\ng3,test\n", "log.csv": build_log([1, 2, 3])}
    columns = {
        "table": "games.csv",
        "game": "game",
        "skip": {"map": ["test"]},
        "join": {"log.csv": COLUMNS},
    }
    games = mining.read(build_zip(files), columns=columns)
    assert (len(games), games.skipped_row_count) == (2, 3)


def test_error_names_skip_if_it_drops_every_row():
    with pytest.raises(InvalidData, match="`skip` drops every row"):
        mining.read(io.BytesIO(build_log([0, 3])), columns=COLUMNS)
