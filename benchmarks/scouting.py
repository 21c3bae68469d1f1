"""Log-loss of the next-opening forecast, and latency of the explorer."""

import statistics
from functools import partial

import numpy as np

import mining
from benchmarks.holding import load_chess_games
from benchmarks.measure import (
    DATA_DIRECTORY,
    format_duration,
    print_row,
    print_table_header,
    read_data_file,
    time_call,
)
from mining.model.filters.selection import match_view, select_finished_games, sort_latest_first
from tests.live import Service

PLAYER_COUNT, ROUND_COUNT = 12, 4


def iter_forecast_losses(games, player):
    """Yield (forecast log-loss, match-up baseline log-loss) for each test game of `player`.

    The later half of the player's `games` is split into `ROUND_COUNT` blocks. Each block is
    predicted from all games before it (rolling-origin evaluation).
    """
    order = sort_latest_first(games, np.flatnonzero(games.finished))[::-1]
    player_indices = np.flatnonzero(
        np.isin(order, select_finished_games(games, {"player": player}).games)
    )
    side_attribute = "faction" if "faction" in games.attributes else "side"
    for test_indices in np.array_split(player_indices[len(player_indices) // 2 :], ROUND_COUNT):
        training_games = games.take(np.sort(order[: test_indices[0]]))
        for forecast in mining.player(training_games, player)["next_opening"]:
            if not forecast["faction"]:
                continue
            view = {"player": player, side_attribute: forecast["faction"]}
            view["opponent"] = {side_attribute: forecast["against"]}
            for opening in forecast["chances"]:
                game_count = match_view(games, view | {"played": opening["played"]})[
                    order[test_indices]
                ].sum()
                yield from [-np.log([opening["chance"], opening["field_share"]])] * game_count


def evaluate_forecasts():
    """Print the mean log-loss over the `PLAYER_COUNT` most frequent players of each dataset."""
    print_table_header(
        "Log-loss of the next opening", "Games", "Foretold", "`next_opening`", "The match-up's"
    )
    for name, games in (
        ("Season", mining.read(DATA_DIRECTORY / "logs/sc2-season.csv")),
        ("Chess", load_chess_games()),
    ):
        players = games.attributes["player"]
        frequent_players = [
            players.values[code] for code in np.argsort(-players.count_values())[:PLAYER_COUNT]
        ]
        losses = np.array(
            [loss for player in frequent_players for loss in iter_forecast_losses(games, player)]
        )
        print_row(name, f"{len(losses):,}", *(f"{mean:.3f}" for mean in losses.mean(0)))


def time_explorer(api, dataset, **fields):
    """Follow three lines of `dataset` for eight `explore` steps each, with the request `fields`.

    Return formatted durations: the first call, the median step and the slowest step.
    """

    def time_step(line):
        seconds, job = time_call(partial(api.run_analysis, dataset, "explore", line=line, **fields))
        return seconds, [continuation["item"] for continuation in job["result"]["next"]]

    (first_seconds, first_items), step_seconds = time_step([]), []
    for item in first_items[:3]:
        line = [item]
        for _ in range(8):
            seconds, next_items = time_step(line)
            step_seconds.append(seconds)
            line += next_items[:1]
    return map(format_duration, (first_seconds, statistics.median(step_seconds), max(step_seconds)))


def run_suite():
    """Print the forecast and explorer tables."""
    evaluate_forecasts()
    print_table_header("The explorer, through HTTP", "Games", "First call", "A step", "Slowest")
    with Service() as service:
        service.api.upload_dataset("season", read_data_file("logs/sc2-season.csv"))
        print_row("Season", *time_explorer(service.api, "season"))
