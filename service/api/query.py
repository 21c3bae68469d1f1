"""Marshmallow schemas that parse a record's fields from URL query parameters."""

from collections.abc import Container
from typing import Any, override

from marshmallow import Schema, ValidationError, fields, post_load

from mining.schema.records import Json
from mining.schema.serialization import JsonSyntaxError, decode_user_json
from mining.schema.validation import get_schema, load_record


class EncodedJson(fields.String):
    """A query parameter whose text is a JSON document."""

    @override
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return decode_user_json(value)
        except JsonSyntaxError as error:
            raise ValidationError(f"Not valid JSON: {error}.") from None


def _to_query_field(field: fields.Field[Any]) -> fields.Field[Any]:
    """Return a field that parses `field` from text: leniently if scalar, otherwise as JSON."""
    for field_type in (fields.Boolean, fields.Integer, fields.Float, fields.String):
        if isinstance(field, field_type):
            return field_type(
                validate=field.validators, allow_none=field.allow_none, metadata=field.metadata
            )
    return EncodedJson(metadata={"description": f"{field.metadata['description']} As JSON."})


def build_query_schema(
    *record_types: type, excluded_names: Container[str] = (), returns_record: bool = False
) -> Schema:
    """Return a query schema with the fields of `record_types`, except `excluded_names`.

    It loads the dict that a JSON body would give, or with `returns_record` a validated record of
    the first type.
    """
    query_fields = {
        name: _to_query_field(field)
        for record_type in record_types
        for name, field in get_schema(record_type).load_fields.items()
        if name not in excluded_names
    }

    @post_load
    def build_record(schema: Schema, values: Json, **kwargs: Any) -> Any:
        return load_record(record_types[0], values) if returns_record and query_fields else values

    return type(record_types[0].__name__, (Schema,), query_fields | {"_build": build_record})()
