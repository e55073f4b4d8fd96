/* A plan, as the library's own code sees it during an operation on the plan's context. */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_PLAN_H
#define GRAVANE_SRC_MESSAGE_PASSING_PLAN_H

#include "kernels/message_passing/ops.h"
#include "src/context/context.h"

#include <gravane/message_passing.h>

/* Like gvn_plan_create, for edges that are known to be a (2, count) array of integers. */
gvn_status gvn_plan_build(const gvn_operation *operation, const gvn_array *edges, int64_t sources,
                          int64_t targets, bool self_loops, gvn_plan **plan, gvn_error *error);

/* Likewise, gvn_plan_from_index. gvn_plan_release may also be called during an operation. */
gvn_status gvn_plan_build_from_index(const gvn_operation *operation, const gvn_array *index,
                                     int64_t segments, gvn_plan **plan, gvn_error *error);

/* These three need no operation. */
gvn_context *gvn_plan_context(const gvn_plan *plan);
bool gvn_plan_has_loops(const gvn_plan *plan);
int64_t gvn_plan_given_edges(const gvn_plan *plan);

/* The arrays on a device. The first use there copies them, and the plan keeps the copy. */
gvn_status gvn_plan_on(gvn_plan *plan, gvn_device *device, const gvn_plan_arrays **arrays,
                       gvn_error *error);

/* Likewise, on the host. */
gvn_status gvn_plan_on_host(gvn_plan *plan, const gvn_plan_arrays **arrays, gvn_error *error);

/* The arrays on a device if they are there or leave it room to work, and otherwise on the host. */
gvn_status gvn_plan_near(gvn_plan *plan, gvn_device *device, const gvn_plan_arrays **arrays,
                         gvn_error *error);

/* Takes the arrays off a GPU whose memory limit has come down on them. */
gvn_status gvn_plan_make_room(gvn_plan *plan, gvn_error *error);

#endif
