"""Serialization of each build step's supply and flags, which are not part of its event.

A side's notes are one text, such as `14 16p 16c`, with a token for each step in order of time.
"""

import math
from collections.abc import Container, Iterable
from typing import Any

from mining.starcraft.replays.actions import PlayerAction

_FLAG_LETTERS = {"proxy": "p", "canceled": "c"}
_UNKNOWN_SUPPLY = "?"


def format_note(supply: float | None, **flags: bool) -> str:
    """Return a token such as `16p`: `supply`, rounded up as the game does, and the set `flags`."""
    number = _UNKNOWN_SUPPLY if supply is None else str(math.ceil(supply))
    return number + "".join(_FLAG_LETTERS[flag] for flag, is_set in flags.items() if is_set)


def join_notes(actions: Iterable[PlayerAction], team: Container[int]) -> str:
    """Return the notes of the `actions` by the players in `team`, separated by spaces."""
    return " ".join(action.note for action in actions if action.note and action.player in team)


def parse_note(note: str) -> dict[str, Any]:
    """Return the fields of `BuildDetails` that `format_note` wrote in `note`."""
    number = note.rstrip("".join(_FLAG_LETTERS.values()))
    supply = {} if number == _UNKNOWN_SUPPLY else {"supply": int(number)}
    return supply | {flag: letter in note for flag, letter in _FLAG_LETTERS.items()}
