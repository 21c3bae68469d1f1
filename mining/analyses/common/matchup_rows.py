"""Win rates of factions or seats, overall or grouped by attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from mining.inference.deduplication import mark_first_occurrences
from mining.inference.evaluation import GroupEvaluation, compute_expected_win_rate, evaluate_groups
from mining.inference.factions import infer_factions
from mining.inference.findings import TestResult, create_test_result
from mining.inference.game_query import NO_QUERY, GameQuery
from mining.inference.groups import (
    GroupKey,
    build_rosters,
    format_group_key,
    group_sides,
    has_side_attribute,
)
from mining.inference.hypothesis_tests import FamilywiseTest
from mining.inference.matching import unpack_side_flags
from mining.inference.outcomes import OutcomeCounts
from mining.inference.recorded_sides import compute_view_codes, find_recorded_sides
from mining.inference.side_groups import IndexedGroups
from mining.model.counts import compute_wilson_interval, round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.filters.selection import Selection
from mining.model.games.column import DictionaryColumn
from mining.model.games.roster import Roster
from mining.model.games.table import Dataset, Games
from mining.runtime.array_types import Codes, Indices, Mask
from mining.runtime.limits import Budget
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import UNSET, declare_field, declare_inline_field, record
from mining.stats.null_model import NullModel
from mining.stats.shrinkage import PosteriorSummary, reconcile_posterior
from mining.stats.skill import create_information_fraction_function
from mining.text import sentences

MAX_ROWS = 5000
# The fraction of alpha for all kinds of effect together. `imbalances` adds it to its patterns'.
EFFECT_ALPHA_SHARE = 0.6

PairingAttribute = Literal["faction", "side"]
EffectKind = Literal["faction", "side", "map"]


@record
class GroupResults:
    outcomes: OutcomeCounts = declare_inline_field()
    win_rate: float = declare_field("A draw counts as half.")
    win_rate_low: float = declare_field("Of its 95% interval.")
    win_rate_high: float
    adjusted_win_rate: float = declare_field("Between equal players.")
    selection: GameSelection = UNSET


@record
class MatchupRow:
    faction: str | None = declare_field("Or the seat, where there are no factions.")
    against: str | None
    by: GroupKey
    results: GroupResults = declare_inline_field()
    expected: float = declare_field(
        "What these players would win in an even game, or with `by` in the match-up as a whole."
    )
    edge: float = declare_field("win_rate - expected")
    posterior: PosteriorSummary = declare_inline_field()
    test: TestResult = declare_inline_field()
    text: str


@dataclass(frozen=True)
class _RowGroup:
    """The sides that one row counts, each as 2 * game + side, and the values that they share."""

    faction: str | None
    against: str | None
    by: GroupKey
    side_indices: Indices


def list_effect_kinds(data: Dataset) -> list[EffectKind]:
    """Return the kinds of effect that `data` can show. They share EFFECT_ALPHA_SHARE."""
    if not isinstance(data, Games):
        return ["faction"]
    return [kind for kind in get_args(EffectKind) if kind in data.attributes]


def compute_matchup_rows(
    data: Dataset,
    selection: Selection | None = None,
    *,
    by: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
    alpha: float = 0.05,
    between: PairingAttribute | None = None,
    view_label: str | None = None,
    budget: Budget | None = None,
    max_rows: int | None = MAX_ROWS,
    query: GameQuery = NO_QUERY,
) -> list[MatchupRow]:
    """Return a tested win rate for each pair of values of `between`, and each group of `by`.

    `selection` defaults to all finished games, and `between` to the factions, or else the seats.
    A row omits the games that have both sides in it, so a mirror has a row only where a view or
    `by` separates its sides. If `by` has `faction`, a row is one faction's against all others.
    `view_label` is the texts' name for the side in view. The p-values of a table that
    `imbalances` also tests are corrected for all of `list_effect_kinds`, so that both agree.
    `query` lists `selection`, and is narrowed to each row's games.
    """
    is_against_all = "faction" in by and between != "side"
    by = [name for name in by if name != "faction" or not is_against_all]
    games = data if isinstance(data, Games) else None
    if isinstance(data, Games):
        selection = selection or Selection(np.flatnonzero(data.finished), None)
        between = between or ("faction" if "faction" in data.attributes else "side")
        game_indices, views = selection.games, selection.views
        is_included = data.finished[game_indices]
        columns = {name: _take_column(data, name, game_indices) for name in ("faction", between)}
        rosters, separates_sides = (
            build_rosters(data, game_indices, by),
            has_side_attribute(data, by),
        )
    else:
        between = between or "faction"
        game_indices, views = np.arange(len(data)), data.views
        is_included = mark_first_occurrences(data)
        blank = DictionaryColumn.create_blank(len(data), 2)
        columns = {"side": blank, "faction": infer_factions(data) or blank}
        rosters, separates_sides = {}, False
    if views is None:
        views = np.full(len(game_indices), FIRST_SIDE | SECOND_SIDE)
    in_view = side_mask = unpack_side_flags(views)
    # A pair has one row: if both sides are in view, that of the side whose value sorts first.
    needs_exclusive_view = np.zeros_like(in_view)
    if not (separates_sides or is_against_all):
        ranks = _rank_values(columns[between], between)
        side_mask = in_view & (~in_view[:, ::-1] | (ranks < ranks[:, ::-1]))
        if (in_view[:, 0] & in_view[:, 1] & (ranks[:, 0] != ranks[:, 1])).any():
            needs_exclusive_view = ranks > ranks[:, ::-1]
    row_groups = _group_rows(columns[between], side_mask, rosters, is_against_all, max_rows)
    if not row_groups:
        return []

    # A seat may be the recorded side itself, whose effect a second term would split.
    recorded_side_mask = None
    if games is not None and "side" not in games.attributes:
        recorded_side_mask = find_recorded_sides(games, game_indices, None)

    def fit_null_model(view_codes: Codes, omitted_term: str | None) -> NullModel:
        factions = columns["faction"].codes
        return NullModel(
            games, game_indices, factions, view_codes, is_included, adjust_for, omitted_term
        )

    # With a view, the recorded side's term would absorb the win rate that the rows test.
    even_codes = compute_view_codes(
        np.zeros_like(in_view), recorded_side_mask if in_view.all() else None
    )
    null_model = even_model = fit_null_model(even_codes, between)
    alpha_share = 1.0
    if set(by) <= {"map"}:
        alpha_share = EFFECT_ALPHA_SHARE / max(1, len(list_effect_kinds(data)))
    test = FamilywiseTest(alpha, alpha_share=alpha_share)
    if by:
        view_codes = compute_view_codes(in_view, recorded_side_mask)
        null_model = fit_null_model(view_codes, "side" if "side" in by else None)
    elif games is not None:
        compute_fraction = create_information_fraction_function(games, game_indices, even_model)
        test = FamilywiseTest(alpha, compute_fraction, alpha_share)
    groups = IndexedGroups(null_model, [group.side_indices for group in row_groups])
    evaluations = evaluate_groups([groups], budget or Budget(), test=test)
    design_effects = null_model.compute_design_effects(groups.contrasts).tolist()

    def narrow_query(group: _RowGroup) -> GameQuery:
        row_query = query.add_parameters(decisive=True)
        row_query = row_query.restrict(by=query.subset.get("by", {}) | group.by)
        if needs_exclusive_view[divmod(int(group.side_indices[0]), 2)]:
            row_query = row_query.restrict(opponent_in_view=False)
        pair = list(filter(None, [group.faction, group.against]))
        return row_query.restrict_to_pair(between, *pair)

    return [
        _create_row(
            group, evaluation, design_effect, even_model, alpha, view_label, narrow_query(group)
        )
        for group, evaluation, design_effect in zip(
            row_groups, evaluations, design_effects, strict=True
        )
    ]


def _take_column(games: Games, name: str, game_indices: Indices) -> DictionaryColumn:
    """Return the attribute `name` of some games, or a blank column if `games` lack it."""
    column = games.attributes.get(name)
    return column[game_indices] if column else DictionaryColumn.create_blank(len(game_indices), 2)


def _rank_values(column: DictionaryColumn, between: PairingAttribute) -> Codes:
    """Return the rank of each side's value in `column`, shape (game_count, 2).

    Factions sort as in a match-up's name, and seats as they were read.
    """
    if between == "faction":
        return np.argsort(np.argsort(column.values))[column.codes]
    return column.codes


def _group_rows(
    column: DictionaryColumn,
    side_mask: Mask,
    rosters: dict[str, Roster],
    is_against_all: bool,
    max_rows: int | None,
) -> list[_RowGroup]:
    """Group the sides in `side_mask` by their own and their opponent's `column`, and `rosters`."""
    if column.codes.any():
        side_mask = side_mask & column.codes.all(1, keepdims=True)
    blank = DictionaryColumn.create_blank(len(side_mask), 2)
    keys = {
        "faction": Roster.from_column(column),
        "against": Roster.from_column(blank if is_against_all else column[:, ::-1]),
    }
    keys |= {f"by.{name}": roster for name, roster in rosters.items()}
    row_groups = []
    for key, sides in group_sides(np.flatnonzero(side_mask), keys, max_rows):
        # `sides` is sorted, and repeats a side that has several members with the same values.
        sides = sides[np.diff(sides, prepend=-1) > 0]
        is_game_start = np.diff(sides >> 1, prepend=-1, append=-1) != 0
        discordant_sides = sides[is_game_start[:-1] & is_game_start[1:]]
        if len(discordant_sides):
            by = {name: key[f"by.{name}"] for name in rosters}
            row_groups.append(_RowGroup(key["faction"], key["against"], by, discordant_sides))
    return row_groups


def _create_row(
    group: _RowGroup,
    evaluation: GroupEvaluation,
    design_effect: float,
    even_model: NullModel,
    alpha: float,
    view_label: str | None,
    query: GameQuery,
) -> MatchupRow:
    """Build the result row of `group`. `even_model` omits the effect of the faction or seat."""
    outcomes, expected = evaluation.outcomes, evaluation.expected_win_rate
    assert expected is not None
    expected_if_even = compute_expected_win_rate(even_model, group.side_indices)
    effective_games = np.array(outcomes.games / design_effect)
    low, high = map(
        round_ratio, compute_wilson_interval(outcomes.win_rate * effective_games, effective_games)
    )
    test = create_test_result(1.0 if evaluation.p_value is None else evaluation.p_value, alpha)
    edge = outcomes.win_rate - expected
    posterior = reconcile_posterior(
        evaluation.posterior,
        effect=edge,
        is_significant=test.significant,
        expected_win_rate=expected,
    )
    text = (
        f"{_format_record(group, outcomes, expected, view_label)}. "
        f"In new games expect {sentences.format_estimate(posterior)} "
        f"relative to {describe_reference(bool(group.by))}."
    )
    return MatchupRow(
        faction=group.faction,
        against=group.against,
        by=group.by,
        results=GroupResults(
            outcomes=outcomes,
            win_rate=round_ratio(outcomes.win_rate),
            win_rate_low=low,
            win_rate_high=high,
            adjusted_win_rate=round_ratio(_adjust_win_rate(outcomes, expected_if_even)),
            selection=query.create_selection(len(group.side_indices)),
        ),
        expected=round_ratio(expected),
        edge=round_ratio(edge),
        posterior=posterior,
        test=test,
        text=text + (" Chance does not explain it." if test.significant else ""),
    )


def _adjust_win_rate(outcomes: OutcomeCounts, expected: float) -> float:
    """Return 50% plus the excess of the win rate over `expected`, clipped to [0, 1]."""
    return min(max(0.5 + outcomes.win_rate - expected, 0.0), 1.0)


def describe_reference(is_grouped: bool) -> str:
    """Name what a row's edge and estimate are relative to, with or without `by`."""
    return "the match-up as a whole" if is_grouped else "an even game between equal players"


def _format_record(
    group: _RowGroup, outcomes: OutcomeCounts, expected: float, view_label: str | None
) -> str:
    """Format a row as `Zerg won 44 of 62 against Terran (71%, or 65% between equal players)`."""
    prefix = f"{format_group_key(group.by)}: " if group.by else ""
    subject = " as ".join(filter(None, [view_label, group.faction])) or "the side"
    opponent = f" against {group.against}" if group.against else ""
    rates = sentences.format_percent(outcomes.win_rate)
    adjusted_rate = sentences.format_percent(_adjust_win_rate(outcomes, expected))
    if group.by:
        rates += f", against {sentences.format_percent(expected)} expected"
    elif adjusted_rate != rates:
        rates += f", or {adjusted_rate} between equal players"
    return sentences.to_sentence_case(
        f"{prefix}{subject} {sentences.format_outcomes(outcomes)}{opponent} ({rates})"
    )
