"""Generated games with teams, for the tests of team and player reports."""

import random

import pandas as pd

import mining

ROLES = "top", "mid", "bot"
TEAM_COUNT = 6
_COLUMNS = "game", "side", "result", "team", "player", "role", "kind", "action", "version", "league"


def add_team_column(log):
    """Return the CSV `log` with a `team` named after each player's initial, such as "Team K"."""
    header, *rows = log.decode().splitlines()
    index = header.split(",").index("player")
    lines = [f"{row},Team {row.split(',')[index][0]}" for row in rows]
    return "\n".join([f"{header},team", *lines]).encode()


def generate_league_rows(seed, game_count):
    """Return a row for each pick and ban. Team0 wins 80% of its decided games, and has substitutes.

    Only games without Team0 are on version 1.2 or in the league Minor.
    """
    rng, rows = random.Random(seed), []
    for game in range(game_count):
        teams = sorted(rng.sample(range(TEAM_COUNT), 2))
        results = ["win", "loss"] if rng.random() < (0.5 if teams[0] else 0.8) else ["loss", "win"]
        if rng.random() < 0.1:
            results = ["draw", "draw"]
        version = rng.choice(["1.0", "1.1", "1.2"][: 3 if teams[0] else 2])
        league = rng.choice(["Major", "Minor"][: 2 if teams[0] else 1])
        heroes = [f"Hero{index}" for index in rng.sample(range(14), 10)]
        for team, seat, result in zip(teams, rng.sample(["blue", "red"], 2), results, strict=True):
            side = f"g{game}", seat, result, f"Team{team}"
            players = [f"P{team}{letter}" for letter in "abc"]
            if rng.random() < 0.2:
                players = rng.sample([*players, f"P{team}d"], 3)
            for player, role in zip(players, ROLES, strict=True):
                rows.append((*side, player, role, "pick", heroes.pop(), version, league))
            for _ in range(rng.randrange(3)):
                rows.append((*side, "", "", "ban", heroes.pop(), version, league))
    return pd.DataFrame(rows, columns=_COLUMNS)


def read_league(rows):
    """Return the games of `rows`, a table from `generate_league_rows`."""
    return mining.read(rows, columns={name: name for name in rows.columns})
