"""Lossless serialization of intermediate values, for processes that run the same code.

Unlike a result's JSON, it preserves types, NaN, UNSET, array dtypes and all fields of an `Item`.
The format is MessagePack, in which every value but a scalar is a list that starts with a type tag.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np

from mining.schema.records import UNSET

_SCALAR_TYPES = frozenset({str, bytes, int, float, bool, type(None)})


def serialize_losslessly(value: object) -> bytes:
    """Encode scalars, containers, NumPy values, and this package's dataclasses and named tuples."""
    return msgspec.msgpack.encode(_add_type_tags(value))


def deserialize_losslessly(data: bytes) -> Any:
    """Invert `serialize_losslessly`."""
    return _build_value(msgspec.msgpack.decode(data))


def _add_type_tags(value: Any) -> Any:
    value_type = type(value)
    if value_type in _SCALAR_TYPES:
        return value
    if value is UNSET:
        return ["unset"]
    if value_type in (list, tuple):
        return [value_type.__name__, *map(_add_type_tags, value)]
    if value_type is dict:
        return ["dict", *map(_add_type_tags, value.items())]
    if isinstance(value, np.generic):
        return ["numpy_scalar", _add_type_tags(np.asarray(value))]
    if value_type is np.ndarray and not value.dtype.hasobject:
        dtype = value.dtype.descr if value.dtype.names else value.dtype.str
        return ["array", _add_type_tags(dtype), value.shape, value.tobytes()]
    type_name = f"{value_type.__module__}:{value_type.__qualname__}"
    _, field_names = _resolve_record_type(type_name)
    return [type_name, *(_add_type_tags(getattr(value, name)) for name in field_names)]


def _build_value(tagged: Any) -> Any:
    if type(tagged) is not list:
        return tagged
    tag, *contents = tagged
    if tag == "array":
        dtype, shape, buffer = contents
        return np.frombuffer(buffer, _build_value(dtype)).reshape(shape).copy()
    values = list(map(_build_value, contents))
    match tag:
        case "unset":
            return UNSET
        case "list":
            return values
        case "tuple":
            return tuple(values)
        case "dict":
            return dict(values)
        case "numpy_scalar":
            return values[0][()]
    record_type, field_names = _resolve_record_type(tag)
    return record_type(**dict(zip(field_names, values, strict=True)))


@cache
def _resolve_record_type(type_name: str) -> tuple[type, tuple[str, ...]]:
    """Return the class `type_name`, given as `module:name`, and the names of its fields."""
    record_type = resolve_name(type_name) if type_name.startswith("mining.") else None
    if isinstance(record_type, type):
        if is_dataclass(record_type):
            return record_type, tuple(field.name for field in fields(record_type))
        if field_names := getattr(record_type, "_fields", None):
            return record_type, field_names
    raise TypeError(f"{type_name} is not a dataclass or a named tuple of the package mining.")
