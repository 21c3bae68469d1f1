/* Sparse matrices of contrasts, with a row for each game and a column for each group. */
#pragma once

#include "sparse_rows.h"

/* The game values that add_group_sums multiplies by a contrast, and as many by its square. */
enum { GAME_VALUE_COUNT = 3 };

/* Writes the nonzero contrasts of the dense `matrix` in CSR form. `matrix` has side flags if
 * `has_flags`, and else contrasts. `columns` and `contrasts` have `capacity` elements. Returns
 * false if that is too few. */
bool compress_contrasts(const uint8_t *matrix, int64_t row_count, int64_t column_count,
                        bool has_flags, int64_t capacity, int64_t *offsets, int32_t *columns,
                        int8_t *contrasts);

/* Adds `factors` times the CSR matrix with `index` and `values` to `sums`, and reads only the rows
 * with a nonzero factor. Returns false if one of them has an entry that is not below `entry_count`,
 * or a column that is out of range. */
bool add_weighted_rows(const RowIndex *index, int64_t entry_count, const double *values,
                       const double *factors, double *sums);

/* Writes the products of `vector` with the `count` rows `rows` of a CSR matrix of `contrasts` to
 * `products`. Returns false if a row, one of its entries or one of its columns is out of range. */
bool multiply_contrasts(const RowIndex *index, int64_t entry_count, const int8_t *contrasts,
                        const int64_t *rows, int64_t count, const double *vector, double *products);

/* A sparse design matrix X, its row weights W, and 2 * GAME_VALUE_COUNT values for each row. */
typedef struct {
    RowIndex index;
    const double *values, *weights, *game_values;
} WeightedDesign;

/* For the sparse contrasts C, adds C'WX to `products`, and the weighted sums of the game values to
 * `sums`. Both are dense, with a row for each group. */
void add_group_sums(const RowIndex *index, const int8_t *contrasts, const WeightedDesign *design,
                    double *products, double *sums);
