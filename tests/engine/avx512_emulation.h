/* Scalar versions of the AVX-512 intrinsics that matrix_avx512.c uses, for `make portability`.
 * Included after <immintrin.h>, which supplies the types and the BMI2 intrinsics. */
#pragma GCC target("avx2,bmi,bmi2,lzcnt,popcnt")

typedef unsigned long long EmulatedLane;
enum { EMULATED_LANE_COUNT = 8 };

/* Defines a function whose result has `expression` in each lane `i`. */
#define DEFINE_LANEWISE(name, parameters, expression)                                              \
    static inline __m512i name parameters {                                                        \
        __m512i result = {0};                                                                      \
        for (int i = 0; i < EMULATED_LANE_COUNT; i++)                                              \
            result[i] = (long long)(expression);                                                   \
        return result;                                                                             \
    }

DEFINE_LANEWISE(emulate_set1, (long long value), value)
DEFINE_LANEWISE(emulate_popcnt, (__m512i a), __builtin_popcountll((EmulatedLane)a[i]))
DEFINE_LANEWISE(emulate_lzcnt, (__m512i a), a[i] ? __builtin_clzll((EmulatedLane)a[i]) : 64)
DEFINE_LANEWISE(emulate_srlv, (__m512i a, __m512i count),
                (EmulatedLane)count[i] < 64 ? (EmulatedLane)a[i] >> count[i] : 0)

static inline long long emulate_reduce_add(__m512i a) {
    EmulatedLane sum = 0;
    for (int i = 0; i < EMULATED_LANE_COUNT; i++)
        sum += (EmulatedLane)a[i];
    return (long long)sum;
}

static inline __mmask8 emulate_cmplt_mask(__m512i a, __m512i b) {
    unsigned mask = 0;
    for (int i = 0; i < EMULATED_LANE_COUNT; i++)
        mask |= (unsigned)(a[i] < b[i]) << i;
    return (__mmask8)mask;
}

static inline __m512i emulate_mask_compress(__m512i source, __mmask8 mask, __m512i a) {
    for (int i = 0, selected_count = 0; i < EMULATED_LANE_COUNT; i++)
        if (mask >> i & 1)
            source[selected_count++] = a[i];
    return source;
}

#define _mm512_set1_epi64 emulate_set1
#define _mm512_setzero_si512() emulate_set1(0)
#define _mm512_popcnt_epi64 emulate_popcnt
#define _mm512_lzcnt_epi64 emulate_lzcnt
#define _mm512_srlv_epi64 emulate_srlv
#define _mm512_reduce_add_epi64 emulate_reduce_add
#define _mm512_cmplt_epi64_mask emulate_cmplt_mask
#define _mm512_mask_compress_epi64 emulate_mask_compress
