/* The matrix kernel in portable C. */
#include "matrix.h"

#include <string.h>

#define REPRESENTATION MATRIX_PORTABLE
typedef Word Vector;

static inline Vector vector_count_masked(Vector bits, Vector mask) {
    return (Vector)__builtin_popcountll(bits & mask);
}
static inline Word vector_sum(Vector lanes) { return lanes; }
static inline Vector vector_fill_to_highest_bit(Vector bits) {
    return bits ? ~(Word)0 >> __builtin_clzll(bits) : 0;
}
static inline unsigned vector_get_sign_bits(Vector lanes) { return (unsigned)(lanes >> 63); }
static inline Vector vector_compress_lanes(Vector lanes, unsigned lane_mask) {
    return (void)lane_mask, lanes;
}

static inline Word bits_extract(Word bits, Word mask) {
    Word packed = 0;
    for (bits &= mask; bits; bits &= bits - 1)
        packed |= (Word)1 << __builtin_popcountll(mask & ((bits & -bits) - 1));
    return packed;
}

static inline Word bits_deposit(Word bits, Word mask) {
    Word spread = 0;
    for (; mask && bits; mask &= mask - 1, bits >>= 1)
        spread |= mask & -mask & -(bits & 1);
    return spread;
}

#include "matrix_kernel.h"
