"""Inference of each side's faction from its actions, for data without a `faction` attribute."""

import numpy as np
lazy from scipy import sparse

from mining.inference.matching import compute_contrasts
from mining.model.games.column import DictionaryColumn
from mining.model.sequences import Sequences
from mining.runtime.array_types import IntArray
from mining.search.alphabet import SortedIndex
from mining.stats.side_entries import merge_side_entries
from mining.stats.sparse_rows import build_csr, count_codes, extract_column

# An action belongs to a faction if this share of its uses does. Two factions are inferred if this
# share of all uses is of actions that belong to one.
MIN_FACTION_PURITY = 0.9
# The number of sides in each of the side flags 1 to 3.
SIDE_COUNTS = np.array([1, 1, 2])


def infer_factions(sequences: Sequences) -> DictionaryColumn | None:
    """Return each side's faction, shape (game_count, 2), if the actions split into two factions.

    The most frequent action is the anchor. Every other action is assigned by whether it occurs on
    the anchor's side or on the opposing one. Return None if too few actions can be assigned.
    """
    if not len(sequences.item) or not sequences.sided:
        return None
    # Items are not kept in a list: a long game may have a distinct item for each row.
    alphabet = sequences.alphabet
    assert alphabet.dual_codes is not None
    is_second_side, is_used = alphabet.mark_side("-"), np.zeros(len(alphabet), bool)
    is_used[sequences.item] = True
    plus_codes = np.flatnonzero((is_used | is_used[alphabet.dual_codes]) & ~is_second_side)
    item_actions = [alphabet.get_item(int(code)).action for code in plus_codes]
    actions = sorted(set(item_actions))
    action_indices = np.fromiter(map(SortedIndex(actions).__getitem__, item_actions), np.int32)
    targets = np.full(len(alphabet), -1, np.int32)
    targets[plus_codes] = 2 * action_indices
    targets[alphabet.dual_codes[plus_codes]] = 2 * action_indices + 1
    merged = merge_side_entries(sequences.offsets, sequences.item, targets, len(actions))
    names = [actions[column] for column in merged.columns.tolist()]
    return infer_factions_from_flags(merged.flags, merged.side_counts, names)


def infer_factions_from_flags(
    flags: sparse.csr_array, use_counts: IntArray, actions: list[str]
) -> DictionaryColumn | None:
    """Implement `infer_factions` for side `flags` with a column for each of `actions`.

    `use_counts` is the number of sides that have each action.
    """
    if not actions:
        return None
    anchor = min(np.flatnonzero(use_counts == use_counts.max()).tolist(), key=actions.__getitem__)
    anchor_flags = extract_column(flags, anchor)
    # By the action's flags, the anchor's flags and the action. A game without the anchor, which has
    # the flags 0, is uninformative.
    counts = count_codes(flags, anchor_flags, 1 + len(SIDE_COUNTS))[:, 1:]
    # By action: its uses on the anchor's side minus those on the opposing side.
    margins = counts[0, 0] + counts[1, 1] - counts[0, 1] - counts[1, 0]
    informative_counts = SIDE_COUNTS @ counts.sum(1)
    is_pure = np.abs(margins) >= (2 * MIN_FACTION_PURITY - 1) * informative_counts
    action_signs = np.sign(margins) * is_pure
    assigned_count = np.abs(action_signs) @ use_counts
    if assigned_count < MIN_FACTION_PURITY * use_counts.sum() or action_signs.min() >= 0:
        return None
    contrasts = build_csr(compute_contrasts(flags.data), flags.indices, flags.indptr, len(actions))
    game_signs = np.sign(contrasts @ action_signs.astype(np.int64))
    names = ["", f"the side with {actions[anchor]}", f"the side without {actions[anchor]}"]
    codes_by_sign = np.array([[0, 0], [1, 2], [2, 1]])  # Indexed by 0, 1 and -1.
    return DictionaryColumn(names, codes_by_sign[game_signs])
