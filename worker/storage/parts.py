"""Segments: the immutable Parquet files that hold a dataset.

A segment of games is two files. `games` has a row for each side, the winner's first: `game`,
`result` and the attributes. `events` has `game`, `row` (0 or 1: which of the game's two rows),
`kind`, `action`, `time` (-1 for none), `value`, and those of `player`, `role` and `order` that some
event has. Columns with a space in their name are internal.
Encoded sequences are one file in `events`: `sequence`, `item`, and its `first` and `last` time.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mining.model.alphabet import Alphabet
from mining.model.games.clock import TimeUnit
from mining.model.games.column import DictionaryColumn
from mining.model.games.digests import hash_game_ids
from mining.model.games.events import (
    Events,
    create_untimed_times,
    decode_stored_times,
    encode_stored_times,
)
from mining.model.games.table import Games, InMemoryGames
from mining.model.games.version import ContentHash
from mining.model.sequences import Sequences
from mining.runtime.array_types import AnyArray, Hashes, Indices, IntArray, Mask, Offsets
from mining.runtime.arrays import compute_offsets, compute_row_ids, factorize, take_ranges
from mining.schema.records import declare_field, record
from mining.schema.serialization import decode_json, deserialize
from worker.storage.checksums import FileChecksum
from worker.storage.dataset_files import DatasetFiles
from worker.storage.parquet_columns import (
    METADATA_KEY,
    build_grouped_text_array,
    build_nullable_text_array,
    build_number_array,
    build_text_array,
    convert_number_array,
    convert_text_arrays,
    encode_parquet,
    has_few_distinct_values,
)

# Changing a game reads its whole segment. Showing one reads a row group.
MAX_SEGMENT_EVENTS, ROW_GROUP_EVENTS = 4_000_000, 32_768
_RESULTS = ["win", "loss", "draw"]
_WIN, _LOSS, _DRAW, _NO_RESULT = range(len(_RESULTS) + 1)
# The attribute columns of a games file: after `game` and `result`, before four internal ones.
_ATTRIBUTE_COLUMNS = slice(2, -4)
_RUN_COLUMNS = ["sequence", "item code", "first", "last"]
_REQUIRED_SIDE_COLUMNS = "game", "game digest", "game key", "game end", "game events"
_REQUIRED_EVENT_COLUMNS = "game", "row", "kind", "action", "time", "action code"


@record
class Segment:
    """A segment's entry in a manifest. `game_count` also counts encoded sequences."""

    id: str
    game_count: int = declare_field(wire_name="size")
    event_count: int = declare_field(wire_name="events")
    decided_count: int = declare_field(default=0, wire_name="decided")
    draw_count: int = declare_field(default=0, wire_name="draws")
    # Format 2 has none of these.
    content_hash: ContentHash | None = None
    games_checksum: FileChecksum | None = None
    events_checksum: FileChecksum | None = None


@record
class SegmentMetadata:
    """The footer of a games file: the action dictionary, and the events' optional columns."""

    actions: list[str]
    timed_actions: list[str] = declare_field(wire_name="timed")
    has_values: bool
    label_names: list[str] = declare_field(default_factory=list)


def get_segment_paths(segment_id: str) -> tuple[str, str]:
    """Return the paths of a segment's games file and events file, relative to its dataset."""
    return f"games/{segment_id}.parquet", f"events/{segment_id}.parquet"


def list_segment_files(segments: Iterable[Segment], kind: str) -> dict[str, FileChecksum | None]:
    """Return the checksum of each file of `segments`, by its path relative to the dataset."""
    checksums = {}
    for segment in segments:
        games_path, events_path = get_segment_paths(segment.id)
        checksums[events_path] = segment.events_checksum
        if kind == "games":
            checksums[games_path] = segment.games_checksum
    return checksums


def write_games(files: DatasetFiles, segment_id: str, games: Games) -> Segment:
    """Write `games` as the two files of the segment `segment_id`, and return its entry."""
    games_path, events_path = get_segment_paths(segment_id)
    return Segment(
        id=segment_id,
        game_count=len(games),
        event_count=len(games.events.time),
        decided_count=int(games.decided.sum()),
        draw_count=int(games.drawn.sum()),
        content_hash=games.compute_content_hash(),
        events_checksum=files.write_file(events_path, _encode_events_file(games)),
        games_checksum=files.write_file(games_path, _encode_games_file(games)),
    )


def _encode_games_file(games: Games) -> bytes:
    """Return the Parquet file that has a row for each side of `games`."""
    result_codes = np.full((len(games), 2), _NO_RESULT, np.int32)
    if games.sided:
        result_codes[games.drawn] = _DRAW
        result_codes[games.decided] = _WIN, _LOSS
    numbers = {
        "game digest": games.digests,
        "game key": hash_game_ids(games.ids),
        "game end": games.ends,
        "game events": np.diff(games.events.offsets),
    }
    columns = {
        "game": build_text_array(games.ids, np.arange(2 * len(games), dtype=np.int32) >> 1),
        "result": build_text_array(
            _RESULTS, result_codes.ravel(), result_codes.ravel() != _NO_RESULT
        ),
        **{name: build_nullable_text_array(column) for name, column in games.columns.items()},
        **{name: build_number_array(np.repeat(values, 2)) for name, values in numbers.items()},
    }
    metadata = SegmentMetadata(
        actions=games.action_values,
        timed_actions=sorted(games.timed_actions),
        has_values=bool(len(games.events.value)),
        label_names=games.label_names,
    )
    encodings = dict.fromkeys(("game", "game digest", "game key", "game end"), "PLAIN")
    return encode_parquet(columns, metadata, _REQUIRED_SIDE_COLUMNS, encodings)


def _encode_events_file(games: Games) -> bytes:
    """Return the Parquet file that has a row for each event of `games`."""
    events = games.events
    kinds, names = (
        DictionaryColumn.from_codes(texts, events.action.codes)
        for texts in zip(*games.actions, strict=True)
    )
    times = encode_stored_times(events.time)
    columns = {
        "game": build_grouped_text_array(
            games.ids, compute_row_ids(events.offsets), ROW_GROUP_EVENTS
        ),
        "row": build_number_array(events.side.astype(np.uint8, copy=False)),
        "kind": build_text_array(kinds.values, kinds.codes),
        "action": build_text_array(names.values, names.codes),
        "time": build_number_array(times),
        "value": build_number_array(events.value, ~np.isnan(events.value))
        if len(events.value)
        else pa.nulls(len(times), pa.float64()),
        **{name: build_nullable_text_array(column) for name, column in events.labels.items()},
        "action code": build_number_array(events.action.codes.astype(np.int32, copy=False)),
    }
    encodings = {"row": "DELTA_BINARY_PACKED", "value": "PLAIN"}
    if not (games.timed_actions and has_few_distinct_values(times)):
        encodings["time"] = "PLAIN"
    return encode_parquet(columns, None, _REQUIRED_EVENT_COLUMNS, encodings, ROW_GROUP_EVENTS)


def write_sequences(files: DatasetFiles, segment_id: str, data: Sequences) -> Segment:
    """Write the runs of `data` as the segment `segment_id`, and return its entry."""
    segment = Segment(id=segment_id, game_count=len(data), event_count=len(data.item))
    run_columns = {
        "sequence": build_number_array(compute_row_ids(data.offsets) + 1),
        "item": build_text_array(data.names, data.item),
        "first": build_number_array(data.first),
        "last": build_number_array(data.last),
        "item code": build_number_array(data.item),
    }
    content = encode_parquet(run_columns, data.names, required_names=run_columns, encodings={})
    checksum = files.write_file(get_segment_paths(segment_id)[1], content)
    return replace(segment, events_checksum=checksum)


def read_sequences(
    files: DatasetFiles, segment: Segment, sided: bool, is_metadata_only: bool
) -> Sequences:
    """Read the sequences of `segment`; with `is_metadata_only`, only their alphabet and count."""
    with files.open_file(get_segment_paths(segment.id)[1], segment.events_checksum) as source:
        file = pq.ParquetFile(source, pre_buffer=True)
        alphabet = Alphabet(decode_json(file.metadata.metadata[METADATA_KEY]), sided)
        table = file.read_row_groups(
            [] if is_metadata_only else range(file.num_row_groups), _RUN_COLUMNS
        )
    sequence, item, first, last = (convert_number_array(table[name]) for name in _RUN_COLUMNS)
    offsets = np.searchsorted(sequence, np.arange(1, segment.game_count + 2, dtype=sequence.dtype))
    return Sequences(alphabet, offsets, item, first, last)


def iter_segment_runs(files: DatasetFiles, segment: Segment) -> Iterator[list[IntArray]]:
    """Yield the runs of `segment` in batches of four arrays, each of shape (run_count,).

    They are the run's sequence (from 1), its item code, and its first and last time.
    """
    with files.open_file(get_segment_paths(segment.id)[1], segment.events_checksum) as source:
        for batch in pq.ParquetFile(source).iter_batches(columns=_RUN_COLUMNS, use_threads=False):
            yield [convert_number_array(batch[name]) for name in _RUN_COLUMNS]


class SegmentReader:
    """Reads a segment of games, fetching only the columns and row groups that are needed."""

    def __init__(self, files: DatasetFiles, segment: Segment) -> None:
        self.files, self.segment = files, segment
        self.games_path, self.events_path = get_segment_paths(segment.id)
        self._checksums = list_segment_files([segment], "games")
        self._metadata: dict[str, pq.FileMetaData] = {}

    @contextmanager
    def _open_parquet(
        self, path: str, dictionary_columns: Sequence[str] = (), is_prefetched: bool = False
    ) -> Iterator[pq.ParquetFile]:
        """Open the verified file `path`, with `dictionary_columns` read as dictionary arrays.

        If `is_prefetched`, one read fetches the whole file.
        """
        with self.files.open_file(path, self._checksums[path]) as source:
            file = pq.ParquetFile(
                pa.BufferReader(source.read()) if is_prefetched else source,
                metadata=self._metadata.get(path),
                read_dictionary=dictionary_columns,
                pre_buffer=not is_prefetched,
            )
            self._metadata[path] = file.metadata
            yield file

    @cached_property
    def _footer(self) -> tuple[SegmentMetadata, list[str]]:
        """The games file's metadata and attribute names."""
        with self._open_parquet(self.games_path) as file:
            metadata = deserialize(
                SegmentMetadata, decode_json(file.metadata.metadata[METADATA_KEY])
            )
            return metadata, file.schema_arrow.names[_ATTRIBUTE_COLUMNS]

    @property
    def metadata(self) -> SegmentMetadata:
        return self._footer[0]

    @property
    def attribute_names(self) -> list[str]:
        return self._footer[1]

    def _read_array(self, name: str, is_text: bool = False) -> pa.Array:
        """Read the column `name` of the games file, dictionary-encoded if `is_text`."""
        with self._open_parquet(self.games_path, [name] * is_text) as file:
            return file.read([name], use_threads=False)[0].unify_dictionaries().combine_chunks()

    def read_game_numbers(self, name: str) -> AnyArray:
        """Read the column `game NAME` (digest, key, end or events), shape (game_count,)."""
        if name == "end" and not self.metadata.timed_actions:
            return np.zeros(self.segment.game_count)
        return convert_number_array(self._read_array(f"game {name}"))[::2].copy()

    def read_attribute_array(self, name: str) -> pa.DictionaryArray:
        """Read attribute `name`, with a row for each side. It is blank if the segment lacks it."""
        if name not in self.attribute_names:
            return build_text_array([""], np.zeros(2 * self.segment.game_count, np.int32))
        return self._read_array(name, is_text=True)

    def read_attribute(self, name: str, game_indices: Indices) -> DictionaryColumn:
        """Read attribute `name` for `game_indices`, shape (len(game_indices), 2)."""
        array = self.read_attribute_array(name)
        codes = convert_number_array(array.indices, null_value=-1).reshape(-1, 2)[game_indices] + 1
        # Convert only the values in use to Python strings.
        used_codes, codes = factorize(np.insert(codes, 0, 0))
        values = array.dictionary.take(build_number_array(used_codes[1:] - 1))
        return DictionaryColumn.from_codes(["", *values.to_pylist()], codes[1:].reshape(-1, 2))

    def read_results(self, sided: bool) -> Mask:
        """Return whether each game is decided and whether it is drawn, shape (2, game_count)."""
        game_count = self.segment.game_count
        if not sided or self.segment.decided_count == game_count:
            return np.stack([np.ones(game_count, bool), np.zeros(game_count, bool)])
        first_side = convert_text_arrays([self._read_array("result", is_text=True)])[::2]
        return np.stack([first_side.evaluate_predicate(text.__eq__) for text in ("win", "draw")])

    def read_ids(self) -> pa.Array:
        """Read the id of each game, as an Arrow string array."""
        first_rows = np.arange(0, 2 * self.segment.game_count, 2)
        return self._read_array("game").take(build_number_array(first_rows))

    @cached_property
    def event_offsets(self) -> Offsets:
        """The first row of each game in the events file, shape (game_count + 1,)."""
        return compute_offsets(self.read_game_numbers("events"))

    @cached_property
    def id_hash_index(self) -> tuple[Hashes, Indices]:
        """The sorted hashes of the game ids, and the game index of each."""
        id_hashes = self.read_game_numbers("key")
        order = np.argsort(id_hashes)
        return id_hashes[order], order.astype(np.int32)

    def read_events(self, game_indices: Indices | None, with_labels: bool) -> Events:
        """Read the events of `game_indices` (None for all), from only their row groups."""
        offsets, row_groups, selection = self.event_offsets, None, None
        if game_indices is not None:
            offsets, row_indices = take_ranges(offsets, game_indices)
            needed_groups, group_positions = factorize(row_indices // ROW_GROUP_EVENTS)
            row_groups = needed_groups.tolist()
            selection = group_positions * ROW_GROUP_EVENTS + row_indices % ROW_GROUP_EVENTS
        is_timed, has_values = bool(self.metadata.timed_actions), self.metadata.has_values
        label_names = self.metadata.label_names if with_labels else []
        names = ["row", "action code", *["time"] * is_timed, *["value"] * has_values, *label_names]
        # A row group is smaller than a checksum's block, so no column of all rows can skip a block.
        with self._open_parquet(self.events_path, is_prefetched=row_groups is None) as file:
            groups = range(file.num_row_groups) if row_groups is None else row_groups
            table = file.read_row_groups(groups, names, use_threads=False)
        if selection is not None:
            table = table.take(build_number_array(selection))
        return Events(
            offsets,
            convert_number_array(table["row"]),
            DictionaryColumn(self.metadata.actions, convert_number_array(table["action code"])),
            decode_stored_times(convert_number_array(table["time"]))
            if is_timed
            else create_untimed_times(len(table)),
            convert_number_array(table["value"]) if has_values else np.zeros(0),
            **{
                name: convert_text_arrays([table[name].combine_chunks().dictionary_encode()])
                for name in label_names
            },
        )

    def read_games(
        self,
        game_indices: Indices | None,
        sided: bool,
        time_unit: TimeUnit,
        with_events: bool = True,
    ) -> InMemoryGames:
        """Read the games at `game_indices` (None for all) into memory.

        `sided` and `time_unit` are the dataset's. Without `with_events`, the games have no events.
        """
        indices = np.arange(self.segment.game_count) if game_indices is None else game_indices
        decided, drawn = self.read_results(sided)[:, indices]
        events = (
            self.read_events(game_indices, with_labels=True)
            if with_events
            else Events.create_empty(len(indices))
        )
        return InMemoryGames(
            sided,
            self.read_ids().take(build_number_array(indices)).to_pylist(),
            self.read_game_numbers("digest")[indices],
            decided,
            drawn,
            self.read_game_numbers("end")[indices],
            {name: self.read_attribute(name, indices) for name in self.attribute_names},
            events.remove_unused_values(),
            time_unit,
        )
