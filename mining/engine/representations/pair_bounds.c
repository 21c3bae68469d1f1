/* See pair_bounds.h. */
#include "pair_bounds.h"

PairBounds pair_bounds_create(Worker *worker, size_t column_count) {
    const Job *job = worker->job;
    Thread *thread = &worker->thread;
    size_t pair_count = column_count * column_count * (job->database.dual ? 2 : 1);
    return (PairBounds){
        .column_count = column_count,
        .s_counts = PUSH_ZEROS(thread, uint32_t, pair_count),
        .i_counts = job->item_index.has_item_sets ? PUSH_ZEROS(thread, uint32_t, pair_count) : NULL,
        .distinct_columns = PUSH(thread, uint32_t, column_count + 1),
        .follower_counts = PUSH(thread, uint32_t, column_count),
        .stamps = PUSH_ZEROS(thread, uint32_t, column_count)};
}

void pair_bounds_add_row(PairBounds *bounds, const Cell *first, const Cell *end, uint32_t side) {
    size_t column_count = bounds->column_count, offset = side * column_count * column_count;
    uint32_t *restrict distinct_columns = bounds->distinct_columns;
    uint32_t stamp = ++bounds->row_count, distinct_count = 0, follower_count = 0, bit = UINT32_MAX;
    for (const Cell *cell = end; cell-- > first;) {
        uint32_t column = distinct_columns[distinct_count] = cell->column;
        follower_count = cell->bit == bit ? follower_count : distinct_count;
        bit = cell->bit;
        bounds->follower_counts[column] = follower_count;
        distinct_count += bounds->stamps[column] != stamp;
        bounds->stamps[column] = stamp;
    }
    for (uint32_t i = 0; i < distinct_count; i++) {
        uint32_t *counts = bounds->s_counts + offset + distinct_columns[i] * column_count;
        for (size_t j = bounds->follower_counts[distinct_columns[i]]; j--;)
            counts[distinct_columns[j]]++;
    }
    for (const Cell *a = first; bounds->i_counts && a < end; a++) {
        uint32_t *counts = bounds->i_counts + offset + a->column * column_count;
        bit = a->bit;
        for (const Cell *b = a + 1; b < end && b->bit == bit; b++)
            counts[b->column]++;
    }
}

/* Returns the counts of both sides at `index`. `odd_offset` is 0 for unsided data. */
static inline Counts get_pair_counts(const uint32_t *counts, size_t index, size_t odd_offset) {
    return (Counts){counts[index], odd_offset ? counts[index + odd_offset] : 0, 0};
}

void pair_bounds_write_flags(const Job *job, const PairBounds *bounds, uint8_t *restrict flags) {
    Threshold threshold = get_threshold(job);
    size_t count = bounds->column_count, odd_offset = job->database.dual ? count * count : 0;
    for (size_t i = 0; i < count * count; i++)
        flags[i] = reaches_threshold(threshold, get_pair_counts(bounds->s_counts, i, odd_offset))
                       ? S_EXTENSION
                       : 0;
    for (size_t a = 0; bounds->i_counts && a < count; a++)
        for (size_t b = 0; b < a; b++) {
            Counts ab = get_pair_counts(bounds->i_counts, a * count + b, odd_offset),
                   ba = get_pair_counts(bounds->i_counts, b * count + a, odd_offset);
            if (reaches_threshold(threshold,
                                  (Counts){ab.support + ba.support, ab.dual + ba.dual, 0})) {
                flags[a * count + b] |= I_EXTENSION;
                flags[b * count + a] |= I_EXTENSION;
            }
        }
}
