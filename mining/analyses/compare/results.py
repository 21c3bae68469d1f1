"""The result records of `compare`."""

from typing import Literal

from mining.analyses.common.matchup_rows import GroupResults
from mining.inference.findings import (
    SIDE_NAMES_DESCRIPTION,
    PatternRates,
    SideNames,
    Tally,
    TestResult,
)
from mining.model.filters.game_selection import GameSelection
from mining.model.games.clock import Clock
from mining.model.items import Steps
from mining.schema.records import UNSET, declare_field, declare_inline_field, record

ChangeKind = Literal["use", "timing", "balance"]


@record
class InGroup:
    """A pattern in one group. Only a change of balance sets `rates`."""

    tally: Tally = declare_inline_field()
    rates: PatternRates = declare_inline_field(default_factory=PatternRates)
    # Every kind of change has it, so it overrides the optional key of `rates`.
    win_rate: float | None = declare_field("Where only one side played it. A draw counts as half.")
    games: int = declare_field("Of the group in this match-up, with or without the pattern.")
    use: float = declare_field("The share of the games that contain it.")
    median_time: float = declare_field(
        "For a change of timing: when a side first plays it.", default=UNSET
    )


@record
class Difference:
    test: TestResult = declare_inline_field()
    steps: Steps
    matchup: str | None
    change: ChangeKind
    a: InGroup
    b: InGroup
    use_change: float
    balance_change: float | None
    edge_change: float = declare_field(
        "For a change of balance: beyond the baselines.", default=UNSET
    )
    time_change: float = declare_field("For a change of timing: of the median.", default=UNSET)
    side_names: SideNames = declare_field(SIDE_NAMES_DESCRIPTION)


@record
class Change:
    difference: Difference = declare_inline_field()
    text: str
    variants: list[Difference]


@record
class GroupSize:
    games: int = declare_field("That were compared.")
    left_out: int = declare_field("In match-ups that the other group lacks.")
    selection: GameSelection
    left_out_selection: GameSelection


@record
class Shared:
    """How many players or maps each group has, and how many are in both."""

    a: int
    b: int
    both: int
    share: float = declare_field(
        "1 where the groups have the same mix, 0 where they share nothing."
    )


@record
class Overlap:
    games: int = declare_field("That both filters select. They are left out.")
    players: Shared | None
    maps: Shared | None
    selection: GameSelection


@record
class WinRateChange:
    test: TestResult = declare_inline_field()
    matchup: str | None
    faction: str | None = declare_field("Whose results these are. Or the seat, without factions.")
    against: str | None
    a: GroupResults
    b: GroupResults
    win_rate_change: float
    text: str


@record
class ComparedMatchup:
    matchup: str | None
    faction: str | None = declare_field("Where only one faction's side counts.")
    a: int
    b: int
    detectable_use: float | None = declare_field(
        "The change in a common action's use that would show four times in five."
    )
    detectable_gap: float | None = declare_field("The same for its gap in win rate.")
    a_selection: GameSelection
    b_selection: GameSelection


@record
class CompareResult:
    summary: str
    win_rates: list[WinRateChange]
    patterns: list[Change]
    a: GroupSize
    b: GroupSize
    until: float | None = declare_field("For who wins.")
    use_until: float | None = declare_field("For use and timing.")
    clock: Clock
    tested: int
    resampled_by: Literal["player", "game"]
    overlap: Overlap
    matchups: list[ComparedMatchup]
