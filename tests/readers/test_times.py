"""A log's clock."""

import pytest

from mining.io import readers
from mining.model.games.events import UNTIMED
from mining.runtime.errors import InvalidData
from tests.reading import parse_upload


def build_log(title, *times):
    return "\n".join([f"game,action,{title}", *(f"g,a,{time}" for time in times)]).encode()


@pytest.mark.parametrize(
    ("title", "times", "options"),
    [
        ("time", "0|90|121.5", {}),
        ("time_ms", "0|90000|121500", {}),
        ("timeMs", "0|90000|121500", {}),
        ("minutes", "0|1.5|2.025", {}),
        ("Time (min)", "0|1:30|2.025", {}),
        ("seconds", "0|1.5|2.025", {"time_unit": "minutes"}),
        ("At [ms]", "0|90000|121500", {"columns": {"time": "at [ms]"}}),
        ("timestamp", "1700000000|1700000090|1700000121.5", {}),
        ("timestamp", "1700000000000|1700000090000|1700000121500", {}),
        ("timestamp", "1700000000000000000|1700000090000000000|1700000121500000000", {}),
        ("time", "2024-03-01 23:59|2024-03-02T00:00:30Z|2024-03-02 01:01:01.5+01:00", {}),
        ("time", "1/3/24 23:59|2/3/24 0:00:30|2/3/24 0:01:01.5", {"dates": "dmy"}),
        ("time", "1 Mar 2024 11:59 PM|2 Mar 2024 0:00:30|2 Mar 2024 0:01:01.5", {}),
    ],
)
def test_every_unit_gives_the_same_seconds(title, times, options):
    games = parse_upload(build_log(title, "", *times.split("|")), **options)
    assert (games.clock, games.events.time.tolist()) == ("seconds", [UNTIMED, 0, 90, 121.5])


@pytest.mark.parametrize("title", ["turn", "Ply", "step", "round", "eid", "Move Number"])
def test_a_title_may_count_turns(title):
    assert parse_upload(build_log(title, 3, 9)).clock == "turns"


def test_a_bare_time_is_judged_by_its_values_or_the_dataset():
    assert parse_upload(build_log("time", 1, 2, 3)).clock == "turns"
    assert parse_upload(build_log("Time (s)", 1, 2, 3)).clock == "seconds"
    assert parse_upload(build_log("time", "0:01", "0:02")).clock == "seconds"
    decisions = {"time_unit": "minutes"}
    assert readers.parse_dataset(
        build_log("time", 1, 2), stored_decisions=decisions
    ).events.time.tolist() == [
        60,
        120,
    ]
    assert readers.parse_dataset(
        build_log("seconds", 1), stored_decisions=decisions
    ).events.time.tolist() == [1]


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds():
    with pytest.raises(InvalidData, match="day numbers") as raised:
        parse_upload(build_log("timestamp", 45352.4166, 45352.4175))
    assert raised.value.remedy.values == {"option": "time_unit"}


def test_a_log_without_a_time_is_untimed_unless_a_column_looks_like_one():
    assert set(parse_upload(build_log("cost", 1, 2)).events.time) == {UNTIMED}
    assert set(parse_upload(build_log("frame", 1, 2), columns={"time": None}).events.time) == {
        UNTIMED
    }
    with pytest.raises(InvalidData) as exception_info:
        parse_upload(build_log("frame", 1, 2))
    assert exception_info.value.errors["columns"][0].endswith('"time":"frame"}')
