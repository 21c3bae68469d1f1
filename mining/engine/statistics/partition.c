#include "partition.h"

bool tally_contrast(const Partition *partition, const SparseContrast *contrast,
                    int32_t *restrict tallies) {
    for (int64_t entry = 0; entry < contrast->count; entry++) {
        int64_t game = contrast->games[entry];
        if (game < 0 || game >= partition->game_count)
            return false;
        int64_t row = partition->row_ids[game];
        if (row < 0 || row >= partition->row_count)
            return false;
        tallies[2 * row + (contrast->signs[entry] < 0)]++;
    }
    return true;
}

bool split_rows(Partition *partition, const SparseContrast *contrast, int32_t *restrict tallies,
                int8_t *restrict contrasts, int32_t *restrict parents) {
    int32_t *restrict sizes = partition->sizes, *restrict row_ids = partition->row_ids;
    int64_t old_count = partition->row_count, count = old_count;
    /* Each nonzero tally is replaced by the row that its games get. */
    for (int32_t row = 0; row < old_count; row++) {
        int32_t *tally = tallies + 2 * (int64_t)row;
        contrasts[row] = (int8_t)((tally[0] == sizes[row]) - (tally[1] == sizes[row]));
        if (contrasts[row] | !(tally[0] | tally[1])) {
            tally[0] = tally[1] = row;
            continue;
        }
        for (int is_negative = 0; is_negative < 2; is_negative++) {
            int32_t size = tally[is_negative], target = row;
            if (!size)
                continue;
            if (size < sizes[row]) {
                if (count == partition->game_count)
                    return false;
                target = (int32_t)count++;
                parents[target] = row;
                sizes[target] = size;
                sizes[row] -= size;
            }
            contrasts[target] = (int8_t)(1 - 2 * is_negative);
            tally[is_negative] = target;
        }
    }
    partition->row_count = count;
    for (int64_t entry = 0; count > old_count && entry < contrast->count; entry++) {
        int32_t *row_id = row_ids + contrast->games[entry];
        if (*row_id < old_count) /* Only a repeated game can have an appended row already. */
            *row_id = tallies[2 * (int64_t)*row_id + (contrast->signs[entry] < 0)];
    }
    return true;
}
