"""Header, delimiter and format detection, for any column names."""

import gzip
import io
import pickle

import pytest

import mining
from mining.io.readers import ReadOptions
from mining.io.readers.reader import Source
from mining.io.readers.tables.containers import TableSet
from mining.runtime.errors import InvalidData
from mining.runtime.limits import MAX_COLUMNS, Budget
from mining.schema.validation import load_record
from tests.readers.fuzz import zip_of
from tests.reading import parse_upload

BODY = "Ann,Bob,3,1\nCat,Ann,0,2\nBob,Cat,3,3\n"
TITLES = ["heim", "gast", "tore", "gegentore"]
HEADER = ",".join(TITLES) + "\n"
GENERATED = ["column1", "column2", "column3", "column4"]


def read_pieces(data, piece_bytes=None, **options):
    """Return the Arrow pieces of each table in the file `data`, by name."""
    source = Source(io.BytesIO(data), None, load_record(ReadOptions, options))
    with TableSet(piece_bytes, Budget()) as table_set:
        table_set.add_file(source, Budget())
        tables = table_set.list_tables()
        return {name: [piece.table.cells for piece in pieces()] for name, pieces, _ in tables}


@pytest.mark.parametrize("piece_bytes", [None, 16])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("text", "expected_titles"),
    [
        (HEADER + BODY, TITLES),
        ("\ufeff" + HEADER + BODY, TITLES),
        ("Season\n\n" + HEADER + BODY, TITLES),
        ("Season,,,\nExported,2024-01-01,,\n,,,\n" + HEADER + BODY, TITLES),
        ("Season, first half\n" + HEADER + BODY, TITLES),
        ("# A note\n# on two lines\n" + (HEADER + BODY).replace("\n", "\r"), TITLES),
        (",a,b,c\n" + BODY, ["", "a", "b", "c"]),
        ("a,b,,\n" + BODY, ["a", "b", "", ""]),
        ("team,team,team_2,team\n" + BODY, ["team", "team_3", "team_2", "team_4"]),
        ('"home\nteam", "b",c,d\n' + BODY, ["home\nteam", "b", "c", "d"]),
        ("0,1,2,3\n" + BODY, ["0", "1", "2", "3"]),
        ("id,won,1,2\n7,1,0,1\n8,0,1,1\n9,1,1,0\n", ["id", "won", "1", "2"]),
        ("a,b\nx,y\ny,z\nx,z\n", ["a", "b"]),
        ("a,b\n1,x,5\n2,y,6\n3,x,7\n", ["", "a", "b"]),
        ("a,b\nx,5,\ny,6,\nx,7,\n", ["a", "b", ""]),
        (BODY, GENERATED),
        ("Season\n" + BODY, GENERATED),
        ("Ann,Bob,NA,1\nCat,Dan,0,2\nEve,Cat,3,3\n", GENERATED),
        ("Ann,Bob,red,a\nAnn,Cat,blue,b\nCat,Bob,red,c\n", GENERATED),
    ],
)
def test_the_header_is_found_by_structure(text, expected_titles, delimiter, piece_bytes):
    (pieces,) = read_pieces(text.replace(",", delimiter).encode(), piece_bytes).values()
    assert (pieces[0].column_names, sum(map(len, pieces))) == (expected_titles, 3)


def test_a_mapping_of_generated_titles_keeps_the_first_row():
    columns = {"game": "column1", "action": "column2"}
    assert parse_upload(b"g,a\nh,b\ni,b\n", columns=columns).ids == ["g", "h", "i"]


def test_a_byte_order_mark_is_removed_under_a_named_charset():
    (pieces,) = read_pieces(("\ufeff" + HEADER + BODY).encode(), charset="utf-8").values()
    assert pieces[0].column_names == TITLES


def test_delimiters_inside_cells_are_not_chosen():
    (pieces,) = read_pieces(b"deck;rate\na,b,c,d;1,5\nb,c,d,e;2,5\n").values()
    assert pieces[0].column_names == ["deck", "rate"]


def test_the_column_count_is_limited():
    def build_csv(column_count):
        titles = ",".join(f"card number {index}" for index in range(column_count))
        return f"{titles}\n{','.join('1' * column_count)}\n".encode()

    assert read_pieces(build_csv(MAX_COLUMNS))[""][0].shape == (1, MAX_COLUMNS)
    with pytest.raises(InvalidData, match="Line 1: a table has at most 5,000 columns"):
        read_pieces(build_csv(MAX_COLUMNS + 1))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,margin\nx,y,1\ny,z,4\nz,x,-2\n",
        "a,b,count,d\n1,1,1,7\n2,1,5,7\n3,1,6,7\n4,1,6,7\n",
        "-1,223,2,2,0,1\n1,152,2,2,0,-1\n1,131,2,2,-1,0\n",
        "[id],[name]\n1,x\n2,y\n",
    ],
)
def test_a_table_is_not_detected_as_encoded_sequences(text, monkeypatch):
    def reject_tables(*arguments):
        raise InvalidData("read as a table")

    monkeypatch.setattr(TableSet, "list_tables", reject_tables)
    with pytest.raises(InvalidData, match="read as a table"):
        parse_upload(text.encode())


@pytest.mark.parametrize(
    ("content", "suffix", "name"),
    [
        (b"(;GM[1]FF[4]SZ[19];B[pd];W[dp])", "sgf", "SGF"),
        (b'<?xml version="1.0"?>\n<games/>', "xml", "XML"),
        (b"<games>\n<game/></games>", "xml", "XML"),
        (b"<!DOCTYPE html>\n<html>", "csv", "HTML"),
        (b"SQLite format 3\0\x10\0", "sqlite", "SQLite"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "xls", "xls"),
        (b"RDX3\nX\n\0\0\0\3", "RData", "RData"),
        (pickle.dumps([1]), "pkl", "pickle"),
        (b"ARROW1\0\0", "feather", "Feather"),
    ],
)
def test_an_unsupported_format_is_refused_by_name(content, suffix, name):
    for data in (content, gzip.compress(content), zip_of({f"games.{suffix}": content})):
        with pytest.raises(InvalidData, match=f"This is an? .*{name}"):
            mining.read(io.BytesIO(data))
