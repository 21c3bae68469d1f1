"""Result words, times and dates as publishers write them."""

import pytest

from mining.io.readers.tables.results import is_forfeit, parse_result_word
from mining.io.sides import Result
from mining.parsing.cells import BadCell
from mining.parsing.dates import has_timestamps, normalize_dates
from mining.parsing.durations import parse_duration
from mining.runtime.errors import InvalidData
from tests.reading import parse_upload


def read_times(*cells, title="time"):
    rows = "".join(f'g1,"{cell}",action{index}\n' for index, cell in enumerate(cells))
    return parse_upload(f"game,{title},action\n{rows}".encode()).events.time.tolist()


def count_results(*pairs):
    """Return the numbers of decided, drawn and all games, given each game's two result cells."""
    rows = "".join(
        f"g{index},Ann,{first},a\ng{index},Bob,{second},b\n"
        for index, (first, second) in enumerate(pairs)
    )
    games = parse_upload(f"game,player,result,action\n{rows}".encode())
    return games.decided.sum(), games.drawn.sum(), len(games)


def test_t_is_true_beside_f_and_a_tie_beside_w():
    assert count_results("tf", "ft") == (2, 0, 2)
    assert count_results("WL", "TT") == (1, 1, 2)


def test_games_without_a_result_do_not_reject_a_log():
    unknown = [(cell, cell) for cell in ("+/-", "No Contest", "NA")]
    assert count_results(("Win", "Fail"), *unknown) == (1, 0, 4)


def test_scores_take_any_dash_or_colon():
    pairs = [("2\u20151", "1\uff1a2"), ("2½-1½", "1.5 : 2.5"), ("½\u2013½", "0.5-0.5")]
    assert count_results(*pairs) == (2, 1, 3)


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        (Result.WIN, ["t", "TRUE", "Victory"]),
        (Result.LOSS, ["f", "Fail", "DEFEAT"]),
        (Result.UNKNOWN, ["NA", "No Contest", "no_contest", "Remake", "abandoned"]),
        (None, ["Ann", "1-0"]),
    ],
)
def test_result_words(expected, cells):
    assert [parse_result_word(cell) for cell in cells] == [expected] * len(cells)
    assert not any(map(is_forfeit, cells))


@pytest.mark.parametrize(
    "cell", ["+/-", "-/+", "+:-", "- : +", "\u2212/+", "-/-", "+--", "W/O", "ff", "1F-0F", "1-0 ff"]
)
def test_forfeit_sign_is_an_unknown_result(cell):
    assert is_forfeit(cell)
    assert parse_result_word(cell) is Result.UNKNOWN


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("-1:29", -89),
        ("\u22120:05.5", -5.5),
        ("0 days 00:01:30", 90),
        ("-1 days +23:58:31", -89),
        ("1 day, 0:00:01.250000", 86_401.25),
        ("PT1M30.5S", 90.5),
        ("P0DT1H0M0S", 3600),
        ("-PT5S", -5),
        ("1m 30s", 90),
        ("30'", 1800),
        ("45+2'", 2820),
        ("90'+4'", 5640),
        *((cell, None) for cell in ("", "90", "1'200", "P1M", "PT", "1:75", "1e+5")),
    ],
)
def test_durations(cell, expected):
    assert parse_duration(cell) == expected
    assert not has_timestamps([cell])


def test_negative_times_come_first():
    assert read_times("200", "-89", "-1") == [-89, -1, 200]
    assert read_times("3:20", "-1:29", "-5") == [-89, -5, 200]


def test_numbers_beside_match_minutes_are_minutes():
    assert read_times("12", "45+2") == [720, 2820]


def test_title_unit_does_not_scale_durations():
    assert read_times("1500", "0 days 00:01:00", title="time_ms") == [1.5, 60]


def test_negative_time_among_unix_times_is_rejected():
    with pytest.raises(InvalidData, match="Line 3: the time is negative"):
        read_times("1706700000", "-1")


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        ("2024-01-31", ["20240131", "20240131.0", "1706659200", "1706659200000", "202401310000"]),
        ("2024-01-31T11:20:00", ["1706700000.5", "1706700000123456", "20240131112000"]),
        # The first eight digits are also a valid date.
        ("2023-11-26T15:06:40", ["1701011200123"]),
        ("2024-01", ["2024.01.??", "2024/1/??", "2024-01-00", "20240100", "??.01.2024"]),
        ("2024", ["2024", "2024.0", "2024.??.??", "2024.??.15", "2024-00-00", "20240000"]),
        ("", ["????.??.??", "19??.??.??", "0000-00-00 00:00:00", "0", "TBD", "NaT", "--", "NA"]),
    ],
)
def test_dates(expected, cells):
    assert normalize_dates(cells, None) == [expected] * len(cells)


@pytest.mark.parametrize("cell", ["20241331", "2024-02-30", "45322", "soon", "12345678901"])
def test_invalid_date_is_not_a_placeholder(cell):
    with pytest.raises(BadCell):
        normalize_dates(["2024-01-31", cell], None)
