"""Move text in cells, and PGN files."""

import random
from itertools import pairwise

import pytest

from mining.io.readers.tables.move_lexer import MAX_VARIATION_DEPTH
from mining.io.readers.tables.moves import parse_move_text
from mining.io.readers.tables.pgn import MAX_TAG_NAME_COUNT, is_pgn, read_pgn
from mining.parsing.cells import BadCell
from mining.runtime.errors import InvalidData, TooLarge


def list_moves(*cells):
    parsed = parse_move_text(list(cells))
    moves = [parsed.moves.values[code] for code in parsed.moves.codes]
    return [moves[start:end] for start, end in pairwise(parsed.offsets)]


@pytest.mark.parametrize(
    "cell",
    [
        "e4 e5 Nf3",
        "1.e4 1...e5 2.Nf3 1-0",
        "1 e4 e5 2 Nf3 ½\u2013½",
        "1) e4 e5 2) Nf3",
        "W1.e4 B1.e5 W2.Nf3",
        "1. e4 (1. d4 d5 (1... Nf6 {a) 0-1}) 2. c4) 1... e5 2. Nf3 *",
        "e4(d4 d5) e5 Nf3",
        "1. e4 e5 2. Nf3 (2. f4)) 0-1",
        "1. e4 ; {usual (1. d4) 1-0\n1... e5 2. Nf3$1",
        "{start; here} 1. e4 {[%clk 0:03:00]} e5\n%escape (\n2. Nf3",
        "1. e4!? ± e5?! +- 2. Nf3N = $14 White resigns",
        "1. e4 N e5 -/+ 2. ♘f3+-",
        '[Event "A; {B"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 1-0',
        "e4,e5,Nf3",
        "e4, e5, Nf3",
        "e4;e5;Nf3;",
        "e4 ; e5 ; Nf3",
        "e4|e5|Nf3",
        "e4 e5, Nf3",
        "e4 e5; Nf3",
        "e4 e5 Nf3 ; better than 2. f4",
        "1. e4 e5; 2. Nf3",
        "['e4', 'e5', 'Nf3']",
        '["e4","e5","Nf3"]',
    ],
)
def test_notations_have_one_main_line(cell):
    assert list_moves("", cell, "NA", "d4 d5") == [[], ["e4", "e5", "Nf3"], [], ["d4", "d5"]]
    parsed = parse_move_text([cell])
    assert parsed.is_chess
    assert not parsed.starts_second.any()


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("0-0", "O-O"),
        ("0\u20130\u20130+!", "O-O-O+"),
        ("o-o", "O-O"),
        ("e8Q", "e8=Q"),
        ("e8N", "e8=N"),
        ("dxe8(R)#", "dxe8=R#"),
        ("exd6e.p.", "exd6"),
        ("exd6 e.p.", "exd6"),
        ("Qh5+", "Qh5+"),
        ("Qh5+?!", "Qh5+"),
        ("Qh5++-", "Qh5+"),
        ("e7e8q", "e7e8q"),
        ("Z0", "--"),
    ],
)
def test_chess_move_spelling(token, expected):
    assert list_moves(f"1. Nf3 {token}") == [["Nf3", expected]]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1. F5 D6 2. C3 41-23", ["F5", "D6", "C3"]),
        ("1 F5 D6 2 C3", ["F5", "D6", "C3"]),
        ("f5 d6 pass c3", ["f5", "d6", "pass", "c3"]),
        ("f5d6c3", ["f5", "d6", "c3"]),
        ("1 4 4 2 3", ["1", "4", "4", "2", "3"]),
        ("1. 4 4 2. 3", ["4", "4", "3"]),
        ("4,4,3", ["4", "4", "3"]),
        ("[4, 4, 3]", ["4", "4", "3"]),
        ("4453221", list("4453221")),
        ("1. 32-28 19-23 2. 28x19! 2-0", ["32-28", "19-23", "28x19"]),
        ("6-6 0-0 6-1", ["6-6", "0-0", "6-1"]),
        ("3,4 5,6", ["3,4", "5,6"]),
        ("3,4;5,6", ["3,4", "5,6"]),
        ("(3,4) (5,6)", ["(3,4)", "(5,6)"]),
        ("1. (3,4) (5,6)", ["(3,4)", "(5,6)"]),
        ("N E = D play(x)", ["N", "E", "=", "D", "play(x)"]),
        ("Fire Ball; Ice Bolt", ["Fire Ball", "Ice Bolt"]),
    ],
)
def test_other_games_keep_their_moves(cell, expected):
    assert list_moves(cell) == [expected]
    assert not parse_move_text([cell]).is_chess


def test_uci_is_chess():
    assert parse_move_text(["e2e4 e7e5 g1f3"]).is_chess


def test_lone_zero_score_is_not_castling():
    assert list_moves("1. Nf3 0-0", "0-0") == [["Nf3", "O-O"], []]


def test_ellipsis_starts_the_second_side():
    cells = ["1... c5 2. Nf3", "12...Nc6", "1. ... c5", "1 … c5", "{x} ...c5", "1. e4 1... c5", ""]
    assert parse_move_text(cells).starts_second.tolist() == [True] * 5 + [False] * 2


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("(;GM[1]FF[4];B[pd];W[dd])", "SGF"),
        (";B[pd];W[dd]", "SGF"),
        ("1. e4 {open e5", "closing }"),
        ("1. e4 (1. d4 e5", "unbalanced"),
        ("1. e4 ) e5 (", "unbalanced"),
        ("1. e4 1. d4) e5", "unbalanced"),
        ("1. e4 Nf6 1-0 1. d4 0-1", "after the result"),
        ("1. e4 " + "(" * (MAX_VARIATION_DEPTH + 1) + ")" * (MAX_VARIATION_DEPTH + 1), "nested"),
    ],
)
def test_malformed_cell_is_rejected(cell, cause):
    with pytest.raises(BadCell) as error:
        parse_move_text(["1. d4 (1. c4) d5", cell, "1. c4"])
    assert error.value.cell == cell
    assert cause in error.value.cause


PGN = r"""% exported
[Event "The \"Big\" {Open; 1"]
[White "Ann"][Black "?"]
[Result "1-0"]

1. e4 {quoted:
[Event "Other"]
[White "Nobody"]
1. d4 0-1} e5 ; [Event "No"] {
2. Nf3 1-0
[Event "Unplayed"]
[Site "C:\"]
[Event "The "Third""]
[Moves "1"]
[Result "0-1"] 1. d4 0-1"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_pgn_has_a_row_for_each_game(newline):
    text = PGN.replace("\n", newline).encode("utf-8-sig")
    assert is_pgn(text)
    columns = read_pgn(text).to_pydict()
    assert list_moves(*columns.pop("Moves")) == [["e4", "e5", "Nf3"], [], ["d4"]]
    assert list(columns.items()) == [
        ("Event", ['The "Big" {Open; 1', "Unplayed", 'The "Third"']),
        ("White", ["Ann", "", ""]),
        ("Black", ["", "", ""]),
        ("Result", ["1-0", "", "0-1"]),
        ("Site", ["", "C:\\", ""]),
        ("Moves tag", ["", "", "1"]),
    ]


def test_pgn_without_result_tags_uses_the_termination():
    table = read_pgn(b'[White "A"] 1. e4 0-1 [White "B"] 1. d4')
    assert table["Result"].to_pylist() == ["0-1", ""]


@pytest.mark.parametrize("start", [b'[{"a": "b"}]', b'["a", "b"]', b'{"a": ["b"]}', b"a,b\n", b""])
def test_other_formats_are_not_pgn(start):
    assert not is_pgn(start)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'[A "1"]\n1. e4 {open 1-0\n\n[A "2"]\n1. d4 {x} 1-0', "Game 1: a comment"),
        (b'[A "1"]\n1. e4 1-0\n[A "2', "Game 2: a tag"),
        (b'[A "\xe9"]', "charset"),
        (b"", "no tag"),
    ],
)
def test_malformed_pgn_is_rejected(text, message):
    with pytest.raises(InvalidData, match=message):
        read_pgn(text)


def test_pgn_in_another_encoding_has_a_charset_remedy():
    with pytest.raises(InvalidData) as raised:
        read_pgn(b'[A "\xe9"]')
    assert raised.value.remedy.values == {"option": "charset"}


def test_pgn_tag_names_are_limited():
    with pytest.raises(TooLarge):
        read_pgn("".join(f'[T{index} ""]' for index in range(MAX_TAG_NAME_COUNT + 1)).encode())


def test_random_annotations_do_not_change_the_main_line():
    generator = random.Random(1)
    noise = ["", "$3", "±", "{ ( 1-0 ; e4 }", "; ) {\n", "(3. h4 {)} (3... a5 $1) h5)", "e.p."]
    games = [generator.choices(["e4", "Nf3", "O-O", "exd5+"], k=9) for _ in range(100)]
    texts = [" ".join(f"{move} {generator.choice(noise)}" for move in game) for game in games]
    assert list_moves(*(f"1. {text}" for text in texts)) == games
    table = read_pgn("".join(f'[Event "x"]\n1. {text} *\n' for text in texts).encode())
    assert list_moves(*table["Moves"].to_pylist()) == games


def test_random_text_is_parsed_or_rejected():
    generator = random.Random(2)
    fragments = [*'(){}[];%",.\\\n \x00\x01\x03²', '[A "b"]', "1.", "1...", "e4", "Nf3", "0-0", "7"]
    parsed_count = 0
    for _ in range(300):
        text = "".join(generator.choices(fragments, k=generator.randrange(9)))
        for parse, content in ((parse_move_text, [text]), (read_pgn, f'[A "b"]{text}'.encode())):
            try:
                parse(content)
            except BadCell, InvalidData:
                continue
            parsed_count += 1
    assert 0 < parsed_count < 600
