"""Streaming decompression of a file, and conversion of its text to UTF-8."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from mining.runtime import limits
from mining.runtime.errors import InvalidData, Remedy, TooLarge

GZIP_MAGIC = b"\x1f\x8b"
BLOCK_BYTES = 2**22
_CACHE_BLOCK_BYTES, _VALIDATION_BYTES = 2**18, 2**15
_SET_CHARSET = Remedy(
    "set_option",
    "Save the file as UTF-8, or name its encoding with `charset`, such as charset=cp1252.",
    {"option": "charset"},
)


def convert_to_utf8(data: bytes, charset: str | None = None) -> bytes:
    """Decompress `data` if it is gzipped, and convert it from `charset` to UTF-8."""
    max_bytes = limits.clamp_to_memory_limit(limits.compute_unpacked_limit(len(data)))
    blocks = iter_decompressed_blocks(io.BytesIO(data), max_bytes)
    return join_blocks(transcode_blocks(blocks, charset))


def join_blocks(blocks: Iterable[bytes]) -> bytes:
    """Concatenate `blocks`. Unlike `bytes.join`, this does not hold them all beside the result."""
    buffer = io.BytesIO()
    buffer.writelines(blocks)
    return buffer.getvalue()


def transcode_blocks(blocks: Iterable[bytes], charset: str | None) -> Iterator[bytes]:
    """Yield `blocks` converted to UTF-8 from `charset`, or if it is None from the detected UTF."""
    remaining, line_number, is_first = iter(blocks), 1, True
    block = next(remaining, b"")
    encoding = charset or json.detect_encoding(block)
    try:
        "".encode(encoding)  # Rejects codecs that are not text encodings, such as zlib.
        decoder = codecs.getincrementaldecoder(encoding)()
        is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        while block:
            next_block = next(remaining, b"")
            if is_utf8 and decoder.getstate() == (b"", 0) and _is_complete_utf8(block):
                text = block
            else:
                text = decoder.decode(block, final=not next_block).encode()
            yield text.removeprefix(codecs.BOM_UTF8) if is_first else text
            is_first = False
            if block := next_block:
                line_number += count_line_feeds(text, len(text))
    except LookupError:
        raise InvalidData(f"There is no charset called {charset!r}.") from None
    except UnicodeError as error:
        line_number += block.count(b"\n", 0, getattr(error, "start", 0))
        reason = f"the text encoding is not {encoding.upper()}"
        errors = {f"line {line_number}": [f"{reason}. {_SET_CHARSET.text.removesuffix('.')}"]}
        raise InvalidData(f"Line {line_number}: {reason}.", errors, _SET_CHARSET) from None


def _is_complete_utf8(block: bytes) -> bool:
    """Return whether `block` is valid UTF-8. Short slices decode faster, since most are ASCII."""
    view, offset = memoryview(block), 0
    try:
        while offset < len(block):
            end = offset + _VALIDATION_BYTES
            offset += codecs.utf_8_decode(view[offset:end], "strict", end >= len(block))[1]
    except UnicodeDecodeError:
        return False
    return True


def count_line_feeds(text: bytes, end: int) -> int:
    """Return `text.count(b"\\n", 0, end)`, which NumPy computes several times as fast."""
    data = np.frombuffer(text, np.uint8)[:end]
    return sum(
        int(np.count_nonzero(data[start : start + _CACHE_BLOCK_BYTES] == ord("\n")))
        for start in range(0, end, _CACHE_BLOCK_BYTES)
    )


def is_gzip(file: IO[bytes]) -> bool:
    """Return whether `file` starts with gzip's magic number. This moves the file position."""
    file.seek(0)
    return file.read(len(GZIP_MAGIC)) == GZIP_MAGIC


def iter_decompressed_blocks(
    file: IO[bytes], max_bytes: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[bytes]:
    """Yield `file` in blocks of `block_bytes`. Gzip is decompressed, to at most `max_bytes`."""
    is_compressed = is_gzip(file)
    file.seek(0)
    content = gzip.GzipFile(fileobj=file, mode="rb") if is_compressed else file
    try:
        while block := content.read(block_bytes):
            if is_compressed and content.tell() > max_bytes:
                raise TooLarge(limits.UNPACKED_LIMIT_MESSAGE)
            yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidData(f"The gzip data is damaged or cut short: {error}.") from None


def find_last_line_end(text: bytes) -> int:
    """Return the length of the complete lines of `text`. A final \\r may be half of a \\r\\n."""
    end = text.rfind(b"\n") + 1
    return max(end, text.rfind(b"\r", end, -1) + 1)
