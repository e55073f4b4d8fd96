/* Wrong calls of message passing, layers and classifiers. */
#include "tests/refusals/refusals.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const int32_t path[] = {0, 1, 1, 2};

static gvn_plan *plan_of_path(gvn_context *context, int targets) {
    const gvn_array edges = gvn_matrix(path, GVN_INT32, 2, 2);
    gvn_plan *plan;
    ASSERT_OK(gvn_plan_create(context, &edges, 3, targets, NULL, &plan, &error));
    return plan;
}

static void plans_and_unions(void **state) {
    gvn_array edges[] = {gvn_matrix(path, GVN_INT32, 2, 2), gvn_matrix(NULL, GVN_INT32, 2, 0)};
    gvn_array *joined = INTEGERS(2, 2, 0);
    gvn_plan *plan;
    int64_t nodes[] = {3, 1};
    REFUSED(gvn_plan_create(*state, edges, 3, 3, NULL, NULL, &error), "no place");
    REFUSED(gvn_plan_create(*state, edges, -3, 3, NULL, &plan, &error), "sources");
#define JOIN(count) gvn_disjoint_union(count, edges, nodes, joined, NULL, NULL, &error)
    REFUSED(JOIN(-1), "a union needs");
    REFUSED(gvn_disjoint_union(2, edges, NULL, joined, NULL, NULL, &error), "a union needs");
    WITH(nodes[1], -1, REFUSED(JOIN(2), "the number of nodes is -1"))
    WITH(nodes[1], GVN_PLAN_LIMIT, REFUSED(JOIN(2), "the union has 2147000003 nodes"))
    WITH(nodes[0], 2, BAD_INPUT(JOIN(2), "edge 1"))
    WITH(joined->type, GVN_FLOAT32, REFUSED(JOIN(2), "int32 or int64"))
    ASSERT_OK(JOIN(2));
    assert_memory_equal(joined->data, path, sizeof path);
}

static void operators(void **state) {
    gvn_plan *plan = plan_of_path(*state, 3);
    gvn_array *rows = FLOATS(3, 1, 1, 2, 3), *out = FLOATS(3, 1, 0);
    REFUSED(gvn_edge_apply(plan, 9, rows, rows, FLOATS(2, 1, 0), &error), "no edge operation 9");
    WITH(out->strides[0], 0,
         REFUSED(gvn_aggregate(plan, GVN_REDUCE_SUM, rows, NULL, out, NULL, &error), "out"))
    gvn_attention_options options = GVN_ATTENTION_OPTIONS_INIT;
#define ATTEND(values, result)                                                                     \
    gvn_attend(plan, &options, values, rows, rows, result, NULL, NULL, &error)
    WITH(options.slope, -1, REFUSED(ATTEND(rows, out), "slope"))
    WITH(options.slope, INFINITY, REFUSED(ATTEND(rows, out), "slope"))
    WITH(options.dropout, 2, REFUSED(ATTEND(rows, out), "dropout"))
    REFUSED(ATTEND(FLOATS(3, 0, 0), FLOATS(3, 0, 0)), "no features");
    WITH(options.dropout, 1, ASSERT_OK(ATTEND(rows, out)))
    assert_memory_equal(out->data, ((float[]){0, 0, 0}), 3 * sizeof(float));
    gvn_message_array arrays[5];
    for (int i = 0; i < 5; i++)
        arrays[i] =
            (gvn_message_array){(const char *[]){"a", "b", "c", "d", "e"}[i], .values = *rows};
#define MESSAGE(text, count) gvn_message(plan, GVN_REDUCE_SUM, text, arrays, count, out, &error)
    REFUSED(MESSAGE("a_i+a_j+b_i+b_j+c_i+c_j+d_i+d_j+e_i", 5), "at most 8 different names");
    REFUSED(MESSAGE("a_j", -1), "arrays");
    WITH(arrays[0].name, NULL, REFUSED(MESSAGE("a_j", 1), "array 0 has no name"))
    gvn_plan_release(plan);
}

static void layers(void **state) {
    gvn_plan *oblong = plan_of_path(*state, 4);
    gvn_layer layer = GVN_LAYER_INIT;
    gvn_array *parameters = layer.parameters;
    layer.plan = plan_of_path(*state, 3);
    layer.kind = GVN_LAYER_GAT;
    layer.no_self_loops = true;
    layer.input = *FLOATS(4, 1, 0);
    layer.input.shape[0] = 3;
    parameters[GVN_FIRST_WEIGHT] = *FLOATS(4, 1, 0);
    parameters[GVN_SOURCE_ATTENTION] = parameters[GVN_TARGET_ATTENTION] =
        (gvn_array){GVN_FLOAT32, 3, {1, 2, 2}, {4, 2, 1}, .data = layer.input.data};
#define MEASURE gvn_layer_measure(&layer, NULL, NULL, &error)
    ASSERT_OK(MEASURE);
    WITH(layer.kind, 9, REFUSED(MEASURE, "out of range"))
    WITH(layer.reduce, GVN_REDUCE_MUL, REFUSED(MEASURE, "out of range"))
    WITH(layer.dropout, -1, REFUSED(MEASURE, "dropout"))
    WITH(layer.negative_slope, NAN, REFUSED(MEASURE, "slope"))
    WITH(layer.kind, GVN_LAYER_SAGE, REFUSED(MEASURE, "no use for parameter 3"))
    WITH(layer.input.shape[1], 0, REFUSED(MEASURE, "from 1 to 2^26 channels"))
    WITH(parameters[GVN_FIRST_WEIGHT].shape[0], 3, REFUSED(MEASURE, "do not divide"))
    REFUSED(gvn_layer_backward(&layer, NULL, FLOATS(3, 4, 0), NULL, &error), "missing");
    layer.input.shape[0] = 4;
    WITH(layer.plan, oblong, REFUSED(MEASURE, "as many sources as targets"))
    gvn_plan_release(layer.plan);
    gvn_plan_release(oblong);
}

static void training(void **state) {
    gvn_gnn_data data = GVN_GNN_DATA_INIT;
    gvn_gnn_options options = GVN_GNN_OPTIONS_INIT;
    gvn_gnn *model;
    data.edges = gvn_matrix(path, GVN_INT32, 2, 2);
    data.features = *FLOATS(3, 1, 1, 2, 3);
    data.labels = *INTEGER_VECTOR(3, 0, 1, 0);
#define TRAIN gvn_gnn_train(*state, &data, &options, &model, NULL, &error)
    REFUSED(gvn_gnn_train(*state, NULL, NULL, &model, NULL, &error), "missing");
    WITH(options.model, 9, REFUSED(TRAIN, "out of range"))
    WITH(options.scaling, 9, REFUSED(TRAIN, "out of range"))
    WITH(options.pool, GVN_REDUCE_MIN, REFUSED(TRAIN, "out of range"))
    int64_t *counts[] = {&options.layers, &options.hidden, &options.heads, &options.epochs,
                         &options.batch};
    for (int i = 0; i < 5; i++)
        WITH(*counts[i], -1, REFUSED(TRAIN, "a count is negative"))
    WITH(options.heads, 2, REFUSED(TRAIN, "only GAT"))
    WITH(options.rate, 0, REFUSED(TRAIN, "rate"))
    WITH(options.weight_decay, NAN, REFUSED(TRAIN, "weight decay"))
    WITH(data.features.shape[1], 0, REFUSED(TRAIN, "features"))
    WITH(data.feature_names, (const char *[]){NULL}, REFUSED(TRAIN, "feature 0 has no name"))
    WITH(data.edge_weights, *REAL_VECTOR(2, 1, -1), BAD_INPUT(TRAIN, "the weight of edge 1"))
    WITH(data.labels, *INTEGER_VECTOR(3, 0), BAD_INPUT(TRAIN, "at least 2 classes"))
    WITH(data.split, *INTEGER_VECTOR(3, 1, 2, 3), BAD_INPUT(TRAIN, "nothing labelled to train on"))
    WITH(data.class_count, -1, REFUSED(TRAIN, "classes"))
    data.class_count = 2;
    WITH(data.classes, ((const char *[]){"a", NULL}), REFUSED(TRAIN, "class 1 has no name"))
    assert_int_equal(gvn_gnn_item_count(NULL), 0);
}

static double weights[] = {1e30, 0, 0, 1};

/* Single quotes stand for double ones. */
static gvn_status create(const char *layer, const char *more, gvn_gnn **model) {
    gvn_tensor tensor = {"weight", gvn_matrix(weights, GVN_FLOAT64, 2, 2)};
    char text[256];
    snprintf(text, sizeof text, "{'features':2,'layers':[{'name':'','bias':false,%s}]%s}", layer,
             more);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    return gvn_gnn_create(&(gvn_tensors){&tensor, 1, NULL, 0}, text, model, &error);
}

#define LINEAR "'type':'Linear','out_channels':2"

static void models(void **state) {
    gvn_gnn *model;
    REFUSED(create(LINEAR, "", NULL), "no place");
    BAD_INPUT(create("'type':'Linear'", "", &model), "'out_channels' is missing");
    BAD_INPUT(create("'type':'Linear','out_channels':2.5", "", &model), "a whole number");
    BAD_INPUT(create("'type':7", "", &model), "'type' is missing, or not text");
    BAD_INPUT(create("'type':'SAGEConv','out_channels':2,'aggr':'mul'", "", &model), "'aggr'");
    BAD_INPUT(create(LINEAR, ",'classes':['a']", &model), "'classes' must be a list of 2");
    BAD_INPUT(create(LINEAR, ",'feature_shifts':[1,'a']", &model), "finite numbers");
    WITH(weights[1], NAN, BAD_INPUT(create(LINEAR, "", &model), "not finite"))
    gvn_metadata metadata[] = {
        {"gravane_model", "gnn"}, {"gravane_version", "2"}, {"architecture", "{}"}};
    gvn_tensors stored = {NULL, 0, metadata, 3};
#define LOAD gvn_gnn_create(&stored, NULL, &model, &error)
    BAD_INPUT(LOAD, "the model has version 2");
    WITH(stored.metadata_count, 2, BAD_INPUT(LOAD, "never guessed"))
    WITH(metadata[0].value, "gp", BAD_INPUT(LOAD, "of the kind 'gp'"))
}

static void predicting(void **state) {
    gvn_gnn *model;
    ASSERT_OK(create(LINEAR, ",'feature_names':['a','b']", &model));
    gvn_gnn_data data = GVN_GNN_DATA_INIT;
    data.edges = gvn_matrix(NULL, GVN_INT32, 2, 0);
    data.features = *FLOATS(1, 2, 1e30F, 0);
#define PREDICT(out) gvn_gnn_predict(*state, model, &data, out, &error)
    BAD_INPUT(PREDICT(REALS(1, 2, 0)), "the logits of item 0 overflow");
    REFUSED(PREDICT(INTEGERS(1, 2, 0)), "float32 or float64");
    WITH(model, NULL, REFUSED(PREDICT(REALS(1, 2, 0)), "missing"))
    data.feature_names = (const char *[]){"a", "a"};
    BAD_INPUT(PREDICT(REALS(1, 2, 0)), "two features are named 'a'");
    gvn_gnn_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_and_unions), cmocka_unit_test(operators),
        cmocka_unit_test(layers),           cmocka_unit_test(training),
        cmocka_unit_test(models),           cmocka_unit_test(predicting),
    };
    return RUN_ON_THE_CPU(tests);
}
