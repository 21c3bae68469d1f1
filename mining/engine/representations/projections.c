/* PrefixSpan: the occurrences of a pattern as a projected database.
 *
 *   row:     a  (b c)  d  (b e)  f       pattern: b
 *   ends:         ^         ^            the steps where a match can end
 *   reach:             [-----][---]      the steps that can follow, limited by the gaps
 *
 * A scan of the ends counts the i-extensions, and a scan of the reach counts the s-extensions. A
 * second scan distributes the ends to the frequent extensions (occurrence deliver). The cost is
 * proportional to the size of the projection, not of the alphabet, which suits sparse data.
 */
#include "matrix.h"

#include <stdlib.h>
#include <string.h>

/* The origin of the root's spans: a match of one item begins at the step where it ends. */
#define NO_ORIGIN UINT32_MAX
enum { PREFETCH_DISTANCE = 16 }; /* in spans */
enum { MAX_SCANNED_ITEMS = 32 };
enum { MAX_ROOT_TASKS = 4 }; /* each scans all rows */

typedef struct {
    const Steps *steps;
    Spans ends, reach;
    int64_t scanned_count;
} Projection;

/* The write position in an item's list of ends. */
typedef struct {
    Span *next;
    uint32_t last_row;
} Bucket;

typedef struct {
    ItemCounter *counters; /* zero between uses */
    Bucket *buckets;       /* zero between uses */
    int32_t *columns;      /* NO_COLUMN between uses */
    int32_t *seen_items;
} Scratch;

static Scratch *get_scratch(Worker *worker) {
    if (!worker->scratch) {
        size_t slot_count = (size_t)worker->job->item_index.item_count + 1;
        size_t bytes = sizeof(Scratch) +
                       slot_count * (sizeof(Bucket) + sizeof(ItemCounter) + 2 * sizeof(int32_t));
        Scratch *scratch = memset(heap_resize(&worker->thread, NULL, bytes), 0, bytes);
        scratch->buckets = (Bucket *)(scratch + 1);
        scratch->counters = (ItemCounter *)(scratch->buckets + slot_count);
        scratch->seen_items = (int32_t *)(scratch->counters + slot_count);
        scratch->columns =
            memset(scratch->seen_items + slot_count, NO_COLUMN, slot_count * sizeof(int32_t));
        worker->scratch = scratch;
    }
    return worker->scratch;
}

/* Returns the reach of `ends` without time constraints, where the earliest end of a row determines
 * it. */
static Spans compute_unconstrained_reach(Worker *worker, Spans ends) {
    Spans reach = {PUSH(&worker->thread, Span, ends.count + 1), 0};
    for (size_t i = 0; i < ends.count; i++) {
        Span end = ends.spans[i];
        reach.spans[reach.count] = (Span){end.row, end.to, end.row_end, {end.row_end}};
        reach.count += (end.to < end.row_end) & (!i || ends.spans[i - 1].row != end.row);
    }
    return reach;
}

/* Returns the reach of `ends` under the gap and span constraints. Where two reaches overlap, the
 * later end takes precedence, because its match began no earlier. */
static Spans compute_constrained_reach(Worker *worker, const Steps *steps, Spans ends) {
    Gaps gaps = worker->job->query.gaps;
    const int64_t *time = steps->time;
    Spans reach = {PUSH(&worker->thread, Span, ends.count), 0};
    for (size_t i = 0, cursor = 0; i < ends.count; i++) {
        if (i + PREFETCH_DISTANCE < ends.count) {
            __builtin_prefetch(&time[ends.spans[i + PREFETCH_DISTANCE].origin]);
            __builtin_prefetch(&time[ends.spans[i + PREFETCH_DISTANCE].to + 3]);
            __builtin_prefetch(&steps->first_step[ends.spans[i + PREFETCH_DISTANCE].row / 2 + 1]);
        }
        Span end = ends.spans[i];
        const Span *next =
            i + 1 < ends.count && ends.spans[i + 1].row == end.row ? &ends.spans[i + 1] : NULL;
        uint32_t row_end = steps_get_row_end(steps, end.row), to;
        uint32_t from = (uint32_t)max_i64(end.to, (int64_t)cursor);
        int64_t max_time = min_i64(time[end.from] + gaps.max_gap, time[end.origin] + gaps.max_span);
        if (next)
            max_time = min_i64(max_time, time[next->from] + gaps.min_gap - 1);
        while (from < row_end && time[from] < time[end.from] + gaps.min_gap)
            from++;
        for (to = from; to < row_end && time[to] <= max_time; to++) {}
        cursor = next ? to : 0;
        reach.spans[reach.count] = (Span){end.row, from, to, {end.origin}};
        reach.count += from < to;
    }
    return reach;
}

/* Adds the items of `spans` to `counters`. Unless `seen_items` is NULL, appends each new item to
 * it. Returns the new end of `seen_items`. */
SPECIALIZED int32_t *count_span_items(Worker *worker, const Node *node, Spans spans,
                                      ItemCounter *restrict counters, int32_t *restrict seen_items,
                                      bool is_dense, bool is_sided) {
    Projection *projection = node->occurrences;
    const Steps steps = *projection->steps;
    int32_t min_item = steps_get_min_item(worker->job, node);
    size_t scanned_count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        thread_poll(&worker->thread);
        ItemRange items = steps_get_items(&steps, spans, i, min_item, false);
        uint32_t row = is_sided ? spans.spans[i].row : spans.spans[i].row & ~1u;
        scanned_count += items.to - items.from;
        for (size_t index = items.from; index < items.to; index++) {
            int32_t item = steps.item[index] ^ (int32_t)(row & 1);
            ItemCounter *counter = &counters[item];
            if (!is_dense) {
                *seen_items = item;
                seen_items += !counter->occurrence_count;
            }
            counter->occurrence_count++;
            row_counter_add(&counter->row_counter, row);
        }
    }
    projection->scanned_count += (int64_t)scanned_count;
    return seen_items;
}

/* Counts the items in `spans`. Unless `is_dense`, lists the distinct ones in Scratch.seen_items and
 * returns their number. */
static int32_t count_items(Worker *worker, const Node *node, Spans spans, bool is_dense) {
    Scratch *scratch = get_scratch(worker);
    ItemCounter *counters = scratch->counters;
    int32_t *seen_items = scratch->seen_items;
    bool is_sided = worker->job->database.dual;
    /* Separate calls, so that each is specialized for its constant arguments. */
    if (is_dense && is_sided)
        count_span_items(worker, node, spans, counters, NULL, true, true);
    else if (is_dense)
        count_span_items(worker, node, spans, counters, NULL, true, false);
    else if (is_sided)
        seen_items = count_span_items(worker, node, spans, counters, seen_items, false, true);
    else
        seen_items = count_span_items(worker, node, spans, counters, seen_items, false, false);
    return (int32_t)(seen_items - scratch->seen_items);
}

static bool can_add_to_last_step(const Job *job, const Node *node, int32_t item) {
    if (!job->query.condense)
        return item > node->item;
    for (; node->item != item; node = node->parent)
        if (!node->same_step)
            return true;
    return false;
}

static int compare_extensions(const void *a, const void *b) {
    return ((const Extension *)a)->item - ((const Extension *)b)->item;
}

static void add_frequent_extensions(Worker *worker, Node *node, Spans spans, bool same_step) {
    const Job *job = worker->job;
    const Scratch scratch = *get_scratch(worker);
    Extension *first = node->extensions + node->extension_count, *next = first;
    /* With many spans, scanning the counters afterwards is faster than tracking new items. */
    bool is_dense = spans.count * 8 >= (size_t)job->item_index.item_count;
    int32_t seen_count = count_items(worker, node, spans, is_dense),
            item_count = job->item_index.item_count;
    Threshold threshold = get_threshold(job);
    bool is_sorted = true;
    for (int32_t i = 0; i < (is_dense ? item_count : seen_count); i++) {
        int32_t item = is_dense ? i : scratch.seen_items[i];
        const ItemCounter *counter = &scratch.counters[item];
        if (counter->occurrence_count < threshold.min_count) /* most items; a cheaper test */
            continue;
        Counts counts = row_counter_get_counts(counter->row_counter);
        if (!reaches_threshold(threshold, counts) ||
            (same_step && !can_add_to_last_step(job, node, item)))
            continue;
        is_sorted &= next == first || next[-1].item < item;
        *next++ =
            (Extension){.item = item, .counts = counts, .end_count = counter->occurrence_count};
    }
    if (is_dense)
        memset(scratch.counters, 0, sizeof(ItemCounter) * (size_t)item_count);
    for (int32_t i = 0; i < seen_count; i++)
        scratch.counters[scratch.seen_items[i]] = (ItemCounter){0};
    if (!is_sorted)
        qsort(first, (size_t)(next - first), sizeof(Extension), compare_extensions);
    node->extension_count += (int32_t)(next - first);
}

static Spans get_ends(const Extension *extension) {
    return (Spans){extension->ends, extension->end_count};
}

static void extend_node(Worker *worker, Node *node) {
    const Job *job = worker->job;
    const Steps *steps = ((const Projection *)node->parent->occurrences)->steps;
    Projection *projection = node->occurrences = PUSH_ZEROS(&worker->thread, Projection, 1);
    projection->steps = steps;
    projection->ends = get_ends(&node->parent->extensions[node->index]);
    if (node->step_count < job->query.max_steps)
        projection->reach = steps->time ? compute_constrained_reach(worker, steps, projection->ends)
                                        : compute_unconstrained_reach(worker, projection->ends);
    node->extensions = PUSH(&worker->thread, Extension, 2 * job->item_index.item_count);
    if (job->item_index.has_item_sets)
        add_frequent_extensions(worker, node, projection->ends, true);
    node->i_extension_count = node->extension_count;
    add_frequent_extensions(worker, node, projection->reach, false);
    stack_shrink(&worker->thread, node->extensions,
                 sizeof(Extension) * (size_t)node->extension_count);
}

/* Returns whether the earliest end of a row reaches every step that its later ends reach. */
static bool needs_earliest_end_only(const Job *job) {
    return !job->item_index.has_item_sets && !job->has_max_gap &&
           job->query.gaps.max_span == UNBOUNDED;
}

static void distribute_entries(Thread *thread, const Steps *steps, Entries entries, Bucket *buckets,
                               bool earliest_only) {
    uint32_t *selected = PUSH(thread, uint32_t, entries.count + 1), count = 0;
    for (uint32_t index = 0; index < entries.count; index++) {
        selected[count] = index;
        count += buckets[entries.item[index]].next != NULL;
    }
    for (const uint32_t *index = selected; index < selected + count; index++) {
        Bucket *bucket = &buckets[entries.item[*index]];
        Span span = entries.spans[entries.span[*index]];
        uint32_t step = entries_get_step(steps, &entries, *index);
        *bucket->next =
            (Span){span.row, step, step + 1, {span.origin == NO_ORIGIN ? step : span.origin}};
        bucket->next += !earliest_only | (bucket->last_row != span.row);
        bucket->last_row = span.row;
    }
}

/* Builds the list of ends of the `count` extensions from `first`, by scanning `spans`. */
static void distribute_ends(Worker *worker, const Node *node, Spans spans, Extension *first,
                            int32_t count) {
    Thread *thread = &worker->thread;
    const Steps *steps = ((const Projection *)node->occurrences)->steps;
    Bucket *buckets = get_scratch(worker)->buckets;
    bool earliest_only = needs_earliest_end_only(worker->job);
    size_t total = 0;
    /* Each list has one extra element, because the branchless loop also writes ends that it
     * discards. */
    for (Extension *extension = first; extension < first + count; extension++) {
        if (earliest_only)
            extension->end_count = extension->counts.support + extension->counts.dual;
        total += extension->end_count + 1;
    }
    Span *storage = PUSH(thread, Span, total);
    for (Extension *extension = first; extension < first + count; extension++) {
        assert(!buckets[extension->item].next);
        buckets[extension->item] = (Bucket){extension->ends = storage, UINT32_MAX};
        storage += extension->end_count + 1;
    }
    for (StackMark mark = stack_get_mark(thread); count && spans.count; stack_release(thread, mark))
        distribute_entries(
            thread, steps,
            steps_gather(thread, steps, &spans, steps_get_min_item(worker->job, node)), buckets,
            earliest_only);
    for (Extension *extension = first; extension < first + count; extension++) {
        assert(buckets[extension->item].next == (Span *)extension->ends + extension->end_count);
        buckets[extension->item].next = NULL;
    }
}

static void prepare_node(Worker *worker, Node *node) {
    const Projection *projection = node->occurrences;
    if (matrix_should_build_node(worker, node, projection->scanned_count)) {
        matrix_build(worker, node, projection->steps, projection->ends,
                     get_scratch(worker)->columns);
        node->representation->prepare_node(worker, node);
    } else {
        distribute_ends(worker, node, projection->ends, node->extensions, node->i_extension_count);
        distribute_ends(worker, node, projection->reach, node->extensions + node->i_extension_count,
                        node->extension_count - node->i_extension_count);
    }
}

/* Returns true if `item` does not occur in the row up to `end`. Returns false without checking if
 * that prefix has more than MAX_SCANNED_ITEMS items. */
static bool is_known_absent(const Steps *steps, Span end, int32_t item) {
    uint32_t index = steps_get_item_offset(steps, steps->first_step[end.row / 2]),
             stop = steps_get_item_offset(steps, end.to);
    if (stop - index > MAX_SCANNED_ITEMS)
        return false;
    for (item ^= (int32_t)(end.row & 1); index < stop && steps->item[index] != item; index++) {}
    return index == stop;
}

static bool extension_covers(const Job *job, const Node *node, int32_t b_index, int32_t a_index,
                             bool strictly_before) {
    (void)job;
    Spans a = get_ends(&node->extensions[a_index]), b = get_ends(&node->extensions[b_index]);
    /* Test one row first: it stays in the cache for all siblings of a, unlike their lists of
     * ends. */
    if (is_known_absent(((const Projection *)node->occurrences)->steps, *a.spans,
                        node->extensions[b_index].item))
        return false;
    const Span *other = b.spans, *last = b.spans + b.count - 1;
    for (const Span *end = a.spans; end < a.spans + a.count; end++) {
        while (other < last &&
               (other->row < end->row ||
                (!strictly_before && other->row == end->row && other->from < end->from)))
            other++;
        if (other->row != end->row ||
            (strictly_before ? other->from >= end->from : other->from != end->from))
            return false;
    }
    return true;
}

static const Representation PROJECTIONS = {IN_PROJECTIONS, extend_node, prepare_node,
                                           extension_covers};

/* Writes the `count` + 1 bounds of ranges of the node's extensions with about equally many ends. */
static void split_extensions(const Node *node, int32_t *bounds, int count) {
    int64_t total = 0, preceding = 0;
    for (int32_t i = 0; i < node->extension_count; i++)
        total += node->extensions[i].end_count;
    for (int32_t range = 0, i = 0; range < count; range++) {
        while (preceding * count < total * range)
            preceding += node->extensions[i++].end_count;
        bounds[range] = i;
    }
    bounds[count] = node->extension_count;
}

/* A Task that builds the ends of one range of the root's extensions. `context` is the array of
 * bounds. The ends stay on this worker's stack until the job ends. */
static void distribute_root_ends(Worker *worker, void *context, int index) {
    const Node *root = &worker->job->root;
    const int32_t *bounds = context;
    distribute_ends(worker, root, ((const Projection *)root->occurrences)->reach,
                    root->extensions + bounds[index], bounds[index + 1] - bounds[index]);
}

void projections_init_root(Worker *worker, Node *root) {
    const Job *job = worker->job;
    if (matrix_should_build_root(job)) {
        matrix_build_root(worker, root);
        return;
    }
    Projection *projection = root->occurrences = PUSH_ZEROS(&worker->thread, Projection, 1);
    const Steps *steps = projection->steps = steps_build(worker);
    Spans rows = {PUSH(&worker->thread, Span, job->item_index.rows), 0};
    for (uint32_t row = 0; row < job->database.sequence_count * 2; row++) {
        uint32_t row_end = steps_get_row_end(steps, row);
        Span span = {row, steps->first_step[row / 2], row_end, {steps->time ? NO_ORIGIN : row_end}};
        if (job->item_index.views[row / 2] & (row & 1 ? SECOND_SIDE : FIRST_SIDE) &&
            span.from < span.to)
            rows.spans[rows.count++] = span;
    }
    root->representation = &PROJECTIONS;
    projection->reach = rows;
    /* A shard sets up on one thread. */
    int task_count = job->range_pool ? 1
                                     : (int)min_i64(min_i64(job->limits.threads, MAX_ROOT_TASKS),
                                                    job->item_index.part_count);
    int32_t *bounds = PUSH(&worker->thread, int32_t, task_count + 1);
    split_extensions(root, bounds, task_count);
    thread_pool_run_tasks(worker, distribute_root_ends, bounds, task_count);
}
