"""Binding a mapping to a table's header: which columns to read, and the role of each."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mining.io.readers.tables.mapping import (
    ACTION_ROLES,
    EVENT_ROLES,
    MEMBER_ROLES,
    ColumnMapping,
    ColumnSpec,
    MappingError,
    RoleSpecs,
    TitleIndex,
)
from mining.io.readers.tables.table import Table, is_list_type
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.column_names import (
    EXPORT_MARKER,
    SEQUENCE_MARKERS,
    SYNONYMS,
    normalize_column_name,
    resolve_column_names,
)
from mining.runtime.errors import InvalidSpec, create_data_error
from mining.runtime.limits import MAX_COLUMNS
from mining.schema.records import Json

# The root row's number, in the tables that are made from nested data.
ROW_KEY = "@row"
_ID_ROLES = ("game", "series")
_MAX_LISTED_CHARACTERS = 300

# The indices of each role's or attribute's columns, in the projected table.
type RoleIndices = dict[str, list[int]]


@dataclass(frozen=True)
class ProjectedColumn:
    """A column of the projected table. Several `sources` are joined into one id."""

    sources: list[int]
    spec: ColumnSpec | None = None
    flag_name: str = ""


@dataclass
class Layout:
    mapping: ColumnMapping
    shared: RoleIndices = field(default_factory=dict)
    sides: dict[str, RoleIndices] = field(default_factory=dict)
    columns: list[ProjectedColumn] = field(default_factory=list)
    skipped_values: dict[int, set[str]] = field(default_factory=dict)  # By source column.

    def add_column(self, column: ProjectedColumn) -> int:
        self.columns.append(column)
        return len(self.columns) - 1

    def is_explicit(self, role: str) -> bool:
        """Whether the mapping gave `role`, rather than a column's title."""
        return bool(self.mapping.shared.get(role))

    def project_table(self, table: Table) -> Table:
        """Return the rows that are not skipped, with `columns` selected and translated."""
        is_skipped = np.zeros(len(table), bool)
        for index, values in self.skipped_values.items():
            is_skipped |= (
                table.read_text(index)
                .map_values(str.casefold)
                .evaluate_predicate(values.__contains__)
            )
        arrays = [_project_column(table, column) for column in self.columns]
        names = [table.cells.column_names[column.sources[0]] for column in self.columns]
        return replace(table, cells=pa.table(arrays, names), _texts={}).drop_rows(is_skipped)


def _project_column(table: Table, column: ProjectedColumn) -> pa.Array | pa.ChunkedArray:
    translations = column.spec and column.spec.translations
    if len(column.sources) > 1:
        text = _join_id_parts([table.read_text(index) for index in column.sources])
    elif translations:
        text = table.read_text(column.sources[0])
    else:
        return table.cells.column(column.sources[0])
    if translations:
        text = text.map_values(lambda cell: translations.get(cell.casefold(), cell))
    return pa.DictionaryArray.from_arrays(text.codes, pa.array(text.values, pa.string()))


def _join_id_parts(parts: list[DictionaryColumn]) -> DictionaryColumn:
    """Join `parts` with colons. A colon within a part is escaped, so distinct ids stay distinct."""
    groups, examples = compute_group_ids(*(part.codes for part in parts))
    arrays = [
        pc.replace_substring_regex(pa.array(part.values), r"([:\\])", r"\\\1").take(
            part.codes[examples]
        )
        for part in parts
    ]
    is_empty = np.all([part.codes[examples] == 0 for part in parts], 0)
    ids = pc.if_else(is_empty, "", pc.binary_join_element_wise(*arrays, ":"))
    return DictionaryColumn.from_codes(ids.to_pylist(), groups)


def is_export(titles: list[str]) -> bool:
    return any(title.endswith(EXPORT_MARKER) for title in titles)


def get_default_mapping(titles: list[str]) -> Json | None:
    """Return the roles that `titles` have by their usual names, if those make an event log."""
    names = _name_unmapped_columns(titles, ColumnMapping(), set())
    roles = {name: title for name, title in zip(names, titles, strict=True) if name in SYNONYMS}
    return roles if {"game", "action"} <= roles.keys() else None


def create_mapping_error(table: Table, reason: str, lists_titles: bool = False) -> MappingError:
    if lists_titles:
        listed = ", ".join(table.titles)
        ellipsis = "…" * (len(listed) > _MAX_LISTED_CHARACTERS)
        reason += f". Found: {listed[:_MAX_LISTED_CHARACTERS]}{ellipsis}"
    error = create_data_error(table.header, reason)
    return MappingError(error.detail.replace("….", "…"), error.errors)


def bind_mapping(table: Table, mapping: ColumnMapping, is_joined: bool = False) -> Layout:
    """Resolve `mapping` against the header of `table`.

    A table that `is_joined` to others needs no action, and if it has ROW_KEY no id.
    """
    titles, title_index = table.titles, TitleIndex(table.titles)
    if len(titles) > MAX_COLUMNS:
        raise create_data_error(table.header, f"a table has at most {MAX_COLUMNS:,} columns")
    if any(title.lstrip("'") in SEQUENCE_MARKERS.values() for title in titles):
        reason = "these are exported sequences. Send the file as it came"
        raise create_data_error(table.header, reason)
    layout = Layout(mapping)
    for title, values in mapping.skipped_values.items():
        for index in title_index.find_columns(title):
            layout.skipped_values[index] = {value.strip().casefold() for value in values}
    mapped = _bind_roles(layout, title_index, mapping.shared, "columns")
    for name, roles in mapping.sides.items():
        layout.sides[name] = _bind_roles(layout, title_index, roles, f"columns.sides.{name}")
    claimed = {index for column in layout.columns for index in column.sources}
    names = _name_unmapped_columns(titles, mapping, claimed)
    if mapping.attributes is not None:
        kept = {index for title in mapping.attributes for index in title_index.find_columns(title)}
        names = [name if index in kept else "" for index, name in enumerate(names)]
    for index, name in enumerate(names):
        is_usable = name and not is_list_type(table.cells.schema.types[index])
        if (is_usable and name != ROW_KEY) or (is_joined and titles[index] == ROW_KEY):
            layout.shared[name or ROW_KEY] = [layout.add_column(ProjectedColumn([index]))]
    layout.shared |= mapped

    missing = list(map(repr, title_index.list_missing(mapping)))
    if not mapping.sides:
        missing += ["game"] * ({"game", ROW_KEY}.isdisjoint(layout.shared) and not missing)
        has_content = "action" in layout.shared or any(
            map(layout.is_explicit, ("action", "ban", "result", "score"))
        )
        missing += ["action"] * (not has_content and not is_joined)
    if missing:
        reason = f"the header has no column for {' or '.join(missing[:10])}"
        raise create_mapping_error(table, reason, lists_titles=True)
    name_counts = Counter(filter(None, names))
    name_counts.update(
        title for title in titles if title in set(mapping.iter_references()) - {*names}
    )
    for name in (name for name, count in name_counts.items() if count > 1):
        raise create_data_error(table.header, f"two columns are called {name!r}")
    return layout


def _bind_roles(layout: Layout, titles: TitleIndex, roles: RoleSpecs, path: str) -> RoleIndices:
    """Add the columns of `roles` to `layout`, and return their indices there."""
    indices: RoleIndices = {}
    for role, specs in roles.items():
        columns = []
        for spec in specs:
            excluded = {index for title in spec.excluded for index in titles.find_columns(title)}
            columns += [
                ProjectedColumn([index], spec, name)
                for reference in spec.references
                for index, name in titles.find_columns(reference).items()
                if index not in excluded
            ]
        if role in _ID_ROLES and len(columns) > 1:
            columns = [ProjectedColumn([column.sources[0] for column in columns])]
        is_member_role = role in (*MEMBER_ROLES, "role") and path != "columns"
        if len(columns) > 1 and role not in ACTION_ROLES and not is_member_role:
            reason = f"It takes one column, and {len(columns)} match."
            raise InvalidSpec.from_field(f"{path}.{role}", reason)
        if columns:
            indices[role] = list(map(layout.add_column, columns))
    return indices


def _name_unmapped_columns(
    titles: list[str], mapping: ColumnMapping, claimed: set[int]
) -> list[str]:
    """Return each column's role or attribute name by its title, or "" if it is in `claimed`."""
    if is_export(titles) and not claimed:
        # In an export, a column called `race` or `timestamp` is just that.
        return [normalize_column_name(title).replace("time_(turns)", "time") for title in titles]
    taken = {role for roles in (mapping.shared, *mapping.sides.values()) for role in roles}
    free_roles = set(SYNONYMS)
    if mapping.sides:
        # In a row for a whole game, Event and Round are the tournament's.
        has_result = taken & {"score"} or get_winner_side(list(mapping.sides))
        free_roles = {"version", "date", "map", *["result"] * (not has_result)}
        taken |= {"game", "side", "player", "moves", *EVENT_ROLES, *["result"] * bool(has_result)}
    unmapped = ["" if index in claimed else title for index, title in enumerate(titles)]
    names = resolve_column_names(unmapped, free_roles - taken)
    return [f"{name}_column" if name in taken else name for name in names]


_WINNER_LOSER_PAIRS = [
    *(("winner", "loser"), ("winners", "losers"), ("winning", "losing")),
    *(("win", "loss"), ("win", "lose"), ("won", "lost"), ("w", "l")),
]


def get_winner_side(side_names: list[str]) -> str | None:
    """Return the winner's side if `side_names` state the result, and so are not seats."""
    by_folded = {name.casefold(): name for name in side_names}
    pairs = (pair for pair in _WINNER_LOSER_PAIRS if set(pair) == by_folded.keys())
    return next((by_folded[winner] for winner, _ in pairs), None)
