/* GO-SPADE (Leleu, Rigotti, Boulicaut and Euvrard, 2003): generalized occurrence lists.
 *
 * A list holds the intervals of consecutive times at which a pattern can end, so its size is
 * proportional to runs, not steps. A position is row << time_bits | time, which makes each join a
 * merge of two sorted lists:
 *
 *   ends of P     [---]      [-]
 *   reach of P     [-------]  [-----]        its ends, shifted by the gaps
 *   list of x    [---]   [------]
 *   P with x      [--]       [-]             equality join: ends and x
 *   P then x       [-]   [-]  [-]            temporal join: reach and x
 *
 * Within a prefix class, the list of x is that of a sibling. Under max_gap it is the item's own.
 *
 * Under max_span each interval has an Origin: the latest match that ends at t begins at min(t -
 * lag, cap). This is non-decreasing along a row, so where two reaches overlap the later one takes
 * precedence.
 */
#include "../search/search.h"

#include <string.h>

typedef struct {
    int64_t first, last;
} Interval;

typedef struct {
    int64_t lag, cap;
} Origin;

typedef struct {
    Interval *intervals;
    Origin *origins; /* NULL without max_span */
    size_t count;
} OccurrenceList;

static int count_time_bits(const Job *job) {
    return __builtin_clzll((uint64_t)job->database.sequence_count * 2 + 1) - 3;
}

static OccurrenceList list_allocate(Worker *worker, size_t capacity) {
    bool has_max_span = worker->job->query.gaps.max_span < UNBOUNDED;
    Origin *origins = has_max_span ? PUSH(&worker->thread, Origin, capacity) : NULL;
    return (OccurrenceList){PUSH(&worker->thread, Interval, capacity), origins, 0};
}

/* Returns the positions that can follow `ends` under the gap and span constraints. */
static OccurrenceList compute_reach(Worker *worker, const OccurrenceList *ends) {
    Gaps gaps = worker->job->query.gaps;
    int64_t time_mask = (INT64_C(1) << count_time_bits(worker->job)) - 1;
    OccurrenceList reach = list_allocate(worker, ends->count);
    for (size_t i = 0; i < ends->count; i++) {
        Interval end = ends->intervals[i];
        Interval next = {end.first + gaps.min_gap,
                         min_i64(end.last + gaps.max_gap, end.first | time_mask)};
        Interval *previous = reach.count ? &reach.intervals[reach.count - 1] : NULL;
        if (reach.origins) {
            Origin origin = ends->origins[i];
            origin =
                (Origin){origin.lag + gaps.min_gap, min_i64(origin.cap, end.last - origin.lag)};
            next.last =
                origin.lag > gaps.max_span ? -1 : min_i64(next.last, origin.cap + gaps.max_span);
            reach.origins[reach.count] = origin;
        }
        if (next.first > next.last)
            continue;
        if (previous && next.first <= previous->last) {
            if (!reach.origins) {
                previous->last = next.last;
                continue;
            }
            previous->last = next.first - 1;
        }
        reach.intervals[reach.count++] = next;
    }
    return reach;
}

/* Appends the intersection of `left` and `right` to `out`. Returns its row counts. */
static Counts join_lists(const OccurrenceList *left, const OccurrenceList *right, int row_shift,
                         OccurrenceList *out) {
    RowCounter row_counter = {0};
    for (size_t left_index = 0, right_index = 0;
         left_index < left->count && right_index < right->count;) {
        Interval a = left->intervals[left_index], b = right->intervals[right_index];
        Interval intersection = {max_i64(a.first, b.first), min_i64(a.last, b.last)};
        if (intersection.first <= intersection.last) {
            assert(intersection.first >> row_shift == intersection.last >> row_shift);
            assert(!out->count || out->intervals[out->count - 1].last < intersection.first);
            if (out->origins)
                out->origins[out->count] = left->origins[left_index];
            out->intervals[out->count++] = intersection;
            row_counter_add(&row_counter, (uint32_t)(intersection.first >> row_shift));
        }
        left_index += a.last <= b.last;
        right_index += b.last <= a.last;
    }
    return row_counter_get_counts(row_counter);
}

/* Returns an upper bound on the counts of a join, at a much lower cost: the rows in which `right`
 * ends no earlier than `earliest`. It is exact for a temporal join without max_gap or max_span. */
static Counts compute_count_bound(const int64_t *earliest, const OccurrenceList *right,
                                  int row_shift) {
    uint64_t rows = 0; /* even rows in the low half, odd rows in the high */
    int64_t previous_row = -1;
    for (size_t i = right->count; i--;) {
        int64_t last = right->intervals[i].last, row = last >> row_shift;
        rows += (uint64_t)((row != previous_row) & (last >= earliest[row])) << (row & 1) * 32;
        previous_row = row;
    }
    return (Counts){(uint32_t)rows, (uint32_t)(rows >> 32), 0};
}

/* Returns the per-row array for the first position of the left list. Between joins its elements are
 * greater than every position. */
static int64_t *get_earliest_positions(Worker *worker) {
    size_t bytes = (size_t)worker->job->database.sequence_count * 2 * sizeof(int64_t);
    if (!worker->scratch)
        worker->scratch = memset(heap_resize(&worker->thread, NULL, bytes), 0x7f, bytes);
    return worker->scratch;
}

/* Joins `left` with each candidate, and appends the frequent results to the node's extensions. */
static void join_candidates(Worker *worker, Node *node, const OccurrenceList *left,
                            Candidates candidates, int32_t skipped_item) {
    const Job *job = worker->job;
    Thread *thread = &worker->thread;
    int row_shift = count_time_bits(job);
    int64_t *earliest = get_earliest_positions(worker);
    for (size_t i = left->count; i--;)
        earliest[left->intervals[i].first >> row_shift] = left->intervals[i].first;
    for (int32_t i = candidates.from; i < candidates.to; i++) {
        const Extension *other = &candidates.node->extensions[i];
        thread_poll(thread);
        const OccurrenceList *right = other->ends;
        if (other->item == skipped_item ||
            !is_frequent(job, compute_count_bound(earliest, right, row_shift)))
            continue;
        StackMark mark = stack_get_mark(thread);
        OccurrenceList *joined = PUSH(thread, OccurrenceList, 1);
        *joined = list_allocate(worker, left->count + right->count);
        Counts counts = join_lists(left, right, row_shift, joined);
        assert(counts.support <= compute_count_bound(earliest, right, row_shift).support &&
               counts.dual <= compute_count_bound(earliest, right, row_shift).dual);
        if (is_frequent(job, counts)) {
            stack_shrink(thread, joined->intervals, joined->count * sizeof(Interval));
            node->extensions[node->extension_count++] =
                (Extension){.item = other->item, .counts = counts, .ends = joined};
        } else {
            stack_release(thread, mark);
        }
    }
    for (size_t i = 0; i < left->count; i++)
        earliest[left->intervals[i].first >> row_shift] = INT64_MAX;
}

static void extend_node(Worker *worker, Node *node) {
    const OccurrenceList *ends = node->parent->extensions[node->index].ends;
    Candidates i_candidates = get_i_candidates(worker->job, node->parent, node->index),
               s_candidates = get_s_candidates(worker->job, node->parent, node->index);
    node->extensions = PUSH(&worker->thread, Extension,
                            count_candidates(i_candidates) + count_candidates(s_candidates));
    if (count_candidates(i_candidates))
        join_candidates(worker, node, ends, i_candidates, node->item);
    node->i_extension_count = node->extension_count;
    if (count_candidates(s_candidates)) {
        OccurrenceList reach = compute_reach(worker, ends);
        join_candidates(worker, node, &reach, s_candidates, -1);
    }
}

/* Does nothing: the joins have already built the children's lists. */
static void prepare_node(Worker *worker, Node *node) { (void)worker, (void)node; }

static bool extension_covers(const Job *job, const Node *node, int32_t b_index, int32_t a_index,
                             bool strictly_before) {
    const OccurrenceList *a = node->extensions[a_index].ends, *b = node->extensions[b_index].ends;
    const Interval *other = b->intervals, *last = b->intervals + b->count - 1;
    int64_t time_mask = (INT64_C(1) << count_time_bits(job)) - 1;
    for (const Interval *end = a->intervals; end < a->intervals + a->count; end++) {
        int64_t start = strictly_before ? end->first & ~time_mask : end->first;
        while (other < last && other->last < start)
            other++;
        if (other->last < start ||
            (strictly_before ? other->first >= end->first
                             : other->first > end->first || other->last < end->last))
            return false;
    }
    return true;
}

static const Representation OCCURRENCE_LISTS = {IN_OCCURRENCE_LISTS, extend_node, prepare_node,
                                                extension_covers};

/* Appends every run to its item's list. If a list has no storage, only counts its intervals. */
static void append_runs(Worker *worker, OccurrenceList *lists) {
    const Job *job = worker->job;
    const Database *db = &job->database;
    for (int64_t row = 0; row < db->sequence_count * 2; row++) {
        thread_poll(&worker->thread);
        if (!(job->item_index.views[row / 2] & (row & 1 ? SECOND_SIDE : FIRST_SIDE)))
            continue;
        TimeCompressor compressor = time_compressor_create(job);
        for (int64_t index = db->offsets[row / 2]; index < db->offsets[row / 2 + 1]; index++) {
            int32_t item = job->item_index.to_internal_id[db->item[index]];
            if (item < 0)
                continue;
            OccurrenceList *list = &lists[item ^ (row & 1)];
            int64_t first = row << count_time_bits(job), length = 1;
            if (!job->query.item_step) {
                first += time_compressor_add_run(&compressor, db->first[index], db->last[index]);
                length += db->last[index] - db->first[index];
            }
            /* Plain SPADE has one occurrence for each step of a run. */
            int64_t width = job->query.merge_runs ? length : 1;
            if (!list->intervals)
                list->count += (size_t)(length / width);
            for (int64_t end = first + length; list->intervals && first < end; first += width) {
                if (list->origins)
                    list->origins[list->count] = (Origin){0, UNBOUNDED};
                list->intervals[list->count++] = (Interval){first, first + width - 1};
            }
        }
    }
}

void occurrence_lists_init_root(Worker *worker, Node *root) {
    const Job *job = worker->job;
    if (job->item_index.max_row_length >> count_time_bits(job))
        thread_fail(&worker->thread, TIME_OVERFLOW);
    if (!job->query.merge_runs && job->item_index.entry_count >= INT32_MAX)
        thread_fail(&worker->thread, OUT_OF_MEMORY);
    OccurrenceList *lists = PUSH_ZEROS(&worker->thread, OccurrenceList, job->item_index.item_count);
    append_runs(worker, lists);
    for (int32_t item = 0; item < job->item_index.item_count; item++)
        lists[item] = list_allocate(worker, lists[item].count);
    append_runs(worker, lists);
    for (int32_t i = 0; i < root->extension_count; i++)
        root->extensions[i].ends = &lists[root->extensions[i].item];
    root->representation = &OCCURRENCE_LISTS;
}
