"""Assembly of games with two sides from a log's rows, one for each action."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import cast, override

import numpy as np

from mining import _engine
from mining.io.distinct_rows import group_nearby_rows
from mining.io.side_attributes import aggregate_by_side, aggregate_team_attributes
from mining.io.sides import (
    Members,
    Result,
    Sides,
    TeamRule,
    compute_name_ranks,
    find_sides,
    is_team_dataset,
)
from mining.model.games.clock import TimeUnit
from mining.model.games.column import (
    DictionaryColumn,
    compute_group_ids,
    iter_row_blocks,
)
from mining.model.games.column_names import EXPORT_MARKER, EXPORTED_ORDER
from mining.model.games.events import LEVEL, UNTIMED, Events
from mining.model.games.table import InMemoryGames
from mining.model.items import check_names
from mining.parsing.natural_order import compute_natural_order
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import Codes, FloatArray, Indices, IntArray, Mask, Offsets
from mining.runtime.arrays import factorize, is_sorted

__all__ = ["Result", "Rows", "assemble_games"]

DEFAULT_KIND = "action"
# These identify a row's side or player, so they need a value for every row.
ROW_ATTRIBUTES = (
    "player",
    "side",
    "team",
    "account",
    "rating",
    "role",
    EXPORT_MARKER,
    EXPORTED_ORDER,
)
# Converts events to the games' clock, and also returns the unit that they had.
Timing = Callable[[Events], tuple[Events, TimeUnit]]
_Columns = dict[str, DictionaryColumn]


@dataclass
class Rows:
    """A log's columns, shape (row_count,). A row without an action only lists a participant.

    An attribute that is not in ROW_ATTRIBUTES may be shorter than `game`: it then covers only the
    leading rows, so that memory does not grow with attributes times actions.

    With `participant`, the columns `game`, `result`, `role` and `attributes` instead have shape
    (participant_count,), and participants are in the order of their first rows.
    """

    game: DictionaryColumn
    result: Codes | None  # Values of `Result`. None for an unsided log.
    action: DictionaryColumn
    kind: DictionaryColumn
    time: FloatArray
    value: FloatArray | None
    attributes: _Columns
    timing: Timing = lambda events: (events, "seconds")
    left_out: dict[str, str] = field(default_factory=dict)
    # A batch of a large file overrides this, to use the counts of the whole file.
    are_teams: TeamRule = is_team_dataset
    merged_row_count: int = 0
    skipped_row_count: int = 0
    role: DictionaryColumn | None = None  # The role of each row's player, such as "top".
    order: FloatArray | None = None  # Sorts a game's untimed actions. NaN for unknown.
    # Who did each row's action, for a source whose `player` attribute already lists whole teams.
    member: DictionaryColumn | None = None
    participant: Indices | None = None  # The index of each row's participant.
    # Each participant's number of rows. It is needed if `participant` has only a sample of them.
    row_counts: IntArray | None = None

    def expand_array[T: np.ndarray](self, values: T) -> T:
        """Return `values`, which has one for each participant, with one for each row."""
        if self.participant is None:
            return values
        expanded = np.empty(len(self.participant), values.dtype)
        # NumPy copies the indices as int64, so blocks are faster and take less memory.
        for block in iter_row_blocks(len(expanded)):
            values.take(self.participant[block], out=expanded[block], mode="clip")
        return cast(T, expanded)

    def expand_column(self, column: DictionaryColumn) -> DictionaryColumn:
        """As `expand_array`, for a dictionary-encoded `column`."""
        return DictionaryColumn(column.values, self.expand_array(column.codes))

    def expand_participants(self) -> Rows:
        """Return equal rows without `participant`."""
        return replace(
            self,
            game=self.expand_column(self.game),
            result=None if self.result is None else self.expand_array(self.result),
            role=self.role and self.expand_column(self.role),
            attributes={name: self.expand_column(c) for name, c in self.attributes.items()},
            participant=None,
        )


def assemble_games(rows: Rows, sorts_by_id: bool = True) -> InMemoryGames:
    """Group `rows` into games and sides. Games with inconsistent results go to `left_out`.

    Games are in the natural order of their ids, which makes the dataset independent of the order of
    the rows, or without `sorts_by_id` in the order of their first rows.
    """
    ids, game_indices = _number_games(rows.game, sorts_by_id)
    attributes = rows.attributes | ({"role": rows.role} if rows.role else {})
    attributes = {name: _merge_case_variants(rows, column) for name, column in attributes.items()}
    sides = _assign_sides(len(ids), game_indices, rows.result, attributes, rows.are_teams)
    attributes.pop(EXPORT_MARKER, None)
    if (exported_order := attributes.pop(EXPORTED_ORDER, None)) and rows.order is None:
        rows = replace(rows, order=rows.expand_array(_parse_ranks(exported_order)))
    side_indices = game_indices * np.intp(2)  # As 2g + s.
    side_indices += sides.side
    is_sided = rows.result is not None
    columns = aggregate_by_side(len(ids) * 2, side_indices, attributes)
    members = rows.member
    if is_sided and "player" in columns and not columns["player"].codes.all():
        players = attributes["player"]
        # A side whose rows name different players has no unanimous one.
        is_in_team = (columns["player"].codes == 0)[side_indices]
        members = DictionaryColumn(players.values, players.codes * is_in_team)
        columns |= aggregate_team_attributes(side_indices, members, attributes, columns)
    labels = {
        name: rows.expand_column(column)
        for name, column in {"player": members, "role": attributes.get("role")}.items()
        if column and len(column.codes) == len(side_indices)
    }
    columns = {
        name: DictionaryColumn(column.values, column.codes.reshape(-1, 2)).remove_unused_values()
        for name, column in columns.items()
        if column.codes.any()
    }
    events, unit = rows.timing(
        _build_events(
            len(ids), rows.expand_array(game_indices), rows.expand_array(sides.side), rows, labels
        )
    )
    reasons = {ids[index]: reason for index, reason in sides.rejection_reasons.items()}
    games = replace(
        InMemoryGames.from_events(is_sided, ids, sides.decided, sides.drawn, columns, events, unit),
        left_out=rows.left_out
        | {id: reasons[id] for id in sorted(reasons, key=compute_natural_key)},
        merged_row_count=rows.merged_row_count,
        skipped_row_count=rows.skipped_row_count,
    )
    if not reasons:
        return games
    return games.take(np.delete(np.arange(len(ids)), list(sides.rejection_reasons)))


def _number_games(id_column: DictionaryColumn, sorts_by_id: bool) -> tuple[list[str], Indices]:
    """Return the distinct ids, ordered as in `assemble_games`, and each cell's index there."""
    id_column = id_column.remove_unused_values()
    ids, indices = id_column.values[1:], (id_column.codes - 1).astype(np.int32, copy=False)
    check_names(ids)
    if sorts_by_id:
        order = compute_natural_order(ids)
    else:
        first_rows = np.full(len(ids), len(indices))
        np.minimum.at(first_rows, indices, np.arange(len(indices)))
        order = np.argsort(first_rows, kind="stable")
    if is_sorted(order):
        return ids, indices
    ranks = np.empty(len(ids), np.int32)
    ranks[order] = np.arange(len(ids))
    return np.array(ids, object)[order].tolist(), ranks[indices]


def _merge_case_variants(rows: Rows, column: DictionaryColumn) -> DictionaryColumn:
    """Merge the case variants of `column` by their frequency among rows, not participants."""
    if rows.participant is None or not column.dictionary.has_case_variants:
        return column.merge_case_variants()
    if rows.row_counts is None:
        rows.row_counts = count_participant_rows(rows.participant, len(column.codes))
    merged = _WeightedColumn(column.values, column.codes, rows.row_counts).merge_case_variants()
    return DictionaryColumn(merged.values, merged.codes)


def count_participant_rows(participant: Indices, participant_count: int) -> IntArray:
    """Return how often each index occurs in `participant`, shape (participant_count,)."""
    counts = np.zeros(participant_count, np.int64)
    for block in iter_row_blocks(len(participant)):  # A block has few, consecutive participants.
        start = participant[block].min()
        block_counts = np.bincount(participant[block] - start)
        counts[start : start + len(block_counts)] += block_counts
    return counts


@dataclass(frozen=True, eq=False)
class _WeightedColumn(DictionaryColumn):
    """A column whose cells count `weights` times each."""

    weights: IntArray | None = None

    @override
    def count_values(self) -> IntArray:
        return np.bincount(self.codes, self.weights, len(self.values)).astype(np.int64)


def _assign_sides(
    game_count: int,
    games: Indices,
    results: Codes | None,
    attributes: _Columns,
    team_rule: TeamRule,
) -> Sides:
    """Return the side of each participant, from its index in `games`, result and `attributes`."""
    decided, drawn = np.ones(game_count, bool), np.zeros(game_count, bool)
    if results is None:
        return Sides(np.zeros(len(games), np.uint8), decided, drawn, {})
    # A game of exactly one winner and one loser is valid, whatever their labels.
    side = (results == Result.LOSS).view(np.uint8)
    is_settled = np.bincount(games, minlength=game_count) == 2
    for result in (Result.WIN, Result.LOSS):
        is_settled &= np.bincount(games[results == result], minlength=game_count) == 1
    open_games = np.flatnonzero(~is_settled)
    indices = np.flatnonzero(~is_settled[games]) if is_settled.any() else slice(None)
    games, results = (np.cumsum(~is_settled, dtype=np.int32) - 1)[games[indices]], results[indices]

    seat_name = EXPORT_MARKER if EXPORT_MARKER in attributes else "side"
    columns = (attributes.get(name) for name in ("player", seat_name, "team"))
    labels = [column and column[indices] for column in columns]
    member_ids = np.empty(len(games), np.int32)
    keys = [games, results, *(label.codes for label in labels if label)]
    examples = group_nearby_rows(keys, member_ids)
    unknown = DictionaryColumn.create_blank(len(examples))
    ranks = [compute_name_ranks(label[examples] if label else unknown) for label in labels]
    members = Members(len(open_games), games[examples], results[examples], *ranks)
    sides = find_sides(members, team_rule)
    side[indices], decided[open_games] = sides.side[member_ids], sides.decided
    drawn[open_games] = sides.drawn
    reasons = {int(open_games[index]): text for index, text in sides.rejection_reasons.items()}
    return Sides(side, decided, drawn, reasons)


def _build_events(
    game_count: int, row_games: Indices, sides: IntArray, rows: Rows, labels: _Columns
) -> Events:
    """Return the `rows` that have an action, sorted by game, time and draft order.

    A value makes a level. `labels` has the columns `player` and `role`, by row, where known.
    """
    kinds = [kind or DEFAULT_KIND for kind in rows.kind.values] + [LEVEL]
    kind_codes, names = rows.kind.codes, rows.action.values
    if rows.value is not None:
        kind_codes = np.where(np.isnan(rows.value), kind_codes, len(kinds) - 1)
    offsets, order = _compute_time_order(game_count, row_games, rows.time)
    if rows.order is not None:
        is_drafted = (rows.time == UNTIMED) & (rows.action.codes > 0) & ~np.isnan(rows.order)
        ranks = _compute_draft_ranks(row_games, rows.order, is_drafted)
        labels = labels | {"order": ranks}
        # A game's untimed rows are adjacent in `order`. Those without a rank come last.
        order = np.arange(len(row_games))[order]
        is_untimed = rows.time[order] == UNTIMED
        untimed = order[is_untimed]
        keys = row_games[untimed] * np.int64(len(ranks.values))
        keys += (ranks.codes[untimed] - 1) % len(ranks.values)
        order[is_untimed] = untimed[np.argsort(keys, kind="stable")]
    if not rows.action.codes.all():
        kept = np.flatnonzero(rows.action.codes[order])
        offsets, order = (
            np.searchsorted(kept, offsets),
            kept if isinstance(order, slice) else order[kept],
        )
    used_keys, codes = _encode_pairs(rows.action.codes, len(names), kind_codes, len(kinds), order)
    actions = [(kinds[key % len(kinds)], names[key // len(kinds)]) for key in used_keys.tolist()]
    check_names({text for action in actions for text in action})
    action = DictionaryColumn.from_values(list(map("\t".join, actions)))
    for block in iter_row_blocks(len(codes)):
        codes[block] = action.codes.take(codes[block])
    has_levels = rows.value is not None and not np.isnan(rows.value).all()
    events = Events(
        offsets,
        sides[order],
        DictionaryColumn(action.values, codes),
        rows.time[order],
        rows.value[order] if rows.value is not None and has_levels else np.zeros(0),
    )
    if not labels:
        return events
    labels = {name: column[order] for name, column in labels.items()}
    return events.replace_labels(labels).remove_unused_values()


def _encode_pairs(
    names: Codes, name_count: int, kinds: Codes, kind_count: int, order: Indices | slice
) -> tuple[IntArray, Codes]:
    """Apply `factorize` to `names * kind_count + kinds`, for the rows in `order`."""
    key_type = np.min_scalar_type(-name_count * kind_count).type  # Signed, and fits every key.
    keys = names.astype(key_type)
    keys *= key_type(kind_count)
    keys += kinds.astype(key_type)
    keys = keys[order]
    if name_count * kind_count > len(keys):
        return factorize(keys)
    is_used, codes = np.zeros(name_count * kind_count, bool), np.empty(len(keys), np.int32)
    for block in iter_row_blocks(len(keys)):
        is_used[keys[block].astype(np.intp)] = True
    codes_by_key = np.cumsum(is_used, dtype=np.int32) - 1
    for block in iter_row_blocks(len(keys)):
        codes_by_key.take(keys[block], out=codes[block], mode="clip")
    return np.flatnonzero(is_used), codes


def _parse_ranks(column: DictionaryColumn) -> FloatArray:
    """Return the integer in each cell of `column`, or NaN for any other text."""
    ranks = [float(value) if value.isdecimal() else np.nan for value in column.values]
    return np.array(ranks)[column.codes]


def _compute_draft_ranks(
    row_games: Indices, positions: FloatArray, is_drafted: Mask
) -> DictionaryColumn:
    """Return the dense rank, from 1, of `positions` among the `is_drafted` rows of each game.

    A rank's code equals the rank. Other rows are blank.
    """
    games = row_games[is_drafted]
    position_codes = np.unique(positions[is_drafted], return_inverse=True)[1]
    groups, example_rows = compute_group_ids(games, position_codes)
    group_games = games[example_rows]
    group_ranks = np.arange(1, len(group_games) + 1) - np.searchsorted(group_games, group_games)
    ranks = np.zeros(len(row_games), np.int32)
    ranks[is_drafted] = group_ranks[groups]
    return DictionaryColumn(["", *map(str, range(1, ranks.max(initial=0) + 1))], ranks)


def _compute_time_order(
    game_count: int, row_games: Indices, times: FloatArray
) -> tuple[Offsets, Indices | slice]:
    """Return the games' offsets, and the stable order of rows by game and time.

    The order is a full slice if the rows are already sorted.
    """
    offsets, order = np.empty(game_count + 1, np.int64), np.empty(len(times), np.int64)
    has_order = _engine.sort_by_game_and_time(
        row_games, np.ascontiguousarray(times, float), offsets, order
    )
    return offsets, order if has_order else slice(None)
