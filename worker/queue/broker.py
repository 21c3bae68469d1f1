"""Celery's configuration, on the same Redis as everything else."""

import os
from typing import Any, override
from urllib.parse import quote

from celery import Celery
from celery.backends.redis import RedisBackend
from redis import Redis
from redis.connection import SSLConnection, parse_url

from worker.keys import KEY_PREFIX
from worker.settings import Settings


class ChordBackend(RedisBackend):
    """Celery's result backend, for the counters of chords. Results are in the job records."""

    @override
    def _create_client(self, **params: Any) -> Redis:
        return Redis.from_url(self.app.conf.stratmine_secret_url, socket_timeout=30)


def create_celery_app(settings: Settings) -> Celery:
    """Return a Celery application for the Redis and the limits of `settings`."""
    # These variables belong to another application, and would override the configuration.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("stratmine", set_as_current=False)
    app.conf.update(
        **_convert_redis_options(parse_url(settings.redis_url)),
        stratmine_secret_url=settings.redis_url,  # Celery masks a name with "secret".
        broker_transport_options={
            "global_keyprefix": KEY_PREFIX,
            "visibility_timeout": 2 * settings.job_seconds,
        },
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        result_backend="worker.queue.broker:ChordBackend",
        result_backend_transport_options={"global_keyprefix": KEY_PREFIX},
        task_default_queue="quick",
        task_acks_late=True,
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_max_memory_per_child=2 * settings.job_memory_mb << 10,
        worker_proc_alive_timeout=60,
    )
    return app


def _convert_redis_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return the broker settings for redis-py's URL `options`. kombu parses URLs differently."""
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    login, database = f"{user}:{password}@" if user or password else "", options.get("db", 0)
    if "path" in options:
        path = quote(options["path"])
        return {"broker_url": f"redis+socket://{login}{path}?virtual_host={database}"}
    host, port = options.get("host", "localhost"), options.get("port", 6379)
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    tls = {"ssl_cert_reqs": "required"} | {k: v for k, v in options.items() if k.startswith("ssl_")}
    return {
        "broker_url": f"redis://{login}{address}/{database}",
        "broker_use_ssl": options.get("connection_class") is SSLConnection and tls,
    }
