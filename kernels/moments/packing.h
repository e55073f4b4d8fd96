/* Packed symmetric tensors in host memory. */
#ifndef GRAVANE_KERNELS_MOMENTS_PACKING_H
#define GRAVANE_KERNELS_MOMENTS_PACKING_H

#include "kernels/moments/staircase.h"

#include <gravane/core.h>

typedef struct gvn_packing {
    int variables, order;
    int64_t entries;
    /* The terms of gvn_packed_place: after[m][i] counts the choices of m indices above i. */
    int64_t *after[5];
} gvn_packing;

/* False if memory ran out. */
bool gvn_packing_build(gvn_packing *packing, int64_t variables, int order, gvn_arena *arena);

/* Where row i of a packed matrix would start, if it were whole. */
static inline const double *gvn_packed_row(const double *matrix, int64_t variables, int64_t i) {
    return matrix + i * (2 * variables - i - 1) / 2;
}

/*
 * Turns the highest order's sums over `samples` into moments, or into fourth cumulants, where their
 * first index is `first`. The other orders stay sums.
 */
void gvn_normalize_slice(const gvn_staircase *stairs, bool cumulant, int64_t samples, int first,
                         double *sums);

/*
 * Writes `count` packed tensors that lie `pitch` apart into a host array, from its block `first`.
 * The array has an axis of blocks, and then one axis or `order`.
 */
void gvn_store_tensors(const gvn_packing *packing, const double *tensors, int64_t pitch,
                       int64_t first, int64_t count, const gvn_array *output, int threads);

#endif
