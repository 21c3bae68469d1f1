"""Compare `algorithm: auto` with the faster of PrefixSpan and GO-SPADE, in the library."""

from functools import partial

import mining
from benchmarks import constraints, generate, headline
from benchmarks.measure import (
    DATA_DIRECTORY,
    format_duration,
    measure_median_time,
    print_row,
    print_table_header,
)
from mining.search.run import choose_algorithm
from mining.search.spec import MiningSpec


def iter_workloads():
    """Yield (title, sequences, mining spec) for each real and synthetic workload."""
    for group in headline.WORKLOADS.values():
        for name, path, min_count in group:
            yield name, mining.read(DATA_DIRECTORY / path), {"min_count": min_count}
    for path, tasks in constraints.TASKS.items():
        for spec, _ in tasks:
            name, (field, value) = (
                (DATA_DIRECTORY / path).stem.removeprefix("sequences-"),
                [*spec.items()][-1],
            )
            yield f"{name}, {field} {value}", mining.read(DATA_DIRECTORY / path), spec
    yield (
        "Figure 5",
        generate.add_repetitions(generate.generate_baskets(), 5),
        {"min_support": 0.025},
    )
    for run_length in (2, 5, 10, 20, 50):
        data = generate.generate_long_runs(steps=100 * run_length, run=run_length)
        yield f"runs of {run_length}", data, {"min_support": 0.5, "max_items": 4}
        yield (
            f"runs of {run_length}, max_gap",
            data,
            {"min_support": 0.1, "max_items": 4, "max_gap": 2 * run_length},
        )


def run_suite():
    """Print both algorithms' times, and the ratio of the selected one's to the faster one's."""
    print_table_header(
        "The choice of algorithm", "Workload", "prefixspan", "gospade", "auto", "Against the better"
    )
    for name, data, spec in iter_workloads():
        seconds = {
            algorithm: measure_median_time(
                partial(mining.mine, data, algorithm=algorithm, **spec), 3
            )[0]
            for algorithm in ("prefixspan", "gospade")
        }
        selected_algorithm = choose_algorithm(data, MiningSpec())
        print_row(
            name,
            *map(format_duration, seconds.values()),
            selected_algorithm,
            f"{seconds[selected_algorithm] / min(seconds.values()):.2f}",
        )
