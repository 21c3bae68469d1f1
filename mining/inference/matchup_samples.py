"""The samples of an analysis's match-ups, each encoded only when it is loaded."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mining.inference.game_query import NO_QUERY, GameQuery
from mining.inference.sample import AnalysisSample, EncodedDatabase
from mining.model.filters.selection import Selection, group_matchups_for_search
from mining.model.games.events import Events
from mining.model.games.table import Dataset, Games
from mining.model.sequences import Sequences
from mining.search.encode import read_kept_events
from mining.search.spec import DataSelection


class SampleLoader(NamedTuple):
    """A match-up that is searched separately. Each call of `load` encodes a new sample of it."""

    matchup: str | None
    game_count: int
    load: Callable[[], AnalysisSample]
    query: GameQuery = NO_QUERY


def list_sample_loaders(data: Dataset, spec: DataSelection) -> list[SampleLoader]:
    """Return a loader for each match-up of `spec`'s games, largest first."""
    if isinstance(data, Sequences):
        return [SampleLoader(None, len(data), partial(AnalysisSample.from_dataset, data, spec))]
    assert spec.encoding
    games, encoding, selection = data, spec.encoding, spec.select_games(data)
    matchups = group_matchups_for_search(games, selection)
    queries = _list_matchup_queries(games, GameQuery.from_spec(games, spec), matchups)

    @cache
    def read_events_by_matchup() -> list[Events]:
        """Match-ups are interleaved in storage, so one read is faster than one for each."""
        events = read_kept_events(games, selection.games, encoding)
        if len(matchups) == 1:
            return [events]
        return [
            events.take(np.searchsorted(selection.games, subset.games)) for _, subset in matchups
        ]

    def load_sample(index: int) -> AnalysisSample:
        (matchup, subset), events = matchups[index], read_events_by_matchup()[index]
        encoded = EncodedDatabase.from_events(games, events, encoding, subset.views)
        return AnalysisSample(
            spec, encoded, games, subset.games, matchup, selection.games, query=queries[index]
        )

    return [
        SampleLoader(matchup, len(subset.games), partial(load_sample, index), queries[index])
        for index, (matchup, subset) in enumerate(matchups)
    ]


def _list_matchup_queries(
    games: Games, query: GameQuery, matchups: list[tuple[str | None, Selection]]
) -> list[GameQuery]:
    """Narrow `query` to each of `matchups`, a result of `group_matchups_for_search`."""
    if len(matchups) == 1:
        return [query]
    # A group without a label has the pooled match-ups, or else the games with an unknown faction.
    is_pooled = [
        label is None and games.attributes.matchups.codes[subset.games].any()
        for label, subset in matchups
    ]
    labels = [label for (label, _), pooled in zip(matchups, is_pooled, strict=True) if not pooled]
    return [
        query.restrict(except_matchups=labels) if pooled else query.restrict(matchup=label)
        for (label, _), pooled in zip(matchups, is_pooled, strict=True)
    ]
