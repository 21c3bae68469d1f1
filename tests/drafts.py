"""Generated drafts with known effects, for the tests of the parts model and its analyses."""

import io

import numpy as np
from scipy.special import expit

import mining

HERO_COUNT, TEAM_SIZE = 20, 3
# In log-odds. A counter's is for the side with its first hero.
STRENGTHS = {0: 0.5, 1: 0.5, 2: -0.5}
SYNERGY, COUNTER, PAIR_EFFECT = (3, 4), (5, 6), 1.0
SEAT_ADVANTAGE = 0.2


def format_hero(index):
    return f"Hero{index:02}"


def generate_draft_log(game_count, seed=0, pair_effect=PAIR_EFFECT):
    """Return a CSV with a row for each pick of `game_count` random drafts of blue against red."""
    rng = np.random.default_rng(seed)
    picks = rng.random((game_count, HERO_COUNT)).argsort(1)[:, : 2 * TEAM_SIZE]
    picks = picks.reshape(game_count, 2, TEAM_SIZE)
    played = (picks[..., None] == np.arange(HERO_COUNT)).any(2)
    values = sum(played[..., hero] * strength for hero, strength in STRENGTHS.items())
    values += pair_effect * played[..., SYNERGY].all(2)
    values += pair_effect * (played[..., COUNTER[0]] & played[:, ::-1, COUNTER[1]])
    blue_wins = rng.random(game_count) < expit(SEAT_ADVANTAGE + values @ [1, -1])
    lines = ["game,side,result,action"]
    for game, (sides, has_blue_won) in enumerate(zip(picks.tolist(), blue_wins, strict=True)):
        for seat, heroes in zip(("blue", "red"), sides, strict=True):
            result = "win" if has_blue_won == (seat == "blue") else "loss"
            lines += [f"g{game},{seat},{result},{format_hero(hero)}" for hero in heroes]
    return "\n".join(lines).encode()


def generate_drafts(game_count, seed=0, pair_effect=PAIR_EFFECT):
    """Return the games of `generate_draft_log`."""
    return mining.read(io.BytesIO(generate_draft_log(game_count, seed, pair_effect)))
