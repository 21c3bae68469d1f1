"""Cluster-robust tests of differences between two groups, with players as the clusters.

A difference is a sum over sides of games, and so a sum over players. Under the null hypothesis,
each player's sum is as likely to be negative as positive. The signs are therefore resampled, and
the largest t statistic of each resample gives a whole family's critical value (the Westfall-Young
maxT procedure). There are two clusterings, by a side's own player and by its opponent, since a
pattern may depend on either. A difference must be significant in both.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mining import _engine
from mining.runtime.array_types import Codes, FloatArray, Indices, Mask, SideFlags
from mining.runtime.row_blocks import sum_row_blocks

RESAMPLE_COUNT = 999
# More players are merged into this many clusters, which is equally valid and faster.
MAX_CLUSTERS = 256
_EPSILON = 1e-12
# Resampled statistics are float32, so one within this relative distance counts as a tie.
_TIE_TOLERANCE = 1e-5


@cache
def _generate_signs() -> FloatArray:
    """Return fixed random signs, shape (RESAMPLE_COUNT, MAX_CLUSTERS)."""
    signs = np.array([-1, 1], np.float32)
    return np.random.default_rng(0).choice(signs, (RESAMPLE_COUNT, MAX_CLUSTERS))


class MatchSums(NamedTuple):
    """Sums over rows of each of k patterns' credit: 1 for a match, or less for a shared one."""

    # Shape (2, MAX_CLUSTERS, k): of weight * (credit - the stratum's mean), as in `sum_by_cluster`.
    centered_by_cluster: FloatArray
    totals: FloatArray  # Shape (k,).
    weighted_totals: FloatArray  # Shape (k,).


@dataclass(frozen=True)
class SideRows:
    """The sides being compared, one per row, in the order of their games."""

    game_indices: Indices
    side_indices: Indices  # 0 or 1.
    in_b: Mask
    # Shape (row_count, 2): the clusters of the side's player and opponent, below MAX_CLUSTERS.
    cluster_ids: Codes
    # Numbered from 0. Rows of one stratum are comparable apart from their group.
    strata: Codes

    def __getitem__(self, rows: Mask | slice) -> SideRows:
        return SideRows(*(getattr(self, field.name)[rows] for field in fields(self)))

    def sum_by_cluster(self, values: FloatArray) -> FloatArray:
        """Sum the rows' `values`, by own player and then by opponent: shape (2, MAX_CLUSTERS)."""
        return np.stack([np.bincount(ids, values, MAX_CLUSTERS) for ids in self.cluster_ids.T])

    def sum_matches(
        self, match_flags: SideFlags, weights: FloatArray, shared_credit: float
    ) -> MatchSums:
        """Sum the rows' matches in `match_flags`, shape (game_count, k), with the row `weights`.

        A row is credited with `shared_credit` where both sides of its game match.
        """
        match_flags, column_count = np.ascontiguousarray(match_flags), match_flags.shape[1]
        sides = 2 * self.game_indices + self.side_indices
        clusters = self.cluster_ids + np.array([0, MAX_CLUSTERS], np.int32)
        stratum_sizes, cluster_count = np.bincount(self.strata).clip(1), 2 * MAX_CLUSTERS
        shape = cluster_count + len(stratum_sizes), column_count

        def sum_block(rows: slice) -> FloatArray:
            sums = np.zeros(shape)
            inputs = sides[rows], clusters[rows], self.strata[rows], weights[rows], shared_credit
            _engine.add_cluster_sums(
                match_flags, column_count, *inputs, sums[:cluster_count], sums[cluster_count:]
            )
            return sums

        sums = sum_row_blocks(sum_block, len(sides), match_flags.size, math.prod(shape))
        cluster_sums, stratum_sums = sums[:cluster_count], sums[cluster_count:]
        keys = (clusters * len(stratum_sizes) + self.strata[:, None]).ravel()
        cell_weights = np.bincount(keys, weights.repeat(2), cluster_count * len(stratum_sizes))
        means = stratum_sums / stratum_sizes[:, None]
        centered = cluster_sums - cell_weights.reshape(cluster_count, -1) @ means
        return MatchSums(
            centered.astype(np.float32).reshape(2, MAX_CLUSTERS, column_count),
            stratum_sums.sum(0),
            cluster_sums[:MAX_CLUSTERS].sum(0),
        )


@dataclass(frozen=True)
class ClusterScores:
    """Each cluster's contribution to the differences in k columns."""

    cluster_sums: FloatArray  # Shape (2, MAX_CLUSTERS, k): by own player, then by opponent.
    # Shape (k,): the variance if games were independent, or 0 for an untestable column.
    min_variances: FloatArray
    # Shape (k,): the differences as reported. They cap the tested differences.
    observed_differences: FloatArray

    @cached_property
    def standard_errors(self) -> FloatArray:
        """Cluster-robust, shape (2, k). `min_variances` guards against rare patterns' noise."""
        return np.sqrt(np.maximum((self.cluster_sums**2).sum(1), self.min_variances)) + _EPSILON

    @cached_property
    def t_statistics(self) -> FloatArray:
        """Shape (2, k). Nonnegative, and 0 if the sign disagrees with `observed_differences`."""
        observed = self.observed_differences
        differences = (self.cluster_sums.sum(1) * np.sign(observed)).clip(0, np.abs(observed))
        return differences / self.standard_errors * (self.min_variances > _EPSILON)

    def resample_max_t(self, column_mask: Mask) -> FloatArray:
        """Return the largest |t| in `column_mask` for each sign flip, shape (2, RESAMPLE_COUNT)."""
        column_mask = column_mask & (self.min_variances > _EPSILON)
        is_used = self.cluster_sums.any((0, 2))
        sums = self.cluster_sums[:, is_used][:, :, column_mask]
        standardized = (sums / self.standard_errors[:, None, column_mask]).astype(np.float32)
        return np.abs(_generate_signs()[:, is_used] @ standardized).max(2, initial=0)


@dataclass(frozen=True)
class MaxTDistribution:
    """The null distribution of the largest |t| in a family of tests with `alpha_share` of alpha."""

    sorted_max_t: FloatArray  # Shape (2, RESAMPLE_COUNT), ascending.
    alpha_share: float

    @classmethod
    def from_resamples(
        cls, resamples: Iterable[FloatArray], alpha_share: float
    ) -> MaxTDistribution:
        """Combine results of `ClusterScores.resample_max_t` into one family."""
        return cls(np.sort(np.max([np.zeros((2, RESAMPLE_COUNT)), *resamples], 0)), alpha_share)

    def compute_p_values(self, t_statistics: FloatArray) -> FloatArray:
        """Return family-wise p-values, shape (k,), for `t_statistics` of shape (2, k).

        Each is the larger of the two clusterings' p-values, divided by `alpha_share`.
        """
        exceedance_counts = [
            RESAMPLE_COUNT - np.searchsorted(max_t, observed * (1 - _TIE_TOLERANCE))
            for max_t, observed in zip(self.sorted_max_t, t_statistics, strict=True)
        ]
        p_values = (np.max(exceedance_counts, 0) + 1) / (RESAMPLE_COUNT + 1)
        return np.minimum(1, p_values / self.alpha_share).round(4)

    def get_critical_value(self, alpha: float) -> float:
        """Return the t above which a test is significant at `alpha`, or infinity if none can be."""
        tail_count = int(alpha * self.alpha_share * (RESAMPLE_COUNT + 1))
        return float(self.sorted_max_t[:, -tail_count].max()) if tail_count else np.inf
