"""The readings of who won in a table of games, checked against each other."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.pairs import (
    SEAT_NAMES,
    Pairing,
    PairingKind,
)
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.io.readers.tables.inference.result_evidence import (
    AMBIGUOUS_CONFIDENCE,
    EXPLICIT_CONFIDENCE,
    FILLER_WORDS,
    GUESS_CONFIDENCE,
    LABEL_WORDS,
    MAX_CODE_COUNT,
    PARTIAL_CONFIDENCE,
    POINTS_CONFIDENCE,
    RESULT_WORDS,
    UNHINTED_CONFIDENCE,
    Outcome,
    are_compatible,
    find_draws,
    find_marked_side,
    has_result_hint,
    map_signs,
    parse_own_results,
    score_column,
)
from mining.io.readers.tables.inference.result_labels import (
    decode_by_score,
    orient_codes,
    orient_own_result,
    read_implied_outcome,
    read_names,
    read_own_result,
    read_result_pair,
    read_seats,
)
from mining.io.readers.tables.inference.result_scores import (
    read_adjacent_scores,
    read_invalid_score_pair,
    read_score_pair,
    read_score_text,
)
from mining.runtime.array_types import Mask

_AGREEMENT_BONUS = 0.05
_SERIES_PENALTY = 0.15
_SEAT_COUNT = 2
_MAX_RARE_FLAG_RATE = 0.1


def find_outcomes(
    profile: TableProfile, pairing: Pairing, columns: list[ColumnProfile], is_reversed: bool
) -> list[Outcome]:
    """Return the readings of the result that disagree with each other, best first.

    `columns` are those without a role. `is_reversed` is whether the second side's come first.
    """
    scores = [outcome for pair in pairing.pairs if (outcome := read_score_pair(pair))]
    if pairing.kind is PairingKind.OUTCOME:
        return [read_implied_outcome(profile, pairing, scores, columns)]
    outcomes = [outcome for pair in pairing.pairs if (outcome := read_result_pair(pair))]
    unpaired = [column for column in columns if column not in pairing.sides_by_column]
    scores += read_adjacent_scores(pairing, unpaired)
    references = [score for score in scores if score.confidence >= POINTS_CONFIDENCE]
    for column in unpaired:
        is_marked = column.is_result_like and find_marked_side(column, pairing) is not None
        if pairing.kind is PairingKind.PERSPECTIVE and _is_result_of_seat(column, unpaired):
            continue
        if column.values and (is_marked or column.numbers is None or has_result_hint(column)):
            outcomes += _read_column(column, pairing, references, is_reversed)
    outcomes += scores
    # An invalid score cell must be reported, unless other columns give the result as credibly.
    max_confidence = max((outcome.confidence for outcome in outcomes), default=0)
    outcomes += [
        invalid
        for pair in pairing.pairs
        if (invalid := read_invalid_score_pair(pair)) and invalid.confidence > max_confidence
    ]
    merged = _merge_outcomes(
        [
            own
            for own in outcomes
            if own.confidence > PARTIAL_CONFIDENCE and np.isfinite(own.signs).any()
        ]
    )
    checked = [
        replace(outcome, confidence=min(outcome.confidence, AMBIGUOUS_CONFIDENCE))
        if _is_contradicted(outcome, outcomes, pairing, unpaired)
        else outcome
        for outcome in merged
    ]
    return sorted(checked, key=lambda outcome: -outcome.confidence)


def _is_result_of_seat(result: ColumnProfile, columns: list[ColumnProfile]) -> bool:
    """Return whether the title of `result` names a seat, and one of `columns` has each row's seat.

    Such a result, as in `blue_win` beside `color`, is not that of the row's own side.
    """
    if not has_result_hint(result):
        return False
    qualifiers = set(result.words) - RESULT_WORDS - FILLER_WORDS
    return any(
        column is not result
        and column.distinct_count == _SEAT_COUNT
        and (
            any(qualifiers.intersection(hints.tokenize_title(value)) for value in column.values)
            or (column.has_hint(hints.SEAT | hints.TEAM | SEAT_NAMES) and qualifiers & SEAT_NAMES)
        )
        for column in (columns if qualifiers else ())
    )


def _is_contradicted(
    outcome: Outcome, outcomes: list[Outcome], pairing: Pairing, columns: list[ColumnProfile]
) -> bool:
    """Return whether a result column or a draw flag among `columns` disagrees with `outcome`."""
    if outcome.is_score:
        # One orientation of a result that could not be oriented must agree with the true score.
        return any(
            score_column(column, pairing) == EXPLICIT_CONFIDENCE
            and not column.has_hint(hints.SERIES)
            and (own := [other for other in outcomes if other.columns[0] is column])
            and not any(are_compatible(outcome, other) for other in own)
            for column in columns
        )
    if outcome.shared or (outcome.signs == 0).any():
        return False
    return any(any(find_draws(column).values()) for column in columns)


def _read_column(
    column: ColumnProfile, pairing: Pairing, references: list[Outcome], is_reversed: bool
) -> list[Outcome]:
    """Return the readings of the unpaired `column` as the result of the game."""
    if outcome := read_names(column, pairing):
        return [outcome]
    if outcomes := read_score_text(column, pairing, is_reversed):
        return outcomes
    if column.distinct_count > MAX_CODE_COUNT:
        return []
    side = find_marked_side(column, pairing)
    own_signs = parse_own_results(column)
    if own_signs and _is_rare_flag(column, own_signs, pairing):
        return []
    if side is not None and own_signs:
        return [read_own_result(column, own_signs, side, score_column(column, pairing))]
    outcome = read_seats(column, pairing)
    # The scores cannot overrule a word such as "win", since the lower score may win.
    is_self_evident = own_signs and (
        column.numbers is None or pairing.kind is PairingKind.PERSPECTIVE
    )
    is_code = not is_self_evident and (not outcome or column.numbers is not None)
    if is_code and (decoded := decode_by_score(column, pairing, references)):
        return [decoded]
    if outcome:
        return [outcome]
    if own_signs and (has_result_hint(column) or not column.domain.isdisjoint(hints.WIN | {"w"})):
        return orient_own_result(column, own_signs, pairing, is_reversed)
    return orient_codes(column, pairing, is_reversed) if has_result_hint(column) else []


def _is_rare_flag(column: ColumnProfile, signs: dict[str, float], pairing: Pairing) -> bool:
    """Return whether `column` is rarely true and has a qualified title, such as `no_result`."""
    if score_column(column, pairing) == EXPLICIT_CONFIDENCE or set(column.words) <= LABEL_WORDS:
        return False
    return bool((map_signs(column, signs)[column.is_filled] >= 0).mean() < _MAX_RARE_FLAG_RATE)


def _mark_informative_rows(outcome: Outcome, compatible: list[Outcome]) -> Mask:
    """Return the rows with a result, except draws that a win flag cannot tell from a loss."""
    is_known: Mask = np.isfinite(outcome.signs)
    if not outcome.is_score and not (outcome.signs == 0).any():
        for other in compatible:
            is_draw = is_known & (other.signs == 0)
            if len(np.unique(outcome.signs[is_draw])) == 1 and outcome.named_pair is None:
                is_known = is_known & ~is_draw
    return is_known


def _choose_most_complete(compatible: list[Outcome]) -> Outcome:
    """Prefer a stated result, unless scores decide more further rows than they would change."""
    masks = {outcome: _mark_informative_rows(outcome, compatible) for outcome in compatible}
    best = max(compatible, key=lambda outcome: (not outcome.is_score, masks[outcome].sum()))
    for score in (outcome for outcome in compatible if outcome.is_score):
        gained_count = np.count_nonzero(masks[score] & ~masks[best])
        if gained_count > np.count_nonzero(masks[best] & (score.signs != best.signs)):
            best = score
    return best


def _merge_outcomes(outcomes: list[Outcome]) -> list[Outcome]:
    """Keep the most complete of the readings that agree, and rank those that remain."""
    confidences = {outcome: outcome.confidence for outcome in outcomes}
    for pair in combinations(outcomes, 2):
        for outcome, other in (pair, pair[::-1]):
            if other.confidence <= GUESS_CONFIDENCE or are_compatible(outcome, other):
                continue
            if outcome.is_of_series and not other.is_of_series:
                confidences[outcome] = outcome.confidence - _SERIES_PENALTY
    for outcome in outcomes:
        # Without a hint, only the absence of any other reading suggests the result.
        if outcome.confidence == UNHINTED_CONFIDENCE and len(outcomes) > 1:
            confidences[outcome] = GUESS_CONFIDENCE
    remaining = sorted(outcomes, key=lambda outcome: -confidences[outcome])
    merged = []
    while remaining:
        leader = remaining[0]
        compatible = [leader, *(o for o in remaining[1:] if are_compatible(leader, o))]
        remaining = [outcome for outcome in remaining if outcome not in compatible]
        trusted = [
            outcome for outcome in compatible if confidences[outcome] > GUESS_CONFIDENCE
        ] or [leader]
        best = _choose_most_complete(trusted)
        confidence = confidences[leader] + _AGREEMENT_BONUS * (len(trusted) > 1)
        columns = best.columns + [c for o in trusted if o is not best for c in o.columns]
        merged.append(replace(best, confidence=confidence, columns=columns))
    return sorted(merged, key=lambda outcome: -outcome.confidence)
