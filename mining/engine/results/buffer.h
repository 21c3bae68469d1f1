/* The buffer that holds patterns from the search to the export.
 *
 *   words:   | support dual both length token token | support dual both length token | ...
 *   ranked:  (key, pattern) sort entries, in rank order after buffer_rank
 *
 * When mining rules, a Rule follows the tokens of each pattern.
 *
 * A key holds the first 64 bits of the sort order, so most comparisons do not read the pattern.
 */
#pragma once

#include "../memory.h"

typedef struct {
    Counts counts;
    uint32_t length;
    uint32_t tokens[];
} Pattern;

typedef struct {
    uint64_t key;
    const Pattern *pattern;
} SortEntry;

typedef struct {
    bool by_balance;
    int count_bits, item_bits;
} SortOrder;

typedef struct {
    uint32_t *words;
    size_t used, capacity;
    int64_t count, max_length; /* patterns; an upper bound on their token counts */
    SortEntry *ranked;
    size_t rule_words; /* 0 unless mining rules */
} PatternBuffer;

/* Partition `index` of `count` equal partitions of the patterns by hash. */
typedef struct {
    uint32_t index, count;
} HashPartition;

static const HashPartition SINGLE_PARTITION = {0, 1};
static const uint64_t HASH_MULTIPLIER = UINT64_C(0x9E3779B97F4A7C15);

static inline bool hash_partition_contains(HashPartition partition, uint32_t hash) {
    return (uint64_t)hash * partition.count >> 32 == partition.index;
}

/* Marks a pattern by overwriting Counts.both, which no comparison uses. The store is atomic because
 * other threads may read it. */
static inline void pattern_mark_redundant(const Pattern *pattern) {
    __atomic_store_n(&((Pattern *)pattern)->counts.both, UINT32_MAX, __ATOMIC_RELAXED);
}

static inline bool pattern_is_redundant(const Pattern *pattern) {
    return __atomic_load_n(&pattern->counts.both, __ATOMIC_RELAXED) == UINT32_MAX;
}

static inline void pattern_prefetch(const Pattern *pattern) {
    __builtin_prefetch(pattern);
    __builtin_prefetch((const char *)pattern + 44); /* the end of a typical pattern */
}

static inline size_t pattern_count_words(size_t length) { return sizeof(Pattern) / 4 + length; }
static inline Rule *pattern_get_rule(const Pattern *pattern) {
    return (Rule *)(pattern->tokens + pattern->length);
}
static inline Counts counts_flip(Counts counts) {
    return (Counts){counts.dual, counts.support, counts.both};
}

/* Writes the dual of `pattern` to `out`. `dual` maps each item to its dual. */
void pattern_flip(const Pattern *pattern, const int32_t *dual, Pattern *out);
/* Returns a negative number if `a` ranks before `b`, a positive number if after, and 0 if they are
 * equal. The order is balance (if `by_balance`), support, length, tokens. */
int pattern_compare(bool by_balance, const Pattern *a, const Pattern *b);
/* Returns a negative number if `a` has the higher balance, a positive number if `b` has, and 0 for
 * a tie. */
int counts_compare_balance(Counts a, Counts b);

static inline size_t buffer_count_record_words(const PatternBuffer *buffer, size_t length) {
    return pattern_count_words(length) + buffer->rule_words;
}

static inline Pattern *buffer_get_first(const PatternBuffer *buffer) {
    return (Pattern *)buffer->words;
}
static inline Pattern *buffer_get_end(const PatternBuffer *buffer) {
    return (Pattern *)(buffer->words + buffer->used);
}
static inline Pattern *buffer_get_next(const PatternBuffer *buffer, const Pattern *pattern) {
    return (Pattern *)((uint32_t *)pattern + buffer_count_record_words(buffer, pattern->length));
}

/* Increases the capacity by at least `word_count` words. */
void buffer_grow(Thread *thread, PatternBuffer *buffer, size_t word_count);

/* Returns space for a pattern of `length` tokens at the end of the buffer. It becomes part of the
 * buffer only with buffer_commit. Pointers to earlier patterns may be invalidated. */
static inline Pattern *buffer_reserve(Thread *thread, PatternBuffer *buffer, size_t length) {
    size_t word_count = buffer_count_record_words(buffer, length);
    if (buffer->used + word_count > buffer->capacity)
        buffer_grow(thread, buffer, word_count);
    return buffer_get_end(buffer);
}

/* Appends the pattern that was written to the space from buffer_reserve. */
static inline void buffer_commit(PatternBuffer *buffer) {
    uint32_t length = buffer_get_end(buffer)->length;
    buffer->used += buffer_count_record_words(buffer, length);
    buffer->max_length = max_i64(buffer->max_length, length);
    assert(buffer->used <= buffer->capacity);
    buffer->count++;
}

/* Rebuilds the buffer from the patterns in `ranked`, and frees the other records and `ranked`
 * itself. */
void buffer_repack(Thread *thread, PatternBuffer *buffer);

/* A slice of `ranked` that holds the correct entries for its ranks, not yet sorted. */
typedef struct {
    SortEntry *entries;
    size_t count;
} SortPartition;

/* Builds `ranked` and sorts it by `order`. Its parallel form is sample_sort.c. */
void buffer_rank(Thread *thread, PatternBuffer *buffer, SortOrder order);
/* Fills `ranked` with one unsorted entry per pattern. */
void buffer_build_entries(Thread *thread, PatternBuffer *buffer, SortOrder order);
/* Sorts the entries of `partition` by `order`. */
void partition_sort(Thread *thread, SortPartition partition, SortOrder order);
/* Sorts `entries` by dual support, then length, then tokens. Overwrites their keys. */
void sort_by_dual(Thread *thread, SortEntry *entries, size_t count, SortOrder order);
/* Sorts `entries` lexicographically by tokens. Overwrites their keys. */
void sort_by_tokens(Thread *thread, SortEntry *entries, size_t count, SortOrder order);
/* Returns whether `pattern` is among the first `count` ranked entries, by binary search. */
bool buffer_contains(const PatternBuffer *buffer, int64_t count, SortOrder order,
                     const Pattern *pattern);

/* Sets Rule.consequent_rows and Rule.rows for every ranked rule. */
void buffer_count_consequents(Thread *thread, PatternBuffer *buffer, const Database *database);

/* Marks the patterns in `partition` that equal another pattern minus one item, across `count`
 * buffers. Call it before ranking. */
void buffers_mark_subpatterns(Thread *thread, const PatternBuffer *buffers, int count,
                              HashPartition partition);
/* Removes the records of marked patterns in place, which invalidates `ranked`. */
void buffer_compact_records(Thread *thread, PatternBuffer *buffer);

/* Marks the ranked patterns that have a superpattern with the same support and dual support. */
void buffer_mark_non_closed(Thread *thread, const PatternBuffer *buffer, SortOrder order);
/* Marks the ranked patterns in `partition` that have a superpattern with at least two more
 * items. */
void buffer_mark_contained(Thread *thread, const PatternBuffer *buffer, SortOrder order,
                           HashPartition partition);
/* Removes the entries of marked patterns from `ranked`, preserving the order. */
void buffer_compact_entries(PatternBuffer *buffer);
/* Returns the first rank after `index` with a different support, or buffer->count. */
int64_t buffer_find_support_end(const PatternBuffer *buffer, int64_t index);
/* Removes from `ranked` each pattern whose dual ranks before it. */
void buffer_merge_duals(Thread *thread, PatternBuffer *buffer, SortOrder order,
                        const int32_t *dual);
