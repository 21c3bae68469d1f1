"""Detection of text formats, from a file's first lines."""

import re
from itertools import islice

from mining.io.readers.reader import DATA_LINE, Source
from mining.io.readers.tables.header_detection import (
    DELIMITERS,
    measure_regularity,
    split_sample_rows,
)
from mining.model.games.column_names import resolve_column_names

_HEAD_BYTES, _HEAD_LINES = 2**16, 60
# Only this much of either end of a line is searched for a format's markers.
_LINE_END_BYTES = 200
_MAX_HEADER_BYTES = 2000
_SPMF_MARKER = re.compile(rb"(?:^|[\s,;])-2[ \t,;]*(?:$|[\r\n])|^<|^\d+(?:[ \t]+\d+)*[ \t]+-1\b")
_TOKEN = re.compile(rb'"[^"]*"|[^\s,;]+')
_INTEGER = re.compile(rb"-?\d{1,19}")
_INTEGER_LIST = re.compile(rb"[-\d\s,;]+")
_ID_LIST = re.compile(rb"[\d\s]+")
_DELIMITER_OR_CONTROL = re.compile(rb"[,;|\x00-\x1f]")
_SIZE_COLUMN = re.compile(rb"size|count|len|^\W*(n|num)[\W_]*(items)?\W*$", re.IGNORECASE)
_LOG_COLUMNS = {"game", "time", "action"}
# A cSPADE row starts with the sequence id, the time and the item count.
_CSPADE_PREFIX_LENGTH = 3
# Title rows and comments may be above a table.
_MIN_REGULAR_ROW_SHARE = 0.75
# A CSV title such as [id] starts with a bracket too.
_JSON_START = re.compile(rb'\{|\[\s*(?:$|[-\d"\[\]{]|(?:null|true|false)\b)')
_OBJECTS_START = re.compile(rb"\s*(?:\{|\[\s*(?:null\s*,\s*)*\{)")
# The wrapper of sequences, unless it lists games, or a first step with its time.
_SEQUENCE_OBJECT_START = re.compile(
    rb'\s*(?:\{\s*"sequences"\s*:(?!\s*\[\s*\{)|\[\s*\{\s*'
    rb'(?:"time"\s*:[^,{}]*,\s*"items"\s*:|"items"\s*:[^{}]*,\s*"time"\s*:[^,{}]*\}))'
)


def replace_nonbreaking_spaces(text: bytes) -> bytes:
    """Replace U+00A0, which text copied from a web page has, by a space in UTF-8 `text`."""
    return text if text.isascii() else text.replace(b"\xc2\xa0", b" ")


def is_parquet(source: Source) -> bool:
    # A header may start with these letters too, but has no control character after them.
    return source.magic.startswith(b"PAR1") and source.magic[4:5] < b" "


def is_json(source: Source) -> bool:
    """Return whether `source` starts with a JSON object or list."""
    return bool(_JSON_START.match(source.first_line))


def is_sequence_json(source: Source) -> bool:
    """Return whether the JSON in `source` is encoded sequences, and not an object for each row."""
    return not _OBJECTS_START.match(source.head) or bool(
        _SEQUENCE_OBJECT_START.match(source.head, 0, _HEAD_BYTES)
    )


def is_spmf(source: Source) -> bool:
    """Return whether `source` has the -1 and -2 separators or the <time> marks of SPMF."""
    if _is_rectangular(lines := _read_head_lines(source)):
        # In a table, such as one of score differences, few rows end in -2.
        marked_count = sum(bool(_SPMF_MARKER.search(row[-_LINE_END_BYTES:])) for row in lines)
        is_marked = 2 * marked_count >= len(lines) and any(b"-1" in row for row in lines)
        return is_marked and not any(map(_is_log_header, lines))
    line = replace_nonbreaking_spaces(source.first_line)
    if _SPMF_MARKER.search(line[:_LINE_END_BYTES] + b" " + line[-_LINE_END_BYTES:]):
        return True
    # A first line of words may be a title, so the end of the head decides.
    if not _SPMF_MARKER.search(source.head[-_LINE_END_BYTES:]) or _INTEGER_LIST.fullmatch(line):
        return False
    return not is_cspade(source) and not any(map(_is_log_header, _read_head_lines(source)))


def is_cspade(source: Source) -> bool:
    """Return whether `source` has cSPADE rows.

    A few malformed rows are allowed, so that they are reported and not read as the `lines` format.
    """
    lines = _read_head_lines(source)
    if _is_rectangular(lines) and 2 * sum(map(_is_cspade_row, lines)) < len(lines) - 1:
        return False
    if find_cspade_header(lines[0]):
        is_table = re.search(rb"[,;\t]", lines[0]) and _is_log_header(lines[0])
        return not is_table and any(map(_is_cspade_row, lines[1:]))
    malformed_count = sum(not _is_cspade_row(line) for line in lines)
    if not _has_cspade_prefix(lines[0]):
        return malformed_count == 1 and len(lines) > 1 and bool(re.match(rb"\d+\s", lines[0]))
    if all(map(_ID_LIST.fullmatch, lines)):
        return malformed_count <= max(1, len(lines) // 2)
    return malformed_count <= len(lines) // 2 or bool(_INTEGER_LIST.fullmatch(lines[0]))


def is_lines(source: Source) -> bool:
    """Return whether each line of `source` is a sequence of space-separated items.

    Anything that may be a table is left to the table reader, which names the missing columns.
    """
    lines = _read_head_lines(source)
    if all(map(_ID_LIST.fullmatch, lines)):
        return True
    return (
        len(lines) > 1
        and any(b" " in line for line in lines)
        and not any(map(_DELIMITER_OR_CONTROL.search, lines))
        and not _is_log_header(lines[0])
    )


def find_cspade_header(text: bytes) -> re.Match[bytes] | None:
    """Match the first data line of `text` if it is a header like `sequenceID eventID SIZE items`.

    The third name distinguishes it from a log's header.
    """
    line = DATA_LINE.search(text, 0, _HEAD_BYTES)
    names = _TOKEN.findall(line[1])[:_CSPADE_PREFIX_LENGTH] if line else []
    if len(names) < _CSPADE_PREFIX_LENGTH or any(map(_INTEGER.match, names)):
        return None
    return line if _SIZE_COLUMN.search(names[-1]) else None


def _read_head_lines(source: Source) -> list[bytes]:
    """Return the first complete data lines of `source`, or the start of an overlong first line."""
    matches = islice(DATA_LINE.finditer(source.head, 0, _HEAD_BYTES), _HEAD_LINES)
    lines = [replace_nonbreaking_spaces(m[1]).rstrip() for m in matches if m.end() < _HEAD_BYTES]
    return lines or [source.first_line[:_HEAD_BYTES]]


def _is_rectangular(lines: list[bytes]) -> bool:
    """Return whether one delimiter splits most of `lines` into the same number of cells."""
    text = b"\n".join(lines)
    for delimiter in DELIMITERS:
        if delimiter.encode() in text:
            rows = split_sample_rows(text, delimiter)[0]
            if measure_regularity(rows)[0] >= max(2, _MIN_REGULAR_ROW_SHARE * len(rows)):
                return True
    return False


def _has_cspade_prefix(line: bytes) -> bool:
    """Return whether `line` starts with three integers."""
    tokens = _TOKEN.findall(line[:_LINE_END_BYTES])[:_CSPADE_PREFIX_LENGTH]
    return len(tokens) == _CSPADE_PREFIX_LENGTH and all(map(_INTEGER.fullmatch, tokens))


def _is_cspade_row(line: bytes) -> bool:
    """Return whether `line` has three integers, and then as many items as the third states."""
    tokens = _TOKEN.findall(line)
    return _has_cspade_prefix(line) and tokens[2] == b"%d" % (len(tokens) - _CSPADE_PREFIX_LENGTH)


def _is_log_header(line: bytes) -> bool:
    """Return whether `line` names a game, a time and an action column."""
    names = re.split(
        r"[\s,;|]+", line[:_MAX_HEADER_BYTES].decode(errors="replace").replace('"', "")
    )
    return _LOG_COLUMNS.issubset(resolve_column_names(names))
