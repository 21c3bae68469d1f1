/* Counts the rows that contain each rule's consequent (its last step), which lift needs.
 *
 * The consequents form a prefix tree, stored in a hash table keyed by (parent ID, item). A row
 * gains items only where a run begins, so at each such time the tree is traversed along the items
 * that are present.
 */
#include "buffer.h"

typedef struct {
    uint32_t parent_id, item;
    uint32_t rows, last_row; /* rows that contain the prefix, and the last one counted */
    bool has_children;
} PrefixNode;

typedef struct {
    PrefixNode *prefixes; /* element 0 is the empty prefix */
    uint32_t count, *slots;
    int slot_bits;
    uint32_t *pending;    /* traversal stack, one element per prefix */
    int64_t *active_runs; /* run indices, at most one per item */
} ConsequentCounter;

/* Returns the slot of (parent_id, item), or the empty slot where it belongs. */
static uint32_t *find_slot(const ConsequentCounter *counter, uint32_t parent_id, uint32_t item) {
    uint64_t index =
        ((uint64_t)parent_id << 32 | item) * HASH_MULTIPLIER >> (64 - counter->slot_bits);
    for (;; index = (index + 1) & ((UINT64_C(1) << counter->slot_bits) - 1)) {
        const PrefixNode *prefix = &counter->prefixes[counter->slots[index]];
        if (!counter->slots[index] || (prefix->parent_id == parent_id && prefix->item == item))
            return &counter->slots[index];
    }
}

/* Inserts the itemset [tokens, end) and its prefixes. Returns its ID. */
static uint32_t insert_itemset(ConsequentCounter *counter, const uint32_t *tokens,
                               const uint32_t *end) {
    uint32_t prefix_id = 0;
    for (; tokens < end; tokens++) {
        uint32_t item = *tokens & ~SAME_STEP, *slot = find_slot(counter, prefix_id, item);
        if (!*slot) {
            *slot = counter->count++;
            counter->prefixes[*slot] = (PrefixNode){.parent_id = prefix_id, .item = item};
        }
        counter->prefixes[prefix_id].has_children = true;
        prefix_id = *slot;
    }
    return prefix_id;
}

static uint32_t find_last_step(const Pattern *pattern) {
    uint32_t index = pattern->length - 1;
    while (pattern->tokens[index] & SAME_STEP)
        index--;
    return index;
}

static void count_step(ConsequentCounter *counter, const Database *db, int64_t run_count,
                       bool flipped, uint32_t row) {
    uint32_t *next = counter->pending;
    for (*next++ = 0; next > counter->pending;) {
        uint32_t parent_id = *--next;
        for (int64_t i = 0; i < run_count; i++) {
            int32_t item = db->item[counter->active_runs[i]];
            uint32_t prefix_id =
                *find_slot(counter, parent_id, (uint32_t)(flipped ? db->dual[item] : item));
            if (!prefix_id)
                continue;
            PrefixNode *prefix = &counter->prefixes[prefix_id];
            prefix->rows += prefix->last_row != row;
            prefix->last_row = row;
            if (prefix->has_children)
                *next++ = prefix_id;
        }
    }
}

static void count_row(Thread *thread, ConsequentCounter *counter, const Database *db,
                      int64_t sequence, bool flipped, uint32_t row) {
    for (int64_t index = db->offsets[sequence], end = db->offsets[sequence + 1], run_count = 0;
         index < end;) {
        thread_poll(thread);
        int64_t time = db->first[index], kept_count = 0;
        for (int64_t i = 0; i < run_count; i++)
            if (db->last[counter->active_runs[i]] >= time)
                counter->active_runs[kept_count++] = counter->active_runs[i];
        for (run_count = kept_count; index < end && db->first[index] == time; index++)
            counter->active_runs[run_count++] = index;
        count_step(counter, db, run_count, flipped, row);
    }
}

void buffer_count_consequents(Thread *thread, PatternBuffer *buffer, const Database *db) {
    size_t token_count = 1;
    for (int64_t i = 0; i < buffer->count; i++)
        token_count +=
            buffer->ranked[i].pattern->length - find_last_step(buffer->ranked[i].pattern);
    if (token_count >= INT32_MAX)
        thread_fail(thread, OUT_OF_MEMORY);
    StackMark mark = stack_get_mark(thread);
    ConsequentCounter counter = {.prefixes = PUSH(thread, PrefixNode, token_count),
                                 .count = 1,
                                 .slot_bits = 65 - __builtin_clzll(token_count)};
    counter.slots = PUSH_ZEROS(thread, uint32_t, (size_t)1 << counter.slot_bits);
    counter.prefixes[0] = (PrefixNode){0};
    uint32_t *consequent_ids = PUSH(thread, uint32_t, buffer->count), row_count = 0;
    for (int64_t i = 0; i < buffer->count; i++) {
        thread_poll(thread);
        const Pattern *pattern = buffer->ranked[i].pattern;
        consequent_ids[i] = insert_itemset(&counter, pattern->tokens + find_last_step(pattern),
                                           pattern->tokens + pattern->length);
    }
    counter.pending = PUSH(thread, uint32_t, counter.count);
    counter.active_runs = PUSH(thread, int64_t, db->item_count);
    for (int64_t sequence = 0; sequence < db->sequence_count; sequence++) {
        uint8_t views = db->dual && db->views ? db->views[sequence] : FIRST_SIDE;
        for (int side = 0; side < 2; side++)
            if (views >> side & 1)
                count_row(thread, &counter, db, sequence, side, ++row_count);
    }
    for (int64_t i = 0; i < buffer->count; i++) {
        Rule *rule = pattern_get_rule(buffer->ranked[i].pattern);
        rule->consequent_rows = counter.prefixes[consequent_ids[i]].rows;
        rule->rows = row_count;
    }
    stack_release(thread, mark);
}
