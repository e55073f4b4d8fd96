/* Dense products in device memory. */
#ifndef GRAVANE_KERNELS_LINALG_OPS_H
#define GRAVANE_KERNELS_LINALG_OPS_H

#include "backends/device.h"

typedef struct gvn_strided {
    gvn_address address;
    int64_t strides[2]; /* In elements: to the next row, and to the next column. */
} gvn_strided;

/* c = alpha a b + beta c. If beta is 0, c is not read. Extents are at most INT32_MAX. */
typedef struct gvn_product {
    gvn_type type;
    int64_t rows, columns, depth;
    double alpha, beta;
    gvn_strided a, b, c;
    /* Only for gvn_multiply_in_tiles: if not 0, c has `rows` rows for each such slab of the depth.
     */
    int64_t slab_depth;
} gvn_product;

/* With a kernel of our own, which takes any strides. */
gvn_status gvn_multiply_in_tiles(gvn_device *device, const gvn_product *product, gvn_error *error);

/* The CPU's own kernel, which takes only the products at which it beats the BLAS. */
typedef struct gvn_linalg_ops {
    bool (*beats_blas)(const gvn_gemm *gemm);
    gvn_status (*multiply)(const gvn_device *device, const gvn_gemm *gemm, gvn_error *error);
} gvn_linalg_ops;

GVN_DECLARE_CPU_BUILDS(gvn_linalg_ops, gvn_linalg_cpu);

#endif
