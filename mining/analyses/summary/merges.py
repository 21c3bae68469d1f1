"""The games that merging one player into another would move. See `preview_player_merge`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import Filter, select_games
from mining.model.games.attributes import Attributes
from mining.model.games.column import DictionaryColumn
from mining.model.games.table import Games
from mining.runtime.array_types import Mask
from mining.runtime.errors import InvalidSpec, format_suggestions
from mining.schema.records import Name, declare_field, get_base_fields, record

# Of the accounts that are candidates, and of each list in a `MergeEvidence`.
MAX_LISTED_VALUES = 20


@record
class MergeQuery:
    player: Name = declare_field("The name to keep.")
    alias: Name = declare_field("The name or account whose games would count as that player's.")


@record
class MergeEvidence:
    """Who played some games, and when. Each list has its most frequent values first."""

    names: list[str]
    name_count: int
    accounts: list[str]
    account_count: int
    factions: list[str]
    first_date: str | None
    last_date: str | None
    selection: GameSelection


@record
class MergeCandidate(MergeEvidence):
    """Every game that would move if `aliases` were added to the player's aliases."""

    kind: Literal["account", "name"]
    aliases: list[str]
    is_shared: bool = declare_field("Whether it is an account that the player has used too.")


@record
class MergePreview:
    player: str
    alias: str
    current: MergeEvidence | None = declare_field("The player's games before the merge, if any.")
    candidates: list[MergeCandidate] = declare_field(
        "Each account of `alias`, shared ones first, then its whole name if that differs."
    )


@dataclass(frozen=True, eq=False)
class _Members:
    """The current name and the raw account of each member of each side, shape (member_count,)."""

    games: Games
    names: DictionaryColumn
    accounts: DictionaryColumn

    @classmethod
    def from_games(cls, games: Games) -> _Members:
        roster = games.attributes.require_roster("player", "dataset")
        accounts = DictionaryColumn.create_blank(len(roster.members.codes))
        if "account" in games.columns:
            accounts = roster.align_values(Attributes(games.columns, {}).get_roster("account"))
        return cls(games, roster.members, accounts)

    def resolve_name(self, name: str) -> str:
        """Return the name under which the games of `name` count, or `name` if it is unknown."""
        name = self.games.attributes.get_alias_map("player").get(name.casefold(), name)
        code = self.names.casefolded_codes.get(name.casefold())
        return self.names.values[code] if code else name

    def build_evidence(self, member_mask: Mask, view: Filter) -> MergeEvidence:
        """Describe the members in `member_mask`, whose sides `view` selects."""
        attributes = self.games.attributes
        side_indices = attributes.get_roster("player").side_indices[member_mask]

        def list_side_values(attribute: str) -> list[str]:
            column = attributes.get(attribute)
            return _list_values(column[np.divmod(side_indices, 2)]) if column else []

        names, accounts = (_list_values(c[member_mask]) for c in (self.names, self.accounts))
        dates = list_side_values("date")
        game_count = len(select_games(self.games, True, None, view).games)
        return MergeEvidence(
            names=names[:MAX_LISTED_VALUES],
            name_count=len(names),
            accounts=accounts[:MAX_LISTED_VALUES],
            account_count=len(accounts),
            factions=list_side_values("faction")[:MAX_LISTED_VALUES],
            first_date=min(dates, default=None),
            last_date=max(dates, default=None),
            selection=GameSelection(games=game_count, query={"view": view}),
        )


def preview_player_merge(games: Games, query: MergeQuery) -> MergePreview:
    """Return the ways to count games of `query.alias` as `query.player`'s, with their evidence.

    An account moves all of its games, under any name. A name moves those of all of its accounts.
    Raises InvalidSpec if `alias` has no game that is not already the player's.
    """
    members = _Members.from_games(games)
    player, alias = (members.resolve_name(name.strip()) for name in (query.player, query.alias))
    is_player = _mark_values(members.names, [player])
    name_aliases = [alias, *games.aliases.get("player", {}).get(alias, [])]
    has_name = _mark_values(members.names, [alias])
    is_alias = (has_name | _mark_values(members.accounts, name_aliases)) & ~is_player
    if not is_alias.any():
        if alias == player:
            raise InvalidSpec.from_field("alias", f"{query.alias!r} already counts as {player!r}.")
        suggestions = format_suggestions(alias, members.names.values[1:])
        raise InvalidSpec.from_field("alias", f"No other player is called {alias!r}. {suggestions}")

    own_accounts = set(_list_values(members.accounts[is_player]))
    accounts = _list_values(members.accounts[is_alias])
    accounts.sort(key=lambda account: account not in own_accounts)
    candidates: list[MergeCandidate] = []
    has_equivalent_account = False
    for account in accounts[:MAX_LISTED_VALUES]:
        is_moved = _mark_values(members.accounts, [account]) & ~is_player
        has_equivalent_account |= np.array_equal(is_moved, is_alias)
        view: Filter = {"account": account}
        if is_shared := account in own_accounts:
            view["player"] = {"not": player}
        fields = get_base_fields(members.build_evidence(is_moved, view), MergeEvidence)
        candidates.append(
            MergeCandidate(**fields, kind="account", aliases=[account], is_shared=is_shared)
        )
    if has_name.any() and not has_equivalent_account:
        fields = get_base_fields(members.build_evidence(is_alias, {"player": alias}), MergeEvidence)
        # A name that was introduced by a merge occurs in no game, so it cannot be an alias.
        raw_names = Attributes(games.columns, {}).get_roster("player").members.casefolded_codes
        aliases = name_aliases if alias.casefold() in raw_names else name_aliases[1:]
        candidates.append(MergeCandidate(**fields, kind="name", aliases=aliases, is_shared=False))
    current = members.build_evidence(is_player, {"player": player}) if is_player.any() else None
    return MergePreview(player=player, alias=alias, current=current, candidates=candidates)


def _mark_values(column: DictionaryColumn, values: list[str]) -> Mask:
    """Return which cells of `column` have one of `values`, in any letter case."""
    codes = [code for value in values if (code := column.casefolded_codes.get(value.casefold()))]
    return np.isin(column.codes, codes)


def _list_values(column: DictionaryColumn) -> list[str]:
    """Return the distinct known values of `column`, the most frequent first."""
    codes, counts = np.unique(column.codes[column.codes > 0], return_counts=True)
    return [column.values[code] for code in codes[np.argsort(-counts, kind="stable")].tolist()]
