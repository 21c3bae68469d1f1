"""Classification and canonical spelling of the tokens of move text."""

import re
from enum import IntEnum

from mining.parsing.cells import DASHES


class TokenKind(IntEnum):
    """The lexical class of a token. Every kind from WORD on can be a move."""

    ANNOTATION = 0  # Also the empty token that a move number leaves.
    RESULT = 1
    WORD = 2  # Without a digit.
    INTEGER = 3
    SCORE = 4  # A final score such as 41-23, or a move in draughts.
    OTHER = 5
    SQUARE = 6  # A pawn move in chess, or a placement in another game.
    SQUARE_PAIR = 7  # UCI or long algebraic notation.
    PIECE_MOVE = 8  # Algebraic notation that only chess and its variants use.


_ASCII_EQUIVALENTS = str.maketrans(
    "♔♕♖♗♘♚♛♜♝♞\u00d7" + DASHES, "KQRBNKQRBNx" + "-" * len(DASHES), "♙♟"
)
_GLYPH = r"[!?‼⁇⁈⁉±∓⩲⩱∞□⨀⟳→↑⇆∆⌓]|\+/?[-=]|[-=]/?\+|=/∞|\$\d+|e\.p\.?"
_ANNOTATION = re.compile(rf"(?:{_GLYPH}){{1,4}}|\$.*|\.|\d+\)|")
_ANNOTATED_MOVE = re.compile(r"(?P<move>.*\d[^!?$]{0,4}?)(?:[!?]{1,3}|\$\d+){1,3}")
_RESULT = re.compile(r"1-0|0-1|1/2-1/2|½-½|0\.5-0\.5|\*")
_SCORE = re.compile(r"\d{1,3}[-:]\d{1,3}")
_CHESS_MOVE = re.compile(
    r"(?:(?P<castling>[0Oo](?:-[0Oo]){1,2}|OOO?)"
    r"|(?P<pawn>(?:[a-h][x:]?|[a-h][27][-x])?[a-h][18])[=/]?(?P<promotion>[QRBN])"
    r"|(?P<other>[A-Z]?@?[a-h]?[1-8]?[-x:]?[a-h][1-8](?:=[A-Z]|[qrbn])?))"
    rf"(?:ep|e\.p\.?)?(?P<check>\+\+|[+#])??(?:{_GLYPH}|[=N]){{0,4}}"
)
_SQUARE = re.compile(r"[a-h][1-8]")
_SQUARE_PAIR = re.compile(r"[a-h][1-8]-?[a-h][1-8][qrbn]?")
_NULL_MOVES = ("--", "Z0", "0000", "pass")
# A longer token is not matched against the patterns, which bounds their backtracking.
_MAX_NOTATION_LENGTH = 32


def classify_token(token: str) -> tuple[TokenKind, str, str]:
    """Return the kind of `token`, its spelling in any game, and its spelling in chess.

    `token` has no move number. A spelling is empty where the token is not a move.
    """
    if len(token) > _MAX_NOTATION_LENGTH:
        return TokenKind.OTHER, token, token
    text = token.translate(_ASCII_EQUIVALENTS)
    if _RESULT.fullmatch(text):
        return TokenKind.RESULT, "", ""
    # In other games, a question mark stands for a move that was not recorded.
    if _ANNOTATION.fullmatch(text):
        return TokenKind.ANNOTATION, "?" * (text == "?"), ""
    move = annotated["move"] if (annotated := _ANNOTATED_MOVE.fullmatch(token)) else token
    if match := _CHESS_MOVE.fullmatch(text):
        chess_move = _format_chess_move(match)
        return _classify_chess_move(text, chess_move), move, chess_move
    if text in _NULL_MOVES:
        return TokenKind.WORD, move, "--"
    if text.isascii() and text.isdigit():
        return TokenKind.INTEGER, move, ""
    if _SCORE.fullmatch(text):
        return TokenKind.SCORE, move, ""
    if any(map(str.isdigit, text)):
        return TokenKind.OTHER, move, move
    return TokenKind.WORD, move, ""


def _format_chess_move(match: re.Match[str]) -> str:
    """Return the standard spelling of a `match` of _CHESS_MOVE, with its check mark."""
    if castling := match["castling"]:
        move = "-".join("O" * len(castling.replace("-", "")))
    else:
        move = match["other"] or f"{match['pawn']}={match['promotion']}"
    return move + (match["check"] or "")


def _classify_chess_move(text: str, chess_move: str) -> TokenKind:
    if _SCORE.fullmatch(text):
        return TokenKind.SCORE
    if _SQUARE.fullmatch(chess_move):
        return TokenKind.SQUARE
    return TokenKind.SQUARE_PAIR if _SQUARE_PAIR.fullmatch(chess_move) else TokenKind.PIECE_MOVE
