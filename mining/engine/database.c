/* Validation of a Database, and in-place conversion of intervals to runs: the intervals are sorted
 * by time and item, and overlapping or adjacent intervals of an item are merged.
 *
 *   a[1,1] b[1,1] a[2,2] a[4,4]   ->   a[1,2] b[1,1] a[4,4]
 */
#include "engine.h"

#include <stdlib.h>

bool database_is_valid(const Database *db, int64_t run_count) {
    if (db->sequence_count >= 1 << 30 || db->item_count >= 1 << 30 || db->offsets[0] != 0 ||
        db->offsets[db->sequence_count] != run_count)
        return false;
    for (int64_t item = 0; db->dual && item < db->item_count; item++) {
        int32_t dual = db->dual[item];
        if (dual < 0 || dual >= db->item_count || dual == item || db->dual[dual] != item)
            return false;
    }
    /* Time may decrease only at the start of a sequence. One flat loop is faster than nested loops
     * on short sequences. */
    uint32_t invalid_items = 0;
    uint64_t invalid_times = 0;
    int64_t decrease_count = 0;
    for (int64_t index = 0; index < run_count; index++)
        invalid_items |= (uint32_t)db->item[index] >= (uint32_t)db->item_count;
    /* Times are compared through the high bits of differences, which SSE2 can vectorize. */
    for (int64_t index = 0; index < run_count; index++) {
        uint64_t first = (uint64_t)db->first[index] + UNBOUNDED,
                 last = (uint64_t)db->last[index] + UNBOUNDED;
        invalid_times |= (first | last | (last - first)) / (2 * UNBOUNDED);
    }
    for (int64_t index = 1; index < run_count; index++)
        decrease_count +=
            (int64_t)(((uint64_t)db->first[index] - (uint64_t)db->first[index - 1]) >> 63);
    for (int64_t sequence = 0; sequence < db->sequence_count; sequence++) {
        int64_t start = db->offsets[sequence], end = db->offsets[sequence + 1];
        if (start > end || end > run_count)
            return false;
        if (0 < start && start < end)
            decrease_count -= db->first[start] < db->first[start - 1];
    }
    return !invalid_items && !invalid_times && !decrease_count;
}

bool database_has_disjoint_runs(const Database *db, int64_t *ends) {
    bool is_disjoint = true;
    for (int64_t sequence = 0; sequence < db->sequence_count; sequence++) {
        for (int64_t index = db->offsets[sequence]; index < db->offsets[sequence + 1]; index++)
            ends[db->item[index]] = INT64_MIN;
        for (int64_t index = db->offsets[sequence]; index < db->offsets[sequence + 1]; index++) {
            is_disjoint &= ends[db->item[index]] < db->first[index];
            ends[db->item[index]] = db->last[index] + 1;
        }
    }
    return is_disjoint;
}

typedef struct {
    int64_t first, last;
    int32_t item;
} Run;

static inline int compare_runs(const void *left, const void *right) {
    const Run *a = left, *b = right;
    return a->first != b->first ? (a->first < b->first ? -1 : 1) : a->item - b->item;
}

/* Sorts by start time and item. Input is usually almost sorted, so this is an insertion sort that
 * falls back to qsort after a linear number of shifts. */
static void sort_runs(Run *runs, int64_t count) {
    for (int64_t i = 1, remaining_shifts = 16 * count; i < count; i++) {
        Run inserted = runs[i];
        int64_t index = i;
        for (; index && compare_runs(&inserted, &runs[index - 1]) < 0; index--)
            runs[index] = runs[index - 1];
        runs[index] = inserted;
        if ((remaining_shifts -= i - index) < 0) {
            qsort(runs, (size_t)count, sizeof(Run), compare_runs);
            return;
        }
    }
}

int64_t join_runs(int64_t sequence_count, int64_t item_count, int64_t *offsets, int32_t *item,
                  int64_t *first, int64_t *last) {
    int64_t max_length = 0, count = 0;
    for (int64_t sequence = 0; sequence < sequence_count; sequence++)
        max_length = max_i64(max_length, offsets[sequence + 1] - offsets[sequence]);
    Run *runs = malloc(((size_t)max_length + 1) * sizeof(Run));
    int64_t *last_run_numbers =
        calloc((size_t)item_count + 1, sizeof(int64_t)); /* per item: last run index + 1 */
    for (int64_t sequence = 0; sequence < sequence_count && runs && last_run_numbers; sequence++) {
        int64_t from = offsets[sequence], length = offsets[sequence + 1] - from;
        for (int64_t i = 0; i < length; i++)
            runs[i] = (Run){first[from + i], last[from + i], item[from + i]};
        sort_runs(runs, length);
        offsets[sequence] = count;
        for (const Run *run = runs; run < runs + length; run++) {
            int64_t last_run = last_run_numbers[run->item] - 1;
            if (last_run >= offsets[sequence] && last[last_run] + 1 >= run->first) {
                last[last_run] = max_i64(last[last_run], run->last);
                continue;
            }
            item[count] = run->item;
            first[count] = run->first;
            last[count] = run->last;
            last_run_numbers[run->item] = ++count;
        }
    }
    offsets[sequence_count] = runs && last_run_numbers ? count : -1;
    free(runs);
    free(last_run_numbers);
    return offsets[sequence_count];
}

bool assign_occurrence_numbers(int64_t sequence_count, int64_t key_count, const int64_t *offsets,
                               int32_t *key) {
    struct {
        int64_t sequence;
        int32_t count;
    } *occurrences = calloc((size_t)key_count + 1, sizeof *occurrences);
    if (!occurrences)
        return false;
    for (int64_t sequence = 0; sequence < sequence_count; sequence++)
        for (int64_t index = offsets[sequence]; index < offsets[sequence + 1]; index++) {
            int32_t k = key[index];
            key[index] = occurrences[k].count =
                occurrences[k].sequence == sequence ? occurrences[k].count + 1 : 1;
            occurrences[k].sequence = sequence;
        }
    free(occurrences);
    return true;
}
