/* Sets of graphs from arrays. */
#include "base/graphs.h"
#include "tests/support/support.h"

static gvn_error error;

#define VECTOR(...)                                                                                \
    gvn_vector((double[]){__VA_ARGS__}, GVN_FLOAT64,                                               \
               sizeof((double[]){__VA_ARGS__}) / sizeof(double))
#define PAIRS(...)                                                                                 \
    gvn_matrix((double[]){__VA_ARGS__}, GVN_FLOAT64,                                               \
               sizeof((double[]){__VA_ARGS__}) / sizeof(double) / 2, 2)
#define ADD(...)                                                                                   \
    gvn_graphs_add(graphs, &(gvn_graph_arrays){.size = sizeof(gvn_graph_arrays), __VA_ARGS__},     \
                   &error)
#define ON_NODES(...) .node_features = &(gvn_feature){.name = __VA_ARGS__}, .node_feature_count = 1
#define ON_EDGES(...) .edge_features = &(gvn_feature){.name = __VA_ARGS__}, .edge_feature_count = 1
#define ASSERT_VALUES(found, ...)                                                                  \
    assert_memory_equal(found, ((double[]){__VA_ARGS__}), sizeof((double[]){__VA_ARGS__}))

static int set_up(void **state) {
    return (int)gvn_graphs_create((gvn_graphs **)state, NULL);
}

static int tear_down(void **state) {
    gvn_graphs_release(*state);
    return 0;
}

static void keeps_each_edge_once(void **state) {
    gvn_graphs *graphs = *state;
    ASSERT_OK(ADD(.node_count = 4, .edges = PAIRS(2, 1, 1, 0, 1, 2, 2, 2, 0, 3, 2, 1),
                  .weights = VECTOR(5, 6, 5, 7, 0, 5), .starts = VECTOR(1, 0, 2, 3),
                  ON_EDGES("order", .values = VECTOR(1, -0.0, 1, 3, 4, 1))));
    const gvn_edge edges[] = {{0, 1, 6}, {1, 2, 5}, {2, 2, 7}};
    assert_int_equal(gvn_graphs_edge_count(graphs), 3);
    assert_memory_equal(graphs->edges, edges, sizeof edges);
    ASSERT_VALUES(graphs->edge_features.columns[0].values, 0, 1, 3);
    ASSERT_VALUES(graphs->starts, 1, 0, 2, 3);
    assert_string_equal(graphs->node_features.columns[0].name, "degree");
    ASSERT_VALUES(graphs->node_features.columns[0].values, 1, 2, 2, 0);
}

static void takes_any_type_and_stride(void **state) {
    gvn_graphs *graphs = *state;
    gvn_array by_columns = {GVN_INT64, 2, {2, 2}, {1, 2}, .data = (int64_t[]){0, 1, 1, 2}};
    gvn_array backwards = {GVN_FLOAT32, 1, {3}, {-1}, .data = (float[]){9, 8, 7} + 2};
    ASSERT_OK(ADD(.id = "path", .node_count = 3, .edges = by_columns,
                  ON_NODES("degree", .values = backwards)));
    ASSERT_OK(ADD(.node_count = 1));
    const gvn_edge edges[] = {{0, 1, 1}, {1, 2, 1}};
    assert_memory_equal(graphs->edges, edges, sizeof edges);
    ASSERT_VALUES(graphs->node_features.columns[0].values, 7, 8, 9, 0);
    assert_string_equal(gvn_graphs_id(graphs, 0), "path");
    assert_string_equal(gvn_graphs_id(graphs, 1), "2");
    assert_null(gvn_graphs_id(graphs, 2));
}

static void keeps_lists_of_vectors(void **state) {
    gvn_graphs *graphs = *state;
    for (int round = 0; round < 2; round++)
        ASSERT_OK(ADD(.node_count = 3, .edges = PAIRS(1, 2, 0, 1, 2, 1, 0, 2),
                      ON_EDGES("marks", .values = PAIRS(1, 2, 3, 4, 5, 6, 1, 2),
                               .offsets = VECTOR(0, 1, 3, 4, 4))));
    const gvn_column *column = &graphs->edge_features.columns[0];
    const int64_t offsets[] = {0, 2, 2, 3, 5, 5, 6};
    assert_memory_equal(column->offsets, offsets, sizeof offsets);
    ASSERT_VALUES(column->values, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6, 1, 2);
}

static void edgeless_graphs_need_no_edge_features(void **state) {
    gvn_graphs *graphs = *state;
    ASSERT_OK(ADD(.node_count = 1));
    ASSERT_OK(ADD(.node_count = 2, .edges = PAIRS(0, 1), ON_EDGES("x", .values = PAIRS(4, 5))));
    ASSERT_OK(ADD(.node_count = 2));
    ASSERT_VALUES(graphs->edge_features.columns[0].values, 4, 5);
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, 1)), GVN_ERROR_INPUT,
                 "graph 4: it lacks the edge feature 'x'");
}

static void names_bad_structure(void **state) {
    gvn_graphs *graphs = *state;
    ASSERT_FAILS(ADD(.node_count = 0), GVN_ERROR_INPUT, "graph 1: it has 0 nodes");
    ASSERT_FAILS(ADD(.id = "b", .node_count = 2, .edges = PAIRS(0, 1, 2, 0)), GVN_ERROR_INPUT,
                 "graph 1 (b): edge 1 names node 2");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, -1)), GVN_ERROR_INPUT, "node -1");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, 0.5)), GVN_ERROR_INPUT, "node 0.5");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = VECTOR(0, 1)), GVN_ERROR_ARGUMENT, "edges has 1");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, 1), .weights = VECTOR(-2)), GVN_ERROR_INPUT,
                 "edge 0 has a negative weight, -2");
    ASSERT_FAILS(ADD(.node_count = 2, .starts = VECTOR(1, NAN)), GVN_ERROR_INPUT,
                 "starts: node 1 has a non-finite weight");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, 1, 1, 0), .weights = VECTOR(0, 2)),
                 GVN_ERROR_INPUT, "disagree in their weight");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(0, 1, 1, 0),
                     ON_EDGES("marks", .values = VECTOR(1, 1, 1), .offsets = VECTOR(0, 1, 3))),
                 GVN_ERROR_INPUT, "disagree in their marks");
    assert_int_equal(gvn_graphs_count(graphs), 0);
}

static void names_bad_features(void **state) {
    gvn_graphs *graphs = *state;
    ASSERT_FAILS(ADD(.node_count = 2, ON_NODES("x", .values = VECTOR(1, INFINITY))),
                 GVN_ERROR_INPUT, "node feature 'x': the value of node 1 is not finite");
    gvn_array huge = gvn_vector((int64_t[]){(INT64_C(1) << 53) + 1}, GVN_INT64, 1);
    ASSERT_FAILS(ADD(.node_count = 1, ON_NODES("x", .values = huge)), GVN_ERROR_INPUT, "2^53");
    ASSERT_FAILS(ADD(.node_count = 2, ON_NODES("x", .values = VECTOR(1))), GVN_ERROR_ARGUMENT,
                 "needs 2");
    ASSERT_FAILS(ADD(.node_count = 1, ON_NODES("x", .values = VECTOR(1), .offsets = VECTOR(0, 2))),
                 GVN_ERROR_INPUT, "offset 1 is 2");
    ASSERT_FAILS(ADD(.node_count = 1, ON_NODES("x", .values = VECTOR(1), .offsets = VECTOR(1, 0))),
                 GVN_ERROR_INPUT, "offset 1 is 0");
    ASSERT_FAILS(ADD(.node_count = 1, ON_NODES(NULL)), GVN_ERROR_ARGUMENT, "has no name");
    ASSERT_FAILS(ADD(.node_count = 1, .node_feature_count = 1), GVN_ERROR_ARGUMENT, "no array");
    gvn_feature twice[] = {{"x", .values = VECTOR(1)}, {"x", .values = VECTOR(2)}};
    ASSERT_FAILS(ADD(.node_count = 1, .node_features = twice, .node_feature_count = 2),
                 GVN_ERROR_ARGUMENT, "given twice");
}

static void a_failure_leaves_the_set_as_it_was(void **state) {
    gvn_graphs *graphs = *state;
    ASSERT_OK(ADD(.node_count = 2, .edges = PAIRS(0, 1), ON_NODES("x", .values = VECTOR(1, 2))));
    ASSERT_FAILS(ADD(.node_count = 1, ON_NODES("x", .values = PAIRS(8, 9))), GVN_ERROR_INPUT,
                 "of width 2, and in earlier graphs");
    ASSERT_FAILS(ADD(.node_count = 2, .edges = PAIRS(1, 1), ON_NODES("x", .values = VECTOR(8, 9)),
                     ON_EDGES("y", .values = VECTOR(1))),
                 GVN_ERROR_INPUT, "'y', which earlier graphs lack");
    ASSERT_OK(ADD(.node_count = 1, ON_NODES("x", .values = VECTOR(3))));
    assert_int_equal(gvn_graphs_count(graphs), 2);
    assert_int_equal(gvn_graphs_edge_count(graphs), 1);
    ASSERT_VALUES(graphs->node_features.columns[0].values, 1, 2, 3);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(keeps_each_edge_once),
        TEST(takes_any_type_and_stride),
        TEST(keeps_lists_of_vectors),
        TEST(edgeless_graphs_need_no_edge_features),
        TEST(names_bad_structure),
        TEST(names_bad_features),
        TEST(a_failure_leaves_the_set_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
