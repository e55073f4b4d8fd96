/* Moving sums of products to another centre. */
#ifndef GRAVANE_SRC_MOMENTS_SHIFT_H
#define GRAVANE_SRC_MOMENTS_SHIFT_H

#include "kernels/moments/staircase.h"

/*
 * `sums` holds every order up to the highest, for `samples` whose mean is 0. This adds to `target`
 * the sums of the same samples plus `shift`. The two may be one array, which is then replaced.
 */
void gvn_add_shifted(const gvn_staircase *layout, const double *sums, double samples,
                     const double *shift, double *target);

#endif
