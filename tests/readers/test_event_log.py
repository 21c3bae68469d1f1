import csv
import io
import random
import time

import pytest

import mining
from mining.io.readers.tables import quotes
from mining.runtime.errors import InvalidData
from tests.reading import parse_upload

HEADER = "game,player,faction,result,time,action,date"
ROWS = [
    "g1,Ann,Terran,win,12.5,Depot,2024-01-31",
    "g1,Bö,Zerg,loss,75,Pool,2024-01-31",
    "g2,Bö,Zerg,win,61,Pool,2024-02-01",
    "g2,Ann,Terran,loss,90,Depot,2024-02-01",
]
CLEAN = "\n".join([HEADER, *ROWS, ""])


def parse_rows(*rows, header="game,player,result,time,action", **options):
    return parse_upload("\n".join([header, *rows]).encode(), **options)


def encode_steps(games, **encoding):
    data = mining.encode(games, encoding={"timed": False} | encoding)
    return [[step for _, step in data.get_steps(index)] for index in range(len(data))]


def edit_clean_log(*pairs):
    text = CLEAN
    for old, new in pairs:
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "text",
    [
        edit_clean_log((",", "\t")),
        edit_clean_log((",", ";"), ("12.5", "12,5"), ("\n", "\r\n")),
        edit_clean_log((",", " , ")),
        "Season 4\nExported today\n\n" + CLEAN,
        "\ufeffsep=,\n" + CLEAN,
        edit_clean_log(("\n", "\n\n,,,,,,\n  \n")),
        edit_clean_log(("\n", ",\n")),
        edit_clean_log((HEADER, "Match ID,Player Name,Race,Outcome,Time (s),Event,Date")),
        edit_clean_log(("win", "W"), ("loss", "l")),
        edit_clean_log(("win", "1"), ("loss", "0")),
        edit_clean_log(("win", "TRUE"), ("loss", "FALSE")),
        edit_clean_log(("12.5", "0:12.5"), (",75", ",1:15"), (",61", ",00:01:01")),
        edit_clean_log(("2024-01-31", "31/01/2024"), ("2024-02-01", "01/02/2024")),
        edit_clean_log(("2024-01-31", "1/31/24"), ("2024-02-01", "2/1/24")),
        edit_clean_log(("2024-01-31", "31 Jan 2024"), ("2024-02-01", '"February 1, 2024"')),
        edit_clean_log(("g2,Ann,Terran", "g2,ANN,terran")),
        edit_clean_log(
            ("n,win", "n,Ann"),
            ("g,loss", "g,Ann"),
            ("g,win", "g,Bö"),
            ("n,loss", "n,Bö"),
            ("result", "winner"),
        ),
        "\n".join([HEADER, *reversed(ROWS)]),
        "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    ],
)
def test_a_log_as_people_save_it_is_the_same_dataset(text):
    assert parse_upload(text.encode()).version == parse_upload(CLEAN.encode()).version


@pytest.mark.parametrize(
    "change", [("12.5", "12.6"), ("Bö,Zerg,loss", "Bo,Zerg,loss"), ("g2", "g3")]
)
def test_other_content_is_another_version(change):
    assert (
        parse_upload(edit_clean_log(change).encode()).version
        != parse_upload(CLEAN.encode()).version
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edit_clean_log((",time", ",when")), "Line 1: the header has no column for time"),
        (edit_clean_log(("date", "Action")), "two columns are called 'action'"),
        (
            "Title\n" + edit_clean_log(("\ng2,Bö", "\n\n,,,,,,\ng2,Bö"), (",61", ",soon")),
            "Line 7: the time 'soon'",
        ),
        (
            edit_clean_log(("12.5", '"1,250"')),
            "Line 2: the time '1,250' could have a decimal comma",
        ),
        (
            edit_clean_log(("12.5", "00:12:00"), (",75", ",01:15:00"), (",61", ",01:01:00")),
            "spreadsheet",
        ),
        (edit_clean_log(("Zerg,win", "Zerg,1-0")), "Line 4: the result '1-0'"),
        (edit_clean_log(("\ng2,Ann", "\n\ng2,x,Ann")), "Line 6: expected 7 cells"),
        (edit_clean_log(("g2,Ann", ",Ann")), "Line 5: the game is empty"),
        (
            edit_clean_log(("2024-01-31", "03/01/2024")),
            "Line 2: the date '03/01/2024' could be day first",
        ),
        (edit_clean_log(("2024-01-31", "45322")), "is not a date"),
        (HEADER + "".join(f",c{n}" for n in range(5000)), "at most 5,000 columns"),
        (HEADER, "no rows"),
        (
            edit_clean_log(("g1,Bö", 'g1,"Bö'), ("90,", '90",')),
            "Line 3: expected 7 cells.* A quote",
        ),
    ],
)
def test_an_ambiguous_log_is_refused_with_its_line(text, message):
    with pytest.raises(InvalidData, match=message):
        parse_upload(text.encode())


def test_the_order_of_dates_can_be_given():
    text = edit_clean_log(("2024-01-31", "03/01/2024")).encode()
    assert "2024-03-01" in parse_upload(text, dates="mdy").attributes["date"].values


def test_sides_with_one_name_are_told_apart_by_result():
    assert encode_steps(parse_rows("1,x,loss,1,a", "1,x,win,40,b")) == [[["a-"], ["b+"]]]


def test_a_game_with_rows_for_one_side_is_mined():
    assert encode_steps(parse_rows("1,x,loss,1,a", "2,x,win,1,a")) == [[["a-"]], [["a+"]]]


def test_a_result_on_one_row_holds_for_the_player():
    assert encode_steps(parse_rows("1,x,win,1,a", "1,x,,40,b", "1,y,,70,c")) == [
        [["a+"], ["b+"], ["c-"]]
    ]


def test_draws_are_counted_and_impossible_games_reported():
    games = parse_rows(
        *("good,x,win,1,a", "drawn,x,draw,1,a", "drawn,y,draw,1,a", "open,x,,1,a"),
        *(
            "two,x,win,1,a",
            "two,y,win,1,a",
            "three,x,win,1,a",
            "three,y,loss,1,a",
            "three,z,loss,1,q",
        ),
    )
    summary = mining.summary(games)
    assert (summary["sequences"], summary["draws"], summary["undecided"]) == (3, 1, 1)
    assert summary["actions"] == {"action": ["a"]}
    assert summary["left_out"]["games"] == [
        {"game": "three", "reason": "more than two sides"},
        {"game": "two", "reason": "two winners"},
    ]


def test_a_log_without_results_is_unsided():
    games = parse_rows("s,1,a", "s,2,b", header="sequence,time,item")
    assert not games.sided
    assert encode_steps(games, window=1) == [[["a"], ["b"]]]


def test_levels_hold_until_the_next_sample():
    games = parse_rows(
        "s,0,price,1", "s,3,price,9", "s,4,price,9", header="sequence,time,item,value"
    )
    expected = [[["price=1"]] * 3 + [["price=2"]] * 2]
    assert encode_steps(games, window=1, timed=True, bins=[5]) == expected


def test_quantile_bins_are_even():
    games = parse_rows(
        *(f"s,{n},price,{n * n}" for n in range(10)), header="sequence,time,item,value"
    )
    assert encode_steps(games, window=1) == [[[f"price={n // 2 + 1}"] for n in range(10)]]


def test_a_spreadsheets_totals_and_thousands_change_nothing():
    clean = b"game,result,time,action,kind,rating\n1,W,1250.5,a,building,4200\n"
    saved = b"game;result;time;action;kind;rating\n1;W;1.250,5;a;Building.;4.200\n"
    saved += b"Total;;1.250,5;;;4.200"
    assert parse_upload(saved).version == parse_upload(clean).version


def build_map_log(*maps):
    rows = (f"g{number},Ann,win,10,Scout,{cell}" for number, cell in enumerate(maps))
    return "\n".join(["game,player,result,time,action,map", *rows])


def parse_attribute_values(text, name, **options):
    column = parse_upload(text.encode(), **options).attributes[name]
    return {column.values[code] for code in column.codes.ravel() if code}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        (build_map_log("a", '"b', "c", "d"), 3),
        (build_map_log("a", ' "b', "c"), 3),
        (build_map_log("a", '"b'), 3),
        (build_map_log("a", '"b" c', "d"), 3),
        (build_map_log("a", '"b', '"c"', "d"), 3),
        (build_map_log("a", '"b', "c", '"d'), 3),
        (build_map_log("a", '"b', "c", 'd"', "e"), 3),
        (build_map_log("a", '"b', 'c"', "d"), 3),
        (build_map_log('"a\nb"', '"', '"'), 4),
        (build_map_log("a", "b", "c").replace("g1,", 'g1,"').replace("g2,Ann", 'g2,Ann"'), 3),
        (build_map_log("a", '"b', "c").replace(",map", ","), 3),
        ("Title\n" + build_map_log("a").replace("map", '"map'), 2),
        pytest.param(build_map_log(*['"a"'] * 9000, '"b', *"c" * 9000, 'd"'), 9002, id="long"),
        pytest.param(build_map_log("a", '"b', *["c" * 9000] * 4000, 'd"'), 3, id="far apart"),
    ],
)
def test_a_stray_quote_is_refused_at_its_line(text, line, line_end):
    with pytest.raises(InvalidData, match=f"Line {line}: a quote"):
        parse_upload(text.replace("\n", line_end).encode())


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (' "Dunes"', "Dunes"),
        ('\t "Dunes, B" ', "Dunes, B"),
        ('"a, ""b"", c"', 'a, "b", c'),
        (' "one\n\ntwo"', "one\n\ntwo"),
        ('"fast\nbut, well, not, so, very, safe"', "fast\nbut, well, not, so, very, safe"),
        ('5" gun', '5" gun'),
        ('The "Pit"', 'The "Pit"'),
    ],
)
def test_quoted_cells_are_read(cell, value):
    assert parse_attribute_values(build_map_log(cell, "x", cell), "map") == {value, "x"}


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_spaces_before_quotes_are_no_part_of_a_cell(delimiter):
    text = 'game, "player", result, time, action\n "g1", "Ann, B", win, 1, a\ng1, "Bob", loss, 2, b'
    assert parse_attribute_values(text.replace(",", delimiter), "player") == {
        f"Ann{delimiter} B",
        "Bob",
    }


def test_whatever_is_quoted_properly_comes_back(monkeypatch):
    monkeypatch.setattr(quotes, "_BLOCK_BYTES", 40)
    rng = random.Random(0)
    for _ in range(100):
        maps = ["".join(["m", *rng.choices('a ,"\n', k=rng.randrange(5)), "m"]) for _ in range(9)]
        file = io.StringIO()
        writer = csv.writer(file, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        writer.writerow(["game", "map", "time", "action"])
        writer.writerows([game, cell, 1, "a"] for game, cell in enumerate(maps))
        assert parse_attribute_values(file.getvalue(), "map") == set(maps)


def parse_date(cell, **options):
    (date,) = parse_attribute_values(f'game,time,action,date\ng,1,a,"{cell}"', "date", **options)
    return date


@pytest.mark.parametrize(
    "cell",
    [
        *("Thu 01/02/2024", "14:30 01/02/2024", "01/02/2024T10:00", "01 02 2024", "1-2-24 3 PM"),
        *("01 / 02 / 2024", "1/2 2024", "Thursday, 1/2/24", "14:30:00.5 01/02/24"),
    ],
)
def test_the_order_of_dates_holds_for_every_format(cell):
    assert parse_date(cell, dates="dmy")[:10] == "2024-02-01"
    assert parse_date(cell, dates="mdy")[:10] == "2024-01-02"
    with pytest.raises(InvalidData, match="could be day first"):
        parse_date(cell)


@pytest.mark.parametrize("order", [None, "dmy"])
@pytest.mark.parametrize(
    "cell",
    ["01. 02. 2024", "2024/02/01", "Thu 2024. 2. 1.", "20240201 9:00 UTC", "01-FEB-24", "Feb 1 24"],
)
def test_a_date_that_shows_its_order_needs_none(cell, order):
    assert parse_date(cell, dates=order)[:10] == "2024-02-01"


def test_a_date_against_the_given_order_is_refused():
    with pytest.raises(InvalidData, match=r"Line 2: .* not a date in the order mdy"):
        parse_date("13/01/2024", dates="mdy")


@pytest.fixture(params=["UTC0", "CST-8", "CET-5"])
def server_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_a_zone_means_the_same_on_every_server(server_zone):
    for zone in ("UTC+02:00", "UTC +2", "GMT+0200", "+02:00", "CEST", "+0200 (IST)"):
        assert parse_date(f"2024-02-01 23:30 {zone}") == "2024-02-01T21:30:00"
    for clock in ("16:30 UTC-5", "22:30 CET", "9:30 PM GMT", "21:30Z", "21:30"):
        assert parse_date(f"1 Feb 2024 {clock}") == "2024-02-01T21:30:00"
    for zone in ("CST", "IST", "XYZ", "CET+1"):
        with pytest.raises(InvalidData, match=f"Line 2: .* zone {zone[:3]}"):
            parse_date(f"2024-02-01 23:30 {zone}")
