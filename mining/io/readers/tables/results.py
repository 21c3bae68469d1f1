"""Parsing of result cells: words, scores and the winner's name."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from mining.io.readers.tables.table import Table
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn
from mining.parsing.cells import DASHES, MISSING_VALUES, BadCell
from mining.runtime.array_types import Codes, Mask

_RESULT_WORDS = {
    Result.WIN: "win w won winner wins victory victorious 1 1.0 1,0 1.00 +1 true t yes y",
    Result.LOSS: "loss l lost lose loses loser defeat defeated fail 0 0.0 0,0 0.00 false f no n",
    Result.DRAW: "draw d drawn drew tie tied stalemate = 0.5 0,5 0.50 .5 1/2 ½",
    Result.UNKNOWN: "undecided aborted unfinished abandoned canceled cancelled postponed void "
    "remake nc nocontest noresult",
}
RESULTS = {word: result for result, words in _RESULT_WORDS.items() for word in words.split()}
RESULTS |= dict.fromkeys([*MISSING_VALUES, "no contest", "no result"], Result.UNKNOWN)
_FORFEIT = re.compile(
    r"[-+][/:][-+]|\+--?|--?\+|---|w/o|w\.o\.?|wo|walk-?over|ff|(double)?forfeit(ed)?|bye"
    r"|[01]f-[01]f?|[01]-[01]f|[01][-:][01]\(?(ff|forfeit|w/o)\)?"
)
_SIGN_EQUIVALENTS = str.maketrans(DASHES + "\uff1a\u2236", "-" * len(DASHES) + "::", " _")
# The opponent's result, indexed by Result.
OPPOSITE = np.array([Result.LOSS, Result.UNKNOWN, Result.DRAW, Result.WIN], np.int8)
_POINTS = r"(\d{1,3}(?:[.,][05]|½)?|1/2|½)"
_SCORE = re.compile(rf"{_POINTS}\s*[-:{DASHES}\uff1a\u2236]\s*{_POINTS}")
_ZEROS, _ONES, _MINUS_ONES = (
    {f"{number}{fraction}" for fraction in ("", ".0", ",0", ".00")} for number in (0, 1, -1)
)
_ONES.add("+1")
_HALVES = {"0.5", "0,5", "0.50", ".5", "1/2", "½"}
_FIRST_SEATS = ("white", "w", "first", "home")


def find_first_seat(seats: Iterable[str]) -> str | None:
    """Return the seat whose name says that it moves first and has a score's first number."""
    return next((seat for seat in seats if seat.lower() in _FIRST_SEATS), None)


def _normalize_word(cell: str) -> str:
    return cell.lower().translate(_SIGN_EQUIVALENTS)


def is_forfeit(cell: str) -> bool:
    """Return whether `cell` marks a game that was not played, such as "+/-" or "w/o"."""
    return bool(_FORFEIT.fullmatch(_normalize_word(cell)))


def parse_result_word(cell: str) -> Result | None:
    """Return the result that `cell` states for its own side, or None for a score or a name.

    A forfeit, a no contest and a missing value are Result.UNKNOWN.
    """
    return Result.UNKNOWN if is_forfeit(cell) else RESULTS.get(_normalize_word(cell))


def _parse_points(points: str) -> float:
    return float(points.replace("1/2", ".5").replace("½", ".5").replace(",", "."))


def parse_score(cell: str) -> Result | None:
    """Return the result of the side with the first number, or None if `cell` is not a score."""
    if not (score := _SCORE.fullmatch(cell)):
        return None
    first, second = map(_parse_points, score.groups())
    return Result.WIN if first > second else Result.LOSS if first < second else Result.DRAW


def parse_undecided_result(cell: str) -> Result | None:
    """Return Result.DRAW or Result.UNKNOWN if `cell` states that there is no winner, else None."""
    if (result := parse_result_word(cell)) is None:
        result = parse_score(cell)
    return result if result in (Result.DRAW, Result.UNKNOWN) else None


def is_score_column(table: Table, column: DictionaryColumn, side_name: str = "") -> bool:
    """Return whether most distinct decisive cells are scores. `side_name` identifies `column`."""
    decisive_cells = [cell for cell in column.values if parse_undecided_result(cell) is None]
    scores = (cell for cell in decisive_cells if parse_score(cell) is not None)
    others = (cell for cell in decisive_cells if parse_score(cell) is None)
    return table.survey.is_first_set_larger(("scores", side_name), scores, others)


def _parse_scores(cells: list[str]) -> list[Result]:
    results = []
    for cell in cells:
        if (result := parse_undecided_result(cell) or parse_score(cell)) is None:
            raise BadCell(cell, "is not a score like the others. Write 1-0, 0-1 or 1/2-1/2")
        results.append(result)
    return results


def _parse_words(words: dict[str, Result], cells: list[str]) -> list[Result]:
    results = []
    for cell in cells:
        if (result := words.get(cell.lower(), parse_undecided_result(cell))) is None:
            raise BadCell(
                cell,
                "is not a result. Write win, loss or draw, the winner's name, or 1-0 throughout",
            )
        results.append(result)
    return results


def resolve_result_words(
    table: Table, column: DictionaryColumn, game_codes: Codes
) -> dict[str, Result]:
    """Return RESULTS with the meanings that "0" and "t" have in `column`.

    0 is a draw beside -1, and a loss beside 0.5 or against an opponent's 1.
    """
    survey, observed = table.survey, None
    has_zero_loss = not _HALVES.isdisjoint(column.values)
    if not has_zero_loss and not _ZEROS.isdisjoint(column.values):
        has_one = np.zeros(game_codes.max() + 1, bool)
        has_one[game_codes[column.evaluate_predicate(_ONES.__contains__)]] = True
        has_zero_loss = bool(
            has_one[game_codes[column.evaluate_predicate(_ZEROS.__contains__)]].any()
        )
    if survey.is_true_in_any_batch("zero loses", has_zero_loss):
        observed = "loss"
    if survey.is_true_in_any_batch("minus one", not _MINUS_ONES.isdisjoint(column.values)):
        observed = "draw"
    words = RESULTS | {"t": _resolve_t_result(table, column)}
    if survey.resolve_decision("zero_result", observed) != "draw":
        return words
    return words | dict.fromkeys(_MINUS_ONES, Result.LOSS) | dict.fromkeys(_ZEROS, Result.DRAW)


def _resolve_t_result(table: Table, column: DictionaryColumn) -> Result:
    """Return the meaning of "t": a tie beside W or L, and otherwise true."""
    survey, words, observed = table.survey, set(map(str.lower, column.values)), None
    if survey.is_true_in_any_batch("has false", "f" in words):
        observed = "win"
    if survey.is_true_in_any_batch("has win or loss", words & {"w", "l", "win", "loss"}):
        observed = "draw"
    return Result.DRAW if survey.resolve_decision("t_result", observed) == "draw" else Result.WIN


def parse_result_column(
    table: Table, column: DictionaryColumn, words: dict[str, Result], side_name: str = ""
) -> Codes:
    """Return each row's result for the side that its word is about, or its score starts with."""
    is_scored = is_score_column(table, column, side_name)
    parse = _parse_scores if is_scored else partial(_parse_words, words)
    return np.array(table.parse_column("result", column, parse), np.int8)[column.codes]


def match_winner_names(column: DictionaryColumn, label: DictionaryColumn) -> Mask:
    """Return whether each row's cell in `column` equals its `label`, ignoring case."""
    label_codes = label.casefolded_codes
    winner_codes = [label_codes.get(cell.casefold(), -1) if cell else -1 for cell in column.values]
    folded_codes = np.array([label_codes[name.casefold()] for name in label.values], np.int32)
    is_winner: Mask = np.array(winner_codes, np.int32)[column.codes] == folded_codes[label.codes]
    return is_winner


def resolve_named_results(column: DictionaryColumn, is_winner: Mask) -> Codes:
    """Return a win where `is_winner` is set, and elsewhere a loss unless `column` has no winner."""
    other_results = [parse_undecided_result(cell) or Result.LOSS for cell in column.values]
    return np.where(is_winner, np.int8(Result.WIN), np.array(other_results, np.int8)[column.codes])
