"""The fields that a dry run adds to a summary: sample games, and other valid mappings."""

from dataclasses import replace
from itertools import islice

from mining.analyses.summary.report import Summary
from mining.model.games.detail import WholeGame, describe_whole_game
from mining.model.games.table import Dataset, Games

SAMPLE_GAME_COUNT = 5
# For each sample game, and for each side's build.
MAX_SAMPLE_EVENTS = 100


def add_preview(summary: Summary, data: Dataset) -> Summary:
    """Return `summary` with the `sample_games` and `alternatives` of `data`.

    `data` is a file that was read with `dry_run`, or its first batch. Encoded sequences have
    neither field.
    """
    if not isinstance(data, Games):
        return summary
    game_ids = islice(data.ids, SAMPLE_GAME_COUNT)
    return replace(
        summary,
        sample_games=[_truncate_events(describe_whole_game(data, id)) for id in game_ids],
        alternatives=list(data.reading_decisions.get("alternatives", [])),
    )


def _truncate_events(game: WholeGame) -> WholeGame:
    """Return `game` with at most MAX_SAMPLE_EVENTS entries in `events` and in each `build`."""
    sides = [replace(side, build=side.build[:MAX_SAMPLE_EVENTS]) for side in game.sides]
    return replace(game, sides=sides, events=game.events[:MAX_SAMPLE_EVENTS])
