"""Maps exceptions to HTTP statuses and RFC 9457 problem responses."""

import errno
import logging
from http import HTTPStatus

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from mining.runtime import errors
from service.api.http import create_json_response, store
from service.api.schemas import Problem
from worker.errors import Crashed, Forbidden, QueueFull, StorageFull, Unauthorized, Unavailable
from worker.failures import Failure
from worker.logs import log_event
from worker.redis_errors import translate_redis_error
from worker.storage.files import DISK_FULL

MEDIA_TYPE = "application/problem+json"


STATUSES: dict[type[errors.StratmineError], int] = {
    Unauthorized: 401,
    Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.TimeLimit: 413,
    errors.MemoryLimit: 413,
    Crashed: 413,
    errors.InvalidData: 422,
    errors.InvalidSpec: 422,
    QueueFull: 429,
    errors.DamagedData: 500,
    Unavailable: 503,
    StorageFull: 507,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "2"},
}


def _create_problem_response(status: int, failure: Failure) -> Response:
    """Return `failure` as an application/problem+json response with the HTTP `status`."""
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        code=failure.code,
        detail=failure.detail,
        cause=failure.cause or failure.detail,
        remedy=failure.remedy,
        errors=failure.errors,
    )
    response = create_json_response(problem, status, **_HEADERS.get(status, {}))
    response.content_type = MEDIA_TYPE
    return response


def _translate_error(error: Exception) -> Exception:
    """Return the StratmineError for a size limit, a full disk or a Redis error, else `error`."""
    if isinstance(error, RequestEntityTooLarge):
        return errors.TooLarge(
            f"The request is over its limit of {(request.max_content_length or 0) >> 20} MB, "
            "or has too many parts. Upload data as a dataset, packed with gzip or zip, or in parts."
        )
    # The storage translates its own errors, so this one comes from a temporary file.
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return StorageFull("The API's TMPDIR is full. Nothing was changed. Give it more space.")
    if (redis_error := translate_redis_error(error)) and store.files.is_full():
        return StorageFull(DISK_FULL)  # The full disk is then why Redis has stopped.
    return redis_error or error


def handle_error(raised: Exception) -> Response:
    """Return the problem response for `raised`. An unexpected error is logged, and gives a 500."""
    error = _translate_error(raised)
    if isinstance(error, errors.StratmineError):
        for error_type, status in STATUSES.items():
            if error.code == error_type.code:
                return _create_problem_response(status, Failure.from_error(error))
    if isinstance(error, HTTPException) and error.code:
        code = error.name.lower().replace(" ", "_")
        failure = Failure(code=code, detail=error.description or error.name)
        response = _create_problem_response(error.code, failure)
        response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
        return response
    log_event("request error", logging.ERROR, request_id=g.request_id)
    detail = f"Stratmine met a fault of its own. The API's log has it, as request {g.request_id}."
    return _create_problem_response(500, Failure(code="internal_error", detail=detail))


def register_error_handlers(app: Flask) -> None:
    """Make `app` respond to every exception with a problem document."""
    app.register_error_handler(HTTPException, handle_error)
    app.register_error_handler(Exception, handle_error)
