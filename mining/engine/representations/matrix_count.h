/* Support counting in the matrix. Included by matrix_kernel.h, after matrix_compact.h.
 *
 * A candidate starts with the counts of the child that it extends, and the rows that contain the
 * child but not the candidate are subtracted. Its counts are therefore an upper bound at all times.
 * The columns are read in slices, and a candidate is dropped after the first slice that makes it
 * infrequent.
 */

enum { BATCH_SIZE = 4 };
/* Counts fit in 16 bits in a slice of MAX_SLICE_WORDS, so one horizontal sum serves a batch. */
enum { MIN_SLICE_WORDS = 128, MAX_SLICE_WORDS = 1024, PREFERRED_SLICE_SHIFT = 3 };

/* Adds the long rows in which the last occurrence of the column's item is after the first end. */
static inline void count_long_s_extension(const NodeBitmaps *bits, size_t column, Counts *counts) {
    size_t row_count = bits->matrix->long_row_count;
    const uint32_t *last_bits = bits->matrix->last_bits + column * 2 * row_count,
                   *first_bits = bits->first_bits;
    Counts totals = *counts;
    for (size_t i = 0; i < row_count; i++) {
        uint32_t even = last_bits[i] > first_bits[i],
                 odd = last_bits[row_count + i] > first_bits[row_count + i];
        totals = (Counts){totals.support + even, totals.dual + odd, totals.both + (even & odd)};
    }
    *counts = totals;
}

/* Adds the long rows in which `source` and `column` intersect. */
static inline void count_long_i_extension(const Matrix *matrix, const Word *source,
                                          const Word *column, Counts *counts) {
    source += matrix->zone[LONG];
    column += matrix->zone[LONG];
    for (const LongRows *rows = matrix->long_rows;
         rows < matrix->long_rows + matrix->long_row_count; rows++) {
        Word intersection[2] = {0, 0};
        for (int side = 0; side < 2; side++)
            for (size_t word_index = rows->start[side + 1];
                 word_index-- > rows->start[side] && !intersection[side];)
                intersection[side] = source[word_index] & column[word_index];
        counts->support += intersection[0] != 0;
        counts->dual += intersection[1] != 0;
        counts->both += intersection[0] && intersection[1];
    }
}

/* A child's ends are words & column. `reach` is NULL unless it is materialized. */
typedef struct {
    const Word *words, *column, *reach;
} Source;

/* Where a candidate's item may occur: at the child's ends, after the first end, or in Source.reach.
 */
typedef enum { AT_ENDS, AFTER_FIRST_END, IN_REACH } Placement;

typedef struct {
    Vector rows;      /* the guard bits of the rows that contain the child */
    Vector steps;     /* where a candidate can end; see find_lost_rows for the guard bits */
    Vector lost_mask; /* the bits of find_lost_rows that are valid */
} SourceVector;

SPECIALIZED SourceVector load_source(Source source, Placement placement, size_t word_index,
                                     Vector guards) {
    Vector ends = VECTOR_AT(source.words, word_index) & VECTOR_AT(source.column, word_index);
    Vector steps = placement == AT_ENDS ? ends : ends ^ (guards - ends);
    if (placement == IN_REACH)
        steps = VECTOR_AT(source.reach, word_index);
    Vector rows = NOT_EMPTY(ends, guards);
    return (SourceVector){rows, steps, placement == AFTER_FIRST_END ? guards : rows};
}

/* Returns, in the bits child.lost_mask, the rows that contain the child but not its extension by
 * `column`. With AFTER_FIRST_END the steps are the high bits of a field, so adding the column
 * carries into the guard exactly if they intersect. A row without the child has only its guard bit
 * in `steps`. */
SPECIALIZED Vector find_lost_rows(SourceVector child, Placement placement, Vector column,
                                  Vector guards) {
    return placement == AFTER_FIRST_END ? ~(child.steps + column) : guards - (child.steps & column);
}

/* Returns the counts of the child that `source` describes, in the short rows. */
static Counts count_short_rows(const Matrix *matrix, Source source) {
    Vector counts[2] = {0}, both = {0};
    for (int zone = 0; zone < LONG; zone++)
        for (size_t word_index = matrix->zone[zone]; word_index < matrix->zone[zone + 1];
             word_index += LANES) {
            Vector guards = VECTOR_AT(matrix->guards, word_index),
                   rows = load_source(source, AT_ENDS, word_index, guards).rows;
            counts[zone & 1] += vector_count_bits(rows);
            if (zone == PAIRED)
                both += vector_count_masked(
                    load_source(source, AT_ENDS, word_index + matrix->zone[PAIRED + 1], guards)
                        .rows,
                    rows);
        }
    return (Counts){(uint32_t)vector_sum(counts[0]), (uint32_t)vector_sum(counts[1]),
                    (uint32_t)vector_sum(both)};
}

typedef struct {
    size_t from, to;
} WordRange;

/* A part of each zone. `paired` is in the zone of the even rows. */
typedef struct {
    WordRange paired, single[2];
} Slice;

/* Returns part `index` of the 2^`shift` parts of `zone`. */
static inline WordRange get_zone_part(const Matrix *matrix, int zone, size_t index, int shift) {
    size_t start = matrix->zone[zone], vector_count = (matrix->zone[zone + 1] - start) / LANES;
    return (WordRange){start + (vector_count * index >> shift) * LANES,
                       start + (vector_count * (index + 1) >> shift) * LANES};
}

static inline Word sum_batch(const Vector counts[BATCH_SIZE]) {
    return vector_sum(counts[0] | counts[1] << 16 | counts[2] << 32 | counts[3] << 48);
}

/* Adds to `lost` the rows in `range` that contain the child, but not its extension by each column.
 */
SPECIALIZED void count_lost_rows(const Matrix *matrix, WordRange range, Source source,
                                 Placement placement, const Word *const *columns, int batch_size,
                                 Vector *lost) {
    for (size_t word_index = range.from; word_index < range.to; word_index += LANES) {
        Vector guards = VECTOR_AT(matrix->guards, word_index);
        SourceVector child = load_source(source, placement, word_index, guards);
        for (int i = 0; i < batch_size; i++)
            lost[i] += vector_count_masked(
                find_lost_rows(child, placement, VECTOR_AT(columns[i], word_index), guards),
                child.lost_mask);
    }
}

/* Subtracts the rows of `slice` that up to BATCH_SIZE candidates lose, and appends those that
 * remain frequent to `out`. The source is loaded once for all of them. Returns the new end of
 * `out`. */
SPECIALIZED Extension **filter_batch(Threshold threshold, const Matrix *matrix, const Slice *slice,
                                     Source source, Placement placement, bool is_sided,
                                     Extension **batch, int batch_size, Extension **out) {
    const Word *columns[BATCH_SIZE];
    for (int i = 0; i < batch_size; i++)
        columns[i] = matrix_get_column(matrix, batch[i]->column);
    Vector even[BATCH_SIZE] = {0}, odd[BATCH_SIZE] = {0}, both[BATCH_SIZE] = {0};
    size_t pair_offset = matrix->zone[PAIRED + 1];
    for (size_t word_index = slice->paired.from; is_sided && word_index < slice->paired.to;
         word_index += LANES) {
        Vector guards = VECTOR_AT(matrix->guards, word_index);
        SourceVector in_even = load_source(source, placement, word_index, guards),
                     in_odd = load_source(source, placement, word_index + pair_offset, guards);
        for (int i = 0; i < batch_size; i++) {
            Vector a =
                find_lost_rows(in_even, placement, VECTOR_AT(columns[i], word_index), guards);
            Vector b = find_lost_rows(in_odd, placement,
                                      VECTOR_AT(columns[i], word_index + pair_offset), guards);
            even[i] += vector_count_masked(a, in_even.lost_mask);
            odd[i] += vector_count_masked(b, in_odd.lost_mask);
            both[i] += vector_count_masked(a | b, in_even.rows & in_odd.rows);
        }
    }
    count_lost_rows(matrix, slice->single[0], source, placement, columns, batch_size, even);
    if (is_sided)
        count_lost_rows(matrix, slice->single[1], source, placement, columns, batch_size, odd);
    Word sums[] = {sum_batch(even), is_sided ? sum_batch(odd) : 0,
                   is_sided && pair_offset ? sum_batch(both) : 0};
    for (int i = 0; i < batch_size; i++) {
        Extension *candidate = batch[i];
        uint32_t support = candidate->counts.support -= (uint16_t)(sums[0] >> 16 * i);
        if (is_sided) {
            candidate->counts.dual -= (uint16_t)(sums[1] >> 16 * i);
            candidate->counts.both -= (uint16_t)(sums[2] >> 16 * i);
        }
        *out = candidate;
        out += is_sided ? reaches_threshold(threshold, candidate->counts)
                        : support >= threshold.min_unsided_support;
    }
    return out;
}

/* Returns the base-2 logarithm of the number of slices. */
static inline int choose_slice_shift(const Matrix *matrix) {
    int shift = 0;
    while (matrix->zone[LONG] >> shift > MAX_SLICE_WORDS ||
           (shift < PREFERRED_SLICE_SHIFT && matrix->zone[LONG] >> shift >= 2 * MIN_SLICE_WORDS))
        shift++;
    return shift;
}

SPECIALIZED Extension *filter_slices(Worker *worker, const Matrix *matrix, Source source,
                                     Placement placement, bool is_sided, Extension *first,
                                     Extension *last, Extension *out) {
    Threshold threshold = get_threshold(worker->job);
    int shift = choose_slice_shift(matrix);
    Extension **live = PUSH(&worker->thread, Extension *, last - first), **end = live;
    for (Extension *candidate = first; candidate < last; candidate++)
        *end++ = candidate;
    for (size_t index = 0; !(index >> shift) && live < end; index++) {
        Slice slice = {get_zone_part(matrix, PAIRED, index, shift),
                       {get_zone_part(matrix, SINGLE, index, shift),
                        get_zone_part(matrix, SINGLE + 1, index, shift)}};
        Extension **batch = live, **kept_end = live;
        for (; end - batch >= BATCH_SIZE; batch += BATCH_SIZE) {
            thread_poll(&worker->thread);
            kept_end = filter_batch(threshold, matrix, &slice, source, placement, is_sided, batch,
                                    BATCH_SIZE, kept_end);
        }
        if (end - batch == 3)
            kept_end = filter_batch(threshold, matrix, &slice, source, placement, is_sided, batch,
                                    3, kept_end);
        else if (end - batch == 2)
            kept_end = filter_batch(threshold, matrix, &slice, source, placement, is_sided, batch,
                                    2, kept_end);
        else if (end - batch == 1)
            kept_end = filter_batch(threshold, matrix, &slice, source, placement, is_sided, batch,
                                    1, kept_end);
        end = kept_end;
    }
    for (; live < end; live++)
        *out++ = **live;
    return out;
}

/* Completes the counts of the candidates in the nonempty range [first, end), and moves the frequent
 * ones to `out`, which is at most `first`. Returns the new end of `out`. */
SPECIALIZED Extension *filter_candidates(Worker *worker, const Matrix *matrix, Source source,
                                         Placement placement, Extension *first, Extension *end,
                                         Extension *out) {
    return worker->job->database.dual
               ? filter_slices(worker, matrix, source, placement, true, first, end, out)
               : filter_slices(worker, matrix, source, placement, false, first, end, out);
}
