"""Authorization: by API key, or without keys, by a loopback host and a same-origin check."""

import hmac
from collections.abc import Callable
from typing import Any

from flask import current_app, g, request

from service.api.http import store
from worker.errors import Forbidden, Unauthorized
from worker.settings import is_loopback


def require_write_key() -> None:
    """Raise Forbidden if the current request has a read-only key."""
    if not g.may_write:
        raise Forbidden("This key is read-only. Use one from STRATMINE_WRITE_KEYS.")


def mark_write_access[View: Callable[..., Any]](view: View) -> View:
    """Mark `view` as requiring a write key, which is checked before the body is read."""
    view.needs_write_key = True  # type: ignore[attr-defined]
    return view


def check_access() -> None:
    """Raise Unauthorized or Forbidden unless the current request may call its view."""
    settings = store.settings
    g.may_write = True
    if not settings.has_keys:
        _check_same_origin()
    elif request.path.startswith(("/v1/", "/metrics")):
        g.may_write = _has_key(settings.write_keys)
        if not (_has_key(settings.read_keys) or g.may_write):
            raise Unauthorized("Send a valid API key, as Authorization: Bearer KEY.")
        if getattr(
            current_app.view_functions.get(request.endpoint or ""), "needs_write_key", False
        ):
            require_write_key()


def _has_key(keys: tuple[str, ...]) -> bool:
    """Return whether the request's bearer token is in `keys`, comparing in constant time."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    matches = [hmac.compare_digest(token.strip().encode(), key.encode()) for key in keys]
    return scheme.lower() == "bearer" and any(matches)


def _check_same_origin() -> None:
    """Raise Forbidden for a non-loopback Host (DNS rebinding) or a cross-origin request."""
    host = request.headers.get("Host", "localhost")
    if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        raise Forbidden("Without API keys, address the service as localhost or 127.0.0.1.")
    is_cross_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    origin = request.headers.get("Origin", f"http://{host}")
    if origin != f"http://{host}" or (is_cross_site and request.path.startswith("/v1/")):
        raise Forbidden("Without API keys, pages on other origins cannot use the service.")
