"""An invented card game, with seats, draws or teams. No card matters unless one is planted."""

import numpy as np

from tests.reading import parse_upload

HEADER = "game,side,player,faction,result,turn,action"


def generate_card_log(seed, games=1500, first_wins=0.5, draws=0.0, team=1, planted=0.0):
    """Players differ in skill and favour some cards. Only the second side can hold a Coin."""
    rng, rows = np.random.default_rng(seed), [HEADER]
    skill, preferences = rng.normal(0, 0.5, 60), rng.dirichlet(np.ones(12), 60)
    for game in range(games):
        players = rng.permutation(60)[: 2 * team].reshape(2, team)
        factions = rng.choice(["Mage", "Rogue"], 2)
        hands = [
            (preferences[side].cumsum(1)[:, None] < rng.random((team, 4, 1))).sum(2)
            for side in players
        ]
        log_odds = (
            np.log(first_wins / (1 - first_wins)) + skill[players].sum(1) @ [1, -1] / team**0.5
        )
        log_odds += planted * (int(0 in hands[0][:, 0]) - int(0 in hands[1][:, 0]))
        results = ["win", "loss"] if rng.logistic() < log_odds else ["loss", "win"]
        # Some cards make a draw more likely.
        if rng.random() < draws * (1.4 if hands[0][0, 0] < 6 else 0.6):
            results = ["draw", "draw"]
        for seat, side in enumerate(("first", "second")):
            for player, hand in zip(players[seat], hands[seat], strict=True):
                start = f"{game},{side},P{player},{factions[seat]},{results[seat]}"
                rows += [f"{start},{turn},Card{card}" for turn, card in enumerate(hand, 1)]
            rows.append(f"{start},12,End")
        if rng.random() < 0.8:
            rows.append(f"{start},1,Coin")
    return "\n".join(rows).encode()


def generate_card_games(*arguments, **options):
    return parse_upload(generate_card_log(*arguments, **options))
