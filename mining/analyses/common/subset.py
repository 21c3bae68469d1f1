"""The `subset` of a listing: the conditions that distinguish one row of a result from another."""

from typing import Annotated

import numpy as np
from marshmallow.validate import Length

from mining.inference.groups import build_rosters, resolve_by
from mining.inference.matching import BOTH_SIDES, unpack_side_flags
from mining.model.filters.played import PlayedCondition
from mining.model.filters.selection import Selection
from mining.model.games.table import Games
from mining.runtime.array_types import Indices, Mask
from mining.runtime.errors import InvalidSpec
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import UNSET, Json, declare_field, get_set_fields, record

_ValuePair = Annotated[list[str | None], Length(1, 2)]
_Values = Annotated[dict[str, str | None], Length(max=10)]


@record
class Subset:
    """Conditions that one side in view must meet. Values are exact, and null is unknown."""

    matchup: str | None = declare_field("As a result names it.", default=UNSET)
    except_matchups: list[str | None] = UNSET
    factions: _ValuePair = declare_field(
        "The side's, then optionally its opponent's. Both are null if either is unknown.",
        default=UNSET,
    )
    seats: _ValuePair = declare_field("The same for the attribute `side`.", default=UNSET)
    by: _Values = declare_field("By attribute, `month` or `year`.", default=UNSET)
    opponent_by: _Values = UNSET
    played: list[dict[str, Json]] = declare_field("As in a filter.", default=UNSET)
    opponent_played: list[dict[str, Json]] = UNSET
    opponent_in_view: bool = UNSET

    @property
    def has_side_conditions(self) -> bool:
        """Whether a condition can distinguish the two sides of a game."""
        return bool(get_set_fields(self).keys() - {"matchup", "except_matchups"})

    def narrow_selection(self, games: Games, selection: Selection) -> Selection:
        """Return the games of `selection` with only the sides that meet all conditions in view."""
        game_indices, views = selection.games, selection.views
        if views is None:
            views = np.full(len(game_indices), BOTH_SIDES if games.sided else FIRST_SIDE, np.uint8)
        side_mask = unpack_side_flags(views)
        if self.opponent_in_view is not UNSET:
            side_mask = side_mask & (side_mask[:, ::-1] == self.opponent_in_view)
        if self.matchup is not UNSET:
            side_mask &= _match_matchups(games, game_indices, [self.matchup])
        if self.except_matchups:
            side_mask &= ~_match_matchups(games, game_indices, self.except_matchups)
        for attribute, pair in (("faction", self.factions), ("side", self.seats)):
            if pair:
                side_mask &= _match_pair(games, game_indices, attribute, pair)
        for name, value in (self.by or {}).items():
            side_mask &= _match_value(games, game_indices, name, value)
        for name, value in (self.opponent_by or {}).items():
            side_mask &= _match_value(games, game_indices, name, value)[:, ::-1]
        for name in ("played", "opponent_played"):
            if entries := getattr(self, name):
                condition = PlayedCondition.from_filter(
                    games, entries, f"subset.{name}", is_for_opponent=name != "played"
                )
                rows = np.flatnonzero(side_mask.any(1))
                side_mask[rows] &= condition.match_sides(games, game_indices[rows])
        views = (side_mask @ [FIRST_SIDE, SECOND_SIDE]).astype(np.uint8)
        has_views = games.sided and (self.has_side_conditions or selection.views is not None)
        return Selection(game_indices, views if has_views else None)[views > 0]


def _match_matchups(games: Games, game_indices: Indices, labels: list[str | None]) -> Mask:
    """Return whether each game's match-up is one of `labels`, shape (game_count, 1)."""
    games.attributes.require_roster("faction", "subset")
    matchups, label_set = games.attributes.matchups, {label or "" for label in labels}
    is_listed = np.array([label in label_set for label in matchups.values])
    return is_listed[matchups.codes[game_indices], None]


def _match_pair(
    games: Games, game_indices: Indices, attribute: str, pair: list[str | None]
) -> Mask:
    """Return whether each side and its opponent have the values `pair`, shape (game_count, 2)."""
    games.attributes.require_roster(attribute, "subset")
    column = games.attributes[attribute]
    codes = column.codes[game_indices]
    codes = codes * codes.all(1, keepdims=True)
    side_mask = np.ones(codes.shape, bool)
    for value, side_codes in zip(pair, (codes, codes[:, ::-1]), strict=False):
        side_mask &= np.array([name == (value or "") for name in column.values])[side_codes]
    return side_mask


def _match_value(games: Games, game_indices: Indices, name: str, value: str | None) -> Mask:
    """Return whether a member of each side has `value` for `name`, shape (game_count, 2)."""
    try:
        [name] = resolve_by(games, [name], ())
    except InvalidSpec:
        raise InvalidSpec.from_field("subset", f"The games have no {name[:100]!r}.") from None
    if not len(game_indices):
        return np.zeros((0, 2), bool)
    roster = build_rosters(games, game_indices, [name])[name]
    code = roster.members.casefolded_codes.get(value.casefold(), -1) if value else 0
    return roster.mark_sides(roster.members.codes == code)
