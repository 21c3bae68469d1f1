/* The phases of a job. Each phase starts its own threads:
 *
 *   search (all workers) -> sort (all) -> condense (all) -> finalize (one)
 *   -> export (up to two)
 *
 * For MAXIMAL, a hash pass between the search and the sort removes most redundant patterns.
 *
 * The calling thread only supervises: it reports progress and forwards a stop request, so a job
 * stops within one tick in any phase. A shard runs one phase for its setup and one per range.
 */
#include "search/search.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TICK_NANOSECONDS = 25 * 1000 * 1000,
    MIN_PARALLEL_EXPORT_PATTERNS = 1 << 15,
    CLAIM_BATCH_SIZE = 4096
};
enum { MAX_HASH_PARTITIONS = 8, PREFETCH_DISTANCE = 24 };

typedef struct {
    void (*work)(Worker *);
    Job *job;
    _Atomic int started_count;
    int finished_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Phase;

static int count_significant_bits(int64_t value) {
    return 64 - __builtin_clzll((uint64_t)value | 1);
}

Job *job_create(const Database *database, const Query *query, const Limits *limits) {
    size_t bytes = sizeof(Worker) * (size_t)limits->threads;
    Job *job = calloc(1, sizeof(Job));
    Worker *workers = aligned_alloc(_Alignof(Worker), bytes);
    if (!job || !workers) {
        free(job);
        free(workers);
        return NULL;
    }
    job->database = *database;
    job->query = *query;
    job->limits = *limits;
    if (query->item_step)
        job->query.max_steps = 1;
    job->order = (SortOrder){query->by_balance, count_significant_bits(database->sequence_count),
                             count_significant_bits(database->item_count)};
    job->mirrored = database->dual && !database->views;
    job->has_max_gap = query->gaps.max_gap < UNBOUNDED;
    job->constrained =
        job->has_max_gap || query->gaps.min_gap > 1 || query->gaps.max_span < UNBOUNDED;
    job->needs_trie_pass = job->has_max_gap || query->rules;
    budget_init(&job->budget, limits);
    pthread_mutex_init(&job->thread_pool.lock, NULL);
    pthread_cond_init(&job->thread_pool.changed, NULL);
    job->workers = memset(workers, 0, bytes);
    for (int i = 0; i < limits->threads; i++) {
        workers[i].job = job;
        workers[i].thread.budget = &job->budget;
        workers[i].buffer.rule_words = query->rules ? RULE_WORDS : 0;
    }
    return job;
}

void job_destroy(Job *job) {
    budget_destroy(&job->budget);
    pthread_mutex_destroy(&job->thread_pool.lock);
    pthread_cond_destroy(&job->thread_pool.changed);
    free(job->workers);
    free(job);
}

static void *run_worker(void *argument) {
    Phase *phase = argument;
    Worker *worker = &phase->job->workers[phase->started_count++];
    if (setjmp(worker->thread.failure_jump)) {
        thread_pool_finish(&phase->job->thread_pool);
    } else {
        stack_push(&worker->thread, 0); /* so that every mark is inside a chunk */
        phase->work(worker);
    }
    pthread_mutex_lock(&phase->lock);
    phase->finished_count++;
    pthread_cond_signal(&phase->changed);
    pthread_mutex_unlock(&phase->lock);
    return NULL;
}

/* Waits for at most one tick. Returns whether all `threads` threads have finished. */
static bool wait_for_tick(Phase *phase, int threads) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += TICK_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_mutex_lock(&phase->lock);
    while (phase->finished_count < threads &&
           !pthread_cond_timedwait(&phase->changed, &phase->lock, &deadline)) {}
    bool is_done = phase->finished_count == threads;
    pthread_mutex_unlock(&phase->lock);
    return is_done;
}

/* If the range pool is empty, splits the current range and gives the suffix to the pool. Returns
 * false if a callback stopped the job. */
static bool refill_range_pool(Job *job) {
    const RangePool *range_pool = job->range_pool;
    bool is_empty;
    if (!range_pool->is_empty(range_pool->context, &is_empty))
        return false;
    SearchRange suffix = is_empty ? range_split(job) : (SearchRange){0};
    return suffix.from == suffix.to || range_pool->give(range_pool->context, suffix);
}

static void traverse_range(Worker *worker);

/* Runs `work` on `threads` threads, reporting progress until they finish. Does nothing after a
 * failure. Returns the job's status. */
static Status run_phase(Job *job, void (*work)(Worker *), int threads) {
    if (job->budget.status != OK)
        return job->budget.status;
    Phase phase = {work, job, 0, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    job->thread_pool.finished = false;
    pthread_t handles[threads];
    int running_count = 0;
    while (running_count < threads &&
           !pthread_create(&handles[running_count], NULL, run_worker, &phase))
        running_count++;
    if (running_count < threads)
        budget_fail(&job->budget, OUT_OF_MEMORY);
    while (!wait_for_tick(&phase, running_count)) {
        double progress = 0;
        job->ticks++;
        for (int i = 0; i < job->limits.threads; i++)
            progress += job->workers[i].progress;
        if (job->budget.status == OK && !job->limits.on_progress(job->limits.context, progress))
            budget_fail(&job->budget, STOPPED);
        if (job->budget.status == OK && work == traverse_range && !refill_range_pool(job))
            budget_fail(&job->budget, STOPPED);
    }
    while (running_count--)
        pthread_join(handles[running_count], NULL);
    return job->budget.status;
}

/* Worker 0 traverses the current range from the root, and the others steal work. */
static void traverse_range(Worker *worker) {
    Job *job = worker->job;
    if (worker == job->workers) {
        search_traverse_range(worker);
        thread_pool_finish(&job->thread_pool);
    } else {
        thread_pool_steal_work(worker, NULL);
    }
}

/* Returns whether this job runs the final condensing pass. A shard leaves it to the merge, because
 * a pattern from another shard can make any of its patterns redundant. */
static bool should_condense(const Job *job) { return job->query.condense && !job->range_pool; }

static void build_entries(Worker *worker) {
    if (worker->job->query.condense == MAXIMAL)
        buffer_compact_records(&worker->thread, &worker->buffer);
    buffer_build_entries(&worker->thread, &worker->buffer, worker->job->order);
}

/* MAXIMAL defers build_entries until mark_subpatterns has run on all buffers. */
static void build_entries_unless_maximal(Worker *worker) {
    if (worker->job->query.condense != MAXIMAL)
        build_entries(worker);
}

static void run_search(Worker *worker) {
    if (worker == worker->job->workers)
        search_init_root(worker);
    traverse_range(worker);
    build_entries_unless_maximal(worker);
}

static int64_t get_pattern_count(const Job *job) { return job->workers[0].buffer.count; }

/* Returns the number of hash partitions. Each one scans all patterns, so the count is capped. */
static int count_hash_partitions(const Job *job) {
    return job_count_buffered_patterns(job) > CLAIM_BATCH_SIZE
               ? (int)min_i64(job->limits.threads, MAX_HASH_PARTITIONS)
               : 1;
}

/* Worker 0 sorts all entries into its buffer, and the others run its tasks. */
static void sort_all_entries(Worker *worker) {
    Job *job = worker->job;
    if (worker == job->workers) {
        sample_sort_entries(worker);
        job->gathered_count = get_pattern_count(job);
        thread_pool_finish(&job->thread_pool);
    } else {
        thread_pool_steal_work(worker, NULL);
    }
}

/* Marks non-closed patterns. Workers claim batches that end at a change of support. */
static void mark_non_closed(Worker *worker) {
    Job *job = worker->job;
    const PatternBuffer *buffer = &job->workers[0].buffer;
    for (;;) {
        pthread_mutex_lock(&job->thread_pool.lock);
        int64_t start = job->claimed_count,
                last_index = min_i64(start + CLAIM_BATCH_SIZE, buffer->count) - 1;
        if (start < buffer->count)
            job->claimed_count = buffer_find_support_end(buffer, last_index);
        PatternBuffer batch = {.ranked = buffer->ranked + start,
                               .count = job->claimed_count - start};
        pthread_mutex_unlock(&job->thread_pool.lock);
        if (!batch.count)
            return;
        buffer_mark_non_closed(&worker->thread, &batch, job->order);
    }
}

static HashPartition get_hash_partition(const Worker *worker) {
    return (HashPartition){(uint32_t)(worker - worker->job->workers),
                           (uint32_t)count_hash_partitions(worker->job)};
}

static void mark_subpatterns(Worker *worker) {
    const Job *job = worker->job;
    PatternBuffer *buffers = PUSH(&worker->thread, PatternBuffer, job->limits.threads);
    for (int i = 0; i < job->limits.threads; i++)
        buffers[i] = job->workers[i].buffer;
    buffers_mark_subpatterns(&worker->thread, buffers, job->limits.threads,
                             get_hash_partition(worker));
}

static void mark_contained(Worker *worker) {
    Job *job = worker->job;
    buffer_mark_contained(&worker->thread, &job->workers[0].buffer, job->order,
                          get_hash_partition(worker));
}

/* Removes marked patterns, applies `top` and max_patterns, completes the rules, and computes
 * job->token_count. */
static void finalize_result(Worker *worker) {
    Job *job = worker->job;
    const Query *query = &job->query;
    Thread *thread = &worker->thread;
    PatternBuffer *buffer = &worker->buffer;
    if (should_condense(job)) {
        buffer_compact_entries(buffer);
        if (query->merge_duals && job->mirrored)
            buffer_merge_duals(thread, buffer, job->order, job->database.dual);
    }
    if (should_condense(job) || !query->condense) {
        buffer->count = min_i64(buffer->count, query->top);
        if (get_pattern_count(job) > job->limits.max_patterns)
            thread_fail(thread, TOO_MANY_PATTERNS);
    }
    if (query->rules && !job->shard_results)
        buffer_count_consequents(thread, buffer, &job->database);
    if (buffer->count < job->gathered_count) {
        for (int64_t i = 0; i < buffer->count; i++)
            job->token_count += buffer->ranked[i].pattern->length;
        return;
    }
    /* No pattern was removed, so the token count is the used words minus the per-record
     * overhead. */
    job->token_count = -get_pattern_count(job) * (int64_t)buffer_count_record_words(buffer, 0);
    for (int i = 0; i < job->limits.threads; i++)
        job->token_count += (int64_t)job->workers[i].buffer.used;
}

/* Runs `fill_buffers` and all later phases except the export. Returns the job's status. */
static Status run_phases(Job *job, void (*fill_buffers)(Worker *)) {
    int threads = job->limits.threads;
    bool is_maximal = job->query.condense == MAXIMAL;
    run_phase(job, fill_buffers, threads);
    if (is_maximal) {
        run_phase(job, mark_subpatterns, count_hash_partitions(job));
        run_phase(job, build_entries, threads);
    }
    run_phase(job, sort_all_entries,
              job_count_buffered_patterns(job) > CLAIM_BATCH_SIZE ? threads : 1);
    if (should_condense(job) && !is_maximal)
        run_phase(job, mark_non_closed, threads);
    else if (should_condense(job) && job->needs_trie_pass)
        run_phase(job, mark_contained, count_hash_partitions(job));
    run_phase(job, finalize_result, 1);
    return job->budget.status;
}

Status job_mine(Job *job) { return run_phases(job, run_search); }

Status job_mine_shard(Job *job, const RangePool *range_pool) {
    job->range_pool = range_pool;
    job->needs_trie_pass = true;
    job->range = (SearchRange){UNBOUNDED, UNBOUNDED};
    run_phase(job, search_init_root, 1);
    /* Descending to a range costs a fraction of the setup time, so splitting a short-lived node
     * does not pay off. */
    job->min_split_age_ticks = job->ticks * 2 / 3;
    while (job->budget.status == OK) {
        if (!range_pool->take(range_pool->context, &job->range))
            return STOPPED;
        if (job->range.from == job->range.to)
            return run_phases(job, build_entries_unless_maximal);
        job->max_visited_key = job->range.from;
        job->initial_range_width = job->range.to - job->range.from;
        job->path_length = 0;
        run_phase(job, traverse_range, job->limits.threads);
    }
    return job->budget.status;
}

/* Copies this worker's subset of job->shard_results into its buffer. */
static void load_shard_results(Worker *worker) {
    Job *job = worker->job;
    for (int64_t shard = worker - job->workers; shard < job->shard_result_count;
         shard += job->limits.threads) {
        const Patterns *patterns = &job->shard_results[shard];
        for (int64_t i = 0; i < patterns->count; i++) {
            thread_poll(&worker->thread);
            size_t length = (size_t)(patterns->offsets[i + 1] - patterns->offsets[i]);
            Pattern *pending = buffer_reserve(&worker->thread, &worker->buffer, length);
            const uint32_t *counts = patterns->counts + i * query_get_count_words(&job->query);
            *pending = (Pattern){*(const Counts *)counts, (uint32_t)length};
            if (job->query.rules)
                *pattern_get_rule(pending) = *(const Rule *)(counts + COUNTS_WORDS);
            memcpy(pending->tokens, patterns->tokens + patterns->offsets[i],
                   length * sizeof(uint32_t));
            buffer_commit(&worker->buffer);
        }
    }
    build_entries_unless_maximal(worker);
}

Status job_merge(Job *job, const Patterns *shard_results, int count) {
    job->shard_results = shard_results;
    job->shard_result_count = count;
    job->needs_trie_pass = true;
    return run_phases(job, load_shard_results);
}

void job_get_size(const Job *job, int64_t *pattern_count, int64_t *token_count) {
    *pattern_count = get_pattern_count(job);
    *token_count = job->token_count;
}

unsigned job_get_representation_bits(const Job *job) {
    unsigned representation_bits = 0;
    for (int i = 0; i < job->limits.threads; i++)
        representation_bits |= job->workers[i].representation_bits;
    return representation_bits;
}

static int count_export_threads(const Job *job) {
    return job->limits.threads > 1 && get_pattern_count(job) > MIN_PARALLEL_EXPORT_PATTERNS ? 2 : 1;
}

/* Copies patterns to job->out. Worker 0 writes from the front and worker 1 from the back, so
 * neither needs precomputed offsets. */
static void export_patterns(Worker *worker) {
    Job *job = worker->job;
    Patterns *out = job->out;
    bool forward = worker == job->workers;
    const SortEntry *ranked = job->workers[0].buffer.ranked;
    int64_t middle = out->count / count_export_threads(job), direction = forward ? 1 : -1;
    int64_t token_offset = forward ? 0 : job->token_count, i = forward ? 0 : out->count - 1;
    for (int64_t remaining = forward ? middle : out->count - middle; remaining;
         remaining--, i += direction) {
        thread_poll(&worker->thread);
        pattern_prefetch(
            ranked[remaining > PREFETCH_DISTANCE ? i + direction * PREFETCH_DISTANCE : i].pattern);
        const Pattern *pattern = ranked[i].pattern;
        uint32_t *counts = out->counts + i * query_get_count_words(&job->query);
        *(Counts *)counts = pattern->counts;
        if (job->query.rules)
            *(Rule *)(counts + COUNTS_WORDS) = *pattern_get_rule(pattern);
        out->offsets[i] = forward ? token_offset : token_offset - pattern->length;
        memcpy(out->tokens + out->offsets[i], pattern->tokens,
               (size_t)pattern->length * sizeof(uint32_t));
        token_offset += direction * pattern->length;
        assert(0 <= token_offset && token_offset <= job->token_count);
    }
}

Status job_export(Job *job, Patterns *out) {
    assert(job->budget.status == OK && out->count == get_pattern_count(job));
    job->out = out;
    out->offsets[out->count] = job->token_count;
    return run_phase(job, export_patterns, count_export_threads(job));
}
