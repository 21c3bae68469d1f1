"""The `by` option: groups the sides of games by attribute values.

Entry points: `resolve_by`, `build_rosters` with `group_sides`, and `StratifiedSample`.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from marshmallow.validate import Length

from mining.inference.action_index import ActionIndex
from mining.inference.first_times import has_clock
from mining.inference.matching import unpack_side_flags
from mining.inference.sample import AnalysisSample
from mining.model.filters.selection import resolve_attribute_name
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.roster import Roster
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.model.sequences import Sequences
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import Indices
from mining.runtime.arrays import cast_to_smallest_int, compute_row_ids, take_ranges
from mining.runtime.errors import InvalidSpec
from mining.schema.validation import OneOrMore
from mining.stats.null_model import NullModel

GroupByAttributes = Annotated[OneOrMore, Length(max=5)]
BY_DESCRIPTION = "An attribute to split by, such as map, version, month or year, or a list of them."

# A group's value of each attribute, or None if it is unknown.
GroupKey = dict[str, str | None]


class SideGroup(NamedTuple):
    values: GroupKey
    sides: Indices  # Each is 2 * game + side.


def _extract_month(date: str) -> str:
    """Return the YYYY-MM of an ISO `date`, or "" if it has only a year."""
    return date[:7] if date[5:7].isdigit() else ""


_PERIOD_EXTRACTORS = {"month": _extract_month, "year": lambda date: date[:4]}


def _is_period(games: Games, name: str) -> bool:
    """Return whether the attribute `name` is derived from `date`, and not stored."""
    return name in _PERIOD_EXTRACTORS and name not in games.attributes


def resolve_by(
    data: Dataset, by: Sequence[str], adjust_for: Sequence[str], labels: Container[str] = ()
) -> OneOrMore:
    """Return the canonical names of the attributes `by`, without duplicates.

    Raise InvalidSpec if `data` lacks one of them, or if one is also in `adjust_for`. The
    event labels in `labels` are accepted too, if `data` has them.
    """
    if not by:
        return OneOrMore([])
    if not isinstance(data, Games):
        raise InvalidSpec.from_field("by", NEEDS_GAMES)
    names = list(dict.fromkeys(resolve_attribute_name(data, name) for name in by))
    for name in names:
        if name not in labels or name not in data.label_names:
            data.attributes.require_roster("date" if _is_period(data, name) else name, "by")
        if name in (adjust_for or ()):
            raise InvalidSpec.from_field("by", f"{name} is in adjust_for too. Give it once.")
    return OneOrMore(names)


def has_side_attribute(games: Games, by: Sequence[str]) -> bool:
    """Return whether an attribute in `by` can differ between the two sides of a game."""
    return any(
        not _is_period(games, name) and games.attributes.is_side_attribute(name) for name in by
    )


def build_rosters(games: Games, game_indices: Indices, by: Sequence[str]) -> dict[str, Roster]:
    """Return, for each attribute in `by`, its values for each side of the games `game_indices`."""
    rosters = {}
    for name in by:
        if _is_period(games, name):
            dates = games.attributes["date"][game_indices]
            rosters[name] = Roster.from_column(dates.map_values(_PERIOD_EXTRACTORS[name]))
        else:
            rosters[name] = games.attributes.get_roster(name)[game_indices]
    return rosters


def group_sides(
    sides: Indices, rosters: Mapping[str, Roster], max_groups: int | None
) -> list[SideGroup]:
    """Group `sides`, each 2 * game + side, by their values in `rosters`.

    A team is in the group of each of its members. Groups are in natural order of their values,
    with unknown values last. Raise InvalidSpec if there are more than `max_groups`.
    """
    if not len(sides):
        return []
    if not rosters:
        return [SideGroup({}, sides)]
    columns: dict[str, DictionaryColumn] = {}
    for name, roster in rosters.items():
        # Repeat each row once for each of its side's members.
        offsets, member_indices = take_ranges(roster.offsets, sides)
        row_ids = compute_row_ids(offsets)
        sides, columns = sides[row_ids], {key: column[row_ids] for key, column in columns.items()}
        columns[name] = roster.members[member_indices]
    group_ids, example_rows = compute_group_ids(
        np.zeros_like(sides), *(column.codes for column in columns.values())
    )
    if max_groups and len(example_rows) > max_groups:
        raise InvalidSpec.from_field(
            "by",
            f"The games fall into {len(example_rows):,} groups, and the limit is {max_groups:,}. "
            "Choose fewer games with `where` or `view`, or split by attributes with fewer values.",
        )
    boundaries = np.cumsum(np.bincount(group_ids))[:-1]
    sides_by_group = np.split(
        sides[np.argsort(cast_to_smallest_int(group_ids), kind="stable")], boundaries
    )
    groups = []
    for row, members in zip(example_rows, sides_by_group, strict=True):
        key = {name: column.values[column.codes[row]] or None for name, column in columns.items()}
        groups.append(SideGroup(key, members))
    return sorted(groups, key=lambda group: compute_group_sort_key(group.values))


def compute_group_sort_key(key: GroupKey) -> list[tuple[bool, Any]]:
    """Return a sort key for the natural order of the values of `key`, with unknown ones last."""
    return [(not value, compute_natural_key(value or "")) for value in key.values()]


def format_group_key(key: GroupKey) -> str:
    """Return `key` as text, such as "map Acropolis, month 2019-10"."""
    return ", ".join(f"{name} {value or 'unknown'}" for name, value in key.items())


@dataclass(frozen=True, eq=False)
class StratifiedSample(AnalysisSample):
    """A sample whose null model has separate match-up terms in each group of `by`.

    Otherwise a faction's advantage on a map would be attributed to its actions there.
    """

    by: Sequence[str] = ()

    @classmethod
    def from_sample(cls, sample: AnalysisSample, by: Sequence[str]) -> StratifiedSample:
        """Return the games of `sample`, stratified by the attributes `by`."""
        return cls(
            sample.spec,
            sample.encoded,
            sample.games,
            sample.game_indices,
            sample.matchup,
            sample.population_indices,
            by,
            query=sample.query,
        )

    @cached_property
    def action_index(self) -> ActionIndex:
        """The sides that have each untimed item, with first steps if the games have a clock."""
        return self.untimed.build_action_index(has_clock(self.untimed, self.games))

    def _get_any_sequences(self) -> Sequences:
        return self.untimed.sequences

    @cached_property
    def faction_or_seat_column(self) -> DictionaryColumn:
        """Each side's faction, or its seat if no faction is known."""
        if self.faction_codes.any() or self.games is None or "side" not in self.games.attributes:
            return self.faction_column
        return self.games.attributes["side"][self.game_indices]

    @cached_property
    def _rosters(self) -> dict[str, Roster]:
        return {} if self.games is None else build_rosters(self.games, self.game_indices, self.by)

    def group_sides_in_view(self, max_groups: int) -> list[SideGroup]:
        """Group the sides in view by `by`. Raise InvalidSpec above `max_groups` groups."""
        if self.encoded.views is None:
            sides = np.arange(2 * len(self))
        else:
            sides = np.flatnonzero(unpack_side_flags(self.encoded.views))
        return group_sides(sides, self._rosters, max_groups)

    @cached_property
    def null_model(self) -> NullModel:
        if self.games is None or not self.by:
            return super().null_model
        side_attributes = {name for name in self.by if has_side_attribute(self.games, [name])}
        game_rosters = [self._rosters[name] for name in self.by if name not in side_attributes]
        game_codes = (roster.members.codes[roster.offsets[:-1:2]] for roster in game_rosters)
        strata = compute_group_ids(np.zeros(len(self), int), *game_codes)[0]
        # A faction has a different code in each stratum.
        codes = self.faction_or_seat_column.codes
        faction_codes = (codes + strata[:, None] * (codes.max() + 1)) * (codes > 0)
        adjust_for = [*(self.spec.adjust_for or ()), *(side_attributes - {"faction", "side"})]
        return self._fit_null_model(faction_codes, sorted(adjust_for), strata)
