/* Ranks the patterns of all workers by a parallel sample sort.
 *
 * A sample of the keys gives the splitters of up to 256 partitions. Each worker's entries are
 * classified, then scattered to their partitions in one array, and each partition is sorted by
 * rank.c. Equal keys are always in the same partition.
 */
#include "../search/search.h"

#include <stdlib.h>

enum { MAX_PARTITIONS = 256, MIN_PARTITION_SIZE = 256, SAMPLES_PER_PARTITION = 4 };
enum { INTERLEAVED_SEARCHES = 8 };

/* The distribution of one worker's entries. */
typedef struct {
    uint8_t *partitions;            /* per entry */
    size_t offsets[MAX_PARTITIONS]; /* per partition: the entry count, then the next index in
                                       `ranked` */
} Distribution;

typedef struct {
    int partition_count;               /* a power of two */
    uint64_t min_keys[MAX_PARTITIONS]; /* per partition; the first is unused */
    size_t starts[MAX_PARTITIONS + 1]; /* per partition, in `ranked` */
    SortEntry *ranked;
    Distribution distributions[]; /* per worker */
} SampleSort;

static int compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Sets min_keys from evenly spaced entries of all workers, which have `count` in total. */
static void choose_splitters(const Job *job, SampleSort *sort, int64_t count) {
    uint64_t samples[MAX_PARTITIONS * SAMPLES_PER_PARTITION];
    int64_t sample_count = sort->partition_count * SAMPLES_PER_PARTITION, skipped_count = 0;
    const Worker *source = job->workers;
    for (int64_t i = 0; i < sample_count; i++) {
        int64_t index = count * i / sample_count;
        while (index - skipped_count >= source->buffer.count)
            skipped_count += source++->buffer.count;
        samples[i] = source->buffer.ranked[index - skipped_count].key;
    }
    qsort(samples, (size_t)sample_count, sizeof(uint64_t), compare_keys);
    for (int i = 0; i < sort->partition_count; i++)
        sort->min_keys[i] = samples[i * SAMPLES_PER_PARTITION];
}

/* A Task that finds the partition of each entry of one worker, by branchless binary searches. */
static void classify_entries(Worker *worker, void *context, int source_index) {
    SampleSort *sort = context;
    const PatternBuffer buffer = worker->job->workers[source_index].buffer;
    Distribution *distribution = &sort->distributions[source_index];
    uint8_t *partitions = distribution->partitions =
        heap_resize(&worker->thread, NULL, (size_t)buffer.count);
    for (int64_t start = 0; start < buffer.count; start += INTERLEAVED_SEARCHES) {
        thread_poll(&worker->thread);
        uint64_t keys[INTERLEAVED_SEARCHES];
        size_t found[INTERLEAVED_SEARCHES] = {0};
        for (int i = 0; i < INTERLEAVED_SEARCHES; i++)
            keys[i] = buffer.ranked[min_i64(start + i, buffer.count - 1)].key;
        for (size_t step = (size_t)sort->partition_count / 2; step; step /= 2)
            for (int i = 0; i < INTERLEAVED_SEARCHES; i++)
                found[i] += step & -(size_t)(keys[i] >= sort->min_keys[found[i] + step]);
        for (int i = 0; i < INTERLEAVED_SEARCHES && start + i < buffer.count; i++) {
            partitions[start + i] = (uint8_t)found[i];
            distribution->offsets[found[i]]++;
        }
    }
}

/* A Task that moves the entries of one worker to their partitions. */
static void scatter_entries(Worker *worker, void *context, int source_index) {
    SampleSort *sort = context;
    PatternBuffer *buffer = &worker->job->workers[source_index].buffer;
    Distribution *distribution = &sort->distributions[source_index];
    for (int64_t i = 0; i < buffer->count; i++) {
        thread_poll(&worker->thread);
        sort->ranked[distribution->offsets[distribution->partitions[i]]++] = buffer->ranked[i];
    }
    heap_free(&worker->thread, distribution->partitions);
    heap_free(&worker->thread, buffer->ranked);
    buffer->ranked = NULL;
    buffer->count = 0;
}

/* A Task that sorts one partition. */
static void sort_partition(Worker *worker, void *context, int index) {
    const SampleSort *sort = context;
    SortPartition partition = {sort->ranked + sort->starts[index],
                               sort->starts[index + 1] - sort->starts[index]};
    partition_sort(&worker->thread, partition, worker->job->order);
}

void sample_sort_entries(Worker *worker) {
    const Job *job = worker->job;
    int threads = job->limits.threads;
    int64_t count = job_count_buffered_patterns(job);
    SampleSort *sort = stack_push_zeros(&worker->thread, sizeof(SampleSort) + sizeof(Distribution) *
                                                                                  (size_t)threads);
    sort->partition_count = 1;
    while (sort->partition_count < MAX_PARTITIONS &&
           count >= 2 * sort->partition_count * MIN_PARTITION_SIZE)
        sort->partition_count *= 2;
    if (sort->partition_count > 1)
        choose_splitters(job, sort, count);
    thread_pool_run_tasks(worker, classify_entries, sort, threads);
    size_t next_index = 0;
    for (int partition = 0; partition < sort->partition_count; partition++) {
        for (int i = 0; i < threads; i++) {
            size_t *offset = &sort->distributions[i].offsets[partition], size = *offset;
            *offset = next_index;
            next_index += size;
        }
        sort->starts[partition + 1] = next_index;
    }
    sort->ranked = heap_resize(&worker->thread, NULL, (size_t)count * sizeof(SortEntry));
    thread_pool_run_tasks(worker, scatter_entries, sort, threads);
    thread_pool_run_tasks(worker, sort_partition, sort, sort->partition_count);
    worker->buffer.ranked = sort->ranked;
    worker->buffer.count = count;
}
