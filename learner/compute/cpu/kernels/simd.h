// One vector type, for whichever instruction set this file is being compiled for. The kernels are written on
// it once. A load or store is told how many elements are `left` in the row, touches no more, and loads 0 for
// the rest.
#pragma once

#include <immintrin.h>
#include <math.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
enum { WIDTH = 16, HAS_BF16 = true };
#define LOW_PAIRS 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_PAIRS 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif defined(__AVX2__)
enum { WIDTH = 8, HAS_BF16 = false };
#define LOW_PAIRS 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_PAIRS 4, 12, 5, 13, 6, 14, 7, 15
#else
enum { WIDTH = 4, HAS_BF16 = false };
#define LOW_PAIRS 0, 4, 1, 5
#define HIGH_PAIRS 2, 6, 3, 7
#endif

typedef float Vec __attribute__((vector_size(WIDTH * sizeof(float))));
typedef int32_t Ints __attribute__((vector_size(WIDTH * sizeof(float))));
typedef float UnalignedVec __attribute__((vector_size(WIDTH * sizeof(float)), aligned(sizeof(float))));

INLINE Vec splat(float x) {
    return x - (Vec){0};
}

// 0, 1, 2, ...
INLINE Vec iota(void) {
    static const float counts[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const UnalignedVec *)counts;
}

INLINE Vec choose(Ints mask, Vec yes, Vec no) {
    return (Vec)((mask & (Ints)yes) | (~mask & (Ints)no));
}

// Two vectors' elements in turn: from their lower halves, and from their upper halves.
INLINE void interleave(Vec a, Vec b, Vec out[2]) {
#ifdef __clang__
    out[0] = __builtin_shufflevector(a, b, LOW_PAIRS);
    out[1] = __builtin_shufflevector(a, b, HIGH_PAIRS);
#else
    out[0] = __builtin_shuffle(a, b, (Ints){LOW_PAIRS});
    out[1] = __builtin_shuffle(a, b, (Ints){HIGH_PAIRS});
#endif
}

#if defined(__AVX512F__)

INLINE __mmask16 first(int left) {
    return (__mmask16)((1U << left) - 1);
}

INLINE Vec load_part(const float *from, int left) {
    return _mm512_maskz_loadu_ps(first(left), from);
}

INLINE void store_part(float *to, int left, Vec x) {
    _mm512_mask_storeu_ps(to, first(left), x);
}

INLINE Vec load_half(const uint16_t *from, int left) {
    const __m256i half = left >= WIDTH ? _mm256_loadu_si256((const __m256i *)from)
                                       : _mm256_maskz_loadu_epi16(first(left), from);
    return (Vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(half), 16);
}

// The only instruction here that needs AVX512-BF16. Without that, no tensor has a bf16 form.
INLINE void store_half(uint16_t *to, int left, Vec x) {
    const __m256i half = (__m256i)_mm512_cvtneps_pbh(x);
    if (left >= WIDTH)
        _mm256_storeu_si256((__m256i *)to, half);
    else
        _mm256_mask_storeu_epi16(to, first(left), half);
}

INLINE Vec where_positive(Vec test, Vec x) {
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(test, splat(0), _CMP_GT_OQ), x);
}

#define vec_max _mm512_max_ps
#define vec_min _mm512_min_ps
#define vec_sqrt _mm512_sqrt_ps
#define sum_of _mm512_reduce_add_ps
#define largest_of _mm512_reduce_max_ps

#else

INLINE Vec where_positive(Vec test, Vec x) {
    return choose(test > 0, x, splat(0));
}

#if defined(__AVX2__)

INLINE Vec load_part(const float *from, int left) {
    return _mm256_maskload_ps(from, (__m256i)(iota() < (float)left));
}

INLINE float sum_of(Vec x) {
    const __m128 folded = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

#define vec_max _mm256_max_ps
#define vec_min _mm256_min_ps
#define vec_sqrt _mm256_sqrt_ps

#else

INLINE Vec load_part(const float *from, int left) {
    return (Vec){from[0], left > 1 ? from[1] : 0, left > 2 ? from[2] : 0, 0};
}

INLINE float sum_of(Vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

#define vec_max _mm_max_ps
#define vec_min _mm_min_ps
#define vec_sqrt _mm_sqrt_ps

#endif

INLINE void store_part(float *to, int left, Vec x) {
    for (int i = 0; i < WIDTH - 1; i++)
        if (i < left) to[i] = x[i];
}

INLINE float largest_of(Vec x) {
    float largest = x[0];
    for (int i = 1; i < WIDTH; i++) largest = x[i] > largest ? x[i] : largest;
    return largest;
}

#endif

INLINE Vec load(const float *from, int left) {
    return left >= WIDTH ? (Vec) * (const UnalignedVec *)from : load_part(from, left);
}

INLINE void store(float *to, int left, Vec x) {
    if (left >= WIDTH)
        *(UnalignedVec *)to = x;
    else
        store_part(to, left, x);
}

// x, with `fill` beyond the row's end.
INLINE Vec within(int left, Vec x, float fill) {
    return left >= WIDTH ? x : choose(iota() < (float)left, x, splat(fill));
}

INLINE Vec vec_abs(Vec x) {
    return (Vec)((Ints)x & INT32_MAX);
}

// `size`, which is not negative, with the sign of `sign`.
INLINE Vec vec_signed(Vec size, Vec sign) {
    return (Vec)((Ints)size | ((Ints)sign & INT32_MIN));
}

// A NaN stays one: the instructions return their second operand then.
INLINE Vec vec_clamp(Vec x, float low, float high) {
    return vec_min(splat(high), vec_max(splat(low), x));
}

// For x <= 0, within 3e-7 of the result. e^x = 2^n e^r, with Taylor's series for |r| <= ln(2) / 2.
INLINE Vec vec_exp(Vec x) {
    const float rounder = 0x1.8p23F;
    x = vec_max(splat(-80), x);
    const Vec shifted = x * (float)M_LOG2E + rounder;
    const Vec n = shifted - rounder;
    const Vec r = (x - n * 0x1.63p-1F) - n * (float)(M_LN2 - 0x1.63p-1);
    Vec series = r * (1.F / 720) + 1.F / 120;
    series = series * r + 1.F / 24;
    series = series * r + 1.F / 6;
    series = series * r + 0.5F;
    series = series * r + 1;
    series = series * r + 1;
    return series * (Vec)((((Ints)shifted + 127) & 0xff) << 23);
}

INLINE Vec vec_tanh(Vec x) {
    const Vec e = vec_exp(-2 * vec_abs(x));
    return vec_signed((1 - e) / (1 + e), x);
}

// x Phi(x) and its slope. Phi's tail is formula 26.2.17 of Abramowitz and Stegun, within 1e-7.
INLINE Vec vec_gelu(Vec x, Vec *slope) {
    const Vec density = vec_exp(-0.5F * x * x) * (float)(M_2_SQRTPI * M_SQRT1_2 / 2);
    const Vec t = 1 / (1 + 0.2316419F * vec_abs(x));
    const Vec series =
        (((1.330274429F * t - 1.821255978F) * t + 1.781477937F) * t - 0.356563782F) * t + 0.319381530F;
    const Vec tail = density * series * t;
    const Vec phi = choose(x < 0, tail, 1 - tail);
    *slope = phi + x * density;
    return x * phi;
}

// Element i of the result is the sum of x[i]'s elements. It is far cheaper than WIDTH calls of sum_of, and
// overwrites x.
INLINE Vec sums_of(Vec x[WIDTH]) {
#pragma GCC unroll 4
    for (int count = WIDTH / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) {
            Vec pair[2];
            interleave(x[i], x[i + count], pair);
            x[i] = pair[0] + pair[1];
        }
    }
    return x[0];
}
