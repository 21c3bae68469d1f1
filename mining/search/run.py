"""Runs a resolved spec on the engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from mining import _engine
from mining.model.patterns import Patterns, allocate_patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import IntArray, Mask
from mining.runtime.errors import InvalidSpec, MemoryLimit, PatternLimit, StratmineError
from mining.runtime.limits import SHRINK_JOB, Budget
from mining.runtime.native import (
    CONDENSED_FORMS,
    LAYOUT_BITS,
    MAXIMAL,
    UNBOUNDED,
    Gaps,
    Limits,
    PatternArrays,
    Query,
    RangePool,
    Status,
)
from mining.search.spec import MiningSpec

# From about this mean run length, GoSPADE's joins over runs beat PrefixSpan's scans over steps.
MIN_GOSPADE_RUN_LENGTH = 16
# The factor by which each round of a threshold descent lowers the minimum support.
THRESHOLD_DECAY = 0.75


@dataclass(frozen=True)
class Tuning:
    """Engine switches for tests and benchmarks. No result depends on them."""

    kernel: int = _engine.best_kernel()
    merge_runs: bool = True
    failing_allocation: int = 0


def choose_algorithm(sequences: Sequences, spec: MiningSpec) -> Literal["prefixspan", "gospade"]:
    """Return `spec.algorithm`, or for "auto" the faster one for the mean run length."""
    if spec.algorithm != "auto":
        return spec.algorithm
    return "gospade" if sequences.mean_run_length >= MIN_GOSPADE_RUN_LENGTH else "prefixspan"


def create_pattern_limit_error(budget: Budget) -> PatternLimit:
    """Return the error for a result of more than `budget.patterns` patterns."""
    return PatternLimit(f"More than {budget.patterns:,} patterns match.", remedy=SHRINK_JOB)


class Search:
    """One mining query on one sequence database, run whole or in shards."""

    def __init__(
        self,
        sequences: Sequences,
        spec: MiningSpec,
        budget: Budget,
        tuning: Tuning | None = None,
        pooled: bool = False,
    ) -> None:
        """With `pooled`, or a view, the threshold applies to support + dual support."""
        self.sequences, self.budget, self.tuning = sequences, budget, tuning or Tuning()
        self.algorithm = choose_algorithm(sequences, spec)
        self.layouts: list[Any] = []  # The representations that the engine has used so far.
        group_bits, is_excluded = self._build_item_filters(spec)
        required_group_count = len(spec.contains) + 2 * spec.both_sides
        gaps = spec.gaps
        is_itemset_mining = gaps == Gaps() and spec.max_steps is None and not spec.is_rule_mining
        self.query = Query(
            min_count=spec.min_count or 1,
            top=spec.top or UNBOUNDED,
            min_items=spec.min_items,
            max_items=spec.max_items or UNBOUNDED,
            max_steps=spec.max_steps or UNBOUNDED,
            gaps=gaps,
            required=2**required_group_count - 1,
            groups=group_bits,
            excluded=is_excluded,
            item_step=sequences.item_steps if is_itemset_mining else None,
            pooled=pooled or sequences.views is not None,
            by_balance=spec.rank == "balance",
            merge_duals=spec.duals == "merge",
            condense=CONDENSED_FORMS.index(spec.condense),
            gospade=self.algorithm == "gospade",
            merge_runs=self.tuning.merge_runs,
            kernel=self.tuning.kernel,
            rules=spec.is_rule_mining,
            min_confidence=spec.min_confidence or 0,
        )

    def _build_item_filters(self, spec: MiningSpec) -> tuple[IntArray, Mask]:
        """Return each item's bit set of required groups, and whether it is excluded.

        A group is one entry of `contains`, or one side for `both_sides`. A pattern needs an item
        from each group. Both arrays have shape (item_count,).
        """
        alphabet = self.sequences.alphabet

        def find_item_codes(name: str) -> list[int]:
            return alphabet.find_matching_codes(alphabet.parse_item(name, is_whole=False))

        groups = [find_item_codes(name) for name in spec.contains]
        if spec.both_sides:
            groups += [np.flatnonzero(alphabet.mark_side(side)).tolist() for side in "+-"]
        group_bits = np.zeros(len(alphabet), np.uint64)
        for bit, codes in enumerate(groups):
            group_bits[codes] |= np.uint64(1 << bit)
        is_excluded = np.zeros(len(alphabet), np.uint8)
        for name in spec.excludes:
            is_excluded[find_item_codes(name)] = True
        return group_bits, is_excluded

    @property
    def needs_threshold_descent(self) -> bool:
        """Whether top-k must run in rounds of decreasing minimum support.

        Patterns that a filter rejects do not raise the top-k threshold, so a single search could
        visit very many of them before it finds k results.
        """
        query = self.query
        is_filtered = query.condense or query.required or query.min_items > 2 or query.rules
        is_single_pass = query.by_balance or query.pooled or query.condense == MAXIMAL
        return bool(query.top < UNBOUNDED and is_filtered and not is_single_pass)

    def find_patterns(self) -> Patterns:
        """Run the whole search in this process, and return the patterns in rank order."""
        query = self.query
        threshold = query.min_count
        if self.needs_threshold_descent:
            top_item_query = query._replace(
                top=1, min_items=1, max_items=1, required=0, condense=0, rules=False
            )
            threshold = int(self._run_engine(top_item_query).support.sum())
        while True:
            patterns = self._run_engine(query._replace(min_count=max(threshold, query.min_count)))
            if len(patterns) >= query.top or threshold <= query.min_count:
                return patterns
            threshold = int(threshold * THRESHOLD_DECAY)

    def run_shard(self, pool: RangePool) -> Patterns:
        """Search the ranges taken from `pool` until it is exhausted. See `merge_shards`."""
        return self._run_engine(self.query, pool=pool)

    def merge_shards(self, shard_results: Sequence[PatternArrays]) -> Patterns:
        """Combine the results of `run_shard` into one ranked and condensed list."""
        # Given no shard results at all, the engine would search instead of merging.
        empty_result = allocate_patterns(0, 0, self.query.rules)
        return self._run_engine(self.query, (empty_result, *shard_results))

    def _run_engine(
        self,
        query: Query,
        shard_results: tuple[PatternArrays, ...] = (),
        pool: RangePool | None = None,
    ) -> Patterns:
        """Call the engine once, to merge `shard_results` if there are any and else to search."""
        budget, sequences = self.budget, self.sequences
        budget.report_progress(0)
        limits = Limits(
            budget.threads,
            budget.memory_bytes,
            budget.patterns,
            self.tuning.failing_allocation,
            budget.report_progress,
        )
        allocator = partial(allocate_patterns, are_rules=query.rules)
        outcome = _engine.mine(sequences.native, query, limits, allocator, shard_results, pool)
        if isinstance(outcome, int):
            raise self._create_error(Status(outcome))
        arrays, layout_bits = outcome
        used_layouts = (name for name, bit in LAYOUT_BITS.items() if layout_bits & bit)
        self.layouts = sorted({*self.layouts, *used_layouts})
        return Patterns(sequences.alphabet, arrays)

    def _create_error(self, status: Status) -> StratmineError:
        """Return the user-facing error for the engine's failure `status`."""
        if status is Status.TOO_MANY_PATTERNS:
            return create_pattern_limit_error(self.budget)
        if status is Status.OUT_OF_MEMORY:
            megabytes = self.budget.memory_bytes >> 20
            return MemoryLimit(f"The job needs more than {megabytes:,} MB.", remedy=SHRINK_JOB)
        return InvalidSpec.from_field(
            "algorithm", "These times and gaps are too far apart for gospade. Use prefixspan."
        )
