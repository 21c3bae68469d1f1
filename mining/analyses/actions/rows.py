"""The counts and tests of a tier list's rows. The entry point is `iter_row_groups`."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mining.analyses.actions.matchup_model import MatchupModel
from mining.analyses.actions.results import ActionLabel, ActionRow, BanRates
from mining.inference.draft_actions import ROLE
from mining.inference.evaluation import GroupEvaluation, evaluate_groups
from mining.inference.factions import MIN_FACTION_PURITY, SIDE_COUNTS
from mining.inference.first_times import FirstTimes
from mining.inference.game_query import GameQuery
from mining.inference.groups import GroupKey
from mining.inference.hypothesis_tests import run_screened_tests
from mining.inference.matching import BOTH_SIDES
from mining.inference.outcomes import OutcomeCounts
from mining.inference.side_groups import FlaggedGroups, SelectedGroups, SideGroups
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.items import Item
from mining.runtime.array_types import Indices, IntArray
from mining.runtime.arrays import compute_offsets
from mining.runtime.limits import Budget
from mining.schema.records import UNSET
from mining.stats.shrinkage import PosteriorSummary
from mining.stats.sparse_rows import build_csr

# Fewer sides than this may all have had the same seat by chance.
_MIN_SIDES_FOR_SEAT = 20


class PendingRow(NamedTuple):
    """A row without its `q_value` and `text`, which depend on the tests of all rows."""

    row: ActionRow
    without: OutcomeCounts
    evaluation: GroupEvaluation | None  # None if no side played the action.
    has_both_sides: bool  # Whether its group has both sides of every game.


def iter_row_groups(
    model: MatchupModel, by: Sequence[str], min_games: int, query: GameQuery, budget: Budget
) -> Iterator[list[PendingRow]]:
    """Yield the rows of `model` for each value of the attributes in `by`, with all its roles."""
    side_groups: Sequence[tuple[GroupKey, Indices | None]] = (
        [({}, None)] if model.groups is None else model.groups
    )
    for index, (values, sides) in enumerate(side_groups):
        budget.report_progress(index / len(side_groups))
        splits_by_role = ROLE in by and ROLE not in values
        builder = _RowBuilder(
            model, sides, query.restrict(by=values), splits_by_role, is_grouped=bool(by)
        )
        picks_by_role = builder.picks_by_role
        keys = {role: {name: values.get(name, role) for name in by} for role in picks_by_role}
        groups_by_role = {
            role: builder.build_groups(picks) for role, picks in picks_by_role.items()
        }
        counts = {
            role: SIDE_COUNTS @ groups.count_games().sum(1)
            for role, groups in groups_by_role.items()
        }
        selected, unplayed_names = _select_actions(
            picks_by_role, counts, builder.ban_counts, min_games
        )
        rows = [
            row
            for role, picks in picks_by_role.items()
            for row in builder.list_played_rows(
                keys[role], picks, groups_by_role[role], selected[role]
            )
        ]
        key_without_role = {name: values.get(name) for name in by}
        yield rows + [builder.build_unplayed_row(key_without_role, name) for name in unplayed_names]


def _select_actions(
    picks_by_role: Mapping[str | None, FirstTimes],
    counts: Mapping[str | None, IntArray],
    ban_counts: Mapping[str, int],
    min_games: int,
) -> tuple[dict[str | None, Indices], list[str]]:
    """Return the action indices to list for each role, and the unplayed actions to list.

    An action is listed for each role in which `min_games` sides played it. One that was
    banned in `min_games` games is also listed for its most frequent role. `counts` has the
    number of sides that played each action.
    """
    is_listed = {role: role_counts >= min_games for role, role_counts in counts.items()}
    # By frequently banned action: the (side count, role, action index) of each item played.
    candidates: dict[str, list[tuple[int, str | None, int]]] = {
        name: [] for name, count in ban_counts.items() if count >= min_games
    }
    for role, picks in picks_by_role.items():
        for index in picks.name_order[counts[role][picks.name_order] > 0].tolist():
            if (name := picks.items[index].action) in candidates:
                candidates[name].append((int(counts[role][index]), role, index))
    for entries in filter(None, candidates.values()):
        _, role, index = max(entries, key=itemgetter(0))
        is_listed[role][index] = True
    unplayed_names = [name for name, entries in candidates.items() if not entries]
    return {role: np.flatnonzero(mask) for role, mask in is_listed.items()}, unplayed_names


class _RowBuilder:
    """Builds the rows of one group of sides. Its picks and bans have only the group's games."""

    def __init__(
        self,
        model: MatchupModel,
        sides: Indices | None,
        query: GameQuery,
        splits_by_role: bool,
        is_grouped: bool,
    ) -> None:
        """Select `sides`, each 2 * game + side, or else all. `query` has them in view.

        With `splits_by_role`, a row counts only the events that have the role in its key. Unless
        `is_grouped`, `sides` are all the sides in view.
        """
        self._query, self._splits_by_role, self._is_grouped = query, splits_by_role, is_grouped
        self._model, self.picks_by_role, self._bans = model, model.picks_by_role, model.bans
        side_flags = np.full(len(model.has_actions), BOTH_SIDES, np.uint8)
        self._games: Indices | slice = slice(None)
        if sides is not None:
            is_member = np.zeros((len(side_flags), 2), bool)
            is_member.ravel()[sides] = True
            side_flags = is_member[:, 0] + np.uint8(2) * is_member[:, 1]
            self._games = games = np.flatnonzero(side_flags != 0)
            self.picks_by_role = {
                role: picks.select_sides(games, side_flags[games])
                for role, picks in model.picks_by_role.items()
            }
            self._bans = model.bans and model.bans.select_sides(games, side_flags[games])
        self.ban_counts: dict[str, int] = {}  # Of games, by action.
        if bans := self._bans:
            counts = bans.count_games().tolist()
            self.ban_counts = {
                bans.items[index].action: counts[index]
                for index in bans.name_order.tolist()
                if counts[index]
            }

        counted_flags = side_flags * model.has_actions
        self._game_count = int(np.count_nonzero(counted_flags))
        self._has_both_sides = (
            int(np.count_nonzero(counted_flags == BOTH_SIDES)) == self._game_count
        )
        if model.recorded_side_mask is not None:
            counted_flags &= model.recorded_side_mask @ np.array([1, 2], np.uint8)
        counted_sides = FlaggedGroups(model.null_model, counted_flags[:, None])
        # Of the sides that could have played an action, shape (3, owner_count).
        self._outcome_counts = self._count_outcomes_by_owner(counted_sides)[:, :, 0]

    def build_groups(self, picks: FirstTimes) -> SideGroups:
        """Return a group for each action of `picks`, with rows for all games of the match-up."""
        model, flags = self._model, picks.flags
        if model.action_groups and flags is model.action_groups.match_flags:
            return model.action_groups
        if flags.shape[0] < len(model.has_actions):
            lengths = np.zeros(len(model.has_actions), np.int64)
            lengths[self._games] = np.diff(flags.indptr)
            flags = build_csr(flags.data, flags.indices, compute_offsets(lengths), flags.shape[1])
        return FlaggedGroups(model.null_model, flags)

    def list_played_rows(
        self, key: GroupKey, picks: FirstTimes, groups: SideGroups, action_indices: Indices
    ) -> list[PendingRow]:
        """Return a row for each of the ascending `action_indices`, in the order of their names.

        Some side played each of them. `groups` is the result of `build_groups` for `picks`.
        """
        if not len(action_indices):
            return []
        rows = self._iter_played_rows(key, picks, groups, action_indices)
        rows_by_index = dict(zip(action_indices.tolist(), rows, strict=True))
        return [
            rows_by_index[index] for index in sorted(rows_by_index, key=picks.items.__getitem__)
        ]

    def _iter_played_rows(
        self, key: GroupKey, picks: FirstTimes, groups: SideGroups, action_indices: Indices
    ) -> Iterator[PendingRow]:
        """Implement `list_played_rows`, in the order of `action_indices`."""
        model, items = self._model, [picks.items[index] for index in action_indices.tolist()]
        model_indices = None if self._is_grouped else model.actions.find_indices(items)
        groups = SelectedGroups(model.null_model, groups, action_indices, model_indices)
        overlap_counts = self._count_banned_and_played(picks, action_indices)
        game_counts = groups.count_games().sum((0, 1))
        for item, evaluation, counts, game_count, unbanned_count, median_time in zip(
            items,
            evaluate_groups([groups], Budget(1), prior=model.prior, test=run_screened_tests),
            np.moveaxis(self._count_outcomes_by_owner(groups), 2, 0),
            game_counts.tolist(),
            (game_counts - overlap_counts).tolist(),
            picks.compute_median_times(action_indices),
            strict=True,
        ):
            rates, side_count = evaluation.to_rates(), evaluation.outcomes.games
            # An action's owner is the faction, or else the seat, of nearly all who played it.
            owner_index, faction = int(counts.sum(0).argmax()), None
            can_have_owner = model.has_factions or side_count >= _MIN_SIDES_FOR_SEAT
            if can_have_owner and counts[:, owner_index].sum() >= MIN_FACTION_PURITY * side_count:
                faction = model.owners.names[owner_index] or None
            remaining = self._outcome_counts - counts
            remaining = remaining[:, owner_index] if faction else remaining.sum(1)
            without = OutcomeCounts.from_counts(*remaining.tolist())
            row = ActionRow(
                label=ActionLabel(matchup=model.matchup, by=key, action=item.stem, faction=faction),
                outcomes=evaluation.outcomes,
                win_rate=evaluation.outcomes.round_win_rate(),
                use=round_ratio(side_count / (side_count + without.games)),
                without=without.round_win_rate(),
                bans=self._compute_ban_rates(item.action, unbanned_count),
                decisive=rates.decisive,
                edge=rates.edge,
                gap=rates.gap,
                posterior=evaluation.posterior,
                typical_time=median_time,
                q_value=None,
                text="",
                selection=self._restrict_to_item(item, key).create_selection(game_count),
                ban_selection=self._create_ban_selection(item.action),
            )
            yield PendingRow(row, without, evaluation, self._has_both_sides)

    def _restrict_to_item(self, item: Item, key: GroupKey) -> GameQuery:
        """Return the query for the sides that played `item` in the row with `key`."""
        if not self._splits_by_role or item.level is not None:
            return self._query.restrict_to_pattern([[item]])
        count = {"count": {"min": item.occurrence}} if item.occurrence else {}
        return self._query.restrict_to_action(item.action, {ROLE: key[ROLE], **count})

    def _create_ban_selection(self, action: str) -> GameSelection:
        """Return the games in which a side of the group banned `action`, or UNSET without any."""
        if not (ban_count := self.ban_counts.get(action)):
            return UNSET
        return self._query.restrict_to_action(action, is_ban=True).create_selection(ban_count)

    def _count_outcomes_by_owner(self, groups: SideGroups) -> IntArray:
        """Count the wins, draws and losses of `groups`, shape (3, owner_count, group_count)."""
        names, labels = self._model.owners
        first, second = (
            groups.count_by_label(side_labels, 2 * len(names)) for side_labels in labels
        )
        first, second = first[0] + first[2], second[1] + second[2]
        return np.stack([first[::2], first[1::2] + second[1::2], second[::2]])

    def _count_banned_and_played(self, picks: FirstTimes, action_indices: Indices) -> IntArray:
        """Count the games in which each of `action_indices` in `picks` was played and banned."""
        counts = np.zeros(len(picks.items), np.int64)
        if self._bans and self.ban_counts:
            columns = {item.action: column for column, item in enumerate(self._bans.items)}
            indices = [i for i in action_indices.tolist() if picks.items[i].action in columns]
            bans = self._bans.flags[:, [columns[picks.items[index].action] for index in indices]]
            counts[indices] = (picks.flags[:, indices].multiply(bans) != 0).sum(0)
        return counts[action_indices]

    def build_unplayed_row(self, key: GroupKey, action: str) -> PendingRow:
        """Return the row of an `action` that was banned, and that no side played."""
        without = OutcomeCounts.from_counts(*self._outcome_counts.sum(1).tolist())
        row = ActionRow(
            label=ActionLabel(matchup=self._model.matchup, by=key, action=action, faction=None),
            outcomes=OutcomeCounts.from_counts(0, 0, 0),
            win_rate=None,
            use=0.0,
            without=without.round_win_rate(),
            bans=self._compute_ban_rates(action, 0),
            decisive=0,
            edge=None,
            gap=None,
            posterior=PosteriorSummary(estimate=None, estimate_low=None, estimate_high=None),
            typical_time=None,
            q_value=None,
            text="",
            selection=self._query.restrict_to_action(action).create_selection(0),
            ban_selection=self._create_ban_selection(action),
        )
        return PendingRow(row, without, None, self._has_both_sides)

    def _compute_ban_rates(self, action: str, unbanned_count: int) -> BanRates:
        """Return the rates of `action`, played in `unbanned_count` games without its ban."""
        if self._bans is None:
            return BanRates(ban_count=None, ban_rate=None, presence_rate=None)
        ban_count = self.ban_counts.get(action, 0)
        return BanRates(
            ban_count=ban_count,
            ban_rate=round_ratio(ban_count / self._game_count),
            presence_rate=round_ratio((ban_count + unbanned_count) / self._game_count),
        )
