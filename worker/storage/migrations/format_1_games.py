"""Decoding games stored in format 1, and converting them to the current conventions."""

from dataclasses import replace

import numpy as np

from mining.model.games.clock import (
    EARLIEST_UNIX_TIME,
    TimeUnit,
    has_turn_times,
    shift_to_game_start,
)
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import resolve_attribute_names
from mining.model.games.events import UNTIMED, Events
from mining.model.games.table import Games, InMemoryGames
from mining.runtime.arrays import compute_offsets, compute_row_ids, is_sorted
from mining.schema import packing


@packing.translate_decode_errors()
def decode_format_1_games(data: bytes) -> Games:
    """Decode one part of format 1. Raise DamagedData if its arrays are inconsistent."""
    header, arrays = packing.unpack_arrays(data)
    columns = {
        name: DictionaryColumn(values, arrays[f"column {name}"].astype(np.int32).reshape(-1, 2))
        for name, values in dict(header["columns"]).items()
    }
    action = DictionaryColumn(header["actions"], arrays["action"].copy())
    side, time, value = (arrays[name].copy() for name in ("side", "time", "value"))
    events = Events(compute_offsets(arrays["events"]), side, action, time, value)
    decided, event_count = arrays["decided"] > 0, len(time)
    packing.require_intact(
        isinstance(header["left_out"], dict) and packing.is_string_list(header["ids"]), "ids"
    )
    for column in (*columns.values(), action):
        packing.require_intact(
            packing.is_string_list(column.values) and column.values[0] == "", "values"
        )
        packing.require_intact(packing.is_index_array(column.codes, len(column.values)), "codes")
    per_game_arrays = (
        header["ids"],
        decided,
        events.offsets[1:],
        *(column.codes for column in columns.values()),
    )
    packing.require_intact(len({*map(len, per_game_arrays)}) == 1, "games")
    packing.require_intact(
        is_sorted(events.offsets) and events.offsets[-1] == event_count, "events"
    )
    packing.require_intact(
        len(side) == len(action.codes) == event_count and len(value) in (0, event_count), "events"
    )
    packing.require_intact(packing.is_index_array(side, 2), "sides")
    packing.require_intact(not event_count or 0 <= time.min() <= time.max() < np.inf, "times")
    drawn = np.zeros_like(decided)
    games = InMemoryGames.from_events(
        bool(header["sided"]), header["ids"], decided, drawn, columns, events, "seconds"
    )
    return replace(games, left_out=header["left_out"])


def _has_alternating_sides(events: Events) -> bool:
    """Whether, within games, the side changes exactly where the time advances by one."""
    is_timed = events.time != UNTIMED
    game, time, side = (
        array[is_timed] for array in (compute_row_ids(events.offsets), events.time, events.side)
    )
    in_game = game[1:] == game[:-1]
    stride, is_handover = np.diff(time)[in_game], (side[1:] != side[:-1])[in_game]
    return bool(is_handover[stride == 1].all() and not is_handover[stride == 0].any())


def upgrade_games(games: Games) -> Games:
    """Return format 1 `games` with current attribute names, relative times and a time unit.

    The unit is inferred: that format kept neither the time column's name nor the draws.
    """
    events = games.events
    if len(events.time) and events.time.min() >= EARLIEST_UNIX_TIME:
        events = shift_to_game_start(events)
    new_names = dict(zip(games.columns, resolve_attribute_names(list(games.columns)), strict=True))
    columns = {new_names[name]: column for name, column in games.columns.items()}
    is_consecutive = has_turn_times(events)
    unit: TimeUnit = "turns" if is_consecutive and _has_alternating_sides(events) else "seconds"
    # Times of 1, 2, 3… may have had the title `seconds` or `turn`, so an append may have either.
    decisions = {"assumed_time_unit": unit} if is_consecutive else {}
    upgraded_games = InMemoryGames.from_events(
        games.sided, games.ids, games.decided, games.drawn, columns, events, unit
    )
    aliases = {new_names.get(name, name): groups for name, groups in games.aliases.items()}
    return replace(
        upgraded_games, left_out=games.left_out, aliases=aliases, reading_decisions=decisions
    )
