"""The priors of patterns' edges: the sum of their parts, plus a remainder from a mixture."""

from typing import NamedTuple

import numpy as np

from mining.inference.action_index import ActionIndex
from mining.inference.decomposition import EdgeDecomposer
from mining.inference.matching import match_patterns
from mining.inference.parts.action_effects import ActionEffects
from mining.inference.score_statistics import MIN_EFFECTIVE_GAMES
from mining.inference.side_groups import FlaggedGroups, SelectedGroups, SideGroups
from mining.inference.sparse_contrasts import compress_match_flags
from mining.model.items import Item
from mining.model.patterns import Patterns, allocate_patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, Indices
from mining.runtime.limits import Budget
from mining.runtime.native import FIRST_SIDE, SAME_STEP, Gaps
from mining.stats.shrinkage import MixturePrior
from mining.stats.sparse_rows import build_csr

# Patterns of one size and encoding share a prior. Longer patterns use the prior of this size.
MAX_PRIOR_PATTERN_SIZE = 4
# A prior is fitted to as many random patterns as fit in this many games x patterns, within bounds.
_PRIOR_CELLS, _MIN_PRIOR_PATTERNS, _MAX_PRIOR_PATTERNS = 10**7, 150, 500
# Random patterns are oversampled by this factor, because duplicates are then removed.
_OVERSAMPLING = 3
# A prior counts at most one independent pattern for this many games.
_GAMES_PER_INDEPENDENT_PATTERN = 10


class PatternPrior(NamedTuple):
    """`decomposer` gives a pattern's parts, and `remainder_prior` is the prior of what is left."""

    decomposer: EdgeDecomposer
    remainder_prior: MixturePrior


class PriorCache:
    """Empirical Bayes priors of one sample, by encoding and pattern size.

    They are fitted to random patterns, so every analysis gives a pattern the same estimate.
    """

    def __init__(self, effects: ActionEffects, gaps: Gaps) -> None:
        self._null_model, self._gaps = effects.null_model, gaps
        self._actions, self.decomposer = effects.actions, EdgeDecomposer(effects)
        self.action_groups = FlaggedGroups(effects.null_model, effects.actions.flags)
        self._priors: dict[tuple[Sequences, int], MixturePrior] = {}

    def get_prior(self, sequences: Sequences, size: int) -> PatternPrior:
        """Return the prior for patterns of `size` items in `sequences`. The first call fits it."""
        key = sequences, min(size, MAX_PRIOR_PATTERN_SIZE)
        if key not in self._priors:
            self._priors[key] = self._fit_prior(*key)
        return PatternPrior(self.decomposer, self._priors[key])

    def fit_untimed_prior(self, index: ActionIndex) -> PatternPrior | None:
        """Return `get_prior` of single items from their `index`, for games without times.

        There a side has at most one run of an item, so no sequences are needed. Return None if a
        common item is not an action of the parts model.
        """
        common_count = int(np.count_nonzero(index.side_counts >= MIN_EFFECTIVE_GAMES))
        top_items = index.list_items(min(common_count, 2 * _MAX_PRIOR_PATTERNS))
        if not (selection := self._select_actions(top_items)):
            return None
        return PatternPrior(
            self.decomposer, self._fit_mixture(*selection, top_items, common_count, 1)
        )

    @property
    def _pattern_count(self) -> int:
        pattern_count = _PRIOR_CELLS // max(1, len(self._actions))
        return int(np.clip(pattern_count, _MIN_PRIOR_PATTERNS, _MAX_PRIOR_PATTERNS))

    def _fit_prior(self, sequences: Sequences, size: int) -> MixturePrior:
        """Fit a prior to the remainders of patterns of `size` items, drawn ignoring who won."""
        common_codes = _list_common_items(sequences)
        top_codes = common_codes[: 2 * _MAX_PRIOR_PATTERNS].tolist()
        top_items = list(map(sequences.alphabet.get_item, top_codes))
        if size == 1:
            tokens = common_codes[: 2 * self._pattern_count, None]
            selection = self._select_actions(top_items) or self._match_tokens(sequences, tokens)
        else:
            tokens = _sample_patterns(sequences, size, self._pattern_count)
            selection = self._match_tokens(sequences, tokens)
        return self._fit_mixture(*selection, top_items, len(common_codes), size)

    def _select_actions(self, top_items: list[Item]) -> tuple[SideGroups, Indices] | None:
        """Return the groups of the leading `top_items`, and the group index of each of those.

        Return None unless all are actions of the parts model, which are already matched.
        """
        indices = self._actions.find_indices(top_items[: 2 * self._pattern_count])
        if indices is None:
            return None
        columns, group_indices = np.unique(indices, return_inverse=True)
        return SelectedGroups(self._null_model, self.action_groups, columns, columns), group_indices

    def _match_tokens(self, sequences: Sequences, tokens: Codes) -> tuple[SideGroups, Indices]:
        """As `_select_actions`, for the patterns `tokens`, shape (pattern_count, size)."""
        pattern_count, size = tokens.shape
        arrays = allocate_patterns(pattern_count, tokens.size)
        arrays.offsets[:], arrays.tokens[:] = np.arange(pattern_count + 1) * size, tokens.ravel()
        patterns = Patterns(sequences.alphabet, arrays)
        contrasts = compress_match_flags(match_patterns(sequences, patterns, self._gaps, Budget(1)))
        flags = (contrasts.data < 0).view(np.uint8) + np.uint8(FIRST_SIDE)
        match_flags = build_csr(flags, contrasts.indices, contrasts.indptr, pattern_count)
        return FlaggedGroups(self._null_model, match_flags), np.arange(pattern_count)

    def _fit_mixture(
        self,
        groups: SideGroups,
        group_indices: Indices,
        top_items: list[Item],
        common_count: int,
        size: int,
    ) -> MixturePrior:
        """Fit a prior to the remainders of the `groups` at `group_indices`.

        Each is a pattern of `size` items. `top_items` are the first of `common_count` common items.
        """
        statistics = groups.compute_statistics(Budget(1))
        edges = groups.decompose_edges(self.decomposer, statistics.standard_errors)
        # Patterns of the same few actions have strongly correlated errors.
        action_count = len({item.action for item in top_items[:_MAX_PRIOR_PATTERNS]})
        testable_indices = group_indices[statistics.is_testable[group_indices]]
        return MixturePrior.from_observations(
            edges.remainders[testable_indices],
            edges.remainder_errors[testable_indices],
            min(action_count * size, len(self._actions) / _GAMES_PER_INDEPENDENT_PATTERN),
            common_count * (2.0 * common_count) ** (size - 1),
        )


def _list_common_items(sequences: Sequences) -> Codes:
    """Return the + items with at least MIN_EFFECTIVE_GAMES runs on either side, commonest first."""
    alphabet = sequences.alphabet
    run_counts = np.zeros(len(alphabet), np.int64)
    np.add.at(run_counts, sequences.item, 1)  # `bincount` would copy all items to int64.
    run_counts = (run_counts + run_counts[alphabet.dual_codes]) * alphabet.mark_side("+")
    common_count = np.count_nonzero(run_counts >= MIN_EFFECTIVE_GAMES)
    return np.argsort(-run_counts, kind="stable")[:common_count]


def _sample_patterns(sequences: Sequences, size: int, count: int) -> Codes:
    """Return up to `count` distinct random patterns as tokens, shape (pattern_count, size).

    Each consists of `size` items of one game, in their order of occurrence.
    """
    rng, lengths = np.random.default_rng(0), np.diff(sequences.offsets)
    games = np.flatnonzero(lengths >= size)
    if not len(games):
        return np.zeros((0, size), np.uint32)
    games = rng.choice(games, _OVERSAMPLING * count)
    runs_in_game = rng.integers(lengths[games, None], size=(len(games), size))
    runs = sequences.offsets[games, None] + runs_in_game
    order = np.lexsort((sequences.item[runs], sequences.first[runs]))
    runs = np.take_along_axis(runs, order, 1)
    tokens = sequences.item[runs].astype(np.uint32)
    tokens[:, 1:] |= (np.diff(sequences.first[runs]) == 0) * np.uint32(SAME_STEP)
    tokens = tokens[(np.diff(runs) != 0).all(1)]
    first_occurrences = np.unique(tokens, axis=0, return_index=True)[1]
    return tokens[np.sort(first_occurrences)[:count]]
