"""Forward selection of patterns with significant effects, corrected for the whole search.

Single actions are tested first. A longer or timed pattern must also be significant after
adjusting for its subpatterns. The entry point is `ForwardSelector`.
"""

from functools import reduce
from itertools import chain
from typing import Literal

import numpy as np
lazy from scipy import sparse

from mining.inference.candidates import CandidateSet
from mining.inference.conditional_tests import (
    compute_conditional_z,
    eliminate_backward,
)
from mining.inference.contrast_table import ContrastTable
from mining.inference.forward_pass import MAX_SHARED_VARIANCE, ForwardPass, SignificantPattern
from mining.inference.matching import compute_contrasts, match_patterns
from mining.inference.sample import AnalysisSample
from mining.inference.score_statistics import ScoreStatistics
from mining.inference.screening import generate_screened_candidates
from mining.inference.search_statistics import UNCORRECTED_CRITICAL_Z, SearchStatistics
from mining.inference.sparse_contrasts import compress_match_flags
from mining.model.patterns import Patterns
from mining.runtime.array_types import FloatArray
from mining.runtime.limits import Budget
from mining.runtime.row_blocks import sum_row_blocks
from mining.search.spec import PatternConstraints
from mining.stats.significance import WeightedBonferroni
from mining.stats.sparse_rows import build_csr, slice_rows

MAX_VARIANTS = 5
# The share of the progress of `select_patterns` that precedes backward elimination.
_FORWARD_PROGRESS = 0.7
# Candidates that match a smaller fraction of the games on average are scored in sparse form.
_MAX_SPARSE_DENSITY = 0.1

PatternKind = Literal["action", "timing", "synergy", "counter", "order"]


class ForwardSelector:
    """Selects the significant, mutually non-redundant patterns of one sample.

    Construct one for each sample, combine their `statistics.count_hypotheses` into one correction,
    and pass that to each one's `select_patterns`.
    """

    def __init__(
        self,
        sample: AnalysisSample,
        candidates: CandidateSet,
        statistics: SearchStatistics,
        contrasts: sparse.csr_array | None = None,
    ) -> None:
        """Take `contrasts` if the caller has `compress_match_flags` of the `candidates`."""
        self.sample, self.null_model = sample, sample.null_model
        self.candidates, self.statistics, self._contrasts = candidates, statistics, contrasts

    @classmethod
    def from_search(
        cls,
        sample: AnalysisSample,
        constraints: PatternConstraints,
        min_games: int,
        budget: Budget,
    ) -> ForwardSelector:
        """Mine and score the candidates that exactly one side matches in `min_games` games."""
        null_model = sample.null_model
        candidates = generate_screened_candidates(sample, constraints, min_games, budget)
        flags = candidates.match_flags
        is_sparse = np.count_nonzero(flags) < _MAX_SPARSE_DENSITY * flags.size
        contrasts = compress_match_flags(flags) if is_sparse else compute_contrasts(flags)
        scores = ScoreStatistics.from_contrasts(contrasts, null_model)
        is_testable = scores.effective_sample_sizes >= min_games / 4
        statistics = SearchStatistics(
            scores, candidates.families, is_testable, candidates.family_sizes
        )
        return cls(sample, candidates, statistics, contrasts if is_sparse else None)

    def select_patterns(
        self, correction: WeightedBonferroni, max_count: int, budget: Budget
    ) -> list[SignificantPattern]:
        """Return up to `max_count` patterns that are significant under `correction`, best first.

        Forward selection runs family by family. Backward elimination then removes each pattern
        that is not significant, without correction, given all the others.
        """
        if not self.statistics.mark_eligible(correction).any():
            return []
        contrasts, self._contrasts = self._contrasts, None
        if contrasts is None:
            contrasts = compress_match_flags(self.candidates.match_flags)
        selected, table = self._select_forward(
            contrasts, correction, max_count, budget.slice_progress(0, _FORWARD_PROGRESS)
        )
        if not selected:
            return []
        is_kept = eliminate_backward(table, budget.slice_progress(_FORWARD_PROGRESS, 1))
        indices = sorted(
            np.flatnonzero(is_kept).tolist(),
            key=lambda index: (selected[index].p_value, -abs(selected[index].z)),
        )
        kept = [selected[index] for index in indices]
        if kept:
            correlations = self._compute_correlations(table, indices, contrasts)
            self._attach_variants(
                kept, correlations, self.statistics.compute_multipliers(correction)
            )
        return kept[:max_count]

    def _select_forward(
        self,
        contrasts: sparse.csr_array,
        correction: WeightedBonferroni,
        max_count: int,
        budget: Budget,
    ) -> tuple[list[SignificantPattern], ContrastTable]:
        """Return up to `max_count` patterns of each family, and their table."""
        forward = ForwardPass(
            self.sample, self.candidates, contrasts.tocsc(), self.statistics, correction
        )
        families = np.unique(self.statistics.families).tolist()
        for family, stage in zip(families, budget.split_progress(len(families)), strict=True):
            forward.extend_selection(family, max_count, stage)
        return forward.selected, forward.table

    def classify_pattern(self, pattern: SignificantPattern, budget: Budget) -> PatternKind:
        """Return the kind of `pattern`.

        One item is an "action", or with a window a "timing". Several are an "order" if they are
        significant given the same items in any order. Otherwise they are a "synergy" if they
        belong to one side, and a "counter" if not.
        """
        index = pattern.index
        steps = self.candidates.get_steps(index)
        items = list(chain(*steps))
        if len(items) == 1:
            return "timing" if self.statistics.families[index] else "action"
        if len(steps) > 1 and len(set(items)) > 1 and not self.candidates.have_windows[index]:
            sequences = self.sample.untimed.sequences
            singles = Patterns.from_steps([[[item]] for item in items], sequences.alphabet)
            item_flags = match_patterns(sequences, singles, self.sample.spec.gaps, budget)
            any_order = reduce(np.bitwise_and, item_flags.T)
            flags = np.column_stack([self.candidates.match_flags[:, index], any_order])
            z = compute_conditional_z(self.null_model, compute_contrasts(flags))
            if abs(z) > UNCORRECTED_CRITICAL_Z:
                return "order"
        return "synergy" if len({item.side for item in items}) == 1 else "counter"

    def _compute_correlations(
        self, table: ContrastTable, indices: list[int], contrasts: sparse.csr_array
    ) -> FloatArray:
        """Correlate the residualized columns `indices` of `table` with each of `contrasts`.

        Games have their Fisher weights. The result has shape (len(indices), candidate_count).
        """
        columns = table.residualize_columns()[indices]
        norms = np.sqrt(np.einsum("ij,ij,j->i", columns, columns, table.create_null_test().weights))
        columns *= table.expand_classes(self.null_model.by_class.weights)
        directions, weights = columns.T.astype(np.float32, order="C"), self.null_model.weights

        def sum_products(games: slice) -> FloatArray:
            """Return the products with the directions, and in the last row the squared norms."""
            (column_count, offsets, candidates), signs = slice_rows(contrasts, games)
            block = build_csr(signs.astype(np.float32), candidates, offsets, column_count).T
            products = block @ directions.take(table.row_ids[games], 0)
            block.data **= 2
            return np.vstack([products.T, block @ weights[games].astype(np.float32)])

        output_size = contrasts.shape[1] * len(indices)
        sums = sum_row_blocks(sum_products, len(weights), contrasts.nnz, output_size)
        return sums[:-1] / np.outer(norms, np.sqrt(sums[-1] + 1e-9))

    def _attach_variants(
        self, selected: list[SignificantPattern], correlations: FloatArray, multipliers: FloatArray
    ) -> None:
        """Add the strongest other candidates to the one of `selected` most correlated with each.

        `correlations` has shape (len(selected), candidate_count), and is modified.
        """
        approximate_z = self.statistics.scores.approximate_z
        correlations *= np.sign(np.outer([pattern.z for pattern in selected], approximate_z))
        correlations[:, [pattern.index for pattern in selected]] = 0
        order = np.argsort(np.log(multipliers) - approximate_z**2 / 2, kind="stable")
        order = order[correlations.max(0)[order] ** 2 > MAX_SHARED_VARIANCE / 2]
        nearest_ranks = correlations.argmax(0)[order]
        for rank, pattern in enumerate(selected):
            pattern.variant_indices = order[nearest_ranks == rank][:MAX_VARIANTS].tolist()
