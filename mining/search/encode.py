"""Games to sequences, after Bosc et al.: an item is an action, its time window, and its side."""

from dataclasses import replace
from typing import Any

import numpy as np

from mining import _engine
from mining.model.alphabet import Alphabet
from mining.model.filters.selection import Selection
from mining.model.games.column import compute_group_ids, iter_row_blocks
from mining.model.games.events import LEVEL, Events
from mining.model.games.table import Games
from mining.model.items import Item
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, Indices, IntArray
from mining.runtime.arrays import compute_row_ids, factorize
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import MAX_SEQUENCE_STEPS
from mining.search.alphabet import build_alphabet
from mining.search.encoding import DEFAULT_BIN_COUNT, Encoding
from mining.search.timeline import Timeline

# In a qualifier array, marks an event that has no level, window or occurrence.
_ABSENT = -1


def read_kept_events(games: Games, game_indices: Indices, encoding: Encoding) -> Events:
    """Return the events of `game_indices` that pass the `kinds`, `ignore` and `until` filters."""
    return games.read_events(game_indices, encoding.compute_action_mask(games), encoding.until)


def compute_level_edges(games: Games, encoding: Encoding) -> dict[str, list[float]]:
    """Return the bin edges of each kept level action: explicit ones, or else quantiles.

    Quantiles use the whole dataset, so that a level means the same under every filter.
    """
    edges_by_action, bins = {}, encoding.bins
    for code in np.flatnonzero(encoding.compute_action_mask(games)):
        kind, name = games.actions[code]
        if kind == LEVEL:
            rule = bins.get(name, DEFAULT_BIN_COUNT) if isinstance(bins, dict) else bins
            edges_by_action[name] = (
                rule if isinstance(rule, list) else _compute_quantile_edges(games, int(code), rule)
            )
    return edges_by_action


def _compute_quantile_edges(games: Games, action_code: int, bin_count: int) -> list[float]:
    """Return the inner edges of `bin_count` equal-frequency bins of one action's values."""
    action_mask = np.arange(len(games.actions)) == action_code
    values = games.read_events(np.arange(len(games)), action_mask).value
    return np.quantile(values, np.arange(1, bin_count) / bin_count).tolist() if len(values) else []


def encode_games(games: Games, selection: Selection, encoding: Encoding) -> Sequences:
    """Return one sequence for each game of `selection`, under the resolved `encoding`."""
    events = read_kept_events(games, selection.games, encoding)
    return replace(encode_events(games, events, encoding), views=selection.views)


def encode_events(games: Games, events: Events, encoding: Encoding) -> Sequences:
    """Return one sequence for each game in `events`, which `read_kept_events` took from `games`."""
    first = last = Timeline(events, encoding.window, games.clock).compute_steps()
    # By `Item` field, in the order of an item's name. Each has shape (event_count,).
    qualifiers = {}
    if encoding.timed and games.timed_actions:
        qualifiers["window"] = _compute_windows(games, events, first)
    if encoding.occurrences:
        qualifiers["occurrence"] = _compute_occurrences(games, events)
    if LEVEL in encoding.kinds and len(events.value):
        levels = _compute_levels(games, events, encoding)
        # A level sample has no other qualifier.
        qualifiers = {"level": np.where(levels, levels, _ABSENT)} | {
            field: np.where(levels, _ABSENT, values) for field, values in qualifiers.items()
        }
        series_ids = compute_row_ids(events.offsets) * np.int64(len(games.actions))
        series_ids += events.action.codes
        series_ids = series_ids * 2 + events.side
        last = _extend_level_samples(first, np.flatnonzero(levels), series_ids)

    alphabet, item_codes = _build_item_codes(games, events, qualifiers)
    offsets, last = events.offsets.astype(np.int64), last.copy() if last is first else last
    return Sequences.from_grouped_events(alphabet, offsets, item_codes, first, last)


def _compute_windows(games: Games, events: Events, steps: IntArray) -> IntArray:
    """Return each event's window: its entry in `steps`, or 0 if it is before 0:00.

    An untimed event, such as a draft pick, has none, or window 0 if its action is also ever timed.
    """
    early_indices = np.flatnonzero(events.time < 0)
    if not len(early_indices):
        return steps
    is_timed_action = np.array([name in games.timed_actions for _, name in games.actions])
    has_window = is_timed_action[events.action.codes[early_indices]]
    windows = steps.copy()
    windows[early_indices] = np.where(has_window, 0, _ABSENT)
    return windows


def _compute_occurrences(games: Games, events: Events) -> IntArray:
    """Return each event's 1-based count among the events of its game, side and action name."""
    # One name may have two kinds, and is still one action.
    _, name_ids = np.unique([name for _, name in games.actions], return_inverse=True)
    keys = name_ids.astype(np.int32)[events.action.codes] * 2 + events.side
    _engine.number_repeats(len(games.actions) * 2, events.offsets, keys)  # Overwrites `keys`.
    return keys


def _build_item_codes(
    games: Games, events: Events, qualifiers: dict[str, IntArray]
) -> tuple[Alphabet, Codes]:
    """Return the alphabet of the events' items, and each event's code, shape (event_count,).

    A stem is an item without its side. Each qualifier splits the stems by its values. Most jobs
    need only names, so `Item` objects are created on demand.
    """
    code_arrays = [events.action.codes, *map(_convert_to_codes, qualifiers.values())]
    stem_ids, examples = compute_group_ids(*code_arrays)
    del code_arrays
    stem_columns = {field: values[examples] for field, values in qualifiers.items()}
    action_codes = events.action.codes[examples]
    stem_names = np.array([name for _, name in games.actions], object)[action_codes]
    for field, stem_values in stem_columns.items():
        values, value_ids = np.unique(stem_values, return_inverse=True)
        stem_names += np.array([_format_suffix(field, int(value)) for value in values], object)[
            value_ids
        ]
    sides = ["+", "-"] if games.sided else [""]
    names = [name + side for name in stem_names for side in sides]
    del stem_names
    actions = games.actions

    def get_item(name_index: int) -> Item:
        stem_id, side_index = divmod(name_index, len(sides))
        fields = {
            field: _decode_qualifier(int(values[stem_id])) for field, values in stem_columns.items()
        }
        action = actions[action_codes[stem_id]][1]
        return Item(names[name_index], action, **fields, side=sides[side_index] or None)

    alphabet, codes = build_alphabet(names, games.sided, get_item, games.action_names)
    for block in iter_row_blocks(len(stem_ids)):
        stem_ids[block] = codes.take(stem_ids[block] * len(sides) + events.side[block])
    return alphabet, stem_ids


def _convert_to_codes(values: IntArray) -> IntArray:
    """Return non-negative 32-bit numbers in the order of the qualifier array `values`."""
    if values.max(initial=0) >= np.iinfo(np.int32).max:
        return factorize(values)[1]
    has_absent = values.min(initial=0) == _ABSENT
    return np.subtract(values, _ABSENT, dtype=np.int32) if has_absent else values


def _decode_qualifier(value: int) -> Any:
    """Return an entry of a qualifier array as an `Item` field: None if it is absent."""
    return None if value == _ABSENT else value


def _format_suffix(field: str, value: int) -> str:
    """Return the name suffix for a qualifier, such as "@3" for window 3, or "" if it is absent."""
    return Item.from_parts("", **{field: _decode_qualifier(value)}).name


def _compute_levels(games: Games, events: Events, encoding: Encoding) -> IntArray:
    """Return each level sample's 1-based bin, and 0 for other events. Bins are closed below."""
    levels = np.zeros(len(events.time), np.int64)
    for name, edges in compute_level_edges(games, encoding).items():
        sample_indices = np.flatnonzero(events.action.codes == games.actions.index((LEVEL, name)))
        levels[sample_indices] = np.searchsorted(edges, events.value[sample_indices], "right") + 1
    return levels


def _extend_level_samples(
    first: IntArray, sample_indices: Indices, series_ids: IntArray
) -> IntArray:
    """Return each event's last step. A level sample lasts until the next sample of its series.

    `first` and `series_ids`, which identify (game, action, side), have shape (event_count,).
    """
    samples = sample_indices[np.argsort(series_ids[sample_indices], kind="stable")]
    has_successor = series_ids[samples[:-1]] == series_ids[samples[1:]]
    predecessors, successors = samples[:-1][has_successor], samples[1:][has_successor]
    last = first.copy()
    last[predecessors] = np.maximum(first[predecessors], first[successors] - 1)
    if (last - first).max(initial=0) > MAX_SEQUENCE_STEPS:
        raise InvalidSpec.from_field(
            "encoding.window", f"A level would last over {MAX_SEQUENCE_STEPS:,} steps. Widen it."
        )
    return last
