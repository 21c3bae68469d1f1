/* Serialization of a ranked pattern list. The format is described in serialize.c. */
#pragma once

#include "../engine.h"

enum { MAX_SHARED_TOKENS = 63 };

/* Returns an upper bound on the bytes that pack_patterns writes. `word_count` is the number of
 * counts per pattern. */
size_t compute_max_packed_size(const Patterns *patterns, int64_t word_count);
/* Serializes `patterns` to `out`. Returns the number of bytes written. */
size_t pack_patterns(const Patterns *patterns, int64_t word_count, uint8_t *out);
/* Deserializes `size` bytes into the preallocated `out`. Returns false unless they encode exactly
 * out->count patterns and `token_count` tokens. */
bool unpack_patterns(const uint8_t *bytes, size_t size, int64_t word_count, int64_t token_count,
                     Patterns *out);

/* Copies `count` tokens to `out`, renumbering the items that occur from 0 in their existing order.
 * `item_map` must be zeroed; it receives each such item's new ID + 1. */
void remap_items(const uint32_t *tokens, int64_t count, uint32_t *item_map, int64_t item_count,
                 uint32_t *out);
