/* How GCN, SAGE and GIN combine a node's neighbours, and the gradients of that. */
#include "src/gnn/layer.h"

static void aggregate(gvn_work *work, const gvn_layer_pass *pass, gvn_aggregation job) {
    GVN_WORK(work, gvn_queue_aggregate(&work->operation, pass->plan, &job, work->error));
}

static void aggregate_backward(gvn_work *work, const gvn_layer_pass *pass, gvn_aggregation job,
                               gvn_aggregation_gradients gradients) {
    GVN_WORK(work, gvn_queue_aggregate_backward(&work->operation, pass->plan, &job, &gradients,
                                                work->error));
}

static gvn_plan_arrays adjacency_of(gvn_work *work, const gvn_layer_pass *pass) {
    const gvn_plan_arrays *found = NULL;
    GVN_WORK(work, gvn_plan_near(pass->plan, work->operation.device, &found, work->error));
    return work->status == GVN_OK ? *found : (gvn_plan_arrays){0};
}

/* The weight of each of the plan's edges, or nothing. */
static gvn_grid weights_of(const gvn_layer_pass *pass, const gvn_saved *saved) {
    return gvn_has(saved->weights) ? saved->weights : pass->edge_weights;
}

/* GCN's weights for the plan's loops, and its scales. */
static void normalize(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved) {
    const gvn_plan_arrays adjacency = adjacency_of(work, pass);
    const gvn_grid scales = saved->scales, origins = {adjacency.origins, saved->weights.rows, 1};
    if (gvn_has(saved->weights))
        GVN_STEP(work, GVN_KIND(GVN_TAKE), origins, GVN_WRITE(saved->weights), GVN_READ(origins),
                 GVN_READ_WHOLE(pass->edge_weights));
    if (pass->weighted)
        aggregate(work, pass,
                  (gvn_aggregation){.width = 1,
                                    .scatter = true,
                                    .values = gvn_row_major_of(weights_of(pass, saved)),
                                    .out = gvn_row_major_of(scales)});
    gvn_grid degrees =
        pass->weighted ? scales : (gvn_grid){adjacency.inverse_degrees, scales.rows, 1};
    GVN_STEP(work, GVN_KIND(GVN_ROOT, .inverse = pass->weighted), scales, GVN_WRITE(scales),
             GVN_READ(degrees));
}

/* The sum that is both the layer's combination and, reversed, its gradient. */
static gvn_aggregation combination(gvn_work *work, const gvn_layer_pass *pass,
                                   const gvn_saved *saved, gvn_grid values, gvn_grid out) {
    gvn_aggregation job = {
        .reduction = pass->form.reduce,
        .width = values.columns,
        .values = gvn_row_major_of(values),
        .weights = gvn_row_major_of(weights_of(pass, saved)),
        .out = gvn_row_major_of(out),
        .scales = gvn_row_major_of(saved->scales),
        .row_scales = gvn_row_major_of(saved->scales),
    };
    gvn_grid epsilon = pass->parameters[GVN_EPSILON];
    if (gvn_has(epsilon))
        GVN_STEP(work, GVN_KIND(GVN_SCALE, .factor = 1), out, GVN_WRITE(out),
                 GVN_READ(values), [3] = GVN_READ_WHOLE(epsilon));
    if (pass->form.kind == GVN_LAYER_GIN)
        job.addend = gvn_row_major_of(gvn_has(epsilon) ? out : values);
    return job;
}

void gvn_propagate(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                   gvn_grid values, gvn_grid bias, gvn_grid out) {
    if (pass->form.normalized)
        normalize(work, pass, saved);
    gvn_aggregation job = combination(work, pass, saved, values, out);
    job.bias = bias.address;
    aggregate(work, pass, job);
}

void gvn_propagate_backward(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                            gvn_grid values, gvn_grid out_gradient, gvn_grid values_gradient) {
    if (!gvn_has(values_gradient))
        return;
    if (pass->form.reduce == GVN_REDUCE_SUM) {
        gvn_aggregation job = combination(work, pass, saved, out_gradient, values_gradient);
        job.reversed = true;
        aggregate(work, pass, job);
        return;
    }
    aggregate_backward(work, pass,
                       (gvn_aggregation){pass->form.reduce, out_gradient.columns,
                                         .values = gvn_row_major_of(values),
                                         .out = gvn_row_major_of(saved->gathered)},
                       (gvn_aggregation_gradients){gvn_row_major_of(out_gradient),
                                                   .values = gvn_row_major_of(values_gradient)});
}

static gvn_grid scale_rows(gvn_work *work, gvn_grid values, gvn_grid scales, float factor) {
    gvn_grid out = gvn_grid_new(work, values.rows, values.columns);
    GVN_STEP(work, GVN_KIND(GVN_SCALE, .factor = factor), out, GVN_WRITE(out), GVN_READ(values),
             GVN_READ(scales));
    return out;
}

/*
 * A weight also counts in its target's degree. The gradient of node k's degree is -s_k^2 / 2 times
 * the sum of weight x direct gradient over the edges at both of k's sides.
 */
static void add_through_degrees(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                                gvn_grid direct) {
    gvn_grid sums = gvn_grid_new(work, saved->scales.rows, 1);
    gvn_aggregation job = {.width = 1,
                           .scatter = true,
                           .values = gvn_row_major_of(direct),
                           .weights = gvn_row_major_of(weights_of(pass, saved)),
                           .out = gvn_row_major_of(sums)};
    aggregate(work, pass, job);
    job.reversed = true;
    job.addend = job.out;
    aggregate(work, pass, job);
    gvn_grid degrees =
        scale_rows(work, scale_rows(work, sums, saved->scales, -0.5F), saved->scales, 1);
    gvn_grid indirect = gvn_grid_new(work, direct.rows, 1);
    aggregate_backward(work, pass, (gvn_aggregation){.width = 1, .scatter = true},
                       (gvn_aggregation_gradients){gvn_row_major_of(degrees),
                                                   .values = gvn_row_major_of(indirect)});
    gvn_work_scale(work, direct, direct, 1, indirect);
}

static void weights_backward(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                             gvn_grid values, gvn_grid out_gradient, gvn_grid given) {
    const bool renumbered = gvn_has(saved->weights);
    gvn_grid gradient = renumbered ? gvn_grid_new(work, saved->weights.rows, 1) : given;
    if (pass->form.normalized) {
        values = scale_rows(work, values, saved->scales, 1);
        out_gradient = scale_rows(work, out_gradient, saved->scales, 1);
    }
    aggregate_backward(work, pass,
                       (gvn_aggregation){.width = values.columns,
                                         .values = gvn_row_major_of(values),
                                         .weights = gvn_row_major_of(weights_of(pass, saved))},
                       (gvn_aggregation_gradients){gvn_row_major_of(out_gradient),
                                                   .weights = gvn_row_major_of(gradient)});
    if (pass->form.normalized)
        add_through_degrees(work, pass, saved, gradient);
    if (!renumbered)
        return;
    gvn_grid origins = {adjacency_of(work, pass).origins, gradient.rows, 1};
    gvn_work_scale(work, given, GVN_NO_GRID, 0, GVN_NO_GRID);
    GVN_STEP(work, GVN_KIND(GVN_PUT), origins, {given, GVN_READS | GVN_WRITES | GVN_WHOLE},
             GVN_READ(origins), GVN_READ(gradient));
}

void gvn_propagation_gradients(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                               gvn_grid values, gvn_grid out_gradient,
                               const gvn_pass_gradients *gradients) {
    const gvn_work_block *mark = work->blocks;
    if (gvn_has(gradients->edge_weights))
        weights_backward(work, pass, saved, values, out_gradient, gradients->edge_weights);
    if (gvn_has(gradients->parameters[GVN_EPSILON])) {
        gvn_grid sums = gvn_grid_new(work, values.columns, 1);
        gvn_work_sum_columns(work, sums, values, out_gradient);
        gvn_work_sum_columns(work, gradients->parameters[GVN_EPSILON], sums, GVN_NO_GRID);
    }
    gvn_work_release(work, mark);
}
