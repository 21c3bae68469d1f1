"""Attributes as analyses see them: case variants merged, aliases applied, and match-ups named."""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.roster import Roster
from mining.runtime.arrays import factorize
from mining.runtime.errors import InvalidSpec, format_suggestions
from mining.starcraft.replay_format import LEAGUE, MAP_ID, PLAYER_ATTRIBUTES

# attribute: {canonical value: its aliases}
Aliases = dict[str, dict[str, list[str]]]

# These describe a side, even if both sides of every game have the same value.
SIDE_ATTRIBUTES = {
    "player",
    "account",
    "faction",
    "rating",
    "role",
    "side",
    "team",
    *PLAYER_ATTRIBUTES,
}


class Attributes(Mapping[str, DictionaryColumn]):
    """A lazy view of the raw `columns` with `aliases` applied, without the `hidden` ones."""

    def __init__(
        self, columns: Mapping[str, DictionaryColumn], aliases: Aliases, hidden: Container[str] = ()
    ) -> None:
        self._names = dict.fromkeys(name for name in columns if name not in hidden)
        self._raw_columns, self._aliases = columns, aliases
        self._resolved_columns: dict[str, DictionaryColumn] = {}
        self._rosters: dict[str, Roster] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> DictionaryColumn:
        """Return the attribute `name`, shape (game_count, 2).

        The values of a team's members are joined for display. `get_roster` keeps them separate.
        """
        if name not in self._resolved_columns:
            roster = self.get_roster(name)
            if roster.has_teams:
                column = _join_team_members(self._raw_columns[name], roster)
            else:
                members = roster.members
                column = DictionaryColumn(members.values, members.codes.reshape(-1, 2))
            self._resolved_columns[name] = column
        return self._resolved_columns[name]

    def get_roster(self, name: str) -> Roster:
        """Return the attribute `name` with one value for each member of each side."""
        if name not in self._rosters:
            self._rosters[name] = self._resolve_roster(name)
        return self._rosters[name]

    @property
    def has_teams(self) -> bool:
        """Whether any side has several players."""
        return "player" in self and self.get_roster("player").has_teams

    def require_roster(self, name: str, field: str) -> Roster:
        """As `get_roster`, but raise InvalidSpec for the request's `field` if `name` is unknown."""
        if name not in self:
            raise InvalidSpec.from_field(
                field, f"The games have no {name!r}. {format_suggestions(name, self)}"
            )
        return self.get_roster(name)

    def is_side_attribute(self, name: str) -> bool:
        """Return whether the attribute `name` describes a side rather than the whole game."""
        if name == LEAGUE:  # It can be either, so the values decide.
            return not np.array_equal(*self._raw_columns[name].codes.T)
        if name in SIDE_ATTRIBUTES:
            return True
        first, second = self._raw_columns[name].codes.T
        return bool(((first != second) & (first > 0) & (second > 0)).any())

    def get_alias_map(self, name: str) -> dict[str, str]:
        """Return the canonical value for each case-folded alias of the attribute `name`."""
        groups = self._aliases.get(name, {}).items()
        return {alias.casefold(): value for value, aliases in groups for alias in (*aliases, value)}

    def _resolve_roster(self, name: str) -> Roster:
        """Build the roster of `name`: fill implied values, apply aliases, merge case variants."""
        column = self._raw_columns[name]
        if not (name in SIDE_ATTRIBUTES or column.codes.all() or self.is_side_attribute(name)):
            # A side without rows shares the game's attributes, such as its map.
            shared_codes = np.maximum(column.codes, column.codes[:, ::-1])
            column = DictionaryColumn(column.values, shared_codes)
        if name == "map" and MAP_ID in self._raw_columns:
            column = _unify_map_names(self[MAP_ID], column)
        roster = Roster.from_column(column)
        members = roster.members
        if alias_map := self.get_alias_map(name):
            members = members.map_values(lambda value: alias_map.get(value.casefold(), value))
        if alias_map and name == "player" and "account" in self._raw_columns:
            # A player's alias can be an account, which takes precedence over the name.
            accounts = roster.align_values(Roster.from_column(self._raw_columns["account"]))
            names = accounts.map_values(lambda account: alias_map.get(account.casefold(), ""))
            members = names.select_cells(names.codes > 0, members)
        members = members.merge_case_variants()
        if name == "side" and len(members.values[1:]) == 2 and not members.codes.all():
            members = _fill_opposite_seats(members)
        return Roster(roster.offsets, members)

    @cached_property
    def faction_labels(self) -> list[str]:
        """The label of each faction code: its initials if all are distinct, else its name.

        A team has one initial for each member, as in PZvTT.
        """
        factions = self["faction"].values
        initials = ["".join(name[:1] for name in team.split("+")).upper() for team in factions]
        return initials if len(set(initials)) == len(factions) else factions

    def format_matchup(self, first: int, second: int) -> str:
        """Return the label, such as TvZ, of two faction codes. It is empty if one is unknown."""
        labels = self.faction_labels[first], self.faction_labels[second]
        has_initials = self.faction_labels is not self["faction"].values
        return ("v" if has_initials else " v ").join(labels) if first and second else ""

    @cached_property
    def matchups(self) -> DictionaryColumn:
        """The match-up of each game, with factions in alphabetical order, shape (game_count,)."""
        if "faction" not in self:
            return DictionaryColumn.create_blank(0)
        factions = self["faction"]
        faction_count = len(factions.values)
        pair_keys, codes = factorize(
            factions.codes[:, 0].astype(np.int64) * faction_count + factions.codes[:, 1]
        )
        pairs = (
            sorted(divmod(key, faction_count), key=factions.values.__getitem__)
            for key in pair_keys.tolist()
        )
        return DictionaryColumn.from_codes((self.format_matchup(*pair) for pair in pairs), codes)


def _join_team_members(raw_column: DictionaryColumn, roster: Roster) -> DictionaryColumn:
    """Return `raw_column` with each value replaced by its members in `roster`, joined by "&"."""
    example_sides = np.zeros(len(raw_column.values), np.int64)
    example_sides[raw_column.codes.ravel()] = np.arange(raw_column.codes.size)
    values = (" & ".join(roster.get_members(*divmod(s, 2))) for s in example_sides[1:].tolist())
    return DictionaryColumn.from_codes(["", *values], raw_column.codes)


def _fill_opposite_seats(seats: DictionaryColumn) -> DictionaryColumn:
    """Give a side with an unknown seat the one of two seats that its opponent does not have."""
    opponent_codes = seats.codes.reshape(-1, 2)[:, ::-1].ravel()
    opposite_codes = np.array([0, 2, 1], seats.codes.dtype)[opponent_codes]
    return DictionaryColumn(seats.values, np.where(seats.codes, seats.codes, opposite_codes))


def _unify_map_names(ids: DictionaryColumn, names: DictionaryColumn) -> DictionaryColumn:
    """Give one name to each connected component of the graph that links map `ids` to `names`.

    A map can have a name in each language, and an id for each edition. A component takes its most
    frequent ASCII name, found by propagating the maximum rank.
    """
    counts = names.count_values()
    codes_by_rank = sorted(
        range(len(names.values)),
        key=lambda code: (code > 0, names.values[code].isascii(), counts[code], names.values[code]),
    )
    edges = np.unique(np.stack([ids.codes[:, 0], names.codes[:, 0]], 1), axis=0)
    edge_ids, edge_names = edges[(edges > 0).all(1)].T
    name_ranks, id_ranks = np.argsort(codes_by_rank), np.zeros(len(ids.values), np.int64)
    while (name_ranks[edge_names] != id_ranks[edge_ids]).any():
        np.maximum.at(id_ranks, edge_ids, name_ranks[edge_names])
        np.maximum.at(name_ranks, edge_names, id_ranks[edge_ids])
    best_ranks = np.maximum(name_ranks[names.codes], id_ranks[ids.codes])
    values = (names.values[code] for code in codes_by_rank)
    return DictionaryColumn.from_codes(values, best_ranks).remove_unused_values()


def apply_alias_changes(
    aliases: Aliases, changes: Mapping[str, Mapping[str, list[str] | None] | None]
) -> Aliases:
    """Return a copy of `aliases` with the patch `changes` applied.

    A list adds to a value's aliases. None removes them, or those of a whole attribute.
    """
    updated = {name: dict(groups) for name, groups in aliases.items()}
    for name, group_changes in changes.items():
        groups = updated.setdefault(name, {})
        values_by_key = {value.casefold(): value for value in groups}
        if group_changes is None:
            group_changes = dict.fromkeys(groups)
        for value, added_aliases in group_changes.items():
            old_aliases = groups.pop(values_by_key.get(value.casefold(), value), [])
            if added_aliases is not None:
                groups[value] = list(dict.fromkeys(old_aliases + added_aliases))
        if not groups:
            del updated[name]
    return updated


def check_aliases(aliases: Aliases, columns: Mapping[str, DictionaryColumn]) -> Aliases:
    """Return `aliases`, or raise InvalidSpec if one is not in `columns` or is in two groups."""
    attributes = Attributes(columns, {})
    for name, groups in aliases.items():
        known_values = attributes.require_roster(name, name).members.values[1:]
        if name == "player" and "account" in columns:
            known_values = known_values + attributes.get_roster("account").members.values[1:]
        known_keys = {value.casefold() for value in known_values}
        canonical_values: dict[str, str] = {}
        for value, group in groups.items():
            for alias in (value, *group):
                if alias != value and alias.casefold() not in known_keys:
                    suggestions = format_suggestions(alias, known_values)
                    raise InvalidSpec.from_field(name, f"No game has {alias!r}. {suggestions}")
                if canonical_values.setdefault(alias.casefold(), value) != value:
                    raise InvalidSpec.from_field(
                        name, f"{alias!r} is in two groups. Join them into one."
                    )
    return aliases
