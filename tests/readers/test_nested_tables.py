"""JSON, nested Parquet and DataFrames, PGN, and uploads of several files."""

import gzip
import io
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import mining
from mining.io.readers.tables.json_tables import JsonGroup
from mining.io.readers.tables.typed import read_frame
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge
from tests.readers.fuzz import zip_of
from tests.readers.test_header_detection import read_pieces
from tests.readers.test_sides import list_side_values
from tests.reading import parse_upload

GAMES = [
    {
        "id": number,
        "meta": {"day": "2024-01-02", "tags": ["a", "b"]},
        "teams": [
            {"name": "red", "won": number == 1, "bans": [{"hero": 7}, {"hero": 8}]},
            {"name": "blue", "won": number != 1, "bans": []},
        ],
    }
    for number in (1, 2)
]
TABLES = {
    "": {
        "@row": [1, 2],
        "id": [1, 2],
        "meta.day": ["2024-01-02"] * 2,
        "meta.tags": [["a", "b"]] * 2,
    },
    "teams": {"@row": [1, 1, 2, 2], "name": ["red", "blue"] * 2, "won": [True, False, False, True]},
    "teams.bans": {
        "@row": [1, 1, 2, 2],
        "teams.name": ["red"] * 4,
        "teams.won": [True, True, False, False],
        "hero": [7, 8, 7, 8],
    },
}
FLAT_ROWS = [{"a": "x", "b": 1}, {"a": "y", "b": 2}]
PGN = b'[White "Ann"]\n[Black "Bob"]\n[Result "1-0"]\n\n1. e4 e5 1-0\n\n'
PGN_COLUMNS = {
    "result": "Result",
    "moves": "Moves",
    "sides": {"white": {"player": "White"}, "black": {"player": "Black"}},
}


def encode(value, **options):
    return json.dumps(value, **options).encode()


def encode_lines(values):
    return b"".join(encode(value) + b"\n" for value in values)


def encode_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def read_columns(data, piece_bytes=None):
    tables = read_pieces(data, piece_bytes)
    return {name: pa.concat_tables(pieces).to_pydict() for name, pieces in tables.items()}


@pytest.mark.parametrize("piece_bytes", [None, 40])
@pytest.mark.parametrize(
    "data",
    [
        encode(GAMES),
        encode(GAMES, indent=2).decode().encode("utf-16"),
        encode_lines(GAMES),
        gzip.compress(encode_lines(GAMES).replace(b"\n", b"\r\n\r\n")),
        b"\n".join(encode(game, indent=1) for game in GAMES),
        encode({"count": 2, "data": GAMES}),
        encode({"id": 5, "result": {"matches": GAMES, "players": [{"name": "x"}]}}),
        encode_parquet(GAMES),
    ],
    ids=range(8),
)
def test_nested_games_become_a_root_table_and_child_tables(data, piece_bytes):
    assert read_columns(data, piece_bytes) == TABLES


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_frame_is_flattened_like_json(create_frame):
    tables = read_frame(create_frame(GAMES))
    assert {path: table.cells.to_pydict() for path, table in tables.items()} == TABLES


def test_files_of_one_game_each_make_one_table():
    members = {f"{game['id']}.json": encode(game) for game in GAMES}
    tables = read_columns(zip_of(members | {"heroes.json": encode(FLAT_ROWS)}))
    assert tables.pop("heroes.json") == {"a": ["x", "y"], "b": [1, 2]}
    assert {name.removeprefix("*.json"): table for name, table in tables.items()} == TABLES


@pytest.mark.parametrize("orient", ["columns", "split", "records", "table"])
def test_pandas_json_is_read(orient):
    columns = read_columns(pd.DataFrame(FLAT_ROWS).to_json(orient=orient).encode())[""]
    assert (columns["a"], columns["b"]) == (["x", "y"], [1, 2])


@pytest.mark.parametrize("wrap", [lambda games: games, lambda games: {"n": 2, "games": games}])
def test_the_keys_of_games_become_a_column(wrap):
    data = encode(wrap(dict(zip(("g", "h"), FLAT_ROWS, strict=True))))
    assert read_columns(data) == {"": {"id": ["g", "h"], "a": ["x", "y"], "b": [1, 2]}}


def test_a_field_keyed_by_id_becomes_a_child_table():
    data = encode_lines({"players": {str(id): {"hero": "a"}}} for id in (70, 71))
    expected = {"@row": [1, 2], "key": ["70", "71"], "hero": ["a", "a"]}
    assert read_columns(data)["players"] == expected


@pytest.mark.parametrize("piece_bytes", [None, 1])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, "b", True, 2.5, None], ["1", "b", "true", "2.5", None]),
        ([1, 2**70], ["1", str(2**70)]),
        ([0.5, 2**53 + 1], ["0.5", str(2**53 + 1)]),
        ([None, 2**63 - 1], [None, 2**63 - 1]),
        (["2024-01-01", "2024-01-02T10:00:00Z"], ["2024-01-01", "2024-01-02T10:00:00Z"]),
        ([[], [1], "a"], [[], ["1"], ["a"]]),
        ([1, "007"], ["1", "007"]),
    ],
)
def test_mixed_types_and_large_integers_stay_exact(values, expected, piece_bytes):
    assert read_columns(encode_lines({"v": v} for v in values), piece_bytes)[""]["v"] == expected


def test_a_field_may_first_appear_in_a_later_piece():
    data = encode_lines([{"a": 1, "c": []}, {"a": 2, "b": "x", "c": [{"d": 1}]}, {"a": 3}])
    expected = {
        "": {"@row": [1, 2, 3], "a": [1, 2, 3], "b": [None, "x", None]},
        "c": {"@row": [2], "d": [1]},
    }
    assert read_columns(data, 1) == read_columns(data) == expected


def test_arrow_reads_the_lines_that_fit_the_schema(monkeypatch):
    batch_sizes, add_objects = [], JsonGroup.add_objects

    def record_objects(group, objects, byte_count):
        batch_sizes.append(len(objects))
        add_objects(group, objects, byte_count)

    monkeypatch.setattr(JsonGroup, "add_objects", record_objects)
    assert (read_columns(encode_lines(GAMES), 1), batch_sizes) == (TABLES, [1])


def test_nan_from_python_is_accepted():
    assert read_columns(b'{"a": NaN, "b": 1}\n{"a": 1.5, "b": 2}\n')[""]["b"] == [1, 2]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"a": 1}\n{"a": 2}\n{"a": }\n', "Line 3: not valid JSON"),
        (b'[{"a": 1}, 5]', "Expected a JSON object for each row, but found '5'"),
        (b'{"games": []}', "no games"),
        (b'[{"a": "\\ud800"}]', "surrogate"),
        (b'[{"a":' * 40 + b"1" + b"}]" * 40, "deeper than 32"),
        (b'{"a":' * 10**6, "nesting is too deep"),
        (encode([{str(key): 1 for key in range(5001)}]), "at most 5,000 columns"),
        (encode([{f"k{key}": [{"a": 1}] for key in range(501)}]), "more than 500 lists"),
        (b'[{"a": "caf\xe9"}]', "charset=cp1252"),
    ],
    ids=range(9),
)
def test_bad_json_is_refused_with_its_cause(data, message):
    with pytest.raises(InvalidData, match=message):
        parse_upload(data)


def test_only_a_single_document_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_DOCUMENT_BYTES", 300)
    assert read_columns(encode_lines(GAMES), 40) == TABLES
    with pytest.raises(TooLarge, match="JSON Lines"):
        parse_upload(encode(GAMES))


def test_a_json_log_equals_its_csv():
    rows = [{"game": "g", "time": 5, "action": "a"}, {"game": "h", "time": 7.5, "action": "b"}]
    expected = parse_upload(b"game,time,action\ng,5,a\nh,7.5,b\n").version
    assert (
        parse_upload(encode(rows)).version == parse_upload(encode_lines(rows)).version == expected
    )


def test_child_tables_are_joined_by_row():
    teams = {"side": "name", "result": "won"}
    join = {"teams": teams, "teams.bans": {"side": "teams.name", "ban": "hero"}}
    games = parse_upload(encode(GAMES), columns={"game": "id", "join": join})
    assert list_side_values(games, "side") == [["red", "blue"], ["blue", "red"]]
    assert games.events.side.tolist() == [0, 0, 1, 1]


def test_pgn_files_with_different_tags_make_one_table():
    other = b'[Event "Open"]\n' + PGN.replace(b"Ann", b"Cat")
    data = zip_of({"a.pgn": PGN, "b.pgn.gz": gzip.compress(other)})
    games = parse_upload(data, columns=PGN_COLUMNS)
    assert games.version == parse_upload(PGN + other, columns=PGN_COLUMNS).version
    assert sorted(list_side_values(games)) == [["Ann", "Bob"], ["Cat", "Bob"]]


def test_a_directory_or_a_list_of_paths_has_its_partition_columns(tmp_path):
    files = {
        "patch=14.1/a.csv": b"game,action\ng,a\n",
        "patch=14.10/b.parquet": encode_parquet([{"game": "h", "action": "b"}]),
        "patch=14%2F2/c.jsonl": encode_lines([{"game": "i", "action": "b"}]),
    }
    extras = {"_SUCCESS": b"", "datapackage.json": b'{"name": "x"}', ".cache/a.csv": b"x"}
    for name, content in (files | extras).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    expected = parse_upload(b"game,action,patch\ng,a,14.1\nh,b,14.10\ni,b,14/2\n").version
    for source in (tmp_path, [tmp_path / name for name in files], io.BytesIO(zip_of(files))):
        assert mining.read(source).version == expected
    one_partition = mining.read([tmp_path / "patch=14.1/a.csv"])
    assert list_side_values(one_partition, "version")[0][0] == "14.1"


def test_a_dictionary_names_the_actions_of_a_table(tmp_path):
    (dictionary := tmp_path / "names.txt").write_text("Axe\t7\n", encoding="utf-16")
    for source in (io.BytesIO(b"game,action\ng,7\n"), pa.table({"game": ["g"], "action": [7]})):
        games = mining.read(source, dictionary)
        assert [games.actions[code][1] for code in games.events.action.codes] == ["Axe"]


def test_damaged_parquet_column_metadata_is_refused():
    content = encode_parquet(FLAT_ROWS)
    # In the footer, make the column `a` required, which contradicts its size statistics.
    damaged = content.replace(b"\x25\x02\x18\x01a", b"\x25\x00\x18\x01a")
    assert damaged != content
    with pytest.raises(InvalidData, match="Parquet file is damaged"):
        parse_upload(damaged)
