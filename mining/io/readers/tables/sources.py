"""The named tables of an upload, grouped by header, and samples of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from mining.io.readers.tables.layout import ROW_KEY
from mining.io.readers.tables.mapping import ColumnMapping, TitleIndex
from mining.io.readers.tables.table import Piece, Pieces, Table, check_cell_count, widen_codes
from mining.model.games.column_names import normalize_column_name
from mining.runtime.errors import add_filename_to_errors
from mining.runtime.limits import Budget

MAX_SAMPLE_ROWS, MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 20_000, 500, 400_000
# So many tables keep their first piece in memory, and are not parsed again for reading.
_CACHED_SOURCE_COUNT = 3


class TableSource:
    """A table that can be read any number of times. `head` has its first rows."""

    def __init__(self, name: str, pieces: Pieces, budget: Budget, is_cached: bool) -> None:
        self.name, self.budget, self._pieces = name, budget, pieces
        with add_filename_to_errors(name):
            remaining = pieces()
            first = next(remaining)
        self._opened = chain([first], remaining) if is_cached else None
        column_count = max(1, first.table.cells.num_columns)
        row_count = int(np.clip(MAX_SAMPLE_CELLS // column_count, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
        cells = widen_codes(first.table.cells.slice(0, row_count if is_cached else MIN_SAMPLE_ROWS))
        if not is_cached:  # A slice would keep the whole piece in memory.
            cells = cells.take(np.arange(cells.num_rows))
        self.head = replace(first.table, cells=cells, _texts={})

    def iter_pieces(self) -> Iterator[Piece]:
        opened, self._opened = self._opened, None
        return opened or self._pieces()


def open_sources(tables: Iterable[tuple[str, Pieces, Budget]]) -> list[TableSource]:
    return [
        TableSource(name, pieces, budget, index < _CACHED_SOURCE_COUNT)
        for index, (name, pieces, budget) in enumerate(tables)
    ]


@dataclass
class TableGroup:
    """Tables with the same columns, under the name of the first."""

    sources: list[TableSource]
    _whole: Table | None = None

    @property
    def name(self) -> str:
        return self.sources[0].name

    @property
    def head(self) -> Table:
        return self.sources[0].head

    def read_whole(self) -> Table:
        """Return all rows as one table, in memory."""
        if self._whole is None:
            tables = []
            for source in self.sources:
                with add_filename_to_errors(source.name):
                    for table, _ in source.iter_pieces():
                        tables.append(replace(table, cells=widen_codes(table.cells)))
                        check_cell_count(
                            sum(part.cells.nbytes for part in tables) // 4, table.max_bytes
                        )
            self._whole = tables[0] if len(tables) == 1 else _concatenate_tables(tables)
        return self._whole


def _concatenate_tables(tables: list[Table]) -> Table:
    first, names = tables[0], tables[0].cells.column_names
    order = {normalize_column_name(name): index for index, name in enumerate(names)}
    parts = []
    for table in tables:
        indices = np.argsort([order[normalize_column_name(n)] for n in table.cells.column_names])
        is_aligned = table.cells.column_names == names  # Titles may repeat.
        cells = table.cells if is_aligned else table.cells.select(indices.tolist())
        parts.append(cells.rename_columns(names))
    if any(part.schema != parts[0].schema for part in parts):
        parts = [
            pa.table([_cast_to_text(column) for column in part.columns], names) for part in parts
        ]
    starts = np.cumsum([0, *map(len, tables)])

    def locate_row(row: int) -> str:
        index = int(np.searchsorted(starts, row, "right")) - 1
        return tables[index].locate_row(row - int(starts[index]))

    cells = pa.concat_tables(parts, promote_options="permissive")
    return replace(first, cells=cells, locate_row=locate_row, _texts={})


def _cast_to_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if pa.types.is_nested(column.type) else column.cast(pa.large_string())


def group_sources(sources: list[TableSource]) -> list[TableGroup]:
    groups: dict[object, TableGroup] = {}
    for source in sources:
        titles = source.head.titles
        # Two lists of one document may have the same fields, and still differ in meaning.
        name = source.name if ROW_KEY in titles else None
        key = name, tuple(sorted(map(normalize_column_name, titles)))
        groups.setdefault(key, TableGroup([])).sources.append(source)
    return list(groups.values())


def find_group(groups: list[TableGroup], name: str | None, mapping: ColumnMapping) -> TableGroup:
    """Return the table called `name`, or else the one that has most of the columns of `mapping`.

    The files of a nightly feed may have other names each time.
    """

    def compute_rank(group: TableGroup) -> tuple[bool, bool, int]:
        paths = [PurePosixPath(source.name) for source in group.sources]
        is_exact = any(source.name == name for source in group.sources)
        is_named = any(name in (path.name, path.name.partition(".")[0]) for path in paths)
        return not is_exact, not is_named, len(TitleIndex(group.head.titles).list_missing(mapping))

    return min(groups, key=compute_rank)
