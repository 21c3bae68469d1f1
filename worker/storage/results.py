"""Pattern lists in Redis. A list's key is the keys of its blobs in order, joined by spaces.

A blob's first chunk is a header with the alphabet and the pattern count. Each later chunk has up to
CHUNK_PATTERNS patterns.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

from mining.io.export.patterns import Exporter
from mining.model.alphabet import Alphabet
from mining.model.items import Item
from mining.model.patterns import (
    CHUNK_PATTERNS,
    Patterns,
    concatenate_chunks,
    pack_chunk,
    unpack_chunk,
    wrap_arrays,
)
from mining.model.plot import MAX_UNBINNED_PATTERNS, Plot, Point, select_plot_points
from mining.runtime.native import PatternArrays
from mining.schema.records import Json
from mining.schema.serialization import decode_json, encode_json
from worker.storage.blobs import BlobStore


def serialize_alphabet(alphabet: Alphabet) -> Json:
    """Return `alphabet` as JSON, with its items' fields if it has structured items."""
    items = list(map(list, alphabet.items)) if alphabet.item_factory else None
    return {"names": alphabet.names, "sided": alphabet.sided, "items": items}


def deserialize_alphabet(header: Json) -> Alphabet:
    """Rebuild the Alphabet that `serialize_alphabet` wrote into `header`."""
    items = header["items"]
    return Alphabet(header["names"], header["sided"], items and (lambda code: Item(*items[code])))


class PatternStore:
    """Writes the pattern lists of jobs, and reads any range of ranks from them."""

    def __init__(self, blobs: BlobStore) -> None:
        self.blobs = blobs
        self._read_details = lru_cache(16)(
            lambda key: self._read_header(key.split()[0]).get("details")
        )
        self._get_exporter = lru_cache(16)(self._read_exporter)
        self._count_patterns = lru_cache(4096)(
            lambda blob_key: self._read_header(blob_key)["total"]
        )

    def write_patterns(
        self, patterns: Patterns, on_progress: Callable[[], None]
    ) -> tuple[str, int]:
        """Store `patterns` as a blob, and return its key and size in bytes.

        `on_progress` is called before each chunk, and may raise to abort.
        """

        def generate_chunks() -> Iterator[bytes]:
            header = {
                "total": len(patterns),
                "details": patterns.details,
                "rules": patterns.arrays.are_rules,
            }
            yield encode_json(serialize_alphabet(patterns.alphabet) | header)
            for chunk in patterns.iter_chunks():
                on_progress()
                yield pack_chunk(chunk)

        return self.blobs.write_chunks(generate_chunks())

    def _read_header(self, blob_key: str) -> Json:
        """Return the decoded header of the blob `blob_key`."""
        return decode_json(self.blobs.read_chunk(blob_key, 0))

    def read_alphabet(self, key: str) -> Alphabet:
        """Return the alphabet of the pattern list `key`."""
        return deserialize_alphabet(self._read_header(key.split()[0]))

    def _read_exporter(self, key: str, format: str) -> Exporter:
        """Return an Exporter that renders the patterns of the list `key` in `format`."""
        header = self._read_header(key.split()[0])
        return Exporter(format, deserialize_alphabet(header), header["rules"])

    def read_first_patterns(self, key: str, count: int) -> Patterns:
        """Return the first `count` patterns of the list `key`."""
        header = self._read_header(key.split()[0])
        arrays = concatenate_chunks(self.iter_chunks(key, 0, count), header["rules"])
        return Patterns(deserialize_alphabet(header), arrays, details=header["details"])

    def iter_chunks(self, key: str, start: int, stop: int) -> Iterator[PatternArrays]:
        """Yield the patterns at indices `start` to `stop` of the list `key`, in chunks."""
        for blob_key in key.split():
            if stop <= 0:
                return
            total = self._count_patterns(blob_key)
            yield from self._iter_blob_chunks(blob_key, max(start, 0), min(stop, total))
            start, stop = start - total, stop - total

    def _iter_blob_chunks(self, blob_key: str, start: int, stop: int) -> Iterator[PatternArrays]:
        """Yield the patterns at indices `start` to `stop` of one blob, in chunks."""
        while start < stop:
            index, offset = divmod(start, CHUNK_PATTERNS)
            chunk = wrap_arrays(unpack_chunk(self.blobs.read_chunk(blob_key, index + 1)))
            yield chunk[offset : offset + stop - start].arrays
            start += CHUNK_PATTERNS - offset

    def build_plot(self, key: str, total: int) -> Plot:
        """Return the plot of balance against support for the `total` patterns of the list `key`."""
        representatives, ranks, counts = select_plot_points(self.iter_chunks(key, 0, total), total)
        lines = self._get_exporter(key, "ndjson").render_lines(representatives).splitlines()
        plot_points = [
            Point(**decode_json(line), rank=rank, count=count)
            for line, rank, count in zip(lines, ranks.tolist(), counts.tolist(), strict=True)
        ]
        return Plot(
            total=total,
            method="binned" if total > MAX_UNBINNED_PATTERNS else "all",
            points=plot_points,
        )

    def export_patterns(self, key: str, format: str, start: int, stop: int) -> Iterator[bytes]:
        """Stream the patterns at indices `start` to `stop` of the list `key` in `format`."""
        if details := self._read_details(key):
            return self.read_first_patterns(key, len(details))[start:stop].export(format)
        return self._get_exporter(key, format).stream_chunks(self.iter_chunks(key, start, stop))
