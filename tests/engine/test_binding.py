"""The binding rejects arrays whose type or memory layout the engine does not support."""

import numpy as np
import pytest

import mining
from mining import _engine
from mining.runtime.native import Gaps

DATA = mining.from_lists([["a+", "b-"], ["a+"]])
DATABASE = DATA.native._replace(views=np.full(2, 3, np.uint8))
PATTERNS = mining.mine(DATA, min_count=1).arrays


def run_match(database=DATABASE, patterns=PATTERNS, match_flags=None):
    match_flags = (
        np.zeros((2, len(PATTERNS.counts)), np.uint8) if match_flags is None else match_flags
    )
    _engine.match(database, patterns, Gaps(), match_flags, None)
    return match_flags


def reinterpret_array(array):
    """Return a view of `array` with another dtype of the same size, which passes a size check."""
    return array.view(f"{'i' if array.dtype.kind == 'u' else 'f'}{array.itemsize}")


def test_equivalent_buffer_formats_are_accepted():
    assert run_match().any()
    assert (run_match(DATABASE._replace(first=DATA.first.astype(np.longlong))) == run_match()).all()


@pytest.mark.parametrize("field", DATABASE._fields[1:])
def test_database_array_with_wrong_dtype_is_rejected(field):
    array = getattr(DATABASE, field)
    with pytest.raises(TypeError, match=f"{field}: expected aligned {array.dtype}"):
        run_match(DATABASE._replace(**{field: reinterpret_array(array)}))


@pytest.mark.parametrize("field", PATTERNS._fields)
def test_pattern_array_with_wrong_dtype_is_rejected(field):
    with pytest.raises(TypeError, match=f"{field}: expected"):
        run_match(
            patterns=PATTERNS._replace(**{field: reinterpret_array(getattr(PATTERNS, field))})
        )


@pytest.mark.parametrize(
    "first",
    [
        DATA.first.view(np.int32),
        DATA.first.astype(DATA.first.dtype.newbyteorder()),
        np.frombuffer(b"\0" + DATA.first.tobytes(), np.int64, offset=1),
        DATA.first.tobytes(),
        None,
    ],
    ids=["narrow", "swapped", "unaligned", "bytes", "missing"],
)
def test_incompatible_buffer_is_rejected(first):
    with pytest.raises(TypeError):
        run_match(DATABASE._replace(first=first))


def test_strided_array_is_rejected():
    with pytest.raises(ValueError, match="contiguous"):
        run_match(DATABASE._replace(first=DATA.first.repeat(2)[::2]))


def test_read_only_output_is_rejected():
    with pytest.raises(ValueError, match="read-only"):
        run_match(match_flags=np.frombuffer(bytes(run_match().size), np.uint8))
