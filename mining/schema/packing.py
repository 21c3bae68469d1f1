"""A binary container for named arrays: a length, a JSON header, then each array's bytes.

    | header bytes (4, little-endian) | {"format": 1, "meta": …, "arrays": […]} | array | array |

Integers are stored in the smallest dtype that represents them. Nothing is pickled.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mining.runtime.array_types import AnyArray
from mining.runtime.arrays import cast_to_smallest_int
from mining.runtime.errors import DamagedData, InvalidData
from mining.schema.serialization import decode_json, encode_json

FORMAT = 1
_LENGTH_PREFIX_BYTES = 4
_DIGEST_LENGTH = 32
_SUPPORTED_DTYPES = {"|u1", "<i2", "<u2", "<i4", "<i8", "<f4", "<f8"}


@contextmanager
def translate_decode_errors() -> Iterator[None]:
    """Raise DamagedData for a missing or malformed value, in code that decodes stored data."""
    try:
        yield
    except (ValueError, TypeError, LookupError, OverflowError, InvalidData) as error:
        raise DamagedData(error) from error


def require_intact(condition: object, description: str) -> None:
    """Raise DamagedData unless `condition` is true. `description` names the checked data."""
    if not condition:
        raise DamagedData(f"malformed {description}")


def is_index_array(values: AnyArray, length: int) -> bool:
    """Return whether `values` contains only integers in range(length)."""
    return values.dtype.kind in "iu" and (
        not values.size or 0 <= values.min() <= values.max() < length
    )


def is_string_list(values: object) -> bool:
    """Return whether `values` is a list that contains only strings."""
    return isinstance(values, list) and set(map(type, values)) <= {str}


def pack_arrays(metadata: Any, arrays: dict[str, AnyArray]) -> bytes:
    """Serialize the JSON value `metadata` and the one-dimensional `arrays` into one blob."""
    compact_arrays = {
        name: np.ascontiguousarray(
            array if array.dtype.kind == "f" else cast_to_smallest_int(array)
        )
        for name, array in arrays.items()
    }
    layout = [(name, array.dtype.str, len(array)) for name, array in compact_arrays.items()]
    header = encode_json({"format": FORMAT, "meta": metadata, "arrays": layout})
    length_prefix = len(header).to_bytes(_LENGTH_PREFIX_BYTES, "little")
    return b"".join([length_prefix, header, *(array.data for array in compact_arrays.values())])


def unpack_arrays(blob: bytes) -> tuple[Any, dict[str, AnyArray]]:
    """Invert `pack_arrays`, or raise DamagedData. The arrays are views of `blob`."""
    offset = _LENGTH_PREFIX_BYTES + int.from_bytes(blob[:_LENGTH_PREFIX_BYTES], "little")
    arrays = {}
    with translate_decode_errors():
        header = decode_json(blob[_LENGTH_PREFIX_BYTES:offset])
        if header["format"] != FORMAT:
            raise ValueError(f"it has format {header['format']}, and this version reads {FORMAT}")
        for name, dtype, length in header["arrays"]:
            if dtype not in _SUPPORTED_DTYPES or length < 0:
                raise ValueError("unknown array type")
            arrays[name] = np.frombuffer(blob, dtype, length, offset)
            offset += arrays[name].nbytes
        if offset != len(blob):
            raise ValueError("wrong length")
        return header["meta"], arrays


def compute_digest(data: bytes) -> str:
    """Return the first 128 bits of the SHA-256 of `data`, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]
