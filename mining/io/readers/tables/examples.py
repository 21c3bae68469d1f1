"""Sample cells of each format in a column, so that all batches parse the column in one way."""

import re
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np

from mining.io.readers.tables.table import Table
from mining.model.games.column import DictionaryColumn
from mining.parsing.dates import has_timestamps

_DIGITS = re.compile(r"\d+")
_WORDS = re.compile(r"[^\W\d]+")
_CLOCK_TIME = re.compile(r"\d+(:\d+)+([.,]\d+)?")
# It takes three times that end in :00 to detect a spreadsheet's conversion of m:ss.
_EXAMPLES_PER_FORMAT, _MAX_FORMAT_COUNT = 3, 1000

# Pairs of a format signature and a cell.
Examples = list[tuple[str, str]]


def read_text_with_examples(table: Table, index: int, is_date: bool) -> DictionaryColumn:
    """Return column `index` as text, with example cells of all batches added to its dictionary."""
    text = table.read_text(index)
    if table.survey.batches == 1:
        return text
    is_date = is_date or has_timestamps(text.values)
    compute_signature = _compute_date_signature if is_date else _compute_number_signature
    batch_examples = _limit_examples((compute_signature(cell), cell) for cell in text.values[1:])
    cells = table.survey.resolve_from_evidence(("examples", index), batch_examples, _merge_examples)
    return DictionaryColumn.from_codes(cells + text.values, text.codes + np.int32(len(cells)))


def _merge_examples(batches: list[Examples]) -> list[str]:
    return [cell for _, cell in _limit_examples(chain.from_iterable(batches))]


def _limit_examples(examples: Iterable[tuple[str, str]]) -> Examples:
    """Keep the first distinct cells of each of the first signatures."""
    cells_by_signature: dict[str, list[str]] = {}
    for signature, cell in examples:
        cells = cells_by_signature.setdefault(signature, [])
        if len(cells) < _EXAMPLES_PER_FORMAT and cell not in cells:
            cells.append(cell)
    groups = islice(cells_by_signature.items(), _MAX_FORMAT_COUNT)
    return [(signature, cell) for signature, cells in groups for cell in cells]


def _compute_number_signature(cell: str) -> str:
    """Mask `cell`, but keep its separators, its digit group lengths and its zero clock fields."""

    def mask_digits(digits: re.Match[str]) -> str:
        if ":" in cell:
            return "9" if digits[0].strip("0") else "0"
        return ("0" if digits[0][0] == "0" else "9") + "9" * min(3, len(digits[0]) - 1)

    return _DIGITS.sub(mask_digits, _WORDS.sub("a", cell))


def _compute_date_signature(cell: str) -> str:
    """Mask `cell`, but keep its separators and which of its numbers could be a month."""

    def mask_digits(digits: re.Match[str]) -> str:
        return "y" if len(digits[0]) > 2 else "d" if int(digits[0]) > 12 else "m"

    if cell[:4].isdigit():
        return "year first"
    return _DIGITS.sub(mask_digits, _CLOCK_TIME.sub("", _WORDS.sub("a", cell)))
