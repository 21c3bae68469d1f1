"""The `result` of a mining job in the API."""

from typing import Literal

from mining.model.patterns import Pattern
from mining.schema.records import UNSET, declare_field, record

PREVIEW_PATTERN_COUNT = 20
Layout = Literal["matrix", "occurrence_lists", "projections"]


@record
class MiningResult:
    """The size of a pattern list, how it was mined, and its first patterns."""

    total: int
    sequences: int
    draws: int = declare_field("Games that were left out, since + is the winner.")
    algorithm: Literal["prefixspan", "gospade"] = UNSET
    layouts: list[Layout] = declare_field(
        "The representations of occurrences that the search used.", default=UNSET
    )
    patterns: list[Pattern] = declare_field(f"The first {PREVIEW_PATTERN_COUNT}.")
    level_edges: dict[str, list[float]] = declare_field(
        "The bin edges of levels, by action.", default=UNSET
    )
