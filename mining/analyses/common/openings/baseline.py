"""The null model of openings, in which each stratum has its own coefficients.

A stratum is a list of the pairings that have the same games: one, or the two of a match-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.analyses.common.openings.pairings import Pairing, PairingKey
from mining.analyses.common.stratified_model import (
    StratumCodes,
    fit_stratified_model,
    split_into_batches,
)
from mining.inference.matching import unpack_side_flags
from mining.inference.recorded_sides import compute_view_codes, find_recorded_sides
from mining.model.filters.selection import Selection
from mining.model.games.table import Games
from mining.runtime.array_types import Indices, Mask
from mining.search.spec import DataSelection
from mining.stats.design_columns import get_attribute_codes
from mining.stats.null_model import NullModel


@dataclass(frozen=True, eq=False)
class Baseline:
    """The null model of a batch of strata."""

    null_model: NullModel
    # For each pairing, its `sides` as 2 * game + side, where game is a row of `null_model`.
    model_sides: dict[Pairing, Indices]


@dataclass(frozen=True, eq=False)
class BaselineFitter:
    """Fits null models to strata of the games of `selection`."""

    games: Games
    spec: DataSelection
    selection: Selection

    def split_into_batches(self, strata: list[list[PairingKey]]) -> list[list[list[PairingKey]]]:
        """Partition `strata` into consecutive batches, each of which `fit_baseline` accepts."""
        side_counts = [sum(len(key.sides) for key in stratum) for stratum in strata]
        batches = split_into_batches(self.games, self.spec.adjust_for or (), side_counts)
        return [strata[batch] for batch in batches]

    @cached_property
    def _recorded_side_mask(self) -> Mask | None:
        """In a one-sided log, whether each side of `selection` has actions. Otherwise None."""
        return find_recorded_sides(self.games, self.selection.games, self.spec.encoding or None)

    def fit_baseline(self, strata: Sequence[Sequence[Pairing]]) -> Baseline:
        """Fit one null model to the games of `strata`, with separate terms for each stratum."""
        stratum_games = [np.unique(stratum[0].sides >> 1) for stratum in strata]
        null_model, first_rows = fit_stratified_model(
            self.games,
            list(map(self._read_codes, stratum_games)),
            self.spec.adjust_for or (),
            self.selection.games,
        )
        model_sides = {
            pairing: 2 * (first_row + game_indices.searchsorted(pairing.sides >> 1))
            + (pairing.sides & 1)
            for stratum, game_indices, first_row in zip(
                strata, stratum_games, first_rows, strict=True
            )
            for pairing in stratum
        }
        return Baseline(null_model, model_sides)

    def _read_codes(self, game_indices: Indices) -> StratumCodes:
        """Return the factions and the view codes of the stratum that has `game_indices`."""
        selection_rows = self.selection.games.searchsorted(game_indices)
        in_view, is_recorded = np.zeros((len(game_indices), 2), bool), self._recorded_side_mask
        if self.selection.views is not None:
            in_view = unpack_side_flags(self.selection.views[selection_rows])
        view_codes = compute_view_codes(
            in_view, None if is_recorded is None else is_recorded[selection_rows]
        )
        faction_codes = get_attribute_codes(self.games, "faction", game_indices)
        return StratumCodes(game_indices, faction_codes, view_codes)
