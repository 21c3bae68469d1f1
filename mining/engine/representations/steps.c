/* Expands runs into steps. See steps.h. */
#include "steps.h"

#include <string.h>

enum { MAX_GATHERED_SPANS = 128, COPY_CHUNK_ITEMS = 16 };
_Static_assert(MAX_GATHERED_SPANS <= UINT8_MAX + 1, "Entries.span has one byte per entry");

typedef struct {
    int32_t item;
    uint32_t first, last; /* step indices within the sequence */
    int64_t time;
} StepRun;

/* Writes the relevant runs of a sequence to `out`, its step count to *length and its compressed
 * time span to *duration. Returns the number of runs. */
static size_t compress_runs(const Job *job, int64_t sequence, StepRun *out, uint32_t *length,
                            int64_t *duration) {
    const Database *db = &job->database;
    TimeCompressor steps = {0}, times = time_compressor_create(job);
    size_t count = 0;
    for (int64_t index = db->offsets[sequence]; index < db->offsets[sequence + 1]; index++) {
        int32_t item = job->item_index.to_internal_id[db->item[index]];
        int64_t first = db->first[index], last = db->last[index];
        if (item < 0)
            continue;
        if (job->query.item_step)
            first = last = 0;
        uint32_t step = (uint32_t)time_compressor_add_run(&steps, first, last);
        int64_t time = job->constrained ? time_compressor_add_run(&times, first, last) : 0;
        out[count++] = (StepRun){item, step, step + (uint32_t)(last - first), time};
    }
    *length = (uint32_t)time_compressor_get_length(&steps);
    *duration = time_compressor_get_length(&times);
    return count;
}

static void reverse_run(StepRun *run, uint32_t length, int64_t duration) {
    *run = (StepRun){run->item, length - 1 - run->last, length - 1 - run->first,
                     duration - 1 - run->time - (run->last - run->first)};
}

/* Sorts the items of each step in descending order with two counting sorts: by item, then by
 * step. */
static void sort_items(Worker *worker, const Steps *steps, uint32_t step_count) {
    Thread *thread = &worker->thread;
    StackMark mark = stack_get_mark(thread);
    int32_t item_count = worker->job->item_index.item_count;
    uint32_t entry_count = steps->first_item[step_count],
             *end = PUSH_ZEROS(thread, uint32_t, item_count + 1);
    uint32_t *steps_by_item = PUSH(thread, uint32_t, entry_count),
             *next = PUSH(thread, uint32_t, step_count);
    for (uint32_t index = 0; index < entry_count; index++)
        end[steps->item[index] + 1]++;
    for (int32_t item = 0; item < item_count; item++)
        end[item + 1] += end[item];
    for (uint32_t step = 0; step < step_count; step++) {
        next[step] = steps->first_item[step + 1];
        for (uint32_t index = steps->first_item[step]; index < next[step]; index++)
            steps_by_item[end[steps->item[index]]++] = step;
    }
    for (uint32_t index = 0, item = 0; index < entry_count; item++)
        for (thread_poll(thread); index < end[item]; index++)
            steps->item[--next[steps_by_item[index]]] = (int32_t)item;
    stack_release(thread, mark);
}

/* Returns the number of items and of steps in the parts before `part_index`. */
static DatabasePart sum_preceding_parts(const Job *job, int part_index) {
    DatabasePart total = {0};
    for (int i = 0; i < part_index; i++) {
        total.item_count += job->item_index.parts[i].item_count;
        total.step_count += job->item_index.parts[i].step_count;
    }
    return total;
}

/* A Task that fills a part of the Steps `context` for data without itemsets or time constraints,
 * where items are only copied. */
static void fill_single_item_steps(Worker *worker, void *context, int part_index) {
    const Job *job = worker->job;
    const Database db = job->database;
    const Steps *steps = context;
    DatabasePart part = job->item_index.parts[part_index];
    int32_t *next = steps->item + sum_preceding_parts(job, part_index).item_count,
            *part_end = next + part.item_count;
    int64_t direction = job->item_index.backward ? -1 : 1;
    for (int64_t sequence = part.from; sequence < part.to; sequence++) {
        thread_poll(&worker->thread);
        steps->first_step[sequence] = (uint32_t)(next - steps->item);
        int64_t start = db.offsets[sequence],
                end = job->item_index.views[sequence] ? db.offsets[sequence + 1] : start;
        /* The branchless store also writes pruned items, so it must stop before the next part. */
        for (int64_t remaining_runs = end - start, index = direction < 0 ? end - 1 : start;
             remaining_runs-- && next < part_end; index += direction) {
            int32_t item = *next = job->item_index.to_internal_id[db.item[index]];
            next += item >= 0;
            for (int64_t time = db.first[index]; time < db.last[index] && item >= 0; time++)
                *next++ = item;
        }
    }
    assert(next == part_end);
}

/* A Task that fills a part of the Steps `context`. */
static void fill_steps(Worker *worker, void *context, int part_index) {
    const Job *job = worker->job;
    const Database *db = &job->database;
    Thread *thread = &worker->thread;
    const Steps *steps = context;
    DatabasePart part = job->item_index.parts[part_index],
                 preceding = sum_preceding_parts(job, part_index);
    int64_t max_runs = 0;
    for (int64_t sequence = part.from; sequence < part.to; sequence++)
        max_runs = max_i64(max_runs, db->offsets[sequence + 1] - db->offsets[sequence]);
    StackMark mark = stack_get_mark(thread);
    StepRun *runs = PUSH(thread, StepRun, max_runs);
    uint32_t step_count = preceding.step_count, item_count = preceding.item_count;
    for (int64_t sequence = part.from; sequence < part.to; sequence++) {
        thread_poll(thread);
        steps->first_step[sequence] = step_count;
        if (!job->item_index.views[sequence])
            continue;
        uint32_t length, *first_item = steps->first_item + step_count;
        int64_t duration;
        StepRun *end = runs + compress_runs(job, sequence, runs, &length, &duration);
        /* Counting sort: count each step's items, take prefix sums, then fill each step from its
         * end. */
        memset(first_item, 0, (size_t)length * sizeof(uint32_t));
        for (StepRun *run = runs; run < end; run++) {
            if (job->item_index.backward)
                reverse_run(run, length, duration);
            for (uint32_t step = run->first; step <= run->last; step++)
                first_item[step]++;
        }
        for (uint32_t step = 0; step < length; step++)
            first_item[step] = item_count += first_item[step];
        for (const StepRun *run = runs; run < end; run++)
            for (uint32_t step = run->first; step <= run->last; step++) {
                steps->item[--first_item[step]] = run->item;
                if (steps->step)
                    steps->step[first_item[step]] = step_count + step;
                if (steps->time)
                    steps->time[step_count + step] = run->time + step - run->first;
            }
        step_count += length;
    }
    assert(item_count == preceding.item_count + part.item_count &&
           step_count == preceding.step_count + part.step_count);
    stack_release(thread, mark);
}

const Steps *steps_build(Worker *worker) {
    const Job *job = worker->job;
    const ItemIndex *item_index = &job->item_index;
    Thread *thread = &worker->thread;
    if (item_index->entry_count >= INT32_MAX)
        thread_fail(thread, OUT_OF_MEMORY);
    DatabasePart total = sum_preceding_parts(job, item_index->part_count);
    assert(item_index->has_item_sets || total.item_count == total.step_count);
    Steps *steps = PUSH_ZEROS(thread, Steps, 1);
    steps->first_step = PUSH(thread, uint32_t, job->database.sequence_count + 1);
    steps->first_step[job->database.sequence_count] = total.step_count;
    steps->item = PUSH(thread, int32_t, total.item_count + COPY_CHUNK_ITEMS);
    if (!item_index->has_item_sets && !job->constrained) {
        thread_pool_run_tasks(worker, fill_single_item_steps, steps, item_index->part_count);
        return steps;
    }
    steps->first_item = PUSH(thread, uint32_t, total.step_count + 1);
    steps->first_item[total.step_count] = total.item_count;
    steps->step = item_index->has_item_sets ? PUSH(thread, uint32_t, total.item_count) : NULL;
    steps->time = job->constrained ? PUSH(thread, int64_t, total.item_count) : NULL;
    thread_pool_run_tasks(worker, fill_steps, steps, item_index->part_count);
    if (job->query.item_step)
        sort_items(worker, steps, total.step_count);
    if (!item_index->has_item_sets)
        steps->first_item = NULL;
    return steps;
}

Entries steps_gather(Thread *thread, const Steps *steps, Spans *remaining, int32_t min_item) {
    typedef uint32_t Uint32x4 __attribute__((vector_size(16), aligned(4), may_alias));
    thread_poll(thread);
    uint32_t count = (uint32_t)min_i64((int64_t)remaining->count, MAX_GATHERED_SPANS), total = 0;
    uint32_t *index_offsets = PUSH(thread, uint32_t, count), ends[MAX_GATHERED_SPANS];
    const Span *spans = remaining->spans;
    *remaining = (Spans){remaining->spans + count, remaining->count - count};
    for (uint32_t i = 0; i < count; i++) {
        assert(spans[i].from < spans[i].to &&
               spans[i].to <= steps_get_row_end(steps, spans[i].row));
        uint32_t from = steps_get_item_offset(steps, spans[i].from),
                 to = steps_get_item_offset(steps, spans[i].to), index = from;
        __builtin_prefetch(steps->item + from);
        __builtin_prefetch(steps->item + from + COPY_CHUNK_ITEMS - 1);
        if (steps->step) {
            __builtin_prefetch(steps->step + from);
            __builtin_prefetch(steps->step + to - 1);
        }
        for (; min_item && index < to && steps->item[index] >= min_item; index++) {}
        index_offsets[i] = from - total;
        ends[i] = total += (min_item ? index : to) - from;
    }
    uint32_t *item = PUSH(thread, uint32_t, total + COPY_CHUNK_ITEMS);
    uint8_t *span = PUSH(thread, uint8_t, total + COPY_CHUNK_ITEMS);
    /* Copy whole chunks. The next span overwrites the excess. */
    for (uint32_t i = 0, index = 0; i < count; index = ends[i++]) {
        const int32_t *from = steps->item + (index + index_offsets[i]);
        Uint32x4 flip = (Uint32x4){0} + (spans[i].row & 1);
        for (size_t to = index; to < ends[i]; to += COPY_CHUNK_ITEMS, from += COPY_CHUNK_ITEMS) {
            for (size_t k = 0; k < COPY_CHUNK_ITEMS; k += 4)
                *(Uint32x4 *)(item + to + k) = *(const Uint32x4 *)(from + k) ^ flip;
            memset(span + to, (int)i, COPY_CHUNK_ITEMS);
        }
    }
    return (Entries){spans, total, (int32_t *)item, span, index_offsets};
}
