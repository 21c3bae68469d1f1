/* Materializes search nodes as patterns in the worker's buffer.
 *
 * In a top-k or condensed search the buffer is trimmed as it grows, so its size stays proportional
 * to the result.
 */
#include "search.h"

#include <string.h>

/* Workers add to job->found_count in batches of COUNT_BATCH_SIZE. */
enum { COUNT_BATCH_SIZE = 1024, MIN_CONDENSE_THRESHOLD = 1 << 20, BUDGET_BYTES_PER_PATTERN = 512 };

/* The sort keys of a parent pattern per side, computed lazily and shared by its children.
 * Initialize it to zero. */
typedef struct {
    const uint64_t *sort_keys[2];
} Prefix;

static bool is_top_k_search(const Job *job) {
    return job->query.top < UNBOUNDED && !job->query.condense;
}

/* Returns the buffer size for the first trim. For MAXIMAL a trim makes the trie pass necessary, so
 * it is deferred until the buffer uses a substantial part of the memory budget. */
static int64_t get_initial_trim_threshold(const Job *job) {
    if (job->query.condense != MAXIMAL || job->needs_trie_pass)
        return job->query.condense ? MIN_CONDENSE_THRESHOLD : job->query.top;
    return job->limits.max_bytes / job->limits.threads / BUDGET_BYTES_PER_PATTERN + 1;
}

/* Removes the patterns that another pattern in `buffer` makes redundant. */
static void prune_redundant(Thread *thread, PatternBuffer *buffer, Job *job) {
    int64_t initial_count = buffer->count;
    if (job->query.condense == MAXIMAL) {
        job->needs_trie_pass = true;
        buffers_mark_subpatterns(thread, buffer, 1, SINGLE_PARTITION);
        buffer_compact_records(thread, buffer);
        /* Defer the trie pass while the hash pass removes at least a quarter of the patterns. */
        if (buffer->count < initial_count * 3 / 4)
            return;
    }
    buffer_rank(thread, buffer, job->order);
    if (job->query.condense == MAXIMAL)
        buffer_mark_contained(thread, buffer, job->order, SINGLE_PARTITION);
    else
        buffer_mark_non_closed(thread, buffer, job->order);
    buffer_compact_records(thread, buffer);
}

/* Condenses the worker's buffer, or truncates it to the top k and raises the support border. */
static void trim_buffer(Worker *worker) {
    Job *job = worker->job;
    Thread *thread = &worker->thread;
    PatternBuffer *buffer = &worker->buffer;
    if (job->query.condense) {
        prune_redundant(thread, buffer, job);
        worker->trim_threshold = max_i64(buffer->count * 4, MIN_CONDENSE_THRESHOLD);
    } else {
        buffer_rank(thread, buffer, job->order);
        assert(buffer->count >= job->query.top);
        buffer->count = job->query.top;
        const Pattern *kth_pattern = buffer->ranked[buffer->count - 1].pattern;
        size_t bytes = pattern_count_words(kth_pattern->length) * sizeof(uint32_t);
        worker->kth_pattern =
            memcpy(heap_resize(thread, worker->kth_pattern, bytes), kth_pattern, bytes);
        worker->trim_threshold = buffer->count + buffer->count / 2 + 1;
        uint32_t dynamic_min_support = job->dynamic_min_support;
        /* Shards keep the border fixed: different borders would give a pattern different search
         * keys. */
        while (!job->order.by_balance && !job->range_pool &&
               dynamic_min_support < kth_pattern->counts.support &&
               !atomic_compare_exchange_weak(&job->dynamic_min_support, &dynamic_min_support,
                                             kth_pattern->counts.support)) {}
        buffer_repack(thread, buffer);
    }
}

/* Commits the reserved pattern unless it ranks after the k-th, and enforces max_patterns. */
SPECIALIZED void commit_pattern(Worker *worker) {
    Job *job = worker->job;
    PatternBuffer *buffer = &worker->buffer;
    const Pattern *pending = buffer_get_end(buffer);
    if (worker->kth_pattern &&
        pattern_compare(job->order.by_balance, pending, worker->kth_pattern) > 0)
        return;
    buffer_commit(buffer);
    if (!worker->trim_threshold)
        worker->trim_threshold = get_initial_trim_threshold(job);
    if (buffer->count >= worker->trim_threshold)
        trim_buffer(worker);
    /* max_patterns limits the final result, and a later pattern can make any number of earlier ones
     * redundant. */
    if (job->query.condense || buffer->count - worker->published_count < COUNT_BATCH_SIZE)
        return;
    int64_t added_count = buffer->count - worker->published_count;
    int64_t found_count = atomic_fetch_add(&job->found_count, added_count) + added_count;
    worker->published_count = buffer->count;
    if (found_count > job->limits.max_patterns &&
        !(is_top_k_search(job) && job->query.top <= job->limits.max_patterns))
        thread_fail(&worker->thread, TOO_MANY_PATTERNS);
}

/* Returns the node's last item (side 0) or its dual (side 1) as step << 32 | external ID, which
 * sorts in output order. */
static inline uint64_t get_sort_key(const Job *job, const Node *node, int side) {
    int32_t item = job->item_index.to_external_id[node->item ^ side];
    int32_t step = job->query.item_step       ? job->query.item_step[item]
                   : job->item_index.backward ? INT32_MAX - node->step_count
                                              : node->step_count;
    return (uint64_t)step << 32 | (uint64_t)item;
}

/* Returns the sorted keys of the node's items, terminated by UINT64_MAX, on the worker's stack. */
static uint64_t *build_sort_keys(Worker *worker, const Node *node, int side) {
    const Job *job = worker->job;
    int32_t count = node->item_count;
    uint64_t *sort_keys = PUSH(&worker->thread, uint64_t, count + 1);
    sort_keys[count] = UINT64_MAX;
    for (int32_t i = 0; i < count; i++, node = node->parent)
        sort_keys[job->item_index.backward ? i : count - 1 - i] = get_sort_key(job, node, side);
    assert(!node->parent);
    for (int32_t i = 1; i < count; i++) {
        uint64_t sort_key = sort_keys[i];
        int32_t index = i;
        for (; index && sort_keys[index - 1] > sort_key; index--)
            sort_keys[index] = sort_keys[index - 1];
        sort_keys[index] = sort_key;
    }
    return sort_keys;
}

/* Writes the node's pattern (side 0) or its dual (side 1) to `out` by merging the last item into
 * `prefix`. Returns `out`. */
SPECIALIZED Pattern *materialize_pattern(Worker *worker, Prefix *prefix, const Node *node, int side,
                                         Pattern *out) {
    if (!prefix->sort_keys[side])
        prefix->sort_keys[side] = build_sort_keys(worker, node->parent, side);
    const uint64_t *sort_keys = prefix->sort_keys[side];
    uint64_t pending_key = get_sort_key(worker->job, node, side), last = UINT64_MAX;
    uint32_t length = out->length = (uint32_t)node->item_count;
    out->counts = side ? counts_flip(node->counts) : node->counts;
    for (uint32_t i = 0; i < length; i++) {
        uint64_t next = sort_keys[i] < pending_key ? sort_keys[i] : pending_key;
        pending_key ^= sort_keys[i] ^ next;
        out->tokens[i] = (uint32_t)next | ((next ^ last) >> 32 == 0) * SAME_STEP;
        last = next;
    }
    return out;
}

/* Returns the row count of a child of `parent` without its last step, or 0 if it has only one
 * step. */
static uint32_t get_antecedent_rows(const Job *job, const Node *parent, bool same_step, int side) {
    for (; same_step; parent = parent->parent)
        same_step = parent->same_step;
    return parent->parent ? get_threshold_count(job, parent->counts, side) : 0;
}

static inline bool is_reportable(const Job *job, const Node *parent, bool same_step, Counts counts,
                                 int side) {
    uint32_t rows = get_threshold_count(job, counts, side);
    if (rows < job->query.min_count || !job->query.rules)
        return rows >= job->query.min_count;
    uint32_t antecedent_rows = get_antecedent_rows(job, parent, same_step, side);
    /* Divide rather than multiply, so that 7 / 100 rounds to the same double as 0.07. */
    return antecedent_rows && (double)rows / antecedent_rows >= job->query.min_confidence;
}

bool extension_is_reportable(const Job *job, const Node *node, int32_t index, int side) {
    return is_reportable(job, node, index < node->i_extension_count, node->extensions[index].counts,
                         side);
}

SPECIALIZED bool is_accepted(const Job *job, const Node *node, int side) {
    return !node->missing_groups[side] && !node->has_excluded_item[side] &&
           is_reportable(job, node->parent, node->same_step, node->counts, side);
}

static bool can_outrank_kth(const Worker *worker, Counts counts) {
    if (worker->job->order.by_balance)
        return !worker->kth_pattern ||
               counts_compare_balance(counts, worker->kth_pattern->counts) <= 0;
    return counts.support >=
           atomic_load_explicit(&worker->job->dynamic_min_support, memory_order_relaxed);
}

SPECIALIZED Pattern *reserve_pattern(Worker *worker, Prefix *prefix, const Node *node, int side) {
    return materialize_pattern(
        worker, prefix, node, side,
        buffer_reserve(&worker->thread, &worker->buffer, (size_t)node->item_count));
}

SPECIALIZED void add_pattern(Worker *worker, Prefix *prefix, const Node *node, int side) {
    Pattern *pending = reserve_pattern(worker, prefix, node, side);
    const Job *job = worker->job;
    if (job->query.rules)
        *pattern_get_rule(pending) = (Rule){
            .pattern_rows = get_threshold_count(job, node->counts, side),
            .antecedent_rows = get_antecedent_rows(job, node->parent, node->same_step, side)};
    commit_pattern(worker);
}

/* Inlined, so that a child is never written to memory as a Node. */
SPECIALIZED void report_sides(Worker *worker, Prefix *prefix, const Node *node, bool first_side,
                              bool second_side) {
    const Job *job = worker->job;
    Counts counts = node->counts;
    if (node->item_count < job->query.min_items)
        return;
    first_side = first_side && is_accepted(job, node, 0);
    second_side = second_side && node->symmetry != SYMMETRIC && is_accepted(job, node, 1);
    /* Condensing may remove either a pattern or its dual, so it normally needs both. Under
     * symmetric filters, both are closed or neither is, and only patterns with equal counts affect
     * that. */
    bool has_same_closure = job->query.condense == CLOSED &&
                            !job->item_index.has_asymmetric_filters && !job->query.rules &&
                            counts.support != counts.dual;
    bool should_merge = first_side && second_side && job->query.merge_duals &&
                        (!job->query.condense || has_same_closure);
    first_side = first_side && !(should_merge && counts.support < counts.dual) &&
                 can_outrank_kth(worker, counts);
    second_side = second_side && !(should_merge && counts.dual < counts.support) &&
                  can_outrank_kth(worker, counts_flip(counts));
    if (should_merge && first_side && second_side) {
        Pattern *dual = stack_push(&worker->thread, pattern_count_words((size_t)node->item_count) *
                                                        sizeof(uint32_t));
        second_side = pattern_compare(false, reserve_pattern(worker, prefix, node, 0),
                                      materialize_pattern(worker, prefix, node, 1, dual)) >= 0;
        first_side = !second_side;
    }
    if (first_side || second_side)
        add_pattern(worker, prefix, node, !first_side);
    if (first_side && second_side)
        add_pattern(worker, prefix, node, 1);
}

void report_pattern(Worker *worker, const Node *node, bool first_side, bool second_side) {
    StackMark mark = stack_get_mark(&worker->thread);
    report_sides(worker, &(Prefix){0}, node, first_side, second_side);
    stack_release(&worker->thread, mark);
}

void report_children(Worker *worker, Node *node) {
    StackMark mark = stack_get_mark(&worker->thread);
    Prefix prefix = {0};
    const Job *job = worker->job;
    for (int32_t i = node->extension_count; i--;) {
        if (!is_canonical_extension(node, i))
            continue;
        /* Separate calls of create_child, so that the first computes only the fields it needs. */
        if (job->keeps_all_frequent && !job->mirrored) {
            Node child = create_child(job, node, i);
            add_pattern(worker, &prefix, &child, 0);
        } else {
            Node child = create_child(job, node, i);
            report_sides(worker, &prefix, &child, true, true);
        }
    }
    stack_release(&worker->thread, mark);
}

bool can_enter_top_k(const Worker *worker, const Node *node) {
    const Job *job = worker->job;
    const Pattern *kth_pattern = worker->kth_pattern;
    if (!is_frequent(job, node->counts))
        return false;
    if (!kth_pattern || (job->order.by_balance && kth_pattern->counts.dual))
        return true;
    uint32_t support = get_max_support(job, node->counts);
    return support > kth_pattern->counts.support ||
           (support == kth_pattern->counts.support &&
            (uint32_t)node->item_count < kth_pattern->length);
}
