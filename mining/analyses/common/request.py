"""The base class of analyses, and the request fields that several of them share."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self, get_args, get_type_hints

from marshmallow.validate import Range

from mining.inference.candidates import compute_default_min_games
from mining.io.export.results import format_result_csv
from mining.model.filters.selection import Filter
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Count, Json, declare_field, record, require_positive
from mining.search.encoding import Encoding, choose_default_until
from mining.search.spec import (
    ADJUST_FOR_DESCRIPTION,
    NEEDS_SIDES,
    AttributeNames,
    DataSelection,
    PatternConstraints,
)

Top = Annotated[int, Range(1, 100)]


@record
class Analysis(DataSelection):
    """A request type with its handler, `run`. A subclass's docstring is its summary for users."""

    # Whether `run` calls `Budget.map_partitions`, so that other workers can assist it.
    is_partitioned: ClassVar[bool] = False
    # The lists in its result whose entries become the rows of a CSV.
    csv_list_names: ClassVar[tuple[str, ...]] = ("patterns",)
    # For an analysis that is requested by GET: its path, relative to a dataset's.
    path: ClassVar[str | None] = None

    def run(self, data: Any, budget: Budget) -> object:
        """Compute the result. `self` is resolved, and `resolve` has accepted `data`."""
        raise NotImplementedError

    @classmethod
    def needs_events(cls, fields: Json) -> bool:
        """Return whether the unvalidated `fields` need the events of games not in turns."""
        return True

    @classmethod
    def get_result_type(cls) -> Any:
        """Return the record type of the result, from the return annotation of `run`."""
        return get_type_hints(cls.run)["return"]

    @classmethod
    def format_result_as_csv(cls, result: Json) -> bytes:
        """Return the entries of the lists `csv_list_names` of the serialized `result` as CSV."""
        hints = get_type_hints(cls.get_result_type())
        row_types = {name: get_args(hints[name])[0] for name in cls.csv_list_names}
        return format_result_csv(result, row_types).encode()

    @classmethod
    def convert_keywords(cls, fields: Json) -> Json:
        """Convert the keyword arguments `fields` of the library function to a request body."""
        return fields


@record
class TimeLimitedAnalysis(Analysis):
    """An analysis of each game's events up to the time `until`."""

    # Whether `until` defaults to the end of the opening, instead of to the end of the game.
    defaults_to_opening: ClassVar[bool] = False

    view: Filter | None = declare_field(
        'Whose side + is, such as {"player": "Serral"}.', default=None
    )
    adjust_for: AttributeNames = declare_field(ADJUST_FOR_DESCRIPTION, default=UNSET)
    until: Annotated[float, require_positive(1e16)] | None = declare_field(
        "Short for encoding.until, in seconds or turns.", default=UNSET
    )

    def resolve(self, data: Dataset) -> Self:
        """Validate the filters against `data`, and set `until` and `encoding.until` alike."""
        if not isinstance(data, Games):
            self.reject_fields(NEEDS_GAMES, until=self.until)
            return replace(super().resolve(data), until=None)
        encoding = self.encoding or Encoding()
        if UNSET not in (self.until, encoding.until) and self.until != encoding.until:
            raise InvalidSpec.from_field(
                "until", "It differs from encoding.until. Give one of them."
            )
        until = self.until
        if until is UNSET:
            until = choose_default_until(data) if self.defaults_to_opening else None
        limited = replace(self, encoding=encoding.fill_defaults(Encoding(until=until)))
        spec = super(TimeLimitedAnalysis, limited).resolve(data)
        spec.select_games(data)
        assert spec.encoding
        return replace(spec, until=spec.encoding.until)


@record
class SignificanceAnalysis(TimeLimitedAnalysis):
    """An analysis that tests many patterns at the family-wise error rate `alpha`."""

    defaults_to_opening = True

    alpha: Annotated[float, require_positive(0.5)] = declare_field(
        "The chance of any false finding.", default=0.05
    )
    any_time: bool = declare_field(
        "Also try patterns without windows (true, unless `timed` is given).", default=UNSET
    )

    def resolve(self, data: Dataset) -> Self:
        """Require `data` to have sides, and resolve `any_time`, which needs a timed encoding."""
        require_sides(data)
        if not isinstance(data, Games):
            self.reject_fields(NEEDS_GAMES, any_time=self.any_time)
        spec, any_time = super().resolve(data), self.any_time
        if any_time is UNSET:
            any_time = (self.encoding or Encoding()).timed is UNSET
        return replace(spec, any_time=bool(spec.encoding and spec.encoding.timed and any_time))


@record
class PatternSearch(SignificanceAnalysis, PatternConstraints):
    """A significance analysis whose candidate patterns the user constrains."""

    min_games: Count | None = declare_field(
        "Least games that inform a pattern's test: 1% of its match-up, and at least 20.",
        default=None,
    )
    top: Top = declare_field("Most findings.", default=20)

    def get_min_games(self, game_count: int) -> int:
        """Return `min_games`, or its default for a match-up of `game_count` games."""
        return self.min_games or compute_default_min_games(game_count)


def require_sides(data: Dataset) -> None:
    """Raise InvalidSpec unless `data` distinguishes two sides."""
    if not data.sided:
        raise InvalidSpec.from_field("dataset", NEEDS_SIDES)


def merge_filters(where: Filter | None, extra: Filter, field: str) -> Filter:
    """Return the conjunction of `where` and `extra`. A key in both is an error at `field`."""
    for key in (where or {}).keys() & extra.keys():
        raise InvalidSpec.from_field(field, f"{key} is in `where` too. Give it once.")
    return (where or {}) | extra
