"""Which actions each side played, as the sparse matrices that the parts model is fitted to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from mining.inference.action_index import ActionIndex
from mining.model.items import Item
from mining.model.sequences import Sequences
from mining.runtime.array_types import Indices, SideFlags
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.stats.action_design import ActionDesign

# The normal matrix of the actions is dense, so rarer actions get no term.
MAX_ACTION_COUNT = 1000


@dataclass(frozen=True, eq=False)
class SideActions:
    """Indicators of the actions of each game's `first` and `second` side.

    `flags` has side flags, and `first` and `second` have 1. All have shape (game_count,
    len(items)), with the most frequent action first. An item has the side "+", or "-" for the same
    action by a side that is not in view.
    """

    items: list[Item]
    flags: sparse.csr_array

    @classmethod
    def from_sequences(cls, sequences: Sequences) -> SideActions:
        """Index the items of the sided `sequences`, which must name no time windows."""
        return cls.from_index(ActionIndex.from_sequences(sequences), sequences.views)

    @classmethod
    def from_index(cls, index: ActionIndex, views: SideFlags | None) -> SideActions:
        """Return the most frequent items of `index`. `views` flags each game's sides in view."""
        if views is not None:
            index = index.split_by_view(views)
        items, flags = index.list_items(MAX_ACTION_COUNT), index.flags
        return cls(items, flags if len(items) == flags.shape[1] else flags[:, : len(items)])

    def find_indices(self, items: Iterable[Item]) -> Indices | None:
        """Return the index of each of `items` in `self.items`, or None if any is absent."""
        index_by_name = {item.name: index for index, item in enumerate(self.items)}
        indices = np.array([index_by_name.get(item.name, -1) for item in items], np.int64)
        return indices if (indices >= 0).all() else None

    def _select_side(self, side_flag: int) -> sparse.csr_array:
        """Return the indicators of the side with `side_flag`, in canonical format."""
        flags = self.flags
        values = (flags.data & side_flag > 0).astype(np.float32)
        indicators = sparse.csr_array(
            (values, flags.indices.copy(), flags.indptr.copy()), flags.shape
        )
        indicators.eliminate_zeros()
        indicators.sort_indices()
        return indicators

    @cached_property
    def first(self) -> sparse.csr_array:
        return self._select_side(FIRST_SIDE)

    @cached_property
    def second(self) -> sparse.csr_array:
        return self._select_side(SECOND_SIDE)

    def __len__(self) -> int:
        return int(self.flags.shape[0])

    @cached_property
    def contrasts(self) -> sparse.csr_array:
        """`first` minus `second`: the design matrix of the single actions."""
        return ActionDesign(sparse.csr_array((len(self), 0)), self.flags).to_csr()

    def take_games(self, game_indices: Indices | slice) -> SideActions:
        """Return the games at `game_indices`, with the same `items`."""
        return replace(self, flags=self.flags[game_indices])

    def take_frequent_actions(self, action_count: int) -> SideActions:
        """Return the same games with only the first `action_count` of `items`."""
        if action_count >= len(self.items):
            return self
        columns = slice(action_count)
        return SideActions(self.items[columns], self.flags[:, columns])
