/* Marks the patterns that another pattern in the buffer makes redundant.
 *
 * The search prunes most redundant patterns and never one that belongs in the result, so the buffer
 * contains a superpattern of each redundant pattern in it.
 *
 * Patterns that can make each other redundant are inserted into a trie. Each unmarked pattern then
 * traverses the trie and marks its subpatterns.
 */
#include "trie.h"

#include <string.h>

enum { PREFETCH_DISTANCE = 8 };

static SortEntry *copy_entries(Thread *thread, const SortEntry *entries, size_t count) {
    return memcpy(PUSH(thread, SortEntry, count), entries, count * sizeof(SortEntry));
}

/* Hashes the first two tokens, so that partitions duplicate only the top levels of the trie. */
static bool is_in_partition(const Pattern *pattern, HashPartition partition) {
    uint64_t prefix = (uint64_t)pattern->tokens[0] << 32 | pattern->tokens[pattern->length > 1];
    return hash_partition_contains(partition, (uint32_t)(prefix * HASH_MULTIPLIER >> 32));
}

/* Marks the members in `partition` that have a superpattern in `members` with at least
 * `min_extra_items` more items. Members are processed in reverse, which skips the most traversals
 * if the longest are last. */
static void condense_group(Thread *thread, const SortEntry *members, size_t member_count,
                           SortOrder order, uint32_t min_extra_items, HashPartition partition) {
    StackMark mark = stack_get_mark(thread);
    SortEntry *partition_entries = PUSH(thread, SortEntry, member_count);
    size_t count = 0;
    uint32_t min_length = UINT32_MAX, max_length = 0;
    for (size_t i = 0; i < member_count; i++) {
        __builtin_prefetch(
            members[i + PREFETCH_DISTANCE < member_count ? i + PREFETCH_DISTANCE : i].pattern);
        uint32_t length = members[i].pattern->length;
        min_length = length < min_length ? length : min_length;
        max_length = length > max_length ? length : max_length;
        partition_entries[count] = members[i];
        count += is_in_partition(members[i].pattern, partition);
    }
    if (count && min_length + min_extra_items <= max_length) {
        sort_by_tokens(thread, partition_entries, count, order);
        Trie trie = trie_build(thread, partition_entries, count, max_length);
        for (size_t i = member_count; i--;) {
            thread_poll(thread);
            __builtin_prefetch(members[i ? i - 1 : i].pattern);
            const Pattern *superpattern = members[i].pattern;
            if (!pattern_is_redundant(superpattern) &&
                superpattern->length >= min_length + min_extra_items)
                trie_mark_contained(&trie, superpattern, min_extra_items);
        }
    }
    stack_release(thread, mark);
}

void buffer_mark_contained(Thread *thread, const PatternBuffer *buffer, SortOrder order,
                           HashPartition partition) {
    StackMark mark = stack_get_mark(thread);
    size_t count = (size_t)buffer->count;
    SortEntry *entries = copy_entries(thread, buffer->ranked, count);
    sort_by_tokens(thread, entries, count, order); /* improves cache locality */
    condense_group(thread, entries, count, order, 2, partition);
    stack_release(thread, mark);
}

/* Patterns with equal counts are adjacent in both rank orders. */
int64_t buffer_find_support_end(const PatternBuffer *buffer, int64_t index) {
    uint32_t support = buffer->ranked[index].pattern->counts.support;
    while (++index < buffer->count && buffer->ranked[index].pattern->counts.support == support) {}
    return index;
}

/* Marks the non-closed patterns among entries of equal support, comparing only those of equal dual
 * support. */
static void mark_non_closed(Thread *thread, const SortEntry *ranked, size_t count,
                            SortOrder order) {
    StackMark mark = stack_get_mark(thread);
    SortEntry *entries = copy_entries(thread, ranked, count);
    sort_by_dual(thread, entries, count, order);
    for (size_t start = 0, end = 0; start < count; start = end) {
        uint32_t dual = entries[start].pattern->counts.dual;
        while (end < count && entries[end].pattern->counts.dual == dual)
            end++;
        if (end - start > 1)
            condense_group(thread, entries + start, end - start, order, 1, SINGLE_PARTITION);
    }
    stack_release(thread, mark);
}

void buffer_mark_non_closed(Thread *thread, const PatternBuffer *buffer, SortOrder order) {
    for (int64_t index = 0, end; index < buffer->count; index = end)
        if ((end = buffer_find_support_end(buffer, index)) - index > 1)
            mark_non_closed(thread, buffer->ranked + index, (size_t)(end - index), order);
}

void buffer_compact_entries(PatternBuffer *buffer) {
    int64_t count = 0;
    for (int64_t i = 0; i < buffer->count; i++) {
        __builtin_prefetch(
            buffer->ranked[min_i64(i + 4 * PREFETCH_DISTANCE, buffer->count - 1)].pattern);
        buffer->ranked[count] = buffer->ranked[i];
        count += !pattern_is_redundant(buffer->ranked[i].pattern);
    }
    buffer->count = count;
}

/* Of a pattern and its dual, the one to keep ranks first in both rank orders. */
void buffer_merge_duals(Thread *thread, PatternBuffer *buffer, SortOrder order,
                        const int32_t *dual) {
    for (int64_t i = buffer->count; i--;) {
        thread_poll(thread);
        const Pattern *pattern = buffer->ranked[i].pattern;
        if (pattern->counts.support > pattern->counts.dual)
            continue;
        StackMark mark = stack_get_mark(thread);
        Pattern *flipped = stack_push(thread, pattern_count_words(pattern->length) * 4);
        pattern_flip(pattern, dual, flipped);
        if (buffer_contains(buffer, i, order, flipped))
            pattern_mark_redundant(pattern);
        stack_release(thread, mark);
    }
    buffer_compact_entries(buffer);
}
