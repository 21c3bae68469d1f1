"""An alphabet for encoded games, which may have a distinct item for each row."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from mining.model.alphabet import Alphabet
from mining.model.items import Item
from mining.runtime.array_types import Codes

_SUFFIX_DELIMITERS = sorted("=@#+-")


class SortedIndex(Mapping[str, int]):
    """Maps each of the sorted `names` to its index by binary search."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def __getitem__(self, name: str) -> int:
        index = bisect_left(self.names, name)
        if index == len(self.names) or self.names[index] != name:
            raise KeyError(name)
        return index

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class CompactAlphabet(Alphabet):
    """Lookups search the sorted names. They allocate no `Item` or dict entry for each name."""

    @cached_property
    def codes_by_name(self) -> Mapping[str, int]:  # type: ignore[override]
        """The inverse of `names`, by binary search."""
        return SortedIndex(self.names)

    def find_matching_codes(self, query: Item) -> list[int]:
        """Return the code of `query`, else those of its specializations, by prefix search."""
        if query.name in self.codes_by_name and bool(query.side) == self.sided:
            return [self.codes_by_name[query.name]]
        # A name is the action, alone or followed by a delimiter. Each prefix is an index range.
        action = query.action
        candidates = [self.codes_by_name[action]] if action in self.codes_by_name else []
        for delimiter in _SUFFIX_DELIMITERS:
            start = bisect_left(self.names, action + delimiter)
            candidates += range(start, bisect_left(self.names, action + chr(ord(delimiter) + 1)))
        return [code for code in candidates if query.is_generalization_of(self.get_item(code))]


def build_alphabet(
    names: list[str], sided: bool, get_item: Callable[[int], Item], actions: frozenset[str]
) -> tuple[Alphabet, Codes]:
    """Return the alphabet of `names`, which may repeat, and the code of each name.

    `get_item` takes an index into `names`. If `sided`, `names` must include every dual.
    """
    distinct_names, name_indices, codes = np.unique(
        np.array(names, object), return_index=True, return_inverse=True
    )
    name_indices[codes] = np.arange(len(names))  # The last of equal names defines the item.
    alphabet = CompactAlphabet(
        distinct_names.tolist(), sided, lambda code: get_item(int(name_indices[code])), actions
    )
    return alphabet, codes.astype(np.int32)
