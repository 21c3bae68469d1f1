"""The request body stream of every view. It raises if the body is truncated or too large."""

from functools import cached_property
from typing import IO

import flask
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, RequestTimeout

CHUNK_BYTES = 2**20
_TRUNCATED = (
    "The body was cut short, or its chunks are malformed. Nothing was changed. Send it again."
)
_TIMED_OUT = "The rest of the body did not arrive in time. Nothing was changed. Send it again."


class CheckedBody:
    """Checks the body's length, since gunicorn and werkzeug treat a closed connection as EOF."""

    def __init__(self, source: IO[bytes], content_length: int, max_bytes: int) -> None:
        if content_length > max_bytes:
            raise RequestEntityTooLarge
        self.source, self.content_length, self.max_bytes = source, content_length, max_bytes
        self.received_bytes = 0

    def read(self, size: int = -1) -> bytes:
        """Read `size` bytes, or all. Raise an HTTP error on timeout, truncation or excess size."""
        if size < 0:
            return b"".join(iter(lambda: self.read(CHUNK_BYTES), b""))
        try:
            chunk = self.source.read(size)
        except BlockingIOError:
            raise RequestTimeout(_TIMED_OUT) from None
        except OSError, ParseException:
            raise BadRequest(_TRUNCATED) from None
        self.received_bytes += len(chunk)
        if self.received_bytes > self.max_bytes:
            raise RequestEntityTooLarge
        if len(chunk) < size and self.received_bytes < self.content_length:
            raise BadRequest(_TRUNCATED)
        return chunk


class Request(flask.Request):
    """A Flask request whose `stream` is a CheckedBody."""

    @cached_property
    def stream(self) -> CheckedBody:  # type: ignore[override]
        assert self.max_content_length
        return CheckedBody(self.input_stream, self.content_length or 0, self.max_content_length)
