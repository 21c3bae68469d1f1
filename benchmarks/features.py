"""Time each feature in the library, over HTTP and in the CLI, at three input sizes.

The environment variable FEATURES is a regular expression that selects features by title.
"""

import gzip
import io
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np
from pyarrow import csv, parquet

import mining
from benchmarks import generate
from benchmarks.commands import time_command
from benchmarks.measure import (
    format_duration,
    measure_median_time,
    measure_time_and_memory,
    print_row,
    print_table_header,
    time_call,
    time_uncached_job,
)
from mining.io import synthetic
from tests.live import Service
from tests.reading import parse_upload

SCALES = (0.03, 1, 10)
SEED = 11


def generate_walk_file(format, scale, count=20_000, **shape):
    """Return `count * scale` random walks encoded as `format`. `shape` goes to the generator."""
    return generate.encode_sequences(
        generate.generate_random_walks(round(count * scale), seed=SEED, **shape), format
    )


def generate_numeric_log(scale):
    """Return a CSV log of `1000 * scale` sequences, each with three Gaussian random walks."""
    rng, sample_count = np.random.default_rng(SEED), 100
    values = rng.normal(size=(round(1000 * scale), 3, sample_count)).cumsum(2)
    rows = (
        f"{sequence},{30 * sample},series{series},{value:.2f}\n"
        for (sequence, series, sample), value in np.ndenumerate(values)
    )
    return ("sequence,time,item,value\n" + "".join(rows)).encode()


def generate_parquet_log(scale):
    """Return the synthetic game log of size `scale` as Parquet bytes."""
    parquet.write_table(
        csv.read_csv(io.BytesIO(INPUT_GENERATORS["log"](scale))), file := io.BytesIO()
    )
    return file.getvalue()


INPUT_GENERATORS = {
    **{
        format: partial(generate_walk_file, format)
        for format in ("spmf", "cspade", "json", "jsonl")
    },
    "gzip": lambda scale: gzip.compress(generate_walk_file("spmf", scale), 1),
    "long": partial(generate_walk_file, "spmf", count=300, steps=1000, items=2000),
    "wide": partial(generate_walk_file, "spmf", items=500_000),
    "runs": lambda scale: generate.encode_spmf(
        generate.generate_long_runs(round(200 * scale), 600, 30, 20, seed=SEED)
    ),
    "log": lambda scale: synthetic.generate_event_log(
        round(6000 * scale), round(30 + 150 * scale), SEED
    ),
    "parquet": generate_parquet_log,
    "levels": generate_numeric_log,
}


@dataclass
class Case:
    """One feature at one input size.

    `library` is the call to time. `http` returns its own duration in seconds. `mining_spec` is the
    request of the command `mine`, and is None if the CLI lacks the feature.
    """

    library: Callable
    http: Callable
    mining_spec: dict | None


class CaseFactory:
    """Creates `Case`s, storing each input once through `api` and as a file in `directory`."""

    def __init__(self, api, directory):
        self.api, self.directory = api, Path(directory)
        self.get_dataset = cache(self._create_dataset)

    def _create_dataset(self, input_name, scale):
        """Generate and store an input. Return (dataset name, file content, parsed dataset)."""
        name, content = f"{input_name}-{scale}", INPUT_GENERATORS[input_name](scale)
        (self.directory / name).write_bytes(content)
        self.api.upload_dataset(name, content)
        return name, content, parse_upload(content)

    def create_read_case(self, input_name, scale):
        """Return the case that parses or uploads the input `input_name` at size `scale`."""
        _, content, _ = self.get_dataset(input_name, scale)

        def time_upload():
            self.api.delete("/v1/datasets/read")
            return time_call(partial(self.api.upload_dataset, "read", content))[0]

        return Case(
            partial(parse_upload, content),
            lambda: median(time_upload() for _ in range(3)),
            {"min_support": 1, "max_items": 1},
        )

    def create_mining_case(self, input_name, scale, **spec):
        """Return the case that mines the input `input_name` at size `scale` with `spec`."""
        name, _, data = self.get_dataset(input_name, scale)
        # A small input gets a higher threshold, or nearly everything in it would be frequent.
        if "min_support" in spec and scale < 1:
            spec["min_support"] = min(0.9, spec["min_support"] * 5)
        time_job = partial(
            time_uncached_job, self.api, partial(self.api.mine_patterns, dataset=name, **spec), 3
        )
        return Case(partial(mining.mine, data, **spec), lambda: time_job()[0], spec)

    def create_export_case(self, input_name, scale, format):
        """Return the case that exports `100_000 * scale` patterns of `input_name` as `format`."""
        name, _, data = self.get_dataset(input_name, 1)
        spec = {
            "min_count": 4,
            "max_items": 4,
            "where": {"matchup": "AvB"},
            "top": round(100_000 * scale),
        }
        patterns, job = mining.mine(data, **spec), self.api.mine_patterns(dataset=name, **spec)
        export_patterns = lambda: sum(map(len, patterns.export(format)))  # noqa: E731
        url = f"{self.api.url}/v1/jobs/{job['id']}/patterns?format={format}"
        fetch = partial(subprocess.run, ["curl", "-sfo", os.devnull, url], check=True)
        return Case(export_patterns, lambda: measure_median_time(fetch, 3)[0], None)


def iter_features(factory):
    """Yield (title, input name, function from input name and scale to a `Case` of `factory`)."""
    for input_name in ("spmf", "cspade", "json", "jsonl", "gzip", "log", "parquet"):
        yield f"Read {input_name}", input_name, factory.create_read_case
    default_spec, matchup_spec = (
        {"min_support": 0.001},
        {"where": {"matchup": "AvB"}, "min_support": 0.01},
    )
    specs = {
        "PrefixSpan": ("spmf", default_spec | {"algorithm": "prefixspan"}),
        "GO-SPADE": ("runs", {"min_support": 0.1, "max_items": 4, "algorithm": "gospade"}),
        "Long sequences": ("long", {"min_support": 0.8, "max_items": 3}),
        "500,000 items": ("wide", {"min_support": 0.0005}),
        "`top`": ("spmf", {"top": 5000}),
        "`min_gap`": ("spmf", default_spec | {"min_gap": 2}),
        "`max_gap`": ("spmf", default_spec | {"max_gap": 3}),
        "`max_gap`, long": ("long", {"min_support": 0.1, "max_gap": 3}),
        "`max_span`": ("spmf", default_spec | {"max_span": 6}),
        "`contains`": ("spmf", default_spec | {"contains": ["5"]}),
        "`excludes`": ("spmf", default_spec | {"excludes": ["0", "1"]}),
        "Closed": ("spmf", default_spec | {"condense": "closed"}),
        "Maximal": ("spmf", default_spec | {"condense": "maximal"}),
        "`min_confidence`": ("spmf", default_spec | {"min_confidence": 0.3}),
        "Encoding `build`": ("log", matchup_spec),
        "With occurrences": (
            "log",
            matchup_spec | {"encoding": {"preset": "build+upgrade+occurrence"}},
        ),
        "Untimed": ("log", matchup_spec | {"encoding": {"timed": False}, "max_items": 3}),
        "Levels": ("levels", {"min_support": 0.3, "max_items": 4}),
        "`view`": ("log", matchup_spec | {"view": {"faction": "Aurin"}}),
        "By balance": ("log", matchup_spec | {"rank": "balance", "top": 100}),
        "Closed, sided": ("log", matchup_spec | {"condense": "closed"}),
    }
    for title, (input_name, spec) in specs.items():
        yield title, input_name, partial(factory.create_mining_case, **spec)
    for format in ("ndjson", "csv", "spmf"):
        yield f"Export {format}", "log", partial(factory.create_export_case, format=format)


def run_suite():
    """Print each feature's times, its memory, and its time ratio between the two largest sizes."""
    columns = "Library", "HTTP", "Command line", "MB at 1, 10", "Growth"
    print_table_header("Features at 0.03, 1 and 10 times the usual size", "Feature", *columns)
    with Service() as service, tempfile.TemporaryDirectory() as directory:
        factory = CaseFactory(service.api, directory)
        for title, input_name, create_case in iter_features(factory):
            if not re.search(os.environ.get("FEATURES", ""), title):
                continue
            cases = {scale: create_case(input_name, scale) for scale in SCALES}
            library, memory = zip(
                *(measure_time_and_memory(case.library) for case in cases.values()), strict=True
            )
            http = [case.http() for case in cases.values()]
            command = [
                time_command("mine", f"{directory}/{input_name}-{scale}", case.mining_spec)
                for scale, case in cases.items()
                if case.mining_spec
            ]
            times = (
                ", ".join(map(format_duration, durations)) for durations in (library, http, command)
            )
            print_row(title, *times, f"{memory[1]}, {memory[2]}", f"{library[2] / library[1]:.1f}")
