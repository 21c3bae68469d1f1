"""The skill terms of the players and teams that a position names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import sparse

from mining.inference.sample import AnalysisSample
from mining.model.games.table import Games
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.errors import InvalidSpec, format_suggestions
from mining.stats.design_columns import build_skill_columns
from mining.stats.logistic import build_contrast_matrix, fit_logistic
from mining.stats.skill_fit import INITIAL_PLAYER_PENALTY

# The log-odds that each player or team adds to its side, by attribute and name.
Skills = dict[str, dict[str, float]]
# The names on each side of one position, by attribute and then by "+" or "-".
Lineups = dict[str, dict[str, list[str]]]


@dataclass(frozen=True, eq=False)
class SkillDesign:
    """A contrast column for each player or team of the training games."""

    matrix: sparse.csr_array
    names: list[tuple[str, str]]  # The attribute and the value of each column.
    player_scale: float = 1  # A player's entry in a side of the median size.

    @classmethod
    def from_sample(cls, sample: AnalysisSample, attributes: Sequence[str]) -> SkillDesign:
        """Return the columns of `attributes`, which are among "player" and "team"."""
        blocks, player_scale = [sparse.csr_array((len(sample), 0))], 1.0
        names: list[tuple[str, str]] = []
        for attribute in attributes:
            assert sample.games is not None
            if attribute == "player":
                roster = sample.games.attributes.get_roster(attribute)[sample.game_indices]
                column = roster.members
                player_scale = 1 / math.sqrt(np.median(np.diff(roster.offsets)))
                blocks.append(build_skill_columns(sample.games, sample.game_indices)[attribute])
            else:
                column = sample.games.attributes[attribute][sample.game_indices]
                blocks.append(build_contrast_matrix(column.codes))
            codes = np.unique(column.codes).tolist()
            names += [(attribute, column.values[code]) for code in codes if code]
        return cls(sparse.hstack(blocks, "csr"), names, player_scale)

    def take_games(self, game_indices: Indices) -> SkillDesign:
        """Return the rows at `game_indices`, with the same columns."""
        return replace(self, matrix=self.matrix[game_indices])

    def fit_coefficients(
        self,
        covariates: sparse.csr_array,
        penalties: FloatArray,
        offsets: FloatArray,
        responses: FloatArray,
        is_included: Mask,
    ) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients of `covariates`, with `penalties`, and of skill, from one fit."""
        coefficients = fit_logistic(
            sparse.hstack([covariates, self.matrix], "csr"),
            offsets,
            responses,
            is_included,
            np.r_[penalties, np.full(len(self.names), INITIAL_PLAYER_PENALTY)],
            len(self.names),
        )
        return coefficients[: len(penalties)], coefficients[len(penalties) :]

    def to_skills(self, coefficients: FloatArray) -> Skills:
        """Return `coefficients`, one for each column, by attribute and name."""
        skills: Skills = {}
        for (attribute, name), coefficient in zip(self.names, coefficients.tolist(), strict=True):
            scale = self.player_scale if attribute == "player" else 1
            skills.setdefault(attribute, {})[name] = scale * coefficient
        return skills


def compute_skill_log_odds(skills: Skills, lineups: Sequence[Lineups]) -> FloatArray:
    """Return the skill of + minus that of - for each of `lineups`. An unfitted name adds 0."""
    return np.array(
        [
            sum(
                skills.get(attribute, {}).get(name, 0) * (1 if side == "+" else -1)
                for attribute, sides in lineup.items()
                for side, names in sides.items()
                for name in names
            )
            for lineup in lineups
        ],
        float,
    )


class LineupResolver:
    """Maps the names of players or teams in a request to those of a dataset."""

    def __init__(self, games: Games, attribute: str, field: str) -> None:
        games.attributes.require_roster(attribute, field)
        self._attribute, self._aliases = attribute, games.attributes.get_alias_map(attribute)
        self._column = (
            games.attributes.get_roster(attribute).members
            if attribute == "player"
            else games.attributes[attribute]
        )

    def resolve_names[Side: str](
        self, sides: Mapping[Side, str | list[str]], field: str
    ) -> dict[str, list[str]]:
        """Return `sides` with lists of canonical names, or raise InvalidSpec for `field`."""
        resolved: dict[str, list[str]] = {
            side: [self._resolve_name(name, field) for name in _to_list(names)]
            for side, names in sides.items()
        }
        for side, names in resolved.items():
            if self._attribute == "team" and len(names) > 1:
                raise InvalidSpec.from_field(field, f"Give one team for {side}.")
            if len(set(names)) < len(names):
                raise InvalidSpec.from_field(field, f"A player is listed twice for {side}.")
        if shared_names := set(resolved.get("+", ())) & set(resolved.get("-", ())):
            raise InvalidSpec.from_field(
                field, f"The {self._attribute} {min(shared_names)!r} is on both sides."
            )
        return resolved

    def _resolve_name(self, name: str, field: str) -> str:
        key = self._aliases.get(name.casefold(), name).casefold()
        if not (code := self._column.casefolded_codes.get(key)):
            suggestions = format_suggestions(name, self._column.values[1:])
            raise InvalidSpec.from_field(
                field, f"No game has the {self._attribute} {name!r}. {suggestions}"
            )
        return self._column.values[code]


def _to_list(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
