"""Tables with a row for each game, as spreadsheets save them."""

import io

import pytest

import mining
from mining.runtime.errors import InvalidData

HEADER = "id,date,white,black,white_rating,black_rating,result"


def build_rows():
    return [
        [
            f"g{index}",
            f"2024-01-{index % 28 + 1:02}",
            f"Player{index % 7}",
            f"Player{(index + 1 + index % 3) % 7}",
            str(1683 + 7 * index),
            str(900 + 10 * index),
            ("1-0", "0-1", "1/2-1/2")[index % 3],
        ]
        for index in range(40)
    ]


def read_summary(rows, header=HEADER):
    text = "\n".join([header, *map(",".join, rows)]) + "\n"
    return mining.summary(mining.read(io.BytesIO(text.encode())))


@pytest.fixture(scope="module")
def expected():
    summary = read_summary(build_rows())
    assert (summary["sequences"], summary["draws"], summary["columns"]["game"]) == (40, 13, "id")
    return summary


def test_empty_rows_do_not_affect_inference(expected):
    rows, empty_rows = build_rows(), [[""] * 7] * 3
    assert read_summary(rows[:9] + empty_rows + rows[9:] + empty_rows) == expected


@pytest.mark.parametrize(
    "units", [",,,,-,-,", ",yyyy-mm-dd,,,points,points,", "-,(date),(text),(text),[Elo],[Elo],-"]
)
def test_units_row_is_skipped(expected, units):
    assert read_summary([[units], *build_rows()]) == expected


def test_units_row_with_scaled_time_unit_is_reported():
    with pytest.raises(InvalidData, match="Line 2"):
        read_summary([[",(ms),"], ["g1,500,Owl"], ["g1,900,Fox"]], "game,time,action")


def test_rating_with_thousands_point(expected):
    rows = build_rows()
    for row in rows:
        row[4:6] = [f"{int(cell):_}".replace("_", ".") for cell in row[4:6]]
    assert read_summary(rows) == expected


def test_fractional_ratings_keep_decimal_point():
    text = b"game,action,rating\ng1,Owl,1.683\ng2,Fox,0.950\n"
    assert set(mining.read(io.BytesIO(text)).columns["rating"].values[1:]) == {"1.683", "0.95"}


def test_serial_date_is_reported():
    rows = [[row[0], str(45292 + index), *row[2:]] for index, row in enumerate(build_rows())]
    with pytest.raises(InvalidData, match=r"Line 2.*'45292'.*serial number"):
        read_summary(rows)


@pytest.mark.parametrize("word", ["draw", "Tie", "remis"])
def test_draw_word_among_scores(word):
    summary = read_summary([[*row[:6], row[6].replace("1/2-1/2", word)] for row in build_rows()])
    assert (summary["sequences"], summary["draws"], summary["undecided"]) == (40, 13, 0)


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!", "two"])
@pytest.mark.parametrize(
    "titles", ["player1,player2,score1,score2", "white,black,white_score,black_score"]
)
def test_invalid_score_cell_is_reported(cell, titles):
    rows = [[*row[:4], str(index % 4), str(index % 3)] for index, row in enumerate(build_rows())]
    rows[5][4] = cell
    with pytest.raises(InvalidData, match=f"Line 7.*'{cell}'"):
        read_summary(rows, f"id,date,{titles}")


def test_forfeit_without_moves_is_listed():
    rows = [[*row, "1. e4 e5"] for row in build_rows()]
    rows[3][6:] = ["+/-", ""]
    with pytest.warns(Warning, match="g3"):
        summary = read_summary(rows, f"{HEADER},moves")
    assert (summary["sequences"], summary["undecided"]) == (39, 0)
    assert summary["left_out"]["games"] == [{"game": "g3", "reason": "a forfeit without moves"}]
