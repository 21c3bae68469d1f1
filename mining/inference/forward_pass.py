"""The forward pass of selection: greedy rounds of exact tests, one family after another."""

import heapq
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import numpy as np
lazy from scipy import sparse

from mining import _engine
from mining.inference.candidates import CandidateSet
from mining.inference.conditional_tests import iter_conditional_z, select_conservative_z
from mining.inference.contrast_table import ContrastTable
from mining.inference.sample import AnalysisSample
from mining.inference.search_statistics import SearchStatistics
from mining.inference.selection_basis import ProjectedCandidate, SelectionBasis
from mining.inference.sparse_contrasts import SparseContrast, list_sparse_contrasts, unpack_matrix
from mining.inference.subpatterns import FrozenSteps, list_subpatterns, match_contrasts
from mining.inference.term_regression import RegressedContrast, TermRegression
from mining.runtime.array_types import FloatArray, Indices
from mining.runtime.limits import Budget
from mining.runtime.row_blocks import map_row_blocks
from mining.stats.significance import WeightedBonferroni, compute_p_value

EXACT_TESTS_PER_ROUND = 8
# A family's selection stops after this many consecutive rounds without a significant candidate.
MAX_EMPTY_ROUNDS = 3
# A single action is redundant if the selected patterns explain more of its variance than this.
MAX_SHARED_VARIANCE = 0.5
# Any other pattern need only keep this much, since it is also tested against its subpatterns.
MIN_COMPOSITE_RESIDUAL_VARIANCE = 0.05
# This many of the best pending candidates share one solve, and one match of their subpatterns.
_BATCH_CANDIDATES = 24
# A regression has a coefficient for each player. All are discarded when they exceed this many
# coefficients, and also this many regressions.
_CACHE_CELLS, _MIN_CACHED_REGRESSIONS = 2**22, 4 * _BATCH_CANDIDATES
# Candidates with equal or opposite contrasts then tie in spite of rounding errors, and keep their
# order.
_KEY_DECIMALS = 6


@dataclass
class SignificantPattern:
    """A selected candidate. Its variants are correlated candidates, and need not be significant."""

    index: int  # In the candidate set.
    z: float
    p_value: float  # Corrected.
    variant_indices: list[int] = field(default_factory=list)


class ForwardPass:
    """Selects candidates into `selected`, and their contrasts into `table`."""

    def __init__(
        self,
        sample: AnalysisSample,
        candidates: CandidateSet,
        contrasts: sparse.csc_array,
        statistics: SearchStatistics,
        correction: WeightedBonferroni,
    ) -> None:
        """Take the `contrasts` of all `candidates`, shape (game_count, candidate_count)."""
        self._sample, self._regression = sample, TermRegression(sample.null_model)
        self._contrasts = list_sparse_contrasts(contrasts)
        self._transpose = unpack_matrix(contrasts.T, np.int8)
        self._statistics, self._alpha = statistics, correction.alpha
        self._multipliers = statistics.compute_multipliers(correction)
        self._log_multipliers = np.log(self._multipliers)
        self._marginal_z = statistics.scores.approximate_z
        # Approximate logarithms of the corrected p-values.
        self._marginal_keys = self._log_multipliers - self._marginal_z**2 / 2
        self._is_pending = statistics.mark_eligible(correction)
        self._basis = SelectionBasis(self._regression)
        self.table = self._basis.table
        self._projections: dict[int, ProjectedCandidate] = {}
        self._subpattern_contrasts: dict[FrozenSteps, SparseContrast] = {}
        # By candidate index, or by subpattern.
        self._regressed: dict[int | FrozenSteps, RegressedContrast] = {}
        self._list_subpatterns = cache(
            lambda index: list_subpatterns(sample, candidates.get_steps(index))
        )
        self.selected: list[SignificantPattern] = []

    def extend_selection(self, family: int, max_count: int, budget: Budget) -> None:
        """Select up to `max_count` candidates of `family`, at most one in each round."""
        is_member = self._statistics.families == family
        initial_count, empty_rounds = len(self.selected), 0
        while (count := len(self.selected) - initial_count) < max_count:
            budget.report_progress(count / max_count)
            pending = np.flatnonzero(self._is_pending & is_member)
            if not len(pending) or empty_rounds == MAX_EMPTY_ROUNDS:
                return
            stage = budget.slice_progress(count / max_count, count / max_count)
            is_selected = self._run_round(self._rank_candidates(pending), stage)
            empty_rounds = 0 if is_selected else empty_rounds + 1

    def _rank_candidates(self, indices: Indices) -> Indices:
        """Sort the candidates `indices` by approximate p-value given the selection.

        The marginal p-value is a lower bound, so only the first EXACT_TESTS_PER_ROUND of the result
        are exact: a candidate is not adjusted if its bound rules it out.
        """
        keys = self._marginal_keys[indices]
        if self.selected:
            order = np.argsort(keys, kind="stable")
            leading, trailing = order[:_BATCH_CANDIDATES], order[_BATCH_CANDIDATES:]
            keys[leading] = self._compute_adjusted_keys(indices[leading])
            max_key = np.sort(keys[leading])[:EXACT_TESTS_PER_ROUND][-1]
            if len(contenders := trailing[keys[trailing] <= max_key]):
                keys[contenders] = self._compute_adjusted_keys(indices[contenders])
        return indices[np.argsort(keys, kind="stable")]

    def _compute_adjusted_keys(self, indices: Indices) -> FloatArray:
        """Return `_marginal_keys` of `indices`, with each z lowered to that given the selection."""
        scores, marginal_z = np.empty(len(indices)), self._marginal_z[indices]

        def multiply_block(block: slice) -> None:
            residuals = self._basis.residuals
            _engine.multiply_contrasts(self._transpose, indices[block], residuals, scores[block])

        entry_count = int(self._statistics.scores.discordant_counts[indices].sum())
        map_row_blocks(multiply_block, len(indices), entry_count)
        adjusted_z = scores / np.sqrt(self._statistics.scores.score_variances[indices])
        z = np.minimum(np.abs(marginal_z), adjusted_z * np.sign(marginal_z)).clip(0)
        return self._log_multipliers[indices] - z**2 / 2

    def _run_round(self, pending: Indices, budget: Budget) -> bool:
        """Test the first of `pending` by ascending exact p-value, until one is significant.

        Return whether one was selected. The tested ones are no longer pending. A candidate is
        queued with a bound on its z, and gets its exact z only at the head of the queue.
        """
        queue: list[tuple[float, int, int, float, bool]] = []

        def enqueue_candidate(rank: int, index: int, z: float, is_exact: bool) -> None:
            key = round(float(self._log_multipliers[index]) - z**2 / 2, _KEY_DECIMALS)
            heapq.heappush(queue, (key, rank, index, z, is_exact))

        indices = pending[:EXACT_TESTS_PER_ROUND].tolist()
        self._project_candidates(pending)
        for rank, index in enumerate(indices):
            bound = self._compute_z_bound(index)
            enqueue_candidate(rank, index, bound, not bound)
        while any(self._is_significant(index, z) for _, _, index, z, _ in queue):
            _, rank, index, z, is_exact = heapq.heappop(queue)
            candidate = self._projections[index]
            if not is_exact:
                enqueue_candidate(rank, index, self._basis.compute_adjusted_z(candidate), True)
                continue
            if self._statistics.families[index] and self._is_significant(index, z):
                subpatterns = self._regress_subpatterns(index, pending, budget)
                table = ContrastTable(self._regression, [candidate.pattern, *subpatterns])
                for conditional_z in iter_conditional_z(table):
                    z = select_conservative_z([z, conditional_z])
                    if not self._is_significant(index, z):
                        break
            self._is_pending[index] = False
            if self._is_significant(index, z):
                p_value = compute_p_value(z, self._multipliers[index])
                self.selected.append(SignificantPattern(index, z, p_value))
                self._basis.add_candidate(candidate)
                return True
        self._is_pending[pending[:EXACT_TESTS_PER_ROUND]] = False
        return False

    def _project_candidates(self, pending: Indices) -> None:
        """Add those of `pending` that the next round tests to `_projections`."""
        max_count = _CACHE_CELLS // max(1, self._regression.design.shape[1])
        if len(self._regressed) > max(max_count, _MIN_CACHED_REGRESSIONS):
            self._regressed.clear()
            self._projections.clear()
        for index in pending[:EXACT_TESTS_PER_ROUND].tolist():
            if index not in self._regressed:
                batch = pending[:_BATCH_CANDIDATES].tolist()
                self._regress_contrasts({other: self._contrasts[other] for other in batch})
            if index not in self._projections:
                self._projections[index] = self._basis.create_candidate(self._regressed[index])

    def _regress_contrasts(self, contrasts: dict[int | FrozenSteps, SparseContrast]) -> None:
        """Add those of `contrasts` to `_regressed` whose keys it lacks."""
        keys = [key for key in contrasts if key not in self._regressed]
        patterns = self._regression.regress_contrasts([contrasts[key] for key in keys])
        self._regressed.update(zip(keys, patterns, strict=True))

    def _compute_z_bound(self, index: int) -> float:
        """Return a bound on the adjusted |z| of the projected candidate `index`."""
        is_composite = self._statistics.families[index] > 0
        fraction = MIN_COMPOSITE_RESIDUAL_VARIANCE if is_composite else 1 - MAX_SHARED_VARIANCE
        return self._basis.compute_z_bound(self._projections[index], fraction)

    def _is_significant(self, index: int, z: float) -> bool:
        return compute_p_value(z, self._multipliers[index]) <= self._alpha

    def _regress_subpatterns(
        self, index: int, pending: Indices, budget: Budget
    ) -> list[RegressedContrast]:
        """Return the contrasts of a candidate's subpatterns, with their regressions.

        If any is not matched yet, this also matches those of the first `pending` candidates.
        """
        subpatterns = self._list_subpatterns(index)
        if not self._subpattern_contrasts.keys() >= set(subpatterns):
            indices = pending[:_BATCH_CANDIDATES].tolist()
            missing = [
                subpattern
                for subpattern in chain(*map(self._list_subpatterns, indices))
                if subpattern not in self._subpattern_contrasts
            ]
            self._subpattern_contrasts |= match_contrasts(self._sample, missing, budget)
        self._regress_contrasts({key: self._subpattern_contrasts[key] for key in subpatterns})
        return [self._regressed[subpattern] for subpattern in subpatterns]
