/* The properties of the graph kernel, and of learning with it. */
#include "tests/properties/trial.h"

#include <math.h>

enum {
    MOST_GRAPHS = 12,
};

typedef struct graph_set {
    gvn_graphs *graphs;
    numbering order, nodes[MOST_GRAPHS];
    int first_node[MOST_GRAPHS + 1]; /* By a graph's place. */
    gvn_graph_kernel_options kernel;
} graph_set;

static gvn_array draw_labels(trial *self, numbering items, int kinds) {
    int32_t *labels = new_memory(self, items.count, sizeof *labels);
    for (int item = 0; item < items.count; item++)
        labels[items.places[item]] = draw_between(self, 1, kinds);
    return gvn_vector(labels, GVN_INT32, items.count);
}

/* Each pair is listed at most once, either way round. */
static gvn_array draw_pairs(trial *self, numbering nodes, numbering *edges) {
    int32_t(*pairs)[2] = new_memory(self, (int64_t)nodes.count * nodes.count, sizeof *pairs);
    double chance = draw_size(self, 12) / (double)nodes.count;
    int count = 0;
    for (int high = 0; high < nodes.count; high++)
        for (int low = 0; low <= high; low++)
            if (draw_real(self, 0, 1) < chance) {
                pairs[count][0] = nodes.places[low];
                pairs[count++][1] = nodes.places[high];
            }
    *edges = renumbered(self, count);
    int32_t(*listed)[2] = new_memory(self, count, sizeof *listed);
    for (int edge = 0; edge < count; edge++)
        for (int end = 0; end < 2; end++)
            listed[edges->places[edge]][end] = pairs[edge][end];
    return gvn_matrix(listed, GVN_INT32, count, 2);
}

static gvn_graph_arrays draw_graph(trial *self, numbering nodes) {
    gvn_graph_arrays arrays = GVN_GRAPH_ARRAYS_INIT;
    numbering edges;
    arrays.node_count = nodes.count;
    arrays.edges = draw_pairs(self, nodes, &edges);
    arrays.weights = draw_matrix(self, edges, 0, 0.1, 3);
    arrays.starts = draw_matrix(self, nodes, 0, 0.5, 1.5);
    gvn_feature *features = new_memory(self, 3, sizeof *features);
    features[0] = (gvn_feature){.name = "label", .values = draw_labels(self, nodes, 3)};
    features[1] = (gvn_feature){.name = "label", .values = draw_labels(self, edges, 3)};
    features[2] = (gvn_feature){.name = "length", .values = draw_matrix(self, edges, 0, 1, 1.4)};
    arrays.node_features = features, arrays.node_feature_count = 1;
    arrays.edge_features = features + 1, arrays.edge_feature_count = 2;
    return arrays;
}

static graph_set draw_set(trial *self, int count, int most_nodes) {
    static const char *const edge_kernels[] = {"delta(label, 0.5)", "constant(1)",
                                               "square_exponential(length, 0.1)"};
    graph_set set = {.order = renumbered(self, count), .kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT};
    gvn_graph_arrays graphs[MOST_GRAPHS];
    for (int graph = 0; graph < count; graph++) {
        set.nodes[graph] = renumbered(self, draw_size(self, most_nodes));
        graphs[set.order.places[graph]] = draw_graph(self, set.nodes[graph]);
    }
    gvn_error error;
    ASSERT_OK(gvn_graphs_create(&set.graphs, &error));
    for (int place = 0; place < count; place++) {
        ASSERT_OK(gvn_graphs_add(set.graphs, &graphs[place], &error));
        set.first_node[place + 1] = set.first_node[place] + (int)graphs[place].node_count;
    }
    set.kernel.node = "delta(label, 0.5)";
    set.kernel.edge = edge_kernels[draw_between(self, 0, self->small ? 0 : 2)];
    set.kernel.stop = 1.0 / (1 + draw_size(self, 30));
    set.kernel.normalize = draw_between(self, 0, 1);
    return set;
}

static numbering all_nodes(trial *self, const graph_set *set) {
    int count = 0, *places = new_memory(self, set->first_node[set->order.count], sizeof *places);
    for (int graph = 0; graph < set->order.count; graph++)
        for (int node = 0; node < set->nodes[graph].count; node++)
            places[count++] =
                set->first_node[set->order.places[graph]] + set->nodes[graph].places[node];
    return (numbering){count, places};
}

/* Notes a matrix with its diagonal scaled to 1, which with a little more must have Cholesky
 * factors. */
static void note_semidefinite(trial *self, const gvn_array *matrix, numbering items) {
    const int count = items.count, *places = items.places;
    double *rest = new_memory(self, (int64_t)count * count, sizeof *rest);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            double value = matrix_at(matrix, places[i], places[j]);
            assert_true(value == matrix_at(matrix, places[j], places[i]));
            value /= sqrt(matrix_at(matrix, places[i], places[i]) *
                          matrix_at(matrix, places[j], places[j]));
            note(self, i == j ? log(matrix_at(matrix, places[i], places[i])) / 10 : value);
            rest[i * count + j] = value + (i == j ? 1e-4 : 0);
        }
    for (int pivot = 0; pivot < count; pivot++) {
        const double *row = rest + (int64_t)pivot * count;
        if (!(row[pivot] > 0))
            TEST_FAIL("with seed %d, pivot %d is %g", self->seed, pivot, row[pivot]);
        for (int i = pivot + 1; i < count; i++)
            for (int j = i; j < count; j++)
                rest[i * count + j] -= row[i] * row[j] / row[pivot];
    }
}

#define SETTINGS .least_memory = 4 << 20

PROPERTY(gram_matrices, SETTINGS, .tolerance = 2e-5, .seeds = 8) {
    int count = draw_between(self, 2, self->small ? 3 : MOST_GRAPHS);
    graph_set set = draw_set(self, count, self->small ? 8 : 40);
    gvn_array gram = new_matrix(self, count, count);
    gvn_error error;
    ASSERT_OK(gvn_gram(self->context, set.graphs, NULL, &set.kernel, &gram, &error));
    note_semidefinite(self, &gram, set.order);
    gvn_graphs_release(set.graphs);
}

PROPERTY(nodal_matrices, SETTINGS, .tolerance = 1e-4, .seeds = 6) {
    graph_set set = draw_set(self, draw_between(self, 1, 4), 30);
    numbering nodes = all_nodes(self, &set);
    gvn_array similarities = new_matrix(self, nodes.count, nodes.count);
    gvn_error error;
    ASSERT_OK(gvn_gram_nodal(self->context, set.graphs, NULL, &set.kernel, &similarities, &error));
    note_semidefinite(self, &similarities, nodes);
    gvn_graphs_release(set.graphs);
}

/* Gives the hyperparameters logarithms that are a variable. The list holds the kernel's text. */
static variable draw_hyperparameters(trial *self, graph_set *set, gvn_hyperparameters **list) {
    gvn_error error;
    ASSERT_OK(gvn_hyperparameters_create(set->graphs, &set->kernel, list, &error));
    int count = gvn_hyperparameters_count(*list);
    variable logarithms = draw_variable(self, in_order(self, count), 0, -2.5, -0.2);
    double *values = new_memory(self, count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = exp(matrix_at(&logarithms.values, i, 0));
    gvn_array array = gvn_vector(values, GVN_FLOAT64, count);
    ASSERT_OK(gvn_hyperparameters_set(*list, &array, &set->kernel, &error));
    return logarithms;
}

PROPERTY(gram_gradients, SETTINGS, .tolerance = 1e-4, .seeds = 12) {
    int count = draw_between(self, 2, self->small ? 2 : 5);
    graph_set set = draw_set(self, count, self->small ? 8 : 30);
    set.kernel.lmin = draw_between(self, 0, 1);
    set.kernel.normalize = true; /* So that values, and their rounding errors, are of one size. */
    gvn_hyperparameters *list;
    variable logarithms = draw_hyperparameters(self, &set, &list);
    const int numbers = logarithms.rows.count, *places = set.order.places;
    double *slopes = new_memory(self, (int64_t)count * count * numbers, sizeof *slopes);
    gvn_array gram = new_matrix(self, count, count);
    gvn_array gradient = {GVN_FLOAT64,
                          3,
                          {count, count, numbers},
                          {count, 1, (int64_t)count * count},
                          .data = slopes};
    gvn_error error;
    ASSERT_OK(
        gvn_gram_gradient(self->context, set.graphs, NULL, &set.kernel, &gram, &gradient, &error));
    double *sums = new_memory(self, numbers, sizeof *sums);
    for (int pair = 0; pair < count * count; pair++) {
        int row = places[pair / count], column = places[pair % count];
        double weight = draw_real(self, -1, 1);
        note(self, matrix_at(&gram, row, column));
        self->loss += weight * matrix_at(&gram, row, column);
        for (int number = 0; number < numbers; number++)
            sums[number] += weight * slopes[(number * count + row) * count + column];
    }
    logarithms.gradient = gvn_vector(sums, GVN_FLOAT64, numbers);
    note_gradient(self, &logarithms);
    gvn_hyperparameters_release(list);
    gvn_graphs_release(set.graphs);
}

PROPERTY(regression_and_components, SETTINGS, .tolerance = 1e-3, .seeds = 4) {
    graph_set set = draw_set(self, MOST_GRAPHS, 16);
    numbering nodes = all_nodes(self, &set);
    set.kernel.normalize = true;
    gvn_gp_options options = GVN_GP_OPTIONS_INIT;
    options.noise = 0.05;
    gvn_array targets = draw_matrix(self, set.order, 0, -1, 1);
    gvn_array mean = new_matrix(self, MOST_GRAPHS, 0), std = new_matrix(self, MOST_GRAPHS, 0);
    gvn_array shares = new_matrix(self, nodes.count, 0);
    gvn_array coordinates = new_matrix(self, MOST_GRAPHS, 1);
    gvn_gp *model;
    gvn_error error;
    ASSERT_OK(
        gvn_gp_fit(self->context, set.graphs, &targets, &set.kernel, &options, &model, &error));
    ASSERT_OK(gvn_gp_predict(self->context, model, set.graphs, &mean, &std, &shares, &error));
    ASSERT_OK(
        gvn_kernel_pca(self->context, set.graphs, &set.kernel, NULL, &coordinates, NULL, &error));
    note_rows(self, &mean, set.order);
    note_rows(self, &std, set.order);
    note_rows(self, &shares, nodes);
    note_rows(self, &coordinates, set.order);
    gvn_gp_release(model);
    gvn_graphs_release(set.graphs);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gram_matrices),
                                       cmocka_unit_test(gram_gradients)};
    /* Each of these would have the simulator compile more variants; a driver is slower still. */
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(nodal_matrices),
                                            cmocka_unit_test(regression_and_components)};
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_SIMULATOR) +
           TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
