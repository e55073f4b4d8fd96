/* The kernels on shapes that straddle tiles and groups, whole and streamed. */
#include "base/sort.h"
#include "src/analytics/search.h"
#include "tests/analytics/support.h"

static gvn_error error;

/* The CPU's bits, with no limit and with one. Releases the graph. */
static void assert_same_scores(gvn_context *context, gvn_graph *graph,
                               const gvn_pagerank_options *options, size_t limit) {
    gvn_context *cpu = test_open("cpu", NULL);
    gvn_pagerank_summary expected, found;
    double *right = scores_of(cpu, graph, options, &expected);
    for (int limited = 0; limited < 2; limited++) {
        limit_memory(context, limited ? limit : 0);
        double *scores = scores_of(context, graph, options, &found);
        assert_memory_equal(scores, right, (size_t)graph->rows.vertex_count * sizeof *right);
        assert_int_equal(found.iterations, expected.iterations);
        assert_true((gvn_context_report(context).peak_memory <= limit) == limited);
        free(scores);
    }
    free(right);
    gvn_context_close(cpu);
    gvn_graph_release(graph);
}

static int64_t group_size(gvn_context *context) {
    return gvn_analytics_group(test_capabilities(context));
}

/* One row is longer than a tile, and the limit cuts the vector in two. */
static void power_iteration_matches_the_cpu(void **state) {
    static int32_t ends[3 * LANE_ENTRIES * GVN_LARGEST_GROUP][2];
    static double weights[GVN_COUNT_OF(ends)];
    const int group = (int)group_size(*state), count = 3 * LANE_ENTRIES * group - 3;
    const int vertices = 6 * group + 1;
    for (int edge = 0; edge < count; edge++) {
        ends[edge][0] = edge * 7 % vertices / 2;
        ends[edge][1] = edge % 4 ? vertices / 2 : edge * 5 % vertices;
        weights[edge] = edge % 11 * 0.37;
    }
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.damping = 0.1;
    options.tolerance = 1e-2;
    for (int weighted = 0; weighted < 2; weighted++)
        assert_same_scores(*state,
                           graph_of(*state, vertices, count, ends[0], weighted ? weights : NULL, 0),
                           &options, (size_t)vertices * 15);
    /* This takes several bursts of iterations, some of them with momentum. */
    options.damping = 0.7;
    options.tolerance = 1e-3;
    assert_same_scores(*state, graph_of(*state, 7, 2, (int32_t[]){0, 1, 0, 2}, NULL, 2), &options,
                       300);
    assert_same_scores(*state, graph_of(*state, 7, 0, ends[0], NULL, 0), &options, 300);
    limit_memory(*state, 0);
}

/* The first round has a packed vertex, a crowded one and others. */
static void walks_match_the_cpu(void **state) {
    static int32_t restarts[GVN_LARGEST_GROUP + 5] = {900, 1, 70, 2, 1};
    const int64_t vertices = group_size(*state) + 5;
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.method = GVN_PAGERANK_WALKS;
    options.damping = 0.05;
    options.coupons = test_is_oclgrind(*state) ? 12 : 290;
    options.personalization = gvn_vector(restarts, GVN_INT32, vertices);
    assert_same_scores(*state, web(*state, (web_recipe){vertices, 3 * vertices, true, 0, 2}),
                       &options, (size_t)vertices * 48);
    limit_memory(*state, 0);
}

/* A hub's row spans several chunks, and with weights some of its edges weigh nothing. */
static void walks_cross_the_cuts_in_a_row(void **state) {
    enum {
        VERTICES = 9,
        EDGES = 100
    };
    int32_t ends[EDGES][2];
    double weights[EDGES];
    for (int edge = 0; edge < EDGES; edge++) {
        ends[edge][0] = edge < 90 ? 2 : edge % 5;
        ends[edge][1] = edge * edge / 7 % VERTICES;
        weights[edge] = ends[edge][0] == 4 || edge % 30 > 20 ? 0 : edge % 3;
    }
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.method = GVN_PAGERANK_WALKS;
    options.damping = 0.15;
    options.coupons = test_is_oclgrind(*state) ? 6 : 400;
    options.personalization = gvn_vector((int32_t[VERTICES]){1, 0, 20, 1, 1}, GVN_INT32, VERTICES);
    for (int weighted = 0; weighted < 2; weighted++)
        assert_same_scores(*state,
                           graph_of(*state, VERTICES, EDGES, ends[0], weighted ? weights : NULL, 0),
                           &options, weighted ? 1100 : 740);
    limit_memory(*state, 0);
}

/* The amount that the message names is enough, and nothing less is. */
static void too_low_a_limit_says_what_is_needed(void **state) {
    gvn_graph *graph = graph_of(*state, 3, 2, (int32_t[]){0, 1, 0, 2}, NULL, 0);
    const gvn_array scores = gvn_vector((double[3]){0}, GVN_FLOAT64, 3);
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.damping = 0.01;
    options.coupons = 2;
    for (int walks = 0; walks < 2; walks++) {
        options.method = walks ? GVN_PAGERANK_WALKS : GVN_PAGERANK_POWER;
        const size_t needed = walks ? 324 : 264;
        limit_memory(*state, walks ? 60 : needed - 1);
        ASSERT_FAILS(gvn_pagerank(*state, graph, &options, &scores, NULL, &error), GVN_ERROR_MEMORY,
                     walks ? "at least 324 bytes is needed" : "at least 264 bytes is needed");
        limit_memory(*state, needed);
        ASSERT_OK(gvn_pagerank(*state, graph, &options, &scores, NULL, &error));
    }
    limit_memory(*state, 0);
    gvn_graph_release(graph);
}

static gvn_device *begin(gvn_context *context, gvn_operation *operation) {
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "test"}, operation, &error));
    return operation->device;
}

static void top_k_matches_a_sort(void **state) {
    enum {
        ROWS = 3,
        LENGTH = 301
    };
    float values[ROWS][LENGTH];
    uint32_t bits[ROWS][LENGTH];
    for (int at = 0; at < LENGTH; at++) {
        values[0][at] = sinf((float)at) * expf((float)(at % 40) - 20);
        values[1][at] = (float)(at * 7 % 5 - 2);
        values[2][at] = 0;
    }
    memcpy(bits, values, sizeof bits);
    for (int trial = 0; trial < 4; trial++) {
        const int k = (int[]){1, 6, 200, LENGTH}[trial];
        uint64_t found[ROWS * LENGTH], floors[ROWS], sorted[LENGTH], on_host[LENGTH];
        gvn_operation operation;
        gvn_device *device = begin(*state, &operation);
        gvn_memory *input, *output;
        ASSERT_OK(gvn_device_upload(device, values, sizeof values, &input, &error));
        ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, sizeof found + sizeof floors,
                                      &output, &error));
        const gvn_address keys = gvn_at(output, sizeof floors), least = gvn_at(output, 0);
        ASSERT_OK(gvn_top_k_launch(device, (top_k_arguments){ROWS, LENGTH, k}, gvn_at(input, 0),
                                   keys, least, &error));
        ASSERT_OK(gvn_device_get(device, found, keys, ROWS * (size_t)k * sizeof *found, &error));
        ASSERT_OK(gvn_device_get(device, floors, least, sizeof floors, &error));
        ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
        for (int64_t row = 0; row < ROWS; row++) {
            for (int at = 0; at < LENGTH; at++)
                sorted[at] = gvn_key(gvn_float_rank(bits[row][at]), ~at);
            gvn_top_k_for(device)(values[row], LENGTH, k, on_host);
            gvn_sort_keys(sorted, LENGTH);
            gvn_sort_keys(on_host, k);
            gvn_sort_keys(found + row * k, k);
            assert_memory_equal(on_host, sorted + LENGTH - k, (size_t)k * sizeof *found);
            assert_memory_equal(found + row * k, on_host, (size_t)k * sizeof *found);
            assert_true(floors[row] <= on_host[0]);
            assert_true(k == LENGTH || floors[row] > sorted[LENGTH - k - 1]);
        }
    }
}

/* Cliques of 9 and 6 among isolated vertices: eigenvalues 8 and 5, and a space of four dimensions.
 */
static void lanczos_finds_known_eigenvectors(void **state) {
    const int length = test_is_oclgrind(*state) ? 20 : 1030, step = length / 14;
    int32_t ends[36 + 15][2], count = 0;
    for (int one = 0; one < 15; one++)
        for (int other = one < 9 ? 0 : 9; other < one; other++, count++)
            memcpy(ends[count], (int32_t[]){one * step, other * step}, sizeof *ends);
    gvn_graph *graph = graph_of(*state, length, count, ends[0], NULL, GVN_GRAPH_SIMPLE);
    gvn_operation operation;
    gvn_search search = {.options.rank = 2, .workspace.operation = &operation};
    gvn_mirror leading;
    begin(*state, &operation);
    ASSERT_OK(gvn_workspace_open(&search.workspace, &graph->rows, 0, 0, &error));
    ASSERT_OK(gvn_lanczos(&search, &leading, &error));
    ASSERT_OK(gvn_mirror_pull(&search.workspace, &leading, &error));
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    const float *found = leading.host;
    for (int vertex = 0; vertex < length; vertex++) {
        const int member = vertex % step ? 99 : vertex / step;
        assert_true(fabs(found[vertex] - (member < 9 ? sqrt(8.0 / 9) : 0)) < 1e-3);
        assert_true(
            fabs(found[length + vertex] - (member >= 9 && member < 15 ? sqrt(5.0 / 6) : 0)) < 1e-3);
    }
    gvn_arena_release(&search.workspace.arena);
    gvn_graph_release(graph);
}

/* The limit first cuts the batch of directions, and then has the edges streamed. */
static void the_densest_subgraph_keeps_within_a_limit(void **state) {
    gvn_graph *graph = web(*state, (web_recipe){37, 120, false, 6, GVN_GRAPH_SIMPLE});
    const gvn_densest_options options = {sizeof options, .rank = 1, .directions = 9, .seed = 1};
    int32_t found[14];
    const gvn_array vertices = gvn_vector(found, GVN_INT32, 14);
    gvn_densest_summary expected, summary;
    gvn_context *cpu = test_open("cpu", NULL);
    ASSERT_OK(gvn_densest(cpu, graph, &options, &vertices, &expected, &error));
    gvn_context_close(cpu);
    size_t limit = 0;
    for (int trial = 0; trial < (test_is_oclgrind(*state) ? 1 : 3); trial++) {
        limit_memory(*state, limit);
        ASSERT_OK(gvn_densest(*state, graph, &options, &vertices, &summary, &error));
        assert_true(summary.spannogram_density > 0);
        assert_memory_equal(&summary, &expected, sizeof summary);
        const size_t peak = gvn_context_report(*state).peak_memory;
        assert_true(trial == 0 || peak <= limit);
        limit = trial == 0 ? peak - 1 : peak / 4;
    }
    limit_memory(*state, 0);
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(top_k_matches_a_sort),
        cmocka_unit_test(lanczos_finds_known_eigenvectors),
        cmocka_unit_test(the_densest_subgraph_keeps_within_a_limit),
        cmocka_unit_test(power_iteration_matches_the_cpu),
        cmocka_unit_test(walks_match_the_cpu),
        cmocka_unit_test(walks_cross_the_cuts_in_a_row),
        cmocka_unit_test(too_low_a_limit_says_what_is_needed),
    };
    return TEST_ON_DEVICES(tests, TEST_DRIVERS | TEST_SIMULATOR);
}
