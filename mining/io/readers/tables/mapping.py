"""The grammar of the `columns` option, which says which column has which role."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from mining.model.games.column_names import SYNONYMS, normalize_column_name, resolve_column_names
from mining.runtime.errors import InvalidData, InvalidSpec
from mining.runtime.limits import MAX_COLUMNS
from mining.schema.records import Json

EVENT_ROLES = ("time", "action", "kind", "value")
ACTION_ROLES = ("action", "ban")
MEMBER_ROLES = ("player", "account", "rating")
# Only a mapping gives a column one of these roles. No title does.
EXPLICIT_ROLES = ("ban", "order", "score", "series", "role", "moves")
_KNOWN_KEYS = [*SYNONYMS, *EXPLICIT_ROLES, "team", "account", "sides", "attributes"]
_SPEC_KEYS = ("column", "values", "split", "flags", "equals", "except")
_MAX_JOIN_COUNT = 20


class MappingError(InvalidData):
    """A mapping does not fit the table, or gives implausible games. Another mapping might."""

    # Keys that, added to the mapping, may resolve the fault. The likeliest is first.
    amendments: Sequence[Json] = ()


@dataclass(frozen=True)
class ColumnSpec:
    """Some columns, by title or wildcard, and how to read their cells."""

    references: list[str]
    translations: dict[str, str] | None = None  # By casefolded cell.
    separator: str | None = None
    is_flags: bool = False
    flag_value: float | None = None
    excluded: list[str] = field(default_factory=list)


# An empty list says that no column has the role.
type RoleSpecs = dict[str, list[ColumnSpec]]


@dataclass(frozen=True)
class ColumnMapping:
    shared: RoleSpecs = field(default_factory=dict)
    sides: dict[str, RoleSpecs] = field(default_factory=dict)  # Only where a row is a game.
    role_names: dict[str, list[str]] = field(default_factory=dict)  # By side.
    first_side: str | None = None
    skipped_values: dict[str, list[str]] = field(default_factory=dict)  # By title.
    attributes: list[str] | None = None
    table_name: str | None = None
    joins: dict[str, ColumnMapping] = field(default_factory=dict)

    def iter_references(self) -> Iterator[str]:
        """Yield every title and wildcard that the table must have."""
        for roles in (self.shared, *self.sides.values()):
            for specs in roles.values():
                for spec in specs:
                    yield from spec.references
        yield from self.skipped_values


class TitleIndex:
    """Finds a table's columns by exact title, else by normalized title, else by wildcard."""

    def __init__(self, titles: list[str]) -> None:
        self.titles = titles
        indexed = list(enumerate(titles))[::-1]
        self._exact = {title: index for index, title in indexed}
        self._normalized = {normalize_column_name(title): index for index, title in indexed}

    def find_columns(self, reference: str) -> dict[int, str]:
        """Return the columns of `reference`: by index, the text that `*` matched, or the title."""
        index = self._exact.get(reference, self._normalized.get(normalize_column_name(reference)))
        if index is not None:
            return {index: self.titles[index]}
        if reference.count("*") != 1:
            return {}
        pattern = re.compile("(.+)".join(map(re.escape, reference.split("*"))), re.IGNORECASE)
        matches = enumerate(map(pattern.fullmatch, self.titles))
        return {index: match[1] for index, match in matches if match}

    def list_missing(self, mapping: ColumnMapping) -> list[str]:
        references = dict.fromkeys(mapping.iter_references())
        return [reference for reference in references if not self.find_columns(reference)]


def count_unmatched_columns(titles: list[str], columns: Json | None) -> int:
    """Count the columns that `columns` names and `titles` lacks.

    Without `columns`, count how many of the roles game and action have no column of a usual name.
    """
    if not columns:
        return len({"game", "action"} - set(resolve_column_names(titles)))
    mapping, index = parse_mapping(columns), TitleIndex(titles)
    return min(len(index.list_missing(part)) for part in (mapping, *mapping.joins.values()))


def parse_mapping(document: Json | None, path: str = "columns") -> ColumnMapping:
    """Validate the mapping `document`. `path` is its name in an InvalidSpec."""
    document = dict(_require_object({} if document is None else document, path))
    sides_document, join_document = document.pop("sides", None), document.pop("join", {})
    first_side, table_name = document.pop("first", None), document.pop("table", None)
    attributes = document.pop("attributes", None)
    skip_document = _require_object(document.pop("skip", {}), f"{path}.skip")
    if not isinstance(table_name, str | None):
        raise InvalidSpec.from_field(f"{path}.table", "Expected a table's name.")
    if len(_require_object(join_document, f"{path}.join")) > _MAX_JOIN_COUNT:
        raise InvalidSpec.from_field(f"{path}.join", f"Join at most {_MAX_JOIN_COUNT} tables.")
    if path != "columns" and (sides_document is not None or join_document):
        raise InvalidSpec.from_field(path, "A joined table cannot have `sides` or `join`.")

    shared = _parse_roles(document, path, ("game", "series", *ACTION_ROLES))
    sides: dict[str, RoleSpecs] = {}
    role_names: dict[str, list[str]] = {}
    if sides_document is None:
        _reject_roles(shared, ("moves",), path, "It needs `sides`, which make the moves.")
    else:
        reason = "With `sides`, use `moves` or a side's `action`."
        _reject_roles(shared, (*EVENT_ROLES, "ban", "side", "order"), path, reason)
        sides, role_names = _parse_sides(sides_document, shared)
    if first_side is not None:
        first_side = {name.casefold(): name for name in sides}.get(str(first_side).casefold())
        if first_side is None:
            raise InvalidSpec.from_field(f"{path}.first", "Name one of the two `sides`.")
    return ColumnMapping(
        shared,
        sides,
        role_names,
        first_side,
        {
            str(title): [_format_cell(cell, f"{path}.skip") for cell in _to_list(cells)]
            for title, cells in skip_document.items()
        },
        None if attributes is None else _parse_references(attributes, f"{path}.attributes"),
        table_name,
        {name: parse_mapping(join, f"{path}.join.{name}") for name, join in join_document.items()},
    )


def _parse_sides(
    document: Json, shared: RoleSpecs
) -> tuple[dict[str, RoleSpecs], dict[str, list[str]]]:
    """Return each side's roles, and its members' literal role names."""
    if (
        not isinstance(document, dict)
        or len(document) != 2
        or len({str(name).strip().lower() for name in document} - {""}) != 2
    ):
        raise InvalidSpec.from_field(
            "columns.sides", 'Name two sides, as in {"white": {"player": "White"}, "black": …}.'
        )
    sides: dict[str, RoleSpecs] = {}
    role_names: dict[str, list[str]] = {}
    for raw_name, side_document in document.items():
        name, path = str(raw_name).strip(), f"columns.sides.{raw_name}"
        side_document = dict(_require_object(side_document, path))
        role_names[name] = _parse_references(side_document.pop("roles", []), f"{path}.roles")
        roles = _parse_roles(side_document, path, (*ACTION_ROLES, *MEMBER_ROLES, "role"))
        game_roles = ("game", "moves", "time", "kind", "value", "order", "series")
        _reject_roles(roles, game_roles, path, "A side cannot have it.")
        shared_roles = tuple(filter(shared.get, shared))
        _reject_roles(roles, shared_roles, path, "It is given for the whole game too.")
        sides[name] = {role: specs for role, specs in roles.items() if specs}
    return sides, role_names


def _reject_roles(specs: RoleSpecs, roles: tuple[str, ...], path: str, reason: str) -> None:
    for role in filter(specs.get, roles):
        raise InvalidSpec.from_field(f"{path}.{role}", reason)


def _parse_roles(document: dict[str, Json], path: str, list_roles: tuple[str, ...]) -> RoleSpecs:
    """Only `list_roles` may have several columns. A key may be a synonym of its role."""
    keys = list(map(str, document))
    synonyms = resolve_column_names(["" if key in EXPLICIT_ROLES else key for key in keys])
    roles = {}
    for key, synonym, value in zip(keys, synonyms, document.values(), strict=True):
        role, key_path = key if key in EXPLICIT_ROLES else synonym, f"{path}.{key}"
        if role not in _KNOWN_KEYS and (
            close := get_close_matches(role[:100], _KNOWN_KEYS, 1, 0.85)
        ):
            raise InvalidSpec.from_field(key_path, f"Did you mean {close[0]!r}?")
        if not role:
            raise InvalidSpec.from_field(key_path, "Expected a column's title.")
        specs = [_parse_spec(part, role, key_path) for part in _to_list(value)]
        max_count = MAX_COLUMNS if role in list_roles else 1
        if sum(len(spec.references) for spec in specs) > max_count:
            raise InvalidSpec.from_field(key_path, f"Too many columns: it takes {max_count} here.")
        roles[role] = specs
    return roles


def _parse_spec(document: Json, role: str, path: str) -> ColumnSpec:
    if not isinstance(document, dict):
        return ColumnSpec(_parse_references([document], path))
    for key in document.keys() - _SPEC_KEYS:
        raise InvalidSpec.from_field(f"{path}.{key}", f"Expected one of {', '.join(_SPEC_KEYS)}.")
    is_flags = "flags" in document
    if is_flags == ("column" in document) or (is_flags and role not in ACTION_ROLES):
        raise InvalidSpec.from_field(path, "Give `column`, or for an action or a ban `flags`.")
    separator, flag_value = document.get("split"), document.get("equals")
    if separator is not None and not (isinstance(separator, str) and separator):
        raise InvalidSpec.from_field(f"{path}.split", 'Expected a separator, such as ";".')
    if flag_value is not None and not (is_flags and isinstance(flag_value, int | float)):
        raise InvalidSpec.from_field(f"{path}.equals", "Expected a number, beside `flags`.")
    translations = {
        str(cell).strip().casefold(): _format_cell(meaning, f"{path}.values")
        for cell, meaning in _require_object(document.get("values", {}), f"{path}.values").items()
    }
    return ColumnSpec(
        _parse_references(document["flags" if is_flags else "column"], path),
        translations or None,
        separator,
        is_flags,
        flag_value,
        _parse_references(document.get("except", []), f"{path}.except"),
    )


def _parse_references(value: Json, path: str) -> list[str]:
    references = _to_list(value)
    if not all(isinstance(title, str) and title.strip() for title in references):
        raise InvalidSpec.from_field(path, "Expected a column's title.")
    return references


def _format_cell(value: Json, path: str) -> str:
    if isinstance(value, list | dict):
        raise InvalidSpec.from_field(path, "Expected a text, a number or null.")
    return "" if value is None else str(value)


def _to_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _require_object(value: Json, path: str) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise InvalidSpec.from_field(path, 'Expected an object, such as {"player": "White"}.')
    return value
