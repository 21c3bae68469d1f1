"""Command-line flags generated from a record's fields."""

from collections.abc import Callable
from typing import Any, cast

import click
from marshmallow import fields
from marshmallow.validate import OneOf

from mining.schema.records import Json
from mining.schema.serialization import JsonSyntaxError, decode_user_json
from mining.schema.validation import get_schema

Command = Callable[..., None]


def _parse_json(text: str) -> Json:
    """Decode a flag's `text` as JSON, or raise click.BadParameter."""
    try:
        return decode_user_json(text)
    except JsonSyntaxError as error:
        raise click.BadParameter(f"not valid JSON: {error}") from None


def _parse_number(text: str) -> float | None:
    """Parse a flag's `text` as a float, or "null" as None."""
    return None if text == "null" else float(text)


def _create_flag(name: str, field: fields.Field[Any]) -> Callable[[Command], Command]:
    """Return the click decorator for `field`: an argument if a required string, else an option."""
    flag, options = "--" + name.replace("_", "-"), {"type": _parse_json, "metavar": "JSON"}
    choices = [check.choices for check in field.validators if isinstance(check, OneOf)]
    if isinstance(field, fields.String):
        if field.required:
            return click.argument(name)
        options = {"type": click.Choice(choices[0]) if choices else str}
    elif isinstance(field, fields.Boolean):
        flag, options = f"{flag}/--no-{flag[2:]}", {}
    elif isinstance(field, fields.Integer):
        options = {"type": int}
    elif isinstance(field, fields.Float):
        options = {"type": _parse_number, "metavar": "NUMBER"}
    elif isinstance(field, fields.List) and isinstance(field.inner, fields.String):
        options = {"multiple": True, "metavar": "NAME (repeatable)"}
    help = field.metadata.get("description")
    return click.option(flag, required=field.required, help=help, **cast(Any, options))


def add_record_flags(record_type: type, **flag_names: str) -> Callable[[Command], Command]:
    """Return a decorator that adds a flag per field of `record_type`, renamed by `flag_names`."""

    def add_flags(command: Command) -> Command:
        for name, field in reversed(get_schema(record_type).load_fields.items()):
            command = _create_flag(flag_names.get(name, name), field)(command)
        return command

    return add_flags


def get_given_fields(record_type: type, **flag_names: str) -> Json:
    """Return the fields of `record_type` that were given on the current command line."""
    context = click.get_current_context()
    flags = {name: flag_names.get(name, name) for name in get_schema(record_type).load_fields}
    return {
        name: context.params[flag]
        for name, flag in flags.items()
        if context.get_parameter_source(flag) is click.core.ParameterSource.COMMANDLINE
    }
