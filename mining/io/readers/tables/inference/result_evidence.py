"""A reading of who won, and what titles and cell values say about results."""

from dataclasses import dataclass, field

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import (
    ColumnPair,
    Pairing,
    split_markers,
)
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.io.readers.tables.results import parse_result_word
from mining.io.sides import Result
from mining.runtime.array_types import FloatArray
from mining.schema.records import Json

# Confidence by the kind of evidence. Below 0.5 a reading is offered and never accepted.
EXPLICIT_CONFIDENCE = 0.9
SCORE_CONFIDENCE = 0.82
CONVENTION_CONFIDENCE = 0.8  # A result that names no side is the first side's.
POINTS_CONFIDENCE = 0.7  # Points may also be a ranking's or a series'.
UNHINTED_CONFIDENCE = 0.56
AMBIGUOUS_CONFIDENCE = 0.45
GUESS_CONFIDENCE = 0.4
PARTIAL_CONFIDENCE = 0.25  # Such as a half-time score, which is not even offered.
MAX_CODE_COUNT = 10
MIN_MATCH_RATE, MIN_AGREEMENT_RATE = 0.7, 0.9
_MIN_STRICT_AGREEMENT_RATE = 0.99
MIN_COMPARED_COUNT = 10
RESULT_SIGNS = {Result.WIN: 1.0, Result.LOSS: -1.0, Result.DRAW: 0.0, Result.UNKNOWN: np.nan}
SIGN_WORDS = {1.0: "win", -1.0: "loss", 0.0: "draw"}
DRAW_WORDS = hints.parse_word_set("draw drawn drew tie tied stalemate empate remis nul")
FILLER_WORDS = hints.parse_word_set(
    "team t player p side name id is has did the of game map match series status fighter corner "
    "color colour code flag num number"
)
RESULT_WORDS = hints.RESULT | hints.parse_word_set("w r ftr")
LABEL_WORDS = hints.parse_word_set("label target y class")
_NON_RESULT_WORDS = hints.parse_word_set(
    "favorite favourite fav underdog better higher host home serve server country start starting "
    "starter bat batting field pick picked choice possession ban"
)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One reading of who won.

    `signs` is 1 where the first side won, -1 where the second did, 0 for a draw and NaN where it
    is unknown. `shared` and `sides` are the entries that it adds to a mapping. `named_pair` is the
    pair whose values the result names, if it does.
    """

    signs: FloatArray
    confidence: float
    columns: list[ColumnProfile]
    evidence: str
    shared: dict[str, Json] = field(default_factory=dict)
    sides: tuple[dict[str, Json], dict[str, Json]] = field(default_factory=lambda: ({}, {}))
    named_pair: ColumnPair | None = None
    is_score: bool = False

    @property
    def is_of_series(self) -> bool:
        """Whether the title says that it may be the result of a whole series."""
        return self.columns[0].has_hint(hints.SERIES)


def parse_result_sign(value: str) -> float | None:
    """Return the sign of a side's own result, such as "win" or "[loser]", or None."""
    words = hints.tokenize_title(value)
    result = parse_result_word(value)
    if result is None and len(words) == 1 and words[0].isalpha():
        result = parse_result_word(words[0])
    return None if result is None else RESULT_SIGNS[result]


def has_result_hint(column: ColumnProfile) -> bool:
    return column.has_hint(hints.RESULT | LABEL_WORDS) or any(
        word.startswith(("winner", "winning", "result")) for word in column.words
    )


def score_title(words: tuple[str, ...], role_words: frozenset[str], confidence: float) -> float:
    """Return `confidence` if `words` name the whole game's result, and less for other words."""
    others = set(words) - role_words - FILLER_WORDS - hints.FINAL - {"time"}
    if others & (hints.PARTIAL | _NON_RESULT_WORDS | hints.LOSS):
        return PARTIAL_CONFIDENCE
    if role_words.isdisjoint(words):
        return GUESS_CONFIDENCE
    return confidence - 0.2 * bool(others)


def map_signs(column: ColumnProfile, signs: dict[str, float]) -> FloatArray:
    """Return each row's entry of `signs`, or NaN."""
    return np.array([signs.get(value, np.nan) for value in column.text.values])[column.text.codes]


def translate(column: ColumnProfile, translations: dict[str, str | None]) -> Json:
    """Return a reference to `column` with those `translations` that change a value."""
    values = {old: new for old, new in translations.items() if old.lower() != new}
    return {"column": column.title, "values": values} if values else column.title


def parse_own_results(column: ColumnProfile) -> dict[str, float] | None:
    """Return the sign of each value of a side's own result, or None if it is not one."""
    if not 0 < column.distinct_count <= MAX_CODE_COUNT:
        return None
    if column.numbers is not None:
        numbers = dict(zip(column.values, map(_parse_float, column.values), strict=True))
        if set(numbers.values()) <= {0, 0.5, 1}:
            return {value: 2 * number - 1 for value, number in numbers.items()}
        return numbers if set(numbers.values()) <= {-1, 0, 1} else None
    if column.domain <= {"t", "f"}:
        return {value: 1.0 if value.lower() == "t" else -1.0 for value in column.values}
    signs = {value: parse_result_sign(value) for value in column.values}
    known = {value: sign for value, sign in signs.items() if sign is not None}
    known |= {value: 0.0 for value in signs if value.lower() == "t"}
    if np.isfinite(map_signs(column, known))[column.is_filled].mean() < MIN_AGREEMENT_RATE:
        return None
    return dict.fromkeys(column.values, np.nan) | known


def _parse_float(value: str) -> float:
    return float(value.replace(",", ".").replace("\u2212", "-").replace(" ", "") or "nan")


def refer_to_own_result(column: ColumnProfile, signs: dict[str, float]) -> Json:
    """Return a reference to `column` that translates the values that are not result words."""
    is_signed = column.numbers is not None and bool((column.numbers < 0).any())
    return translate(
        column,
        {
            value: SIGN_WORDS.get(sign)
            for value, sign in signs.items()
            if is_signed or parse_result_word(value) is None
        },
    )


def find_draws(column: ColumnProfile) -> dict[str, bool]:
    """Return whether each value marks a draw, if `column` is a draw flag or a kind of result."""
    if column.has_hint(DRAW_WORDS) and set(column.words) <= DRAW_WORDS | FILLER_WORDS:
        signs = parse_own_results(column) or {}
        return {value: sign > 0 for value, sign in signs.items()}
    if column.numbers is None and column.distinct_count <= MAX_CODE_COUNT:
        return {value: value.lower() in DRAW_WORDS for value in column.values}
    return {}


def score_column(column: ColumnProfile, pairing: Pairing) -> float:
    """Return the confidence that the title of `column` names the final result."""
    markers = {word for words in pairing.markers.words for word in words}
    variants = [column.words]
    variants += [stem[0] + stem[1] for word, stem in split_markers(column) if word in markers]
    for prefix in ("ht", "ft", "winner", "winning", "win", "result"):
        if column.words and column.words[0].startswith(prefix) and column.words[0] != prefix:
            variants.append((prefix, column.words[0].removeprefix(prefix), *column.words[1:]))
    ratings = [score_title(words, RESULT_WORDS, EXPLICIT_CONFIDENCE) for words in variants]
    if PARTIAL_CONFIDENCE in ratings[1:] and max(ratings) <= GUESS_CONFIDENCE:
        return PARTIAL_CONFIDENCE
    return POINTS_CONFIDENCE if set(column.words) <= LABEL_WORDS else max(ratings)


def find_marked_side(column: ColumnProfile, pairing: Pairing) -> int | None:
    """Return the side whose result the title names, as in `radiant_win` or `rw`."""
    sides = {
        side
        for marker, (before, after) in split_markers(column)
        for side, words in enumerate(pairing.markers.words)
        if marker
        and marker in words
        and (not hints.RESULT.isdisjoint(before + after) or (before, after) == ((), ("w",)))
    }
    return sides.pop() if len(sides) == 1 else None


def is_draw_label(value: str) -> bool:
    words = hints.tokenize_title(value)
    return not DRAW_WORDS.isdisjoint(words) or words in (("d",), ("x",), ("t",))


def is_void_label(value: str) -> bool:
    """Return whether `value` says that the game has no result."""
    return not hints.NO_RESULT.isdisjoint(hints.tokenize_title(value)) or value in ("0", "-1")


def are_compatible(first: Outcome, second: Outcome) -> bool:
    """Return whether the two name the same winner in nearly all rows where both name one."""
    products = first.signs * second.signs
    agreement_count, conflict_count = (products > 0).sum(), (products < 0).sum()
    # Forfeits and tie-breaks overrule some scores. A series' winner also wins most of its games.
    is_tolerant = (first.is_score or second.is_score) and not (
        first.is_of_series or second.is_of_series
    )
    min_rate = MIN_AGREEMENT_RATE if is_tolerant else _MIN_STRICT_AGREEMENT_RATE
    return bool(agreement_count >= min_rate * (agreement_count + conflict_count))
