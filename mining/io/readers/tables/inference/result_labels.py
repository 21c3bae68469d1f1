"""Readings of who won from a name, a seat, a code, or a side's own result."""

from dataclasses import replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import (
    HOME_AWAY,
    ZERO_ONE,
    ColumnPair,
    Pairing,
    PairingKind,
    compare_columns,
    encode_pair,
)
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.io.readers.tables.inference.result_evidence import (
    CONVENTION_CONFIDENCE,
    DRAW_WORDS,
    EXPLICIT_CONFIDENCE,
    FILLER_WORDS,
    GUESS_CONFIDENCE,
    LABEL_WORDS,
    MIN_AGREEMENT_RATE,
    MIN_COMPARED_COUNT,
    MIN_MATCH_RATE,
    POINTS_CONFIDENCE,
    SIGN_WORDS,
    UNHINTED_CONFIDENCE,
    Outcome,
    are_compatible,
    find_draws,
    is_draw_label,
    is_void_label,
    map_signs,
    parse_own_results,
    refer_to_own_result,
    score_column,
    score_title,
    translate,
)
from mining.runtime.array_types import FloatArray

_MIN_Z_SCORE = 4
_STRENGTH_WORDS = hints.RATING | hints.parse_word_set("kills gold towers")


def read_result_pair(pair: ColumnPair) -> Outcome | None:
    """Return the outcome of a result column for each side, if `pair` is that."""
    if pair.is_numeric and not pair.has_hint(hints.RESULT):
        return None
    first, second = map(parse_own_results, pair.columns)
    if first is None or second is None:
        return None
    first_signs, second_signs = map_signs(pair.first, first), map_signs(pair.second, second)
    is_opposite = first_signs == -second_signs
    is_known = np.isfinite(first_signs + second_signs)
    if np.count_nonzero(is_opposite) < np.count_nonzero(is_known) / 2:
        return None
    is_worded = any(hints.WIN.intersection(hints.tokenize_title(value)) for value in pair.domain)
    words = (*pair.words, "result") if is_worded else pair.words
    return Outcome(
        np.where(is_opposite, first_signs, np.nan),
        score_title(words, hints.RESULT, EXPLICIT_CONFIDENCE),
        list(pair.columns),
        f"{pair.first.title!r} and {pair.second.title!r} are each side's result",
        sides=(
            {"result": refer_to_own_result(pair.first, first)},
            {"result": refer_to_own_result(pair.second, second)},
        ),
    )


def read_implied_outcome(
    profile: TableProfile, pairing: Pairing, scores: list[Outcome], columns: list[ColumnProfile]
) -> Outcome:
    """Return the outcome of winner and loser columns, which also hold the sides of a draw."""
    implied = Outcome(
        np.ones(profile.row_count), EXPLICIT_CONFIDENCE, [], "the sides are winner and loser"
    )
    if any(pair.is_entity and not DRAW_WORDS.isdisjoint(pair.domain) for pair in pairing.pairs):
        return replace(implied, confidence=GUESS_CONFIDENCE)
    for column in columns:
        draws = find_draws(column)
        if any(draws.values()):
            signs = {value: 0.0 if draw else 1.0 for value, draw in draws.items()}
            result = translate(column, {value: SIGN_WORDS[s] for value, s in signs.items()})
            return replace(
                implied,
                signs=map_signs(column, signs),
                columns=[column],
                sides=({"result": result}, {}),
            )
    # Level scores usually mean a shoot-out or a retirement, unless a title says "winner or tie".
    if any(pair.has_hint(DRAW_WORDS) and pair.is_entity for pair in pairing.pairs):
        for score in scores:
            if score.confidence >= POINTS_CONFIDENCE and (score.signs == 0).any():
                return replace(score, signs=np.where(score.signs == 0, 0.0, 1.0))
    return implied


def orient_codes(column: ColumnProfile, pairing: Pairing, is_reversed: bool) -> list[Outcome]:
    """Return the readings of two codes that name no seat, such as 100 and 200, and a draw's."""
    draws = dict.fromkeys(filter(is_draw_label, column.values), 0.0)
    codes = sorted(set(column.values) - draws.keys())
    if len(codes) != len(pairing.names):
        return []
    confidence = score_column(column, pairing)
    first, second = (
        _create_seat_outcome(column, pairing, draws | {codes[0]: sign, codes[1]: -sign}, confidence)
        for sign in (1.0, -1.0)
    )
    if column.domain == {"1", "x", "2"} and pairing.markers is HOME_AWAY:
        return [first]
    z_score = _compute_strength_z_score(first.signs, pairing)
    if abs(z_score) >= _MIN_Z_SCORE:
        return [first if z_score > 0 else second]
    ranked = [second, first] if is_reversed else [first, second]
    if not all(map(str.isdigit, codes)):
        return []
    return [replace(outcome, confidence=min(confidence, GUESS_CONFIDENCE)) for outcome in ranked]


def read_names(column: ColumnProfile, pairing: Pairing) -> Outcome | None:
    """Return the outcome of a column that repeats one side's value of a pair."""
    for pair in pairing.pairs:
        if len(column.domain & pair.domain) < column.distinct_count / 2 or not pair.is_label:
            continue
        is_first, is_second = (compare_columns(column, own) for own in pair.columns)
        is_named = is_first ^ is_second
        if np.count_nonzero(is_named) < MIN_MATCH_RATE * np.count_nonzero(column.is_filled):
            continue
        confidence = score_column(column, pairing)
        is_opaque = pairing.kind is PairingKind.UNLISTED
        if confidence == GUESS_CONFIDENCE and column.has_hint(FILLER_WORDS):
            # Such as the `team` of an event. Among opaque titles it competes with other columns.
            if not is_opaque:
                return None
        elif confidence == GUESS_CONFIDENCE and is_opaque and is_first.any() and is_second.any():
            confidence = UNHINTED_CONFIDENCE
        others = {
            value: 0.0 if is_draw_label(value) else np.nan
            for value in column.values
            if value.casefold() not in pair.domain
        }
        # An unmatched value that is rare may be a misspelled name, which the reader reports.
        translations = {
            value: SIGN_WORDS.get(sign)
            for value, sign in others.items()
            if sign == 0 or is_void_label(value)
        }
        return Outcome(
            np.where(is_named, np.where(is_first, 1.0, -1.0), map_signs(column, others)),
            confidence,
            [column],
            f"{column.title!r} names the winner",
            shared={"result": translate(column, translations)},
            named_pair=pair,
        )
    return None


def _create_seat_outcome(
    column: ColumnProfile, pairing: Pairing, signs: dict[str, float], confidence: float
) -> Outcome:
    """Return the outcome of a column whose values have the `signs`."""
    names = {1.0: pairing.names[0], -1.0: pairing.names[1], 0.0: "draw"}
    translations = {value: names.get(signs.get(value, np.nan)) for value in column.values}
    return Outcome(
        map_signs(column, signs),
        confidence,
        [column],
        f"{column.title!r} is the winner's seat",
        shared={"result": translate(column, translations)},
    )


def read_seats(column: ColumnProfile, pairing: Pairing) -> Outcome | None:
    """Return the outcome of a column whose values name a seat, such as H, Red or "team 1"."""
    signs: dict[str, float] = {}
    is_numeric = column.numbers is not None
    for value in column.values:
        words = set(hints.tokenize_title(value.removesuffix(".0")))
        is_first, is_second = (
            not words.isdisjoint(markers) or value.lower() == name
            for markers, name in zip(pairing.markers.words, pairing.names, strict=True)
        )
        if is_first != is_second and not value.startswith("-"):
            signs[value] = (1.0 if is_first else -1.0) * (1 if words.isdisjoint(hints.LOSS) else -1)
        elif is_draw_label(value):
            signs[value] = 0.0
    seat_signs = {sign for sign in signs.values() if sign}
    if len(seat_signs) < len(pairing.names) and (
        is_numeric or column.is_result_like or not seat_signs
    ):
        return None
    if np.isfinite(map_signs(column, signs))[column.is_filled].mean() < MIN_MATCH_RATE:
        return None
    confidence = score_column(column, pairing)
    if is_numeric and len(signs) < column.distinct_count:
        # A third code may be a draw, a cancelled game, or proof that the codes are not seats.
        counts = column.text.count_values()[1:]
        rarest = column.values[int(counts.argmin())]
        if rarest in signs or column.distinct_count > len(signs) + 1:
            confidence = min(confidence, GUESS_CONFIDENCE)
        elif not rarest.startswith("-"):
            signs[rarest] = 0.0
    if is_numeric and pairing.markers is ZERO_ONE and "winner" not in column.words:
        confidence = min(confidence, GUESS_CONFIDENCE)
    return _create_seat_outcome(column, pairing, signs, confidence)


def decode_by_score(
    column: ColumnProfile, pairing: Pairing, references: list[Outcome]
) -> Outcome | None:
    """Return the outcome of a column whose every value implies one sign of a score."""
    confidence = score_column(column, pairing)
    if confidence <= GUESS_CONFIDENCE:
        return None
    for reference in references:
        is_compared = column.is_filled & np.isfinite(reference.signs)
        if np.count_nonzero(is_compared) < MIN_COMPARED_COUNT:
            continue
        counts = np.zeros((len(column.text.values), 3), np.int64)
        sign_indices = reference.signs[is_compared].astype(np.intp) + 1
        np.add.at(counts, (column.text.codes[is_compared], sign_indices), 1)
        signs = {
            value: float(own.argmax() - 1)
            for value, own in zip(column.values, counts[1:], strict=True)
            if own.any()
        }
        outcome = _create_seat_outcome(column, pairing, signs, confidence)
        is_one_to_one = len(set(signs.values())) == len(signs) and {1, -1} <= set(signs.values())
        if is_one_to_one and are_compatible(outcome, reference):
            return replace(outcome, evidence=f"{outcome.evidence}, as the scores show")
    return None


def read_own_result(
    column: ColumnProfile, signs: dict[str, float], side: int, confidence: float
) -> Outcome:
    """Return the outcome of `column` as the own result of `side`."""
    entry = {"result": refer_to_own_result(column, signs)}
    return Outcome(
        map_signs(column, signs) * (1 - 2 * side),
        confidence,
        [column],
        f"{column.title!r} is the {('first', 'second')[side]} side's result",
        sides=({}, entry) if side else (entry, {}),
    )


def orient_own_result(
    column: ColumnProfile, signs: dict[str, float], pairing: Pairing, is_reversed: bool
) -> list[Outcome]:
    """Return the readings of a result whose title names no side, such as a 0 or 1 in `outcome`."""
    confidence = score_column(column, pairing)
    if confidence == GUESS_CONFIDENCE and not column.domain.isdisjoint(hints.WIN | {"w"}):
        confidence = POINTS_CONFIDENCE
    first, second = (read_own_result(column, signs, side, confidence) for side in (0, 1))
    if pairing.kind is PairingKind.PERSPECTIVE:
        return [first]
    z_score = _compute_strength_z_score(first.signs, pairing)
    # In `winner`, 0 and 1 may be the index of the side, which reverses the meaning.
    may_be_index = column.domain <= {"0", "1", "0.0", "1.0"} and (
        column.has_hint(hints.parse_word_set("winner winning victor") | LABEL_WORDS)
        or pairing.markers is ZERO_ONE
    )
    if abs(z_score) >= _MIN_Z_SCORE and (z_score > 0 or may_be_index):
        return [first if z_score > 0 else second]
    # In one competitor's or one club's record, the result is theirs in whichever seat.
    may_be_personal = pairing.kind is not PairingKind.NUMBERED and column.numbers is None
    may_be_personal |= any(map(_has_constant_competitor, pairing.pairs))
    is_conventional = not (
        may_be_index or may_be_personal or is_reversed or pairing.kind is PairingKind.UNLISTED
    )
    if is_conventional and z_score > -_MIN_Z_SCORE / 2:
        return [replace(first, confidence=min(confidence, CONVENTION_CONFIDENCE))]
    is_second_likelier = z_score < -_MIN_Z_SCORE / 2 or is_reversed or "winner" in column.words
    ranked = [second, first] if is_second_likelier else [first, second]
    return [replace(outcome, confidence=min(confidence, GUESS_CONFIDENCE)) for outcome in ranked]


def _has_constant_competitor(pair: ColumnPair) -> bool:
    """Return whether one name is in nearly all rows, and on both sides."""
    if pair.is_numeric or not pair.is_entity or len(pair.domain) <= len(pair.columns):
        return False
    codes = encode_pair(pair)
    is_commonest = codes == np.bincount(codes.ravel()).argmax()
    return bool(is_commonest.any(0).mean() >= MIN_AGREEMENT_RATE and is_commonest.any(1).all())


def _compute_strength_z_score(signs: FloatArray, pairing: Pairing) -> float:
    """Return the z-score of the correlation of `signs` with the first side's lead in strength."""
    z_scores = [0.0]
    for pair in pairing.pairs:
        first, second = pair.first.numbers, pair.second.numbers
        if (
            pair.has_hint(_STRENGTH_WORDS | hints.SCORE)
            and first is not None
            and second is not None
        ):
            leads = np.sign(first - second)
            is_known = np.isfinite(leads + signs)
            leads, known_signs = leads[is_known], signs[is_known]
            if len(leads) and leads.std() and known_signs.std():
                z_scores.append(float(np.corrcoef(leads, known_signs)[0, 1] * len(leads) ** 0.5))
    return max(z_scores, key=abs)
