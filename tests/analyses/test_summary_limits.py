"""A summary has a bounded size, and reports the full length of each truncated list."""

import pyarrow as pa

import mining
from mining.schema.serialization import encode_json

LIST_BYTES = 2**18


def summarize_columns(game_count, **columns):
    """Each keyword maps a row index to a cell. A game has two rows."""
    defaults = {
        "game": lambda row: f"g{row // 2}",
        "side": lambda row: ("home", "away")[(row + row // 2) % 2],
        "result": lambda row: ("win", "loss")[row % 2],
        "time": lambda row: row % 2 + 1,
        "action": lambda row: "Move",
    }
    rows = range(2 * game_count)
    table = pa.table({name: list(map(cell, rows)) for name, cell in (defaults | columns).items()})
    return mining.summary(mining.read(table))


def test_realistic_lists_are_complete():
    summary = summarize_columns(
        5000,
        action=lambda row: f"Card with a rather long name {row % 5000}",
        faction=lambda row: f"F{row % 784}",
    )
    assert "truncated" not in summary
    assert sum(map(len, summary["actions"].values())) == 5000
    assert sum(summary["matchups"].values()) == 5000
    assert summary["attributes"]["faction"]["distinct"] == 784


def test_actions_are_truncated_without_losing_a_small_kind():
    summary = summarize_columns(
        2000, action=lambda row: f"{row:x>900}", kind=lambda row: "pick" if row else "upgrade"
    )
    assert len(encode_json(summary["actions"])) <= LIST_BYTES
    assert summary["truncated"] == {"actions": 4000}
    assert summary["actions"]["upgrade"] == [f"{0:x>900}"]


def test_the_number_of_kinds_is_bounded():
    summary = summarize_columns(1000, kind=lambda row: f"{row:k>500}")
    assert summary["actions"] and len(encode_json(summary["actions"])) <= LIST_BYTES
    assert summary["truncated"] == {"actions": 2000}


def test_the_most_frequent_matchups_are_kept():
    summary = summarize_columns(3000, faction=lambda row: f"{row:f>200}" if row > 19 else "Zerg")
    assert len(encode_json(summary["matchups"])) <= LIST_BYTES
    assert summary["truncated"] == {"matchups": 2991}
    assert max(summary["matchups"].values()) == 10


def test_long_attribute_values_do_not_displace_short_ones():
    notes = {f"note{index}": lambda row: f"{row // 2:n>900}" for index in range(30)}
    summary = summarize_columns(100, map=lambda row: f"Map {row // 2}", **notes)
    attributes = summary["attributes"]
    assert len(encode_json(summary)) <= LIST_BYTES + 10_000
    assert len(attributes["map"]["commonest"]) == 100
    assert 0 < len(attributes["note0"]["commonest"]) < attributes["note0"]["distinct"] == 100
