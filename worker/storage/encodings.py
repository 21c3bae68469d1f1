"""A split job's encoded sequences, as a blob: one chunk of header, then the runs."""

from dataclasses import replace

import numpy as np

from mining.model.sequences import Sequences
from mining.runtime.arrays import compute_offsets
from mining.schema import packing
from worker.storage.blobs import CHUNK_BYTES, BlobStore
from worker.storage.results import deserialize_alphabet, serialize_alphabet


def write_encoding(blobs: BlobStore, sequences: Sequences, with_runs: bool) -> tuple[str, int]:
    """Store the alphabet of `sequences`, and their runs if `with_runs`. Return key and size."""
    alphabet, views = sequences.alphabet, sequences.views
    header = serialize_alphabet(alphabet) | {
        "actions": list(alphabet.actions),
        "sequences": len(sequences),
    }
    packed_header = packing.pack_arrays(header, {} if views is None else {"views": views})
    runs = memoryview(_pack_runs(sequences) if with_runs else b"")
    chunks = [runs[start : start + CHUNK_BYTES] for start in range(0, len(runs), CHUNK_BYTES)]
    return blobs.write_chunks([packed_header, *chunks])


def _pack_runs(sequences: Sequences) -> bytes:
    """Serialize the run-length encoded items and times of `sequences`."""
    arrays = {"runs": np.diff(sequences.offsets), "item": sequences.item, "first": sequences.first}
    return packing.pack_arrays(None, arrays | {"repeats": sequences.last - sequences.first})


def read_encoding_header(blobs: BlobStore, key: str) -> Sequences:
    """Read the alphabet, views and count of the blob `key`, as Sequences without runs."""
    header, arrays = packing.unpack_arrays(blobs.read_chunk(key, 0))
    alphabet = replace(deserialize_alphabet(header), actions=frozenset(header["actions"]))
    offsets, empty = np.zeros(header["sequences"] + 1, np.int64), np.zeros(0, np.int64)
    views = arrays["views"].astype(np.uint8) if arrays else None
    return Sequences(alphabet, offsets, empty.astype(np.int32), empty, empty, views)


def read_encoding(blobs: BlobStore, key: str) -> Sequences:
    """Read the sequences of the blob `key`, which was written with runs."""
    _, *chunks = blobs.iter_chunks(key)
    arrays = packing.unpack_arrays(b"".join(chunks))[1]
    first = arrays["first"].astype(np.int64)
    return replace(
        read_encoding_header(blobs, key),
        offsets=compute_offsets(arrays["runs"]),
        item=arrays["item"].astype(np.int32),
        first=first,
        last=first + arrays["repeats"],
    )
