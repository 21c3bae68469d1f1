"""A memo of filter results, so that one analysis evaluates its `where` and `view` once."""

import threading
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from mining.model.filters.selection import Filter, Selection, select_finished_games
from mining.model.games.table import Games

# An entry takes at most 9 bytes per game.
MAX_SELECTIONS_PER_DATASET = 4

_caches: WeakKeyDictionary[Games, LRUCache[str, Selection]] = WeakKeyDictionary()
_lock = threading.Lock()


def get_selection(games: Games, where: Filter | None, view: Filter | None) -> Selection:
    """Return the won or drawn games that match `where` and `view`, cached while `games` lives.

    Callers share the result, so its arrays are read-only. An invalid filter raises on every call.
    """
    # A valid filter has only JSON types. Unlike ==, repr distinguishes 1, 1.0 and True.
    key = repr((where or None, view or None))
    with _lock:
        cache = _caches.setdefault(games, LRUCache(MAX_SELECTIONS_PER_DATASET))
        selection = cache.get(key)
    if selection is None:
        selection = select_finished_games(games, where, view)
        for array in (selection.games, selection.views):
            if array is not None:
                array.flags.writeable = False
        with _lock:
            cache[key] = selection
    return selection
