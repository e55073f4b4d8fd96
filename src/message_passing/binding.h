/* Turns a caller's arrays into rows of float32, and a public call into an operation on a plan. */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_BINDING_H
#define GRAVANE_SRC_MESSAGE_PASSING_BINDING_H

#include "base/memory.h"
#include "base/range.h"
#include "src/message_passing/plan.h"

enum {
    GVN_BOUND_OUTPUT = 1,
    GVN_BOUND_OPTIONAL = 2,
    GVN_BOUND_INTEGERS = 4, /* Then the rows are int32. */
};

#define GVN_MOST_BOUND 18

/* Start it zeroed. It cannot be copied. */
typedef struct gvn_binding {
    int count;
    struct gvn_bound {
        const char *name;
        gvn_array array; /* With two axes. */
        int flags;
        gvn_row_major *dense;
        gvn_memory
            host; /* The caller's array or, if it needs converting, a copy of some columns. */
        bool converted;
    } arrays[GVN_MOST_BOUND];
    gvn_arena arena;
    /*
     * If set, the columns are so many independent parts, each of which needs `part_scratch` bytes
     * on the CPU. The work may then be called for a few at a time: each array with that many
     * columns or more points at the first of them, and `parts_now` has their range.
     */
    int64_t parts;
    size_t part_scratch;
    gvn_range parts_now;
} gvn_binding;

static inline bool gvn_is_given(const gvn_array *array) {
    return array && array->type != GVN_NONE;
}

/* Refuses a missing plan, and measures any other. */
gvn_status gvn_plan_check(const gvn_plan *plan, gvn_plan_sizes *sizes, gvn_error *error);

/* Refuses heads that do not cut the features evenly. `name` is the array with a column for each. */
gvn_status gvn_heads_check(int64_t heads, int64_t features, const char *name, gvn_error *error);

/*
 * Checks an array, and has gvn_binding_run point `dense` at it. If `*columns` is GVN_ANY_EXTENT, it
 * is set from the array. An optional array that is absent changes neither.
 */
gvn_status gvn_bind(gvn_binding *binding, const gvn_array *array, const char *name, int flags,
                    int64_t rows, int64_t *columns, gvn_row_major *dense, gvn_error *error);

typedef gvn_status gvn_bound_work(const gvn_operation *operation, gvn_plan *plan, void *state,
                                  gvn_error *error);

/*
 * Does `work` as one operation, of about so much arithmetic. Host arrays stay on the host, even on
 * a GPU, where their memory has no handle; the operators of operators.h stream such arrays.
 */
gvn_status gvn_binding_run(gvn_binding *binding, gvn_plan *plan, const char *task,
                           double operations, gvn_bound_work *work, void *state, gvn_error *error);

#endif
