"""Python mirrors of the structs in engine/engine.h, with fields in the order of the binding."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Protocol

from mining.runtime.array_types import Codes, IntArray, Mask, Offsets, SideFlags

UNBOUNDED = 2**61  # means "no limit"; every time is below it
SAME_STEP = 2**31  # token flag: the item is in the same step as the previous token
FIRST_SIDE, SECOND_SIDE = 1, 2  # bit flags: a sequence unchanged, and with its signs flipped
CONDENSED_FORMS = ("none", "closed", "maximal")
MAXIMAL = CONDENSED_FORMS.index("maximal")
COUNT_COLUMNS = ("support", "dual", "both")
RULE_COLUMNS = (*COUNT_COLUMNS, "pattern_rows", "antecedent_rows", "consequent_rows", "rows")
LAYOUT_BITS = {"projections": 1, "occurrence_lists": 2, "matrix": 4}


class Status(IntEnum):
    """The failure codes that `_engine.mine` returns."""

    OUT_OF_MEMORY = 2
    TOO_MANY_PATTERNS = 3
    TIME_OVERFLOW = 4


class Kernel(IntEnum):
    """The instruction set of the bit matrix. NO_MATRIX disables that representation."""

    NO_MATRIX = 0
    PORTABLE = 1
    AVX2 = 2
    AVX2_PEXT = 3
    AVX512 = 4


class Database(NamedTuple):
    """A run-length encoded sequence database in compressed sparse row (CSR) form.

    Sequence `s` has the runs `offsets[s]:offsets[s + 1]`, sorted by `first`. Run `r` means that
    `item[r]` occurs at every time from `first[r]` to `last[r]`. `dual`, shape (item_count,), maps
    each item to its dual and is None for unsided data. `views`, shape (sequence_count,), holds
    the side flags of each sequence, and None selects both sides.
    """

    item_count: int
    offsets: Offsets
    item: Codes
    first: IntArray
    last: IntArray
    dual: Codes | None
    views: SideFlags | None


class Gaps(NamedTuple):
    """Inclusive bounds on the time between consecutive steps, and from the first to the last."""

    min_gap: int = 1
    max_gap: int = UNBOUNDED
    max_span: int = UNBOUNDED


class Query(NamedTuple):
    """The search parameters. `Query` in engine/engine.h documents the fields.

    `groups`, `excluded` and `item_step` have shape (item_count,).
    """

    min_count: int
    top: int
    min_items: int
    max_items: int
    max_steps: int
    gaps: Gaps
    required: int
    groups: IntArray
    excluded: Mask
    item_step: IntArray | None
    pooled: bool
    by_balance: bool
    merge_duals: bool
    condense: int
    gospade: bool
    merge_runs: bool
    kernel: int
    rules: bool
    min_confidence: float


class Limits(NamedTuple):
    """The resource limits of one engine call.

    `failing_allocation` makes that allocation (counted from 1) fail, for tests; 0 disables it.
    `on_progress` receives the completed fraction, and stops the job by raising an exception.
    """

    threads: int
    max_bytes: int
    max_patterns: int
    failing_allocation: int
    on_progress: Callable[[float], None]


class RangePool(Protocol):
    """The unassigned key ranges of a sharded search, each within [0, UNBOUNDED)."""

    def take(self) -> tuple[int, int]:
        """Remove and return a range (start, stop). An empty range ends the search."""

    def is_empty(self) -> bool:
        """Return whether no range is available, in which case the shard splits its own."""

    def give(self, start: int, stop: int) -> None:
        """Add [start, stop), a suffix of the range that was last taken, back to the pool."""


class PatternArrays(NamedTuple):
    """A list of patterns in compressed sparse row (CSR) form.

    Pattern `p` is `tokens[offsets[p]:offsets[p + 1]]`, where a token is an item ID with the
    optional flag SAME_STEP. `counts` has one row per pattern, of COUNT_COLUMNS or RULE_COLUMNS.
    """

    counts: IntArray
    offsets: Offsets
    tokens: Codes

    @property
    def are_rules(self) -> bool:
        return self.counts.shape[1] == len(RULE_COLUMNS)
