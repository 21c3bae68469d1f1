"""Time uploads, mining and analyses over HTTP on a real season and on 90,000 synthetic games."""

import itertools
from functools import partial

import mining
from benchmarks import peers
from benchmarks.measure import (
    format_duration,
    measure_median_time,
    print_row,
    print_table_header,
    read_data_file,
    time_call,
    time_uncached_job,
)
from mining.io import synthetic
from mining.schema.serialization import encode_json
from tests.live import Service
from tests.reading import parse_upload

OCCURRENCE_ENCODING = {"preset": "build+upgrade+occurrence"}
_event_times = itertools.count(1)


def to_step_lists(sequences):
    """Convert `sequences` to the JSON upload format: one list of {time, items} per sequence."""
    rows = map(sequences.get_steps, range(len(sequences)))
    return [[{"time": time, "items": items} for time, items in steps] for steps in rows]


def measure_season(api):
    """Print the times of mining, a player report and `predict` on the real season."""
    api.upload_dataset("season", read_data_file("logs/sc2-season.csv"))
    bunker_spec = {
        "where": {"matchup": "TvZ"},
        "encoding": OCCURRENCE_ENCODING,
        "contains": ["Bunker"],
    }
    seconds, job = time_uncached_job(
        api,
        partial(
            api.mine_patterns, dataset="season", min_support=0.01, rank="balance", **bunker_spec
        ),
    )
    print_row(
        f"Season: TvZ's {job['result']['total']:,} Bunker patterns at 1%", format_duration(seconds)
    )
    run_analysis = partial(api.run_analysis, "season")
    print_row(
        "Season: Serral's report",
        format_duration(
            time_uncached_job(api, partial(run_analysis, "player", player="Serral"))[0]
        ),
    )

    def predict_uncached():
        return run_analysis(
            "predict", events=[{"side": "+", "time": next(_event_times), "action": "Barracks"}]
        )

    first_seconds, later_seconds = (
        time_call(predict_uncached)[0],
        measure_median_time(predict_uncached, 20)[0],
    )
    print_row(
        "Season: `predict`, first and later",
        f"{format_duration(first_seconds)}, {format_duration(later_seconds)}",
    )


def measure_corpus(api):
    """Print the times of upload, encoding, mining, reports and appends on 90,000 games."""
    log = synthetic.generate_event_log(90_000, players=2000, seed=4)
    seconds = time_call(lambda: api.upload_dataset("corpus", log))[0]
    print_row(
        f"Corpus: upload of 90,000 games, {len(log) / 1e6:.0f} MB",
        f"{len(log) / 1e6 / seconds:.0f} MB/s",
    )
    spec = {"where": {"matchup": "AvB"}, "encoding": OCCURRENCE_ENCODING}
    seconds, encoded = measure_median_time(partial(mining.encode, parse_upload(log), **spec))
    size = f"{len(encoded):,} games and {len(encoded.names):,} items"
    print_row(f"Corpus: encoding a match-up of {size}, in the library", format_duration(seconds))
    mine = partial(api.mine_patterns, min_support=0.01, duals="keep")
    encode_and_mine_seconds = time_uncached_job(api, partial(mine, dataset="corpus", **spec))[0]
    api.upload_dataset("encoded", encode_json({"sequences": to_step_lists(encoded)}))
    seconds, job = time_uncached_job(api, partial(mine, dataset="encoded"), 9)
    min_count, total = job["spec"]["min_count"], job["result"]["total"]
    peer = peers.run_cspade(encoded, min_count)
    assert peer.pattern_count == total
    for label, job_seconds in (
        (f"mining those sequences at 1%, {total:,} patterns", seconds),
        ("both in one job", encode_and_mine_seconds),
    ):
        print_row(
            f"Corpus: {label}",
            f"{format_duration(job_seconds)}, {peer.seconds / job_seconds:.0f} times cSPADE",
        )
    run_report = partial(api.run_analysis, "corpus", "player", player="Kami")
    first_seconds, job = time_call(run_report)
    api.delete(f"/v1/jobs/{job['id']}")
    later_seconds = time_uncached_job(api, run_report)[0]
    print_row(
        "Corpus: a player's report, first and later",
        f"{format_duration(first_seconds)}, {format_duration(later_seconds)}",
    )
    games = [synthetic.generate_event_log(1, seed=n, first_game=100_000 + n) for n in range(9)]
    append_game = lambda: api.post("/v1/datasets/corpus/games", data=games.pop()).raise_for_status()  # noqa: E731
    print_row(
        "Corpus: appending one game",
        format_duration(measure_median_time(append_game, len(games))[0]),
    )
    print_row(
        "Corpus: a player's report just after that", format_duration(time_call(run_report)[0])
    )


def run_suite():
    """Print the measurements of the season and the corpus as one table."""
    print_table_header("Games", "What", "Measured")
    with Service() as service:
        for measure in (measure_season, measure_corpus):
            measure(service.api)
