"""A worker whose jobs ignore stop requests. Its argument is the pool's start method."""

import sys

from worker import main
from worker.queue.context import TaskContext

LOADING, WORKING = 1001, 1002
load_dataset = TaskContext.load_dataset


def hang_or_load_dataset(context):
    """Hang in the phase that the spec's `top` names, LOADING or WORKING, or else load the data."""
    phase = context.job.decode_field("spec").get("top")
    if phase == WORKING:
        context.mark_loaded()
    if phase in (LOADING, WORKING):
        sum(range(10**15))  # One C call, which holds the GIL and defers signal handlers.
    return load_dataset(context)


# A spawned pool process imports the main module as __mp_main__.
if __name__ in ("__main__", "__mp_main__"):
    TaskContext.load_dataset = hang_or_load_dataset
if __name__ == "__main__":
    main.START_METHOD = sys.argv[1]
    main.run_worker()
