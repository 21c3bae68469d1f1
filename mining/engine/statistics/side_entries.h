/* Merges the events of each game into a sparse row of side flags, in a counting and a filling pass.
 */
#pragma once

#include "sparse_rows.h"

/* The input entry i has the target t = targets[index.columns[i]], and is dropped if t is negative.
 * Its output column is t / 2, which is below `column_count`. Its side is the low bit of t, flipped
 * by the low bit of sides[i] unless `sides` is NULL. */
typedef struct {
    RowIndex index;
    const uint8_t *sides;
    const int32_t *targets;
    int64_t column_count;
} SideEntries;

/* Writes the number of distinct columns of each row to `row_lengths`, and adds to `side_counts` the
 * number of sides that have each column. Returns false if memory is exhausted. */
bool count_side_entries(const SideEntries *entries, int64_t *row_lengths, int64_t *side_counts);

/* Writes the distinct columns of each row in ascending order, and their side flags. Unless
 * `first_entries` is NULL, it receives for each output entry and side the index of the first input
 * entry, which for a side without the column is that of the other side. Returns the number of
 * output entries, capacity + 1 if they exceed `capacity`, or -1 if memory is exhausted. */
int64_t merge_side_entries(const SideEntries *entries, int64_t capacity, int32_t *columns,
                           uint8_t *flags, int64_t *first_entries);
