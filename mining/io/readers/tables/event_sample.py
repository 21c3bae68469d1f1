"""A sample of a log's rows that gives the same games as the whole log, but for their events.

It has the first piece, and of each other piece a row for each participant, a row for each distinct
event apart from its numbers, and the rows with the least and the greatest numbers. So a check of
events that fails on the log also fails on the sample.
"""

import numpy as np

from mining.io.arrow_arrays import wrap_numbers
from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.cell_lists import is_plain_column
from mining.io.readers.tables.layout import Layout
from mining.io.readers.tables.participants import (
    InsufficientSampleError,
    Participants,
    group_equal_rows,
    list_event_columns,
)
from mining.io.readers.tables.table import Table
from mining.io.readers.tables.times import mark_elapsed_times
from mining.model.games.column_names import infer_time_unit
from mining.parsing.cells import INVISIBLE_CHARACTERS
from mining.runtime.array_types import Indices


def _list_number_columns(layout: Layout) -> list[int]:
    return [index for role in ("time", "value") for index in layout.shared.get(role, ())]


def can_sample_events(first: Table, layout: Layout, options: ReaderOptions) -> bool:
    """Return whether a log's `first` piece shows one action a row, and a clock other than turns."""
    actions = layout.shared.get("action", ())
    if len(actions) != 1 or layout.is_explicit("ban"):
        return False
    numbers = {index: first.read_numbers(index) for index in _list_number_columns(layout)}
    if not is_plain_column(first, layout, actions[0]) or any(n is None for n in numbers.values()):
        return False
    if "time" not in layout.shared:
        return True
    time_index = layout.shared["time"][0]
    if unit := options.time_unit or infer_time_unit(first.titles[time_index]):
        return unit != "turns"
    is_event = first.read_text(actions[0]).evaluate_predicate(
        lambda cell: INVISIBLE_CHARACTERS.sub("", cell).strip(" ")
    )
    times = numbers[time_index]
    assert times is not None
    return bool((is_event & mark_elapsed_times(times)).any())


def select_sample_rows(piece: Table, participants: Participants, layout: Layout) -> Indices:
    """Return the ascending indices of the sample's rows in a `piece` that is not the first."""
    if not len(piece):
        return np.zeros(0, np.intp)
    is_selected, number_indices = np.zeros(len(piece), bool), _list_number_columns(layout)
    is_selected[participants.first_rows] = True
    keys = piece.cells.select(sorted(list_event_columns(layout).difference(number_indices)))
    for index in number_indices:
        if (numbers := piece.read_numbers(index)) is None:
            raise InsufficientSampleError
        if (is_empty := np.isnan(numbers)).any():
            keys = keys.append_column(str(index), wrap_numbers(is_empty.view(np.uint8)))
            numbers[is_empty] = 0
        is_selected[[numbers.argmin(), numbers.argmax()]] = True
    start = 0
    for batch in keys.to_batches():
        is_selected[start + group_equal_rows(batch.columns, np.empty(len(batch), np.int32))] = True
        start += len(batch)
    return np.flatnonzero(is_selected)
