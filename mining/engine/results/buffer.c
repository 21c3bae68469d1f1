/* Pattern storage and comparison. See buffer.h. */
#include "buffer.h"

#include <string.h>

void pattern_flip(const Pattern *pattern, const int32_t *dual, Pattern *out) {
    out->counts = counts_flip(pattern->counts);
    out->length = pattern->length;
    for (uint32_t i = 0, step = 0; i < pattern->length; i++) {
        if (!(pattern->tokens[i] & SAME_STEP))
            step = i;
        uint32_t item = (uint32_t)dual[pattern->tokens[i] & ~SAME_STEP], index = i;
        for (; index > step && (out->tokens[index - 1] & ~SAME_STEP) > item; index--)
            out->tokens[index] = out->tokens[index - 1] | SAME_STEP;
        out->tokens[index] = index > step ? item | SAME_STEP : item;
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int counts_compare_balance(Counts a, Counts b) {
    return COMPARE((uint64_t)b.support * a.dual, (uint64_t)a.support * b.dual);
}

static int tokens_compare(const Pattern *a, const Pattern *b) {
    for (uint32_t i = 0; i < a->length && i < b->length; i++)
        if (a->tokens[i] != b->tokens[i])
            return COMPARE(a->tokens[i], b->tokens[i]);
    return COMPARE(a->length, b->length);
}

int pattern_compare(bool by_balance, const Pattern *a, const Pattern *b) {
    int order = by_balance ? counts_compare_balance(a->counts, b->counts) : 0;
    if (order)
        return order;
    if (a->counts.support != b->counts.support)
        return COMPARE(b->counts.support, a->counts.support);
    if (a->length != b->length)
        return COMPARE(a->length, b->length);
    return tokens_compare(a, b);
}

void buffer_grow(Thread *thread, PatternBuffer *buffer, size_t word_count) {
    size_t capacity = buffer->capacity + buffer->capacity / 4 + word_count + 4096;
    buffer->words = heap_resize(thread, buffer->words, capacity * sizeof(uint32_t));
    buffer->capacity = capacity;
}

void buffer_compact_records(Thread *thread, PatternBuffer *buffer) {
    Pattern *end = buffer_get_end(buffer);
    buffer->used = 0;
    buffer->count = 0;
    for (Pattern *pattern = buffer_get_first(buffer), *next; pattern != end; pattern = next) {
        thread_poll(thread);
        next = buffer_get_next(buffer, pattern);
        if (!pattern_is_redundant(pattern)) {
            memmove(buffer_get_end(buffer), pattern,
                    buffer_count_record_words(buffer, pattern->length) * sizeof(uint32_t));
            buffer_commit(buffer);
        }
    }
}

void buffer_repack(Thread *thread, PatternBuffer *buffer) {
    PatternBuffer packed = {.rule_words = buffer->rule_words};
    for (int64_t i = 0; i < buffer->count; i++) {
        thread_poll(thread);
        const Pattern *pattern = buffer->ranked[i].pattern;
        memcpy(buffer_reserve(thread, &packed, pattern->length), pattern,
               buffer_count_record_words(buffer, pattern->length) * sizeof(uint32_t));
        buffer_commit(&packed);
    }
    heap_free(thread, buffer->words);
    heap_free(thread, buffer->ranked);
    *buffer = packed;
}
