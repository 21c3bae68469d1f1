"""An invented strategy game, for the demo, tests and benchmarks. Nothing here is real data.

Players have a faction, a skill and a favourite opening. One imbalance is planted: an Aurin
player who builds a Watchtower and then a Foundry early wins 80% against Borak, until patch 1.2.
"""

import io

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from mining.runtime.array_types import Codes, FloatArray, Indices, Mask
from mining.runtime.arrays import compute_offsets, compute_row_ids

# fmt: off
BUILDINGS = {
    "Aurin": ["Citadel", "Garrison", "Mine", "Stable", "Archery", "Market", "Temple", "Wall",
              "Harbour", "Academy", "Watchtower", "Foundry"],
    "Borak": ["Warren", "Pit", "Quarry", "Kennel", "Totem", "Smokehouse", "Shrine", "Palisade",
              "Ferry", "Lodge", "Roost", "Kiln"],
    "Cyrene": ["Spire", "Portal", "Well", "Grove", "Prism", "Bazaar", "Oracle", "Ward", "Dock",
               "Library", "Beacon", "Crucible"],
}
# fmt: on
MAPS = ["Amber Dunes", "Cold Harbour", "Twin Rivers", "High Pass"]
VERSIONS = ["1.0", "1.1", "1.2"]
UPGRADES = 12
OPENINGS, OPENING_LENGTH = 4, 6
PLANTED_SHARE, PLANTED_WIN_RATE = 0.3, 0.8
_SYLLABLES = ["Ka", "Lo", "Mi", "Ren", "Tor", "Va", "Zu", "El", "Nix", "Oda"]
_AURIN, _BORAK = 0, 1
# The faction of each player in a cycle of 20.
_FACTION_CYCLE = np.repeat([0, 1, 2], [8, 7, 5])
_FIXED_VERSION = VERSIONS.index("1.2")
_BUILDING_COUNT = len(BUILDINGS["Aurin"])
# The last two buildings are the planted ones, each with the bounds of its time in seconds.
_FIRST_PLANTED_BUILDING = _BUILDING_COUNT - 2
_PLANTED_MIN_TIMES, _PLANTED_MAX_TIMES = [92, 152], [118, 178]
_OPENING_MINUTES, _OPENING_STEP_SECONDS, _LATE_ACTIONS_PER_MINUTE = 4, 40.0, 3
_SKILL_DEVIATION, _FAVOURITE_OPENING_SHARE = 0.4, 0.6
_FIRST_DAY, _DAY_COUNT = "2026-01-01", 270


def _generate_player_name(number: int) -> str:
    """Return a name with one syllable for each decimal digit of `number`."""
    return "".join(_SYLLABLES[int(digit)] for digit in f"{number:02}").capitalize()


def _generate_actions(
    rng: np.random.Generator, openings: Codes, is_planted: Mask, minutes: FloatArray
) -> tuple[Indices, Codes, FloatArray]:
    """Return the side (as 2g + s), action code and time of each action, sorted by game and time.

    The parameters have one entry for each side. A side plays its opening, the planted pair if
    `is_planted`, and then Zipf-distributed actions until `minutes`.
    """
    build_orders = np.array(
        [rng.permutation(_FIRST_PLANTED_BUILDING)[:OPENING_LENGTH] for _ in range(OPENINGS)]
    )
    mean_times = np.arange(1, OPENING_LENGTH + 1) * _OPENING_STEP_SECONDS
    planted_sides = np.flatnonzero(is_planted)
    late_counts = rng.poisson(_LATE_ACTIONS_PER_MINUTE * (minutes - _OPENING_MINUTES))
    late_sides = compute_row_ids(compute_offsets(late_counts))
    weights = 1 / (np.arange(_BUILDING_COUNT + UPGRADES) + 2)
    phases = [
        (
            np.repeat(np.arange(len(openings)), OPENING_LENGTH),
            build_orders[openings],
            mean_times * rng.normal(1, 0.15, (len(openings), OPENING_LENGTH)).clip(0.3),
        ),
        (
            np.repeat(planted_sides, 2),
            np.tile([_FIRST_PLANTED_BUILDING, _FIRST_PLANTED_BUILDING + 1], len(planted_sides)),
            rng.uniform(_PLANTED_MIN_TIMES, _PLANTED_MAX_TIMES, (len(planted_sides), 2)),
        ),
        (
            late_sides,
            rng.choice(len(weights), len(late_sides), p=weights / weights.sum()),
            rng.uniform(60 * _OPENING_MINUTES, 60 * minutes[late_sides]),
        ),
    ]
    sides, actions, times = (
        np.concatenate([array.ravel() for array in arrays]) for arrays in zip(*phases, strict=True)
    )
    order = np.lexsort((times, sides // 2))
    return sides[order], actions[order], times[order].round(1)


def generate_event_log(
    games: int = 6000, players: int = 60, seed: int = 0, first_game: int = 1
) -> bytes:
    """Return a CSV log of `games` games among `players` players, numbered from `first_game`."""
    rng = np.random.default_rng(seed)
    player = rng.integers(players, size=(games, 2))
    player[:, 1] = (player[:, 0] + rng.integers(1, players, games)) % players
    faction = _FACTION_CYCLE[player % len(_FACTION_CYCLE)]
    skill = rng.normal(0, _SKILL_DEVIATION, players)
    favourite = rng.integers(OPENINGS, size=players)
    plays_favourite = rng.random(player.shape) < _FAVOURITE_OPENING_SHARE
    opening = np.where(
        plays_favourite, favourite[player], rng.integers(OPENINGS, size=player.shape)
    )
    version = np.arange(games) * len(VERSIONS) // games
    is_eligible = (faction == _AURIN) & (faction[:, ::-1] == _BORAK)
    is_planted = is_eligible & (rng.random(player.shape) < PLANTED_SHARE)
    log_odds = np.log(PLANTED_WIN_RATE / (1 - PLANTED_WIN_RATE)) * (version < _FIXED_VERSION)
    strength = skill[player] + is_planted * log_odds[:, None]
    winner = rng.logistic(size=games) < strength[:, 1] - strength[:, 0]
    minutes = np.repeat(5 + rng.gamma(3, 3.5, games), 2)
    side, action, time = _generate_actions(rng, opening.ravel(), is_planted.ravel(), minutes)

    action_names = [
        name
        for faction_name, buildings in BUILDINGS.items()
        for name in buildings + [f"{faction_name}Tech{n + 1}" for n in range(UPGRADES)]
    ]
    player_names = list(map(_generate_player_name, range(players)))
    days = (np.datetime64(_FIRST_DAY) + np.arange(_DAY_COUNT, dtype="m8[D]")).astype(str).tolist()
    game, faction = side // 2, faction.ravel()[side]
    columns = {
        "game": _decode_values([f"g{first_game + index}" for index in range(games)], game),
        "player": _decode_values(player_names, player.ravel()[side]),
        "faction": _decode_values(list(BUILDINGS), faction),
        "result": _decode_values(["loss", "win"], (side % 2 == winner[game]).astype(int)),
        "time": time,
        "action": _decode_values(action_names, faction * (_BUILDING_COUNT + UPGRADES) + action),
        "kind": _decode_values(["building", "upgrade"], (action >= _BUILDING_COUNT).astype(int)),
        "map": _decode_values(MAPS, rng.integers(len(MAPS), size=games)[game]),
        "version": _decode_values(VERSIONS, version[game]),
        "date": _decode_values(days, game * np.int64(len(days)) // games),
    }
    log = io.BytesIO()
    csv.write_csv(
        pa.table(columns), log, csv.WriteOptions(quoting_style="none", quoting_header="none")
    )
    return log.getvalue()


def _decode_values(values: list[str], codes: Codes) -> pa.Array:
    """Return `values[codes]` as an Arrow array."""
    return pa.array(values).take(codes)
