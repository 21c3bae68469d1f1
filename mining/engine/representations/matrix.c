/* The cost model and the allocation of the bit matrix. See matrix.h. */
#include "matrix.h"

/* The number of words that each kernel counts in the time that a projection needs for one item. */
static const double WORDS_PER_ITEM[] = {
    [PORTABLE] = 6, [AVX2] = 16, [AVX2_PEXT] = 16, [AVX512] = 20};
/* With pair bounds, a child costs as much as counting BOUNDED_CHILD_COLUMNS columns, plus
 * BOUNDED_PAIR_WORDS words for each of its bounds. */
static const double BOUNDED_CHILD_COLUMNS = 40, BOUNDED_PAIR_WORDS = 10;

Kernel detect_best_kernel(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
#ifdef EMULATE_AVX512
        return AVX512;
#endif
        if (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("vpclmulqdq"))
            return AVX512;
        /* On AMD processors before Zen 3, the latency of PEXT grows with the bits in the mask. */
        bool has_slow_pext = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");
        return has_slow_pext ? AVX2 : AVX2_PEXT;
    }
#endif
    return PORTABLE;
}

const Representation *matrix_get_representation(Kernel kernel) {
#ifdef __x86_64__
    if (kernel != PORTABLE)
        return kernel == AVX512 ? &MATRIX_AVX512 : &MATRIX_AVX2;
#endif
    (void)kernel;
    return &MATRIX_PORTABLE;
}

/* Returns whether the next level is estimated to cost less in a matrix, where every child is
 * intersected with every column unless `can_bound_pairs`, than in a projection, where every child
 * scans the suffixes of its rows. */
static bool is_cheaper(const Job *job, const Node *node, double rows, double bits,
                       double scanned_count, bool can_bound_pairs) {
    double child_count = node->extension_count, child_rows = 0;
    for (int32_t i = 0; i < node->extension_count; i++)
        child_rows += (double)node->extensions[i].counts.support + node->extensions[i].counts.dual;
    double word_count = (rows + bits) / 64 + VECTOR_WORDS;
    double child_words = child_count * word_count,
           bounded_words = BOUNDED_CHILD_COLUMNS * word_count + BOUNDED_PAIR_WORDS * child_count;
    if (can_bound_pairs && bounded_words < child_words)
        child_words = bounded_words;
    /* All shards must make the same choice, regardless of their processors. */
    int kernel = job->range_pool ? AVX2 : job->query.kernel;
    return child_count * child_words <=
           WORDS_PER_ITEM[kernel] * child_rows * (scanned_count / rows + 4);
}

bool matrix_should_build_root(const Job *job) {
    const ItemIndex *item_index = &job->item_index;
    if (!job->query.kernel || job->query.gaps.max_span < UNBOUNDED ||
        (job->constrained && item_index->max_row_length > MAX_FIELD_WIDTH))
        return false;
    double rows = (double)item_index->rows, entry_count = (double)item_index->entry_count;
    double bits = rows * (double)item_index->max_row_length;
    return is_cheaper(job, &job->root, rows,
                      job->constrained || bits < entry_count ? bits : entry_count, entry_count,
                      false);
}

/* Under time constraints a bit is a unit of time, and only the root's rows are known to fit in a
 * word. */
bool matrix_should_build_node(const Worker *worker, const Node *node, int64_t scanned_count) {
    const Job *job = worker->job;
    if (!job->query.kernel || job->constrained)
        return false;
    double rows = (double)node->counts.support + node->counts.dual, occurrence_count = 0;
    for (int32_t i = 0; i < node->extension_count; i++)
        occurrence_count += node->extensions[i].end_count;
    /* Whether a shard builds a map depends on its range, but all must make the same choice. */
    bool has_cmap = job->range_pool ? node->extension_count <= MAX_CMAP_EXTENSIONS
                                    : cmap_is_applicable(worker, node);
    return is_cheaper(job, node, rows, job->query.item_step ? rows : occurrence_count,
                      (double)scanned_count, has_cmap);
}

bool matrix_should_bound_pairs(const Worker *worker, const Node *node, const Matrix *matrix,
                               size_t row_count, size_t cell_count) {
    /* Each constant is in the unit of its sum: words of overhead for a candidate, increments of
     * overhead for a cell, and increments in the time that a projection needs for one item. */
    enum { CANDIDATE_WORDS = 16, CELL_INCREMENTS = 8, INCREMENTS_PER_ITEM = 4 };
    double child_count = node->extension_count,
           mean_row_cells = (double)cell_count / (double)(row_count + 1),
           word_count = child_count * child_count * (double)(matrix->zone[ZONES] + CANDIDATE_WORDS),
           increment_count = (double)cell_count * (mean_row_cells / 2 + CELL_INCREMENTS);
    return cmap_is_applicable(worker, node) &&
           increment_count / INCREMENTS_PER_ITEM <
               word_count / WORDS_PER_ITEM[worker->job->query.kernel];
}

NodeBitmaps *matrix_allocate(Worker *worker, Node *node, const Packer *packer,
                             size_t column_count) {
    Thread *thread = &worker->thread;
    Matrix *matrix = PUSH(thread, Matrix, 1);
    *matrix = (Matrix){.long_rows = packer->long_rows, .long_row_count = packer->long_row_count};
    for (int zone = 0; zone < ZONES; zone++) {
        size_t word_count = count_words(packer->bit[zone == PAIRED + 1 ? PAIRED : zone]);
        matrix->zone[zone + 1] =
            matrix->zone[zone] + (word_count + VECTOR_WORDS - 1) / VECTOR_WORDS * VECTOR_WORDS;
    }
    size_t word_count = matrix->zone[ZONES];
    matrix->guards = PUSH_ZEROS(thread, Word, word_count * (column_count + 3));
    matrix->columns = matrix->guards + 3 * word_count;
    matrix->last_bits = PUSH(thread, uint32_t, column_count * 2 * packer->long_row_count);
    NodeBitmaps *bits = node->occurrences = PUSH(thread, NodeBitmaps, 1);
    *bits = (NodeBitmaps){
        matrix, matrix->guards + word_count, matrix->guards + 2 * word_count, NULL, false, {0}};
    return bits;
}

void matrix_compute_last_bits(Thread *thread, const Matrix *matrix, size_t column_count) {
    uint32_t *last = matrix->last_bits;
    for (size_t column = 0; column < column_count && matrix->long_row_count; column++) {
        thread_poll(thread);
        const Word *words = matrix_get_column(matrix, column) + matrix->zone[LONG];
        for (int side = 0; side < 2; side++)
            for (size_t i = 0; i < matrix->long_row_count; i++) {
                uint32_t start = matrix->long_rows[i].start[side],
                         index = matrix->long_rows[i].start[side + 1];
                while (index > start && !words[index - 1])
                    index--;
                *last++ = index > start
                              ? (index - start) * 64 - (uint32_t)__builtin_clzll(words[index - 1])
                              : 0;
            }
    }
}

size_t matrix_assign_columns(const Job *job, Node *node) {
    Extension *a = node->extensions, *b = a + node->i_extension_count;
    Extension *a_end = b, *b_end = a + node->extension_count;
    if (job->has_max_gap) {
        /* Any item of the root can become a candidate again, so each keeps its column. */
        for (; a < b_end; a++)
            a->column = (uint32_t)a->item;
        return (size_t)job->item_index.item_count;
    }
    uint32_t column_count = 0;
    for (; a < a_end || b < b_end; column_count++) {
        int64_t item = min_i64(a < a_end ? a->item : INT32_MAX, b < b_end ? b->item : INT32_MAX);
        if (a < a_end && a->item == item)
            a++->column = column_count;
        if (b < b_end && b->item == item)
            b++->column = column_count;
    }
    return column_count;
}
