"""Choosing an upload's mapping: given, remembered, by the usual names, or inferred."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from mining.io.readers.reader import ReaderOptions
from mining.io.readers.tables.games import build_games, read_games
from mining.io.readers.tables.join import read_joined_rows
from mining.io.readers.tables.layout import Layout, bind_mapping, get_default_mapping, is_export
from mining.io.readers.tables.mapping import ColumnMapping, MappingError, parse_mapping
from mining.io.readers.tables.plausibility import (
    check_game_counts,
    check_seat_wins,
    count_seat_wins,
    is_roster,
)
from mining.io.readers.tables.sources import TableGroup, find_group
from mining.io.readers.tables.survey import Survey
from mining.io.readers.tables.table import Table, is_list_type
from mining.model.games.column_names import SYNONYMS, normalize_column_name
from mining.model.games.table import InMemoryGames
from mining.runtime.errors import InvalidData, InvalidSpec, Remedy
from mining.schema.records import Json
from mining.schema.serialization import encode_json
lazy from mining.io.readers.tables.inference import Inference, infer_mappings

_MAX_CANDIDATE_COUNT = 5
_MAX_QUOTED_CHARACTERS = 2000
_MAX_TRIAL_ROW_COUNT = 2000
_HOW_TO_SET = (
    "Say which column is what with `columns` (`--url-query columns@FILE` with curl, `--columns` on "
    "the command line, or `columns=` in Python)"
)


def read_joined_games(
    groups: list[TableGroup],
    mapping: ColumnMapping,
    options: ReaderOptions,
    survey: Survey,
    is_sample: bool = False,
) -> InMemoryGames:
    """Read the tables that `mapping` joins. A sample has only the main table's first games."""
    main = find_group(groups, mapping.table_name, mapping)
    if not (others := [group for group in groups if group is not main]):
        raise MappingError("The mapping has `join`, and the upload has only one table.")
    joined = {
        name: replace(find_group(others, name, join).read_whole(), survey=survey)
        for name, join in mapping.joins.items()
    }
    main_table = replace(main.head if is_sample else main.read_whole(), survey=survey)
    rows, layout, orphans = read_joined_rows(main_table, joined, mapping, options)
    games = build_games(rows, layout, options, survey)
    check_game_counts(len(games), games.left_out)
    check_seat_wins(count_seat_wins(games))
    return games if is_sample else replace(games, left_out=games.left_out | orphans)


@dataclass
class MappingResolver:
    groups: list[TableGroup]
    options: ReaderOptions
    stored_decisions: Mapping[str, Any]

    def read_with_best_mapping[T](self, read: Callable[[Json], T]) -> tuple[T, Json]:
        """Return what `read` gives for the upload's mapping, and that mapping.

        `read` takes {} for the usual names. It raises MappingError if the mapping does not fit.
        """
        heads = [group.head for group in self.groups]
        defaults = [get_default_mapping(head.titles) for head in heads]
        default = defaults[0] if all(defaults) else None
        remembered = self.stored_decisions.get("columns")
        if not self.options.columns and (
            is_export(heads[0].titles) or (default and remembered and not self._fits(remembered))
        ):
            remembered = None
        mapping = self.options.columns or remembered
        is_default_complete = is_export(heads[0].titles) or self.options.sides == "none"
        if default and not (mapping or is_default_complete or self.stored_decisions):
            self._reject_ambiguous_action(default)
        # The results may be under a title that only their values give away.
        may_hide_results = default and "result" not in default and not is_default_complete
        if not mapping and may_hide_results and self._inference.is_clear:
            mapping = next(filter(_has_results, self._inference.candidates[:1]), None)
        try:
            if mapping or default:
                return read(mapping or {}), mapping or default
        except MappingError as error:
            if mapping or self.stored_decisions or error.amendments or not self._inference.is_clear:
                raise self._add_candidates(error, mapping or default) from None
        if not self._inference.is_clear:
            reason = self._inference.reason or "The columns do not show which games they hold."
            listed = ", ".join(heads[0].titles)
            detail = f"{reason} Found: {listed[:300]}{'…' if len(listed) > 300 else '.'}"
            raise self._add_candidates(MappingError(detail), None)
        mapping = self._inference.candidates[0]
        try:
            return read(mapping), mapping
        except MappingError as error:
            raise self._add_candidates(error, mapping) from None

    def list_alternatives(self, mapping: Json) -> list[Json]:
        """Return the other mappings that give plausible games."""
        others = [candidate for candidate in self._inference.candidates if candidate != mapping]
        return others[:_MAX_CANDIDATE_COUNT]

    def _reject_ambiguous_action(self, default: Json) -> None:
        """Raise if the `action` of the usual names, such as `name`, may just as well be players."""
        head, title = self.groups[0].head, default["action"]
        if (
            normalize_column_name(title) not in SYNONYMS["player"].split()
            or "result" not in default
            or not default.keys().isdisjoint({"player", "time", "kind", "value"})
        ):
            return
        indices = [head.titles.index(own) for own in (default["game"], title)]
        if any(is_list_type(head.cells.schema.types[index]) for index in indices) or not is_roster(
            *map(head.read_text, indices)
        ):
            return
        reason = f"{title!r} may hold players or actions, since no game repeats a value of it."
        as_players = default | {"player": title, "action": None}
        try:
            self._read_sample(as_players)
        except InvalidData as error:
            advice = f'If they are actions, set "action" to {title!r}.'
            cause = f"{reason} {advice} As players: {error.cause}"
            raise self._create_columns_error(MappingError(cause), []) from None
        inferred = [own for own in self._inference.candidates if own.get("player") == title]
        candidates = [*(inferred[:1] or [as_players]), default]
        raise self._create_columns_error(MappingError(reason), candidates)

    def _fits(self, document: Json) -> bool:
        with suppress(MappingError):
            for group in self.groups:
                bind_mapping(group.head, parse_mapping(document))
            return True
        return False

    @cached_property
    def _inference(self) -> Inference:
        is_join = len(self.groups) > 1
        samples: dict[str, Table] = {
            group.name: group.read_whole() if is_join else group.head for group in self.groups
        }
        default = get_default_mapping(self.groups[0].head.titles)
        return infer_mappings(samples, self._read_sample, default)

    def _read_sample(self, document: Json) -> InMemoryGames:
        """Read and validate the first rows with the mapping `document`."""
        mapping, survey = parse_mapping(document), Survey(1, self.stored_decisions)
        # A mapping is tried on its own merits: the order of dates is a separate question.
        options = self.options
        try:
            return self._read_sample_as(mapping, options, survey)
        except InvalidData as error:
            if not (error.remedy and error.remedy.values.get("option") == "dates"):
                raise
            return self._read_sample_as(mapping, replace(options, dates="dmy"), survey)

    def _read_sample_as(
        self, mapping: ColumnMapping, options: ReaderOptions, survey: Survey
    ) -> InMemoryGames:
        if mapping.joins:
            return read_joined_games(self.groups, mapping, options, survey, is_sample=True)
        head = replace(find_group(self.groups, mapping.table_name, mapping).head, survey=survey)
        layout = bind_mapping(head, mapping)
        sample = layout.project_table(head)
        # All readings of several tables keep one sample, so that their games can be compared.
        if mapping.sides and len(self.groups) == 1:
            sample = _subsample_game_rows(sample, layout)
        if (games := read_games(sample, layout, options)) is None:
            raise InvalidData("The table has a header and no rows.")
        check_game_counts(len(games), games.left_out)
        check_seat_wins(count_seat_wins(games))
        return games

    def _add_candidates(self, error: MappingError, rejected: Json | None) -> InvalidData:
        """Return `error` with the mappings that do read the sample, best first."""
        candidates = []
        for amendment in error.amendments if rejected else ():
            with suppress(InvalidData, InvalidSpec):
                self._read_sample(rejected | amendment)
                candidates.append(rejected | amendment)
        candidates += self.list_alternatives(rejected) if not candidates else []
        return self._create_columns_error(error, candidates)

    def _create_columns_error(self, error: MappingError, candidates: list[Json]) -> InvalidData:
        texts = [encode_json(candidate).decode() for candidate in candidates]
        is_quoted = texts and len(texts[0]) <= _MAX_QUOTED_CHARACTERS
        advice = f"{_HOW_TO_SET}, starting from: {texts[0]}" if is_quoted else f"{_HOW_TO_SET}."
        titles = list(filter(None, self.groups[0].head.titles))
        return InvalidData(
            error.cause,
            {**(error.errors or {}), "columns": texts, "titles": titles},
            Remedy("set_option", advice, {"option": "columns"}),
        )


def _subsample_game_rows(table: Table, layout: Layout) -> Table:
    """Return at most _MAX_TRIAL_ROW_COUNT evenly spaced rows, unless rows share a game id."""
    id_indices = layout.shared.get("game")
    if len(table) <= _MAX_TRIAL_ROW_COUNT or (
        id_indices and len(table.read_text(id_indices[0]).values) <= len(table)
    ):
        return table
    rows = np.linspace(0, len(table) - 1, _MAX_TRIAL_ROW_COUNT).astype(int)
    sample = table.drop_rows(~np.isin(np.arange(len(table)), rows))
    # A dictionary keeps the values of the dropped rows, which would all be normalized.
    columns = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in sample.cells.columns
    ]
    return replace(sample, cells=pa.table(columns, sample.cells.column_names))


def _has_results(document: Json) -> bool:
    parts = [document, *document.get("sides", {}).values(), *document.get("join", {}).values()]
    return any(part.get("result") or part.get("score") for part in parts)
