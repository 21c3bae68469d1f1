/* The hash pass of MAXIMAL: marks each pattern that equals another pattern minus one item, which
 * covers nearly all non-maximal patterns.
 *
 * A pattern's hash is a polynomial of its tokens, so the hash of each immediate subpattern takes
 * constant time. Each of these is looked up in a hash table of all patterns.
 */
#include "buffer.h"

#include <string.h>

/* Nearly every access misses the cache, so lookups wait in a ring buffer while their memory is
 * prefetched. */
enum { RING_CAPACITY = 32, ADDRESS_BITS = 48 };

/* A pattern's address in the low ADDRESS_BITS bits and a hash fingerprint above. 0 is an empty
 * slot. */
typedef uint64_t Slot;
static const Slot ADDRESS_MASK = (UINT64_C(1) << ADDRESS_BITS) - 1, TOMBSTONE = 1;

typedef struct {
    uint64_t hash;
    const Pattern *pattern;
    uint32_t removed_index;
    Slot *slot; /* where probing starts */
} Lookup;

typedef struct {
    Lookup lookups[RING_CAPACITY];
    uint64_t write_count, read_count;
} RingBuffer;

typedef struct {
    Slot *slots, *zeroed_end; /* probing does not wrap: it passes `size` but not zeroed_end */
    uint64_t size;
    RingBuffer hashed, matched;
} PatternTable;

static Lookup *ring_get_tail(RingBuffer *ring) {
    return &ring->lookups[ring->write_count % RING_CAPACITY];
}
static Lookup ring_pop(RingBuffer *ring) {
    return ring->lookups[ring->read_count++ % RING_CAPACITY];
}
static uint64_t ring_get_size(const RingBuffer *ring) {
    return ring->write_count - ring->read_count;
}

static uint64_t finalize_hash(uint64_t sum) { return (sum ^ sum >> 29) * HASH_MULTIPLIER; }
static Slot get_fingerprint(uint64_t hash) { return (hash | 1) << ADDRESS_BITS; }
static const Pattern *slot_get_pattern(Slot slot) {
    return (Pattern *)(uintptr_t)(slot & ADDRESS_MASK);
}

/* Sets suffix_hashes[i] to the polynomial hash of the tokens from i on. */
static void compute_suffix_hashes(const Pattern *pattern, uint64_t *suffix_hashes) {
    uint64_t sum = suffix_hashes[pattern->length] = 0;
    for (uint32_t i = pattern->length; i--;)
        suffix_hashes[i] = sum = sum * HASH_MULTIPLIER + pattern->tokens[i] + 1;
}

/* Returns SAME_STEP if removing token `index` makes the next token the first of its step, or else
 * 0. */
static uint32_t get_cleared_flag(const Pattern *superpattern, uint32_t index) {
    return index + 1 < superpattern->length
               ? superpattern->tokens[index + 1] & ~superpattern->tokens[index] & SAME_STEP
               : 0;
}

/* Returns whether `subpattern` equals `superpattern` without the token at `removed_index`. */
static bool is_immediate_subpattern(const Pattern *subpattern, const Pattern *superpattern,
                                    uint32_t removed_index) {
    if (subpattern->length + 1 != superpattern->length)
        return false;
    uint32_t difference = 0, cleared_flag = get_cleared_flag(superpattern, removed_index);
    for (uint32_t i = 0; i < subpattern->length; i++)
        difference |= subpattern->tokens[i] ^ superpattern->tokens[i + (i >= removed_index)] ^
                      (i == removed_index ? cleared_flag : 0);
    return !difference;
}

/* Queues a lookup if its hash is in `partition`, and prefetches its slot. Returns whether the ring
 * is full. */
static inline bool enqueue_lookup(PatternTable *table, HashPartition partition, uint64_t sum,
                                  const Pattern *pattern, uint32_t removed_index) {
    uint64_t hash = finalize_hash(sum),
             is_in_partition = hash_partition_contains(partition, (uint32_t)hash);
    Slot *home_slot = table->slots + ((hash >> 32) * table->size >> 32) * is_in_partition;
    __builtin_prefetch(home_slot);
    *ring_get_tail(&table->hashed) = (Lookup){hash, pattern, removed_index, home_slot};
    table->hashed.write_count += is_in_partition;
    return ring_get_size(&table->hashed) == RING_CAPACITY;
}

static inline void insert_next(PatternTable *table) {
    Lookup lookup = ring_pop(&table->hashed);
    while (*lookup.slot)
        lookup.slot++;
    assert(slot_get_pattern((uintptr_t)lookup.pattern) == lookup.pattern);
    *lookup.slot = get_fingerprint(lookup.hash) | (uintptr_t)lookup.pattern;
    if (lookup.slot + 1 == table->zeroed_end)
        *table->zeroed_end++ = 0;
}

static void verify_next(PatternTable *table) {
    Lookup lookup = ring_pop(&table->matched);
    for (Slot *slot = lookup.slot; *slot; slot++)
        if ((*slot & ~ADDRESS_MASK) == get_fingerprint(lookup.hash) &&
            is_immediate_subpattern(slot_get_pattern(*slot), lookup.pattern,
                                    lookup.removed_index)) {
            pattern_mark_redundant(slot_get_pattern(*slot));
            *slot = TOMBSTONE;
            return;
        }
}

static inline void probe_next(PatternTable *table) {
    Lookup lookup = ring_pop(&table->hashed);
    for (; *lookup.slot; lookup.slot++)
        if ((*lookup.slot & ~ADDRESS_MASK) == get_fingerprint(lookup.hash)) {
            __builtin_prefetch(slot_get_pattern(*lookup.slot));
            __builtin_prefetch(slot_get_pattern(*lookup.slot)->tokens + lookup.pattern->length);
            *ring_get_tail(&table->matched) = lookup;
            table->matched.write_count++;
            if (ring_get_size(&table->matched) == RING_CAPACITY)
                verify_next(table);
            return;
        }
}

static void insert_all(Thread *thread, PatternTable *table, const PatternBuffer *buffer,
                       HashPartition partition, uint64_t *suffix_hashes) {
    for (const Pattern *pattern = buffer_get_first(buffer); pattern != buffer_get_end(buffer);
         pattern = buffer_get_next(buffer, pattern)) {
        thread_poll(thread);
        compute_suffix_hashes(pattern, suffix_hashes);
        if (enqueue_lookup(table, partition, suffix_hashes[0], pattern, 0))
            insert_next(table);
    }
    while (ring_get_size(&table->hashed))
        insert_next(table);
}

static void probe_all(Thread *thread, PatternTable *table, const PatternBuffer *buffer,
                      HashPartition partition, uint64_t *suffix_hashes) {
    for (const Pattern *pattern = buffer_get_first(buffer); pattern != buffer_get_end(buffer);
         pattern = buffer_get_next(buffer, pattern)) {
        thread_poll(thread);
        compute_suffix_hashes(pattern, suffix_hashes);
        uint64_t power = 1;
        for (uint32_t i = 0; i < pattern->length; i++, power *= HASH_MULTIPLIER)
            if (enqueue_lookup(table, partition,
                               suffix_hashes[0] - power * (suffix_hashes[i] - suffix_hashes[i + 1] +
                                                           get_cleared_flag(pattern, i)),
                               pattern, i))
                probe_next(table);
    }
    while (ring_get_size(&table->hashed))
        probe_next(table);
    while (ring_get_size(&table->matched))
        verify_next(table);
}

void buffers_mark_subpatterns(Thread *thread, const PatternBuffer *buffers, int count,
                              HashPartition partition) {
    int64_t pattern_count = 0, max_length = 0;
    for (int i = 0; i < count; i++) {
        pattern_count += buffers[i].count;
        max_length = max_i64(max_length, buffers[i].max_length);
    }
    StackMark mark = stack_get_mark(thread);
    PatternTable table = {.size =
                              (uint64_t)min_i64(pattern_count * 4 / partition.count, UINT32_MAX)};
    table.slots = PUSH(thread, Slot, table.size + (size_t)pattern_count + 2);
    table.zeroed_end = table.slots + table.size + 1;
    memset(table.slots, 0, (table.size + 1) * sizeof(Slot));
    uint64_t *suffix_hashes = PUSH(thread, uint64_t, max_length + 1);
    for (int i = 0; i < count; i++)
        insert_all(thread, &table, &buffers[i], partition, suffix_hashes);
    for (int i = 0; i < count; i++)
        probe_all(thread, &table, &buffers[i], partition, suffix_hashes);
    stack_release(thread, mark);
}
