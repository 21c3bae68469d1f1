"""Null models in which each stratum of games has its own coefficients.

Small strata are fitted together, by a block-diagonal design, since a fit has a high fixed cost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mining.model.games.table import Games
from mining.runtime.array_types import Codes, Indices
from mining.runtime.arrays import compute_offsets, compute_row_ids, iter_batches
from mining.stats.design_columns import read_seat_codes
from mining.stats.null_model import NullModel

# Each stratum has a few columns, so the design of a batch is usually solved directly.
MAX_BATCH_SIDES, MAX_BATCH_STRATA = 1024, 64


class StratumCodes(NamedTuple):
    """The arguments of `NullModel` with these names, for one stratum."""

    game_indices: Indices
    faction_codes: Codes
    view_codes: Codes


def split_into_batches(
    games: Games, adjust_for: Sequence[str], side_counts: Sequence[int]
) -> list[slice]:
    """Partition strata with `side_counts` into batches that `fit_stratified_model` accepts."""
    # NullModel cannot separate series and `adjust_for` by stratum.
    if not side_counts or "series" in games.attributes or adjust_for:
        return [slice(index, index + 1) for index in range(len(side_counts))]
    weights = np.maximum(side_counts, MAX_BATCH_SIDES // MAX_BATCH_STRATA)
    return list(iter_batches(weights, MAX_BATCH_SIDES))


def fit_stratified_model(
    games: Games,
    strata: Sequence[StratumCodes],
    adjust_for: Sequence[str],
    population_indices: Indices | None,
    omitted_term: str | None = None,
) -> tuple[NullModel, list[int]]:
    """Return one null model of the concatenated `strata`, and the first row of each stratum.

    `population_indices` are the games that skill is fitted to. They may be None for one stratum.
    """
    offsets = compute_offsets([len(stratum.game_indices) for stratum in strata])
    game_indices, faction_codes, view_codes = map(np.concatenate, zip(*strata, strict=True))
    stratum_ids = compute_row_ids(offsets)
    null_model = NullModel(
        games,
        game_indices,
        _separate_codes(faction_codes, stratum_ids),
        _separate_codes(view_codes, stratum_ids),
        np.ones(len(game_indices), bool),
        adjust_for,
        omitted_term,
        population_indices,
        _separate_codes(read_seat_codes(games, game_indices), stratum_ids),
    )
    return null_model, offsets[:-1].tolist()


def _separate_codes(codes: Codes, stratum_ids: Indices) -> Codes:
    """Offset the nonzero `codes`, shape (game_count, 2), so that no two strata share a code."""
    codes = codes.astype(np.int32)
    return (codes + stratum_ids[:, None] * codes.max()) * (codes > 0)
