/* Selection of events by slices of rows. Slice i is starts[i]:stops[i]. */
#pragma once

#include <stdint.h>

typedef struct {
    const int64_t *starts;
    int64_t *stops;
    int64_t count;
} Slices;

/* Returns the total length of `slices`, or -1 if one is reversed or outside [0, row_count]. */
int64_t count_slice_rows(const Slices *slices, int64_t row_count);

/* Lowers each stop to the slice's first row whose `time` is at least `until`. Times must ascend
 * within a slice. */
void truncate_slices(Slices *slices, const double *time, double until);

/* Concatenates the `slices` of `source`, whose rows have `row_bytes` each, in `target`. */
void copy_slices(const Slices *slices, const uint8_t *source, int64_t row_bytes, uint8_t *target);
