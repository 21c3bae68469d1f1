"""Logs with several blocks of text, several Arrow chunks and more values than int16 can index."""

import io

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import mining
from mining.io.readers import ReadOptions, parse_dataset, read_batches
from mining.io.readers.tables import delimited
from mining.model.games.table import InMemoryGames
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge


def build_log(ids):
    """Return a log with a winner's and a loser's row for each of `ids`."""
    games = np.repeat(ids, 2)
    # The first half has few distinct actions, and the second a new one on every row.
    actions = np.where(np.arange(len(games)) < len(ids), 0, np.arange(len(games)))
    results = ["win", "loss"] * len(ids)
    return pa.table({"game": games, "result": results, "action": [f"a{n}" for n in actions]})


def serialize_log(table, format):
    file = io.BytesIO()
    if format == "csv":
        csv.write_csv(table, file)
    else:
        parquet.write_table(table, file, row_group_size=len(table) // 2)
    return file.getvalue()


def read_in_batches(data):
    batches = read_batches(io.BytesIO(data), None, ReadOptions(), None, mining.Budget())
    return InMemoryGames.concatenate(list(batches), {})


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_chunks_with_different_dictionaries_give_the_same_games(format, monkeypatch):
    table = build_log(np.arange(36_000))
    expected, data = mining.read(table), serialize_log(table, format)
    assert parse_dataset(data).version == expected.version
    monkeypatch.setattr(limits, "BATCH_BYTES", 2**21)
    assert read_in_batches(data).version == expected.version


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_game_may_continue_after_ascending_ids(format, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 8000)
    table = build_log(np.r_[0:300, 7, 400:500, 299])
    assert read_in_batches(serialize_log(table, format)).version == mining.read(table).version


def test_an_oversized_game_with_an_integer_id_is_named(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 8000)
    monkeypatch.setattr(limits, "MAX_GAME_ROWS", 400)
    with pytest.raises(TooLarge, match="'8' has more than 400 rows"):
        read_in_batches(serialize_log(build_log([5] + [8] * 300), "parquet"))


@pytest.mark.parametrize("bad_row", ["g,win,soon,a", "g,maybe,1,a", "g,win", ",win,1,a"])
def test_an_error_in_a_later_block_has_its_line(bad_row, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 100)
    rows = [f"g{row // 2},{['win', 'loss'][row % 2]},1,é" for row in range(100)]
    text = "\r\n".join(["game,result,time,action", "", *rows, bad_row, *rows])
    with pytest.raises(InvalidData, match=r"^Line 103: "):
        parse_dataset(text.encode())


def test_the_spelling_of_a_name_is_that_of_most_rows():
    rows = ["1,ANN,win,a"] * 5 + ["2,Ann,win,a", "3,Ann,win,a"]
    rows += [f"{game},Bob,loss,b" for game in "123"]
    games = parse_dataset("\n".join(["game,player,result,action", *rows]).encode())
    assert games.columns["player"].values == ["", "ANN", "Bob"]
