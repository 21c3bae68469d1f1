/* The joins and support counts of the matrix, compiled once per instruction set. See matrix.h.
 *
 * The including file defines REPRESENTATION, the type Vector, bits_extract (PEXT), bits_deposit
 * (PDEP), and:
 *
 *   vector_count_masked          per lane: the population count of bits & mask
 *   vector_fill_to_highest_bit   per lane: all bits up to and including the highest set bit
 *   vector_sum                   the sum of all lanes
 *   vector_get_sign_bits         a mask of the top bit of each lane
 *   vector_compress_lanes        the lanes in `lane_mask` first; the other lanes are unspecified
 */
#include "matrix_compact.h"
#include "matrix_count.h"

static void compute_constrained_reach(const Job *job, const NodeBitmaps *bits) {
    const Matrix *matrix = bits->matrix;
    Gaps gaps = job->query.gaps;
    assert(!matrix->long_row_count);
    for (size_t word_index = 0; word_index < matrix->zone[LONG]; word_index += LANES) {
        Vector guards = VECTOR_AT(matrix->guards, word_index),
               from = VECTOR_AT(bits->ends, word_index), reach = {0};
        int64_t gap = 1;
        for (; gap < min_i64(gaps.min_gap, 64); gap++)
            from = from << 1 & ~guards;
        if (gaps.max_gap >= MAX_FIELD_WIDTH)
            reach = AFTER_FIRST(from, guards);
        else
            for (; gap <= gaps.max_gap; gap++)
                reach |= from = from << 1 & ~guards;
        VECTOR_AT(bits->reach, word_index) = reach;
    }
}

static void compute_long_row_reach(const NodeBitmaps *bits) {
    const Matrix *matrix = bits->matrix;
    const Word *ends = bits->ends + matrix->zone[LONG];
    Word *reach = bits->reach + matrix->zone[LONG];
    for (const LongRows *rows = matrix->long_rows;
         rows < matrix->long_rows + matrix->long_row_count; rows++)
        for (int side = 0; side < 2; side++) {
            size_t start = rows->start[side], word_index = start, end = rows->start[side + 1];
            uint32_t *first = &bits->first_bits[(size_t)side * matrix->long_row_count +
                                                (size_t)(rows - matrix->long_rows)];
            for (*first = UINT32_MAX; word_index < end && !ends[word_index]; word_index++)
                reach[word_index] = 0;
            if (word_index == end)
                continue;
            *first = (uint32_t)(word_index - start) * 64 +
                     (uint32_t)__builtin_ctzll(ends[word_index]) + 1;
            for (reach[word_index] = ends[word_index] ^ -ends[word_index]; ++word_index < end;)
                reach[word_index] = ~(Word)0;
        }
}

/* Returns the bitmaps of child `index`, on the worker's stack. If only one of `ends` and `reach` is
 * needed, the two may alias. */
static inline NodeBitmaps compute_child_bitmaps(Worker *worker, const Node *parent, int32_t index,
                                                bool has_ends, bool has_reach) {
    const Matrix *matrix = ((const NodeBitmaps *)parent->occurrences)->matrix;
    const Word *source = get_source_bitmap(parent, index), *guards = matrix->guards;
    const Word *column = matrix_get_column(matrix, parent->extensions[index].column);
    size_t word_count = matrix->zone[ZONES], word_index = 0;
    Word *ends = PUSH(&worker->thread, Word, 2 * word_count + matrix->long_row_count);
    has_ends |= worker->job->constrained || matrix->long_row_count;
    Word *reach = has_ends && has_reach ? ends + word_count : ends;
    NodeBitmaps bits = {matrix, ends, reach, (uint32_t *)(ends + 2 * word_count), false, {0}};
    for (size_t word = 0; word < word_count; word++)
        assert(!(column[word] & guards[word]));
    if (has_reach && !worker->job->constrained)
        for (size_t end = matrix->zone[LONG]; word_index < end; word_index += LANES) {
            Vector intersection = VECTOR_AT(source, word_index) & VECTOR_AT(column, word_index),
                   after = AFTER_FIRST(intersection, VECTOR_AT(guards, word_index));
            VECTOR_AT(ends, word_index) = intersection;
            VECTOR_AT(reach, word_index) = after;
        }
    for (; word_index < word_count; word_index += LANES)
        VECTOR_AT(ends, word_index) = VECTOR_AT(source, word_index) & VECTOR_AT(column, word_index);
    if (has_reach && worker->job->constrained)
        compute_constrained_reach(worker->job, &bits);
    if (has_reach && matrix->long_row_count)
        compute_long_row_reach(&bits);
    return bits;
}

/* Returns the counts of child `index` in the short rows, whose ends `source` describes. */
static Counts get_short_row_counts(const Node *parent, int32_t index, Source source) {
    const NodeBitmaps *bits = parent->occurrences;
    if (bits->has_dropped_rows || bits->matrix->long_row_count)
        return count_short_rows(bits->matrix, source);
#ifndef NDEBUG
    Counts counts = count_short_rows(bits->matrix, source);
    assert(!memcmp(&counts, &parent->extensions[index].counts, sizeof counts));
#endif
    return parent->extensions[index].counts;
}

/* The SupportFilter of the matrix. */
static void filter_by_support(Worker *worker, const Node *parent, int32_t index,
                              ExtensionList *list) {
    Thread *thread = &worker->thread;
    StackMark mark = stack_get_mark(thread);
    Extension *first = list->extensions, *first_s_extension = first + list->i_extension_count,
              *end = first + list->count;
    const Matrix *matrix = ((const NodeBitmaps *)parent->occurrences)->matrix;
    Source source = {get_source_bitmap(parent, index),
                     matrix_get_column(matrix, parent->extensions[index].column), NULL};
    Counts child_counts = get_short_row_counts(parent, index, source);
    for (Extension *extension = first; extension < end; extension++)
        extension->counts = child_counts;
    /* The reach takes a separate pass under time constraints and in long rows. */
    if (worker->job->constrained || matrix->long_row_count) {
        NodeBitmaps bits =
            compute_child_bitmaps(worker, parent, index, true, first_s_extension < end);
        source = (Source){bits.ends, bits.ends, bits.reach};
        for (Extension *extension = first; matrix->long_row_count && extension < end; extension++) {
            thread_poll(thread);
            if (extension >= first_s_extension)
                count_long_s_extension(&bits, extension->column, &extension->counts);
            else
                count_long_i_extension(matrix, bits.ends,
                                       matrix_get_column(matrix, extension->column),
                                       &extension->counts);
        }
    }
    Extension *kept_end = first;
    if (first < first_s_extension)
        kept_end =
            filter_candidates(worker, matrix, source, AT_ENDS, first, first_s_extension, first);
    list->i_extension_count = (int32_t)(kept_end - first);
    if (first_s_extension < end)
        kept_end = source.reach ? filter_candidates(worker, matrix, source, IN_REACH,
                                                    first_s_extension, end, kept_end)
                                : filter_candidates(worker, matrix, source, AFTER_FIRST_END,
                                                    first_s_extension, end, kept_end);
    list->count = (int32_t)(kept_end - first);
    stack_release(thread, mark);
}

static void extend_node(Worker *worker, Node *node) {
    cmap_extend(worker, node, filter_by_support);
}

/* Returns the pairs that the node's map must count: those that the parent's map permits or, if the
 * matrix was built for this node, its pair bounds. */
static PairFlags get_candidate_pairs(const Node *node) {
    if (node->occurrences)
        return ((const NodeBitmaps *)node->occurrences)->column_pairs;
    return node->parent->cmap ? node->parent->cmap->pairs : (PairFlags){0};
}

static void prepare_node(Worker *worker, Node *node) {
    worker->representation_bits |= IN_MATRIX;
    if (cmap_is_applicable(worker, node))
        cmap_create(worker, node, get_candidate_pairs(node));
    /* Condensing compares the children's bitmaps even if they have no candidates. */
    if (node->cmap && !worker->job->query.condense && !cmap_count_candidates(worker->job, node, 1))
        return;
    /* If the matrix was built for this node, it already has bitmaps and is compact. */
    if (!node->occurrences) {
        NodeBitmaps *bits = node->occurrences = PUSH(&worker->thread, NodeBitmaps, 1);
        *bits = compute_child_bitmaps(
            worker, node->parent, node->index, node->i_extension_count > 0,
            node->i_extension_count < node->extension_count || worker->job->has_max_gap);
        if (should_compact(worker->job, node))
            compact_matrix(worker, node);
    }
    if (node->cmap)
        cmap_count(worker, node, filter_by_support);
}

static bool extension_covers(const Job *job, const Node *node, int32_t b, int32_t a,
                             bool strictly_before) {
    (void)job;
    const Matrix *matrix = ((const NodeBitmaps *)node->occurrences)->matrix;
    const Word *a_source = get_source_bitmap(node, a),
               *a_column = matrix_get_column(matrix, node->extensions[a].column);
    const Word *b_source = get_source_bitmap(node, b),
               *b_column = matrix_get_column(matrix, node->extensions[b].column);
    for (size_t word_index = 0; word_index < matrix->zone[LONG]; word_index += LANES) {
        Vector allowed = VECTOR_AT(b_source, word_index) & VECTOR_AT(b_column, word_index);
        if (strictly_before)
            allowed = AFTER_FIRST(allowed, VECTOR_AT(matrix->guards, word_index));
        Vector uncovered =
            VECTOR_AT(a_source, word_index) & VECTOR_AT(a_column, word_index) & ~allowed;
        if (vector_get_sign_bits(uncovered | -uncovered))
            return false;
    }
    for (const LongRows *rows = matrix->long_rows;
         rows < matrix->long_rows + matrix->long_row_count; rows++)
        for (int side = 0; side < 2; side++)
            for (size_t word = rows->start[side]; word < rows->start[side + 1]; word++) {
                size_t word_index = matrix->zone[LONG] + word;
                Word allowed = b_source[word_index] & b_column[word_index];
                if (a_source[word_index] & a_column[word_index] &
                    ~(strictly_before ? allowed ^ -allowed : allowed))
                    return false;
                if (strictly_before && allowed)
                    break;
            }
    return true;
}

const Representation REPRESENTATION = {IN_MATRIX, extend_node, prepare_node, extension_covers};
