"""A columnar sort in the order of `compute_natural_key`."""

import re

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from mining.parsing.ordering import PADDED_DIGIT_COUNT, compute_natural_key
from mining.runtime.array_types import Indices, IntArray

_NON_ASCII_DIGIT = re.compile(r"[^\D0-9]")
_ZERO, _NINE = b"09"


def compute_natural_order(texts: list[str]) -> Indices:
    """Return the indices that sort `texts` by `compute_natural_key`. No text may contain NUL."""
    # NUL ends each text, so that no run of digits spans two. It sorts before every character.
    joined = "\0".join([*texts, ""])
    if not joined.isascii() and _NON_ASCII_DIGIT.search(joined):
        return np.array(sorted(range(len(texts)), key=lambda i: compute_natural_key(texts[i])))
    data = np.frombuffer(joined.encode(), np.uint8)
    is_digit = (data >= _ZERO) & (data <= _NINE)
    starts, ends = np.flatnonzero(np.diff(is_digit, prepend=False)).reshape(-1, 2).T
    # Padding to the longest run gives the same order as any greater width.
    width = min(PADDED_DIGIT_COUNT, int((ends - starts).max(initial=0)))
    repeats = np.ones(len(data), np.uint8)
    repeats[starts] += (width - (ends - starts)).clip(0).astype(np.uint8)
    positions = np.cumsum(repeats, dtype=np.int64) - 1
    padded = np.full(repeats.sum(dtype=np.int64), _ZERO, np.uint8)
    padded[positions] = data
    ends = np.flatnonzero(data == 0)
    keys = {"key": _wrap_texts(padded, positions[ends]), "text": _wrap_texts(data, ends)}
    order = pc.sort_indices(pa.table(keys), [("key", "ascending"), ("text", "ascending")])
    return np.from_dlpack(order).astype(np.int64)


def _wrap_texts(data: IntArray, ends: Indices) -> pa.Array:
    """Return an Arrow view of the texts in the bytes `data`, whose last bytes are at `ends`."""
    buffers = [None, pa.py_buffer(np.append(0, ends + 1)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(ends), buffers)
