"""Tokenization of move text: comments, variations and list separators are removed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.parsing.cells import BadCell
from mining.runtime.array_types import Codes, IntArray, Mask, Offsets
from mining.runtime.arrays import compute_offsets

MAX_VARIATION_DEPTH = 100

# All patterns are for RE2.
_SGF = r"^\s*\(\s*;\s*[A-Z]+\s*\[|;\s*[BW]\[[a-z]{2}\]"
# A cell is PGN if it starts with a tag, a comment, a move number, or a square and a space.
_PGN_START = (
    r'^\s*(\[\w+\s+"|[{;%…]|\.\.|[WB]?\d+\s?[.…]+(\D|$)|\d+\s+\pL'
    r"|[A-Z]?[a-hA-H]?[1-8]?[-x]?[a-hA-H][1-8][^\s,;|]*\s+[^\s,;|]|[KQRBN]?[a-h][1-8]\S*\s+;.*\n)"
)
# One line of numbered moves in which each semicolon precedes a number: "1. e4 e5; 2. Nf3".
_NUMBERED_LIST = r"^(\s*\d+\.[^;\n{]*[^\s;];)+\s*\d+\.[^;\n{]*;?$"
# One line of squares, with no comment text after its semicolons: "e4 e5; Nf3 Nc6".
_UNNUMBERED_LIST = r"^([\w=+#!?-]*[\dO][\w=+#!?-]*([ ;]+|$))+$"
# An unterminated comment is consumed too, and leaves its brace.
_BRACE_COMMENT = r"\{[^}]*\}|(\{)[^}]*"
_PGN_COMMENT = rf'{_BRACE_COMMENT}|;[^\r\n]*|(?m:^%.*|^[ \t]*\[\w+\s+".*"\s*\])'
_COORDINATES = r"\((-?\d+), ?(-?\d+)\)"
# Control characters that stand for a space and a comma within one move, until it is split off.
_ESCAPED_SPACE, _ESCAPED_COMMA = "\x01", "\x02"
_OPEN, _CLOSE = "\x03", "\x04"
_MOVE_NUMBER = r"^[WB]?\d+\.(\D|$)"
_RESULT = r"^([\d/½]+-[\d/½]+|\*)$"
_ELLIPSIS = r"^\d*(?:\.\.+|\.?…)"


@dataclass(frozen=True)
class Tokens:
    """Cell c has the tokens `codes[offsets[c]:offsets[c + 1]]`, which index `values`.

    `values` have no move numbers. `has_ellipsis` says which of them had one such as "1...".
    `is_pgn` is by cell.
    """

    offsets: Offsets
    codes: Codes
    values: list[str]
    has_ellipsis: Mask
    is_pgn: Mask


def tokenize_main_lines(cells: list[str]) -> Tokens:
    """Split `cells` into the tokens of their main lines, or raise BadCell."""
    texts = _separate_unspaced_moves(pa.array(cells, pa.large_string()))
    reject_cells(cells, _match(texts, _SGF), "are in SGF, which is not a supported format")
    is_pgn = _match(texts, _PGN_START)
    texts = _transform_where(texts, is_pgn, _prepare_pgn)
    texts = _transform_where(texts, ~is_pgn, _prepare_list)
    reject_cells(cells, _match(texts, r"\{"), "have a comment without its closing }")
    lists = pc.utf8_split_whitespace(texts)
    words = lists.flatten().dictionary_encode()
    offsets: Offsets = np.from_dlpack(lists.offsets).astype(np.int64)
    codes: Codes = np.from_dlpack(words.indices)
    depth_changes = _match(words.dictionary, f"^{_OPEN}$").astype(np.int8)
    depth_changes -= _match(words.dictionary, f"^{_CLOSE}$")
    if depth_changes.any():
        is_result = _match(words.dictionary, _RESULT)[codes]
        is_main = _mark_main_lines(cells, offsets, depth_changes[codes], is_result)
        offsets, codes = compute_offsets(is_main)[offsets], codes[is_main]
    values = pc.replace_substring_regex(words.dictionary, _ELLIPSIS, "")
    values = pc.replace_substring_regex(values, _MOVE_NUMBER, r"\1")
    for escape, text in ((_ESCAPED_SPACE, " "), (_ESCAPED_COMMA, ",")):
        values = pc.replace_substring(values, escape, text)
    return Tokens(offsets, codes, values.to_pylist(), _match(words.dictionary, _ELLIPSIS), is_pgn)


def reject_cells(cells: list[str], is_invalid: Mask, cause: str) -> None:
    """Raise BadCell with `cause` for the first of `cells` at which `is_invalid` is set."""
    if is_invalid.any():
        raise BadCell(cells[int(is_invalid.argmax())], cause)


def count_by_cell(offsets: Offsets, is_counted: Mask) -> IntArray:
    """Return the number of each cell's tokens at which `is_counted` is set."""
    return np.diff(np.searchsorted(np.flatnonzero(is_counted), offsets))


def _match(texts: pa.Array, pattern: str) -> Mask:
    matches = pc.match_substring_regex(texts, pattern).cast(pa.uint8())
    return np.from_dlpack(matches).astype(bool)


def _transform_where(
    texts: pa.Array, is_selected: Mask, transform: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Apply `transform` to the `texts` at which `is_selected` is set."""
    if not is_selected.any():
        return texts
    if is_selected.all():
        return transform(texts)
    mask = pa.array(is_selected)
    return pc.replace_with_mask(texts, mask, transform(texts.filter(mask)))


def _replace_where(texts: pa.Array, condition: str, *rules: tuple[str, str]) -> pa.Array:
    """Apply `rules`, each a pattern and its replacement, to the `texts` that match `condition`."""

    def apply_rules(selected: pa.Array) -> pa.Array:
        for pattern, replacement in rules:
            selected = pc.replace_substring_regex(selected, pattern, replacement)
        return selected

    return _transform_where(texts, _match(texts, condition), apply_rules)


def _separate_unspaced_moves(texts: pa.Array) -> pa.Array:
    """Insert spaces in a column of Othello's "f5d6c3", or of Connect Four's "4453221"."""
    for move, min_move_count in (("[a-hA-H][1-8]", 3), ("[0-7]", 7)):
        is_long = _match(texts, f"^({move}){{{min_move_count},}}$")
        if is_long.any() and _match(texts, f"^({move})*$").all():
            return pc.replace_substring_regex(texts, move, r"\0 ")
    return texts


def _prepare_pgn(texts: pa.Array) -> pa.Array:
    """Remove comments and tags, and make each parenthesis of a variation a token."""
    texts = _replace_where(texts, f"{_NUMBERED_LIST}|{_UNNUMBERED_LIST}", (";", " "))
    texts = _replace_where(texts, r"[{;%\[]", (_PGN_COMMENT, r" \1"))
    texts = _replace_where(texts, ",", (r",(\s|$)", " "))
    return _replace_where(
        texts,
        "[()]",
        (_COORDINATES, "\x05\\1,\\2\x06"),
        (r"([a-h][18])\(([QRBN])\)", r"\1=\2"),
        (r"\(", f" {_OPEN} "),
        (r"\)", f" {_CLOSE} "),
        ("\x05", "("),
        ("\x06", ")"),
    )


def _prepare_list(texts: pa.Array) -> pa.Array:
    """Replace list separators with spaces. Parentheses are part of the moves."""
    texts = _replace_where(texts, r"\{", (_BRACE_COMMENT, r" \1"))
    texts = _replace_where(texts, r"\(", (_COORDINATES, rf"(\1{_ESCAPED_COMMA}\2)"))
    texts = _replace_where(
        texts,
        r"""^\[(['"].*['"]|[\d, ]*)\]$""",
        (r"""^\[['"]?|['"]?\]$""", ""),
        (r"""['"], ?['"]""", ";"),
    )
    # With spaces between moves, a comma without a space is part of a move, as in "3,4 5,6".
    for condition, separator in (("[;|]", "[;|]"), (r",\s|^\S*,\S*$", ",")):
        texts = _replace_where(
            texts,
            condition,
            (rf"^\s+|\s*{separator}\s*|\s+$", "\x00"),
            (r"\s+", _ESCAPED_SPACE),
            (",", _ESCAPED_COMMA),
            ("\x00", " "),
        )
    return texts


def _mark_main_lines(
    cells: list[str], offsets: Offsets, depth_changes: Codes, is_result: Mask
) -> Mask:
    """Return which tokens are outside all variations. `depth_changes` is 1, -1 or 0 by token."""
    totals = np.zeros(len(depth_changes) + 1, np.int32)
    np.cumsum(depth_changes, out=totals[1:])
    lengths = np.diff(offsets)
    depths = totals[1:] - np.repeat(totals[offsets[:-1]], lengths)
    # Surplus closing parentheses are ignored if at most the result follows them.
    is_misplaced = (depths < 0) & (depth_changes >= 0)
    last_indices = offsets[1:][lengths > 0] - 1
    is_misplaced[last_indices] &= ~is_result[last_indices]
    is_unbalanced = (np.diff(totals[offsets]) > 0) | (count_by_cell(offsets, is_misplaced) > 0)
    reject_cells(cells, is_unbalanced, "have unbalanced parentheses")
    is_too_deep = count_by_cell(offsets, depths > MAX_VARIATION_DEPTH) > 0
    reject_cells(cells, is_too_deep, f"have variations nested more than {MAX_VARIATION_DEPTH} deep")
    is_main: Mask = (depths == 0) & (depth_changes == 0)
    return is_main
