/* Parts of vector.h's vectors: a few lanes at one end, and the lanes where a comparison held. */
#ifndef GRAVANE_KERNELS_DIALECT_VECTOR_PARTS_H
#define GRAVANE_KERNELS_DIALECT_VECTOR_PARTS_H

#include "kernels/dialect/vector.h"

/* Like gvn_store_first, without reaching into a cache line that a short row has no part of. */
GVN_INLINE void gvn_store_short(float *target, gvn_floats values, int count) {
#if GVN_LANES == 16
    /* Without the asm, gcc stores by vextract, which faults on the lanes that are masked off. */
    if (count <= 4) {
        __m128 low = _mm512_castps512_ps128(values);
        __asm__("" : "+v"(low));
        _mm_mask_storeu_ps(target, (__mmask8)((1U << count) - 1), low);
        return;
    }
    if (count <= 8) {
        __m256 low = _mm512_castps512_ps256(values);
        __asm__("" : "+v"(low));
        _mm256_mask_storeu_ps(target, (__mmask8)((1U << count) - 1), low);
        return;
    }
#endif
    gvn_store_first(target, values, count);
}

/* Four floats, aligned to their size, in each four lanes. */
GVN_INLINE gvn_floats gvn_load_repeated(const float *four) {
#if GVN_LANES == 16
    return _mm512_broadcast_f32x4(_mm_load_ps(four));
#elif GVN_LANES == 8
    return _mm256_broadcast_ps((const __m128 *)four);
#else
    return *(const gvn_floats *)four;
#endif
}

/*
 * A gvn_mask chooses lanes, and takes `|` and `~`. Under GVN_BIT_MASKS it is a number, whose bit i
 * is lane i. gvn_add_where may add 0 to the lanes that are not chosen.
 */
#define GVN_BIT_MASKS (GVN_LANES == 16)
#if GVN_BIT_MASKS
typedef __mmask16 gvn_mask;

GVN_INLINE gvn_mask gvn_equal(gvn_floats a, gvn_floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

GVN_INLINE gvn_floats gvn_add_where(gvn_mask mask, gvn_floats sums, gvn_floats terms) {
    return _mm512_mask_add_ps(sums, mask, sums, terms);
}
#else
typedef gvn_integers gvn_mask;

GVN_INLINE gvn_mask gvn_equal(gvn_floats a, gvn_floats b) {
    return a == b;
}

GVN_INLINE gvn_floats gvn_add_where(gvn_mask mask, gvn_floats sums, gvn_floats terms) {
    return sums + gvn_select(mask, terms, gvn_splat(0));
}
#endif

#endif
