"""What a task is given, and what it returns."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from mining.model.games.table import Dataset
from mining.model.sequences import Sequences
from mining.runtime.limits import SHRINK_JOB_ADVICE, Budget
from mining.schema.records import Json
from mining.schema.serialization import decode_json, serialize
from worker.errors import DataDeleted
from worker.keys import KEY_PREFIX
from worker.queue.jobs import Job
from worker.queue.pool import TaskMonitor, read_resident_bytes
from worker.storage.manifests import compute_cache_key
from worker.store import Store

_ADVICE_BY_KIND = {
    "mine": SHRINK_JOB_ADVICE,
    "replays": "Send fewer replays at once.",
    "import": "Send the file in parts.",
}


class TaskStopped(Exception):
    """The task has lost its lease: its job has ended, or it will be sent again."""


class Lease(NamedTuple):
    """The right to run `task` ("JOB/ROLE"). `token` is the id of its Celery message."""

    store: Store
    task: str
    token: str

    @property
    def job_id(self) -> str:
        return self.task.partition("/")[0]

    def run_action(self, action: str, payload: bytes = b"", /, **arguments: Any) -> Any:
        """Run a Lua action that has no effect unless this lease is current."""
        arguments |= {"id": self.job_id, "task": self.task, "token": self.token}
        return self.store.jobs.run_action(action, payload, **arguments)


class Output(NamedTuple):
    """An intermediate output of a job: a JSON value, and the key of its blob."""

    value: Json
    blob: str


@dataclass(frozen=True)
class Outcome:
    """A job's result. Its patterns are in `blob` (key and size), or in the named outputs."""

    result: object
    blob: tuple[str, int] = ("", 0)
    output_names: list[str] = field(default_factory=list)


def create_job_budget(store: Store, job: Job) -> Budget:
    """Return the limits of `job`, whose clock includes the time of its earlier tasks."""
    budget = store.settings.create_budget()
    return replace(
        budget,
        started=budget.started - float(job.fields.get("spent", 0)),
        advice=_ADVICE_BY_KIND.get(job.kind, "Ask about fewer games or patterns at once."),
    )


class TaskContext:
    """A running task's job, limits and lease."""

    def __init__(self, lease: Lease, job: Job, monitor: TaskMonitor) -> None:
        self.lease, self.job, self.monitor, self.store = lease, job, monitor, lease.store
        self.budget = replace(create_job_budget(lease.store, job), on_progress=self._on_progress)

    def _on_progress(self, fraction: float) -> None:
        if self.monitor.stopped_token == self.monitor.token:
            raise TaskStopped
        self.monitor.progress = max(self.monitor.progress, fraction)

    def load_dataset(self) -> Dataset:
        """Return the job's data as it was when the job was submitted."""
        source, datasets = self.job.decode_field("input"), self.store.datasets
        if "blob" in source:
            return Sequences.from_bytes(self.store.blobs.read_blob(source["blob"]))
        manifest = datasets.manifests.read_cached_manifest(source["dataset"], source["number"])
        # After a restore, the number may belong to other data than the job's id says.
        if not manifest or compute_cache_key(manifest) != source.get("cache_key"):
            raise DataDeleted
        return datasets.load_dataset(manifest)

    def mark_loaded(self) -> None:
        """Start the quick lane's clock and the memory limit, which exclude loading the dataset."""
        self.monitor.loaded_at = time.monotonic()
        # The engine enforces the limit of a mining job.
        if self.job.kind != "mine" and (resident_bytes := read_resident_bytes(self.monitor.pid)):
            self.monitor.max_resident_bytes = resident_bytes + self.budget.memory_bytes

    def forbid_cancel(self) -> None:
        """Make the job uncancelable, or raise TaskStopped if it has ended."""
        if self.lease.run_action("forbid_cancel") is None:
            raise TaskStopped

    def store_output(self, name: str, value: object, blob: tuple[str, int]) -> None:
        """Keep `value` and `blob` (key and size) for the job's other tasks, as `name`."""
        arguments = {"name": name, "blob": blob[0], "bytes": blob[1]}
        if not self.lease.run_action("store_output", serialize(value), **arguments):
            self.store.blobs.delete_blobs(blob[0])
            raise TaskStopped

    def read_outputs(self) -> dict[str, Output]:
        """Return the outputs that the job's tasks have stored, sorted by name."""
        entries = self.store.jobs.redis.hgetall(f"{KEY_PREFIX}outputs:{self.job.id}")
        outputs = {name.decode(): decode_json(entries[name]) for name in sorted(entries)}
        return {
            name: Output(decode_json(output["json"].encode()), output["blob"])
            for name, output in outputs.items()
        }
