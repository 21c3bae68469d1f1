"""Cells keep their values, whatever their type, encoding or Unicode form."""

import io
from decimal import Decimal
from uuid import UUID

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import mining
from mining.runtime.errors import InvalidData

STEAM_IDS = [76561197960265728 + index for index in range(200)]


def build_log(row_count, **columns):
    games = [f"g{index}" for index in range(row_count)]
    return pa.table({"game": games, "action": ["a"] * row_count, **columns})


def write_parquet(table, **options):
    file = io.BytesIO()
    parquet.write_table(table, file, **options)
    return io.BytesIO(file.getvalue())


def get_values(games, name):
    column = games.columns[name]
    return [column.values[code] for code in column.codes[:, 0]]


@pytest.mark.parametrize("convert", [write_parquet, lambda table: table])
@pytest.mark.parametrize("data_type", [pa.decimal128(38, 0), pa.decimal256(40, 2), pa.uint64()])
def test_large_integers_keep_every_digit(convert, data_type):
    table = build_log(200, player=pa.array(STEAM_IDS).cast(data_type))
    assert get_values(mining.read(convert(table)), "player") == list(map(str, STEAM_IDS))


def test_decimal_fractions_keep_every_digit():
    table = build_log(3, stake=[Decimal("1.50"), Decimal("0.12345678901234567891"), None])
    assert get_values(mining.read(table), "stake") == ["1.5", "0.12345678901234567891", ""]


def write_workbook(player):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["game", "action", "player"])
    book.active.append(["g", "a", player])
    book.save(file)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"game": [1, 2], "action": "a", "player": [STEAM_IDS[1], None]}),
        write_parquet(build_log(1, player=[float(2**53 + 1)])),
        write_workbook(float(STEAM_IDS[1])),
        io.BytesIO(b"game,action,player\ng,a,7.65612E+16"),
    ],
    ids=["pandas", "parquet", "xlsx", "csv"],
)
def test_ids_rounded_to_floats_are_rejected(source):
    with pytest.raises(InvalidData, match="rounded to a float"):
        mining.read(source)


def test_integers_above_64_bits_are_rejected_with_the_cause():
    frame = pd.DataFrame({"game": [2**70], "action": "a"})
    with pytest.raises(InvalidData, match="64 bits"):
        mining.read(frame)


@pytest.mark.parametrize("ids", [STEAM_IDS, [2**70, 2**70 + 1]], ids=["64 bits", "71 bits"])
def test_json_integers_keep_every_digit(ids):
    sequences = mining.read(io.BytesIO(f'{{"sequences": [{ids}]}}'.encode()))
    assert sorted(sequences.names) == list(map(str, ids))


@pytest.mark.parametrize("encoding", ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_delta_encoded_text_is_read(encoding):
    table = build_log(2, player=["Ann", "Bob"], time=["1.5", "2"])
    games = mining.read(write_parquet(table, use_dictionary=False, column_encoding=encoding))
    assert get_values(games, "player") == ["Ann", "Bob"]
    assert games.events.time.tolist() == [1.5, 2]


@pytest.mark.parametrize("convert", [write_parquet, lambda table: table])
@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([UUID(int=255).bytes, None], pa.uuid()), [str(UUID(int=255)), ""]),
        (pa.array(['{"a": 1}', None], pa.json_()), ['{"a": 1}', ""]),
        (pa.array([b"\xff\x00", "Zoë".encode(), None]), ["0xff00", "Zoë", ""]),
        (pa.array([b"\xff\x00", None], pa.binary(2)), ["0xff00", ""]),
    ],
    ids=["uuid", "json", "binary", "fixed-size binary"],
)
def test_logical_types_are_read_as_text(convert, array, expected):
    assert get_values(mining.read(convert(build_log(len(array), note=array))), "note") == expected


def test_an_arrow_interval_is_a_duration():
    time = pa.array([(0, 1, 1_500_000_000), None], pa.month_day_nano_interval())
    assert mining.read(build_log(2, time=time)).events.time[0] == 86_401.5


def test_a_parquet_interval_is_a_duration():
    value = b"".join(number.to_bytes(4, "little") for number in (0, 1, 1500))
    table = build_log(1, time=pa.array([value], pa.binary(12)))
    data = write_parquet(table, store_schema=False).getvalue()
    # Arrow cannot write INTERVAL, so add converted_type 21 after the column's name in the footer.
    annotated = data.replace(b"\x18\x04time\x00", b"\x18\x04time\x25\x2a\x00")
    footer_size = int.from_bytes(data[-8:-4], "little") + 2
    file = io.BytesIO(annotated[:-8] + footer_size.to_bytes(4, "little") + b"PAR1")
    assert mining.read(file).events.time.tolist() == [86_401.5]


@pytest.mark.parametrize(
    "variant",
    ["Île\u00a0Nord", "Île \u202fNord", "Île\u3000Nord", "I\u0302le Nord", "\ufeffÎle Nord\u200b"],
)
def test_unicode_variants_are_one_value(variant):
    rows = [f"g,win,{name},{name}" for name in ("Île Nord", variant)]
    games = mining.read(io.BytesIO("\n".join(["game,result,action,map", *rows]).encode()))
    assert get_values(games, "map") == ["Île Nord"]
    assert games.action_names == {"Île Nord"}
