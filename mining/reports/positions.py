"""The names of a position's sides, which `predict` and `recommendations` share."""

from mining.reports import formatting
from mining.reports.filters import get_view_name
from mining.schema.records import Json


def get_position_sides(spec: Json) -> dict[str, str]:
    """Name + and - by their team, their players, the view or the seat, whichever is first given."""
    names = {
        "+": get_view_name(spec) or spec.get("side") or "own side",
        "-": formatting.OPPONENT,
    }
    for side, players in spec.get("players", {}).items():
        listed_players = [players] if isinstance(players, str) else players
        names[side] = formatting.join_phrases(listed_players) or names[side]
    return names | spec.get("teams", {})


def format_win_probability(result: Json, spec: Json) -> str:
    """State the `win_probability` of `result`, as in `The chance that T1 wins is 54.0%`."""
    names = get_position_sides(spec)
    subject = "the + side" if names["+"] == "own side" else names["+"]
    verb = "wins" if names["-"] == formatting.OPPONENT else f"beats {names['-']}"
    return (
        f"The chance that {subject} {verb} is {formatting.format_rate(result['win_probability'])}"
    )
