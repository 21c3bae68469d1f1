"""The q-values, intervals, texts and order of a tier list's rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mining.analyses.actions.results import ActionRow
from mining.analyses.actions.rows import PendingRow
from mining.inference.evaluation import GroupEvaluation
from mining.inference.groups import (
    compute_group_sort_key,
    format_group_key,
)
from mining.inference.outcomes import OutcomeCounts
from mining.stats.shrinkage import reconcile_posterior
from mining.stats.significance import SIGNIFICANT_Q_VALUE, compute_q_values
from mining.text import sentences


def finalize_rows(groups: list[list[PendingRow]], view_label: str | None) -> list[ActionRow]:
    """Add Benjamini-Hochberg q-values over all `groups` and texts, and sort each group's rows."""
    evaluations = (pending.evaluation for group in groups for pending in group)
    p_values = [entry.p_value for entry in evaluations if entry and entry.p_value is not None]
    q_values = iter(compute_q_values(np.array(p_values)))
    rows: list[ActionRow] = []
    for group in groups:
        group_rows = []
        for row, without, evaluation, has_both_sides in group:
            tested_row = _apply_test(row, evaluation, q_values) if evaluation else row
            text = _format_row(tested_row, view_label, without, has_both_sides)
            group_rows.append(replace(tested_row, text=text))
        rows += sorted(
            group_rows,
            key=lambda row: (
                compute_group_sort_key(row.label.by),
                row.q_value is None,
                not row.outcomes.games,
                -(row.posterior.estimate or 0),
            ),
        )
    return rows


def _apply_test(
    row: ActionRow, evaluation: GroupEvaluation, q_values: Iterator[float]
) -> ActionRow:
    """Give `row` the next of `q_values` if it was tested, and an interval that agrees with it."""
    q_value = None if evaluation.p_value is None else float(f"{next(q_values):.3g}")
    if evaluation.expected_win_rate is None:
        return replace(row, q_value=q_value)
    posterior = reconcile_posterior(
        row.posterior,
        effect=evaluation.excess_win_rate or 0.0,
        is_significant=None if q_value is None else q_value <= SIGNIFICANT_Q_VALUE,
        expected_win_rate=evaluation.expected_win_rate,
    )
    return replace(row, q_value=q_value, posterior=posterior)


def _format_row(
    row: ActionRow, view_label: str | None, without: OutcomeCounts, has_both_sides: bool
) -> str:
    """State the win rate with and `without` an action, its bans, and any tested estimate."""
    label, ban_count = row.label, row.bans.ban_count
    prefix = ", ".join(filter(None, [label.matchup, format_group_key(label.by)]))
    prefix = prefix and f"{sentences.to_sentence_case(prefix)}: "
    bans = ""
    if ban_count:
        games = f"{sentences.format_count(ban_count, 'game')} ({row.bans.ban_rate:.1%})"
        bans = f"banned in {games}" if has_both_sides else f"banned by that side in {games}"
    if not row.outcomes.games:
        return f"{prefix}{label.action} was {bans}, and not played."
    comparison = ""
    if without.games:
        percent = sentences.format_percent(without.win_rate)
        comparison = f"against {percent} of {without.games:,} without it"
    win_rate = sentences.format_win_rate(row.outcomes, comparison)
    start = f"{prefix}with" if prefix else "With"
    text = f"{start} {label.action}, {view_label or label.faction or 'a side'} {win_rate}."
    if bans:
        text += f" It was {bans}."
    if row.q_value is None:
        return f"{text} These games cannot tell its worth."
    return f"{text} In new games expect {sentences.format_estimate(row.posterior)}."
