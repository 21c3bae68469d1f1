"""Formats of tables, `columns` and `tag`."""

import gzip
import io
import json
import random
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mining
from mining.model.games.events import UNTIMED
from mining.runtime import limits
from mining.runtime.errors import InvalidData, InvalidSpec, TooLarge
from tests.readers.fuzz import zip_of
from tests.readers.test_sides import list_side_values
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data

CHESS = {
    "result": "Result",
    "moves": "Moves",
    "sides": {
        "white": {"player": "White", "rating": "WhiteElo"},
        "black": {"player": "Black", "rating": "BlackElo"},
    },
}
HEADER = "Event,Round,White,Black,Result,WhiteElo,BlackElo,Moves"
GAMES = ["Open,1,Zoë,Ann,0-1,2100,,e4 c5 Nf3", "Open,2,Zoë,Bob,1/2-1/2,2100,1900,d4"]


def join_lines(*lines):
    return "\n".join(lines).encode()


def generate_log(seed):
    rng, rows = random.Random(seed), []
    for game in range(1, 21):
        results = rng.choice([("win", "loss"), ("loss", "win"), ("draw", "draw")])
        names, size = iter(rng.sample(["Ann", "Bö", "Cat", "Dan", "Eve"], 4)), 1 + seed % 2
        day = datetime(2024, 1, game, 12)
        for seat, result in zip(("blue", "red"), results, strict=True):
            for _ in range(size):
                participant = [game, next(names), seat, result, rng.choice([None, 1500, 1720]), day]
                times = [None, *(rng.randrange(9000) / 10 for _ in range(3))]
                rows += [[*participant, time, rng.choice("abc")] for time in times]
    column_names = ["game", "player", "side", "result", "rating", "date", "time", "action"]
    return pd.DataFrame(rows, columns=column_names)


def write_to_buffer(write, **options):
    write(file := io.BytesIO(), **options)
    return io.BytesIO(file.getvalue())


def encode_csv(frame):
    return frame.to_csv(index=False).encode()


FORMS = {
    "pandas": lambda log: log,
    "shuffled": lambda log: log.sample(frac=1, random_state=0),
    "indexed": lambda log: log.set_index("game"),
    "categories": lambda log: log.astype(
        {"result": pd.CategoricalDtype(["?!", "win", "loss", "draw"]), "player": "category"}
    ),
    "float32": lambda log: log.astype({"time": "float32", "rating": "Int16", "game": float}),
    "durations": lambda log: log.assign(time=pd.to_timedelta(log.time, "s")),
    "zoned": lambda log: log.assign(date=log.date.dt.tz_localize("UTC").dt.tz_convert("Etc/GMT-9")),
    "minutes": lambda log: log.assign(time=log.time / 60).rename(columns={"time": "Time (min)"}),
    "milliseconds": lambda log: log.assign(time_ms=log.time * 1000).drop(columns="time"),
    "nested": lambda log: log.assign(notes=[[1]] * len(log), empty=None),
    "polars": lambda log: pl.from_pandas(log),
    "enum": lambda log: pl.from_pandas(log).cast({"side": pl.Enum(["red", "blue"])}),
    "arrow": lambda log: pa.Table.from_batches(pa.table(log).to_batches(7)),
    "text file": lambda log: io.StringIO(log.to_csv()),
    "parquet": lambda log: write_to_buffer(log.to_parquet, row_group_size=30),
    "polars parquet": lambda log: write_to_buffer(pl.from_pandas(log).write_parquet),
    "gzip": lambda log: io.BytesIO(gzip.compress(log.to_parquet())),
    "xlsx": lambda log: write_to_buffer(log.to_excel, startrow=3, startcol=1, index=False),
    "zip": lambda log: io.BytesIO(
        zip_of(
            {
                "a.parquet": log[log.game > 12].to_parquet(),
                "b/c.csv": encode_csv(log[log.game < 6]),
                "d.xlsx": write_to_buffer(log[log.game.between(4, 13)].to_excel).read(),
                "__MACOSX/b/._c.csv": b"\0",
                "README.txt": b"Games",
            }
        )
    ),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_log_changes_nothing(form, seed):
    log = generate_log(seed)
    assert mining.read(FORMS[form](log)).version == parse_upload(encode_csv(log)).version


@pytest.mark.parametrize("seed", range(4))
def test_an_added_column_changes_no_game(seed):
    log = generate_log(seed)
    points = log.result.map({"win": 3, "draw": 1, "loss": 0})
    plain, more = mining.read(log), mining.read(log.assign(points=points, round=2))
    assert (plain.ids, list_side_values(plain), plain.clock) == (
        more.ids,
        list_side_values(more),
        more.clock,
    )
    for name in ("side", "time"):
        assert np.array_equal(getattr(plain.events, name), getattr(more.events, name))


def test_a_row_may_be_a_game():
    games = parse_upload(join_lines(HEADER, GAMES[0]), columns=CHESS)
    assert (list_side_values(games), list_side_values(games, "rating")) == (
        [["Ann", "Zoë"]],
        [["", "2100"]],
    )
    assert (list_side_values(games, "side"), list_side_values(games, "event")) == (
        [["black", "white"]],
        [["Open"] * 2],
    )
    assert (games.clock, games.events.time.tolist()) == ("turns", [1, 2, 3])
    assert games.events.side.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (join_lines(HEADER, *GAMES[::-1], ",,,,,,,", HEADER), {}),
        (join_lines(HEADER, *GAMES).decode().encode("cp1252"), {"charset": "cp1252"}),
        (join_lines(HEADER, *GAMES).replace(b"0-1", b"black"), {}),
        (join_lines(HEADER, *GAMES).replace(b"0-1", b"Ann").replace(b"1/2-1/2", b"draw"), {}),
        (
            join_lines(HEADER, *GAMES),
            {"columns": CHESS | {"sides": dict(reversed(CHESS["sides"].items()))}},
        ),
        (join_lines(HEADER, *GAMES, "Total,3,,,,4200,1900,").replace(b",1,", b",1.0,"), {}),
        (join_lines(HEADER, *GAMES).replace("ë".encode(), "e\u0308".encode()), {}),
        (zip_of({"a.csv": join_lines(HEADER, *GAMES), "b.csv": join_lines(HEADER, GAMES[1])}), {}),
        (pd.read_csv(io.BytesIO(join_lines(HEADER, *GAMES))).iloc[:, ::-1].to_parquet(), {}),
    ],
    ids=range(9),
)
def test_a_game_is_known_by_its_content(data, options):
    clean = parse_upload(join_lines(HEADER, *GAMES), columns=CHESS)
    assert parse_upload(data, **{"columns": CHESS} | options).version == clean.version


def test_a_stray_word_among_ratings_is_an_unknown_one():
    games = parse_upload(
        join_lines(HEADER, GAMES[0].replace("2100,,", "2100,unrated,"), GAMES[1]), columns=CHESS
    )
    assert games.version == parse_upload(join_lines(HEADER, *GAMES), columns=CHESS).version


def test_numbers_comments_and_results_are_no_moves():
    row = GAMES[0].replace("e4 c5 Nf3", "1. e4 {best by test} 1... c5 $1  2.Nf3 0-1")
    games = parse_upload(join_lines(HEADER, row), columns=CHESS)
    assert [games.actions[code][1] for code in games.events.action.codes] == ["e4", "c5", "Nf3"]


def test_sides_may_list_players_and_picks():
    side_columns = {s: {"player": [f"{s}1", f"{s}2"], "action": [f"{s}x", f"{s}y"]} for s in "ab"}
    side_columns["a"] |= {"result": "won", "rating": ["r1", "r2"]}
    rows = ["g,0,Q,P,R,,k,l,m,,10,20", "h,1,Q,P,R,,k,l,m,,,", "h,0,Q,P,R,,k,l,m,,,"]
    with pytest.warns(mining.LeftOut, match="h: several rows that differ"):
        games = mining.read(
            io.BytesIO(join_lines("id,won,a1,a2,b1,b2,ax,ay,bx,by,r1,r2", *rows)),
            columns={"game": "id", "sides": side_columns},
        )
    assert (list_side_values(games), list_side_values(games, "rating")) == (
        [["R", "P+Q"]],
        [["", "15"]],
    )
    assert (games.events.side.tolist(), set(games.events.time)) == ([1, 1, 0], {UNTIMED})


def test_a_log_may_list_actions():
    games = parse_upload(
        join_lines("id,b1,b2", "g,x,y", "h,x,"), columns={"game": "id", "action": ["b1", "b2"]}
    )
    assert np.diff(games.events.offsets).tolist() == [2, 1]


def test_a_header_error_shows_a_value_that_works():
    with pytest.raises(InvalidData, match=r"Line 1: .* starting from") as exception_info:
        parse_upload(join_lines(HEADER, *GAMES), columns={"game": "Site"})
    columns = json.loads(exception_info.value.errors["columns"][0])
    assert len(parse_upload(join_lines(HEADER, *GAMES), columns=columns)) == len(GAMES)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"columns": CHESS | {"moves": "Mvs"}}, InvalidData, "no column for 'Mvs'"),
        ({"columns": CHESS | {"result": "Event"}}, InvalidData, "Line 2: the result 'Open'"),
        ({"columns": {"plyer": "White"}}, InvalidSpec, "Did you mean 'player"),
        ({"columns": {"game": 1}}, InvalidSpec, "columns.game"),
        ({"columns": {"moves": "Moves"}}, InvalidSpec, "needs `sides`"),
        ({"columns": {"sides": {"a": {}}}}, InvalidSpec, "Name two sides"),
        ({"columns": CHESS, "tag": "TSL8"}, InvalidSpec, "a name and a value"),
        ({"columns": CHESS, "tag": "Event:TSL8"}, InvalidSpec, "a column's name"),
    ],
)
def test_a_wrong_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        parse_upload(join_lines(HEADER, *GAMES), **options)


def test_a_tag_is_an_attribute():
    assert (
        list_side_values(
            parse_upload(join_lines("game,action", "g,a"), tag="event:TSL:8"), "event"
        )[0][0]
        == "TSL:8"
    )


def test_a_fault_names_its_file_and_row():
    log = pd.DataFrame({"game": ["g", "g"], "time": ["1", "x"], "action": "a"})
    with pytest.raises(InvalidData, match="Row 2: the time 'x'"):
        mining.read(log)
    with pytest.raises(InvalidData, match=r"b\.xlsx: Row 5: the time 'x'"):
        parse_upload(zip_of({"b.xlsx": write_to_buffer(log.to_excel, startrow=2).read()}))
    with pytest.raises(InvalidData, match=r"'g' has other rows in a\.csv than in b\.csv"):
        parse_upload(
            zip_of({"a.csv": encode_csv(log[:1]), "b.csv": encode_csv(log[:1].assign(time=5))})
        )


def test_every_sheet_with_a_header_is_read():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the season"])
    for game, time in [(1, timedelta(seconds=90)), (2, datetime(1, 1, 1, 0, 1, 30).time())]:
        sheet = book.create_sheet()
        sheet.append(["Game", "Won", "Time", "Action"])
        sheet.append([game, True, time, "a"])
    clean = parse_upload(join_lines("game,result,time,action", "1,win,90,a", "2,win,90,a"))
    assert mining.read(write_to_buffer(book.save)).version == clean.version


@pytest.mark.parametrize("form", ["parquet", "xlsx", "zip", "gzip"])
def test_what_unpacks_too_far_is_refused(form, monkeypatch):
    file = FORMS[form](generate_log(0))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 3000)
    with pytest.raises(TooLarge):
        mining.read(file)


@needs_data
def test_real_chess_tables():
    files = {path.name: path.read_bytes() for path in DATA_DIRECTORY.glob("tables/chess-*.csv")}
    assert len(parse_upload(zip_of(files), columns=CHESS, charset="latin-1")) == 16_614
    games = parse_upload(files["chess-kasparov.csv"], columns=CHESS, charset="latin-1")
    winners = [
        pair[0]
        for pair, has in zip(list_side_values(games, "side"), games.decided, strict=True)
        if has
    ]
    assert (len(games), games.drawn.sum()) == (2128, 869)
    assert (winners.count("white"), winners.count("black")) == (857, 401)


@needs_data
def test_real_league_of_legends_matches():
    path = DATA_DIRECTORY / "tables/lol-matches.csv"
    games = mining.read(path)
    assert (len(games), [pair[0] for pair in list_side_values(games, "side")].count("blue")) == (
        7620,
        4146,
    )
    picks = games.events.side[games.events.action.evaluate_predicate("action\tMalzahar".__eq__)]
    assert (len(picks), (picks == 0).sum()) == (638, 375)


@needs_data
def test_the_example_joins_bans_and_kills():
    example = Path(__file__).parents[2] / "examples/league_of_legends.py"
    if not example.exists():
        pytest.skip("a sanitized copy has no examples")
    files = (
        DATA_DIRECTORY / f"tables/lol-{name}" for name in ("matches.csv", "bans.csv", "kills.zip")
    )
    output = subprocess.check_output([sys.executable, example, *files], text=True)
    assert output.startswith("<7,620 games")
