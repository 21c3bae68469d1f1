/* Upper bounds on the supports of all pairs of a node's extensions, from one pass over its rows.
 *
 * In a matrix, counting every pair costs the square of the column count for each word. Here a row
 * costs the square of its own length, which is far less if rows are sparse. The matrix then counts
 * only the pairs whose bound reaches the threshold.
 */
#pragma once

#include "cooccurrence.h"

/* An occurrence of a column's item in a row. `bit` is the index of its step among the row's steps
 * that have a cell. `step` is set only for data with itemsets. */
typedef struct {
    uint32_t column, step, bit;
} Cell;

typedef struct {
    size_t column_count;
    /* [side][a][b]: the rows where b is in a later step than a, and the steps that list a before
     * b. `i_counts` is NULL without itemsets. */
    uint32_t *s_counts, *i_counts;
    uint32_t *distinct_columns; /* of the current row, by descending last occurrence */
    uint32_t *follower_counts;  /* per column: the distinct columns after its first occurrence */
    uint32_t *stamps;           /* per column: `row_count` at its last occurrence */
    uint32_t row_count;
} PairBounds;

/* Returns zeroed bounds for `column_count` columns, allocated on the worker's stack. */
PairBounds pair_bounds_create(Worker *worker, size_t column_count);
/* Adds a row of `side` whose cells, in step order, are [first, end). */
void pair_bounds_add_row(PairBounds *bounds, const Cell *first, const Cell *end, uint32_t side);
/* Writes to flags[a][b] the extension types for which the pair's bound reaches the threshold. */
void pair_bounds_write_flags(const Job *job, const PairBounds *bounds, uint8_t *flags);
