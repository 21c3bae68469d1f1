"""When each compared side first played each action, and the scores of changes in those times."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from mining.analyses.compare.evidence import MAX_CLUSTERS, ClusterScores, SideRows
from mining.inference.matching import unpack_side_flags
from mining.inference.sample import AnalysisSample
from mining.inference.score_statistics import MIN_EFFECTIVE_GAMES
from mining.model.games.events import UNTIMED
from mining.runtime.array_types import FloatArray, Indices
from mining.stats.side_entries import merge_side_entries
from mining.stats.sparse_rows import build_csr


@dataclass(frozen=True, eq=False)
class ActionTimes:
    """The first time of one action, in those of a stratum's `SideRows` that have a timed event."""

    row_indices: Indices
    times: FloatArray

    @cached_property
    def centered_ranks(self) -> FloatArray:
        """The midranks of `times`, scaled to lie between -0.5 and 0.5."""
        _, inverse, counts = np.unique(self.times, return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2) / max(1, len(self.times)) - 0.5
        return ranks.astype(np.float32)[inverse]


def list_action_times(
    sample: AnalysisSample, rows: SideRows, action_names: Sequence[str]
) -> list[ActionTimes]:
    """Return the exact first times of each of `action_names` in `rows`, the sides of `sample`."""
    assert sample.games is not None
    assert sample.encoded.timeline
    events, actions = sample.encoded.timeline.events, sample.games.actions
    action_times = [ActionTimes(np.zeros(0, np.int64), np.zeros(0))] * len(action_names)
    if sample.games.timed_actions.isdisjoint(action_names):
        return action_times
    columns_by_name = {name: column for column, name in enumerate(action_names)}
    # The last target is for untimed events. A negative target drops the event.
    targets = 2 * np.array([*(columns_by_name.get(name, -1) for _, name in actions), -1])
    codes = np.where(events.time == UNTIMED, np.int32(len(actions)), events.action.codes)
    flags, columns, _, first_events = merge_side_entries(
        events.offsets, codes, targets, len(action_names), events.side, with_indices=True
    )
    assert first_events is not None
    entry_ids = np.arange(flags.nnz, dtype=flags.indptr.dtype)
    by_action = build_csr(entry_ids, flags.indices, flags.indptr, len(columns)).tocsc()
    rows_by_side = np.full((len(sample), 2), -1, np.int32)
    rows_by_side[rows.game_indices, rows.side_indices] = np.arange(len(rows.game_indices))
    for column, (start, end) in zip(columns, pairwise(by_action.indptr), strict=True):
        entries = by_action.data[start:end].astype(np.intp)
        row_indices = rows_by_side.take(by_action.indices[start:end], 0)
        kept = np.flatnonzero(unpack_side_flags(flags.data[entries]) & (row_indices >= 0))
        times = events.time[first_events.take(entries, 0).take(kept)]
        action_times[column] = ActionTimes(row_indices.take(kept), times)
    return action_times


def score_timing_change(rows: SideRows, action_times: Sequence[ActionTimes]) -> ClusterScores:
    """Score the change in the mean rank of each action's first time, among sides that played it."""
    cluster_sums = np.zeros((2, MAX_CLUSTERS, len(action_times)))
    min_variances, differences = np.zeros((2, len(action_times)))
    clusterings = np.ascontiguousarray(rows.cluster_ids.T)
    for column, action in enumerate(action_times):
        row_indices = action.row_indices.astype(np.intp)
        in_b = rows.in_b[row_indices]
        count_b = np.count_nonzero(in_b)
        count_a = len(in_b) - count_b
        if min(count_a, count_b) < MIN_EFFECTIVE_GAMES:
            continue
        ranks, strata = action.centered_ranks.astype(float), rows.strata[row_indices]
        centered = ranks - (np.bincount(strata, ranks) / np.bincount(strata).clip(1))[strata]
        weights = np.where(in_b, 1 / count_b, -1 / count_a)
        terms = weights * centered
        for sums, cluster_ids in zip(cluster_sums, clusterings, strict=True):
            sums[:, column] = np.bincount(cluster_ids[row_indices], terms, MAX_CLUSTERS)
        mean_square = np.einsum("i,i", centered, centered) / len(centered)
        min_variances[column] = mean_square * (1 / count_a + 1 / count_b)
        differences[column] = np.einsum("i,i", weights, ranks)
    return ClusterScores(cluster_sums.astype(np.float32), min_variances, differences)
