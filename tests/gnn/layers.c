/* Single layers: PyG's answers, the forms that arrays may have, and wrong calls. */
#include "base/array.h"
#include "base/memory.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static gvn_arena arena;

static int release_arena(void **state) {
    gvn_arena_release(&arena);
    return 0;
}

static int64_t length_of(const gvn_array *array) {
    return array->type == GVN_NONE ? 0 : array->shape[0] * array->strides[0];
}

static gvn_array poisoned_like(gvn_array array) {
    size_t bytes = (size_t)length_of(&array) * gvn_type_size(array.type);
    array.data = gvn_arena_allocate(&arena, bytes, 1);
    assert_non_null(array.data);
    memset(array.data, 0xFF, bytes);
    return array;
}

static gvn_array load(const char *folder, const char *prefix, const char *name) {
    char path[256];
    snprintf(path, sizeof path, "expected/message_passing/%s/%s%s.npy", folder, prefix, name);
    gvn_error error;
    gvn_reader *reader;
    gvn_array piece;
    ASSERT_OK(gvn_reader_open(test_shared_path(path), NULL, &reader, &error));
    ASSERT_OK(gvn_reader_next(reader, INT64_MAX, &piece, &error));
    gvn_array copy = poisoned_like(piece);
    memcpy(copy.data, piece.data, (size_t)length_of(&piece) * gvn_type_size(piece.type));
    gvn_reader_close(reader);
    return copy;
}

static void assert_near(const gvn_array *found, const gvn_array *expected, const char *folder,
                        const char *name) {
    for (int64_t i = 0; i < length_of(expected); i++) {
        double one = gvn_array_at(found, i), other = gvn_array_at(expected, i);
        if (!(fabs(one - other) <= 2e-5 * (1 + fabs(other))))
            TEST_FAIL("%s, %s[%d]: %g, not %g", folder, name, (int)i, one, other);
    }
}

static gvn_plan *plan_for(gvn_context *context, const gvn_array *edges, int64_t nodes, bool loops) {
    gvn_plan_options options = GVN_PLAN_OPTIONS_INIT;
    options.self_loops = loops;
    gvn_error error;
    gvn_plan *plan;
    ASSERT_OK(gvn_plan_create(context, edges, nodes, nodes, &options, &plan, &error));
    return plan;
}

/* Runs both passes, into new arrays. */
static gvn_layer_gradients run(const gvn_layer *layer, const gvn_array *given, gvn_array *out) {
    gvn_error error;
    int64_t length;
    ASSERT_OK(gvn_layer_measure(layer, NULL, &length, &error));
    gvn_array saved = poisoned_like(gvn_vector(NULL, GVN_FLOAT32, length));
    gvn_layer_gradients found = GVN_LAYER_GRADIENTS_INIT;
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        found.parameters[parameter] = poisoned_like(layer->parameters[parameter]);
    found.input = poisoned_like(layer->input);
    found.edge_weights = poisoned_like(layer->edge_weights);
    *out = poisoned_like(*given);
    ASSERT_OK(gvn_layer_forward(layer, out, &saved, &error));
    ASSERT_OK(gvn_layer_backward(layer, &saved, given, &found, &error));
    return found;
}

/* Zero columns after the input's change no answer, but the product then comes before the sum. */
static gvn_array widened(gvn_array array, int64_t columns) {
    gvn_array wide = poisoned_like(gvn_matrix(NULL, GVN_FLOAT64, array.shape[0], columns));
    for (int64_t i = 0; i < length_of(&wide); i++)
        gvn_array_set(&wide, i,
                      i % columns < array.shape[1]
                          ? gvn_array_at(&array, i / columns * array.shape[1] + i % columns)
                          : 0);
    return wide;
}

static gvn_array load_wide(const char *folder, const char *prefix, const char *name, bool wide) {
    gvn_array array = load(folder, prefix, name);
    return wide && array.rank == 2 && array.shape[1] == 5 ? widened(array, 11) : array;
}

static void check_case(gvn_context *context, const char *folder, gvn_layer layer, bool wide) {
    gvn_array edges = load(".", "", "edge_index"), given = load(folder, "", "grad_out"), out;
    int32_t ends[2 * 123];
    for (int i = 0; i < 2 * 123; i++)
        ends[i] = (int32_t)gvn_array_at(&edges, i);
    edges = gvn_matrix(ends, GVN_INT32, 2, 123);
    layer.input = load_wide(".", "", "x", wide);
    if (strstr(folder, "weighted"))
        layer.edge_weights = load(".", "", "edge_weight");
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        if (gvn_parameter_name(layer.kind, parameter))
            layer.parameters[parameter] =
                load_wide(folder, "", gvn_parameter_name(layer.kind, parameter), wide);
    bool loops =
        !layer.no_self_loops && (layer.kind == GVN_LAYER_GCN || layer.kind == GVN_LAYER_GAT);
    layer.plan = plan_for(context, &edges, 40, loops);
    gvn_layer_gradients found = run(&layer, &given, &out);
    gvn_plan_release(layer.plan);

    gvn_array expected = load(folder, "", "out");
    assert_near(&out, &expected, folder, "out");
    expected = load_wide(folder, "grad.", "x", wide);
    assert_near(&found.input, &expected, folder, "x");
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++) {
        const char *name = gvn_parameter_name(layer.kind, parameter);
        expected = name ? load_wide(folder, "grad.", name, wide) : (gvn_array){0};
        assert_near(&found.parameters[parameter], &expected, folder, name);
    }
    if (layer.edge_weights.type == GVN_NONE)
        return;
    /* PyG gives a gradient to node 8's earlier loop, whose weight it does not use. */
    int earlier = 0;
    while (ends[earlier] != 8 || ends[123 + earlier] != 8)
        earlier++;
    expected = load(folder, "grad.", "edge_weight");
    gvn_array_set(&expected, earlier, 0);
    assert_near(&found.edge_weights, &expected, folder, "edge_weight");
}

#define LAYER(...)                                                                                 \
    { sizeof(gvn_layer), __VA_ARGS__, .negative_slope = 0.2 }

static const struct {
    const char *folder;
    gvn_layer layer;
} cases[] = {
    {"gcn", LAYER(GVN_LAYER_GCN)},
    {"gcn_weighted", LAYER(GVN_LAYER_GCN)},
    {"gcn_no_loops", LAYER(GVN_LAYER_GCN, .no_self_loops = true)},
    {"sage_mean", LAYER(GVN_LAYER_SAGE, .reduce = GVN_REDUCE_MEAN)},
    {"sage_max", LAYER(GVN_LAYER_SAGE, .reduce = GVN_REDUCE_MAX)},
    {"sage_normalize", LAYER(GVN_LAYER_SAGE, .reduce = GVN_REDUCE_MEAN, .unit_rows = true)},
    {"gat", LAYER(GVN_LAYER_GAT)},
    {"gat_mean", LAYER(GVN_LAYER_GAT, .average_heads = true)},
    {"gat_no_loops", LAYER(GVN_LAYER_GAT, .no_self_loops = true)},
    {"gin", LAYER(GVN_LAYER_GIN)},
};

static void the_answers_are_those_of_pyg(void **state) {
    for (size_t i = 0; i < GVN_COUNT_OF(cases); i++)
        for (int wide = 0; wide <= !test_is_slow_device(*state); wide++)
            check_case(*state, cases[i].folder, cases[i].layer, wide);
}

static void a_low_limit_streams(void **state) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.memory_limit = 12 << 10;
    gvn_context *context = test_open(test_device_info(*state).name, &options);
    for (size_t i = 0; i < GVN_COUNT_OF(cases); i++) {
        check_case(context, cases[i].folder, cases[i].layer, true);
        assert_in_range(gvn_context_report(context).peak_memory, 1, options.memory_limit);
    }
    gvn_context_close(context);
}

static const int32_t path_ends[] = {0, 1, 1, 2};
static const float numbers[] = {1, 2, 4, 0.5F, -1, 3};

/* On the path 0 -> 1 -> 2, with one channel. */
static void the_bare_sums(void **state) {
    gvn_array edges = gvn_matrix(path_ends, GVN_INT32, 2, 2), out;
    gvn_layer layer = GVN_LAYER_INIT;
    layer.plan = plan_for(*state, &edges, 3, false);
    layer.kind = GVN_LAYER_GIN;
    layer.input = gvn_matrix(numbers, GVN_FLOAT32, 3, 1);
    layer.parameters[GVN_EPSILON] = gvn_vector(numbers + 3, GVN_FLOAT32, 1);
    gvn_layer_gradients found = run(&layer, &layer.input, &out);
    assert_memory_equal(out.data, ((float[]){1.5F, 4, 8}), 3 * sizeof(float));
    assert_memory_equal(found.input.data, ((float[]){3.5F, 7, 6}), 3 * sizeof(float));
    assert_true(*(float *)found.parameters[GVN_EPSILON].data == 21);

    layer.kind = GVN_LAYER_GCN;
    layer.unnormalized = true;
    layer.parameters[GVN_EPSILON].type = GVN_NONE;
    layer.parameters[GVN_FIRST_WEIGHT] = gvn_matrix(numbers + 1, GVN_FLOAT32, 1, 1);
    layer.edge_weights = gvn_vector(numbers + 4, GVN_FLOAT32, 2);
    found = run(&layer, &layer.input, &out);
    assert_memory_equal(out.data, ((float[]){0, -2, 12}), 3 * sizeof(float));
    assert_memory_equal(found.edge_weights.data, ((float[]){4, 16}), 2 * sizeof(float));
    gvn_plan_release(layer.plan);
}

/* The hidden rows' gradient may borrow the input's, but not where that is read meanwhile. */
static void the_gradient_may_replace_what_it_comes_from(void **state) {
    gvn_error error;
    gvn_array edges = gvn_matrix(path_ends, GVN_INT32, 2, 2), out;
    gvn_layer layer = GVN_LAYER_INIT;
    layer.plan = plan_for(*state, &edges, 3, false);
    layer.kind = GVN_LAYER_GIN;
    layer.parameters[GVN_FIRST_WEIGHT] = gvn_matrix(numbers + 1, GVN_FLOAT32, 1, 1);
    layer.parameters[GVN_SECOND_WEIGHT] = gvn_matrix(numbers + 5, GVN_FLOAT32, 1, 1);
    for (int replaced = 0; replaced < 3; replaced++) {
        float rows[3][3] = {{1, 2, 4}, {1, -1, 2}}, weight = 0;
        layer.input = gvn_matrix(rows[0], GVN_FLOAT32, 3, 1);
        gvn_array given = gvn_matrix(rows[1], GVN_FLOAT32, 3, 1);
        int64_t length;
        ASSERT_OK(gvn_layer_measure(&layer, NULL, &length, &error));
        gvn_array saved = poisoned_like(gvn_vector(NULL, GVN_FLOAT32, length));
        out = poisoned_like(given);
        ASSERT_OK(gvn_layer_forward(&layer, &out, &saved, &error));
        gvn_layer_gradients found = GVN_LAYER_GRADIENTS_INIT;
        found.input = gvn_matrix(rows[replaced], GVN_FLOAT32, 3, 1);
        found.parameters[GVN_FIRST_WEIGHT] = gvn_matrix(&weight, GVN_FLOAT32, 1, 1);
        ASSERT_OK(gvn_layer_backward(&layer, &saved, &given, &found, &error));
        assert_memory_equal(rows[replaced], ((float[]){0, 6, 12}), sizeof rows[0]);
        assert_true(weight == 30);
    }
    gvn_plan_release(layer.plan);
}

static void no_nodes_and_no_edges(void **state) {
    gvn_array edges = gvn_matrix(NULL, GVN_INT32, 2, 0), out;
    gvn_layer layer = GVN_LAYER_INIT;
    layer.parameters[GVN_FIRST_WEIGHT] = gvn_matrix(numbers + 1, GVN_FLOAT32, 1, 1);
    layer.parameters[GVN_FIRST_BIAS] = gvn_vector(numbers + 5, GVN_FLOAT32, 1);
    layer.edge_weights = gvn_vector(NULL, GVN_FLOAT32, 0);
    for (int nodes = 0; nodes < 2; nodes++) {
        layer.plan = plan_for(*state, &edges, nodes, true);
        layer.input = gvn_matrix(numbers + 2, GVN_FLOAT32, nodes, 1);
        gvn_layer_gradients found = run(&layer, &layer.input, &out);
        assert_true(nodes == 0 || *(float *)out.data == 11);
        assert_true(*(float *)found.parameters[GVN_FIRST_WEIGHT].data == (float)(16 * nodes));
        assert_true(*(float *)found.parameters[GVN_FIRST_BIAS].data == (float)(4 * nodes));
        gvn_plan_release(layer.plan);
    }
}

static void wrong_calls_are_refused(void **state) {
    gvn_error error;
    gvn_array edges = gvn_matrix(path_ends, GVN_INT32, 2, 2);
    gvn_array out = poisoned_like(gvn_matrix(NULL, GVN_FLOAT32, 3, 2));
    gvn_layer layer = GVN_LAYER_INIT;
#define REFUSED(words)                                                                             \
    ASSERT_FAILS(gvn_layer_forward(&layer, &out, NULL, &error), GVN_ERROR_ARGUMENT, words)
    REFUSED("no plan");
    layer.plan = plan_for(*state, &edges, 3, false);
    layer.input = gvn_matrix(numbers, GVN_FLOAT32, 2, 2);
    REFUSED("axis 0 of the input has 2 elements, and needs 3");
    layer.input.shape[0] = 3;
    REFUSED("lin.weight is missing");
    layer.parameters[GVN_FIRST_WEIGHT] = gvn_matrix(numbers, GVN_FLOAT32, 2, 3);
    REFUSED("made with self_loops");
    layer.no_self_loops = true;
    REFUSED("axis 1 of lin.weight has 3 elements, and needs 2");
    layer.parameters[GVN_FIRST_WEIGHT].shape[1] = 2;
    layer.edge_weights = gvn_vector(numbers, GVN_FLOAT32, 3);
    REFUSED("edge_weights has 3 elements, and needs 2");
    layer.kind = GVN_LAYER_SAGE;
    REFUSED("only GCN");
    layer.edge_weights.type = GVN_NONE;
    out.type = GVN_INT32;
    REFUSED("float32 or float64");
    out.type = GVN_FLOAT32;
    ASSERT_OK(gvn_layer_forward(&layer, &out, NULL, &error));
    gvn_layer_gradients wanted = GVN_LAYER_GRADIENTS_INIT;
    gvn_array saved = gvn_vector(NULL, GVN_FLOAT32, 0);
    wanted.parameters[GVN_FIRST_BIAS] = out;
    ASSERT_FAILS(gvn_layer_backward(&layer, &saved, &out, &wanted, &error), GVN_ERROR_ARGUMENT,
                 "lin_l.bias, which is absent");
    gvn_plan_release(layer.plan);
}

#define TEST(test) cmocka_unit_test_teardown(test, release_arena)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_answers_are_those_of_pyg), TEST(the_bare_sums),
                                       TEST(the_gradient_may_replace_what_it_comes_from),
                                       TEST(no_nodes_and_no_edges)};
    const struct CMUnitTest on_fast_devices[] = {TEST(a_low_limit_streams),
                                                 TEST(wrong_calls_are_refused)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) +
           TEST_ON_DEVICES(on_fast_devices, TEST_CPU | TEST_DRIVERS);
}
