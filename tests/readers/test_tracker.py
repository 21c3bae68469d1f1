"""The tracker stream's decoder. With STRATMINE_ALL_REPLAYS=1, every real replay is compared."""

import os

import pytest
import sc2reader

from mining.starcraft.replays.tracker import NONE, Event, Kind, Tracker, read_tracker
from tests.readers.tracker_streams import (
    EVERY_KIND,
    UNUSUAL,
    encode_event,
    encode_value,
    encode_varint,
)
from tests.shared_data import DATA_DIRECTORY, needs_data

BUILD = 80_000
SAMPLE = "patch-5.0.16", "resumed-bad-unit-ids", "loop-counter-overflow", "old-clock-new-build"
REPLAYS = (
    sorted((DATA_DIRECTORY / "replays").rglob("*.SC2Replay"))
    if os.environ.get("STRATMINE_ALL_REPLAYS")
    else [DATA_DIRECTORY / f"replays/edge/{name}.SC2Replay" for name in SAMPLE]
)


def convert_sc2reader_event(e):
    """From sc2reader's, which leaves out the ability."""
    match e.name:
        case "UnitBornEvent" | "UnitInitEvent":
            kind = Kind.BORN if e.name == "UnitBornEvent" else Kind.STARTED
            return Event(kind, e.frame, e.control_pid, e.unit_type_name, e.unit_id, e.x, e.y)
        case "UnitDiedEvent":
            killer = NONE if e.killer_pid is None else e.killer_pid
            return Event(Kind.DIED, e.frame, killer, "", e.unit_id, e.x, e.y)
        case "UnitTypeChangeEvent":
            return Event(Kind.CHANGED, e.frame, name=e.unit_type_name, unit=e.unit_id)
        case "UnitDoneEvent":
            return Event(Kind.DONE, e.frame, unit=e.unit_id)
        case "UpgradeCompleteEvent":
            return Event(Kind.UPGRADE, e.frame, e.pid, e.upgrade_type_name, levels=e.count)
        case "PlayerStatsEvent":
            army = e.minerals_used_active_forces + e.vespene_used_active_forces
            totals = {"supply": e.food_used, "workers": e.workers_active_count, "army": army}
            return Event(Kind.STATS, e.frame, e.pid, **totals)
        case "PlayerSetupEvent":
            return Event(Kind.SETUP, e.frame, e.pid, user=NONE if e.uid is None else e.uid)
    return None


@needs_data
@pytest.mark.parametrize("path", REPLAYS, ids=lambda path: path.stem)
def test_the_events_are_sc2readers(path):
    replay = sc2reader.load_replay(str(path), load_level=3, engine=None)
    actual = read_tracker(replay.archive.read_file("replay.tracker.events") or b"", replay.build)
    expected = list(filter(None, map(convert_sc2reader_event, replay.tracker_events)))
    assert [event._replace(ability="") for event in actual.to_events()] == expected


def test_every_kind():
    unit = 3 << 18 | 1
    assert read_tracker(EVERY_KIND, BUILD).to_events() == [
        Event(Kind.SETUP, 0, 1, user=0),
        Event(Kind.BORN, 5, 1, "Marine", unit, 20, 30, "BarracksTrain"),
        Event(Kind.STARTED, 5, 2, "Pylône", unit, 7, 8),
        Event(Kind.DONE, 305, unit=unit),
        Event(Kind.CHANGED, 306, name="Lair", unit=unit),
        Event(Kind.UPGRADE, 307, 2, "Stimpack", levels=-1),
        Event(Kind.DIED, 308, NONE, "", unit, 9, 10),
        Event(Kind.STATS, 309, 1, supply=12.5, workers=0, army=175),
    ]


def test_old_positions_are_in_cells_too():
    assert [e.x for e in read_tracker(EVERY_KIND, 26_000).to_events()[:3]] == [NONE, 80, 28]


def test_a_later_patchs_events_and_fields_are_stepped_over():
    assert read_tracker(UNUSUAL, BUILD).to_events() == [Event(Kind.DONE, 7, unit=1)]


def test_the_shortest_events_fit_the_buffer():
    shortest = encode_value(0) + encode_value(Kind.SETUP) + encode_value({0: 1})
    assert len(read_tracker(shortest * 100, BUILD)) == 100


def test_events_are_narrowed_by_kind_and_name():
    tracker = Tracker.from_events(read_tracker(EVERY_KIND, BUILD).to_events())
    units = tracker.filter_by_kind(Kind.BORN, Kind.CHANGED, Kind.DONE).filter_by_name(str.istitle)
    assert [event.name for event in units.to_events()] == ["Marine", "Lair"]


@pytest.mark.parametrize(
    "damaged",
    [
        EVERY_KIND[:-1],
        encode_event(0, Kind.DONE, {0: 1}),
        encode_event(0, Kind.DONE, {0: 1, 1: b"text"}),
        encode_event(0, Kind.DONE, {0: 2**60, 1: 1}),
        encode_event(0, Kind.CHANGED, {0: 1, 1: 1, 2: b"\xff"}),
        b"\x0a",
        b"\x04\x01" * 1_000_000,
        b"\x09" + b"\x80" * 100,
        *(bytes([tag]) + encode_varint(count) for tag in (0, 1, 2, 5) for count in (-1, 2**62)),
    ],
    ids=lambda damaged: damaged[-12:].hex(),
)
def test_a_damaged_stream_is_refused(damaged):
    with pytest.raises(ValueError, match=r"malformed|utf-8"):
        read_tracker(damaged, BUILD)
