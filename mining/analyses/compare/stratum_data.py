"""The inputs of the tests in one stratum of `compare`. Each is computed on first use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mining.analyses.common.comparison_groups import Stratum
from mining.analyses.common.request import PatternSearch
from mining.analyses.compare.evidence import SideRows
from mining.inference.sample import AnalysisSample
from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices
from mining.runtime.arrays import factorize
from mining.stats.design_columns import get_attribute_codes


@dataclass(frozen=True, eq=False)
class StratumData:
    """One stratum, encoded twice: for use and timing, and up to `until` for balance."""

    games: Games
    stratum: Stratum
    use_spec: PatternSearch
    balance_spec: PatternSearch
    cluster_ids: Codes  # Shape (len(games), 2).
    # The games that skill is fitted to. If None, each null model uses its own.
    population_indices: Indices | None

    def _load_sample(self, spec: PatternSearch) -> AnalysisSample:
        stratum = self.stratum
        sample = AnalysisSample.from_selection(self.games, spec, stratum.selection, stratum.matchup)
        return replace(sample, population_indices=self.population_indices)

    @cached_property
    def use_sample(self) -> AnalysisSample:
        return self._load_sample(self.use_spec)

    @cached_property
    def balance_sample(self) -> AnalysisSample:
        return self._load_sample(self.balance_spec)

    def list_searched_samples(self) -> list[tuple[AnalysisSample, PatternSearch]]:
        """Return the samples of use and of balance, with specs. Untimed games need only one."""
        balance = self.balance_sample, self.balance_spec
        return (
            [(self.use_sample, self.use_spec), balance] if self.games.timed_actions else [balance]
        )

    def get_attribute_codes(self, attribute: str) -> Codes:
        """Return the codes of `attribute`, shape (game_count, 2), with 0 for unknown."""
        return get_attribute_codes(self.games, attribute, self.stratum.selection.games)

    @cached_property
    def faction_codes(self) -> Codes:
        """The factions by game and side. Events are read only if they must be inferred."""
        if "faction" in self.games.attributes:
            return self.get_attribute_codes("faction")
        return self.balance_sample.faction_codes

    @cached_property
    def rows(self) -> SideRows:
        """A row for each compared side, with its clusters and its faction and seat stratum."""
        side_mask = self.stratum.side_mask
        sides = np.flatnonzero(side_mask)
        # Where only one side is compared, its seat may be exactly what the groups differ in.
        seats = (self.get_attribute_codes("side") + 1) * (side_mask & side_mask[:, ::-1])
        stratum_keys = self.faction_codes * np.int64(seats.max() + 1) + seats
        clusters = self.cluster_ids.take(self.stratum.selection.games, 0).ravel()
        return SideRows(
            game_indices=sides >> 1,
            side_indices=(sides & 1).astype(np.uint8),
            in_b=self.stratum.in_b[sides >> 1],
            cluster_ids=np.column_stack([clusters[sides], clusters[sides ^ 1]]),
            strata=factorize(stratum_keys.ravel()[sides])[1],
        )
