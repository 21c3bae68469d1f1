/* The hashes from which games' digests are built. Digests are stored, so no result can change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* String i is bytes[offsets[i]:offsets[i + 1]]. */
typedef struct {
    const uint8_t *bytes;
    const int64_t *offsets;
    int64_t count;
} PackedStrings;

/* Writes to `hashes` the 8-byte BLAKE2b digest (RFC 7693) of `prefix` followed by each of
 * `strings`, or 0 for an empty string. `use_avx512` requires a processor that supports it. */
void hash_strings(const uint8_t *prefix, int64_t prefix_length, const PackedStrings *strings,
                  bool use_avx512, uint64_t *hashes);

/* The columns of `Events` in mining/model/games/events.py. `value` may be NULL. */
typedef struct {
    int64_t game_count;
    const int64_t *offsets;
    const uint8_t *side;
    const int32_t *action;
    const double *time, *value;
} GameEvents;

/* Writes to `sums` the sum of the hashes of each game's events. `action_hashes` has two entries
 * for each action code, one for each side. */
void sum_event_hashes(const GameEvents *events, const uint64_t *action_hashes, uint64_t *sums);
