"""Groups sides by faction and opposing faction, and clusters each group into openings.

The entry point is `PairingLoader`. A side is encoded as 2 * game + side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mining.analyses.common.grouping import group_indices
from mining.analyses.common.openings.builds import BuildReader, Builds
from mining.analyses.common.openings.clusters import BuildClusters
from mining.analyses.common.openings.moves import MoveTree
from mining.inference.game_query import NO_QUERY, GameQuery
from mining.inference.matching import unpack_side_flags
from mining.model.filters.selection import Selection, select_reference_games, sort_latest_first
from mining.model.games.column import DictionaryColumn
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices, Mask
from mining.search.encoding import choose_default_until, get_action_formatter
from mining.search.spec import DataSelection

# A tree is grown on this many of the latest reference sides, and as many of the selected sides.
SAMPLE_SIDE_COUNT = 2000
# The reference sides are taken from this many of the latest comparable games.
REFERENCE_GAME_COUNT = 10 * SAMPLE_SIDE_COUNT


@dataclass(frozen=True, eq=False)
class Pairing:
    """The sides of one faction against another, or of one seat if there are no factions."""

    rank: int  # Its index in `PairingLoader.keys`.
    matchup: str | None
    faction: str | None
    against: str | None
    sides: Indices  # Of the selected games, latest first.
    in_view: Mask  # For each of `sides`.
    builds: Builds  # A row for each of `sides`, then one for each other reference side.
    sample_rows: Indices  # The rows of `builds` that `tree` was grown on.
    tree: BuildClusters | MoveTree
    query: GameQuery  # It has the sides of `in_view` in view.

    @property
    def leaf_indices(self) -> Indices:
        """The opening of each row of `builds`."""
        return self.tree.leaf_indices

    @cached_property
    def selected_leaf_indices(self) -> Indices:
        """The opening of each of `sides`."""
        return self.leaf_indices[: len(self.sides)]

    def find_opening_rows(self, leaf_index: int) -> Indices:
        """Return the rows in view whose opening is `leaf_index`, latest first."""
        return (self.in_view & (self.selected_leaf_indices == leaf_index)).nonzero()[0]

    @cached_property
    def in_view_count(self) -> int:
        return int(np.count_nonzero(self.in_view))

    @cached_property
    def rows_by_leaf(self) -> dict[int, Indices]:
        """The rows in view of each played opening, the most played first."""
        leaves = sort_by_frequency(self.selected_leaf_indices[self.in_view])
        return {leaf: self.find_opening_rows(leaf) for leaf in leaves}

    @cached_property
    def opening_names(self) -> list[str]:
        """The name of each leaf of `tree`."""
        return list(map(self.tree.format_name, range(len(self.tree.leaf_paths))))


class PairingKey(NamedTuple):
    """An ordered pair of factions, before its sides are read."""

    rank: int
    factions: tuple[int, int]  # The codes of the own and the opposing faction.
    sides: Indices  # Of the selected games, latest first.
    in_view: Mask  # For each of `sides`.
    reference_sides: Indices  # The latest SAMPLE_SIDE_COUNT of the comparable games.


class PairingLoader:
    """Reads and clusters the pairings of `selection`, which `query` lists.

    Sides that are not in view are included only if `with_opponents` is true.

    Attributes:
        keys: A key for each ordered pair of factions, most sides in view first.
    """

    def __init__(
        self,
        games: Games,
        spec: DataSelection,
        selection: Selection,
        with_opponents: bool,
        query: GameQuery = NO_QUERY,
    ) -> None:
        assert spec.encoding
        self._games, self._query = games, query
        self._reader = BuildReader.from_games(games, spec.encoding)
        self._is_draft = choose_default_until(games) is None
        self._attribute = "faction" if "faction" in games.attributes else "side"
        column = games.attributes.get(self._attribute)
        self._column = column = column or DictionaryColumn.create_blank(len(games), 2)
        game_indices = sort_latest_first(games, selection.games)
        in_view = np.ones(2 * len(game_indices), bool)
        if selection.views is not None:
            views = selection.views[np.searchsorted(selection.games, game_indices)]
            in_view = unpack_side_flags(views).ravel()
        sides, pair_codes = _list_sides(game_indices), _compute_pair_codes(column, game_indices)
        if not with_opponents:
            sides, pair_codes, in_view = sides[in_view], pair_codes[in_view], in_view[in_view]
        self._is_selected = np.zeros(2 * len(games), bool)
        self._is_selected[sides] = True
        reference_games = select_reference_games(games, spec.where, REFERENCE_GAME_COUNT)
        reference_sides = _list_sides(reference_games)
        reference_rows = group_indices(_compute_pair_codes(column, reference_games))
        groups = sorted(
            group_indices(pair_codes).items(),
            key=lambda group: -np.count_nonzero(in_view[group[1]]),
        )
        self.keys = [
            PairingKey(
                rank,
                divmod(code, len(column.values)),
                sides[rows],
                in_view[rows],
                reference_sides[reference_rows.get(code, rows[:0])[:SAMPLE_SIDE_COUNT]],
            )
            for rank, (code, rows) in enumerate(groups)
        ]

    def load_pairings(self, keys: Sequence[PairingKey]) -> list[Pairing]:
        """Read the builds of all `keys` together, and cluster those of each key."""
        side_groups, samples = zip(*map(self._merge_reference_sides, keys), strict=True)
        all_builds = self._reader.read_builds(side_groups)
        opposing_builds: Sequence[Builds | None] = [None] * len(keys)
        if self._games.clock == "turns" and not self._is_draft:
            opposing_builds = self._reader.read_builds([sides ^ 1 for sides in side_groups])
        return list(
            map(self._create_pairing, keys, samples, all_builds, opposing_builds, strict=True)
        )

    def _merge_reference_sides(self, key: PairingKey) -> tuple[Indices, Indices]:
        """Return `key.sides` followed by its other reference sides, and the rows of the sample.

        The sample is the first SAMPLE_SIDE_COUNT sides and the reference sides. It is sorted by
        side, so that floating-point sums, and so the tree, do not depend on the selection.
        """
        reference_sides = key.reference_sides
        sides = np.concatenate([key.sides, reference_sides[~self._is_selected[reference_sides]]])
        sample_rows = np.arange(len(sides))
        if len(key.sides) > SAMPLE_SIDE_COUNT:
            is_sampled = (sample_rows < SAMPLE_SIDE_COUNT) | np.isin(sides, reference_sides)
            sample_rows = sample_rows[is_sampled]
        return sides, sample_rows[sides[sample_rows].argsort()]

    def _create_pairing(
        self, key: PairingKey, sample_rows: Indices, builds: Builds, opposing: Builds | None
    ) -> Pairing:
        """Classify the rows of `builds`: by move if `opposing` alternates, else by cluster."""
        games, attribute = self._games, self._attribute
        uses_rule_names = self._is_draft or games.clock == "turns"
        move_tree = MoveTree.from_builds(builds, opposing, sample_rows) if opposing else None
        tree = move_tree or BuildClusters.from_sample(
            builds, sample_rows, games.clock, get_action_formatter(games), uses_rule_names
        )
        label = attribute == "faction" and games.attributes.format_matchup(*key.factions)
        faction, against = (self._column.values[code] or None for code in key.factions)
        return Pairing(
            rank=key.rank,
            matchup=label or None,
            faction=faction,
            against=against,
            sides=key.sides,
            in_view=key.in_view,
            builds=builds,
            sample_rows=sample_rows,
            tree=tree,
            query=self._query.restrict_to_pair(attribute, faction, against),
        )


def sort_by_frequency(leaf_indices: Indices) -> list[int]:
    """Return the distinct values of `leaf_indices`, the most frequent first."""
    counts = np.bincount(leaf_indices).tolist()
    return sorted(filter(counts.__getitem__, range(len(counts))), key=lambda leaf: -counts[leaf])


def _list_sides(game_indices: Indices) -> Indices:
    return (2 * game_indices[:, None] + [0, 1]).ravel()


def _compute_pair_codes(column: DictionaryColumn, game_indices: Indices) -> Codes:
    """Return a code for each side's (own value, opponent's value), or 0 if either is unknown."""
    codes = column.codes[game_indices].astype(np.int64)
    codes *= codes.all(1, keepdims=True)
    return (codes * len(column.values) + codes[:, ::-1]).ravel()
