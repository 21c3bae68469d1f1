"""The analysis `team`: the scouting report on one team, with its roster and bans."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from mining.analyses.common.scouting.picks import (
    Ban,
    compute_pick_mask,
    count_bans,
    format_most_frequent,
    format_next_picks,
)
from mining.analyses.common.scouting.report import (
    Scouting,
    ScoutingResult,
    format_missing_findings,
    get_date_range,
)
from mining.inference.game_query import GameQuery
from mining.inference.outcomes import OutcomeCounts
from mining.model.filters.game_selection import GameSelection
from mining.model.games.side_events import SideEvents
from mining.model.games.table import Games
from mining.runtime.array_types import Indices
from mining.runtime.limits import Budget
from mining.schema.records import Name, declare_field, declare_inline_field, get_base_fields, record
from mining.text import sentences


@record
class RosterMember:
    player: str
    role: str | None = declare_field("The most frequent one, for this team.")
    outcomes: OutcomeCounts = declare_inline_field()
    first_date: str | None
    last_date: str | None
    text: str
    selection: GameSelection


@record
class TeamResult(ScoutingResult):
    team: str
    roster: list[RosterMember] = declare_field("Those with most games first.")
    bans: list[Ban] = declare_field("By the team, most frequent first.")
    bans_against: list[Ban] = declare_field("By its opponents. The record is the team's.")


@record
class Team(Scouting):
    """Report a team's roster, picks, bans, signature, strengths and weaknesses"""

    attribute = "team"
    csv_list_names = (*Scouting.csv_list_names, "roster", "bans", "bans_against")
    path = "teams/{team}/patterns"

    team: Name

    def run(self, games: Games, budget: Budget) -> TeamResult:
        """Compute the scouting report, the roster, and the bans by and against the team."""
        sides = self.select_sides(games)
        report = self.build_report(games, sides, budget)
        bans, bans_against = (
            count_bans(
                games,
                sides.own_indices,
                sides.reference_indices,
                self.team,
                by_opponent,
                sides.own_query,
            )
            for by_opponent in (False, True)
        )
        summary = [
            report.summary,
            format_most_frequent("Most played", report.picks),
            format_next_picks(report.picks),
            format_most_frequent("Most banned by it", bans),
            format_most_frequent("Most banned against it", bans_against),
            format_missing_findings(report),
        ]
        report = replace(
            report, summary=" ".join(filter(None, summary)), picks=report.picks[: self.top]
        )
        return TeamResult(
            **get_base_fields(report, ScoutingResult),
            team=self.team,
            roster=self._list_roster(games, sides.own_indices, sides.own_query),
            bans=bans[: self.top],
            bans_against=bans_against[: self.top],
        )

    def _list_roster(
        self, games: Games, side_indices: Indices, query: GameQuery
    ) -> list[RosterMember]:
        """Return the known players of `side_indices`, the sides of `query`, most games first."""
        if "player" not in games.attributes:
            return []
        roster, roles = games.attributes.get_roster("player"), self._find_roles(games, side_indices)
        sides_by_player = defaultdict(list)
        for side_index in side_indices.tolist():
            for player in set(roster.get_members(*divmod(side_index, 2))) - {""}:
                sides_by_player[player].append(side_index)
        members = []
        for player, sides in sorted(
            sides_by_player.items(), key=lambda entry: (-len(entry[1]), entry[0])
        ):
            outcomes = OutcomeCounts.from_sides(np.array(sides), games.drawn)
            first_date, last_date = get_date_range(games, np.array(sides) >> 1)
            label = f"{player} ({roles[player]})" if player in roles else player
            members.append(
                RosterMember(
                    player=player,
                    role=roles.get(player),
                    outcomes=outcomes,
                    first_date=first_date,
                    last_date=last_date,
                    text=f"{label} {sentences.format_win_rate(outcomes)}.",
                    selection=query.restrict(by={"player": player}).create_selection(len(sides)),
                )
            )
        return members

    def _find_roles(self, games: Games, side_indices: Indices) -> dict[str, str]:
        """Return the most frequent role of each player who has one in `side_indices`."""
        if "role" not in games.label_names:
            return {}
        assert self.encoding
        pick_mask = compute_pick_mask(games, self.encoding)
        events = SideEvents.from_sides(games, side_indices, pick_mask, None)
        names = games.attributes.get_roster("player").members.values
        counts = Counter(zip(events.player_codes.tolist(), events.role.codes.tolist(), strict=True))
        roles: dict[str, str] = {}
        for (player_code, role_code), _ in counts.most_common():
            if role_code:
                roles.setdefault(names[player_code], events.role.values[role_code])
        return roles
