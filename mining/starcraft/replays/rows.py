"""A replay's events as columns, by side and in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.events import LEVEL
from mining.runtime.array_types import FloatArray, IntArray
from mining.starcraft.durations import GameClock
from mining.starcraft.replays.actions import PlayerAction
from mining.starcraft.replays.tracker import NONE, Kind, Tracker
from mining.starcraft.vocabulary import ARMY_VALUE, WORKERS

# The tracker's field for each level.
_LEVEL_FIELDS = {WORKERS: "workers", ARMY_VALUE: "army"}


@dataclass(frozen=True)
class EventRows:
    """Unsorted columns of shape (row_count,)."""

    side: IntArray
    time: FloatArray
    action: DictionaryColumn  # "kind<TAB>name"
    value: FloatArray  # NaN except for levels.
    member: DictionaryColumn  # Who did the action, on a side of several players.


NO_ROWS = EventRows(
    np.zeros(0, np.int64),
    np.zeros(0),
    DictionaryColumn.create_blank(0),
    np.zeros(0),
    DictionaryColumn.create_blank(0),
)


def build_event_rows(
    tracker: Tracker,
    actions: list[PlayerAction],
    teams: list[list[int]],
    names: Mapping[int, str],
    clock: GameClock,
) -> EventRows:
    """Return one row for each level sample in `tracker` and each of `actions` by the `teams`.

    Each side also has a row without an action, so that a side that did nothing still exists.
    `names` has each player's name, by id.
    """
    sides_by_player = {id: side for side, team in enumerate(teams) for id in team}
    members_by_player = {id: names[id] if len(team) > 1 else "" for team in teams for id in team}
    action_rows = [(0, 0, "\t", ""), (0, 1, "\t", "")]
    action_rows += [
        (
            action.loop,
            sides_by_player[action.player],
            f"{action.kind}\t{action.name}",
            members_by_player[action.player],
        )
        for action in actions
        if action.player in sides_by_player
    ]
    loops, sides, action_values, members = zip(*action_rows, strict=True)
    sample_loops, sample_sides, levels = _compute_level_samples(tracker, teams)
    sample_indices, level_indices = np.indices(levels.shape).reshape(2, -1)
    level_values = [f"{LEVEL}\t{name}" for name in _LEVEL_FIELDS]
    values = DictionaryColumn.from_values([*level_values, *action_values])
    return EventRows(
        side=np.concatenate([sample_sides[sample_indices], sides]),
        time=clock.to_seconds_array(np.concatenate([sample_loops[sample_indices], loops])),
        action=values[np.concatenate([level_indices, np.arange(len(loops)) + len(level_values)])],
        value=np.concatenate([levels.ravel(), np.full(len(loops), np.nan)]),
        member=DictionaryColumn.from_values([""] * levels.size + list(members)),
    )


def _compute_level_samples(
    tracker: Tracker, teams: list[list[int]]
) -> tuple[IntArray, IntArray, IntArray]:
    """Return each sample's loop and side, and the levels, shape (sample_count, level_count).

    A team's level is the sum of its players' latest samples.
    """
    stats = tracker.filter_by_kind(Kind.STATS)
    samples = stats.filter_by_mask(stats.columns["loop"] > 0).columns
    loops, players = samples["loop"], samples["player"]
    levels = np.column_stack([samples[field] for field in _LEVEL_FIELDS.values()])
    sides = np.full(len(samples), NONE)
    for side, team in enumerate(teams):
        is_in_team = (players[:, None] == team).any(1)
        sides[is_in_team] = side
        if len(team) > 1:
            for id in team:
                levels[players == id] = np.diff(levels[players == id], axis=0, prepend=0)
            levels[is_in_team] = levels[is_in_team].cumsum(0)
            # Only the last sum at a loop includes every player's sample.
            sides[np.flatnonzero(is_in_team)[:-1][np.diff(loops[is_in_team]) == 0]] = NONE
    is_kept = sides != NONE
    return loops[is_kept], sides[is_kept], levels[is_kept]
