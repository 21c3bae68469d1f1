#include "contrasts.h"

#include <string.h>

enum { CHUNK_CELLS = 64 };

/* Returns a bit for each of the CHUNK_CELLS `cells` whose contrast is not 0. */
static inline uint64_t mark_discordant(const uint8_t *cells, bool has_flags) {
    uint64_t mask = 0;
    for (int start = 0; start < CHUNK_CELLS; start += 8) {
        uint64_t word;
        memcpy(&word, cells + start, sizeof word);
        word = (has_flags ? word ^ word >> 1 : word) & UINT64_C(0x0101010101010101);
        /* The product has the low bit of little-endian byte i at bit 56 + i. */
        mask |= word * UINT64_C(0x0102040810204080) >> 56 << start;
    }
    return mask;
}

bool compress_contrasts(const uint8_t *restrict matrix, int64_t row_count, int64_t column_count,
                        bool has_flags, int64_t capacity, int64_t *restrict offsets,
                        int32_t *restrict columns, int8_t *restrict contrasts) {
    int64_t cell_count = row_count * column_count, count = 0, row = 0, row_start = 0;
    offsets[0] = 0;
    for (int64_t start = 0; start < cell_count; start += CHUNK_CELLS) {
        const uint8_t *cells = matrix + start;
        uint8_t padded[CHUNK_CELLS];
        if (cell_count - start < CHUNK_CELLS)
            cells = memcpy(memset(padded, 0, sizeof padded), cells, (size_t)(cell_count - start));
        for (uint64_t mask = mark_discordant(cells, has_flags); mask; mask &= mask - 1) {
            int64_t cell = start + __builtin_ctzll(mask);
            for (; cell >= row_start + column_count; row_start += column_count)
                offsets[++row] = count;
            if (count == capacity)
                return false;
            columns[count] = (int32_t)(cell - row_start);
            /* Both SECOND_SIDE and -1 have the bit 2. */
            contrasts[count++] = (int8_t)(1 - (matrix[cell] & 2));
        }
    }
    while (row < row_count)
        offsets[++row] = count;
    return true;
}

bool add_weighted_rows(const RowIndex *index, int64_t entry_count, const double *restrict values,
                       const double *restrict factors, double *restrict sums) {
    for (int64_t row = 0; row < index->row_count; row++) {
        if (factors[row] == 0)
            continue;
        int64_t start = index->offsets[row], end = index->offsets[row + 1];
        if (start < 0 || end > entry_count)
            return false;
        for (int64_t entry = start; entry < end; entry++) {
            int64_t column = index->columns[entry];
            if (column < 0 || column >= index->column_count)
                return false;
            sums[column] += factors[row] * values[entry];
        }
    }
    return true;
}

bool multiply_contrasts(const RowIndex *index, int64_t entry_count, const int8_t *contrasts,
                        const int64_t *rows, int64_t count, const double *vector,
                        double *products) {
    for (int64_t position = 0; position < count; position++) {
        int64_t row = rows[position];
        if (row < 0 || row >= index->row_count)
            return false;
        int64_t start = index->offsets[row], end = index->offsets[row + 1];
        if (start < 0 || end > entry_count)
            return false;
        /* Alternating between two sums halves the chain of dependent additions. */
        double sum = 0, other_sum = 0;
        for (int64_t entry = start; entry < end; entry++) {
            int64_t column = index->columns[entry];
            if (column < 0 || column >= index->column_count)
                return false;
            double next_sum = other_sum + contrasts[entry] * vector[column];
            other_sum = sum;
            sum = next_sum;
        }
        products[position] = sum + other_sum;
    }
    return true;
}

static inline void add_game_values(const double *restrict game_values, double contrast,
                                   double *restrict sums) {
    for (int index = 0; index < GAME_VALUE_COUNT; index++) {
        sums[index] += contrast * game_values[index];
        sums[GAME_VALUE_COUNT + index] +=
            contrast * contrast * game_values[GAME_VALUE_COUNT + index];
    }
}

void add_group_sums(const RowIndex *index, const int8_t *restrict contrasts,
                    const WeightedDesign *design, double *restrict products,
                    double *restrict sums) {
    const int32_t *restrict columns = design->index.columns, *restrict groups = index->columns;
    const double *restrict values = design->values;
    int64_t column_count = design->index.column_count;
    for (int64_t row = 0; row < index->row_count; row++) {
        int64_t start = design->index.offsets[row], end = design->index.offsets[row + 1];
        int64_t entry = index->offsets[row], entry_end = index->offsets[row + 1];
        double weight = design->weights[row];
        for (int64_t other = entry; other < entry_end; other++)
            add_game_values(design->game_values + row * 2 * GAME_VALUE_COUNT, contrasts[other],
                            sums + (int64_t)groups[other] * 2 * GAME_VALUE_COUNT);
        /* Two groups at a time share the loads of the design's row. */
        for (; entry + 1 < entry_end; entry += 2) {
            double *first = products + groups[entry] * column_count,
                   *second = products + groups[entry + 1] * column_count;
            double first_factor = weight * contrasts[entry],
                   second_factor = weight * contrasts[entry + 1];
            for (int64_t cell = start; cell < end; cell++) {
                first[columns[cell]] += first_factor * values[cell];
                second[columns[cell]] += second_factor * values[cell];
            }
        }
        for (int64_t cell = start; entry < entry_end && cell < end; cell++)
            products[groups[entry] * column_count + columns[cell]] +=
                weight * contrasts[entry] * values[cell];
    }
}
