"""Lists the players or the teams of a dataset, with their records and strengths."""

import math

import numpy as np

from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.games.players import (
    PlayerSummary,
    TeamSummary,
    list_player_summaries,
    list_team_summaries,
)
from mining.model.games.table import Games
from mining.schema.records import declare_field, declare_inline_field, record
from mining.stats.strength import estimate_strengths


@record
class Strength:
    strength: float | None = declare_field(
        "The expected score of its sides against an average side, from 0 to 1.", default=None
    )
    strength_low: float | None = declare_field("Of its 95% interval.", default=None)
    strength_high: float | None = None


@record
class PlayerStanding:
    summary: PlayerSummary = declare_inline_field()
    estimate: Strength = declare_inline_field()
    selection: GameSelection


@record
class TeamStanding:
    summary: TeamSummary = declare_inline_field()
    estimate: Strength = declare_inline_field()
    selection: GameSelection


def list_player_standings(
    games: Games, offset: int, limit: int, search: str
) -> tuple[list[PlayerStanding], int]:
    """As `list_player_summaries`, with each player's strength."""
    summaries, total = list_player_summaries(games, offset, limit, search)
    selections = _list_selections(games, "player", [summary.player for summary in summaries])
    return [
        PlayerStanding(
            summary=summary,
            estimate=_get_strength(games, "player", summary.player),
            selection=selection,
        )
        for summary, selection in zip(summaries, selections, strict=True)
    ], total


def list_team_standings(
    games: Games, offset: int, limit: int, search: str
) -> tuple[list[TeamStanding], int]:
    """As `list_team_summaries`, with each team's strength."""
    summaries, total = list_team_summaries(games, offset, limit, search)
    selections = _list_selections(games, "team", [summary.team for summary in summaries])
    return [
        TeamStanding(
            summary=summary,
            estimate=_get_strength(games, "team", summary.team),
            selection=selection,
        )
        for summary, selection in zip(summaries, selections, strict=True)
    ], total


def _list_selections(games: Games, attribute: str, names: list[str]) -> list[GameSelection]:
    """Return the games of each of `names`, values of `attribute`, also those without a result."""
    roster = games.attributes.get_roster(attribute)
    members, value_count = roster.members, len(roster.members.values)
    codes = [members.casefolded_codes[name.casefold()] for name in names]
    rows = np.flatnonzero(np.isin(members.codes, np.array(codes, int)))
    # A name can occur several times in a game: on both sides, or twice in a team.
    keys = np.sort((roster.side_indices[rows] >> 1) * np.int64(value_count) + members.codes[rows])
    distinct_keys = keys[np.diff(keys, prepend=-1) > 0]
    game_counts = np.bincount(distinct_keys % value_count, minlength=value_count)
    parameter = "view" if games.sided else "where"
    return [
        GameSelection(games=int(game_counts[code]), query={parameter: {attribute: name}})
        for name, code in zip(names, codes, strict=True)
    ]


def _get_strength(games: Games, attribute: str, name: str) -> Strength:
    """Return the strength of the value `name` of `attribute`. It is null without a fitted game."""
    code = games.attributes.get_roster(attribute).members.casefolded_codes[name.casefold()]
    strength, low, high = estimate_strengths(games)[attribute][code].tolist()
    if math.isnan(strength):
        return Strength()
    return Strength(
        strength=round_ratio(strength),
        strength_low=round_ratio(low),
        strength_high=round_ratio(high),
    )
