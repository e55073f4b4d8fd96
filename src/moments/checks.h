/* Checks of arguments and sizes that the public functions share. */
#ifndef GRAVANE_SRC_MOMENTS_CHECKS_H
#define GRAVANE_SRC_MOMENTS_CHECKS_H

#include "backends/backend.h"

#include <gravane/moments.h>

/* Checks a packed or full tensor, or with `blocks` of 0 or more, so many along an axis in front. */
gvn_status gvn_tensor_check(const gvn_array *tensor, int64_t blocks, int64_t variables, int order,
                            int needs, gvn_error *error);

/* A view with a new first axis of one element. */
gvn_array gvn_with_leading_axis(const gvn_array *array);

gvn_status gvn_moments_options_read(const gvn_moments_options *given, gvn_moments_options *options,
                                    gvn_error *error);
gvn_status gvn_route_check(gvn_moment_route route, gvn_error *error);

/* Refuses, with their size, `copies` packed tensors that would not fit in `room` bytes. */
gvn_status gvn_tensors_check_room(int64_t variables, int order, double copies, size_t room,
                                  gvn_error *error);

/* Refuses sums of powers of `reach` over `samples`, or their means as `type`, that would overflow.
 */
gvn_status gvn_reach_check(double reach, int64_t variable, int order, int64_t samples,
                           gvn_type type, gvn_error *error);

/* This machine, with its best instruction set. */
gvn_capabilities gvn_host_capabilities(void);

#endif
