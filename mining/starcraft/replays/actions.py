"""A player's action, and filters that drop actions which cannot have happened."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mining.starcraft import vocabulary
from mining.starcraft.durations import COMMAND_CENTER_LOOPS

# A player repeats a command until the game acknowledges it, which takes up to this long.
_REPEAT_LOOPS = 32


class PlayerAction(NamedTuple):
    loop: int  # The game loop: the simulation's tick.
    player: int
    kind: str
    name: str
    value: float | None = None  # Of a level.
    note: str = ""  # See the module `notes`.


def drop_repeated_commands(commands: Iterable[PlayerAction]) -> Iterator[PlayerAction]:
    """Yield the time-ordered `commands`, without repeated upgrades, morphs and add-ons.

    An upgrade happens once, and each completed Command Center morphs at most once.
    """
    last_loops: dict[tuple[int, str], int] = {}
    center_completions: dict[int, list[int]] = {}
    morph_counts: Counter[int] = Counter()
    for command in commands:
        loop, player, kind, name = command[:4]
        if kind in ("upgrade", "morph", "addon"):
            previous, last_loops[player, name] = last_loops.get((player, name)), loop
            if previous is not None and (kind == "upgrade" or loop - previous <= _REPEAT_LOOPS):
                continue
        if name == vocabulary.COMMAND_CENTER:
            center_completions.setdefault(player, []).append(loop + COMMAND_CENTER_LOOPS)
        elif name in vocabulary.CENTER_MORPHS:
            built_count = sum(end <= loop for end in center_completions.get(player, ()))
            if morph_counts[player] > built_count:  # The starting base allows one more.
                continue
            morph_counts[player] += 1
        yield command


def drop_hallucinated_units(actions: Iterable[PlayerAction]) -> Iterator[PlayerAction]:
    """Yield the time-ordered `actions`, without units whose player lacks the required building."""
    buildings: set[tuple[int, str]] = set()
    for action in actions:
        if action.kind == "building":
            buildings.add((action.player, action.name))
        # Without a Cybernetics Core, the replay is of a resumed game and lacks earlier buildings.
        elif (
            action.name in vocabulary.REQUIRED_BUILDINGS
            and (action.player, vocabulary.CYBERNETICS_CORE) in buildings
            and (action.player, vocabulary.REQUIRED_BUILDINGS[action.name]) not in buildings
        ):
            continue
        yield action
