"""Results from the two sides' scores."""

import numpy as np

from mining.io.readers.tables.table import Table
from mining.io.sides import Result
from mining.parsing.cells import parse_numbers
from mining.runtime.array_types import Codes, FloatArray


def read_numbers(table: Table, index: int, role: str) -> FloatArray:
    """Return the column at `index` as numbers, with NaN for a missing one."""
    if (numbers := table.read_numbers(index)) is not None:
        return numbers
    text = table.read_text(index)
    return np.array(table.parse_column(role, text, parse_numbers))[text.codes]


def compare_scores(scores: FloatArray, opposing_scores: FloatArray) -> Codes:
    """Return the `Result` of each of `scores`. It is unknown if either score is NaN."""
    outcomes = [scores > opposing_scores, scores < opposing_scores, scores == opposing_scores]
    choices = [Result.WIN, Result.LOSS, Result.DRAW]
    return np.select(outcomes, choices, Result.UNKNOWN).astype(np.int8)
