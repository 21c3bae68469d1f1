"""Arrow arrays from NumPy arrays and strings. `pa.array` would import pandas, which is slow."""

from collections.abc import Sequence

import numpy as np
lazy import pyarrow as pa

from mining.runtime.array_types import AnyArray
from mining.runtime.arrays import compute_offsets


def wrap_numbers(numbers: AnyArray) -> pa.Array:
    """Return an Arrow view of the contiguous `numbers`."""
    data_type = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(data_type, len(numbers), [None, pa.py_buffer(numbers)])


def encode_strings(texts: Sequence[str]) -> pa.Array:
    """Return `texts` as an array of type `large_string`."""
    encoded = list(map(str.encode, texts))
    offsets = compute_offsets(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
