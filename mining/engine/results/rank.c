/* Sorts patterns by multikey quicksort. An order is a series of 64-bit keys:
 *
 *   [balance] -> support, length and the first tokens -> [a long length] -> more tokens -> ...
 *
 * Entries are sorted by their first keys, and only tied patterns are read again for the next key.
 */
#include "buffer.h"

#include <string.h>

enum {
    LENGTH_BITS = 6,
    LONG_LENGTH = (1 << LENGTH_BITS) - 1,
    MAX_INSERTION_SORT_SIZE = 12,
    PREFETCH_DISTANCE = 16
};

/* A key position is a token index or one of these negative values. */
enum { KEY_BALANCE = -4, KEY_SUPPORT, KEY_DUAL, KEY_LENGTH };

static int64_t get_first_key_position(SortOrder order) {
    return order.by_balance ? KEY_BALANCE : KEY_SUPPORT;
}
static int count_token_bits(SortOrder order) { return 64 - order.count_bits - LENGTH_BITS; }

/* Packs as many tokens from `index` on as fit into the low `bits` bits. Positions past the end of
 * the pattern are 0. */
static inline uint64_t pack_tokens(const Pattern *pattern, int64_t index, int bits,
                                   SortOrder order) {
    uint64_t key = 0;
    for (; index < pattern->length && bits > order.item_bits; index++) {
        uint64_t token = pattern->tokens[index];
        bits -= order.item_bits + 1;
        key |= ((token >> 31) << order.item_bits | ((token & ~SAME_STEP) + 1)) << bits;
    }
    return key;
}

/* Returns dual / (support + dual) in 0.64 fixed point, which is precise enough to give distinct
 * fractions distinct keys. */
static uint64_t compute_dual_fraction(Counts counts) {
    uint64_t rows = (uint64_t)counts.support + counts.dual, dual = (uint64_t)counts.dual << 32;
    return counts.support ? dual / rows << 32 | (dual % rows << 32) / rows : UINT64_MAX;
}

static inline uint64_t compute_key(const Pattern *pattern, int64_t key_position, SortOrder order) {
    if (key_position >= 0)
        return pack_tokens(pattern, key_position, 64, order);
    if (key_position == KEY_BALANCE)
        return compute_dual_fraction(pattern->counts);
    if (key_position == KEY_LENGTH)
        return pattern->length;
    uint64_t count = key_position == KEY_DUAL ? pattern->counts.dual : ~pattern->counts.support;
    uint64_t head = (count << LENGTH_BITS | (uint64_t)min_i64(pattern->length, LONG_LENGTH))
                    << count_token_bits(order);
    return pattern->length < LONG_LENGTH
               ? head | pack_tokens(pattern, 0, count_token_bits(order), order)
               : head;
}

static int64_t get_next_key_position(const Pattern *pattern, int64_t key_position,
                                     SortOrder order) {
    if (key_position >= 0)
        return key_position + 64 / (order.item_bits + 1);
    if (key_position == KEY_BALANCE)
        return KEY_SUPPORT;
    if (key_position == KEY_LENGTH)
        return 0;
    return pattern->length < LONG_LENGTH ? count_token_bits(order) / (order.item_bits + 1)
                                         : KEY_LENGTH;
}

/* Returns the median of three keys at pseudorandom indices. */
static inline uint64_t choose_pivot(const SortEntry *entries, size_t count) {
    uint64_t keys[3], seed = entries[0].key + count;
    for (int i = 0; i < 3; i++) {
        seed = (seed + 1) * HASH_MULTIPLIER;
        keys[i] = entries[(seed >> 32) * count >> 32].key;
    }
    uint64_t low = keys[0] < keys[1] ? keys[0] : keys[1], high = keys[0] ^ keys[1] ^ low;
    high = high < keys[2] ? high : keys[2];
    return low > high ? low : high;
}

/* Moves the keys below `bound` to the front, without branching. Returns their number. */
static inline size_t partition_entries(SortEntry *entries, size_t count, uint64_t bound) {
    /* Move each entry as one vector: two 8-byte stores would defeat store-to-load forwarding. */
    typedef char EntryVector __attribute__((vector_size(sizeof(SortEntry)), aligned(8), may_alias));
    SortEntry *next = entries;
    for (SortEntry *entry = entries; entry < entries + count; entry++) {
        bool is_low = entry->key < bound;
        EntryVector swapped = *(EntryVector *)entry;
        *(EntryVector *)entry = *(EntryVector *)next;
        *(EntryVector *)next = swapped;
        next += is_low;
    }
    return (size_t)(next - entries);
}

/* Partitions around a pivot. Returns the size of the lower part, or 0 if all keys are equal. */
static inline size_t split_entries(SortEntry *entries, size_t count) {
    uint64_t pivot = choose_pivot(entries, count);
    size_t low = partition_entries(entries, count, pivot);
    return low || pivot == UINT64_MAX ? low : partition_entries(entries, count, pivot + 1) % count;
}

static void sort_by_key(Thread *thread, SortEntry *entries, size_t count) {
    while (count > MAX_INSERTION_SORT_SIZE) {
        thread_poll(thread);
        size_t low = split_entries(entries, count), high = count - low;
        if (!low)
            return;
        /* Recurse only into the smaller part, which bounds the depth. */
        sort_by_key(thread, low < high ? entries : entries + low, low < high ? low : high);
        entries += low < high ? low : 0;
        count = low < high ? high : low;
    }
    for (size_t i = 1; i < count; i++) {
        SortEntry inserted = entries[i];
        size_t index = i;
        for (; index && inserted.key < entries[index - 1].key; index--)
            entries[index] = entries[index - 1];
        entries[index] = inserted;
    }
}

static void set_keys(Thread *thread, SortEntry *entries, size_t count, int64_t key_position,
                     SortOrder order) {
    for (size_t i = 0; i < count; i++) {
        thread_poll(thread);
        pattern_prefetch(
            entries[i + PREFETCH_DISTANCE < count ? i + PREFETCH_DISTANCE : i].pattern);
        entries[i].key = compute_key(entries[i].pattern, key_position, order);
    }
}

static inline size_t find_tie_end(const SortEntry *entries, size_t count, size_t start) {
    size_t end = start + 1;
    while (end < count && entries[end].key == entries[start].key)
        end++;
    return end;
}

/* Sorts entries whose keys are equal up to and including `key_position`. Overwrites their keys. */
static void sort_tied_entries(Thread *thread, SortEntry *entries, size_t count,
                              int64_t key_position, SortOrder order) {
    while (count > 1 && key_position < entries->pattern->length) {
        key_position = get_next_key_position(entries->pattern, key_position, order);
        set_keys(thread, entries, count, key_position, order);
        sort_by_key(thread, entries, count);
        /* A tie among more than half of the entries is handled by this loop, which bounds the
         * recursion depth. */
        size_t majority_start = 0, majority_count = 0;
        for (size_t start = 0, end; start < count; start = end) {
            end = find_tie_end(entries, count, start);
            if (end - start > count / 2)
                majority_start = start, majority_count = end - start;
            else if (end - start > 1)
                sort_tied_entries(thread, entries + start, end - start, key_position, order);
        }
        entries += majority_start;
        count = majority_count;
    }
}

/* Sorts entries whose keys are those at `key_position`, and preserves those keys. */
static void sort_entries(Thread *thread, SortEntry *entries, size_t count, int64_t key_position,
                         SortOrder order) {
    sort_by_key(thread, entries, count);
    for (size_t start = 0, prefetch_index = 1, end; start < count; start = end) {
        end = find_tie_end(entries, count, start);
        if (end - start == 1)
            continue;
        for (prefetch_index = prefetch_index > start ? prefetch_index : start;
             prefetch_index < count && prefetch_index < end + PREFETCH_DISTANCE; prefetch_index++)
            pattern_prefetch(entries[prefetch_index].pattern);
        uint64_t key = entries[start].key;
        sort_tied_entries(thread, entries + start, end - start, key_position, order);
        for (size_t i = start; i < end; i++)
            entries[i].key = key;
    }
}

void sort_by_dual(Thread *thread, SortEntry *entries, size_t count, SortOrder order) {
    set_keys(thread, entries, count, KEY_DUAL, order);
    sort_entries(thread, entries, count, KEY_DUAL, order);
}

void sort_by_tokens(Thread *thread, SortEntry *entries, size_t count, SortOrder order) {
    set_keys(thread, entries, count, 0, order);
    sort_entries(thread, entries, count, 0, order);
}

void buffer_build_entries(Thread *thread, PatternBuffer *buffer, SortOrder order) {
    buffer->ranked = heap_resize(thread, buffer->ranked, (size_t)buffer->count * sizeof(SortEntry));
    const Pattern *pattern = buffer_get_first(buffer);
    for (int64_t i = 0; i < buffer->count; i++, pattern = buffer_get_next(buffer, pattern)) {
        thread_poll(thread);
        buffer->ranked[i] =
            (SortEntry){compute_key(pattern, get_first_key_position(order), order), pattern};
    }
}

void partition_sort(Thread *thread, SortPartition partition, SortOrder order) {
    sort_entries(thread, partition.entries, partition.count, get_first_key_position(order), order);
    for (size_t i = 1; i < partition.count; i++) /* the keys must agree with pattern_compare */
        assert(pattern_compare(order.by_balance, partition.entries[i - 1].pattern,
                               partition.entries[i].pattern) <= 0);
}

void buffer_rank(Thread *thread, PatternBuffer *buffer, SortOrder order) {
    buffer_build_entries(thread, buffer, order);
    partition_sort(thread, (SortPartition){buffer->ranked, (size_t)buffer->count}, order);
}

bool buffer_contains(const PatternBuffer *buffer, int64_t count, SortOrder order,
                     const Pattern *pattern) {
    uint64_t key = compute_key(pattern, get_first_key_position(order), order);
    for (int64_t low = 0, high = count; low < high;) {
        int64_t middle = (low + high) / 2;
        SortEntry other = buffer->ranked[middle];
        int sign = key != other.key ? (key < other.key ? -1 : 1)
                                    : pattern_compare(order.by_balance, pattern, other.pattern);
        if (!sign)
            return true;
        if (sign > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
