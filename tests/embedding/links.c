/* The quality of embeddings on real devices, and link prediction. */
#include "base/graph.h"
#include "tests/embedding/graphs.h"

static gvn_link_test test_links(gvn_context *context, const gvn_graph *graph, int dimension,
                                const gvn_embed_options *options) {
    gvn_array rows = new_rows(graph, GVN_FLOAT32, dimension);
    gvn_link_test test;
    gvn_error error;
    ASSERT_OK(gvn_links_test(context, graph, 0.2, options, &rows, &test, &error));
    free(rows.data);
    return test;
}

/* Of 50 communities, a random pair is in one with the chance 1/50, so the best AUC is 0.99. */
static void communities_are_found(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){2000, 50, 12, 0, false, false});
    gvn_context *cramped = reopen(*state, 0, 2000 * 8 * sizeof(float) / 5);
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.negatives = 2;
    options.epochs = 100;
    options.rate = 0.15;
    options.walk = 0.5;
    for (options.levels = 1; options.levels <= 2; options.levels++) {
        const gvn_link_test whole = test_links(*state, graph, 8, &options);
        assert_true(whole.auc > 0.97 && whole.auc < 0.995);
        assert_int_equal(whole.summary.levels, options.levels);
        assert_int_equal(whole.summary.parts, 1);
        ASSERT_CLOSE((double)whole.test_edges, 0.2 * (double)gvn_graph_edge_count(graph), 0.1);
        ASSERT_CLOSE((double)whole.train_edges, 0.8 * (double)gvn_graph_edge_count(graph), 0.02);
        /* On a driver, tests/embedding/update.c ties the parts to the CPU's in fewer launches. */
        if (options.levels == 2 || test_capabilities(*state)->dialect != GVN_DIALECT_NONE)
            continue;
        const gvn_link_test parts = test_links(cramped, graph, 8, &options);
        assert_true(parts.summary.parts > 20);
        ASSERT_CLOSE(parts.auc, whole.auc, 0.005);
    }
    gvn_context_close(cramped);
    gvn_graph_release(graph);
}

/* Nothing can be learnt of a random graph's held-out edges, unless they leak. */
static void held_out_edges_stay_hidden(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){1000, 1, 20, 1, true, false});
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.negatives = 2;
    options.epochs = 100;
    ASSERT_CLOSE(test_links(*state, graph, 8, &options).auc, 0.5, 0.06);
    gvn_graph_release(graph);
}

static void the_highest_rate_still_learns(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){1000, 50, 12, 0, false, false});
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.rate = 1;
    assert_true(test_links(*state, graph, 16, &options).auc > 0.97);
    gvn_graph_release(graph);
}

/* Small parts put a source's samples side by side, which in one batch would diverge. */
static void tiny_parts_do_not_diverge(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){200, 10, 3, 0, false, false});
    gvn_context *cramped = reopen(*state, 0, 14000);
    gvn_array rows = new_rows(graph, GVN_FLOAT32, 128);
    gvn_error error;
    ASSERT_OK(gvn_embed(cramped, graph, NULL, &rows, NULL, &error));
    for (int at = 0; at < 200 * 128; at++)
        assert_true(fabsf(((float *)rows.data)[at]) < 3);
    free(rows.data);
    gvn_context_close(cramped);
    gvn_graph_release(graph);
}

static bool is_isolated(const gvn_graph *graph, int vertex) {
    return graph->rows.offsets[vertex] == graph->rows.offsets[vertex + 1];
}

/* Small whole numbers make every score exact, and many of them equal. */
static void check_new_links(gvn_context *context, community_recipe recipe, int k) {
    enum {
        WIDTH = 5
    };
    gvn_graph *graph = communities(context, recipe);
    gvn_array rows = new_rows(graph, GVN_FLOAT32, WIDTH), targets = new_rows(graph, GVN_INT32, k);
    gvn_array scores = new_rows(graph, GVN_FLOAT32, k);
    float *values = rows.data, *open = gvn_allocate((size_t)recipe.vertices, sizeof *open);
    for (int at = 0; at < recipe.vertices * WIDTH; at++)
        values[at] = (float)(at * at % 11 - 5);
    gvn_error error;
    ASSERT_OK(gvn_links_predict(context, graph, &rows, &targets, &scores, &error));
    for (int u = 0; u < recipe.vertices; u++) {
        for (int v = 0; v < recipe.vertices; v++) {
            open[v] = v == u || is_isolated(graph, u) || is_isolated(graph, v) ? -INFINITY : 0;
            for (int column = 0; column < WIDTH; column++)
                open[v] += values[u * WIDTH + column] * values[v * WIDTH + column];
        }
        for (int64_t arc = graph->rows.offsets[u]; arc < graph->rows.offsets[u + 1]; arc++)
            open[graph->rows.neighbours[arc]] = -INFINITY;
        for (int rank = 0; rank < k; rank++) {
            int best = 0;
            for (int v = 1; v < recipe.vertices; v++)
                best = open[v] > open[best] ? v : best;
            assert_int_equal(((int32_t *)targets.data)[u * k + rank],
                             isinf(open[best]) ? -1 : best);
            assert_true(((float *)scores.data)[u * k + rank] == open[best]);
            open[best] = -INFINITY;
        }
    }
    static const float faults[] = {NAN, -INFINITY, 1e20F};
    for (size_t index = 0; index < GVN_COUNT_OF(faults); index++) {
        values[(recipe.vertices - 1) * WIDTH] = faults[index];
        ASSERT_FAILS(gvn_links_predict(context, graph, &rows, &targets, &scores, &error),
                     GVN_ERROR_INPUT, recipe.vertices > 300 ? "row 300 of the" : "row 5 of the");
    }
    free(rows.data);
    free(targets.data);
    free(scores.data);
    gvn_free(open);
    gvn_graph_release(graph);
}

static void new_links_are_the_best(void **state) {
    void *cramped = reopen(*state, 0, 60000);
    test_hide_the_vendors_gemm(&cramped);
    check_new_links(*state, (community_recipe){6, 1, 3, 0, false, false}, 7);
    check_new_links(cramped, (community_recipe){301, 5, 10, 0.1, false, true}, 4);
    gvn_context_close(cramped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(communities_are_found),
        cmocka_unit_test(held_out_edges_stay_hidden),
        cmocka_unit_test_setup(new_links_are_the_best, test_hide_the_vendors_gemm),
    };
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(the_highest_rate_still_learns),
                                            cmocka_unit_test(tiny_parts_do_not_diverge)};
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS) + TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
