import csv
import gzip
import io
import json

import numpy as np
import pytest

import mining
from mining.runtime import limits
from mining.runtime.errors import InvalidData, InvalidSpec, TooLarge
from tests.reading import parse_upload

EXPECTED = [[(1, ["0"]), (2, ["2", "5"])], [], [(1, ["250000000"])]]
SPMF = b"0 -1 2 5 -1 -2\n-2\n250000000 -1 -2\n"
ODD_NAMES = ["a b", "c,d", 'e"f', "-1", "저그", "=1+1"]


def list_steps(data):
    return [data.get_steps(index) for index in range(len(data))]


@pytest.mark.parametrize(
    "content",
    [
        SPMF,
        gzip.compress(SPMF),
        SPMF.decode().encode("utf-16"),
        SPMF.decode().encode("utf-8-sig"),
        SPMF.replace(b"\n", b"\r"),
        SPMF.replace(b" ", b"\t").replace(b"\n", b" \r\n\r\n"),
        b"# comment\n% another\n0 -1 5 2 5 -2\n-2\n250000000 -1 -2",
        b"<1> 0 -1 <2> 2 5 -1 -2\n-2\n<1> 250000000 -1 -2\n",
        b"9 1 1 250000000\n1 2 2 5 2\n1 1 1 0\n4 1 0\n",
        b'{"sequences": [[[0], [5, "2"]], [], [250000000]]}',
        b'[0, [2, 5]]\n[]\n\n[{"time": 1, "items": [250000000]}]\n',
    ],
)
def test_every_format_reads_the_same(content):
    data = parse_upload(content)
    assert list_steps(data) == EXPECTED
    assert data.version == parse_upload(SPMF).version


def test_a_dictionary_names_ids_and_makes_data_sided():
    data = parse_upload(
        b"0 -1 1 2 -1 -2", b"Spawning Pool+ \t 0\r\nSpawning Pool- \t 1\r\nLair+\t2\r\n"
    )
    assert data.sided
    assert list_steps(data) == [[(1, ["Spawning Pool+"]), (2, ["Lair+", "Spawning Pool-"])]]


def test_sides_can_be_ignored_or_read_from_parity():
    assert parse_upload(b'["a+", "b-"]', sides="none").names == ["a+", "b-"]
    assert list_steps(parse_upload(b"4 -1 5 -1 -2", sides="parity")) == [[(1, ["4+"]), (2, ["4-"])]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 -1 -2\n\n1 x -1 -2\n", "Line 3: expected an item id.*'x'"),
        (b"1 -1 -2\r\n1 -1 2", "Line 2: expected -2"),
        (b"1 -1 -2\n1 -7 -2", "Line 2"),
        (b"1 -1 -2\n99999999999999999999 -1 -2", "Line 2"),
        (b"<5> 1 -1 <4> 2 -1 -2", "Line 1: times must not go back"),
        (b"<5> 1 -1 2 -1 -2", "Line 1: a <time> mark"),
        (b"1 1 1 7\n1 2 3 7 8\n", "Line 2: expected as many items"),
        (b"1 1 1 7 8\n", "Line 1: expected no more items"),
        (b'["a"]\n["b"\n', "Line 2: not valid JSON"),
        (b'["a"]\n[1.5]\n', "Line 2: an item must be"),
        (b'{"sequences": [["a"], "b"]}', "Sequence 2: a sequence must be"),
        (b'{"sequences": [["a", {"time": 1, "items": []}]]}', "Sequence 1: every step"),
        (b'{"sequences": [[""]]}', "not usable"),
        (b'{"sequences": [["' + b"a" * 1001 + b'"]]}', "1 to 1000 characters"),
        (b'{"sequences": []}', "no sequences"),
        (b"[" * 5000 + b"]" * 5000, "not valid JSON|an item must be"),
        (b"[" * 10**6 + b"]" * 10**6, "not valid JSON"),
        (b"[" + b"9" * 5000 + b"]", "not valid JSON"),
        (b'["a"]\n["caf\xe9"]', "Line 2: the text encoding is not UTF-8"),
        (gzip.compress(SPMF)[:-9], "cut short"),
        (b" \n", "empty"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InvalidData, match=message):
        parse_upload(content)


def test_another_encoding_can_be_named():
    with pytest.raises(InvalidData) as exception_info:
        parse_upload(b'["caf\xe9"]')
    error = exception_info.value
    assert error.cause == "Line 1: the text encoding is not UTF-8."
    assert (error.remedy.code, error.remedy.values) == ("set_option", {"option": "charset"})
    assert parse_upload(b'["caf\xe9"]', charset="cp1252").names == ["café"]


def test_a_dictionary_must_fit_its_file():
    with pytest.raises(InvalidData, match="no name for 1 ids, such as 7"):
        parse_upload(b"7 -1 -2", b"a\t1")
    with pytest.raises(InvalidSpec, match="dictionary"):
        parse_upload(b'["a"]', b"a\t1")


def test_a_gzip_bomb_is_refused():
    with pytest.raises(TooLarge):
        parse_upload(gzip.compress(bytes(2**24)) * (limits.MIN_UNPACKED_LIMIT_BYTES // 2**24 + 1))


def test_an_overlong_sequence_is_refused():
    with pytest.raises(TooLarge, match="Sequence 1 has more than"):
        parse_upload(b"1 " * (limits.MAX_SEQUENCE_STEPS + 1) + b"-1 -2")


def export_patterns(data, format):
    return b"".join(mining.mine(data, min_count=1, max_items=1).export(format)).decode()


def test_odd_names_survive_every_export():
    data, expected = [[ODD_NAMES]], [[[name]] for name in sorted(ODD_NAMES)]
    assert [
        json.loads(line)["steps"] for line in export_patterns(data, "ndjson").splitlines()
    ] == expected
    rows = list(csv.DictReader(io.StringIO(export_patterns(data, "csv"))))
    assert [json.loads(row["steps"]) for row in rows] == expected
    assert all(row["steps"].startswith("[") for row in rows)
    as_sequences = export_patterns(data, "spmf").replace("#SUP: 1", "-2")
    assert parse_upload(as_sequences.encode()).names == sorted(ODD_NAMES)


def test_spmf_export_keeps_integer_ids():
    assert export_patterns([[0, 250000000]], "spmf") == "0 -1 #SUP: 1\n250000000 -1 #SUP: 1\n"


def test_stored_sequences_come_back_whole():
    data = parse_upload(b"<-5> 1 -1 <-4> 1 2 -1 <9000000000> 3 -1 -2\n-2")
    assert list_steps(mining.Sequences.from_bytes(data.to_bytes())) == list_steps(data)


BASKETS = [[(1, ["milk", "tea"]), (2, ["rye bread"])], [(1, ["7"]), (2, ["café"])]]
NAMED_ROWS = '1 1 2 tea milk\n1 2 1 "rye bread"\n2 1 1 7\n2 2 1 café\n'


@pytest.mark.parametrize(
    "text",
    [
        NAMED_ROWS,
        NAMED_ROWS.replace(" ", "\xa0"),
        f"sequenceID eventID SIZE items\n{NAMED_ROWS}",
        f'# saved by R\r\n"sequenceID" "eventID" "SIZE" "items"\r\n{NAMED_ROWS}',
        "sid,eid,size,items\n" + NAMED_ROWS.replace(" ", ",").replace("rye,", "rye "),
        'tea milk -1 "rye bread" -1 -2\n7 -1 café -1 -2\n',
        '<1> tea milk -1 <2> "rye bread" -1 -2\n<1> 7 -1 <2> café -2',
    ],
)
def test_items_may_be_names(text):
    assert list_steps(parse_upload(text.encode())) == BASKETS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"5 1 8 2\n5 1 8 6\r\n\n# note\n3\t5 8", ["5 1 8 2", "5 1 8 6", "3 5 8"]),
        (b"12\n5 6\n", ["12", "5 6"]),
        (b"007 7\n1 2\n", ["007 7", "1 2"]),
        (b"# note\nhome #sale cart\n#sale @ann\nx", ["home #sale cart", "#sale @ann", "x"]),
    ],
)
def test_each_line_is_a_sequence(content, expected):
    assert list_steps(parse_upload(content)) == [
        [(time, [item]) for time, item in enumerate(line.split(), 1)] for line in expected
    ]


def test_lines_take_sides_dictionaries_and_many_names():
    assert parse_upload(b"e4+ c5-\nd4+\n").sided
    assert parse_upload(b"1 2\n2\n", b"tea\t1\njam\t2").names == ["jam", "tea"]
    assert parse_upload(b"1 1 1 7\nf(a,b)", format="lines").names == ["1", "7", "f(a,b)"]
    names = [f"n{number}" for number in range(5000)]
    data = parse_upload(f"{' '.join(names)}\n{' '.join(names)}".encode())
    assert [item for _, [item] in data.get_steps(1)] == names


@pytest.mark.parametrize("item", ["7", "tea"])
@pytest.mark.parametrize("bad", ["1 9 3 {}", "1 9 1 {} 8", "1 9", "1 x 1 {}"])
@pytest.mark.parametrize("index", range(3))
def test_one_bad_row_does_not_make_cspade_lines(item, bad, index):
    rows = [f"1 {time} 1 {item}" for time in (1, 2)]
    rows.insert(index, bad.format(item))
    with pytest.raises(InvalidData, match=f"Line {index + 1}: .*read as cspade"):
        parse_upload("\n".join(rows).encode())


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_is_never_taken_for_sequences(separator):
    log = "My games\ngame,time,count,action\n1,5,1,Big wall\n1,6,1,Raid\n".replace(",", separator)
    for text in (log, log.partition("\n")[2]):
        assert isinstance(parse_upload(text.encode()), mining.Games)
    with pytest.raises(mining.StratmineError, match="column"):
        parse_upload("who,did what\nAnn,Big wall\nBob,Raid\n".replace(",", separator).encode())


@pytest.mark.parametrize(
    "make",
    [
        np.array,
        lambda rows: np.array(rows).astype(str),
        lambda rows: np.array(rows, np.uint8)[:, :, None],
        lambda rows: [np.array(row) for row in rows],
        lambda rows: [list(np.array(row)) for row in rows],
        lambda rows: [[[np.int32(item)] for item in row] for row in rows],
        lambda rows: [[np.array([item]) for item in row] for row in rows],
        lambda rows: (iter(row) for row in rows),
        lambda rows: dict(enumerate(map(tuple, rows))).values(),
    ],
)
def test_arrays_and_iterables_are_mined_as_lists(make):
    rows = [[1, 2, 3], [1, 3, 2]]
    assert list(mining.mine(make(rows))) == list(mining.mine(rows))


@pytest.mark.parametrize(
    "data", [np.ones((2, 2)), np.arange(3), np.array(3), {"a": [1]}, [{1, 2}], [iter([1, None])]]
)
def test_what_is_no_list_of_sequences_is_refused(data):
    with pytest.raises(InvalidData):
        mining.mine(data)
