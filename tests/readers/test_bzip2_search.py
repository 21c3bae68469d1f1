"""The search for a word in bzip2 data, which spares unpacking a replay's commands."""

import bz2
import random

import pytest

from mining._engine import bzip2_may_hold


@pytest.mark.parametrize("seed", range(30))
def test_the_answer_for_one_block_is_exact(seed):
    rng = random.Random(seed)
    alphabet = rng.sample(range(1, 256), rng.choice([2, 5, 40, 255]))
    # Uneven weights make long codes. The zero keeps a word from wrapping round the end.
    weights = [1 / rank**2 for rank in range(1, len(alphabet) + 1)]
    letters = rng.choices(alphabet, weights, k=rng.choice([1, 50, 20_000]))
    text = bytes([*(a for a, b in zip(letters, [0, *letters], strict=False) if a != b), 0])
    packed = bz2.compress(text)
    for _ in range(10):
        offset = rng.randrange(len(text))
        for word in text[offset : offset + 4], bytes(rng.choices(alphabet, weights, k=4)):
            assert bzip2_may_hold(packed, word) == (word in text)


def test_runs_beside_a_word_do_not_hide_it():
    packed = bz2.compress(bytes(5000) + b"11111-S2-11111" + b"ab" * 5000)
    assert bzip2_may_hold(packed, b"-S2-")
    assert not bzip2_may_hold(packed, b"-S3-")


def test_a_word_is_found_across_two_blocks():
    filler = bytes(range(100, 200)) * 1001
    assert not bzip2_may_hold(bz2.compress(filler, 1), b"-S2-")
    # At this level, a block ends after 99,981 bytes.
    for offset in range(99_976, 99_984):
        assert bzip2_may_hold(bz2.compress(filler[:offset] + b"-S2-" + filler[:50], 1), b"-S2-")


def test_what_cannot_be_searched_may_hold_anything():
    for data in bz2.compress(b"some text")[:-12], b"", b"plain":
        assert bzip2_may_hold(data, b"-S2-")
