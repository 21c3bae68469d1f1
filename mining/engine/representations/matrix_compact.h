/* Matrix compaction: copies a matrix without the rows, steps and columns that a node's subtree
 * cannot use. Included by matrix_kernel.h.
 */
#include "matrix_compress.h"

/* The bits `mask` of word `from` of a long row, and their destination. */
typedef struct {
    Word mask, guard;
    size_t from;
    BitPosition to; /* relative to its zone until the new matrix is allocated */
} Move;

typedef struct {
    const CompressionPlan *zone_plans[LONG]; /* per new zone; NULL if it receives no short row */
    Packer packer;
    Move *moves;
    size_t move_count;
} CompactionPlan;

static inline size_t count_bits(Word word) { return (size_t)__builtin_popcountll(word); }

/* Returns the bitmap whose intersection with the column of extension `index` is that extension's
 * ends. */
static inline const Word *get_source_bitmap(const Node *node, int32_t index) {
    const NodeBitmaps *bits = node->occurrences;
    return index < node->i_extension_count ? bits->ends : bits->reach;
}

/* Writes to `live_mask` the steps that a descendant of `node` can use. */
static void compute_live_mask(const Job *job, const Node *node, Word *live_mask) {
    const NodeBitmaps *bits = node->occurrences;
    const Matrix *matrix = bits->matrix;
    size_t word_count = matrix->zone[ZONES];
    if (job->constrained) {
        /* Distances between steps must be preserved. */
        for (size_t word_index = 0; word_index < word_count; word_index += LANES)
            VECTOR_AT(live_mask, word_index) = VECTOR_AT(bits->ends, word_index) |
                                               AFTER_FIRST(VECTOR_AT(bits->ends, word_index),
                                                           VECTOR_AT(matrix->guards, word_index));
        return;
    }
    /* Each pass adds a group of extensions with one source. A short group repeats its last. */
    enum { GROUP_SIZE = 4 };
    for (int32_t first = 0, end; first < node->extension_count; first = end) {
        end = (int32_t)min_i64(first + GROUP_SIZE, first < node->i_extension_count
                                                       ? node->i_extension_count
                                                       : node->extension_count);
        const Word *source = get_source_bitmap(node, first), *columns[GROUP_SIZE];
        for (int i = 0; i < GROUP_SIZE; i++)
            columns[i] =
                matrix_get_column(matrix, node->extensions[min_i64(first + i, end - 1)].column);
        for (size_t word_index = 0; word_index < word_count; word_index += LANES) {
            Vector steps = {0};
            for (int i = 0; i < GROUP_SIZE; i++)
                steps |= VECTOR_AT(columns[i], word_index);
            steps &= VECTOR_AT(source, word_index);
            VECTOR_AT(live_mask, word_index) =
                first ? steps | VECTOR_AT(live_mask, word_index) : steps;
        }
    }
}

static void finish_zone(CompactionPlan *plan, ZonePacker *packer, int zone) {
    plan->packer.bit[zone] = finish_plans(packer) * 64;
    plan->zone_plans[zone] = plan->packer.bit[zone] ? packer->plans : NULL;
    packer->plans += packer->count;
    packer->count = packer->full_words = 0;
    packer->used = (Vector){0};
}

static void plan_short_rows(const Job *job, CompactionPlan *plan, const Matrix *matrix,
                            Word *live_mask, CompressionPlan *storage) {
    size_t pair_offset = matrix->zone[PAIRED + 1];
    ZonePacker packer = {.plans = storage, .uses_pext = should_use_pext(job)};
    /* Paired fields use one plan for both sides. The remaining fields stay in `live_mask`. */
    for (size_t word_index = 0; word_index < pair_offset; word_index += LANES) {
        Vector guards = VECTOR_AT(matrix->guards, word_index),
               even = VECTOR_AT(live_mask, word_index),
               odd = VECTOR_AT(live_mask, word_index + pair_offset);
        Vector paired =
            expand_guards_to_fields(NOT_EMPTY(even, guards) & NOT_EMPTY(odd, guards), guards);
        plan_compression(&packer, (even | odd | guards) & paired, guards);
        VECTOR_AT(live_mask, word_index) = even & ~paired;
        VECTOR_AT(live_mask, word_index + pair_offset) = odd & ~paired;
    }
    finish_zone(plan, &packer, PAIRED);
    for (int side = 0; side < 2; side++) {
        for (int zone = PAIRED + side; zone < LONG; zone += SINGLE)
            for (size_t word_index = matrix->zone[zone]; word_index < matrix->zone[zone + 1];
                 word_index += LANES) {
                Vector guards = VECTOR_AT(matrix->guards, word_index),
                       keep_mask = VECTOR_AT(live_mask, word_index);
                plan_compression(&packer, keep_mask | NOT_EMPTY(keep_mask, guards), guards);
            }
        finish_zone(plan, &packer, SINGLE + side);
    }
}

static void plan_long_rows(CompactionPlan *plan, const Matrix *matrix, const LongRows *rows,
                           const Word *live_mask) {
    size_t base = matrix->zone[LONG], widths[2] = {0, 0};
    BitPosition positions[2];
    for (int side = 0; side < 2; side++)
        for (size_t word_index = base + rows->start[side];
             word_index < base + rows->start[side + 1]; word_index++)
            widths[side] += count_bits(live_mask[word_index]);
    packer_allocate_rows(&plan->packer, widths, positions);
    for (int side = 0; side < 2; side++) {
        BitPosition to = positions[side];
        if (widths[side] && to.zone != LONG)
            plan->moves[plan->move_count++] = (Move){
                .guard = (Word)1 << (widths[0] > widths[1] ? widths[0] : widths[1]), .to = to};
        for (size_t word_index = base + rows->start[side];
             word_index < base + rows->start[side + 1]; word_index++)
            for (Word mask = live_mask[word_index]; mask;) {
                Word partial_mask = bits_deposit(~(Word)0 >> to.bit % 64, mask);
                plan->moves[plan->move_count++] =
                    (Move){.mask = partial_mask, .from = word_index, .to = to};
                to.bit += count_bits(partial_mask);
                mask ^= partial_mask;
            }
    }
}

static void copy_short_rows(Worker *worker, const CompactionPlan *plan, const size_t *old_zones,
                            const size_t *new_zones, ColumnCopy *copies, size_t count) {
    for (int side = 0; side < 2; side++) {
        size_t from = old_zones[PAIRED + side], end = old_zones[PAIRED + side + 1];
        if (plan->zone_plans[PAIRED])
            flush_partial_words(copies, count,
                                compress_words(worker, plan->zone_plans[PAIRED], copies, count,
                                               from, end, new_zones[PAIRED + side]));
        const CompressionPlan *zone_plans = plan->zone_plans[SINGLE + side];
        if (!zone_plans)
            continue;
        size_t to =
            compress_words(worker, zone_plans, copies, count, from, end, new_zones[SINGLE + side]);
        to = compress_words(worker, zone_plans + (end - from) / LANES, copies, count,
                            old_zones[SINGLE + side], old_zones[SINGLE + side + 1], to);
        flush_partial_words(copies, count, to);
    }
}

/* Applies plan->moves to all columns. copies[0] is the guard column. */
static void copy_long_rows(Thread *thread, const CompactionPlan *plan, const size_t *new_zones,
                           const ColumnCopy *copies, size_t count) {
    const Move *end = plan->moves + plan->move_count;
    for (Move *move = plan->moves; move < end; move++) {
        move->to.bit += new_zones[move->to.zone] * 64;
        copies->to[move->to.bit / 64] |= move->guard << move->to.bit % 64;
    }
    /* Process two columns at once, which shares the loads of the moves and overlaps the stores. */
    for (size_t i = 1; plan->move_count && i < count; i += 2) {
        thread_poll(thread);
        ColumnCopy a = copies[i], b = copies[i + (i + 1 < count)];
        for (const Move *current = plan->moves; current < end; current++) {
            Move move = *current;
            size_t to = move.to.bit / 64, shift = move.to.bit % 64;
            a.to[to] |= bits_extract(a.from[move.from], move.mask) << shift;
            b.to[to] |= bits_extract(b.from[move.from], move.mask) << shift;
        }
    }
}

/* Replaces the node's bitmaps and matrix with compacted copies on the worker's stack. */
static void compact_matrix(Worker *worker, Node *node) {
    const Job *job = worker->job;
    Thread *thread = &worker->thread;
    const NodeBitmaps *old_bitmaps = node->occurrences;
    const Matrix *matrix = old_bitmaps->matrix;
    size_t word_count = matrix->zone[ZONES], long_words = word_count - matrix->zone[LONG],
           plan_count =
               (matrix->zone[LONG] + matrix->zone[PAIRED + 1]) / LANES + 3 * INTERLEAVED_PLANS;
    CompressionPlan *storage = thread_reserve_scratch(thread, plan_count * sizeof(CompressionPlan) +
                                                                  word_count * sizeof(Word) +
                                                                  3 * long_words * sizeof(Move));
    Word *live_mask = (Word *)(storage + plan_count);
    CompactionPlan plan = {.packer.long_rows = PUSH(thread, LongRows, matrix->long_row_count),
                           .moves = (Move *)(live_mask + word_count)};
    compute_live_mask(job, node, live_mask);
    plan_short_rows(job, &plan, matrix, live_mask, storage);
    for (size_t i = 0; i < matrix->long_row_count; i++)
        plan_long_rows(&plan, matrix, &matrix->long_rows[i], live_mask);
    assert(plan.move_count <= 3 * long_words &&
           plan.packer.long_row_count <= matrix->long_row_count);

    uint32_t *old_columns = PUSH(thread, uint32_t, node->extension_count);
    for (int32_t i = 0; i < node->extension_count; i++)
        old_columns[i] = node->extensions[i].column;
    size_t column_count = matrix_assign_columns(job, node), count = 1 + column_count;
    const NodeBitmaps *bits = matrix_allocate(worker, node, &plan.packer, column_count);
    StackMark mark = stack_get_mark(thread);
    ColumnCopy *copies = PUSH(thread, ColumnCopy, column_count + 3);
    copies[0] = (ColumnCopy){.from = matrix->guards, .to = bits->matrix->guards};
    for (size_t i = 0; i < column_count; i++)
        copies[1 + i] = (ColumnCopy){.from = matrix_get_column(matrix, i),
                                     .to = matrix_get_column(bits->matrix, i)};
    for (int32_t i = 0; i < node->extension_count; i++)
        copies[1 + node->extensions[i].column].from = matrix_get_column(matrix, old_columns[i]);
    if (node->i_extension_count)
        copies[count++] = (ColumnCopy){.from = old_bitmaps->ends, .to = bits->ends};
    if (node->i_extension_count < node->extension_count)
        copies[count++] = (ColumnCopy){.from = old_bitmaps->reach, .to = bits->reach};
    copy_short_rows(worker, &plan, matrix->zone, bits->matrix->zone, copies, count);
    copy_long_rows(thread, &plan, bits->matrix->zone, copies, count);
    stack_release(thread, mark);
    matrix_compute_last_bits(thread, bits->matrix, column_count);
}

/* The cost of a copy in units of subtree work, and the largest fraction of words that it may
 * retain. */
static const double COPY_COST = 13, MAX_RETAINED_FRACTION = 0.75;

/* Returns how far `support` is above `threshold`, on a scale from 0 to 1. */
static inline float compute_support_margin(float support, float threshold) {
    return (support - threshold + 1) / (support + threshold);
}

/* Returns 1 plus the sum of the squared margins of the node's extensions, each relative to the
 * node's own margin. Extensions that lose few rows combine into a deep subtree. */
static double estimate_subtree_growth(const Job *job, const Node *node) {
    if (node->item_count + 2 >= job->query.max_items)
        return 1;
    float threshold = (float)max_i64(job->query.min_count, job->dynamic_min_support), sum = 0;
    for (int32_t i = 0; i < node->extension_count; i++) {
        float margin = compute_support_margin(
            (float)get_max_support(job, node->extensions[i].counts), threshold);
        sum += margin * margin;
    }
    float node_margin =
        compute_support_margin((float)get_max_support(job, node->counts), threshold);
    return 1 + sum / (node_margin * node_margin);
}

/* Returns whether the words saved across the node's subtree outweigh the cost of a copy. The work
 * for each column is estimated as the subtree's growth times the candidates per child. */
static bool should_compact(const Job *job, const Node *node) {
    const NodeBitmaps *bits = node->occurrences;
    const Matrix *matrix = bits->matrix;
    size_t word_count = matrix->zone[ZONES];
    /* A shard that is descending to its range defers the copy to a deeper node. */
    if (word_count <= 2 * VECTOR_WORDS || (job->range_pool && range_is_narrow(job, node)))
        return false;
    double child_count = node->extension_count, growth = estimate_subtree_growth(job, node);
    /* A child has at most two candidates per extension. */
    if (growth * 2 * child_count < COPY_COST)
        return false;
    /* Four times the cost justifies a copy at any acceptable retained fraction. */
    int64_t limit = (int64_t)(4 * COPY_COST * child_count / growth) + 1;
    double subtree_work = growth * (double)cmap_count_candidates(job, node, limit) / child_count;
    if (subtree_work < COPY_COST)
        return false;
    Vector live = {0};
    for (size_t word_index = 0; word_index < word_count; word_index += LANES) {
        Vector ends = VECTOR_AT(bits->ends, word_index);
        if (job->constrained)
            ends |= AFTER_FIRST(ends, VECTOR_AT(matrix->guards, word_index));
        live += vector_count_bits(ends | VECTOR_AT(bits->reach, word_index));
    }
    size_t retained_bits = vector_sum(live) + node->counts.support + node->counts.dual;
    double retained_fraction =
        (double)retained_bits / 64 / (double)(word_count + 16 * matrix->long_row_count);
    return retained_fraction < MAX_RETAINED_FRACTION &&
           subtree_work * (1 - retained_fraction) >= COPY_COST;
}
