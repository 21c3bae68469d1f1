"""Games in Parquet segments, whose columns and events are read on demand."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from mining.model.games.column import DictionaryColumn, map_codes
from mining.model.games.digests import hash_game_ids
from mining.model.games.events import LABEL_NAMES, Events
from mining.model.games.table import Games, InMemoryGames
from mining.runtime.array_types import AnyArray, Codes, FloatArray, Hashes, Indices, IntArray, Mask
from mining.runtime.arrays import compute_offsets, is_sorted
from mining.runtime.machine import count_available_cores
from worker.storage.dataset_files import DatasetFiles
from worker.storage.manifests import Manifest
from worker.storage.parquet_columns import convert_text_arrays
from worker.storage.parts import MAX_SEGMENT_EVENTS, Segment, SegmentReader

# Reading this share of a segment's games takes about as long as reading all of them.
_MAX_PARTIAL_READ_SHARE = 0.002
# Games within a range of this share of a segment are in few of its row groups.
_MAX_PARTIAL_RANGE_SHARE = 0.1
# From this share of a dataset's games, the events of all its games are cached as one entry.
_MIN_WHOLE_READ_SHARE = 0.5
# Below this many events in all, starting threads takes longer than they save.
_MIN_PARALLEL_READ_EVENTS = 200_000
_MAX_CACHED_READERS = 2048
_BYTES_PER_STRING = 80
# The weight of one game in the size of a segment, which is measured in events.
_EVENTS_PER_GAME_ROW = 100
# A segment is rewritten only up to this share of the maximum size.
_MAX_COMPACTED_SHARE = 1 / 8


def _estimate_bytes(value: Any) -> int:
    """Return the approximate memory use of cached events, a column or an array."""
    if isinstance(value, Events):
        arrays = [value.offsets, value.side, value.action.codes, value.value]
        arrays += [value.time] * value.has_time_column
        return sum(map(_estimate_bytes, (*arrays, *value.labels.values())))
    if isinstance(value, DictionaryColumn):
        return value.codes.nbytes + _BYTES_PER_STRING * len(value.values)
    return value.nbytes


class ColumnCache:
    """A thread-safe LRU cache of decoded data. Segments are immutable, so no entry goes stale."""

    def __init__(self, max_bytes: int) -> None:
        self._readers: LRUCache[tuple[str, str, bool], SegmentReader] = LRUCache(
            _MAX_CACHED_READERS
        )
        self._values: LRUCache[object, Any] = LRUCache(max_bytes, _estimate_bytes)
        self._lock = Lock()

    def get_reader(self, files: DatasetFiles, segment: Segment) -> SegmentReader:
        """Return the cached reader of `segment`, creating it on first use."""
        key = files.name, segment.id, bool(segment.events_checksum)
        with self._lock:
            return self._readers.setdefault(key, SegmentReader(files, segment))

    def get_cached(self, key: object) -> Any:
        """Return the value cached under `key`, or None."""
        with self._lock:
            return self._values.get(key)

    def get_or_read[T](self, key: object, read: Callable[[], T]) -> T:
        """Return the value cached under `key`. On a miss, call `read` and cache its result."""
        if (value := self.get_cached(key)) is None:
            value = read()
            with self._lock, suppress(ValueError):  # The value is larger than the whole cache.
                self._values[key] = value
        return value


class _EventFilter(NamedTuple):
    """The parameters of `Games.read_events` that apply to every game."""

    action_mask: Mask | None
    until: float | None
    with_labels: bool

    def build_key(self) -> Hashable:
        """Return the filter's part of a cache key. No event has the action code 0."""
        mask_bytes = None if self.action_mask is None else self.action_mask[1:].tobytes()
        return mask_bytes, self.until, self.with_labels

    def read_segment(self, reader: SegmentReader, indices: Indices | None) -> Events:
        """Read and filter the events of the games at `indices` (None for all) in one segment."""
        events = reader.read_events(indices, self.with_labels)
        return events.filter_events(self.action_mask, self.until)


def _build_key(label: Hashable, segments: list[Segment]) -> Hashable:
    """Return the cache key of the data `label`, concatenated over `segments`."""
    return label, *(segment.id for segment in segments)


def _map_segments[T](
    read: Callable[[SegmentReader], T], readers: list[SegmentReader]
) -> Iterator[T]:
    """Yield `read` of each of `readers`, on several threads if the segments are large."""
    event_count = sum(reader.segment.event_count for reader in readers)
    if len(readers) == 1 or event_count < _MIN_PARALLEL_READ_EVENTS:
        yield from map(read, readers)
        return
    with ThreadPoolExecutor(thread_count := count_available_cores()) as pool:
        yield from pool.map(read, readers, buffersize=2 * thread_count)


class StoredGames(Games):
    """The games of one manifest, read through `cache`."""

    def __init__(self, manifest: Manifest, files: DatasetFiles, cache: ColumnCache) -> None:
        self.manifest, self.cache = manifest, cache
        self.readers = [cache.get_reader(files, segment) for segment in manifest.segments]
        # Segment i has the games starts[i]:starts[i + 1].
        self.starts = compute_offsets([segment.game_count for segment in manifest.segments])
        self.sided = manifest.sided
        self.time_unit = manifest.time_unit
        self.left_out = manifest.left_out
        self.more_left_out = manifest.unlisted_left_out_count
        self.merged_row_count = manifest.merged_row_count
        self.skipped_row_count = manifest.skipped_row_count
        self.reading_decisions = manifest.reading_decisions
        self.aliases = manifest.aliases
        self.ids = _StoredIds(self)
        self.columns = _StoredColumns(self)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __repr__(self) -> str:
        return f"<{len(self):,} stored games>"

    def read_concatenated[T](
        self,
        label: Hashable,
        read: Callable[[list[SegmentReader]], T],
        concatenate: Callable[[list[T]], T],
    ) -> T:
        """Return `read` of all segments, cached under `label`. `concatenate` joins two results.

        An append rewrites only the small trailing segments, so the concatenation up to the last
        large segment is cached too.
        """
        segments = self.manifest.segments
        stable_count = max(
            (count for count, segment in enumerate(segments, 1) if is_compaction_exempt(segment)),
            default=0,
        )

        def read_prefix(segment_count: int) -> T:
            """Return the cached concatenation of the first `segment_count` segments."""

            def read_uncached() -> T:
                if 0 < stable_count < segment_count:
                    trailing_readers = self.readers[stable_count:segment_count]
                    return concatenate([read_prefix(stable_count), read(trailing_readers)])
                return read(self.readers[:segment_count])

            return self.cache.get_or_read(
                _build_key(label, segments[:segment_count]), read_uncached
            )

        return read_prefix(len(segments))

    def _read_array(self, label: str, read: Callable[[SegmentReader], AnyArray]) -> AnyArray:
        """Return the arrays that `read` gives for all segments, joined along their last axis."""
        concatenate = partial(np.concatenate, axis=-1)
        return self.read_concatenated(
            label, lambda readers: concatenate(list(_map_segments(read, readers))), concatenate
        )

    def _read_numbers(self, name: str) -> AnyArray:
        """Return the numeric column "game `name`" of all segments, shape (game_count,)."""
        return self._read_array(f"game {name}", lambda reader: reader.read_game_numbers(name))

    def _read_results(self) -> Mask:
        """Return whether each game is decided and whether it is drawn, shape (2, game_count)."""
        return self._read_array("result", lambda reader: reader.read_results(self.sided))

    @property
    def version(self) -> str:
        return self.manifest.version

    # mypy takes a `cached_property` for read-only, so it rejects these overrides of attributes.
    @cached_property
    def digests(self) -> Hashes:  # type: ignore[override]
        return self._read_numbers("digest")

    @cached_property
    def ends(self) -> FloatArray:  # type: ignore[override]
        return self._read_numbers("end") if self.timed_actions else np.zeros(len(self))

    @cached_property
    def event_counts(self) -> IntArray:
        return self._read_array("game events", lambda reader: np.diff(reader.event_offsets))

    @cached_property
    def decided(self) -> Mask:  # type: ignore[override]
        return self._read_results()[0]

    @cached_property
    def drawn(self) -> Mask:  # type: ignore[override]
        return self._read_results()[1]

    @cached_property
    def events(self) -> Events:  # type: ignore[override]
        return self.read_events(np.arange(len(self)), with_labels=True)

    @cached_property
    def action_values(self) -> list[str]:
        values = chain.from_iterable(reader.metadata.actions for reader in self.readers)
        return list(dict.fromkeys(values))

    @cached_property
    def timed_actions(self) -> frozenset[str]:
        return frozenset(
            chain.from_iterable(reader.metadata.timed_actions for reader in self.readers)
        )

    @cached_property
    def label_names(self) -> list[str]:
        names = {name for reader in self.readers for name in reader.metadata.label_names}
        return [name for name in LABEL_NAMES if name in names]

    def find_indices(self, ids: Sequence[str]) -> Indices:
        """Return the index of the game with each of `ids`, or -1 for an unknown id."""
        return self.find_keys(hash_game_ids(ids))

    def find_keys(self, keys: Hashes) -> Indices:
        """Return the index of the game whose id hashes to each of `keys`, or -1 if none does."""
        game_indices = np.full(len(keys), -1)
        if not len(keys):
            return game_indices
        for start, reader in zip(self.starts.tolist(), self.readers, strict=False):
            sorted_keys, order = reader.id_hash_index
            if len(sorted_keys):
                positions = sorted_keys.searchsorted(keys) % len(sorted_keys)
                is_match = sorted_keys[positions] == keys
                game_indices[is_match] = start + order[positions[is_match]]
        return game_indices

    def split_by_segment(self, game_indices: Indices) -> Iterator[tuple[SegmentReader, Indices]]:
        """Yield each segment that has any of the ascending `game_indices`, with its local indices.

        If `game_indices` is empty, yields the first segment with no indices.
        """
        bounds = np.searchsorted(game_indices, self.starts)
        for index in np.flatnonzero(np.diff(bounds)).tolist() or [0]:
            local_indices = game_indices[bounds[index] : bounds[index + 1]] - self.starts[index]
            yield self.readers[index], local_indices

    def read_events(
        self,
        game_indices: Indices,
        action_mask: Mask | None = None,
        until: float | None = None,
        with_labels: bool = False,
    ) -> Events:
        """Read the events of `game_indices` that `action_mask` selects, before `until`.

        Segments are read in parallel.
        """
        if not is_sorted(game_indices):
            order = np.argsort(game_indices)
            ascending = self.read_events(game_indices[order], action_mask, until, with_labels)
            return ascending.take(np.argsort(order))
        if action_mask is not None and action_mask[1:].all():
            action_mask = None
        event_filter = _EventFilter(
            action_mask,
            until if self.timed_actions else None,
            with_labels and bool(self.label_names),
        )
        label = "events", event_filter.build_key()
        events = self.cache.get_cached(_build_key(label, self.manifest.segments))
        if events is None and len(game_indices) >= _MIN_WHOLE_READ_SHARE * len(self):
            read_all = partial(self._read_all_events, event_filter)
            events = self.read_concatenated(label, read_all, self._concatenate_events)
        if events is not None:
            return self._share_action_values(events).take(game_indices)
        indices_by_reader = dict(self.split_by_segment(game_indices))
        batches = _map_segments(
            lambda reader: self._read_segment_events(
                reader, indices_by_reader[reader], event_filter
            ),
            list(indices_by_reader),
        )
        return self._concatenate_events(batches)

    @cached_property
    def _codes_by_action_value(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.action_values)}

    def _list_action_codes(self, action_values: list[str]) -> Codes:
        """Return the dataset-wide code of each of `action_values`, or 0 for an unknown one.

        Cached events of another version may list actions of segments that this version lacks.
        """
        codes = self._codes_by_action_value
        return np.array([codes.get(value, 0) for value in action_values], np.int32)

    def _share_action_values(self, events: Events) -> Events:
        """Return `events` with dataset-wide action codes."""
        values, codes = events.action.values, events.action.codes
        if values is self.action_values:
            return events
        if values != self.action_values[: len(values)]:
            codes = map_codes(self._list_action_codes(values), codes)
        return replace(events, action=DictionaryColumn(self.action_values, codes))

    def _concatenate_events(self, batches: Iterable[Events]) -> Events:
        """Join `batches`, with dataset-wide action codes."""
        return Events.concatenate(map(self._share_action_values, batches))

    def _localize_filter(self, reader: SegmentReader, event_filter: _EventFilter) -> _EventFilter:
        """Return `event_filter` with its mask indexed by the action codes of `reader`'s segment."""
        if event_filter.action_mask is None:
            return event_filter
        codes = self._list_action_codes(reader.metadata.actions)
        return event_filter._replace(action_mask=event_filter.action_mask[codes])

    def _read_all_events(self, event_filter: _EventFilter, readers: list[SegmentReader]) -> Events:
        """Read the events of all games in the segments of `readers`, without the cache."""

        def read_segment(reader: SegmentReader) -> Events:
            local_filter = self._localize_filter(reader, event_filter)
            return self._share_action_values(local_filter.read_segment(reader, None))

        return Events.concatenate(_map_segments(read_segment, readers))

    def _read_segment_events(
        self, reader: SegmentReader, indices: Indices, event_filter: _EventFilter
    ) -> Events:
        """Return the filtered events of one segment's games at `indices`, through the cache."""
        segment, cache = reader.segment, self.cache
        local_filter = self._localize_filter(reader, event_filter)
        # Only the filtered events are cached, which for an opening is a small share.
        key = segment.id, local_filter.build_key()
        is_partial = (
            len(indices) < _MAX_PARTIAL_READ_SHARE * segment.game_count
            or indices[-1] - indices[0] < _MAX_PARTIAL_RANGE_SHARE * segment.game_count
        )
        if is_partial and cache.get_cached(key) is None:
            # Requests about one player repeat, and appends do not change older segments.
            return cache.get_or_read(
                (key, indices.tobytes()),
                lambda: local_filter.read_segment(reader, indices),
            )
        events = cache.get_or_read(key, lambda: local_filter.read_segment(reader, None))
        return events.take(indices)

    def take_metadata(self, game_indices: Indices) -> InMemoryGames:
        """Read the games at `game_indices` into memory, without their events."""
        return self.take(game_indices, with_events=False)

    def take(self, games: Indices, with_events: bool = True) -> InMemoryGames:
        """Read the games at the indices `games` into memory, in that order."""
        order = np.argsort(games)
        batches = [
            reader.read_games(local_indices, self.sided, self.time_unit, with_events)
            for reader, local_indices in self.split_by_segment(games[order])
        ]
        ascending = InMemoryGames.concatenate(batches, self.aliases)
        return ascending if is_sorted(games) else ascending.take(np.argsort(order))


def is_compaction_exempt(segment: Segment) -> bool:
    """Return whether `segment` is too large to be rewritten during an append."""
    weight = segment.event_count + _EVENTS_PER_GAME_ROW * segment.game_count
    return weight > _MAX_COMPACTED_SHARE * MAX_SEGMENT_EVENTS


class _StoredIds(Sequence[str]):
    """The game ids, read one segment at a time."""

    def __init__(self, games: StoredGames) -> None:
        self._games = games

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, index: Any) -> Any:
        games = self._games
        game_index = range(len(self))[index]  # Checks the bounds and resolves a negative index.
        segment_index = int(games.starts.searchsorted(game_index, "right")) - 1
        reader = games.readers[segment_index]
        ids = games.cache.get_or_read(("ids", reader.segment.id), reader.read_ids)
        return ids[game_index - games.starts[segment_index]].as_py()


class _StoredColumns(Mapping[str, DictionaryColumn]):
    """The attribute columns, each read when it is first accessed."""

    def __init__(self, games: StoredGames) -> None:
        self._games = games

    @cached_property
    def _names(self) -> dict[str, None]:
        return dict.fromkeys(
            name for reader in self._games.readers for name in reader.attribute_names
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> DictionaryColumn:
        if name not in self._names:
            raise KeyError(name)

        def read_column(readers: list[SegmentReader]) -> DictionaryColumn:
            arrays = _map_segments(lambda reader: reader.read_attribute_array(name), readers)
            column = convert_text_arrays(list(arrays))
            return DictionaryColumn(column.values, column.codes.reshape(-1, 2))

        return self._games.read_concatenated(
            f"column {name}", read_column, DictionaryColumn.concatenate
        )
