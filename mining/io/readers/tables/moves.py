"""The main line of each cell of move text, in PGN or as a plain list."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mining.io.readers.tables.move_lexer import (
    Tokens,
    count_by_cell,
    reject_cells,
    tokenize_main_lines,
)
from mining.model.games.column import DictionaryColumn
from mining.parsing.cells import MISSING_VALUES
from mining.parsing.move_tokens import TokenKind, classify_token
from mining.runtime.array_types import Codes, IntArray, Mask, Offsets
from mining.runtime.arrays import compute_offsets, compute_row_ids

_MIN_CHESS_NOTATION_SHARE, _MIN_PIECE_MOVE_SHARE = 0.9, 0.1
# A longer game of nothing but squares is Othello or the like.
_MAX_PAWN_OPENING_LENGTH = 12
_CHESS_FIRST_MOVES = {
    *(
        f"{origin}{file}{rank}"
        for file in "abcdefgh"
        for origin in ("", f"{file}2", f"{file}2-")
        for rank in "34"
    ),
    *("b1a3", "b1c3", "g1f3", "g1h3"),
}
_DRAUGHTS_RESULTS = ("2-0", "0-2", "1-1", "0-0")
# A move number and one move of each side.
_TOKENS_PER_TURN = 3


@dataclass(frozen=True)
class MoveLists:
    """Cell c has the moves `moves[offsets[c]:offsets[c + 1]]`.

    `starts_second` is set for a cell that begins like "1... c5". `is_chess` is of all cells.
    """

    offsets: Offsets
    moves: DictionaryColumn
    starts_second: Mask
    is_chess: bool


def parse_move_text(cells: list[str]) -> MoveLists:
    """Return the main line of each of `cells`, with one spelling for each move.

    Raise BadCell for SGF, an unterminated comment or variation, or several games in a cell.
    """
    tokens = tokenize_main_lines(["" if _is_missing(cell) else cell for cell in cells])
    classified = list(map(cache(classify_token), tokens.values))
    kinds = np.array([kind for kind, _, _ in classified], np.uint8)[tokens.codes]
    starts_second = _mark_second_side_starts(tokens, kinds)
    moves = DictionaryColumn.from_codes((move for _, _, move in classified), tokens.codes)
    is_chess = _is_chess(tokens.offsets, kinds, moves, starts_second)
    if not is_chess:
        moves = DictionaryColumn.from_codes((move for _, move, _ in classified), tokens.codes)
    is_move = moves.codes > 0
    if is_chess:
        _reject_moves_after_result(cells, tokens.offsets, kinds)
        # On its own, 0-0 is the score of a double forfeit.
        single_tokens = tokens.offsets[:-1][np.diff(tokens.offsets) == 1]
        is_move[single_tokens] &= kinds[single_tokens] != TokenKind.SCORE
    else:
        is_move &= ~_mark_final_scores(tokens, kinds, moves)
        is_move &= ~_mark_undotted_numbers(tokens.offsets, kinds, moves, is_move)
    offsets = compute_offsets(is_move)[tokens.offsets]
    return MoveLists(offsets, moves[is_move].remove_unused_values(), starts_second, is_chess)


def _is_missing(cell: str) -> bool:
    return len(cell) <= len("unknown") and cell.lower() in MISSING_VALUES


def _find_first_tokens(offsets: Offsets, is_selected: Mask) -> IntArray:
    """Return the index of each cell's first selected token, or else the cell's end offset."""
    indices = np.append(np.flatnonzero(is_selected), offsets[-1])
    return np.minimum(indices[np.searchsorted(indices, offsets[:-1])], offsets[1:])


def _mark_second_side_starts(tokens: Tokens, kinds: Codes) -> Mask:
    """Return which cells have an ellipsis at or before their first move."""
    is_move = kinds >= TokenKind.WORD
    if (kinds >= TokenKind.OTHER).any():  # Then the integer in "1 ... c5" is a move number.
        is_move &= kinds != TokenKind.INTEGER
    first_moves = _find_first_tokens(tokens.offsets, is_move)
    first_ellipses = _find_first_tokens(tokens.offsets, tokens.has_ellipsis[tokens.codes])
    starts_second: Mask = (first_ellipses <= first_moves) & (first_moves < tokens.offsets[1:])
    return starts_second


def _is_chess(offsets: Offsets, kinds: Codes, moves: DictionaryColumn, starts_second: Mask) -> bool:
    """Return whether the tokens are chess. `moves` has their spellings in chess."""
    counts = np.bincount(kinds, minlength=len(TokenKind))
    notation_count = counts[TokenKind.SQUARE :].sum()
    is_move = moves.codes > 0
    if not notation_count or notation_count < counts[TokenKind.WORD]:
        return False
    if notation_count < _MIN_CHESS_NOTATION_SHARE * (notation_count + counts[TokenKind.OTHER]):
        return False
    if counts[TokenKind.PIECE_MOVE] >= _MIN_PIECE_MOVE_SHARE * notation_count:
        return True
    lengths = count_by_cell(offsets, is_move)
    if not counts[TokenKind.SQUARE_PAIR] and lengths.max() > _MAX_PAWN_OPENING_LENGTH:
        return False
    first_moves = moves[_find_first_tokens(offsets, is_move)[(lengths > 0) & ~starts_second]]
    is_legal = first_moves.evaluate_predicate(_CHESS_FIRST_MOVES.__contains__)
    return bool(is_legal.sum() >= _MIN_CHESS_NOTATION_SHARE * len(is_legal))


def _reject_moves_after_result(cells: list[str], offsets: Offsets, kinds: Codes) -> None:
    result_indices = _find_first_tokens(offsets, kinds == TokenKind.RESULT)
    move_indices = np.flatnonzero(kinds >= TokenKind.SQUARE)
    before_start, before_result, before_end = (
        np.searchsorted(move_indices, indices)
        for indices in (offsets[:-1], result_indices, offsets[1:])
    )
    is_invalid = (before_start < before_result) & (before_result < before_end)
    reject_cells(cells, is_invalid, "continue after the result. Give each game its own row or tags")


def _mark_final_scores(tokens: Tokens, kinds: Codes, moves: DictionaryColumn) -> Mask:
    """Return which tokens are a closing score, as opposed to a move such as 32-28."""
    is_score, offsets = kinds == TokenKind.SCORE, tokens.offsets
    if not is_score.any():
        return is_score
    is_last = np.zeros(len(kinds), bool)
    is_last[offsets[1:][np.diff(offsets) > 0] - 1] = True
    if (is_score & ~is_last).any():
        is_score &= moves.evaluate_predicate(_DRAUGHTS_RESULTS.__contains__)
        is_score &= np.repeat(tokens.is_pgn, np.diff(offsets))
    return is_score & is_last


def _mark_undotted_numbers(
    offsets: Offsets, kinds: Codes, moves: DictionaryColumn, is_move: Mask
) -> Mask:
    """Return the integers of cells such as "1 F5 D6 2 C3", in which they count the turns."""
    is_integer = kinds == TokenKind.INTEGER
    if not is_integer.any():
        return is_integer
    cell_ids = compute_row_ids(offsets)
    move_offsets = compute_offsets(is_move)
    turns, remainders = np.divmod(
        move_offsets[:-1] - move_offsets[offsets][cell_ids], _TOKENS_PER_TURN
    )
    numbers = np.array(
        [int(move) if move.isdecimal() and len(move) < 10 else 0 for move in moves.values]
    )
    is_expected = np.where(remainders == 0, numbers[moves.codes] == turns + 1, ~is_integer)
    is_numbered = count_by_cell(offsets, is_move & ~is_expected) == 0
    is_numbered &= count_by_cell(offsets, is_move & ~is_integer) > 0
    is_number: Mask = is_integer & is_numbered[cell_ids]
    return is_number
