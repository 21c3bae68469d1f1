#include "cluster_sums.h"

#include <string.h>

enum { WORD_CELLS = 8, CHUNK_CELLS = 64 };

/* Returns a mask with bit i set if cells[i] has the flag of `side`, for i below `cell_count`. */
static inline uint64_t mark_side(const uint8_t *cells, int cell_count, int side) {
    uint64_t mask = 0;
    int start = 0;
    for (; start + WORD_CELLS <= cell_count; start += WORD_CELLS) {
        uint64_t word;
        memcpy(&word, cells + start, sizeof word);
        word = word >> side & UINT64_C(0x0101010101010101);
        /* The product has the low bit of little-endian byte i at bit 56 + i. */
        mask |= word * UINT64_C(0x0102040810204080) >> 56 << start;
    }
    for (; start < cell_count; start++)
        mask |= (uint64_t)(cells[start] >> side & 1) << start;
    return mask;
}

void add_cluster_sums(const uint8_t *flags, int64_t column_count, const WeightedSides *rows,
                      double shared_credit, double *cluster_sums, double *stratum_sums) {
    const double credits[] = {0, 1, 1, shared_credit};
    for (int64_t row = 0; row < rows->count; row++) {
        const uint8_t *cells = flags + (rows->sides[row] >> 1) * column_count;
        int side = (int)(rows->sides[row] & 1);
        double weight = rows->weights[row];
        double *first_sums = cluster_sums + rows->clusters[2 * row] * column_count;
        double *second_sums = cluster_sums + rows->clusters[2 * row + 1] * column_count;
        double *totals = stratum_sums + rows->strata[row] * column_count;
        for (int64_t start = 0; start < column_count; start += CHUNK_CELLS) {
            uint64_t mask = column_count - start >= CHUNK_CELLS
                                ? mark_side(cells + start, CHUNK_CELLS, side)
                                : mark_side(cells + start, (int)(column_count - start), side);
            for (; mask; mask &= mask - 1) {
                int64_t column = start + __builtin_ctzll(mask);
                double credit = credits[cells[column] & 3], term = credit * weight;
                first_sums[column] += term;
                second_sums[column] += term;
                totals[column] += credit;
            }
        }
    }
}
