"""The loops of table import, against the standard library's CSV writer and NumPy."""

import csv
import io
import random

import numpy as np
import pytest

from mining import _engine


def parse_csv(text, column_count, max_row_count=100):
    """Return the rows that `_engine.parse_csv` finds, and the rest of its result."""
    codes = np.empty((column_count, max_row_count), np.int16)
    value_counts = np.empty(column_count, np.int32)
    offsets = np.empty((column_count, max_row_count + 1), np.int32)
    values = np.empty(len(text), np.uint8)
    # Unlike bytes, an array has no terminator that would hide a read past its end.
    row_count, *status = _engine.parse_csv(
        np.frombuffer(text, np.uint8).copy(), b",", 1, codes, value_counts, offsets, values
    )
    columns, data = [], values.tobytes()
    for column_codes, column_offsets, value_count in zip(codes, offsets, value_counts, strict=True):
        bounds = (column_offsets[code : code + 2] for code in column_codes[:row_count])
        columns.append([data[start:end].decode() for start, end in bounds])
        data = data[column_offsets[value_count] :]
    return list(map(list, zip(*columns, strict=True))), *status


@pytest.mark.parametrize("seed", range(30))
def test_parse_csv_inverts_the_standard_writer(seed):
    rng = random.Random(seed)
    cells = ["", "a", "ab", "é", " ", '"', '""', 'a"', "a,b", ",", "a\nb", "\r\n"]
    cells += ["a\0", *("x" * length for length in (7, 8, 9, 15, 16, 17)), "x" * 14 + "y"]
    column_count, line_end = rng.randint(1, 4), rng.choice(["\n", "\r\n", "\r"])
    rows = [rng.choices(cells, k=column_count) for _ in range(60)]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file := io.StringIO(), lineterminator=line_end, quoting=quoting).writerows(rows)
    text = file.getvalue().removesuffix(line_end * (seed % 2)).encode()
    assert parse_csv(text, column_count) == (rows, len(text), 0, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"", ([], 0, 0, 0)),
        (b"\n \t\n,,,\n,\n\x1a", ([["", ""]], 11, 0, 0)),
        (b'5" gun,"a" \n', ([['5" gun', "a "]], 12, 0, 0)),
        (b'a,"b', ([["a", "b"]], 4, 0, 0)),
        (b"a,b\nc\nd,e", ([["a", "b"]], 5, 1, 4)),
        (b'a,b,"c,d",\n', ([], 10, 4, 0)),
        (b"a,b\na,b\na,b\n", ([["a", "b"]] * 2, 8, 0, 0)),
    ],
)
def test_parse_csv_skips_blank_rows_and_stops_at_a_malformed_row_or_the_limit(text, expected):
    assert parse_csv(text, 2, max_row_count=2) == expected


def group_rows(columns):
    groups, first_rows = np.empty((2, len(columns[0])), np.int32)
    keys = tuple(column.view(np.uint8) for column in columns)
    return groups, first_rows[: _engine.group_equal_rows(keys, groups, first_rows)]


@pytest.mark.parametrize("row_count", [0, 1, 4096, 10_000])
@pytest.mark.parametrize("value_count", [1, 2, 100])
def test_rows_of_a_group_are_equal(row_count, value_count):
    rng = np.random.default_rng(row_count)
    columns = [rng.integers(value_count, size=row_count, dtype=f"i{n}") for n in (1, 2, 4, 8)]
    groups, first_rows = group_rows(columns)
    assert np.array_equal(first_rows, np.unique(groups, return_index=True)[1])
    assert all(np.array_equal(column[first_rows][groups], column) for column in columns)


@pytest.mark.parametrize("column_count", [2, 3, 300])
def test_rows_whose_bits_exceed_a_key_are_compared(column_count):
    rng = np.random.default_rng(column_count)
    # Each column varies in 32 bits, so the third overlaps the first in a key.
    columns = [np.zeros(3000, np.uint32) for _ in range(column_count)]
    for index in (0, 1, -1):
        columns[index] = rng.integers(2, size=3000, dtype=np.uint32) << 31
    groups, first_rows = group_rows(columns)
    assert all(np.array_equal(column[first_rows][groups], column) for column in columns)


def test_alternating_players_make_few_groups():
    rows = np.arange(10_000)
    assert 200 <= len(group_rows([rows // 100, rows % 2])[1]) < 400


@pytest.mark.parametrize(("row_count", "game_count"), [(0, 0), (1, 3), (999, 1), (5000, 300)])
@pytest.mark.parametrize("sorted_key_count", [0, 1, 2])
def test_sort_equals_lexsort(row_count, game_count, sorted_key_count):
    rng = np.random.default_rng(row_count)
    games = rng.integers(game_count, size=row_count, dtype=np.int32)
    times = rng.choice([-np.inf, -1, 0, 0.5, 1e9, 1e9 + 1e-6], row_count)
    if sorted_key_count:
        rows = np.lexsort((times, games)[-sorted_key_count:])
        games, times = games[rows], times[rows]
    offsets, order = np.empty(game_count + 1, np.int64), np.arange(row_count)
    has_order = _engine.sort_by_game_and_time(games, times, offsets, order)
    assert has_order == (row_count > 1 and sorted_key_count < 2)
    assert np.array_equal(order, np.lexsort((times, games)))
    assert np.array_equal(offsets, np.searchsorted(games[order], np.arange(game_count + 1)))


def test_malformed_arrays_are_rejected():
    with pytest.raises(ValueError, match="output buffers"):
        parse_csv(b"a", 1, max_row_count=2**15)
    with pytest.raises(ValueError, match="key column"):
        group_rows([np.zeros(2), np.zeros(3)])
    with pytest.raises(ValueError, match="rows"):
        _engine.sort_by_game_and_time(np.int32([1]), np.zeros(1), np.int64([0, 0]), np.int64([0]))
