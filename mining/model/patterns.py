"""A ranked list of patterns, kept in flat arrays from the search to the export.

A pattern is a range of tokens. A token is an item code, with the bit SAME_STEP set unless the item
starts a new itemset.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, overload

import numpy as np
lazy import pyarrow

from mining import _engine
from mining.io.export.patterns import Exporter
from mining.io.export.results import format_result_csv
from mining.model.alphabet import Alphabet
from mining.model.counts import Counts, compute_rule_metrics
from mining.model.filters.game_selection import GameSelection
from mining.model.items import Steps
from mining.runtime.array_types import FloatArray, Indices, IntArray, Mask
from mining.runtime.arrays import compute_offsets, take_ranges
from mining.runtime.native import COUNT_COLUMNS, RULE_COLUMNS, SAME_STEP, PatternArrays
from mining.schema import packing
from mining.schema.records import UNSET, Json, declare_field, record
from mining.schema.serialization import decode_json, encode_json, to_json_value
lazy from mining.io.export.arrow import build_pattern_table

# Small enough that one page is cheap, and large enough that streaming time is spent in C.
CHUNK_PATTERNS = 8192
# A stored chunk starts with its column, pattern and token counts. See engine/results/serialize.c.
_CHUNK_HEADER = struct.Struct("<BIQ")
# Pruning costs a pass over the tokens, and saves formatting the unused names.
_MIN_PRUNED_ALPHABET_SIZE, _TOKENS_PER_NAME_COST = 1000, 100


@record
class Pattern(Counts):
    """One pattern, as JSON and CSV output have it."""

    steps: list[list[str]]
    # With `min_confidence`.
    confidence: float = declare_field("How often the last step follows the rest.", default=UNSET)
    lift: float = declare_field(
        "confidence / the last step's own share of the sequences", default=UNSET
    )
    # With the rank `edge`.
    draws: int = UNSET
    games: int = UNSET
    selection: GameSelection = UNSET
    matchup: str = UNSET
    decisive: int = UNSET
    win_rate: float = UNSET
    expected: float = UNSET
    edge: float = UNSET
    gap: float = UNSET
    estimate: float = declare_field("The edge to expect in new games.", default=UNSET)
    estimate_low: float = UNSET
    estimate_high: float = UNSET
    text: str = UNSET
    side_names: dict[str, str | None] = declare_field(
        "The faction or seat of + and of -, or null.", default=UNSET
    )


@dataclass(frozen=True, eq=False)
class Patterns:
    """A list of patterns. Array properties have shape (pattern_count,).

    An integer index, or iteration, gives a pattern as the API's JSON has it. A slice, an index
    array or a mask gives another `Patterns`.
    """

    alphabet: Alphabet
    arrays: PatternArrays
    # Additional JSON fields for each pattern. Only short lists have them.
    details: list[Json] | None = field(default=None, kw_only=True)

    @classmethod
    def from_steps(cls, patterns: list[Steps], alphabet: Alphabet) -> Patterns:
        """Encode `patterns` in the codes of `alphabet`. All their counts are zero."""
        tokens = [
            alphabet.codes_by_name[item.name] | (SAME_STEP if index else 0)
            for steps in patterns
            for step in steps
            for index, item in enumerate(step)
        ]
        offsets = compute_offsets([sum(map(len, steps)) for steps in patterns])
        counts = np.zeros((len(patterns), len(COUNT_COLUMNS)), np.uint32)
        arrays = PatternArrays(counts, offsets, np.array(tokens, np.uint32))
        return cls(alphabet, arrays)

    def __len__(self) -> int:
        return len(self.arrays.counts)

    def __repr__(self) -> str:
        return f"<{len(self):,} patterns>"

    @overload
    def __getitem__(self, key: int) -> Json: ...
    @overload
    def __getitem__(self, key: slice | Indices | Mask) -> Self: ...
    def __getitem__(self, key: int | slice | Indices | Mask) -> Json | Self:
        counts, offsets, tokens = self.arrays
        if isinstance(key, int | np.integer):
            index = range(len(self))[key]
            return next(iter(self[index : index + 1]))
        if isinstance(key, slice):
            start, stop, step = key.indices(len(self))
            if step != 1 or stop < start:
                return self[np.arange(start, stop, step)]
            arrays = PatternArrays(
                counts[start:stop],
                offsets[start : stop + 1] - offsets[start],
                tokens[offsets[start] : offsets[stop]],
            )
        else:
            pattern_indices = np.flatnonzero(key) if key.dtype == bool else key
            offsets, token_indices = take_ranges(offsets, pattern_indices)
            arrays = PatternArrays(counts[pattern_indices], offsets, tokens[token_indices])
        details = self.details and [self.details[index] for index in np.arange(len(self))[key]]
        return replace(self, arrays=arrays, details=details)

    def __iter__(self) -> Iterator[Json]:
        for lines in self.export("ndjson"):
            yield from map(decode_json, lines.splitlines())

    @property
    def sided(self) -> bool:
        """Whether the items end in + or -."""
        return self.alphabet.sided

    @property
    def support(self) -> IntArray:
        """The number of sequences that contain each pattern."""
        return self.arrays.counts[:, 0].astype(np.int64)

    @property
    def dual_support(self) -> IntArray:
        """The number of sequences that contain each pattern's dual."""
        return self.arrays.counts[:, 1].astype(np.int64)

    @property
    def both(self) -> IntArray:
        """The number of sequences that contain both a pattern and its dual."""
        return self.arrays.counts[:, 2].astype(np.int64)

    @property
    def confidence(self) -> FloatArray:
        """For rules, how often the last step follows the others."""
        return self._rule_metrics[:, 0]

    @property
    def lift(self) -> FloatArray:
        """For rules, the confidence divided by the relative support of the last step."""
        return self._rule_metrics[:, 1]

    @property
    def _rule_metrics(self) -> FloatArray:
        if not self.arrays.are_rules:
            raise AttributeError("Only rules have confidence and lift. Mine with min_confidence.")
        return compute_rule_metrics(self.arrays.counts)

    @property
    def games(self) -> IntArray:
        """The number of sequences that contain a pattern or its dual."""
        return self.support + self.dual_support - self.both

    @property
    def item_counts(self) -> IntArray:
        """The number of items in each pattern."""
        return np.diff(self.arrays.offsets)

    def mark_one_sided(self, side: str) -> Mask:
        """Return which patterns have only items of `side`, "+" or "-"."""
        return ~self._mark_containing(~self.alphabet.mark_side(side))

    @property
    def has_window(self) -> Mask:
        """Which patterns have an item with an `@window` suffix."""
        item_mask = np.array([item.window is not None for item in self.alphabet.items], bool)
        return self._mark_containing(item_mask)

    def _mark_containing(self, item_mask: Mask) -> Mask:
        """Return which patterns have an item for which `item_mask`, indexed by code, is true."""
        cumulative_counts = compute_offsets(item_mask[self.arrays.tokens & ~np.uint32(SAME_STEP)])
        return np.diff(cumulative_counts[self.arrays.offsets]) > 0

    def get_steps(self, index: int) -> Steps:
        """Decode the pattern at `index` into itemsets of `Item` objects."""
        steps: Steps = []
        for token in self[index : index + 1].arrays.tokens.tolist():
            if not token & SAME_STEP:
                steps.append([])
            steps[-1].append(self.alphabet.get_item(token & ~SAME_STEP))
        return steps

    def prune_alphabet(self) -> Patterns:
        """Return the patterns with unused items dropped from the alphabet, if that saves time."""
        counts, offsets, tokens = self.arrays
        if self.details or not is_worth_pruning(self.alphabet, len(tokens)):
            return self
        item_map, new_tokens = np.zeros(len(self.alphabet), np.uint32), np.empty_like(tokens)
        _engine.renumber(self.arrays, item_map, new_tokens)
        alphabet = self.alphabet.take(np.flatnonzero(item_map).tolist())
        return Patterns(alphabet, PatternArrays(counts, offsets, new_tokens))

    def iter_chunks(self) -> Iterator[PatternArrays]:
        """Yield the arrays of up to CHUNK_PATTERNS consecutive patterns at a time."""
        for start in range(0, len(self), CHUNK_PATTERNS):
            yield self[start : start + CHUNK_PATTERNS].arrays

    def to_arrow(self) -> pyarrow.Table:
        """Return a table with one row per pattern: its steps and counts."""
        return build_pattern_table(self)

    def export(self, format: str) -> Iterator[bytes]:
        """Return the byte chunks of a file in `format`: "ndjson", "csv" or "spmf"."""
        exporter = Exporter(format, self.alphabet, self.arrays.are_rules)
        if self.details is None or format == "spmf":
            return exporter.stream_chunks(self.iter_chunks())
        rows = [
            to_json_value({"steps": self.get_steps(index)}) | detail
            for index, detail in enumerate(self.details)
        ]
        if format == "csv":
            return iter([format_result_csv({"patterns": rows}, {"patterns": Pattern}).encode()])
        return (encode_json(row) + b"\n" for row in rows)


def is_worth_pruning(alphabet: Alphabet, token_count: int) -> bool:
    """Return whether dropping the unused items of `alphabet` repays recoding the tokens."""
    return len(alphabet) >= max(_MIN_PRUNED_ALPHABET_SIZE, token_count // _TOKENS_PER_NAME_COST)


def wrap_arrays(arrays: PatternArrays) -> Patterns:
    """Return `arrays` as Patterns with an empty alphabet, for slicing and counts only."""
    return Patterns(Alphabet([], True), arrays)


def allocate_patterns(
    pattern_count: int, token_count: int, are_rules: bool = False
) -> PatternArrays:
    """Return output arrays for the engine to fill. Only the tokens are not zeroed."""
    return PatternArrays(
        np.zeros((pattern_count, len(RULE_COLUMNS if are_rules else COUNT_COLUMNS)), np.uint32),
        np.zeros(pattern_count + 1, np.int64),
        np.empty(token_count, np.uint32),
    )


def pack_chunk(chunk: PatternArrays) -> bytes:
    """Serialize `chunk` for storage."""
    pattern_count, column_count = chunk.counts.shape
    header = _CHUNK_HEADER.pack(column_count, pattern_count, len(chunk.tokens))
    return header + _engine.pack(chunk, column_count)


@packing.translate_decode_errors()
def unpack_chunk(data: bytes) -> PatternArrays:
    """Invert `pack_chunk`. Raise DamagedData if `data` is malformed or has impossible counts."""
    packing.require_intact(len(data) >= _CHUNK_HEADER.size, "sizes")
    column_count, pattern_count, token_count = _CHUNK_HEADER.unpack_from(data)
    allocator = partial(allocate_patterns, are_rules=column_count == len(RULE_COLUMNS))
    body = memoryview(data)[_CHUNK_HEADER.size :]
    chunk = _engine.unpack(body, column_count, pattern_count, token_count, allocator)
    support, dual_support, both, *rule_counts = chunk.counts.T
    packing.require_intact(
        (support | dual_support).all() and (both <= np.minimum(support, dual_support)).all(),
        "counts",
    )
    packing.require_intact(np.all(rule_counts), "rules")
    return chunk


def concatenate_chunks(chunks: Iterable[PatternArrays], are_rules: bool = False) -> PatternArrays:
    """Join `chunks` in order. `are_rules` sets the count columns if there are no chunks."""
    chunk_list = list(chunks) or [allocate_patterns(0, 0, are_rules)]
    counts, offsets, tokens = zip(*chunk_list, strict=True)
    lengths = np.concatenate([np.diff(chunk_offsets) for chunk_offsets in offsets])
    return PatternArrays(np.concatenate(counts), compute_offsets(lengths), np.concatenate(tokens))
