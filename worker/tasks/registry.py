"""Registers the Celery tasks. A worker imports this module before it forks its pool."""

import gc

import pyarrow
import scipy.linalg
import scipy.sparse.linalg
import scipy.special  # noqa: F401
from celery import shared_task

import mining.io.readers.tables.delimited
import mining.io.readers.tables.upload  # noqa: F401
from mining.analyses import ANALYSES, load_analysis
from worker.queue.task import JobTask
from worker.tasks import ask, imports, mine

FUNCTIONS_BY_NAME = {
    "mine": mine.run_mining_job,
    "mine.shard": mine.run_shard,
    "mine.merge": mine.merge_band,
    "import": imports.run_table_import,
    "replays": imports.run_replay_import,
    "replays.assist": imports.assist_replay_import,
    "summary": imports.run_summary_job,
    **dict.fromkeys(ANALYSES, ask.run_analysis_job),
    **{
        f"{kind}.assist": ask.assist_analysis_job
        for kind in ANALYSES
        if load_analysis(kind).is_partitioned
    },
}
for name, function in FUNCTIONS_BY_NAME.items():
    shared_task(function, name=f"stratmine.{name}", base=JobTask)
# The first conversion imports more modules, including pandas if it is installed.
pyarrow.array([0]).to_numpy()
# Exempt these objects from garbage collection, which would copy their pages after a fork.
gc.freeze()
