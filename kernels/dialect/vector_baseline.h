/* The part of vector.h for four lanes: SSE2, NEON, or whatever the compiler makes of them. */
#if defined(__aarch64__)
#define GVN_LOOKUP_COST 1.5
#else
#define GVN_LOOKUP_COST 8.0
#endif

GVN_INLINE gvn_floats gvn_min(gvn_floats a, gvn_floats b) {
#if defined(__x86_64__)
    return _mm_min_ps(a, b);
#else
    return gvn_select(a < b, a, b);
#endif
}

GVN_INLINE gvn_floats gvn_max(gvn_floats a, gvn_floats b) {
#if defined(__x86_64__)
    return _mm_max_ps(a, b);
#else
    return gvn_select(a > b, a, b);
#endif
}

GVN_INLINE gvn_floats gvn_root(gvn_floats values) {
    return (gvn_floats){__builtin_sqrtf(values[0]), __builtin_sqrtf(values[1]),
                        __builtin_sqrtf(values[2]), __builtin_sqrtf(values[3])};
}

GVN_INLINE bool gvn_any(gvn_integers mask) {
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

GVN_INLINE float gvn_sum(gvn_floats values) {
    return (values[0] + values[2]) + (values[1] + values[3]);
}

GVN_INLINE gvn_floats gvn_load_part(const float *source, int count) {
    return (gvn_floats){source[0], count > 1 ? source[1] : 0, count > 2 ? source[2] : 0, 0};
}

GVN_INLINE void gvn_store_part(float *target, gvn_floats values, int count) {
    for (int lane = 0; lane < GVN_LANES - 1; lane++)
        if (lane < count)
            target[lane] = values[lane];
}

GVN_INLINE gvn_floats gvn_lookup(gvn_floats low, gvn_floats high, gvn_integers index) {
#if defined(__aarch64__)
    uint8x16x2_t table = {{(uint8x16_t)low, (uint8x16_t)high}};
    return (gvn_floats)vqtbl2q_u8(table, (uint8x16_t)(index * 0x04040404 + 0x03020100));
#else
    const float table[8] = {low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
    return (gvn_floats){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

GVN_INLINE void gvn_transpose(gvn_floats rows[4]) {
    const gvn_floats a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    GVN_UNROLL
    for (int lane = 0; lane < 4; lane++)
        rows[lane] = (gvn_floats){a[lane], b[lane], c[lane], d[lane]};
}

GVN_INLINE void gvn_sum_four(const gvn_doubles four[4], bool add, double *sums) {
    GVN_UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = add ? sums[i] + (four[i][0] + four[i][1]) : four[i][0] + four[i][1];
}
