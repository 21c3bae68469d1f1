"""Command line entry point. Each suite is a module with a `run_suite` function."""

import os
import platform
from importlib import import_module

import click

from mining import _engine
from mining.runtime.native import Kernel

SUITES = [
    "headline",
    "constraints",
    "repetition",
    "auto",
    "games",
    "replays",
    "serving",
    "cluster",
    "scale",
    "sql",
    "features",
    "analyses",
    "validation",
    "holding",
    "scouting",
    "drafts",
]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(suites):
    """Print the tables of each of SUITES as Markdown. Run all suites if none is named."""
    kernel = Kernel(_engine.best_kernel()).name
    print(f"{os.cpu_count()} cores, {platform.machine()} with {kernel}", flush=True)
    for suite in suites or SUITES:
        import_module(f"benchmarks.{suite}").run_suite()


main()
