/* The matrix kernel for AVX2. detect_best_kernel selects it at run time. */
#include "matrix.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"))),                \
                             apply_to = function)
#else
#pragma GCC target("avx2,bmi,bmi2,lzcnt,popcnt")
#endif

#define REPRESENTATION MATRIX_AVX2
#define bits_extract _pext_u64
#define bits_deposit _pdep_u64
typedef Word Vector __attribute__((vector_size(32)));

/* A nibble-lookup population count. The low nibble maps to 4 + count and the high nibble to 4 -
 * count, so one sum of absolute differences adds both. Calls with the same `mask` share its
 * preprocessing. */
static inline Vector vector_count_masked(Vector bits, Vector mask) {
    const __m256i four = _mm256_set1_epi8(4);
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const Word low_nibbles = 0x0f0f0f0f0f0f0f0f;
    __m256i lows = _mm256_and_si256((__m256i)bits, (__m256i)(mask & low_nibbles)),
            highs = _mm256_and_si256((__m256i)(bits >> 4), (__m256i)(mask >> 4 & low_nibbles));
    return (Vector)_mm256_sad_epu8(_mm256_shuffle_epi8(_mm256_add_epi8(four, counts), lows),
                                   _mm256_shuffle_epi8(_mm256_sub_epi8(four, counts), highs));
}

static inline Word vector_sum(Vector lanes) { return lanes[0] + lanes[1] + lanes[2] + lanes[3]; }
static inline Vector vector_fill_to_highest_bit(Vector bits) {
    for (int step = 0; step < 6; step++)
        bits |= bits >> (1 << step);
    return bits;
}

static inline unsigned vector_get_sign_bits(Vector lanes) {
    return (unsigned)_mm256_movemask_pd((__m256d)lanes);
}

/* Each hex digit of a permutation is the index of a 32-bit element, least significant first. */
static inline Vector vector_compress_lanes(Vector lanes, unsigned lane_mask) {
    static const int permutations[16] = {0x0,    0x10,     0x32,     0x3210,    0x54,   0x5410,
                                         0x5432, 0x543210, 0x76,     0x7610,    0x7632, 0x763210,
                                         0x7654, 0x765410, 0x765432, 0x76543210};
    __m256i permutation = _mm256_srlv_epi32(_mm256_set1_epi32(permutations[lane_mask]),
                                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return (Vector)_mm256_permutevar8x32_epi32((__m256i)lanes, permutation);
}

#include "matrix_kernel.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
