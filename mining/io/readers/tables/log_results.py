"""The result of each row of an event log."""

import re
from itertools import chain

import numpy as np

from mining.io.assemble import Rows
from mining.io.readers.tables import results
from mining.io.readers.tables.table import Table
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import UNTIMED
from mining.runtime.array_types import Codes, FloatArray, IntArray, Mask

# The log's player, side and team columns, by role.
type Labels = dict[str, DictionaryColumn]


def read_log_results(table: Table, column: DictionaryColumn, rows: Rows, labels: Labels) -> Codes:
    """Return the result of each row's own side, from `column`'s words, scores or winners' names.

    `table`, `column`, `labels` and the result have a row for each participant of `rows`.
    The decision `result_style` records which: "own", "score", or the role that the cells name.
    """
    survey, game = table.survey, rows.game
    has_varying_results = survey.is_true_in_any_batch(
        "result varies", _mark_varying(game, column.codes).any()
    )
    if role := _find_winner_role(table, column, game, labels, has_varying_results):
        survey.resolve_decision("result_style", role)
        return _read_named_results(column, game, labels, role)
    words = results.resolve_result_words(table, column, game.codes)
    row_results = results.parse_result_column(table, column, words)
    # A score that differs within games starts with the row's own side.
    if has_varying_results:
        survey.resolve_decision("result_style", "own")
    if has_varying_results or not results.is_score_column(table, column):
        return row_results
    return _orient_scores(table, row_results, rows, labels)


def _mark_varying(game: DictionaryColumn, codes: Codes) -> Mask:
    """Return, by game, whether its rows have more than one nonzero value of `codes`."""
    game_codes, codes = game.codes[codes > 0], codes[codes > 0]
    example_codes = np.zeros(len(game.values), np.int32)
    example_codes[game_codes] = codes
    is_different = example_codes[game_codes] != codes
    return np.bincount(game_codes[is_different], minlength=len(game.values)) > 0


def _broadcast_any(game: DictionaryColumn, flags: Mask) -> Mask:
    """Return, by row, whether `flags` is set in any row of the same game."""
    return np.bincount(game.codes[flags], minlength=len(game.values))[game.codes] > 0


def _find_winner_role(
    table: Table,
    column: DictionaryColumn,
    game: DictionaryColumn,
    labels: Labels,
    has_varying_results: bool,
) -> str | None:
    """Return the role in `labels` whose values the cells of `column` name as the winner, if any."""
    survey, roles = table.survey, list(labels)
    stored_style = survey.stored_decisions.get("result_style")
    decisive_cells = {
        cell.casefold() for cell in column.values if results.parse_undecided_result(cell) is None
    }
    unmatched_counts = (
        len(decisive_cells - label.casefolded_codes.keys()) for label in labels.values()
    )
    for index in survey.resolve_from_totals("label", unmatched_counts, _sort_indices):
        role, label = roles[index], labels[roles[index]]
        names = decisive_cells & label.casefolded_codes.keys()
        # Players may be called 0 and 1. A game's winner is then the same on all of its rows.
        if survey.is_true_in_any_batch(("names", role), names - results.RESULTS.keys()) or (
            survey.is_true_in_any_batch(("named", role), names)
            and not has_varying_results
            and stored_style != "own"
            and (
                survey.is_true_in_any_batch(
                    ("varies", role), _mark_varying(game, label.codes).any()
                )
                or stored_style == role
            )
        ):
            return role
    return None


def _sort_indices(counts: IntArray) -> list[int]:
    return sorted(range(len(counts)), key=counts.__getitem__)


def _read_named_results(
    column: DictionaryColumn, game: DictionaryColumn, labels: Labels, role: str
) -> Codes:
    """Return each row's result where `column` has the winner's value of `labels[role]`."""
    label = labels[role]
    is_winner = results.match_winner_names(column, label)
    if group := labels.get("side") or labels.get("team"):
        # A winner's teammates won too, unless the game was between them.
        winning_groups = np.full(len(game.values), -1)
        winning_groups[game.codes[is_winner]] = group.codes[is_winner]
        is_teammate = (winning_groups[game.codes] == group.codes) & (group.codes > 0)
        has_one_winning_group = ~_mark_varying(game, group.codes * is_winner)[game.codes]
        is_winner |= is_teammate & _broadcast_any(game, ~is_teammate) & has_one_winning_group
    row_results = results.resolve_named_results(column, is_winner)
    # A row without a label gets its result from its player's other rows.
    has_labeled_loser = _broadcast_any(game, ~is_winner & (label.codes > 0))
    is_unlabeled_loss = (label.codes == 0) & (row_results == Result.LOSS)
    row_results[is_unlabeled_loss & has_labeled_loser] = Result.UNKNOWN
    return row_results


def _orient_scores(table: Table, first_results: Codes, rows: Rows, labels: Labels) -> Codes:
    """Convert `first_results`, of the side that a score starts with, to each row's own."""
    survey, game = table.survey, rows.game
    label = labels.get("side") or labels.get("player") or DictionaryColumn.create_blank(len(table))
    is_decisive = np.isin(first_results, (Result.WIN, Result.LOSS))
    has_shared_score = survey.is_true_in_any_batch(
        "shared score", _mark_varying(game, label.codes * is_decisive).any()
    )
    if survey.resolve_decision("result_style", "score" if has_shared_score else None) == "own":
        return first_results
    if "side" in labels and (first_seat := _resolve_first_seat(table, label)):
        is_first = label.evaluate_predicate(lambda name: name.casefold() == first_seat.casefold())
        is_known = label.codes > 0
    else:
        row_participants = rows.expand_array(np.arange(len(table)))
        is_timed, start_times = rows.time != UNTIMED, np.full(len(table), np.inf)
        np.minimum.at(start_times, row_participants[is_timed], rows.time[is_timed])
        has_first_turn = np.bincount(row_participants[rows.time == 1], minlength=len(table)) > 0
        is_first = _mark_first_movers(game, label, start_times)
        is_known = _broadcast_any(game, is_first) & _broadcast_any(game, has_first_turn)
        is_known &= ~_mark_varying(game, label.codes * is_first)[game.codes]
        table.reject_rows(
            ~is_known & is_decisive,
            "the result is a score, and nothing says which side it starts with. "
            "Add a `side` column with white or first, or write each row's win or loss",
        )
    is_known |= first_results == Result.DRAW
    return np.select(
        [~is_known, is_first],
        [np.int8(Result.UNKNOWN), first_results],
        results.OPPOSITE[first_results],
    )


def _resolve_first_seat(table: Table, label: DictionaryColumn) -> str | None:
    """Return the seat in `label` that a score starts with, or None if nothing shows it.

    The stored seat order applies only to a table that has no other seats.
    """
    seats = table.survey.resolve_from_evidence("seats", label.values[1:], _merge_seats)
    is_numbered = len(seats) == 2 and len({re.sub(r"\d", "#", seat) for seat in seats}) == 1
    first = results.find_first_seat(seats) or (min(seats) if is_numbered else None)
    if first and len(seats) == 2:
        table.survey.resolve_decision("seat_order", sorted(seats, key=first.__ne__))
    stored_seats = table.survey.stored_decisions.get("seat_order")
    if stored_seats and {*map(str.casefold, seats)} <= {*map(str.casefold, stored_seats)}:
        return first or str(stored_seats[0])
    return first


def _merge_seats(batches: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(batches)))


def _mark_first_movers(game: DictionaryColumn, label: DictionaryColumn, time: FloatArray) -> Mask:
    """Return which rows have the `label` of their game's earliest `time`. Infinity is untimed."""
    start_times = np.full(len(game.values), np.inf)
    np.minimum.at(start_times, game.codes, time)
    is_earliest = (time == start_times[game.codes]) & (time < np.inf)
    keys = game.codes * np.int64(len(label.values)) + label.codes
    return np.isin(keys, keys[is_earliest]) & (label.codes > 0)
