"""Conversion of decoded JSON objects to a nested Arrow table, one field at a time.

Every loop over values runs inside a built-in, except where one field mixes types.
"""

from collections.abc import Collection
from itertools import chain, repeat
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from mining.io.readers.tables.flatten import check_depth
from mining.io.readers.tables.header_detection import check_column_count
from mining.io.readers.tables.table import format_number
from mining.runtime.arrays import compute_offsets
from mining.runtime.errors import TooLarge

JsonObject = dict[str, Any]
MAX_EXACT_FLOAT = 2**53

_ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
# Objects are maps if they have this many times more keys in all than each has on average.
_MIN_MAP_SPARSITY = 4
# Scalars under fewer keys stay columns, such as one for each card of a deck.
_MIN_SCALAR_MAP_KEYS = 2000


class JsonConverter:
    """Converts the batches of one table, and keeps its decisions for the later ones."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._cell_count = max_bytes, 0
        # By path: whether its objects map ids to values, and so become rows of a child table.
        self._is_map: dict[tuple[str, ...], bool] = {}

    def convert(self, objects: list[JsonObject]) -> pa.Table:
        """Return a table with a row for each of `objects`. Strings and integers stay exact."""
        self._cell_count = 0
        return pa.table(self._convert_fields(objects, _collect_keys(objects), ()))

    def _convert_fields(
        self, objects: list[JsonObject], keys: Collection[str], path: tuple[str, ...]
    ) -> dict[str, pa.Array]:
        check_column_count(len(keys), ".".join(path) or "Columns")
        self._cell_count += len(objects) * len(keys)
        if 4 * self._cell_count > self._max_bytes:
            raise TooLarge(
                f"The JSON objects have too many different keys: {len(objects):,} of them have "
                f"{len(keys):,} in all. Give every game the same fields."
            )
        return {
            key: self._convert_values(list(map(dict.get, objects, repeat(key))), (*path, key))
            for key in keys
        }

    def _convert_values(self, values: list[Any], path: tuple[str, ...]) -> pa.Array:
        check_depth(len(path))
        types = set(map(type, values))
        if len(types - {NoneType}) > 1 and types & {list, dict}:
            # Some writers put "", [] or {} where a value is missing.
            values = [None if value in ("", [], {}) else value for value in values]
            types = set(map(type, values))
        if list in types:
            if types != {list}:
                values = [v if type(v) is list else [] if v is None else [v] for v in values]
            return self._convert_lists(values, path)
        if dict in types:
            if types != {dict}:
                values = [v if type(v) is dict else _wrap_scalar(v) for v in values]
            return self._convert_objects(values, path)
        return _convert_scalars(values, types - {NoneType})

    def _convert_lists(self, lists: list[list[Any]], path: tuple[str, ...]) -> pa.Array:
        offsets = compute_offsets(np.fromiter(map(len, lists), np.int64, len(lists)))
        elements = self._convert_values(list(chain.from_iterable(lists)), (*path, "[]"))
        return pa.ListArray.from_arrays(offsets, elements)

    def _convert_objects(self, objects: list[JsonObject], path: tuple[str, ...]) -> pa.Array:
        if not (keys := _collect_keys(objects)):
            return pa.nulls(len(objects))
        if path not in self._is_map:
            self._is_map[path] = _is_map(objects, keys)
        if self._is_map[path]:
            return self._convert_lists([list_entries(value, "key") for value in objects], path)
        fields = self._convert_fields(objects, keys, path)
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def list_entries(mapping: JsonObject, key_name: str) -> list[JsonObject]:
    """Return an object for each entry of `mapping`, with its key as the field `key_name`."""
    return [
        {key_name: key} | (value if type(value) is dict else {"value": value})
        for key, value in mapping.items()
    ]


def _collect_keys(objects: list[JsonObject]) -> Collection[str]:
    """Return the keys of `objects` in order of first appearance."""
    return dict.fromkeys(chain.from_iterable(objects))


def _wrap_scalar(value: Any) -> JsonObject:
    return {} if value is None else {"value": value}


def _is_map(objects: list[JsonObject], keys: Collection[str]) -> bool:
    """Return whether the `keys` of `objects` are data, such as player ids, and not field names."""
    types = set(map(type, chain.from_iterable(map(dict.values, objects)))) - {NoneType}
    mean_size = sum(map(len, objects)) / sum(map(bool, objects))
    is_sparse = len(keys) >= _MIN_MAP_SPARSITY * mean_size
    if types in ({dict}, {list}):
        return is_sparse or all(map(str.isdecimal, keys))
    return is_sparse and len(keys) >= _MIN_SCALAR_MAP_KEYS


def _convert_scalars(values: list[Any], types: set[type]) -> pa.Array:
    """Convert `values`, whose `types` omit null. If no one Arrow type holds them, use text."""
    if not types:
        return pa.nulls(len(values))
    if len(types) == 1 or types == {int, float}:
        try:
            return pa.array(values, _ARROW_TYPES[float if float in types else types.pop()])
        except OverflowError, pa.ArrowInvalid:  # An integer is too large for the type.
            pass
    return pa.array(list(map(_format_scalar, values)), pa.string())


def _format_scalar(value: Any) -> str | None:
    """Return the text that a column of the type of `value` would give."""
    if type(value) is float:
        return format_number(value)
    if type(value) is bool:
        return "true" if value else "false"
    return None if value is None else str(value)
