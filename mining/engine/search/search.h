/* The types and functions that the parts of the search share.
 *
 * The search is a depth-first traversal of the pattern tree. A Node is a pattern with its frequent
 * extensions by one item: an i-extension adds the item to the last step, and an s-extension appends
 * a new step (the terms of SPAM).
 *
 *   node.extensions:  [ i-extensions, sorted by item | s-extensions, sorted by item ]
 *
 * A Representation stores the occurrences of a node's pattern: a projected database, occurrence
 * lists or a bit matrix.
 *
 * Sided data has two rows per sequence s: row 2s unchanged (side 0), and row 2s + 1 with every sign
 * flipped (side 1). Matches in even rows are a pattern's support, and matches in odd rows its dual
 * support. Items are renumbered so that the dual of an item is item ^ 1.
 */
#pragma once

#include "../results/buffer.h"

enum { MAX_FIELD_WIDTH = 63 }; /* steps in a matrix row that shares its word with others */

typedef struct Node Node;
typedef struct CooccurrenceMap CooccurrenceMap;
typedef struct Worker Worker;

typedef struct {
    int32_t item;
    uint32_t column; /* matrix: the item's column */
    Counts counts;
    union {
        uint32_t end_count;       /* projection: the number of steps at which it ends */
        int32_t source_extension; /* matrix: index in CooccurrenceMap.candidate_pairs */
    };
    void *ends; /* projection: an array of Span; occurrence lists: an OccurrenceList */
} Extension;

/* The extensions of `node` with indices in [from, to). */
typedef struct {
    const Node *node;
    int32_t from, to;
} Candidates;

typedef struct {
    RepresentationBit bit;
    /* Computes the frequent extensions of a new child. */
    void (*extend_node)(Worker *worker, Node *child);
    /* Prepares a node for visits to its children. It may change node->representation. */
    void (*prepare_node)(Worker *worker, Node *node);
    /* Returns whether extension b ends at every step where extension a ends or, with
     * `strictly_before`, whether b ends before a in every row that contains a. */
    bool (*extension_covers)(const Job *job, const Node *node, int32_t b, int32_t a,
                             bool strictly_before);
} Representation;

/* A pattern that equals its dual is SYMMETRIC, and its children are HALF_OPEN. */
typedef enum { ASYMMETRIC, SYMMETRIC, HALF_OPEN } Symmetry;

struct Node {
    Node *parent;
    int32_t index; /* in parent->extensions */
    int32_t item;  /* the last item added */
    int32_t item_count, step_count;
    bool same_step;
    bool has_backward_extension; /* true if it or an ancestor has one and was not pruned */
    Symmetry symmetry;
    uint64_t missing_groups[2]; /* per side: the required groups not yet covered */
    bool has_excluded_item[2];  /* per side */
    SearchRange key_range;      /* the node's key is `from`; its children partition the range */
    int64_t entry_tick;         /* shards only: job->ticks when the node was entered */
    Counts counts;

    Extension *extensions;
    int32_t i_extension_count, extension_count;
    const Representation *representation;
    void *occurrences;
    CooccurrenceMap *cmap; /* or NULL */

    _Atomic int32_t unvisited_count, helper_count;
    double progress_per_child; /* fraction of the whole search */
    StackMark mark;
};

/* The sequences [from, to): the unit of work of the parallel scans of the database. The statistics
 * cover relevant sequences and items. */
typedef struct {
    int64_t from, to;
    int64_t rows, entry_count, max_row_length; /* as in ItemIndex */
    uint32_t item_count, step_count;           /* once per sequence, truncated to 32 bits */
    bool has_item_sets;
} DatabasePart;

/* The item renumbering, and statistics of the part of the database that is relevant to the
 * query. */
typedef struct {
    int32_t item_count;
    int32_t *to_internal_id; /* per database item; -1 if it is pruned */
    int32_t *to_external_id; /* per search item */
    uint64_t *groups;
    bool *excluded;
    uint8_t *views;    /* per sequence: side flags of its relevant rows */
    uint32_t *lengths; /* per sequence: compressed length, truncated to 32 bits */
    DatabasePart *parts;
    int part_count;
    int64_t rows, entry_count, max_row_length;
    bool has_item_sets, has_asymmetric_filters;
    bool backward; /* patterns grow from their last step */
} ItemIndex;

/* One iteration of a parallel loop. */
typedef void Task(Worker *worker, void *context, int index);

typedef struct {
    Task *task;
    void *context;
    int count, claimed_count, finished_count;
} TaskGroup;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Node *donated_node;
    TaskGroup tasks;
    int idle_count;
    bool finished;
    _Atomic bool needs_work;
} ThreadPool;

/* The `count` siblings that follow the current node. Their keys start at `from`, and each has
 * `width` keys. */
typedef struct {
    int64_t from, width, count;
    int64_t parent_entry_tick;
} SiblingRanges;

enum { MAX_SPLIT_DEPTH = 64 };

struct Worker {
    _Alignas(64) Thread thread;
    Job *job;
    PatternBuffer buffer;
    int64_t trim_threshold;       /* buffer size that triggers the next trim */
    int64_t published_count;      /* patterns already added to job->found_count */
    Pattern *kth_pattern;         /* the last of this worker's top k */
    int64_t work_balance;         /* work allowed on nodes with a backward extension */
    void *scratch;                /* owned by the representation */
    unsigned representation_bits; /* of the representations used so far */
    _Atomic double progress;
};

struct Job {
    Database database;
    Query query;
    Limits limits;
    MemoryBudget budget;
    SortOrder order;
    bool mirrored;    /* every sequence has both rows, so a pattern determines its dual's counts */
    bool constrained; /* by min_gap, max_gap or max_span */
    bool has_max_gap;
    bool keeps_all_frequent; /* no filter, top k or condensing rejects a frequent pattern */
    ItemIndex item_index;
    Node root;
    ThreadPool thread_pool;
    _Atomic uint32_t dynamic_min_support; /* the support needed to enter the top k */
    _Atomic int64_t found_count;
    /* MAXIMAL only: a redundant pattern may have no superpattern with exactly one more item in the
     * buffers, so the hash pass is not sufficient. */
    _Atomic bool needs_trie_pass;
    const RangePool *range_pool;         /* NULL unless the job is a shard */
    SearchRange range;                   /* current range; thread_pool.lock guards `to` */
    int64_t initial_range_width;         /* before any split */
    _Atomic int64_t max_visited_key;     /* over all workers */
    SiblingRanges path[MAX_SPLIT_DEPTH]; /* to max_visited_key; guarded by thread_pool.lock */
    int32_t path_length;
    _Atomic int64_t ticks;
    int64_t min_split_age_ticks; /* a younger node is not split */
    Worker *workers;
    const Patterns *shard_results; /* input of job_merge */
    int shard_result_count;
    int64_t gathered_count; /* patterns before the final condensing pass */
    int64_t claimed_count;  /* sort entries claimed for condensing */
    int64_t token_count;
    Patterns *out;
};

/* Returns the number of patterns in the buffers of all workers. */
static inline int64_t job_count_buffered_patterns(const Job *job) {
    int64_t pattern_count = 0;
    for (int i = 0; i < job->limits.threads; i++)
        pattern_count += job->workers[i].buffer.count;
    return pattern_count;
}

/* Returns the count that min_count applies to, for a pattern (side 0) or its dual (side 1). */
static inline uint32_t get_threshold_count(const Job *job, Counts counts, int side) {
    return job->query.pooled ? counts.support + counts.dual : side ? counts.dual : counts.support;
}

/* Returns the support or, in a mirrored job, the larger of support and dual support. */
static inline uint32_t get_max_support(const Job *job, Counts counts) {
    return job->mirrored && counts.dual > counts.support ? counts.dual : counts.support;
}

/* A snapshot of min_count and the top-k border, for loops that test many candidates. */
typedef struct {
    int64_t min_count, min_unsided_support;
    uint32_t min_support;
    bool mirrored, pooled;
} Threshold;

static inline Threshold get_threshold(const Job *job) {
    uint32_t min_support = atomic_load_explicit(&job->dynamic_min_support, memory_order_relaxed);
    return (Threshold){job->query.min_count, max_i64(job->query.min_count, min_support),
                       min_support, job->mirrored, job->query.pooled};
}

/* Returns whether a pattern with `counts`, or its dual, reaches `threshold`. */
static inline bool reaches_threshold(Threshold threshold, Counts counts) {
    uint32_t best =
        threshold.mirrored && counts.dual > counts.support ? counts.dual : counts.support;
    int64_t tested = threshold.pooled ? (int64_t)counts.support + counts.dual : best;
    return (tested >= threshold.min_count) & (best >= threshold.min_support);
}

/* Returns whether a pattern with `counts`, or its dual, reaches min_count and the top-k border. */
static inline bool is_frequent(const Job *job, Counts counts) {
    return reaches_threshold(get_threshold(job), counts);
}

/* Counts distinct rows per side. Rows must be added in non-decreasing order. */
typedef struct {
    uint32_t rows[2], both, last_stamp;
} RowCounter;

static inline void row_counter_add(RowCounter *row_counter, uint32_t row) {
    uint32_t stamp = row + 2; /* the offset makes a zeroed counter empty */
    assert(stamp >= row_counter->last_stamp);
    row_counter->rows[row & 1] += row_counter->last_stamp != stamp;
    row_counter->both += row & (row_counter->last_stamp == stamp - 1);
    row_counter->last_stamp = stamp;
}

static inline Counts row_counter_get_counts(RowCounter row_counter) {
    return (Counts){row_counter.rows[0], row_counter.rows[1], row_counter.both};
}

typedef struct {
    RowCounter row_counter;
    uint32_t occurrence_count;
} ItemCounter;

/* Returns child `index` of `parent`, without extensions. */
static inline Node create_child(const Job *job, Node *parent, int32_t index) {
    assert(0 <= index && index < parent->extension_count);
    const ItemIndex *item_index = &job->item_index;
    const Extension *extension = &parent->extensions[index];
    int32_t item = extension->item, dual = job->mirrored ? item ^ 1 : item;
    bool same_step = index < parent->i_extension_count;
    Symmetry symmetry = ASYMMETRIC;
    if (parent->symmetry == SYMMETRIC)
        symmetry = HALF_OPEN;
    else if (parent->symmetry == HALF_OPEN && same_step && dual == parent->item)
        symmetry = SYMMETRIC;
    /* Initialize every field: otherwise the compiler zeroes the struct first, which doubles the
     * cost. */
    return (Node){
        .parent = parent,
        .index = index,
        .item = item,
        .item_count = parent->item_count + 1,
        .step_count = parent->step_count + !same_step,
        .same_step = same_step,
        .symmetry = symmetry,
        .missing_groups = {parent->missing_groups[0] & ~item_index->groups[item],
                           parent->missing_groups[1] & ~item_index->groups[dual]},
        .has_excluded_item = {parent->has_excluded_item[0] || item_index->excluded[item],
                              parent->has_excluded_item[1] || item_index->excluded[dual]},
        .counts = extension->counts,
        .representation = parent->representation,
        .has_backward_extension = false,
        .key_range = {0, 0},
        .entry_tick = 0,
        .extensions = NULL,
        .i_extension_count = 0,
        .extension_count = 0,
        .occurrences = NULL,
        .cmap = NULL,
        .unvisited_count = 0,
        .helper_count = 0,
        .progress_per_child = 0,
        .mark = {NULL, NULL, NULL},
    };
}

/* Returns whether the traversal visits extension `index`. It skips i-extensions by a lower item,
 * and the duals of a symmetric pattern's children. */
static inline bool is_canonical_extension(const Node *node, int32_t index) {
    int32_t item = node->extensions[index].item;
    return !(index < node->i_extension_count && item < node->item) &&
           !(node->symmetry == SYMMETRIC && item & 1);
}

/* item_index.c */
/* Fills job->item_index and the extensions of job->root, on the worker's stack. */
void item_index_build(Worker *worker);

/* Maps the times of a sequence to start at 0, shortening each empty interval to `max_time_gap`. */
typedef struct {
    int64_t max_time_gap, shift, end;
    bool started;
} TimeCompressor;

/* Returns an empty compressor with the smallest max_time_gap that preserves the query's gap and
 * span constraints. */
TimeCompressor time_compressor_create(const Job *job);

/* Adds the run [first, last] and returns the compressed time of `first`. Runs must be added in
 * order of `first`. */
static inline int64_t time_compressor_add_run(TimeCompressor *compressor, int64_t first,
                                              int64_t last) {
    if (!compressor->started)
        *compressor = (TimeCompressor){compressor->max_time_gap, first, first, true};
    compressor->shift += max_i64(0, first - compressor->end - compressor->max_time_gap);
    compressor->end = max_i64(compressor->end, last + 1);
    return first - compressor->shift;
}

/* Returns the compressed length of the runs added so far. */
static inline int64_t time_compressor_get_length(const TimeCompressor *compressor) {
    return compressor->end - compressor->shift;
}

/* search.c */
/* Builds the item index and prepares job->root. Leaves root.representation NULL if the root has no
 * children to visit. */
void search_init_root(Worker *worker);
/* Traverses job->range from the root, and returns when the root's helpers have finished. */
void search_traverse_range(Worker *worker);
/* Claims unvisited children of `base` and traverses their subtrees until none remains. */
void search_traverse_subtree(Worker *worker, Node *base);
/* Returns whether child `index` of `parent`, or one of its descendants, can be in the result. */
bool search_should_visit_child(const Worker *worker, Node *parent, int32_t index);

/* Returns the i-extension candidates of child `index` of `parent`. When condensing, they include
 * lower items, which are never visited but can prove a pattern redundant. They then also include
 * the child's own item, which the representations skip. */
static inline Candidates get_i_candidates(const Job *job, const Node *parent, int32_t index) {
    bool same_step = index < parent->i_extension_count;
    int32_t from = same_step ? 0 : parent->i_extension_count,
            to = same_step ? parent->i_extension_count : parent->extension_count;
    return (Candidates){parent, job->query.condense ? from : index + 1,
                        job->item_index.has_item_sets ? to : 0};
}

/* Returns the s-extension candidates of child `index` of `parent`. */
static inline Candidates get_s_candidates(const Job *job, const Node *parent, int32_t index) {
    bool new_step = index >= parent->i_extension_count;
    if (parent->step_count + new_step >= job->query.max_steps)
        return (Candidates){parent, 0, 0};
    /* Under max_gap, an item that was too far from the parent can be within reach of a new step. */
    const Node *source = job->has_max_gap && new_step ? &job->root : parent;
    return (Candidates){source, source->i_extension_count, source->extension_count};
}

static inline int32_t count_candidates(Candidates candidates) {
    return candidates.to > candidates.from ? candidates.to - candidates.from : 0;
}

/* ranges.c */
/* Returns the key range of child `index` of `parent`. If the parent has fewer keys than children,
 * every child gets the parent's key. */
SearchRange range_compute_child(const Node *parent, int32_t index);
/* Returns whether node->key_range overlaps job->range. If so, records the visit, after which
 * range_split cannot give the node's key away. */
bool range_enter_node(Job *job, Node *node);
/* Returns whether job->range, when it was taken, was narrower than two children of `node`. */
bool range_is_narrow(const Job *job, const Node *node);
/* Removes the second half of the shallowest unvisited siblings from job->range. Returns the removed
 * suffix, which may be empty. */
SearchRange range_split(Job *job);

/* report.c */
/* Adds the node's pattern (if `first_side`) and its dual (if `second_side`) to the worker's buffer,
 * if they satisfy the query. */
void report_pattern(Worker *worker, const Node *node, bool first_side, bool second_side);
/* Does the same for both sides of every child of `node`. */
void report_children(Worker *worker, Node *node);
/* Returns whether child `index` (side 0) or its dual (side 1) reaches min_count and, when mining
 * rules, min_confidence. */
bool extension_is_reportable(const Job *job, const Node *node, int32_t index, int side);
/* Returns whether a descendant of `node` can still enter the top k. */
bool can_enter_top_k(const Worker *worker, const Node *node);

/* thread_pool.c */
/* Donates the shallowest node between `base` and `node` that has unvisited children, unless a
 * donated node is already waiting. */
void thread_pool_donate_work(Worker *worker, Node *node, Node *base);
/* Runs tasks and traverses donated nodes until `until` has no helpers or, if it is NULL, until the
 * search ends. */
void thread_pool_steal_work(Worker *worker, const Node *until);
/* Runs `task` for each index below `count`, on this worker and those in thread_pool_steal_work.
 * Indices are claimed in increasing order. `context` must not be on the C stack, because a failure
 * unwinds that while other workers still run. Only one worker may call this at a time. */
void thread_pool_run_tasks(Worker *worker, Task *task, void *context, int count);
/* Marks the search as finished and wakes all idle workers. */
void thread_pool_finish(ThreadPool *thread_pool);

/* results/sample_sort.c */
/* Moves the sort entries of all workers to this worker's buffer, in rank order. */
void sample_sort_entries(Worker *worker);

/* representations/ */
/* Sets up PrefixSpan at `root`: a projected database, or the bit matrix if that is cheaper. */
void projections_init_root(Worker *worker, Node *root);
/* Sets up GO-SPADE at `root` with one occurrence list per item. Fails the thread with TIME_OVERFLOW
 * if a row and a time do not fit in one position. */
void occurrence_lists_init_root(Worker *worker, Node *root);
