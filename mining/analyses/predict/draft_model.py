"""The model of drafts: the coefficients of the parts model, applied to complete or partial drafts.

An array of picks has shape (2, draft_count, action_count): the indicators of +, then those of -.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.analyses.predict.baseline import build_baseline_features
from mining.analyses.predict.quality import Quality
from mining.analyses.predict.roles import Roles
from mining.analyses.predict.skill import Skills
from mining.model.games.events import BAN, LEVEL
from mining.model.games.table import Dataset, Games
from mining.model.items import Item
from mining.model.sequences import Sequences
from mining.runtime.array_types import FloatArray, Mask
from mining.runtime.arrays import compute_row_ids
from mining.schema.records import Json
from mining.search.encoding import Encoding

# The dense temporaries of a block of drafts have about this many elements.
_BLOCK_ELEMENT_COUNT = 100_000
_EPSILON = 1e-12


def is_draft_data(data: Dataset, encoding: Encoding | None) -> bool:
    """Return whether the resolved `encoding` keeps only untimed actions, or only timed picks."""
    if not isinstance(data, Games) or not encoding:
        return False
    kept = [data.actions[code] for code in np.flatnonzero(encoding.compute_action_mask(data))]
    kinds = {kind for kind, _ in kept}
    if not kinds or kinds & {BAN, LEVEL}:
        return False
    if kinds == {"pick"} or data.timed_actions.isdisjoint(name for _, name in kept):
        return True
    return len(kinds) == 1 and data.clock == "turns" and bool(data.ban_mask.any())


@dataclass(frozen=True)
class DraftRules:
    """How drafts are completed, as estimated from the training games."""

    pick_frequencies: list[float]  # For each action.
    # Nearly all sides with any pick have a number of picks in this range.
    min_pick_count: int
    max_pick_count: int
    is_exclusive: bool  # Whether a pick makes the action unavailable to the opponent.
    is_one_sided: bool  # Whether most games record the picks of only one side.


@dataclass(frozen=True)
class DraftModel:
    """The field names are JSON keys in the workers' model cache."""

    actions: list[Item]  # Of the + side, most frequent first.
    faction_of: list[int]  # The faction code that each of `actions` indicates, or 0.
    matchups: list[list[int]]  # Pairs of faction codes.
    fixed_weights: list[float]  # For the seat and for each of `matchups`.
    baseline_weights: list[float]  # Of a fit to only those features.
    action_weights: list[float]
    pair_weights: Json  # The matrices of `PairEffects.build_matrices`, as nested lists.
    rules: DraftRules
    skills: Skills
    roles: Roles
    quality: Quality | None

    @cached_property
    def action_indices(self) -> dict[str, int]:
        """The index in `actions` of each item's stem."""
        return {action.stem: index for index, action in enumerate(self.actions)}

    @cached_property
    def pair_matrices(self) -> FloatArray:
        """The synergies and the counters of the leading `actions`, shape (2, count, count)."""
        count = len(self.pair_weights[0])
        return np.array(self.pair_weights, float).reshape(2, count, count)

    def mark_picks(self, sequences: Sequences) -> Mask:
        """Return the array of picks of `sequences`, without the items that have no term."""
        items = sequences.alphabet.items
        indices = [self.action_indices.get(item.remove_window().stem, -1) for item in items]
        columns = np.array(indices, np.int64)[sequences.item]
        sides = np.array([item.side == "-" for item in items], np.int64)[sequences.item]
        picks = np.zeros((2, len(sequences), len(self.actions) + 1), bool)
        picks[sides, compute_row_ids(sequences.offsets), columns] = True
        return picks[..., :-1]

    def mark_bans(self, banned_names: Sequence[Sequence[str]]) -> Mask:
        """Return whether each draft bans each action, shape (len(banned_names), action_count)."""
        indices_by_name: dict[str, list[int]] = {}
        for index, item in enumerate(self.actions):
            indices_by_name.setdefault(item.action, []).append(index)
        bans = np.zeros((len(banned_names), len(self.actions)), bool)
        for row, names in enumerate(banned_names):
            if names:
                bans[row, [i for name in names for i in indices_by_name.get(name, ())]] = True
        return bans

    def mark_available(self, picks: Mask, bans: Mask) -> Mask:
        """Return which actions each side can still pick, in the shape of `picks`."""
        return ~(picks | bans | (picks[::-1] & self.rules.is_exclusive))

    def build_fixed_features(self, picks: Mask, seat_contrasts: FloatArray) -> FloatArray:
        """Return the features of `fixed_weights` and `baseline_weights`, a row for each draft."""
        return build_baseline_features(list(picks), seat_contrasts, self.faction_of, self.matchups)

    def compute_gradients(self, picks: FloatArray) -> FloatArray:
        """Return the pair terms that one more pick adds to its own side, shaped like `picks`."""
        synergies, counters = self.pair_matrices
        paired, gradients = picks[..., : len(synergies)], np.zeros(picks.shape)
        gradients[..., : len(synergies)] = paired @ synergies - paired[::-1] @ counters
        return gradients

    def compute_pick_shares(self, picks: Mask, bans: Mask) -> FloatArray:
        """Return the distribution of each side's next pick, in the shape of `picks`."""
        shares = self.mark_available(picks, bans) * np.array(self.rules.pick_frequencies)
        return shares / shares.sum(2, keepdims=True).clip(_EPSILON)

    def compute_log_odds(
        self, picks: Mask, bans: Mask, seat_contrasts: FloatArray, offsets: FloatArray
    ) -> FloatArray:
        """Return the log-odds of + in each draft, averaged over its likely completions.

        `offsets` are added to the log-odds of every completion.
        """
        log_odds = np.zeros(len(bans))
        block_size = _BLOCK_ELEMENT_COUNT // max(1, len(self.actions))
        for start in range(0, len(bans), block_size):
            rows = slice(start, start + block_size)
            means, variances = self._compute_moments(picks[:, rows], bans[rows])
            features = self.build_fixed_features(picks[:, rows], seat_contrasts[rows])
            means += features @ np.array(self.fixed_weights) + offsets[rows]
            # MacKay's approximation of the mean of a logistic function of a normal variable.
            log_odds[rows] = means / np.sqrt(1 + np.pi / 8 * variances)
        return log_odds

    def _compute_moments(self, picks: Mask, bans: Mask) -> tuple[FloatArray, FloatArray]:
        """Return the mean and the variance of the action and pair terms over the open picks.

        In this mean-field approximation, open picks follow `compute_pick_shares`.
        """
        pick_counts, weights = picks.sum(2), np.array(self.action_weights)
        open_counts = (self.rules.min_pick_count - pick_counts).clip(0)
        if self.rules.is_one_sided:
            open_counts *= pick_counts > 0
        expected = picks.astype(float)
        if is_partial := open_counts.any():
            shares = self.compute_pick_shares(picks, bans)
            expected += open_counts[..., None] * shares
        gradients = self.compute_gradients(expected)
        # Each pair term is in the gradients of both its actions.
        values = expected @ weights + np.vecdot(expected, gradients) / 2
        if not is_partial:
            return values[0] - values[1], np.zeros(len(bans))
        synergies = self.pair_matrices[0]
        paired_shares = shares[..., : len(synergies)]
        # An open pick forms no pair with itself.
        values -= open_counts * np.vecdot(paired_shares @ synergies, paired_shares) / 2
        gradients += weights
        variances = np.vecdot(shares, gradients**2) - np.vecdot(shares, gradients) ** 2
        return values[0] - values[1], (open_counts * variances).sum(0)
