"""Validation of CSV quoting. The parser allows an open quote, and no space before a quote."""

import re

import numpy as np

from mining.io.readers.text import count_line_feeds
from mining.runtime.array_types import AnyArray, Mask
from mining.runtime.errors import InvalidData

_QUOTED = re.compile(rb'"[^"]*+(?:""[^"]*+)*+"')
_BREAK = re.compile(rb"[\r\n]")
# Small enough for the processor's cache.
_BLOCK_BYTES = 2**18
# A longer quoted cell is taken for a stray quote.
_MAX_CELL_BYTES = 2**20


def normalize_quotes(
    text: bytes, offset: int, delimiter: str, line_count: int, is_last: bool
) -> tuple[bytes, bool, int]:
    """Validate the quotes of `text` from `offset`. The file has `line_count` lines before `text`.

    Returns the complete rows without spaces before opening quotes, whether a cell has a line break,
    and the rows' end in `text`. Unless `is_last`, the final row may continue in the next block.
    """
    spaces, ends = b" \t".replace(delimiter.encode(), b""), b"\r\n" + delimiter.encode()
    cell_end = re.compile(rb"[%b\x1a]*(?:[%b]|\Z)" % (spaces, ends))
    start_offset, normalized, copied_offset, has_breaks = offset, bytearray(), 0, False
    row_offset = offset
    while text.find(b'"', offset) >= 0:
        stop = match.end() if (match := _BREAK.search(text, offset + _BLOCK_BYTES)) else len(text)
        length, breaks = _scan_regular_rows(text[offset:stop], delimiter)
        if length:
            row_offset = offset = offset + length
            has_breaks |= breaks
            continue
        while (quote := text.find(b'"', offset, stop)) >= 0:
            row_offset = max(
                row_offset,
                text.rfind(b"\n", offset, quote) + 1,
                text.rfind(b"\r", offset, quote) + 1,
            )
            start = offset + len(text[offset:quote].rstrip(spaces))
            if start > start_offset and text[start - 1] not in ends:
                # Within a cell, as in 5" gun, a quote is a character like any other.
                offset = quote + 1
                continue
            cell = _QUOTED.match(text, quote)
            if not cell and not is_last and len(text) - quote <= _MAX_CELL_BYTES:
                return normalize_quotes(
                    text[:row_offset], start_offset, delimiter, line_count, True
                )
            if not cell or not cell_end.match(text, cell.end()):
                raise create_quote_error(
                    text, quote, line_count, "is not closed at the end of its cell"
                )
            if cell.end() - quote > _MAX_CELL_BYTES:
                raise create_quote_error(text, quote, line_count, "opens a cell of more than 1 MB")
            if start < quote:
                normalized += text[copied_offset:start]
                copied_offset = quote
            offset, has_breaks = cell.end(), has_breaks or bool(_BREAK.search(cell[0]))
        if offset < stop:
            row_offset = offset = stop
    return (
        b"".join([normalized, text[copied_offset:]]) if copied_offset else text,
        has_breaks,
        len(text),
    )


def count_lines(text: bytes, end: int) -> int:
    breaks = count_line_feeds(text, end)
    if text.find(b"\r", 0, end) < 0:
        return breaks
    return breaks + text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end)


def create_quote_error(text: bytes, offset: int, line_count: int, reason: str) -> InvalidData:
    return InvalidData.from_line(
        line_count + count_lines(text, offset) + 1,
        f'a quote (") {reason}. Remove it, or put the cell in quotes and double those inside',
    )


def _scan_regular_rows(block: bytes, delimiter: str) -> tuple[int, bool]:
    """Return the length of the complete rows of `block`, and whether a cell has a line break.

    The length is 0 unless quotes only enclose whole cells. A bit stands for each byte.
    """
    if b'"' not in block:
        return len(block), False
    data = np.frombuffer(b"".join([b"\n", block, b"\n" * (65 - len(block) % 64)]), np.uint8)
    is_quote, is_break = data == ord('"'), (data == ord("\n")) | (data == ord("\r"))
    is_mark = is_quote | is_break | (data == ord(delimiter))
    quotes, breaks = _pack_bits(is_quote[1:-1]), _pack_bits(is_break[1:-1])
    # A running xor tells where a quote is open: first within each word, then across them.
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= np.bitwise_xor.accumulate(inside[:-1] >> 63)
    neighbour = inside & _pack_bits(is_mark[:-2]) | ~inside & _pack_bits(is_mark[2:])
    row_ends = breaks & ~inside
    if (quotes & ~neighbour).any() or not row_ends.any():
        return 0, False
    last = int(np.flatnonzero(row_ends)[-1])
    length = 64 * last + (int(row_ends[last]) % 2**64).bit_length()
    return min(length, len(block)), bool((breaks & inside).any())


def _pack_bits(mask: Mask) -> AnyArray:
    """Pack `mask` into signed words, so that a shift by 63 fills a word with its last bit."""
    return np.packbits(mask, bitorder="little").view("<i8")
