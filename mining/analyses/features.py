"""Mined patterns as binary features for machine learning. See `MinedPatterns.transform`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from scipy import sparse

from mining.inference.matching import match_patterns
from mining.io.readers.nested import from_lists
from mining.model.alphabet import Alphabet
from mining.model.filters.selection import Filter, Selection, match_view
from mining.model.games.clock import Clock
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.model.items import Item
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.array_types import Indices
from mining.runtime.arrays import compute_offsets, factorize
from mining.runtime.errors import InvalidData
from mining.runtime.limits import Budget, attach_progress_bar
from mining.runtime.native import FIRST_SIDE, SAME_STEP, SECOND_SIDE
from mining.schema.records import UNSET
from mining.schema.validation import load_record
from mining.search.encode import compute_level_edges, encode_games
from mining.search.spec import NEEDS_SIDES, MiningSpec

# Sequences times patterns that are in memory as a dense matrix at one time.
BLOCK_CELLS = 2**25


@dataclass(frozen=True, eq=False, repr=False)
class MinedPatterns(Patterns):
    """Patterns with the spec and the clock that are needed to match them in other data."""

    spec: MiningSpec
    clock: Clock | None  # None for encoded sequences.

    @classmethod
    def from_patterns(cls, data: Dataset, spec: MiningSpec, patterns: Patterns) -> MinedPatterns:
        """Wrap the `patterns` that `spec` mined from `data`, and fix the bin edges of levels."""
        if isinstance(data, Sequences):
            return cls(patterns.alphabet, patterns.arrays, spec, None, details=patterns.details)
        assert spec.encoding
        # Other games would have other quantiles.
        encoding = replace(spec.encoding, bins=dict(compute_level_edges(data, spec.encoding)))
        return cls(
            patterns.alphabet,
            patterns.arrays,
            replace(spec, encoding=encoding),
            data.clock,
            details=patterns.details,
        )

    def transform(
        self,
        data: Dataset | Iterable[Any],
        *,
        view: Filter | None = UNSET,
        budget: Budget | None = None,
    ) -> sparse.csr_array:
        """Return a 0/1 matrix with a row for each game or sequence and a column for each pattern.

        A cell is 1 if either side played the pattern, or with a `view` if that side did, so it
        never reveals the winner. `view` defaults to the one that the patterns were mined with.
        `budget` sets the threads, the time limit and the progress callback.
        """
        if self.spec.any_time and self.spec.encoding:
            # Patterns without windows were mined in the untimed encoding.
            timed = replace(self.spec, any_time=False)
            untimed = replace(timed, encoding=self.spec.encoding.to_untimed(timed.gaps))
            timed_matrix, untimed_matrix = (
                replace(self, spec=spec).transform(data, view=view, budget=budget)
                for spec in (timed, untimed)
            )
            return (timed_matrix * self.has_window + untimed_matrix * ~self.has_window).tocsr()
        view = self.spec.view if view is UNSET else load_record(MiningSpec, {"view": view}).view
        sequences = self._encode_data(data, view)
        pattern_indices, patterns = self._translate_patterns(sequences.alphabet)
        block_size = max(1, BLOCK_CELLS // max(1, len(patterns)))
        starts = range(0, max(1, len(sequences)), block_size)
        blocks = []
        with attach_progress_bar("Matching", budget) as budget:
            for start, stage in zip(starts, budget.split_progress(len(starts)), strict=True):
                block = sequences.take(np.arange(start, min(start + block_size, len(sequences))))
                rows, columns = match_patterns(block, patterns, self.spec.gaps, stage).nonzero()
                # scikit-learn accepts only 32-bit indices.
                coordinates = rows.astype(np.int32), pattern_indices[columns].astype(np.int32)
                # Sums and products of a narrower type would overflow.
                ones = np.ones(len(rows), np.int32)
                blocks.append(sparse.csr_array((ones, coordinates), (len(block), len(self))))
        return sparse.vstack(blocks, format="csr")

    def _encode_data(self, data: Dataset | Iterable[Any], view: Filter | None) -> Sequences:
        """Encode `data` as the mined data was. Raise InvalidData if it is incompatible."""
        if not isinstance(data, Sequences | Games):
            data = from_lists(data)
            data = data if self.sided else data.apply_sides_option("none")
        if data.sided != self.sided and (isinstance(data, Games) or data.names):
            expected, actual = ("sides", "none") if self.sided else ("no sides", "them")
            raise InvalidData(f"The patterns have {expected}, and this data has {actual}.")
        if isinstance(data, Sequences):
            # Sequences from `mining.encode` already have their view.
            MiningSpec.reject_fields(NEEDS_GAMES, view=view if data.views is None else None)
            return data
        if not self.spec.encoding:
            raise InvalidData("The patterns are of encoded sequences, and these are games.")
        if data.median_length and data.clock != self.clock:
            raise InvalidData(f"The patterns count {self.clock}, and these games {data.clock}.")
        if not data.sided:
            MiningSpec.reject_fields(NEEDS_SIDES, view=view)
        views = None
        if view:
            views = (match_view(data, view) @ [FIRST_SIDE, SECOND_SIDE]).astype(np.uint8)
        return encode_games(data, Selection(np.arange(len(data)), views), self.spec.encoding)

    def _translate_patterns(self, alphabet: Alphabet) -> tuple[Indices, Patterns]:
        """Return the patterns that `alphabet` can express: their indices, and recoded copies."""
        _, offsets, tokens = self.arrays
        old_codes, inverse = factorize(tokens & ~np.uint32(SAME_STEP))
        items = map(self.alphabet.get_item, old_codes.tolist())
        codes = np.array([self._find_item_code(alphabet, item) for item in items], np.int64)[
            inverse
        ]
        tokens = codes.clip(0).astype(np.uint32) | tokens & np.uint32(SAME_STEP)
        missing_counts = np.diff(compute_offsets(codes < 0)[offsets])
        indices = np.flatnonzero(missing_counts == 0)
        return indices, Patterns(alphabet, self.arrays._replace(tokens=tokens))[indices]

    def _find_item_code(self, alphabet: Alphabet, item: Item) -> int:
        """Return the code of `item` in `alphabet`, or -1."""
        name = item.name
        if name not in alphabet.codes_by_name and self.clock and not item.window:
            # A pick has the window @0 only in data where its action also occurs with a time.
            window = 0 if item.window is None else None
            name = Item.from_parts(item.action, item.level, window, item.occurrence, item.side).name
        return alphabet.codes_by_name.get(name, -1)
