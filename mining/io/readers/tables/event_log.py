"""A table with several rows for each game: one for each action, player or side."""

import unicodedata
from dataclasses import replace

import numpy as np

from mining.io.assemble import Rows
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.cell_lists import is_plain_column, read_elements
from mining.io.readers.tables.layout import ROW_KEY, Layout, create_mapping_error, is_export
from mining.io.readers.tables.log_results import read_log_results
from mining.io.readers.tables.mapping import EVENT_ROLES
from mining.io.readers.tables.participants import Participants, find_participants, require_all_rows
from mining.io.readers.tables.row_blocks import concatenate_rows, create_action_rows, take_rows
from mining.io.readers.tables.scores import compare_scores, read_numbers
from mining.io.readers.tables.table import Table
from mining.io.readers.tables.times import read_times
from mining.io.readers.tables.values import ColumnParser
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.column_names import infer_time_unit, split_words
from mining.model.games.events import BAN, LEVEL, UNTIMED
from mining.runtime.array_types import Codes, FloatArray

LABEL_ROLES = ("player", "side", "team")
_TIME_WORDS = "time timestamp when clock elapsed tick ticks frame frames loop gameloop turn ply"


def read_log_rows(table: Table, layout: Layout, options: ReaderOptions) -> Rows:
    """Return one row for each row of `table`, followed by those of lists, flags and bans."""
    participants = find_participants(table, layout)
    return read_participant_rows(table, participants, layout, options).expand_participants()


def read_participant_rows(
    table: Table, participants: Participants, layout: Layout, options: ReaderOptions
) -> Rows:
    """As `read_log_rows`, but the result keeps the `participants` unless rows are appended."""
    indices = {role: columns[0] for role, columns in layout.shared.items()}
    values, reduced = ColumnParser(table, layout, options.dates), participants.table
    game = reduced.read_text(indices.get("game", indices.get(ROW_KEY, 0)))
    reduced.reject_rows(game.codes == 0, "the game is empty. Every row needs its game's id")
    blank = DictionaryColumn.create_blank(len(table))
    kind = table.read_text(indices["kind"]) if "kind" in indices else blank
    kinds = [unicodedata.normalize("NFKC", cell).lower().rstrip(".") for cell in kind.values]
    kind = kind if kinds == kind.values else DictionaryColumn.from_codes(kinds, kind.codes)
    action_indices = list(layout.shared.get("action", ()))
    is_inline = action_indices and (
        is_export(table.titles) or is_plain_column(table, layout, action_indices[0])
    )
    action = table.read_text(action_indices.pop(0)) if is_inline else blank
    rows = Rows(game, None, action, kind, np.zeros(0), None, {})
    rows.participant, rows.row_counts = participants.row_indices, participants.row_counts
    if any(values.get_plain_numbers(indices[r]) is None for r in ("time", "value") if r in indices):
        require_all_rows(participants)

    if "time" in indices:
        unit = options.time_unit or infer_time_unit(table.titles[indices["time"]])
        rows.time, rows.timing = read_times(values, indices["time"], unit)
    else:
        rows.time = np.full(len(table), UNTIMED)
        if "action" in indices and not {"time", "order"} & layout.mapping.shared.keys():
            _reject_unmapped_time(reduced, layout, game)
    if "value" in indices:
        rows.value = values.read_numbers("value", indices["value"])
    _check_levels(table, rows)
    if "role" in indices:
        rows.role = reduced.read_text(indices["role"])
    if layout.is_explicit("order"):
        rows.order = read_numbers(table, indices["order"], "order")

    consumed = [
        "game",
        ROW_KEY,
        *EVENT_ROLES,
        *filter(layout.is_explicit, ("ban", "order", "role")),
    ]
    consumed += ["result"] * (options.sides != "none")
    attribute_parser = values.bind_table(reduced)
    rows.attributes = {
        name: attribute_parser.read_attribute(name, index)
        for name, index in indices.items()
        if name not in consumed
    }
    labels = {name: rows.attributes[name] for name in LABEL_ROLES if name in indices}
    if options.sides != "none" and "result" in indices:
        rows.result = read_log_results(reduced, reduced.read_text(indices["result"]), rows, labels)
    elif options.sides != "none" and layout.is_explicit("score"):
        rows.result = _compare_side_scores(reduced, indices["score"], game, labels)

    if not action_indices and not layout.is_explicit("ban"):
        return rows
    require_all_rows(participants)
    rows, elements = rows.expand_participants(), read_elements(table, layout, action_indices)
    blocks = [rows, replace(take_rows(rows, elements.rows), action=elements.values)]
    if layout.is_explicit("ban"):
        blocks.append(_read_bans(table, layout, rows))
    return concatenate_rows(blocks)


def _check_levels(table: Table, rows: Rows) -> None:
    if rows.value is not None or LEVEL in rows.kind.values:
        has_value = np.zeros(len(table), bool) if rows.value is None else ~np.isnan(rows.value)
        is_level = (has_value | rows.kind.evaluate_predicate(LEVEL.__eq__)) & (
            rows.action.codes > 0
        )
        table.reject_rows(is_level & ~has_value, "a row of kind level needs a value")
        table.reject_rows(is_level & (rows.time == UNTIMED), "the time is empty. A value needs one")


def _read_bans(table: Table, layout: Layout, rows: Rows) -> Rows:
    """Return each side's bans once, however many of its rows repeat them."""
    bans = read_elements(table, layout, layout.shared["ban"])
    group_labels = [rows.attributes[name] for name in ("side", "team") if name in rows.attributes]
    keys = [rows.game.codes, *(label.codes for label in group_labels)]
    if rows.result is not None:
        keys.append(rows.result)
    examples = compute_group_ids(bans.values.codes, *(key[bans.rows] for key in keys))[1]
    examples.sort()
    block = create_action_rows(rows, bans.rows[examples], bans.values[examples], BAN)
    if group_labels:  # The ban is the side's, and not that of the row's player.
        for name in ("player", "account", "rating"):
            block.attributes.pop(name, None)
    return replace(block, role=None)


def _compare_side_scores(
    table: Table, index: int, game: DictionaryColumn, labels: dict[str, DictionaryColumn]
) -> Codes:
    """Return each row's result, from its side's highest score against the other side's."""
    label = labels.get("side") or labels.get("team") or labels.get("player")
    if label is None:
        raise create_mapping_error(table, "`score` needs a `side`, `team` or `player` column")
    row_sides, examples = compute_group_ids(game.codes, label.codes)
    side_scores: FloatArray = np.full(len(examples), np.nan)
    np.fmax.at(side_scores, row_sides, read_numbers(table, index, "score"))
    side_games = game.codes[examples]
    totals = np.bincount(side_games, side_scores)[side_games]
    side_results = compare_scores(side_scores, totals - side_scores)
    side_results[np.bincount(side_games)[side_games] != 2] = Result.UNKNOWN
    return side_results[row_sides]


def _reject_unmapped_time(table: Table, layout: Layout, game: DictionaryColumn) -> None:
    """Raise if an attribute looks like the time, since the log would silently lose its order."""
    for name, (index, *_) in layout.shared.items():
        title = table.titles[index]
        is_time_title = set(split_words(title)) & set(_TIME_WORDS.split())
        if is_time_title and name not in ("game", *EVENT_ROLES) and not layout.is_explicit(name):
            pairs = compute_group_ids(game.codes, table.read_text(index).codes)[1]
            if len(pairs) > len(game.values) - 1:
                error = create_mapping_error(
                    table,
                    f"the header has no column for time, unless it is {title!r} "
                    '(for a log without times, set "time" to null)',
                    lists_titles=True,
                )
                error.amendments = [{"time": title}, {"time": None}]
                raise error
