"""The marshmallow schema of a record, which validates requests and documents responses."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NewType,
    Union,
    cast,
    get_args,
    get_origin,
    override,
)

from marshmallow import Schema, ValidationError, fields, post_load
from marshmallow.validate import OneOf

from mining.runtime.errors import InvalidSpec
from mining.schema.records import Json, get_schema_name, iter_wire_fields

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_MAX_FIELDS_IN_MESSAGE = 10


class StrictBoolean(fields.Boolean):
    """Accepts only true or false: 1 and "yes" are more likely mistakes."""

    @override
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


class StrictFloat(fields.Float):
    """Accepts a number, but not a numeric string."""

    @override
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> float:
        if isinstance(value, str):
            raise self.make_error("invalid", input=value)
        return super()._deserialize(value, *args, **kwargs)


# The annotation of a field that `StringOrList` validates.
OneOrMore = NewType("OneOrMore", list[str])


class StringOrList(fields.List):
    """Accepts a list of strings, or one string as a list of one."""

    @override
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        return super()._deserialize([value] if isinstance(value, str) else value, *args, **kwargs)


_FIELD_FACTORIES: dict[Any, Callable[..., fields.Field[Any]]] = {
    bool: StrictBoolean,
    int: partial(fields.Integer, strict=True),
    float: StrictFloat,
    str: fields.String,
    OneOrMore: partial(StringOrList, fields.String),
    datetime: fields.DateTime,
}


def build_schema_field(annotation: Any, **options: Any) -> fields.Field[Any]:
    """Return the marshmallow field for a type `annotation`. `options` go to its constructor."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return build_schema_field(arguments[0], validate=arguments[1:], **options)
    if origin in (Union, UnionType):
        member_types = [member for member in arguments if member is not NoneType]
        options.setdefault("allow_none", NoneType in arguments)
        if len(member_types) == 1:
            return build_schema_field(member_types[0], **options)
        if all(member in _JSON_TYPES for member in member_types):
            choices = [{"type": _JSON_TYPES[member]} for member in arguments]
            options["metadata"] = options.get("metadata", {}) | {"anyOf": choices}
    elif origin is Literal:
        return fields.String(validate=OneOf(arguments), **options)
    elif origin is list:
        return fields.List(build_schema_field(arguments[0]), **options)
    elif origin is dict:
        key_field, value_field = map(build_schema_field, arguments)
        # Untyped values are validated by the spec's `resolve`, which has the dataset.
        is_untyped = type(value_field) is fields.Raw
        return fields.Dict(key_field, None if is_untyped else value_field, **options)
    elif hasattr(annotation, "is_serialized_by_name"):
        return fields.String(**options)
    elif annotation in _FIELD_FACTORIES:
        return _FIELD_FACTORIES[annotation](**options)
    elif dataclasses.is_dataclass(annotation):
        return fields.Nested(get_schema(cast(Any, annotation)), **options)
    return fields.Raw(**options)


def _describe_field(declaration: dataclasses.Field[Any]) -> str:
    """Return a field's description, with its default if that is a string or is positive."""
    description, default = declaration.metadata.get("description", ""), declaration.default
    if isinstance(default, str) or (isinstance(default, int | float) and default > 0):
        description += f" Default: {default}."
    return description.strip()


@cache
def get_schema(record_type: Any) -> Schema:
    """Return the cached schema whose `load` builds a `record_type` and calls its `check`.

    Defaults stay on the record, since generated clients would require a field that declares one.
    """
    schema_fields = {}
    for wire_name, declaration, annotation in iter_wire_fields(record_type, include_extras=True):
        description = _describe_field(declaration)
        schema_fields[wire_name] = build_schema_field(
            annotation,
            attribute=None if wire_name == declaration.name else declaration.name,
            required=declaration.default is declaration.default_factory is dataclasses.MISSING,
            dump_only=declaration.metadata.get("is_derived", False),
            metadata={"description": description} if description else {},
        )

    @post_load
    def build_record(schema: Schema, values: dict[str, Any], **kwargs: Any) -> Any:
        instance = record_type(**values)
        if hasattr(instance, "check"):
            instance.check()
        return instance

    namespace = schema_fields | {"_build_record": build_record}
    return type(get_schema_name(record_type), (Schema,), namespace)()


def load_record[T](record_type: type[T], values: Json) -> T:
    """Validate the user input `values` and build a `record_type`, or raise InvalidSpec."""
    with translate_validation_errors():
        return cast(T, get_schema(record_type).load(values))  # type: ignore[arg-type]


@contextmanager
def translate_validation_errors() -> Iterator[None]:
    """Convert marshmallow's ValidationError to InvalidSpec."""
    try:
        yield
    except ValidationError as error:
        raise create_spec_error(error.normalized_messages()) from None


def create_spec_error(messages: Mapping[Any, Any]) -> InvalidSpec:
    """Return an InvalidSpec for marshmallow's nested error `messages`."""
    errors = dict(_flatten_messages(messages, ""))
    sentences = [f"{field}: {' '.join(reasons)}" for field, reasons in errors.items()]
    return InvalidSpec(" ".join(sentences[:_MAX_FIELDS_IN_MESSAGE]), errors)


def _flatten_messages(messages: Any, path: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the dotted field path and the error strings of each leaf of `messages`."""
    if not isinstance(messages, Mapping):
        yield path or "body", [str(message) for message in messages]
        return
    for key, nested_messages in messages.items():
        nested_path = path if key == "_schema" else f"{path}.{key}".lstrip(".")
        yield from _flatten_messages(nested_messages, nested_path)
