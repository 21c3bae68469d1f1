"""The two sides of a replay, each of one player or several."""

from collections.abc import Container, Mapping
from statistics import fmean
from typing import Any

from mining.model.games.column import MEMBER_SEPARATOR
from mining.starcraft.replay_format import LEAGUE


class UnusableReplayError(Exception):
    """A replay must be skipped. The message is the reason, for the user."""


def find_winners_and_losers(
    players: Mapping[int, Any], ids_with_base: Container[int]
) -> list[list[int]]:
    """Return the ids of the winning `players`, then of the losing ones.

    Some tournaments list observers as players: they have no result, and are not in
    `ids_with_base`. Raises UnusableReplayError unless there are two sides and one has won.
    """
    won, lost = ([id for id, p in players.items() if p.result == r] for r in ("Win", "Loss"))
    active_ids = [id for id in players if id in won + lost or id in ids_with_base]
    if len(won) == len(lost) == 1 and len(active_ids) == 2:
        return [won, lost]
    # Old replays record no bases. A player who left early may have no result, or a loss.
    if not ids_with_base:
        active_ids = list(players)
    if len(active_ids) <= 2:
        raise UnusableReplayError("It has no winner and loser.")
    teams: dict[int, list[int]] = {}
    for id in active_ids:
        teams.setdefault(players[id].team_id, []).append(id)
    if len(teams) != 2:
        raise UnusableReplayError("It is a free-for-all, or has other than two teams.")
    # A replay ends when its saver leaves. If the rest of their team had left, the others won.
    winners, losers = sorted(
        teams.values(), key=lambda team: (set(won).isdisjoint(team), set(lost).issuperset(team))
    )
    if not won and (set(lost).issuperset(winners) or not set(lost).issuperset(losers)):
        raise UnusableReplayError("It is a team game that was saved before either team had won.")
    if not set(won).isdisjoint(losers):
        raise UnusableReplayError("Both of its teams have a winner.")
    return [winners, losers]


def merge_member_attributes(members: list[dict[str, str]]) -> dict[str, str]:
    """Return a side's attributes from its `members`: names are listed, numbers averaged."""
    members = sorted(members, key=lambda member: (member["player"].casefold(), member["account"]))
    values = {name: [member[name] for member in members] for name in members[0]}
    return {
        "player": _join_members(values["player"]),
        "account": _join_members(values["account"]),
        "faction": "+".join(sorted(values["faction"])),
        "apm": _compute_mean(values["apm"]),
        LEAGUE: values[LEAGUE][0] if len(set(values[LEAGUE])) == 1 else "",
        "rating": _compute_mean(values["rating"]),
    }


def _join_members(values: list[str]) -> str:
    """Return `values` as one cell, which is empty if they all are."""
    return MEMBER_SEPARATOR.join(values) if any(values) else ""


def _compute_mean(values: list[str]) -> str:
    """Return the rounded mean of the nonempty integer `values` as text, or "" if there is none."""
    numbers = [int(value) for value in values if value]
    return str(round(fmean(numbers))) if numbers else ""
