/* Dense linear algebra on any device. */
#ifndef GRAVANE_LINALG_H
#define GRAVANE_LINALG_H

#include <gravane/core.h>

/**
 * Sets c = alpha a b + beta c, for a (rows, depth), b (depth, columns) and c (rows, columns), which
 * are all float32 or all float64. Each may be on the host or the device, with any strides: swap the
 * shape and the strides to transpose one. With a beta of 0, `c` is not read. It must share no
 * element with `a` or `b`, and a failure after the work began leaves its values undefined.
 */
GVN_API gvn_status gvn_matrix_multiply(gvn_context *context, double alpha, const gvn_array *a,
                                       const gvn_array *b, double beta, const gvn_array *c,
                                       gvn_error *error);

#endif
