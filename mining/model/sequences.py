"""A sequence database, run-length encoded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy import pyarrow

from mining import _engine
from mining.model.alphabet import Alphabet
from mining.model.items import Item, check_names, has_side_suffix
from mining.runtime.array_types import Codes, Indices, IntArray, Offsets, SideFlags
from mining.runtime.arrays import compute_offsets, compute_row_ids, is_sorted, take_ranges
from mining.runtime.errors import InvalidData, TooLarge
from mining.runtime.limits import MAX_SEQUENCE_STEPS
from mining.runtime.native import UNBOUNDED, Database
from mining.schema import packing
lazy from mining.io.export.arrow import build_sequence_table

# A prefix of this many runs nearly always shows that an item occurs at several times.
_SAMPLE_RUN_COUNT = 10_000


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence s owns the runs `offsets[s]:offsets[s + 1]`.

    Run r is the item with code `item[r]` at each time from `first[r]` to `last[r]` inclusive.
    """

    alphabet: Alphabet
    offsets: Offsets
    item: Codes
    first: IntArray
    last: IntArray
    # For each game, the sides that match the spec's `view`: the winner (1), the loser (2) or both.
    views: SideFlags | None = None

    @classmethod
    def from_events(
        cls,
        count: int,
        names: Sequence[str],
        sequence_indices: Indices,
        name_indices: Indices,
        first: IntArray,
        last: IntArray | None = None,
        sided: bool | None = None,
    ) -> Sequences:
        """Build `count` sequences from events in any order. Arrays have shape (event_count,).

        `name_indices` index `names`, which may repeat. `last` defaults to `first`, and `sided` to
        whether all names end in + or -.
        """
        check_names(names)
        if sided is None:
            sided = bool(names) and all(map(has_side_suffix, names))
        alphabet = Alphabet.from_names(names, sided)
        item_codes = alphabet.get_codes(names)[name_indices]
        return cls.from_coded_events(
            alphabet, count, sequence_indices, item_codes, first, first if last is None else last
        )

    @classmethod
    def from_coded_events(
        cls,
        alphabet: Alphabet,
        count: int,
        sequence_indices: Indices,
        item_codes: Codes,
        first: IntArray,
        last: IntArray,
    ) -> Sequences:
        """Build `count` sequences from events in any order, merging adjacent events into runs.

        Arrays have shape (event_count,). This takes ownership of `item_codes`, and modifies it.
        """
        if not is_sorted(sequence_indices):
            order = np.argsort(sequence_indices, kind="stable")
            sequence_indices, item_codes = sequence_indices[order], item_codes[order]
            first, last = first[order], last[order]
        offsets = sequence_indices.searchsorted(np.arange(count + 1, dtype=sequence_indices.dtype))
        first, last = first.astype(np.int64), last.astype(np.int64)
        return cls.from_grouped_events(alphabet, offsets, item_codes, first, last)

    @classmethod
    def from_grouped_events(
        cls,
        alphabet: Alphabet,
        offsets: Offsets,
        item_codes: Codes,
        first: IntArray,
        last: IntArray,
    ) -> Sequences:
        """As `from_coded_events`, where sequence s has the events `offsets[s]:offsets[s + 1]`.

        This takes ownership of all arrays, and modifies them. `first` and `last` are int64.
        """
        if np.diff(offsets).max(initial=0) > MAX_SEQUENCE_STEPS:
            raise TooLarge(
                f"Sequence {np.diff(offsets).argmax() + 1} has more than {MAX_SEQUENCE_STEPS:,} "
                "items. Split it into shorter sequences."
            )
        run_count = _engine.join_runs(len(alphabet), offsets, item_codes, first, last)
        for column in (item_codes, first, last):
            column.resize(run_count, refcheck=False)
        return cls(alphabet, offsets, item_codes, first, last)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{len(self):,} {'sided ' * self.sided}sequences of {len(self.names):,} items>"

    @property
    def names(self) -> list[str]:
        """The item names, in code order."""
        return self.alphabet.names

    @property
    def sided(self) -> bool:
        """Whether the items end in + or -."""
        return self.alphabet.sided

    @cached_property
    def item_steps(self) -> IntArray | None:
        """The dense rank of each item's time, shape (item_count,).

        None unless each item and its dual occur at only one time, as items with a window do. The
        engine can then mine itemsets instead of sequences.
        """
        times = np.full(len(self.names), -UNBOUNDED)
        for runs in (slice(_SAMPLE_RUN_COUNT), slice(None)):
            times[self.item[runs]] = self.first[runs]
            if self.alphabet.dual_codes is not None:
                times = np.maximum(times, times[self.alphabet.dual_codes])
            if not np.array_equal(times[self.item[runs]], self.first[runs]):
                return None
        if not np.array_equal(self.first, self.last):
            return None
        return np.unique(times, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def mean_run_length(self) -> float:
        """The mean number of time steps in a run, or 1 if there are no runs."""
        return float((self.last - self.first).mean()) + 1 if len(self.item) else 1.0

    @property
    def native(self) -> Database:
        """The arrays as the engine's struct."""
        return Database(
            len(self.names),
            self.offsets,
            self.item,
            self.first,
            self.last,
            self.alphabet.dual_codes,
            self.views,
        )

    def take(self, sequence_indices: Indices) -> Sequences:
        """Return the sequences at `sequence_indices`, with the same alphabet."""
        offsets, run_indices = take_ranges(self.offsets, sequence_indices)
        return replace(
            self,
            offsets=offsets,
            item=self.item[run_indices],
            first=self.first[run_indices],
            last=self.last[run_indices],
            views=None if self.views is None else self.views[sequence_indices],
        )

    def project_onto_items(self, items: Iterable[Item]) -> Sequences:
        """Return the sequences recoded to an alphabet of `items` and their duals.

        Each replaces all the items that it matches, as `a+` does `a@1+` and `a@2+`. Unmatched items
        are dropped.
        """
        alphabet = Alphabet.from_items(items, self.sided, self.alphabet.actions)
        code_pairs = [
            (old_code, new_code)
            for new_code, item in enumerate(alphabet.items)
            for old_code in self.alphabet.find_matching_codes(item)
        ]
        old_codes, new_codes = np.array(sorted(code_pairs), np.int32).reshape(-1, 2).T
        # A one-to-many join of the runs with the pairs, which are indexed by old code.
        pair_offsets = np.searchsorted(old_codes, np.arange(len(self.names) + 1))
        matched_runs = np.flatnonzero((np.diff(pair_offsets) > 0)[self.item])
        match_offsets, pair_indices = take_ranges(pair_offsets, self.item[matched_runs])
        run_indices = matched_runs[compute_row_ids(match_offsets)]
        projection = self.from_coded_events(
            alphabet,
            len(self),
            compute_row_ids(self.offsets)[run_indices],
            new_codes[pair_indices],
            self.first[run_indices],
            self.last[run_indices],
        )
        return replace(projection, views=self.views)

    def get_steps(self, index: int) -> list[tuple[int, list[str]]]:
        """Return the sequence at `index` as (time, sorted item names) pairs in time order."""
        names_by_time: dict[int, list[str]] = {}
        for run in range(self.offsets[index], self.offsets[index + 1]):
            for time in range(self.first[run], self.last[run] + 1):
                names_by_time.setdefault(time, []).append(self.names[self.item[run]])
        return sorted((time, sorted(names)) for time, names in names_by_time.items())

    @cached_property
    def version(self) -> str:
        """A hash of the content."""
        return packing.compute_digest(self.to_bytes())

    def to_outline(self) -> Sequences:
        """Return as many empty sequences with the same alphabet, which suffice to check a spec."""
        empty_runs = self.item[:0], self.first[:0], self.last[:0]
        return Sequences(self.alphabet, np.zeros_like(self.offsets), *empty_runs)

    def to_arrow(self) -> pyarrow.Table:
        """Return a table with one row per item and time, and a null row per empty sequence."""
        return build_sequence_table(self)

    def to_bytes(self) -> bytes:
        """Serialize everything except `views`."""
        arrays = {
            "runs": np.diff(self.offsets),
            "item": self.item,
            "first": self.first,
            "repeats": self.last - self.first,
        }
        return packing.pack_arrays({"names": self.names, "sided": self.sided}, arrays)

    @classmethod
    @packing.translate_decode_errors()
    def from_bytes(cls, data: bytes) -> Sequences:
        """Invert `to_bytes`, or raise DamagedData."""
        metadata, arrays = packing.unpack_arrays(data)
        first = arrays["first"].astype(np.int64)
        offsets, item = compute_offsets(arrays["runs"]), arrays["item"].astype(np.int32)
        names, sided = metadata["names"], metadata["sided"]
        packing.require_intact(packing.is_string_list(names) and isinstance(sided, bool), "header")
        check_names(names)
        sequences = cls(Alphabet(names, sided), offsets, item, first, first + arrays["repeats"])
        _engine.check(sequences.native)
        return sequences

    def apply_sides_option(self, sides: str) -> Sequences:
        """Return the sequences under the read option `sides`.

        "auto" changes nothing. "none" treats a final + or - as part of the action. "parity" reads
        an even item ID as `+`, and the next odd ID as its dual.
        """
        if sides == "auto" or (sides == "none" and not self.sided):
            return self
        used_codes = np.flatnonzero(np.bincount(self.item))
        names = [self.names[code] for code in used_codes]
        if sides == "parity":
            names = [_convert_parity_id(name) for name in names]
        return self.from_events(
            len(self),
            names,
            compute_row_ids(self.offsets),
            np.searchsorted(used_codes, self.item),
            self.first,
            self.last,
            sided=sides == "parity",
        )


def _convert_parity_id(name: str) -> str:
    """Return the sided name for an integer item ID: "4" becomes "4+", and "5" becomes "4-"."""
    if not (name.isascii() and name.isdigit()):
        raise InvalidData(f"sides=parity needs integer ids and no dictionary, but found {name!r}.")
    item_id = int(name)
    return f"{item_id - item_id % 2}{'+-'[item_id % 2]}"
