"""Request parsing and response helpers that all views share."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, override
from urllib.parse import quote, urlencode

import flask_smorest
from flask import Request, Response, current_app, request
from marshmallow import RAISE, Schema, ValidationError, missing
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import BadRequest, UnsupportedMediaType
from werkzeug.local import LocalProxy
from werkzeug.routing import BaseConverter

from mining.runtime.errors import InvalidSpec
from mining.schema.serialization import JsonSyntaxError, decode_user_json, serialize
from mining.schema.validation import create_spec_error, get_schema
from service.api.query import build_query_schema
from service.api.schemas import NoQuery
from worker.store import Store

store: Store = LocalProxy(lambda: current_app.extensions["store"])  # type: ignore[assignment]

# Inline sequences larger than this belong in a dataset, where they are parsed once.
MAX_JSON_BYTES = 64 * 2**20
# `curl -d` sends every body with the form media type.
_MAY_BE_JSON = ("", "application/x-www-form-urlencoded")


class Parser(FlaskParser):
    """Parses JSON bodies and query strings, and raises InvalidSpec for invalid fields."""

    @override
    def load_json(self, req: Request, schema: Schema) -> Any:
        """Return the request body decoded as JSON."""
        return read_json()

    @override
    def load_querystring(self, req: Request, schema: Schema) -> Any:
        """Return the query parameters. Reject repeated ones, and map "null" to None if allowed."""
        for name, values in req.args.lists():
            if len(values) > 1:
                raise InvalidSpec.from_field(name, "It is given more than once. Give one value.")
        # So that until=null means what it does in a body.
        nullable = {name for name, field in schema.fields.items() if field.allow_none}
        return {k: None if v == "null" and k in nullable else v for k, v in req.args.items()}

    @override
    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise marshmallow's `error` as an InvalidSpec."""
        [by_field] = error.normalized_messages().values()
        raise create_spec_error(by_field)


class AnyText(BaseConverter):
    """A URL converter that matches any text. Unlike Flask's `path`, it may start with a slash."""

    regex = ".+"
    part_isolating = False


class Blueprint(flask_smorest.Blueprint):
    """A blueprint whose decorators take record types instead of marshmallow schemas."""

    ARGUMENTS_PARSER = Parser(unknown=RAISE)

    @override
    def add_url_rule(
        self, rule: str, endpoint: Any = None, view_func: Any = None, *args: Any, **options: Any
    ) -> None:
        """Register a route with the view's name as `operationId`, which generated clients use."""
        view = self.doc(operationId=view_func.__name__)(view_func)
        super().add_url_rule(rule, endpoint, view, *args, **options)

    def parse_body(self, record_type: type) -> Callable[..., Any]:
        """Return a decorator that passes the JSON body to the view as a `record_type`."""
        return self.arguments(get_schema(record_type))

    def parse_query(self, record_type: type = NoQuery) -> Callable[..., Any]:
        """Return a decorator that passes the query as a `record_type`. NoQuery rejects any."""
        return self.arguments(
            build_query_schema(record_type, returns_record=True),
            location="query",
            as_kwargs=record_type is NoQuery,
        )

    def describe_response(
        self, status: int, record_type: type, description: str = "OK"
    ) -> Callable[..., Any]:
        """Return a decorator that documents a `record_type` as the response for `status`."""
        return self.alt_response(
            status, schema=get_schema(record_type), description=description, success=True
        )


def read_json() -> Any:
    """Decode the request body as JSON. An empty body gives marshmallow's `missing`."""
    if not request.is_json and request.mimetype not in _MAY_BE_JSON:
        raise UnsupportedMediaType("Send JSON, with Content-Type: application/json.")
    request.max_content_length = min(MAX_JSON_BYTES, request.max_content_length or MAX_JSON_BYTES)
    try:
        return decode_user_json(body) if (body := request.stream.read()) else missing
    except JsonSyntaxError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.") from None


def create_json_response(document: object, status: int = 200, **headers: str) -> Response:
    """Return a response whose body is `document`, a record or plain value, as JSON."""
    body = serialize(document) + b"\n"
    return Response(body, status, headers, content_type="application/json")


def create_download_response(
    generate_chunks: Callable[[], Iterable[bytes]], media_type: str, filename: str
) -> Response:
    """Return a streamed attachment. `generate_chunks` must yield the same bytes on each call."""
    response = Response(generate_chunks(), mimetype=media_type)
    if request.environ["SERVER_PROTOCOL"] == "HTTP/1.0":
        # Without chunked encoding, only Content-Length lets a client detect truncation.
        response.content_length = sum(map(len, generate_chunks()))
    response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response


def create_page_response(
    key: str, entries: object, total: int, offset: int, limit: int, **extra_fields: object
) -> Response:
    """Return one page of a listing: `entries` under `key`, `total`, and the next page's URL."""
    query = urlencode({**request.args.to_dict(), "offset": offset + limit, "limit": limit})
    next_url = f"{quote(request.script_root + request.path)}?{query}"
    return create_json_response(
        {key: entries, "total": total, "next": next_url if offset + limit < total else None}
        | extra_fields
    )
