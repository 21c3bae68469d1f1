"""The columns of a log that hold its actions and bans, with their kind, time and order."""

import re

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.flags import build_flag_reference, find_flag_family
from mining.io.readers.tables.inference.log_labels import (
    CODE_WORDS,
    NAME_WORDS,
    SEAT_WORDS,
    TRUE_VALUES,
    extract_terms,
    has_term,
    is_boolean,
    is_categorical,
    is_named,
    is_numeric,
    name_seats,
)
from mining.io.readers.tables.inference.log_results import create_reference
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile, compute_overlap
from mining.io.readers.tables.inference.row_groups import TOLERANCE, RowGroups
from mining.io.readers.tables.inference.side_fields import build_reference, find_delimiter
from mining.model.games.column_names import infer_time_unit
from mining.model.games.events import BAN
from mining.parsing.cells import BadCell
from mining.parsing.durations import parse_durations
from mining.runtime.array_types import FloatArray
from mining.schema.records import Json

# In order of preference.
_ACTION_HINTS = (
    hints.parse_word_set("action move san"),
    hints.parse_word_set(
        "champion champ hero agent god brawler pokemon species operator legend character char "
        "card unit"
    ),
    hints.parse_word_set("pick picked event item ability skill spell tech upgrade building uci"),
    hints.ACTION - hints.FACTION | hints.parse_word_set("moves play shot technique strategy"),
)
_ANY_ACTION_HINTS = frozenset().union(*_ACTION_HINTS)
_COLLECTION_HINTS = hints.parse_word_set("draft comp composition lineup")
_KIND_HINTS = hints.parse_word_set("kind type category")
_TURN_HINTS = hints.parse_word_set("turn ply step round move")
_TIME_HINTS = hints.parse_word_set(
    "time timestamp elapsed clock second seconds sec secs minute minutes min ms t ts"
)
_ORDER_HINTS = hints.parse_word_set("order ord sequence seq")
_DURATION_HINTS = hints.parse_word_set(
    "remaining remain left spent taken duration alive played total avg per stoppage added extra end"
)
_UNRELATED_HINTS = hints.parse_word_set("prev previous next last url image icon img target victim")
_MAX_ACTION_LENGTH = 60

# The share of games in which a time must be monotonic.
_MIN_TREND_SHARE = 0.7


def find_events(
    columns: list[ColumnProfile], games: RowGroups, members: RowGroups, table_name: str
) -> dict[str, Json]:
    """Return the mapping's `action`, `ban`, `kind`, `time` and `order`, where `columns` has them.

    `members` groups the rows by player, or else by side. `table_name` may say that all are bans.
    """
    has_event_rows = members.mean_size > 1 + TOLERANCE
    mapping: dict[str, Json] = {}
    kind, translation = _find_draft_kind(columns)
    columns = [
        column for column in columns if (column is not kind and column.values) or column.is_list
    ]
    ban_columns = [column for column in columns if has_term(column, hints.BAN)]
    columns = [column for column in columns if column not in ban_columns]
    if bans := _choose_family([column for column in ban_columns if _can_name_actions(column)]):
        mapping["ban"] = _create_action_reference(bans)
    actions = _find_actions(columns, members, has_event_rows)
    last_words = hints.tokenize_title(table_name.removesuffix(".csv"))[-1:]
    if not actions and not (hints.CHARACTER | hints.BAN).isdisjoint(last_words):
        # In a table such as `picks`, the element's name is the action.
        actions = [own for own in columns if is_named(own, NAME_WORDS) and is_categorical(own)][:1]
    action_role = BAN if not kind and last_words in (("ban",), ("bans",)) else "action"
    if actions:
        mapping[action_role] = _create_action_reference(actions)
    elif flags := _find_flags(columns, has_event_rows):
        mapping["action"] = flags
    elif has_event_rows and not bans and (actions := _infer_actions(columns, members)):
        mapping[action_role] = _create_action_reference(actions)
    columns = [column for column in columns if column not in actions]
    if kind and "action" in mapping:
        mapping["kind"] = create_reference(kind, translation)
    elif len(actions) == 1 and has_event_rows and (found := _find_kind(columns, actions[0])):
        mapping["kind"] = found.title
    if not mapping:
        return mapping
    is_draft = kind is not None or "action" not in mapping
    is_event_log = has_event_rows or any(has_term(own, _ACTION_HINTS[0]) for own in actions)
    if is_event_log and not is_draft and (time := find_time(columns, games, members)):
        mapping["time"] = time.title
    elif order := _find_order(columns, games):
        mapping["order"] = order.title
    return mapping


def has_action_hint(title: str) -> bool:
    """Return whether `title` has a general word for an action."""
    return not extract_terms(title).isdisjoint(_ANY_ACTION_HINTS | hints.BAN)


def find_action_column(profile: TableProfile) -> ColumnProfile | None:
    """Return a column of repeated actions, by its title or by the name of the table `profile`.

    A lookup table, which has each name once, has none.
    """
    is_pick_table = not hints.ACTION.isdisjoint(hints.tokenize_title(profile.name))
    for column in profile.columns:
        is_named_action = has_term(column, _ANY_ACTION_HINTS) and _can_name_actions(column)
        if (is_named_action or (is_pick_table and is_named(column, NAME_WORDS | CODE_WORDS))) and (
            column.is_list or 1 < column.distinct_count < column.is_filled.sum()
        ):
            return column
    return None


def _find_draft_kind(columns: list[ColumnProfile]) -> tuple[ColumnProfile | None, dict[str, str]]:
    """Return the column that separates picks from bans, and the kind of each of its values."""
    pick_words = hints.parse_word_set("pick picks picked")
    for column in columns:
        if not 1 <= column.distinct_count <= 6:
            continue
        if is_named(column, pick_words | hints.BAN, frozenset({"is", "was"})) and is_boolean(
            column
        ):
            is_ban_flag = has_term(column, hints.BAN)
            return column, {
                value: BAN if (value.casefold() in TRUE_VALUES) == is_ban_flag else "pick"
                for value in column.values
            }
        words = {value: set(hints.tokenize_title(value)) for value in column.values}
        bans = [value for value in words if words[value] & hints.BAN]
        picks = [value for value in words if words[value] & pick_words]
        if bans and picks:
            kinds = dict.fromkeys(picks, "pick") | dict.fromkeys(bans, BAN)
            return column, {value: kind for value, kind in kinds.items() if value != kind}
    return None, {}


def _can_name_actions(column: ColumnProfile) -> bool:
    """Return whether the values are names or ids, as opposed to counts, flags or free text."""
    if has_term(column, hints.OPPONENT | _UNRELATED_HINTS):
        return False
    if column.is_list:
        return True
    if not is_numeric(column):
        return is_categorical(column) and (
            max(map(len, column.probe_values)) <= _MAX_ACTION_LENGTH or bool(find_delimiter(column))
        )
    terms = extract_terms(column.title)
    words = {term for term in terms if not term.isdecimal()} - hints.PLAYER.difference({"agent"})
    has_id_or_slot = bool(terms & CODE_WORDS) or any(map(str.isdecimal, terms))
    is_count = not has_id_or_slot and (
        any(word.endswith("s") for word in words) or not words.isdisjoint({"move", "pick", "play"})
    )
    return (
        words <= _ANY_ACTION_HINTS | hints.BAN | CODE_WORDS | _KIND_HINTS
        and not is_count
        and not (words & {"action", "event", "move", "play"} and _is_row_id(column))
        and column.distinct_count > 2
        and column.is_integer
    )


def _is_row_id(column: ColumnProfile) -> bool:
    """Return whether the numbers of `column` mostly increase from one row to the next."""
    return column.numbers is not None and bool((np.diff(column.numbers) > 0).mean() > 0.8)


def _choose_family(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return the first of `columns`, with the others whose title differs only in a number."""
    patterns = [re.sub(r"\d+", "#", column.title) for column in columns]
    return [
        column for column, pattern in zip(columns, patterns, strict=True) if pattern == patterns[0]
    ]


def _find_actions(
    columns: list[ColumnProfile], members: RowGroups, has_event_rows: bool
) -> list[ColumnProfile]:
    def rank_column(column: ColumnProfile) -> tuple[int, ...]:
        tier = next(index for index, words in enumerate(_ACTION_HINTS) if has_term(column, words))
        return (
            has_event_rows and not column.is_list and members.is_constant(column),
            column.fill_rate < 0.5 and not column.is_list,
            not is_named(column, _ANY_ACTION_HINTS, _KIND_HINTS) and not has_event_rows,
            tier,
            has_term(column, _KIND_HINTS),
            not is_named(column, _ANY_ACTION_HINTS),
            has_term(column, CODE_WORDS) or is_numeric(column),
        )

    candidates = [
        column
        for column in columns
        if has_term(column, _ANY_ACTION_HINTS)
        and not has_term(column, SEAT_WORDS)
        and not (
            has_term(column, CODE_WORDS)
            and (column.is_unique or has_term(column, _COLLECTION_HINTS))
        )
        and _can_name_actions(column)
    ]
    candidates.sort(key=rank_column)
    if candidates and rank_column(candidates[0])[0] and members.mean_size > 8:
        return []  # A constant of a player with many events is a faction.
    return _choose_family(candidates)


def _infer_actions(columns: list[ColumnProfile], members: RowGroups) -> list[ColumnProfile]:
    """Return the categorical column that varies within `members`, unless several could be it."""
    excluded = hints.PLAYER | hints.TEAM | hints.ROLE | hints.SEAT | hints.RESULT | _TIME_HINTS
    candidates = [
        column
        for column in columns
        if column.fill_rate > 0.5
        and 1 < column.distinct_count <= len(members.ids) / 3
        and not has_term(column, excluded | hints.PARTIAL | hints.LOSS | hints.ID)
        and (is_named(column, NAME_WORDS) or not has_term(column, NAME_WORDS))
        and not is_numeric(column)
        and _can_name_actions(column)
        and not members.is_constant(column)
        and not all(":" in value for value in column.probe_values)
    ]
    named = [column for column in candidates if is_named(column, _KIND_HINTS | {"name"})]
    named.sort(key=lambda column: -column.distinct_count)
    return named[:1] or (candidates if len(candidates) == 1 else [])


def _create_action_reference(columns: list[ColumnProfile]) -> Json:
    return build_reference(columns, find_delimiter(columns[0]))


def _find_flags(columns: list[ColumnProfile], has_event_rows: bool) -> Json:
    """Return a reference to a family of action columns, or to indicators of each row's event."""
    family = find_flag_family(columns)
    if family and family[0].has_hint(hints.ACTION):
        return _create_family_reference(family)
    flags = [
        column
        for column in columns
        if is_boolean(column) and not has_term(column, hints.RESULT) and not name_seats(column)
    ]
    if not has_event_rows or len(flags) < 2:
        return None
    counts = sum(
        column.text.evaluate_predicate(lambda value: value.casefold() in TRUE_VALUES).astype(int)
        for column in flags
    )
    is_one_hot = np.mean(np.asarray(counts) > 0) >= 1 - TOLERANCE and np.mean(counts) < 1.5
    return {"flags": [column.title for column in flags]} if is_one_hot else None


def _create_family_reference(family: list[ColumnProfile]) -> Json:
    profile = TableProfile("", family[0].table)
    return build_flag_reference(profile, [profile.columns_by_title[own.title] for own in family])


def _find_kind(columns: list[ColumnProfile], action: ColumnProfile) -> ColumnProfile | None:
    """Return a column whose title says that it classifies `action`."""
    return next(
        (
            column
            for column in columns
            if is_named(column, _KIND_HINTS, frozenset({"action", "event"}))
            and is_categorical(column)
            and column.distinct_count <= action.distinct_count
            and compute_overlap(column.domain, action.domain) < 1
        ),
        None,
    )


def _parse_row_times(column: ColumnProfile) -> FloatArray | None:
    """Return a number that orders the rows in time, or None if `column` has no times."""
    if column.numbers is not None:
        return column.numbers
    if column.is_date:
        return np.argsort(np.argsort(column.text.values)).astype(float)[column.text.codes]
    try:
        times = np.array(parse_durations(column.text.values), float)[column.text.codes]
    except BadCell:
        return None
    return None if np.isnan(times[column.is_filled]).any() else times


def find_time(
    columns: list[ColumnProfile], games: RowGroups, members: RowGroups
) -> ColumnProfile | None:
    """Return the column that counts up within games. A remaining clock counts down."""
    ranks: dict[ColumnProfile, tuple[bool, bool, int]] = {}
    for column in columns:
        is_clock = has_term(column, _TIME_HINTS)
        if (
            not (is_clock or is_named(column, _TURN_HINTS, hints.NUMBER | {"half", "count"}))
            or has_term(column, _DURATION_HINTS)
            or column.fill_rate < 0.5
            or games.is_constant(column)
            or (times := _parse_row_times(column)) is None
        ):
            continue
        rising_share, falling_share = (members if members.mean_size > 2 else games).measure_trend(
            times
        )
        is_rising = rising_share >= _MIN_TREND_SHARE
        # The rows may be shuffled, and then only a plain title identifies the time.
        is_plain = extract_terms(column.title) <= _TIME_HINTS - {"clock"} | _TURN_HINTS | {"game"}
        if is_rising or (is_plain and not (is_clock and falling_share >= _MIN_TREND_SHARE)):
            is_turn = infer_time_unit(column.title) == "turns" and not is_clock
            ranks[column] = (not is_rising, is_turn, -column.distinct_count)
    return min(ranks, key=ranks.__getitem__, default=None)


def _find_order(columns: list[ColumnProfile], games: RowGroups) -> ColumnProfile | None:
    """Return the column that numbers the actions of each game."""
    counted = hints.parse_word_set("pick ban draft action event play")
    for column in columns:
        terms = extract_terms(column.title)
        if (
            terms & (_ORDER_HINTS | counted | {"turn"})
            and terms <= _ORDER_HINTS | counted | hints.NUMBER | {"turn"}
            and column.is_integer
            and not games.is_constant(column)
        ):
            return column
    return None
