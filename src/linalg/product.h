/* The matrix product that systems use, on memory that is already on their device. */
#ifndef GRAVANE_SRC_LINALG_PRODUCT_H
#define GRAVANE_SRC_LINALG_PRODUCT_H

#include "kernels/linalg/ops.h"

/* Whether a matrix is contiguous along one axis, and steps forward past that along the other. */
bool gvn_suits_blas(const int64_t strides[2], int64_t rows, int64_t columns);

/*
 * Queues the product: for the vendor's BLAS if there is one and the three matrices suit it, and
 * otherwise for our own kernel. On the CPU they must suit it.
 */
gvn_status gvn_device_multiply(gvn_device *device, const gvn_product *product, gvn_error *error);

#endif
