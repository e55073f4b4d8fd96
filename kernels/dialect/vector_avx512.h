/* The part of vector.h for AVX-512. */
#define GVN_LOOKUP_COST 0.7

GVN_INLINE gvn_floats gvn_min(gvn_floats a, gvn_floats b) {
    return _mm512_min_ps(a, b);
}

GVN_INLINE gvn_floats gvn_max(gvn_floats a, gvn_floats b) {
    return _mm512_max_ps(a, b);
}

GVN_INLINE gvn_floats gvn_root(gvn_floats values) {
    return _mm512_sqrt_ps(values);
}

GVN_INLINE bool gvn_any(gvn_integers mask) {
    return _mm512_movepi32_mask((__m512i)mask) != 0;
}

GVN_INLINE float gvn_sum(gvn_floats values) {
    return _mm512_reduce_add_ps(values);
}

GVN_INLINE gvn_floats gvn_load_part(const float *source, int count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), source);
}

GVN_INLINE void gvn_store_part(float *target, gvn_floats values, int count) {
    _mm512_mask_storeu_ps(target, (__mmask16)((1U << count) - 1), values);
}

GVN_INLINE gvn_floats gvn_lookup(gvn_floats low, gvn_floats high, gvn_integers index) {
    return _mm512_permutex2var_ps(low, (__m512i)index, high);
}

/* Four perfect shuffles rotate the eight bits of an element's position by four. */
GVN_INLINE void gvn_transpose(gvn_floats rows[16]) {
    const gvn_integers front = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    GVN_UNROLL
    for (int round = 0; round < 4; round++) {
        gvn_floats shuffled[16];
        GVN_UNROLL
        for (int row = 0; row < 8; row++) {
            shuffled[2 * row] = gvn_lookup(rows[row], rows[row + 8], front);
            shuffled[2 * row + 1] = gvn_lookup(rows[row], rows[row + 8], front + 8);
        }
        GVN_UNROLL
        for (int row = 0; row < 16; row++)
            rows[row] = shuffled[row];
    }
}

GVN_INLINE void gvn_sum_four(const gvn_doubles four[4], bool add, double *sums) {
    __m512d front = _mm512_unpacklo_pd(four[0], four[1]) + _mm512_unpackhi_pd(four[0], four[1]);
    __m512d back = _mm512_unpacklo_pd(four[2], four[3]) + _mm512_unpackhi_pd(four[2], four[3]);
    __m512d both = _mm512_mask_blend_pd(0xCC, front, back) +
                   _mm512_permutex2var_pd(front, _mm512_setr_epi64(2, 3, 8, 9, 6, 7, 12, 13), back);
    __m256d all = _mm512_castpd512_pd256(both) + _mm512_extractf64x4_pd(both, 1);
    if (add)
        all += _mm256_loadu_pd(sums);
    _mm256_storeu_pd(sums, all);
}
