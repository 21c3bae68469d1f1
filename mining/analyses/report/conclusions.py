"""The memo's conclusions: what each section shows, in a sentence or two."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from mining.analyses.actions.results import ActionRow, ActionsResult
from mining.analyses.common.matchup_rows import MatchupRow
from mining.analyses.compare.results import WinRateChange
from mining.analyses.imbalances.report import ImbalancesResult
from mining.analyses.interactions.report import InteractionsResult
from mining.analyses.matchups import MatchupsResult
from mining.analyses.report.results import Conclusion, PatchChange, ReportSections, SectionName
from mining.inference.draft_actions import ROLE
from mining.stats.significance import SIGNIFICANT_Q_VALUE
from mining.text import sentences

# For each kind of conclusion. The sections have all rows.
_MAX_QUOTED_ROWS = 3

# The fields `significant` and `text` of a Conclusion.
type Statement = tuple[bool | None, str]


def list_conclusions(sections: ReportSections, change_texts: list[str]) -> list[Conclusion]:
    """Return the conclusions of `sections`: match-ups, the patch, effects, then null results.

    `change_texts` describe the patterns of the patch, and name its versions.
    """
    statements: dict[SectionName, Iterable[Statement]] = {
        "matchups": chain(
            _describe_matchups(sections.matchups) if sections.matchups else (),
            map(_describe_advantage, _list_seat_effects(sections)),
        ),
        "patch": _describe_patch(sections.patch, change_texts) if sections.patch else (),
        "by_map": _describe_split(sections.by_map) if sections.by_map else (),
        "by_version": _describe_split(sections.by_version) if sections.by_version else (),
        "by_period": _describe_split(sections.by_period) if sections.by_period else (),
        "tier_list": _describe_tier_list(sections.tier_list) if sections.tier_list else (),
        "interactions": _describe_interactions(sections.interactions)
        if sections.interactions
        else (),
        "findings": _describe_findings(sections.findings) if sections.findings else (),
    }
    conclusions = [
        Conclusion(section=section, significant=is_significant, text=text)
        for section, entries in statements.items()
        for is_significant, text in entries
    ]
    leading = {"matchups", "patch", *(entry.section for entry in conclusions if entry.significant)}
    return sorted(conclusions, key=lambda entry: entry.section not in leading)


def format_summary(conclusions: list[Conclusion], game_count: int) -> str:
    """Name the sections whose `conclusions` state a significant effect, and then the others."""
    games = sentences.format_count(game_count, "game")
    tested = [conclusion for conclusion in conclusions if conclusion.significant is not None]
    if not tested:
        return f"Nothing can be tested in {games}."
    topics = {
        "matchups": "overall win rates",
        "patch": "what the last patch changed",
        "by_map": "win rates by map",
        "by_version": "win rates by version",
        "by_period": "win rates by period",
        "tier_list": "single actions",
        "interactions": "pairs of actions",
        "findings": "patterns of play",
    }
    sections = dict.fromkeys(conclusion.section for conclusion in tested)
    significant = {conclusion.section for conclusion in conclusions if conclusion.significant}
    found = [topics[section] for section in sections if section in significant]
    others = [topics[section] for section in sections if section not in significant]
    verb = "shows" if game_count == 1 else "show"
    if not found:
        return f"{games} {verb} no effect beyond chance in {_join_phrases(others, 'or')}."
    remainder = f", and none in {_join_phrases(others, 'or')}" if others else ""
    return f"{games} {verb} effects beyond chance in {_join_phrases(found)}{remainder}."


def _join_phrases(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Join `phrases` as `a, b and c`."""
    return f" {conjunction} ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _list_significant_rows(result: MatchupsResult) -> list[MatchupRow]:
    """Return the significant rows of `result`, smallest p-value first."""
    rows = [row for row in result.rows if row.test.significant]
    return sorted(rows, key=lambda row: row.test.p_value)


def _describe_matchups(result: MatchupsResult) -> Iterator[Statement]:
    """Name the favoured side of each uneven match-up, or else quote the closest to being one."""
    significant = _list_significant_rows(result)
    yield from map(_describe_advantage, significant[:_MAX_QUOTED_ROWS])
    if len(significant) > _MAX_QUOTED_ROWS:
        yield True, f"In all, {len(significant):,} of {len(result.rows):,} match-ups are uneven."
    if not significant:
        row = min(result.rows, key=lambda row: (row.test.p_value, -row.results.outcomes.games))
        start = "Neither side has an advantage beyond chance:"
        if len(result.rows) > 1:
            start = "No match-up is uneven beyond chance. The nearest case:"
        yield False, f"{start} {_format_matchup_record(row)}."


def _list_seat_effects(sections: ReportSections) -> list[MatchupRow]:
    """Return the seats' significant rows, unless the section `matchups` already has them."""
    matchup_rows = sections.matchups.rows if sections.matchups else []
    pairs = {(row.faction, row.against) for row in matchup_rows}
    effects = sections.findings.effects if sections.findings else []
    rows = [effect.row for effect in effects if effect.kind == "side"]
    return [row for row in rows if (row.faction, row.against) not in pairs][:_MAX_QUOTED_ROWS]


def _describe_advantage(row: MatchupRow) -> Statement:
    """Name the side that the significant `row` favours, with the record."""
    sides = [row.faction or "the side", row.against or "the others"]
    stronger, weaker = sides if row.edge > 0 else sides[::-1]
    verdict = sentences.to_sentence_case(f"{stronger} has an advantage over {weaker}")
    return True, f"{verdict}: {_format_matchup_record(row)}."


def _format_matchup_record(row: MatchupRow) -> str:
    """Format `row` as `Zerg won 44 of 62 (71%) against Terran`, with the adjusted win rate."""
    outcomes, adjusted = row.results.outcomes, row.results.adjusted_win_rate
    comparison = ""
    if row.by:
        comparison = f"where {sentences.format_percent(row.expected)} was expected"
    elif sentences.format_percent(adjusted) != sentences.format_percent(outcomes.win_rate):
        comparison = f"or {sentences.format_percent(adjusted)} between equal players"
    opponent = f" against {row.against}" if row.against else ""
    return (
        f"{row.faction or 'the side'} {sentences.format_win_rate(outcomes, comparison)}{opponent}"
    )


def _describe_split(result: MatchupsResult) -> Iterator[Statement]:
    """Quote the maps, versions or periods in which a match-up differs from its overall rate."""
    [attribute] = result.rows[0].by
    significant = _list_significant_rows(result)
    for row in significant[:_MAX_QUOTED_ROWS]:
        value = row.by[attribute] or "unknown"
        yield True, f"The {attribute} {value} stands out: {_format_matchup_record(row)}."
    if len(significant) > _MAX_QUOTED_ROWS:
        yield True, f"In all, {len(significant):,} win rates by {attribute} stand out."
    if not significant:
        count = len({row.by[attribute] for row in result.rows} - {None})
        values = sentences.format_count(count, attribute)
        yield False, f"No win rate differs beyond chance among {values}."


def _describe_tier_list(result: ActionsResult) -> Iterator[Statement]:
    """Name the strongest and the weakest significant actions, and the most banned ones."""
    significant = sorted(
        (row for row in result.rows if _is_discovery(row.q_value)),
        key=lambda row: -abs(row.posterior.estimate or 0),
    )
    for direction, sign in (("more", 1), ("less", -1)):
        if rows := [row for row in significant if sign * (row.posterior.estimate or 0) > 0]:
            phrases = _join_phrases(list(map(_format_action, rows[:_MAX_QUOTED_ROWS])))
            count = f"{len(rows):,} actions win" if len(rows) > 1 else "One action wins"
            lead = ", led by" if len(rows) > _MAX_QUOTED_ROWS else ":"
            yield True, f"{count} {direction} than chance explains{lead} {phrases}."
    if not significant:
        if tested_count := sum(row.q_value is not None for row in result.rows):
            entries = f"{tested_count:,} tested in the tier list"
            yield False, f"No action wins more or less than chance explains, of {entries}."
        else:
            yield None, "The games are too few to test any action of the tier list."
    banned = {
        (row.label.matchup, row.label.action): row for row in result.rows if row.bans.ban_count
    }
    if rows := sorted(banned.values(), key=lambda row: -(row.bans.ban_count or 0)):
        bans = [
            f"{row.label.action} ({sentences.format_count(row.bans.ban_count or 0, 'game')}"
            f"{f' of {row.label.matchup}' if row.label.matchup else ''})"
            for row in rows[:_MAX_QUOTED_ROWS]
        ]
        yield None, f"Most banned: {_join_phrases(bans)}."


def _is_discovery(q_value: float | None) -> bool:
    """Return whether a row was tested, and its `q_value` is significant."""
    return q_value is not None and q_value <= SIGNIFICANT_Q_VALUE


def _format_action(row: ActionRow) -> str:
    """Format `row` as `Azir as mid (+3.5 points; won 44 of 62)`, with its estimate."""
    label = row.label
    role = f" as {label.by[ROLE]}" if label.by.get(ROLE) else ""
    matchup = f" in {label.matchup}" if label.matchup else ""
    estimate = sentences.format_points(row.posterior.estimate)
    record = sentences.format_outcomes(row.outcomes)
    return f"{label.action}{role}{matchup} ({estimate} points; {record})"


def _describe_interactions(result: InteractionsResult) -> Iterator[Statement]:
    """Quote the largest significant synergy and counter."""
    significant = [row for row in result.rows if _is_discovery(row.q_value)]
    for kind in ("synergy", "counter"):
        if rows := [row for row in significant if row.kind == kind]:
            yield True, f"Largest {kind}. {rows[0].text}"
    if not significant:
        pairs = sentences.format_count(result.tested, "pair")
        yield (
            False,
            f"No synergy or counter stands out among {pairs} of actions.",
        )


def _describe_findings(result: ImbalancesResult) -> Iterator[Statement]:
    """Quote the most significant pattern that is more than a single action, or else any."""
    if not result.patterns:
        patterns = sentences.format_count(result.tested, "pattern")
        yield False, f"Of {patterns} of play, none wins more than chance explains."
        return
    longer = [entry for entry in result.patterns if sum(map(len, entry.finding.pattern.steps)) > 1]
    if longer:
        yield True, longer[0].finding.text
    else:
        text = result.patterns[0].finding.text
        yield True, f"The top findings are single actions, and not combinations. {text}"


def _describe_patch(patch: PatchChange, change_texts: list[str]) -> Iterator[Statement]:
    """State which win rates changed between the two versions, and the largest changes of play."""
    comparison = patch.comparison
    before, after = (
        sentences.format_count(size.games, "game") for size in (comparison.a, comparison.b)
    )
    has_power = any(matchup.detectable_use for matchup in comparison.matchups)
    verdicts: list[str] = []
    if changed := [row for row in comparison.win_rates if row.test.significant]:
        verdicts += map(_format_win_rate_change, changed[:_MAX_QUOTED_ROWS])
    elif comparison.win_rates:
        verdicts.append("no side's win rate changed beyond chance")
    if comparison.patterns:
        verdicts.append("the way that sides play changed")
    elif has_power:
        verdicts.append("no change of play stands out")
    else:
        verdicts.append("the games are too few to show a change of play")
    conjunction = ", but " if comparison.patterns and not changed else ", and "
    start = f"From version {patch.before} ({before}) to {patch.after} ({after})"
    is_tested = comparison.win_rates or comparison.patterns or has_power
    is_significant = bool(changed or comparison.patterns) if is_tested else None
    yield is_significant, f"{start}, {conjunction.join(verdicts)}."
    for text in change_texts[:_MAX_QUOTED_ROWS]:
        yield True, text


def _format_win_rate_change(row: WinRateChange) -> str:
    """Format `row` as `Zerg against Terran went from 48% to 55%`."""
    before, after = (sentences.format_percent(group.outcomes.win_rate) for group in (row.a, row.b))
    opponent = f" against {row.against}" if row.against else ""
    return f"{row.faction or 'the selected side'}{opponent} went from {before} to {after}"
