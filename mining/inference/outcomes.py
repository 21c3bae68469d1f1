"""The win, draw and loss record that every result uses."""

import numpy as np

from mining.model.counts import compute_wilson_interval, round_ratio
from mining.runtime.array_types import Indices, Mask
from mining.schema.records import record


@record
class OutcomeCounts:
    games: int
    wins: int
    draws: int
    losses: int

    @classmethod
    def from_counts(cls, wins: int, draws: int, losses: int) -> OutcomeCounts:
        """Return the record whose `games` is the sum of the three counts."""
        return cls(games=wins + draws + losses, wins=wins, draws=draws, losses=losses)

    @classmethod
    def from_sides(cls, side_indices: Indices, is_draw: Mask) -> OutcomeCounts:
        """Count the outcomes of `side_indices`, each 2 * game + side.

        Side 0 won, unless `is_draw`, shape (game_count,), marks the game.
        """
        is_decided = ~is_draw[side_indices >> 1]
        decided_count = int(np.count_nonzero(is_decided))
        losses = int(np.count_nonzero(side_indices & is_decided))
        return cls.from_counts(decided_count - losses, len(side_indices) - decided_count, losses)

    @property
    def win_rate(self) -> float:
        """The unrounded win rate, with a draw as half a win. `games` must be positive."""
        return (self.wins + self.draws / 2) / self.games

    def round_win_rate(self) -> float | None:
        """Return the win rate as results show it, or None if there are no games."""
        return round_ratio(self.win_rate) if self.games else None

    def compute_interval(self) -> tuple[float, float]:
        """Return the rounded bounds of the win rate's 95% Wilson score interval."""
        points = np.array(self.wins + self.draws / 2)
        low, high = compute_wilson_interval(points, np.array(self.games))
        return round_ratio(low), round_ratio(high)
