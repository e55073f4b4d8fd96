/* The properties of message passing, and of the layers that are made of it. */
#include "tests/properties/trial.h"

#include <string.h>

typedef struct graph {
    numbering sources, targets, edges;
    int heads, features;
    gvn_plan *plan;
} graph;

static graph draw_graph(trial *self, bool square, bool loops) {
    graph drawn = {.sources = renumbered(self, draw_size(self, self->small ? 12 : 80))};
    drawn.targets =
        square ? drawn.sources : renumbered(self, draw_size(self, self->small ? 8 : 60));
    drawn.edges = renumbered(self, draw_size(self, self->small ? 50 : 400) - 1);
    drawn.heads = draw_size(self, 5);
    drawn.features = drawn.heads * draw_size(self, self->small ? 8 : 40);
    gvn_array edges = draw_edges(self, drawn.edges, drawn.sources, drawn.targets);
    gvn_plan_options options = GVN_PLAN_OPTIONS_INIT;
    options.self_loops = loops;
    gvn_error error;
    ASSERT_OK(gvn_plan_create(self->context, &edges, drawn.sources.count, drawn.targets.count,
                              &options, &drawn.plan, &error));
    return drawn;
}

#define SETTINGS .tolerance = 2e-5, .least_memory = 48 << 10

PROPERTY(reductions, SETTINGS, .seeds = 32) {
    graph drawn = draw_graph(self, false, false);
    gvn_reduction how = (gvn_reduction)draw_between(self, GVN_REDUCE_SUM, GVN_REDUCE_MUL);
    bool scatters = draw_between(self, 0, 1), weighted = draw_between(self, 0, 1);
    double low = how == GVN_REDUCE_MUL ? 0.9 : -1;
    variable values =
        draw_variable(self, scatters ? drawn.edges : drawn.sources, drawn.features, low, 1.1);
    variable weights =
        weighted ? draw_variable(self, drawn.edges, drawn.heads, low, 1.1) : (variable){0};
    gvn_array out = new_matrix(self, drawn.targets.count, drawn.features);
    gvn_error error;
    ASSERT_OK((scatters ? gvn_scatter : gvn_aggregate)(drawn.plan, how, &values.values,
                                                       &weights.values, &out, NULL, &error));
    gvn_array given = note_output(self, &out, drawn.targets);
    ASSERT_OK((scatters ? gvn_scatter_backward : gvn_aggregate_backward)(
        drawn.plan, how, &values.values, &weights.values, &out, &given, &values.gradient,
        &weights.gradient, &error));
    note_gradient(self, &values);
    note_gradient(self, &weights);
    gvn_plan_release(drawn.plan);
}

PROPERTY(edge_operations, SETTINGS, .seeds = 16) {
    graph drawn = draw_graph(self, false, false);
    gvn_edge_operation how = (gvn_edge_operation)draw_between(self, GVN_EDGE_ADD, GVN_EDGE_DOT);
    variable from = draw_variable(self, drawn.sources, drawn.features, -1, 1);
    variable to = draw_variable(self, drawn.targets, drawn.features, -1, 1);
    gvn_array out =
        new_matrix(self, drawn.edges.count, how == GVN_EDGE_DOT ? drawn.heads : drawn.features);
    gvn_error error;
    ASSERT_OK(gvn_edge_apply(drawn.plan, how, &from.values, &to.values, &out, &error));
    gvn_array given = note_output(self, &out, drawn.edges);
    ASSERT_OK(gvn_edge_apply_backward(drawn.plan, how, &from.values, &to.values, &given,
                                      &from.gradient, &to.gradient, &error));
    note_gradient(self, &from);
    note_gradient(self, &to);
    gvn_plan_release(drawn.plan);
}

PROPERTY(softmax_of_gathered_rows, SETTINGS, .seeds = 8) {
    graph drawn = draw_graph(self, false, false);
    variable scores = draw_variable(self, drawn.sources, drawn.heads, -3, 3);
    gvn_array logits = new_matrix(self, drawn.edges.count, drawn.heads);
    gvn_array out = new_matrix(self, drawn.edges.count, drawn.heads);
    gvn_error error;
    ASSERT_OK(gvn_gather(drawn.plan, GVN_SOURCE, &scores.values, &logits, &error));
    ASSERT_OK(gvn_segment_softmax(drawn.plan, &logits, &out, &error));
    gvn_array given = note_output(self, &out, drawn.edges);
    ASSERT_OK(gvn_segment_softmax_backward(drawn.plan, &out, &given, &logits, &error));
    ASSERT_OK(gvn_gather_backward(drawn.plan, GVN_SOURCE, &logits, &scores.gradient, &error));
    note_gradient(self, &scores);
    gvn_plan_release(drawn.plan);
}

PROPERTY(attention, SETTINGS, .seeds = 16) {
    graph drawn = draw_graph(self, false, false);
    variable values = draw_variable(self, drawn.sources, drawn.features, -1, 1);
    variable from = draw_variable(self, drawn.sources, drawn.heads, -2, 2);
    variable to = draw_variable(self, drawn.targets, drawn.heads, -2, 2);
    gvn_array out = new_matrix(self, drawn.targets.count, drawn.features);
    gvn_array normalizers = new_matrix(self, drawn.targets.count, drawn.heads);
    gvn_array coefficients = new_matrix(self, drawn.edges.count, drawn.heads);
    gvn_error error;
    ASSERT_OK(gvn_attend(drawn.plan, NULL, &values.values, &from.values, &to.values, &out,
                         &normalizers, &coefficients, &error));
    note_rows(self, &coefficients, drawn.edges);
    gvn_array given = note_output(self, &out, drawn.targets);
    ASSERT_OK(gvn_attend_backward(drawn.plan, NULL, &values.values, &from.values, &to.values,
                                  &normalizers, &given, &values.gradient, &from.gradient,
                                  &to.gradient, &error));
    note_gradient(self, &values);
    note_gradient(self, &from);
    note_gradient(self, &to);
    gvn_plan_release(drawn.plan);
}

/* One row does not fit the limit, so its heads take turns. Dropout goes by the edges' order. */
PROPERTY(hubs, .tolerance = 2e-5, .least_memory = 24 << 10, .seeds = 6) {
    numbering sources = renumbered(self, 100), hub = in_order(self, 1);
    gvn_array edges = draw_edges(self, in_order(self, 100), sources, hub);
    const int heads = draw_between(self, 5, 7), features = 12 * heads;
    gvn_array values = draw_matrix(self, sources, features, -1, 1);
    gvn_array from = draw_matrix(self, sources, heads, -2, 2);
    gvn_array to = draw_matrix(self, hub, heads, -2, 2);
    gvn_array out = new_matrix(self, 1, features), normalizers = new_matrix(self, 1, heads);
    gvn_attention_options options = GVN_ATTENTION_OPTIONS_INIT;
    options.dropout = 0.3;
    gvn_plan *plan;
    gvn_error error;
    ASSERT_OK(gvn_plan_create(self->context, &edges, sources.count, 1, NULL, &plan, &error));
    ASSERT_OK(gvn_attend(plan, &options, &values, &from, &to, &out, &normalizers, NULL, &error));
    note_rows(self, &out, hub);
    gvn_plan_release(plan);
}

PROPERTY(custom_messages, SETTINGS, .seeds = 16) {
    static const char *const names[] = {"x_j", "y_i", "e"};
    static const char *const expressions[] = {"sigmoid(x_j + y_i) * e", "x_j * e - y_i / 3",
                                              "tanh(x_j - y_i) + e^2"};
    graph drawn = draw_graph(self, false, false);
    const numbering rows[] = {drawn.sources, drawn.targets, drawn.edges};
    variable inputs[3];
    gvn_message_array arrays[3];
    for (int i = 0; i < 3; i++) {
        int columns = i == 0 || draw_between(self, 0, 2) ? drawn.features : 1;
        inputs[i] = draw_variable(self, rows[i], columns, -1, 1);
        arrays[i] = (gvn_message_array){names[i], inputs[i].values, inputs[i].gradient};
    }
    const char *expression = expressions[draw_between(self, 0, 2)];
    gvn_reduction how = (gvn_reduction)draw_between(self, GVN_REDUCE_SUM, GVN_REDUCE_MAX);
    gvn_array out = new_matrix(self, drawn.targets.count, drawn.features);
    gvn_error error;
    ASSERT_OK(gvn_message(drawn.plan, how, expression, arrays, 3, &out, &error));
    gvn_array given = note_output(self, &out, drawn.targets);
    ASSERT_OK(gvn_message_backward(drawn.plan, how, expression, arrays, 3, &given, &error));
    for (int i = 0; i < 3; i++)
        note_gradient(self, &inputs[i]);
    gvn_plan_release(drawn.plan);
}

static gvn_layer draw_layer(trial *self) {
    gvn_layer layer = GVN_LAYER_INIT;
    layer.kind = (gvn_layer_kind)draw_between(self, GVN_LAYER_GCN, GVN_LAYER_GIN);
    layer.no_self_loops = draw_between(self, 0, 1);
    layer.unnormalized = draw_between(self, 0, 3) == 0;
    layer.unit_rows = draw_between(self, 0, 1);
    layer.average_heads = draw_between(self, 0, 1);
    layer.reduce = (gvn_reduction)draw_between(self, GVN_REDUCE_SUM, GVN_REDUCE_MAX);
    return layer;
}

static bool adds_loops(const gvn_layer *layer) {
    return !layer->no_self_loops &&
           (layer->kind == GVN_LAYER_GAT || (layer->kind == GVN_LAYER_GCN && !layer->unnormalized));
}

static gvn_array as_one_batch(gvn_array matrix) {
    memmove(matrix.shape + 1, matrix.shape, 2 * sizeof *matrix.shape);
    memmove(matrix.strides + 1, matrix.strides, 2 * sizeof *matrix.strides);
    matrix.rank = 3;
    matrix.shape[0] = 1;
    return matrix;
}

static void draw_parameters(trial *self, const graph *drawn, gvn_layer *layer,
                            variable parameters[GVN_PARAMETERS], gvn_layer_gradients *gradients) {
    int inputs = (int)layer->input.shape[1], width = drawn->features;
    int channels = width / drawn->heads, outputs = draw_size(self, 20);
    bool averages = layer->kind == GVN_LAYER_GAT && layer->average_heads;
    const int shapes[GVN_PARAMETERS][2] = {
        {width, inputs},          {averages ? channels : width, 0},
        {width, inputs},          {drawn->heads, channels},
        {drawn->heads, channels}, {1, 0},
        {outputs, width},         {outputs, 0},
    };
    for (int i = 0; i < GVN_PARAMETERS; i++) {
        bool optional = shapes[i][1] == 0 || i == GVN_ROOT_WEIGHT;
        if (!gvn_parameter_name(layer->kind, i) || (optional && draw_between(self, 0, 3) == 0))
            continue;
        parameters[i] = draw_variable(self, in_order(self, shapes[i][0]), shapes[i][1], -0.5, 0.5);
        bool attends = i == GVN_SOURCE_ATTENTION || i == GVN_TARGET_ATTENTION;
        const variable *made = &parameters[i];
        layer->parameters[i] = attends ? as_one_batch(made->values) : made->values;
        gradients->parameters[i] = attends ? as_one_batch(made->gradient) : made->gradient;
    }
}

PROPERTY(layers, .tolerance = 5e-5, .least_memory = 160 << 10, .seeds = 24) {
    gvn_layer layer = draw_layer(self);
    graph drawn = draw_graph(self, true, adds_loops(&layer));
    variable input =
        draw_variable(self, drawn.sources, draw_size(self, self->small ? 9 : 40), -1, 1);
    variable weights = {0}, parameters[GVN_PARAMETERS] = {0};
    /* Of several loops on a node, the last one's weight counts, which goes by the edges' order. */
    if (layer.kind == GVN_LAYER_GCN && !adds_loops(&layer))
        weights = draw_variable(self, drawn.edges, 0, 0.5, 2);
    gvn_layer_gradients gradients = GVN_LAYER_GRADIENTS_INIT;
    layer.plan = drawn.plan;
    layer.input = input.values, gradients.input = input.gradient;
    layer.edge_weights = weights.values, gradients.edge_weights = weights.gradient;
    draw_parameters(self, &drawn, &layer, parameters, &gradients);
    int64_t outputs, length;
    gvn_error error;
    ASSERT_OK(gvn_layer_measure(&layer, &outputs, &length, &error));
    gvn_array out = new_matrix(self, drawn.targets.count, (int)outputs);
    gvn_array saved = new_matrix(self, (int)length, 0);
    ASSERT_OK(gvn_layer_forward(&layer, &out, &saved, &error));
    gvn_array given = note_output(self, &out, drawn.targets);
    ASSERT_OK(gvn_layer_backward(&layer, &saved, &given, &gradients, &error));
    note_gradient(self, &input);
    note_gradient(self, &weights);
    for (int i = 0; i < GVN_PARAMETERS; i++)
        note_gradient(self, &parameters[i]);
    gvn_plan_release(drawn.plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions),
        cmocka_unit_test(edge_operations),
        cmocka_unit_test(softmax_of_gathered_rows),
        cmocka_unit_test(attention),
        cmocka_unit_test(hubs),
        cmocka_unit_test_setup(layers, test_hide_the_vendors_gemm),
    };
    /* Another device would compile a kernel for each form of message. */
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(custom_messages)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) + TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
