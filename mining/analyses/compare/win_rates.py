"""The change in a match-up's win rate from group a to group b."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mining.analyses.common.comparison_groups import GroupNames
from mining.analyses.common.grouping import group_indices
from mining.analyses.common.matchup_rows import GroupResults, PairingAttribute
from mining.analyses.common.stratified_model import StratumCodes, fit_stratified_model
from mining.analyses.compare.changes import score_win_rate_change
from mining.analyses.compare.evidence import ClusterScores
from mining.analyses.compare.results import WinRateChange
from mining.analyses.compare.stratum_data import StratumData
from mining.inference.evaluation import compute_expected_win_rate
from mining.inference.findings import TestResult
from mining.inference.groups import compute_group_sort_key
from mining.inference.matching import compute_side_contrast
from mining.inference.outcomes import OutcomeCounts
from mining.inference.recorded_sides import compute_view_codes, find_recorded_sides
from mining.inference.side_groups import IndexedGroups
from mining.model.counts import compute_wilson_interval, round_ratio
from mining.runtime.array_types import Contrasts
from mining.text import sentences


class _Subject(NamedTuple):
    """The sides of one faction or seat against another, in the stratum of `data`."""

    data: StratumData
    between: PairingAttribute
    faction: str | None
    against: str | None
    contrast: Contrasts  # By game: 1 for the first side, -1 for the second, or 0 for neither.


@dataclass(frozen=True)
class WinRatePair:
    """One faction's or seat's results in both groups, with the scores of the difference."""

    matchup: str | None
    faction: str | None
    against: str | None
    a: GroupResults
    b: GroupResults
    scores: ClusterScores

    def create_record(self, test: TestResult, names: GroupNames | None) -> WinRateChange:
        """Build the result record. `names` are the groups' players or teams, if they have one."""
        outcomes_a, outcomes_b = self.a.outcomes, self.b.outcomes
        a, b = sentences.format_win_rate(outcomes_a), sentences.format_win_rate(outcomes_b)
        prefix = f"{self.matchup}: " if self.matchup else ""
        faction = sentences.to_sentence_case(self.faction or "the chosen side")
        if names and names.b != names.a:
            b = f"{names.b} {b}"
        conclusion = "do not explain" if test.significant else "can explain"
        return WinRateChange(
            test=test,
            matchup=self.matchup,
            faction=self.faction,
            against=self.against,
            a=self.a,
            b=self.b,
            win_rate_change=round_ratio(outcomes_b.win_rate - outcomes_a.win_rate),
            text=f"{prefix}{names.a if names else faction} {a} in a, and {b} in b. "
            f"Chance and the players' strength {conclusion} the difference.",
        )


def compare_win_rates(batch: Sequence[StratumData]) -> list[list[WinRatePair]]:
    """Return the pairs of win rates in each stratum of `batch`, which shares its null models."""
    subjects = [
        subject for data in batch for subject in sorted(_iter_subjects(data), key=_compute_sort_key)
    ]
    pairs: dict[StratumData, list[WinRatePair]] = {data: [] for data in batch}
    # Subjects of one stratum, such as several pairs of seats, have the same null model.
    strata = list(dict.fromkeys(subject.data for subject in subjects))
    if not strata:
        return list(pairs.values())
    games, spec = strata[0].games, strata[0].balance_spec
    null_model, first_rows = fit_stratified_model(
        games, list(map(_read_codes, strata)), spec.adjust_for or (), strata[0].population_indices
    )
    # The tests of balance start with group a, whose skill fit is then the cached one.
    results_b, results_a = (_measure_group(strata, subjects, is_b) for is_b in (True, False))
    rows_by_stratum = dict(zip(strata, first_rows, strict=True))
    for subject, a, b in zip(subjects, results_a, results_b, strict=True):
        data, _, faction, against, contrast = subject
        rows = slice(rows_by_stratum[data], rows_by_stratum[data] + len(contrast))
        scores = score_win_rate_change(data.rows, contrast, data.stratum.in_b, null_model, rows)
        pairs[data].append(WinRatePair(data.stratum.matchup, faction, against, a, b, scores))
    return list(pairs.values())


def _iter_subjects(data: StratumData) -> Iterator[_Subject]:
    """Yield the faction, the compared sides, or else the seats that have games in both groups.

    A mirror has none unless the groups select sides.
    """
    stratum, attributes = data.stratum, data.games.attributes
    has_view = stratum.selection.views is not None
    between: PairingAttribute = "faction" if has_view or "faction" in attributes else "side"
    codes, side_mask = data.get_attribute_codes(between), stratum.side_mask
    names = attributes[between].values if between in attributes else [""]
    for mask in stratum.group_masks:
        if codes[mask].any():  # Then the group's games with an unknown value are omitted.
            side_mask = side_mask & (~mask | (codes[:, 0] > 0) & (codes[:, 1] > 0))[:, None]
    pair_codes = codes * np.int64(len(names)) + codes[:, ::-1]
    for pair_code, sides in group_indices((pair_codes + 1).ravel() * side_mask.ravel()).items():
        code, opposing_code = divmod(pair_code - 1, len(names))
        name, opposing_name = names[code], names[opposing_code]
        # Without a view, a pair is listed once: factions by name, and seats as they were read.
        is_first = name < opposing_name if between == "faction" else code < opposing_code
        if pair_code and (has_view or is_first):
            contrast = compute_side_contrast(sides, len(codes))
            if all(contrast[mask].any() for mask in stratum.group_masks):
                yield _Subject(data, between, name or None, opposing_name or None, contrast)


def _compute_sort_key(subject: _Subject) -> list[tuple[bool, Any]]:
    return compute_group_sort_key({"faction": subject.faction, "against": subject.against})


def _read_codes(data: StratumData) -> StratumCodes:
    """Return the terms of the null model of both groups of a stratum."""
    game_indices = data.stratum.selection.games
    is_recorded = find_recorded_sides(data.games, game_indices, data.balance_spec.encoding or None)
    view_codes = compute_view_codes(data.stratum.side_mask, is_recorded)
    return StratumCodes(game_indices, data.faction_codes, view_codes)


def _read_group_codes(data: StratumData, is_b: bool) -> StratumCodes:
    """Return the terms of an even game in one group of a stratum, as `matchups` has them."""
    stratum, games, mask = data.stratum, data.games, data.stratum.group_masks[is_b]
    game_indices, in_view, is_recorded = (
        stratum.selection.games[mask],
        stratum.side_mask[mask],
        None,
    )
    if in_view.all() and "side" not in games.attributes:
        is_recorded = find_recorded_sides(games, game_indices, None)
    view_codes = compute_view_codes(np.zeros_like(in_view), is_recorded)
    return StratumCodes(game_indices, data.get_attribute_codes("faction")[mask], view_codes)


def _measure_group(
    strata: list[StratumData], subjects: list[_Subject], is_b: bool
) -> list[GroupResults]:
    """Return the results of each of `subjects` in group a or b of `strata`."""
    games, between = strata[0].games, subjects[0].between
    even_model, first_rows = fit_stratified_model(
        games,
        [_read_group_codes(data, is_b) for data in strata],
        strata[0].balance_spec.adjust_for or (),
        strata[0].population_indices,
        omitted_term=between,
    )
    rows_by_stratum, side_groups = dict(zip(strata, first_rows, strict=True)), []
    for data, *_, contrast in subjects:
        group_contrast = contrast[data.stratum.group_masks[is_b]]
        rows = np.flatnonzero(group_contrast)
        side_groups.append(2 * (rows_by_stratum[data] + rows) + (group_contrast[rows] < 0))
    contrasts = IndexedGroups(even_model, side_groups).contrasts
    design_effects = even_model.compute_design_effects(contrasts).tolist()
    results = []
    for subject, sides, design_effect in zip(subjects, side_groups, design_effects, strict=True):
        outcomes = OutcomeCounts.from_sides(sides, even_model.is_draw)
        effective_games = np.array(outcomes.games / design_effect)
        low, high = compute_wilson_interval(outcomes.win_rate * effective_games, effective_games)
        excess = outcomes.win_rate - compute_expected_win_rate(even_model, sides)
        query = subject.data.stratum.group_queries[is_b].add_parameters(decisive=True)
        query = query.restrict_to_pair(between, *filter(None, [subject.faction, subject.against]))
        group_results = GroupResults(
            outcomes=outcomes,
            win_rate=round_ratio(outcomes.win_rate),
            win_rate_low=round_ratio(low),
            win_rate_high=round_ratio(high),
            adjusted_win_rate=round_ratio(min(max(0.5 + excess, 0.0), 1.0)),
            selection=query.create_selection(len(sides)),
        )
        results.append(group_results)
    return results
