"""Screening: reduces many mined candidates to those worth matching game by game."""

from dataclasses import replace
from functools import partial

import numpy as np

from mining.inference.candidates import CandidateSet, generate_candidates
from mining.inference.matching import compute_contrasts, compute_weighted_sums, match_patterns
from mining.inference.sample import AnalysisSample
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, FloatArray, Indices, IntArray
from mining.runtime.limits import Budget
from mining.runtime.native import SAME_STEP, Gaps
from mining.search.spec import PatternConstraints
from mining.stats.sparse_rows import count_codes

# This many single items are kept for each pattern of a longer size.
SINGLE_ITEM_PRIORITY = 10


def generate_screened_candidates(
    sample: AnalysisSample, constraints: PatternConstraints, min_games: int, budget: Budget
) -> CandidateSet:
    """Mine the patterns that exactly one side matches in `min_games` games of `sample`.

    If they exceed the candidate limit, keep those with the largest approximate effects. That use
    of the results is valid, since tests and priors account for the discarded candidates too.
    """
    screen = partial(_screen_candidates, sample, budget.split_progress(100)[0])
    return generate_candidates(sample, constraints, min_games, screen, budget, for_edges=True)


def _screen_candidates(
    sample: AnalysisSample, budget: Budget, sequences: Sequences, patterns: Patterns, max_count: int
) -> Indices:
    """Return the indices of `max_count` of `patterns`, chosen from their support counts alone.

    Within each size, patterns are ranked by their approximate score, and by the part of it that
    their items do not explain. The best ranks of all sizes are kept.
    """
    alphabet_size, starts = len(patterns.alphabet), patterns.arrays.offsets[:-1]
    item_codes = patterns.arrays.tokens & ~np.uint32(SAME_STEP)
    null_advantages, excess_win_rates, item_game_counts = _measure_items(
        sample, budget, sequences, patterns, item_codes, max_count
    )
    # A pattern's null win rate is approximated by that of its rarest item.
    rarity_keys = item_game_counts[item_codes] * alphabet_size + item_codes
    rarest_items = np.minimum.reduceat(rarity_keys, starts) % alphabet_size
    discordant_counts, sizes = patterns.games - patterns.both, patterns.item_counts
    expected_wins = discordant_counts * (0.5 + null_advantages[rarest_items])
    scores = patterns.support - patterns.both - expected_wins
    additive_scores = discordant_counts * np.add.reduceat(excess_win_rates[item_codes], starts)
    interaction_scores = np.minimum(np.abs(scores), (scores - additive_scores) * np.sign(scores))

    best_ranks, scales = np.full(len(patterns), np.inf), np.sqrt(discordant_counts + 1)
    indices_by_size = [np.flatnonzero(sizes == size) for size in range(1, sizes.max() + 1)]
    for criterion in (np.abs(scores), interaction_scores):
        for size, members in enumerate(indices_by_size, 1):
            indices = members[_argsort_stably(-criterion[members] / scales[members])]
            positions = np.arange(len(indices))
            ranks = positions / (SINGLE_ITEM_PRIORITY if size == 1 else 1)
            # Each item's best candidate is promoted, so that no one item fills the selection.
            first_positions = np.full(alphabet_size, len(indices))
            np.minimum.at(first_positions, rarest_items[indices], positions)
            promoted = np.sort(first_positions[first_positions < len(indices)])
            ranks[promoted] = np.minimum(ranks[promoted], np.arange(len(promoted)))
            best_ranks[indices] = np.minimum(best_ranks[indices], ranks)
    return np.argpartition(best_ranks, max_count)[:max_count]


def _argsort_stably(keys: FloatArray) -> Indices:
    """Return the stable order of `keys`, by two of NumPy's vectorized sorts, which are unstable."""
    order = np.argsort(keys)
    sorted_keys = keys[order]
    dense_ranks = np.cumsum(np.diff(sorted_keys, prepend=sorted_keys[:1]) != 0)
    return np.sort(dense_ranks << 32 | order) & (2**32 - 1)


def _measure_items(
    sample: AnalysisSample,
    budget: Budget,
    sequences: Sequences,
    patterns: Patterns,
    item_codes: Codes,
    max_count: int,
) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return, by item code: null win rate minus 0.5, excess win rate, and discordant game count.

    Only the `max_count` most frequent of `item_codes` and their duals are matched. The other
    items get 0, 0 and the sample size.
    """
    alphabet, dual_codes = patterns.alphabet, patterns.alphabet.dual_codes
    assert dual_codes is not None
    frequencies = np.bincount(np.minimum(item_codes, dual_codes[item_codes]), None, len(alphabet))
    codes = np.argsort(-frequencies, kind="stable")[: min(max_count, np.count_nonzero(frequencies))]
    singles = Patterns.from_steps([[[alphabet.get_item(c)]] for c in codes.tolist()], alphabet)
    flags = match_patterns(replace(sequences, views=None), singles, Gaps(), budget)
    contrasts, model = compute_contrasts(flags), sample.null_model
    discordant_counts = count_codes(flags, np.zeros(len(flags), np.int32), 1)[:2, 0].sum(0)
    game_values = np.stack([model.win_probabilities - 0.5, model.residuals])
    sums = compute_weighted_sums(game_values, contrasts)
    means, game_counts = np.zeros((2, len(alphabet))), np.full(len(alphabet), len(sample))
    for side_codes, sign in ((dual_codes[codes], -1), (codes, 1)):
        means[:, side_codes] = sign * sums / np.maximum(discordant_counts, 1)
        game_counts[side_codes] = discordant_counts
    return means[0], means[1], game_counts
