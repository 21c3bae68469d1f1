"""Classifies build orders and drafts by a decision tree. The entry point is `BuildClusters`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.analyses.common.openings.builds import Builds
from mining.analyses.common.openings.names import OpeningNamer
from mining.analyses.common.openings.tree import (
    LeafPath,
    OpeningTree,
    build_played_filter,
    match_paths,
)
from mining.analyses.common.openings.variants import VariantRows
from mining.model.games.clock import Clock
from mining.runtime.array_types import Indices
from mining.schema.records import Json


@dataclass(frozen=True, eq=False)
class BuildClusters:
    """The named openings of the rows of `builds`, each with its rare variants."""

    builds: Builds
    tree: OpeningTree
    namer: OpeningNamer
    uses_rule_names: bool  # Whether a name is the full rule, instead of the distinctive moves.

    @classmethod
    def from_sample(
        cls,
        builds: Builds,
        sample_rows: Indices,
        clock: Clock,
        format_action: Callable[[str], str],
        uses_rule_names: bool,
    ) -> BuildClusters:
        """Grow the tree on the `sample_rows` of `builds`."""
        sample = builds.take_rows(sample_rows)
        namer = OpeningNamer(sample, clock, format_action)
        return cls(builds, OpeningTree.from_builds(sample, clock), namer, uses_rule_names)

    @property
    def leaf_paths(self) -> list[LeafPath]:
        return self.tree.leaf_paths

    @cached_property
    def leaf_indices(self) -> Indices:
        """The opening of each row of `builds`."""
        leaf_indices = np.zeros(self.builds.row_count, np.int32)
        for leaf_index, rows in enumerate(match_paths(self.leaf_paths, self.builds)):
            leaf_indices[rows] = leaf_index
        return leaf_indices

    @cached_property
    def _names(self) -> dict[LeafPath, str]:
        """The name of each leaf and of each variant."""
        paths = self.leaf_paths + [path for group in self.tree.variant_paths for path in group]
        if self.uses_rule_names:
            return {path: self.namer.format_rule(path) for path in paths}
        sample = self.namer.reference_builds
        builds = [sample.take_rows(rows) for rows in match_paths(paths, sample)]
        names = self.namer.generate_names(paths, builds, len(self.leaf_paths))
        return dict(zip(paths, names, strict=True))

    def format_name(self, leaf_index: int) -> str:
        return self._names[self.leaf_paths[leaf_index]]

    def format_rule(self, leaf_index: int) -> str:
        """Return the `played` filter of a leaf as text."""
        return self.namer.format_rule(self.leaf_paths[leaf_index])

    def build_played_filter(self, leaf_index: int) -> list[Json]:
        return build_played_filter(self.leaf_paths[leaf_index], self.builds)

    def find_variants(self, leaf_index: int, rows: Indices) -> list[VariantRows]:
        """Return the variants that occur in `rows`, which are of one leaf, the largest first."""
        if not (paths := self.tree.variant_paths[leaf_index]):
            return []
        matches = match_paths(paths, self.builds.take_rows(rows))
        variants = [
            VariantRows(
                self._names[path], 1, rows[kept], build_played_filter(path, self.builds), []
            )
            for path, kept in zip(paths, matches, strict=True)
            if len(kept)
        ]
        return sorted(variants, key=lambda variant: -len(variant.rows))
