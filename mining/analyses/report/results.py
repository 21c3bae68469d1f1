"""The result records of `report`."""

from typing import Literal

from mining.analyses.actions.results import ActionsResult
from mining.analyses.compare.results import CompareResult
from mining.analyses.imbalances.report import ImbalancesResult
from mining.analyses.interactions.report import InteractionsResult
from mining.analyses.matchups import MatchupsResult
from mining.model.filters.game_selection import GameSelection
from mining.schema.records import UNSET, Json, declare_field, declare_inline_field, record

SectionName = Literal[
    "matchups",
    "by_map",
    "by_version",
    "by_period",
    "tier_list",
    "interactions",
    "findings",
    "patch",
]


@record
class PatchChange:
    before: str = declare_field("The version that is the group `a` of `comparison`.")
    after: str = declare_field("The version that is its group `b`.")
    omitted_versions: list[str] = declare_field("Later than `before`, but with too few games.")
    comparison: CompareResult


@record
class ReportSections:
    """A section is null exactly if it is listed in `skipped`."""

    matchups: MatchupsResult | None = None
    by_map: MatchupsResult | None = None
    by_version: MatchupsResult | None = None
    by_period: MatchupsResult | None = None
    tier_list: ActionsResult | None = None
    interactions: InteractionsResult | None = None
    findings: ImbalancesResult | None = None
    patch: PatchChange | None = None


@record
class Conclusion:
    section: SectionName = declare_field("The section that has the evidence.")
    significant: bool | None = declare_field(
        "Whether its test found an effect. Null without a test."
    )
    text: str


@record
class SkippedSection:
    section: SectionName
    reason: str


@record
class ReportResult:
    summary: str
    conclusions: list[Conclusion]
    games: int
    sections: ReportSections = declare_inline_field()
    skipped: list[SkippedSection]
    specs: dict[str, Json] = declare_field("By section, the effective request of its analysis.")
    selection: GameSelection = UNSET
