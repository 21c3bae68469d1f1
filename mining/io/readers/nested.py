"""Sequences as nested lists: the `json` format, JSON Lines, Python's lists, and NumPy's arrays."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from mining.io.readers.format_detection import is_sequence_json
from mining.io.readers.reader import Reader
from mining.model.sequences import Sequences
from mining.runtime.array_types import IntArray
from mining.runtime.arrays import compute_offsets, compute_row_ids
from mining.runtime.errors import InvalidData, create_data_error
from mining.runtime.native import UNBOUNDED
from mining.schema.serialization import JsonSyntaxError, decode_json

BATCH_SIZE = 500
_ITEM_TYPES = {str, int}
_STEP_TYPES = (list, tuple, set, frozenset, range)


@contextmanager
def disable_garbage_collection() -> Iterator[None]:
    """Suspend the cyclic collector, which would repeatedly scan a document's millions of lists."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@disable_garbage_collection()
def read_json(text: bytes) -> Sequences:
    """Parse `text` as `{"sequences": […]}`, a list of sequences, or one sequence on each line."""
    try:
        document = decode_json(text)
    except JsonSyntaxError as error:
        if b"\n" in text.strip() and _is_json_list(text.strip().split(b"\n", 1)[0]):
            return _collect_sequences(_iter_json_lines(text), "Line")
        raise InvalidData.from_line(error.lineno, f"not valid JSON: {error.msg}") from None
    if isinstance(document, dict):
        if document.keys() != {"sequences"}:
            raise InvalidData('Expected a JSON object with the one field "sequences".')
        return from_lists(document["sequences"])
    # A bare list is JSON Lines with one line, unless its depth shows that it lists sequences.
    if isinstance(document, list) and any(map(_has_nested_steps, document)):
        return from_lists(document)
    if b"\n" in text.strip():
        raise InvalidData(
            'A bare list could be one sequence or many. Write {"sequences": […]}, '
            "or one sequence on each line."
        )
    return _collect_sequences([(1, document)], "Line")


def from_lists(sequences: Any) -> Sequences:
    """Convert an iterable of `sequences`, or a NumPy array with one in each row.

    A step is a string, an integer, a list of these, or `{"time": …, "items": […]}`.
    """
    if not _is_ordered_iterable(sequences):
        hint = " Use mining.read for a table." if hasattr(sequences, "columns") else ""
        raise InvalidData(f"Expected a list of sequences.{hint}")
    return _collect_sequences(enumerate(map(_materialize_steps, sequences), 1), "Sequence")


def _is_ordered_iterable(value: Any) -> bool:
    """Return whether `value` is iterable, and not text, a mapping, a set, a table or a scalar."""
    # Iterating over a table would give its columns, or their names.
    is_excluded = isinstance(value, str | bytes | Mapping | Set) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not is_excluded and getattr(value, "ndim", 1) > 0


def _convert_numpy_value(value: Any) -> Any:
    """Return a NumPy array or scalar as built-in types, and any other `value` unchanged."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _materialize_steps(steps: Any) -> Any:
    """Return an iterable of `steps` as a list, so that it can be read again to locate an error."""
    if type(steps) is list or not _is_ordered_iterable(steps):
        return steps
    return list(_convert_numpy_value(steps))


def _is_json_list(line: bytes) -> bool:
    try:
        return isinstance(decode_json(line), list)
    except JsonSyntaxError:
        return False


def _has_nested_steps(value: Any) -> bool:
    """Return whether `value` is a list that contains a list or an object, so it is not a step."""
    return isinstance(value, list) and any(isinstance(element, list | dict) for element in value)


def _iter_json_lines(text: bytes) -> Iterator[tuple[int, Any]]:
    """Yield the line number and decoded JSON of each nonblank line of `text`."""
    for line_number, line in enumerate(text.splitlines(), 1):
        try:
            if line.strip():
                yield line_number, decode_json(line)
        except JsonSyntaxError as error:
            raise InvalidData.from_line(line_number, f"not valid JSON: {error.msg}") from None


def _collect_sequences(numbered_sequences: Iterable[tuple[int, Any]], label: str) -> Sequences:
    """Convert (number, steps) pairs in batches. An error cites `label` and the number: "Line 3"."""
    item_codes: dict[str | int, int] = {}
    event_blocks = [np.zeros((3, 0), np.int64)]
    remaining, sequence_count = iter(numbered_sequences), 0
    while batch := list(islice(remaining, BATCH_SIZE)):
        sequences = [steps for _, steps in batch]
        try:
            event_blocks.append(_build_event_rows(sequences, sequence_count, item_codes))
        except ValueError:
            _raise_first_error(batch, label)
            raise
        sequence_count += len(batch)
    names = list(map(str, item_codes))
    return Sequences.from_events(sequence_count, names, *np.hstack(event_blocks))


def _raise_first_error(batch: list[tuple[int, Any]], label: str) -> None:
    """Convert the sequences of `batch` one by one, and raise InvalidData at the first bad one."""
    for number, steps in batch:
        try:
            _build_event_rows([steps], 0, {})
        except ValueError as error:
            raise create_data_error(f"{label} {number}", str(error)) from None


def _build_event_rows(
    sequences: list[Any], first_index: int, item_codes: dict[str | int, int]
) -> IntArray:
    """Return the sequence index, item code and time of each event, shape (3, event_count).

    Sequences are indexed from `first_index`, and new items are added to `item_codes`. For speed,
    every loop over items runs inside a built-in.
    """
    if not all(isinstance(steps, list) for steps in sequences):
        raise ValueError("a sequence must be a list of steps")
    offsets = compute_offsets(list(map(len, sequences)))
    steps, sequence = list(chain.from_iterable(sequences)), compute_row_ids(offsets)
    time = np.arange(1, len(steps) + 1) - offsets[sequence]
    step_types = set(map(type, steps))
    if dict in step_types:
        timed_steps = chain.from_iterable(map(_parse_timed_steps, sequences))
        times, steps = map(list, zip(*timed_steps, strict=True))
        time, step_types = np.array(times), set(map(type, steps))
    if step_types <= _ITEM_TYPES:
        items = steps
    else:
        items, item_steps = _flatten_steps(steps, step_types)
        sequence, time = sequence[item_steps], time[item_steps]
    for item in set(items):
        item_codes.setdefault(item, len(item_codes))
    codes = np.fromiter(map(item_codes.__getitem__, items), np.int64)
    return np.stack([first_index + sequence, codes, time])


def _flatten_steps(steps: list[Any], step_types: set[type]) -> tuple[list[Any], IntArray]:
    """Return the items of `steps`, whose types are `step_types`, and each item's step index."""
    if step_types != {list}:
        if not step_types <= {list, tuple, *_ITEM_TYPES}:
            steps = list(map(_convert_numpy_value, steps))
        steps = [step if isinstance(step, _STEP_TYPES) else (step,) for step in steps]
    items = list(chain.from_iterable(steps))
    if not set(map(type, items)) <= _ITEM_TYPES:
        items = list(map(_convert_numpy_value, items))
        if not set(map(type, items)) <= _ITEM_TYPES:
            raise ValueError("an item must be a string or a whole number")
    return items, compute_row_ids(compute_offsets(list(map(len, steps))))


def _parse_timed_steps(steps: Any) -> Iterable[tuple[int, Any]]:
    """Return the time and items of each of one sequence's `steps`. Times default to 1, 2, 3…"""
    if dict not in map(type, steps):
        return enumerate(steps, 1)
    for step in steps:
        if not isinstance(step, dict) or step.keys() != {"time", "items"}:
            raise ValueError('every step must be {"time": …, "items": […]}, or none')
        if type(time := _convert_numpy_value(step["time"])) is not int or abs(time) >= UNBOUNDED:
            raise ValueError("a time must be a whole number below 2^61")
    return [(int(step["time"]), step["items"]) for step in steps]


JSON = Reader(is_sequence_json, lambda source: read_json(source.text), ("sides",))
