"""Compare response times on 20,000 stored games and on millions.

The environment variable SCALE_GAMES sets the larger game count.
"""

import io
import os
import statistics
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.measure import (
    format_duration,
    get_peak_memory_mb,
    print_row,
    print_table_header,
    reset_peak_memory,
    time_call,
)
from benchmarks.scouting import time_explorer
from mining.io.synthetic import BUILDINGS, MAPS, VERSIONS
from tests.live import Service

SMALL_GAME_COUNT, LARGE_GAME_COUNT = 20_000, int(os.environ.get("SCALE_GAMES", 2_000_000))
ACTIONS_PER_GAME, BATCH_SIZE, GAMES_PER_PLAYER, DAY_COUNT = 100, 10_000, 10, 730
# The players with the lowest ids have a fixed game count, independent of the dataset size.
FREQUENT_PLAYER_COUNT, GAMES_PER_FREQUENT_PLAYER = 10, 300
APPEND_COUNT, TIMEOUT_SECONDS = 5, 90
# The log-odds of winning that each action adds if a side plays it before OPENING_SECONDS.
ACTION_EFFECTS = np.random.default_rng(0).normal(0, 0.2, sum(map(len, BUILDINGS.values())))
OPENING_SECONDS = 300


def generate_games(first_index, game_count, dataset_size):
    """Return an Arrow event log of `game_count` games, numbered from `first_index`.

    `dataset_size` sets the number of players and the date range. Games with an index of
    `dataset_size` or more all include player `p0`.
    """
    rng, game_indices = (
        np.random.default_rng(first_index),
        np.arange(first_index, first_index + game_count),
    )
    player_count = dataset_size // GAMES_PER_PLAYER
    player = rng.integers(FREQUENT_PLAYER_COUNT, player_count, (game_count, 2))
    player[player[:, 0] == player[:, 1], 1] = player_count
    has_frequent_player = (
        rng.random(game_count) < FREQUENT_PLAYER_COUNT * GAMES_PER_FREQUENT_PLAYER / dataset_size
    )
    player[has_frequent_player, 0] = rng.integers(
        FREQUENT_PLAYER_COUNT, size=has_frequent_player.sum()
    )
    player[game_indices >= dataset_size, 0] = 0
    game, turn = np.divmod(np.arange(game_count * ACTIONS_PER_GAME), ACTIONS_PER_GAME)
    side, (player_ids, player_codes) = turn % 2, np.unique(player, return_inverse=True)
    acting_player = player[game, side]
    faction, building_count = acting_player % len(BUILDINGS), len(BUILDINGS["Aurin"])
    # The building index grows with time, and 30% of offsets depend on the player.
    action_offset = np.where(
        rng.random(len(acting_player)) < 0.3,
        (acting_player + turn) % 3,
        rng.integers(8, size=len(acting_player)),
    )
    action = faction * building_count + (turn // 11 + action_offset) % building_count
    time = (turn + rng.random(len(turn))).round(1) * 15
    is_played = np.zeros((game_count, 2, len(ACTION_EFFECTS)), bool)
    in_opening = time < OPENING_SECONDS
    is_played[game[in_opening], side[in_opening], action[in_opening]] = True
    strength = player % 7 / 7 + is_played @ ACTION_EFFECTS
    winner = rng.logistic(size=game_count) < strength[:, 1] - strength[:, 0]
    relative_time = np.minimum(game_indices / dataset_size, 0.9999)[game]

    def to_dictionary_array(values, codes):
        return pa.DictionaryArray.from_arrays(codes.astype(np.int32), list(values))

    days = (np.datetime64("2025-01-01") + np.arange(DAY_COUNT, dtype="m8[D]")).astype(str)
    return pa.table(
        {
            "game": to_dictionary_array((f"g{n}" for n in game_indices), game),
            "player": to_dictionary_array(
                (f"p{n}" for n in player_ids), player_codes.reshape(-1, 2)[game, side]
            ),
            "faction": to_dictionary_array(BUILDINGS, faction),
            "result": to_dictionary_array(["loss", "win"], side == winner[game]),
            "time": time,
            "action": to_dictionary_array(
                (name for faction_buildings in BUILDINGS.values() for name in faction_buildings),
                action,
            ),
            "map": to_dictionary_array(MAPS, rng.integers(len(MAPS), size=game_count)[game]),
            "version": to_dictionary_array(VERSIONS, relative_time * len(VERSIONS)),
            "date": to_dictionary_array(days.tolist(), relative_time * DAY_COUNT),
        }
    )


def write_log(file, game_count):
    """Write `game_count` generated games to `file` as Parquet, in batches of `BATCH_SIZE`."""
    with pq.ParquetWriter(
        file, generate_games(0, 1, game_count).schema, compression="zstd"
    ) as writer:
        for first_index in range(0, game_count, BATCH_SIZE):
            writer.write_table(
                generate_games(first_index, min(BATCH_SIZE, game_count - first_index), game_count)
            )


def time_game_append(api, name, append_index, dataset_size):
    """Append game `dataset_size + append_index` to the dataset `name`, and return the seconds."""
    log = io.BytesIO()
    csv.write_csv(generate_games(dataset_size + append_index, 1, dataset_size), log)
    seconds, response = time_call(
        lambda: api.post(f"/v1/datasets/{name}/games", data=log.getvalue())
    )
    assert response.ok, response.text
    return seconds


def describe_job_duration(api, path, **body):
    """Post `body` to `path`, and return the job's duration, timeout or failure as a table cell."""
    seconds, response = time_call(
        lambda: api.post(path, params={"wait": TIMEOUT_SECONDS}, json=body)
    )
    job = response.json()
    if job.get("status") in ("queued", "running"):
        api.post(f"/v1/jobs/{job['id']}/cancel")
        return f"over {TIMEOUT_SECONDS} s"
    return (
        format_duration(seconds) if job.get("status") == "succeeded" else f"failed: {response.text}"
    )


def measure_dataset(game_count):
    """Print the times of import, appends, mining and analyses on `game_count` games."""
    print_table_header(f"{game_count:,} games of {ACTIONS_PER_GAME} actions", "What", "Measured")
    with Service() as service, tempfile.TemporaryFile() as file:
        api, processes = service.api, [service.find_child("api"), service.find_child("worker")]
        write_log(file, game_count)
        file.seek(0)
        for process in processes:
            reset_peak_memory(process)
        print_row(
            "Import", format_duration(time_call(lambda: api.upload_dataset("scale", file))[0])
        )
        print_row(
            "Peak MB in it: the API, a worker",
            ", ".join(f"{get_peak_memory_mb(p):,}" for p in processes),
        )

        def time_report():
            return time_call(lambda: api.run_analysis("scale", "player", player="p0"))[0]

        print_row("A regular's first report", format_duration(time_report()))
        rounds = [
            (time_game_append(api, "scale", n, game_count), time_report())
            for n in range(APPEND_COUNT)
        ]
        append_seconds, report_seconds = map(statistics.median, zip(*rounds, strict=True))
        print_row("Adding one game", format_duration(append_seconds))
        print_row("The regular's report after it", format_duration(report_seconds))
        spec = {"dataset": "scale", "where": {"matchup": "AvB"}, "min_support": 0.05}
        opening_duration = describe_job_duration(
            api, "/v1/jobs", encoding={"until": OPENING_SECONDS}, **spec
        )
        print_row("Mining one match-up's openings", opening_duration)
        print_row("Mining its whole games", describe_job_duration(api, "/v1/jobs", **spec))
        print_row("`openings`", describe_job_duration(api, "/v1/datasets/scale/openings"))
        print_row(
            "`explore`: first call, a step, the slowest", ", ".join(time_explorer(api, "scale"))
        )
        print_row("`imbalances`", describe_job_duration(api, "/v1/datasets/scale/imbalances"))


def run_suite():
    """Print one table for the small dataset and one for the large dataset."""
    measure_dataset(SMALL_GAME_COUNT)
    measure_dataset(LARGE_GAME_COUNT)
