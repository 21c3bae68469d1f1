"""Counts of the picks and bans of a player or a team, beside those of a reference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mining.analyses.common.scouting.forecast import PRIOR_GAMES, compute_recency_weights
from mining.inference.game_query import GameQuery
from mining.inference.outcomes import OutcomeCounts
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import sort_latest_first
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.events import BAN
from mining.model.games.side_events import SideEvents
from mining.model.games.table import Games
from mining.runtime.array_types import Indices, IntArray, Mask
from mining.schema.records import declare_field, declare_inline_field, record
from mining.search.encoding import Encoding, choose_default_until
from mining.text import sentences

_MAX_QUOTED_ACTIONS = 3


@record
class Ban:
    action: str
    outcomes: OutcomeCounts = declare_inline_field()
    use: float = declare_field("Its share of the games in which that side's bans are recorded.")
    reference_use: float | None = declare_field("The same share in the `reference`.")
    text: str
    selection: GameSelection


@record
class Pick:
    action: str
    role: str | None
    outcomes: OutcomeCounts = declare_inline_field()
    use: float = declare_field("Its share of the games with a pick in that role.")
    reference_use: float | None = declare_field("The same share in the `reference`.")
    chance: float = declare_field("That it is picked in the next game.")
    text: str
    selection: GameSelection


@dataclass(frozen=True, eq=False)
class _Usage:
    """The sides that played one action in one role."""

    action: str
    role: str | None
    side_indices: Indices
    role_game_count: int  # The sides that played any action in the role.
    reference_use: float | None

    @property
    def use(self) -> float:
        return len(self.side_indices) / self.role_game_count

    def round_reference_use(self) -> float | None:
        """Return `reference_use` as results show it."""
        return None if self.reference_use is None else round_ratio(self.reference_use)

    def format_shares(self) -> str:
        """Return a phrase such as `18% of games (others: 11%)`."""
        games = f"{self.role} games" if self.role else "games"
        others = "" if self.reference_use is None else f" (others: {self.reference_use:.0%})"
        return f"{self.use:.0%} of {games}{others}"


def compute_pick_mask(games: Games, encoding: Encoding) -> Mask:
    """Return which action codes are picks: those that `encoding` keeps, except bans.

    Outside drafts and games with roles, only untimed actions are picks.
    """
    is_pick = encoding.compute_action_mask(games) & ~games.ban_mask
    if choose_default_until(games) is None or "role" in games.label_names:
        return is_pick
    return is_pick & np.array([name not in games.timed_actions for _, name in games.actions])


def count_picks(
    games: Games,
    encoding: Encoding,
    own_sides: Indices,
    reference_sides: Indices,
    name: str,
    player_code: int | None,
    query: GameQuery,
) -> list[Pick]:
    """Return the picks of `own_sides`, most played first. `name` is the subject of each `text`.

    With `player_code`, only that member's picks count, and each member of a reference side counts
    separately. `query` has `own_sides` in view.
    """
    if not (pick_mask := compute_pick_mask(games, encoding)).any():
        return []
    sides = np.append(own_sides, reference_sides)
    events = SideEvents.from_sides(games, sides, pick_mask, encoding.until)
    is_own = np.isin(events.side_indices, own_sides)
    if player_code is None:
        events = replace(events, player_codes=np.zeros_like(events.player_codes))
        own_events, reference_events = events[is_own], events[~is_own]
    else:
        is_individual = events.is_solo | (events.player_codes > 0) | (events.role.codes > 0)
        own_events = events[is_own & (events.player_codes == player_code)]
        reference_events = events[~is_own & is_individual]
    game_indices = np.unique(own_events.side_indices >> 1)
    weights = np.zeros(len(games))
    weights[sort_latest_first(games, game_indices)] = compute_recency_weights(len(game_indices))
    total_weight = weights.sum() + PRIOR_GAMES
    picks = []
    for usage in _iter_usages(own_events, reference_events):
        outcomes = OutcomeCounts.from_sides(usage.side_indices, games.drawn)
        prior_use = usage.use if usage.reference_use is None else usage.reference_use
        prior_weight = PRIOR_GAMES * prior_use * usage.role_game_count / len(game_indices)
        weight = weights[usage.side_indices >> 1].sum() + prior_weight
        labels: dict[str, str | None] = {} if player_code is None else {"player": name}
        if "role" in games.label_names:
            labels["role"] = usage.role
        pick_query = query.restrict_to_action(usage.action, labels)
        picks.append(
            Pick(
                action=usage.action,
                role=usage.role,
                outcomes=outcomes,
                use=round_ratio(usage.use),
                reference_use=usage.round_reference_use(),
                chance=round_ratio(weight / total_weight),
                text=f"{name} picks {usage.action} in {usage.format_shares()}, "
                f"and {sentences.format_outcomes(outcomes)}.",
                selection=pick_query.create_side_selection(usage.side_indices),
            )
        )
    return picks


def count_bans(
    games: Games,
    own_sides: Indices,
    reference_sides: Indices,
    team: str,
    by_opponent: bool,
    query: GameQuery,
) -> list[Ban]:
    """Return the bans by `own_sides`, or with `by_opponent` against them, most frequent first.

    The outcomes are always those of `own_sides`, which `query` has in view.
    """
    if not games.ban_mask.any():
        return []
    banning_sides = np.append(own_sides, reference_sides) ^ int(by_opponent)
    events = SideEvents.from_sides(games, banning_sides, games.ban_mask, None)
    events = replace(
        events,
        side_indices=events.side_indices ^ int(by_opponent),
        role=DictionaryColumn.create_blank(len(events.side_indices)),
        player_codes=np.zeros_like(events.player_codes),
    )
    is_own = np.isin(events.side_indices, own_sides)
    bans = []
    for usage in _iter_usages(events[is_own], events[~is_own]):
        outcomes = OutcomeCounts.from_sides(usage.side_indices, games.drawn)
        clause = f"{usage.action} is banned {'against' if by_opponent else 'by'} {team}"
        played = [{"action": usage.action, "kind": BAN}]
        ban_query = query.restrict(**{"opponent_played" if by_opponent else "played": played})
        bans.append(
            Ban(
                action=usage.action,
                outcomes=outcomes,
                use=round_ratio(usage.use),
                reference_use=usage.round_reference_use(),
                text=f"{clause} in {usage.format_shares()}. "
                f"{team} {sentences.format_outcomes(outcomes)}.",
                selection=ban_query.create_side_selection(usage.side_indices),
            )
        )
    return bans


def _count_usage(events: SideEvents) -> tuple[dict[tuple[int, int], Indices], IntArray]:
    """Return the sides for each (role code, action code), and their number for each role code.

    A side occurs once for each member that has the action or the role, however often it repeats.
    """
    sides, roles, actions = events.side_indices, events.role.codes, events.action.codes
    slot_ids, slot_rows = compute_group_ids(sides, events.player_codes, roles)
    rows = compute_group_ids(roles, actions, slot_ids)[1]
    starts = np.flatnonzero(np.diff(roles[rows], prepend=-1) | np.diff(actions[rows], prepend=-1))
    sides_by_key = {
        (int(roles[group[0]]), int(actions[group[0]])): sides[group]
        for group in np.split(rows, starts)[1:]
    }
    return sides_by_key, events.role[slot_rows].count_values()


def _iter_usages(own_events: SideEvents, reference_events: SideEvents) -> Iterator[_Usage]:
    """Yield each role and action of `own_events`, by descending game count and then by name."""
    own_sides, own_totals = _count_usage(own_events)
    reference_sides, reference_totals = _count_usage(reference_events)
    roles, actions = own_events.role.values, own_events.action.values
    for role, action in sorted(
        own_sides, key=lambda key: (-len(own_sides[key]), actions[key[1]], roles[key[0]])
    ):
        reference_count = len(reference_sides.get((role, action), ()))
        reference_total = int(reference_totals[role])
        yield _Usage(
            action=actions[action],
            role=roles[role] or None,
            side_indices=own_sides[role, action],
            role_game_count=int(own_totals[role]),
            reference_use=reference_count / reference_total if reference_total else None,
        )


def format_most_frequent(title: str, entries: list[Pick] | list[Ban]) -> str:
    """Return `title` with the most frequent actions over all roles, or "" without `entries`."""
    game_counts: Counter[str] = Counter()
    for entry in entries:
        game_counts[entry.action] += entry.outcomes.games
    most_frequent = game_counts.most_common(_MAX_QUOTED_ACTIONS)
    quoted = [f"{action} ({count:,})" for action, count in most_frequent]
    return f"{title}: {', '.join(quoted)}." if quoted else ""


def format_next_picks(picks: list[Pick]) -> str:
    """Return a sentence with the likeliest of `picks`, or "" if there are fewer than two."""
    likeliest = sorted(picks, key=lambda pick: -pick.chance)[:_MAX_QUOTED_ACTIONS]
    quoted = [f"{pick.action} ({sentences.format_percent(pick.chance)})" for pick in likeliest]
    return f"Likeliest next: {', '.join(quoted)}." if len(quoted) > 1 else ""
