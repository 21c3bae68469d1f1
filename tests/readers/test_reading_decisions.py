"""An append is read as it would be in one file with the rows before it."""

import json

import pyarrow as pa
import pytest

from mining.io import readers
from mining.runtime.errors import Conflict
from tests.readers.test_cell_values import get_values, write_parquet
from tests.readers.test_equal_rows import DECK_COLUMNS, DECK_CSV
from worker.storage.migrations.format_1_games import upgrade_games

# The header, the rows of the first file, and those of the appended file.
CASES = {
    "zero is a draw": ("player;result", "1;A;1|1;B;-1", "2;A;0|2;B;0"),
    "decimal comma": ("time;rating", "1;41,5;1500", "2;42;4.200"),
    "thousands comma": ("time;rating", "1;41.5;1,500.5", "2;42;1,200"),
    "mark by column": ("time;rating", "1;41,5;1500.5", "2;42;4.200"),
    "day first": ("date", "1;25/03/2024", "2;01/02/2024"),
    "month first": ("time", "1;03/25/2024 10:00", "2;01/02/2024 23:59|2;01/03/2024 00:01"),
    "unrated": ("rating", "1;1500|3;1600", "2;unrated"),
    "own score": ("side;result", "1;white;1-0|1;black;0-1", "2;black;1-0"),
    "first seat": ("side;result", "1;white;1-0|1;black;1-0", "2;black;1-0"),
    "numeric winner": ("player;result", "1;0;0|1;1;0", "2;0;0"),
    "teams": (
        "player;result",
        "1;A;win|1;B;win|1;C;loss|1;D;loss",
        "2;A;win|2;C;loss|2;D;loss",
    ),
}


def build_csv(header, rows):
    return "\n".join([f"action;game;{header}", *(f"a;{row}" for row in rows.split("|"))]).encode()


def read_append(first, second):
    decisions = json.loads(json.dumps(readers.parse_dataset(first).reading_decisions))
    return readers.parse_dataset(second, stored_decisions=decisions)


@pytest.mark.parametrize("case", CASES)
def test_an_append_equals_the_same_rows_in_one_file(case):
    header, first, second = CASES[case]
    combined = readers.parse_dataset(build_csv(header, f"{first}|{second}"))
    expected = combined.take(combined.find_indices(["2"]))
    actual = read_append(build_csv(header, first), build_csv(header, second))
    assert actual.ids == ["2"]
    assert actual.digests.tolist() == expected.digests.tolist()
    assert actual.drawn.tolist() == expected.drawn.tolist()


def test_own_evidence_overrides_a_stored_decision():
    header = "player;result;time;rating;date"
    games = read_append(
        build_csv(header, "1;A;1;41,5;;25/03/2024|1;B;-1;42;;"),
        build_csv(header, "2;A;1;41.5;4.200;01/02/2024|2;B;0;42;;03/25/2024"),
    )
    assert games.decided.tolist() == [True]
    assert (get_values(games, "rating"), get_values(games, "date")) == (["4.2"], ["2024-01-02"])


def test_a_stored_decimal_comma_does_not_apply_to_typed_numbers():
    table = pa.table({"game": ["2"], "action": ["a"], "time": [4.125]})
    games = read_append(build_csv("time", "1;41,5"), write_parquet(table).getvalue())
    assert games.events.time.tolist() == [4.125]


def test_no_decision_is_recorded_without_evidence():
    games = readers.parse_dataset(build_csv("result;rating;date", "1;1;4.200;02/02/2024"))
    assert games.reading_decisions.keys() == {"has_numeric_ratings", "columns"}


def test_fractional_times_are_not_appended_as_turns():
    first = build_csv("turn", "1;1|1;2")
    with pytest.raises(Conflict, match="counts turns"):
        readers.parse_dataset(first).find_new_games(
            read_append(first, build_csv("time", "2;41.5|2;50"))
        )


@pytest.mark.parametrize("title", ["seconds", "turn", "time"])
@pytest.mark.parametrize(
    ("rows", "expected_clock"),
    [
        ("1;win;1|1;win;2|1;loss;3", "seconds"),
        ("1;win;1|1;loss;1|1;win;2|1;loss;2", "seconds"),
        ("1;win;1|1;loss;2|1;win;3", "turns"),
    ],
)
def test_format_1_counts_turns_only_if_sides_alternate(title, rows, expected_clock):
    data = build_csv(f"result;{title}", rows)
    games = upgrade_games(readers.parse_dataset(data))
    assert games.clock == expected_clock
    assert not len(
        games.find_new_games(readers.parse_dataset(data, stored_decisions=games.reading_decisions))
    )


def test_the_service_applies_stored_decisions(api, name):
    header = "player;result;time"
    api.upload_dataset(name, build_csv(header, "1;A;1;1700000000000|1;B;-1;1700000090000"))
    appended = build_csv(header, "2;A;0;41.5|2;B;0;50")
    assert api.request("POST", f"/v1/datasets/{name}/games", data=appended).ok
    exported = readers.parse_dataset(api.request("GET", f"/v1/datasets/{name}/export").content)
    assert exported.drawn.tolist() == [False, True]
    assert exported.events.time.tolist() == [0, 90, 41.5, 50]


def test_appending_equal_rows_again_adds_no_game(api, name):
    query = {"columns": json.dumps(DECK_COLUMNS)}
    api.upload_dataset(name, DECK_CSV, **query)
    result = api.request("POST", f"/v1/datasets/{name}/games", data=DECK_CSV, params=query).json()
    assert (result["added"], result["skipped"]) == (0, 10)
