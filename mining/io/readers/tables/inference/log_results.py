"""Interpretations of a log's column as the result, given a partition of its rows into games."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.log_labels import (
    CODE_WORDS,
    NAME_WORDS,
    SEAT_PAIRS,
    SEAT_WORDS,
    TRUE_VALUES,
    Labels,
    extract_terms,
    has_term,
    is_boolean,
    is_named,
    is_numeric,
    name_seats,
)
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.io.readers.tables.inference.row_groups import MIN_TWO_SIDED_SHARE, TOLERANCE, RowGroups
from mining.io.readers.tables.results import RESULTS
from mining.io.sides import Result
from mining.runtime.array_types import Codes, Mask
from mining.schema.records import Json

# Scores of a `Candidate`: one that is only offered, and one that title and values support.
GUESS_SCORE = 0.4
CLEAR_SCORE = 0.9
_PROBABLE_SCORE = 0.7
_MIN_DECIDED_SHARE = 0.2
_MAX_DRAW_RATE = 0.5
_MAX_RESULT_COLUMN_COUNT = 5
_MAX_RESULT_WORD_COUNT = 16
_PLACEMENT_HINTS = hints.parse_word_set("place placement placing finish rank standing")
_SCORE_HINTS = hints.SCORE | {"gf", "rounds"}
_WINNER_HINTS = hints.parse_word_set("winner winning victor")
_QUALIFIERS = (
    hints.GAME
    | hints.TEAM
    | hints.PLAYER
    | hints.SEAT
    | hints.FINAL
    | hints.NUMBER
    | NAME_WORDS
    | CODE_WORDS
    | hints.parse_word_set("is has did was flag for scored or w l loss lose lost draw status my p")
)
_SCORE_TEXT = re.compile(r"(\d+|1/2|½) ?[-:\u2013] ?(\d+|1/2|½)")


@dataclass(frozen=True)
class Outcome:
    """A reading of `column` in the mapping's `role`, which is "result" or "score".

    `side_codes` separates the rows of a game's sides, and is None if only one side is recorded.
    `conflict_rate` is the share of games that contradict the reading. `label` is the column whose
    values the result refers to, after `translation` of its cells.
    """

    column: ColumnProfile
    side_codes: Codes | None
    conflict_rate: float
    score: float
    description: str
    role: str = "result"
    label: ColumnProfile | None = None
    translation: dict[str, str | None] = field(default_factory=dict)

    @property
    def reference(self) -> Json:
        """The value of `role` in a mapping."""
        return create_reference(self.column, self.translation)


def create_reference(column: ColumnProfile, translation: Json) -> Json:
    """Return a mapping's reference to `column`, with `translation` of its cells if there is any."""
    return {"column": column.title, "values": translation} if translation else column.title


def find_result_columns(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return the `columns` that may hold a result or a side's score, the most likely first."""
    scores = {column: _score_title(column) for column in columns}
    ranked = sorted(filter(scores.__getitem__, columns), key=lambda column: -scores[column])
    return ranked[:_MAX_RESULT_COLUMN_COUNT]


def _has_result_words(column: ColumnProfile) -> bool:
    """Return whether the values spell out results, such as "win" and "L", unlike 1 and 0."""
    if column.distinct_count > _MAX_RESULT_WORD_COUNT or is_boolean(column) or is_numeric(column):
        return False
    return {Result.WIN, Result.LOSS} <= {RESULTS.get(value) for value in column.domain}


def _score_title(column: ColumnProfile) -> float:
    """Return how likely `column` is the final result, or 0 if it is no result at all."""
    terms = extract_terms(column.title)
    if terms & hints.OPPONENT or not column.values:
        return 0
    other_terms = {term for term in terms - _QUALIFIERS - SEAT_WORDS if not term.isdecimal()}
    is_partial = bool(terms & (hints.PARTIAL | {"series"}))
    if _has_result_words(column):
        if is_partial:
            return GUESS_SCORE
        return CLEAR_SCORE if other_terms <= hints.RESULT else _PROBABLE_SCORE
    if terms & _SCORE_HINTS and is_numeric(column):
        is_final = is_named(column, _SCORE_HINTS, _QUALIFIERS | {"won"}) and not is_partial
        return _PROBABLE_SCORE if is_final else 0
    if terms & hints.RESULT or terms == {"w", "l"}:
        return CLEAR_SCORE if other_terms <= hints.RESULT and not is_partial else GUESS_SCORE
    if is_named(column, _PLACEMENT_HINTS, _QUALIFIERS) and column.domain == {"1", "2"}:
        return _PROBABLE_SCORE
    return 0


def interpret_result(column: ColumnProfile, games: RowGroups, labels: Labels) -> list[Outcome]:
    """Return the readings of `column` that few of `games` contradict."""
    bisecting = [label for label in labels.hinted if games.is_bisected(label)]
    unhinted = [label for label in labels.unhinted if games.is_bisected(label)]
    if has_term(column, _SCORE_HINTS) and is_numeric(column):
        outcomes = _interpret_score(column, games, bisecting or unhinted, bool(labels.players))
    elif games.is_constant(column) and not _has_win_and_loss(column, games):
        outcomes = _interpret_shared_result(column, games, labels, bisecting, unhinted)
    else:
        outcomes = _interpret_own_result(column, games, bisecting or labels.players or unhinted)
    title_score = _score_title(column)
    return [
        replace(outcome, score=min(outcome.score, title_score))
        for outcome in outcomes
        if outcome.conflict_rate <= TOLERANCE
    ]


def _has_win_and_loss(column: ColumnProfile, games: RowGroups) -> bool:
    """Return whether `column` has own results although nearly all `games` are draws."""
    is_win = column.text.evaluate_predicate(lambda value: RESULTS.get(value.lower()) == Result.WIN)
    has_win = games.mark_groups(is_win)
    return bool(has_win.any() and (games.count_values(column)[has_win] > 1).mean() > 0.5)


def _mark_inconsistent_games(games: RowGroups, label: ColumnProfile, codes: Codes) -> Mask:
    """Return whether each game has a value of `label` with several non-zero `codes`."""
    members = games.subdivide(label.text.codes)
    return games.mark_groups((members.count_codes(codes) > 1)[members.ids] & label.is_filled)


def _interpret_score(
    column: ColumnProfile, games: RowGroups, labels: list[ColumnProfile], has_players: bool
) -> Iterator[Outcome]:
    counts = games.count_values(column)
    if labels and (counts == 2).mean() >= _MIN_DECIDED_SHARE and (counts > 2).mean() <= TOLERANCE:
        rates = {
            label: float(_mark_inconsistent_games(games, label, column.text.codes).mean())
            for label in labels
        }
        label = min(labels, key=rates.__getitem__)
        description = f"the higher {column.title!r} wins"
        score = CLEAR_SCORE
        draw_rate = (counts[games.count_values(label) == 2] == 1).mean()
        # A player's statistic is mostly 0 on both sides. Half points do state draws.
        if has_players and column.is_integer and draw_rate > _MAX_DRAW_RATE:
            score, description = GUESS_SCORE / 2, f"{description}, with {draw_rate:.0%} draws"
        yield Outcome(column, label.text.codes, rates[label], score, description, "score", label)


def _parse_own_results(column: ColumnProfile) -> dict[str, Result | None]:
    """Return the result that each value states, or None for an unrecognized value."""
    if column.domain == {"1", "2"}:
        return {"1": Result.WIN, "2": Result.LOSS}
    words = dict(RESULTS)
    if column.domain & {"-1", "-1.0"}:
        words |= {"-1": Result.LOSS, "-1.0": Result.LOSS, "0": Result.DRAW, "0.0": Result.DRAW}
    results: dict[str, Result | None] = {}
    for value in column.values:
        if score := _SCORE_TEXT.fullmatch(value):
            own, other = (int(points) if points.isdecimal() else 0 for points in score.groups())
            results[value] = (
                Result.WIN if own > other else Result.LOSS if own < other else Result.DRAW
            )
        else:
            results[value] = words.get(value.casefold(), words.get(_extract_first_word(value)))
    return results


def _extract_first_word(value: str) -> str:
    """Return "w" for a `value` such as "W (OT)", and `value` itself if it starts with no word."""
    match = re.match(r"[^\W\d_]+", value)
    return match[0].casefold() if match else value


def _interpret_own_result(
    column: ColumnProfile, games: RowGroups, labels: list[ColumnProfile]
) -> Iterator[Outcome]:
    has_third_value = (games.count_values(column) > 2).mean() > TOLERANCE
    if has_third_value or (is_numeric(column) and column.distinct_count > 3):
        return
    results = _parse_own_results(column)
    is_win = column.text.evaluate_predicate(lambda value: results.get(value) == Result.WIN)
    has_win = games.mark_groups(is_win)
    is_two_sided = games.mark_groups(~is_win & column.is_filled)[has_win]
    if not has_win.any() or is_two_sided.mean() < MIN_TWO_SIDED_SHARE:
        return
    score = CLEAR_SCORE
    if not any(map(games.is_bisected, labels)):
        # Nothing else shows two sides, so the rows could be separate games of one event.
        names_seat = any(
            term in SEAT_WORDS or term.isdecimal() for term in extract_terms(column.title)
        )
        win_counts = np.bincount(games.ids[is_win], minlength=games.count)
        is_balanced = (np.abs(2 * win_counts - games.sizes) <= games.sizes // 4)[has_win]
        if names_seat or games.count == 1 or is_two_sided.mean() < 1 - TOLERANCE:
            return
        score = _PROBABLE_SCORE if is_balanced.mean() >= 0.7 else GUESS_SCORE
    if column.domain == {"1", "2"} and not has_term(column, _PLACEMENT_HINTS):
        score = GUESS_SCORE
    # An unrecognized value, such as "resigned", is a loss if the opponent wins.
    totals = column.text.count_values()
    against_win = np.bincount(column.text.codes[has_win[games.ids]], minlength=len(totals))
    translation: dict[str, str | None] = {}
    for code, (value, result) in enumerate(results.items(), 1):
        if result is None:
            is_loss = against_win[code] > totals[code] / 2
            translation[value] = "loss" if is_loss else None
            score = score if is_loss else GUESS_SCORE
        elif not (column.is_result_like or value.casefold() in RESULTS or _SCORE_TEXT.match(value)):
            translation[value] = result.name.lower()
    is_loss_row = column.text.evaluate_predicate(lambda value: results.get(value) == Result.LOSS)
    if (games.mark_groups(is_loss_row) & ~has_win).mean() > TOLERANCE:
        score = min(score, 0.5)  # A flag for wins cannot express draws, so a score is better.
    side_codes = ((2 - is_win) * column.is_filled).astype(np.int32)
    conflict_rate = min(
        (float(_mark_inconsistent_games(games, label, side_codes).mean()) for label in labels),
        default=0,
    )
    if labels and games.is_bisected(labels[0]):
        # Two winners suggest that the group is not a game.
        has_loser = games.mark_groups(~is_win)
        conflict_rate += float((~has_loser & (games.count_values(labels[0]) > 1)).mean())
    # In a draw, the result does not separate the sides.
    if labels and games.is_bisected(labels[0]) and not has_win.all():
        side_codes = np.where(has_win[games.ids], side_codes, labels[0].text.codes)
    description = f"{column.title!r} is each row's own result"
    yield Outcome(column, side_codes, conflict_rate, score, description, translation=translation)


def _interpret_shared_result(
    column: ColumnProfile,
    games: RowGroups,
    labels: Labels,
    bisecting: list[ColumnProfile],
    unhinted: list[ColumnProfile],
) -> Iterator[Outcome]:
    """Interpret a `column` that has one value in each game."""
    conflict_rate = float((games.count_values(column) > 1).mean())
    is_flag = is_boolean(column) or _has_result_words(column)
    names_seat = any(term in SEAT_WORDS or term.isdecimal() for term in extract_terms(column.title))
    if not is_flag or (has_term(column, _WINNER_HINTS) and not names_seat):
        for label in bisecting + unhinted:
            if outcome := _interpret_winner(column, games, label, conflict_rate):
                # With a row for each round, any column of the sides' names may alternate.
                is_plausible = label in bisecting or games.sizes.std() <= 0.1 * games.mean_size
                yield outcome if is_plausible else replace(outcome, score=GUESS_SCORE)
                return
    if not is_flag:
        return
    seats = [label for label in bisecting if label.distinct_count == 2]
    if seats:
        yield from _interpret_seat_result(column, seats[0], conflict_rate)
    elif not (bisecting or names_seat) and all(map(games.is_constant, labels.players[:1])):
        description = f"{column.title!r} is the result of the only recorded side"
        yield Outcome(column, None, conflict_rate, _PROBABLE_SCORE, description)


def _interpret_winner(
    column: ColumnProfile, games: RowGroups, label: ColumnProfile, conflict_rate: float
) -> Outcome | None:
    """Interpret `column` as the winner's value in `label`, or as a score such as 1-0."""
    description = f"{column.title!r} names the winning {label.title!r}"
    outcome = Outcome(
        column, label.text.codes, conflict_rate, CLEAR_SCORE, description, label=label
    )
    names = name_seats(label) or {value: value for value in label.values}
    if any(map(_SCORE_TEXT.fullmatch, column.probe_values)):
        has_first_seat = not {"white", "home"}.isdisjoint(map(str.casefold, names.values()))
        return outcome if has_first_seat else None
    translation: dict[str, str | None] = {}
    if label.distinct_count == 2 and column.distinct_count <= _MAX_RESULT_WORD_COUNT:
        for value in column.values:
            if (seat := match_seat(value, list(names.values()))) and seat != value:
                translation[value] = seat
    codes_by_name = {names[value].casefold(): code for code, value in enumerate(label.values, 1)}
    winner_codes = np.array(
        [
            codes_by_name.get((translation.get(value) or value).casefold(), -1)
            for value in column.text.values
        ]
    )[column.text.codes]
    has_winner = games.mark_groups(winner_codes == label.text.codes)

    is_undecided = column.text.evaluate_predicate(
        lambda value: RESULTS.get(value.casefold()) in (Result.DRAW, Result.UNKNOWN)
    )
    is_decided = games.mark_groups(~is_undecided)
    if not is_decided.any() or has_winner[is_decided].mean() < MIN_TWO_SIDED_SHARE:
        return None
    is_conflict = ~has_winner & (games.count_values(label) > 1) & is_decided
    conflict_rate += float(is_conflict.mean())
    return replace(outcome, conflict_rate=conflict_rate, translation=translation)


def match_seat(value: str, seats: list[str]) -> str | None:
    """Return the only one of `seats` that `value` denotes, as "H" or "home win" does "Home"."""
    words = hints.tokenize_title(value)
    if words in (("d",), ("t",)) and "dire" not in map(str.casefold, seats):
        return None  # A draw or tie.
    for is_match in (
        lambda seat: seat == words,
        lambda seat: set(seat) <= set(words) or set(words) <= set(seat),
        lambda seat: words[0] == seat[0][0] or words[0][0] == seat[0],
    ):
        matches = [
            seat
            for seat in seats
            if words and (seat_words := hints.tokenize_title(seat)) and is_match(seat_words)
        ]
        if len(set(matches)) == 1:
            return matches[0]
    return None


def _interpret_seat_result(
    column: ColumnProfile, seat: ColumnProfile, conflict_rate: float
) -> Iterator[Outcome]:
    """Interpret `column` as the result of one of the two values of `seat`."""
    names = name_seats(seat) or {value: value for value in seat.values}
    seats = [names[value] for value in sorted(seat.values, key=lambda value: (len(value), value))]
    terms = extract_terms(column.title) - hints.RESULT - _QUALIFIERS
    matched = match_seat(" ".join(sorted(terms)), seats)
    score = CLEAR_SCORE
    if matched is None or "0" in seats:  # "team1" may be the first of the seats 0 and 1.
        score, matched = GUESS_SCORE, seats[0]
        pair = next((pair for pair in SEAT_PAIRS if terms & set(pair)), None)
        if pair and is_numeric(seat):
            matched = seats[pair[0] not in terms]
            # 1 and 0 may be a flag for the home team, while other seats are numbered in order.
            score = GUESS_SCORE if pair[0] in ("home", "white", "me") else _PROBABLE_SCORE
    other = seats[matched == seats[0]]
    orders = [(matched, other)] + [(other, matched)] * (score == GUESS_SCORE)
    for subject, opponent in orders:
        winners = {Result.WIN: subject, Result.LOSS: opponent, Result.DRAW: "draw"}
        translation = {
            value: subject
            if value.casefold() in TRUE_VALUES
            else winners.get(RESULTS.get(value.casefold(), Result.UNKNOWN))
            for value in column.values
        }
        description = f"{column.title!r} is the result of {seat.title!r} {subject}"
        yield Outcome(
            column, seat.text.codes, conflict_rate, score, description, "result", seat, translation
        )
