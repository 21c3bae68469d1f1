"""Dictionary-encoded text columns, and grouping of rows by their codes."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
lazy import pyarrow as pa

from mining import _engine
from mining.runtime.array_types import Codes, Hashes, Indices, IntArray, Mask, Offsets

# The temporaries of a block of this many rows fit in the CPU cache.
_BLOCK_ROWS = 2**15
# `compute_group_ids` uses a lookup table while it has at most this many slots for each row.
_MAX_DENSE_KEYS_PER_ROW = 4
_EMPTY = np.zeros(0, np.int64)
# A dictionary stops sharing its base's indexes once it adds more than this share to it.
_MAX_ADDED_SHARE = 1 / 8

# Separates the values of a side's members in one cell. `account` is in the order of `player`.
MEMBER_SEPARATOR = "\x1f"


class ValueDictionary(list[str]):
    """Distinct values, with cached indexes.

    It may extend a `base` and reuse its indexes, so that a dataset's new version indexes only the
    added `values`.
    """

    def __init__(self, values: Iterable[str] = (), base: ValueDictionary | None = None) -> None:
        super().__init__(base or ())
        self.extend(values)
        # The chain has at most one link, or every version would retain all earlier ones.
        self._base: ValueDictionary | None = (base._base or base) if base else None
        self._base_length = len(self._base or ())
        if len(self) - self._base_length > _MAX_ADDED_SHARE * self._base_length:
            self._base, self._base_length = None, 0

    def _enumerate_added(self) -> Iterator[tuple[int, str]]:
        """Return the code and value of each entry that is not in the base."""
        return enumerate(self[self._base_length :], self._base_length)

    @cached_property
    def codes(self) -> Mapping[str, int]:
        """The code of each value."""
        added = {value: code for code, value in self._enumerate_added()}
        return ChainMap(added, cast(Any, self._base.codes)) if self._base else added

    @cached_property
    def _added_casefolded_codes(self) -> dict[str, int]:
        return {value.casefold(): code for code, value in self._enumerate_added()}

    @property
    def casefolded_codes(self) -> Mapping[str, int]:
        """The code of each case-folded value."""
        added = self._added_casefolded_codes
        return ChainMap(added, self._base._added_casefolded_codes) if self._base else added

    @cached_property
    def has_case_variants(self) -> bool:
        """Whether two values differ only in case."""
        added, base = self._added_casefolded_codes, self._base
        if base and (
            base.has_case_variants or any(key in base._added_casefolded_codes for key in added)
        ):
            return True
        return len(added) < len(self) - self._base_length

    @cached_property
    def has_teams(self) -> bool:
        """Whether a value lists several members."""
        if self._base and self._base.has_teams:
            return True
        return MEMBER_SEPARATOR in "".join(self[self._base_length :])


@dataclass(frozen=True, eq=False)
class DictionaryColumn:
    """`codes`, of any shape, index distinct `values`. Code 0 is the empty value: unknown."""

    values: list[str]
    codes: Codes

    @classmethod
    def from_codes(cls, values: Iterable[str], codes: Codes) -> DictionaryColumn:
        """Create a column from `codes` into `values` that may repeat, or lack the empty value."""
        codes_by_value = {"": 0}
        new_codes = [codes_by_value.setdefault(value, len(codes_by_value)) for value in values]
        return cls(list(codes_by_value), map_codes(new_codes, codes))

    @classmethod
    def from_values(cls, cells: Sequence[str]) -> DictionaryColumn:
        """Dictionary-encode `cells`, which has one text for each row."""
        return cls.from_codes(cells, np.arange(len(cells)))

    @classmethod
    def create_blank(cls, *shape: int) -> DictionaryColumn:
        """Create a column of `shape` in which every value is unknown."""
        return cls([""], np.zeros(shape, np.int32))

    @classmethod
    def concatenate(cls, columns: Sequence[DictionaryColumn]) -> DictionaryColumn:
        """Join the rows of `columns`, extending the first one's dictionary with the others'."""
        first = columns[0]
        if all(column.values is first.values for column in columns):
            return cls(first.values, np.concatenate([column.codes for column in columns]))
        known, known_count = first.dictionary.codes, len(first.values)
        added: dict[str, int] = {}
        code_arrays = [first.codes]
        for column in columns[1:]:
            new_codes = [
                (known.get(value) or added.setdefault(value, known_count + len(added)))
                if value
                else 0
                for value in column.values
            ]
            code_arrays.append(map_codes(new_codes, column.codes))
        dictionary = ValueDictionary(added, first.dictionary) if added else first.dictionary
        return cls(dictionary, np.concatenate(code_arrays))

    @cached_property
    def dictionary(self) -> ValueDictionary:
        """`values`, with cached indexes."""
        values = self.values
        return values if isinstance(values, ValueDictionary) else ValueDictionary(values)

    @property
    def casefolded_codes(self) -> Mapping[str, int]:
        """The code of each case-folded value."""
        return self.dictionary.casefolded_codes

    def __getitem__(self, index: Any) -> DictionaryColumn:
        # `take` copies whole rows, which is several times faster than NumPy's general indexing.
        is_row_index = (
            self.codes.ndim > 1 and isinstance(index, np.ndarray) and index.dtype.kind == "i"
        )
        return DictionaryColumn(
            self.values, self.codes.take(index, 0) if is_row_index else self.codes[index]
        )

    def map_values(self, function: Callable[[str], str]) -> DictionaryColumn:
        """Apply `function` to each distinct value, and merge equal results."""
        return self.from_codes(map(function, self.values), self.codes)

    def select_cells(self, mask: Mask, fallback: DictionaryColumn) -> DictionaryColumn:
        """Return this column's cell where `mask` is true, and that of `fallback` elsewhere."""
        if not fallback.codes[~mask].any():
            return DictionaryColumn(self.values, self.codes * mask)
        codes = np.where(mask, self.codes, fallback.codes + np.int32(len(self.values)))
        return self.from_codes(self.values + fallback.values, codes)

    def count_values(self) -> IntArray:
        """Return the number of occurrences of each value, shape (len(values),)."""
        return np.bincount(self.codes.ravel(), minlength=len(self.values))

    def mark_used_values(self) -> Mask:
        """Return whether each value occurs, shape (len(values),). The empty one always counts."""
        is_used, codes = np.zeros(len(self.values), bool), self.codes.ravel()
        is_used[0] = True
        for block in iter_row_blocks(len(codes)):
            is_used[codes[block]] = True
            if is_used.all():
                break
        return is_used

    def list_used_codes(self) -> list[int]:
        """Return the distinct codes that occur, in order of first occurrence."""
        codes = self.codes.ravel()
        return list(dict.fromkeys(codes[np.diff(codes, prepend=-1) != 0].tolist()))

    def remove_unused_values(self) -> DictionaryColumn:
        """Return an equal column whose dictionary has only the values that occur."""
        is_used = self.mark_used_values()
        if is_used.all():
            return self
        values = [self.values[code] for code in np.flatnonzero(is_used)]
        return DictionaryColumn(values, map_codes(np.cumsum(is_used) - 1, self.codes))

    def evaluate_predicate(self, predicate: Callable[[str], Any]) -> Mask:
        """Return `predicate` of each cell, in the shape of `codes`. It runs once for each value."""
        return np.array([bool(predicate(value)) for value in self.values])[self.codes]

    def compute_hashes(self, salt: str) -> Hashes:
        """Return the `hash_strings` hash of each cell with `salt`, in the shape of `codes`."""
        return hash_strings(self.values, salt)[self.codes]

    def merge_case_variants(self) -> DictionaryColumn:
        """Replace values that differ only in case by the most frequent of them."""
        if not self.dictionary.has_case_variants:
            return self
        keys = [value.casefold() for value in self.values]
        is_mixed_case = [not (value.islower() or value.isupper()) for value in self.values]
        counts = self.count_values().tolist()
        ranked = sorted(zip(counts, is_mixed_case, self.values, keys, strict=True))
        preferred_values = {key: value for _, _, value, key in ranked}
        return self.from_codes(map(preferred_values.__getitem__, keys), self.codes)


def map_codes(new_codes: list[int] | Codes, codes: Codes) -> Codes:
    """Return `new_codes[codes]` as a new int32 array, in the shape of `codes`."""
    table = np.asarray(new_codes, np.int32)
    mapped, flat_codes = np.empty(codes.size, np.int32), codes.ravel()
    for block in iter_row_blocks(codes.size):  # `take` first widens its indices to 64 bits.
        mapped[block] = table.take(flat_codes[block])
    return mapped.reshape(codes.shape)


def pack_strings(values: Sequence[str]) -> tuple[bytes, Offsets]:
    """Return the concatenated UTF-8 of `values`, and their offsets, shape (len(values) + 1,)."""
    offsets = np.empty(len(values) + 1, np.int64)
    return _engine.pack_strings(values, offsets), offsets


def hash_strings(values: Sequence[str], salt: str) -> Hashes:
    """Return a 64-bit BLAKE2 hash of `salt` with each of `values`, or 0 for the empty value."""
    hashes = np.empty(len(values), np.uint64)
    _engine.hash_strings(f"{salt}\0".encode(), pack_strings(values), True, hashes)
    return hashes


def iter_row_blocks(row_count: int) -> Iterator[slice]:
    """Return consecutive cache-sized slices that cover `row_count` rows."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, row_count, _BLOCK_ROWS))


def compute_group_ids(*code_arrays: Codes) -> tuple[Indices, Indices]:
    """Group rows by their codes in all of `code_arrays`, with groups in lexicographic order.

    Returns each row's group, shape (row_count,), and one row of each group, shape (group_count,).
    """
    row_count = len(code_arrays[0])
    radixes = [int(codes.max(initial=0)) + 1 for codes in code_arrays]
    if len(code_arrays) > 2 and math.prod(radixes) >= 2**63:  # The combined key would overflow.
        return compute_group_ids(compute_group_ids(*code_arrays[:2])[0], *code_arrays[2:])
    if (key_count := math.prod(radixes)) <= _MAX_DENSE_KEYS_PER_ROW * row_count < 2**31:
        return _group_dense_keys(code_arrays, radixes, key_count)
    # The rows of a group are mostly adjacent, so grouping each block leaves few keys to sort.
    local_ids, local_count = np.empty(row_count, np.int32), 0
    local_keys, local_rows = [_EMPTY], [_EMPTY]
    for block in iter_row_blocks(row_count):
        keys = _combine_codes([codes[block] for codes in code_arrays], radixes, np.int64)
        distinct_keys, key_codes = _factorize_keys(keys)
        example_rows = np.empty(len(distinct_keys), np.intp)
        example_rows[key_codes] = np.arange(len(keys))
        np.add(key_codes, local_count, out=local_ids[block])
        local_keys.append(distinct_keys)
        local_rows.append(example_rows + block.start)
        local_count += len(distinct_keys)
    _, first_indices, group_ids = np.unique(
        np.concatenate(local_keys), return_index=True, return_inverse=True
    )
    return group_ids.astype(np.int32)[local_ids], np.concatenate(local_rows)[first_indices]


def _combine_codes(code_arrays: Sequence[Codes], radixes: list[int], dtype: type) -> IntArray:
    """Return each row's codes as one mixed-radix integer of `dtype`."""
    keys: IntArray = code_arrays[0].astype(dtype)
    for codes, radix in zip(code_arrays[1:], radixes[1:], strict=True):
        keys *= radix
        keys += codes
    return keys


def _group_dense_keys(
    code_arrays: Sequence[Codes], radixes: list[int], key_count: int
) -> tuple[Indices, Indices]:
    """As `compute_group_ids`, by a lookup table of `key_count`, the product of `radixes`."""
    row_count = len(code_arrays[0])
    ids, rows_by_key = np.empty(row_count, np.int32), np.full(key_count, -1, np.int32)
    for block in iter_row_blocks(row_count):
        ids[block] = keys = _combine_codes(
            [codes[block] for codes in code_arrays], radixes, np.intp
        )
        rows_by_key[keys] = np.arange(block.start, block.start + len(keys), dtype=np.int32)
    is_present = rows_by_key >= 0
    ids_by_key = np.cumsum(is_present, dtype=np.int32) - 1
    for block in iter_row_blocks(row_count):
        ids[block] = ids_by_key.take(ids[block])
    return ids, rows_by_key[is_present].astype(np.intp)


def _factorize_keys(keys: IntArray) -> tuple[IntArray, Codes]:
    """Return the distinct `keys` and the index of each among them, using Arrow's hash table."""
    array = pa.Array.from_buffers(pa.int64(), len(keys), [None, pa.py_buffer(keys)])
    encoded = array.dictionary_encode()
    return np.from_dlpack(encoded.dictionary), np.from_dlpack(encoded.indices)
