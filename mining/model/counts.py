"""A pattern's support counts, and the ratios derived from them."""

from typing import Any

import numpy as np

from mining.runtime.array_types import FloatArray, IntArray
from mining.runtime.native import COUNT_COLUMNS
from mining.schema.records import UNSET, declare_field, record

# The two-sided 95% quantile of the standard normal distribution.
Z_95 = 1.959963984540054
RATIO_DECIMALS = 4


@record
class Counts:
    """A pattern's support and balance. Data without sides has only `support`."""

    support: int = declare_field("Sequences that contain it: games that + won.")
    dual_support: int = declare_field("Games where + played it and lost.", default=UNSET)
    both: int = declare_field("Games that contain the pattern and its dual.", default=UNSET)
    balance: float | None = declare_field("support / (support + dual_support)", default=UNSET)
    balance_low: float | None = UNSET
    balance_high: float | None = UNSET


def build_counts(row: IntArray, sided: bool = True) -> Counts:
    """Return the record for one `row` of (support, dual support, both), with rounded ratios."""
    support, dual_support, both = row.tolist()
    if not sided:
        return Counts(support=support)
    if not support + dual_support:
        balance = low = high = None
    else:
        balance, low, high = map(round_ratio, compute_balances(row[None])[0])
    return Counts(
        support=support,
        dual_support=dual_support,
        both=both,
        balance=balance,
        balance_low=low,
        balance_high=high,
    )


def compute_wilson_interval(wins: FloatArray, games: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the 95% Wilson score bounds of `wins` / `games`, elementwise. 0 / 0 gives 0 and 1."""
    center = wins + Z_95**2 / 2
    half_width = Z_95 * np.sqrt(wins * (games - wins) / np.maximum(games, 1) + Z_95**2 / 4)
    return (center - half_width) / (games + Z_95**2), (center + half_width) / (games + Z_95**2)


def compute_balances(counts: IntArray) -> FloatArray:
    """Return each pattern's balance and its 95% bounds, shape (pattern_count, 3).

    Rows of `counts` start with support, dual support and both. Only discordant games, where one
    side alone played the pattern, are uncertain, so the Wilson interval is computed on those.
    """
    support, dual_support, both = counts[:, : len(COUNT_COLUMNS)].astype(np.float64).T
    totals = np.maximum(support + dual_support, 1)
    discordant_counts = support + dual_support - 2 * both
    low, high = compute_wilson_interval(support - both, discordant_counts)
    numerators = [support, both + low * discordant_counts, both + high * discordant_counts]
    return np.stack(numerators, 1) / totals[:, None]


def compute_rule_metrics(counts: IntArray) -> FloatArray:
    """Return each rule's confidence and lift, shape (rule_count, 2), from rows of RULE_COLUMNS."""
    joint, antecedent, consequent, total = counts[:, len(COUNT_COLUMNS) :].astype(np.float64).T
    return np.stack([joint / antecedent, joint * total / (antecedent * consequent)], 1)


def round_ratio(ratio: Any) -> float:
    """Round `ratio` to RATIO_DECIMALS for output. Negative zero becomes zero."""
    return round(float(ratio), RATIO_DECIMALS) + 0.0
