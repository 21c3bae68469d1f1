"""Request logging, the latency histogram, and the Prometheus metrics page."""

import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import override

from flask import Response, g, request
from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest, multiprocess
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from service.api.http import store
from worker.logs import log_event

MIN_TMPDIR_FREE_BYTES = 2**20
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_REQUEST_SECONDS = Histogram(
    "stratmine_request_seconds", "Time to answer.", ["endpoint", "status"], registry=None
)


def start_request() -> None:
    """Start the request's timer, and adopt a valid X-Request-ID header or generate an id."""
    client_id = request.headers.get("X-Request-ID", "")
    g.request_id = client_id if _REQUEST_ID.fullmatch(client_id) else secrets.token_hex(8)
    g.started = time.perf_counter()


def end_request(response: Response) -> Response:
    """Log the request, record its latency, and add X-Request-ID to `response`."""
    seconds, status = time.perf_counter() - g.started, response.status_code
    response.headers["X-Request-ID"] = g.request_id
    # The histogram is a sparse memory-mapped file: a write to it in a full TMPDIR raises SIGBUS.
    with suppress(OSError):
        if shutil.disk_usage(tempfile.gettempdir()).free >= MIN_TMPDIR_FREE_BYTES:
            _REQUEST_SECONDS.labels(request.endpoint or "none", status).observe(seconds)
    if request.blueprint != "health":
        # Headers and the query are omitted, because either could contain an API key.
        log_event(
            "request",
            request_id=g.request_id,
            job_id=g.get("job_id") or (request.view_args or {}).get("id"),
            method=request.method,
            path=request.path,
            status=status,
            seconds=round(seconds, 4),
        )
    return response


class _QueueCollector(Collector):
    """Reads the job queue's metrics from Redis on each scrape."""

    @override
    def collect(self) -> Iterator[Metric]:
        """Yield the queue gauges, the counters of ended jobs, and whether Redis is up."""
        is_up = False
        with suppress(RedisError):
            for name, value in store.jobs.read_gauges().items():
                yield GaugeMetricFamily(f"stratmine_{name}", name.replace("_", " "), value)
            ended_jobs = CounterMetricFamily(
                "stratmine_jobs", "Jobs ended.", labels=["kind", "status"]
            )
            for labels, count in store.jobs.count_ended_jobs().items():
                ended_jobs.add_metric(labels, count)
            yield ended_jobs
            is_up = True
        yield GaugeMetricFamily("stratmine_redis_up", "Whether Redis answers.", is_up)


def render_metrics() -> bytes:
    """Return the metrics of all API processes and the job queue in Prometheus text format."""
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    registry.register(_QueueCollector())
    return generate_latest(registry)
