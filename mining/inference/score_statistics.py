"""Score statistics of groups of games under the null model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from mining.runtime.array_types import FloatArray, Mask
from mining.stats.null_model import NullModel
from mining.stats.sparse_rows import Matrix

# A group with a smaller effective sample size is not tested, and does not inform a prior.
MIN_EFFECTIVE_GAMES = 5
# Covariate classes x groups in one block of a dense matrix, which then fits in the CPU cache.
_BLOCK_CELLS = 2**17


def _iter_class_blocks(
    contrasts: Matrix, null_model: NullModel, class_sums: tuple[Matrix, Matrix] | None
) -> Iterator[tuple[slice, Matrix, Matrix]]:
    """Yield slices of covariate classes, with their sums of `contrasts` and of absolute values."""
    classes = null_model.classes
    if not (classes.is_trivial and isinstance(contrasts, np.ndarray)):
        yield slice(None), *(class_sums or classes.sum_contrasts(contrasts))
        return
    block_size = max(1, _BLOCK_CELLS // max(1, contrasts.shape[1]))
    for start in range(0, max(1, len(contrasts)), block_size):
        block = contrasts[start : start + block_size].astype(float)
        yield slice(start, start + block_size), block, np.abs(block)


@dataclass(frozen=True)
class ScoreStatistics:
    """The ingredients of Rao's score test. Each array has shape (group_count,)."""

    # Included games in which exactly one side is in the group.
    discordant_counts: FloatArray
    # Wins above the null model's expectation, and their variance.
    scores: FloatArray
    score_variances: FloatArray
    # The discordant games, discounted for collinearity with the faction and seat terms.
    effective_sample_sizes: FloatArray

    @classmethod
    def from_contrasts(
        cls,
        contrasts: Matrix,
        null_model: NullModel,
        class_sums: tuple[Matrix, Matrix] | None = None,
    ) -> ScoreStatistics:
        """Compute the statistics of each column of `contrasts`, shape (game_count, group_count).

        `contrasts` is dense or sparse. `class_sums` is `CovariateClasses.sum_contrasts` of it, if
        the caller has that.
        """
        fitted = null_model.by_class
        weights = np.stack([fitted.is_included, fitted.weights, fitted.variances])
        totals, scores = np.zeros((3, contrasts.shape[1])), np.zeros(contrasts.shape[1])
        cross_products: FloatArray | int = 0
        for rows, sums, absolute_sums in _iter_class_blocks(contrasts, null_model, class_sums):
            totals += weights[:, rows] @ absolute_sums
            scores += fitted.residuals[rows] @ sums
            cross_products += null_model.compute_fixed_cross_products(rows, sums)
        counts, information, variances = totals
        explained = null_model.compute_explained_information(np.asarray(cross_products))
        residual_fractions = (1 - explained / np.maximum(information, 1e-9)).clip(1e-4)
        variances *= null_model.compute_design_effects(contrasts)
        return cls(
            discordant_counts=counts,
            scores=scores,
            score_variances=np.maximum(variances * residual_fractions, 1e-6),
            effective_sample_sizes=counts * residual_fractions,
        )

    @classmethod
    def concatenate_blocks(cls, blocks: Sequence[ScoreStatistics]) -> ScoreStatistics:
        """Join the statistics of `blocks` along the group axis."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(block, name) for block in blocks]) for name in names))

    @property
    def is_testable(self) -> Mask:
        """Whether each group has an effective sample size of at least MIN_EFFECTIVE_GAMES."""
        return self.effective_sample_sizes >= MIN_EFFECTIVE_GAMES

    @property
    def approximate_z(self) -> FloatArray:
        """The score test's z, without residualizing on the players' skill terms."""
        return self.scores / np.sqrt(self.score_variances)

    @property
    def excess_win_rates(self) -> FloatArray:
        """Observed minus expected win rate in each group's discordant games."""
        return self.scores / np.maximum(self.discordant_counts, 1)

    @property
    def standard_errors(self) -> FloatArray:
        """The standard errors of `excess_win_rates`."""
        return np.sqrt(self.score_variances) / np.maximum(self.discordant_counts, 1)

    @property
    def risk_differences(self) -> FloatArray:
        """The adjusted difference in win rate between sides in the group and sides outside it.

        It exceeds the excess win rate, whose null model is also fitted to the group's own games.
        """
        return self.scores / np.maximum(self.effective_sample_sizes, 1)

    @property
    def risk_difference_errors(self) -> FloatArray:
        """The standard errors of `risk_differences`."""
        # Add the variance of two wins and two losses, or a few one-sided games would look precise.
        return np.sqrt(self.score_variances + 1) / np.maximum(self.effective_sample_sizes, 1e-3)
