/* PageRank on the CPU, against a direct solve. */
#include "tests/analytics/support.h"

enum {
    MOST = 150
};

static gvn_error error;

/* Solves (I - a P^T) x = v by elimination, which needs no pivots here, and normalises x. */
static void solve(const gvn_graph *graph, const gvn_pagerank_options *options, double *x) {
    static double matrix[MOST][MOST];
    const gvn_csr *rows = &graph->rows;
    const int count = rows->vertex_count;
    const double *restarts = options->personalization.data;
    memset(matrix, 0, sizeof matrix);
    for (int source = 0; source < count; source++) {
        double total = 0;
        for (int64_t at = rows->offsets[source]; at < rows->offsets[source + 1]; at++)
            total += rows->weights ? rows->weights[at] : 1;
        for (int64_t at = rows->offsets[source]; total > 0 && at < rows->offsets[source + 1]; at++)
            matrix[rows->neighbours[at]][source] -=
                options->damping * (rows->weights ? rows->weights[at] : 1) / total;
        matrix[source][source] += 1;
        x[source] = restarts ? restarts[source] : 1;
    }
    for (int pivot = 0; pivot < count; pivot++)
        for (int row = 0; row < count; row++) {
            const double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot; factor != 0 && column < count; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            x[row] -= factor * x[pivot];
        }
    double sum = 0;
    for (int row = 0; row < count; row++)
        sum += x[row] /= matrix[row][row];
    for (int row = 0; row < count; row++)
        x[row] /= sum;
}

static void assert_near(gvn_context *context, const gvn_graph *graph,
                        const gvn_pagerank_options *options, double allowed) {
    double exact[MOST] = {0}, distance = 0;
    gvn_pagerank_summary summary;
    solve(graph, options, exact);
    double *scores = scores_of(context, graph, options, &summary);
    for (int vertex = 0; vertex < graph->rows.vertex_count; vertex++)
        distance += fabs(scores[vertex] - exact[vertex]);
    free(scores);
    if (!(distance <= allowed) || distance > summary.error_bound + 1e-14 ||
        summary.error_bound > allowed)
        TEST_FAIL("method %d, damping %g: an error of %g, and a bound of %g", options->method,
                  options->damping, distance, summary.error_bound);
}

/* Releases the graph. */
static void assert_ranks(gvn_context *context, gvn_graph *graph) {
    double restarts[MOST] = {3e300};
    const int count = graph->rows.vertex_count;
    restarts[count - 1] = 1e300;
    for (int personalized = 0; personalized < 2; personalized++) {
        gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
        if (personalized)
            options.personalization = gvn_vector(restarts, GVN_FLOAT64, count);
        const double dampings[] = {0, 1e-30, 0.3, 0.99, 0.85};
        for (size_t at = 0; at < GVN_COUNT_OF(dampings); at++) {
            options.damping = dampings[at];
            assert_near(context, graph, &options, 1e-6);
        }
        options.tolerance = 1e-11;
        assert_near(context, graph, &options, 1e-11);
        options.method = GVN_PAGERANK_WALKS;
        options.coupons = 1000;
        assert_near(context, graph, &options, count > 10 ? 0.02 : 0.04);
    }
    gvn_graph_release(graph);
}

static void webs_match_a_direct_solve(void **state) {
    for (int form = 0; form <= GVN_GRAPH_UNDIRECTED; form++)
        for (int weighted = 0; weighted < 2; weighted++)
            assert_ranks(*state, web(*state, (web_recipe){MOST, 700, weighted, 0, form}));
}

static void odd_graphs_match_a_direct_solve(void **state) {
    const int32_t untidy[] = {0, 0, 0, 1, 0, 1, 0, 2, 3, 4, 4, 3, 5, 5};
    const int32_t star[] = {0, 1, 0, 2, 0, 3};
    const double extremes[] = {3e38, 3e38, 1e-45, 1e38, 0, 1e-45, 1};
    const double subnormal[] = {1e-45, 3e-45, 1e-44};
    assert_ranks(*state, graph_of(*state, 1, 0, untidy, NULL, 0));
    assert_ranks(*state, graph_of(*state, 1, 1, untidy, NULL, 0));
    assert_ranks(*state, graph_of(*state, 4, 0, untidy, extremes, 0));
    assert_ranks(*state, graph_of(*state, 7, 7, untidy, NULL, 0));
    assert_ranks(*state, graph_of(*state, 7, 7, untidy, extremes, 0));
    assert_ranks(*state, graph_of(*state, 4, 3, star, subnormal, 0));
    assert_ranks(*state, graph_of(*state, 4, 3, star, NULL, GVN_GRAPH_UNDIRECTED));
}

/* Momentum suits a ring's real eigenvalues, and diverges on those of one whose edges lead one way.
 */
static void momentum_is_kept_only_where_it_helps(void **state) {
    int32_t ends[MOST][2];
    double restarts[MOST] = {1};
    for (int vertex = 0; vertex < MOST; vertex++)
        memcpy(ends[vertex], (int32_t[]){vertex, (vertex + 1) % MOST}, sizeof *ends);
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.personalization = gvn_vector(restarts, GVN_FLOAT64, MOST);
    for (int trial = 0; trial < 4; trial++) {
        const bool undirected = trial % 2;
        options.damping = trial < 2 ? 0.85 : 0.995;
        const double plain = log(1e-6 / 2) / log(options.damping);
        options.most_iterations = (int64_t)(plain * (undirected ? 0.5 : 1.5));
        gvn_graph *graph = graph_of(*state, MOST, MOST, ends[0], NULL,
                                    undirected ? GVN_GRAPH_UNDIRECTED : GVN_GRAPH_AS_LISTED);
        assert_near(*state, graph, &options, 1e-6);
        gvn_graph_release(graph);
    }
}

/* One thread scatters, and so do two; seven gather, unless memory is short. */
static void every_route_gives_the_same_bits(void **state) {
    const struct {
        int threads;
        size_t memory;
    } routes[] = {{2, 0}, {7, 0}, {7, 700000}, {3, 1}};
    for (int trial = 0; trial < 3; trial++) {
        gvn_graph *graph = web(*state, (web_recipe){40000, 240000, trial > 0, 0, 0});
        gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
        options.method = trial == 2 ? GVN_PAGERANK_WALKS : GVN_PAGERANK_POWER;
        options.coupons = 2;
        options.damping = 0.3;
        gvn_context *context = reopen(*state, 1, 0);
        double *first = scores_of(context, graph, &options, NULL);
        for (size_t at = 0; at < GVN_COUNT_OF(routes); at++) {
            gvn_context_close(context);
            context = reopen(*state, routes[at].threads, routes[at].memory);
            double *other = scores_of(context, graph, &options, NULL);
            assert_memory_equal(first, other, 40000 * sizeof *first);
            assert_true(!routes[at].memory ||
                        gvn_context_report(context).peak_memory <= routes[at].memory);
            free(other);
        }
        free(first);
        gvn_context_close(context);
        gvn_graph_release(graph);
    }
}

static void arrays_may_have_any_type_and_stride(void **state) {
    gvn_graph *graph = graph_of(*state, 3, 1, (int32_t[]){0, 1}, NULL, 0);
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.damping = 0.5;
    options.personalization = gvn_vector((int64_t[]){4, 9, 0, 9, 4}, GVN_INT64, 3);
    options.personalization.strides[0] = 2;
    float found[3] = {0};
    gvn_array scores = gvn_vector(found + 2, GVN_FLOAT32, 3);
    scores.strides[0] = -1;
    ASSERT_OK(gvn_pagerank(*state, graph, &options, &scores, NULL, &error));
    ASSERT_CLOSE(found[1], 0.2, 1e-5);
    ASSERT_CLOSE(found[2], 0.4, 1e-5);
    gvn_graph_release(graph);
}

static void wrong_calls_are_named(void **state) {
    gvn_graph *graph = graph_of(*state, 3, 2, (int32_t[]){0, 1, 0, 2}, NULL, GVN_GRAPH_UNDIRECTED);
    double values[3];
    gvn_array scores = gvn_vector(values, GVN_FLOAT64, 3);
#define REFUSES(field, value, status, words)                                                       \
    do {                                                                                           \
        gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;                                  \
        options.field = value;                                                                     \
        ASSERT_FAILS(gvn_pagerank(*state, graph, &options, &scores, NULL, &error),                 \
                     GVN_ERROR_##status, words);                                                   \
    } while (0)
#define THREE(...) gvn_vector((double[]){__VA_ARGS__}, GVN_FLOAT64, 3)
    REFUSES(method, 2, ARGUMENT, "method");
    REFUSES(damping, 1, ARGUMENT, "damping");
    REFUSES(damping, -0.1, ARGUMENT, "damping");
    REFUSES(damping, NAN, ARGUMENT, "damping");
    REFUSES(damping, 1 - 1e-12, CONVERGENCE, "rounding");
    REFUSES(tolerance, 0, ARGUMENT, "tolerance");
    REFUSES(coupons, INT64_MAX, ARGUMENT, "coupons");
    REFUSES(most_iterations, 0, ARGUMENT, "most_iterations");
    REFUSES(most_iterations, 5, CONVERGENCE, "did not converge in 5");
    REFUSES(personalization, THREE(0, 0, 0), INPUT, "sums to zero");
    REFUSES(personalization, THREE(2, -1, 0), INPUT, "vertex 1 is negative");
    REFUSES(personalization, THREE(2, 1, NAN), INPUT, "vertex 2");
    REFUSES(personalization, gvn_vector(values, GVN_FLOAT64, 2), ARGUMENT, "needs 3");
    ASSERT_FAILS(gvn_pagerank(*state, NULL, NULL, &scores, NULL, &error), GVN_ERROR_ARGUMENT,
                 "graph");
    scores.type = GVN_INT64;
    REFUSES(seed, 1, ARGUMENT, "float32 or float64");
    gvn_graph_release(graph);
}

static void progress_rises_and_can_cancel(void **state) {
    gvn_graph *graph = web(*state, (web_recipe){MOST, 700, .form = GVN_GRAPH_UNDIRECTED});
    double values[MOST];
    const gvn_array scores = gvn_vector(values, GVN_FLOAT64, MOST);
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.coupons = 9;
    for (int trial = 0; trial < 4; trial++) {
        watcher seen = {0, trial % 2 ? 0.3 : 2};
        gvn_context *context = open_watched(&seen);
        options.method = trial / 2;
        assert_int_equal(gvn_pagerank(context, graph, &options, &scores, NULL, &error),
                         trial % 2 ? GVN_ERROR_CANCELLED : GVN_OK);
        assert_true(trial % 2 ? seen.done < 0.9 : seen.done == 1);
        gvn_context_close(context);
    }
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(webs_match_a_direct_solve),
        cmocka_unit_test(odd_graphs_match_a_direct_solve),
        cmocka_unit_test(momentum_is_kept_only_where_it_helps),
        cmocka_unit_test(every_route_gives_the_same_bits),
        cmocka_unit_test(arrays_may_have_any_type_and_stride),
        cmocka_unit_test(wrong_calls_are_named),
        cmocka_unit_test(progress_rises_and_can_cancel),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU);
}
