"""The distinct items of sequences or patterns, and the integer codes that the engine uses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mining.model.items import Item
from mining.runtime.array_types import Codes, Mask


@dataclass(frozen=True, eq=False)
class Alphabet:
    """An item's code is its index in the sorted `names`. If `sided`, every dual is included."""

    names: list[str]
    sided: bool
    # Returns the item for a code. None if the names are user input, which is parsed on demand.
    item_factory: Callable[[int], Item] | None = None
    # All action names of the games, if the items were encoded from games.
    actions: frozenset[str] = frozenset()

    @classmethod
    def from_names(cls, names: Iterable[str], sided: bool) -> Alphabet:
        """Return the alphabet of the distinct `names` and, if `sided`, their duals."""
        if not sided:
            return cls(sorted(set(names)), False)
        stems = sorted({name[:-1] for name in names})
        return cls(sorted([stem + side for stem in stems for side in "+-"]), True)

    @classmethod
    def from_items(cls, items: Iterable[Item], sided: bool, actions: frozenset[str]) -> Alphabet:
        """Return the alphabet of the distinct `items` and, if `sided`, their duals."""
        items_by_name = {item.name: item for item in items}
        names = cls.from_names(items_by_name, sided).names
        sorted_items = [
            items_by_name.get(name) or items_by_name[_flip_side_suffix(name)].to_dual()
            for name in names
        ]
        return cls(names, sided, sorted_items.__getitem__, actions)

    def __len__(self) -> int:
        return len(self.names)

    def parse_item(self, name: str, is_whole: bool = True) -> Item:
        """Parse `name` with this alphabet's sides and actions. See `Item.from_name`."""
        return Item.from_name(name, self.sided, self.actions, is_whole)

    @cached_property
    def items(self) -> list[Item]:
        """All items, in code order."""
        return list(map(self.get_item, range(len(self))))

    def get_item(self, code: int) -> Item:
        """Return the item with `code`, without materializing `items`."""
        return self.item_factory(code) if self.item_factory else self.parse_item(self.names[code])

    @cached_property
    def codes_by_name(self) -> dict[str, int]:
        """The inverse of `names`."""
        return dict(zip(self.names, range(len(self)), strict=True))

    def get_codes(self, names: Iterable[str]) -> Codes:
        """Return the code of each of `names`. An unknown name raises KeyError."""
        return np.fromiter(map(self.codes_by_name.__getitem__, names), np.int32)

    def contains_all(self, items: Iterable[Item]) -> bool:
        """Return whether each of `items` is in the alphabet under its exact name."""
        return all(item.name in self.codes_by_name for item in items)

    @cached_property
    def dual_codes(self) -> Codes | None:
        """The code of each item's dual, shape (item_count,). None if there are no sides."""
        if not self.sided:
            return None
        are_duals_adjacent = [name[:-1] + "-" for name in self.names[::2]] == self.names[1::2]
        if are_duals_adjacent:
            return np.arange(len(self), dtype=np.int32) ^ 1
        return self.get_codes(map(_flip_side_suffix, self.names))

    def mark_side(self, side: str) -> Mask:
        """Return which items belong to `side`, "+" or "-", shape (item_count,)."""
        return np.array([name[-1] == side for name in self.names], bool)

    @cached_property
    def _codes_by_action(self) -> dict[str, list[int]]:
        codes: dict[str, list[int]] = {}
        for code, item in enumerate(self.items):
            codes.setdefault(item.action, []).append(code)
        return codes

    def find_matching_codes(self, query: Item) -> list[int]:
        """Return the code of `query` if it is in the alphabet, else those of its specializations.

        For example, `a+` matches `a@1+` and `a@2+`.
        """
        if query.name in self.codes_by_name and bool(query.side) == self.sided:
            return [self.codes_by_name[query.name]]
        candidates = self._codes_by_action.get(query.action, ())
        return [code for code in candidates if query.is_generalization_of(self.items[code])]

    def take(self, codes: list[int]) -> Alphabet:
        """Return the subset with `codes`, for formatting patterns. It may lack duals."""
        factory = list(map(self.item_factory, codes)).__getitem__ if self.item_factory else None
        return replace(self, names=[self.names[code] for code in codes], item_factory=factory)


def _flip_side_suffix(name: str) -> str:
    """Return the item name `name` with its final + or - swapped."""
    return name[:-1] + ("+" if name[-1] == "-" else "-")
