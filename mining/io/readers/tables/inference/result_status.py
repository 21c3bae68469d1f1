"""The `skip` entry for unfinished games, from a completion flag or a status column."""

import re
from dataclasses import replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.game_keys import compute_constant_rate
from mining.io.readers.tables.inference.profile import Candidate, ColumnProfile, TableProfile
from mining.model.games.column import compute_group_ids
from mining.schema.records import Json

_SIDE_COUNT = 2
_FLAG_WORDS = hints.parse_word_set("completed complete finished final ended played over")
_STATUS_WORDS = hints.parse_word_set("status state")
_QUALIFIER_WORDS = hints.GAME | hints.parse_word_set(
    "is has was event type name short long description detailed abstract code"
)
_TRUE_VALUES = hints.parse_word_set("true t yes y 1 1.0")
_FALSE_VALUES = ("false", "f", "no", "n", "0", "0.0")
_FINISHED_WORDS = _FLAG_WORDS | hints.parse_word_set("ft full fulltime closed post done")
_UNFINISHED_STATUSES = (
    *("scheduled", "not started", "upcoming", "pending", "timed", "pre", "preview", "ns", "tbd"),
    *("in progress", "in play", "in", "live", "ongoing", "running", "started", "paused"),
    *("first half", "half time", "second half", "end period", "1h", "ht", "2h"),
    *("postponed", "delayed", "suspended", "interrupted", "pst", "susp"),
    *("cancelled", "canceled", "abandoned", "aborted", "canc", "abd"),
    *("unfinished", "incomplete", "unplayed", "not played", "not finished", "not completed"),
)
_STATUS_PREFIX = re.compile(r"(?:(?:game|match)[\W_]?)?(?:status|state)[\W_]+|(?:game|match)[\W_]+")
_SEPARATORS = (" ", "_", "-", "")
_MAX_ABBREVIATION_LENGTH = 4
# An abbreviation matches only a whole value: "Final in overtime" is finished.
_UNFINISHED_PATTERN = re.compile(
    "|".join(
        f"^{status}$"
        if len(status) <= _MAX_ABBREVIATION_LENGTH
        else rf"\b{status.replace(' ', ' ?')}\b"
        for status in _UNFINISHED_STATUSES
    )
)


def skip_unfinished_games(candidate: Candidate, profile: TableProfile) -> Candidate:
    """Return `candidate` with `skip` values for the unfinished games of its table, `profile`."""
    mapping = candidate.mapping
    if mapping.keys().isdisjoint(("sides", "result", "score")):
        return candidate
    skip, evidence = dict(mapping.get("skip", {})), list(candidate.evidence)
    for column, values in _find_status_columns(profile):
        is_skipped = column.text.map_values(str.casefold).evaluate_predicate(values.__contains__)
        row_count = int(np.count_nonzero(is_skipped))
        if row_count < profile.row_count and _is_game_status(column, row_count, mapping, profile):
            skip[column.title] = list(dict.fromkeys([*skip.get(column.title, ()), *values]))
            evidence.append(
                f"rows that {column.title!r} marks as unfinished are skipped "
                f"({row_count:,} of {profile.row_count:,} in the sample)"
            )
            if column.domain <= _TRUE_VALUES.union(_FALSE_VALUES) and column.fill_rate == 1:
                break  # A flag in every row makes the other columns redundant.
    if not skip:
        return candidate
    return replace(candidate, mapping=mapping | {"skip": skip}, evidence=evidence)


def _find_status_columns(profile: TableProfile) -> list[tuple[ColumnProfile, list[str]]]:
    """Return the completion flags, then the status columns, each with its unfinished values."""
    flags, statuses = [], []
    for column in profile.columns:
        words = set(column.words) - _QUALIFIER_WORDS
        if not words or not words <= _FLAG_WORDS | _STATUS_WORDS or not column.values:
            continue
        if column.domain <= _TRUE_VALUES.union(_FALSE_VALUES):
            # A bare `final` may be a tournament's last round, and `over` a betting result.
            if words - _STATUS_WORDS - {"final", "over"}:
                flags.append((column, list(_FALSE_VALUES)))
        elif column.has_hint(_STATUS_WORDS) and (values := _list_unfinished_values(column)):
            statuses.append((column, values))
    return flags + statuses


def _list_unfinished_values(column: ColumnProfile) -> list[str]:
    """Return the unfinished statuses in `column`, and the known ones that later rows may have.

    The list is empty if no value of `column` is a known status.
    """
    values, prefixes = [], set()
    for value in sorted(column.domain):
        prefix = match[0] if (match := _STATUS_PREFIX.match(value)) else ""
        status = " ".join(re.findall(r"[^\W_]+", value.removeprefix(prefix)))
        if _UNFINISHED_PATTERN.search(status):
            values.append(value)
            # A bare `state` may be a region, such as "IN" or "NS".
            if len(status) > _MAX_ABBREVIATION_LENGTH:
                prefixes.add(prefix)
        elif not _FINISHED_WORDS.isdisjoint(status.split()):
            prefixes.add(prefix)
    if not prefixes:
        return []
    values += [
        prefix + status.replace(" ", separator)
        for prefix in sorted(prefixes)
        for status in _UNFINISHED_STATUSES
        for separator in (("_", "") if prefix.endswith("_") else _SEPARATORS)
    ]
    return list(dict.fromkeys(values))


def _is_game_status(
    column: ColumnProfile, skipped_count: int, mapping: Json, profile: TableProfile
) -> bool:
    """Return whether `column` describes whole games of `mapping`, rather than single actions."""
    game = mapping.get("game", [])
    keys = [
        profile.columns_by_title[title].text.codes
        for title in (game if isinstance(game, list) else [game])
        if isinstance(title, str) and title in profile.columns_by_title
    ]
    if not keys:
        return "sides" in mapping or "join" in mapping
    group_ids, first_rows = compute_group_ids(*keys)
    if profile.row_count <= _SIDE_COUNT * len(first_rows) and "sides" in mapping:
        return True
    has_side_rows = profile.row_count <= _SIDE_COUNT * len(first_rows)
    is_constant = compute_constant_rate(group_ids, column.text.codes) == 1
    return is_constant and (has_side_rows or skipped_count > 0)
