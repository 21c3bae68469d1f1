"""The input of `evaluate_groups`: groups of sides, in a dense and a sparse representation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from mining.inference.decomposition import EdgeDecomposer, EdgeDecomposition
from mining.inference.matching import compute_contrasts, compute_side_contrast
from mining.inference.score_statistics import ScoreStatistics
from mining.runtime.array_types import Codes, Contrasts, FloatArray, Indices, IntArray
from mining.runtime.arrays import compute_offsets
from mining.runtime.limits import Budget
from mining.stats.null_model import NullModel
from mining.stats.sparse_rows import Matrix, count_codes


class SideGroups:
    """Sets of sides of the games that one null model was fitted to.

    `match_flags` is dense or in CSR form, with shape (game_count, group_count).
    """

    null_model: NullModel
    match_flags: Matrix

    @cached_property
    def contrasts(self) -> Matrix:
        """The contrasts of all groups, which are sparse if `match_flags` is."""
        if isinstance(self.match_flags, np.ndarray):
            return compute_contrasts(self.match_flags)
        flags = self.match_flags
        flags.sort_indices()  # SciPy would later sort the shared indices, without the flags.
        entries = compute_contrasts(flags.data), flags.indices, flags.indptr
        return sparse.csr_array(entries, flags.shape)

    @cached_property
    def class_counts(self) -> IntArray | None:
        """Games by side flags 1 to 3, covariate class and group. None if the table is too large."""
        classes = self.null_model.classes
        if not classes.can_tabulate(self.match_flags):
            return None
        return count_codes(self.match_flags, classes.ids, len(classes))

    @cached_property
    def class_sums(self) -> tuple[Matrix, Matrix]:
        if self.class_counts is None:
            return self.null_model.classes.sum_contrasts(self.contrasts)
        first_counts, second_counts, _ = self.class_counts
        return first_counts - second_counts, first_counts + second_counts

    def compute_statistics(self, budget: Budget) -> ScoreStatistics:
        """Return the score statistics of all groups."""
        budget.report_progress(0)
        # A tabulated model has no series, so only the column count of the contrasts is read.
        contrasts = self.contrasts if self.class_counts is None else self.class_sums[0]
        return ScoreStatistics.from_contrasts(contrasts, self.null_model, self.class_sums)

    def decompose_edges(
        self, decomposer: EdgeDecomposer, standard_errors: FloatArray
    ) -> EdgeDecomposition:
        """Decompose the groups' excess win rates, which have `standard_errors`."""
        return decomposer.decompose_edges(self.contrasts, standard_errors)

    def select_contrasts(self, group_indices: Indices) -> Matrix:
        """Return the contrasts of some groups, shape (game_count, len(group_indices))."""
        if isinstance(self.contrasts, np.ndarray):
            return self.contrasts.take(group_indices, 1)
        return self.contrasts[:, group_indices]

    def count_by_label(self, class_labels: Codes, label_count: int) -> IntArray:
        """Count games by side flags 1 to 3, label and group: (3, label_count, group_count).

        `class_labels` has a label below `label_count` for each covariate class.
        """
        if self.class_counts is None:
            labels = self.null_model.classes.expand_rows(class_labels)
            return count_codes(self.match_flags, labels, label_count)
        order = np.argsort(class_labels)
        labels, starts = np.unique(class_labels[order].astype(np.intp), return_index=True)
        counts = np.zeros((3, label_count, self.class_counts.shape[2]), np.int64)
        counts[:, labels] = np.add.reduceat(self.class_counts[:, order], starts, 1)
        return counts

    @cached_property
    def _game_counts(self) -> IntArray:
        return self.count_by_label(self.null_model.by_class.is_draw, 2)

    def count_games(self) -> IntArray:
        """Count games by their side flags 1 to 3, and as decided or drawn: (3, 2, group_count)."""
        return self._game_counts

    def sum_expected_advantages(self) -> FloatArray:
        """Sum the win probability minus 0.5 over each group's sides in discordant games."""
        sums, _ = self.class_sums
        advantages = self.null_model.by_class.win_probabilities - 0.5
        # Unlike `@`, einsum does not convert a whole int8 matrix to float64.
        is_dense = isinstance(sums, np.ndarray)
        return np.einsum("i,ij->j", advantages, sums) if is_dense else advantages @ sums


@dataclass(frozen=True, eq=False)
class FlaggedGroups(SideGroups):
    """A group for each column of `match_flags`."""

    null_model: NullModel
    match_flags: Matrix


@dataclass(frozen=True, eq=False)
class SelectedGroups(SideGroups):
    """The ascending `columns` of the sparse groups `source`, whose counts they reuse.

    If each is an action of the parts model, `action_indices` may give their indices in it.
    """

    null_model: NullModel  # That of `source`.
    source: SideGroups
    columns: Indices
    action_indices: Indices | None = None

    @cached_property
    def match_flags(self) -> sparse.csr_array:
        flags = self.source.match_flags
        return flags if len(self.columns) == flags.shape[1] else flags[:, self.columns]

    @cached_property
    def class_counts(self) -> IntArray | None:
        counts = self.source.class_counts
        return super().class_counts if counts is None else counts[:, :, self.columns]

    def count_games(self) -> IntArray:
        """Return the counts of `source` for `columns`."""
        return self.source.count_games()[:, :, self.columns]

    def decompose_edges(
        self, decomposer: EdgeDecomposer, standard_errors: FloatArray
    ) -> EdgeDecomposition:
        """Decompose the groups' excess win rates, from the model's own sums if they are actions."""
        if self.action_indices is None:
            return super().decompose_edges(decomposer, standard_errors)
        discordant_counts = self.null_model.by_class.is_included.astype(float) @ self.class_sums[1]
        return decomposer.decompose_actions(self.action_indices, discordant_counts, standard_errors)


@dataclass(frozen=True, eq=False)
class IndexedGroups(SideGroups):
    """A group for each array of `side_indices`, whose distinct elements are 2 * game + side."""

    null_model: NullModel
    side_indices: Sequence[Indices]

    @cached_property
    def match_flags(self) -> sparse.csr_array:
        sides = np.concatenate([np.zeros(0, np.int64), *self.side_indices])
        offsets = compute_offsets(list(map(len, self.side_indices)))
        shape = len(self.null_model.is_draw), len(self.side_indices)
        entries = (1 + (sides & 1)).astype(np.uint8), sides >> 1, offsets
        flags = sparse.csc_array(entries, shape).tocsr()
        flags.sum_duplicates()
        return flags

    def select_contrasts(self, group_indices: Indices) -> Contrasts:
        """Return dense contrasts, without a pass over the other groups."""
        game_count = len(self.null_model.is_draw)
        groups = (self.side_indices[index] for index in group_indices)
        return np.stack([compute_side_contrast(sides, game_count) for sides in groups], 1)
