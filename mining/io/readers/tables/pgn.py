"""PGN files, as a table with a row for each game."""

import codecs
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.runtime.array_types import Indices, Mask
from mining.runtime.errors import InvalidData, Remedy, TooLarge, create_data_error

MOVES_COLUMN = "Moves"
MAX_TAG_NAME_COUNT = 500
# The table has a cell for each game and tag name, however few games have the tag.
_MAX_CELLS_PER_BYTE, _BASE_CELL_COUNT = 4, 2**20
_SET_CHARSET = Remedy("set_option", "Set `charset`, such as latin-1.", {"option": "charset"})

_START = re.compile(rb'(?:\s|\{[^}]*+\}|[;%][^\r\n]*+)*+\[\s*+\w++\s*+"[^\r\n]*"\s*\]')
# The remaining patterns are for RE2. A comment may contain tags, but a brace after such a tag
# shows that the comment is unterminated and has run into a later game's comment.
_COMMENT = r"\{(?:[^}\n]|\n+[^\[}\n])*[^{}]*\}|;.*|(?m:^%.*)"
_TAG_START = r'\[[ \t]*[\w+#=:-]+[ \t]*"'
# Comments match outside group 1. A malformed tag or comment is consumed, so it is scanned once.
_TOKEN = rf'{_COMMENT}|({_TAG_START}(?:\\.|[^\\\n])*?"[ \t]*\]|{_TAG_START}.*|\{{[^}}]*)'
_TAG = r'^\[\s*(?P<name>[^\s"]+)\s*"(?P<value>.*)"\s*\]$'
_TERMINATION = r"(?:^|\s)(?P<result>1-0|0-1|1/2-1/2|\*)$"
_TOKEN_START, _TOKEN_END = "\x01", "\x02"


def is_pgn(start: bytes) -> bool:
    """Return whether `start`, the first bytes of a file, has a tag pair after any comments."""
    return bool(_START.match(start.removeprefix(codecs.BOM_UTF8)))


def read_pgn(text: bytes) -> pa.Table:
    """Parse UTF-8 `text` into a column for each tag, in file order, and MOVES_COLUMN.

    The move text keeps its variations but not its comments. An absent tag or "?" is empty.
    """
    segments = _split_segments(text)
    is_tag = _to_mask(pc.match_substring_regex(segments, f"^{_TAG_START}"))
    if not is_tag.any():
        raise InvalidData('The PGN file has no tag pair, such as [White "Ann"].')
    # Tags repeat from game to game, so only the distinct ones are parsed.
    tags = segments.filter(is_tag).dictionary_encode()
    tag_codes: Indices = np.from_dlpack(tags.indices)
    pairs = pc.extract_regex(tags.dictionary, _TAG)
    names = pairs.field("name").dictionary_encode()
    name_codes = np.from_dlpack(names.indices)[tag_codes]
    game_ids = _assign_game_ids(is_tag, name_codes)
    game_count, tag_game_ids = int(game_ids[-1]) + 1, game_ids[is_tag]
    _reject_games(tag_game_ids[_to_mask(pairs.is_null())[tag_codes]], 'a tag does not end with "]')
    is_unterminated = _to_mask(pc.starts_with(segments, "{"))
    _reject_games(game_ids[is_unterminated], "a comment has no closing }")
    _check_tag_count(len(names.dictionary), game_count, len(text))

    values = pc.replace_substring_regex(pairs.field("value"), r'\\(["\\])|^\?$', r"\1")
    columns = {}
    for code, name in enumerate(names.dictionary.to_pylist()):
        has_name = name_codes == code
        title = f"{name} tag" if name == MOVES_COLUMN else name
        columns[title] = _scatter(values, tag_codes[has_name], tag_game_ids[has_name], game_count)
    move_texts = segments.filter(~is_tag)
    moves = _scatter(move_texts, np.arange(len(move_texts)), game_ids[~is_tag], game_count)
    if "Result" not in columns:
        columns["Result"] = pc.extract_regex(moves, _TERMINATION).field("result")
    columns[MOVES_COLUMN] = moves
    return pa.table(columns)


def _split_segments(text: bytes) -> pa.Array:
    """Return the tag pairs and the move texts between them, trimmed and without comments."""
    content = text.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
    try:
        texts = pa.array([content], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        raise InvalidData("The PGN file is not UTF-8.", remedy=_SET_CHARSET) from None
    texts = pc.replace_substring_regex(texts, _TOKEN, rf"{_TOKEN_START}\1{_TOKEN_END}")
    texts = pc.replace_substring(texts, _TOKEN_START + _TOKEN_END, " ")
    texts = pc.replace_substring(texts, _TOKEN_END, _TOKEN_START)
    # Concatenated files leave byte order marks and end-of-file characters between games.
    segments = pc.utf8_trim(pc.split_pattern(texts, _TOKEN_START).flatten(), " \t\n\x1a\ufeff")
    is_kept = _to_mask(pc.binary_length(segments).cast(pa.bool_()))
    # Text before the first tag is a preamble, unless it starts with a move number.
    is_kept[0] &= bool(re.match(r"\d+\.", segments[0].as_py()))
    return segments.filter(is_kept)


def _assign_game_ids(is_tag: Mask, name_codes: Indices) -> Indices:
    """Return each segment's game. `name_codes` has the name of each tag.

    A game starts after move text, or where its predecessor's first tag recurs without any.
    """
    is_start = np.append(True, ~is_tag[:-1]) & is_tag
    is_first_tag = is_start[is_tag]
    is_start[is_tag] = name_codes == name_codes[is_first_tag][np.cumsum(is_first_tag) - 1]
    is_start[0] = True
    return np.cumsum(is_start) - 1


def _scatter(values: pa.Array, codes: Indices, game_ids: Indices, game_count: int) -> pa.Array:
    """Return a column with `values[codes]` at `game_ids`, and the empty string elsewhere."""
    indices = np.full(game_count, -1, np.int64)
    indices[game_ids] = codes
    return values.take(pa.array(indices, mask=indices < 0)).fill_null("")


def _check_tag_count(name_count: int, game_count: int, byte_count: int) -> None:
    max_cell_count = _MAX_CELLS_PER_BYTE * byte_count + _BASE_CELL_COUNT
    max_name_count = min(MAX_TAG_NAME_COUNT, max_cell_count // game_count)
    if name_count > max_name_count:
        raise TooLarge(f"The PGN file has {name_count:,} tag names. The limit is {max_name_count}.")


def _reject_games(game_ids: Indices, reason: str) -> None:
    if len(game_ids):
        raise create_data_error(f"Game {game_ids[0] + 1}", reason)


def _to_mask(flags: pa.Array) -> Mask:
    return np.from_dlpack(flags.cast(pa.uint8())).astype(bool)
