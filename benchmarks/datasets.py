"""Real games, repeated with new ids to any size, as Arrow tables."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, json

from tests.shared_data import DATA_DIRECTORY

TEAM_SIZE, DRAFT_TEAM_COUNT = 5, 200


@cache
def _read_log(path):
    """Return the CSV log at `path` with its `version` as text, and each row's game index."""
    options = csv.ConvertOptions(column_types={"version": pa.string()})
    table = csv.read_csv(DATA_DIRECTORY / path, convert_options=options)
    return table, table["game"].combine_chunks().dictionary_encode().indices.to_numpy()


def _repeat_log(path, game_count):
    """Return the first `game_count` games of the endless repetition of the log at `path`."""
    table, game_indices = _read_log(path)
    copies = []
    for first_index in range(0, game_count, game_indices.max() + 1):
        indices = game_indices + first_index
        ids = pc.binary_join_element_wise("g", pa.array(indices).cast(pa.string()), "")
        copies.append(table.set_column(0, "game", ids).filter(indices < game_count))
    return pa.concat_tables(copies)


def create_timed_log(game_count):
    """Return `game_count` games of the StarCraft II season, with a row for each action."""
    return _repeat_log("logs/sc2-season.csv", game_count)


def count_season_games():
    """Return the number of games in one copy of the season."""
    return int(_read_log("logs/sc2-season.csv")[1].max()) + 1


def create_turn_log(game_count):
    """Return `game_count` chess openings, with a row for each move."""
    return _repeat_log("logs/chess-openings.csv", game_count)


def create_draft_table(game_count):
    """Return `game_count` Dota drafts, with a row for each game and a list for each side."""
    matches = json.read_json(DATA_DIRECTORY / "corpus/dota_jsonl_2026/matches.jsonl.gz")
    matches = matches.take(np.arange(game_count) % len(matches))
    return pa.table(
        {
            "game": np.arange(game_count),
            "radiant_win": matches["rw"].cast(pa.bool_()),
            "radiant_picks": matches["r"],
            "dire_picks": matches["d"],
            "rank": matches["rank"],
        }
    )


def create_draft_log(game_count):
    """Return the games of `create_draft_table` with a row for each pick."""
    drafts = create_draft_table(game_count)
    teams = [pc.list_flatten(drafts[name]).to_numpy() for name in ("radiant_picks", "dire_picks")]
    heroes = np.hstack([team.reshape(-1, TEAM_SIZE) for team in teams]).ravel()
    game, position = np.divmod(np.arange(len(heroes)), 2 * TEAM_SIZE)
    side = position // TEAM_SIZE
    has_won = drafts["radiant_win"].to_numpy()[game] != side
    return pa.table(
        {
            "game": game,
            "side": pa.array(["radiant", "dire"]).take(side),
            "result": pa.array(["loss", "win"]).take(has_won.astype(np.int8)),
            "action": pa.array([f"hero{hero}" for hero in range(heroes.max() + 1)]).take(heroes),
            "rank": drafts["rank"].take(game),
        }
    )


def _encode_column(log, name):
    """Return the index of each row's value of the column `name`, in order of first occurrence."""
    return log[name].combine_chunks().dictionary_encode().indices.to_numpy()


def _create_names(prefix, numbers):
    """Return an Arrow array with `prefix` followed by each of `numbers`."""
    return pa.array([f"{prefix}{number}" for number in range(numbers.max() + 1)]).take(numbers)


def add_teams(log):
    """Return `log` with a generated column `team`, and also `player` if it is a draft log."""
    if "player" in log.column_names:
        teams = _encode_column(log, "player") // TEAM_SIZE
        return log.append_column("team", _create_names("Team", teams))
    game_count = len(log) // (2 * TEAM_SIZE)
    # The second team is at a nonzero offset from the first.
    offsets = np.random.default_rng(0).integers(1, DRAFT_TEAM_COUNT, (game_count, 2))
    teams = (offsets.cumsum(1) % DRAFT_TEAM_COUNT).repeat(TEAM_SIZE)
    players = teams * TEAM_SIZE + np.arange(len(log)) % TEAM_SIZE
    log = log.append_column("player", _create_names("Player", players))
    return log.append_column("team", _create_names("Team", teams))


def add_periods(log):
    """Return `log` with a column `period`: `early` in the first half of its games, else `late`."""
    game_indices = _encode_column(log, "game")
    is_late = (2 * game_indices > game_indices.max()).astype(np.int8)
    return log.append_column("period", pa.array(["early", "late"]).take(is_late))
