/* What the host and khatri_rao.cl agree on. It has no double, which a device may lack. */
#ifndef GRAVANE_KERNELS_MOMENTS_KHATRI_RAO_ARGUMENTS_H
#define GRAVANE_KERNELS_MOMENTS_KHATRI_RAO_ARGUMENTS_H

#include <stdint.h>

typedef struct gvn_khatri_rao_arguments {
    int64_t first_row, rows, columns, b_rows;
    int64_t a_strides[2], b_strides[2], product_strides[2];
    int64_t rows_fastest; /* Whether the product is contiguous down its columns. */
} gvn_khatri_rao_arguments;

#endif
