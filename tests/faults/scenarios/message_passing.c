/* Plans, and the operators over them. */
#include "tests/faults/scenarios/scenarios.h"

#define NODE_ROWS FLOATS(inputs.nodes, FEATURES)
#define EDGE_ROWS FLOATS(inputs.edge_count, FEATURES)

gvn_plan *make_plan(trial *self, bool self_loops) {
    const gvn_plan_options options = {sizeof options, self_loops};
    const gvn_array *edges = trial_copy(self, &inputs.edges);
    gvn_plan *plan;
    CALL(gvn_plan_create, self->context, edges, inputs.nodes, inputs.nodes, &options, &plan);
    return plan;
}

static void plan_with_loops(trial *self) {
    gvn_plan *plan = make_plan(self, true);
    const int64_t edges = gvn_plan_measure(plan).edges;
    CALL(gvn_plan_edges, plan, HOST_ARRAY(GVN_INT64, 2, edges), HOST_ARRAY(GVN_INT32, edges));
    gvn_plan_release(plan);
}

static void pooled_batch(trial *self) {
    const int64_t nodes[] = {inputs.nodes, inputs.nodes};
    const gvn_array edges[] = {inputs.edges, inputs.edges};
    const gvn_array *batch = HOST_ARRAY(GVN_INT32, 2 * inputs.nodes);
    CALL(gvn_disjoint_union, 2, edges, nodes, HOST_ARRAY(GVN_INT32, 2, 2 * inputs.edge_count),
         batch, HOST_ARRAY(GVN_INT64, 3));
    gvn_plan *plan;
    batch = trial_copy(self, batch);
    CALL(gvn_plan_from_index, self->context, batch, 2, &plan);
    const gvn_array *values = FLOATS(2 * inputs.nodes, FEATURES), *out = FLOATS(2, FEATURES);
    CALL(gvn_scatter, plan, GVN_REDUCE_MEAN, values, NULL, out, NULL);
    CALL(gvn_scatter_backward, plan, GVN_REDUCE_MEAN, values, NULL, out, FLOATS(2, FEATURES),
         FLOATS(2 * inputs.nodes, FEATURES), NULL);
    gvn_plan_release(plan);
}

static void aggregate(trial *self) {
    const gvn_reduction reduction = self->scenario->variant;
    gvn_plan *plan = make_plan(self, false);
    const gvn_array *values = NODE_ROWS, *weights = FLOATS(inputs.edge_count), *out = NODE_ROWS;
    CALL(gvn_aggregate, plan, reduction, values, weights, out,
         reduction == GVN_REDUCE_MAX ? HOST_ARRAY(GVN_INT64, inputs.nodes, FEATURES) : NULL);
    CALL(gvn_aggregate_backward, plan, reduction, values, weights, out, NODE_ROWS,
         DOUBLES(inputs.nodes, FEATURES), FLOATS(inputs.edge_count));
    gvn_plan_release(plan);
}

static void gather(trial *self) {
    gvn_plan *plan = make_plan(self, false);
    CALL(gvn_gather, plan, GVN_SOURCE, DOUBLES(inputs.nodes, FEATURES), EDGE_ROWS);
    CALL(gvn_gather_backward, plan, GVN_SOURCE, EDGE_ROWS, NODE_ROWS);
    gvn_plan_release(plan);
}

static void edge_products(trial *self) {
    gvn_plan *plan = make_plan(self, false);
    CALL(gvn_edge_apply, plan, GVN_EDGE_MULTIPLY, NODE_ROWS, NODE_ROWS, EDGE_ROWS);
    CALL(gvn_edge_apply_backward, plan, GVN_EDGE_MULTIPLY, NODE_ROWS, NODE_ROWS, EDGE_ROWS,
         NODE_ROWS, NODE_ROWS);
    gvn_plan_release(plan);
}

static void softmax(trial *self) {
    gvn_plan *plan = make_plan(self, false);
    const gvn_array *out = EDGE_ROWS;
    CALL(gvn_segment_softmax, plan, EDGE_ROWS, out);
    CALL(gvn_segment_softmax_backward, plan, out, EDGE_ROWS, EDGE_ROWS);
    gvn_plan_release(plan);
}

static void attention(trial *self) {
    const int nodes = inputs.nodes;
    gvn_plan *plan = make_plan(self, false);
    const gvn_array *values = NODE_ROWS, *sources = FLOATS(nodes, 1), *targets = FLOATS(nodes, 1);
    const gvn_array *normalizers = FLOATS(nodes, 1);
    CALL(gvn_attend, plan, NULL, values, sources, targets, NODE_ROWS, normalizers,
         FLOATS(inputs.edge_count, 1));
    CALL(gvn_attend_backward, plan, NULL, values, sources, targets, normalizers, NODE_ROWS,
         NODE_ROWS, FLOATS(nodes, 1), FLOATS(nodes, 1));
    gvn_plan_release(plan);
}

static void message(trial *self) {
    static const char text[] = "relu(x_j - 0.5 * x_i) * w";
    const gvn_reduction reduction = self->scenario->variant;
    gvn_plan *plan = make_plan(self, false);
    gvn_message_array arrays[] = {{.name = "x"}, {.name = "w"}};
    arrays[0].values = *NODE_ROWS;
    arrays[0].gradient = *NODE_ROWS;
    arrays[1].values = *FLOATS(inputs.edge_count);
    arrays[1].gradient = *FLOATS(inputs.edge_count);
    CALL(gvn_message, plan, reduction, text, arrays, 2, NODE_ROWS);
    CALL(gvn_message_backward, plan, reduction, text, arrays, 2, NODE_ROWS);
    gvn_plan_release(plan);
}

const scenario message_passing_scenarios[] = {
    SCENARIO(plan_with_loops, ON_A_DEVICE),
    SCENARIO(pooled_batch, ON_A_DEVICE),
    VARIANT(aggregate, ON_A_DEVICE, GVN_REDUCE_SUM),
    VARIANT(aggregate, ON_A_DEVICE, GVN_REDUCE_MAX),
    VARIANT(aggregate, ON_A_DEVICE, GVN_REDUCE_MUL),
    SCENARIO(gather, ON_A_DEVICE),
    SCENARIO(edge_products, ON_A_DEVICE),
    SCENARIO(softmax, ON_A_DEVICE),
    SCENARIO(attention, ON_A_DEVICE),
    VARIANT(message, ON_A_DEVICE, GVN_REDUCE_MAX),
    {0},
};
