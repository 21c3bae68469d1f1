"""Specs and results are frozen records, each declared once.

    @record
    class Example:
        top: Count = declare_field("Most findings.", default=20)

`validation.py` derives the validation and the OpenAPI types from such a class, and
`serialization.py` its JSON. The library's signatures and the command's flags follow from it too.

A field's wire name and a record's schema name are public or stored. They default to the Python
names, so give `wire_name` or `set_schema_name` before renaming either.
"""

from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, dataclass, field, fields
from enum import Enum
from functools import cache
from typing import Annotated, Any, NamedTuple, dataclass_transform, get_type_hints

from marshmallow.validate import Length, Range

from mining.runtime.limits import MAX_NAME_LENGTH
from mining.runtime.native import UNBOUNDED

# A decoded JSON value: dicts, lists and scalars.
Json = Any


class _Unset(Enum):
    UNSET = "unset"

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "..."


# A field that JSON omits. In a spec, `resolve` gives it a value that suits the data.
UNSET: Any = _Unset.UNSET

Count = Annotated[int, Range(1, UNBOUNDED - 1)]
Distance = Annotated[int, Range(0, UNBOUNDED - 1)]
Name = Annotated[str, Length(1, MAX_NAME_LENGTH)]
Names = Annotated[list[Name], Length(max=10_000)]


def require_positive(max_value: float) -> Range:
    """Return a validator that accepts numbers above 0 and up to `max_value`."""
    return Range(0, max_value, min_inclusive=False)


def declare_field(
    description: str = "",
    *,
    default: Any = MISSING,
    default_factory: Any = MISSING,
    wire_name: str | None = None,
) -> Any:
    """Declare a record's field. `wire_name` is its JSON key, if that is not the attribute name."""
    metadata = {"description": description, "wire_name": wire_name}
    return field(default=default, default_factory=default_factory, metadata=metadata)


def declare_read_only_field(description: str, *, default: Any) -> Any:
    """Declare a field that an effective spec shows, and that a user cannot give."""
    return field(default=default, metadata={"description": description, "is_derived": True})


def declare_inline_field(*, default_factory: Any = MISSING) -> Any:
    """Declare a field of a result that holds a record, whose own fields replace it in JSON."""
    return field(default_factory=default_factory, metadata={"is_inline": True})


@dataclass_transform(
    frozen_default=True,
    kw_only_default=True,
    field_specifiers=(declare_field, declare_read_only_field, declare_inline_field),
)
def record[T](cls: type[T]) -> type[T]:
    """Make `cls` a frozen, keyword-only dataclass that compares by identity."""
    # Each generated method adds to the time that a command takes to start.
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)


def set_schema_name[T](name: str) -> Callable[[type[T]], type[T]]:
    """Return a class decorator that gives a record the OpenAPI schema name `name`."""

    def apply_name(cls: type[T]) -> type[T]:
        cls.__schema_name__ = name  # type: ignore[attr-defined]
        return cls

    return apply_name


def get_schema_name(record_type: type) -> str:
    """Return the OpenAPI schema name of `record_type`. A subclass does not inherit it."""
    return vars(record_type).get("__schema_name__", record_type.__name__)


def get_set_fields(value: Any) -> dict[str, Any]:
    """Return the fields of the record `value` that are not UNSET, by attribute name."""
    return {name: inner for name, inner in vars(value).items() if inner is not UNSET}


def get_base_fields(value: Any, base_type: type) -> dict[str, Any]:
    """Return the fields that the record `value` inherits from `base_type`, by attribute name."""
    return {declared.name: getattr(value, declared.name) for declared in fields(base_type)}


@cache
def get_wire_names(record_type: type) -> dict[str, str | None]:
    """Return the JSON key of each attribute of `record_type`, or None for an inline field."""
    return {
        declared.name: None
        if "is_inline" in declared.metadata
        else declared.metadata.get("wire_name") or declared.name
        for declared in fields(record_type)
    }


class WireField(NamedTuple):
    """A record's field under its JSON key `name`."""

    name: str
    declaration: Field[Any]
    annotation: Any


def iter_wire_fields(record_type: type, include_extras: bool = False) -> Iterator[WireField]:
    """Yield the fields that the JSON of `record_type` has, with inline records expanded."""
    annotations = get_type_hints(record_type, include_extras=include_extras)
    for declared in fields(record_type):
        annotation = annotations[declared.name]
        if wire_name := get_wire_names(record_type)[declared.name]:
            yield WireField(wire_name, declared, annotation)
        else:
            yield from iter_wire_fields(annotation, include_extras)
