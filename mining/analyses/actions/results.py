"""The result records of `actions`."""

from mining.inference.groups import (
    GroupKey,
)
from mining.inference.outcomes import OutcomeCounts
from mining.model.filters.game_selection import GameSelection
from mining.schema.records import UNSET, declare_field, declare_inline_field, record
from mining.stats.shrinkage import PosteriorSummary


@record
class ActionLabel:
    matchup: str | None
    by: GroupKey
    action: str
    faction: str | None = declare_field("Or the seat, where only one plays it.")


@record
class BanRates:
    """Shares of the games with actions. Every field is null if the dataset has no bans."""

    ban_count: int | None = declare_field("Games in which a side of the row's group banned it.")
    ban_rate: float | None = declare_field("Their share of the games with actions.")
    presence_rate: float | None = declare_field("The share in which it was played or banned.")


@record
class ActionRow:
    """`games` counts sides, so a game counts twice if both sides played the action."""

    label: ActionLabel = declare_inline_field()
    outcomes: OutcomeCounts = declare_inline_field()
    win_rate: float | None = declare_field("A draw counts as half. Null if it was only banned.")
    use: float = declare_field("Of the sides that could have played it, in games with actions.")
    without: float | None = declare_field("The win rate of those that did not.")
    bans: BanRates = declare_inline_field()
    decisive: int = declare_field("Games in which only one side played it. The edge is of these.")
    edge: float | None = declare_field("Their win rate, less the baseline's expectation.")
    gap: float | None = declare_field("The adjusted difference in win rate with it and without it.")
    posterior: PosteriorSummary = declare_inline_field()
    q_value: float | None = declare_field(
        "The share of chance findings among rows at least as strong."
    )
    typical_time: float | None = declare_field("The median of its first time, on the games' clock.")
    text: str
    selection: GameSelection = UNSET
    ban_selection: GameSelection = declare_field("Of `ban_count`, if above 0.", default=UNSET)


@record
class ActionsResult:
    summary: str
    rows: list[ActionRow]
    games: int
    until: float | None
    selection: GameSelection = UNSET
