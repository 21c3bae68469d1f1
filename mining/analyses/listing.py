"""Lists the games that match filters, a pattern or a line. See `Listing.list_games`."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Literal

import numpy as np
from marshmallow.validate import Length

from mining.analyses.common.comparison_groups import ComparisonGroups, GroupName
from mining.analyses.common.lines import (
    LINE_DESCRIPTION,
    SIDES_DESCRIPTION,
    Line,
    LineExplorer,
    LineSides,
    choose_default_sides,
    resolve_line,
)
from mining.analyses.common.subset import Subset
from mining.inference.matching import BOTH_SIDES, find_earliest_matches, unpack_side_flags
from mining.inference.sample import AnalysisSample
from mining.model.filters.selection import Filter, Selection, select_games, sort_latest_first
from mining.model.games.detail import Game, describe_game
from mining.model.games.table import Games
from mining.model.items import Item
from mining.runtime.array_types import Indices, SideFlags
from mining.runtime.arrays import iter_batches
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import MAX_SCORED_ITEMS, Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE, Gaps
from mining.schema.records import UNSET, Name, declare_field, record
from mining.search.encode import compute_level_edges
from mining.search.spec import NEEDS_SIDES, GapConstraints

_Step = Annotated[list[Name], Length(1, MAX_SCORED_ITEMS)]
_BATCH_EVENTS = 2**21
# The sides that can have each result. The first side is the winner of a decided game.
_SIDES_BY_RESULT = {"win": FIRST_SIDE, "loss": SECOND_SIDE, "draw": BOTH_SIDES}


@dataclass(frozen=True, eq=False)
class GameList:
    """The games that a `Listing` selects, latest first."""

    game_indices: Indices
    # For each game, by Boolean field of `GameSide`: the sides for which that field is true.
    side_flags: dict[str, SideFlags]

    def get_page(self, games: Games, offset: int, limit: int) -> list[Game]:
        """Return descriptions of up to `limit` games, from `offset`. No events are read."""
        page = slice(offset, offset + limit)
        page_games = games.take_metadata(self.game_indices[page])
        masks = {
            field: unpack_side_flags(flags[page]).tolist()
            for field, flags in self.side_flags.items()
        }
        return [
            describe_game(page_games, row, games, **{key: mask[row] for key, mask in masks.items()})
            for row in range(len(page_games))
        ]


@record
class Listing(GapConstraints):
    view: Filter | None = declare_field("Whose side + is.", default=None)
    pattern: Annotated[list[_Step], Length(1, MAX_SCORED_ITEMS)] | None = declare_field(
        'Only games that hold these steps, such as [["Barracks+"], ["Hatchery-"]].', default=None
    )
    line: Line | None = declare_field(
        f"Only games that began so, as in `explore`. {LINE_DESCRIPTION}", default=None
    )
    sides: LineSides = declare_field(SIDES_DESCRIPTION, default=UNSET)
    any_order: bool = declare_field("Each step of `pattern` matches on its own.", default=False)
    acts_first: bool = declare_field(
        "With `line`: only sides that have one of the game's first actions.", default=False
    )
    a: Filter | None = declare_field("The first group, as in `compare`.", default=None)
    b: Filter | None = declare_field("The second group.", default=None)
    group: GroupName = declare_field("Which games of `a` and `b` to list.", default=UNSET)
    subset: Subset | None = declare_field(
        "Narrows the sides in view to one row's, after `where` and `view`.", default=None
    )
    result: Literal["win", "loss", "draw"] = declare_field(
        "Of the side that played the pattern or line, or else of the side in view.", default=UNSET
    )
    finished: bool = declare_field("Only games with a result, as in every question.", default=False)
    decisive: bool = declare_field(
        "Only games where just one side played the pattern or line, or else is in view.",
        default=False,
    )

    def check(self) -> None:
        """Raise InvalidSpec for a pattern that is too long, or for fields that conflict."""
        super().check()
        if sum(map(len, self.pattern or ())) > MAX_SCORED_ITEMS:
            raise InvalidSpec.from_field(
                "pattern", f"A pattern has at most {MAX_SCORED_ITEMS} items."
            )
        if not self.pattern:
            self.reject_fields(
                "It applies to a pattern. Give one.",
                min_gap=self.min_gap,
                max_gap=self.max_gap,
                max_span=self.max_span,
                any_order=self.any_order,
            )
        if not self.line:
            self.reject_fields("It applies to a line. Give one.", acts_first=self.acts_first)
        if self.group:
            self.reject_fields("It does not go with a group.", line=self.line)
            if self.a is None or self.b is None:
                raise InvalidSpec.from_field("group", "Give the filters `a` and `b` too.")
        else:
            self.reject_fields("It applies to a `group`. Give one.", a=self.a, b=self.b)
        if self.pattern:
            self.reject_fields("It does not go with a pattern.", line=self.line)
        has_side_conditions = self.subset and self.subset.has_side_conditions
        if not (self.pattern or self.line or self.view or self.group or has_side_conditions):
            self.reject_fields(
                "Say whose it is, with `pattern` or `view`.",
                result=self.result,
                decisive=self.decisive,
            )

    def list_games(self, games: Games) -> GameList:
        """Return the games that satisfy all of this listing's fields, latest first."""
        if not games.sided:
            self.reject_fields(
                NEEDS_SIDES, view=self.view, result=self.result, line=self.line, group=self.group
            )
        selection = self._select_group(games) if self.group else self._select_by_filters(games)
        if self.subset:
            selection = self.subset.narrow_selection(games, selection)
        game_indices, sides = selection.games, selection.views
        side_flags = {} if sides is None else {"in_view": sides}
        if self.pattern:
            spec = self.resolve(games)
            patterns = [[step] for step in self.pattern] if self.any_order else [self.pattern]
            sides = np.bitwise_and.reduce(
                [
                    replace(spec, pattern=steps)._match_pattern(games, selection)
                    for steps in patterns
                ]
            )
            side_flags["played_pattern"] = sides
        elif self.line:
            line_sides = self.resolve(games)._match_line(games)[game_indices]
            sides = line_sides if sides is None else line_sides & sides
            side_flags["played_pattern"] = sides
        if sides is not None and self.decisive:
            sides = sides * (sides != BOTH_SIDES)
        if sides is not None and self.result:
            is_possible = games.drawn[game_indices] == (self.result == "draw")
            sides = (sides & _SIDES_BY_RESULT[self.result]) * is_possible
        listed = sort_latest_first(
            games, game_indices if sides is None else game_indices[sides > 0]
        )
        rows = np.searchsorted(game_indices, listed) if side_flags else None
        return GameList(
            listed.astype(np.int32), {field: flags[rows] for field, flags in side_flags.items()}
        )

    def _select_by_filters(self, games: Games) -> Selection:
        """Return the games that meet `where` and `view`."""
        needs_result = self.finished or self.pattern or self.line or self.result
        return select_games(games, games.finished if needs_result else True, self.where, self.view)

    def _select_group(self, games: Games) -> Selection:
        """Return the games of `group`, with its sides in view."""
        groups = ComparisonGroups.from_filters(games, self, self.a or {}, self.b or {})
        side_mask = groups.mark_group(self.group, groups.iter_strata(games))
        views = (side_mask @ [FIRST_SIDE, SECOND_SIDE]).astype(np.uint8)
        return Selection(np.arange(len(games)), views)[views > 0]

    def _match_line(self, games: Games) -> SideFlags:
        """Return the sides that began with `line`, for every one of `games`."""
        assert self.line
        line_sides = self.sides or choose_default_sides(games)
        line = resolve_line(self, games, self.line, line_sides)
        is_match = np.zeros(2 * len(games), np.uint8)
        explorer = LineExplorer(games, self, line_sides, Budget())
        is_match[explorer.find_node(line).sides] = 1
        if self.acts_first:
            root = explorer.find_node([])
            is_match[root.sides[~root.mark_sides_not_preceded()]] = 0
        return is_match[::2] * FIRST_SIDE | is_match[1::2] * SECOND_SIDE

    def _match_pattern(self, games: Games, selection: Selection) -> SideFlags:
        """Return the sides that contain `pattern`, for each game of `selection`."""
        assert self.pattern and self.encoding
        pattern = [
            sorted({self.resolve_pattern_item("pattern", name, games) for name in step})
            for step in self.pattern
        ]
        steps = [
            [Item.from_name(name, games.sided, games.action_names, True) for name in step]
            for step in pattern
        ]
        encoding, items = self.encoding, list(chain(*steps))
        if self.gaps == Gaps():  # Other actions affect a match only through gap constraints.
            other_actions = games.action_names - {item.action for item in items}
            encoding = replace(encoding, ignore=list(other_actions))
        # Bin edges are fixed first, so that every batch uses the same ones.
        encoding = replace(encoding, bins=dict(compute_level_edges(games, encoding)))
        spec = replace(self, encoding=encoding)
        match_flags = np.zeros(len(selection.games), np.uint8)
        for batch in iter_batches(games.event_counts[selection.games] + 1, _BATCH_EVENTS):
            if len(match_flags[batch]):
                sample = AnalysisSample.from_selection(games, spec, selection[batch])
                sequences = sample.get_database_for(steps).sequences.project_onto_items(items)
                match_flags[batch] = find_earliest_matches(sequences, steps, self.gaps)[0]
        return match_flags
