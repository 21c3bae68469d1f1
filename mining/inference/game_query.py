"""Builds the `selection` of a count: the parameters of `Listing` that give the counted games.

An analysis starts with `GameQuery.from_spec`, narrows the query wherever it narrows its games, and
calls `create_selection` with the number of distinct games. No filter is evaluated here.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from mining.model.filters.game_selection import GameSelection
from mining.model.games.events import BAN
from mining.model.games.table import Dataset, Games
from mining.model.items import Steps
from mining.runtime.array_types import Indices
from mining.schema.records import UNSET, Json
from mining.schema.serialization import serialize
from mining.search.encoding import Encoding
from mining.search.spec import DataSelection

# A longer field of the request is named in `inherits`, instead of being repeated in every row.
MAX_REPEATED_BYTES = 1000
_GAP_FIELDS = ("min_gap", "max_gap", "max_span")
# The key of `Subset` for the values that an attribute has on a side and on its opponent.
_PAIR_KEYS = {"faction": "factions", "side": "seats"}


@dataclass(frozen=True, eq=False)
class GameQuery:
    """An immutable query. Without `games`, as for encoded sequences, its selections are UNSET."""

    games: Games | None = None
    encoding: Encoding | None = None
    parameters: dict[str, Json] = field(default_factory=dict)
    subset: dict[str, Json] = field(default_factory=dict)
    inherited_names: tuple[str, ...] = ()
    # They apply only with a pattern or a line. An inherited encoding is UNSET.
    encoding_fields: Json = None
    gap_fields: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_spec(cls, data: Dataset, spec: DataSelection) -> GameQuery:
        """Return the query for all finished games that the resolved `spec` selects in `data`."""
        if not isinstance(data, Games):
            return NO_QUERY
        gaps = {name: getattr(spec, name, None) for name in _GAP_FIELDS}
        query = cls(
            data,
            parameters={"finished": True},
            gap_fields={name: value for name, value in gaps.items() if value is not None},
        ).add_request_fields(where=spec.where or None, view=spec.view or None)
        if not spec.encoding:
            return query
        query = query.replace_encoding(spec.encoding)
        is_too_long = _is_too_long(query.encoding_fields)
        return replace(query, encoding_fields=UNSET) if is_too_long else query

    def add_request_fields(self, **fields: Json) -> GameQuery:
        """Add `fields` of the request that are not None, each as a parameter or as inherited."""
        long_names = tuple(name for name, value in fields.items() if _is_too_long(value))
        short_fields = {
            name: value
            for name, value in fields.items()
            if value is not None and name not in long_names
        }
        query = replace(self, inherited_names=self.inherited_names + long_names)
        return query.add_parameters(**short_fields)

    def add_parameters(self, **parameters: Json) -> GameQuery:
        """Return the query with more `parameters` of `Listing`."""
        return replace(self, parameters=self.parameters | parameters)

    def replace_encoding(self, encoding: Encoding) -> GameQuery:
        """Return the query whose patterns and lines are matched under the resolved `encoding`."""
        assert self.games is not None
        fields = encoding.get_nondefault_fields(self.games)
        return replace(self, encoding=encoding, encoding_fields=fields)

    def restrict(self, **conditions: Json) -> GameQuery:
        """Return the query with more `conditions` of `Subset`. Empty ones are dropped."""
        nonempty = {name: value for name, value in conditions.items() if value not in ([], {})}
        return replace(self, subset=self.subset | nonempty)

    def restrict_to_pair(self, attribute: str, *values: str | None) -> GameQuery:
        """Require `values` of `attribute`, "faction" or "side": the side's, then its opponent's.

        It has no effect if the games lack `attribute`.
        """
        if self.games is None or attribute not in self.games.attributes:
            return self
        return self.restrict(**{_PAIR_KEYS[attribute]: list(values)})

    def restrict_to_pattern(self, steps: Steps) -> GameQuery:
        """Require the pattern `steps`, under the request's encoding and gap constraints."""
        pattern = [[item.name for item in step] for step in steps]
        return self._add_encoded_parameters({"pattern": pattern} | self.gap_fields)

    def restrict_to_line(self, line: list[str], sides: str) -> GameQuery:
        """Require the first actions `line` of `sides`, as in `explore`, unless it is empty."""
        return self._add_encoded_parameters({"line": line, "sides": sides}) if line else self

    def _add_encoded_parameters(self, parameters: dict[str, Json]) -> GameQuery:
        """Add `parameters` together with the encoding that they are matched under."""
        if self.encoding_fields is UNSET:
            query = replace(self, inherited_names=(*self.inherited_names, "encoding"))
            return query.add_parameters(**parameters)
        encoding = {"encoding": self.encoding_fields} if self.encoding_fields else {}
        return self.add_parameters(**parameters, **encoding)

    def restrict_to_action(
        self, action: str, fields: Json = None, is_ban: bool = False
    ) -> GameQuery:
        """Require an event of `action` that the encoding keeps, or with `is_ban` a ban of it.

        `fields` are further fields of the `played` entry, such as `role`.
        """
        if self.games is None:
            return self
        assert self.encoding
        entry: Json = {"action": action}
        kinds = {self.games.actions[code][0] for code in self.games.codes_by_action[action]}
        if is_ban:
            entry["kind"] = BAN
        elif self.encoding.kinds and kinds.intersection(self.encoding.kinds) != kinds - {BAN}:
            entry["kind"] = self.encoding.kinds
        if self.encoding.until:
            entry["before"] = self.encoding.until
        return self.restrict(played=[entry | (fields or {})])

    def create_selection(self, game_count: int | np.integer) -> GameSelection:
        """Return the record for the `game_count` distinct games that this query lists."""
        if self.games is None:
            return UNSET
        return GameSelection(
            games=int(game_count),
            query=self.parameters | {"subset": self.subset} if self.subset else self.parameters,
            inherits=list(self.inherited_names) or UNSET,
        )

    def create_side_selection(self, side_indices: Indices) -> GameSelection:
        """As `create_selection`, for the games of `side_indices`, each 2 * game + side."""
        game_indices = np.sort(side_indices >> 1)
        return self.create_selection(np.count_nonzero(np.diff(game_indices, prepend=-1)))


NO_QUERY = GameQuery()


def _is_too_long(value: Json) -> bool:
    """Return whether the JSON of `value` exceeds MAX_REPEATED_BYTES."""
    return len(serialize(value)) > MAX_REPEATED_BYTES
