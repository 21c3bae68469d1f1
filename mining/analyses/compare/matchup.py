"""The tests of use, timing and balance within one stratum of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mining.analyses.common.comparison_groups import Stratum
from mining.analyses.compare import changes
from mining.analyses.compare.candidates import count_matching_games
from mining.analyses.compare.evidence import ClusterScores, SideRows
from mining.analyses.compare.results import ChangeKind
from mining.analyses.compare.stratum_data import StratumData
from mining.analyses.compare.timing import ActionTimes, list_action_times, score_timing_change
from mining.inference.candidates import CandidateSet
from mining.inference.sample import AnalysisSample, EncodedDatabase
from mining.model.counts import round_ratio
from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.limits import Budget
from mining.runtime.threads import run_in_threads

# A longer pattern is tested conditionally on the actions whose t exceeds this, up to this many.
_MIN_COVARIATE_T, _MAX_COVARIATES = 2.0, 30
# The normal quantile for a power of 80%.
_POWER_Z = 0.84
# An action is common if its share of the games is within this distance of 50%.
_COMMON_SHARE_RADIUS = 0.3


@dataclass(frozen=True)
class ChangeTests:
    """The tests for one kind of change in one stratum. They hold no games."""

    kind: ChangeKind
    candidate_indices: Indices  # Of each test.
    is_action: Mask  # Whether each test is of a single action.
    scores: ClusterScores
    # Shape (2, test_count): clustered by the side's own player, and by its opponent.
    t_statistics: FloatArray


@dataclass(frozen=True)
class Sensitivity:
    """What the minimum detectable change of a ChangeTests depends on, besides the critical t."""

    # The median of the actions that 20% to 80% of the games contain.
    standard_error: float
    # The largest sum of squared cluster weights, of the two clusterings.
    concentration: float
    game_count: int
    row_count: int

    def compute_detectable_change(self, critical_t: float) -> float | None:
        """Return the change that exceeds `critical_t` with 80% power, or None if none does."""
        # A true change also inflates the cluster-robust variance, the more with fewer clusters.
        variance_fraction = (
            1 - critical_t**2 * self.concentration * self.game_count / self.row_count
        )
        if variance_fraction <= 0:
            return None
        change = (critical_t + _POWER_Z) * self.standard_error / np.sqrt(variance_fraction)
        return round_ratio(change) if change < 1 else None


@dataclass(frozen=True)
class StratumComparison:
    """The members of one stratum's `StratumData`, with the candidates of both samples."""

    games: Games
    stratum: Stratum
    rows: SideRows
    use_sample: AnalysisSample
    balance_sample: AnalysisSample
    use_candidates: CandidateSet
    balance_candidates: CandidateSet

    @classmethod
    def from_data(cls, data: StratumData, candidates: Sequence[CandidateSet]) -> StratumComparison:
        """Combine `data` with the `candidates` of its searched samples."""
        use_candidates, balance_candidates = candidates[0], candidates[-1]
        samples = data.use_sample, data.balance_sample
        return cls(
            data.games, data.stratum, data.rows, *samples, use_candidates, balance_candidates
        )

    def get_sample(self, kind: ChangeKind) -> AnalysisSample:
        """Return the sample in which changes of `kind` are tested."""
        return self.balance_sample if kind == "balance" else self.use_sample

    def get_candidates(self, kind: ChangeKind) -> CandidateSet:
        """Return the candidates of `get_sample(kind)`."""
        return self.balance_candidates if kind == "balance" else self.use_candidates

    @cached_property
    def group_samples(self) -> list[AnalysisSample]:
        """`balance_sample` for a and for b, each with a null model: the match-up may shift."""
        return [
            _take_games(self.balance_sample, np.flatnonzero(mask))
            for mask in self.stratum.group_masks
        ]

    @cached_property
    def _timed_actions(self) -> dict[int, str]:
        """By candidate index, the actions whose first time is tested."""
        candidates = self.use_candidates
        indices = np.flatnonzero(candidates.sizes == 1).tolist()
        items = {index: candidates.get_steps(index)[0][0] for index in indices}
        return {
            index: item.action
            for index, item in items.items()
            if item.side == "+" and item.level is None and item.occurrence in (None, 1)
        }

    @cached_property
    def action_times(self) -> list[ActionTimes]:
        """The first times of the action of each timing test."""
        return list_action_times(self.use_sample, self.rows, list(self._timed_actions.values()))

    def run_tests(self, budget: Budget) -> list[ChangeTests]:
        """Return the tests of use, timing and balance, in this order."""
        tasks = [lambda _: self._test_use_and_timing(), lambda _: [self._test_balance()]]
        return [tests for output in run_in_threads(tasks, budget) for tests in output]

    def _test_use_and_timing(self) -> list[ChangeTests]:
        scores = score_timing_change(self.rows, self.action_times)
        indices, t_statistics = np.array(list(self._timed_actions), int), scores.t_statistics
        is_action = _mark_actions(self.use_candidates)[indices]
        timing = ChangeTests("timing", indices, is_action, scores, t_statistics)
        use = self._test_use([self.action_times[i] for i in _select_covariates(t_statistics)])
        return [use, timing]

    def _test_use(self, shifted_actions: list[ActionTimes]) -> ChangeTests:
        """Test each candidate's pick rate, and a longer one's also given the actions that changed.

        `shifted_actions` are those whose timing changed.
        """
        rows, in_b, flags = self.rows, self.stratum.in_b, self.use_candidates.match_flags
        scores = changes.score_pick_rate_change(rows, flags, changes.compute_contrast_weights(in_b))
        t_statistics, is_action = scores.t_statistics.copy(), _mark_actions(self.use_candidates)
        if (is_retested := ~is_action & (t_statistics.min(0) > _MIN_COVARIATE_T)).any():
            rank_sums = [
                np.bincount(rows.game_indices[action.row_indices], action.centered_ranks, len(in_b))
                for action in shifted_actions
            ]
            # Count the sides: as an action spreads, both sides of a game have it more often.
            side_counts = np.bitwise_count(
                flags.take(_select_covariates(t_statistics * is_action), 1)
            )
            covariates = np.column_stack([side_counts, *rank_sums])
            weights = changes.compute_propensity_residuals(in_b, covariates)
            conditional = changes.score_pick_rate_change(
                rows, flags.compress(is_retested, 1), weights
            )
            t_statistics[:, is_retested] = _compute_min_t(scores, is_retested, conditional)
        return ChangeTests("use", np.arange(len(is_action)), is_action, scores, t_statistics)

    def _test_balance(self) -> ChangeTests:
        """Test each candidate's effect on winning, and a longer one's given the changed actions."""
        rows, in_b, flags = self.rows, self.stratum.in_b, self.balance_candidates.match_flags
        null_models = [sample.null_model for sample in self.group_samples]
        scores = changes.score_balance_change(rows, flags, in_b, null_models)
        t_statistics, is_action = scores.t_statistics.copy(), _mark_actions(self.balance_candidates)
        if (is_retested := ~is_action & (t_statistics.min(0) > _MIN_COVARIATE_T)).any():
            covariates = flags.take(_select_covariates(t_statistics * is_action), 1)
            conditional = changes.score_balance_change(
                rows, flags.compress(is_retested, 1), in_b, null_models, covariates
            )
            t_statistics[:, is_retested] = _compute_min_t(scores, is_retested, conditional)
        return ChangeTests("balance", np.arange(len(is_action)), is_action, scores, t_statistics)

    def measure_sensitivity(self, tests: ChangeTests) -> Sensitivity | None:
        """Return the sensitivity of `tests` of use or balance, or None without a common action."""
        rows, in_b, is_action = self.rows, self.stratum.in_b, tests.is_action
        shares = count_matching_games(self.get_candidates(tests.kind).match_flags)[is_action] / len(
            in_b
        )
        is_common = np.abs(shares - 0.5) <= _COMMON_SHARE_RADIUS
        is_common &= tests.scores.min_variances[is_action] > 0
        if not is_common.any():
            return None
        other_group_shares = np.where(in_b, 1 - in_b.mean(), in_b.mean())
        weights = np.abs(changes.compute_contrast_weights(in_b)) * other_group_shares
        row_count = len(rows.game_indices)
        cluster_weights = rows.sum_by_cluster(weights[rows.game_indices])
        error = np.median(tests.scores.standard_errors.max(0)[is_action][is_common])
        return Sensitivity(error, (cluster_weights**2).sum(1).max(), len(in_b), row_count)


def _mark_actions(candidates: CandidateSet) -> Mask:
    """Mark the single untimed actions, or the timed ones if all candidates name a window."""
    return (candidates.sizes == 1) & (candidates.have_windows.all() | ~candidates.have_windows)


def _select_covariates(t_statistics: FloatArray) -> Indices:
    """Return the columns of `t_statistics` that changed most, to condition longer patterns on."""
    min_t = t_statistics.min(0)
    order = np.argsort(-min_t, kind="stable")[:_MAX_COVARIATES]
    return order[min_t[order] > _MIN_COVARIATE_T]


def _compute_min_t(
    marginal: ClusterScores, columns: Mask, conditional: ClusterScores
) -> FloatArray:
    """Return the smaller of the marginal and conditional t of `columns`, or 0 if signs differ."""
    conditional_differences = conditional.cluster_sums[0].sum(0)
    has_same_sign = conditional_differences * marginal.observed_differences[columns] > 0
    return np.minimum(marginal.t_statistics[:, columns], conditional.t_statistics * has_same_sign)


def _take_games(sample: AnalysisSample, indices: Indices) -> AnalysisSample:
    """Return the games of `sample` at `indices` as a new sample, without encoding them again."""
    timeline = sample.encoded.timeline
    assert timeline
    timeline = replace(timeline, events=timeline.events.take(indices))
    encoded = EncodedDatabase(sample.sequences.take(indices), timeline)
    return replace(sample, encoded=encoded, game_indices=sample.game_indices[indices])
