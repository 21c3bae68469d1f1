"""Detection of duplicate games in encoded sequences, which have no game ids."""

import numpy as np

from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, Hashes, Mask
from mining.runtime.arrays import compute_row_ids

# Different games can be identical if they have fewer item occurrences than this.
MIN_DUPLICATE_LENGTH = 10
_HASH_MULTIPLIER, _HASH_SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)


def compute_fingerprints(sequences: Sequences) -> Hashes:
    """Return a hash of each sequence that does not change when its sides are swapped.

    A sequence shorter than MIN_DUPLICATE_LENGTH gets its index instead, so it has no duplicate.
    """
    row_ids, dual_codes = compute_row_ids(sequences.offsets), sequences.alphabet.dual_codes

    def hash_sequences(item_codes: Codes) -> Hashes:
        run_hashes = np.zeros(len(item_codes), np.uint64)
        for column in (item_codes, sequences.first, sequences.last):
            run_hashes = (run_hashes + column.astype(np.uint64) + np.uint64(1)) * _HASH_MULTIPLIER
            run_hashes ^= run_hashes >> _HASH_SHIFT
        sums = np.zeros(len(sequences), np.uint64)
        np.add.at(sums, row_ids, run_hashes)
        return sums

    hashes = hash_sequences(sequences.item)
    if dual_codes is not None:
        hashes = np.minimum(hashes, hash_sequences(dual_codes[sequences.item]))
    lengths = np.bincount(row_ids, sequences.last - sequences.first + 1, len(sequences))
    indices = np.arange(len(sequences), dtype=np.uint64)
    return np.where(lengths >= MIN_DUPLICATE_LENGTH, hashes, indices)


def mark_first_occurrences(sequences: Sequences) -> Mask:
    """Return whether each sequence is the first one with its fingerprint."""
    is_first = np.zeros(len(sequences), bool)
    is_first[np.unique(compute_fingerprints(sequences), return_index=True)[1]] = True
    return is_first
