/* Reductions over each target's edges, and their gradients, as steps. */
#include "base/error.h"
#include "src/message_passing/operators.h"
#include "src/message_passing/steps.h"

#define MOST_UNMARKED 64 /* Columns. */

static gvn_status scales_of_mean(const gvn_operation *operation, gvn_plan *plan,
                                 gvn_row_major *scales, gvn_error *error) {
    const gvn_plan_arrays *arrays;
    GVN_TRY(gvn_plan_near(plan, operation->device, &arrays, error));
    *scales = (gvn_row_major){arrays->inverse_degrees, 1};
    return GVN_OK;
}

/* A step with the job's shape and weights, and its values as A in the order of the targets. */
static gvn_step step_for(const gvn_aggregation *job, gvn_step_kind kind, enum gvn_formula formula) {
    gvn_step step = gvn_step_of(kind, formula, job->width, job->heads);
    step.views[GVN_A] = gvn_view_of(job->values, job->scatter ? GVN_BY_EDGE : GVN_BY_NEIGHBOUR);
    step.views[GVN_WEIGHTS] = gvn_view_of(job->weights, GVN_BY_EDGE);
    return step;
}

gvn_status gvn_queue_aggregate(const gvn_operation *operation, gvn_plan *plan,
                               const gvn_aggregation *job, gvn_error *error) {
    gvn_row_major row_scales = job->row_scales;
    if (job->reduction == GVN_REDUCE_MEAN)
        GVN_TRY(scales_of_mean(operation, plan, &row_scales, error));
    gvn_step step = step_for(job, GVN_FOLD, GVN_WEIGHTED);
    step.settings.combination = gvn_combination_of(job->reduction);
    step.settings.no_edge = (int32_t)gvn_plan_measure(plan).edges;
    step.views[GVN_SCALES] = gvn_view_of(job->scales, GVN_BY_NEIGHBOUR);
    step.views[GVN_ROW_SCALES] = gvn_view_of(row_scales, GVN_BY_ROW);
    step.views[GVN_ADDEND] = gvn_view_of(job->addend, GVN_BY_ROW);
    step.views[GVN_BIAS] = gvn_view_of((gvn_row_major){job->bias, 0}, GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(job->out, GVN_BY_ROW);
    step.views[GVN_ARG] = gvn_view_of(job->arg, GVN_BY_ROW);
    return gvn_step_run(operation, plan, job->reversed ? GVN_SOURCE_ORDER : GVN_TARGET_ORDER, &step,
                        error);
}

/* What each target hands back to its edges, and the formulas that make gradients of it. */
typedef struct backflow {
    enum gvn_formula to_values, to_weights;
    gvn_row_major b, c, scales;
    gvn_row_major marks; /* If present, the extremes need not be compared again. */
} backflow;

static gvn_status flow_to_values(const gvn_operation *operation, gvn_plan *plan,
                                 const gvn_aggregation *job, const backflow *flow,
                                 gvn_row_major out, gvn_error *error) {
    gvn_step step = step_for(job, job->scatter ? GVN_MAP : GVN_FOLD, flow->to_values);
    enum gvn_indexing own = job->scatter ? GVN_BY_EDGE : GVN_BY_ROW;
    enum gvn_indexing of_target = job->scatter ? GVN_BY_ROW : GVN_BY_NEIGHBOUR;
    if (flow->marks.address.memory) {
        step.settings.formula = GVN_WEIGHTED;
        step.views[GVN_A] = gvn_view_of(flow->c, of_target);
        step.marks = flow->marks;
    } else if (flow->to_values == GVN_WEIGHTED) {
        step.views[GVN_A] = gvn_view_of(flow->b, of_target);
    } else {
        step.views[GVN_A] = gvn_view_of(job->values, own);
        step.views[GVN_B] = gvn_view_of(flow->b, of_target);
        step.views[GVN_C] = gvn_view_of(flow->c, of_target);
    }
    step.views[GVN_SCALES] = gvn_view_of(flow->scales, of_target);
    step.views[GVN_OUT] = gvn_view_of(out, own);
    return gvn_step_run(operation, plan, job->scatter ? GVN_GIVEN_ORDER : GVN_SOURCE_ORDER, &step,
                        error);
}

static gvn_status flow_to_weights(const gvn_operation *operation, gvn_plan *plan,
                                  const gvn_aggregation *job, const backflow *flow,
                                  gvn_row_major out, gvn_error *error) {
    gvn_step step = step_for(job, GVN_MAP, flow->to_weights);
    if (flow->to_weights == GVN_PRODUCT)
        step.views[GVN_WEIGHTS] = (gvn_view){0};
    step.views[GVN_B] = gvn_view_of(flow->b, GVN_BY_ROW);
    step.views[GVN_C] = gvn_view_of(flow->c, GVN_BY_ROW);
    step.views[GVN_SCALES] = gvn_view_of(flow->scales, GVN_BY_ROW);
    step.views[GVN_HEAD_OUT] = gvn_view_of(out, GVN_BY_EDGE);
    return gvn_step_run(operation, plan, job->scatter ? GVN_GIVEN_ORDER : GVN_TARGET_ORDER, &step,
                        error);
}

/* Shares out the gradient: equally among ties, or by the product of the factors that are not 0. */
static gvn_status find_shares(const gvn_operation *operation, gvn_plan *plan,
                              const gvn_aggregation *job, const backflow *flow,
                              gvn_row_major gradient, gvn_error *error) {
    bool product = job->reduction == GVN_REDUCE_MUL;
    gvn_step step = step_for(job, GVN_FOLD, product ? GVN_UNLESS_ZERO : GVN_IS_EXTREME);
    step.settings.combination = product ? GVN_MULTIPLYING : GVN_ADDING;
    if (!product)
        step.views[GVN_B] = gvn_view_of(job->out, GVN_BY_ROW);
    step.views[GVN_C] = gvn_view_of(gradient, GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(flow->c, GVN_BY_ROW);
    step.marks = flow->marks;
    GVN_TRY(gvn_step_run(GVN_PART(operation, 0, 2), plan, GVN_TARGET_ORDER, &step, error));
    if (!product)
        return GVN_OK;
    step = step_for(job, GVN_FOLD, GVN_IS_ZERO);
    step.views[GVN_OUT] = gvn_view_of(flow->b, GVN_BY_ROW);
    return gvn_step_run(GVN_PART(operation, 1, 2), plan, GVN_TARGET_ORDER, &step, error);
}

/*
 * With a bit for each edge and column, the pass to the values reads one row for an edge and not
 * two. That pays if the rows are wide and the bits stay in a cache. The results are the same.
 */
static gvn_status allocate_marks(gvn_device *device, const gvn_plan *plan,
                                 const gvn_aggregation *job, gvn_temporary *marks,
                                 gvn_error *error) {
    if (!gvn_step_ops_of(device)->takes_marks || job->width <= MOST_UNMARKED || job->scatter ||
        job->weights.address.memory)
        return GVN_OK;
    const int64_t each = gvn_marks_for(job->width);
    const size_t bytes =
        gvn_size_multiply((size_t)each * sizeof(uint16_t), (size_t)gvn_plan_measure(plan).edges);
    const size_t partials = gvn_column_scratch(plan, 0) * (size_t)job->width;
    if (bytes == 0 || bytes > device->capabilities.cache_bytes[2] ||
        bytes + partials > gvn_device_spare_memory(device))
        return GVN_OK;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &marks->on_device, error));
    marks->dense = (gvn_row_major){gvn_at(marks->on_device, 0), each};
    return GVN_OK;
}

typedef struct temporaries {
    gvn_temporary shares, zeros, marks;
} temporaries;

static gvn_status flow_back(const gvn_operation *operation, gvn_plan *plan,
                            const gvn_aggregation *job, const gvn_aggregation_gradients *gradients,
                            temporaries *held, gvn_error *error) {
    int64_t targets = gvn_plan_measure(plan).targets;
    backflow flow = {GVN_WEIGHTED, GVN_PRODUCT, .b = gradients->out};
    if (job->reduction == GVN_REDUCE_MEAN)
        GVN_TRY(scales_of_mean(operation, plan, &flow.scales, error));
    if (job->reduction == GVN_REDUCE_MUL) {
        GVN_TRY(
            gvn_temporary_allocate(operation->device, targets, job->width, &held->zeros, error));
        flow = (backflow){GVN_THROUGH_PRODUCT, GVN_WEIGHT_THROUGH_PRODUCT, .b = held->zeros.dense};
    } else if (gvn_combination_of(job->reduction) != GVN_ADDING) {
        flow = (backflow){GVN_THROUGH_EXTREME, GVN_WEIGHT_THROUGH_EXTREME, .b = job->out};
    }
    if (flow.to_values != GVN_WEIGHTED) {
        GVN_TRY(
            gvn_temporary_allocate(operation->device, targets, job->width, &held->shares, error));
        flow.c = held->shares.dense;
        if (flow.to_values == GVN_THROUGH_EXTREME && gradients->values.address.memory)
            GVN_TRY(allocate_marks(operation->device, plan, job, &held->marks, error));
        flow.marks = held->marks.dense;
        GVN_TRY(find_shares(GVN_PART(operation, 0, 3), plan, job, &flow, gradients->out, error));
    }
    if (gradients->values.address.memory)
        GVN_TRY(
            flow_to_values(GVN_PART(operation, 1, 3), plan, job, &flow, gradients->values, error));
    if (gradients->weights.address.memory)
        GVN_TRY(flow_to_weights(GVN_PART(operation, 2, 3), plan, job, &flow, gradients->weights,
                                error));
    return GVN_OK;
}

/* The CPU has a shorter way through the extremes of some graphs. */
static gvn_status flow_to_winners(gvn_device *device, gvn_plan *plan, const gvn_aggregation *job,
                                  const gvn_aggregation_gradients *gradients, bool *done,
                                  gvn_error *error) {
    const gvn_step_ops *ops = gvn_step_ops_of(device);
    if (!ops->to_winners ||
        (job->reduction != GVN_REDUCE_MIN && job->reduction != GVN_REDUCE_MAX) || job->scatter ||
        job->weights.address.memory || !gradients->values.address.memory)
        return GVN_OK;
    const gvn_plan_arrays *arrays;
    GVN_TRY(gvn_plan_on_host(plan, &arrays, error));
    gvn_step step = step_for(job, GVN_FOLD, GVN_THROUGH_EXTREME);
    step.side = &arrays->by_target;
    step.views[GVN_B] = gvn_view_of(job->out, GVN_BY_ROW);
    step.views[GVN_C] = gvn_view_of(gradients->out, GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(gradients->values, GVN_BY_NEIGHBOUR);
    return ops->to_winners(device, &step, &arrays->by_source, done, error);
}

gvn_status gvn_queue_aggregate_backward(const gvn_operation *operation, gvn_plan *plan,
                                        const gvn_aggregation *job,
                                        const gvn_aggregation_gradients *gradients,
                                        gvn_error *error) {
    bool done = false;
    GVN_TRY(flow_to_winners(operation->device, plan, job, gradients, &done, error));
    if (done)
        return GVN_OK;
    temporaries held = {0};
    gvn_status status = flow_back(operation, plan, job, gradients, &held, error);
    gvn_temporary_free(operation->device, &held.shares);
    gvn_temporary_free(operation->device, &held.zeros);
    gvn_temporary_free(operation->device, &held.marks);
    return status;
}
