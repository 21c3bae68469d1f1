"""The table of all tested pairs of a selection, from which `interactions` takes its rows.

The entry point is `build_pair_table`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy from scipy import sparse
lazy from scipy.special import ndtr

from mining.analyses.common.grouping import group_indices
from mining.analyses.common.subtasks import Subtask, run_subtasks
from mining.analyses.interactions.series import adjust_for_series
from mining.inference.matchup_samples import SampleLoader
from mining.inference.parts.pair_effects import (
    PAIR_KINDS,
    PairEffects,
    fit_pair_effects,
    list_pairs,
)
from mining.inference.parts.side_actions import SideActions
from mining.model.items import Item
from mining.runtime.array_types import AnyArray, FloatArray, Indices, IntArray, Mask
from mining.runtime.limits import Budget
from mining.schema.records import Json
from mining.stats.shrinkage import MixturePrior, PosteriorSummary, reconcile_posterior
from mining.stats.significance import SIGNIFICANT_Q_VALUE, compute_q_values
from mining.stats.sparse_rows import compute_gram_matrix

SYNERGY, COUNTER = map(PAIR_KINDS.index, ("synergy", "counter"))
OUTCOME_FIELDS = ("wins", "draws", "losses")
POSTERIOR_FIELDS = ("estimate", "estimate_low", "estimate_high")
# `sample` indexes `PairTable.samples`, `kind` PAIR_KINDS, and both actions that sample's `items`.
# A pair is reversible if it is also the only test of `other_action` with or against `action`.
# `both` counts the games in which each side has the pair, and which the outcomes count twice.
PAIR_DTYPE = np.dtype(
    [
        *((name, "<i4") for name in ("sample", "kind", "action", "other_action", *OUTCOME_FIELDS)),
        *((name, "<f8") for name in ("edge", "standard_error", "q_value", *POSTERIOR_FIELDS)),
        ("both", "<i4"),
        ("is_reversible", "?"),
    ]
)


@dataclass(frozen=True)
class PairedSample:
    """The description of one match-up's sample."""

    matchup: str | None
    game_count: int
    items: list[Item]  # The paired actions, each with the side "+".
    is_truncated: bool  # Whether some actions were too infrequent to be paired.
    has_opposing_actions: bool  # Whether both sides have an action in some game.
    subset: dict[str, Json]  # The conditions that narrow the request's query to the match-up.


@dataclass(frozen=True)
class PairTable:
    """All tested pairs. Its fields have types that msgspec serializes."""

    samples: list[PairedSample]
    pair_bytes: bytes

    @property
    def pairs(self) -> AnyArray:
        """The pairs, as a read-only array of PAIR_DTYPE."""
        return np.frombuffer(self.pair_bytes, PAIR_DTYPE)


def build_pair_table(loaders: list[SampleLoader], budget: Budget) -> PairTable:
    """Fit the pairs of each sample of `loaders`, and compute q-values over all of them together."""
    subtasks = [
        Subtask(loader.game_count, partial(_fit_sample_pairs, index, loader))
        for index, loader in enumerate(loaders)
    ]
    descriptions, blocks, priors = zip(*run_subtasks(subtasks, budget), strict=True)
    pairs = np.concatenate(blocks)
    p_values = 2 * ndtr(-np.abs(pairs["edge"]) / pairs["standard_error"])
    pairs["q_value"] = [float(f"{q_value:.3g}") for q_value in compute_q_values(p_values)]
    family_codes = pairs["sample"].astype(np.int64) * len(PAIR_KINDS) + pairs["kind"]
    for family_code, rows in group_indices(family_codes).items():
        index, kind = divmod(family_code, len(PAIR_KINDS))
        posteriors = _summarize_posteriors(pairs[rows], priors[index][kind])
        for name in POSTERIOR_FIELDS:
            pairs[name][rows] = [getattr(posterior, name) for posterior in posteriors]
    return PairTable(list(descriptions), pairs.tobytes())


def _fit_sample_pairs(
    index: int, loader: SampleLoader, budget: Budget
) -> tuple[PairedSample, AnyArray, Sequence[MixturePrior]]:
    """Return sample `index`'s description, its tested pairs, and the prior of each kind of pair."""
    sample = loader.load()
    actions = sample.action_effects.actions
    effects = fit_pair_effects(sample.action_effects, budget.slice_progress(0, 0.8))
    effects = adjust_for_series(effects, sample, budget.slice_progress(0.8, 1))
    items = list(dict.fromkeys(item.replace_side("+") for item in effects.actions.items))
    pairs = _list_tested_pairs(effects, items)
    pairs["sample"] = index
    counts = _count_outcomes(actions, items, sample.drawn)
    for name, matrices in zip((*OUTCOME_FIELDS, "both"), counts, strict=True):
        pairs[name] = matrices[pairs["kind"], pairs["action"], pairs["other_action"]]
    is_truncated = len(effects.actions.items) < len(actions.items)
    is_opposed = bool(actions.first.sum(1) @ actions.second.sum(1))
    description = PairedSample(
        sample.matchup, len(sample), items, is_truncated, is_opposed, loader.query.subset
    )
    return description, pairs, effects.priors


def _summarize_posteriors(pairs: AnyArray, prior: MixturePrior) -> list[PosteriorSummary]:
    """Return each pair's posterior, whose interval excludes 0 exactly if it is significant."""
    posteriors = prior.summarize_posteriors(pairs["edge"], pairs["standard_error"])
    wins, draws, losses = (pairs[name] for name in OUTCOME_FIELDS)
    expected_rates = ((wins + draws / 2) / (wins + draws + losses) - pairs["edge"]).clip(0, 1)
    columns = pairs["edge"], pairs["q_value"] <= SIGNIFICANT_Q_VALUE, expected_rates
    return [
        reconcile_posterior(
            posterior, effect=edge, is_significant=is_significant, expected_win_rate=expected_rate
        )
        for posterior, edge, is_significant, expected_rate in zip(
            posteriors, *(column.tolist() for column in columns), strict=True
        )
    ]


def reverse_pairs(pairs: AnyArray) -> AnyArray:
    """Return the reversible `pairs` with their actions swapped, which negates a counter."""
    swapped = pairs.copy()
    swapped["action"], swapped["other_action"] = pairs["other_action"], pairs["action"]
    is_counter = pairs["kind"] == COUNTER
    counters = pairs[is_counter]
    for name, values in {
        "wins": counters["losses"],
        "losses": counters["wins"],
        "edge": -counters["edge"],
        "estimate": -counters["estimate"],
        "estimate_low": -counters["estimate_high"],
        "estimate_high": -counters["estimate_low"],
    }.items():
        swapped[name][is_counter] = values
    return swapped


def _list_tested_pairs(effects: PairEffects, items: list[Item]) -> AnyArray:
    """Return the tested pairs of `items` whose `action` is in view, with edges and their errors.

    The model has separate terms for an opponent in view and one that is not. Their edges are
    pooled by inverse variance. A reversible counter is oriented so that its edge is not negative.
    """
    columns = effects.actions.items
    own_map, any_map = (matrix.toarray() for matrix in _build_column_maps(columns, items))

    def sum_by_item(values: FloatArray, counter_sign: int) -> FloatArray:
        """Sum `values`, shape (2, pair_count), in both orientations, by kind, item and item."""
        matrices = np.zeros((len(PAIR_KINDS), len(columns), len(columns)))
        matrices[:, *list_pairs(len(columns))] = values
        matrices[SYNERGY] += matrices[SYNERGY].T
        matrices[COUNTER] += counter_sign * matrices[COUNTER].T
        return own_map.T @ matrices @ any_map

    weights = effects.is_tested / effects.standard_errors**2
    precisions, weighted_edges = sum_by_item(weights, 1), sum_by_item(weights * effects.edges, -1)
    kinds, actions, other_actions = indices = np.nonzero(precisions)
    pairs = np.zeros(len(kinds), PAIR_DTYPE)
    pairs["kind"], pairs["action"], pairs["other_action"] = indices
    pairs["edge"] = weighted_edges[indices] / precisions[indices]
    pairs["standard_error"] = precisions[indices] ** -0.5
    pairs["is_reversible"] = (kinds == SYNERGY) | all(item.side == "+" for item in columns)

    is_oriented_by_edge = (kinds == COUNTER) & (pairs["edge"] != 0)
    is_duplicate = pairs["is_reversible"] & np.where(
        is_oriented_by_edge, pairs["edge"] < 0, actions > other_actions
    )
    names = np.array([item.action for item in items], str)
    return pairs[~is_duplicate & (names[actions] != names[other_actions])]


def _build_column_maps(
    columns: list[Item], items: list[Item]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return 0/1 matrices from `columns` to `items`: for the sides in view, and for any side."""
    indices = {item.stem: index for index, item in enumerate(items)}
    targets = np.array([indices.get(column.stem, -1) for column in columns], int)
    is_match = targets[:, None] == np.arange(len(items))
    is_in_view = np.array([column.side == "+" for column in columns], bool)
    own_map = sparse.csr_array(is_match & is_in_view[:, None], dtype=np.int32)
    return own_map, sparse.csr_array(is_match, dtype=np.int32)


def _count_outcomes(actions: SideActions, items: list[Item], is_draw: Mask) -> list[IntArray]:
    """Count OUTCOME_FIELDS and `both` for the sides in view, by kind, own item and other item."""
    own_map, any_map = _build_column_maps(actions.items, items)

    columns = np.flatnonzero(np.diff(any_map.indptr))
    sides = sparse.hstack([actions.first[:, columns], actions.second[:, columns]], "csr")
    own_columns, any_columns = (
        item_map[columns].toarray().astype(float) for item_map in (own_map, any_map)
    )

    def count_pairs(game_indices: Indices) -> IntArray:
        """Count the games with each pair, by side, kind, own item and other item."""
        products = compute_gram_matrix(sides[game_indices], np.ones(len(game_indices)))
        blocks = products.reshape(2, len(columns), 2, len(columns))
        counts = np.zeros((2, len(PAIR_KINDS), len(items), len(items)), np.int64)
        for side in (0, 1):
            counts[side, SYNERGY] = own_columns.T @ blocks[side, :, side] @ own_columns
            counts[side, COUNTER] = own_columns.T @ blocks[side, :, 1 - side] @ any_columns
        return counts

    # Both sides have a pair exactly if both have each of its actions.
    own_shared, any_shared = (
        (actions.first @ item_map).multiply(actions.second @ item_map).astype(np.int32)
        for item_map in (own_map, any_map)
    )
    shared = {SYNERGY: own_shared, COUNTER: any_shared}
    decided, drawn = (count_pairs(np.flatnonzero(mask)) for mask in (~is_draw, is_draw))
    return [
        decided[0],
        drawn.sum(0),
        decided[1],
        np.array([(own_shared.T @ shared[kind]).toarray() for kind in sorted(shared)]),
    ]
