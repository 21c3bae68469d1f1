"""Patterns and sequences as Arrow tables. Import this lazily, since pyarrow is slow to load."""

import numpy as np
import pyarrow as pa

from mining.io.export.patterns import (
    COUNT_FIELDS,
    RATIO_SCALE,
    compute_numeric_columns,
    list_numeric_columns,
)
from mining.model.filters.game_selection import omit_selections
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes
from mining.runtime.arrays import compute_offsets, compute_row_ids
from mining.runtime.native import SAME_STEP


def build_dictionary_array(values: list[str], codes: Codes) -> pa.DictionaryArray:
    """Return `values[code]` for each of `codes`, dictionary-encoded. A negative code is null."""
    indices = pa.array(codes.astype(np.int32), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(values, pa.string()))


def build_pattern_table(patterns: Patterns) -> pa.Table:
    """Return one row per pattern: `steps` as nested lists, counts, and details but `selection`."""
    _, offsets, tokens = patterns.arrays
    names = pa.array(patterns.alphabet.names, pa.large_string())
    step_offsets = np.append(np.flatnonzero(tokens < SAME_STEP), len(tokens))
    steps = pa.LargeListArray.from_arrays(step_offsets, names.take(tokens & ~np.uint32(SAME_STEP)))
    pattern_offsets = np.searchsorted(step_offsets, offsets)
    columns = {"steps": pa.LargeListArray.from_arrays(pattern_offsets, steps)}
    column_names = list_numeric_columns(patterns.sided, patterns.arrays.are_rules)
    rows = compute_numeric_columns(patterns.arrays, patterns.sided)
    for name, values in zip(column_names, rows.T, strict=True):
        columns[name] = values if name in COUNT_FIELDS else values / RATIO_SCALE
    details = omit_selections(patterns.details or [])
    for name in dict.fromkeys(name for detail in details for name in detail):
        columns[name] = pa.array([detail.get(name) for detail in details])
    return pa.table(columns)


def build_sequence_table(sequences: Sequences) -> pa.Table:
    """Expand the runs to rows of `sequence`, `time` and `item`. Empty sequences get null rows."""
    run_offsets = compute_offsets(sequences.last - sequences.first + 1)
    run_indices = compute_row_ids(run_offsets)
    empty_sequences = np.flatnonzero(np.diff(sequences.offsets) == 0)
    sequence_indices = np.append(compute_row_ids(sequences.offsets)[run_indices], empty_sequences)
    times = sequences.first[run_indices] + np.arange(len(run_indices)) - run_offsets[run_indices]
    times = np.append(times, np.zeros_like(empty_sequences))
    item_codes = np.append(sequences.item[run_indices], np.full(len(empty_sequences), -1))
    order = np.lexsort((item_codes, times, sequence_indices))
    return pa.table(
        {
            "sequence": sequence_indices[order],
            "time": pa.array(times[order], mask=item_codes[order] < 0),
            "item": build_dictionary_array(sequences.names, item_codes[order]),
        }
    )
