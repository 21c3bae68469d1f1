"""A stored game's builds, in the conventions of StarCraft build orders."""

from dataclasses import replace
from typing import Any

from mining.model.games.detail import BuildStep, WholeGame, describe_whole_game, find_game_index
from mining.model.games.table import Games
from mining.starcraft.durations import GameClock, compute_research_start
from mining.starcraft.names import get_display_name
from mining.starcraft.replay_format import BUILD_NOTES
from mining.starcraft.replays.notes import parse_note
from mining.starcraft.vocabulary import is_starcraft


def describe_build_orders(games: Games, id: str) -> WholeGame:
    """Return the game `id`. In StarCraft, its builds gain display names, supply and start times."""
    game = describe_whole_game(games, id)
    if games.clock != "seconds" or not is_starcraft(games.action_names, games.median_length or 0):
        return game
    column = games.take_metadata(find_game_index(games, id)).columns.get(BUILD_NOTES)
    sides = []
    for index, side in enumerate(game.sides):
        build = [_add_details(step, name=get_display_name(step.action)) for step in side.build]
        if notes := column and column.values[column.codes[0, index]].split():
            build = [
                _add_details(step, **parse_note(note))
                for step, note in zip(build, notes, strict=True)
            ]
        sides.append(replace(side, build=_shift_upgrades_to_start(build, game)))
    return replace(game, sides=sides)


def _add_details(step: BuildStep, **fields: Any) -> BuildStep:
    """Return `step` with `fields` set in its `details`."""
    return replace(step, details=replace(step.details, **fields))


def _shift_upgrades_to_start(build: list[BuildStep], game: WholeGame) -> list[BuildStep]:
    """Move each upgrade in `build` from its completion to its start, and sort by time.

    Only tracker events are known to time an upgrade at its completion.
    """
    if game.attributes.get("source") != "tracker":
        return build
    clock = GameClock.from_times([event.time or 0 for event in game.events])
    date = game.attributes.get("date", "")

    def shift_upgrade(step: BuildStep) -> BuildStep:
        if step.kind != "upgrade" or step.time is None:
            return step
        start = compute_research_start(step.action, clock.to_loop(step.time), date)
        time = clock.to_seconds(start) if start else step.time
        return replace(_add_details(step, finished=step.time), time=time)

    return sorted(map(shift_upgrade, build), key=lambda step: step.time or 0)
