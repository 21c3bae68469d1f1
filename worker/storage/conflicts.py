"""Selects the games of a batch that an append writes, under an `on_conflict` policy."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from mining.model.games.table import Games
from mining.runtime.errors import Conflict, Remedy

ConflictPolicy = Literal["error", "replace", "skip"]

_SET_POLICY = Remedy(
    "set_option", "Or set `on_conflict` to replace or skip.", {"option": "on_conflict"}
)


class AppendCounts(NamedTuple):
    """The numbers of a batch's games by outcome. Each game is counted once."""

    added: int
    skipped: int
    replaced: int


def select_appended_games(
    on_conflict: ConflictPolicy, stored: Games | None, batch: Games
) -> tuple[Games, AppendCounts]:
    """Return the games of `batch` to write to the dataset `stored`, and their counts.

    A conflict is a known id with other content. If `batch` has left that game out as invalid, both
    "replace" and "skip" keep the stored game, and count it as skipped.
    """
    if stored is None:
        return batch, AppendCounts(len(batch), 0, 0)
    stored.check_same_kind(batch)
    if on_conflict == "error":
        try:
            added = stored.find_new_games(batch)
        except Conflict as error:
            raise Conflict(error.cause, remedy=_SET_POLICY) from None
        return batch.take(added), AppendCounts(len(added), len(batch) - len(added), 0)
    stored_indices = stored.find_indices(batch.ids)
    known = np.flatnonzero(stored_indices >= 0)
    is_changed = stored.mark_changed_games(stored_indices[known], batch, known)
    if on_conflict == "replace":  # A digest does not distinguish a draw from a missing result.
        is_changed |= stored.drawn[stored_indices[known]] != batch.drawn[known]
    compatible = np.delete(np.arange(len(batch)), known[is_changed])
    added = compatible[stored.find_new_games(replace(batch.take(compatible), left_out={}))]
    replaced = known[is_changed & (on_conflict == "replace")]
    selected = np.union1d(added, replaced)
    invalid_count = int(np.count_nonzero(stored.find_indices(list(batch.left_out)) >= 0))
    skipped_count = len(batch) - len(selected) + invalid_count
    return batch.take(selected), AppendCounts(len(added), skipped_count, len(replaced))
