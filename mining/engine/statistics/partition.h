/* Partition refinement: games share a row for as long as all their contrasts are equal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Game g is in the row row_ids[g], which has sizes[row_ids[g]] games. Both arrays have
 * `game_count` elements, and the first `row_count` of `sizes` are valid. */
typedef struct {
    int64_t game_count, row_count;
    int32_t *row_ids, *sizes;
} Partition;

/* The games in which a contrast is not 0, and its value there: 1 or -1. */
typedef struct {
    int64_t count;
    const int32_t *games;
    const int8_t *signs;
} SparseContrast;

/* Increments tallies[row][0] for each game with the contrast 1, and tallies[row][1] for each with
 * -1. Ignores `sizes`. Returns false if a game or its row is out of range. */
bool tally_contrast(const Partition *partition, const SparseContrast *contrast, int32_t *tallies);

/* Splits each row in which `contrast` is not constant, by appending rows to `partition`.
 * `tallies` has the result of tally_contrast, and is overwritten. Writes the contrast of every row
 * to `contrasts`, and the row that each appended row was split from to `parents`, at the appended
 * row's index. Both have `game_count` elements. Returns false if there would be more rows. */
bool split_rows(Partition *partition, const SparseContrast *contrast, int32_t *tallies,
                int8_t *contrasts, int32_t *parents);
