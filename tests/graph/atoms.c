/* Graphs from atoms, against the formulas on all pairs. */
#include "base/graphs.h"
#include "bench/cases/random_graphs.h"
#include "src/graph/elements.h"
#include "tests/support/support.h"

#include <string.h>

enum {
    MANY = 400
};

static gvn_error error;
static int32_t elements[MANY];
static double positions[MANY][3];

static gvn_status add(gvn_graphs *graphs, int count, gvn_adjacency rule) {
    gvn_array numbers = gvn_vector(elements, GVN_INT32, count);
    gvn_array places = gvn_matrix(positions, GVN_FLOAT64, count, 3);
    return gvn_graphs_add_atoms(graphs, NULL, &numbers, &places, rule, &error);
}

static gvn_graphs *build(int count, gvn_adjacency rule) {
    gvn_graphs *graphs;
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    ASSERT_OK(add(graphs, count, rule));
    return graphs;
}

/* 0 if there is no edge. */
static double weight_of_pair(int one, int other, double distance, gvn_adjacency rule) {
    memset(positions, 0, sizeof positions);
    elements[0] = one;
    elements[1] = other;
    positions[1][2] = distance;
    gvn_graphs *graphs = build(2, rule);
    double weight = gvn_graphs_edge_count(graphs) ? graphs->edges[0].weight : 0;
    gvn_graphs_release(graphs);
    return weight;
}

static void weights_follow_the_two_rules(void **state) {
    (void)state;
    ASSERT_CLOSE(weight_of_pair(6, 1, 1.09, GVN_ADJACENCY_DEFAULT), exp(-0.5), 1e-14);
    ASSERT_CLOSE(weight_of_pair(8, 16, 2.88, GVN_ADJACENCY_GAUSSIAN), exp(-2), 1e-14);
    ASSERT_CLOSE(weight_of_pair(6, 17, 0.75 + 0.99, GVN_ADJACENCY_GAUSSIAN), exp(-0.5), 1e-14);
    ASSERT_CLOSE(weight_of_pair(1, 1, 7.4 * 3, GVN_ADJACENCY_GAUSSIAN), exp(-450), 1e-12);
    assert_true(weight_of_pair(1, 1, 1e200, GVN_ADJACENCY_GAUSSIAN) == 0);
    assert_true(weight_of_pair(1, 1, 0, GVN_ADJACENCY_GAUSSIAN) == 1);
    ASSERT_CLOSE(weight_of_pair(6, 1, 2, GVN_ADJACENCY_TENT), 1 - 2 / (3 * sqrt(1.87)), 1e-14);
    assert_true(weight_of_pair(6, 6, 5.11, GVN_ADJACENCY_TENT) == 0);
}

static void knows_every_element(void **state) {
    (void)state;
    for (int one = 1; one <= GVN_LAST_ELEMENT; one++)
        for (int other = 1; other <= GVN_LAST_ELEMENT; other++) {
            assert_true(gvn_bond_length(one, other) == gvn_bond_length(other, one));
            assert_in_range(100 * gvn_bond_length(one, other), 70, 470);
            assert_in_range(100 * gvn_mean_radius(one, other), 109, 350);
        }
    assert_int_equal(gvn_element_number("fE", 2), 26);
    assert_int_equal(gvn_element_number("Lr", 2), 103);
    assert_string_equal(gvn_element_symbol(118), "Og");
    assert_null(gvn_element_symbol(119));
    assert_int_equal(gvn_element_number("Co", 1), 6);
    assert_int_equal(gvn_element_number("C ", 2), 0);
}

static double distance_of(int one, int other) {
    const double *a = positions[one], *b = positions[other];
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static double weight_of(int one, int other, gvn_adjacency rule) {
    double distance = distance_of(one, other);
    if (rule == GVN_ADJACENCY_TENT)
        return fmax(0, 1 - distance / (3 * gvn_mean_radius(elements[one], elements[other])));
    return exp(-0.5 * pow(distance / gvn_bond_length(elements[one], elements[other]), 2));
}

static void assert_no_weight_is_lost(gvn_adjacency rule) {
    gvn_graphs *graphs = build(MANY, rule);
    double kept[MANY] = {0};
    assert_in_range(gvn_graphs_edge_count(graphs), MANY, MANY * MANY / 4);
    for (int64_t index = 0; index < gvn_graphs_edge_count(graphs); index++) {
        gvn_edge edge = graphs->edges[index];
        assert_true(edge.low < edge.high);
        ASSERT_CLOSE(edge.weight, weight_of(edge.low, edge.high, rule), 1e-10);
        ASSERT_CLOSE(graphs->edge_features.columns[0].values[index],
                     distance_of(edge.low, edge.high), 1e-14);
        kept[edge.low] += edge.weight;
        kept[edge.high] += edge.weight;
    }
    for (int one = 0; one < MANY; one++) {
        double total = 0;
        for (int other = 0; other < MANY; other++)
            total += one == other ? 0 : weight_of(one, other, rule);
        ASSERT_CLOSE(kept[one], total, 1e-10);
        assert_true(graphs->node_features.columns[0].values[one] == elements[one]);
    }
    gvn_graphs_release(graphs);
}

static void large_structures_are_sparse_and_keep_outlying_atoms(void **state) {
    (void)state;
    static const int32_t kinds[] = {1, 1, 6, 6, 7, 8, 16, 26};
    uint64_t seed = 3;
    for (int atom = 0; atom < MANY; atom++) {
        elements[atom] = kinds[atom % 8];
        for (int axis = 0; axis < 3; axis++)
            positions[atom][axis] = random_uniform(&seed) * (axis == 1 ? 60 : 12);
    }
    positions[10][1] = -25;
    positions[11][0] = 35;
    positions[12][1] = 1000;
    assert_no_weight_is_lost(GVN_ADJACENCY_GAUSSIAN);
    assert_no_weight_is_lost(GVN_ADJACENCY_TENT);
}

static const double cell[3][3] = {{4, 0, 0}, {5, 9, 0}, {-3, 2, 14}};

/* By trying all images. The atoms are within two cells of each other. */
static double nearest_image(int one, int other, const bool periodic[3]) {
    double nearest = INFINITY;
    for (int image = 0; image < 13 * 13 * 13; image++) {
        int turns[3] = {image % 13 - 6, image / 13 % 13 - 6, image / 169 - 6};
        double squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            double step = positions[other][axis] - positions[one][axis];
            for (int row = 0; row < 3; row++)
                step += periodic[row] * turns[row] * cell[row][axis];
            squared += step * step;
        }
        nearest = squared > 0 && squared < nearest ? squared : nearest;
    }
    return sqrt(nearest);
}

static void periodic_atoms_meet_their_nearest_images(void **state) {
    (void)state;
    enum {
        COUNT = 24
    };
    uint64_t seed = 5;
    for (int atom = 0; atom < COUNT; atom++) {
        elements[atom] = 6;
        for (int axis = 0; axis < 3; axis++)
            positions[atom][axis] = 12 * random_uniform(&seed) - 5;
    }
    gvn_array numbers = gvn_vector(elements, GVN_INT32, COUNT);
    gvn_array places = gvn_matrix(positions, GVN_FLOAT64, COUNT, 3);
    gvn_array vectors = gvn_matrix(cell, GVN_FLOAT64, 3, 3);
    for (int axes = 1; axes < 8; axes++) {
        bool periodic[3] = {axes & 1, axes & 2, axes & 4};
        gvn_graphs *graphs;
        ASSERT_OK(gvn_graphs_create(&graphs, &error));
        ASSERT_OK(gvn_graphs_add_periodic(graphs, NULL, &numbers, &places, &vectors, periodic,
                                          GVN_ADJACENCY_TENT, &error));
        int64_t expected = 0;
        for (int one = 0; one < COUNT; one++)
            for (int other = one; other < COUNT; other++)
                expected += nearest_image(one, other, periodic) < 3 * 1.7;
        assert_int_equal(gvn_graphs_edge_count(graphs), expected);
        for (int64_t edge = 0; edge < expected; edge++) {
            const gvn_edge found = graphs->edges[edge];
            const double length = nearest_image(found.low, found.high, periodic);
            ASSERT_CLOSE(graphs->edge_features.columns[0].values[edge], length, 1e-13);
            /* Stored models rest on this: further images add no weight. */
            ASSERT_CLOSE(1 - found.weight, length / (3 * 1.7), 1e-13);
        }
        gvn_graphs_release(graphs);
    }
}

static void names_bad_atoms(void **state) {
    (void)state;
    elements[0] = 6;
    elements[1] = 0;
    gvn_graphs *graphs = build(1, GVN_ADJACENCY_TENT);
    assert_string_equal(graphs->edge_features.columns[0].name, "length");
    ASSERT_FAILS(add(graphs, 0, GVN_ADJACENCY_TENT), GVN_ERROR_INPUT, "graph 2: it has 0 atoms");
    ASSERT_FAILS(add(graphs, 2, GVN_ADJACENCY_TENT), GVN_ERROR_INPUT, "atom 1 has the atomic");
    ASSERT_FAILS(add(graphs, 1, GVN_ADJACENCY_GAUSSIAN), GVN_ERROR_ARGUMENT, "other adjacency");
    positions[0][1] = NAN;
    ASSERT_FAILS(add(graphs, 1, GVN_ADJACENCY_TENT), GVN_ERROR_INPUT, "atom 0 is not finite");
    assert_int_equal(gvn_graphs_count(graphs), 1);
    gvn_graphs_release(graphs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_follow_the_two_rules),
        cmocka_unit_test(knows_every_element),
        cmocka_unit_test(large_structures_are_sparse_and_keep_outlying_atoms),
        cmocka_unit_test(periodic_atoms_meet_their_nearest_images),
        cmocka_unit_test(names_bad_atoms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
