"""The mining spec: its fields, and their effective values for one dataset.

Each class adds a group of fields, and extends two hooks. `check` validates the fields against each
other when a request is loaded, and `resolve` validates them against a dataset and fills defaults.
"""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Literal, Self, override

from marshmallow.validate import Length, Range

from mining.model.filters.played import normalize_action_names
from mining.model.filters.selection import Filter, Selection, resolve_attribute_name
from mining.model.games.action_names import ActionNameResolver
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.model.items import has_side_suffix
from mining.model.sequences import Sequences
from mining.runtime.errors import InvalidSpec, format_suggestions
from mining.runtime.limits import MAX_CONTAINS
from mining.runtime.native import UNBOUNDED, Gaps
from mining.schema.records import (
    UNSET,
    Count,
    Distance,
    Name,
    Names,
    declare_field,
    declare_read_only_field,
    record,
    require_positive,
)
from mining.search.encode import encode_games
from mining.search.encoding import Encoding, choose_default_until
from mining.search.selection_cache import get_selection

DEFAULT_TOP = 100
# For the rank `edge`.
DEFAULT_EDGE_MAX_ITEMS, MAX_EDGE_TOP = 3, 1000
AttributeNames = Annotated[list[Name], Length(max=10)]
ADJUST_FOR_DESCRIPTION = "Attributes to add to the baseline, such as map."
NEEDS_SIDES = "Needs sided data: a log with results, or items that all end in + or -."


@record
class DataSelection:
    """The fields of every spec: which games to use, and how they become sequences."""

    dataset: str = declare_read_only_field("The stored dataset.", default=UNSET)
    where: Filter | None = declare_field('Which games, such as {"matchup": "TvZ"}.', default=None)
    view: Filter | None = declare_read_only_field("Whose side + is.", default=UNSET)
    any_time: bool = declare_read_only_field(
        "Patterns without windows are tried too.", default=UNSET
    )
    adjust_for: AttributeNames = declare_read_only_field(
        "What is added to the baseline.", default=UNSET
    )
    encoding: Encoding | None = declare_field("How games become sequences.", default=None)

    def check(self) -> None:
        """Raise InvalidSpec if fields contradict each other."""

    def resolve(self, data: Dataset) -> Self:
        """Return the effective spec for `data`, with canonical names and defaults filled in.

        Raise InvalidSpec if a field does not apply. `data` may be an outline, without events.
        """
        if not isinstance(data, Games):
            self.reject_fields(
                NEEDS_GAMES,
                where=self.where,
                view=self.view,
                encoding=self.encoding,
                adjust_for=self.adjust_for or None,
            )
            return self
        if not data.sided:
            self.reject_fields(NEEDS_SIDES, view=self.view)
        adjust_for = self.adjust_for and sorted(
            {resolve_attribute_name(data, name) for name in self.adjust_for}
        )
        for name in adjust_for or ():
            data.attributes.require_roster(name, "adjust_for")
        encoding = (self.encoding or Encoding()).resolve(data)
        where, view = normalize_action_names(data, [self.where, self.view])
        return replace(self, where=where, view=view, encoding=encoding, adjust_for=adjust_for)

    @staticmethod
    def reject_fields(reason: str, **values: object) -> None:
        """Raise InvalidSpec with `reason` for the first keyword not None, UNSET or False."""
        for field, value in values.items():
            if value is not None and value is not UNSET and value is not False:
                raise InvalidSpec.from_field(field, reason)

    @property
    def gaps(self) -> Gaps:
        """The gap constraints in the engine's form. This class has none."""
        return Gaps()

    def select_games(self, games: Games) -> Selection:
        """Return the won or drawn games that match `where` and `view`. The arrays are read-only."""
        return get_selection(games, self.where, self.view)

    def select_decided_games(self, games: Games) -> Selection:
        """Return the result of `select_games` without draws."""
        selection = self.select_games(games)
        return selection[games.decided[selection.games]]

    def count_draws(self, data: Dataset) -> int:
        """Return the number of selected games that were drawn. Encoded sequences have none."""
        if not isinstance(data, Games):
            return 0
        return int(data.drawn[self.select_games(data).games].sum())

    def to_sequences(self, data: Dataset) -> Sequences:
        """Encode the selected games with + as the winner, so without draws.

        Data that is already encoded is returned as it is.
        """
        if isinstance(data, Sequences):
            return data
        assert self.encoding
        return encode_games(data, self.select_decided_games(data), self.encoding)

    def resolve_item_name(
        self, field: str, name: str, data: Dataset, must_be_kept: bool, is_whole: bool
    ) -> str:
        """Return the canonical form in `data` of the item `name`, or raise InvalidSpec for `field`.

        With `must_be_kept`, the encoding must be able to produce the item. For `is_whole`, see
        `Item.from_name`.
        """
        if isinstance(data, Games):
            known_names = data.action_names
            item = data.name_resolver.resolve_item(name, data.sided, is_whole)
            if item.action in known_names:
                if must_be_kept and self.encoding:
                    self.encoding.check_encodable(item, data, field)
                return item.name
        elif data.alphabet.find_matching_codes(data.alphabet.parse_item(name, is_whole)):
            return name
        else:
            resolver = ActionNameResolver({item.action for item in data.alphabet.items})
            item = resolver.resolve_item(name, data.sided, is_whole)
            if data.alphabet.find_matching_codes(item):
                return item.name
            known_names = frozenset(data.names)
        suggestions = format_suggestions(name, sorted(known_names))
        raise InvalidSpec.from_field(field, f"No item or action is called {name!r}. {suggestions}")

    def resolve_pattern_item(self, field: str, name: str, data: Dataset) -> str:
        """Apply `resolve_item_name` to an item of a pattern, which in sided data needs a side."""
        if data.sided and not has_side_suffix(name):
            raise InvalidSpec.from_field(field, f"{name!r} needs a side: add + or -.")
        return self.resolve_item_name(field, name, data, must_be_kept=True, is_whole=True)


@record
class GapConstraints(DataSelection):
    """Adds limits on the time between the steps of a match."""

    min_gap: Distance | None = declare_field(
        "Minimum time between consecutive steps of a match.", default=None
    )
    max_gap: Count | None = declare_field(
        "Maximum time between consecutive steps of a match.", default=None
    )
    max_span: Distance | None = declare_field(
        "Maximum time between a match's first and last step.", default=None
    )

    @override
    def check(self) -> None:
        """Also require `min_gap` <= `max_gap`."""
        super().check()
        if self.min_gap and self.max_gap and self.min_gap > self.max_gap:
            raise InvalidSpec.from_field("min_gap", "Must not be above max_gap.")

    @override
    def resolve(self, data: Dataset) -> Self:
        """Also normalize a `min_gap` of 0, which is no constraint, to None."""
        return replace(super().resolve(data), min_gap=self.min_gap or None)

    @property
    @override
    def gaps(self) -> Gaps:
        """The gap constraints in the engine's form."""
        span = UNBOUNDED if self.max_span is None else self.max_span
        return Gaps(self.min_gap or 1, self.max_gap or UNBOUNDED, span)


@record
class PatternConstraints(GapConstraints):
    """Adds limits on a pattern's size and items."""

    min_items: Count = declare_field("Minimum number of items in a pattern.", default=1)
    max_items: Count | None = declare_field("Maximum number of items in a pattern.", default=None)
    max_steps: Count | None = declare_field("Maximum number of steps in a pattern.", default=None)
    contains: Annotated[list[Name], Length(max=MAX_CONTAINS)] = declare_field(
        "Items or actions that must all appear.", default_factory=list
    )
    excludes: Names = declare_field("Items or actions that must not appear.", default_factory=list)
    both_sides: bool = declare_field("Only patterns with actions of both players.", default=False)

    @override
    def check(self) -> None:
        """Also require `min_items` <= `max_items`."""
        super().check()
        if self.max_items and self.min_items > self.max_items:
            raise InvalidSpec.from_field("min_items", "Must not be above max_items.")

    @override
    def resolve(self, data: Dataset) -> Self:
        """Also canonicalize, deduplicate and sort the names in `contains` and `excludes`."""
        spec = super().resolve(data)
        if not data.sided:
            self.reject_fields(NEEDS_SIDES, both_sides=self.both_sides)
        contains = {
            spec.resolve_item_name("contains", name, data, must_be_kept=True, is_whole=False)
            for name in self.contains
        }
        excludes = {
            spec.resolve_item_name("excludes", name, data, must_be_kept=False, is_whole=False)
            for name in self.excludes
        }
        return replace(spec, contains=sorted(contains), excludes=sorted(excludes))


@record
class MiningSpec(PatternConstraints):
    """A whole mining request: adds thresholds, ranking and condensed representations."""

    view: Filter | None = declare_field(
        'Whose side + is, such as {"player": "Serral"}.', default=None
    )
    min_support: Annotated[float, require_positive(1)] | None = declare_field(
        "Minimum support, as a fraction of the sequences.", default=None
    )
    min_count: Count | None = declare_field("Minimum support, as a count.", default=None)
    min_confidence: Annotated[float, Range(0, 1)] | None = declare_field(
        "Only rules: patterns whose last step follows the rest at least this often.", default=None
    )
    top: Count | None = declare_field(
        "Only the first k by rank. 100 when there is no threshold.", default=None
    )
    rank: Literal["support", "balance", "edge"] = declare_field(
        "The order of the list. `edge` lists distinct patterns by their edge in new games.",
        default="support",
    )
    adjust_for: AttributeNames = declare_field(
        f"With the rank `edge`. {ADJUST_FOR_DESCRIPTION}", default=UNSET
    )
    algorithm: Literal["auto", "prefixspan", "gospade"] = declare_field(
        "The result never depends on it.", default="auto"
    )
    duals: Literal["merge", "keep"] | None = declare_field(
        "Whether to list one of a pattern and its dual (the default), or both.", default=None
    )
    condense: Literal["none", "closed", "maximal"] = declare_field(
        "Drop patterns that a longer one makes redundant.", default="none"
    )

    @override
    def check(self) -> None:
        """Also reject conflicts between the thresholds, `rank`, `condense` and `duals`."""
        super().check()
        if self.min_support and self.min_count:
            raise InvalidSpec.from_field("min_support", "Give min_support or min_count, not both.")
        if self.is_rule_mining:
            self.reject_fields(
                "A rule has two steps or more, so with min_confidence it must be above 1.",
                max_items=self.max_items == 1,
                max_steps=self.max_steps == 1,
            )
        if self.rank == "edge":
            self._check_edge_fields()
        elif self.adjust_for:
            raise InvalidSpec.from_field("adjust_for", "It goes with the rank `edge`.")
        if not (self.min_support or self.min_count):
            if self.rank == "balance":
                raise InvalidSpec.from_field("rank", "balance needs min_support or min_count.")
            if self.condense == "maximal":
                raise InvalidSpec.from_field("condense", "maximal needs min_support or min_count.")

    def _check_edge_fields(self) -> None:
        """Raise InvalidSpec for a field that the rank `edge` does not support."""
        self.reject_fields(
            "The rank `edge` asks what wins, not what follows. Rank by support or balance.",
            min_confidence=self.is_rule_mining,
        )
        self.reject_fields(
            "The rank `edge` lists distinct patterns by itself.",
            condense=self.condense != "none",
            duals=self.duals == "keep" and not self.view,
        )
        if self.top and self.top > MAX_EDGE_TOP:
            raise InvalidSpec.from_field("top", f"The rank `edge` lists at most {MAX_EDGE_TOP:,}.")

    @override
    def resolve(self, data: Dataset) -> Self:
        """Also fill in `duals`, `top`, and the `min_count` that `min_support` implies."""
        spec = self._fill_edge_defaults(data) if self.rank == "edge" else self
        spec = super(MiningSpec, spec).resolve(data)
        if not data.sided:
            self.reject_fields(NEEDS_SIDES, rank=self.rank != "support", duals=self.duals)
        elif self.view and self.duals == "merge":
            raise InvalidSpec.from_field(
                "duals", "With a view, a pattern and its dual are different things."
            )
        else:
            spec = replace(spec, duals=self.duals or ("keep" if self.view else "merge"))
        # This also validates the filters.
        sequence_count = len(
            self.select_decided_games(data).games if isinstance(data, Games) else data
        )
        if self.rank == "edge":  # Its thresholds apply to each match-up separately.
            return replace(
                spec, any_time=bool(spec.any_time and spec.encoding and spec.encoding.timed)
            )
        if self.min_support:
            return replace(spec, min_count=compute_min_count(self.min_support, sequence_count))
        return spec if self.min_count else replace(spec, min_count=1, top=self.top or DEFAULT_TOP)

    def _fill_edge_defaults(self, data: Dataset) -> Self:
        """Return the spec with the defaults of the rank `edge`: short patterns in the opening."""
        max_items = self.max_items or max(
            DEFAULT_EDGE_MAX_ITEMS, self.min_items, len(self.contains)
        )
        spec = replace(self, max_items=max_items, top=self.top or DEFAULT_TOP)
        if not isinstance(data, Games):
            return spec
        encoding = self.encoding or Encoding()
        opening_encoding = encoding.fill_defaults(Encoding(until=choose_default_until(data)))
        return replace(spec, encoding=opening_encoding, any_time=encoding.timed is UNSET)

    @property
    def is_rule_mining(self) -> bool:
        """Whether the result lists rules, with confidence and lift."""
        return self.min_confidence is not None

    @property
    def is_shardable(self) -> bool:
        """Whether shards speed the job up. They cannot share the rising threshold of top-k."""
        if self.rank == "edge":
            return False
        return not self.top or self.rank == "balance" or self.condense == "maximal"


def compute_min_count(min_support: float, sequence_count: int) -> int:
    """Return ceil(`min_support` * `sequence_count`), and at least 1.

    The arithmetic is decimal, because 0.07 * 100 is above 7 in binary floating point.
    """
    return max(1, math.ceil(Decimal(repr(min_support)) * sequence_count))
