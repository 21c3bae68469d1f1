"""The `Games` interface, and its in-memory implementation."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np
lazy import pyarrow

from mining.model.games.action_names import ActionNameResolver
from mining.model.games.attributes import Aliases, Attributes
from mining.model.games.clock import Clock, TimeUnit, get_clock
from mining.model.games.column import DictionaryColumn
from mining.model.games.digests import compute_digests, compute_label_hashes, hash_game_ids
from mining.model.games.events import BAN, UNTIMED, Events
from mining.model.games.slices import find_consecutive_range
from mining.model.games.version import ContentHash, compute_content_hash, compute_version
from mining.model.sequences import Sequences
from mining.runtime.array_types import FloatArray, Hashes, Indices, IntArray, Mask
from mining.runtime.arrays import compute_row_ids
from mining.runtime.errors import Conflict, InvalidSpec
from mining.starcraft.replay_format import BUILD_NOTES
lazy from mining.io.export.games import build_event_log

REPLAY = "replay file"
# These columns are not attributes, and are not part of a game's digest.
_HIDDEN_COLUMNS = REPLAY, BUILD_NOTES
MAX_LISTED_LEFT_OUT = 1000
_MAX_LENGTH_SAMPLE_SIZE = 200_000
# Only events before this time determine which side moves first.
_MOVE_ORDER_UNTIL = 4


class ReplayFile(NamedTuple):
    prefix: str  # Of its key in the object store.
    name: str  # As it was uploaded.


class Games(ABC):
    """A columnar dataset of games. Side 0 of a decided game is its winner.

    An implementation provides the attributes below, and may read them on demand. So prefer
    `read_events` to `events`. The arrays have shape (game_count,).
    """

    sided: bool
    ids: Sequence[str]
    digests: Hashes  # Of each game's content, independent of row order.
    decided: Mask  # True for every game of an unsided dataset.
    drawn: Mask  # A game that is neither decided nor drawn has no known result.
    ends: FloatArray  # As from `Events.compute_end_times`.
    columns: Mapping[str, DictionaryColumn]  # Attributes before aliases, shape (game_count, 2).
    events: Events
    time_unit: TimeUnit  # Of the first file, and the default for appended files.
    left_out: dict[str, str]  # The reason for each rejected game, by id.
    aliases: Aliases
    more_left_out: int  # The number of rejected games that `left_out` does not list.
    # How the reader resolved the file's ambiguities, as JSON. An append is read the same way.
    reading_decisions: Mapping[str, Any]
    merged_row_count: int  # Rows that repeated another game of the same file.
    skipped_row_count: int  # Rows that the mapping's `skip` dropped.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    @abstractmethod
    def version(self) -> str:
        """A hash of everything that a result can depend on."""

    @property
    @abstractmethod
    def event_counts(self) -> IntArray:
        """The number of events of each game, shape (game_count,)."""

    @property
    @abstractmethod
    def action_values(self) -> list[str]:
        """The text "kind<TAB>name" of each action code. Code 0 is the empty text."""

    @property
    @abstractmethod
    def timed_actions(self) -> frozenset[str]:
        """The names of the actions that have a time in at least one event."""

    @property
    @abstractmethod
    def label_names(self) -> list[str]:
        """The labels that some event has, in the order of LABEL_NAMES."""

    @abstractmethod
    def find_indices(self, ids: Sequence[str]) -> Indices:
        """Return the index of the game with each of `ids`, or -1 for an unknown id."""

    @abstractmethod
    def read_events(
        self,
        game_indices: Indices,
        action_mask: Mask | None = None,
        until: float | None = None,
        with_labels: bool = False,
    ) -> Events:
        """Return the events of the games at `game_indices`, in that order.

        `action_mask` selects events by action code, and `until` is an exclusive bound on time.
        They have their player, role and order only if `with_labels` is true. The arrays may be
        shared with the dataset, and must not be modified.
        """

    @abstractmethod
    def take(self, games: Indices) -> InMemoryGames:
        """Return the games at the indices `games`, in that order, as a dataset in memory."""

    def take_metadata(self, game_indices: Indices) -> InMemoryGames:
        """As `take`, but an implementation may omit the events to avoid reading them."""
        return self.take(game_indices)

    @property
    def clock(self) -> Clock:
        """Whether event times are seconds or turns."""
        return get_clock(self.time_unit)

    @cached_property
    def median_length(self) -> float | None:
        """The median game length in units of `clock`, or None if no game has a duration."""
        ends = self.ends[:: len(self) // _MAX_LENGTH_SAMPLE_SIZE + 1]
        ends = ends[ends > 0]
        return float(np.median(ends)) if len(ends) else None

    @cached_property
    def finished(self) -> Mask:
        """Whether each game is decided or drawn, shape (game_count,)."""
        return self.decided | self.drawn

    @cached_property
    def attributes(self) -> Attributes:
        """The visible `columns`, with aliases applied and case variants merged."""
        return Attributes(self.columns, self.aliases, hidden=_HIDDEN_COLUMNS)

    @cached_property
    def actions(self) -> list[tuple[str, str]]:
        """The kind and name of each action code."""
        return [value.partition("\t")[::2] for value in self.action_values]

    @cached_property
    def action_names(self) -> frozenset[str]:
        """The distinct action names, of every kind."""
        return frozenset(name for _, name in self.actions[1:])

    @cached_property
    def name_resolver(self) -> ActionNameResolver:
        """Maps action names in requests to those of this dataset."""
        return ActionNameResolver(self.action_names)

    @cached_property
    def codes_by_action(self) -> dict[str, list[int]]:
        """The action codes of each name: one for each kind that it occurs with."""
        codes: dict[str, list[int]] = {}
        for code, (_, name) in enumerate(self.actions[1:], 1):
            codes.setdefault(name, []).append(code)
        return codes

    @cached_property
    def action_name_ranks(self) -> tuple[list[str], IntArray]:
        """The distinct names in the order of their + items, and each action code's rank in them."""
        names = sorted({name for _, name in self.actions}, key=lambda name: name + "+")
        ranks = {name: rank for rank, name in enumerate(names)}
        return names, np.array([ranks[name] for _, name in self.actions], np.int32)

    @cached_property
    def ban_mask(self) -> Mask:
        """Whether each action code is of the kind `ban`, shape (len(actions),)."""
        return np.array([kind == BAN for kind, _ in self.actions])

    def compute_content_hash(self) -> ContentHash:
        """Hash the games' digests, draw flags, visible attributes and event labels."""
        columns, label_hashes = (
            _get_visible_columns(self.columns),
            compute_label_hashes(self.events),
        )
        return compute_content_hash(self.digests, self.drawn, columns, label_hashes)

    def compute_move_order(self, game_indices: Indices) -> IntArray:
        """Return 1 for the side that acts first and 2 for the other, or 0 for both in a tie.

        The shape is (len(game_indices), 2).
        """
        events = self.read_events(game_indices, until=_MOVE_ORDER_UNTIL)
        timed = np.flatnonzero(events.time != UNTIMED)
        starts = np.full((len(game_indices), 2), np.inf)
        event_games = compute_row_ids(events.offsets)
        np.minimum.at(starts, (event_games[timed], events.side[timed]), events.time[timed])
        opponent_starts = starts[:, ::-1]
        return (starts < opponent_starts) + 2 * (starts > opponent_starts)

    def get_replay_file(self, game_index: int) -> ReplayFile | None:
        """Return the stored replay of the game at `game_index`, or None if it has none."""
        column = self.columns.get(REPLAY)
        value = column and column.values[column.codes[game_index, 0]]
        return ReplayFile(*value.split("\t", 1)) if value else None

    def check_same_kind(self, batch: Games) -> None:
        """Raise Conflict if `batch` differs from this dataset in having sides, or in its clock."""
        if batch.sided != self.sided:
            verb = "has" if self.sided else "has no"
            raise Conflict(f"The dataset {verb} results, so what is added to it must agree.")
        if self.clock != batch.clock and self.median_length and batch.median_length:
            raise Conflict(f"The dataset counts {self.clock}, and these games {batch.clock}.")

    def mark_changed_games(self, indices: Indices, batch: Games, batch_indices: Indices) -> Mask:
        """Return whether each game at `indices` differs from `batch`'s at `batch_indices`.

        Labels are compared only where both games have some, since format 2 stored none.
        """
        is_changed = self.digests[indices] != batch.digests[batch_indices]
        if len(indices) and self.label_names and batch.label_names:
            old = compute_label_hashes(self.read_events(indices, with_labels=True))
            new = compute_label_hashes(batch.read_events(batch_indices, with_labels=True))
            is_changed |= (old != new) & (old != 0) & (new != 0)
        return is_changed

    def find_new_games(self, batch: Games) -> Indices:
        """Return the indices in `batch` of the games that are new, or are newly marked as draws.

        Raises Conflict if `batch` has a known id with different content.
        """
        self.check_same_kind(batch)
        known_indices = self.find_indices(batch.ids)
        repeated = np.flatnonzero(known_indices >= 0)
        rejected_ids = list(compress(batch.left_out, self.find_indices(list(batch.left_out)) >= 0))
        if not len(repeated) and not rejected_ids:
            return np.arange(len(batch))
        differing = repeated[self.mark_changed_games(known_indices[repeated], batch, repeated)]
        if changed_ids := [batch.ids[index] for index in differing] + rejected_ids:
            examples = ", ".join(map(repr, changed_ids[:5]))
            raise Conflict(
                f"{len(changed_ids)} games are already stored with other rows, such as "
                f"{examples}. Nothing was stored. Give new games new ids."
            )
        is_new = known_indices < 0
        is_new[repeated] = batch.drawn[repeated] & ~self.drawn[known_indices[repeated]]
        return np.flatnonzero(is_new)

    def to_arrow(self) -> pyarrow.Table:
        """Return the event log as an Arrow table, which reads back as the same games."""
        return build_event_log(self)


@dataclass(frozen=True, eq=False)
class InMemoryGames(Games):
    """Games whose columns and events are all in memory. `Games` describes the fields."""

    sided: bool
    ids: Sequence[str]
    digests: Hashes
    decided: Mask
    drawn: Mask
    ends: FloatArray
    columns: Mapping[str, DictionaryColumn]
    events: Events
    time_unit: TimeUnit
    left_out: dict[str, str] = field(default_factory=dict)
    aliases: Aliases = field(default_factory=dict)
    more_left_out: int = 0
    reading_decisions: Mapping[str, Any] = field(default_factory=dict)
    merged_row_count: int = 0
    skipped_row_count: int = 0

    @classmethod
    def from_events(
        cls,
        sided: bool,
        ids: Sequence[str],
        decided: Mask,
        drawn: Mask,
        columns: dict[str, DictionaryColumn],
        events: Events,
        time_unit: TimeUnit,
    ) -> InMemoryGames:
        """Create games, computing their `digests` and `ends` from the other fields."""
        digests = compute_digests(ids, decided, _get_visible_columns(columns), events)
        ends = events.compute_end_times()
        return cls(sided, ids, digests, decided, drawn, ends, columns, events, time_unit)

    @classmethod
    def concatenate(cls, batches: Sequence[Games], aliases: Aliases) -> InMemoryGames:
        """Join `batches` into one dataset with `aliases`. Of games with one id, keep the last."""
        first = batches[0]
        if len(batches) == 1 and isinstance(first, InMemoryGames):
            return replace(first, aliases=aliases)
        columns = {
            name: DictionaryColumn.concatenate(
                [b.columns.get(name) or DictionaryColumn.create_blank(len(b), 2) for b in batches]
            )
            for name in dict.fromkeys(name for batch in batches for name in batch.columns)
        }
        games = cls(
            sided=first.sided,
            ids=list(chain.from_iterable(batch.ids for batch in batches)),
            digests=np.concatenate([batch.digests for batch in batches]),
            decided=np.concatenate([batch.decided for batch in batches]),
            drawn=np.concatenate([batch.drawn for batch in batches]),
            ends=np.concatenate([batch.ends for batch in batches]),
            columns=columns,
            events=Events.concatenate([batch.events for batch in batches]),
            time_unit=next((batch for batch in batches if batch.median_length), first).time_unit,
            left_out={id: reason for batch in batches for id, reason in batch.left_out.items()},
            aliases=aliases,
            reading_decisions=dict(ChainMap(*(dict(batch.reading_decisions) for batch in batches))),
            merged_row_count=sum(batch.merged_row_count for batch in batches),
            skipped_row_count=sum(batch.skipped_row_count for batch in batches),
        )
        id_hashes = np.sort(hash_game_ids(games.ids))  # Much faster than indexing the ids.
        if (id_hashes[1:] == id_hashes[:-1]).any():
            return games.take(np.sort(list(games._indices_by_id.values())))
        return games

    def __repr__(self) -> str:
        return f"<{len(self):,} games with {len(self.events.time):,} events>"

    @cached_property
    def version(self) -> str:
        listed = dict(islice(self.left_out.items(), MAX_LISTED_LEFT_OUT))
        left_out_count = len(self.left_out) + self.more_left_out
        content = self.compute_content_hash()
        return compute_version(
            content, self.sided, self.clock, self.aliases, listed, left_out_count
        )

    @cached_property
    def event_counts(self) -> IntArray:
        return np.diff(self.events.offsets)

    @property
    def action_values(self) -> list[str]:
        return self.events.action.values

    @cached_property
    def timed_actions(self) -> frozenset[str]:
        is_timed = self.events.action[self.events.time != UNTIMED].mark_used_values()
        return frozenset(name for _, name in compress(self.actions[1:], is_timed[1:]))

    @property
    def label_names(self) -> list[str]:
        return list(self.events.labels)

    @cached_property
    def _indices_by_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    def find_indices(self, ids: Sequence[str]) -> Indices:
        """Return the index of the game with each of `ids`, or -1 for an unknown id."""
        return np.array([self._indices_by_id.get(id, -1) for id in ids], np.int64)

    def read_events(
        self,
        game_indices: Indices,
        action_mask: Mask | None = None,
        until: float | None = None,
        with_labels: bool = False,
    ) -> Events:
        """Return the events of `game_indices` that `action_mask` selects, before `until`."""
        events = self.events if with_labels else self.events.replace_labels({})
        return events.filter_events(action_mask, until, game_indices)

    def take(self, games: Indices) -> InMemoryGames:
        """Return the games at the indices `games`, without the dictionary values they lack."""
        consecutive = find_consecutive_range(games)
        rows = consecutive or games
        return replace(
            self,
            ids=self.ids[consecutive] if consecutive else [self.ids[i] for i in games.tolist()],
            digests=self.digests[rows],
            decided=self.decided[rows],
            drawn=self.drawn[rows],
            ends=self.ends[rows],
            columns={
                name: column[rows].remove_unused_values() for name, column in self.columns.items()
            },
            events=self.events.take(games).remove_unused_values(),
        )

    def attach_replays(self, files: Sequence[ReplayFile]) -> InMemoryGames:
        """Return a copy with a hidden column that records `files`, one for each game."""
        column = DictionaryColumn.from_values(list(map("\t".join, files)))[:, None]
        return replace(self, columns={**self.columns, REPLAY: column[:, [0, 0]]})


def _get_visible_columns(columns: Mapping[str, DictionaryColumn]) -> dict[str, DictionaryColumn]:
    return {name: columns[name] for name in columns if name not in _HIDDEN_COLUMNS}


Dataset = Sequences | Games
NEEDS_GAMES = "Needs an event log or replays. This dataset holds encoded sequences."


def require_games(data: Dataset) -> Games:
    """Return `data` as games, or raise InvalidSpec if it is encoded sequences."""
    if not isinstance(data, Games):
        raise InvalidSpec.from_field("dataset", NEEDS_GAMES)
    return data
