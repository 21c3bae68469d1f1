"""The hashes and slices of games' columns, against hashlib and NumPy."""

import hashlib

import numpy as np
import pytest

from mining import _engine
from mining.model.games.column import pack_strings
from mining.model.games.digests import mix_bits
from mining.model.games.events import UNTIMED, encode_stored_times
from mining.model.games.slices import RowSlices, find_consecutive_range
from mining.runtime.arrays import compute_offsets


@pytest.mark.parametrize("allows_avx512", [False, True])
@pytest.mark.parametrize("prefix", [b"", b"game\0", b"p" * 128, b"prefix" * 30])
@pytest.mark.parametrize("alphabet", ["ab\0", "aé漢😀"])
def test_string_hashes_equal_blake2b(allows_avx512, prefix, alphabet):
    rng = np.random.default_rng(0)
    values = [
        "".join(alphabet[index] for index in rng.integers(len(alphabet), size=length))
        for length in rng.permutation(301)
    ]
    hashes = np.ones(len(values), np.uint64)
    _engine.hash_strings(prefix, pack_strings(values), allows_avx512, hashes)
    digests = (hashlib.blake2b(prefix + value.encode(), digest_size=8) for value in values)
    assert hashes.tolist() == [
        int.from_bytes(digest.digest(), "little") if value else 0
        for value, digest in zip(values, digests, strict=True)
    ]


@pytest.mark.parametrize("has_values", [False, True])
def test_event_hash_sums_equal_numpy(has_values):
    rng = np.random.default_rng(1)
    offsets = compute_offsets(rng.integers(5, size=200))
    side = rng.integers(2, size=offsets[-1], dtype=np.uint8)
    action = rng.integers(7, size=offsets[-1], dtype=np.int32)
    time = rng.choice([UNTIMED, -1, -2.5, 0, 3.25], offsets[-1])
    value = rng.choice([np.nan, 0, 12.5], offsets[-1]) if has_values else None
    action_hashes, sums = rng.integers(2**64, size=(7, 2), dtype=np.uint64), np.ones(200, np.uint64)
    _engine.sum_event_hashes(offsets, side, action, time, value, action_hashes, sums)
    hashes = mix_bits(action_hashes[action, side] ^ encode_stored_times(time).view(np.uint64))
    if has_values:
        hashes = np.where(np.isnan(value), hashes, mix_bits(hashes ^ value.view(np.uint64)))
    assert (sums == np.diff(np.cumulative_sum(hashes, include_initial=True)[offsets])).all()
    with pytest.raises(ValueError, match="malformed events"):
        _engine.sum_event_hashes(offsets, side, action + 1, time, value, action_hashes, sums)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
@pytest.mark.parametrize("indices", [[], [3], [4, 5, 6, 9, 9, 2], range(50)])
def test_truncated_slices_equal_numpy(dtype, indices):
    rng = np.random.default_rng(2)
    games = [np.sort(rng.integers(9, size=length)) for length in rng.integers(6, size=50)]
    offsets, times = compute_offsets(list(map(len, games))), np.concatenate(games).astype(dtype)
    slices = RowSlices.from_offsets(offsets, np.array(indices, int)).truncate(times, 5)
    expected = [games[index][games[index] < 5].tolist() for index in indices]
    assert slices.take(times).tolist() == [time for game in expected for time in game]
    assert np.diff(slices.offsets).tolist() == list(map(len, expected))


@pytest.mark.parametrize(("start", "stop"), [(-1, 2), (0, 5), (4, 6)])
def test_slices_outside_the_array_are_rejected(start, stop):
    slices = RowSlices(np.array([start]), np.array([stop]))
    with pytest.raises(ValueError, match="malformed slices"):
        slices.take(np.zeros(4))
    with pytest.raises(ValueError, match="malformed slices"):
        slices.truncate(np.zeros(4), 1)


@pytest.mark.parametrize(
    ("indices", "expected"),
    [([], None), ([2, 3, 4], slice(2, 5)), ([2, 2, 4], None), ([1, 3, 2, 4], None), ([-1], None)],
)
def test_only_consecutive_indices_become_a_slice(indices, expected):
    assert find_consecutive_range(np.array(indices, int)) == expected


def test_pack_strings_rejects_invalid_arguments():
    with pytest.raises(TypeError):
        pack_strings(["a", 1])
    with pytest.raises(UnicodeEncodeError):
        pack_strings(["\ud800"])
    with pytest.raises(ValueError, match="malformed offsets"):
        _engine.pack_strings(["a"], np.zeros(1, np.int64))
