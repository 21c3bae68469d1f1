"""Run other miners, cSPADE and SPMF, on the same sequences.

The environment variable CSPADE names the directory of cSPADE's executables. `make peers` installs
SPMF.
"""

import os
import signal
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measure import format_duration, time_call

PEER_VENV = Path(__file__).parents[1] / ".venv-peers"
DEFAULT_TIMEOUT_SECONDS = 600


@dataclass
class PeerRun:
    """One run of another miner. `pattern_count` is None if it was killed at `seconds`."""

    name: str
    seconds: float
    pattern_count: int | None

    def __str__(self):
        prefix = "> " if self.pattern_count is None else ""
        return f"{self.name} {prefix}{format_duration(self.seconds)}"


def _iter_numbered_steps(sequences):
    """Return each non-empty sequence as a list of (time, 1-based item ids)."""
    rows = (sequences.get_steps(index) for index in np.flatnonzero(np.diff(sequences.offsets)))
    item_ids = sequences.alphabet.codes_by_name
    return ([(t, [item_ids[name] + 1 for name in step]) for t, step in row] for row in rows)


def _join_ids(ids):
    return " ".join(map(str, ids))


def _compute_min_support(sequences, min_count):
    """Convert `min_count` to a fraction of the non-empty `sequences` that rounds up to it."""
    return (min_count - 0.5) / np.count_nonzero(np.diff(sequences.offsets))


def _time_process(command, directory, timeout_seconds):
    """Run `command` in `directory`, and kill its process group after `timeout_seconds`.

    Return (wall-clock seconds, whether it completed).
    """
    discard_output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, cwd=directory, start_new_session=True, **discard_output
    ) as process:
        timer = threading.Timer(timeout_seconds, os.killpg, [process.pid, signal.SIGKILL])
        timer.start()
        seconds, (_, status) = time_call(lambda: os.waitpid(process.pid, 0))
        timer.cancel()
    assert status == 0 or os.WIFSIGNALED(status), f"{command} failed"
    return seconds, status == 0


def run_cspade(sequences, min_count, timeout_seconds=DEFAULT_TIMEOUT_SECONDS, flags=""):
    """Mine `sequences` at `min_count` with cSPADE and the extra `flags`, and return a `PeerRun`.

    The time covers transposition, search and output, but not conversion to its binary input.
    """
    bin_directory, min_support = (
        Path(os.environ["CSPADE"]).resolve(),
        _compute_min_support(sequences, min_count),
    )
    lines = (
        f"{number} {time - row[0][0] + 1} {len(ids)} {_join_ids(sorted(ids))}\n"
        for number, row in enumerate(_iter_numbered_steps(sequences), 1)
        for time, ids in row
    )
    with tempfile.TemporaryDirectory() as directory:

        def run_script(script):
            return _time_process(
                ["sh", "-ec", f'PATH="$0"; {script}', bin_directory], directory, timeout_seconds
            )

        Path(directory, "d.asc").write_text("".join(lines))
        run_script("makebin d.asc d.data; getconf -i d -o d")
        seconds, is_complete = run_script(
            f"exttpose -i d -o d -p 1 -l -x -s {min_support}; "
            f"spade -i d -s {min_support} -r -e 1 -o {flags} > found"
        )
        pattern_count = (
            Path(directory, "found").read_bytes().count(b" -- ") if is_complete else None
        )
    return PeerRun("cSPADE", seconds, pattern_count)


def find_fastest_spmf_run(
    sequences, min_count, algorithms, timeout_seconds=DEFAULT_TIMEOUT_SECONDS
):
    """Mine `sequences` at `min_count` with SPMF's `algorithms`, and return the fastest `PeerRun`.

    `algorithms` maps each name to its arguments, where None stands for the minimum support. An
    algorithm is killed after `timeout_seconds`, or once it is slower than an earlier one.
    """
    [jar] = PEER_VENV.glob("lib/*/site-packages/spmf/binaries/spmf.jar")
    runs = []
    with tempfile.TemporaryDirectory() as directory:
        rows = (
            "".join(f"{_join_ids(ids)} -1 " for _, ids in row)
            for row in _iter_numbered_steps(sequences)
        )
        Path(directory, "input").write_text("".join(f"{row}-2\n" for row in rows))
        for name, arguments in algorithms.items():
            values = [
                _compute_min_support(sequences, min_count) if a is None else a for a in arguments
            ]
            command = [
                "java",
                "-Xmx12g",
                "-jar",
                jar,
                "run",
                name,
                "input",
                name,
                *map(str, values),
            ]
            seconds, is_complete = _time_process(command, directory, timeout_seconds)
            pattern_count = Path(directory, name).read_text().count("#SUP") if is_complete else None
            runs.append(PeerRun(name, seconds, pattern_count))
            timeout_seconds = min(timeout_seconds, seconds)
    return min(runs, key=lambda run: (run.pattern_count is None, run.seconds))
