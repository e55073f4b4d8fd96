/* The part of vector.h for AVX2. */
#define GVN_LOOKUP_COST 1.8

GVN_INLINE gvn_floats gvn_min(gvn_floats a, gvn_floats b) {
    return _mm256_min_ps(a, b);
}

GVN_INLINE gvn_floats gvn_max(gvn_floats a, gvn_floats b) {
    return _mm256_max_ps(a, b);
}

GVN_INLINE gvn_floats gvn_root(gvn_floats values) {
    return _mm256_sqrt_ps(values);
}

GVN_INLINE bool gvn_any(gvn_integers mask) {
    return _mm256_movemask_ps((__m256)mask) != 0;
}

GVN_INLINE float gvn_sum(gvn_floats values) {
    __m128 sums = _mm256_castps256_ps128(values) + _mm256_extractf128_ps(values, 1);
    sums += _mm_movehl_ps(sums, sums);
    return sums[0] + sums[1];
}

GVN_INLINE gvn_floats gvn_load_part(const float *source, int count) {
    return _mm256_maskload_ps(source, (__m256i)(gvn_lane_numbers() < count));
}

/* A masked store takes AMD's processors before Zen 4 some forty operations. */
GVN_INLINE void gvn_store_part(float *target, gvn_floats values, int count) {
    __m128 rest = _mm256_castps256_ps128(values);
    if (count & 4) {
        _mm_storeu_ps(target, rest);
        rest = _mm256_extractf128_ps(values, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(target + (count & 4), (__m128i)rest);
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_storeu_si32(target + (count & 6), (__m128i)rest);
}

GVN_INLINE gvn_floats gvn_lookup(gvn_floats low, gvn_floats high, gvn_integers index) {
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, (__m256i)index),
                            _mm256_permutevar8x32_ps(high, (__m256i)index),
                            (__m256)_mm256_slli_epi32((__m256i)index, 28));
}

/* Two perfect shuffles transpose the four 4 x 4 quarters, of which two then change places. */
GVN_INLINE void gvn_transpose(gvn_floats rows[8]) {
    gvn_floats quarters[8];
    GVN_UNROLL
    for (int first = 0; first < 8; first += 4) {
        __m256 even_front = _mm256_unpacklo_ps(rows[first], rows[first + 2]);
        __m256 even_back = _mm256_unpackhi_ps(rows[first], rows[first + 2]);
        __m256 odd_front = _mm256_unpacklo_ps(rows[first + 1], rows[first + 3]);
        __m256 odd_back = _mm256_unpackhi_ps(rows[first + 1], rows[first + 3]);
        quarters[first] = _mm256_unpacklo_ps(even_front, odd_front);
        quarters[first + 1] = _mm256_unpackhi_ps(even_front, odd_front);
        quarters[first + 2] = _mm256_unpacklo_ps(even_back, odd_back);
        quarters[first + 3] = _mm256_unpackhi_ps(even_back, odd_back);
    }
    GVN_UNROLL
    for (int row = 0; row < 4; row++) {
        rows[row] = _mm256_permute2f128_ps(quarters[row], quarters[row + 4], 0x20);
        rows[row + 4] = _mm256_permute2f128_ps(quarters[row], quarters[row + 4], 0x31);
    }
}

GVN_INLINE void gvn_sum_four(const gvn_doubles four[4], bool add, double *sums) {
    __m256d front = _mm256_unpacklo_pd(four[0], four[1]) + _mm256_unpackhi_pd(four[0], four[1]);
    __m256d back = _mm256_unpacklo_pd(four[2], four[3]) + _mm256_unpackhi_pd(four[2], four[3]);
    __m256d all = _mm256_blend_pd(front, back, 0xC) + _mm256_permute2f128_pd(front, back, 0x21);
    if (add)
        all += _mm256_loadu_pd(sums);
    _mm256_storeu_pd(sums, all);
}
