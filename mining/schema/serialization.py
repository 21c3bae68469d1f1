"""Records and plain values to JSON and back, by msgspec."""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache, partial
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from mining.schema.records import UNSET, Json, get_wire_names, iter_wire_fields

# Encoded JSON, which `serialize` and `encode_json` copy without parsing.
RawJson = msgspec.Raw

MAX_NESTING_DEPTH = 256
_NON_STRUCTURAL_BYTES = bytes(set(range(256)) - set(b'[]{}"'))
_SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})
_ENCODERS = {False: msgspec.json.Encoder(), True: msgspec.json.Encoder(order="sorted")}
_DECODER = msgspec.json.Decoder()
_get_type_hints = cache(get_type_hints)


class JsonSyntaxError(ValueError):
    """`msg` is the reason, at line `lineno` and column `colno`, both from 1."""

    def __init__(self, msg: str, lineno: int = 1, colno: int = 1) -> None:
        super().__init__(f"{msg}: line {lineno} column {colno}")
        self.msg, self.lineno, self.colno = msg, lineno, colno


def encode_json(value: Json, sort_keys: bool = False) -> bytes:
    """Encode built-in values as compact JSON. NaN and infinity become null."""
    return _ENCODERS[sort_keys].encode(value)


def decode_json(text: bytes | bytearray | memoryview | str) -> Json:
    """Decode one JSON document, or raise JsonSyntaxError."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise JsonSyntaxError("nesting is too deep") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _locate_error(text, str(error)) from None


def decode_user_json(text: bytes | str) -> Json:
    """As `decode_json`, but also refuse nesting beyond MAX_NESTING_DEPTH."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    if data.count(b"[") + data.count(b"{") > MAX_NESTING_DEPTH:
        unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = np.frombuffer(unescaped.translate(None, _NON_STRUCTURAL_BYTES), np.uint8)
        is_in_string = np.logical_xor.accumulate(marks == ord('"'))
        depth_changes = np.isin(marks, list(b"[{")).astype(np.int32) - np.isin(marks, list(b"]}"))
        if np.cumsum(depth_changes[~is_in_string]).max(initial=0) > MAX_NESTING_DEPTH:
            raise JsonSyntaxError(f"nesting is deeper than {MAX_NESTING_DEPTH} levels")
    return decode_json(text)


def _locate_error(text: bytes | bytearray | memoryview | str, reason: str) -> JsonSyntaxError:
    """Parse `text` again with the standard library, whose errors have a line and a column."""
    try:
        json.loads(text if isinstance(text, str) else bytes(text).decode())
    except json.JSONDecodeError as error:
        return JsonSyntaxError(error.msg, error.lineno, error.colno)
    except ValueError, RecursionError:
        pass
    return JsonSyntaxError(reason)


def serialize(value: Any, items: dict[str, Any] | None = None, sort_keys: bool = False) -> bytes:
    """Encode `value`, which may contain records and NumPy values, as JSON.

    A value with `is_serialized_by_name` becomes its `name`, and is added to `items` under it.
    """
    return encode_json(_convert_to_builtins({} if items is None else items, value), sort_keys)


def convert_to_builtins(value: Any) -> Json:
    """Return `value` as `serialize` passes it to `encode_json`, to encode it more than once."""
    return _convert_to_builtins({}, value)


def _convert_to_builtins(items: dict[str, Any], value: Any) -> Json:
    """Recursively convert `value` to dicts, lists and scalars, and collect its `items` by name."""
    value_type: Any = type(value)
    if value_type is list or value_type is tuple:
        return [
            element if type(element) in _SCALAR_TYPES else _convert_to_builtins(items, element)
            for element in value
        ]
    if value_type is dict:
        return {
            str(key): inner if type(inner) in _SCALAR_TYPES else _convert_to_builtins(items, inner)
            for key, inner in value.items()
        }
    if hasattr(value_type, "is_serialized_by_name"):
        items[value.name] = value
        return value.name
    if hasattr(value_type, "__dataclass_fields__"):
        document, attributes = {}, vars(value)
        for attribute, wire_name in get_wire_names(value_type).items():
            if type(inner := attributes[attribute]) in _SCALAR_TYPES:
                document[wire_name] = inner
            elif wire_name is None:
                document |= _convert_to_builtins(items, inner)
            elif inner is not UNSET:
                document[wire_name] = _convert_to_builtins(items, inner)
        return document
    if isinstance(value, dict):
        return _convert_to_builtins(items, dict(value))
    if isinstance(value, list | tuple):
        return _convert_to_builtins(items, list(value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value


def to_json_value(value: Any) -> Json:
    """Return `value` as a client would get it: in dicts, lists and scalars."""
    return decode_json(serialize(value))


def deserialize(value_type: Any, value: Json) -> Any:
    """Build a `value_type` from JSON that `serialize` wrote. It is not validated."""
    origin, arguments = get_origin(value_type), get_args(value_type)
    if isinstance(value, list):
        if origin is list:
            return list(map(partial(deserialize, arguments[0]), value))
        if hasattr(value_type, "_make"):
            return value_type(*value)
    if isinstance(value, dict):
        if origin is dict:
            return {key: deserialize(arguments[1], inner) for key, inner in value.items()}
        for option in arguments or (value_type,):
            if isinstance(option, type) and is_dataclass(option):
                return _get_record_builder(option)(value)
    return value


@cache
def _get_record_builder(record_type: type) -> Callable[[Json], Any]:
    """Return a function that builds a `record_type` from its JSON, and rejects unknown keys."""
    annotations, wire_names = _get_type_hints(record_type), get_wire_names(record_type)
    known_keys = {field.name for field in iter_wire_fields(record_type)}
    inline_keys = {
        attribute: [field.name for field in iter_wire_fields(annotations[attribute])]
        for attribute, wire_name in wire_names.items()
        if wire_name is None
    }

    def build_record(document: Json) -> Any:
        if unknown_keys := document.keys() - known_keys:
            raise TypeError(f"{record_type.__name__} has no field {min(unknown_keys)!r}")
        values = {name: document[key] for name, key in wire_names.items() if key in document}
        for attribute, keys in inline_keys.items():
            values[attribute] = {key: document[key] for key in keys if key in document}
        return record_type(
            **{name: deserialize(annotations[name], inner) for name, inner in values.items()}
        )

    return build_record
