"""Compare imports and analyses with the plain SQL that an analyst would run in DuckDB."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import duckdb
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks import datasets
from benchmarks.measure import format_duration, print_row, print_table_header, time_call
from tests.live import STRATMINE_COMMAND, Service

DRAFT_COUNT, SEASON_COPY_COUNT, ROUND_COUNT = 1_800_000, 40, 3
COPY_QUERY = "COPY (FROM '{0}') TO '{0}.copy' (FORMAT parquet)"
PICKS_QUERY = "SELECT action, count(*), count_if(result = 'win') FROM '{}' GROUP BY action"
ACTIONS_QUERY = """
SELECT faction, action, count(*), count_if(result = 'win'), median(first_time)
FROM (SELECT game, player, faction, result, action, min(time) AS first_time FROM '{}' GROUP BY ALL)
GROUP BY ALL
"""
MATCHUPS_QUERY = """
SELECT winner, loser, count(*)
FROM (
  SELECT any_value(faction) FILTER (result = 'win') AS winner,
         any_value(faction) FILTER (result = 'loss') AS loser
  FROM '{}' GROUP BY game
) GROUP BY ALL
"""


def write_files(directory):
    """Write the inputs to `directory`. Return the paths of the drafts, the CSV and its Parquet."""
    paths = [Path(directory, name) for name in ("drafts.parquet", "season.csv", "season.parquet")]
    pq.write_table(datasets.create_draft_log(DRAFT_COUNT), paths[0])
    season = datasets.create_timed_log(datasets.count_season_games() * SEASON_COPY_COUNT)
    csv.write_csv(season, paths[1], csv.WriteOptions(quoting_style="none", quoting_header="none"))
    pq.write_table(season, paths[2])
    return paths


def time_query(query, path):
    """Return the seconds of `query` on the file `path`, in a new DuckDB connection."""
    with duckdb.connect() as connection:
        return time_call(lambda: connection.execute(query.format(path)).fetchall())[0]


def time_import(api, path):
    """Return the seconds of uploading the file `path` until it is stored as a new dataset."""
    api.delete(f"/v1/datasets/{path.stem}")
    command = ["curl", "-sfT", path, f"{api.url}/v1/datasets/{path.stem}"]
    return time_call(partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True))[0]


def time_actions(service, name, is_cold):
    """Return the seconds of an uncached `actions`. With `is_cold`, the service is restarted."""
    if is_cold:
        service.stop()
        service.start()
    seconds, job = time_call(partial(service.api.run_analysis, name, "actions"))
    assert not job["cached"]
    service.api.delete(f"/v1/jobs/{job['id']}")
    return seconds


def measure_command(*command):
    """Run `command`, and return its seconds and its peak resident memory in MB."""
    # A small intermediate process, since a child's peak starts at its parent's size.
    script = "import resource, subprocess, sys, time; start = time.perf_counter();"
    script += "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    script += "print(time.perf_counter() - start, resource.getrusage(-1).ru_maxrss / 1024)"
    output = subprocess.check_output([sys.executable, "-c", script, *map(os.fspath, command)])
    return tuple(map(float, output.split()))


def compare_times(title, time_own, time_peer):
    """Print the median times of the two functions, which are called in turns, and their ratio."""
    rounds = [(time_own(), time_peer()) for _ in range(ROUND_COUNT)]
    own_seconds, peer_seconds = map(median, zip(*rounds, strict=True))
    durations = map(format_duration, (own_seconds, peer_seconds))
    print_row(title, *durations, f"{own_seconds / peer_seconds:.1f}")


def compare_commands(title, kind, query, path):
    """Like `compare_times`, for the command `kind` and for `query` in a new Python process."""
    script = "import duckdb, sys; print(duckdb.sql(sys.argv[1]).fetchall())"
    commands = [*STRATMINE_COMMAND, kind, path], [sys.executable, "-c", script, query.format(path)]
    rounds = [[measure_command(*command) for command in commands] for _ in range(ROUND_COUNT)]
    own, peer = (list(map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True))
    cells = (
        f"{format_duration(seconds)}, {megabytes:,.0f} MB" for seconds, megabytes in (own, peer)
    )
    print_row(title, *cells, f"{own[0] / peer[0]:.1f}")


def run_suite():
    """Print Stratmine's and DuckDB's median times on the same files."""
    print_table_header("Against DuckDB", "Work", "Stratmine", "DuckDB", "Times DuckDB's")
    with tempfile.TemporaryDirectory() as directory:
        drafts, season_csv, season_parquet = write_files(directory)
        with Service() as service:
            for title, path in (("the drafts' Parquet", drafts), ("the CSV log", season_csv)):
                compare_times(
                    f"Importing {title}",
                    partial(time_import, service.api, path),
                    partial(time_query, COPY_QUERY, path),
                )
            for title, is_cold in (("first call", True), ("data loaded", False)):
                compare_times(
                    f"`actions` on the stored drafts, {title}",
                    partial(time_actions, service, drafts.stem, is_cold),
                    partial(time_query, PICKS_QUERY, drafts),
                )
        compare_commands("`stratmine actions` on the CSV", "actions", ACTIONS_QUERY, season_csv)
        compare_commands(
            "`stratmine matchups` on it as Parquet", "matchups", MATCHUPS_QUERY, season_parquet
        )
