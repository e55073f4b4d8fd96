/* Public data sets against the float64 oracle's answers, where the shared folder is present. */
#include "tests/graph_kernel/reference.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct expectation {
    const char *answers, *data;
    gvn_adjacency adjacency;
    int lmin;
    const char *node, *edge;
    double stop;
    int count;
    const int *graphs; /* From 1; NULL for the first `count`. */
} expectation;

static const char half[] = "delta(label, 0.5)", narrow[] = "square_exponential(length, 0.05)";
static const int enzymes[] = {1, 2, 3, 4, 11, 38};

static const expectation expectations[] = {
    {"mutag12", "MUTAG", GVN_ADJACENCY_DEFAULT, 0, NULL, NULL, NAN, 12, NULL},
    {"mutag12_lmin1", "MUTAG", GVN_ADJACENCY_DEFAULT, 1, half, half, 0.05, 12, NULL},
    {"mutag12_q0.0005", "MUTAG", GVN_ADJACENCY_DEFAULT, 0, half, half, 0.0005, 12, NULL},
    {"enzymes6", "ENZYMES", GVN_ADJACENCY_DEFAULT, 0, NULL, NULL, NAN, 6, enzymes},
    {"qm7_8_tent", "qm7.xyz.gz", GVN_ADJACENCY_TENT, 0, "delta(element, 0.2)", narrow, 0.01, 8,
     NULL},
    {"qm7_8_gaussian", "qm7.xyz.gz", GVN_ADJACENCY_DEFAULT, 0, NULL, narrow, 0.05, 8, NULL},
};

static int position(const expectation *expected, int index) {
    return expected->graphs ? expected->graphs[index] - 1 : index;
}

static void compare_with_file(const expectation *expected, const double *values, int64_t width) {
    char line[1024];
    snprintf(line, sizeof line, "expected/graph_kernel/%s.csv", expected->answers);
    FILE *file = fopen(test_shared_path(line), "r");
    if (!file)
        TEST_FAIL("cannot open %s", line);
    int row = 0;
    while (fgets(line, sizeof line, file)) {
        char *cursor = line;
        for (int column = 0; line[0] != '#' && column < expected->count; column++, cursor++)
            ASSERT_CLOSE(values[position(expected, row) * width + position(expected, column)],
                         strtod(cursor, &cursor), ACCURACY);
        row += line[0] != '#';
    }
    fclose(file);
    assert_int_equal(row, expected->count);
}

static void matches_the_oracle(void **state) {
    gvn_error error;
    for (size_t index = 0; index < GVN_COUNT_OF(expectations); index++) {
        const expectation *expected = &expectations[index];
        char name[64];
        snprintf(name, sizeof name, "data/molecules/%s", expected->data);
        gvn_graphs_read_options reading = GVN_GRAPHS_READ_OPTIONS_INIT;
        reading.adjacency = expected->adjacency;
        reading.limit = position(expected, expected->count - 1) + 1;
        gvn_graphs *graphs;
        ASSERT_OK(gvn_graphs_read(test_shared_path(name), &reading, &graphs, &error));
        kernel_trial trial = {
            {.text = expected->node}, {.text = expected->edge}, expected->stop, expected->lmin};
        gvn_graph_kernel_options options = trial_options(&trial);
        double *values = compute_gram(*state, graphs, NULL, &options);
        compare_with_file(expected, values, reading.limit);
        free(values);
        gvn_graphs_release(graphs);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_oracle)};
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS);
}
