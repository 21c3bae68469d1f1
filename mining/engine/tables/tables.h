/* The per-row loops of table import. */
#pragma once

#include "../engine.h"

/* Dictionary-encoded CSV columns. The caller allocates the arrays and sets the first two fields. */
typedef struct {
    int64_t column_count, max_row_count; /* max_row_count is at most INT16_MAX */
    int16_t *codes;                      /* shape (column_count, max_row_count) */
    int32_t *value_counts;               /* shape (column_count,) */
    int32_t *value_offsets; /* shape (column_count, max_row_count + 1); each row starts at 0 */
    char *values;           /* the columns' dictionaries in order; as long as the text */
    int64_t row_count, end_offset;
    /* If not 0, the row before end_offset has this number of cells instead of column_count. */
    int64_t bad_cell_count, bad_row_offset;
} CsvColumns;

/* Parses rows of `text` until its end, max_row_count or the first malformed row. Skips empty lines,
 * and blank rows with another number of cells. Returns false if allocation fails. */
bool parse_csv(const char *text, int64_t length, char delimiter, uint64_t seed, CsvColumns *out);

/* A column of integers of `width` bytes: 1, 2, 4 or 8. */
typedef struct {
    const void *data;
    int64_t width;
} KeyColumn;

/* Writes a group number for each row to `groups`, and each group's first row to `first_rows`.
 * Returns the group count. The rows of a group are equal in all `columns`. Equal rows share a group
 * if they are adjacent, and usually if few other groups start between them. */
int32_t group_equal_rows(const KeyColumn *columns, int64_t column_count, int32_t row_count,
                         int32_t *groups, int32_t *first_rows);

/* Writes the stable order of rows by game and time to `order`, and each game's range in that order
 * to `offsets`, which has game_count + 1 elements. Returns 1, or 0 without writing to `order` if
 * the rows are already sorted, or -1 if allocation fails. */
int sort_by_game_and_time(const int32_t *games, const double *times, int64_t row_count,
                          int64_t game_count, int64_t *offsets, int64_t *order);
