"""Compare GO-SPADE with SPADE on repetitive data: Figure 5 of Leleu et al., and long runs."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

import mining
from benchmarks import generate, peers
from benchmarks.measure import (
    format_duration,
    measure_median_time,
    print_row,
    print_table_header,
    time_uncached_job,
)
from mining.runtime.native import Kernel
from mining.search.run import Tuning
from tests.live import Service

PLOT_PATH = Path(__file__).parents[1] / "docs/repetition.png"
JOIN_VARIANTS = {
    "SPADE": Tuning(Kernel.NO_MATRIX, merge_runs=False),
    "GO-SPADE": Tuning(Kernel.NO_MATRIX),
}
SUPPORTS = [0.025, 0.05, 0.075]
REPETITION_COUNTS = range(6)


def time_join_variant(data, variant, repeat_count, **spec):
    """Mine `data` with `spec` and `JOIN_VARIANTS[variant]`. Return (median seconds, patterns)."""
    mine = partial(mining.mine, data, algorithm="gospade", tuning=JOIN_VARIANTS[variant], **spec)
    return measure_median_time(mine, repeat_count)


def plot_figure_5():
    """Print mining times by repetition count, and plot them with list sizes to `PLOT_PATH`."""
    base = generate.generate_baskets()
    datasets = [
        generate.add_repetitions(base, repetition_count) for repetition_count in REPETITION_COUNTS
    ]
    figure = Figure((9, 3.4), layout="constrained")
    size_axes, time_axes = figure.subplots(1, 2)
    run_counts = [len(data.item) for data in datasets]
    occurrence_counts = [len(data.item) * data.mean_run_length for data in datasets]
    size_axes.build_plot(REPETITION_COUNTS, occurrence_counts, "k--s", label="SPADE")
    size_axes.build_plot(REPETITION_COUNTS, run_counts, "k-o", label="GO-SPADE")
    columns = "Patterns", "SPADE", "GO-SPADE", "GO-SPADE for each pattern, against 0"
    print_table_header("Figure 5", "min_support", "Repetition", *columns)
    for color_index, support in enumerate(SUPPORTS):
        seconds = {}
        for name, style in zip(JOIN_VARIANTS, ("--s", "-o"), strict=True):
            results = [time_join_variant(data, name, 5, min_support=support) for data in datasets]
            seconds[name], counts = (
                [s for s, _ in results],
                [len(patterns) for _, patterns in results],
            )
            time_axes.semilogy(
                REPETITION_COUNTS,
                seconds[name],
                f"C{color_index}{style}",
                label=f"{name} {support:.1%}",
            )
        seconds_per_pattern = [
            s / count for s, count in zip(seconds["GO-SPADE"], counts, strict=True)
        ]
        for i in (0, 5):
            durations = [format_duration(seconds[name][i]) for name in JOIN_VARIANTS]
            print_row(
                support,
                i,
                counts[i],
                *durations,
                f"{seconds_per_pattern[i] / seconds_per_pattern[0]:.2f}",
            )
    size_axes.set(xlabel="Repetition", ylabel="Entries in the items' lists", ylim=0)
    time_axes.set(xlabel="Repetition", ylabel="Seconds")
    size_axes.legend()
    time_axes.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(PLOT_PATH, dpi=90)


def measure_long_runs():
    """Print the times of GO-SPADE, SPADE, cSPADE and SPMF on sequences with long runs."""
    data, spec = generate.generate_long_runs(), {"min_support": 0.5, "max_items": 4}
    print_table_header("Long runs", "Miner", "Patterns", "Time", "Against GO-SPADE")
    seconds, expected_patterns = time_join_variant(data, "GO-SPADE", 3, **spec)
    print_row("GO-SPADE", len(expected_patterns), format_duration(seconds), "")
    variants = {
        "GO-SPADE, runs ten times as long": time_join_variant(
            generate.generate_long_runs(stretch=10), "GO-SPADE", 3, **spec
        ),
        "SPADE": time_join_variant(data, "SPADE", 1, **spec),
    }
    for name, (variant_seconds, patterns) in variants.items():
        assert len(patterns) == len(expected_patterns)
        print_row(
            name,
            len(patterns),
            format_duration(variant_seconds),
            f"{variant_seconds / seconds:.1f}",
        )
    with Service() as service:
        service.api.upload_dataset("runs", generate.encode_spmf(data))
        http_seconds, job = time_uncached_job(
            service.api, partial(service.api.mine_patterns, dataset="runs", **spec), 3
        )
    print_row(
        "`auto`, through HTTP",
        job["result"]["total"],
        format_duration(http_seconds),
        f"{http_seconds / seconds:.1f}",
    )
    # Kill another miner once it is 100 times slower.
    timeout_seconds, min_count = 100 * http_seconds, len(data) // 2
    spmf_algorithms = {"CM-SPAM": [None, 1, 4], "PrefixSpan": [None, 4]}
    for peer in (
        peers.run_cspade(data, min_count, timeout_seconds, "-z 4"),
        peers.find_fastest_spmf_run(data, min_count, spmf_algorithms, timeout_seconds),
    ):
        assert peer.pattern_count in (None, len(expected_patterns))
        print_row(
            peer.name,
            peer.pattern_count or "stopped",
            format_duration(peer.seconds),
            round(peer.seconds / seconds),
        )


def run_suite():
    """Print both tables and overwrite the plot at `PLOT_PATH`."""
    plot_figure_5()
    measure_long_runs()
