#include "sparse_rows.h"

void add_half_gram_matrix(const RowIndex *index, const double *values, const double *weights,
                          double *products) {
    for (int64_t row = 0; row < index->row_count; row++) {
        int64_t start = index->offsets[row];
        add_half_outer_product(index->columns + start, values + start,
                               index->offsets[row + 1] - start, weights[row], index->column_count,
                               products);
    }
}

static void count_dense_row(const uint8_t *restrict values, int64_t column_count,
                            int32_t *restrict counts) {
    for (uint8_t code = 1; code < CODE_COUNT; code++)
        for (int64_t column = 0; column < column_count; column++)
            counts[code * column_count + column] += (values[column] & (CODE_COUNT - 1)) == code;
}

void count_codes(const RowIndex *index, const uint8_t *restrict values,
                 const int32_t *restrict classes, int32_t *restrict counts) {
    int64_t column_count = index->column_count;
    for (int64_t row = 0; row < index->row_count; row++) {
        int32_t *class_counts = counts + (int64_t)classes[row] * CODE_COUNT * column_count;
        if (!index->offsets) {
            count_dense_row(values + row * column_count, column_count, class_counts);
            continue;
        }
        for (int64_t entry = index->offsets[row]; entry < index->offsets[row + 1]; entry++) {
            int code = values[entry] & (CODE_COUNT - 1);
            class_counts[code * column_count + index->columns[entry]] += code != 0;
        }
    }
}
