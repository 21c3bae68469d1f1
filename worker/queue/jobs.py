"""Job records in Redis. They change only in the Lua files, which also describe the keys."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any, Literal, cast

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from mining import ENGINE_VERSION
from mining.runtime.errors import NotFound, StratmineError
from mining.schema import packing
from mining.schema.records import UNSET, Json, declare_field, record
from mining.schema.serialization import RawJson, decode_json, deserialize, encode_json, serialize
from worker.errors import QueueFull
from worker.failures import Failure
from worker.keys import KEY_PREFIX
from worker.settings import Settings

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]

ENDED_CHANNEL = f"{KEY_PREFIX}ended"
# Beyond a worker's slots for long tasks: one spare slot, and two that only quick tasks use.
EXTRA_PROCESSES = 3
_ACTIVE_KEY = f"{KEY_PREFIX}active"
_SCRIPT_FILES = ("jobs.lua", "scheduler.lua", "ranges.lua", "dispatch.lua")
# Marking a result as used is a write to disk, so a popular one is marked only this often.
_MARK_USED_SECONDS = 60


@record
class JobState:
    """A job as the API shows it. Each kind has its own `spec` and `result`."""

    id: str
    kind: str
    status: Status
    progress: float
    cached: bool = declare_field("It had succeeded before this request.")
    version: str = declare_field("Of the data that it reads.")
    warning: str = declare_field("Why an earlier version is read, if one is.", default=UNSET)
    spec: object
    result: object
    error: Failure | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@dataclass(frozen=True)
class Job:
    """A snapshot of a job's record."""

    id: str
    fields: dict[str, bytes]

    @classmethod
    def from_pairs(cls, id: str, pairs: list[bytes]) -> Job:
        """Build a job from the reply of HGETALL. Raise NotFound if `pairs` is empty."""
        if not pairs:
            raise NotFound(f"There is no job {id[:64]}. It may have expired: submit it again.")
        return cls(id, parse_pairs(pairs))

    @property
    def kind(self) -> str:
        return self.fields["kind"].decode()

    @property
    def status(self) -> str:
        return self.fields["status"].decode()

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")

    def decode_field(self, field: str) -> Json:
        """Return the JSON value of the record's `field`."""
        return decode_json(self.fields[field])

    def build_state(self, cached: bool = False, with_result: bool = True) -> JobState:
        """Return the job as the API shows it. Stored JSON is passed on without parsing."""
        get = self.fields.get
        return JobState(
            id=self.id,
            kind=self.kind,
            status=cast(Any, self.status),
            progress=1.0 if self.status == "succeeded" else round(float(get("progress", 0)), 4),
            cached=cached,
            version=self.fields["version"].decode(),
            spec=RawJson(self.fields["spec"]),
            result=RawJson(get("result", b"null")) if with_result else None,
            error=deserialize(Failure, decode_json(get("error", b"null"))),
            created_at=datetime.fromtimestamp(float(self.fields["created_at"]), UTC),
            started_at=_parse_timestamp(get("started_at")),
            finished_at=_parse_timestamp(get("finished_at")),
        )


def parse_pairs(pairs: list[bytes]) -> dict[str, bytes]:
    """Convert the alternating fields and values of a Redis hash to a dictionary."""
    return dict(zip(map(bytes.decode, pairs[::2]), pairs[1::2], strict=True))


def _parse_timestamp(seconds: bytes | None) -> datetime | None:
    return datetime.fromtimestamp(float(seconds), UTC) if seconds else None


def compute_job_id(kind: str, version: str, spec: object) -> str:
    """Return the digest of everything that determines a job's result."""
    identity = [kind, version, spec, ENGINE_VERSION]
    return packing.compute_digest(serialize(identity, sort_keys=True))


def serialize_error(error: StratmineError) -> str:
    """Return `error` as the JSON that a failed job stores."""
    return serialize(Failure.from_error(error)).decode()


class JobStore:
    """Reads and changes job records, and sends the tasks that a change admits to Celery."""

    def __init__(self, redis: Redis, celery: Celery, settings: Settings) -> None:
        self.redis: Any = redis
        self.celery, self.settings = celery, settings
        sources = (files("worker.queue").joinpath(name).read_bytes() for name in _SCRIPT_FILES)
        self._script: Any = redis.register_script(b"\n".join(sources))

    def run_action(self, action: str, payload: bytes = b"", /, **arguments: Any) -> Any:
        """Run the Lua function `actions[action]`, and return its reply."""
        arguments["lease_seconds"] = self.settings.lease_seconds
        arguments["extra_processes"] = EXTRA_PROCESSES
        arguments["max_result_bytes"] = self.settings.result_mb << 20
        messages, reply = self._script(args=[action, encode_json(arguments), payload, KEY_PREFIX])
        for signature, token, queue, spent_seconds in messages:
            # A message that is lost here is sent again when its lease expires.
            with suppress(KombuError, RedisError, OSError):
                self.celery.send_task(
                    **decode_json(signature),
                    task_id=token.decode(),
                    queue=queue.decode(),
                    headers={"spent_seconds": float(spent_seconds)},
                    ignore_result=True,
                    add_to_parent=False,
                    retry=False,
                )
        return reply

    def find_job(self, id: str) -> Job | None:
        """Return the job `id`, or None."""
        fields = self.redis.hgetall(f"{KEY_PREFIX}job:{id}")
        return Job(id, {key.decode(): value for key, value in fields.items()}) if fields else None

    def get_job(self, id: str) -> Job:
        """Return the job `id`, or raise NotFound."""
        return self.find_job(id) or Job.from_pairs(id, [])

    def has_ended(self, id: str) -> bool:
        """Also True if there is no job `id`."""
        return self.redis.zscore(_ACTIVE_KEY, id) is None

    def find_reusable_job(self, id: str) -> Job | None:
        """Return the job `id`, unless it is missing, failed or canceled."""
        job = self.find_job(id)
        if job is None or job.status in ("failed", "canceled"):
            return None
        if job.has_ended and time.time() - float(job.fields["finished_at"]) > _MARK_USED_SECONDS:
            # Rounded down, the score changes once a minute. An equal score is not a write.
            minute = time.time() // _MARK_USED_SECONDS * _MARK_USED_SECONDS
            self.run_action("mark_used", id=id, time=minute)
        return job

    def submit_job(
        self, id: str, kind: str, version: str, spec: Json, store_input: Callable[[], Any]
    ) -> Job:
        """Queue a job, or raise QueueFull. `spec` must contain only built-in values."""
        max_queued, pairs = self.settings.max_queued, None
        # Checked here too, so that a rejected job stores no input.
        if self.redis.zcard(_ACTIVE_KEY) < max_queued:
            fields = ["kind", kind, "version", version, "spec", encode_json(spec).decode()]
            source = store_input()
            dataset = source.get("dataset") or spec.get("dataset", "")
            fields += ["input", encode_json(source).decode()]
            fields += ["dataset", dataset, "group", "/uploads" if "upload" in source else dataset]
            pairs = self.run_action("submit", id=id, fields=fields, max_queued=max_queued)
        if not pairs:
            raise QueueFull(f"{max_queued} jobs are unfinished. Wait for some, or cancel them.")
        return Job.from_pairs(id, pairs)

    def cancel_job(self, id: str) -> Job:
        """Cancel the job `id` unless it has ended or is committing, and return it."""
        return Job.from_pairs(id, self.run_action("cancel", id=id))

    def delete_job(self, id: str) -> None:
        """Stop the job `id` and delete its record, or raise NotFound."""
        self.get_job(id)
        self.run_action("delete", id=id)

    def list_jobs(
        self, offset: int, limit: int, status: Status | None, dataset: str | None
    ) -> tuple[list[Job], int]:
        """Return a page of the matching jobs, newest first, and their total count."""
        index_key = f"{KEY_PREFIX}jobs:{status or ''}:{dataset or ''}"
        ids = self.redis.zrevrange(index_key, offset, offset + limit - 1)
        jobs = [self.find_job(id.decode()) for id in ids]
        return [job for job in jobs if job], self.redis.zcard(index_key)

    def list_unfinished_inputs(self) -> list[Json]:
        """Return the `input` field of every unfinished job."""
        pipeline = self.redis.pipeline(transaction=False)
        for id in self.redis.zrange(_ACTIVE_KEY, 0, -1):
            pipeline.hget(f"{KEY_PREFIX}job:{id.decode()}", "input")
        return [decode_json(stored) for stored in pipeline.execute() if stored]

    def get_oldest_creation_time(self) -> float:
        """Return the Unix time of the oldest unfinished job, or the present if there is none."""
        now = self.redis.time()[0]
        oldest = self.redis.zrange(_ACTIVE_KEY, 0, 0, withscores=True)
        return oldest[0][1] if oldest else now

    def list_nodes(self) -> list[str]:
        """Return the names of the workers whose heartbeat has not expired."""
        since = self.redis.time()[0] - self.settings.lease_seconds
        names = self.redis.zrangebyscore(f"{KEY_PREFIX}nodes", since, "+inf")
        return [name.decode() for name in names]

    def read_gauges(self) -> dict[str, int]:
        """Return the queue's metrics by name. A unit is a task."""
        waiting_keys = [
            f"{KEY_PREFIX}waiting:{lane}:{group.decode()}"
            for lane in ("quick", "long")
            for group in self.redis.zrange(f"{KEY_PREFIX}groups:{lane}", 0, -1)
        ]
        waiting_count = sum(map(self.redis.zcard, [*waiting_keys, f"{KEY_PREFIX}deferred"]))
        leases = list(map(decode_json, self.redis.hvals(f"{KEY_PREFIX}leases")))
        running_count = sum("renewed" in lease for lease in leases)
        return {
            "queued_units": waiting_count + len(leases) - running_count,
            "running_units": running_count,
            "workers": len(self.list_nodes()),
            "result_bytes": int(self.redis.get(f"{KEY_PREFIX}result_bytes") or 0),
        }

    def count_ended_jobs(self) -> dict[tuple[str, ...], int]:
        """Return the number of jobs that have ended, by kind and status."""
        counters = self.redis.hgetall(f"{KEY_PREFIX}counters")
        return {tuple(key.decode().split()): int(count) for key, count in counters.items()}
