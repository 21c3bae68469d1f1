"""The Flask app. `python -m service.api.app` prints openapi.yaml."""

from importlib.metadata import version
from typing import Any, override

import flask_smorest
from flask import Flask, Response
from flask_swagger_ui import get_swaggerui_blueprint

from mining.schema.validation import get_schema
from service.api import access, body, monitoring, problems
from service.api.http import AnyText
from service.api.schemas import ANY_JOB, JOB_TYPES, Problem
from service.api.views import analyses, datasets, games, health, jobs, page, stored, uploads
from service.api.waiting import JobWaiters
from worker.settings import Settings
from worker.store import Store


class Api(flask_smorest.Api):
    """flask-smorest's API, with errors documented as RFC 9457 problems."""

    ERROR_SCHEMA = get_schema(Problem)

    @override
    def _register_responses(self) -> None:
        content = {problems.MEDIA_TYPE: {"schema": get_schema(Problem)}}
        for name in ("DEFAULT_ERROR", "UNPROCESSABLE_CONTENT"):
            problem = {"description": "What went wrong, and the remedy.", "content": content}
            self.spec.components.response(name, problem, lazy=True)


def _describe_exclusive_minimum(
    self: Any, field: Any, ret: dict[str, Any], **kwargs: Any
) -> dict[str, Any]:
    """Document an exclusive minimum of `field` as such. apispec makes every range inclusive."""
    if any(getattr(check, "min_inclusive", True) is False for check in field.validators):
        return {"exclusiveMinimum": ret.pop("minimum")}
    return {}


def _add_security_headers(response: Response) -> Response:
    """Add the headers that forbid MIME sniffing and framing to `response`."""
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["X-Frame-Options"] = "DENY"
    return response


def create_app(settings: Settings) -> Flask:
    """Create the Flask app with its views, request hooks and shared `Store`."""
    app = Flask(__name__, static_folder=None)
    app.request_class = body.Request
    app.url_map.converters["text"] = AnyText
    app.config.update(
        MAX_CONTENT_LENGTH=settings.max_upload_mb << 20,
        # A directory of replays may be sent as one multipart part per file.
        MAX_FORM_PARTS=100_000,
        API_TITLE="Stratmine",
        API_VERSION=version("stratmine"),
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
        API_SPEC_OPTIONS={"security": [{"key": []}, {}]},
    )
    store = app.extensions["store"] = Store(settings)
    app.extensions["waiters"] = JobWaiters(store)
    api = app.extensions["api"] = Api(app)
    api.ma_plugin.converter.add_attribute_function(_describe_exclusive_minimum)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    api.spec.components.schema("Job", ANY_JOB)
    # No operation returns this schema directly, but a job listing may contain one.
    api.spec.components.schema("SummaryJob", schema=get_schema(JOB_TYPES["summary"]))
    for views in (datasets, games, stored, uploads, jobs, analyses, health):
        api.register_blueprint(views.blueprint)
    app.register_blueprint(page.blueprint)
    swagger_config = {"app_name": "Stratmine", "validatorUrl": None}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", swagger_config))
    app.url_map.strict_slashes = False
    problems.register_error_handlers(app)
    app.before_request(monitoring.start_request)
    app.before_request(access.check_access)
    app.after_request(monitoring.end_request)
    app.after_request(_add_security_headers)
    return app


def generate_openapi_yaml() -> str:
    """Return the API's OpenAPI document as YAML."""
    return create_app(Settings()).extensions["api"].spec.to_yaml({"sort_keys": True})


if __name__ == "__main__":
    print(generate_openapi_yaml(), end="")
