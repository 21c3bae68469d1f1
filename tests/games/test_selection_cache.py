import gc
import weakref

import pytest

import mining
from mining.runtime.errors import InvalidSpec
from mining.search import selection_cache
from mining.search.selection_cache import MAX_SELECTIONS_PER_DATASET, get_selection
from tests.reading import parse_upload


def generate_games(game_count=60):
    rows = ["game,player,result,time,action,map"]
    for game in range(game_count):
        winner, loser = ("Ann", "Bob") if game % 3 else ("Bob", "Ann")
        rows.append(f"{game},{winner},win,10,a{game % 4},m{game % 2}")
        rows.append(f"{game},{loser},loss,400,a{game % 5},m{game % 2}")
    return parse_upload("\n".join(rows).encode())


@pytest.fixture
def evaluated_filters(monkeypatch):
    """The `where` of each selection that missed the cache."""
    filters, select = [], selection_cache.select_finished_games

    def record_call(games, where, view):
        filters.append(where)
        return select(games, where, view)

    monkeypatch.setattr(selection_cache, "select_finished_games", record_call)
    return filters


@pytest.mark.parametrize("function_name", ["imbalances", "actions", "mine"])
def test_one_call_evaluates_its_filter_once(function_name, evaluated_filters):
    getattr(mining, function_name)(generate_games(), where={"map": "m1"})
    assert evaluated_filters == [{"map": "m1"}]


def test_key_has_the_dataset_the_view_and_value_types():
    games = generate_games()
    assert get_selection(games, {"last": 1}, None).games.tolist() == [59]
    assert get_selection(generate_games(9), {"last": 1}, None).games.tolist() == [8]
    assert get_selection(games, {"last": 1}, {"player": "Bob"}).views.tolist() == [2]
    with pytest.raises(InvalidSpec, match="whole number"):
        get_selection(games, {"last": True}, None)


def test_cached_arrays_are_read_only():
    selection = get_selection(generate_games(), None, {"player": "Ann"})
    for array in (selection.games, selection.views):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_least_recently_used_selection_is_evicted(evaluated_filters):
    games = generate_games()
    filters = [{"last": count + 1} for count in range(MAX_SELECTIONS_PER_DATASET + 1)]
    for where in [*filters, filters[-1], filters[0]]:
        get_selection(games, where, None)
    assert evaluated_filters == [*filters, filters[0]]


def test_cache_is_freed_with_its_dataset():
    games = generate_games()
    references = [weakref.ref(games), weakref.ref(get_selection(games, None, None))]
    del games
    gc.collect()
    assert [reference() for reference in references] == [None, None]
