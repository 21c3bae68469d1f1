#include "hashes.h"

#include <math.h>
#include <string.h>

enum { LANE_COUNT = 8, BLOCK_WORDS = 16, BLOCK_BYTES = 8 * BLOCK_WORDS, ROUND_COUNT = 12 };

/* One 64-bit word of each of LANE_COUNT messages, which are hashed together. */
typedef uint64_t Lanes __attribute__((vector_size(8 * LANE_COUNT)));

typedef struct {
    Lanes state[8], block[BLOCK_WORDS], byte_count, final_mask;
} Hasher;

static const uint64_t INITIAL_STATE[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
/* Depth 1, fanout 1, no key, and a digest of 8 bytes. */
static const uint64_t PARAMETER_WORD = 0x01010008;
static const uint8_t SCHEDULE[10][BLOCK_WORDS] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0}};

#define XOR_ROTATE(target, source, bits)                                                           \
    (work[target] ^= work[source],                                                                 \
     work[target] = work[target] >> (bits) | work[target] << (64 - (bits)))
#define HALF_MIX(a, b, c, d, word_index, first_bits, second_bits)                                  \
    (work[a] += work[b] + hasher->block[schedule[word_index]], XOR_ROTATE(d, a, first_bits),       \
     work[c] += work[d], XOR_ROTATE(b, c, second_bits))
#define MIX(a, b, c, d, word_index)                                                                \
    (HALF_MIX(a, b, c, d, word_index, 32, 24), HALF_MIX(a, b, c, d, (word_index) + 1, 16, 63))

/* Updates `hasher->state` with `hasher->block`. It is inlined once for each instruction set. */
static inline __attribute__((always_inline)) void compress_block(Hasher *hasher) {
    Lanes work[16];
    for (int index = 0; index < 8; index++) {
        work[index] = hasher->state[index];
        work[index + 8] = (Lanes){0} + INITIAL_STATE[index];
    }
    work[12] ^= hasher->byte_count;
    work[14] ^= hasher->final_mask;
    for (int round_index = 0; round_index < ROUND_COUNT; round_index++) {
        const uint8_t *schedule = SCHEDULE[round_index % 10];
        MIX(0, 4, 8, 12, 0);
        MIX(1, 5, 9, 13, 2);
        MIX(2, 6, 10, 14, 4);
        MIX(3, 7, 11, 15, 6);
        MIX(0, 5, 10, 15, 8);
        MIX(1, 6, 11, 12, 10);
        MIX(2, 7, 8, 13, 12);
        MIX(3, 4, 9, 14, 14);
    }
    for (int index = 0; index < 8; index++)
        hasher->state[index] ^= work[index] ^ work[index + 8];
}

static void compress_portable(Hasher *hasher) { compress_block(hasher); }

#if defined(__x86_64__) && !defined(EMULATE_AVX512)
__attribute__((target("avx512f")))
#endif
static void compress_avx512(Hasher *hasher) {
    compress_block(hasher);
}

/* Writes the `length` `bytes`, which start at `position` relative to the block, to its `lane`.
 * Bytes outside the block are ignored. */
static void load_bytes(Hasher *hasher, int lane, const uint8_t *bytes, int64_t length,
                       int64_t position) {
    int64_t end = position + length < BLOCK_BYTES ? position + length : BLOCK_BYTES;
    uint64_t word = 0;
    for (int64_t index = position > 0 ? position : 0; index < end; index++) {
        word |= (uint64_t)bytes[index - position] << 8 * (index & 7);
        if ((index & 7) == 7 || index == end - 1) {
            hasher->block[index >> 3][lane] |= word;
            word = 0;
        }
    }
}

void hash_strings(const uint8_t *prefix, int64_t prefix_length, const PackedStrings *strings,
                  bool use_avx512, uint64_t *hashes) {
    Hasher hasher = {0};
    for (int64_t first = 0; first < strings->count; first += LANE_COUNT) {
        const int64_t *offsets = strings->offsets + first;
        int64_t remaining = strings->count - first;
        int lane_count = remaining < LANE_COUNT ? (int)remaining : LANE_COUNT;
        for (int index = 0; index < 8; index++)
            hasher.state[index] = (Lanes){0} + INITIAL_STATE[index];
        hasher.state[0] ^= PARAMETER_WORD;
        bool has_more_blocks = true;
        for (int64_t start = 0; has_more_blocks; start += BLOCK_BYTES) {
            has_more_blocks = false;
            memset(hasher.block, 0, sizeof hasher.block);
            for (int lane = 0; lane < lane_count; lane++) {
                int64_t length = offsets[lane + 1] - offsets[lane];
                int64_t total = prefix_length + length, end = start + BLOCK_BYTES;
                load_bytes(&hasher, lane, prefix, prefix_length, -start);
                load_bytes(&hasher, lane, strings->bytes + offsets[lane], length,
                           prefix_length - start);
                hasher.byte_count[lane] = (uint64_t)(total < end ? total : end);
                hasher.final_mask[lane] = start < total && total <= end ? UINT64_MAX : 0;
                has_more_blocks |= total > end;
            }
            (use_avx512 ? compress_avx512 : compress_portable)(&hasher);
            for (int lane = 0; lane < lane_count; lane++)
                if (offsets[lane + 1] == offsets[lane])
                    hashes[first + lane] = 0;
                else if (hasher.final_mask[lane])
                    hashes[first + lane] = hasher.state[0][lane];
        }
    }
}

/* As `mix_bits` in mining/model/games/digests.py, of `hash` XOR the bits of `number`. */
static uint64_t mix_number(uint64_t hash, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits ^= hash;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 31) * 0x94D049BB133111EB;
    return bits ^ bits >> 29;
}

/* As `encode_stored_times` in mining/model/games/events.py. */
static double encode_stored_time(double time) {
    return time == -INFINITY ? -1.0 : time == -1.0 ? -0x1.fffffffffffffp-1 : time;
}

void sum_event_hashes(const GameEvents *events, const uint64_t *action_hashes, uint64_t *sums) {
    for (int64_t game = 0; game < events->game_count; game++) {
        uint64_t sum = 0;
        for (int64_t row = events->offsets[game]; row < events->offsets[game + 1]; row++) {
            uint64_t hash = action_hashes[2 * (int64_t)events->action[row] + !!events->side[row]];
            hash = mix_number(hash, encode_stored_time(events->time[row]));
            if (events->value && !isnan(events->value[row]))
                hash = mix_number(hash, events->value[row]);
            sum += hash;
        }
        sums[game] = sum;
    }
}
