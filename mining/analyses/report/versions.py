"""Chooses the two versions that the memo compares, and the filters that select them."""

from typing import NamedTuple

import numpy as np

from mining.analyses.common.grouping import group_indices
from mining.model.filters.selection import Filter, resolve_attribute_name, select_finished_games
from mining.model.games.table import Games
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import Indices
from mining.runtime.errors import InvalidSpec


class Version(NamedTuple):
    name: str
    game_indices: Indices
    date_quartiles: tuple[str, str] | None  # The first and third, or None without dates.


def list_versions(games: Games, game_indices: Indices) -> list[Version]:
    """Return the known versions of the games `game_indices`, in natural order of their names."""
    column = games.attributes["version"][:, 0][game_indices]
    versions = []
    for code, rows in group_indices(column.codes).items():
        if code:
            indices = game_indices[rows]
            quartiles = _compute_date_quartiles(games, indices)
            versions.append(Version(column.values[code], indices, quartiles))
    return sorted(versions, key=lambda version: compute_natural_key(version.name))


def _compute_date_quartiles(games: Games, game_indices: Indices) -> tuple[str, str] | None:
    """Return the first and third quartile of the known dates of the games `game_indices`."""
    if "date" not in games.attributes:
        return None
    column = games.attributes["date"]
    codes = column.codes[game_indices, 0]
    dates = sorted(map(column.values.__getitem__, codes[codes > 0].tolist()))
    return (dates[len(dates) // 4], dates[3 * len(dates) // 4]) if dates else None


def find_latest_version(versions: list[Version]) -> Version:
    """Return the last of the naturally ordered `versions` that no other follows by date.

    A version follows another if their interquartile ranges of dates are disjoint and its range is
    the later one. That orders names such as "beta", and a "14.20" that was saved as "14.2".
    """
    starts = [version.date_quartiles[0] for version in versions if version.date_quartiles]
    latest_start = max(starts, default="")
    return next(
        version
        for version in reversed(versions)
        if not version.date_quartiles or version.date_quartiles[1] >= latest_start
    )


def is_later(version: Version, other: Version) -> bool:
    """Return whether `version` follows `other`, in the order of `find_latest_version`."""
    pair = sorted([version, other], key=lambda entry: compute_natural_key(entry.name))
    return find_latest_version(pair) is version


def remove_version_conditions(games: Games, where: Filter | None) -> Filter:
    """Return `where` without the conditions that `build_version_filter` replaces."""
    return {
        name: condition
        for name, condition in (where or {}).items()
        if name != "last" and resolve_attribute_name(games, name) != "version"
    }


def build_version_filter(games: Games, where: Filter | None, version: Version) -> Filter:
    """Return the filter that, with `remove_version_conditions(where)`, selects `version`'s games.

    Raise InvalidSpec if filters cannot distinguish its name from another's, as "14.01" and "14.1".
    """
    name, shared_conditions = version.name, remove_version_conditions(games, where)
    limit: Filter = {"last": len(version.game_indices)} if "last" in (where or {}) else {}
    # A plain value matches as a prefix, so that "4.10" would include "4.10.2".
    candidates: list[Filter] = [{"version": name}, {"version": {"min": name, "max": f"{name}.0"}}]
    for candidate in candidates:
        selection = select_finished_games(games, shared_conditions | candidate | limit)
        if np.array_equal(selection.games, version.game_indices):
            return candidate | limit
    raise InvalidSpec.from_field(
        "where",
        f"The version {name} has the same number as another version. Merge them with an alias, "
        "or select one by date.",
    )
