"""Validates and encodes many positions at once. A single position is a batch of one."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import msgspec
import numpy as np

from mining.analyses.predict.baseline import (
    compute_first_move_contrasts,
    compute_seat_contrasts,
    is_seat_move_order,
)
from mining.analyses.predict.skill import LineupResolver, Lineups
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import BAN, LEVEL, UNTIMED, Events
from mining.model.games.table import Games
from mining.model.sequences import Sequences
from mining.runtime.array_types import FloatArray, IntArray, Mask
from mining.runtime.arrays import compute_offsets, compute_row_ids
from mining.runtime.errors import InvalidSpec, format_suggestions
from mining.runtime.limits import MAX_NAME_LENGTH
from mining.schema.records import Json
from mining.search.encode import encode_events
from mining.search.encoding import Encoding
from mining.search.timeline import convert_times_to_steps

MAX_TIME = 1e15
# The number of games from which to estimate how often a seat moves first.
SEAT_SAMPLE_SIZE = 1000

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
_SideNames = dict[Literal["+", "-"], _Name | list[_Name]]


# These are msgspec structs, since a record's schema takes seconds to load 100,000 events.
class _Event(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    side: Literal["+", "-"]
    action: _Name
    time: Annotated[float, msgspec.Meta(ge=-MAX_TIME, le=MAX_TIME)] = UNTIMED
    value: Annotated[float, msgspec.Meta(ge=-1e308, le=1e308)] = math.nan
    kind: _Name = ""


class _Position(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    events: list[_Event]
    side: _Name = ""
    until: Annotated[float, msgspec.Meta(gt=0, le=MAX_TIME)] = math.inf
    players: _SideNames = {}
    teams: _SideNames = {}


@dataclass(frozen=True, eq=False)
class PositionBatch:
    """Encoded positions. Each field has one element for each of them."""

    sequences: Sequences
    steps: IntArray  # The step that the game has reached.
    seat_contrasts: FloatArray
    banned_names: list[list[str]]
    lineups: list[Lineups]


@dataclass(frozen=True, eq=False)
class ResolvedPositions:
    """Positions whose names are those of a dataset, with only the events before their `until`."""

    events: Events  # Only those that the encoding keeps.
    current_times: FloatArray
    seat_codes: IntArray
    banned_names: list[list[str]]
    lineups: list[Lineups]

    def encode_batch(self, games: Games, encoding: Encoding) -> PositionBatch:
        """Return the positions as sequences of `games` under `encoding`."""
        sequences = encode_events(games, self.events, encoding)
        steps = convert_times_to_steps(self.current_times, encoding.window)
        seats = compute_position_seat_contrasts(games, sequences, self.seat_codes)
        return PositionBatch(sequences, steps, seats, self.banned_names, self.lineups)


def resolve_positions(
    documents: list[Json], games: Games, encoding: Encoding, field_format: str
) -> ResolvedPositions:
    """Validate the JSON positions `documents` against `games`, or raise InvalidSpec.

    `field_format` gives an error's field from the position's `index` and its field's `name`.
    """
    is_kept = encoding.compute_action_mask(games)
    codes_by_key: dict[tuple[str, str, bool], int] = {}
    get_resolver = cache(lambda attribute: LineupResolver(games, attribute, f"{attribute}s"))
    get_seat_code = cache(lambda side: _find_seat_code(games, side) if side else 0)
    positions: list[_Position] = []
    codes: list[int] = []
    seat_codes: list[int] = []
    lineups: list[Lineups] = []
    for index, document in enumerate(documents):
        name = ""
        try:
            position = msgspec.convert(document, _Position)
            name = "events"
            for event in position.events:
                key = event.action, event.kind, not math.isnan(event.value)
                if (code := codes_by_key.get(key)) is None:
                    code = codes_by_key[key] = _find_action_code(games, is_kept, *key)
                codes.append(code)
            name = "side"
            seat_codes.append(get_seat_code(position.side))
            lineups.append({})
            for attribute, lineup in (("player", position.players), ("team", position.teams)):
                if lineup and any(lineup.values()):
                    name = f"{attribute}s"
                    lineups[-1][attribute] = get_resolver(attribute).resolve_names(lineup, name)
        except (msgspec.ValidationError, InvalidSpec) as error:
            field = field_format.format(index=index, name=name).rstrip(".")
            reason = str(error).removeprefix(f"{name}: ")
            raise InvalidSpec.from_field(field, reason) from None
        positions.append(position)

    events = [event for position in positions for event in position.events]
    row_ids = compute_row_ids(compute_offsets([len(position.events) for position in positions]))
    action_codes = np.array(codes, np.int32)
    times = np.array([event.time for event in events], float)
    values = np.array([event.value for event in events], float)
    sides = np.array([event.side == "-" for event in events], np.uint8)
    untils = np.array([position.until for position in positions], float)
    is_past = times < untils[row_ids]
    last_times = np.full(len(positions), UNTIMED)
    np.maximum.at(last_times, row_ids[is_past], times[is_past])
    last_times[np.bincount(row_ids, minlength=len(positions)) == 0] = 0
    # `until` is exclusive, so a time on a window's boundary belongs to the earlier window.
    current_times = np.where(np.isfinite(untils), untils * (1 - 1e-9), last_times)

    is_ban = games.ban_mask[action_codes] | np.array([e.kind == BAN for e in events], bool)
    banned_names: list[list[str]] = [[] for _ in positions]
    bans = np.flatnonzero(is_ban & is_past)
    for row, code in zip(row_ids[bans].tolist(), action_codes[bans].tolist(), strict=True):
        banned_names[row].append(games.actions[code][1])
    # A ban of an action that no game bans has the code of the pick.
    rows = np.flatnonzero(
        is_past & is_kept[action_codes] & (is_ban == games.ban_mask[action_codes])
    )
    rows = rows[np.lexsort([key[rows] for key in (values, action_codes, sides, times, row_ids)])]
    kept_events = Events(
        np.searchsorted(row_ids[rows], np.arange(len(positions) + 1)),
        sides[rows],
        DictionaryColumn(games.action_values, action_codes[rows]),
        times[rows],
        values[rows],
    )
    return ResolvedPositions(
        kept_events, current_times, np.array(seat_codes, np.int64), banned_names, lineups
    )


def _find_action_code(games: Games, is_kept: Mask, name: str, kind: str, is_level: bool) -> int:
    """Return the code of the action `name` in `games`, or raise InvalidSpec.

    Without a `kind`, of a name's several kinds one that the mask `is_kept` selects is preferred.
    Any action can have the kind `ban`. `is_level` is whether the event has a value.
    """
    name = games.name_resolver.resolve_action(name)
    if not (codes := games.codes_by_action.get(name)):
        suggestions = format_suggestions(name, sorted(games.action_names))
        raise InvalidSpec.from_field("events", f"No game has the action {name!r}. {suggestions}")
    kinds = {code: games.actions[code][0] for code in codes}
    if kind in kinds.values():
        codes = [code for code in codes if kinds[code] == kind]
    elif kind and kind != BAN:
        choices = ", ".join(sorted({*kinds.values(), BAN}))
        raise InvalidSpec.from_field("events", f"{name!r} has no kind {kind!r}. Give: {choices}.")
    for code in sorted(codes, key=lambda code: not is_kept[code]):
        if (kinds[code] == LEVEL) == is_level:
            return code
    verb = "takes no" if is_level else "needs a"
    raise InvalidSpec.from_field("events", f"{name!r} {verb} value.")


def _find_seat_code(games: Games, side: str) -> int:
    """Return the code of the seat `side`, or raise InvalidSpec."""
    seats = games.attributes.require_roster("side", "side").members
    if side.casefold() not in seats.casefolded_codes:
        raise InvalidSpec.from_field("side", format_suggestions(side, seats.values[1:]))
    return games.attributes["side"].casefolded_codes[side.casefold()]


def compute_position_seat_contrasts(
    games: Games, sequences: Sequences, seat_codes: IntArray
) -> FloatArray:
    """Return the seat feature of each of `sequences`. In turns, it is who moved first."""
    if not is_seat_move_order(games):
        return compute_seat_contrasts(games, seat_codes)
    contrasts = compute_first_move_contrasts(sequences).astype(float)
    # Where nobody has moved yet, use the feature's mean for the seat in recent games.
    has_no_move = contrasts == 0
    for seat in set(seat_codes[has_no_move].tolist()) - {0}:
        all_codes = games.attributes["side"].codes
        game_indices = np.flatnonzero(all_codes[:, 0])[-SEAT_SAMPLE_SIZE:]
        move_orders = games.compute_move_order(game_indices)[all_codes[game_indices] == seat]
        mean_contrast = np.array([0, 1, -1])[move_orders].sum() / max(1, len(move_orders))
        contrasts[has_no_move & (seat_codes == seat)] = mean_contrast
    return contrasts
