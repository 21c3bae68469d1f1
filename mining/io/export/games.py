"""Games as an event log, which reads back as the same games.

A side index is 2 * game index + side, where side 0 is the winner of a decided game.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mining.io.export.arrow import build_dictionary_array
from mining.io.export.tables import BLOCK_ROWS
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import EXPORT_MARKER, EXPORTED_ORDER, SYNONYMS
from mining.model.games.events import LEVEL, UNTIMED
from mining.model.games.roster import Roster, has_teams
from mining.model.games.table import Games
from mining.runtime.array_types import AnyArray, Indices, IntArray
from mining.runtime.arrays import compute_offsets, compute_row_ids, iter_batches

_NUMERIC_ATTRIBUTES = ("rating", "apm")
_TIME_COLUMN_NAMES = SYNONYMS["time"].split()
_RESULT_NAMES = ["win", "loss", "draw"]
_WIN, _LOSS, _DRAW, _NO_RESULT = 0, 1, 2, -1


def export_games(games: Games, game_indices: Indices) -> Iterator[pa.Table]:
    """Yield the event log of `game_indices` as one or more tables of whole games, in one schema."""
    has_levels = any(kind == LEVEL for kind, _ in games.actions)
    # Each of a game's two sides may add a row without an action.
    for block in iter_batches(games.event_counts[game_indices] + 2, BLOCK_ROWS):
        batch = games.take(game_indices[block])
        columns = {
            name: batch.columns.get(name) or DictionaryColumn.create_blank(len(batch), 2)
            for name in games.attributes
        }
        labels = {name: batch.events.get_label(name) for name in games.label_names}
        batch = replace(batch, columns=columns, events=batch.events.replace_labels(labels))
        yield _build_table(batch, has_levels, has_export_marker=True)


def build_event_log(games: Games) -> pa.Table:
    """Return all of `games` as one event log, for `Games.to_arrow`."""
    return _build_table(games, bool(len(games.events.value)), has_export_marker=False)


def _build_table(games: Games, has_levels: bool, has_export_marker: bool) -> pa.Table:
    """Return one row per event. A game's first rows have no action, and carry only attributes.

    `has_levels` adds the column `value`. `has_export_marker` adds the column that numbers the
    sides, and puts the unit in the name of the time column.
    """
    events = games.events
    event_sides = compute_row_ids(events.offsets).astype(np.int64) * 2 + events.side
    rosters = {
        name: Roster.from_column(column)
        for name, column in games.columns.items()
        if has_teams(column)
    }
    blank_offsets = compute_offsets(_count_blank_rows(games, event_sides, list(rosters.values())))
    blank_sides = compute_row_ids(blank_offsets)
    order = np.argsort(np.append(blank_sides, event_sides) // 2, kind="stable")
    side_indices = np.append(blank_sides, event_sides)[order]
    blank_members = np.arange(len(blank_sides)) - blank_offsets[blank_sides]
    member_indices = np.append(blank_members, np.full(len(event_sides), -1))[order]

    def expand_to_rows(event_values: AnyArray, fill_value: float) -> AnyArray:
        """Return `event_values` in row order, with `fill_value` in the rows without an action."""
        fill_values = np.full(len(blank_sides), fill_value, event_values.dtype)
        return np.append(fill_values, event_values)[order]

    columns = {"game": build_dictionary_array(list(games.ids), side_indices // 2)}
    if games.sided:
        conditions = [games.decided[:, None], games.drawn[:, None]]
        results = np.select(conditions, [[_WIN, _LOSS], _DRAW], _NO_RESULT)
        columns["result"] = build_dictionary_array(_RESULT_NAMES, results.ravel()[side_indices])
    times = expand_to_rows(events.time, UNTIMED).astype(np.float64)
    plain_time_name = "turn" if games.clock == "turns" else "seconds"
    time_name = f"time ({games.clock})" if has_export_marker else plain_time_name
    columns[time_name] = pa.array(times, mask=times == UNTIMED)
    action_codes = expand_to_rows(events.action.codes, 0)
    actions = DictionaryColumn.from_codes((name for _, name in games.actions), action_codes)
    kinds = DictionaryColumn.from_codes((kind for kind, _ in games.actions), action_codes)
    columns["action"], columns["kind"] = _to_text_array(actions), _to_text_array(kinds)
    if has_levels:
        values = events.value if len(events.value) else np.full(len(event_sides), np.nan)
        values = expand_to_rows(values.astype(np.float64), np.nan)
        columns["value"] = pa.array(values, mask=np.isnan(values))
    labels = {
        name: DictionaryColumn(column.values, expand_to_rows(column.codes, 0))
        for name, column in events.labels.items()
    }
    if "order" in labels:
        columns[EXPORTED_ORDER] = _to_float_array(labels.pop("order")).cast(pa.int64())
    if "role" in labels and "role" not in games.attributes:
        columns["role"] = _to_text_array(labels["role"])

    # An attribute is renamed if a reader would take it for one of the columns above.
    reserved_names = {*columns, "result", "value", "time"}
    if not has_export_marker:
        reserved_names.update(_TIME_COLUMN_NAMES[: _TIME_COLUMN_NAMES.index(plain_time_name)])
    for name in games.attributes:
        if name in rosters:
            cells = _take_member_values(rosters[name], side_indices, member_indices)
        else:
            column = games.columns[name]
            cells = DictionaryColumn(column.values, column.codes.ravel()[side_indices])
        if name in labels:
            # A team's own player is blank in an event's row, while a side's role is not.
            is_event = (member_indices < 0) & (name == "role" or labels[name].codes > 0)
            cells = labels[name].select_cells(is_event, cells)
        convert = _to_float_array if name in _NUMERIC_ATTRIBUTES else _to_text_array
        columns[f"{name}_column" if name in reserved_names else name] = convert(cells)
    if has_export_marker:
        columns[EXPORT_MARKER] = pa.array((side_indices % 2 + 1).astype(np.int8))
    return pa.table(columns)


def _count_blank_rows(games: Games, event_sides: Indices, rosters: list[Roster]) -> IntArray:
    """Return how many rows without an action each side needs, shape (2 * game_count,).

    A team needs one per member. A side without events needs one if it has an attribute, or if the
    game would otherwise have no row. So does a side whose role is on none of its events.
    `event_sides` has the side index of each event.
    """
    has_events = np.bincount(event_sides, minlength=2 * len(games)).reshape(-1, 2) > 0
    is_present = has_events.copy()
    for column in games.columns.values():
        is_present |= column.codes > 0
    is_present[:, 0] |= ~is_present[:, 1]
    row_counts = (is_present & ~has_events).ravel().astype(np.int64)
    if games.events.role and "role" in games.columns:
        has_role = np.bincount(event_sides[games.events.role.codes > 0], minlength=len(row_counts))
        row_counts |= (games.columns["role"].codes.ravel() > 0) & (has_role == 0)
    for roster in rosters:
        team_sizes = np.diff(roster.offsets)
        row_counts = np.maximum(row_counts, team_sizes * (team_sizes > 1))
    return row_counts


def _take_member_values(
    roster: Roster, side_indices: Indices, member_indices: Indices
) -> DictionaryColumn:
    """Return the value in `roster` of each row's team member.

    An event's row has the member index -1. It is blank unless the side has one member.
    """
    team_sizes = np.diff(roster.offsets)[side_indices]
    member_indices = np.where(team_sizes == 1, 0, member_indices)
    is_known = (member_indices >= 0) & (member_indices < team_sizes)
    codes = roster.members.codes[roster.offsets[side_indices] + member_indices * is_known]
    return DictionaryColumn(roster.members.values, codes * is_known)


def _to_text_array(cells: DictionaryColumn) -> pa.Array:
    """Convert `cells` to an Arrow dictionary array, with null for the blank code 0."""
    return build_dictionary_array(cells.values[1:], cells.codes - 1)


def _to_float_array(cells: DictionaryColumn) -> pa.Array:
    """Parse `cells` into an Arrow float array, with null for the blank code 0."""
    values = np.array([np.nan, *map(float, cells.values[1:])])
    return pa.array(values[cells.codes], mask=cells.codes == 0)
