"""Seeded two-sided games with known results, and a reader for tables made of them."""

import random
import warnings
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

import mining

NAMES = [
    first + second
    for first in ("Ash", "Oak", "Elm", "Fir")
    for second in ("by", "ton", "ley", "ford")
]
PICKS = [
    color + animal
    for color in ("Gold", "Jade", "Onyx", "Ruby", "Teal")
    for animal in ("fin", "owl", "elk", "cat", "ram", "bee")
]


@dataclass(frozen=True)
class Side:
    name: str
    score: int
    half_time_score: int
    rating: int
    picks: list[str]
    bans: list[str]


@dataclass(frozen=True)
class Game:
    index: int
    date: str
    first: Side
    second: Side
    toss_winner: str

    def select(self, first_won, second_won, drawn=""):
        """Return the argument that corresponds to the game's result."""
        if self.first.score == self.second.score:
            return drawn
        return first_won if self.first.score > self.second.score else second_won

    @property
    def winner(self):
        return self.select(self.first, self.second, self.first)

    @property
    def loser(self):
        return self.select(self.second, self.first, self.second)

    def swap_sides(self):
        return Game(self.index, self.date, self.second, self.first, self.toss_winner)


def generate_games(seed, count=120, has_draws=False):
    rng, games = random.Random(seed), []
    while len(games) < count:
        names, draft, sides = rng.sample(NAMES, 2), rng.sample(PICKS, 12), []
        for name, picks in zip(names, (draft[:6], draft[6:]), strict=True):
            half_time_score = rng.randrange(3)
            score = half_time_score + rng.randrange(4)
            rating = rng.randrange(1200, 2000)
            sides.append(Side(name, score, half_time_score, rating, picks[:4], picks[4:]))
        if has_draws or sides[0].score != sides[1].score:
            day = date(2024, 1, 1) + timedelta(len(games) // 2)
            games.append(Game(len(games), day.isoformat(), *sides, rng.choice(names)))
    return games


def read_rows(rows, **options):
    """Read `rows`, which are dicts by title, with every cell as text."""
    table = pa.table({title: [str(row[title]) for row in rows] for title in rows[0]})
    with warnings.catch_warnings(action="ignore"):
        return mining.read(table, **options)


def count_wins_by_name(dataset):
    column = dataset.columns.get("team") or dataset.columns["player"]
    return Counter(column.values[code] for code in column.codes[dataset.decided, 0])


def count_action_sides(dataset, action):
    """Return how many sides did `action`, bans aside, and how many won."""
    events = dataset.events
    is_match = events.action.evaluate_predicate(
        lambda value: value.endswith(f"\t{action}") and not value.startswith("ban\t")
    )
    games = np.repeat(np.arange(len(dataset)), np.diff(events.offsets))[is_match]
    games, sides = np.unique([games, events.side[is_match]], axis=1)
    return len(games), int((dataset.decided[games] & (sides == 0)).sum())


def assert_matches_games(dataset, games, has_names=True, has_picks=False):
    decided = [game for game in games if game.select(True, True, False)]
    assert (len(dataset), dataset.decided.sum(), dataset.drawn.sum()) == (
        len(games),
        len(decided),
        len(games) - len(decided),
    )
    if has_names:
        assert count_wins_by_name(dataset) == Counter(game.winner.name for game in decided)
    for pick in PICKS[:3] if has_picks else ():
        assert count_action_sides(dataset, pick) == (
            sum(pick in game.first.picks + game.second.picks for game in games),
            sum(pick in game.winner.picks for game in decided),
        )
