"""Which sides of each game have each item, as one sparse matrix that a sample's models share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse

from mining.model.games.events import Events
from mining.model.games.table import Games
from mining.model.items import Item
from mining.model.sequences import Sequences
from mining.runtime.array_types import IntArray, SideFlags
from mining.stats.side_entries import MergedEntries, merge_side_entries


@dataclass(frozen=True, eq=False)
class ActionIndex:
    """A column for each item that some side has, by descending side count and then by name."""

    flags: sparse.csr_array  # Side flags in canonical format, shape (game_count, item_count).
    side_counts: IntArray  # The number of sides that have each item.
    get_item: Callable[[int], Item]  # Of a column. A long game may have too many to list.
    # By entry of `flags` and side: the item's first step, or else the opponent's. None unless
    # requested.
    first_steps: IntArray | None

    @classmethod
    def _from_merged(
        cls, merged: MergedEntries, get_item: Callable[[int], Item], steps: IntArray | None
    ) -> ActionIndex:
        """Wrap `merged`, given the item of each original column, and the `steps` of its input."""
        columns, indices = merged.columns, merged.first_indices
        first_steps = None if steps is None or indices is None else steps[indices]
        return cls(
            merged.flags,
            merged.side_counts,
            lambda column: get_item(int(columns[column])),
            first_steps,
        )

    @classmethod
    def from_events(cls, games: Games, events: Events, steps: IntArray | None) -> ActionIndex:
        """Index the actions of `events` of the sided `games`. `steps` are those of the events."""
        names, ranks = games.action_name_ranks
        merged = merge_side_entries(
            events.offsets,
            events.action.codes,
            2 * ranks,
            len(names),
            events.side,
            steps is not None,
        )
        return cls._from_merged(merged, lambda rank: Item.from_parts(names[rank], side="+"), steps)

    @classmethod
    def from_sequences(cls, sequences: Sequences, with_steps: bool = False) -> ActionIndex:
        """Index the + items of the sided `sequences`, and `with_steps` their first steps."""
        alphabet = sequences.alphabet
        assert alphabet.dual_codes is not None
        codes = np.arange(len(alphabet))
        targets = np.where(alphabet.mark_side("+"), 2 * codes, 2 * alphabet.dual_codes + 1)
        merged = merge_side_entries(
            sequences.offsets, sequences.item, targets, len(alphabet), with_indices=with_steps
        )
        return cls._from_merged(merged, alphabet.get_item, sequences.first)

    def list_items(self, max_count: int | None = None) -> list[Item]:
        """Return the items of the first `max_count` columns, by default of all."""
        return list(map(self.get_item, range(self.flags.shape[1])[:max_count]))

    def split_by_view(self, views: SideFlags) -> ActionIndex:
        """Return an index in which a side outside its game's `views` has the - items instead."""
        items = [item.replace_side(side) for item in self.list_items() for side in "+-"]
        order = sorted(range(len(items)), key=items.__getitem__)
        # An entry has a code for each side: 1 + 4 * column + 2 * is_hidden + side, or else 0.
        targets = np.append(-1, 2 * np.argsort(order)[:, None] + [0, 1]).astype(np.int32)
        flags = self.flags
        hidden_flags, codes = (
            np.repeat(~views, np.diff(flags.indptr)),
            np.empty((flags.nnz, 2), np.int32),
        )
        for side in (0, 1):
            codes[:, side] = 4 * flags.indices + (2 * (hidden_flags >> side & 1) + (1 + side))
            codes[:, side] *= flags.data >> side & 1
        offsets = 2 * flags.indptr.astype(np.int64)
        merged = merge_side_entries(offsets, codes.ravel(), targets, len(items))
        return self._from_merged(merged, lambda rank: items[order[rank]], None)
