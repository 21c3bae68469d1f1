"""The model of timed games: one logistic regression for each stage of a game.

Every feature is the + side's value minus the other side's, so swapping sides negates the log-odds.
"""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import sparse

from mining.analyses.predict.baseline import build_baseline_features
from mining.analyses.predict.quality import Quality
from mining.analyses.predict.skill import Skills
from mining.inference.matching import compute_contrasts, match_patterns
from mining.model.items import Item, Steps
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import FloatArray, IntArray
from mining.runtime.arrays import compute_row_ids
from mining.runtime.limits import Budget
from mining.runtime.native import Gaps

# Feature scales. All weights share one penalty, so a large feature is almost unpenalized.
MATCHUP_SCALE = 10.0
PATTERN_SCALE, COUNT_SCALE = 0.5, 0.5


@dataclass(frozen=True)
class StageModel:
    """The regression for games that have reached a step up to `horizon`, or any if that is None.

    The field names are JSON keys in the workers' model cache.
    """

    horizon: int | None
    actions: list[Item]  # Of the + side.
    count_scales: list[float]  # For each of `actions`.
    faction_of: list[int]  # The faction code that each of `actions` indicates, or 0.
    matchups: list[list[int]]  # Pairs of faction codes.
    patterns: list[Steps]
    weights: list[float]  # For each feature.
    baseline_weights: list[float]  # Of a fit to only the seat and match-up features.
    quality: Quality | None
    skills: Skills

    def build_features(
        self, sequences: Sequences, seat_contrasts: FloatArray, budget: Budget
    ) -> FloatArray:
        """Return the design matrix, with a row for each of `sequences` and `seat_contrasts`.

        The columns are the seat, `matchups`, the counts of `actions`, their logarithms, and
        `patterns`.
        """
        counts = count_actions(sequences, self.actions)
        scaled_counts = counts * np.array(self.count_scales, np.float32)
        log_counts = np.log1p(counts)
        baseline_features = build_baseline_features(
            [counts[:, 0], counts[:, 1]], seat_contrasts, self.faction_of, self.matchups
        )
        patterns = Patterns.from_steps(self.patterns, sequences.alphabet)
        columns = [
            baseline_features * MATCHUP_SCALE,
            scaled_counts[:, 0] - scaled_counts[:, 1],
            log_counts[:, 0] - log_counts[:, 1],
            compute_contrasts(match_patterns(sequences, patterns, Gaps(), budget)),
        ]
        features = np.hstack(columns, dtype=np.float32)
        features[:, features.shape[1] - len(self.patterns) :] *= PATTERN_SCALE
        return features


def truncate_sequences(sequences: Sequences, end_steps: IntArray) -> Sequences:
    """Return each sequence as it was known at its step in `end_steps`, shape (sequence_count,).

    The latest sample of each level is extended to that step, so later samples cannot leak.
    """
    row_ids = compute_row_ids(sequences.offsets)
    kept = np.flatnonzero(sequences.first <= end_steps[row_ids])
    row_ids, item_codes = row_ids[kept], sequences.item[kept]
    last = np.minimum(sequences.last[kept], end_steps[row_ids])
    series = [
        f"{item.action}{item.side}" if item.level else "" for item in sequences.alphabet.items
    ]
    if sequences.alphabet.actions and any(series):
        # Series code 0 is for items that are not levels.
        series_codes = np.unique(["", *series], return_inverse=True)[1][1:][item_codes]
        samples = np.flatnonzero(series_codes)[::-1]
        keys = row_ids[samples] * np.int64(len(series) + 1) + series_codes[samples]
        latest_samples = samples[np.unique(keys, return_index=True)[1]]
        last[latest_samples] = end_steps[row_ids[latest_samples]]
    offsets, first = np.searchsorted(kept, sequences.offsets), sequences.first[kept]
    return replace(sequences, offsets=offsets, item=item_codes, first=first, last=last)


def count_actions(sequences: Sequences, actions: list[Item]) -> FloatArray:
    """Count the steps in which each side has each of `actions`, which are items of the + side.

    The result has shape (sequence_count, 2, len(actions)).
    """
    codes = sequences.alphabet.get_codes(action.name for action in actions)
    dual_codes = sequences.alphabet.dual_codes
    assert dual_codes is not None
    run_lengths = (sequences.last - sequences.first + 1).astype(np.float32)
    shape = len(sequences), len(sequences.names)
    by_item = sparse.csr_array((run_lengths, sequences.item, sequences.offsets), shape)
    counts = by_item[:, np.concatenate([codes, dual_codes[codes]])].toarray()
    return counts.reshape(len(sequences), 2, len(actions))
