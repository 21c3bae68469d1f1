/* The matrix kernel for AVX-512. detect_best_kernel selects it at run time. */
#include "matrix.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef EMULATE_AVX512
#include "avx512_emulation.h" /* in tests/engine */
#elif defined(__clang__)
#pragma clang attribute push(                                                                      \
    __attribute__((                                                                                \
        target("avx512f,avx512cd,avx512vpopcntdq,vpclmulqdq,pclmul,bmi,bmi2,lzcnt,popcnt"))),      \
    apply_to = function)
#else
#pragma GCC target("avx512f,avx512cd,avx512vpopcntdq,vpclmulqdq,pclmul,bmi,bmi2,lzcnt,popcnt")
#endif

#define REPRESENTATION MATRIX_AVX512
#define bits_extract _pext_u64
#define bits_deposit _pdep_u64
typedef Word Vector __attribute__((vector_size(64)));

static inline Vector vector_count_masked(Vector bits, Vector mask) {
    return (Vector)_mm512_popcnt_epi64((__m512i)(bits & mask));
}
static inline Word vector_sum(Vector lanes) {
    return (Word)_mm512_reduce_add_epi64((__m512i)lanes);
}
static inline Vector vector_fill_to_highest_bit(Vector bits) {
    return (Vector)_mm512_srlv_epi64(_mm512_set1_epi64(-1), _mm512_lzcnt_epi64((__m512i)bits));
}
static inline unsigned vector_get_sign_bits(Vector lanes) {
    return _mm512_cmplt_epi64_mask((__m512i)lanes, _mm512_setzero_si512());
}
static inline Vector vector_compress_lanes(Vector lanes, unsigned lane_mask) {
    return (Vector)_mm512_mask_compress_epi64((__m512i)lanes, (__mmask8)lane_mask, (__m512i)lanes);
}

#ifndef EMULATE_AVX512
#define HAS_VECTOR_PREFIX_XOR
/* A carry-less product with all ones is the prefix XOR. */
static inline Vector vector_compute_prefix_xor(Vector bits) {
    const __m512i ones = _mm512_set1_epi64(-1);
    return (Vector)_mm512_unpacklo_epi64(_mm512_clmulepi64_epi128((__m512i)bits, ones, 0),
                                         _mm512_clmulepi64_epi128((__m512i)bits, ones, 1));
}
#endif

#include "matrix_kernel.h"

#if defined(__clang__) && !defined(EMULATE_AVX512)
#pragma clang attribute pop
#endif
#endif
