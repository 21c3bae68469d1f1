"""Games with resampled winners, and sequences with planted effects."""

from dataclasses import replace

import numpy as np

from mining.model.filters.selection import select_finished_games
from mining.model.games.column import DictionaryColumn
from mining.model.games.events import Events
from mining.model.games.table import Games
from mining.model.sequences import Sequences
from mining.runtime.arrays import compute_offsets, compute_row_ids


def swap_winners(data, swap_mask):
    """Return `data` with the winner and the loser exchanged in the games of `swap_mask`."""
    if isinstance(data, Sequences):
        item = np.where(
            swap_mask[compute_row_ids(data.offsets)], data.alphabet.dual_codes[data.item], data.item
        )
        return replace(data, item=item)
    columns = {
        name: DictionaryColumn(
            column.values, np.where(swap_mask[:, None], column.codes[:, ::-1], column.codes)
        )
        for name, column in data.columns.items()
    }
    side = data.events.side ^ swap_mask[compute_row_ids(data.events.offsets)]
    return replace(data, columns=columns, events=replace(data.events, side=side))


def resample_winners(data, rng, log_odds=0):
    """Return `data` with random winners. `log_odds` is that of each game's first side."""
    return swap_winners(data, rng.logistic(size=len(data)) > log_odds)


def plant_decoy_action(games: Games, rng):
    """Make a quarter of the players strong, and let them favor Decoy, which has no effect."""
    player = games.attributes["player"]
    is_strong = (rng.random(len(player.values)) < 0.25)[player.codes]
    game, side = np.nonzero(rng.random(is_strong.shape) < np.where(is_strong, 0.8, 0.05))
    original = games.events
    action = DictionaryColumn.concatenate(
        [original.action, DictionaryColumn.from_values(["building\tDecoy"] * len(game))]
    )
    game, time = (
        np.r_[compute_row_ids(original.offsets), game],
        np.r_[original.time, np.full(len(game), 100)],
    )
    order = np.lexsort((time, game))
    offsets = compute_offsets(np.bincount(game, minlength=len(games)))
    sides = np.r_[original.side, side].astype(original.side.dtype)
    events = Events(offsets, sides[order], action[order], time[order], original.value)
    return resample_winners(replace(games, events=events), rng, 1.2 * (is_strong @ [1, -1]))


def plant_ordered_pairs(base: Sequences, rng, pair_count, game_count=400, win_rate=0.7):
    """Plant `pair_count` patterns, Xn then Yn, that each win `win_rate` of `game_count` games.

    The reverse order and each action alone are equally frequent, and have no effect.
    """
    base = resample_winners(base, rng)
    names, rows = list(base.names), []
    for effect in range(pair_count):
        x, y = len(names), len(names) + 2
        names += [f"{letter}{effect}{sign}" for letter in "XY" for sign in "+-"]
        game_indices = rng.permutation(len(base))[: 4 * game_count].reshape(4, game_count)
        for group, order, rate in zip(
            game_indices, ([x, y], [y, x], [x], [y]), (win_rate, 0.5, 0.5, 0.5), strict=True
        ):
            for game, lost in zip(group, np.arange(game_count) >= rate * game_count, strict=True):
                times = np.sort(rng.permutation(12)[:2]) + 1
                rows += [(game, item + lost, t, t) for item, t in zip(order, times, strict=False)]
    original = compute_row_ids(base.offsets), base.item, base.first, base.last
    events = (np.r_[a, b] for a, b in zip(original, np.array(rows).T, strict=True))
    return Sequences.from_events(len(base), names, *events)


def add_half_attribute(games: Games, is_in_b):
    """Add the attribute `half`, which is "b" in the games of `is_in_b` and "a" in the others."""
    half = DictionaryColumn(["", "a", "b"], np.repeat(1 + is_in_b[:, None].astype(np.int32), 2, 1))
    return replace(games, columns=games.columns | {"half": half})


def generate_sequences_with_effects(rng, game_count, effects, interaction=0.0):
    """Each side plays each action or not, at a random time. `effects` are their log-odds.

    `interaction` is the additional log-odds of playing both of the first two actions.
    """
    pick_rates = np.resize([0.4, 0.4, 0.1, 0.25, 0.05, 0.15], len(effects))
    is_played = rng.random((game_count, 2, len(effects))) < pick_rates
    strength = is_played @ effects + interaction * is_played[:, :, :2].all(2)
    first_loses = rng.logistic(size=game_count) > strength @ [1, -1]
    game, side, action = np.nonzero(is_played)
    names = [f"A{number}{sign}" for number in range(len(effects)) for sign in "+-"]
    item = 2 * action + (side ^ first_loses[game])
    return Sequences.from_events(
        game_count, names, game, item, rng.integers(1, 6, len(game)) + 5 * (action == 1)
    )


def plant_risk_difference(games: Games, rng, risk_difference, matchup, faction, action):
    """Resample winners so that `action` before 5:00 adds `risk_difference` for `faction`."""
    where = {"matchup": matchup}
    game_indices = select_finished_games(games, where).games
    view = {"faction": faction, "played": [{"action": action, "before": 300}]}
    has_action = np.isin(game_indices, select_finished_games(games, where, view).games)
    win_probabilities = 0.5 + risk_difference * (has_action - has_action.mean())
    factions = games.attributes["faction"]
    log_odds = np.zeros(len(games))
    is_first = factions[game_indices, 0].evaluate_predicate(faction.__eq__)
    log_odds[game_indices] = np.log(win_probabilities / (1 - win_probabilities)) * np.where(
        is_first, 1, -1
    )
    return resample_winners(games, rng, log_odds)
