"""Aggregation of the attributes of a log's rows into one value for each side."""

from itertools import pairwise

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from mining.io.arrow_arrays import encode_strings, wrap_numbers
from mining.io.distinct_rows import find_distinct_pairs
from mining.io.sides import compute_name_ranks
from mining.model.games.column import (
    MEMBER_SEPARATOR,
    DictionaryColumn,
    compute_group_ids,
    iter_row_blocks,
)
from mining.runtime.array_types import Indices, Offsets

_Columns = dict[str, DictionaryColumn]


def aggregate_by_side(side_count: int, row_sides: Indices, attributes: _Columns) -> _Columns:
    """Reduce each of the rows' `attributes` to one value for each side, shape (side_count,).

    The result is that of `_find_unanimous_values`, with a fast path for columns in which all rows
    of each side are equal.
    """
    row_count, example_rows = len(row_sides), np.full(side_count, -1)
    blocks = list(iter_row_blocks(row_count))
    for block in blocks:
        example_rows[row_sides[block]] = np.arange(*block.indices(row_count))

    def aggregate_column(column: DictionaryColumn) -> DictionaryColumn:
        if row_count and len(column.codes) == row_count:
            codes = column.codes[example_rows] * (example_rows >= 0)
            if all(np.array_equal(codes.take(row_sides[b]), column.codes[b]) for b in blocks):
                return DictionaryColumn(column.values, codes)
        return _find_unanimous_values(side_count, row_sides[: len(column.codes)], column)

    return {name: aggregate_column(column) for name, column in attributes.items()}


def _find_unanimous_values(
    group_count: int, row_groups: Indices, column: DictionaryColumn
) -> DictionaryColumn:
    """Return the one known value of `column` in each group of rows, or unknown if they disagree."""
    max_codes = np.zeros(group_count, np.int32)
    min_codes = np.full(group_count, len(column.values), np.int32)
    for block in iter_row_blocks(len(row_groups)):
        groups, codes = row_groups[block], column.codes[block]
        if not codes.all():
            groups, codes = groups[codes > 0], codes[codes > 0]
        np.maximum.at(max_codes, groups, codes)
        np.minimum.at(min_codes, groups, codes)
    return DictionaryColumn(column.values, max_codes * (max_codes == min_codes))


def aggregate_team_attributes(
    row_sides: Indices, members: DictionaryColumn, row_columns: _Columns, side_columns: _Columns
) -> _Columns:
    """Return `side_columns`' player, account and rating, filled in for sides of several players.

    `members` has the player of each row of such a side. Players and accounts are listed in order
    of name, and ratings are averaged.
    """
    rows = np.flatnonzero(members.codes)
    sides, names = row_sides[rows], members[rows]
    ranks = compute_name_ranks(names)
    member_sides, member_ranks = find_distinct_pairs(sides, ranks)
    starts = np.flatnonzero(np.diff(member_sides, prepend=-1))
    team_sides, offsets = member_sides[starts], np.append(starts, len(member_sides))
    codes_by_rank = np.zeros(len(members.values), np.int32)
    codes_by_rank[ranks] = names.codes
    member_columns = {"player": DictionaryColumn(members.values, codes_by_rank[member_ranks])}
    if other_names := side_columns.keys() & {"account", "rating"}:
        row_members = compute_group_ids(sides, ranks)[0]
        for name in other_names:
            column = row_columns[name][rows]
            member_columns[name] = _find_unanimous_values(len(member_sides), row_members, column)
    aggregators = {"player": _join_lineups, "account": _join_lineups, "rating": _average_ratings}
    team_columns = {}
    for name, values in member_columns.items():
        teams, column = aggregators[name](values, offsets), side_columns[name]
        team_codes = np.zeros_like(column.codes)
        team_codes[team_sides] = teams.codes
        # If no member has a value, the side keeps the one from its rows without a player.
        team_columns[name] = DictionaryColumn(teams.values, team_codes).select_cells(
            team_codes > 0, column.remove_unused_values()
        )
    return team_columns


def _join_lineups(members: DictionaryColumn, offsets: Offsets) -> DictionaryColumn:
    """Join the `members` of each team in `offsets`. A team is blank if all its members are."""
    cells = encode_strings(members.values).take(wrap_numbers(members.codes))
    teams = pa.LargeListArray.from_arrays(wrap_numbers(offsets), cells)
    encoded = pc.binary_join(teams, encode_strings([MEMBER_SEPARATOR])[0]).dictionary_encode()
    is_known = np.maximum.reduceat(members.codes, offsets[:-1]) > 0
    codes = (np.from_dlpack(encoded.indices) + 1) * is_known
    return DictionaryColumn(["", *encoded.dictionary.to_pylist()], codes)


def _average_ratings(members: DictionaryColumn, offsets: Offsets) -> DictionaryColumn:
    """Return the mean of each team's positive ratings as text, or blank if it has none."""
    ratings = np.array([0, *map(float, members.values[1:])], np.float64).clip(0)[members.codes]
    counts, cells = np.add.reduceat(ratings > 0, offsets[:-1]), ratings.tolist()
    # The built-in `sum` compensates for rounding, and stored digests depend on its result.
    sums = np.array([sum(cells[start:end]) for start, end in pairwise(offsets.tolist())])
    means, codes = np.unique(sums / counts.clip(1), return_inverse=True)
    texts = (f"{mean:.15g}" if mean else "" for mean in means.tolist())
    return DictionaryColumn.from_codes(texts, codes)
