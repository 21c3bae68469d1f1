"""The defaults that apply to a dataset once it is recognized as StarCraft II."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from mining.starcraft.names import get_display_name
from mining.starcraft.vocabulary import is_starcraft

# The API's description of `choose_default_preset`.
PRESET_DESCRIPTION = "`build` where the games have buildings, else `all`."


class GameProfile(NamedTuple):
    """A known game's defaults, which replace those derived from the median game length."""

    window_seconds: float
    opening_seconds: float
    format_action: Callable[[str], str]


_STARCRAFT = GameProfile(window_seconds=30, opening_seconds=300, format_action=get_display_name)


def detect_profile(
    action_names: Collection[str], median_length: float | None
) -> GameProfile | None:
    """Return StarCraft's profile if a dataset's actions and game length fit it, else None."""
    return _STARCRAFT if is_starcraft(action_names, median_length or 0) else None
