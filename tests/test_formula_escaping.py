import csv
import io
from itertools import product

import pyarrow as pa
import pytest

from mining.io.export.results import format_result_csv
from mining.io.export.spreadsheets import escape_formula, unescape_formula
from mining.io.export.tables import stream_table_file

UNSAFE_CELLS = ["=1", "+1", "-1", "@a", " =1", "\n=1", "\u00a0=1", "\ta", "\ra", "'a", "'=1"]
SAFE_CELLS = ["a", "a=1", " a", "O'Neil"]


@pytest.mark.parametrize("cell", UNSAFE_CELLS + SAFE_CELLS)
def test_results_and_datasets_are_escaped_identically(cell):
    table = pa.table({"name": pa.array([cell]).dictionary_encode()})
    files = [
        format_result_csv({"name": cell}, {}),
        b"".join(stream_table_file(iter([table]), "csv")).decode(),
    ]
    expected = f"'{cell}" if cell in UNSAFE_CELLS else cell
    for text in files:
        assert list(csv.reader(io.StringIO(text, newline=""))) == [["name"], [expected]]


def test_escaping_is_reversible():
    for length in range(5):
        for cell in map("".join, product("'= \t\na", repeat=length)):
            assert unescape_formula(escape_formula(cell)) == cell
