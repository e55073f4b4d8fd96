/* The densest subgraph on the CPU, against brute force and the best that is known for real graphs.
 */
#include "bench/cases/random_graphs.h"
#include "src/analytics/tridiagonal.h"
#include "tests/analytics/support.h"

enum {
    MOST_K = 500,
    TINY = 13
};

static gvn_error error;

/* Checks that the vertices ascend, and have the edges that the summary claims. */
static gvn_densest_summary find(gvn_context *context, const gvn_graph *simple, int k) {
    int64_t found[MOST_K] = {0}, ends = 0;
    const gvn_array vertices = gvn_vector(found, GVN_INT64, k);
    gvn_densest_summary summary;
    ASSERT_OK(gvn_densest(context, simple, NULL, &vertices, &summary, &error));
    const gvn_csr *rows = &simple->rows;
    bool *chosen = calloc((size_t)rows->vertex_count, sizeof *chosen);
    for (int at = 0; at < k; at++) {
        assert_true(found[at] > (at ? found[at - 1] : -1) && found[at] < rows->vertex_count);
        chosen[found[at]] = true;
    }
    for (int at = 0; at < k; at++)
        for (int64_t entry = rows->offsets[found[at]]; entry < rows->offsets[found[at] + 1];
             entry++)
            ends += chosen[rows->neighbours[entry]];
    free(chosen);
    assert_int_equal(2 * summary.edges, ends);
    assert_true(summary.density == (double)ends / k && summary.density <= summary.upper_bound);
    assert_false(summary.density < summary.peeling_density);
    assert_false(summary.density < summary.spannogram_density);
    return summary;
}

/* The most edges for each size. */
static void try_all_sets(const gvn_csr *rows, int most[TINY + 1]) {
    static int edges[1 << TINY];
    for (unsigned set = 1; set < 1U << rows->vertex_count; set++) {
        const int vertex = __builtin_ctz(set), size = __builtin_popcount(set);
        edges[set] = edges[set & (set - 1)];
        for (int64_t entry = rows->offsets[vertex]; entry < rows->offsets[vertex + 1]; entry++)
            edges[set] += (int)(set >> rows->neighbours[entry] & 1);
        most[size] = GVN_MAX(most[size], edges[set]);
    }
}

/* Some of these graphs are edgeless, disconnected, bipartite or complete. */
static void brute_force_lies_between_the_answer_and_the_bound(void **state) {
    uint64_t random = 1;
    for (int trial = 0; trial < 300; trial++) {
        int32_t ends[200][2];
        const int count = 1 + trial % TINY, listed = (int)(pow(random_uniform(&random), 3) * 200);
        for (int edge = 0; edge < listed; edge++) {
            for (int end = 0; end < 2; end++)
                ends[edge][end] = (int32_t)(random_uniform(&random) * count);
            if (trial % 3 > 0 && (ends[edge][0] + ends[edge][1]) % 2 == trial % 3 - 1)
                ends[edge][1] = ends[edge][0];
        }
        gvn_graph *graph = graph_of(*state, count, listed, ends[0], NULL, GVN_GRAPH_SIMPLE);
        int most[TINY + 1] = {0};
        try_all_sets(&graph->rows, most);
        for (int k = 1; k <= count; k++) {
            const gvn_densest_summary summary = find(*state, graph, k);
            assert_int_equal(summary.edges, most[k]);
            assert_true(summary.upper_bound >= 2.0 * most[k] / k && summary.upper_bound <= k - 1);
        }
        gvn_graph_release(graph);
    }
}

/* Peeling takes a small clique before any vertex of a bipartite graph whose degrees are higher. */
static void the_spannogram_finds_what_peeling_drops(void **state) {
    int32_t ends[2000][2];
    int count = 0;
    for (int one = 0; one < 100; one++)
        for (int step = 0; step < 14; step++, count++)
            memcpy(ends[count], (int32_t[]){one, 100 + (one + step * step) % 101}, sizeof *ends);
    for (int one = 0; one < 12; one++)
        for (int other = 0; other < one; other++, count++)
            memcpy(ends[count], (int32_t[]){201 + one, 201 + other}, sizeof *ends);
    gvn_graph *graph = graph_of(*state, 213, count, ends[0], NULL, GVN_GRAPH_SIMPLE);
    const gvn_densest_summary summary = find(*state, graph, 12);
    assert_true(summary.peeling_density <= 6 && summary.spannogram_density == 11);
    gvn_graph_release(graph);
}

/*
 * The first vertices to be peeled are those of the highest degrees. Here they are the hubs of
 * stars, and the clique has fewer edges a vertex.
 */
static void a_clique_below_many_hubs_is_found(void **state) {
    enum {
        HUBS = 9000,
        LEAVES = 6,
        CLIQUE = 5,
        OUTSIDE = HUBS * (1 + LEAVES)
    };
    static int32_t ends[HUBS * LEAVES + CLIQUE * CLIQUE][2];
    int count = 0;
    for (; count < HUBS * LEAVES; count++)
        memcpy(ends[count], (int32_t[]){count / LEAVES, HUBS + count}, sizeof *ends);
    for (int one = 0; one < CLIQUE; one++)
        for (int other = 0; other < one; other++, count++)
            memcpy(ends[count], (int32_t[]){OUTSIDE + one, OUTSIDE + other}, sizeof *ends);
    gvn_graph *graph = graph_of(*state, OUTSIDE + CLIQUE, count, ends[0], NULL, GVN_GRAPH_SIMPLE);
    assert_true(find(*state, graph, CLIQUE).peeling_density == CLIQUE - 1);
    const gvn_densest_summary larger = find(*state, graph, CLIQUE + 2);
    assert_true(larger.edges == 11 && larger.upper_bound <= CLIQUE - 1);
    gvn_graph_release(graph);
}

/* Each vertex joins the three before it, so that k of them have at most 3 k - 6 edges. */
static void the_order_of_peeling_proves_an_answer_best(void **state) {
    int32_t ends[600][2];
    for (int edge = 0; edge < 600; edge++)
        memcpy(ends[edge], (int32_t[]){3 + edge / 3, edge / 3 + edge % 3}, sizeof *ends);
    gvn_graph *graph = graph_of(*state, 203, 600, ends[0], NULL, GVN_GRAPH_SIMPLE);
    const gvn_densest_summary summary = find(*state, graph, 20);
    assert_true(summary.edges == 54 && summary.upper_bound == summary.density);
    assert_true(isnan(summary.spannogram_density));
    gvn_graph_release(graph);
}

/*
 * Peeling keeps a part of 14 vertices that each lack one edge. The only clique of 10 has a lower
 * degree, which the search must not leave out.
 */
static void a_clique_beside_a_near_clique_is_found(void **state) {
    int32_t ends[200][2];
    int count = 0;
    for (int one = 0; one < 24; one++)
        for (int other = one < 14 ? 0 : 14; other < one; other++)
            if (one >= 14 || other != (one ^ 1))
                memcpy(ends[count++], (int32_t[]){one, other}, sizeof *ends);
    gvn_graph *graph = graph_of(*state, 24, count, ends[0], NULL, GVN_GRAPH_SIMPLE);
    const gvn_densest_summary summary = find(*state, graph, 10);
    assert_true(summary.peeling_density < 9 && summary.density == 9);
    gvn_graph_release(graph);
}

/* Peeling finds 9 edges among 7 vertices. The best 7 have two that are outside the 2-core. */
static void a_sparse_answer_is_no_near_clique(void **state) {
    int32_t ends[][2] = {{0, 11}, {1, 5}, {1, 6}, {1, 9},  {2, 3},  {2, 4}, {2, 8},
                         {2, 10}, {3, 4}, {3, 8}, {3, 10}, {4, 8},  {5, 6}, {5, 7},
                         {5, 9},  {6, 7}, {6, 9}, {7, 9},  {7, 11}, {8, 10}};
    gvn_graph *graph = graph_of(*state, 12, GVN_COUNT_OF(ends), ends[0], NULL, GVN_GRAPH_SIMPLE);
    assert_int_equal(find(*state, graph, 7).edges, 11);
    gvn_graph_release(graph);
}

/* Lanczos gives zeros beside the diagonal, and equal values on it, once its space is exhausted. */
static void tridiagonal_matrices_are_diagonalized(void **state) {
    uint64_t random = 1;
    for (int trial = 0; trial < 120; trial++) {
        const int size = 1 + trial % 40;
        double diagonal[40], beside[40], values[40], lost[40], vectors[40 * 40] = {0};
        for (int row = 0; row < size; row++) {
            values[row] = diagonal[row] = trial % 3 == 0 ? 0 : floor(4 * random_uniform(&random));
            lost[row] = beside[row] = trial % 3 == 1 && row % 4 == 0 ? 0 : random_uniform(&random);
        }
        assert_true(gvn_tridiagonal_solve((gvn_tridiagonal){size, values, lost, vectors}));
        for (int row = 0; row < size; row++)
            for (int column = 0; column <= row; column++) {
                double entry = 0, overlap = 0;
                for (int which = 0; which < size; which++) {
                    const double term =
                        vectors[which * size + row] * vectors[which * size + column];
                    entry += values[which] * term;
                    overlap += term;
                }
                const double off = column == row - 1 ? beside[column] : 0;
                assert_true(fabs(entry - (column == row ? diagonal[row] : off)) < 1e-13);
                assert_true(fabs(overlap - (column == row)) < 1e-13);
            }
    }
    assert_false(gvn_tridiagonal_solve(
        (gvn_tridiagonal){2, (double[]){1, 1}, (double[]){NAN}, (double[4]){0}}));
}

static void real_graphs_reach_the_best_that_is_known(void **state) {
    static const struct {
        const char *name;
        int k[2];
        double density[2], bound[2];
    } known[] = {
        {"data/graphs/facebook_combined.txt.gz", {100, 500}, {97.46, 126.00}, {99, 127.1}},
        {"data/graphs/ca-AstroPh.txt.gz", {100, 500}, {60.38, 63.36}, {64.5, 64.3}},
        {"data/graphs/email-Enron.txt.gz", {50, 100}, {37.28, 51.14}, {48.2, 66.7}},
        {"data/graphs/web-NotreDame.txt.gz", {100, 500}, {99, 148.08}, {99, 157.6}},
    };
    const gvn_graph_read_options options = {sizeof options, .form = GVN_GRAPH_SIMPLE};
    for (size_t at = 0; at < GVN_COUNT_OF(known); at++) {
        gvn_graph *graph;
        ASSERT_OK(
            gvn_graph_read(*state, test_shared_path(known[at].name), &options, &graph, &error));
        for (int size = 0; size < 2; size++) {
            const gvn_densest_summary summary = find(*state, graph, known[at].k[size]);
            assert_true(summary.density >= known[at].density[size] - 0.005);
            assert_true(summary.upper_bound <= known[at].bound[size]);
        }
        gvn_graph_release(graph);
    }
}

static void form_threads_and_memory_change_nothing(void **state) {
    int32_t found[3][40];
    for (int trial = 0; trial < 3; trial++) {
        gvn_graph *graph = web(*state, (web_recipe){5000, 40000, false, 20, trial});
        gvn_context *context = reopen(*state, 1 + trial, trial == 2 ? 45000 : 0);
        const gvn_array vertices = gvn_vector(found[trial], GVN_INT32, 40);
        ASSERT_OK(gvn_densest(context, graph, NULL, &vertices, NULL, &error));
        assert_memory_equal(found[trial], found[0], sizeof *found);
        assert_true(trial < 2 || gvn_context_report(context).peak_memory <= 45000);
        gvn_context_close(context);
        gvn_graph_release(graph);
    }
}

static void wrong_calls_are_named_and_a_call_can_be_cancelled(void **state) {
    gvn_graph *graph = web(*state, (web_recipe){60, 300, .form = GVN_GRAPH_SIMPLE});
    int32_t found[61];
    gvn_array vertices = gvn_vector(found, GVN_INT32, 61);
    gvn_densest_options options = GVN_DENSEST_OPTIONS_INIT;
#define CALL(context) gvn_densest(context, graph, &options, &vertices, NULL, &error)
    ASSERT_FAILS(CALL(*state), GVN_ERROR_INPUT, "only 60 vertices");
    vertices.shape[0] = 0;
    ASSERT_FAILS(CALL(*state), GVN_ERROR_ARGUMENT, "k must be");
    vertices = gvn_vector(found, GVN_FLOAT32, 12);
    ASSERT_FAILS(CALL(*state), GVN_ERROR_ARGUMENT, "int32 or int64");
    vertices.type = GVN_INT32;
    options.rank = 33;
    ASSERT_FAILS(CALL(*state), GVN_ERROR_ARGUMENT, "rank");
    options.rank = 32;
    options.starts = -1;
    ASSERT_FAILS(CALL(*state), GVN_ERROR_ARGUMENT, "starts");
    options.starts = 0;
    for (int tenths = 0; tenths <= 11; tenths++) {
        watcher seen = {0, tenths / 10.0};
        gvn_context *context = open_watched(&seen);
        assert_int_equal(CALL(context), tenths <= 10 ? GVN_ERROR_CANCELLED : GVN_OK);
        gvn_context_close(context);
    }
    gvn_graph_release(graph);
}

static void springs_keep_communities_apart(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){90, 3, 12, 0.03, false, false});
    int32_t all[90];
    double places[90][2], distances[2] = {0};
    for (int at = 0; at < 90; at++)
        all[at] = 89 - at;
    const gvn_array vertices = gvn_vector(all, GVN_INT32, 90);
    const gvn_array positions = gvn_matrix(places, GVN_FLOAT64, 90, 2);
    ASSERT_OK(gvn_spring_layout(*state, graph, &vertices, 1, &positions, &error));
    for (int one = 0; one < 90; one++) {
        assert_true(fabs(places[one][0] - 0.5) <= 0.5 && fabs(places[one][1] - 0.5) <= 0.5);
        for (int other = 0; other < one; other++) {
            const double apart =
                hypot(places[one][0] - places[other][0], places[one][1] - places[other][1]);
            assert_true(apart > 0.003);
            distances[one % 3 == other % 3] += apart;
        }
    }
    assert_true(distances[0] > 4 * distances[1]);
    all[7] = all[2];
    ASSERT_FAILS(gvn_spring_layout(*state, graph, &vertices, 1, &positions, &error),
                 GVN_ERROR_ARGUMENT, "element 7");
    gvn_graph_release(graph);
}

static int open_cpu(void **state) {
    *state = test_open("cpu", NULL);
    return 0;
}

static int close_cpu(void **state) {
    gvn_context_close(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brute_force_lies_between_the_answer_and_the_bound),
        cmocka_unit_test(the_spannogram_finds_what_peeling_drops),
        cmocka_unit_test(a_clique_below_many_hubs_is_found),
        cmocka_unit_test(the_order_of_peeling_proves_an_answer_best),
        cmocka_unit_test(a_clique_beside_a_near_clique_is_found),
        cmocka_unit_test(a_sparse_answer_is_no_near_clique),
        cmocka_unit_test(tridiagonal_matrices_are_diagonalized),
        cmocka_unit_test(real_graphs_reach_the_best_that_is_known),
        cmocka_unit_test(form_threads_and_memory_change_nothing),
        cmocka_unit_test(wrong_calls_are_named_and_a_call_can_be_cancelled),
        cmocka_unit_test(springs_keep_communities_apart),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
