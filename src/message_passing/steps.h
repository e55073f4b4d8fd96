/* Running a step wherever its arrays are, and the temporaries between steps. */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_STEPS_H
#define GRAVANE_SRC_MESSAGE_PASSING_STEPS_H

#include "src/message_passing/plan.h"

typedef enum gvn_order {
    GVN_TARGET_ORDER,
    GVN_SOURCE_ORDER,
    GVN_GIVEN_ORDER, /* Only for GVN_MAP. */
} gvn_order;

static inline const gvn_side *gvn_side_of(const gvn_plan_arrays *arrays, gvn_order order) {
    if (order == GVN_GIVEN_ORDER)
        return &arrays->as_given;
    return order == GVN_TARGET_ORDER ? &arrays->by_target : &arrays->by_source;
}

/* A step without arrays. `heads` of 0 counts as 1. */
static inline gvn_step gvn_step_of(gvn_step_kind kind, enum gvn_formula formula, int64_t width,
                                   int64_t heads) {
    int64_t count = heads > 0 ? heads : 1;
    return (gvn_step){.kind = kind,
                      .settings = {.heads = (int32_t)count,
                                   .head_width = (int32_t)(width / count),
                                   .formula = formula,
                                   .factor = 1}};
}

/* An operation for one of so many steps, which share its progress equally. */
#define GVN_PART(operation, step, steps)                                                           \
    ((const gvn_operation[]){                                                                      \
        gvn_operation_part(operation, (double)(step) / (steps), ((step) + 1.0) / (steps))})

const gvn_step_ops *gvn_step_ops_of(const gvn_device *device);

/* Runs one of the steps of ops.h, whose side and views' facts it fills in. */
gvn_status gvn_step_run(const gvn_operation *operation, gvn_plan *plan, gvn_order order,
                        gvn_step *step, gvn_error *error);

/*
 * Has `function` do a step, whose side is filled in. On a GPU, arrays that are on the host are
 * brought over, in chunks of rows and of columns if they must be, and an array that went by
 * neighbour or by edge may then go by position. Columns are cut only between heads; one head is cut
 * too, unless the step is attention or an output lacks a column for each feature. A step other than
 * GVN_MAP is cut between rows.
 */
gvn_status gvn_step_stream(const gvn_operation *operation, gvn_plan *plan, gvn_order order,
                           gvn_step *step, gvn_step_function *function, gvn_error *error);

/* Start it zeroed. It cannot be copied. */
typedef struct gvn_temporary {
    gvn_row_major dense;
    gvn_memory *on_device, on_host;
} gvn_temporary;

/* It is on the host if it would crowd a GPU. */
gvn_status gvn_temporary_allocate(gvn_device *device, int64_t rows, int64_t columns,
                                  gvn_temporary *temporary, gvn_error *error);

/* Needed even after a failure. */
void gvn_temporary_free(gvn_device *device, gvn_temporary *temporary);

/* What the CPU needs for each column: so many temporaries over the targets, and partial results. */
size_t gvn_column_scratch(const gvn_plan *plan, int temporaries);

gvn_status gvn_reduction_check(gvn_reduction reduction, gvn_error *error);
enum gvn_combiner gvn_combination_of(gvn_reduction reduction);

#endif
