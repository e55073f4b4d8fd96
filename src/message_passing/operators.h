/*
 * The operators of <gravane/message_passing.h>, for use inside an operation. They check nothing,
 * only queue work, and give back their scratch. An array without memory is absent.
 */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_OPERATORS_H
#define GRAVANE_SRC_MESSAGE_PASSING_OPERATORS_H

#include "src/message_passing/plan.h"

/* out = row_scales (the reduction of scales weights values) + addend + bias. */
typedef struct gvn_aggregation {
    gvn_reduction reduction;
    int64_t width;
    int64_t heads; /* The columns of `weights`; 0 counts as 1. */
    bool scatter;  /* `values` has a row for each edge. */
    gvn_row_major values, weights, out, arg;
    /* The backward pass knows nothing of these. */
    bool reversed;            /* From targets to sources, which is the transpose. Not for a mean. */
    gvn_row_major scales;     /* One for each source, or if reversed each target. */
    gvn_row_major row_scales; /* One for each row of `out`. Not for a mean. */
    gvn_row_major addend;     /* It may be `out`. */
    gvn_address bias;
} gvn_aggregation;

gvn_status gvn_queue_aggregate(const gvn_operation *operation, gvn_plan *plan,
                               const gvn_aggregation *job, gvn_error *error);

typedef struct gvn_aggregation_gradients {
    gvn_row_major out;             /* Given. */
    gvn_row_major values, weights; /* Set, where present. */
} gvn_aggregation_gradients;

gvn_status gvn_queue_aggregate_backward(const gvn_operation *operation, gvn_plan *plan,
                                        const gvn_aggregation *job,
                                        const gvn_aggregation_gradients *gradients,
                                        gvn_error *error);

typedef struct gvn_attention {
    gvn_attention_options options;
    int64_t heads, head_width;
    gvn_row_major values, source_scores, target_scores;
    gvn_address bias; /* Added to `out`. */
    gvn_row_major out, normalizers,
        coefficients;   /* The backward pass reads only the normalizers. */
    int64_t first_head; /* For dropout, if these heads are only some of a layer's. */
} gvn_attention;

gvn_status gvn_queue_attend(const gvn_operation *operation, gvn_plan *plan,
                            const gvn_attention *job, gvn_error *error);

typedef struct gvn_attention_gradients {
    gvn_row_major out;                                  /* Given. */
    gvn_row_major values, source_scores, target_scores; /* Set. */
} gvn_attention_gradients;

gvn_status gvn_queue_attend_backward(const gvn_operation *operation, gvn_plan *plan,
                                     const gvn_attention *job,
                                     const gvn_attention_gradients *gradients, gvn_error *error);

#endif
