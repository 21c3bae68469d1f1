"""Events with their side, member and role resolved, for counting who played what."""

from dataclasses import dataclass

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.events import Events
from mining.model.games.roster import Roster
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices, Mask
from mining.runtime.arrays import compute_row_ids


@dataclass(frozen=True, eq=False)
class SideEvents:
    """Columns of shape (event_count,), with aliases applied."""

    side_indices: Indices  # 2 * game + side, in the dataset.
    action: DictionaryColumn  # Names, without kinds.
    role: DictionaryColumn
    player_codes: Codes  # Into the roster of `player`. 0 if the member is unknown.
    is_solo: Mask  # Whether the event's side has one member.

    @classmethod
    def from_sides(
        cls, games: Games, side_indices: Indices, action_mask: Mask, until: float | None
    ) -> SideEvents:
        """Read the events of `side_indices` that `action_mask` selects, before `until`."""
        game_indices = np.unique(side_indices >> 1)
        events = games.read_events(game_indices, action_mask, until, with_labels=True)
        sides = _compute_side_indices(game_indices, events)
        player_codes, is_solo = resolve_event_members(games, game_indices, events)
        names = (name for _, name in games.actions)
        action = DictionaryColumn.from_codes(names, events.action.codes)
        all_events = cls(sides, action, resolve_event_roles(games, events), player_codes, is_solo)
        return all_events[np.isin(sides, side_indices)]

    def __getitem__(self, mask: Mask) -> SideEvents:
        return SideEvents(
            self.side_indices[mask],
            self.action[mask],
            self.role[mask],
            self.player_codes[mask],
            self.is_solo[mask],
        )


def _compute_side_indices(game_indices: Indices, events: Events) -> Indices:
    """Return 2 * game + side for each of `events`, which are those of `game_indices`."""
    return 2 * game_indices[compute_row_ids(events.offsets)].astype(np.int64) + events.side


def resolve_event_roles(games: Games, events: Events) -> DictionaryColumn:
    """Return the `role` label of each of `events`, after aliases, with case variants merged."""
    aliases = games.attributes.get_alias_map("role")
    roles = events.get_label("role").map_values(lambda name: aliases.get(name.casefold(), name))
    return roles.merge_case_variants()


def resolve_event_members(
    games: Games, game_indices: Indices, events: Events
) -> tuple[Codes, Mask]:
    """Return `player_codes` and `is_solo` of `SideEvents` for `events`, those of `game_indices`."""
    if "player" not in games.attributes:
        return np.zeros(len(events.time), np.int32), np.ones(len(events.time), bool)
    roster = games.attributes.get_roster("player")
    sides = _compute_side_indices(game_indices, events)
    is_solo = roster.offsets[sides + 1] - roster.offsets[sides] == 1
    labeled_codes = resolve_event_players(games, game_indices, events).codes
    return np.where(is_solo, roster.members.codes[roster.offsets[sides]], labeled_codes), is_solo


def resolve_event_players(games: Games, game_indices: Indices, events: Events) -> DictionaryColumn:
    """Return the `player` label of each of `events` as a member of the roster of `games`.

    `events` are those of `game_indices`. A label is matched within its side, because an alias that
    is an account can resolve one name differently in different games.
    """
    members = games.attributes.get_roster("player")[game_indices].members
    if not events.player or not len(events.time):
        return DictionaryColumn(members.values, np.zeros(len(events.time), np.int32))
    raw_roster = Roster.from_column(games.columns["player"][game_indices].remove_unused_values())
    names = DictionaryColumn.concatenate([raw_roster.members, events.player.remove_unused_values()])
    name_codes = names.map_values(str.casefold).codes
    event_sides = 2 * compute_row_ids(events.offsets) + events.side
    keys = np.append(raw_roster.side_indices, event_sides) * np.int64(len(names.values))
    member_keys, event_keys = np.split(keys + name_codes, [len(members.codes)])
    order = np.argsort(member_keys)
    matches = order[np.searchsorted(member_keys, event_keys, sorter=order).clip(max=len(order) - 1)]
    is_known = (member_keys[matches] == event_keys) & (events.player.codes > 0)
    return DictionaryColumn(members.values, members.codes[matches] * is_known)
