#include "side_entries.h"

#include <stdlib.h>

enum { WORD_BITS = 64 };

/* Returns 2 * column + side for the input entry `entry`, or a negative number to drop it. */
static inline int32_t get_target(const SideEntries *entries, int64_t entry) {
    return entries->targets[entries->index.columns[entry]] ^
           (entries->sides ? entries->sides[entry] & 1 : 0);
}

bool count_side_entries(const SideEntries *source, int64_t *restrict row_lengths,
                        int64_t *restrict side_counts) {
    const SideEntries entries = *source;
    /* By target: the latest row that has it, counted from 1. */
    int64_t *latest_rows = calloc(2 * (size_t)entries.column_count + 1, sizeof *latest_rows);
    if (!latest_rows)
        return false;
    for (int64_t row = 1; row <= entries.index.row_count; row++) {
        int64_t length = 0, end = entries.index.offsets[row];
        for (int64_t entry = entries.index.offsets[row - 1]; entry < end; entry++) {
            int32_t target = get_target(&entries, entry);
            if (target < 0)
                continue;
            bool is_new = latest_rows[target] != row;
            side_counts[target >> 1] += is_new;
            length += is_new & (latest_rows[target ^ 1] != row);
            latest_rows[target] = row;
        }
        row_lengths[row - 1] = length;
    }
    free(latest_rows);
    return true;
}

/* A two-level bitset sorts the columns of a row: bit i of `summary` is set if words[i] is not 0. */
int64_t merge_side_entries(const SideEntries *source, int64_t capacity, int32_t *restrict columns,
                           uint8_t *restrict flags, int64_t *restrict first_entries) {
    const SideEntries entries = *source;
    size_t word_count = (size_t)entries.column_count / WORD_BITS + 1,
           summary_count = word_count / WORD_BITS + 1;
    uint64_t *words = calloc(word_count, sizeof *words),
             *summary = calloc(summary_count, sizeof *summary);
    uint8_t *row_flags = calloc((size_t)entries.column_count + 1, 1);
    int64_t *row_entries = malloc((2 * (size_t)entries.column_count + 1) * sizeof *row_entries);
    int64_t count = words && summary && row_flags && row_entries ? 0 : -1;
    for (int64_t row = 0; count >= 0 && row < entries.index.row_count; row++) {
        int64_t start = entries.index.offsets[row];
        /* In reverse, so that the first entry of each target is written last. */
        for (int64_t entry = entries.index.offsets[row + 1] - 1; entry >= start; entry--) {
            int32_t target = get_target(&entries, entry);
            if (target < 0)
                continue;
            uint32_t column = (uint32_t)target >> 1, word = column / WORD_BITS;
            row_flags[column] |= (uint8_t)((target & 1) + 1);
            row_entries[target] = entry;
            words[word] |= UINT64_C(1) << column % WORD_BITS;
            summary[word / WORD_BITS] |= UINT64_C(1) << word % WORD_BITS;
        }
        for (size_t index = 0; index < summary_count; index++) {
            for (uint64_t used = summary[index]; used; used &= used - 1) {
                size_t word = index * WORD_BITS + (size_t)__builtin_ctzll(used);
                for (uint64_t bits = words[word]; bits; bits &= bits - 1, count++) {
                    if (count == capacity) {
                        count++;
                        goto release;
                    }
                    size_t column = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
                    uint8_t side_flags = row_flags[column];
                    columns[count] = (int32_t)column;
                    flags[count] = side_flags;
                    row_flags[column] = 0;
                    if (first_entries) {
                        first_entries[2 * count] = row_entries[2 * column + !(side_flags & 1)];
                        first_entries[2 * count + 1] = row_entries[2 * column + (side_flags >> 1)];
                    }
                }
                words[word] = 0;
            }
            summary[index] = 0;
        }
    }
release:
    free(words);
    free(summary);
    free(row_flags);
    free(row_entries);
    return count;
}
