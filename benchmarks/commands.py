"""Runs and times `stratmine` commands, for the suites `features` and `analyses`."""

import json
import subprocess
from functools import partial

from benchmarks.measure import time_call
from tests.live import STRATMINE_COMMAND

POSITIONAL_FIELDS, REPEATED_FIELDS = ("player", "team"), ("contains", "excludes", "line")


def format_arguments(fields):
    """Convert the request `fields` to CLI arguments, with one flag per element of a list option."""

    def format_argument(field, value):
        text = value if isinstance(value, str) else json.dumps(value)
        return text if field in POSITIONAL_FIELDS else f"--{field.replace('_', '-')}={text}"

    return [
        format_argument(field, element)
        for field, value in fields.items()
        for element in (value if field in REPEATED_FIELDS else [value])
    ]


def time_command(name, path, fields, timeout_seconds=None):
    """Return the seconds that the command `name` takes on the file `path` with `fields`."""
    command = [*STRATMINE_COMMAND, name, path, *format_arguments(fields), "--format=csv"]
    options = {"stdout": subprocess.DEVNULL, "check": True, "timeout": timeout_seconds}
    return time_call(partial(subprocess.run, command, **options))[0]
