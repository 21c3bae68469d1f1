"""The analysis `player`: the scouting report on one player. + is the player's side."""

from dataclasses import replace

from mining.analyses.common.scouting.picks import format_most_frequent, format_next_picks
from mining.analyses.common.scouting.report import (
    DATE_LENGTH,
    Scouting,
    ScoutingResult,
    format_missing_findings,
    get_date_range,
)
from mining.model.filters.selection import select_games
from mining.model.games.players import find_likely_aliases
from mining.model.games.table import Games
from mining.runtime.limits import Budget
from mining.schema.records import Name, declare_field, get_base_fields, record
from mining.text import sentences


@record
class PlayerResult(ScoutingResult):
    player: str
    likely_aliases: list[str] = declare_field(
        "Names that may be the same person. Their games are not in it."
    )


@record
class Player(Scouting):
    """Report a player's picks, openings, signature, strengths and weaknesses"""

    attribute = "player"
    path = "players/{player}/patterns"

    player: Name

    def run(self, games: Games, budget: Budget) -> PlayerResult:
        """Compute the scouting report, and the player's likely aliases."""
        report = self.build_report(games, self.select_sides(games), budget)
        result = PlayerResult(
            **get_base_fields(report, ScoutingResult),
            player=self.player,
            likely_aliases=find_likely_aliases(games, self.player),
        )
        summary = [
            report.summary,
            _format_alias_note(result, games),
            format_most_frequent(f"{self.player}'s most played", report.picks),
            format_next_picks(report.picks),
            format_missing_findings(report),
        ]
        return replace(
            result, summary=" ".join(filter(None, summary)), picks=report.picks[: self.top]
        )


def _format_alias_note(result: PlayerResult, games: Games) -> str:
    """State how many more games the player's likely aliases have, or return "" without any."""
    if not result.likely_aliases:
        return ""
    alias_games = select_games(games, games.finished, {"player": result.likely_aliases}).games
    last_date = get_date_range(games, alias_games)[1] or ""
    is_later = last_date > (result.last_date or last_date)
    until = f", until {last_date[:DATE_LENGTH]}" if is_later else ""
    return (
        f"{' or '.join(result.likely_aliases)} may be the same player, with "
        f"{sentences.format_count(len(alias_games), 'more game')}{until}. "
        "Add an alias to count those too."
    )
