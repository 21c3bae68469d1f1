"""Compare closed, maximal, top-k and gap-constrained mining over HTTP with SPMF."""

from functools import partial

import mining
from benchmarks import peers
from benchmarks.measure import (
    DATA_DIRECTORY,
    format_duration,
    print_row,
    print_table_header,
    read_data_file,
    time_uncached_job,
)
from tests.live import Service

CLOSED_ALGORITHMS = {name: [None] for name in ("CloFast", "CM-ClaSP", "BIDE+", "ClaSP", "CloSpan")}
MAXIMAL_ALGORITHMS = {"VMSP": [None], "MaxSP": [None]}
MAX_GAP_ALGORITHMS = {"CM-SPAM": [None, 1, 1000, "", 2], "SPAM": [None, 1, 1000, 2]}


def build_top_k_task(k):
    """Return (mining spec, SPMF arguments by algorithm) for the `k` most frequent patterns."""
    return {"top": k}, {"TKS": [k], "TSP_nonClosed": [k]}


TASKS = {
    "balancespan/sequences-PP-30.txt": [
        ({"min_count": 3600, "condense": "closed"}, CLOSED_ALGORITHMS),
        ({"min_count": 3600, "condense": "maximal"}, MAXIMAL_ALGORITHMS),
        build_top_k_task(1000),
        ({"min_count": 2000, "max_gap": 2}, MAX_GAP_ALGORITHMS),
    ],
    "spmf/leviathan.txt": [
        ({"min_count": 120, "condense": "closed"}, CLOSED_ALGORITHMS),
        ({"min_count": 120, "condense": "maximal"}, MAXIMAL_ALGORITHMS),
        build_top_k_task(10_000),
        ({"min_count": 20, "max_gap": 2}, MAX_GAP_ALGORITHMS),
    ],
}


def run_suite():
    """Print the time of each task in `TASKS`, and that of SPMF's fastest algorithm for it."""
    columns = "Patterns", "Stratmine", "SPMF's fastest", "Its patterns", "Ratio"
    print_table_header("Condensed forms, top-k and gaps", "Data", "Spec", *columns)
    with Service() as service:
        api = service.api
        for path, tasks in TASKS.items():
            api.upload_dataset("data", read_data_file(path))
            for spec, algorithms in tasks:
                seconds, job = time_uncached_job(
                    api, partial(api.mine_patterns, dataset="data", **spec)
                )
                peer = peers.find_fastest_spmf_run(
                    mining.read(DATA_DIRECTORY / path), spec.get("min_count", 1), algorithms, 120
                )
                name = (DATA_DIRECTORY / path).stem.removeprefix("sequences-")
                spec_text = ", ".join(f"{field} {value}" for field, value in spec.items())
                ratio = round(peer.seconds / seconds)
                print_row(
                    name,
                    spec_text,
                    job["result"]["total"],
                    format_duration(seconds),
                    peer,
                    peer.pattern_count,
                    ratio,
                )
