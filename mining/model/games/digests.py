"""A hash of each game's content, which identifies a game that is uploaded again."""

from collections.abc import Sequence

import numpy as np

from mining import _engine
from mining.model.games.column import DictionaryColumn, hash_strings
from mining.model.games.events import Events
from mining.runtime.array_types import Codes, Hashes, Mask

# Digests are stored, so no constant in this module can change.
_SPLITMIX_MULTIPLIERS = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_SIDE_MULTIPLIERS = 3, 5


def mix_bits(bits: Hashes) -> Hashes:
    """Return a SplitMix64-style hash of each element of `bits`, which is overwritten."""
    for multiplier in _SPLITMIX_MULTIPLIERS:
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(multiplier)
    return bits ^ bits >> np.uint64(29)


def hash_game_ids(ids: Sequence[str]) -> Hashes:
    """Return a 64-bit hash of each of `ids`, by which stored games are looked up."""
    return hash_strings(ids, "game")


def hash_side_values(value_hashes: Hashes, codes: Codes, multipliers: tuple[int, int]) -> Hashes:
    """Hash each pair in `codes`, shape (game_count, 2), with one of `multipliers` for each side."""
    first, second = (mix_bits(value_hashes * np.uint64(factor)) for factor in multipliers)
    return first[codes[:, 0]] + second[codes[:, 1]]


def _hash_events(events: Events) -> Hashes:
    """Return the sum of the hashes of each game's events, shape (game_count,)."""
    action_hashes = hash_strings(events.action.values, "action")
    sided_hashes = mix_bits(action_hashes[:, None] + np.arange(2, dtype=np.uint64)).ravel()
    sums = np.empty(len(events.offsets) - 1, np.uint64)
    _engine.sum_event_hashes(
        np.ascontiguousarray(events.offsets, np.int64),
        np.ascontiguousarray(events.side, np.uint8),
        np.ascontiguousarray(events.action.codes, np.int32),
        np.ascontiguousarray(events.time, np.float64),
        np.ascontiguousarray(events.value, np.float64) if len(events.value) else None,
        sided_hashes,
        sums,
    )
    return sums


def compute_label_hashes(events: Events) -> Hashes:
    """Hash the labels of each game's events, shape (game_count,). It is 0 for a game without any.

    Like a digest, it is independent of the order of rows and of letter case.
    """
    if not events.labels:
        return np.zeros(len(events.offsets) - 1, np.uint64)
    hashes = np.zeros(len(events.time), np.uint64)
    for name, column in events.labels.items():
        hashes += hash_strings(list(map(str.casefold, column.values)), name)[column.codes]
    event_hashes = mix_bits(events.action.compute_hashes("action") + events.side)
    event_hashes ^= events.time.view(np.uint64)
    hashes = mix_bits(hashes + event_hashes) * (hashes != 0)
    return np.diff(np.cumulative_sum(hashes, include_initial=True)[events.offsets])


def compute_digests(
    ids: Sequence[str], decided: Mask, columns: dict[str, DictionaryColumn], events: Events
) -> Hashes:
    """Hash each game's id, `decided` flag, case-folded `columns` and `events`, shape (len(ids),).

    A digest is a sum of hashes, so it is independent of the order of rows and columns.
    """
    digests = mix_bits(hash_game_ids(ids) + decided) + _hash_events(events)
    for name, column in columns.items():
        value_hashes = hash_strings(list(map(str.casefold, column.values)), name)
        digests += hash_side_values(value_hashes, column.codes, _SIDE_MULTIPLIERS)
    return digests
