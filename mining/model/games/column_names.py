"""Recognition of a log's columns by their names."""

import re
from collections.abc import Collection

from mining.model.games.clock import TimeUnit

# The names of each role. If a log has two of them, the earlier one here takes the role, and the
# other column becomes an attribute.
SYNONYMS = {
    "game": "game game_id gameid match_id matchid match replay replay_id sequence sequence_id "
    "seq sid session session_id",
    "time": "time seconds second sec secs time_s time_sec time_seconds game_time timestamp t "
    "turn ply step eid",
    "action": "action item event action_name move name",
    "player": "player player_name playername player_id user username name",
    "result": "result outcome won win is_winner w/l win/loss winner",
    "faction": "faction race civ civilization civilisation",
    "side": "side seat color colour",
    "kind": "kind type category action_type event_type",
    "value": "value",
    "rating": "rating mmr elo",
    "version": "version patch game_version",
    "date": "date played_at game_date",
    "map": "map map_name",
}
# These keys have a special meaning in `where`.
RESERVED_NAMES = ("matchup", "opponent", "last")
# The column that identifies an exported log. It holds the side's index, and is not an attribute.
EXPORT_MARKER = "@stratmine"
# The column of an exported log that holds the draft order. It is not an attribute either.
EXPORTED_ORDER = "@order"
# EXPORT_MARKER's equivalent for encoded sequences, by whether they are sided.
SEQUENCE_MARKERS = {False: f"{EXPORT_MARKER} sequences", True: f"{EXPORT_MARKER} sided sequences"}
_UNIT_PATTERNS: dict[TimeUnit, str] = {
    "milliseconds": "ms|msecs?|millis|milliseconds?",
    "minutes": "mins?|minutes?",
    "seconds": "s|secs?|seconds?",
    "turns": "turns?|ply|plies|steps?|rounds?|eid|moves?",
}
_ANY_UNIT = "|".join(_UNIT_PATTERNS.values())
# A column that matches this is the time only if no column has a name in SYNONYMS["time"].
_TIME_WITH_UNIT = re.compile(
    rf"(game_?|elapsed_?)?(time|timestamp|t|elapsed|clock)_?(in_|[(\[])?({_ANY_UNIT})[)\]]?"
    r"|(game_)?(minutes?|mins?|milliseconds?|ms)|round|(turn|ply|step|round|move)_?(number|no|num|#)"
    r"|date_?time"
)


def normalize_column_name(raw_name: str) -> str:
    """Return `raw_name` in snake case, without a suffix such as "(s)", and never reserved."""
    name = re.sub(r"[\s-]+", "_", raw_name.strip().lower())
    name = re.sub(r"_?[(\[](s|secs?|seconds|m+:ss)[)\]]$", "", name)
    return f"{name}_column" if name in RESERVED_NAMES else name


def resolve_column_names(header: list[str], roles: Collection[str] = SYNONYMS) -> list[str]:
    """Normalize the names in `header`, and rename the best synonym of each of `roles` to it."""
    names = list(map(normalize_column_name, header))
    for role in filter(roles.__contains__, SYNONYMS):
        synonyms = SYNONYMS[role].split()
        if role == "time":
            synonyms += sorted(filter(_TIME_WITH_UNIT.fullmatch, names), key=_rank_time_column)
        if role == "action" and "value" in names:
            synonyms.append("series")  # Of samples. Otherwise it is the id of a best-of-n.
        if match := next((synonym for synonym in synonyms if synonym in names), None):
            names = [role if name == match else name for name in names]
    return names


def _rank_time_column(name: str) -> tuple[bool, bool, str]:
    """Return a sort key that puts names of durations first, then of turns, then without a unit."""
    unit = infer_time_unit(name)
    return unit is None, unit == "turns", name


def split_words(name: str) -> list[str]:
    """Split `name` into lower-case words and numbers, also at camel-case boundaries."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def infer_time_unit(name: str) -> TimeUnit | None:
    """Return the unit that the `name` of a time column states, or None."""
    words = [re.sub(r"^time(?=.)(?!s$|stamp)", "", word) for word in split_words(name)]
    if "time" in words[1:]:  # In "round time", "round" is not the unit.
        words = words[words.index("time") :]
    for unit, pattern in _UNIT_PATTERNS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return unit
    return None


def resolve_attribute_names(names: list[str]) -> list[str]:
    """Return `names` with the best synonym of `side`, such as "color", renamed to it."""
    seat_name = next((synonym for synonym in SYNONYMS["side"].split() if synonym in names), None)
    return ["side" if name == seat_name else name for name in names]
