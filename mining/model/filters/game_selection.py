"""The record that links a count in a result to the games that it counts."""

from mining.schema.records import UNSET, Json, declare_field, record


@record
class GameSelection:
    """A number of distinct games, and the request that lists exactly those."""

    games: int = declare_field("The `total` of `GET /games` with `query`.")
    query: dict[str, Json] = declare_field("The parameters of `GET /games`, as JSON values.")
    inherits: list[str] = declare_field(
        "Parameters too long to repeat. Copy them from the job's `spec` into `query`.",
        default=UNSET,
    )


def is_game_selection(value: Json) -> bool:
    """Return whether `value` is a serialized GameSelection."""
    return isinstance(value, dict) and type(value.get("games")) is int and "query" in value


def omit_selections(value: Json) -> Json:
    """Return a copy of the serialized result `value` without any GameSelection."""
    if isinstance(value, list):
        return list(map(omit_selections, value))
    if not isinstance(value, dict):
        return value
    return {
        key: omit_selections(inner) for key, inner in value.items() if not is_game_selection(inner)
    }
