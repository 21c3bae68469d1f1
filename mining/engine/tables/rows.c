/* Grouping and sorting of a log's rows. */
#include "tables.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 1024, CACHE_BITS = 12, MAX_PACKED_COLUMNS = 256 };

static inline uint64_t get_key(KeyColumn column, int64_t row) {
    switch (column.width) {
    case 1:
        return ((const uint8_t *)column.data)[row];
    case 2:
        return ((const uint16_t *)column.data)[row];
    case 4:
        return ((const uint32_t *)column.data)[row];
    default:
        return ((const uint64_t *)column.data)[row];
    }
}

static bool are_rows_equal(const KeyColumn *columns, int64_t column_count, int64_t first,
                           int64_t second) {
    for (int64_t index = 0; index < column_count; index++)
        if (get_key(columns[index], first) != get_key(columns[index], second))
            return false;
    return true;
}

/* Sets is_changed[i] for each of `count` rows from `start` that differs from the row before it. */
static inline void mark_changed_rows(KeyColumn column, int64_t start, int64_t count,
                                     uint8_t *restrict is_changed) {
    for (int64_t index = start == 0; index < count; index++)
        is_changed[index] |= get_key(column, start + index) != get_key(column, start + index - 1);
}

/* Returns the number of low bits of `column` above which all of its rows are equal. */
static inline int count_varying_bits(KeyColumn column, int64_t row_count) {
    uint64_t varying = 0;
    for (int64_t row = 0; row < row_count; row++)
        varying |= get_key(column, row) ^ get_key(column, 0);
    return varying ? 64 - __builtin_clzll(varying) : 0;
}

/* Mixes `count` rows from `start` into `keys`, rotated left by `shift`, which is below 64. */
static inline void pack_column(KeyColumn column, int64_t start, int64_t count, int shift,
                               uint64_t *restrict keys) {
    uint64_t first = get_key(column, 0);
    for (int64_t index = 0; index < count; index++) {
        uint64_t bits = get_key(column, start + index) ^ first;
        keys[index] ^= bits << shift | bits >> (-shift & 63);
    }
}

/* Calls `function` with a constant width where that lets the compiler vectorize its loop. */
#define CALL_BY_WIDTH(function, column, ...)                                                       \
    ((column).width == 2   ? function((KeyColumn){(column).data, 2}, __VA_ARGS__)                  \
     : (column).width == 4 ? function((KeyColumn){(column).data, 4}, __VA_ARGS__)                  \
     : (column).width == 8 ? function((KeyColumn){(column).data, 8}, __VA_ARGS__)                  \
                           : function((KeyColumn){(column).data, 1}, __VA_ARGS__))

int32_t group_equal_rows(const KeyColumn *columns, int64_t column_count, int32_t row_count,
                         int32_t *groups, int32_t *first_rows) {
    /* A row's key is its columns' varying bits. If those fit in it, equal keys are equal rows. */
    int shifts[MAX_PACKED_COLUMNS], bit_count = 0;
    int64_t packed_count = min_i64(column_count, MAX_PACKED_COLUMNS);
    for (int64_t index = 0; index < packed_count; index++) {
        shifts[index] = bit_count % 64;
        bit_count += CALL_BY_WIDTH(count_varying_bits, columns[index], row_count);
    }
    bool is_exact = bit_count <= 64 && packed_count == column_count;
    /* A direct-mapped cache of recent groups. A collision only starts a redundant group. */
    struct {
        uint64_t key;
        int32_t group;
    } cache[1 << CACHE_BITS];
    memset(cache, -1, sizeof cache);
    int32_t group_count = 0, group = 0;
    for (int64_t start = 0; start < row_count; start += BLOCK_ROWS) {
        int64_t count = min_i64(BLOCK_ROWS, row_count - start);
        uint64_t keys[BLOCK_ROWS] = {0};
        uint8_t is_changed[BLOCK_ROWS] = {start == 0};
        for (int64_t index = 0; index < packed_count; index++)
            CALL_BY_WIDTH(pack_column, columns[index], start, count, shifts[index], keys);
        for (int64_t index = 0; index < column_count && !is_exact; index++)
            CALL_BY_WIDTH(mark_changed_rows, columns[index], start, count, is_changed);
        for (int64_t row = start; row < start + count; row++) {
            if (is_exact || is_changed[row - start]) {
                uint64_t key = keys[row - start];
                uint64_t slot = (key ^ key >> 32) * 0x9E3779B97F4A7C15u >> (64 - CACHE_BITS);
                group = cache[slot].group;
                if (group < 0 || cache[slot].key != key ||
                    !(is_exact || are_rows_equal(columns, column_count, first_rows[group], row))) {
                    cache[slot].key = key;
                    cache[slot].group = group = group_count++;
                    first_rows[group] = (int32_t)row;
                }
            }
            groups[row] = group;
        }
    }
    return group_count;
}

/* Returns the end of the run of nondecreasing times at rows[start], or `count`. */
static int64_t find_run_end(const double *times, const int64_t *rows, int64_t start,
                            int64_t count) {
    int64_t end = min_i64(start + 1, count);
    while (end < count && !(times[rows[end]] < times[rows[end - 1]]))
        end++;
    return end;
}

/* Sorts `rows` by `times` with a natural merge sort. `buffer` has `count` elements. */
static void sort_by_time(const double *times, int64_t *rows, int64_t count, int64_t *buffer) {
    for (int64_t start = 0; start < count;) {
        int64_t middle = find_run_end(times, rows, start, count);
        int64_t end = find_run_end(times, rows, middle, count);
        int64_t left = 0, left_count = middle - start, right = middle, output = start;
        if (middle < end) {
            memcpy(buffer, rows + start, (size_t)left_count * sizeof(int64_t));
            while (left < left_count)
                rows[output++] = right < end && times[rows[right]] < times[buffer[left]]
                                     ? rows[right++]
                                     : buffer[left++];
        }
        /* Passes repeat until one of them has at most two runs. */
        start = end == count && start ? 0 : end;
    }
}

/* Returns whether the rows are sorted, and if so has written the offsets of the games. */
static bool find_sorted_offsets(const int32_t *games, const double *times, int64_t row_count,
                                int64_t game_count, int64_t *offsets) {
    int64_t next_game = 0;
    for (int64_t row = 0; row < row_count; row++) {
        if (games[row] < next_game && (games[row] < games[row - 1] || times[row] < times[row - 1]))
            return false;
        while (next_game <= games[row])
            offsets[next_game++] = row;
    }
    while (next_game <= game_count)
        offsets[next_game++] = row_count;
    return true;
}

int sort_by_game_and_time(const int32_t *games, const double *times, int64_t row_count,
                          int64_t game_count, int64_t *offsets, int64_t *order) {
    if (find_sorted_offsets(games, times, row_count, game_count, offsets))
        return 0;
    memset(offsets, 0, (size_t)(game_count + 1) * sizeof(int64_t));
    for (int64_t row = 0; row < row_count; row++)
        offsets[games[row] + 1]++;
    /* offsets[g + 1] becomes the start of game g, and advances to its end. */
    int64_t max_length = 1;
    for (int64_t game = 0, start = 0; game < game_count; game++) {
        int64_t length = offsets[game + 1];
        max_length = max_i64(max_length, length);
        offsets[game + 1] = start;
        start += length;
    }
    for (int64_t row = 0; row < row_count; row++)
        order[offsets[games[row] + 1]++] = row;
    int64_t *buffer = malloc((size_t)max_length * sizeof(int64_t));
    if (!buffer)
        return -1;
    for (int64_t game = 0; game < game_count; game++)
        sort_by_time(times, order + offsets[game], offsets[game + 1] - offsets[game], buffer);
    free(buffer);
    return 1;
}
