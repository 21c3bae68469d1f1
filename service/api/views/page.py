"""The web page: static files that use the public API."""

from flask import Blueprint, Response

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)

blueprint = Blueprint("page", __name__, static_folder="../../web", static_url_path="/web")


@blueprint.get("/")
def index() -> Response:
    """Serve the web page's HTML."""
    return blueprint.send_static_file("index.html")


@blueprint.after_request
def add_content_security_policy(response: Response) -> Response:
    """Add the page's Content-Security-Policy header to `response`."""
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    return response
