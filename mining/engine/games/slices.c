#include "slices.h"

#include <string.h>

int64_t count_slice_rows(const Slices *slices, int64_t row_count) {
    int64_t total = 0;
    for (int64_t index = 0; index < slices->count; index++) {
        int64_t start = slices->starts[index], stop = slices->stops[index];
        if (start < 0 || stop < start || stop > row_count ||
            __builtin_add_overflow(total, stop - start, &total))
            return -1;
    }
    return total;
}

void truncate_slices(Slices *slices, const double *time, double until) {
    for (int64_t index = 0; index < slices->count; index++) {
        int64_t row = slices->starts[index], stop = slices->stops[index];
        while (row < stop && time[row] < until)
            row++;
        slices->stops[index] = row;
    }
}

void copy_slices(const Slices *slices, const uint8_t *source, int64_t row_bytes, uint8_t *target) {
    for (int64_t index = 0; index < slices->count; index++) {
        int64_t start = slices->starts[index];
        while (index + 1 < slices->count && slices->starts[index + 1] == slices->stops[index])
            index++;
        size_t bytes = (size_t)((slices->stops[index] - start) * row_bytes);
        if (bytes) {
            memcpy(target, source + start * row_bytes, bytes);
            target += bytes;
        }
    }
}
