/* One large graph, made from arrays of edges. */
#include "tests/support/support.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static gvn_error error;

static gvn_status create(const gvn_graph_edges *edges, int threads, gvn_graph **graph) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    gvn_context *context = test_open("cpu", &options);
    gvn_status status = gvn_graph_create(context, edges, graph, &error);
    gvn_context_close(context);
    return status;
}

static void keeps_edges_as_listed(void **state) {
    const int64_t ends[] = {2, 1, 0, 2, 2, 2, 2, 0, 2, 1};
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.edges = gvn_matrix(ends, GVN_INT64, 5, 2);
    edges.vertex_count = 4;
    edges.ids = (const char *[]){"a", "b b", "007", "alone"};
    gvn_graph *graph;
    gvn_array offsets, neighbours, weights;
    ASSERT_OK(create(&edges, 1, &graph));
    gvn_graph_rows(graph, &offsets, &neighbours, &weights);
    assert_memory_equal(offsets.data, ((int64_t[]){0, 1, 1, 5, 5}), 5 * sizeof(int64_t));
    assert_memory_equal(neighbours.data, ((int32_t[]){2, 1, 2, 0, 1}), 5 * sizeof(int32_t));
    assert_int_equal(weights.type, GVN_NONE);
    assert_true(gvn_graph_is_directed(graph));
    assert_string_equal(gvn_graph_id(graph, 2), "007");
    assert_null(gvn_graph_id(graph, 4));
    gvn_graph_release(graph);

    edges.undirected = true;
    ASSERT_OK(create(&edges, 1, &graph));
    gvn_graph_rows(graph, &offsets, NULL, NULL);
    assert_memory_equal(offsets.data, ((int64_t[]){0, 2, 4, 9, 9}), 5 * sizeof(int64_t));
    assert_int_equal(gvn_graph_edge_count(graph), 5);
    gvn_graph_release(graph);
}

enum {
    VERTICES = 500,
    EDGES = 120000
};

static void check_simple(const gvn_graph *graph, float sums[VERTICES][VERTICES], bool weighted) {
    gvn_array offsets, neighbours, weights;
    gvn_graph_rows(graph, &offsets, &neighbours, &weights);
    int64_t entry = 0;
    for (int row = 0; row < VERTICES; row++) {
        for (int column = 0; column < VERTICES; column++) {
            float weight = fmaxf(sums[row][column], sums[column][row]);
            if (row == column || weight == 0)
                continue;
            assert_int_equal(((int32_t *)neighbours.data)[entry], column);
            assert_true(!weighted || ((float *)weights.data)[entry] == weight);
            entry++;
        }
        assert_int_equal(((int64_t *)offsets.data)[row + 1], entry);
    }
    assert_int_equal(gvn_graph_edge_count(graph), entry / 2);
}

static void simple_form_matches_a_dense_matrix(void **state) {
    static int32_t ends[EDGES][2];
    static float weights[EDGES], sums[VERTICES][VERTICES];
    uint64_t random = 1;
    for (int weighted = 0; weighted < 2; weighted++) {
        memset(sums, 0, sizeof sums);
        for (int edge = 0; edge < EDGES; edge++) {
            random = random * 6364136223846793005U + 1;
            ends[edge][0] = (int32_t)((random >> 48) % VERTICES);
            ends[edge][1] = (int32_t)((random >> 32) % VERTICES);
            weights[edge] = weighted ? (float)(random >> 28 & 3) : 1;
            sums[ends[edge][0]][ends[edge][1]] += weights[edge];
        }
        gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
        edges.edges = gvn_matrix(ends, GVN_INT32, EDGES, 2);
        edges.weights = weighted ? gvn_vector(weights, GVN_FLOAT32, EDGES) : (gvn_array){0};
        edges.form = GVN_GRAPH_SIMPLE;
        for (int threads = 1; threads <= 3; threads += 2) {
            gvn_graph *graph;
            ASSERT_OK(create(&edges, threads, &graph));
            check_simple(graph, sums, weighted);
            gvn_graph_release(graph);
        }
    }
}

static void refuses_bad_edges(void **state) {
    double ends[] = {0, 1, 1, 2}, weights[] = {1, -1};
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    gvn_graph *graph;
    ASSERT_FAILS(create(&edges, 1, &graph), GVN_ERROR_ARGUMENT, "edges is missing");
    edges.edges = gvn_matrix(ends, GVN_FLOAT64, 2, 2);
    ASSERT_FAILS(gvn_graph_create(NULL, &edges, &graph, &error), GVN_ERROR_ARGUMENT, "context");
    edges.weights = gvn_vector(weights, GVN_FLOAT64, 2);
    ASSERT_FAILS(create(&edges, 1, &graph), GVN_ERROR_INPUT, "weight of edge 1");
    edges.vertex_count = 2;
    ASSERT_FAILS(create(&edges, 1, &graph), GVN_ERROR_INPUT, "no vertex from 0 to 1");
    ends[0] = 0.5;
    ASSERT_FAILS(create(&edges, 1, &graph), GVN_ERROR_INPUT, "edge 0");
    edges.ids = (const char *[]){"a", "b\n"};
    ASSERT_FAILS(create(&edges, 1, &graph), GVN_ERROR_INPUT, "line break");
    assert_null(graph);
}

/* A program may hold thousands of such graphs. */
static void a_graph_of_middling_size_takes_no_large_page(void **state) {
    enum {
        COUNT = 70000
    };
    static int32_t ends[2 * COUNT];
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.edges = gvn_matrix(ends, GVN_INT32, COUNT, 2);
    edges.vertex_count = COUNT;
    gvn_graph *graph;
    gvn_array offsets, neighbours;
    ASSERT_OK(create(&edges, 1, &graph));
    gvn_graph_rows(graph, &offsets, &neighbours, NULL);
    assert_in_range(malloc_usable_size(offsets.data), 8 * COUNT, 10 * COUNT);
    assert_in_range(malloc_usable_size(neighbours.data), 4 * COUNT, 5 * COUNT);
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_edges_as_listed),
        cmocka_unit_test(a_graph_of_middling_size_takes_no_large_page),
        cmocka_unit_test(simple_form_matches_a_dense_matrix),
        cmocka_unit_test(refuses_bad_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
