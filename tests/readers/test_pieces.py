"""A log gives the same games whole and in pieces, and the same match-ups without its events."""

import random
import warnings

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import mining
from mining.io.readers.tables import delimited, typed
from mining.library import read_dataset
from mining.runtime.errors import StratmineError

TITLES = ["game", "player", "faction", "result", "time", "action", "kind", "rating", "value"]
# Each updates one row beyond the first piece.
DAMAGES = {
    "none": {},
    "huge time": {"time": 1e30},
    "infinite time": {"time": float("inf")},
    "negative time": {"time": -3.0},
    "Unix time": {"time": 1.7e9},
    "no time": {"time": None},
    "text time": {"time": "soon"},
    "duration": {"time": "1:30"},
    "decimal comma": {"rating": "1500,5"},
    "no action": {"action": None},
    "long action": {"action": "a" * 5000},
    "control character": {"action": "a\x01b"},
    "list of actions": {"action": "['a', 'b']"},
    "level without a value": {"kind": "level"},
    "value without a time": {"value": 3.0, "time": None},
    "value": {"value": 3.0},
    "no game": {"game": None},
    "empty row": dict.fromkeys(TITLES),
    "only an action": dict.fromkeys(TITLES) | {"action": "a1"},
    "repeated header": dict(zip(TITLES, TITLES, strict=True)),
    "totals": dict.fromkeys(TITLES) | {"game": "Total"},
    "third player": {"player": "Zed"},
    "other result": {"result": "draw"},
    "bad result": {"result": "maybe"},
}
CLOCKS = {
    "fractional": lambda rng, index: round(rng.uniform(0, 600), 2),
    "integer": lambda rng, index: rng.randrange(600),
    "turns": lambda rng, index: index + 1,
    "serial days": lambda rng, index: 45_000 + index / 1000,
    "untimed": None,
}


def generate_rows(rng, clock):
    """Return 60 games. `TERRAN` is on more rows than `Terran`, and on fewer sides."""
    rows = []
    for game in range(60):
        sides = [
            {
                "game": f"g{game}",
                "player": f"p{2 * rng.randrange(4) + side}",
                "faction": rng.choice(["Terran", "Zerg", "Protoss"]),
                "result": result,
                "rating": rng.randrange(1000, 2000),
            }
            for side, result in enumerate(rng.sample(["win", "loss"], 2))
        ]
        if is_long := game == 50:
            sides[0]["faction"], sides[1]["faction"] = "TERRAN", "Zerg"
        for index in range(600 if is_long else 8):
            event = {"action": f"a{rng.randrange(4)}", "kind": "unit", "value": None}
            event["time"] = CLOCKS[clock] and CLOCKS[clock](rng, index)
            rows.append(sides[index % 2] | event)
    return rows


def write_log(path, rows, titles):
    columns = {}
    for title in titles:
        cells = [row[title] for row in rows]
        has_text = any(isinstance(cell, str) for cell in cells)
        columns[title] = (
            [None if cell is None else str(cell) for cell in cells] if has_text else cells
        )
    write_table = csv.write_csv if path.suffix == ".csv" else parquet.write_table
    write_table(pa.table(columns), path)


def use_small_pieces(monkeypatch):
    monkeypatch.setattr(typed, "PIECE_ROW_COUNT", 150)
    monkeypatch.setattr(delimited, "PIECE_ROW_COUNT", 150)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 4000)


def record_outcome(function):
    """Return the result of `function` or its error's message, and its warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = function()
        except StratmineError as error:
            result = error.detail
    return result, [str(warning.message) for warning in caught]


def check_equal_outcomes(path, monkeypatch):
    def read_whole():
        games = mining.read(path)
        return games.version, games.reading_decisions

    expected_games = record_outcome(read_whole)
    expected_matchups = record_outcome(lambda: mining.matchups(mining.read(path)))
    use_small_pieces(monkeypatch)
    assert record_outcome(read_whole) == expected_games
    assert record_outcome(lambda: mining.matchups(path)) == expected_matchups


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_row_has_the_same_effect(damage, format, tmp_path, monkeypatch):
    rng = random.Random(damage)
    rows = generate_rows(rng, "fractional")
    rows[rng.randrange(500, 900)].update(DAMAGES[damage])
    titles = TITLES if "value" in DAMAGES[damage] else TITLES[:-1]
    write_log(path := tmp_path / f"log.{format}", rows, titles)
    check_equal_outcomes(path, monkeypatch)


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("clock", CLOCKS)
def test_each_clock_gives_the_same_outcome(clock, is_shuffled, format, tmp_path, monkeypatch):
    rng = random.Random(clock)
    rows = generate_rows(rng, clock)
    if is_shuffled:
        rng.shuffle(rows)
    titles = [title for title in TITLES[:-1] if title != "time" or CLOCKS[clock]]
    write_log(path := tmp_path / f"log.{format}", rows, titles)
    check_equal_outcomes(path, monkeypatch)


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize(("clock", "has_events"), [("fractional", False), ("turns", True)])
def test_events_are_omitted_except_in_turns(clock, has_events, format, tmp_path, monkeypatch):
    rows = generate_rows(random.Random(0), clock)
    write_log(path := tmp_path / f"log.{format}", rows, TITLES[:-1])
    use_small_pieces(monkeypatch)
    games = read_dataset(path, None, None, {}, needs_events=False)
    assert (len(games), games.event_counts.any()) == (60, has_events)
    assert "TERRAN" in games.attributes["faction"].values


@pytest.mark.parametrize("field", ["where", "view"])
def test_a_played_condition_gets_all_events(field, tmp_path, monkeypatch):
    write_log(path := tmp_path / "log.csv", generate_rows(random.Random(0), "fractional"), TITLES)
    use_small_pieces(monkeypatch)
    fields = {field: {"opponent": {"played": [{"action": "a1", "before": 100}]}}}
    assert mining.matchups(path, **fields) == mining.matchups(mining.read(path), **fields)
