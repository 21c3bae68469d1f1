/* The initial scan of the database. It selects the relevant sequences and items, renumbers the
 * items, computes the root's extensions, and chooses the direction of pattern growth.
 *
 * Required items get the lowest IDs, and the others follow by increasing support. An itemset grows
 * only by higher IDs, so the branches with the most candidates have the fewest rows, and branches
 * that cannot gain a required item are pruned immediately.
 */
#include "search.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_PART_RUNS = 1 << 14, MAX_PARTS = 32 };

typedef struct {
    uint64_t key;
    int32_t item;
} ItemKey;

TimeCompressor time_compressor_create(const Job *job) {
    Gaps gaps = job->query.gaps;
    int64_t max_time_gap = gaps.min_gap - 1;
    if (gaps.max_gap < UNBOUNDED)
        max_time_gap = max_i64(max_time_gap, gaps.max_gap);
    if (gaps.max_span < UNBOUNDED)
        max_time_gap = max_i64(max_time_gap, gaps.max_span);
    return (TimeCompressor){.max_time_gap = max_time_gap};
}

/* Returns the side flags of a sequence, or 0 if neither of its rows covers the required groups. */
static uint8_t get_relevant_sides(const Job *job, int64_t sequence) {
    const Database *db = &job->database;
    const Query *query = &job->query;
    /* A rule's antecedent is also counted in sequences that lack the required items. */
    uint64_t first_side = query->rules ? 0 : query->required, second_side = first_side;
    for (int64_t index = db->offsets[sequence];
         index < db->offsets[sequence + 1] && first_side && second_side; index++) {
        first_side &= ~query->groups[db->item[index]];
        if (db->dual)
            second_side &= ~query->groups[db->dual[db->item[index]]];
    }
    if (first_side && second_side)
        return 0;
    return !db->dual ? FIRST_SIDE : db->views ? db->views[sequence] : FIRST_SIDE | SECOND_SIDE;
}

/* Divides the sequences into parts. The division does not depend on the thread count. A part has at
 * least item_count runs on average, which bounds the cost of a worker's counters. */
static void split_database(Worker *worker) {
    const Database *db = &worker->job->database;
    ItemIndex *item_index = &worker->job->item_index;
    int64_t count = db->offsets[db->sequence_count] / max_i64(MIN_PART_RUNS, db->item_count);
    count = max_i64(1, min_i64(count, MAX_PARTS));
    item_index->part_count = (int)count;
    item_index->parts = PUSH(&worker->thread, DatabasePart, count);
    for (int64_t i = 0; i < count; i++)
        item_index->parts[i] = (DatabasePart){.from = db->sequence_count * i / count,
                                              .to = db->sequence_count * (i + 1) / count};
}

static inline void add_run(ItemCounter *counter, uint32_t row, int64_t first, int64_t last) {
    row_counter_add(&counter->row_counter, row);
    counter->occurrence_count += (uint32_t)(last - first + 1);
}

/* A Task that sets the views of a part and counts its items. `context` is an array of each worker's
 * counters, which are NULL until their first use. */
static void count_part_items(Worker *worker, void *context, int part_index) {
    Job *job = worker->job;
    const Database db = job->database;
    ItemCounter **slot = (ItemCounter **)context + (worker - job->workers);
    ItemCounter *counters = *slot =
        *slot ? *slot : PUSH_ZEROS(&worker->thread, ItemCounter, db.item_count);
    DatabasePart part = job->item_index.parts[part_index];
    for (int64_t sequence = part.from; sequence < part.to; sequence++) {
        thread_poll(&worker->thread);
        uint8_t views = job->item_index.views[sequence] = get_relevant_sides(job, sequence);
        int64_t start = db.offsets[sequence], end = db.offsets[sequence + 1];
        for (int64_t index = start; index < end && views & FIRST_SIDE; index++)
            add_run(&counters[db.item[index]], (uint32_t)sequence * 2, db.first[index],
                    db.last[index]);
        for (int64_t index = start; index < end && views & SECOND_SIDE; index++)
            add_run(&counters[db.dual[db.item[index]]], (uint32_t)sequence * 2 + 1, db.first[index],
                    db.last[index]);
    }
}

/* Returns a counter for each item of the database, and fills ItemIndex.views. */
static const ItemCounter *count_items(Worker *worker) {
    Job *job = worker->job;
    ItemCounter **counters = PUSH_ZEROS(&worker->thread, ItemCounter *, job->limits.threads),
                *totals = NULL;
    job->item_index.views = PUSH(&worker->thread, uint8_t, job->database.sequence_count);
    thread_pool_run_tasks(worker, count_part_items, counters, job->item_index.part_count);
    for (int i = 0; i < job->limits.threads; i++) {
        for (int64_t item = 0; totals && counters[i] && item < job->database.item_count; item++) {
            ItemCounter *total = &totals[item], added = counters[i][item];
            total->row_counter.rows[0] += added.row_counter.rows[0];
            total->row_counter.rows[1] += added.row_counter.rows[1];
            total->row_counter.both += added.row_counter.both;
            total->occurrence_count += added.occurrence_count;
        }
        totals = totals ? totals : counters[i];
    }
    return totals;
}

/* Returns whether `item` is frequent and, on at least one side, not excluded. */
static bool is_relevant_item(const Job *job, const ItemCounter *counters, int32_t item) {
    const uint8_t *excluded = job->query.excluded;
    return is_frequent(job, row_counter_get_counts(counters[item].row_counter)) &&
           (!excluded[item] || (job->mirrored && !excluded[job->database.dual[item]]));
}

static int compare_item_keys(const void *left, const void *right) {
    const ItemKey *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->item - b->item;
}

static void assign_internal_ids(Worker *worker, const ItemCounter *counters) {
    Job *job = worker->job;
    Thread *thread = &worker->thread;
    const Database *db = &job->database;
    ItemIndex *item_index = &job->item_index;
    ItemKey *order = PUSH(thread, ItemKey, db->item_count);
    int32_t count = 0;
    for (int32_t item = 0; item < db->item_count; item++) {
        int32_t dual = db->dual ? db->dual[item] : item;
        if (dual < item ||
            !(is_relevant_item(job, counters, item) || is_relevant_item(job, counters, dual)))
            continue;
        uint64_t groups = job->query.groups[item] | job->query.groups[dual];
        uint64_t rows =
            (uint64_t)counters[item].row_counter.rows[0] + counters[dual].row_counter.rows[0];
        order[count++] = (ItemKey){(uint64_t)__builtin_popcountll(~groups) << 40 | rows, item};
    }
    qsort(order, (size_t)count, sizeof(ItemKey), compare_item_keys);

    item_index->item_count = db->dual ? count * 2 : count;
    item_index->to_internal_id =
        memset(PUSH(thread, int32_t, db->item_count), -1, (size_t)db->item_count * sizeof(int32_t));
    item_index->to_external_id = PUSH(thread, int32_t, item_index->item_count);
    item_index->groups = PUSH(thread, uint64_t, item_index->item_count);
    item_index->excluded = PUSH(thread, bool, item_index->item_count);
    job->root.extensions = PUSH(thread, Extension, item_index->item_count);
    for (int32_t internal_id = 0; internal_id < item_index->item_count; internal_id++) {
        int32_t item = order[db->dual ? internal_id / 2 : internal_id].item;
        if (db->dual && internal_id & 1)
            item = db->dual[item];
        item_index->to_internal_id[item] = internal_id;
        item_index->to_external_id[internal_id] = item;
        item_index->groups[internal_id] = job->query.groups[item];
        item_index->excluded[internal_id] = job->query.excluded[item];
        int32_t dual = db->dual ? db->dual[item] : item;
        item_index->has_asymmetric_filters |=
            job->query.groups[item] != job->query.groups[dual] ||
            job->query.excluded[item] != job->query.excluded[dual];
        if (is_relevant_item(job, counters, item))
            job->root.extensions[job->root.extension_count++] =
                (Extension){.item = internal_id,
                            .counts = row_counter_get_counts(counters[item].row_counter),
                            .end_count = counters[item].occurrence_count};
    }
}

/* A Task that fills the statistics of a part, and its elements of ItemIndex.lengths. */
static void compute_part_statistics(Worker *worker, void *context, int part_index) {
    (void)context;
    const Job *job = worker->job;
    const Database db = job->database;
    const ItemIndex item_index = job->item_index;
    const TimeCompressor empty_compressor = time_compressor_create(job);
    DatabasePart part = item_index.parts[part_index];
    for (int64_t sequence = part.from; sequence < part.to; sequence++) {
        thread_poll(&worker->thread);
        int row_count = !!(item_index.views[sequence] & FIRST_SIDE) +
                        !!(item_index.views[sequence] & SECOND_SIDE);
        int64_t start = db.offsets[sequence], end = row_count ? db.offsets[sequence + 1] : start;
        int64_t entry_count = 0, step_count = 0;
        TimeCompressor compressor = empty_compressor;
        for (int64_t index = start; index < end; index++) {
            if (item_index.to_internal_id[db.item[index]] < 0)
                continue;
            int64_t first = db.first[index], last = db.last[index],
                    first_new_time = compressor.started ? max_i64(first, compressor.end) : first;
            part.has_item_sets |= first < first_new_time;
            step_count += max_i64(0, last + 1 - first_new_time);
            time_compressor_add_run(&compressor, first, last);
            entry_count = min_i64(entry_count + last - first + 1, INT32_MAX);
        }
        int64_t length = time_compressor_get_length(&compressor);
        if (job->query.item_step)
            length = step_count = entry_count > 0;
        item_index.lengths[sequence] = (uint32_t)length;
        part.rows += row_count;
        part.item_count += (uint32_t)entry_count;
        part.step_count += (uint32_t)step_count;
        part.entry_count = min_i64(part.entry_count + entry_count * row_count, UNBOUNDED);
        part.max_row_length = max_i64(part.max_row_length, length);
    }
    item_index.parts[part_index] = part;
}

static void compute_row_statistics(Worker *worker) {
    Job *job = worker->job;
    ItemIndex *item_index = &job->item_index;
    item_index->lengths = PUSH(&worker->thread, uint32_t, job->database.sequence_count);
    thread_pool_run_tasks(worker, compute_part_statistics, NULL, item_index->part_count);
    for (const DatabasePart *part = item_index->parts;
         part < item_index->parts + item_index->part_count; part++) {
        item_index->rows += part->rows;
        item_index->entry_count = min_i64(item_index->entry_count + part->entry_count, UNBOUNDED);
        item_index->max_row_length = max_i64(item_index->max_row_length, part->max_row_length);
        item_index->has_item_sets |= part->has_item_sets;
    }
    if (job->query.item_step) {
        item_index->max_row_length = 1;
        item_index->has_item_sets = true;
    }
}

/* Returns whether frequent items tend to occur early, from a sample of about 1024 sequences. If so,
 * patterns grow backward: starting with rare items leaves fewer rows in each projection. */
static bool has_frequent_items_early(const Job *job, const ItemCounter *counters) {
    const Database *db = &job->database;
    double weighted_position = 0;
    for (int64_t sequence = 0; sequence < db->sequence_count;
         sequence += db->sequence_count / 1024 + 1) {
        int64_t start = db->offsets[sequence],
                end = job->item_index.views[sequence] ? db->offsets[sequence + 1] : start;
        for (int64_t index = start; index < end; index++)
            weighted_position += counters[db->item[index]].row_counter.rows[0] *
                                 (((double)(index - start) + 0.5) / (double)(end - start) - 0.5);
    }
    return weighted_position < 0;
}

void item_index_build(Worker *worker) {
    split_database(worker);
    const ItemCounter *counters = count_items(worker);
    assign_internal_ids(worker, counters);
    compute_row_statistics(worker);
    worker->job->item_index.backward = has_frequent_items_early(worker->job, counters);
}
