"""The candidates of `compare`. They are selected regardless of group and of who won."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from mining.analyses.common.request import PatternSearch
from mining.inference.candidates import CandidateSet, build_candidate_set, mine_frequent_patterns
from mining.inference.sample import AnalysisSample
from mining.model.patterns import Patterns, concatenate_chunks
from mining.model.sequences import Sequences
from mining.runtime.array_types import IntArray, Mask, SideFlags
from mining.runtime.limits import Budget
from mining.stats.sparse_rows import count_codes

_MAX_ACTIONS = 1000
# Each encoding gets as many longer or timed patterns as fit in this many games x patterns,
# within bounds.
_LONGER_CELLS, _MIN_LONGER_PATTERNS, _MAX_LONGER_PATTERNS = 10**6, 100, 1000
# Longer or timed patterns are mined in about this many games, and then matched in all.
_SUBSAMPLE_GAMES = 400


def generate_comparison_candidates(
    sample: AnalysisSample, spec: PatternSearch, budget: Budget
) -> CandidateSet:
    """Return patterns to compare that at least `spec`'s `min_games` games of `sample` contain."""

    def mark_frequent(match_flags: SideFlags) -> Mask:
        return count_matching_games(match_flags) >= spec.get_min_games(len(sample))

    return build_candidate_set(
        sample, spec.gaps, partial(_mine_level_wise, spec), mark_frequent, budget
    )


def count_matching_games(match_flags: SideFlags) -> IntArray:
    """Count the games with a match in each column of `match_flags`."""
    return count_codes(match_flags, np.zeros(len(match_flags), np.int32), 1).sum((0, 1))


def _mine_level_wise(
    spec: PatternSearch, sequences: Sequences, is_timed_only: bool, budget: Budget
) -> Patterns:
    """Mine one size after another until the quota is full, preferring a support near 50%."""
    min_games = spec.get_min_games(len(sequences))
    stride = len(sequences) // _SUBSAMPLE_GAMES + 1
    subsample = sequences.take(np.arange(0, len(sequences), stride))
    quota = int(
        np.clip(_LONGER_CELLS // len(sequences), _MIN_LONGER_PATTERNS, _MAX_LONGER_PATTERNS)
    )
    chunks = []
    for size in range(spec.min_items, spec.max_items + 1 if spec.max_items else 2**31):
        is_action_level = size == 1 and not is_timed_only
        mined = sequences if is_action_level else subsample
        constraints = replace(spec, min_items=size, max_items=size)
        min_count = math.ceil(min_games * len(mined) / len(sequences))
        patterns = mine_frequent_patterns(
            mined, constraints, min_count, budget.slice_progress(0, 0)
        )
        if not len(patterns) and size > len(spec.contains) + spec.both_sides:
            break
        if is_timed_only:
            patterns = patterns[patterns.has_window]
        # A pattern in nearly all games, or in nearly none, can change little.
        order = np.argsort(np.abs(patterns.games - len(mined) / 2), kind="stable")
        patterns = patterns[order[: _MAX_ACTIONS if is_action_level else quota]]
        chunks.append(patterns.arrays)
        quota -= 0 if is_action_level else len(patterns)
        if not quota:
            break
    return Patterns(sequences.alphabet, concatenate_chunks(chunks))
