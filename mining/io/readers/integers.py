"""The `spmf`, `cspade` and `lines` formats, and the dictionaries that name their ids."""

import re
import secrets
from functools import partial

import numpy as np

from mining import _engine
from mining.io.readers import format_detection
from mining.io.readers.reader import Reader, Source
from mining.io.readers.text import convert_to_utf8
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, IntArray
from mining.runtime.arrays import factorize
from mining.runtime.errors import InvalidData

_MAX_ITEM_LINE_BYTES, _MAX_DICTIONARY_LINE_BYTES = 2000, 5000
# One digit and one separator.
_MIN_ITEM_BYTES = 2
_ITEM_LINE = re.compile(rb"@ITEM=(\d{1,19})=([^\r\n]*)", re.IGNORECASE)
_DICTIONARY_LINE = re.compile(r"\s*(.*?\S)\s*[\t,; ]\s*(\d{1,19})[\s,;]*", re.ASCII)
_TOKEN_PREFIX = re.compile(rb"[^\s,;]{0,30}")
_NUMBER = re.compile(r"[-+.\d]+")


def read_encoded(format: str, source: Source) -> Sequences:
    """Read `source` in `format`. Items are integer ids, or else names if there is no dictionary."""
    text, dictionary = format_detection.replace_nonbreaking_spaces(source.text), source.dictionary
    if format == "cspade" and (header := format_detection.find_cspade_header(text)):
        text = text[: header.start()] + text[header.end() :]
    if dictionary is None:
        names_by_id = _parse_item_lines(text)
    else:
        names_by_id = read_dictionary(convert_to_utf8(dictionary, source.options.charset))
    has_dictionary = dictionary is not None or bool(names_by_id)
    try:
        sequence_count, names, (sequence, time, item) = _scan_text(text, format, has_names=False)
    except InvalidData:
        if has_dictionary:
            raise
        sequence_count, names, (sequence, time, item) = _scan_text(text, format, has_names=True)
        if format != "lines" and not _has_named_items(names, item):
            raise
    if format == "cspade":
        sequence_ids, sequence = factorize(sequence)
        sequence_count, has_item = len(sequence_ids), item >= 0
        sequence, time, item = sequence[has_item], time[has_item], item[has_item]
    if not names:
        item_ids, item = factorize(item)
        ids = item_ids.tolist()
        names = _resolve_item_names(ids, names_by_id) if has_dictionary else list(map(str, ids))
    return Sequences.from_events(sequence_count, names, sequence, item, time)


def _scan_text(text: bytes, format: str, has_names: bool) -> tuple[int, list[str], IntArray]:
    """Parse `text` with the C scanner, or raise InvalidData for the first malformed line.

    Returns the sequence count, the item names if `has_names`, and the sequence, time and item of
    each event, shape (3, event_count).
    """
    events = np.empty((3, len(text) // _MIN_ITEM_BYTES + 1), np.int64)
    event_count, sequence_count, names, reason, line_number, offset = _engine.read_encoded(
        text, format, has_names, secrets.randbits(64), events
    )
    if reason:
        token = _TOKEN_PREFIX.findall(text, offset, offset + 30)[0].decode(errors="replace")
        actual = repr(token) if token else "the end of the line"
        hint = "; for one sequence on each line, use the format lines" if format == "cspade" else ""
        message = f"{reason}, but found {actual} (read as {format}{hint})"
        raise InvalidData.from_line(line_number, message) from None
    return sequence_count, names, events[:, :event_count]


def _has_named_items(names: list[str], item: Codes) -> bool:
    """Return whether the items are names, and not ids with one typo after the first item."""
    is_word = np.array([*(not _NUMBER.fullmatch(name) for name in names), False])
    return bool(np.count_nonzero(is_word[item]) > 1 or is_word[item[:1]].any())


def _resolve_item_names(ids: list[int], names_by_id: dict[int, str]) -> list[str]:
    """Return the name of each of `ids`, or raise InvalidData if `names_by_id` lacks any."""
    if unnamed_ids := [id for id in ids if id not in names_by_id]:
        raise InvalidData(
            f"The dictionary has no name for {len(unnamed_ids)} ids, such as "
            f"{', '.join(map(str, unnamed_ids[:5]))}. Is it the dictionary of this file?"
        )
    return [names_by_id[id] or str(id) for id in ids]


def _parse_item_lines(text: bytes) -> dict[int, str]:
    """Return the name of each id from SPMF's `@ITEM=id=name` lines in `text`."""
    if b"@" not in text:
        return {}
    entries = _ITEM_LINE.findall(text, 0, text.rfind(b"@") + _MAX_ITEM_LINE_BYTES)
    return {int(id): name.decode(errors="replace").strip() for id, name in entries}


def read_dictionary(text: bytes) -> dict[int, str]:
    """Return the name of each id from `text`, whose lines are a name, a separator and an id."""
    names_by_id: dict[int, str] = {}
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip(b" \t,;"):
            continue
        entry = len(line) < _MAX_DICTIONARY_LINE_BYTES and _DICTIONARY_LINE.fullmatch(line.decode())
        if not entry:
            raise InvalidData.from_line(
                line_number, "expected a name, a tab and an id in the dictionary"
            )
        name, id = entry.groups()
        if names_by_id.setdefault(int(id), name) != name:
            raise InvalidData.from_line(line_number, f"the dictionary gives id {id} a second name")
    return names_by_id


_SUPPORTED_OPTIONS = ("dictionary", "sides")
SPMF = Reader(format_detection.is_spmf, partial(read_encoded, "spmf"), _SUPPORTED_OPTIONS)
CSPADE = Reader(format_detection.is_cspade, partial(read_encoded, "cspade"), _SUPPORTED_OPTIONS)
LINES = Reader(format_detection.is_lines, partial(read_encoded, "lines"), _SUPPORTED_OPTIONS)
