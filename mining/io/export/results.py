"""The lists of an analysis result as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import cast

from mining.io.export.spreadsheets import escape_formula
from mining.model.filters.game_selection import GameSelection, omit_selections
from mining.schema.records import Json, iter_wire_fields
from mining.schema.serialization import encode_json


def format_result_csv(result: Json, lists: Mapping[str, type]) -> str:
    """Return CSV with one row per entry of the lists in `result`, flattened and without selections.

    `lists` maps each list's key to the record type of its entries. With several, the column `list`
    has the key. With none, `result` itself is the only row.
    """
    has_list_column = len(lists) > 1
    rows = [
        ({"list": name} if has_list_column else {}) | dict(_flatten_entry(entry))
        for name in lists
        for entry in omit_selections(result[name])
    ]
    if not lists:
        rows = [dict(_flatten_entry(omit_selections(result)))]
    names = [name for row in rows for name in row]
    if not rows:  # CSV parsers reject a file without a header.
        names = ["list"] if has_list_column else []
        names += [name for entry_type in lists.values() for name in _iter_column_names(entry_type)]
    columns = list(dict.fromkeys(names))
    output = io.StringIO()
    lines: list[list[Json]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(output).writerows([_format_cell(cell) for cell in line] for line in lines)
    return output.getvalue()


def _flatten_entry(entry: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Yield the dotted key and the value of each leaf of the JSON object `entry`."""
    for name, value in entry.items():
        if isinstance(value, dict):
            yield from _flatten_entry(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _iter_column_names(record_type: type, prefix: str = "") -> Iterator[str]:
    """Yield the dotted keys that `_flatten_entry` gives for a `record_type` with all fields set."""
    for name, _, annotation in iter_wire_fields(record_type):
        if annotation is GameSelection:
            continue
        if is_dataclass(annotation):
            yield from _iter_column_names(cast(type, annotation), f"{prefix}{name}.")
        else:
            yield prefix + name


def _format_cell(value: Json) -> Json:
    """Return a list or a boolean as JSON text, a string escaped, and a number or None as it is."""
    if isinstance(value, list | bool):
        return encode_json(value).decode()
    return escape_formula(value) if isinstance(value, str) else value
