"""The roles of picks: which actions each role has, and which roles a side has yet to fill."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from mining.inference.sample import AnalysisSample
from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.arrays import compute_row_ids
from mining.runtime.errors import InvalidSpec, format_suggestions

# An action has a role if at least this share of its picks with a role are in that role.
MIN_ROLE_SHARE = 0.1
# Roles are unique if at most this share of picks repeat a role of their side.
MAX_REPEATED_ROLE_SHARE = 0.02
# A role is open if an assignment without it has this likelihood, relative to the best one.
MIN_LIKELIHOOD_RATIO = 0.1
# The lower bound on a share, so that every assignment has a finite cost.
_SHARE_FLOOR = 1e-3
_BLOCK_GAME_COUNT = 5000


@dataclass(frozen=True)
class Roles:
    """The field names are JSON keys in the workers' model cache."""

    shares: dict[str, dict[str, float]]  # Of an action's picks, by casefolded role and action.
    is_unique: bool  # Whether a side fills each role at most once.

    @classmethod
    def from_sample(cls, sample: AnalysisSample) -> Self:
        """Estimate the roles from the picks of `sample` that have a role label."""
        games = sample.games
        if games is None or "role" not in games.label_names:
            return cls({}, False)
        action_mask = sample.encoding.compute_action_mask(games)
        events = games.read_events(sample.game_indices, action_mask, with_labels=True)
        roles = events.get_label("role").merge_case_variants()
        has_role = roles.codes > 0
        counts = np.zeros((len(roles.values), len(games.actions)))
        np.add.at(counts, (roles.codes, events.action.codes), has_role)
        shares = {
            role.casefold(): {games.actions[i][1]: float(row[i]) for i in np.flatnonzero(row)}
            for role, row in zip(roles.values, counts / counts.sum(0).clip(1), strict=True)
            if row.any()
        }
        side_ids = compute_row_ids(events.offsets).astype(np.int64) * 2 + events.side
        keys = (side_ids * len(roles.values) + roles.codes)[has_role]
        repeat_count = len(keys) - len(np.unique(keys))
        return cls(shares, repeat_count <= MAX_REPEATED_ROLE_SHARE * len(keys))

    def mark_role_actions(self, role: str, names: list[str]) -> Mask:
        """Return which of the actions `names` have `role`."""
        shares = self.shares.get(role.casefold(), {})
        return np.array([shares.get(name, 0) >= MIN_ROLE_SHARE for name in names], bool)

    def mark_open_role_actions(self, names: list[str], is_picked: Mask) -> Mask:
        """Return which of `names` can fill a role that the side with `is_picked` has open.

        An action without role labels can fill any role, as can all if roles are not unique.
        """
        if not self.is_unique or not 0 < is_picked.sum() < len(self.shares):
            return np.ones(len(names), bool)
        shares = np.array([[row.get(name, 0) for row in self.shares.values()] for name in names])
        costs = -np.log(shares[is_picked].clip(_SHARE_FLOOR))
        max_cost = _compute_assignment_cost(costs) - np.log(MIN_LIKELIHOOD_RATIO)
        is_open = [
            _compute_assignment_cost(np.delete(costs, index, 1)) <= max_cost
            for index in range(len(self.shares))
        ]
        return (shares[:, is_open] >= MIN_ROLE_SHARE).any(1) | ~shares.any(1)


def _compute_assignment_cost(costs: FloatArray) -> float:
    """Return the minimum total of `costs` over assignments of its rows to distinct columns."""
    return float(costs[linear_sum_assignment(costs)].sum())


def require_role(games: Games, game_indices: Indices, action_mask: Mask, role: str) -> None:
    """Raise InvalidSpec unless an event of `game_indices` in `action_mask` has `role`."""
    known_roles: set[str] = set()
    if "role" in games.label_names:
        for start in range(0, len(game_indices), _BLOCK_GAME_COUNT):
            block = game_indices[start : start + _BLOCK_GAME_COUNT]
            column = games.read_events(block, action_mask, with_labels=True).get_label("role")
            known_roles |= {column.values[code] for code in np.unique(column.codes) if code}
            if role.casefold() in map(str.casefold, known_roles):
                return
    if not known_roles:
        raise InvalidSpec.from_field("role", "No pick of the selected games has a role.")
    suggestions = format_suggestions(role, sorted(known_roles))
    raise InvalidSpec.from_field("role", f"No pick has the role {role!r}. {suggestions}")
