"""The other sides that a player's or a team's habits and picks are compared with."""

from dataclasses import dataclass

import numpy as np

from mining.model.filters.selection import Selection
from mining.model.games.table import Games
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import Indices, Mask
from mining.runtime.native import FIRST_SIDE, SECOND_SIDE
from mining.schema.records import declare_field, record
from mining.text import sentences

# The attributes on which a reference is matched, in order, with the fewest sides it must keep.
MIN_SIDES_BY_ATTRIBUTE = {"version": 20, "league": 200}
# A larger reference is thinned evenly, so that every patch keeps its share.
MAX_REFERENCE_GAMES = 5000


@record
class Reference:
    games: int = declare_field("The sides compared with. A game counts once for each.")
    versions: list[str] | None = declare_field("Its patches. Null if it is not limited to some.")
    leagues: list[str] | None = declare_field("Its leagues. Null if it is not limited to some.")
    text: str


@dataclass(frozen=True, eq=False)
class ReferenceSides:
    """A nonempty reference. `values` has the matched values of each attribute that limits it."""

    side_mask: Mask  # Shape (len(game_indices), 2).
    game_indices: Indices
    values: dict[str, list[str]]

    @property
    def side_indices(self) -> Indices:
        """The sides, each as 2 * game + side."""
        return (2 * self.game_indices[:, None] + [0, 1])[self.side_mask]

    @property
    def selection(self) -> Selection:
        """The games, with the reference sides in view."""
        views = self.side_mask @ [FIRST_SIDE, SECOND_SIDE]
        return Selection(self.game_indices, views.astype(np.uint8))

    def format_scope(self) -> str:
        """Return a phrase such as `others on the same patches`."""
        phrases = ["others"]
        if leagues := self.values.get("league"):
            phrases.append(f"in {leagues[0]}" if len(leagues) == 1 else "in the same leagues")
        if versions := self.values.get("version"):
            phrases.append(
                f"on patch {versions[0]}" if len(versions) == 1 else "on the same patches"
            )
        return " ".join(phrases)

    def describe(self) -> Reference:
        """Return the result record of this reference."""
        side_count = int(self.side_mask.sum())
        count_text = sentences.format_count(side_count, "game")
        return Reference(
            games=side_count,
            versions=self.values.get("version"),
            leagues=self.values.get("league"),
            text=f"Compared with {count_text} of {self.format_scope()}.",
        )


def select_reference_sides(
    games: Games, own_sides: Indices, candidate_mask: Mask
) -> ReferenceSides | None:
    """Return the sides in `candidate_mask` that share a patch and a league with `own_sides`.

    `candidate_mask` has shape (game_count, 2). An attribute is not matched if that would leave
    fewer sides than MIN_SIDES_BY_ATTRIBUTE. The result is None if there is no candidate.
    """
    side_mask = candidate_mask
    values: dict[str, list[str]] = {}
    for name, min_side_count in MIN_SIDES_BY_ATTRIBUTE.items():
        if column := games.attributes.get(name):
            is_own_value = np.zeros(len(column.values), bool)
            is_own_value[column.codes[own_sides >> 1, own_sides & 1]] = True
            own_values = [column.values[code] for code in np.flatnonzero(is_own_value) if code]
            matched_mask = side_mask & is_own_value[column.codes]
            if own_values and np.count_nonzero(matched_mask) >= min_side_count:
                side_mask, values[name] = matched_mask, sorted(own_values, key=compute_natural_key)
    game_indices = np.flatnonzero(side_mask[:, 0] | side_mask[:, 1])
    if not len(game_indices):
        return None
    if len(game_indices) > MAX_REFERENCE_GAMES:
        kept_rows = np.linspace(0, len(game_indices) - 1, MAX_REFERENCE_GAMES, dtype=int)
        game_indices = game_indices[kept_rows]
    return ReferenceSides(side_mask[game_indices], game_indices, values)
