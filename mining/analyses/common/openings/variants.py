"""The subdivisions of an opening, as both kinds of classifier return them."""

from typing import NamedTuple

from mining.runtime.array_types import Indices
from mining.schema.records import Json


class VariantRows(NamedTuple):
    """The `rows` of one opening that satisfy the filters `played` and `opponent_played`."""

    name: str
    depth: int  # 1 directly below the opening.
    rows: Indices
    played: list[Json]
    opponent_played: list[Json]
