/* String interning in a hash table with linear probing. */
#include "text.h"

#include <stdlib.h>
#include <string.h>

static uint64_t compute_hash(uint64_t seed, const char *start, int64_t length) {
    uint64_t hash = seed;
    for (int64_t index = 0; index < length; index++) {
        hash = (hash ^ (uint8_t)start[index]) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    return hash;
}

/* Returns the slot of `word`, or the empty slot where it belongs. */
static int64_t *find_slot(const NameTable *names, Name word) {
    uint64_t mask = (uint64_t)names->capacity * 2 - 1;
    for (uint64_t index = word.hash;; index++) {
        int64_t *slot = &names->slots[index & mask];
        if (!*slot)
            return slot;
        const Name *existing = &names->words[*slot - 1];
        if (existing->hash == word.hash && existing->length == word.length &&
            !memcmp(existing->start, word.start, (size_t)word.length))
            return slot;
    }
}

/* Doubles the capacity and rehashes. Returns false if allocation fails. */
static bool grow_table(NameTable *names) {
    int64_t capacity = max_i64(256, names->capacity * 2);
    Name *words = realloc(names->words, (size_t)capacity * sizeof(Name));
    if (!words)
        return false;
    names->words = words;
    free(names->slots);
    if (!(names->slots = calloc((size_t)capacity * 2, sizeof(int64_t))))
        return false;
    names->capacity = capacity;
    for (int64_t word_index = 0; word_index < names->count; word_index++)
        *find_slot(names, words[word_index]) = word_index + 1;
    return true;
}

int64_t name_table_get_or_insert(NameTable *names, const char *start, int64_t length) {
    if (names->count == names->capacity && !grow_table(names)) {
        names->out_of_memory = true;
        return -1;
    }
    Name word = {start, length, compute_hash(names->seed, start, length)};
    int64_t *slot = find_slot(names, word);
    if (!*slot) {
        names->words[names->count++] = word;
        *slot = names->count;
    }
    return *slot - 1;
}

void name_table_free(NameTable *names) {
    free(names->words);
    free(names->slots);
}
