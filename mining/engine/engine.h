/* The engine's public interface. Only binding/ depends on Python.
 *
 *   job_create -> job_mine, job_mine_shard or job_merge -> job_get_size -> job_export ->
 * job_destroy
 *
 * After a call returns a Status other than OK, the job may only be destroyed.
 *
 *   job.c              runs the phases of a job on threads
 *   search/            depth-first search, pruning and work distribution
 *   representations/   the three data structures for the occurrences of a pattern
 *   results/           ranking, condensing and serialization of patterns
 *   text/              parsers for sequences, and the pattern formatter
 *   replays/           decoders for StarCraft II replay streams
 *   database.c         validation and normalization of the input
 *   match.c            matching of given patterns against the input
 *   memory.c           allocation under the job's memory budget
 */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Means "no limit". Times are below it, so the sum or difference of two fits in 64 bits. */
#define UNBOUNDED (INT64_C(1) << 61)

/* A pattern is a list of tokens. A token is an item ID, with this flag set if the item is in the
 * same step (itemset) as the previous token. The numeric order of tokens is the lexicographic order
 * of patterns as lists of steps. */
#define SAME_STEP UINT32_C(0x80000000)

typedef enum { OK, STOPPED, OUT_OF_MEMORY, TOO_MANY_PATTERNS, TIME_OVERFLOW } Status;
typedef enum { KEEP_ALL, CLOSED, MAXIMAL } Condense;
/* The instruction set of the bit matrix. AVX2_PEXT is AVX2 with a fast PEXT instruction. */
typedef enum { NO_MATRIX, PORTABLE, AVX2, AVX2_PEXT, AVX512 } Kernel;
/* Bit flags for the two rows of a sided sequence: unchanged, and with every sign flipped. */
enum { FIRST_SIDE = 1, SECOND_SIDE = 2 };
typedef enum { IN_PROJECTIONS = 1, IN_OCCURRENCE_LISTS = 2, IN_MATRIX = 4 } RepresentationBit;

/* A run-length encoded sequence database. Sequence s has the runs in [offsets[s], offsets[s + 1]),
 * sorted by `first`. A run's item occurs at every time in [first, last]. Two runs of one item
 * neither overlap nor are adjacent. */
typedef struct {
    int64_t sequence_count, item_count;
    const int64_t *offsets;
    const int32_t *item;
    const int64_t *first, *last;
    const int32_t *dual;  /* per item; NULL for unsided data */
    const uint8_t *views; /* per sequence, its side flags; NULL means both sides */
} Database;

typedef struct {
    int64_t min_gap, max_gap, max_span;
} Gaps;

typedef struct {
    int64_t min_count, top, min_items, max_items, max_steps;
    Gaps gaps;
    uint64_t required;        /* bits of `groups` that a pattern's items must cover */
    const uint64_t *groups;   /* per item */
    const uint8_t *excluded;  /* per item */
    const int32_t *item_step; /* per item if every item determines its step, else NULL */
    int pooled;               /* min_count applies to support + dual support */
    int by_balance, merge_duals, condense;
    int gospade, merge_runs, kernel;
    int rules; /* report only rules `prefix => last step` that reach min_confidence */
    double min_confidence;
} Query;

typedef struct {
    int threads;
    int64_t max_bytes, max_patterns;
    int64_t failing_allocation; /* for tests: the 1-based allocation that fails, or 0 */
    /* Called on the calling thread at every tick (25 ms). Returning false stops the job. */
    bool (*on_progress)(void *context, double progress);
    void *context;
} Limits;

/* The patterns whose search keys are in [from, to). See search/ranges.c. */
typedef struct {
    int64_t from, to;
} SearchRange;

/* The ranges of a sharded search that are not assigned to a shard. The callbacks run on the calling
 * thread, and returning false stops the job. */
typedef struct {
    bool (*take)(void *context, SearchRange *range); /* an empty range ends the search */
    bool (*is_empty)(void *context, bool *is_empty_out);
    bool (*give)(void *context, SearchRange range); /* returns a suffix of the last range */
    void *context;
} RangePool;

/* The number of sequences that contain a pattern, its dual, and both. */
typedef struct {
    uint32_t support, dual, both;
} Counts;

/* The number of rows that contain a rule, its antecedent (all steps but the last) and its
 * consequent (the last step), and the total. With Database.views all selected rows count; otherwise
 * only the first side's. */
typedef struct {
    uint32_t pattern_rows, antecedent_rows, consequent_rows, rows;
} Rule;

enum { COUNTS_WORDS = sizeof(Counts) / 4, RULE_WORDS = sizeof(Rule) / 4 };

/* A list of patterns in compressed sparse row (CSR) form. */
typedef struct {
    int64_t count;
    uint32_t *counts; /* per pattern, a Counts, followed by a Rule when mining rules */
    int64_t *offsets; /* count + 1 indices into `tokens` */
    uint32_t *tokens;
} Patterns;

/* Returns the number of 32-bit words per pattern in Patterns.counts. */
static inline int64_t query_get_count_words(const Query *query) {
    return COUNTS_WORDS + (query->rules ? RULE_WORDS : 0);
}

typedef struct Job Job;

/* Returns the fastest Kernel that this processor supports. */
Kernel detect_best_kernel(void);
/* Returns whether the offsets, item IDs, duals and time order of `database` are valid. `run_count`
 * is the length of its run arrays. */
bool database_is_valid(const Database *database, int64_t run_count);
/* Returns whether no two runs of one item overlap or are adjacent in a sequence. `ends` is scratch
 * space with one element per item. */
bool database_has_disjoint_runs(const Database *database, int64_t *ends);

/* Sorts each sequence by time and item, and merges overlapping or adjacent intervals of an item, in
 * place. Returns the number of runs, or -1 if allocation fails. */
int64_t join_runs(int64_t sequence_count, int64_t item_count, int64_t *offsets, int32_t *item,
                  int64_t *first, int64_t *last);

/* Replaces each element of `key` with its 1-based occurrence number within its sequence. Returns
 * false if allocation fails. */
bool assign_occurrence_numbers(int64_t sequence_count, int64_t key_count, const int64_t *offsets,
                               int32_t *key);

/* Sets match_flags[sequence][pattern] to the side flags of the rows that contain the pattern.
 * Unless `times` is NULL, writes the step times of the earliest match to times[sequence][side],
 * starting at the pattern's offset. Returns false if allocation fails. */
bool match_patterns(const Database *database, const Patterns *patterns, Gaps gaps,
                    uint8_t *match_flags, int64_t *times);

/* Returns a new job, or NULL if allocation fails. The arrays that the arguments point to must
 * outlive it. */
Job *job_create(const Database *database, const Query *query, const Limits *limits);
/* Searches the whole database, then ranks and condenses the patterns. Returns the job's status. */
Status job_mine(Job *job);
/* Searches ranges from `range_pool` until it yields an empty one, then ranks the patterns. The
 * shards together must cover [0, UNBOUNDED). Returns the job's status. */
Status job_mine_shard(Job *job, const RangePool *range_pool);
/* Combines the `count` results of a query's shards into its final result. Returns the job's
 * status. */
Status job_merge(Job *job, const Patterns *shard_results, int count);
/* Writes the number of patterns and of tokens that job_export will produce. */
void job_get_size(const Job *job, int64_t *pattern_count, int64_t *token_count);
/* Returns the RepresentationBit of each representation that extended a pattern. Counting single
 * items uses none. */
unsigned job_get_representation_bits(const Job *job);
/* Copies the result, in rank order, into `out`, which must have the sizes from job_get_size.
 * Returns the job's status. */
Status job_export(Job *job, Patterns *out);
/* Frees the job and all memory allocated under its budget. */
void job_destroy(Job *job);

/* Forces inlining, so that the function is specialized for its constant arguments. */
#define SPECIALIZED __attribute__((always_inline)) static inline

static inline int64_t min_i64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_i64(int64_t a, int64_t b) { return a > b ? a : b; }
