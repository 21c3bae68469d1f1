"""Readings of who won from two score columns, or from score text."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import (
    HOME_AWAY,
    WHITE_BLACK,
    ColumnPair,
    Pairing,
    PairingKind,
)
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.io.readers.tables.inference.result_evidence import (
    GUESS_CONFIDENCE,
    MAX_CODE_COUNT,
    MIN_COMPARED_COUNT,
    MIN_MATCH_RATE,
    POINTS_CONFIDENCE,
    RESULT_SIGNS,
    RESULT_WORDS,
    SCORE_CONFIDENCE,
    UNHINTED_CONFIDENCE,
    Outcome,
    is_draw_label,
    is_void_label,
    map_signs,
    score_title,
    translate,
)
from mining.io.readers.tables.inference.result_labels import read_result_pair
from mining.io.readers.tables.results import parse_score, parse_undecided_result
from mining.runtime.array_types import FloatArray

_CLOCK_OR_SEASON = re.compile(r"\d+\D0\d")
_NON_SCORE_WORDS = hints.TIME | hints.parse_word_set("duration length clock record season series")
_SCORE_WORDS = hints.SCORE | hints.parse_word_set(
    "g sc pt rounds maps stocks behinds gol gols goles tore placar"
)
_SUBORDINATE_SCORE_WORDS = hints.parse_word_set("points pts pt games rounds")
_NON_COUNT_WORDS = hints.ID | hints.NUMBER | hints.RATING | hints.PARTIAL | _NON_SCORE_WORDS
_MAX_SMALL_COUNT = 20
_RANK_PENALTY = 0.01


def read_score_pair(pair: ColumnPair) -> Outcome | None:
    """Return the outcome of two numeric scores, if `pair` may be that."""
    if not pair.has_hint(_SCORE_WORDS | {"result"}):
        return None
    if not pair.is_numeric or (pair.has_hint(hints.RESULT) and read_result_pair(pair)):
        return None
    confidence = score_title(pair.words, _SCORE_WORDS | {"result"}, SCORE_CONFIDENCE)
    if confidence < SCORE_CONFIDENCE or not (
        pair.first.is_integer or len(pair.domain) <= MAX_CODE_COUNT
    ):
        confidence = min(confidence, GUESS_CONFIDENCE) if pair.words != ("score",) else confidence
    elif pair.has_hint(_SUBORDINATE_SCORE_WORDS):
        confidence = POINTS_CONFIDENCE
    return _create_score_outcome(pair, confidence)


def read_invalid_score_pair(pair: ColumnPair) -> Outcome | None:
    """Return the outcome of scores with some non-numeric cells, which the reader then reports."""
    if pair.is_numeric or not pair.has_hint(_SCORE_WORDS):
        return None
    numeric = ColumnPair(
        pair.first.remove_non_numbers(), pair.second.remove_non_numbers(), pair.words
    )
    outcome = read_score_pair(numeric)
    return replace(outcome, columns=list(pair.columns)) if outcome else None


def guess_score_pairs(pairs: list[ColumnPair]) -> list[Outcome]:
    """Return an outcome for each of `pairs` that holds counts, the likeliest score first.

    All are guesses, except initials such as `hs` and `as` if no other pair holds counts.
    """
    counts = [
        pair
        for pair in pairs
        if not pair.has_hint(_NON_COUNT_WORDS)
        and all(column.is_integer and column.distinct_count > 1 for column in pair.columns)
        and np.nanmin(_stack_numbers(pair)) >= 0
    ]
    if len(counts) == 1 and _has_score_initial(counts[0]):
        return [_create_score_outcome(counts[0], UNHINTED_CONFIDENCE)]
    counts.sort(
        key=lambda pair: (
            not _has_score_initial(pair),
            bool(np.nanmedian(_stack_numbers(pair)) > _MAX_SMALL_COUNT),
        )
    )
    return [
        _create_score_outcome(pair, GUESS_CONFIDENCE - _RANK_PENALTY * rank)
        for rank, pair in enumerate(counts)
    ]


def _has_score_initial(pair: ColumnPair) -> bool:
    return pair.words == ("s",)


def _stack_numbers(pair: ColumnPair) -> FloatArray:
    """Return the numbers of the numeric `pair`, shape (2, row_count)."""
    return np.array([pair.first.numbers, pair.second.numbers], np.float64)


def _create_score_outcome(pair: ColumnPair, confidence: float) -> Outcome:
    first, second = _stack_numbers(pair)
    return Outcome(
        np.sign(first - second),
        confidence,
        list(pair.columns),
        f"the higher of {pair.first.title!r} and {pair.second.title!r} wins",
        sides=({"score": pair.first.title}, {"score": pair.second.title}),
        is_score=True,
    )


def read_adjacent_scores(pairing: Pairing, columns: list[ColumnProfile]) -> Iterator[Outcome]:
    """Yield the outcome of the only two unpaired score columns, if their order gives the sides."""
    if any(pair.has_hint(_SCORE_WORDS) for pair in pairing.pairs):
        return
    scores = [
        column
        for column in columns
        if column.is_integer
        and (
            column.words in (("gf",), ("ga",), ("pf",), ("pa",))
            or (column.has_hint(hints.SCORE) and not column.has_hint(hints.PARTIAL))
        )
    ]
    entity = next((pair for pair in pairing.pairs if pair.is_entity), None)
    if len(scores) != len(pairing.names) or entity is None:
        return
    is_for_against = {column.words[0][-1] for column in scores} == {"f", "a"}
    if is_for_against and pairing.kind is PairingKind.PERSPECTIVE:
        scores.sort(key=lambda column: column.words[0][-1] == "a")
    elif entity.first.index > entity.second.index:
        scores.reverse()
    offsets = {abs(s.index - e.index) for s, e in zip(scores, entity.columns, strict=True)}
    if outcome := read_score_pair(ColumnPair(scores[0], scores[1], ("score",))):
        is_certain = is_for_against or offsets == {1}
        yield replace(outcome, confidence=POINTS_CONFIDENCE if is_certain else GUESS_CONFIDENCE)


def read_score_text(column: ColumnProfile, pairing: Pairing, is_reversed: bool) -> list[Outcome]:
    """Return the readings of scores such as "2-1", whose first number may be either side's."""
    if column.numbers is not None or all(parse_score(v) is None for v in column.probe_values):
        return []
    if any(map(_CLOCK_OR_SEASON.fullmatch, column.values)) or (
        column.has_hint(_NON_SCORE_WORDS)
        and not column.has_hint(hints.RESULT | hints.SCORE | hints.FINAL)
    ):
        return []
    signs = {
        value: RESULT_SIGNS[result]
        for value in column.values
        if (result := parse_score(value)) is not None
    }
    draws = dict.fromkeys(filter(is_draw_label, column.values), "draw")
    signs |= {
        value: RESULT_SIGNS[result]
        for value in column.values
        if (result := parse_undecided_result(draws.get(value, value))) is not None
    }
    row_signs = map_signs(column, signs)
    if column.text.evaluate_predicate(signs.__contains__)[column.is_filled].mean() < MIN_MATCH_RATE:
        return []
    if len(row_signs) >= MIN_COMPARED_COUNT and not (row_signs < 0).any():
        return []  # The winner's number comes first.
    confidence = score_title(column.words, RESULT_WORDS | hints.SCORE, SCORE_CONFIDENCE)
    void_values: dict[str, str | None] = {v: None for v in column.values if is_void_label(v)}
    outcome = Outcome(
        row_signs,
        UNHINTED_CONFIDENCE if confidence == GUESS_CONFIDENCE else confidence,
        [column],
        f"{column.title!r} is a score that starts with {pairing.names[0]}",
        shared={"result": translate(column, void_values | draws), "first": pairing.names[0]},
        is_score=True,
    )
    if not is_reversed or pairing.kind is not PairingKind.SEATS:
        return [outcome]
    reversed_outcome = replace(
        outcome,
        signs=-row_signs,
        evidence=f"{column.title!r} is a score that starts with {pairing.names[1]}",
        shared=outcome.shared | {"first": pairing.names[1]},
    )
    if pairing.markers is WHITE_BLACK and any(
        len(value) > len("1-0") and abs(sign) == 1 for value, sign in signs.items()
    ):
        # A count of discs or points is not chess notation, and follows the order of the columns.
        return [reversed_outcome]
    return (
        [outcome, reversed_outcome] if pairing.markers is HOME_AWAY else [reversed_outcome, outcome]
    )
