"""Events are joined and filtered alike, whether or not they have a time column."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from mining.model.games.column import DictionaryColumn
from mining.model.games.events import UNTIMED, Events, create_untimed_times


def create_game(actions, time, value=(), **labels):
    side, offsets = np.arange(len(actions), dtype=np.uint8) % 2, np.array([0, len(actions)])
    action = DictionaryColumn.from_values(actions)
    return Events(offsets, side, action, time, np.array(value, float), **labels)


def list_rows(events):
    values = events.value if len(events.value) else np.full(len(events.time), np.nan)
    texts = (
        [c.values[code] for code in c.codes] for c in (events.action, events.get_label("role"))
    )
    rows = list(
        zip(events.side.tolist(), events.time.tolist(), map(str, values), *texts, strict=True)
    )
    return [
        rows[start:stop] for start, stop in zip(events.offsets, events.offsets[1:], strict=False)
    ]


GAMES = [
    create_game(["a", "b", "c"], create_untimed_times(3)),
    create_game(["d", "a"], np.array([UNTIMED, 7]), value=[np.nan, 2]),
    create_game(["e"], create_untimed_times(1), role=DictionaryColumn.from_values(["mid"])),
    Events.create_empty(1),
]


def test_concatenation_keeps_every_row_in_any_order():
    for batches in permutations(GAMES):
        expected = [game for batch in batches for game in list_rows(batch)]
        assert list_rows(Events.concatenate(iter(batches))) == expected


@pytest.mark.parametrize("until", [None, 5])
def test_untimed_events_never_get_a_time_column(until):
    events = Events.concatenate([GAMES[0], GAMES[3], GAMES[2]])
    arguments = np.array([False, True, False, True, True]), until, np.array([2, 0])
    actual = events.filter_events(*arguments)
    assert not actual.has_time_column
    assert list_rows(actual) == list_rows(
        replace(events, time=events.time.copy()).filter_events(*arguments)
    )
