"""The probability of each opening in the next game of a player or a team."""

import numpy as np

from mining.analyses.common.openings.pairings import Pairing
from mining.analyses.common.openings.results import (
    OpeningDefinition,
    PairingLabel,
    add_pairing_prefix,
    create_opening_definition,
    create_pairing_label,
)
from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray
from mining.schema.records import declare_field, declare_inline_field, record
from mining.text import sentences

# A game's weight halves with every so many later games of the player.
HALF_LIFE_GAMES = 20
# The weight, in the player's games, of the reference population's opening shares.
PRIOR_GAMES = 6
_MAX_QUOTED_OPENINGS = 3


@record
class Chance:
    definition: OpeningDefinition = declare_inline_field()
    chance: float
    field_share: float = declare_field("The opening's share among all players.")


@record
class Forecast:
    label: PairingLabel = declare_inline_field()
    chances: list[Chance] = declare_field("Of all the field's openings, the likeliest first.")
    text: str


def compute_recency_weights(game_count: int) -> FloatArray:
    """Return the weight of each of `game_count` games in a forecast, latest first."""
    return 0.5 ** (np.arange(game_count) / HALF_LIFE_GAMES)


def predict_next_opening(pairing: Pairing) -> Forecast | None:
    """Predict the next opening: recency-weighted shares, smoothed by the population's shares.

    The text quotes only openings that the subject has played. The result is None if `pairing` has
    a single opening, which leaves nothing to predict.
    """
    leaf_count, played_leaves = len(pairing.tree.leaf_paths), pairing.selected_leaf_indices
    if leaf_count < 2:
        return None
    reference_leaves = pairing.leaf_indices[pairing.sample_rows]
    prior_shares = np.bincount(reference_leaves, minlength=leaf_count) / len(reference_leaves)
    weights = np.bincount(played_leaves, compute_recency_weights(len(played_leaves)), leaf_count)
    probabilities = (weights + PRIOR_GAMES * prior_shares) / (weights.sum() + PRIOR_GAMES)
    order = np.argsort(-probabilities, kind="stable").tolist()
    quoted = [leaf for leaf in order if leaf in played_leaves][:_MAX_QUOTED_OPENINGS]
    likeliest = "; ".join(
        f"{pairing.opening_names[leaf]} ({sentences.format_percent(probabilities[leaf])})"
        for leaf in quoted
    )
    lead = (
        "Next time expect" if quoted[0] == order[0] else "Too few games to tell. Chance to repeat"
    )
    return Forecast(
        label=create_pairing_label(pairing),
        chances=[
            Chance(
                definition=create_opening_definition(pairing, leaf),
                chance=round_ratio(probabilities[leaf]),
                field_share=round_ratio(prior_shares[leaf]),
            )
            for leaf in order
        ],
        text=add_pairing_prefix(f"{lead} {likeliest}.", pairing),
    )
