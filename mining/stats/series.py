"""Variance inflation from games of one series, which share form, preparation and picks."""

import numpy as np
lazy from scipy import sparse

from mining.model.games.column import compute_group_ids
from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices
from mining.stats.logistic import DesignMatrix
from mining.stats.significance import MIN_SCORE_VARIANCE

# A value of `series` with more games than this names a tournament or a tier, not a best-of-n.
MAX_SERIES_GAMES = 25
# Games x columns in one block of a dense matrix.
_BLOCK_CELLS = 2**22


def compute_series_ids(games: Games | None, game_indices: Indices) -> Indices:
    """Return a series id for each of `game_indices`, or -1 for a game that is independent.

    Games of one series have the same `series` and the same two teams or single players, since
    tournaments may reuse an id. A series has 2 to MAX_SERIES_GAMES of `game_indices`.
    """
    if games is None or "series" not in games.attributes or not len(game_indices):
        return np.full(len(game_indices), -1)
    attributes = games.attributes
    codes = attributes["series"].codes[game_indices].max(1)
    keys = [codes]
    # A team's players may change within a series.
    if "team" in attributes:
        keys += list(np.sort(attributes["team"].codes[game_indices]).T)
    elif "player" in attributes and not attributes.has_teams:
        keys += list(np.sort(attributes["player"].codes[game_indices]).T)
    series_ids = compute_group_ids(np.zeros(len(codes), int), *keys)[0]
    sizes = np.bincount(series_ids)[series_ids]
    return np.where((codes > 0) & (sizes > 1) & (sizes <= MAX_SERIES_GAMES), series_ids, -1)


class SeriesVariance:
    """Cluster-robust (sandwich) variances of score statistics, with each series as a cluster."""

    def __init__(self, series_ids: Indices, residuals: FloatArray, variances: FloatArray) -> None:
        """Take each game's result of `compute_series_ids`, residual and variance of response."""
        in_series = series_ids >= 0
        game_indices = np.flatnonzero(in_series)
        distinct_ids, row_indices = np.unique(series_ids[in_series], return_inverse=True)
        self._series_residuals = sparse.csr_array(
            (residuals[in_series].astype(np.float32), (row_indices, game_indices)),
            (len(distinct_ids), len(series_ids)),
        )
        self._weights = np.stack([in_series * residuals**2, variances]).astype(np.float32)

    def compute_design_effects(self, columns: DesignMatrix) -> FloatArray:
        """Return each column's score variance, divided by its variance for independent games.

        `columns` has shape (game_count, column_count). The products of scores within each series
        estimate the added covariance. A negative sum is ignored, so every result is at least 1.
        """
        game_count, column_count = columns.shape
        design_effects = np.ones(column_count)
        if not self._series_residuals.shape[0]:
            return design_effects
        block_size = max(
            1, column_count if sparse.issparse(columns) else _BLOCK_CELLS // game_count
        )
        for start in range(0, column_count, block_size):
            block_columns = slice(start, start + block_size)
            block = columns[:, block_columns].astype(np.float32)
            squared_scores, variances = self._weights @ block**2
            covariances = ((self._series_residuals @ block) ** 2).sum(0) - squared_scores
            design_effects[block_columns] += covariances.clip(0) / variances.clip(
                MIN_SCORE_VARIANCE
            )
        return design_effects
