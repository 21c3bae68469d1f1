"""The in-process cache of fitted models, in front of the cache that jobs share."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from mining.model.games.table import Dataset
from mining.runtime.limits import Budget


class ModelCache:
    """Keeps the `max_size` most recently used models of each dataset, while the dataset exists."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._caches: WeakKeyDictionary[Dataset, LRUCache[bytes, Any]] = WeakKeyDictionary()

    def get_or_fit[Model](
        self,
        data: Dataset,
        key: bytes,
        budget: Budget,
        fit_and_serialize: Callable[[], bytes],
        decode_model: Callable[[bytes], Model],
    ) -> Model:
        """Return the model `key` of `data` from this cache, from `budget`'s, or by fitting it."""
        models = self._caches.setdefault(data, LRUCache(self._max_size))
        if key not in models:
            models[key] = decode_model(budget.get_or_compute(key, fit_and_serialize))
        return models[key]
