/* Each build of the CPU's solver against the definition, over every route and base kernel. */
#include "tests/graph_kernel/reference.h"

#include <stdlib.h>

static const graph_recipe sparse = {.degree = 2.5, .edge_labels = 3};
static const graph_recipe irregular = {.degree = 3,
                                       .edge_labels = 2,
                                       .weighted = true,
                                       .loops = true,
                                       .isolated = true,
                                       .hub = true,
                                       .starts = true};
static const graph_recipe complete = {.degree = 1e9, .edge_labels = 2, .weighted = true};

static void labels_at_every_width(void **state) {
    const int *sizes = SIZES(1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65);
    kernel_trial trial = {by_label, by_label, .stop = 0.1};
    check_against_reference(*state, &trial, random_set(sizes, sparse, 1), NULL);
    trial.edge = always_one;
    check_against_reference(*state, &trial, random_set(SIZES(1, 6, 20), irregular, 2),
                            random_set(sizes, irregular, 3));
}

static void lengths_at_every_width(void **state) {
    kernel_trial trial = {by_label, by_length, .stop = 0.05};
    check_against_reference(*state, &trial, random_set(SIZES(1, 4, 9, 16, 17, 23), complete, 4),
                            NULL);
    check_against_reference(*state, &trial, random_set(SIZES(2, 8, 31, 33, 65), irregular, 5),
                            NULL);
    check_against_reference(*state, &trial, random_set(SIZES(6), complete, 6),
                            random_set(SIZES(35, 70), complete, 7));
}

/* Arcs that lead everywhere make even a CPU with fast lookups transpose. */
static void large_scattered_graphs(void **state) {
    const graph_recipe scattered = {.degree = 5, .edge_labels = 2, .loops = true};
    const kernel_trial trials[] = {{by_label, by_label, .stop = 0.2},
                                   {by_label, by_length, .stop = 0.2}};
    for (size_t index = 0; index < GVN_COUNT_OF(trials); index++)
        check_against_reference(*state, &trials[index], random_set(SIZES(1, 21), scattered, 8),
                                random_set(SIZES(700, 3), scattered, 9));
}

/* Gives the matrix of three threads, which must be that of one. The caller frees it. */
static double *compute_on_threads(gvn_context *context, const gvn_graphs *rows,
                                  const gvn_graphs *columns, const kernel_trial *trial) {
    gvn_error error;
    const gvn_graph_kernel_options kernel = trial_options(trial);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    double *values[2];
    for (int index = 0; index < 2; index++) {
        options.threads = 1 + 2 * index;
        ASSERT_OK(gvn_context_configure(context, &options, &error));
        values[index] = compute_gram(context, rows, columns, &kernel);
    }
    assert_memory_equal(values[0], values[1],
                        (size_t)(rows->count * columns->count) * sizeof(double));
    free(values[0]);
    return values[1];
}

/* A chain takes the lookups, and a scattered graph the transposed route, so each checks the other.
 */
static void threads_share_a_huge_pair_of_few_kinds(void **state) {
    enum {
        LINKS = 600
    };
    static int32_t edges[LINKS][2];
    static double labels[LINKS + 1];
    for (int link = 0; link < LINKS; link++) {
        edges[link][0] = link;
        edges[link][1] = link + 1;
        labels[link] = link * link % 7 % 2;
    }
    gvn_graphs *sets[] = {
        empty_set(), random_set(SIZES(500), (graph_recipe){.degree = 5, .edge_labels = 2}, 17)};
    add_graph(sets[0], LINKS + 1, labels, LINKS, (const int32_t(*)[2])edges, NULL, labels);
    const kernel_trial trial = {by_label, by_label, .stop = 0.3};
    double *forward = compute_on_threads(*state, sets[0], sets[1], &trial);
    double *backward = compute_on_threads(*state, sets[1], sets[0], &trial);
    ASSERT_CLOSE(*forward, *backward, ACCURACY / 10);
    free(forward);
    free(backward);
    gvn_graphs_release(sets[0]);
    gvn_graphs_release(sets[1]);
}

/* The first graph has slabs, and with the second too many edge kernels to keep. */
static void threads_share_a_huge_pair(void **state) {
    gvn_error error;
    const graph_recipe dense = {.degree = 45, .edge_labels = 2, .isolated = true};
    gvn_graphs *rows = random_set(SIZES(200), dense, 14),
               *columns = random_set(SIZES(70), dense, 15);
    const kernel_trial trial = {by_label, by_length, .stop = 0.7};
    gvn_graph_kernel_options kernel = trial_options(&trial);
    double *value = compute_on_threads(*state, rows, columns, &trial);
    kernel.edge = "2 * square_exponential(length, 0.1)";
    gvn_array gram = gvn_matrix(value, GVN_FLOAT64, 1, 1);
    ASSERT_FAILS(gvn_gram(*state, rows, columns, &kernel, &gram, &error), GVN_ERROR_INPUT,
                 "the edge kernel has a value outside");
    free(value);
    gvn_graphs_release(columns);
    check_against_reference(*state, &trial, rows, random_set(SIZES(40), irregular, 16));
}

/* Atoms along a coil, with lengths as labels and weights that fall with them. The last is `away`.
 */
static void add_coil(gvn_graphs *graphs, int count, double away) {
    enum {
        MOST = 24
    };
    int32_t edges[MOST * MOST / 2][2];
    double labels[MOST], weights[MOST * MOST / 2], lengths[MOST * MOST / 2];
    int edge = 0;
    for (int atom = 0; atom < count; atom++) {
        labels[atom] = atom % 3 == 0;
        for (int other = 0; other < atom; other++, edge++) {
            const double steps = atom - other, shake = 0.1 * sin(edge + 7.0 * count);
            edges[edge][0] = other;
            edges[edge][1] = atom;
            lengths[edge] = hypot(2.4 * sin(0.45 * steps), 0.3 * steps) + shake;
            lengths[edge] += atom == count - 1 ? away : 0;
            weights[edge] = exp(-0.5 * pow(lengths[edge] / 0.9, 2));
        }
    }
    add_graph(graphs, count, labels, edge, (const int32_t(*)[2])edges, weights, lengths);
}

static double close_labels(item a, item b) {
    return exp(-50 * pow(item_value(a, "label") - item_value(b, "label"), 2));
}

/* Short edges make a preconditioner, and late products leave out long ones, but not a far atom's.
 */
static void weights_that_fall_with_length(void **state) {
    gvn_graphs *graphs = empty_set();
    for (int graph = 0; graph < 12; graph++)
        add_coil(graphs, 23 - graph, graph % 4 == 3 ? 2 : 0);
    for (int index = 0; index < 3; index++) {
        const kernel_trial trial = {by_label,
                                    {"square_exponential(label, 0.1)", close_labels},
                                    index == 1 ? 0.002 : 0.2,
                                    index == 2};
        double *values = compute_on_threads(*state, graphs, graphs, &trial);
        for (int row = 7 + index; row < 12; row += 2)
            ASSERT_CLOSE(values[12 * row + 11],
                         reference_value(&trial, graphs, row, graphs, 11, NULL), ACCURACY / 10);
        free(values);
    }
    gvn_graphs_release(graphs);
}

static double loose_labels(item a, item b) {
    return exp(-pow(item_value(a, "label") - item_value(b, "label"), 2) / 18);
}

/* Short walks have a loose goal for the residual, which must not loosen the products too. */
static void short_walks_keep_their_long_edges(void **state) {
    gvn_graphs *graphs = empty_set();
    for (int graph = 0; graph < 3; graph++)
        add_coil(graphs, 23 - graph, 0);
    const kernel_trial trial = {
        by_label, {"square_exponential(label, 3)", loose_labels}, .stop = 0.85};
    const gvn_graph_kernel_options kernel = trial_options(&trial);
    double *values = compute_gram(*state, graphs, NULL, &kernel);
    for (int column = 0; column < 3; column++)
        ASSERT_CLOSE(values[column], reference_value(&trial, graphs, 0, graphs, column, NULL),
                     ACCURACY / 20);
    free(values);
    gvn_graphs_release(graphs);
}

/* The route by blocks takes their edges singly and in batches, and has no room for the last. */
static void large_graphs_against_a_small_dense_one(void **state) {
    const kernel_trial trial = {by_label, by_length, .stop = 0.5};
    check_against_reference(*state, &trial, random_set(SIZES(80, 81, 129), complete, 18),
                            random_set(SIZES(7), complete, 19));
    check_against_reference(*state, &trial, random_set(SIZES(2048, 2049), sparse, 20),
                            random_set(SIZES(7), complete, 19));
}

/* Kernels for all 44,850 edges of the first graph would not fit the limit. */
static void a_limit_takes_a_dense_graph_in_parts(void **state) {
    const base_kernel broad = {"square_exponential(length, 100)", NULL};
    const gvn_graph_kernel_options kernel =
        trial_options(&(kernel_trial){by_label, broad, .stop = 0.5});
    gvn_graphs *large = random_set(SIZES(300), complete, 21),
               *small = random_set(SIZES(7), complete, 19);
    double *roomy = compute_gram(*state, large, small, &kernel);
    double *transposed = compute_gram(*state, small, large, &kernel);
    ASSERT_CLOSE(*roomy, *transposed, ACCURACY);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.memory_limit = 2 << 20;
    gvn_context *limited = test_open(test_device_info(*state).name, &options);
    double *tight = compute_gram(limited, large, small, &kernel);
    assert_memory_equal(tight, roomy, sizeof *roomy);
    gvn_context_close(limited);
    free(roomy);
    free(transposed);
    free(tight);
    gvn_graphs_release(large);
    gvn_graphs_release(small);
}

static void many_labels_and_dense_labels(void **state) {
    kernel_trial trial = {by_label, by_label, .stop = 0.2};
    check_against_reference(*state, &trial,
                            random_set(SIZES(5, 18, 40), (graph_recipe){6, .edge_labels = 40}, 10),
                            NULL);
    check_against_reference(*state, &trial, random_set(SIZES(3, 12, 34), complete, 11), NULL);
}

static void walks_of_at_least_one_edge(void **state) {
    kernel_trial trial = {by_label, by_label, 0.05, 1};
    check_against_reference(*state, &trial, random_set(SIZES(1, 2, 9, 33), irregular, 12), NULL);
    trial = (kernel_trial){by_label, by_length, 0.9, 1};
    check_against_reference(*state, &trial, random_set(SIZES(1, 5, 9, 20), sparse, 13), NULL);
}

/* Base kernels */

static double squared_distance(item a, item b, const char *name) {
    int count;
    const double *x = item_values(a, name, &count), *y = item_values(b, name, &count);
    double sum = 0;
    for (int index = 0; index < count; index++)
        sum += pow(x[index] - y[index], 2);
    return sum;
}

static double dot(item a, item b) {
    int count;
    const double *x = item_values(a, "attributes", &count),
                 *y = item_values(b, "attributes", &count);
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
}

static double mean_over_tags(item a, item b, double (*compare)(double x, double y)) {
    int first, second;
    const double *x = item_values(a, "tags", &first), *y = item_values(b, "tags", &second);
    double sum = 0;
    for (int index = 0; index < first * second; index++)
        sum += compare(x[index / second], y[index % second]);
    return sum / (first * second);
}

static double same_tag(double x, double y) {
    return x == y ? 1 : 0.3;
}

static double near_tag(double x, double y) {
    return exp(-pow(x - y, 2) / 8) * (x * y + 1) / sqrt((x * x + 1) * (y * y + 1));
}

static double mixture(item a, item b) {
    return 0.25 + 0.75 * exp(-squared_distance(a, b, "attributes") / 0.5) *
                      pow(by_label.function(a, b), 1.5);
}

static double rational(item a, item b) {
    return pow(1 + squared_distance(a, b, "length") / (2 * 1.5 * 0.16), -1.5) *
           pow(1 + squared_distance(a, b, "attributes") / (2 * 1e4), -1e4);
}

static double narrow_product(item a, item b) {
    return pow(0.5 * by_length.function(a, b) + 0.5 * exp(-squared_distance(a, b, "length") / 0.08),
               2) *
           by_label.function(a, b);
}

static double cosine(item a, item b) {
    return pow(dot(a, b) / sqrt(dot(a, a) * dot(b, b)), 3);
}

static double normalized_tags(item a, item b) {
    return mean_over_tags(a, b, same_tag) /
           sqrt(mean_over_tags(a, a, same_tag) * mean_over_tags(b, b, same_tag));
}

static double labelled_tags(item a, item b) {
    return mean_over_tags(a, b, near_tag) * by_label.function(a, b);
}

static double whole_values(item a, item b) {
    int first, second;
    item_values(a, "tags", &first);
    item_values(b, "tags", &second);
    return (first == second && squared_distance(a, b, "tags") == 0 ? 1 : 0.6) *
           (squared_distance(a, b, "attributes") == 0 ? 1 : 0.9);
}

static double strict(item a, item b) {
    return by_label.function(a, b) == 1;
}

static void the_whole_language(void **state) {
    const base_kernel kernels[] = {
        {"0.25 + constant(0.75 in [0, 1]) * square_exponential(attributes, fixed(.5)) * "
         "delta('label', 0.5) ^ 1.5",
         mixture},
        {"rational_quadratic(length, 0.4, 1.5) * rational_quadratic(attributes, 1, 1e4)", rational},
        {"(0.5 * square_exponential(length, 0.1) + 0.5 * square_exponential(length, 0.2)) ** 2 * "
         "delta(label, 0.5)",
         narrow_product},
        {"normalized(dot(attributes)) ^ 3", cosine},
        {"normalized(convolution(delta(tags, 0.3)))", normalized_tags},
        {"convolution(square_exponential(tags, 2) * normalized(dot(tags) + 1) * delta(label, 0.5))",
         labelled_tags},
        {"delta(tags, 0.6) * delta(attributes, 0.9)", whole_values},
        {"delta(label, 0)", strict},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(kernels); index++) {
        kernel_trial trial = {kernels[index], kernels[index], .stop = 0.05};
        check_against_reference(*state, &trial, random_set(SIZES(1, 5, 12), irregular, index),
                                random_set(SIZES(2, 9, 35), irregular, 100 + index));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_at_every_width),
        cmocka_unit_test(lengths_at_every_width),
        cmocka_unit_test(large_scattered_graphs),
        cmocka_unit_test(threads_share_a_huge_pair),
        cmocka_unit_test(threads_share_a_huge_pair_of_few_kinds),
        cmocka_unit_test(weights_that_fall_with_length),
        cmocka_unit_test(short_walks_keep_their_long_edges),
        cmocka_unit_test(large_graphs_against_a_small_dense_one),
        cmocka_unit_test(a_limit_takes_a_dense_graph_in_parts),
        cmocka_unit_test(many_labels_and_dense_labels),
        cmocka_unit_test(walks_of_at_least_one_edge),
        cmocka_unit_test(the_whole_language),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU);
}
