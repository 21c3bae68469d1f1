"""Patterns as NDJSON, CSV or SPMF text, which the engine renders."""

from collections.abc import Iterable, Iterator

import numpy as np

from mining import _engine
from mining.model.alphabet import Alphabet
from mining.model.counts import RATIO_DECIMALS, compute_balances, compute_rule_metrics
from mining.runtime.array_types import IntArray, Offsets
from mining.runtime.arrays import compute_offsets
from mining.runtime.errors import InvalidSpec
from mining.runtime.native import PatternArrays
from mining.schema import packing
from mining.schema.serialization import encode_json

MEDIA_TYPES = {"ndjson": "application/x-ndjson", "csv": "text/csv", "spmf": "text/plain"}
COUNT_FIELDS = ["support", "dual_support", "both"]
BALANCE_FIELDS = ["balance", "balance_low", "balance_high"]
RULE_FIELDS = ["confidence", "lift"]
# The engine renders ratios from fixed-point integers with this denominator.
RATIO_SCALE: int = 10**RATIO_DECIMALS
# The labels that SPMF itself writes.
SPMF_LABELS = {"support": "SUP", "confidence": "CONF"}


def list_numeric_columns(sided: bool, are_rules: bool) -> list[str]:
    """Return the names of the columns that follow `steps`: first counts, then ratios."""
    columns = COUNT_FIELDS + BALANCE_FIELDS if sided else COUNT_FIELDS[:1]
    return columns + RULE_FIELDS if are_rules else columns


def compute_numeric_columns(patterns: PatternArrays, sided: bool) -> IntArray:
    """Return the values for `list_numeric_columns`, shape (pattern_count, column_count).

    Ratios are multiplied by RATIO_SCALE and rounded.
    """
    counts = patterns.counts
    blocks = [counts[:, : len(COUNT_FIELDS) if sided else 1]]
    if sided:
        blocks.append(np.rint(compute_balances(counts) * RATIO_SCALE))
    if patterns.are_rules:
        blocks.append(np.rint(compute_rule_metrics(counts) * RATIO_SCALE))
    return np.hstack(blocks).astype(np.int64)


class Exporter:
    """Renders patterns over `alphabet` in `format`, one line each."""

    def __init__(self, format: str, alphabet: Alphabet, are_rules: bool = False) -> None:
        if format not in MEDIA_TYPES:
            formats = ", ".join(MEDIA_TYPES)
            raise InvalidSpec.from_field(
                "format", f"There is no format {format!r}. Use one of {formats}."
            )
        names, self.sided = alphabet.names, alphabet.sided
        columns = list_numeric_columns(self.sided, are_rules)
        self.integer_column_count = sum(column in COUNT_FIELDS for column in columns)
        self.header = ""
        # `fragments` are the line's start, the item separator, the step separator, the line's end,
        # and the text before each number.
        if format == "spmf":
            if not all(name.isascii() and name.isdigit() for name in names):
                self.header = "".join(f"@ITEM={i}={name}\n" for i, name in enumerate(names, 1))
                names = [str(i) for i in range(1, len(names) + 1)]
            encoded_names = [name.encode() for name in names]
            labels = [f" #{SPMF_LABELS.get(name, name.upper())}: " for name in columns]
            fragments = ["", " ", " -1 ", "\n", f" -1{labels[0]}", *labels[1:]]
        elif format == "csv":
            # The steps are JSON, so a cell starts with [ and is never parsed as a formula.
            self.header = ",".join(["steps", *columns]) + "\r\n"
            encoded_names = [encode_json(name).replace(b'"', b'""') for name in names]
            fragments = ['"[[', ",", "],[", "\r\n", ']]",', *("," for _ in columns[1:])]
        else:
            encoded_names = [encode_json(name) for name in names]
            labels = [']],"support":', *(f',"{column}":' for column in columns[1:])]
            fragments = ['{"steps":[[', ",", "],[", "}\n", *labels]
        self.names = _pack_strings(encoded_names)
        self.fragments = _pack_strings([fragment.encode() for fragment in fragments])

    def render_lines(self, patterns: PatternArrays) -> bytes:
        """Return the lines for `patterns`, without the header."""
        numbers = compute_numeric_columns(patterns, self.sided)
        # This is the first check of a stored chunk's item codes against the alphabet.
        with packing.translate_decode_errors():
            return _engine.render(
                patterns, self.names, self.fragments, numbers, self.integer_column_count
            )

    def stream_chunks(self, chunks: Iterable[PatternArrays]) -> Iterator[bytes]:
        """Yield the header, if the format has one, and then the lines of each of `chunks`."""
        if self.header:
            yield self.header.encode()
        yield from map(self.render_lines, chunks)


def _pack_strings(strings: list[bytes]) -> tuple[bytes, Offsets]:
    """Return `strings` concatenated, and their offsets in the result."""
    return b"".join(strings), compute_offsets([len(string) for string in strings])
