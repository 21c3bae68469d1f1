"""Reading JSON and JSON Lines files of objects as tables."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from mining.io.readers.nested import disable_garbage_collection
from mining.io.readers.reader import Source
from mining.io.readers.tables.collector import TableCollector
from mining.io.readers.tables.flatten import flatten_table
from mining.io.readers.tables.json_columns import MAX_EXACT_FLOAT, JsonConverter, JsonObject
from mining.io.readers.tables.json_documents import (
    decode_documents,
    find_row_objects,
    have_similar_keys,
    select_objects,
)
from mining.io.readers.tables.spill import Spill
from mining.io.readers.text import BLOCK_BYTES, join_blocks
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge
from mining.runtime.limits import Budget

# A line that is one object, and the start of the next.
_JSON_LINES_START = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")
# Keeps the grouping of files linear in their count.
_MAX_GROUP_COUNT = 100


class JsonGroup:
    """The JSON files of an upload whose objects have similar keys, which make one table."""

    def __init__(self, example: JsonObject, spill: Spill, max_bytes: int) -> None:
        self.example, self.collector = example, TableCollector(spill, max_bytes)
        self._max_bytes, self._converter = max_bytes, JsonConverter(max_bytes)
        # Files of one game each are converted together.
        self._pending: list[JsonObject] = []
        self._pending_bytes = 0
        # The nested schema of the last batch of objects.
        self._schema: pa.Schema | None = None

    def start_file(self, filename: str) -> None:
        self.collector.start_file(filename, len(self._pending))

    def add_objects(self, objects: list[JsonObject], byte_count: int) -> None:
        """Append `objects`, whose text had `byte_count` bytes. Call `flush` after the last."""
        self._pending += objects
        self._pending_bytes += byte_count
        if self._pending_bytes >= BLOCK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Convert the pending objects, and pass them to `collector`."""
        if not self._pending:
            return
        try:
            cells = self._converter.convert(self._pending)
        except UnicodeError:
            raise InvalidData("A JSON string has an unpaired surrogate, such as \\ud800.") from None
        self.collector.add_batch(flatten_table(cells, self._max_bytes), len(self._pending))
        self._pending, self._pending_bytes, self._schema = [], 0, cells.schema

    def try_add_lines(self, text: bytes) -> bool:
        """Append the JSON Lines `text` with Arrow's reader, if it fits the last batch's schema.

        Arrow's own inference is not used: it rounds large integers and rewrites dates.
        """
        self.flush()
        # A row takes a cell in every column, however few keys it has.
        if not self._schema or 4 * text.count(b"{") * len(self._schema) > self._max_bytes:
            return False
        try:
            cells = arrow_json.read_json(
                pa.BufferReader(text),
                arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                arrow_json.ParseOptions(self._schema, unexpected_field_behavior="error"),
            )
            cells.validate(full=True)
        except pa.ArrowException:
            return False
        tables = flatten_table(cells, self._max_bytes)
        if any(map(_has_rounded_integers, chain.from_iterable(t.columns for t in tables.values()))):
            return False
        self.collector.add_batch(tables, len(cells))
        return True


class JsonReader:
    """Reads the JSON files of one upload into `groups`."""

    def __init__(self, spill: Spill, piece_bytes: int | None) -> None:
        self.groups: list[JsonGroup] = []
        self._spill, self._block_bytes = spill, min(piece_bytes or BLOCK_BYTES, BLOCK_BYTES)

    @disable_garbage_collection()
    def add_file(
        self, name: str, source: Source, max_bytes: int, constants: JsonObject, budget: Budget
    ) -> None:
        """Read `source`, of at most `max_bytes`. Every object also gets the fields `constants`."""
        is_lines = bool(_JSON_LINES_START.match(source.head))
        blocks = source.iter_text_blocks(max_bytes, self._block_bytes)
        texts = _iter_line_blocks(blocks) if is_lines else [join_blocks(_limit_size(blocks))]
        group, line_count = None, 0
        for text in texts:
            if not (
                group and not constants and _has_only_objects(text) and group.try_add_lines(text)
            ):
                documents = decode_documents(text, line_count)
                objects = select_objects(documents) if is_lines else find_row_objects(documents)
                if objects := list(filter(None, objects)):
                    if not group:
                        group = self._find_group(objects[0], max_bytes)
                        group.start_file(name)
                    rows = list(map(constants.__or__, objects)) if constants else objects
                    group.add_objects(rows, len(text))
            line_count += text.count(b"\n")
            budget.report_progress(0)

    def _find_group(self, example: JsonObject, max_bytes: int) -> JsonGroup:
        """Return the group for a file whose first object is `example`, creating it if needed."""
        for group in self.groups:
            if have_similar_keys(group.example, example):
                return group
        if len(self.groups) == _MAX_GROUP_COUNT:
            raise InvalidData(f"The JSON files have more than {_MAX_GROUP_COUNT} different shapes.")
        # A small member of a zip starts a group that large ones may join.
        max_bytes = limits.clamp_to_memory_limit(max(max_bytes, limits.MIN_UNPACKED_LIMIT_BYTES))
        self.groups.append(JsonGroup(example, self._spill, max_bytes))
        return self.groups[-1]


def _has_only_objects(text: bytes) -> bool:
    """Return whether every line of `text` starts an object with a key, as Arrow's reader needs."""
    return text.startswith(b'{"') and text.count(b'\n{"') == text.count(b"\n", 0, -1)


def _iter_line_blocks(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `blocks` again, cut at line ends."""
    pending: list[bytes] = []
    pending_bytes = 0
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*pending, block[:end]])
            pending, pending_bytes = [], 0
        pending.append(block[end:])
        _check_document_size(pending_bytes := pending_bytes + len(block) - end)
    yield b"".join(pending)


def _limit_size(blocks: Iterable[bytes]) -> Iterator[bytes]:
    byte_count = 0
    for block in blocks:
        _check_document_size(byte_count := byte_count + len(block))
        yield block


def _check_document_size(byte_count: int) -> None:
    if byte_count > limits.MAX_JSON_DOCUMENT_BYTES:
        raise TooLarge(
            f"A JSON document is larger than {limits.MAX_JSON_DOCUMENT_BYTES >> 20} MB. "
            "Write JSON Lines, with one game on each line."
        )


def _has_rounded_integers(column: pa.ChunkedArray) -> bool:
    """Return whether `column` has floats so large that they may have been integers in the text."""
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    if not pa.types.is_floating(values.type):
        return False
    return bool((pc.max(pc.abs(values)).as_py() or 0) >= MAX_EXACT_FLOAT)
