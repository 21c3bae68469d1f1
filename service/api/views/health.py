"""Liveness, readiness and metrics endpoints."""

from typing import Literal

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST
from redis import RedisError

from service.api import monitoring
from service.api.http import Blueprint, create_json_response, store
from service.api.schemas import Health
from worker.errors import NO_WORKER, StorageFull, Unavailable
from worker.redis_errors import translate_redis_error

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
@blueprint.describe_response(200, Health)
def get_health() -> Response:
    """The API process is alive"""
    return create_json_response(Health(status="ok"))


@blueprint.get("/readyz")
@blueprint.describe_response(200, Health)
def get_readiness() -> Response:
    """Redis takes changes and a worker is running"""
    status: Literal["ok", "full"] = "ok"
    try:
        store.check_writable()
    except RedisError as error:
        if not isinstance(translate_redis_error(error), StorageFull):
            raise
        status = "full"  # Still ready: a load balancer must keep routing deletions here.
    if not store.jobs.list_nodes():
        raise Unavailable(NO_WORKER)
    return create_json_response(Health(status=status))


@blueprint.get("/metrics")
@blueprint.doc(
    responses={
        200: {"description": "OK", "content": {"text/plain": {"schema": {"type": "string"}}}}
    }
)
def get_metrics() -> Response:
    """Prometheus metrics"""
    return Response(monitoring.render_metrics(), content_type=CONTENT_TYPE_LATEST)
