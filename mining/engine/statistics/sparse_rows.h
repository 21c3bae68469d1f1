/* Single passes over matrices that have a row for each game. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The structure of a matrix in compressed sparse row (CSR) form. Row r has the entries from
 * offsets[r] to offsets[r + 1]. If `offsets` is NULL, the matrix is dense and row-major. */
typedef struct {
    int64_t row_count, column_count;
    const int64_t *offsets;
    const int32_t *columns;
} RowIndex;

/* The values of a two-bit code: side flags, or a contrast, in which -1 has the code 3. */
enum { CODE_COUNT = 4 };

/* Adds factors[i] * x to rows[i] for each i below `row_count`, where the sparse vector x has
 * `count` entries. With a constant `row_count`, the rows share the loads of x. */
static inline void add_scaled_vector(const int32_t *restrict columns, const double *restrict values,
                                     int64_t count, int row_count, double *const *rows,
                                     const double *restrict factors) {
    for (int64_t entry = 0; entry < count; entry++) {
        int64_t column = columns[entry];
        double value = values[entry];
        for (int row = 0; row < row_count; row++)
            rows[row][column] += factors[row] * value;
    }
}

/* The `row_count` for `add_scaled_vector` whose operands fit in registers. */
enum { UNROLLED_ROWS = 4 };

/* Adds the first `row_count` rows of `add_half_outer_product`. */
static inline void add_leading_rows(const int32_t *restrict columns, const double *restrict values,
                                    int64_t count, int row_count, double weight,
                                    int64_t column_count, double *products) {
    double *rows[UNROLLED_ROWS], factors[UNROLLED_ROWS];
    for (int row = 0; row < row_count; row++) {
        rows[row] = products + columns[row] * column_count;
        factors[row] = weight * values[row];
        rows[row][columns[row]] += factors[row] * values[row] / 2;
        for (int other = 0; other < row; other++)
            rows[other][columns[row]] += factors[other] * values[row];
    }
    add_scaled_vector(columns + row_count, values + row_count, count - row_count, row_count, rows,
                      factors);
}

/* Adds to the square `products` a matrix P for which P + P' is weight * xx', where the sparse
 * vector x has `count` entries. */
static inline void add_half_outer_product(const int32_t *columns, const double *values,
                                          int64_t count, double weight, int64_t column_count,
                                          double *products) {
    int64_t entry = 0;
    for (; entry + UNROLLED_ROWS <= count; entry += UNROLLED_ROWS)
        add_leading_rows(columns + entry, values + entry, count - entry, UNROLLED_ROWS, weight,
                         column_count, products);
    for (; entry < count; entry++)
        add_leading_rows(columns + entry, values + entry, count - entry, 1, weight, column_count,
                         products);
}

/* Adds to `products` a matrix P for which P + P' is X' diag(weights) X, where the sparse X has
 * `index` and `values`. Visiting each pair of entries once halves the work. */
void add_half_gram_matrix(const RowIndex *index, const double *values, const double *weights,
                          double *products);

/* Increments counts[class][code][column] for each entry with a nonzero code, which is the two low
 * bits of its value. `classes` has an element for each row. */
void count_codes(const RowIndex *index, const uint8_t *values, const int32_t *classes,
                 int32_t *counts);
