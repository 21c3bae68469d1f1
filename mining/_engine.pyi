"""The functions of engine/binding/. Arrays must be C-contiguous and have the stated dtype."""

from collections.abc import Callable, Sequence

from mining.runtime.array_types import Codes, FloatArray, Hashes, IntArray, Offsets, SideFlags
from mining.runtime.native import Database, Gaps, Limits, PatternArrays, Query, RangePool

type Strings = tuple[bytes, Offsets]
type Allocator = Callable[[int, int], PatternArrays]  # (pattern_count, token_count)

def best_kernel() -> int:
    """Return the fastest `Kernel` that this processor supports."""

def check(database: Database, /) -> None:
    """Raise ValueError unless `database` satisfies every invariant of `Database`."""

def mine(
    database: Database,
    query: Query,
    limits: Limits,
    allocate: Allocator,
    shard_results: tuple[PatternArrays, ...],
    range_pool: RangePool | None,
    /,
) -> tuple[PatternArrays, int] | int:
    """Return the ranked patterns and the `LAYOUT_BITS` used, or a `Status` on failure.

    Merges `shard_results` if there are any. Otherwise searches the ranges from `range_pool`, or
    the whole database if it is None.
    """

def match(
    database: Database,
    patterns: PatternArrays,
    gaps: Gaps,
    match_flags: SideFlags,
    times: IntArray | None,
    /,
) -> None:
    """Write which sides of each sequence contain each pattern to `match_flags`.

    `match_flags` is uint8, shape (sequence_count, pattern_count). `times` is int64, shape
    (sequence_count, 2, token_count), and receives the step times of each earliest match,
    starting at its pattern's offset.
    """

def join_runs(
    item_count: int, offsets: Offsets, item: Codes, first: IntArray, last: IntArray, /
) -> int:
    """Sort and merge intervals into the runs of a `Database`, in place. Return the run count."""

def number_repeats(key_count: int, offsets: Offsets, keys: Codes, /) -> None:
    """Replace each int32 key with its 1-based occurrence number within its sequence."""

def add_half_gram_matrix(
    column_count: int,
    offsets: Offsets,
    columns: Codes,
    values: FloatArray,
    weights: FloatArray,
    products: FloatArray,
    /,
) -> None:
    """Add to `products` a P for which P + P' is the weighted Gram matrix of a CSR matrix."""

def compress_contrasts(
    matrix: IntArray,
    column_count: int,
    has_flags: bool,
    offsets: Offsets,
    columns: Codes,
    contrasts: IntArray,
    /,
) -> None:
    """Write the nonzero contrasts of the dense uint8 `matrix` in CSR form.

    `matrix` has side flags if `has_flags`, and else contrasts. `offsets` is int64, `columns` int32
    and `contrasts` int8. Raise ValueError if the last two are too short.
    """

def add_group_sums(
    contrasts: tuple[int, Offsets, Codes, IntArray],
    design: tuple[int, Offsets, Codes, FloatArray],
    weights: FloatArray,
    game_values: FloatArray,
    products: FloatArray,
    sums: FloatArray,
    /,
) -> None:
    """Add C' diag(weights) X to `products`, for the int8 `contrasts` C and the float64 `design` X.

    Each is a CSR matrix, as (column count, int64 offsets, int32 columns, values). `game_values` has
    six columns. `sums` receives C' times the first three, and (C * C)' times the others.
    """

def add_weighted_rows(
    matrix: tuple[int, Offsets, Codes, FloatArray], factors: FloatArray, sums: FloatArray, /
) -> None:
    """Add `factors @ matrix` to `sums`, reading only the CSR rows whose factor is not 0."""

def multiply_contrasts(
    matrix: tuple[int, Offsets, Codes, IntArray],
    rows: IntArray,
    vector: FloatArray,
    products: FloatArray,
    /,
) -> None:
    """Write `matrix[rows] @ vector` to `products`, for an int8 CSR `matrix` and int64 `rows`."""

def tally_contrast(contrast: tuple[Codes, IntArray], row_ids: Codes, tallies: IntArray, /) -> None:
    """Add each row's number of games with the contrast 1, and with -1, to `tallies`.

    `contrast` has int32 games and their int8 signs. `row_ids` has each game's row. It and
    `tallies`, shape (row_count, 2), are int32.
    """

def split_rows(
    contrast: tuple[Codes, IntArray],
    row_ids: Codes,
    row_count: int,
    sizes: IntArray,
    contrasts: IntArray,
    parents: Codes,
    /,
) -> int:
    """Split the rows in which `contrast` is not constant, and return the new row count.

    Update each game's `row_ids` and each row's `sizes`. Write each row's int8 contrast to
    `contrasts`, and each added row's origin to `parents`. All have an element for each game.
    """

def add_cluster_sums(
    flags: SideFlags,
    column_count: int,
    sides: IntArray,
    clusters: Codes,
    strata: Codes,
    weights: FloatArray,
    shared_credit: float,
    cluster_sums: FloatArray,
    stratum_sums: FloatArray,
    /,
) -> None:
    """Sum the matches in `flags`, shape (game_count, column_count), of `sides`: 2 * game + side.

    A match counts 1, or `shared_credit` if both sides have it. It is added to the side's row of
    `stratum_sums`, and times its weight to the two rows of `cluster_sums` in `clusters`.
    """

def count_codes(
    column_count: int,
    offsets: Offsets | None,
    columns: Codes | None,
    values: SideFlags,
    class_ids: Codes,
    class_count: int,
    counts: IntArray,
    /,
) -> None:
    """Count the nonzero two-bit `values` of a CSR matrix, or a dense one if `offsets` is None.

    `counts` is int32, shape (class_count, 4, column_count), by the row's class and the value.
    """

# The fixed terms' row index and values, each game's row in them, and the actions' index and flags.
type ActionDesign = tuple[
    tuple[int, Offsets, Codes], FloatArray, Codes, tuple[int, Offsets, Codes], SideFlags
]

def multiply_design(
    design: ActionDesign, coefficients: FloatArray, products: FloatArray, /
) -> None:
    """Write the product of each row of `design` with `coefficients` to `products`."""

def add_normal_equations(
    design: ActionDesign,
    weights: FloatArray,
    residuals: FloatArray,
    products: FloatArray,
    scores: FloatArray,
    /,
) -> None:
    """For `design` X, add X' `residuals` to `scores`, and P with P + P' = X'WX to `products`."""

def expand_design(
    design: ActionDesign, offsets: Offsets, columns: Codes, values: FloatArray, /
) -> None:
    """Write `design` in CSR form to the last three arrays."""

def add_pair_sums(
    design: ActionDesign,
    weights: FloatArray,
    residuals: FloatArray,
    is_included: IntArray,
    products: FloatArray,
    sums: FloatArray,
    /,
) -> None:
    """Implement `ActionDesign.add_pair_sums`. `is_included` is uint8."""

def multiply_pair_design(
    design: ActionDesign, coefficients: FloatArray, products: FloatArray, /
) -> None:
    """Write the product of each row of the pair design with `coefficients` to `products`."""

# The offsets, codes, sides, targets and column count of `stats.side_entries.merge_side_entries`.
type SideEntries = tuple[Offsets, Codes, IntArray | None, Codes, int]

def count_side_entries(
    entries: SideEntries, row_lengths: IntArray, side_counts: IntArray, /
) -> None:
    """Write each row's number of distinct columns, and add each column's number of sides."""

def merge_side_entries(
    entries: SideEntries, columns: Codes, flags: SideFlags, first_indices: IntArray | None, /
) -> None:
    """Write each row's distinct columns in ascending order, their flags and first indices."""

def read_encoded(
    text: bytes, format: str, has_names: bool, seed: int, output_buffer: IntArray, /
) -> tuple[int, int, list[str], str | None, int, int]:
    """Parse `text` in the format "spmf", "cspade" or "lines".

    `output_buffer` is int64, shape (3, len(text) // 2 + 1), and receives each event's sequence,
    time and item. `seed` randomizes the hash of names. Return the event count, the sequence
    count, the names, and the reason (None on success), line and byte offset of the first error.
    """

def pack_strings(strings: Sequence[str], offsets: Offsets, /) -> bytes:
    """Return the concatenated UTF-8 of `strings`. `offsets`, one longer, gets their bounds."""

def hash_strings(prefix: bytes, strings: Strings, allows_avx512: bool, hashes: Hashes, /) -> None:
    """Write to `hashes` the 8-byte BLAKE2b digest of `prefix` + each string, or 0 if empty."""

def sum_event_hashes(
    offsets: Offsets,
    side: IntArray,
    action: Codes,
    time: FloatArray,
    value: FloatArray | None,
    action_hashes: Hashes,
    sums: Hashes,
    /,
) -> None:
    """Write the sum of each game's event hashes to `sums`, shape (game_count,).

    `side` is uint8 and `action` is int32. `action_hashes` has shape (action_count, 2), by side.
    """

def truncate_slices(starts: Offsets, stops: Offsets, time: FloatArray, until: float, /) -> None:
    """Lower each of `stops` to the first row from its start whose `time` is at least `until`."""

def copy_slices(
    starts: Offsets, stops: Offsets, source: IntArray, row_bytes: int, target: IntArray, /
) -> None:
    """Concatenate the rows `starts[i]:stops[i]` of `source` in `target`. Both are uint8 views."""

def parse_csv(
    text: bytes | memoryview,
    delimiter: bytes,
    seed: int,
    codes: IntArray,
    value_counts: IntArray,
    value_offsets: IntArray,
    values: IntArray,
    /,
) -> tuple[int, int, int, int]:
    """Parse leading rows of `text` into the arrays of `CsvColumns` in engine/tables/tables.h.

    Return the row count, the end offset, and a malformed row's cell count (or 0) and offset.
    """

def group_equal_rows(columns: tuple[IntArray, ...], groups: Codes, first_rows: Codes, /) -> int:
    """Write each row's group, and each group's first row, as int32. Return the group count.

    Each of `columns` is a uint8 view of 1, 2, 4 or 8 bytes for each row. The rows of a group are
    equal, but equal rows that are not adjacent may be in different groups.
    """

def sort_by_game_and_time(
    games: Codes, times: FloatArray, offsets: Offsets, order: IntArray, /
) -> bool:
    """Write the stable `order` of rows by int32 `games` and `times`, and each game's `offsets`.

    Return False, and leave `order` unwritten, if the rows are already sorted.
    """

def read_tracker(stream: bytes, seed: int, output_buffer: IntArray, /) -> tuple[int, list[str]]:
    """Decode a replay's tracker events into `output_buffer`. Return their count and the names."""

def bzip2_may_hold(data: bytes, word: bytes, /) -> bool:
    """Return False only if the decompressed `data` does not contain `word`."""

def render(
    patterns: PatternArrays,
    names: Strings,
    fragments: Strings,
    numbers: IntArray,
    integer_column_count: int,
    /,
) -> bytes:
    """Return one line per pattern, from item `names` and `fragments` (see engine/text/text.h).

    `numbers` is int64, shape (pattern_count, column_count). Columns from
    `integer_column_count` on are in units of 1 / 10000.
    """

def pack(patterns: PatternArrays, column_count: int, /) -> bytes:
    """Serialize `patterns`, whose counts have `column_count` columns, by front coding."""

def unpack(
    data: bytes | memoryview,
    column_count: int,
    pattern_count: int,
    token_count: int,
    allocate: Allocator,
    /,
) -> PatternArrays:
    """Deserialize the output of `pack`. Raise ValueError if it is corrupt."""

def renumber(patterns: PatternArrays, item_map: Codes, tokens: Codes, /) -> None:
    """Write the tokens of `patterns` to `tokens`, with the items that occur renumbered from 0.

    `item_map` is zeroed uint32, shape (item_count,), and receives each such item's new ID + 1.
    """
