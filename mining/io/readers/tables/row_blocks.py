"""Concatenating the long-form rows that several parts of a table, or several tables, give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mining.io.assemble import ROW_ATTRIBUTES, Rows
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import UNTIMED
from mining.runtime.array_types import Indices


def take_rows(rows: Rows, indices: Indices, keeps_all_attributes: bool = False) -> Rows:
    """Return the `rows` at `indices`. By default only ROW_ATTRIBUTES are kept."""
    return replace(
        rows,
        game=rows.game[indices],
        result=None if rows.result is None else rows.result[indices],
        action=rows.action[indices],
        kind=rows.kind[indices],
        time=rows.time[indices],
        value=None if rows.value is None else rows.value[indices],
        role=rows.role and rows.role[indices],
        order=None if rows.order is None else rows.order[indices],
        attributes={
            name: pad_column(column, len(rows.time))[indices]
            for name, column in rows.attributes.items()
            if keeps_all_attributes or name in ROW_ATTRIBUTES
        },
    )


def create_action_rows(rows: Rows, indices: Indices, actions: DictionaryColumn, kind: str) -> Rows:
    """Return an untimed row for each of `actions`, for the side of the row at its index."""
    return replace(
        take_rows(rows, indices),
        action=actions,
        kind=DictionaryColumn.from_codes([kind], np.zeros(len(indices), np.int32)),
        time=np.full(len(indices), UNTIMED),
        value=None,
    )


def pad_column(column: DictionaryColumn | None, length: int) -> DictionaryColumn:
    """Extend `column` with unknown values to `length`."""
    if column is None:
        return DictionaryColumn.create_blank(length)
    if len(column.codes) == length:
        return column
    return DictionaryColumn(column.values, np.pad(column.codes, (0, length - len(column.codes))))


def concatenate_rows(blocks: Sequence[Rows]) -> Rows:
    """Join `blocks`. The first gives the timing, and the counts of the table."""
    first, *others = blocks
    if not (others := [block for block in others if len(block.time)]):
        return first
    blocks = [first, *others]

    def concatenate_text(columns: list[DictionaryColumn | None]) -> DictionaryColumn:
        pairs = zip(columns, blocks, strict=False)
        return DictionaryColumn.concatenate([pad_column(c, len(block.time)) for c, block in pairs])

    def concatenate_numbers(name: str) -> np.ndarray | None:
        arrays = [getattr(block, name) for block in blocks]
        if all(array is None for array in arrays):
            return None
        pairs = zip(arrays, blocks, strict=True)
        return np.concatenate([np.full(len(b.time), np.nan) if a is None else a for a, b in pairs])

    attributes = {}
    for name in dict.fromkeys(name for block in blocks for name in block.attributes):
        columns = [block.attributes.get(name) for block in blocks]
        while name not in ROW_ATTRIBUTES and columns[-1] is None:
            columns.pop()
        attributes[name] = concatenate_text(columns)
    roles = [block.role for block in blocks]
    return replace(
        first,
        game=concatenate_text([block.game for block in blocks]),
        result=concatenate_numbers("result"),
        action=concatenate_text([block.action for block in blocks]),
        kind=concatenate_text([block.kind for block in blocks]),
        time=np.concatenate([block.time for block in blocks]),
        value=concatenate_numbers("value"),
        role=concatenate_text(roles) if any(roles) else None,
        order=concatenate_numbers("order"),
        attributes=attributes,
    )
