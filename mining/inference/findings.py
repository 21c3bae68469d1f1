"""The records that the results of analyses are composed of."""

from dataclasses import replace

from mining.inference.outcomes import OutcomeCounts
from mining.model.counts import Counts
from mining.model.filters.game_selection import GameSelection
from mining.model.games.table import Dataset, Games
from mining.model.items import Steps
from mining.schema.records import UNSET, declare_field, declare_inline_field, record
from mining.stats.shrinkage import PosteriorSummary, reconcile_posterior

EXAMPLE_COUNT = 3

# The faction or seat of "+" and of "-".
SideNames = dict[str, str | None]
SIDE_NAMES_DESCRIPTION = (
    "For + and -, the faction or seat that it had in nearly all matching games, or null."
)


@record
class Example:
    game: str | int = declare_field("Its id, or in encoded data its position from 1.")
    won: bool = UNSET
    drawn: bool = declare_field("Only for a draw.", default=UNSET)
    player: str = UNSET
    opponent: str = UNSET
    map: str = UNSET
    date: str = UNSET


@record
class Match:
    example: Example = declare_inline_field()
    times: list[int] = declare_field("The step times of the pattern's earliest match.")
    seconds: list[float] = declare_field("When those steps start.", default=UNSET)
    turns: list[float] = declare_field("The same, where the clock counts turns.", default=UNSET)


@record
class Tally:
    counts: Counts = declare_inline_field()
    draws: int = declare_field(
        "Drawn games that contain it. They are in no other count.", default=UNSET
    )
    selection: GameSelection = declare_field("The games with it, draws included.", default=UNSET)


@record
class PatternRates:
    """A pattern's win rate against the null model. Data without sides leaves all fields unset."""

    posterior: PosteriorSummary = declare_inline_field(default_factory=PosteriorSummary)
    decisive: int = declare_field(
        "Games in which only one side played it, with draws.", default=UNSET
    )
    win_rate: float | None = declare_field("A draw counts as half.", default=UNSET)
    expected: float | None = declare_field("Those sides' win rate by the baseline.", default=UNSET)
    edge: float | None = declare_field("win_rate - expected", default=UNSET)
    gap: float | None = declare_field(
        "The adjusted difference in win rate with it and without it.", default=UNSET
    )


@record
class PatternDescription:
    """What every analysis shows of a pattern."""

    tally: Tally = declare_inline_field()
    steps: Steps
    rates: PatternRates = declare_inline_field()
    games: int = declare_field("That contain it, for either side.")
    matchup: str = UNSET
    players: int | None = declare_field("How many played it.", default=UNSET)
    typical_end: float | None = declare_field(
        "The median end of its last step, on the games' clock.", default=UNSET
    )
    examples: list[Match]


@record
class TestResult:
    p_value: float = declare_field("Corrected for the whole search.")
    significant: bool


@record
class Finding:
    pattern: PatternDescription = declare_inline_field()
    test: TestResult = declare_inline_field()
    text: str
    side_names: SideNames = declare_field(SIDE_NAMES_DESCRIPTION)


@record
class Expectation:
    faction: str
    against: str
    expected: float


@record
class SeatExpectation:
    side: str
    against: str
    expected: float


@record
class AboutBaseline:
    uses: list[str] = declare_field("What was adjusted for.")
    factions: list[Expectation]
    sides: list[SeatExpectation]


def create_example(data: Dataset, game_index: int, side: int) -> Example:
    """Describe one game of `data` from the viewpoint of `side`, which is 0 for the winner."""
    if not isinstance(data, Games):
        return Example(game=game_index + 1, won=side == 0 if data.sided else UNSET)

    def get_attribute(name: str, side: int) -> str:
        column = data.attributes.get(name)
        return column.values[column.codes[game_index, side]] if column else UNSET

    return Example(
        game=data.ids[game_index],
        won=side == 0 and not data.drawn[game_index] if data.sided else UNSET,
        drawn=bool(data.drawn[game_index]) or UNSET,
        player=get_attribute("player", side),
        opponent=get_attribute("player", 1 - side),
        map=get_attribute("map", side),
        date=get_attribute("date", side),
    )


def create_test_result(p_value: float, alpha: float) -> TestResult:
    """Pair a corrected `p_value` with whether it is significant at level `alpha`."""
    return TestResult(p_value=float(p_value), significant=bool(p_value <= alpha))


def reconcile_rates(rates: PatternRates, test: TestResult) -> PatternRates:
    """Return `rates` with an estimate and an interval that agree with `test`."""
    if not (isinstance(rates.edge, float) and isinstance(rates.expected, float)):
        return rates
    posterior = reconcile_posterior(
        rates.posterior,
        effect=rates.edge,
        is_significant=test.significant,
        expected_win_rate=rates.expected,
    )
    return replace(rates, posterior=posterior)


def count_discordant_outcomes(tally: Tally, rates: PatternRates) -> OutcomeCounts:
    """Return a pattern's record in the games where exactly one side played it."""
    counts = tally.counts
    wins, losses = counts.support - counts.both, counts.dual_support - counts.both
    return OutcomeCounts.from_counts(wins, rates.decisive - wins - losses, losses)
