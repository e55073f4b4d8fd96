/* The passes over the edges that a custom message takes, inside an operation. */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_MESSAGE_PASSES_H
#define GRAVANE_SRC_MESSAGE_PASSING_MESSAGE_PASSES_H

#include "base/expression/expression.h"
#include "src/message_passing/plan.h"

#include <gravane/message_expression.h>

typedef enum gvn_place {
    GVN_AT_SOURCE,
    GVN_AT_TARGET,
    GVN_AT_EDGE,
} gvn_place;

/* A name in the expression. */
typedef struct gvn_message_operand {
    int array;
    gvn_place place;
} gvn_message_operand;

typedef struct gvn_message_job {
    gvn_reduction reduction;
    bool backward;
    int64_t width;
    bool later_columns;        /* Set only by gvn_queue_message, for the parts that it cuts. */
    gvn_expression expression; /* Its arrays are the operands. */
    gvn_message_operand operands[GVN_MESSAGE_NAMES];
    int operand_count;
    struct gvn_message_dense {
        gvn_row_major values, gradient;
        bool single; /* It has one column, where the job has more. */
    } arrays[GVN_MESSAGE_NAMES];
    gvn_row_major out; /* Going backward, its gradient. */
    gvn_arena arena;
} gvn_message_job;

/* On the CPU it takes fewer columns at a time if the memory limit asks for that. */
gvn_status gvn_queue_message(const gvn_operation *operation, gvn_plan *plan, gvn_message_job *job,
                             gvn_error *error);

/* The most that the CPU allocates for each column. */
size_t gvn_message_column_scratch(const gvn_plan *plan, const gvn_message_job *job);

#endif
