"""Candidate generation: the patterns that an analysis tests, mined by frequency alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mining.inference.matching import compute_contrasts, match_patterns, swap_side_flags
from mining.inference.sample import AnalysisSample
from mining.model.items import Steps, compute_dual_steps, has_side_suffix
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Indices, IntArray, Mask, SideFlags
from mining.runtime.limits import Budget
from mining.runtime.native import Gaps, PatternArrays
from mining.schema.records import get_base_fields
from mining.search.run import Search
from mining.search.spec import MiningSpec, PatternConstraints

# As many candidates are matched game by game as fit in this many bytes for the whole analysis,
# within bounds.
CANDIDATE_CELLS, MIN_CANDIDATES, MAX_CANDIDATES = 3 * 10**7, 300, 4000
# The default `min_games` is 1% of the games, and at least this.
_MIN_DEFAULT_GAMES = 20

# (sequences, patterns, max_count) -> the indices of max_count patterns to keep.
type CandidateScreen = Callable[[Sequences, Patterns, int], Indices]
# (sequences, is_timed_only, budget) -> candidates. `is_timed_only` asks for patterns that name a
# window, since the others are also mined in the untimed encoding.
type CandidateMiner = Callable[[Sequences, bool, Budget], Patterns]
# Match flags, shape (game_count, pattern_count) -> the patterns to keep.
type CandidateFilter = Callable[[SideFlags], Mask]


@dataclass(frozen=True)
class CandidateSet:
    """Candidate patterns of one sample, indexed across its encodings."""

    patterns_by_encoding: list[Patterns]
    match_flags: SideFlags  # (game_count, candidate_count)
    have_windows: Mask
    # The hypotheses in each family, with any that screening removed.
    family_sizes: IntArray

    @property
    def sizes(self) -> IntArray:
        """The item count of each candidate."""
        return np.concatenate([patterns.item_counts for patterns in self.patterns_by_encoding])

    @property
    def families(self) -> IntArray:
        """The multiple-testing family of each candidate."""
        return _assign_families(self.sizes, self.have_windows)

    def iter_prior_groups(self, sample: AnalysisSample) -> Iterator[tuple[Sequences, int, Mask]]:
        """Yield the sequences, the size and the mask of each set of candidates with one prior."""
        sizes = self.sizes
        for database, is_timed in ((sample.encoded, True), (sample.untimed, False)):
            is_in_database = self.have_windows == is_timed
            for size in np.unique(sizes[is_in_database]).tolist():
                yield database.sequences, size, (sizes == size) & is_in_database

    def match_in_sample(self, sample: AnalysisSample, budget: Budget) -> SideFlags:
        """Match the candidates in another `sample`, giving shape (len(sample), candidate_count)."""
        blocks, databases = [], (sample.encoded, sample.untimed)
        for patterns, database in zip(self.patterns_by_encoding, databases, strict=False):
            sequences = database.sequences.project_onto_items(patterns.alphabet.items)
            blocks.append(match_patterns(sequences, patterns, sample.spec.gaps, budget))
        return np.hstack(blocks)

    def drop_match_flags(self) -> UnmatchedCandidates:
        """Return the part of this set whose size does not grow with the number of games."""
        arrays = [patterns.arrays for patterns in self.patterns_by_encoding]
        return UnmatchedCandidates(arrays, self.have_windows, self.family_sizes)

    def get_steps(self, index: int) -> Steps:
        """Return the pattern of the candidate at `index`."""
        for patterns in self.patterns_by_encoding:
            if index < len(patterns):
                break
            index -= len(patterns)
        return patterns.get_steps(index)

    def get_oriented(self, index: int, as_dual: bool) -> tuple[Steps, SideFlags]:
        """Return a candidate's steps and match flags, with + and - swapped if `as_dual`."""
        steps, match_flags = self.get_steps(index), self.match_flags[:, index]
        if as_dual:
            return compute_dual_steps(steps), swap_side_flags(match_flags)
        return steps, match_flags


@dataclass(frozen=True)
class UnmatchedCandidates:
    """A CandidateSet without alphabets and match flags, as it passes between workers."""

    arrays_by_encoding: list[PatternArrays]
    have_windows: Mask
    family_sizes: IntArray

    def restore_match_flags(self, sample: AnalysisSample, budget: Budget) -> CandidateSet:
        """Return the CandidateSet again. `sample` has the games and the spec it was mined with."""
        encodings, patterns_by_encoding, flag_blocks = sample.searched_sequences, [], []
        for sequences, arrays, stage in zip(
            encodings, self.arrays_by_encoding, budget.split_progress(len(encodings)), strict=True
        ):
            patterns = Patterns(sequences.alphabet, arrays)
            patterns_by_encoding.append(patterns)
            flag_blocks.append(match_patterns(sequences, patterns, sample.spec.gaps, stage))
        match_flags = _join_flag_blocks(flag_blocks)
        return CandidateSet(patterns_by_encoding, match_flags, self.have_windows, self.family_sizes)


def build_candidate_set(
    sample: AnalysisSample,
    gaps: Gaps,
    mine_candidates: CandidateMiner,
    filter_candidates: CandidateFilter | None,
    budget: Budget,
) -> CandidateSet:
    """Mine candidates in each searched encoding of `sample`, match them, and filter them."""
    encodings = sample.searched_sequences
    patterns_by_encoding, flag_blocks = [], []
    for sequences, stage in zip(encodings, budget.split_progress(len(encodings)), strict=True):
        mining, matching = stage.split_progress(2)
        patterns = mine_candidates(sequences, sequences is not encodings[-1], mining)
        match_flags = match_patterns(sequences, patterns, gaps, matching)
        if filter_candidates:
            is_kept = filter_candidates(match_flags)
            patterns, match_flags = patterns[is_kept], match_flags.compress(is_kept, 1)
        patterns_by_encoding.append(patterns)
        flag_blocks.append(match_flags)
    have_windows = np.concatenate([_mark_timed(block, sample) for block in patterns_by_encoding])
    sizes = np.concatenate([block.item_counts for block in patterns_by_encoding])
    family_sizes = np.bincount(_assign_families(sizes, have_windows))
    match_flags = _join_flag_blocks(flag_blocks)
    return CandidateSet(patterns_by_encoding, match_flags, have_windows, family_sizes)


def _join_flag_blocks(blocks: list[SideFlags]) -> SideFlags:
    """Join the columns of `blocks`, without a copy if only one block has any."""
    nonempty_blocks = [block for block in blocks if block.shape[1]]
    return nonempty_blocks[0] if len(nonempty_blocks) == 1 else np.hstack(blocks)


def generate_candidates(
    sample: AnalysisSample,
    constraints: PatternConstraints,
    min_games: int,
    screen: CandidateScreen,
    budget: Budget,
    own_side_only: bool = False,
    for_edges: bool = False,
) -> CandidateSet:
    """Mine all patterns of `min_games` games, and let `screen` reduce them if they are too many.

    `own_side_only` keeps patterns of + items. With `for_edges`, only discordant games count
    towards `min_games`, and the counts that `screen` sees exclude draws.
    """
    decided = np.flatnonzero(~sample.drawn) if for_edges and sample.drawn.any() else None
    population = sample if sample.population_indices is None else sample.population_indices
    max_count = CANDIDATE_CELLS // max(1, len(population))
    max_count = int(np.clip(max_count, MIN_CANDIDATES, MAX_CANDIDATES))
    max_count //= len(sample.searched_sequences)
    unscreened_families = []

    def mine_and_screen(sequences: Sequences, is_timed_only: bool, budget: Budget) -> Patterns:
        mined = sequences if decided is None else sequences.take(decided)
        min_count = math.ceil(min_games * len(mined) / len(sample)) or 1
        patterns = mine_frequent_patterns(mined, constraints, min_count, budget)
        is_kept = np.ones(len(patterns), bool)
        if own_side_only:
            is_kept &= patterns.mark_one_sided("+")
        if for_edges:
            is_kept &= patterns.games - patterns.both >= min_count
        if is_timed_only:
            is_kept &= patterns.has_window
        patterns = _filter_patterns(patterns, is_kept)
        families = _assign_families(patterns.item_counts, _mark_timed(patterns, sample))
        unscreened_families.append(families)
        if len(patterns) > max_count:
            return patterns[np.sort(screen(sequences, patterns, max_count))]
        return patterns

    def mark_frequent_with_draws(match_flags: SideFlags) -> Mask:
        return np.count_nonzero(compute_contrasts(match_flags), axis=0) >= min_games

    recount = None if decided is None else mark_frequent_with_draws
    candidates = build_candidate_set(sample, constraints.gaps, mine_and_screen, recount, budget)
    return replace(candidates, family_sizes=np.bincount(np.concatenate(unscreened_families)))


def _assign_families(sizes: IntArray, have_windows: Mask) -> IntArray:
    """Return each pattern's family: 0 for an action, 1 for an action in a window, else its size."""
    return np.where(sizes > 1, sizes, have_windows)


def _mark_timed(patterns: Patterns, sample: AnalysisSample) -> Mask:
    """Mark the patterns that name a window. Data uploaded as sequences has no untimed encoding."""
    return patterns.has_window if sample.games is not None else np.zeros(len(patterns), bool)


def mine_frequent_patterns(
    sequences: Sequences, constraints: PatternConstraints, min_games: int, budget: Budget
) -> Patterns:
    """Mine the patterns that at least `min_games` games contain, for either side."""
    spec = MiningSpec(
        **get_base_fields(constraints, PatternConstraints),
        min_count=min_games,
        duals="merge" if sequences.views is None else "keep",
    )
    patterns = Search(sequences, spec, budget, pooled=True).find_patterns()
    return _filter_patterns(patterns, patterns.games >= min_games)


def _filter_patterns(patterns: Patterns, is_kept: Mask) -> Patterns:
    """Return `patterns[is_kept]`, without a copy if all are kept."""
    return patterns if is_kept.all() else patterns[is_kept]


def compute_default_min_games(game_count: int) -> int:
    """Return the default support threshold: 1% of `game_count`, and at least 20."""
    return max(_MIN_DEFAULT_GAMES, math.ceil(game_count / 100))


def select_most_frequent(sequences: Sequences, patterns: Patterns, max_count: int) -> Indices:
    """Return the indices of `max_count` patterns: the shortest, and of those the most frequent."""
    return np.lexsort((-patterns.games, patterns.item_counts))[:max_count]


def is_side_symmetric(view: object, constraints: PatternConstraints) -> bool:
    """Return whether a pattern may be shown as its dual: no `view` or item filter names a side."""
    return not view and not any(map(has_side_suffix, constraints.contains + constraints.excludes))
