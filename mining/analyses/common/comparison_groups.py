"""The two groups of sides that `compare` contrasts, and their strata."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from mining.analyses.common.request import merge_filters
from mining.inference.game_query import NO_QUERY, GameQuery
from mining.inference.matching import unpack_side_flags
from mining.model.filters.selection import (
    Filter,
    Selection,
    match_view,
    select_finished_games,
    split_by_matchup,
)
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices, Mask
from mining.runtime.errors import InvalidSpec
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.search.spec import DataSelection
from mining.stats.design_columns import get_attribute_codes

# The compared games of a group, its other games, or the games that both filters select.
GroupName = Literal["a", "b", "a_left_out", "b_left_out", "both"]


class GroupNames(NamedTuple):
    """The one player or team that each group consists of."""

    a: str
    b: str

    @property
    def joint_label(self) -> str:
        """The subject of a sentence about both groups."""
        return self.a if self.a == self.b else f"{self.a} (a) or {self.b} (b)"


@dataclass(frozen=True)
class Stratum:
    """A match-up that both groups have. If they select sides, one faction's side of it."""

    matchup: str | None
    faction: str | None
    selection: Selection
    in_b: Mask  # (game_count,)
    request_query: GameQuery = NO_QUERY  # It has the filters `a` and `b`, and no `group`.

    @cached_property
    def group_queries(self) -> list[GameQuery]:
        """The queries that have the stratum's sides of group a in view, and those of group b."""
        return [self._narrow_query(self.request_query.add_parameters(group=name)) for name in "ab"]

    def _narrow_query(self, query: GameQuery) -> GameQuery:
        """Narrow `query` to `matchup`, and to `faction` if the groups select sides."""
        if query.games is None or "faction" not in query.games.attributes:
            return query
        query = query.restrict(matchup=self.matchup)
        if self.selection.views is None:
            return query
        if self.matchup is None:  # A pair has no value if either faction is unknown.
            return query.restrict(by={"faction": self.faction})
        return query.restrict_to_pair("faction", self.faction)

    @cached_property
    def group_masks(self) -> tuple[Mask, Mask]:
        """The games of group a, and those of group b."""
        return ~self.in_b, self.in_b

    @cached_property
    def side_mask(self) -> Mask:
        """Whether each side is compared, shape (game_count, 2)."""
        views = self.selection.views
        return np.ones((len(self.in_b), 2), bool) if views is None else unpack_side_flags(views)


@dataclass(frozen=True)
class ComparisonGroups:
    """Masks of shape (game_count, 2). A game that both filters select is in neither."""

    a: Mask
    b: Mask
    is_shared: Mask  # Whether both filters select each game, shape (game_count,).

    @classmethod
    def from_filters(
        cls, games: Games, spec: DataSelection, a: Filter, b: Filter
    ) -> ComparisonGroups:
        """Apply the filters `a` and `b` within `spec`. Raise InvalidSpec if a group is empty."""
        mask_a, mask_b = _select_sides(games, spec, a, "a"), _select_sides(games, spec, b, "b")
        is_shared = mask_a.any(1) & mask_b.any(1)
        mask_a[is_shared] = mask_b[is_shared] = False
        if not mask_a.any() and not mask_b.any():
            raise InvalidSpec.from_field("b", "It selects the same games as a. Choose other games.")
        for name, other_name, mask in (("a", "b", mask_a), ("b", "a", mask_b)):
            if not mask.any():
                raise InvalidSpec.from_field(
                    other_name,
                    f"It has all the games of {name}. Leave them out, such as with `not`.",
                )
        return cls(mask_a, mask_b, is_shared)

    def mark_group(self, group: GroupName, strata: Iterable[Stratum]) -> Mask:
        """Mark the sides of `group`, shape (game_count, 2). `strata` are from `iter_strata`."""
        if group == "both":
            return np.repeat(self.is_shared[:, None], 2, 1)
        is_compared = np.zeros((len(self.a), 1), bool)
        for stratum in strata:
            is_compared[stratum.selection.games] = True
        side_mask = self.a if group.startswith("a") else self.b
        return side_mask & (is_compared ^ group.endswith("left_out"))

    def get_names(self, games: Games) -> GroupNames | None:
        """Return the groups' names if each consists of one known player or team, else None."""
        cluster_codes = get_cluster_codes(games)
        group_codes = [np.unique(cluster_codes[mask]).tolist() for mask in (self.a, self.b)]
        if any(len(codes) != 1 or not codes[0] for codes in group_codes):
            return None
        names = games.attributes[_get_cluster_attribute(games)].values
        return GroupNames(*(names[code] for [code] in group_codes))

    def iter_strata(self, games: Games, query: GameQuery = NO_QUERY) -> Iterator[Stratum]:
        """Yield the strata in which both groups have games, with `query` as `request_query`."""
        side_mask, in_b = self.a | self.b, self.b[:, 0] | self.b[:, 1]
        both_groups = Selection(np.flatnonzero(side_mask.any(1)), None)
        for matchup, subset in split_by_matchup(games, both_groups):
            for faction, selection in _split_by_faction(
                games, subset.games, side_mask[subset.games]
            ):
                stratum = Stratum(matchup, faction, selection, in_b[selection.games], query)
                if all(mask.any() for mask in stratum.group_masks):
                    yield stratum


def get_cluster_codes(games: Games) -> Codes:
    """Return the code of each side's player, or in team games its team, shape (game_count, 2)."""
    return get_attribute_codes(games, _get_cluster_attribute(games), np.arange(len(games)))


def _get_cluster_attribute(games: Games) -> str:
    """Return the attribute that identifies a side across games: `team` or `player`."""
    return "team" if games.attributes.has_teams and "team" in games.attributes else "player"


def _select_sides(games: Games, spec: DataSelection, group: Filter, field: str) -> Mask:
    """Mark the sides that meet `spec` and `group`, shape (game_count, 2). Errors name `field`."""
    where = merge_filters(spec.where, group, field)
    selection = select_finished_games(games, where, spec.view, field=field)
    # With a view, `where` may be about the opponents of the sides in view.
    conditions = group if spec.view else where
    side_conditions = {key: value for key, value in conditions.items() if key != "last"}
    mask = np.zeros((len(games), 2), bool)
    mask[selection.games] = True if selection.views is None else unpack_side_flags(selection.views)
    mask &= match_view(games, side_conditions)
    if not mask.any():
        raise InvalidSpec.from_field(
            field, "No side in view meets it. For the other side, use `opponent`."
        )
    return mask


def _split_by_faction(
    games: Games, game_indices: Indices, side_mask: Mask
) -> Iterator[tuple[str | None, Selection]]:
    """Yield each faction's sides in `side_mask`, or one selection if it has all sides.

    What Terran plays in TvZ must not be compared with what Zerg plays there.
    """
    if side_mask.all():
        yield None, Selection(game_indices, None)
        return
    factions = get_attribute_codes(games, "faction", game_indices)
    for code in np.unique(factions[side_mask]).tolist():
        views = ((side_mask & (factions == code)) @ [FIRST_SIDE, SECOND_SIDE]).astype(np.uint8)
        name = games.attributes["faction"].values[code] if code else None
        yield name, Selection(game_indices, views)[views > 0]
