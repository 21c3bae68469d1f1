"""Decoding JSON text, and finding the objects in it that are a table's rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any, TypeGuard

import msgspec

from mining.io.readers.tables.json_columns import JsonObject, list_entries
from mining.model.games.column_names import split_words
from mining.runtime.errors import InvalidData

_DECODER = msgspec.json.Decoder()
_NON_SPACE = re.compile(r"\S")
_MAX_WRAPPER_DEPTH, _COMPARED_ENTRY_COUNT = 4, 20
# The last word of a key says that its value lists games or any rows, or that its object is a game.
_GAME_LIST_WORDS = frozenset({"games", "matches", "battles", "replays", "fights", "fixtures"})
_ROW_LIST_WORDS = frozenset({"data", "results", "records", "rows", "items"})
_GAME_WORDS = frozenset({"id", "result", "winner", "win", "won", "outcome"})


def decode_documents(text: bytes, preceding_line_count: int = 0) -> list[Any]:
    """Decode the consecutive JSON documents of `text`, or raise InvalidData with the line."""
    try:
        return _DECODER.decode_lines(text)
    except msgspec.DecodeError, RecursionError:
        pass
    # The standard decoder is slower. It locates errors, and accepts the NaN that Python writes.
    decoder, characters, documents, offset = json.JSONDecoder(), text.decode(), [], 0
    try:
        while start := _NON_SPACE.search(characters, offset):
            document, offset = decoder.raw_decode(characters, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        line_number = preceding_line_count + error.lineno
        raise InvalidData.from_line(line_number, f"not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        reason = "an integer is too long" if type(error) is ValueError else "nesting is too deep"
        line_number = preceding_line_count + characters.count("\n", 0, offset + 1) + 1
        raise InvalidData.from_line(line_number, f"not valid JSON: {reason}") from None
    return documents


def find_row_objects(documents: list[Any]) -> list[JsonObject]:
    """Return the rows of a whole file's `documents`, without the wrapper of a single one."""
    if len(documents) == 1 and type(document := documents[0]) is dict:
        for unwrap in (_transpose_columns, _list_keyed_rows, _unwrap_rows):
            if (rows := unwrap(document)) is not None:
                return select_objects(rows)
    return select_objects(documents)


def select_objects(values: list[Any]) -> list[JsonObject]:
    """Return the objects among `values` and in their lists. Only nulls may be beside them."""
    if set(map(type, values)) <= {dict}:
        return values
    values = list(chain.from_iterable(v if type(v) is list else [v] for v in values))
    if others := [value for value in values if value is not None and type(value) is not dict]:
        found = "a list" if type(others[0]) is list else repr(str(others[0])[:60])
        raise InvalidData(f"Expected a JSON object for each row, but found {found}.")
    return [value for value in values if value is not None]


def _transpose_columns(document: JsonObject) -> list[JsonObject] | None:
    """Return the rows of a table that pandas or R wrote by columns, or None for other JSON."""
    titles, rows = document.get("columns"), document.get("data", document.get("rows"))
    if _is_list_of(titles, str) and _is_list_of(rows, list):
        if set(map(len, rows)) != {len(titles)}:
            raise InvalidData(f'Each row must have {len(titles)} cells, as "columns" has.')
        return list(map(dict, map(zip, repeat(titles), rows)))
    columns = list(document.values())
    if len(columns) < 2 or len({type(column) for column in columns}) > 1:
        return None
    if type(first := columns[0]) is dict:
        is_indexed = bool(first) and all(map(str.isdecimal, first))
        if not is_indexed or any(column.keys() != first.keys() for column in columns):
            return None
        columns = [list(map(column.__getitem__, first)) for column in columns]
    elif type(first) is not list or len(set(map(len, columns))) > 1 or _is_list_of(first, dict):
        return None
    return list(map(dict, map(zip, repeat(list(document)), zip(*columns, strict=True))))


def _list_keyed_rows(document: JsonObject) -> list[JsonObject] | None:
    """Return the rows of an object that maps ids to games, or groups such as seasons to lists."""
    values = list(document.values())
    if len(values) == 1 and not re.search(r"\d", next(iter(document))):
        return None
    if _is_list_of(values, dict) and _are_similar(values):
        return list_entries(document, "key" if "id" in values[0] else "id")
    groups = [value for value in values if value != []]
    is_grouped = bool(groups) and all(_is_list_of(group, dict) for group in groups)
    if is_grouped and (len(groups) > 1 or len(values) == 1) and _are_similar(g[0] for g in groups):
        return [{"key": key} | row for key, rows in document.items() for row in rows]
    return None


def _unwrap_rows(document: JsonObject) -> list[JsonObject] | None:
    """Return the list of games inside `document`, or None if `document` is itself one game."""
    fields = list(_iter_fields(document, ()))
    if (rows := _find_named_rows(fields, _GAME_LIST_WORDS)) is not None:
        return rows
    scalar_keys = (path[-1] for path, value in fields if type(value) not in (dict, list))
    if not _GAME_WORDS.isdisjoint(map(_get_last_word, scalar_keys)):
        return None
    if (rows := _find_named_rows(fields, _ROW_LIST_WORDS)) is not None:
        return rows
    if len(lists := [value for _, value in fields if _is_list_of(value, dict)]) == 1:
        return list(lists[0])
    if len(document) == 1 and type(inner := next(iter(document.values()))) is dict:
        return _list_keyed_rows(inner)
    return None


def _iter_fields(document: JsonObject, path: tuple[str, ...]) -> Iterator[tuple[Any, Any]]:
    """Yield the path and the value of each field of `document` and of its nested objects."""
    for key, value in document.items():
        yield (*path, key), value
        if type(value) is dict and len(path) < _MAX_WRAPPER_DEPTH:
            yield from _iter_fields(value, (*path, key))


def _find_named_rows(fields: list[Any], words: frozenset[str]) -> list[JsonObject] | None:
    """Return the rows of the largest collection in `fields` whose key ends in one of `words`."""
    named = [v for path, v in fields if _get_last_word(path[-1]) in words and _is_collection(v)]
    rows = max(named, key=len, default=None)
    return _list_keyed_rows(rows) if type(rows) is dict else rows


def _is_collection(value: Any) -> bool:
    """Return whether `value` is a list of objects, or maps keys to similar objects."""
    if type(value) is dict:
        return _is_list_of(list(value.values()), dict) and _are_similar(value.values())
    return value == [] or _is_list_of(value, dict)


def _get_last_word(key: str) -> str:
    return (split_words(key) or [""])[-1]


def _is_list_of(value: Any, element_type: type) -> TypeGuard[list[Any]]:
    return type(value) is list and set(map(type, value)) == {element_type}


def have_similar_keys(first: JsonObject, second: JsonObject) -> bool:
    """Return whether two objects share more than half of the keys of the larger."""
    return 2 * len(first.keys() & second.keys()) > max(len(first), len(second))


def _are_similar(objects: Any) -> bool:
    """Return whether most of the first `objects` have keys like those of the very first."""
    first, *others = islice(objects, _COMPARED_ENTRY_COUNT)
    return 2 * sum(have_similar_keys(first, other) for other in others) >= len(others)
