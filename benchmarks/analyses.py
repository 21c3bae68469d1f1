"""Time every analysis, and mining by edge, on three kinds of games through three interfaces.

A cold call is the first one: in the library on a new copy of the games, and over HTTP the first
of its analysis on the dataset. A warm call may reuse fitted models, but never a stored result.

Environment variables, of which the first four are comma-separated lists:

    ANALYSES              keys of `mining.analyses.ANALYSES`, and `edge`
    ANALYSES_KINDS        timed, turns, drafts
    ANALYSES_INTERFACES   library, http, cli
    ANALYSES_SIZES        game counts, by default 20000,200000
    ANALYSES_TIMEOUT      the seconds after which a call is cancelled, by default 30
"""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

import mining
from benchmarks import datasets
from benchmarks.commands import time_command
from benchmarks.measure import format_duration, print_row, print_table_header, time_call
from mining.analyses import ANALYSES, get_function_name
from tests.live import Service

TIMEOUT_SECONDS = int(os.environ.get("ANALYSES_TIMEOUT", 30))
# A warm call that takes over SLOW_CALL_SECONDS is not repeated.
WARM_CALL_COUNT, SLOW_CALL_SECONDS = 3, 2
# For each kind of game: the function that creates its log, and a frequent action of each side.
GAME_KINDS = {
    "timed": (datasets.create_timed_log, "Barracks", "Hatchery"),
    "turns": (datasets.create_turn_log, "e4", "c5"),
    "drafts": (datasets.create_draft_log, "hero14", "hero8"),
}
INTERFACE_TITLES = {"library": "Library", "http": "HTTP", "cli": "Command line"}


class CallError(Exception):
    """A call failed. The message is its error code."""


def read_list_variable(name, choices):
    """Return the elements of `choices` that the environment variable `name` lists, or all."""
    selected = os.environ[name].split(",") if os.environ.get(name) else list(choices)
    if unknown := set(selected) - set(choices):
        raise SystemExit(f"{name} has {', '.join(unknown)}. Choose from {', '.join(choices)}.")
    return selected


def find_most_frequent(column):
    """Return the most frequent value of the Arrow `column`."""
    values, counts = pc.value_counts(column).flatten()
    return values[int(np.argmax(counts))].as_py()


def create_requests(kind, log):
    """Return the request fields of each analysis that needs some, for a `log` of `kind`."""
    _, action, reply = GAME_KINDS[kind]
    times = ({}, {}) if kind == "drafts" else ({"time": 1}, {"time": 2})
    events = [{"side": "+", "action": action} | times[0], {"side": "-", "action": reply} | times[1]]
    return {
        "score": {"patterns": [[[f"{action}+"]], [[f"{action}+"], [f"{reply}-"]]]},
        "matchups": {"by": "period"},
        "explore": {"line": [f"{action}+"]},
        "player": {"player": find_most_frequent(log["player"])},
        "team": {"team": find_most_frequent(log["team"])},
        "compare": {"a": {"period": "early"}, "b": {"period": "late"}},
        "predict": {"events": events},
        "recommendations": {"events": events},
        "edge": {"rank": "edge", "top": 10},
    }


@dataclass
class Input:
    """A Parquet log at `path`, which is also the dataset `path.stem` if HTTP is timed."""

    path: Path
    requests: dict

    @classmethod
    def create(cls, directory, kind, game_count):
        """Write `game_count` games of `kind` to a file in `directory`."""
        log = datasets.add_periods(datasets.add_teams(GAME_KINDS[kind][0](game_count)))
        pq.write_table(log, path := Path(directory, f"{kind}-{game_count}.parquet"))
        return cls(path, create_requests(kind, log))

    @cached_property
    def games(self):
        return mining.read(self.path)


def time_cold_and_warm(time_once):
    """Return the seconds of the first call of `time_once`, and the median of further calls."""
    cold_seconds, warm_seconds = time_once(), [time_once()]
    if warm_seconds[0] <= SLOW_CALL_SECONDS:
        warm_seconds += [time_once() for _ in range(WARM_CALL_COUNT - 1)]
    return cold_seconds, median(warm_seconds)


def time_library(source, analysis, fields):
    """Return the cold and warm seconds of the library function of `analysis`."""
    function = mining.mine if analysis == "edge" else getattr(mining, get_function_name(analysis))
    games = source.games.take(np.arange(len(source.games)))

    def time_once():
        budget = mining.Budget(seconds=TIMEOUT_SECONDS)
        return time_call(partial(function, games, budget=budget, **fields))[0]

    return time_cold_and_warm(time_once)


def time_http(api, source, analysis, fields):
    """Return the cold and warm seconds from the request of `analysis` to its finished job."""
    dataset_url, query = f"/v1/datasets/{source.path.stem}", {"wait": TIMEOUT_SECONDS}
    if analysis == "edge":
        send = partial(api.post, "/v1/jobs", json=fields | {"dataset": source.path.stem})
    elif analysis in ("player", "team"):
        send = partial(api.get, f"{dataset_url}/{analysis}s/{fields[analysis]}/patterns")
    else:
        send = partial(api.post, f"{dataset_url}/{analysis}", json=fields)

    def time_once():
        seconds, response = time_call(partial(send, params=query))
        job = response.json()
        if not response.ok:
            raise CallError(job["code"])
        if job["status"] in ("queued", "running"):
            api.post(f"/v1/jobs/{job['id']}/cancel")
            raise CallError("timeout")
        api.delete(f"/v1/jobs/{job['id']}")
        if job["status"] != "succeeded" or job["cached"]:
            raise CallError("cached" if job["cached"] else job["error"]["code"])
        return seconds

    return time_cold_and_warm(time_once)


def time_cli(source, analysis, fields):
    """Return, as a tuple of one, the seconds of a command that also reads the Parquet file."""
    name = "mine" if analysis == "edge" else analysis
    try:
        return (time_command(name, source.path, fields, TIMEOUT_SECONDS),)
    except subprocess.TimeoutExpired:
        raise CallError("timeout") from None
    except subprocess.CalledProcessError as error:
        raise CallError(f"exit status {error.returncode}") from None


def measure_cells(time_interface, sources, analysis):
    """Return a table cell for each of `sources`, and one for the growth between the last two."""
    cells, durations = [], []
    for source in sources:
        try:
            durations.append(time_interface(source, analysis, source.requests.get(analysis, {})))
            cells.append(", ".join(map(format_duration, durations[-1])))
        except Exception as error:  # No failure may end the suite.
            durations.append(())
            is_code = isinstance(error, CallError)
            cells.append(str(error) if is_code else getattr(error, "code", type(error).__name__))
    pairs = zip(*durations[-2:], strict=False) if len(durations) > 1 else ()
    return [*cells, ", ".join(f"{large / small:.1f}" for small, large in pairs)]


def measure_kind(kind, analyses, interfaces, sizes):
    """Print the table of the games of `kind`, with a row for each of `analyses`."""
    columns = [
        column
        for interface in interfaces
        for column in (*(f"{INTERFACE_TITLES[interface]}, {size:,}" for size in sizes), "Growth")
    ]
    print_table_header(f"Analyses on {kind} games: cold, warm", "Analysis", *columns)
    with Service() as service, tempfile.TemporaryDirectory() as directory:
        sources = [Input.create(directory, kind, size) for size in sizes]
        for source in sources if "http" in interfaces else ():
            service.api.upload_dataset(source.path.stem, source.path.read_bytes())
        timers = {"library": time_library, "http": partial(time_http, service.api), "cli": time_cli}
        for analysis in analyses:
            if analysis != "recommendations" or kind == "drafts":
                groups = (measure_cells(timers[name], sources, analysis) for name in interfaces)
                title = "Mining by edge" if analysis == "edge" else f"`{analysis}`"
                print_row(title, *(cell for cells in groups for cell in cells))


def run_suite():
    """Print a table for each kind of game."""
    analyses = read_list_variable("ANALYSES", [*ANALYSES, "edge"])
    interfaces = read_list_variable("ANALYSES_INTERFACES", INTERFACE_TITLES)
    sizes = list(map(int, os.environ.get("ANALYSES_SIZES", "20000,200000").split(",")))
    for kind in read_list_variable("ANALYSES_KINDS", GAME_KINDS):
        measure_kind(kind, analyses, interfaces, sizes)
